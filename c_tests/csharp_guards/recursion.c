/* A C# script that recurses without end gives an error, and does not overflow the stack. */
#include "guards.h"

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

static void overflow_on_stack_of(size_t bytes) {
    open_scripts("Recursion");
    run_on_thread(bytes, overflow_every_way, NULL);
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
    CHECK(strstr(errors.traceback, "CleansUpEachLevel.Dive"));
    CHECK(strstr(errors.traceback, "\n..."));
    CHECK(int_field(entity, "CleansUpEachLevel", "levels") > 10000);
    CHECK(int_field(entity, "CleansUpEachLevel", "cleaned") <= 100);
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
    run_on_thread(256 << 10, overflow_with_large_structs, NULL);
    EACH(script, "HoldsChunkOnThread", "HoldsChunkOnSmallThread", "HoldsChunkInTask")
        faults(*script, PLAIT_ERR_SCRIPT, "stack overflow");
    plait_value calls = plait_int(4);
    CHECK(plait_as_int(result_of("Shallow.Depth", &calls, 1)) == 4);
}
