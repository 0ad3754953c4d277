/* A leak stops the script that leaks, with one error, and every other goes on. */
#include "faults.h"

enum { MIB = 1 << 20, LIMIT = 32 * MIB, CROWD = 10000 };

static void open_leaks(void) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 30000));
    OK(plait_load(rt, "scripts/Leaks.cs"));
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, LIMIT));
}

static int64_t collections(void) {
    return plait_as_int(result_of("Collector.Count", NULL, 0));
}

/* All `count` instances of the script are disabled for one error, and none that was there before. */
static void all_run_out(const char *script, int count, const char *text) {
    const plait_entity first = attach_many(script, count);
    expect_fault(script, PLAIT_ERR_MEMORY, text);
    CHECK(count_disabled(first, count) == count);
    CHECK(count_disabled(1, (int)first - 1) == 0);
    detach_many(first, count);
}

CASE(one_leaker_among_innocents) {
    open_leaks();
    attach_many("MakesGarbage", 1);

    /* It holds more than any leaker will. */
    attach_many("HoldsLevel", 1);
    all_run_out("IntoList", 1, "IntoList.history");
    all_run_out("IntoNumbers", 1, "IntoNumbers.samples");
    all_run_out("IntoStruct", 1, "IntoStruct.state");
    all_run_out("IntoChain", 1, "IntoChain.first");
    all_run_out("InCoroutine", 1, "InCoroutine.Record");
    all_run_out("InAsyncMethod", 1, "async method");
    all_run_out("Hoards", 1, "out of memory");
}

CASE(a_leak_in_a_crowd) {
    open_leaks();
    attach_many("MakesGarbage", 1);
    const plait_entity walkers = attach_many("Walks", CROWD);
    const int64_t before = collections();
    all_run_out("Drips", CROWD, "Drips.trail");
    CHECK(collections() - before < 30);

    OK(plait_set_field(rt, walkers + 4321, "Walks", "leaks", plait_bool(true)));
    expect_fault("Walks", PLAIT_ERR_MEMORY, "Walks.path");
    CHECK(errors.entity == walkers + 4321 && count_disabled(walkers, CROWD) == 1);
    detach_many(walkers, CROWD);

    all_run_out("Seeps", CROWD, "Seeps.kept");
    all_run_out("Gulps", CROWD, "Gulps.kept");
    all_run_out("Hoards", CROWD, "out of memory");
}

static void leak_into_static(const char *script, int count, const char *field) {
    open_leaks();
    const plait_entity innocent = attach_many("MakesGarbage", 1);
    attach_many("ReadsStatics", 1);
    all_run_out(script, count, field);

    /* What the field holds stays. The others still have room, and are not held up by one collection after
     * another. */
    OK(plait_set_field(rt, innocent, "MakesGarbage", "size", plait_int(2 * MIB)));
    frames(2);
    OK(plait_set_field(rt, innocent, "MakesGarbage", "size", plait_int(1000)));
    frames(100);
    const int64_t before = collections();

    frames(2000);
    CHECK(collections() - before <= 2);
    CHECK(errors.count == 0);
}

CASE(a_leak_into_a_static) {
    leak_into_static("IntoStatic", 1, "Registry.Seen");
}

CASE(a_crowds_leak_into_a_static) {
    leak_into_static("DripsIntoStatic", CROWD, "Registry.Chain");
}

CASE(a_leak_in_a_function_that_the_engine_calls) {
    open_leaks();
    plait_status status = PLAIT_OK;
    for (int calls = 0; status == PLAIT_OK; calls++) {
        CHECK(calls < 10000);
        OK(plait_call(rt, "Registry.Churn", NULL, 0, NULL));
        status = plait_call(rt, "Registry.Leak", NULL, 0, NULL);
    }

    FAILS(status, PLAIT_ERR_MEMORY, "Registry.Seen");
    check_place(plait_last_error(rt)->file, plait_last_error(rt)->line);
    OK(plait_call(rt, "Registry.Churn", NULL, 0, NULL));
}
