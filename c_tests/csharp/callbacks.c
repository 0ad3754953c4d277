/* What is particular to C# in phases, events and switches. c_tests/runtime has what all languages share. */
#include "engine.h"

#define ARGS(...) (plait_value[]){__VA_ARGS__}, COUNT(((plait_value[]){__VA_ARGS__}))
#define RUN(entity, method) OK(plait_call_method(rt, entity, method, NULL, 0, NULL))

static plait_type_id hit_type;

static void record_order(const plait_script_info *script, void *user) {
    if (!strcmp(script->name, "Heir")) *(int32_t *)user = script->order;
}

static void check_signatures(void) {
    const plait_value one = plait_int(1), text = plait_string("a");
    OK(plait_attach(rt, 1, "Shapes"));
    OK(plait_run_phase(rt, "OnBoth", ARGS(one, text)));
    OK(plait_run_phase_on(rt, 1, "OnBoth", ARGS(one, text, plait_bool(true), one)));
    OK(plait_run_phase(rt, "OnKind", ARGS(one)));
    OK(plait_run_phase(rt, "OnMood", ARGS(one, one)));
    OK(plait_run_phase(rt, "OnSmall", ARGS(one, text, text)));
    OK(plait_run_phase(rt, "OnSlow", ARGS(one)));
    whole_frames(2);
    CHECK(is_text(field_of(1, "Shapes", "heard"), "one three int Angry 1 3 slow "));

    OK(plait_run_phase(rt, "OnLate", ARGS(one)));
    whole_frames(2);
    REPORTED(PLAIT_ERR_SCRIPT, "late 1");
    OK(plait_revive(rt, 1, NULL));
    OK(plait_broadcast(rt, "OnKind", ARGS(one, one)));
    frames(1);
    REPORTED(PLAIT_ERR_SCRIPT, "cannot take 2 arguments");
    OK(plait_revive(rt, 1, NULL));

    int32_t order = 0;
    OK(plait_list_scripts(rt, record_order, &order));
    CHECK(order == -3);
}

static void check_no_garbage(void) {
    const plait_value half = plait_float(0.5);
    const float damage[] = {0, 2};
    const plait_value hit = plait_struct(hit_type, damage);
    plait_results echo;
    int64_t before = 0;
    RUN(1, "Crowd");
    for (int round = 0; round < 1000; round++) {
        if (round == 10) before = plait_as_int(result_of("Shapes.Allocated", NULL, 0));
        OK(plait_run_phase(rt, "OnTick", &half, 1));
        OK(plait_run_phase_on(rt, 1, "OnTick", &half, 1));
        OK(plait_run_phase(rt, "OnStruck", &hit, 1));
        OK(plait_run_phase_on(rt, 1, "OnStruck", &hit, 1));
        OK(plait_call_method(rt, 1, "Echo", &hit, 1, &echo));
        CHECK(!memcmp(plait_as_struct(echo.values[0], hit_type), damage, sizeof damage));
    }
    CHECK(plait_as_int(result_of("Shapes.Allocated", NULL, 0)) - before < 1000);
    CHECK(plait_as_float(field_of(1, "Shapes", "total")) == 8000);
    OK(plait_detach(rt, 1, NULL));
}

static void ignore_field(const plait_field_info *field, void *user) {}

static void ring(void) {
    OK(plait_emit(rt, "Rang", ARGS(plait_int(1))));
}

static void check_listeners(void) {
    // The static constructor runs for entity 1, and its listeners outlive that.
    OK(plait_attach(rt, 1, "Ringer"));
    OK(plait_list_fields(rt, "Ringer", ignore_field, NULL));
    frames(1);
    OK(plait_detach(rt, 1, NULL));
    OK(plait_attach(rt, 2, "Ringer"));
    OK(plait_set_field(rt, 2, "Ringer", "isFragile", plait_bool(true)));
    frames(1);
    REPORTED(PLAIT_ERR_SCRIPT, "fragile");
    OK(plait_set_field(rt, 2, "Ringer", "isFragile", plait_bool(false)));
    OK(plait_revive(rt, 2, NULL));
    frames(1);
    RUN(2, "Extra");
    ring();
    PRINTED("bell\ntower 101\n2 made 1\n2 rang\nextra\n");

    edit("Callbacks.cs", "Game.Rang.Subscribe(() => Log.Info(\"extra\"));", "Log.Info(0);");
    edit("Callbacks.cs", "offset = 100", "offset = 200");
    OK(plait_reload(rt));
    CHECK(strstr(warnings, "Ringer.Extra that listens to an event"));
    ring();
    PRINTED("bell\n2 rang\ntower 201\n2 made 2\n");
    frames(1);
    CHECK(strstr(warnings, "a listener of Rang in 'Ringer' has ended"));

    // Its references come back with their defaults, and its other fields are kept.
    OK(plait_run_phase(rt, "Hoard", NULL, 0));
    REPORTED(PLAIT_ERR_MEMORY, "out of memory");
    OK(plait_revive(rt, 2, NULL));
    frames(1);
    ring();
    PRINTED("bell\ntower 201\n2 made 3\n2 rang\n");
    CHECK(int_field(2, "Ringer", "hoard[0]") == 1);
    OK(plait_detach(rt, 2, NULL));
}

static void set_broken(bool is_broken) {
    OK(plait_set_field(rt, 3, "Sleeper", "isBroken", plait_bool(is_broken)));
}

static void check_awaits_and_handlers(void) {
    OK(plait_attach(rt, 3, "Sleeper"));
    RUN(3, "WaitForAll");
    frames(2);
    PRINTED("1sixAngry9\n");

    RUN(3, "Wait");
    OK(plait_set_enabled(rt, 3, NULL, false));
    PASSES("Sleeper.Open");
    frames(2);
    OK(plait_set_enabled(rt, 3, NULL, true));
    set_broken(true);
    frames(2);
    REPORTED(PLAIT_ERR_SCRIPT, "broken");
    PRINTED("");
    set_broken(false);
    OK(plait_revive(rt, 3, NULL));
    frames(1);
    PRINTED("through\n");

    // A handler of a plain C# event is silenced only for as long as its instance is disabled.
    set_broken(true);
    PASSES("Sleeper.Poke");
    PASSES("Sleeper.Poke");
    REPORTED(PLAIT_ERR_SCRIPT, "broken");
    OK(plait_revive(rt, 3, NULL));
    OK(plait_set_option(rt, PLAIT_OPTION_FAULT_POLICY, PLAIT_FAULT_CONTINUE));
    PASSES("Sleeper.Poke");
    PASSES("Sleeper.Poke");
    PRINTED("poked\npoked\npoked\n");
    set_broken(false);
}

static plait_instance_state state_on(plait_entity entity) {
    plait_instance_state state;
    OK(plait_get_instance_state(rt, entity, NULL, &state));
    return state;
}

static void check_constructors_in_a_reload(void) {
    OK(plait_attach(rt, 9, "Sleeper"));
    CHECK(state_on(9) == PLAIT_INSTANCE_SWITCHED_OFF);
    OK(plait_set_enabled(rt, 9, NULL, true));
    edit("Callbacks.cs", "Enabled = ID != 9", "Enabled = ID == 3 ? throw new Exception(\"unmade\") : false");
    OK(plait_reload(rt));
    frames(1);

    // An instance that has no object cannot go on under any policy.
    REPORTED(PLAIT_ERR_SCRIPT, "unmade");
    CHECK(state_on(3) == PLAIT_INSTANCE_FAULTED && state_on(9) == PLAIT_INSTANCE_ENABLED);
    FAILS(plait_revive(rt, 3, NULL), PLAIT_ERR_SCRIPT, "unmade");
}

CASE(phases_listeners_and_switches) {
    lift_time_limit();
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 512 << 20));
    OK(plait_bind_struct(rt, "Hit", &(plait_member){"Damage", "f32[2]", 0}, 1, 8, &hit_type));
    OK(plait_load(rt, copy_in("scripts/Callbacks.cs", "Callbacks.cs")));
    CHECK(!warnings[0]);
    // No static constructor has run yet.
    FAILS(plait_emit(rt, "Tick", NULL, 0), PLAIT_ERR_ARGUMENT, "takes 1 argument");

    check_signatures();
    check_no_garbage();
    check_listeners();
    check_awaits_and_handlers();
    check_constructors_in_a_reload();
    OK(plait_collect(rt, 5000));
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
}

HOST(cause_callbacks) {
    OK(plait_run_phase(rt, "OnCheck", NULL, 0));
    OK(plait_run_phase_on(rt, 1, "OnCheck", NULL, 0));
    OK(plait_set_enabled(rt, 1, NULL, false));
    OK(plait_set_enabled(rt, 1, NULL, true));
}

static void load_herald(int version) {
    load("Herald.cs",
         text_of("public class Herald : Plait.Entity {"
                 "  public int version = %d, checks; bool isReady;"
                 "  public Herald() { if (ID == 2) Reload.Announce(); }"
                 "  void OnCreate() { isReady = true; }"
                 "  void OnEnable() => OnCheck(); void OnDisable() => OnCheck();"
                 "  void OnCheck() { if (!isReady) throw new System.Exception(\"too early\"); checks++; } }",
                 version));
}

CASE(a_reload_runs_no_callback_on_an_instance_that_lacks_its_fields) {
    OK(plait_bind(rt, "Reload.Announce()", cause_callbacks, NULL));
    load_herald(1);
    OK(plait_attach(rt, 1, "Herald"));
    frames(1);
    OK(plait_attach(rt, 2, "Herald"));
    frames(1);
    CHECK(plait_as_int(field_of(1, "Herald", "checks")) == 4);

    load_herald(2);
    OK(plait_run_phase(rt, "OnCheck", NULL, 0));
    CHECK(plait_as_int(field_of(1, "Herald", "version")) == 2);
    CHECK(plait_as_int(field_of(1, "Herald", "checks")) == 5);
}
