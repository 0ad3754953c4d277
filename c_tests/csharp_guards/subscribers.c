/* A fault in an event's handler is that of the subscriber, and the publisher goes on. */
#include "guards.h"

enum { CLOCK = 2 };

static int64_t frames_before_clock;

static void open_clock(void) {
    open_scripts("Subscribers");
    OK(plait_attach(rt, CLOCK, "Clock"));
    frames_before_clock = frames_run;
}

static void check_clock_missed_no_frame(void) {
    CHECK(int_field(CLOCK, "Clock", "frames") == frames_run - frames_before_clock);
}

static int64_t calls(void) {
    return plait_as_int(result_of("Clock.CountCalls", NULL, 0));
}

/* The subscriber alone is disabled, and one that subscribed after it misses nothing. */
static void only_it_faults(const char *script, plait_status status, const char *text) {
    call("Clock.Clear");
    const plait_entity counter = last_entity + 1000;
    const int64_t frames_before = frames_run;
    const plait_entity subscriber = attach(script);
    OK(plait_attach(rt, counter, "Counts"));

    RUN_UNTIL(errors.count);
    next_frame();
    next_frame();
    CHECK(errors.entity == subscriber && count_disabled(subscriber, 1) == 1);
    check_place(errors.file, errors.line);
    REPORTED(status, text);

    check_clock_missed_no_frame();
    CHECK(int_field(counter, "Counts", "ticks") == frames_run - frames_before);
}

CASE(an_exception_is_the_subscribers) {
    open_clock();
    only_it_faults("ByLambda", PLAIT_ERR_SCRIPT, "NullReferenceException");
    CHECK(calls() == 1);
    EACH(script, "ByMethod", "ByClosure", "ByClosure", "ByBareLambda", "ByHelper", "ByHelper", "ByInterface",
         "ByList", "WithResult", "ByAsyncMethod")
        only_it_faults(*script, PLAIT_ERR_SCRIPT, "mine");

    /* The publisher may be a function that the engine calls. A reload brings the handler back. */
    OK(plait_detach(rt, CLOCK, NULL));
    call("Clock.Clear");
    const plait_entity subscriber = attach("ByMethod");
    next_frame();
    for (int round = 1; round <= 2; round++) {
        call("Clock.Raise");
        call("Clock.Raise");
        CHECK(errors.entity == subscriber && calls() == round);
        REPORTED(PLAIT_ERR_SCRIPT, "mine");
        if (round == 1) load("Added.cs", "class Added { }");
    }
}

CASE(a_handler_of_no_one_instance_is_reported_once) {
    open_clock();
    attach("ByBareLambda");
    attach("ByBareLambda");
    for (int i = 0; i < 3; i++)
        next_frame();
    CHECK(errors.entity == PLAIT_NO_ENTITY);
    check_place(errors.file, errors.line);
    REPORTED(PLAIT_ERR_SCRIPT, "mine");

    call("Clock.Clear");
    attach("Leaves");
    RUN_UNTIL(errors.count);
    check_place(errors.file, errors.line);
    REPORTED(PLAIT_ERR_SCRIPT, "mine");
    check_clock_missed_no_frame();

    /* A publisher that catches the exception has dealt with it. */
    call("Clock.Clear");
    const plait_entity caught = attach("IsCaught");
    next_frame();
    next_frame();
    CHECK(int_field(CLOCK, "Clock", "caught") == 2 && count_disabled(caught, 1) == 0);
}

CASE(a_runaway_is_whoever_ran_away) {
    open_clock();
    only_it_faults("Recurses", PLAIT_ERR_SCRIPT, "stack overflow");

    /* The publisher's own runaways are mostly halted inside a handler. */
    call("Clock.Clear");
    const plait_entity counter = attach("Counts");
    next_frame();
    FAILS(plait_call_method(rt, CLOCK, "RaiseAtEachLevel", NULL, 0, NULL), PLAIT_ERR_SCRIPT,
          "stack overflow");
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 400));
    FAILS(plait_call_method(rt, CLOCK, "RaiseForEver", NULL, 0, NULL), PLAIT_ERR_TIMEOUT, "time limit");
    CHECK(errors.count == 0 && count_disabled(counter, 1) == 0);

    only_it_faults("Waits", PLAIT_ERR_TIMEOUT, "while it waited");

    /* A crowd costs two time limits, and no more. */
    call("Clock.Clear");
    const plait_entity first = last_entity + 1;
    for (int i = 0; i < 20; i++)
        attach("Loops");
    next_frame();
    next_frame();
    CHECK(calls() == 2 && count_disabled(first, 20) == 20 && errors.entity == first);
    check_place(errors.file, errors.line);
    REPORTED(PLAIT_ERR_TIMEOUT, "time limit");
    check_clock_missed_no_frame();
}
