/* Callbacks that the engine names: on all instances, on one entity, and in batches. */
#include "scripted.h"

HOST(draw) {
    OK(plait_run_phase(rt, "OnDraw", NULL, 0));
    CHECK(plait_apply_edits(rt) == PLAIT_ERR_BUSY && plait_collect(rt, 10) == PLAIT_ERR_BUSY);
}

static void start(plait_entity last) {
    bind_test_functions();
    OK(plait_bind(rt, "Engine.Draw()", draw, NULL));
    load_script("Phased");
    attach_up_to(last, "Phased");
}

static int64_t steps_of(plait_entity entity) {
    return int_field(entity, "Phased", "steps");
}

CASE(run_now_on_the_instances_that_have_them) {
    start(2);
    OK(plait_run_phase(rt, "OnFixedUpdate", ARGS(plait_float(0.5))));
    PRINTED("1 create\n2 create\n1 fixed 0.5\n2 fixed 0.5\n");

    OK(plait_run_phase(rt, "OnDraw", ARGS(plait_float(1), plait_string("unwanted"))));
    OK(plait_run_phase(rt, "OnNothing", NULL, 0));
    PRINTED("1 draw\n2 draw\n");

    OK(plait_run_phase_on(rt, 2, "OnFixedUpdate", ARGS(plait_int(3))));
    OK(plait_run_phase_on(rt, 77, "OnDraw", NULL, 0));
    PRINTED("2 fixed 3\n");

    OK(plait_attach(rt, 3, "Phased"));
    const plait_entity touched[] = {2, 77, 3, 2};
    const plait_value how[] = {plait_entity_value(7), plait_string("a"),     plait_nil(),
                               plait_nil(),           plait_entity_value(8), plait_string("b"),
                               plait_entity_value(9), plait_string("c")};
    OK(plait_run_batch(rt, "OnTouch", touched, COUNT(touched), how, 2));
    OK(plait_run_batch(rt, "OnTouch", NULL, 0, NULL, 2));
    PRINTED("7 a 2\n3 create\n8 b 3\n9 c 2\n");

    OK(plait_run_phase(rt, "OnNest", NULL, 0));
    PRINTED("1 draw\n2 draw\n3 draw\n1 nested\n2 nested\n3 nested\n");

    plait_method twice;
    plait_results results;
    OK(plait_resolve_method(rt, "Double", &twice));
    OK(edit_script("Phased", "number * 2", "number * 3"));
    OK(plait_invoke_method(rt, 1, twice, ARGS(plait_int(5)), &results));
    CHECK(results.count == 1 && plait_as_int(results.values[0]) == 15);
    FAILS(plait_invoke_method(rt, 77, twice, NULL, 0, NULL), PLAIT_ERR_NOT_FOUND, "'Double'");
    FAILS(plait_invoke_method(rt, 1, 0, NULL, 0, NULL), PLAIT_ERR_NOT_FOUND, "prepared");

    OK(edit_script("Phased", "OnDraw", "OnPaint"));
    OK(plait_run_phase(rt, "OnDraw", NULL, 0));
    OK(plait_run_phase_on(rt, 1, "OnPaint", NULL, 0));
    PRINTED("1 draw\n");
}

CASE(a_fault_stops_one_instance_and_the_rest_go_on) {
    start(3);
    OK(plait_run_phase(rt, "OnTrip", NULL, 0));
    REPORTED(PLAIT_ERR_SCRIPT, "on purpose");
    CHECK(errors.entity == 2 && errors.line == line_in(source_of("Phased"), "Test.Fail"));
    CHECK(steps_of(1) == 1 && steps_of(2) == 0 && steps_of(3) == 1);

    const plait_entity entities[] = {1, 2, 2, 3};
    OK(plait_revive(rt, 2, NULL));
    OK(plait_run_batch(rt, "OnTrip", entities, COUNT(entities), NULL, 0));
    REPORTED(PLAIT_ERR_SCRIPT, "on purpose");
    CHECK(errors.entity == 2 && steps_of(1) == 2 && steps_of(3) == 2);

    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 200));
    OK(plait_revive(rt, 2, NULL));
    OK(plait_run_phase(rt, "OnSpin", NULL, 0));
    REPORTED(PLAIT_ERR_TIMEOUT, "time limit");
    OK(plait_revive(rt, 2, NULL));
    OK(plait_run_batch(rt, "OnSpin", entities, COUNT(entities), NULL, 0));
    REPORTED(PLAIT_ERR_TIMEOUT, "time limit");
    CHECK(errors.entity == 2 && steps_of(1) == 4 && steps_of(3) == 4);
}

/* Long enough for several lists, so that a change falls at each place in one. */
enum { CROWD = 300 };

static void send_steps(void) {
    for (plait_entity entity = 1; entity <= CROWD; entity++)
        OK(plait_send(rt, entity, "OnStep", ARGS(plait_int(1))));
    frames(1);
}

static void batch_steps(void) {
    plait_entity entities[CROWD];
    plait_value amounts[CROWD];
    for (int i = 0; i < CROWD; i++) {
        entities[i] = (plait_entity)i + 1;
        amounts[i] = plait_int(1);
    }
    OK(plait_run_batch(rt, "OnStep", entities, CROWD, amounts, 1));
}

static void broadcast_steps(void) {
    OK(plait_broadcast(rt, "OnStep", ARGS(plait_int(1))));
    frames(1);
}

CASE(an_instance_that_is_detached_on_the_way_gets_nothing) {
    void (*const ways[])(void) = {send_steps, batch_steps, broadcast_steps};
    start(0);
    for (size_t way = 0; way < COUNT(ways); way++) {
        attach_up_to(CROWD, "Phased");
        frames(1);
        output[0] = 0;
        // Each seventh detaches the next, which would in turn detach the one after it.
        for (plait_entity entity = 7; entity + 2 <= CROWD; entity += 7) {
            OK(plait_set_field(rt, entity, "Phased", "victim", plait_entity_value(entity + 1)));
            OK(plait_set_field(rt, entity + 1, "Phased", "victim", plait_entity_value(entity + 2)));
        }

        ways[way]();
        for (plait_entity entity = 1; entity <= CROWD; entity++) {
            const bool is_victim = entity > 1 && entity % 7 == 1;
            CHECK(is_victim ? instance_state(entity, NULL) == PLAIT_INSTANCE_ABSENT : steps_of(entity) == 1);
            OK(plait_detach(rt, entity, NULL));
        }
    }
}

static void record_order(const plait_script_info *script, void *user) {
    if (!strcmp(script->name, "Early")) *(int32_t *)user = script->order;
}

CASE(scripts_go_in_their_order) {
    start(1);
    load_script("Early");
    OK(plait_attach(rt, 1, "Early"));
    OK(plait_run_phase(rt, "OnDraw", NULL, 0));
    PRINTED("1 early create\n1 create\n1 early draw\n1 draw\n");

    OK(plait_send(rt, 1, "OnDraw", NULL, 0));
    frames(1);
    PRINTED("1 early draw\n1 draw\n");

    OK(edit_script("Early", "-10", "10"));
    OK(plait_run_phase(rt, "OnDraw", NULL, 0));
    PRINTED("1 draw\n1 early draw\n");

    OK(plait_set_order(rt, "Early", -1));
    OK(edit_script("Early", "-10", "20"));
    OK(plait_run_phase(rt, "OnDraw", NULL, 0));
    PRINTED("1 early draw\n1 draw\n");

    int32_t order = 0;
    OK(plait_list_scripts(rt, record_order, &order));
    CHECK(order == -1);
    FAILS(plait_set_order(rt, "Erly", 0), PLAIT_ERR_NOT_FOUND, "did you mean 'Early'");
}
