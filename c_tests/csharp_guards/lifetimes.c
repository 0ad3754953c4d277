/* Threads, awaits, finalizers and handlers of C# end with their instance or their code. */
#include "guards.h"

static bool exists(const char *name) {
    return !access(path_of(name), F_OK);
}

static void replace_the_code(void) {
    load("Added.cs", "class Added { }");
}

CASE(threads_end_at_a_reload) {
    open_scripts("Lifetimes");
    const plait_entity busy = attach("Busy");
    call_method(busy, "Begin", plait_string(path_of("")));
    RUN_UNTIL(exists("spins began") && exists("sleeps began") && exists("naps began") && exists("ticked"));
    replace_the_code();
    RUN_UNTIL(exists("spins ended") && exists("sleeps ended") && exists("naps ended"));

    /* A tick that had begun may still end. */
    frames_waited = 0;
    while (exists("ticked")) {
        remove(path_of("ticked"));
        wait_a_frame();
        sleep_ms(100);
    }
}

CASE(threads_end_with_the_runtime) {
    open_scripts("Lifetimes");
    const plait_entity busy = attach("Busy");
    call_method(busy, "Begin", plait_string(path_of("")));
    RUN_UNTIL(exists("spins began") && exists("sleeps began") && exists("naps began"));
    free_runtime();
    while (!(exists("spins ended") && exists("sleeps ended") && exists("naps ended")))
        sleep_ms(1);
}

static void call_with(const char *function, const char *text) {
    plait_value value = plait_string(text);
    OK(plait_call(rt, function, &value, 1, NULL));
}

static int64_t count_of(const char *function) {
    return plait_as_int(result_of(function, NULL, 0));
}

static void start_polling(void) {
    const int64_t turns = count_of("Polls.Turns");
    attach("Polls");
    RUN_UNTIL(count_of("Polls.Turns") > turns + 20);
}

CASE(awaits_on_the_pool_end_with_their_code) {
    open_scripts("Lent");
    start_polling();
    call_with("Polls.Begin", path_of("poll"));
    RUN_UNTIL(exists("poll began"));
    replace_the_code();

    /* Mono drops the timers of a domain that it unloads, so there the await never resumes to run its finally
     * block. */
    if (!on_mono()) RUN_UNTIL(exists("poll ended"));
    start_polling();
    plait_free(rt);

    /* Another runtime keeps the process and the pool at work while the old awaits come due. */
    rt = new_runtime();
    frames_run = 0;
    open_scripts("Lent");
    start_polling();
}

static const char *const runaway_finalizers[] = {
    "Spins", "SpinsInHelper", "InheritsSpin", "SpinsInHandle", "Recurses",
};

enum { RUNAWAY_FINALIZERS = COUNT(runaway_finalizers), CROWD = 10000 };

CASE(one_finalizer_of_a_crowd_runs_away) {
    open_scripts("Finalizers");
    for (int i = 0; i < RUNAWAY_FINALIZERS; i++) {
        const bool recurses = !strcmp(runaway_finalizers[i], "Recurses");
        OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, PATIENCE_MS));
        call_with("Crowd.Abandon", runaway_finalizers[i]);
        call("Crowd.Collect");
        if (!recurses) OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 300));
        RUN_UNTIL(errors.count && count_of("Crowd.CountFinished") == (i + 1) * CROWD);
        CHECK(errors.entity == PLAIT_NO_ENTITY);
        CHECK(count_of("Crowd.CountBegun") == i + 1);
        check_place(errors.file, errors.line);
        REPORTED(recurses ? PLAIT_ERR_SCRIPT : PLAIT_ERR_TIMEOUT, recurses ? "stack overflow" : "finalizer");
    }
}

static void keep_crowds(const char *marker) {
    for (int i = 0; i < RUNAWAY_FINALIZERS; i++)
        call_with("Crowd.Keep", runaway_finalizers[i]);
    call_with("Crowd.KeepMarker", path_of(marker));
}

static void collect_until_there_is(const char *marker) {
    frames_waited = 0;
    call("Crowd.Collect");
    while (!exists(marker)) {
        wait_a_frame();
        call("Crowd.Collect");
    }
}

/* A handle is released after the other finalizers, so its file shows that those have ended. */
CASE(runaway_finalizers_end_with_their_code) {
    open_scripts("Finalizers");
    keep_crowds("reloaded");
    replace_the_code();
    collect_until_there_is("reloaded");
    keep_crowds("freed");
    renew_runtime();
    frames_run = 0;
    open_scripts("Finalizers");
    collect_until_there_is("freed");
}

CASE(await_resumes_on_the_games_thread_or_never) {
    open_scripts("Lifetimes");
    const plait_entity kept = attach("Awaits");
    const plait_entity detached = attach("Awaits");
    call_method(kept, "Wait", plait_int(20));
    RUN_UNTIL(output[0]);
    PRINTED("101 resumed\n");

    call_method(detached, "Wait", plait_int(0));
    call_method(kept, "Wait", plait_int(0));
    OK(plait_detach(rt, detached, NULL));
    call("Awaits.Open");
    RUN_UNTIL(output[0]);
    PRINTED("101 resumed\n");

    call_method(kept, "WaitFor", plait_string(path_of("go")));
    replace_the_code();
    write_file("go", "");
    call_method(kept, "Wait", plait_int(100));
    RUN_UNTIL(output[0]);
    PRINTED("101 resumed\n");
}

CASE(handlers_end_with_their_instance) {
    open_scripts("Lifetimes");
    const plait_entity first = attach("Listens");
    const plait_entity second = attach("Listens");
    next_frame();
    OK(plait_detach(rt, first, NULL));
    call("Listens.Score");
    PRINTED("method 102\nlambda 102\nclosure 102\ngeneric 102\nwrapped 102\n");

    OK(plait_call_method(rt, second, "Leave", NULL, 0, NULL));
    call("Listens.Score");
    PRINTED("lambda 102\nclosure 102\ngeneric 102\nwrapped 102\n");
}
