/* Snapshots of C#. */
#include "game.h"

enum { FRAMES = 30, DEPTH = 6 };

/* In each frame, goes back some frames and plays them again. */
static void check_rolling_back(void) {
    plait_snapshot *ring[DEPTH] = {0};
    char *played[FRAMES];
    uint64_t sums[FRAMES];
    for (int frame = 0; frame < FRAMES; frame++) {
        OK(plait_snapshot_take(rt, &ring[frame % DEPTH]));
        sums[frame] = checksum();
        played[frame] = play(1);

        const int first = frame < DEPTH ? 0 : frame - frame % DEPTH;
        OK(plait_snapshot_restore(rt, ring[first % DEPTH]));
        for (int again = first; again <= frame; again++) {
            CHECK(checksum() == sums[again]);
            CHECK(plays_as(1, played[again]));
        }
    }
    CHECK(!*warnings);
    for (int i = 0; i < FRAMES; i++)
        free(played[i]);
    for (int i = 0; i < DEPTH; i++)
        plait_snapshot_free(ring[i]);
}

CASE(a_game_plays_the_same_again) {
    make_deterministic();
    start_game();
    check_rolling_back();
}

/* Without the option, one class is initialized only after the first snapshot. */
CASE(snapshots_may_be_restored_in_any_order) {
    sorts_notes = true;
    start_game();
    skip_frames(2);
    plait_snapshot *early = take_snapshot();
    const uint64_t early_sum = checksum();
    char *after_early = play(9);
    plait_snapshot *late = take_snapshot();
    char *after_late = play(9);

    for (int round = 0; round < 2; round++) {
        OK(plait_snapshot_restore(rt, early));
        CHECK(checksum() == early_sum);
        OK(plait_collect(rt, PLAIT_COLLECT_ALL));
        CHECK(plays_as(9, after_early));
        OK(plait_snapshot_restore(rt, early));
        OK(plait_snapshot_restore(rt, late));
        CHECK(plays_as(9, after_late));
    }
    CHECK(!*warnings);
    plait_snapshot_free(early);
    plait_snapshot_free(late);
    free(after_early);
    free(after_late);
}

CASE(a_static_constructor_that_ran_later_keeps_its_listener) {
    open_script("LateListener.cs");
    OK(plait_attach(rt, 1, "LateListener"));
    plait_snapshot *snapshot = take_snapshot();
    SHOWS(1, "10 15");
    OK(plait_snapshot_restore(rt, snapshot));
    whole_frames(1);
    SHOWS(1, "10 15");
    plait_snapshot_free(snapshot);
}

CASE(awaits_and_streams_stay_as_they_are) {
    open_script("Awaits.cs");
    OK(plait_attach(rt, 1, "Awaits"));
    run(1, "Open");
    run(1, "StartOld");
    plait_snapshot *snapshot = take_snapshot();
    CHECK(strstr(warnings, "stream") && strstr(warnings, "a MemoryStream"));
    CHECK(strstr(warnings, "tasks[0]") && strstr(warnings, "a Task"));
    CHECK(strstr(warnings, "a pending await in Awaits.StartOld and Awaits.Step"));

    run(1, "Write");
    run(1, "StartNew");
    run(1, "Listen");
    whole_frames(3);
    SHOWS(1, "True 3 0 1");

    /* The calls that began after the snapshot have ended, and the older one goes on. */
    OK(plait_snapshot_restore(rt, snapshot));
    SHOWS(1, "False 0 0 1");
    whole_frames(3);
    run(1, "Listen");
    run(1, "Ring");
    whole_frames(1);
    SHOWS(1, "True 0 1 1");

    /* An instance comes back with none of its awaits, and may start others. */
    OK(plait_detach(rt, 1, NULL));
    OK(plait_snapshot_restore(rt, snapshot));
    run(1, "StartNew");
    whole_frames(2);
    SHOWS(1, "False 2 0 1");
    plait_snapshot_free(snapshot);
}

static int64_t allocated_bytes(void) {
    return plait_as_int(result_of("Walker.Allocated", NULL, 0));
}

CASE(a_snapshot_that_is_used_again_allocates_nothing) {
    enum { WALKERS = 300, WARM_UP = 40, MEASURED = 40 };
    open_script("Crowd.cs");
    for (plait_entity entity = 1; entity <= WALKERS; entity++)
        OK(plait_attach(rt, entity, "Walker"));

    /* Each frame makes new objects, so the list of them is made anew every so often. */
    plait_snapshot *ring[2] = {0};
    int64_t allocated = 0;
    for (int frame = 0; frame < WARM_UP + MEASURED; frame++) {
        whole_frames(1);
        const int64_t before = allocated_bytes();
        OK(plait_snapshot_take(rt, &ring[frame % 2]));
        OK(plait_snapshot_restore(rt, ring[frame % 2]));
        if (frame >= WARM_UP) allocated += allocated_bytes() - before;
    }
    CHECK(allocated == 0);
    plait_snapshot_free(ring[0]);
    plait_snapshot_free(ring[1]);
}

CASE(what_only_snapshots_hold_is_blamed_on_no_script) {
    enum { LIMIT = 64 << 20, COUNT = 12 };
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, LIMIT));
    open_script("Crowd.cs");
    OK(plait_attach(rt, 1, "Walker"));

    plait_snapshot *snapshots[COUNT];
    const plait_value bytes = plait_int(LIMIT / 6);
    for (int i = 0; i < COUNT; i++) {
        OK(plait_call_method(rt, 1, "Carry", &bytes, 1, NULL));
        whole_frames(1);
        snapshots[i] = take_snapshot();
    }
    for (int i = 0; i < COUNT; i++)
        plait_snapshot_free(snapshots[i]);
}
