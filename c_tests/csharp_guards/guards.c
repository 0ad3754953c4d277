/* A C# script's mistakes, and what the guards make of them. In scripts/, each line that may be blamed ends in
 * "// here". */
#include "harness.h"

enum { BYSTANDER = 1, PATIENCE_MS = 30000 };

static plait_entity last_entity = 100;
static int64_t frames_run;
static int engine_calls;

static void nothing(plait_context *context, const plait_value *args, size_t count, void *user) {
    engine_calls++;
}

static void open_scripts(const char *name) {
    char path[64];
    snprintf(path, sizeof path, "scripts/%s.cs", name);
    OK(plait_bind(rt, "Nothing()", nothing, NULL));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, PATIENCE_MS));
    OK(plait_load(rt, "scripts/Bystander.cs"));
    OK(plait_load(rt, path));
    OK(plait_attach(rt, BYSTANDER, "Bystander"));
}

static void step(void) {
    frames(1);
    CHECK(plait_as_int(field_of(BYSTANDER, "Bystander", "frames")) == ++frames_run);
}

/* The first frames do not wait, so that a slow leak gets on. */
#define STEP_UNTIL(condition)                                                                                \
    for (int tries = -3000; !(condition); tries++) {                                                         \
        CHECK(tries < PATIENCE_MS);                                                                          \
        step();                                                                                              \
        if (tries > 0) sleep_ms(1);                                                                          \
    }

static void check_place(const char *file_name, uint32_t line) {
    char text[512] = "";
    FILE *file = fopen(file_name, "r");
    CHECK(file && line > 0);
    while (line--)
        CHECK(fgets(text, sizeof text, file));
    CHECK(strstr(text, "// here"));
    fclose(file);
}

static plait_entity attach(const char *script) {
    fprintf(stderr, "%s\n", script);
    OK(plait_attach(rt, ++last_entity, script));
    return last_entity;
}

/* An instance of the script gives one error with its place, and the frames go on. It stays attached. */
static plait_entity faults(const char *script, plait_status status, const char *text) {
    plait_entity entity = attach(script);
    STEP_UNTIL(errors.count);
    for (int i = 0; i < 3; i++)
        step();
    CHECK(errors.entity == entity && !strcmp(errors.script, script));
    check_place(errors.file, errors.line);
    REPORTED(status, text);
    return entity;
}

static void check_last_place(void) {
    check_place(plait_last_error(rt)->file, plait_last_error(rt)->line);
}

static void call(const char *function) {
    OK(plait_call(rt, function, NULL, 0, NULL));
}

static void call_method(plait_entity entity, const char *method, plait_value value) {
    OK(plait_call_method(rt, entity, method, &value, 1, NULL));
}

#define EACH(name, ...)                                                                                      \
    for (const char *const *name = (const char *const[]){__VA_ARGS__, NULL}; *name; name++)

/* ---- loops ---- */

/* The limit is long enough for a busy machine to compile a method and reach its loop. */
static void open_loops(void) {
    open_scripts("Loops");
    step();
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 150));
}

static plait_entity times_out(const char *script) {
    return faults(script, PLAIT_ERR_TIMEOUT, "time limit");
}

CASE(endless_loops) {
    open_loops();
    EACH(script, "Plain", "Counted", "NarrowCounter", "WrongCounter", "Jumps", "Exponential",
         "InLibrarysLoop", "AfterAwait", "InCoroutine", "InStaticConstructor")
        times_out(*script);
}

#define STRIP(method, ...)                                                                                   \
    plait_as_int(result_of("Strips." method, (plait_value[]){__VA_ARGS__},                                   \
                           sizeof(plait_value[]){__VA_ARGS__} / sizeof(plait_value)))

CASE(counted_loops) {
    const int64_t ranges[][2] = {{0, 0},
                                 {5, 2},
                                 {0, 1},
                                 {-70000, 300001},
                                 {INT32_MAX - 100000, INT32_MAX - 7},
                                 {INT32_MIN, INT32_MIN + 50000}};
    open_scripts("Loops");
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++) {
        const int64_t from = ranges[i][0], to = ranges[i][1];
        int64_t up = 0, by_seven = 0;
        for (int64_t n = from; n < to; n++)
            up += n, by_seven += (n - from) % 7 ? 0 : n;
        CHECK(STRIP("Up", plait_int(from), plait_int(to)) == up);
        CHECK(STRIP("Through", plait_int(from), plait_int(to)) == up + (from <= to ? to : 0));
        CHECK(STRIP("By", plait_int(from), plait_int(to), plait_int(7)) == by_seven);
    }
    CHECK(STRIP("While", plait_int(100000), plait_int(INT64_MAX)) == 4999950000);
    CHECK(STRIP("While", plait_int(200000), plait_int(4999950000)) == 4999950000);
    CHECK(STRIP("Elements", plait_int(400000)) == 4000000);

    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 150));
    EACH(script, "LongCount", "Steps", "StepsPastTheEnd", "CountsToTheLast", "SkipsTheStep")
        times_out(*script);
}

CASE(loops_that_resist) {
    open_loops();
    EACH(script, "CatchesAll", "ReplacesItsHalt", "InFinally", "InEveryFinally", "InComparer", "InInlineTask",
         "AroundEngine", "AroundOtherScript")
        times_out(*script);
    CHECK(plait_as_int(field_of(times_out("CatchesWithFilter"), "CatchesWithFilter", "caught")) == 0);
    CHECK(!plait_as_bool(field_of(times_out("InAsync"), "InAsync", "wentOn")));

    CHECK(plait_as_int(field_of(times_out("CleansUp"), "CleansUp", "cleaned")) == 10);
    CHECK(!plait_as_bool(result_of("CleansUp.IsLocked", NULL, 0)));
}

CASE(waits_that_never_end) {
    open_loops();
    CHECK(plait_as_bool(result_of("Background.IsRunning", NULL, 0)));
    EACH(script, "Plain", "SleepsForEver", "SleepsForLong")
        times_out(*script);
    CHECK(plait_as_bool(result_of("Background.IsRunning", NULL, 0)));
    EACH(script, "InParallel", "WaitsForTask")
        times_out(*script);
}

CASE(loops_in_what_plait_calls) {
    plait_value value;
    open_loops();
    plait_entity entity = attach("InProperty");
    FAILS(plait_get_field(rt, entity, "InProperty", "Health", &value), PLAIT_ERR_TIMEOUT, "time limit");
    check_last_place();
    FAILS(plait_set_field(rt, entity, "InProperty", "Health", plait_int(1)), PLAIT_ERR_TIMEOUT, "time limit");
    check_last_place();
    FAILS(plait_save_entity(rt, entity, &value), PLAIT_ERR_TIMEOUT, "time limit");
    EACH(function, "Direct.Spin", "Direct.Swallowed", "Direct.Endless") {
        FAILS(plait_call(rt, *function, NULL, 0, NULL), PLAIT_ERR_TIMEOUT, "time limit");
        check_last_place();
    }
    faults("InMessageOfException", PLAIT_ERR_SCRIPT, "Odd");
}

/* ---- recursion ---- */

static void *overflow_every_way(void *unused) {
    EACH(script, "InTail", "Mutual", "InOwnProperty", "ThroughInterface", "ThroughDelegate", "ThroughLibrary",
         "ThroughReflection", "ThroughNew", "InGeneric", "InConstructor", "InIterator", "InNestedCoroutines",
         "InAsyncMethod", "Retries", "RetriesInFinally", "StackAllocates")
        faults(*script, PLAIT_ERR_SCRIPT, "stack overflow");
    faults("RetriesAfterThrow", PLAIT_ERR_SCRIPT, "");
    plait_value depth = plait_int(600);
    FAILS(plait_call(rt, "Finite.Rethrow", &depth, 1, NULL), PLAIT_ERR_SCRIPT, "bottom");
    return NULL;
}

static void run_on_stack_of(size_t bytes, void *(*run)(void *)) {
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, bytes));
    CHECK(!pthread_create(&thread, &attributes, run, NULL) && !pthread_join(thread, NULL));
}

static void overflow_on_stack_of(size_t bytes) {
    open_scripts("Recursion");
    run_on_stack_of(bytes, overflow_every_way);
}

CASE(endless_recursion) {
    overflow_on_stack_of(2 << 20);
}

CASE(endless_recursion_on_a_small_stack) {
    overflow_on_stack_of(256 << 10);
}

CASE(recursion_on_every_thread) {
    open_scripts("Recursion");
    EACH(script, "Mutual", "OnOwnThread", "InAwaitedTask")
        faults(*script, PLAIT_ERR_SCRIPT, "stack overflow");
    plait_value depth = plait_int(5000);
    CHECK(plait_as_int(result_of("Finite.Depth", &depth, 1)) == 5000);
    CHECK(plait_as_int(result_of("Finite.DepthOnThread", &depth, 1)) == 5000);
}

CASE(an_overflow_does_not_clean_up_every_level) {
    open_scripts("Recursion");
    plait_entity entity = faults("CleansUpEachLevel", PLAIT_ERR_SCRIPT, "stack overflow");
    CHECK(!strncmp(errors.message, "stack overflow", strlen("stack overflow")));
    CHECK(strstr(errors.traceback, "CleansUpEachLevel.Dive") && strstr(errors.traceback, "\n..."));
    CHECK(plait_as_int(field_of(entity, "CleansUpEachLevel", "levels")) > 10000);
    CHECK(plait_as_int(field_of(entity, "CleansUpEachLevel", "cleaned")) <= 100);
    CHECK(plait_as_bool(field_of(entity, "CleansUpEachLevel", "outermostRan")));
}

static void *overflow_with_large_structs(void *unused) {
    EACH(script, "HoldsChunk", "HoldsChunks", "HoldsChunkInLambda", "HoldsChunkInGeneric", "HoldsChunkAtOnce",
         "CallsLargeLeaf", "CallsLargeOverride", "PassesBlocks")
        faults(*script, PLAIT_ERR_SCRIPT, "stack overflow");
    return NULL;
}

CASE(recursion_with_large_structs) {
    open_scripts("LargeStructs");
    overflow_with_large_structs(NULL);
    run_on_stack_of(256 << 10, overflow_with_large_structs);
    EACH(script, "HoldsChunkOnThread", "HoldsChunkOnSmallThread", "HoldsChunkInTask")
        faults(*script, PLAIT_ERR_SCRIPT, "stack overflow");
    plait_value calls = plait_int(4);
    CHECK(plait_as_int(result_of("Shallow.Depth", &calls, 1)) == 4);
}

/* ---- memory ---- */

static void open_memory(void) {
    open_scripts("Memory");
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 64 << 20));
}

static void runs_out(const char *script, const char *text) {
    faults(script, PLAIT_ERR_MEMORY, text);
    CHECK(resident_kib() < 1 << 20);
}

CASE(endless_allocation) {
    open_memory();
    EACH(script, "HoardsArrays", "HoardsObjects", "DoublesText", "OneHugeArray", "HoardsOnThread")
        runs_out(*script, "out of memory");
}

CASE(a_leak_is_blamed_and_garbage_is_not) {
    open_memory();
    plait_entity innocent = attach("MakesGarbage");
    runs_out("LeaksSlowly", "LeaksSlowly.kept");
    runs_out("LeaksLinks", "LeaksLinks.first");
    OK(plait_set_field(rt, innocent, "MakesGarbage", "size", plait_int(500000)));
    runs_out("LeaksSlowly", "LeaksSlowly.kept");
    OK(plait_set_field(rt, innocent, "MakesGarbage", "size", plait_int(5000)));
    /* What a static holds stays, and the others go on in a heap that is over the limit. */
    runs_out("LeaksIntoStatic", "out of memory");
    for (int i = 0; i < 1000; i++)
        step();
    CHECK(plait_as_int(field_of(innocent, "MakesGarbage", "frames")) == frames_run);
}

/* ---- exceptions ---- */

static void throws(const char *script, const char *text) {
    OK(plait_detach(rt, faults(script, PLAIT_ERR_SCRIPT, text), NULL));
}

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
    STEP_UNTIL((call("Finalized.Collect"), errors.count));
    CHECK(errors.entity == PLAIT_NO_ENTITY);
    check_place(errors.file, errors.line);
    REPORTED(PLAIT_ERR_SCRIPT, "finalizer");
}

static bool is_mono(void) {
    return plait_as_bool(result_of("Runtime.IsMono", NULL, 0));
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
    if (!is_mono()) {
        throws("ThrowsInWorkItem", "job");
        throws("RecursesInWorkItem", "stack overflow");
        throws("RecursesInAsyncIterator", "stack overflow");
    }
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 150));
    EACH(script, "LoopsInAwaitedMethod", "LoopsInAwaiter")
        times_out(*script);
    if (!is_mono()) times_out("LoopsInAsyncIterator");
}

CASE(a_failure_passes_up_a_long_chain_of_tasks) {
    open_scripts("Lent");
    plait_entity entity = attach("EndsLongChain");
    STEP_UNTIL(errors.count);
    CHECK(errors.entity == entity);
    REPORTED(PLAIT_ERR_SCRIPT, "the first link");
    PRINTED("ended\n");
}

CASE(an_exception_that_no_shield_sees) {
    open_scripts("Lent");
    call("Unseen.Start");
    STEP_UNTIL(plait_as_bool(result_of("Unseen.HasRun", NULL, 0)));
    /* Mono drops it without a word. */
    if (!is_mono()) {
        STEP_UNTIL(errors.count);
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

/* ---- what outlives an instance or its code ---- */

static bool exists(const char *name) {
    return !access(path_of(name), F_OK);
}

static void replace_the_code(void) {
    load("Added.cs", "class Added { }");
}

CASE(threads_end_at_a_reload) {
    open_scripts("Lifetimes");
    call_method(attach("Busy"), "Begin", plait_string(path_of("")));
    STEP_UNTIL(exists("spins began") && exists("sleeps began") && exists("naps began") && exists("ticked"));
    replace_the_code();
    STEP_UNTIL(exists("spins ended") && exists("sleeps ended") && exists("naps ended"));
    /* A tick that had begun may still end. */
    STEP_UNTIL((remove(path_of("ticked")), sleep_ms(100), !exists("ticked")));
}

CASE(threads_end_with_the_runtime) {
    open_scripts("Lifetimes");
    call_method(attach("Busy"), "Begin", plait_string(path_of("")));
    STEP_UNTIL(exists("spins began") && exists("sleeps began") && exists("naps began"));
    plait_free(rt), rt = NULL;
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
    STEP_UNTIL(count_of("Polls.Turns") > turns + 20);
}

CASE(awaits_on_the_pool_end_with_their_code) {
    open_scripts("Lent");
    start_polling();
    call_with("Polls.Begin", path_of("poll"));
    STEP_UNTIL(exists("poll began"));
    replace_the_code();
    /* Mono drops the timers of a domain that it unloads, so there the await never resumes to run its finally
     * block. */
    if (!is_mono()) STEP_UNTIL(exists("poll ended"));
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
enum { RUNAWAY_FINALIZERS = sizeof runaway_finalizers / sizeof *runaway_finalizers, CROWD = 10000 };

CASE(one_finalizer_of_a_crowd_runs_away) {
    open_scripts("Finalizers");
    for (int i = 0; i < RUNAWAY_FINALIZERS; i++) {
        const bool recurses = !strcmp(runaway_finalizers[i], "Recurses");
        OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, PATIENCE_MS));
        call_with("Crowd.Abandon", runaway_finalizers[i]);
        call("Crowd.Collect");
        if (!recurses) OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 300));
        STEP_UNTIL(errors.count && count_of("Crowd.CountFinished") == (i + 1) * CROWD);
        CHECK(errors.entity == PLAIT_NO_ENTITY && count_of("Crowd.CountBegun") == i + 1);
        check_place(errors.file, errors.line);
        REPORTED(recurses ? PLAIT_ERR_SCRIPT : PLAIT_ERR_TIMEOUT, recurses ? "stack overflow" : "finalizer");
    }
}

static void keep_crowds(const char *marker) {
    for (int i = 0; i < RUNAWAY_FINALIZERS; i++)
        call_with("Crowd.Keep", runaway_finalizers[i]);
    call_with("Crowd.KeepMarker", path_of(marker));
}

/* A handle is released after the other finalizers, so its file shows that those have ended. */
CASE(runaway_finalizers_end_with_their_code) {
    open_scripts("Finalizers");
    keep_crowds("reloaded");
    replace_the_code();
    STEP_UNTIL((call("Crowd.Collect"), exists("reloaded")));
    keep_crowds("freed");
    plait_free(rt);
    rt = new_runtime();
    frames_run = 0;
    open_scripts("Finalizers");
    STEP_UNTIL((call("Crowd.Collect"), exists("freed")));
}

CASE(await_resumes_on_the_games_thread_or_never) {
    open_scripts("Lifetimes");
    plait_entity kept = attach("Awaits"), detached = attach("Awaits");
    call_method(kept, "Wait", plait_int(20));
    STEP_UNTIL(output[0]);
    PRINTED("101 resumed\n");

    call_method(detached, "Wait", plait_int(0));
    call_method(kept, "Wait", plait_int(0));
    OK(plait_detach(rt, detached, NULL));
    call("Awaits.Open");
    STEP_UNTIL(output[0]);
    PRINTED("101 resumed\n");

    call_method(kept, "WaitFor", plait_string(path_of("go")));
    replace_the_code();
    write_file("go", "");
    call_method(kept, "Wait", plait_int(100));
    STEP_UNTIL(output[0]);
    PRINTED("101 resumed\n");
}

CASE(handlers_end_with_their_instance) {
    open_scripts("Lifetimes");
    plait_entity first = attach("Listens"), second = attach("Listens");
    step();
    OK(plait_detach(rt, first, NULL));
    call("Listens.Score");
    PRINTED("method 102\nlambda 102\nclosure 102\ngeneric 102\nwrapped 102\n");
    OK(plait_call_method(rt, second, "Leave", NULL, 0, NULL));
    call("Listens.Score");
    PRINTED("lambda 102\nclosure 102\ngeneric 102\nwrapped 102\n");
}

/* ---- other ways in ---- */

/* The argument is the assembly. */
CASE(a_prebuilt_assembly_is_guarded) {
    const struct {
        const char *function;
        plait_status status;
        const char *text;
    } faults[] = {{"Prebuilt.Dive", PLAIT_ERR_SCRIPT, "stack overflow"},
                  {"Prebuilt.Walk", PLAIT_ERR_SCRIPT, "stack overflow"},
                  {"Prebuilt.Hoard", PLAIT_ERR_MEMORY, "out of memory"},
                  {"Prebuilt.Exit", PLAIT_ERR_SCRIPT, "Environment.Exit"},
                  {"Prebuilt.Spin", PLAIT_ERR_TIMEOUT, "time limit"}};
    OK(plait_load(rt, argument));
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 64 << 20));
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS,
                           faults[i].status == PLAIT_ERR_TIMEOUT ? 150 : PATIENCE_MS));
        FAILS(plait_call(rt, faults[i].function, NULL, 0, NULL), faults[i].status, faults[i].text);
        check_last_place();
    }
}
