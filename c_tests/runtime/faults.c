/* Each way of running away, in each place where script code runs. */
#include "languages.h"

enum { LOOP, RECURSION, ALLOCATION, KINDS };
static const plait_status STATUS[] = {PLAIT_ERR_TIMEOUT, PLAIT_ERR_SCRIPT, PLAIT_ERR_MEMORY};
static const uint32_t LINE[] = {3, 2, 4};

static const char *bad_place = "";
static int bad_kind, version;

HOST(kind_at) {
    plait_return(context, plait_int(strcmp(plait_as_string(args[0]), bad_place) ? -1 : bad_kind));
}

static plait_status load_runaway(void) {
    const char *source = PICK(
        "using System.Collections; public class Runaway : Plait.Entity {\n"
        "static int Dive(int n) { return Dive(n + 1) + 1; }\n"
        "static int Try(string place) { long kind = Game.KindAt(place); while (kind == 0) {}\n"
        "  var hoard = new ArrayList(); while (kind == 2) hoard.Add(new byte[100000]);\n"
        "  return kind == 1 ? Dive(0) : 0; }\n"
        "int made = Try(\"make\"); IEnumerator Job() { Try(\"task\"); yield break; }\n"
        "void OnCreate() { Try(\"create\"); StartCoroutine(Job()); } void OnUpdate(float dt) { Try(\"update\"); }\n"
        "void OnPoke() { Try(\"poke\"); } void OnReload() { Try(\"reload\"); } void OnDestroy() { Try(\"destroy\"); }\n"
        "int Version() { return %d; } }",
        "local R = {}\n"
        "local function dive(n) return dive(n + 1) + 1 end\n"
        "local function try(place) local kind = Game.KindAt(place) while kind == 0 do end\n"
        "  local hoard = {} while kind == 2 do hoard[#hoard + 1] = ('x'):rep(100000) end\n"
        "  if kind == 1 then dive(0) end end\n"
        "try('make')\n"
        "function R:OnCreate() try('create') plait.start(try, 'task') end function R:OnUpdate() try('update') end\n"
        "function R:OnPoke() try('poke') end function R:OnReload() try('reload') end function R:OnDestroy() try('destroy') end\n"
        "function R:Version() return %d end return R",
        "\n"
        "func dive(n) { return dive(n + 1) + 1; }\n"
        "func try(place) { var kind = Game.KindAt(place); while (kind == 0) {}\n"
        "  var hoard = []; while (kind == 2) push(hoard, array(10000, 0));\n"
        "  return kind == 1 ? dive(0) : 0; }\n"
        "var made = try(\"make\");\n"
        "func OnCreate() { try(\"create\"); start(try, \"task\"); } func OnUpdate(dt) { try(\"update\"); }\n"
        "func OnPoke() { try(\"poke\"); } func OnReload() { try(\"reload\"); } func OnDestroy() { try(\"destroy\"); }\n"
        "func Version() { return %d; }");
    return try_load(file_of("Runaway"), text_of(source, ++version));
}

static void set_up(void) {
    OK(plait_bind(rt, "Game.KindAt(string place) -> int", kind_at, NULL));
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 128 << 20));
    OK(load_runaway());
    load(file_of("Ticker"), ticker_source());
    OK(plait_attach(rt, 100, "Ticker"));
    frames(1);
}

/* Only the loop gets a short time limit, so that a busy machine does not turn the others into timeouts. */
static void aim(const char *place, int kind) {
    printf("%s %d\n", place, kind), fflush(stdout);
    bad_place = place, bad_kind = kind;
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, kind == LOOP ? 400 : 60000));
}

static void check_the_game_goes_on(void) {
    const int64_t ticks = int_field(100, "Ticker", "ticks");
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    frames(2);
    CHECK(int_field(100, "Ticker", "ticks") == ticks + 2 && errors.count == 0);
}

static void check_reported(plait_entity entity, int kind) {
    REPORTED(STATUS[kind], "");
    CHECK(errors.entity == entity && errors.line == LINE[kind]);
    CHECK(!strcmp(errors.script, "Runaway") && !strcmp(errors.file, file_of("Runaway")));
    check_the_game_goes_on();
}

static void check_returned(plait_status status, int kind) {
    CHECK(status == STATUS[kind] && plait_last_error(rt)->line == LINE[kind] &&
          !strcmp(plait_last_error(rt)->file, file_of("Runaway")));
    check_the_game_goes_on();
}

CASE(in_a_callback_a_message_or_a_task) {
    static const char *const places[] = {"create", "update", "poke", "task"};
    set_up();
    for (size_t place = 0; place < COUNT(places); place++) {
        /* A Lua or Snake task may loop for ever. */
        for (int kind = place == 3 && !IN(csharp) ? RECURSION : LOOP; kind < KINDS; kind++) {
            aim(places[place], kind);
            OK(plait_attach(rt, 1, "Runaway"));
            OK(plait_send(rt, 1, "OnPoke", NULL, 0));
            while (!errors.count)
                frames(1);
            check_reported(1, kind);
            FAILS(plait_call_method(rt, 1, "Version", NULL, 0, NULL), PLAIT_ERR_NOT_FOUND, "disabled");
            OK(plait_detach(rt, 1, NULL));
        }
    }
}

CASE(in_a_direct_call_disables_nothing) {
    set_up();
    OK(plait_attach(rt, 1, "Runaway"));
    for (int kind = 0; kind < KINDS; kind++) {
        aim("poke", kind);
        check_returned(plait_call_method(rt, 1, "OnPoke", NULL, 0, NULL), kind);
        CHECK(plait_as_int(method_result(1, "Version")) == 1);
    }
}

CASE(in_a_constructor_or_top_level_code) {
    set_up();
    for (int kind = 0; kind < KINDS; kind++) {
        aim("make", kind);
        check_returned(IN(lua) ? load_runaway() : plait_attach(rt, 1, "Runaway"), kind);
    }
    bad_place = "";
    OK(plait_attach(rt, 1, "Runaway"));
    CHECK(plait_as_int(method_result(1, "Version")) == 1);
}

CASE(in_on_destroy) {
    set_up();
    for (int kind = 0; kind < KINDS; kind++) {
        OK(plait_attach(rt, 1, "Runaway"));
        frames(1);
        aim("destroy", kind);
        OK(plait_detach(rt, 1, NULL));
        check_reported(1, kind);
    }
}

CASE(in_a_reload_until_the_next_one) {
    set_up();
    OK(plait_attach(rt, 1, "Runaway"));
    frames(1);
    for (int kind = 0; kind < KINDS; kind++) {
        aim("reload", kind);
        OK(load_runaway());
        check_reported(1, kind);
    }
    bad_place = "";
    OK(load_runaway());
    CHECK(plait_as_int(method_result(1, "Version")) == version);
}

HOST(bounce) {
    if (plait_call_method(rt, plait_as_entity(args[0]), "Again", NULL, 0, NULL))
        plait_raise(context, plait_last_error(rt)->message);
}

CASE(script_and_engine_call_each_other_without_end) {
    OK(plait_bind(rt, "Game.Bounce(entity who)", bounce, NULL));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    SCRIPT(
        "Ball",
        "public class Ball : Plait.Entity { void OnUpdate(float dt) { if (ID == 1) Again(); else Twice(); }\n"
        "void Again() { Game.Bounce(ID); } void Twice() { Call(ID, \"Twice\"); } }",
        "local B = {} function B:OnUpdate() if self.ID == 1 then self:Again() else self:Twice() end end\n"
        "function B:Again() Game.Bounce(self.ID) end function B:Twice() plait.call(self.ID, 'Twice') end return B",
        "func OnUpdate(dt) { if (int(self) == 1) Again(); else Twice(); }\n"
        "func Again() { Game.Bounce(self); } func Twice() { call(self, \"Twice\"); }");
    for (plait_entity entity = 1; entity <= 2; entity++) {
        OK(plait_attach(rt, entity, "Ball"));
        frames(2);
        REPORTED(PLAIT_ERR_SCRIPT, "stack overflow");
        CHECK(errors.entity == entity && errors.line == 2 &&
              !strstr(errors.message, "Game.Bounce: Game.Bounce"));
    }
}

HOST(take_long) {
    sleep_ms(plait_as_int(args[0]));
}

CASE(time_in_the_engine_does_not_count_but_a_loop_around_it_ends) {
    OK(plait_bind(rt, "Game.Sleep(int ms)", take_long, NULL));
    OK(plait_bind(rt, "Game.KindAt(string place) -> int", kind_at, NULL));
    SCRIPT(
        "Slow",
        "public static class Slow { public static void Once() { Game.Sleep(900); } public static void Ever() { while (true) Game.KindAt(\"\"); } }",
        "return { Once = function() Game.Sleep(900) end, Ever = function() while true do Game.KindAt('') end end }",
        "func Once() { Game.Sleep(900); } func Ever() { while (true) Game.KindAt(\"\"); }");
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 400));
    OK(plait_call(rt, "Slow.Once", NULL, 0, NULL));
    FAILS(plait_call(rt, "Slow.Ever", NULL, 0, NULL), PLAIT_ERR_TIMEOUT, "400");
}

CASE(a_memory_limit_raised_in_small_steps) {
    SCRIPT(
        "Grows",
        "public class Grows : Plait.Entity { void OnUpdate(float dt) {"
        " var all = new System.Collections.ArrayList(); for (int i = 0; i < 2000; i++) all.Add(new[] { \"item \" + i }); } }",
        "return { OnUpdate = function() local all = {} for i = 1, 2000 do all[i] = { 'item ' .. i } end end }",
        "func OnUpdate(dt) { var all = []; for (var i = 0; i < 2000; i++) push(all, [\"item \" $ i]); }");
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    bool worked = false;
    for (uint64_t limit = 1; limit < 1 << 28; limit += IN(csharp) ? limit + 1 : 500 + limit / 50) {
        OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, limit));
        const plait_status attached = plait_attach(rt, 1, "Grows");
        CHECK(attached == PLAIT_OK || attached == PLAIT_ERR_MEMORY);
        frames(1);
        worked = attached == PLAIT_OK && errors.count == 0;
        if (errors.count) REPORTED(PLAIT_ERR_MEMORY, "");
        OK(plait_detach(rt, 1, NULL));
    }
    CHECK(worked);
}
