/* The handles of functions that scripts pass to the engine. */
#include "languages.h"

/* The handles that scripts have passed to Game.On, each of them retained. */
static plait_callable passed[16];
static size_t passed_count;

HOST(subscribe) {
    CHECK(passed_count < COUNT(passed));
    passed[passed_count] = plait_as_callable(args[0]);
    OK(plait_retain(rt, passed[passed_count++]));
}

static void load_ear(const char *sound) {
    const char *source = pick(
        /* C# */
        "using System;\n"
        "public class Ear : Plait.Entity {\n"
        "    string Bell() { return \"%s\"; }\n"
        "    string Horn() { return \"toot\"; }\n"
        "    void PassBell() { Game.On((Func<string>)Bell); }\n"
        "    void PassHorn() { Game.On((Func<string>)Horn); }\n"
        "}",
        /* Lua */
        "local Ear = {}\n"
        "local function bell() return '%s' end\n"
        "local function horn() return 'toot' end\n"
        "function Ear:PassBell() Game.On(bell) end\n"
        "function Ear:PassHorn() Game.On(horn) end\n"
        "return Ear",
        /* Snake */
        "func bell() { return \"%s\"; }\n"
        "func horn() { return \"toot\"; }\n"
        "func PassBell() { Game.On(bell); }\n"
        "func PassHorn() { Game.On(horn); }");
    load(file_of("Ear"), text_of(source, sound));
}

static plait_callable passed_by(plait_entity entity, const char *method) {
    OK(plait_call_method(rt, entity, method, NULL, 0, NULL));
    return passed[passed_count - 1];
}

static bool gives(plait_callable function, const char *text) {
    plait_results results;
    OK(plait_invoke(rt, function, NULL, 0, &results));
    return is_text(results.values[0], text);
}

CASE(the_same_function_is_the_same_handle) {
    OK(plait_bind(rt, "Game.On(function listener)", subscribe, NULL));
    load_ear("ding");
    OK(plait_attach(rt, 1, "Ear"));
    const plait_callable bell = passed_by(1, "PassBell");
    CHECK(passed_by(1, "PassHorn") != bell);
    frames(3);
    CHECK(passed_by(1, "PassBell") == bell);

    load_ear("dong");
    CHECK(passed_by(1, "PassBell") == bell);

    /* Each time that it was retained counts. */
    for (int i = 0; i < 3; i++) {
        frames(3);
        CHECK(gives(bell, "dong"));
        OK(plait_release(rt, bell));
    }
    CHECK(plait_invoke(rt, bell, NULL, 0, NULL) == PLAIT_ERR_NOT_FOUND);
    CHECK(passed_by(1, "PassBell") != bell);
    frames(3);
    CHECK(gives(passed[passed_count - 1], "dong"));
}

CASE(a_function_of_another_language_keeps_its_handle) {
    OK(plait_bind(rt, "Game.On(function listener)", subscribe, NULL));
    SCRIPT("Relay",
           /* C# */
           "public static class Relay {\n"
           "    public static string Own() { return \"own\"; }\n"
           "    public static bool Pass(Plait.Function a, Plait.Function b) { Game.On(a); return a == b; }\n"
           "}",
           /* Lua */
           "return { Own = function() return 'own' end, Pass = function(a, b) Game.On(a) return a == b end }",
           /* Snake */
           "func Own() { return \"own\"; } func Pass(a, b) { Game.On(a); return a == b; }");

    /* One that was found by name is as foreign to a script as another language's. */
    plait_callable own;
    OK(plait_resolve(rt, "Relay.Own", &own));
    const plait_value twice[] = {plait_callable_value(own), plait_callable_value(own)};
    CHECK(plait_as_bool(result_of("Relay.Pass", twice, 2)));
    CHECK(passed[0] == own);
}

CASE(a_kept_function_is_found_again_after_a_reload) {
    const char *source = pick(
        /* C# */
        "public static class Board {\n"
        "    static Plait.Function kept;\n"
        "    public static int Own() { return %d; }\n"
        "    public static void Keep(Plait.Function listener) { kept = listener; }\n"
        "    public static bool Has(Plait.Function listener) { return kept == listener; }\n"
        "}",
        /* Lua */
        "local kept\n"
        "return { Own = function() return %d end, Keep = function(listener) kept = listener end,\n"
        "         Has = function(listener) return kept == listener end }",
        /* Snake */
        "var kept = null;\n"
        "func Own() { return %d; } func Keep(listener) { kept = listener; }\n"
        "func Has(listener) { return kept == listener; }");
    load(file_of("Board"), text_of(source, 1));
    plait_callable own;
    OK(plait_resolve(rt, "Board.Own", &own));
    const plait_value listener = plait_callable_value(own);
    OK(plait_call(rt, "Board.Keep", &listener, 1, NULL));

    load(file_of("Board"), text_of(source, 2));
    CHECK(plait_as_bool(result_of("Board.Has", &listener, 1)));
}
