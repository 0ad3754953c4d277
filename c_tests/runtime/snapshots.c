/* Snapshots, and the rules for what the engine holds. c_tests/rollback has whole games. */
#include "hero.h"

#define RESTORE(snapshot) OK(plait_snapshot_restore(rt, snapshot))

CASE(bring_back_all_that_scripts_own) {
    start_a_cutscene();
    plait_snapshot *snapshot = take_snapshot();
    const uint64_t sum = checksum();
    const int64_t roll = plait_as_int(method_result(1, "Roll"));

    for (int round = 0; round < 3; round++) {
        RUN(1, "Earn");
        RUN(2, "Earn");
        RUN(2, "Listen");
        OK(plait_set_time_scale(rt, 3));
        OK(plait_attach(rt, 3, "Hero"));
        whole_frames(5);
        OK(plait_detach(rt, 1, NULL));
        collect_everything();
        CHECK(checksum() != sum);
        output[0] = 0;

        RESTORE(snapshot);
        PRINTED("");
        CHECK(checksum() == sum);
        CHECK(instance_state(3, NULL) == PLAIT_INSTANCE_ABSENT);
        CHECK(has_summary(1, "11 gold, 1 items, 1 deeds") && has_summary(2, "10 gold, 0 items, 1 deeds"));
        CHECK(plait_as_int(method_result(1, "Roll")) == roll);
        OK(plait_emit(rt, "Game.Rang", ARGS(plait_int(8))));
        whole_frames(1);
        PRINTED("1 rang 8\n2 rang 7\n");
        whole_frames(1);
        PRINTED("1 line 2\n");
    }
    plait_snapshot_free(snapshot);
    CHECK(!warnings[0]);
}

CASE(undo_a_fault_and_bring_one_back) {
    start_heroes();
    RUN(1, "Perform");
    plait_snapshot *well = take_snapshot();
    OK(plait_send(rt, 1, "Stumble", NULL, 0));
    whole_frames(1);
    REPORTED(PLAIT_ERR_SCRIPT, "on purpose");
    plait_snapshot *faulted = take_snapshot();

    RESTORE(well);
    CHECK(instance_state(1, NULL) == PLAIT_INSTANCE_ENABLED);
    whole_frames(1);
    PRINTED("1 line 1\n");

    RESTORE(faulted);
    CHECK(instance_state(1, NULL) == PLAIT_INSTANCE_FAULTED);
    whole_frames(3);
    PRINTED("");
    OK(plait_revive(rt, 1, NULL));
    whole_frames(1);
    PRINTED("1 line 1\n");
    plait_snapshot_free(well);
    plait_snapshot_free(faulted);
}

CASE(and_the_handles_that_the_engine_holds) {
    start_heroes();
    const plait_callable older = tally_of(1);
    plait_snapshot *before = take_snapshot();
    const plait_callable newer = tally_of(2);
    plait_callable named;
    OK(plait_resolve(rt, "Hero.Deeds", &named));
    CHECK(invoked(older) == 1 && invoked(newer) == 1);
    plait_snapshot *after = take_snapshot();

    RESTORE(before);
    collect_everything();
    CHECK(invoked(older) == 1);
    FAILS(plait_invoke(rt, newer, NULL, 0, NULL), PLAIT_ERR_NOT_FOUND, "not in this world");
    CHECK(invoked(named) == 0);
    const plait_callable again = tally_of(2);
    CHECK(again != newer && invoked(again) == 1);
    OK(plait_release(rt, again));

    RESTORE(after);
    CHECK(invoked(older) == 2 && invoked(newer) == 2);

    // A restore undoes no release.
    OK(plait_release(rt, older));
    whole_frames(2);
    RESTORE(before);
    FAILS(plait_invoke(rt, older, NULL, 0, NULL), PLAIT_ERR_NOT_FOUND, "stale");
    OK(plait_release(rt, newer));
    OK(plait_release(rt, named));
    plait_snapshot_free(before);
    plait_snapshot_free(after);
}

CASE(and_the_ids_of_tasks) {
    start_heroes();
    const plait_task older = start_idling();
    plait_snapshot *snapshot = take_snapshot();
    OK(plait_task_stop(rt, older));
    const plait_task newer = start_idling();
    whole_frames(1);

    RESTORE(snapshot);
    plait_task_state state;
    CHECK(state_of(older) == PLAIT_TASK_READY);
    FAILS(plait_task_get_state(rt, newer, &state), PLAIT_ERR_NOT_FOUND, "is not a task");
    CHECK(start_idling() == newer);
    plait_snapshot_free(snapshot);
}

CASE(hold_the_objects_of_the_engine) {
    start_heroes();
    wield(1, &swords[0]);
    plait_snapshot *snapshot = take_snapshot();
    wield(1, &swords[1]);
    collect_everything();
    CHECK(swords[0].references == 1 && swords[1].references == 1);

    RESTORE(snapshot);
    collect_everything();
    CHECK(plait_as_int(method_result(1, "Swing")) == 30);
    CHECK(swords[0].references == 1 && swords[1].references == 0);

    OK(plait_detach(rt, 1, NULL));
    plait_snapshot_free(snapshot);
    collect_everything();
    CHECK(swords[0].references == 0);

    // What the engine has withdrawn stays so.
    wield(2, &swords[1]);
    snapshot = take_snapshot();
    OK(plait_withdraw(rt, &swords[1]));
    RESTORE(snapshot);
    REFUSED(2, "Swing", "the engine has destroyed this Sword");

    free_runtime();
    CHECK(swords[1].references == 0);
    plait_snapshot_free(snapshot);
}

CASE(and_a_pending_result) {
    start_heroes();
    RUN(1, "Order");
    whole_frames(1);
    plait_snapshot *snapshot = take_snapshot();
    const uint64_t sum = checksum();
    OK(plait_complete(ordered, plait_int(4)));
    whole_frames(2);
    PRINTED("1 parcel 4\n");

    RESTORE(snapshot);
    if (IN(csharp)) {
        CHECK(strstr(warnings, "cannot capture") && strstr(warnings, "await") && strstr(warnings, "Hero"));
        whole_frames(2);
        PRINTED("");
    } else {
        CHECK(checksum() == sum);
        whole_frames(1);
        PRINTED("1 parcel 4\n");
    }
    plait_snapshot_free(snapshot);
}

CASE(are_refused_once_the_code_has_changed) {
    start_heroes();
    plait_snapshot *snapshot = take_snapshot();
    OK(plait_reload(rt));
    CHECK(is_text(field_of(1, "Hero", "title"), "squire"));
    plait_results results;
    OK(plait_evaluate(rt, 1, "Hero", "gold", 4, &results));
    RESTORE(snapshot);

    RUN(1, "Earn");
    OK(edit_script("Hero", "squire", "knight"));
    FAILS(plait_snapshot_restore(rt, snapshot), PLAIT_ERR_NOT_FOUND, "before scripts were loaded, reloaded");
    CHECK(has_summary(1, "11 gold, 1 items, 1 deeds"));

    const plait_snapshot *const same = snapshot;
    OK(plait_snapshot_take(rt, &snapshot));
    CHECK(snapshot == same);
    RUN(1, "Earn");
    RESTORE(snapshot);
    CHECK(has_summary(1, "11 gold, 1 items, 1 deeds") && is_text(field_of(1, "Hero", "title"), "knight"));

    OK(plait_bind(rt, "Test.Later()", fail_script, NULL));
    FAILS(plait_snapshot_restore(rt, snapshot), PLAIT_ERR_NOT_FOUND, "declared more");
    OK(plait_snapshot_take(rt, &snapshot));
    OK(plait_unload(rt, "Hero"));
    FAILS(plait_snapshot_restore(rt, snapshot), PLAIT_ERR_NOT_FOUND, "unloaded");
    plait_snapshot_free(snapshot);
}

static int refusals;

static void try_each_function(plait_snapshot *snapshot) {
    uint64_t sum;
    const void *bytes;
    size_t length;
    FAILS(plait_snapshot_take(rt, &snapshot), PLAIT_ERR_BUSY, "between frames");
    FAILS(plait_snapshot_restore(rt, snapshot), PLAIT_ERR_BUSY, "between frames");
    FAILS(plait_checksum(rt, &sum), PLAIT_ERR_BUSY, "between frames");
    FAILS(plait_save_world(rt, &bytes, &length), PLAIT_ERR_BUSY, "between frames");
    FAILS(plait_load_world(rt, "", 0), PLAIT_ERR_BUSY, "between frames");
    refusals++;
}

static void try_in_a_handler(const plait_error *error, void *snapshot) {
    try_each_function(snapshot);
}

static void try_in_a_listener(const plait_value *args, size_t count, void *snapshot) {
    try_each_function(snapshot);
}

CASE(are_for_between_frames_and_for_one_runtime) {
    start_heroes();
    plait_snapshot *snapshot = take_snapshot();
    plait_subscription subscription;
    OK(plait_subscribe(rt, "Game.Rang", try_in_a_listener, snapshot, &subscription));
    OK(plait_set_error_handler(rt, try_in_a_handler, snapshot));
    OK(plait_emit(rt, "Game.Rang", ARGS(plait_int(1))));
    OK(plait_send(rt, 1, "Stumble", NULL, 0));
    whole_frames(1);
    CHECK(refusals == 2);
    RESTORE(snapshot);

    FAILS(plait_snapshot_take(rt, NULL), PLAIT_ERR_ARGUMENT, "NULL");
    FAILS(plait_snapshot_restore(rt, NULL), PLAIT_ERR_ARGUMENT, "NULL");
    FAILS(plait_checksum(rt, NULL), PLAIT_ERR_ARGUMENT, "NULL");
    FAILS(plait_save_world(rt, NULL, NULL), PLAIT_ERR_ARGUMENT, "NULL");
    plait_snapshot_free(NULL);

    renew_runtime();
    FAILS(plait_snapshot_restore(rt, snapshot), PLAIT_ERR_ARGUMENT, "another runtime");
    FAILS(plait_snapshot_take(rt, &snapshot), PLAIT_ERR_ARGUMENT, "another runtime");
    plait_snapshot_free(snapshot);
}
