/* A C# script that runs for too long is stopped, and one that ends is not changed. */
#include "guards.h"

/* The limit is long enough for a busy machine to compile a method and reach its loop. */
static void open_loops(void) {
    open_scripts("Loops");
    next_frame();
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 150));
}

CASE(endless_loops) {
    open_loops();
    EACH(script, "Plain", "Counted", "NarrowCounter", "WrongCounter", "Jumps", "Exponential",
         "InLibrarysLoop", "AfterAwait", "InCoroutine", "InStaticConstructor")
        times_out(*script);
}

/* The int that a method of Strips gives for these values. */
#define STRIP(method, ...)                                                                                   \
    plait_as_int(                                                                                            \
        result_of("Strips." method, (plait_value[]){__VA_ARGS__}, COUNT(((plait_value[]){__VA_ARGS__}))))

CASE(counted_loops) {
    const int64_t ranges[][2] = {{0, 0},
                                 {5, 2},
                                 {0, 1},
                                 {-70000, 300001},
                                 {INT32_MAX - 100000, INT32_MAX - 7},
                                 {INT32_MIN, INT32_MIN + 50000}};

    open_scripts("Loops");
    for (size_t i = 0; i < COUNT(ranges); i++) {
        const int64_t from = ranges[i][0], to = ranges[i][1];
        int64_t up = 0, by_seven = 0;
        for (int64_t n = from; n < to; n++) {
            up += n;
            if ((n - from) % 7 == 0) by_seven += n;
        }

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

    const plait_entity with_filter = times_out("CatchesWithFilter");
    CHECK(int_field(with_filter, "CatchesWithFilter", "caught") == 0);

    const plait_entity in_async = times_out("InAsync");
    CHECK(!plait_as_bool(field_of(in_async, "InAsync", "wentOn")));

    const plait_entity cleans_up = times_out("CleansUp");
    CHECK(int_field(cleans_up, "CleansUp", "cleaned") == 10);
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
