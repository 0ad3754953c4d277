/* The budget and the time limit of a deterministic runtime, which are counted in fuel. */
#include "scripted.h"

#include "rollback.h"

HOST(dawdle) {
    sleep_ms(*(int *)user);
}

/* A runtime whose `Test.Dawdle()` stands for a machine that is busy for so long. */
static void start(int *busy_ms) {
    renew_runtime();
    make_deterministic();
    OK(plait_bind(rt, "Test.Dawdle()", dawdle, busy_ms));
    SCRIPT("Spinner", "",
           /* Lua */
           "local Spinner = { turns = 0 }\n"
           "function Spinner:Spin()\n"
           "  Test.Dawdle()\n"
           "  while true do self.turns = self.turns + 1; self._junk = { self.turns } end\n"
           "end\n"
           "function Spinner:SpinInTask() plait.start(self.Spin, self) end\n"
           "return Spinner",
           /* Snake */
           "var turns = 0, _junk;\n"
           "func Spin() { Test.Dawdle(); while (true) { turns++; _junk = [turns]; } }\n"
           "func SpinInTask() { start(Spin); }");
    attach_up_to(3, "Spinner");
}

CASE(a_task_gets_as_far_however_busy_the_machine_is) {
    int64_t turns[2];
    for (int run = 0; run < 2; run++) {
        int busy_ms = 20 * run;
        start(&busy_ms);
        if (run == 1) OK(plait_set_option(rt, PLAIT_OPTION_JIT, 0));
        RUN(1, "SpinInTask");
        RUN(2, "SpinInTask");
        frames(10);
        turns[run] = int_field(2, "Spinner", "turns");
        CHECK(state_of(1) == PLAIT_TASK_READY && state_of(2) == PLAIT_TASK_READY);
    }
    CHECK(turns[0] > 1000 && turns[0] == turns[1]);
}

CASE(a_runaway_is_stopped_at_the_same_place) {
    uint64_t sums[2];
    for (int run = 0; run < 2; run++) {
        int busy_ms = 20 * run;
        start(&busy_ms);
        if (run == 1) OK(plait_set_option(rt, PLAIT_OPTION_JIT, 0));
        OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 5));
        FAILS(plait_call_method(rt, 1, "Spin", NULL, 0, NULL), PLAIT_ERR_TIMEOUT, "time limit of 5 ms");
        CHECK(plait_last_error(rt)->line > 0 && int_field(1, "Spinner", "turns") > 1000);

        OK(plait_broadcast(rt, "Spin", NULL, 0));
        frames(1);
        CHECK(errors.count > 0 && errors.status == PLAIT_ERR_TIMEOUT && count_disabled(1, 3) == 3);
        errors.count = 0;
        sums[run] = checksum();
    }
    CHECK(sums[0] == sums[1]);
}

CASE(the_option_comes_before_any_script) {
    int busy_ms = 0;
    start(&busy_ms);
    make_deterministic();
    FAILS(plait_set_option(rt, PLAIT_OPTION_DETERMINISTIC, 0), PLAIT_ERR_ARGUMENT, "before any script");
}
