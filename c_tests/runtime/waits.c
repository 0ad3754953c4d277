/* Waiting in unscaled time, and for events, tasks and results that the engine gives later. */
#include "scripted.h"

static plait_pending *owed;
static bool flushes_at_once;

HOST(promise) {
    CHECK(!owed);
    owed = plait_return_pending(rt, context);
    CHECK(owed);
}

static plait_pending *take_owed(void) {
    plait_pending *taken = owed;
    CHECK(taken);
    owed = NULL;
    return taken;
}

HOST(flush) {
    promise(context, args, count, user);
    if (flushes_at_once) OK(plait_complete(take_owed(), plait_nil()));
}

static void start(void) {
    bind_test_functions();
    OK(plait_bind_event(rt, "Game.Rang(int times)"));
    OK(plait_bind(rt, "Files.Size(string path) -> pending<i32>", promise, NULL));
    OK(plait_bind(rt, "Files.Flush() -> pending", flush, NULL));
    load_script("Waiter");
    attach_up_to(2, "Waiter");
}

static void ring(int times) {
    OK(plait_emit(rt, "Game.Rang", ARGS(plait_int(times))));
}

CASE(for_time_events_and_tasks) {
    start();
    OK(plait_set_time_scale(rt, 0));
    RUN(1, "WaitForTime");
    whole_frames(2);
    PRINTED("");
    whole_frames(5);
    PRINTED("1 unscaled\n");
    CHECK(plait_as_float(field_of(1, "Waiter", "lastDt")) == 0);
    OK(plait_set_time_scale(rt, 2));
    whole_frames(1);
    PRINTED("1 scaled\n");
    CHECK(plait_as_float(field_of(1, "Waiter", "lastDt")) == 2 * DT);
    FAILS(plait_set_time_scale(rt, -1), PLAIT_ERR_ARGUMENT, "time scale");

    RUN(1, "WaitForEvent");
    RUN(2, "WaitForEvent");
    whole_frames(3);
    OK(plait_set_enabled(rt, 2, NULL, false));
    ring(3);
    ring(4);
    whole_frames(2);
    PRINTED("1 rang 3\n");
    OK(plait_set_enabled(rt, 2, NULL, true));
    whole_frames(2);
    PRINTED("2 rang 3\n");

    RUN(1, "WaitForTask");
    RUN(2, "WaitForTask");
    whole_frames(2);
    OK(plait_detach(rt, 2, NULL));
    OK(edit_script("Waiter", "\"flushed\"", "\"done\""));
    whole_frames(2);
    PRINTED("");
    ring(1);
    whole_frames(2);
    PRINTED("1 led\n1 followed\n");

    if (!IN(csharp)) REFUSED(1, "WaitOutsideTask", "task");
}

static void *complete_on_thread(void *pending) {
    OK(plait_complete(pending, plait_int(42)));
    return NULL;
}

CASE(for_a_result_that_comes_later) {
    start();
    RUN(1, "WaitForResult");
    whole_frames(3);
    PRINTED("");
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, complete_on_thread, take_owed()) && !pthread_join(thread, NULL));
    whole_frames(2);
    PRINTED("1 size 42\n");
    OK(plait_complete(take_owed(), plait_nil()));
    whole_frames(2);
    PRINTED("1 flushed\n");

    flushes_at_once = true;
    RUN(1, "WaitForResult");
    OK(plait_complete(take_owed(), plait_int(1)));
    whole_frames(4);
    PRINTED("1 size 1\n1 flushed\n");
    flushes_at_once = false;

    RUN(1, "WaitForResult");
    OK(plait_fail(take_owed(), "no such file"));
    whole_frames(3);
    REPORTED(PLAIT_ERR_SCRIPT, "Files.Size: no such file");
    CHECK(errors.entity == 1 && errors.line > 0);

    OK(plait_revive(rt, 1, NULL));
    RUN(1, "WaitForResult");
    OK(plait_complete(take_owed(), plait_string("large")));
    whole_frames(3);
    REPORTED(PLAIT_ERR_SCRIPT, "expected i32, got string");

    RUN(2, "Ignore");
    OK(plait_fail(take_owed(), "the disk is full"));
    for (int i = 0; i < 2; i++) {
        whole_frames(1);
        OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    }
    CHECK(strstr(warnings, "the disk is full"));

    // Neither the instance nor the runtime need outlast the result.
    RUN(2, "WaitForResult");
    whole_frames(1);
    OK(plait_detach(rt, 2, NULL));
    OK(plait_complete(take_owed(), plait_int(2)));
    whole_frames(2);
    OK(plait_revive(rt, 1, NULL));
    RUN(1, "WaitForResult");
    free_runtime();
    OK(plait_complete(take_owed(), plait_int(3)));
    PRINTED("");
}
