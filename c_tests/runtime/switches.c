/* Switching instances off and on, the policy for faults, and reviving. */
#include "scripted.h"

#include "saving.h"

static void start(plait_entity last) {
    bind_test_functions();
    load_script("Lamp");
    attach_up_to(last, "Lamp");
}

static int64_t count_of(plait_entity entity, const char *field) {
    return int_field(entity, "Lamp", field);
}

static void set_broken(plait_entity entity, bool is_broken) {
    OK(plait_set_field(rt, entity, "Lamp", "isBroken", plait_bool(is_broken)));
}

static bool lives(plait_entity entity) {
    plait_results results;
    OK(plait_call_method(rt, 1, "Lives", ARGS(plait_entity_value(entity)), &results));
    return plait_as_bool(results.values[0]);
}

CASE(an_instance_that_is_off_stands_still) {
    start(2);
    whole_frames(1);
    OK(plait_set_enabled(rt, 2, "Lamp", false));
    OK(plait_set_enabled(rt, 2, NULL, false));
    PRINTED("2 off\n");
    CHECK(instance_state(2, "Lamp") == PLAIT_INSTANCE_SWITCHED_OFF && count_disabled(2, 1) == 0);
    CHECK(instance_state(1, NULL) == PLAIT_INSTANCE_ENABLED);
    CHECK(instance_state(9, "Lamp") == PLAIT_INSTANCE_ABSENT && lives(2) && !lives(9));

    OK(plait_send(rt, 2, "Hear", NULL, 0));
    OK(plait_broadcast(rt, "Hear", NULL, 0));
    OK(plait_run_phase(rt, "Hear", NULL, 0));
    OK(plait_run_phase_on(rt, 2, "Hear", NULL, 0));
    whole_frames(2);
    PRINTED("1 heard\n1 heard\n");
    CHECK(count_of(2, "updates") == 1 && count_of(2, "ticks") == 1 && count_of(1, "ticks") == 3);
    RUN(2, "Hear");
    PRINTED("2 heard\n");

    // It stays off through a reload, and through a save.
    OK(edit_script("Lamp", "\"heard\"", "\"heard again\""));
    OK(restore(3, saved(2)));
    whole_frames(1);
    CHECK(count_of(2, "updates") == 1 && instance_state(3, NULL) == PLAIT_INSTANCE_SWITCHED_OFF);
    CHECK(count_of(3, "creations") == 1 && count_of(3, "updates") == 1);

    OK(plait_call_method(rt, 1, "SwitchOn", ARGS(plait_entity_value(2)), NULL));
    OK(plait_set_enabled(rt, 3, NULL, true));
    RUN(1, "SwitchOff");
    PRINTED("2 on\n1 off\n");
    whole_frames(1);
    CHECK(count_of(2, "updates") == 2 && count_of(2, "ticks") == 2 && count_of(1, "updates") == 4);
    CHECK(count_of(3, "creations") == 2 && count_of(3, "updates") == 2);

    FAILS(plait_set_enabled(rt, 9, "Lamp", true), PLAIT_ERR_NOT_FOUND, "entity 9");
    OK(plait_set_enabled(rt, 9, NULL, true));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 200));
    FAILS(plait_call_method(rt, 1, "Flicker", NULL, 0, NULL), PLAIT_ERR_TIMEOUT, "time limit");
}

static uint64_t last_count;

static void record_count(const plait_error *error, void *user) {
    record_error(error, user);
    last_count = error->count;
}

static void record_faults(const plait_script_info *script, void *user) {
    *(uint64_t *)user = script->faults;
}

CASE(under_the_continue_policy_repeats_are_counted) {
    start(3);
    OK(plait_set_error_handler(rt, record_count, NULL));
    OK(plait_set_option(rt, PLAIT_OPTION_FAULT_POLICY, PLAIT_FAULT_CONTINUE));
    FAILS(plait_set_option(rt, PLAIT_OPTION_FAULT_POLICY, 2), PLAIT_ERR_ARGUMENT, "plait_fault_policy");
    whole_frames(1);
    set_broken(1, true);
    set_broken(2, true);

    whole_frames(4);
    REPORTED(PLAIT_ERR_SCRIPT, "on purpose");
    CHECK(last_count == 1 && errors.line == line_in(source_of("Lamp"), "in OnUpdate"));
    whole_frames(45);
    REPORTED(PLAIT_ERR_SCRIPT, "on purpose");
    CHECK(last_count == 10 && count_disabled(1, 3) == 0);
    CHECK(count_of(1, "updates") == 50 && count_of(3, "updates") == 50 && count_of(2, "ticks") == 50);

    uint64_t faults = 0;
    OK(plait_list_attached(rt, 1, record_faults, &faults));
    CHECK(faults == 98);

    // After an edit the same fault is news again.
    OK(edit_script("Lamp", "\"heard\"", "\"heard again\""));
    whole_frames(1);
    REPORTED(PLAIT_ERR_SCRIPT, "on purpose");
    CHECK(last_count == 1);

    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 200));
    OK(plait_run_phase_on(rt, 3, "Spin", NULL, 0));
    REPORTED(PLAIT_ERR_TIMEOUT, "time limit");
    CHECK(instance_state(3, NULL) == PLAIT_INSTANCE_FAULTED);
}

static void revive_at_once(const plait_error *error, void *user) {
    record_error(error, user);
    OK(plait_revive(rt, error->entity, error->script));
}

CASE(the_engine_revives_an_instance) {
    start(3);
    set_broken(3, true);
    whole_frames(1);
    REPORTED(PLAIT_ERR_SCRIPT, "on purpose");
    set_broken(2, true);
    whole_frames(2);
    REPORTED(PLAIT_ERR_SCRIPT, "on purpose");
    CHECK(instance_state(2, "Lamp") == PLAIT_INSTANCE_FAULTED && !lives(2));

    for (plait_entity entity = 1; entity <= 3; entity++) {
        set_broken(entity, false);
        OK(plait_revive(rt, entity, NULL));
    }
    whole_frames(1);
    CHECK(count_of(2, "creations") == 1 && count_of(2, "updates") == 3 && count_of(2, "ticks") == 2);
    CHECK(count_of(3, "creations") == 2 && count_of(3, "updates") == 1 && count_of(3, "ticks") == 1);

    // A handler that always revives gets one error a frame, and no endless chain of them.
    OK(plait_set_error_handler(rt, revive_at_once, NULL));
    OK(plait_attach(rt, 4, "Lamp"));
    set_broken(4, true);
    set_broken(1, true);
    whole_frames(3);
    CHECK(errors.count == 6 && count_of(4, "creations") == 3 && count_of(2, "updates") == 6);
    errors.count = 0;
}
