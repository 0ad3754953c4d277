/* Handlers and host functions that call back in while the runtime is going through a list of instances. */
#include "languages.h"

static void load_leader(void) {
    SCRIPT("Leader",
           /* C# */
           "public class Leader : Plait.Entity {\n"
           "    void OnDestroy() {\n"
           "        Game.Act();\n"
           "        throw new System.Exception(\"bye\");\n"
           "    }\n"
           "    void OnReload() {\n"
           "        Game.Act();\n"
           "        throw new System.Exception(\"again\");\n"
           "    }\n"
           "}",
           /* Lua */
           "return {\n"
           "  OnDestroy = function()\n"
           "    Game.Act()\n"
           "    error('bye')\n"
           "  end,\n"
           "  OnReload = function()\n"
           "    Game.Act()\n"
           "    error('again')\n"
           "  end,\n"
           "}",
           /* Snake */
           "func OnDestroy() {\n"
           "    Game.Act();\n"
           "    error(\"bye\");\n"
           "}\n"
           "func OnReload() {\n"
           "    Game.Act();\n"
           "    error(\"again\");\n"
           "}");
}

static plait_entity follower;
static const char *follower_script;
static int faults;

HOST(drop_follower) {
    plait_detach(rt, follower, follower_script);
}

/* Its first call would let a slot go, and its others would take that slot. */
static void attach_strangers(const plait_error *error, void *user) {
    faults++;
    if (faults > 1) return;
    OK(plait_detach(rt, 99, NULL));
    for (plait_entity entity = 50; entity < 54; entity++)
        OK(plait_attach(rt, entity, "Ticker"));
}

static void set_up(plait_entity second, const char *script) {
    follower = second;
    follower_script = script;
    OK(plait_bind(rt, "Game.Act()", drop_follower, NULL));
    load(file_of("Ticker"), ticker_source());
    load_leader();
    OK(plait_attach(rt, 1, "Leader"));
    OK(plait_attach(rt, follower, follower_script));
    frames(1);
    OK(plait_set_error_handler(rt, attach_strangers, NULL));
}

static void check_the_strangers_stay(void) {
    frames(2);
    CHECK(faults > 0);
    for (plait_entity entity = 50; entity < 54; entity++)
        CHECK(int_field(entity, "Ticker", "ticks") == 2);
}

CASE(detaching_an_entity) {
    set_up(1, "Ticker");
    OK(plait_detach(rt, 1, NULL));
    check_the_strangers_stay();
}

CASE(unloading_a_script) {
    set_up(2, "Leader");
    OK(plait_unload(rt, "Leader"));
    check_the_strangers_stay();
}

static plait_callable click;

HOST(on_click) {
    click = plait_as_callable(args[0]);
    OK(plait_retain(rt, click));
}

static const char *menu(bool is_longer) {
    const char *source = pick(
        /* C# */
        "public class Menu : Plait.Entity {\n"
        "    public int clicks;\n"
        "    %s\n"
        "    void OnCreate() {\n"
        "        Game.OnClick(new System.Func<int>(() => { Game.LoadMod(); return ++clicks; }));\n"
        "    }\n"
        "}",
        /* Lua */
        "local M = { clicks = 0 }\n"
        "%s\n"
        "function M:OnCreate()\n"
        "  Game.OnClick(function()\n"
        "    Game.LoadMod()\n"
        "    self.clicks = self.clicks + 1\n"
        "    return self.clicks\n"
        "  end)\n"
        "end\n"
        "return M",
        /* Snake */
        "var clicks = 0;\n"
        "%s\n"
        "func click() {\n"
        "    Game.LoadMod();\n"
        "    return ++clicks;\n"
        "}\n"
        "func OnCreate() { Game.OnClick(click); }");

    const char *more =
        pick("public int a = 1, b = 2, c = 3;", "M.a, M.b, M.c = 1, 2, 3", "var a = 1, b = 2, c = 3;");
    return text_of(source, is_longer ? more : "");
}

HOST(load_mod) {
    OK(plait_load(rt, write_file(file_of("Menu"), menu(true))));
}

CASE(loading_a_removed_file_under_its_own_function) {
    OK(plait_bind(rt, "Game.OnClick(function f)", on_click, NULL));
    OK(plait_bind(rt, "Game.LoadMod()", load_mod, NULL));
    write_file(file_of("Ticker"), ticker_source());
    write_file(file_of("Menu"), menu(false));
    OK(plait_load(rt, path_of("")));
    OK(plait_attach(rt, 1, "Menu"));
    frames(1);
    CHECK(!remove(path_of(file_of("Menu"))));
    OK(plait_reload(rt));
    REPORTED(PLAIT_ERR_NOT_FOUND, "has stopped");

    plait_results results;
    if (IN(csharp)) {
        /* Its code went with its class. */
        FAILS(plait_invoke(rt, click, NULL, 0, &results), PLAIT_ERR_NOT_FOUND, "");
        return;
    }

    OK(plait_invoke(rt, click, NULL, 0, &results));
    CHECK(plait_as_int(results.values[0]) == 1);
    CHECK(int_field(1, "Menu", "clicks") == 1);
    CHECK(int_field(1, "Menu", "c") == 3);
    CHECK(count_disabled(1, 1) == 0);
}

HOST(odd_bool) {
    plait_value value = plait_bool(true);
    value.payload[0] = 2;
    plait_return(context, value);
}

CASE(any_byte_but_zero_is_true) {
    OK(plait_bind(rt, "Game.Odd() -> bool", odd_bool, NULL));
    SCRIPT("Asks",
           /* C# */
           "public static class Asks {\n"
           "    public static bool Same(bool yes) { return Game.Odd() == yes; }\n"
           "}",
           /* Lua */
           "return { Same = function(yes) return Game.Odd() == yes end }",
           /* Snake */
           "func Same(yes) { return Game.Odd() == yes; }");

    const plait_value yes = plait_bool(true);
    for (int i = 0; i < 3; i++)
        CHECK(plait_as_bool(result_of("Asks.Same", &yes, 1)));
}
