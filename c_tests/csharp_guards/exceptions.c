/* An exception in a C# script is reported, on whichever thread it is thrown. */
#include "guards.h"

CASE(exceptions_on_the_games_thread) {
    open_scripts("Exceptions");
    CHECK(is_text(result_of("Ordinary.Run", NULL, 0),
                  "x finally finally inner outer disposed True/False awaited"));

    throws("NullReference", "NullReferenceException");
    throws("DividesByZero", "DivideByZeroException");
    throws("Asserts", "an assertion failed: wrong id");
    for (int i = 0; i < 2; i++) {
        throws("UsesBrokenStatics", "no table");
        FAILS(plait_attach(rt, 2, "HasBrokenStatics"), PLAIT_ERR_SCRIPT, "no class");
        check_last_place();
    }
}

CASE(exceptions_on_other_threads) {
    open_scripts("Exceptions");
    throws("OnThread", "thread");
    throws("OnThreadWithArguments", "given");
    throws("OnThreadOfThread", "nested");
    throws("OnPool", "pool");
    throws("OnPoolWithState", "state 7");
    throws("OnTimer", "timer");
    throws("OnTimersEvent", "elapsed");
    throws("OnCancel", "cancelled");
    throws("InAsyncVoid", "later");
    throws("InAsyncVoidAtOnce", "at once");
    throws("InAsyncVoidOnPool", "away");

    call("Finalized.Abandon");
    frames_waited = 0;
    while (!errors.count) {
        call("Finalized.Collect");
        wait_a_frame();
    }

    CHECK(errors.entity == PLAIT_NO_ENTITY);
    check_place(errors.file, errors.line);
    REPORTED(PLAIT_ERR_SCRIPT, "finalizer");
}

CASE(faults_in_code_lent_to_the_library) {
    open_scripts("Lent");
    throws("ThrowsInAwaiter", "awaiter");
    throws("ThrowsInContinuation", "continuation");
    throws("ThrowsInAsyncLocal", "changed");
    throws("ThrowsInWaitCallback", "signalled");
    throws("ThrowsInParallel", "parallel");
    throws("RecursesAfterAwaitOnPool", "stack overflow");

    /* Mono has neither work items nor async iterators. */
    if (!on_mono()) {
        throws("ThrowsInWorkItem", "job");
        throws("RecursesInWorkItem", "stack overflow");
        throws("RecursesInAsyncIterator", "stack overflow");
    }

    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 150));
    EACH(script, "LoopsInAwaitedMethod", "LoopsInAwaiter")
        times_out(*script);
    if (!on_mono()) times_out("LoopsInAsyncIterator");
}

CASE(a_failure_passes_up_a_long_chain_of_tasks) {
    open_scripts("Lent");
    plait_entity entity = attach("EndsLongChain");
    RUN_UNTIL(errors.count);
    CHECK(errors.entity == entity);
    REPORTED(PLAIT_ERR_SCRIPT, "the first link");
    PRINTED("ended\n");
}

CASE(an_exception_that_no_shield_sees) {
    open_scripts("Lent");
    call("Unseen.Start");
    RUN_UNTIL(plait_as_bool(result_of("Unseen.HasRun", NULL, 0)));

    /* Mono drops it without a word. */
    if (!on_mono()) {
        RUN_UNTIL(errors.count);
        CHECK(errors.entity == PLAIT_NO_ENTITY);
        check_place(errors.file, errors.line);
        REPORTED(PLAIT_ERR_SCRIPT, "unseen");
    }
    throws("ThrowsInWaitCallback", "signalled");
}

CASE(a_script_cannot_end_the_game) {
    open_scripts("Exceptions");
    throws("Exits", "Environment.Exit(3)");
    throws("ExitsOnThread", "Environment.Exit(4)");
    throws("ExitsByDelegate", "Environment.Exit(5)");
    throws("FailsFast", "giving up");
}

CASE(a_scripts_thread_cannot_call_the_engine) {
    open_scripts("Exceptions");
    throws("CallsEngineFromThread", "game's thread");
    throws("SendsFromThread", "game's thread");
    CHECK(engine_calls == 0);
}
