/* One mistake in a script that thousands of entities have. Its cost is counted in runaways, not in time. */
#include "languages.h"

enum { CROWD = 10000, WITNESS = 1000000 };

/* The kinds of runaway, which the script knows by their numbers, and the status that each ends with. */
enum { NONE, LOOP, RECURSION, ALLOCATION };

static const plait_status STATUS[] = {PLAIT_OK, PLAIT_ERR_TIMEOUT, PLAIT_ERR_SCRIPT, PLAIT_ERR_MEMORY};

static const char *bad_places = "";
static plait_entity bad_entity = PLAIT_NO_ENTITY;
static int bad_kind, runaways, version, destroyed;

/* Game.Trap(entity, place): how the script is to run away there, if at all. */
HOST(trap) {
    const char *place = plait_as_string(args[1]);
    const plait_entity entity = plait_as_entity(args[0]);
    const bool is_aimed_at = entity < CROWD && (bad_entity == PLAIT_NO_ENTITY || bad_entity == entity);
    const bool springs = is_aimed_at && strstr(bad_places, place);
    if (springs) runaways++;
    if (!strcmp(place, "destroy")) destroyed++;
    plait_return(context, plait_int(springs ? bad_kind : NONE));
}

static plait_callable handed_out[CROWD];

HOST(keep) {
    const plait_entity entity = plait_as_entity(args[0]);
    if (entity >= CROWD) return;
    handed_out[entity] = plait_as_callable(args[1]);
    OK(plait_retain(rt, handed_out[entity]));
}

/* A format that takes the number of the version. The script asks Game.Trap in each place where it runs. */
static const char *enemy_source(void) {
    return pick(
        /* C# */
        "using System.Collections;\n"
        "public class Enemy : Plait.Entity {\n"
        "    public int ticks;\n"
        "    static int Dive(int n) { return Dive(n + 1) + 1; }\n"
        "\n"
        "    int Try(string place) {\n"
        "        long kind = Game.Trap(ID, place);\n"
        "        while (kind == 1) {}\n"
        "        var hoard = kind == 3 ? new ArrayList() : null;\n"
        "        while (kind == 3) hoard.Add(new byte[100000]);\n"
        "        return kind == 2 ? Dive(0) : 0;\n"
        "    }\n"
        "\n"
        "    public Enemy() { Try(\"make\"); }\n"
        "\n"
        "    IEnumerator Job() {\n"
        "        yield return null;\n"
        "        Try(\"task\");\n"
        "    }\n"
        "\n"
        "    void OnCreate() { Try(\"create\"); }\n"
        "\n"
        "    void OnUpdate(float dt) {\n"
        "        ticks++;\n"
        "        Try(\"update\");\n"
        "    }\n"
        "\n"
        "    void Start() { StartCoroutine(Job()); }\n"
        "    void Offer() { Game.Keep(ID, new System.Action(() => Try(\"handle\"))); }\n"
        "    void OnPoke() { Try(\"poke\"); }\n"
        "    void OnReload() { Try(\"reload\"); }\n"
        "    void OnDestroy() { Try(\"destroy\"); }\n"
        "    int Version() { return %d; }\n"
        "}",
        /* Lua */
        "local E = { ticks = 0 }\n"
        "local function dive(n) return dive(n + 1) + 1 end\n"
        "\n"
        "local function try(self, place)\n"
        "  local kind = Game.Trap(self.ID, place)\n"
        "  while kind == 1 do end\n"
        "  local hoard = kind == 3 and {}\n"
        "  while hoard do\n"
        "    hoard[#hoard + 1] = ('x'):rep(100000)\n"
        "  end\n"
        "  if kind == 2 then dive(0) end\n"
        "end\n"
        "\n"
        "function E:OnCreate() try(self, 'create') end\n"
        "\n"
        "function E:OnUpdate()\n"
        "  self.ticks = self.ticks + 1\n"
        "  try(self, 'update')\n"
        "end\n"
        "\n"
        "function E:Start()\n"
        "  plait.start(function()\n"
        "    plait.wait()\n"
        "    try(self, 'task')\n"
        "  end)\n"
        "end\n"
        "\n"
        "function E:Offer()\n"
        "  Game.Keep(self.ID, function() try(self, 'handle') end)\n"
        "end\n"
        "\n"
        "function E:OnPoke() try(self, 'poke') end\n"
        "function E:OnReload() try(self, 'reload') end\n"
        "function E:OnDestroy() try(self, 'destroy') end\n"
        "function E:Version() return %d end\n"
        "return E",
        /* Snake */
        "var ticks = 0;\n"
        "func dive(n) { return dive(n + 1) + 1; }\n"
        "\n"
        "func try(place) {\n"
        "    var kind = Game.Trap(self, place);\n"
        "    while (kind == 1) {}\n"
        "    var hoard = kind == 3 ? [] : null;\n"
        "    while (kind == 3) push(hoard, array(10000, 0));\n"
        "    return kind == 2 ? dive(0) : 0;\n"
        "}\n"
        "var made = try(\"make\");\n"
        "\n"
        "func job() {\n"
        "    wait();\n"
        "    try(\"task\");\n"
        "}\n"
        "\n"
        "func handle() { try(\"handle\"); }\n"
        "func OnCreate() { try(\"create\"); }\n"
        "\n"
        "func OnUpdate(dt) {\n"
        "    ticks++;\n"
        "    try(\"update\");\n"
        "}\n"
        "\n"
        "func Start() { start(job); }\n"
        "func Offer() { Game.Keep(self, handle); }\n"
        "func OnPoke() { try(\"poke\"); }\n"
        "func OnReload() { try(\"reload\"); }\n"
        "func OnDestroy() { try(\"destroy\"); }\n"
        "func Version() { return %d; }");
}

static void load_enemy(void) {
    version++;
    load(file_of("Enemy"), text_of(enemy_source(), version));
}

static void attach_crowd(const char *script) {
    for (plait_entity entity = 0; entity < CROWD; entity++)
        OK(plait_attach(rt, entity, script));
}

static void set_up(void) {
    OK(plait_bind(rt, "Game.Trap(entity who, string place) -> int", trap, NULL));
    OK(plait_bind(rt, "Game.Keep(entity who, function f)", keep, NULL));
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 192 << 20));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    load_enemy();
    load(file_of("Ticker"), ticker_source());
    OK(plait_attach(rt, WITNESS, "Ticker"));
}

/* Only the loop gets a short time limit, so that a busy machine does not turn the others into timeouts. */
static void aim(const char *places, int kind) {
    printf("%s %d\n", places, kind);
    bad_places = places;
    bad_kind = kind;
    runaways = 0;
    warnings[0] = 0;
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, kind == LOOP ? 500 : 60000));
}

static void check_stopped_after_two(int kind) {
    CHECK(runaways == 2 && !strcmp(errors.script, "Enemy") && errors.line > 0);
    REPORTED(STATUS[kind], "");
    CHECK(count_disabled(0, CROWD) == CROWD && count_disabled(WITNESS, 1) == 0);
    CHECK(strstr(warnings, "'Enemy'"));
    CHECK(strstr(warnings, "all 10000 of its instances are stopped"));
}

static void check_the_fix_revives_all(void) {
    aim("", NONE);
    load_enemy();
    const int64_t ticks = int_field(CROWD - 1, "Enemy", "ticks");
    frames(2);
    CHECK(errors.count == 0 && count_disabled(0, CROWD) == 0);
    CHECK(int_field(CROWD - 1, "Enemy", "ticks") == ticks + 2);
}

CASE(in_on_update) {
    set_up();
    attach_crowd("Enemy");
    for (int kind = LOOP; kind <= ALLOCATION; kind++) {
        aim("update", kind);
        frames(3);
        check_stopped_after_two(kind);
        check_the_fix_revives_all();
    }
    CHECK(int_field(WITNESS, "Ticker", "ticks") == 15);
}

CASE(in_on_create) {
    set_up();
    attach_crowd("Enemy");
    aim("create", LOOP);
    frames(2);
    check_stopped_after_two(LOOP);
    check_the_fix_revives_all();
}

CASE(in_a_message_a_task_or_on_reload) {
    set_up();
    attach_crowd("Enemy");
    frames(1);

    aim("poke", LOOP);
    OK(plait_broadcast(rt, "OnPoke", NULL, 0));
    frames(2);
    check_stopped_after_two(LOOP);
    check_the_fix_revives_all();

    aim("reload", RECURSION);
    load_enemy();
    check_stopped_after_two(RECURSION);
    check_the_fix_revives_all();

    /* A Lua or Snake task may loop for ever. */
    aim("task", RECURSION);
    OK(plait_broadcast(rt, "Start", NULL, 0));
    while (count_disabled(0, CROWD) < CROWD)
        OK(plait_update(rt, DT, 1000000));

    /* Tasks that take turns at recursing may fill the heap before any has filled its stack. */
    CHECK(errors.count == 1);
    CHECK(errors.status == PLAIT_ERR_SCRIPT || errors.status == PLAIT_ERR_MEMORY);
    errors.count = 0;
    check_the_fix_revives_all();
}

CASE(one_entitys_bad_data_stops_only_that_one) {
    set_up();
    attach_crowd("Enemy");
    bad_entity = 77;
    aim("update", LOOP);
    frames(3);
    CHECK(errors.entity == 77 && runaways == 1);
    REPORTED(PLAIT_ERR_TIMEOUT, "time limit");
    CHECK(count_disabled(0, CROWD) == 1);
    CHECK(int_field(78, "Enemy", "ticks") == 3);
    CHECK(!warnings[0]);
}

CASE(a_crowd_that_arrives_one_by_one) {
    set_up();
    aim("update", LOOP);
    for (plait_entity entity = 0; entity < CROWD; entity++) {
        OK(plait_attach(rt, entity, "Enemy"));
        if (entity < 100) frames(1);
    }

    /* Each of the two was the only instance running, and so is reported as any fault is. */
    CHECK(runaways == 2 && count_disabled(0, CROWD) == CROWD);
    CHECK(errors.count == 2 && errors.status == PLAIT_ERR_TIMEOUT);
    errors.count = 0;
    check_the_fix_revives_all();
}

CASE(an_engine_that_detaches_each_culprit_hears_of_the_first_ten) {
    set_up();
    aim("update", RECURSION);
    for (plait_entity entity = 0; entity < 20; entity++) {
        OK(plait_attach(rt, entity, "Enemy"));
        frames(1);
        if (entity < 10) REPORTED(PLAIT_ERR_SCRIPT, "stack overflow");
        OK(plait_detach(rt, entity, NULL));
    }
    CHECK(runaways == 10);
}

CASE(in_on_destroy) {
    set_up();
    attach_crowd("Enemy");
    frames(1);
    aim("destroy", LOOP);
    for (plait_entity entity = 0; entity < CROWD / 2; entity++)
        OK(plait_detach(rt, entity, NULL));
    CHECK(runaways == 2 && strstr(warnings, "OnDestroy is skipped"));
    REPORTED(PLAIT_ERR_TIMEOUT, "time limit");
    CHECK(count_disabled(CROWD / 2, CROWD / 2) == 0);

    aim("", NONE);
    load_enemy();
    destroyed = 0;
    free_runtime();
    CHECK(destroyed == CROWD / 2);
}

CASE(in_code_that_on_update_and_on_destroy_share) {
    set_up();
    attach_crowd("Enemy");
    aim("update destroy", LOOP);
    frames(1);
    check_stopped_after_two(LOOP);
    free_runtime();
    CHECK(runaways == 3);
}

CASE(stopped_instances_still_get_on_destroy) {
    set_up();
    attach_crowd("Enemy");
    aim("update", RECURSION);
    frames(1);
    check_stopped_after_two(RECURSION);
    free_runtime();
    CHECK(destroyed == CROWD);
}

CASE(in_what_the_engine_calls_on_each_disables_nothing) {
    set_up();
    attach_crowd("Enemy");
    OK(plait_broadcast(rt, "Offer", NULL, 0));
    frames(1);

    aim("poke", LOOP);
    for (plait_entity entity = 0; entity < CROWD; entity++) {
        FAILS(plait_call_method(rt, entity, "OnPoke", NULL, 0, NULL), PLAIT_ERR_TIMEOUT, "time limit");
        CHECK(plait_last_error(rt)->entity == entity);
        CHECK(plait_last_error(rt)->line == line_in(enemy_source(), "kind == 1"));
    }

    CHECK(runaways == 2 && strstr(warnings, "'OnPoke' fail at once"));
    CHECK(plait_as_int(method_result(5, "Version")) == version);

    aim("handle", RECURSION);
    for (plait_entity entity = 0; entity < CROWD; entity++) {
        FAILS(plait_invoke(rt, handed_out[entity], NULL, 0, NULL), PLAIT_ERR_SCRIPT, "stack overflow");
    }
    CHECK(runaways <= 2);

    check_the_fix_revives_all();
    OK(plait_call_method(rt, 5, "OnPoke", NULL, 0, NULL));
    OK(plait_invoke(rt, handed_out[5], NULL, 0, NULL));
}

/* Lua has no constructor: its file runs once for all. */
CASE(in_a_constructor) {
    set_up();
    aim("make", LOOP);
    for (plait_entity entity = 0; entity < CROWD; entity++) {
        CHECK(plait_attach(rt, entity, "Enemy") == (IN(lua) ? PLAIT_OK : PLAIT_ERR_TIMEOUT));
    }
    CHECK(runaways == (IN(lua) ? 0 : 2));

    aim("", NONE);
    load_enemy();
    if (!IN(lua)) attach_crowd("Enemy");
    frames(1);

    /* A C# reload constructs every instance again. */
    aim("make", LOOP);
    load_enemy();
    if (IN(csharp)) check_stopped_after_two(LOOP);
    check_the_fix_revives_all();
}

CASE(the_fix_may_be_in_the_script_that_was_called) {
    const char *oracle = pick(
        /* C# */
        "public class Oracle : Plait.Entity {\n"
        "    void Ask() { while (%s) {} }\n"
        "}",
        /* Lua */
        "return { Ask = function() while %s do end end }",
        /* Snake */
        "func Ask() { while (%s) {} }");

    load(file_of("Oracle"), text_of(oracle, "true"));
    SCRIPT("Asker",
           /* C# */
           "public class Asker : Plait.Entity {\n"
           "    void OnUpdate(float dt) { Call(1000000UL, \"Ask\"); }\n"
           "}",
           /* Lua */
           "return { OnUpdate = function() plait.call(1000000, 'Ask') end }",
           /* Snake */
           "func OnUpdate(dt) { call(entity(1000000), \"Ask\"); }");

    OK(plait_attach(rt, WITNESS, "Oracle"));
    attach_crowd("Asker");
    aim("", LOOP);
    frames(1);
    CHECK(!strcmp(errors.file, file_of("Oracle")) && count_disabled(0, CROWD) == CROWD);
    REPORTED(PLAIT_ERR_TIMEOUT, "time limit");

    aim("", NONE);
    load(file_of("Oracle"), text_of(oracle, "false"));
    frames(1);
    CHECK(count_disabled(0, CROWD) == 0);
}

HOST(ignite) {
    const plait_status status = plait_call_method(rt, plait_as_entity(args[0]) + 1, "Explode", NULL, 0, NULL);
    if (status == PLAIT_ERR_SCRIPT) plait_raise(context, plait_last_error(rt)->message);
}

CASE(a_chain_that_is_too_long_bars_nothing) {
    OK(plait_bind(rt, "Game.IgniteNext(entity who)", ignite, NULL));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    SCRIPT("Barrel",
           /* C# */
           "public class Barrel : Plait.Entity {\n"
           "    void Explode() { Game.IgniteNext(ID); }\n"
           "}",
           /* Lua */
           "return { Explode = function(self) Game.IgniteNext(self.ID) end }",
           /* Snake */
           "func Explode() { Game.IgniteNext(self); }");

    for (plait_entity entity = 0; entity < 300; entity++)
        OK(plait_attach(rt, entity, "Barrel"));
    frames(1);
    FAILS(plait_call_method(rt, 0, "Explode", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "stack overflow");
    FAILS(plait_call_method(rt, 150, "Explode", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "stack overflow");
    OK(plait_call_method(rt, 290, "Explode", NULL, 0, NULL));
}
