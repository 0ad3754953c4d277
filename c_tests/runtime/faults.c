/* Each way of running away, in each place where script code runs. */
#include "languages.h"

/* The kinds of runaway, which the script knows by their numbers, and the status that each ends with. */
enum { LOOP, RECURSION, ALLOCATION, KINDS };

static const plait_status STATUS[] = {PLAIT_ERR_TIMEOUT, PLAIT_ERR_SCRIPT, PLAIT_ERR_MEMORY};

/* For each kind, a part of the line of the script that is to blame. */
static const char *const BLAMED_TEXT[] = {"kind == 0", "n + 1", "10000"};

static const char *bad_place = "";
static int bad_kind, version;

/* Game.KindAt(place): how the script is to run away there, or -1. */
HOST(kind_at) {
    const bool is_bad = !strcmp(plait_as_string(args[0]), bad_place);
    plait_return(context, plait_int(is_bad ? bad_kind : -1));
}

/* A format that takes the number of the version. */
static const char *runaway_source(void) {
    return pick(
        /* C# */
        "using System.Collections;\n"
        "public class Runaway : Plait.Entity {\n"
        "    static int Dive(int n) { return Dive(n + 1) + 1; }\n"
        "\n"
        "    static int Try(string place) {\n"
        "        long kind = Game.KindAt(place);\n"
        "        while (kind == 0) {}\n"
        "        var hoard = new ArrayList();\n"
        "        while (kind == 2) hoard.Add(new byte[100000]);\n"
        "        return kind == 1 ? Dive(0) : 0;\n"
        "    }\n"
        "\n"
        "    int made = Try(\"make\");\n"
        "\n"
        "    IEnumerator Job() {\n"
        "        Try(\"task\");\n"
        "        yield break;\n"
        "    }\n"
        "\n"
        "    void OnCreate() {\n"
        "        Try(\"create\");\n"
        "        StartCoroutine(Job());\n"
        "    }\n"
        "\n"
        "    void OnUpdate(float dt) { Try(\"update\"); }\n"
        "    void OnPoke() { Try(\"poke\"); }\n"
        "    void OnReload() { Try(\"reload\"); }\n"
        "    void OnDestroy() { Try(\"destroy\"); }\n"
        "    int Version() { return %d; }\n"
        "}",
        /* Lua */
        "local R = {}\n"
        "local function dive(n) return dive(n + 1) + 1 end\n"
        "\n"
        "local function try(place)\n"
        "  local kind = Game.KindAt(place)\n"
        "  while kind == 0 do end\n"
        "  local hoard = {}\n"
        "  while kind == 2 do\n"
        "    hoard[#hoard + 1] = ('x'):rep(100000)\n"
        "  end\n"
        "  if kind == 1 then dive(0) end\n"
        "end\n"
        "try('make')\n"
        "\n"
        "function R:OnCreate()\n"
        "  try('create')\n"
        "  plait.start(try, 'task')\n"
        "end\n"
        "\n"
        "function R:OnUpdate() try('update') end\n"
        "function R:OnPoke() try('poke') end\n"
        "function R:OnReload() try('reload') end\n"
        "function R:OnDestroy() try('destroy') end\n"
        "function R:Version() return %d end\n"
        "return R",
        /* Snake */
        "func dive(n) { return dive(n + 1) + 1; }\n"
        "func try(place) {\n"
        "    var kind = Game.KindAt(place);\n"
        "    while (kind == 0) {}\n"
        "    var hoard = [];\n"
        "    while (kind == 2) push(hoard, array(10000, 0));\n"
        "    return kind == 1 ? dive(0) : 0;\n"
        "}\n"
        "var made = try(\"make\");\n"
        "func OnCreate() {\n"
        "    try(\"create\");\n"
        "    start(try, \"task\");\n"
        "}\n"
        "func OnUpdate(dt) { try(\"update\"); }\n"
        "func OnPoke() { try(\"poke\"); }\n"
        "func OnReload() { try(\"reload\"); }\n"
        "func OnDestroy() { try(\"destroy\"); }\n"
        "func Version() { return %d; }");
}

static uint32_t line_to_blame(int kind) {
    return line_in(runaway_source(), BLAMED_TEXT[kind]);
}

static plait_status load_runaway(void) {
    version++;
    return try_load(file_of("Runaway"), text_of(runaway_source(), version));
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
    printf("%s %d\n", place, kind);
    fflush(stdout);
    bad_place = place;
    bad_kind = kind;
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
    CHECK(errors.entity == entity && errors.line == line_to_blame(kind));
    CHECK(!strcmp(errors.script, "Runaway"));
    CHECK(!strcmp(errors.file, file_of("Runaway")));
    check_the_game_goes_on();
}

static void check_returned(plait_status status, int kind) {
    CHECK(status == STATUS[kind]);
    CHECK(plait_last_error(rt)->line == line_to_blame(kind));
    CHECK(!strcmp(plait_last_error(rt)->file, file_of("Runaway")));
    check_the_game_goes_on();
}

CASE(in_a_callback_a_message_or_a_task) {
    static const char *const places[] = {"create", "update", "poke", "task"};
    set_up();
    for (size_t place = 0; place < COUNT(places); place++) {
        /* A Lua or Snake task may loop for ever. */
        const bool may_loop = !strcmp(places[place], "task") && !IN(csharp);
        for (int kind = may_loop ? RECURSION : LOOP; kind < KINDS; kind++) {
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
    const plait_status status = plait_call_method(rt, plait_as_entity(args[0]), "Again", NULL, 0, NULL);
    if (status != PLAIT_OK) plait_raise(context, plait_last_error(rt)->message);
}

CASE(script_and_engine_call_each_other_without_end) {
    OK(plait_bind(rt, "Game.Bounce(entity who)", bounce, NULL));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    const char *source = pick(
        /* C# */
        "public class Ball : Plait.Entity {\n"
        "    void OnUpdate(float dt) {\n"
        "        if (ID == 1) Again();\n"
        "        else Twice();\n"
        "    }\n"
        "    void Again() { Game.Bounce(ID); }\n"
        "    void Twice() { Call(ID, \"Twice\"); }\n"
        "}",
        /* Lua */
        "local B = {}\n"
        "function B:OnUpdate()\n"
        "  if self.ID == 1 then\n"
        "    self:Again()\n"
        "  else\n"
        "    self:Twice()\n"
        "  end\n"
        "end\n"
        "function B:Again() Game.Bounce(self.ID) end\n"
        "function B:Twice() plait.call(self.ID, 'Twice') end\n"
        "return B",
        /* Snake */
        "func OnUpdate(dt) {\n"
        "    if (int(self) == 1) Again();\n"
        "    else Twice();\n"
        "}\n"
        "func Again() { Game.Bounce(self); }\n"
        "func Twice() { call(self, \"Twice\"); }");
    load(file_of("Ball"), source);

    for (plait_entity entity = 1; entity <= 2; entity++) {
        OK(plait_attach(rt, entity, "Ball"));
        frames(2);
        REPORTED(PLAIT_ERR_SCRIPT, "stack overflow");
        const char *blamed_call = entity == 1 ? "Game.Bounce" : pick("Call(", "plait.call(", "call(");
        CHECK(errors.entity == entity);
        CHECK(errors.line == line_in(source, blamed_call));
        CHECK(!strstr(errors.message, "Game.Bounce: Game.Bounce"));
    }
}

HOST(take_long) {
    sleep_ms(plait_as_int(args[0]));
}

CASE(time_in_the_engine_does_not_count_but_a_loop_around_it_ends) {
    OK(plait_bind(rt, "Game.Sleep(int ms)", take_long, NULL));
    OK(plait_bind(rt, "Game.KindAt(string place) -> int", kind_at, NULL));
    SCRIPT("Slow",
           /* C# */
           "public static class Slow {\n"
           "    public static void Once() { Game.Sleep(900); }\n"
           "    public static void Ever() {\n"
           "        while (true) Game.KindAt(\"\");\n"
           "    }\n"
           "}",
           /* Lua */
           "return {\n"
           "  Once = function() Game.Sleep(900) end,\n"
           "  Ever = function()\n"
           "    while true do\n"
           "      Game.KindAt('')\n"
           "    end\n"
           "  end,\n"
           "}",
           /* Snake */
           "func Once() { Game.Sleep(900); }\n"
           "func Ever() {\n"
           "    while (true) Game.KindAt(\"\");\n"
           "}");

    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 400));
    OK(plait_call(rt, "Slow.Once", NULL, 0, NULL));
    FAILS(plait_call(rt, "Slow.Ever", NULL, 0, NULL), PLAIT_ERR_TIMEOUT, "400");
}

CASE(a_memory_limit_raised_in_small_steps) {
    SCRIPT("Grows",
           /* C# */
           "public class Grows : Plait.Entity {\n"
           "    void OnUpdate(float dt) {\n"
           "        var all = new System.Collections.ArrayList();\n"
           "        for (int i = 0; i < 2000; i++) all.Add(new[] { \"item \" + i });\n"
           "    }\n"
           "}",
           /* Lua */
           "return {\n"
           "  OnUpdate = function()\n"
           "    local all = {}\n"
           "    for i = 1, 2000 do\n"
           "      all[i] = { 'item ' .. i }\n"
           "    end\n"
           "  end,\n"
           "}",
           /* Snake */
           "func OnUpdate(dt) {\n"
           "    var all = [];\n"
           "    for (var i = 0; i < 2000; i++) push(all, [\"item \" $ i]);\n"
           "}");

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
