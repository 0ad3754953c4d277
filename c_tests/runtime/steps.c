/* A task's steps, from one wait to the next: when they are split, and when they must not be. */
#include "languages.h"

/* Less than any step below takes, so every slice is over at its first poll. */
enum { TINY_BUDGET_US = 1 };

/* Each task makes `rounds` sales. A sale reads `gold`, works for `effort` turns of a loop, and writes it. */
static const char *shop_source(const char *sale) {
    return text_of(pick(NULL,
                        /* Lua */
                        "local S, gold = {}, 0\n"
                        "local function sell(effort)\n"
                        "  local before = gold\n"
                        "  for _ = 1, effort do end\n"
                        "  gold = before + 1\n"
                        "  return gold\n"
                        "end\n"
                        "function S.Work(rounds, effort) for _ = 1, rounds do %s end end\n"
                        "function S.Gold() return gold end\n"
                        "return S",
                        /* Snake */
                        "var gold = 0;\n"
                        "func sell(effort) {\n"
                        "    var before = gold;\n"
                        "    for (var i = 0; i < effort; i++) {}\n"
                        "    return gold = before + 1;\n"
                        "}\n"
                        "func Work(rounds, effort) { for (var i = 0; i < rounds; i++) { %s } }\n"
                        "func Gold() { return gold; }"),
                   sale);
}

static const char *plain_sale(void) {
    return pick(NULL, "sell(effort) plait.wait()", "sell(effort); wait();");
}

static plait_task start_work(int rounds, int64_t effort) {
    plait_task task;
    OK(plait_start(rt, "Shop.Work", (plait_value[]){plait_int(rounds), plait_int(effort)}, 2, 0, &task));
    return task;
}

static void count_task(const plait_task_info *task, void *user) {
    *(int *)user += 1;
}

/* Runs frames until no task is left, and gives how many that took. */
static int finish_tasks(void) {
    for (int frame = 0;; frame++) {
        int left = 0;
        OK(plait_list_tasks(rt, count_task, &left));
        if (!left) return frame;
        OK(plait_update(rt, DT, TINY_BUDGET_US));
    }
}

static int64_t gold_after(const char *sale, int tasks, int rounds, int effort) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
    load(file_of("Shop"), shop_source(sale));
    for (int i = 0; i < tasks; i++)
        start_work(rounds, effort);
    finish_tasks();
    return plait_as_int(result_of("Shop.Gold", NULL, 0));
}

CASE(a_short_step_is_never_split) {
    CHECK(gold_after(plain_sale(), 50, 4, 40000) == 200);
}

CASE(a_long_step_is_split) {
    CHECK(gold_after(plain_sale(), 4, 1, 300000) < 4);
}

CASE(the_engine_can_make_steps_longer) {
    OK(plait_set_option(rt, PLAIT_OPTION_STEP_FUEL, UINT64_MAX));
    CHECK(gold_after(plain_sale(), 4, 2, 300000) == 8);
}

CASE(with_no_fuel_for_steps_any_is_split) {
    OK(plait_set_option(rt, PLAIT_OPTION_STEP_FUEL, 0));
    CHECK(gold_after(plain_sale(), 4, 1, 40000) < 4);
}

CASE(a_short_step_after_a_long_one_is_not_split) {
    const char *sale = pick(NULL, "for _ = 1, 200000 do end plait.wait() sell(effort) plait.wait()",
                            "for (var j = 0; j < 200000; j++) {} wait(); sell(effort); wait();");
    CHECK(gold_after(sale, 4, 3, 20000) == 12);
}

CASE(an_atomic_block_is_never_split) {
    const char *sale = pick(NULL, "assert(plait.atomic(sell, effort) > 0)", "atomic { sell(effort); }");
    CHECK(gold_after(sale, 4, 3, 200000) == 12);
}

CASE(a_task_that_is_nearly_always_in_an_atomic_block_is_preempted_between_two) {
    load(file_of("Shop"), shop_source(pick(NULL, "plait.atomic(sell, effort)", "atomic { sell(effort); }")));
    const plait_task task = start_work(INT32_MAX, 1023);
    frames(5);
    CHECK(state_of(task) == PLAIT_TASK_READY);
    CHECK(errors.count == 0);
}

CASE(an_atomic_block_has_the_time_limit) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 50));
    load(file_of("Shop"), shop_source(pick(NULL, "plait.atomic(sell, effort)", "atomic { sell(effort); }")));
    const plait_task task = start_work(1, INT64_MAX);
    frames(1);
    REPORTED(PLAIT_ERR_TIMEOUT, "time limit");
    CHECK(errors.line == 4);
    CHECK(state_of(task) == PLAIT_TASK_FAILED);
}

CASE(a_wait_in_an_atomic_block_is_an_error) {
    SCRIPT("Nap", NULL, "return { Run = function() plait.atomic(function() plait.wait(1) end) end }",
           "func nap() { wait(1); } func Run() { atomic { nap(); } }");
    OK(plait_start(rt, "Nap.Run", NULL, 0, 0, NULL));
    frames(1);
    REPORTED(PLAIT_ERR_SCRIPT, "atomic");
}

CASE(every_way_out_of_an_atomic_block_ends_it) {
    SCRIPT("Ways", NULL,
           /* Lua */
           "return { Run = function()\n"
           "  local function pair() return 1, 2 end\n"
           "  pcall(plait.atomic, error, 'out')\n"
           "  local first, second = plait.atomic(plait.atomic, pair)\n"
           "  plait.wait()\n"
           "  print(first + second)\n"
           "end }",
           /* Snake */
           "var atomic = [1, 2];\n"
           "func second() { atomic { atomic { return atomic[1]; } } }\n"
           "func Run() {\n"
           "    var sum = 0;\n"
           "    for (var i = 0; ; i++) atomic { if (i == 0) continue; atomic { break; } }\n"
           "    atomic { while (true) break; switch (1) { case 1: atomic { sum++; break; } } }\n"
           "    sum += second();\n"
           "    wait();\n"
           "    print(sum);\n"
           "}");
    OK(plait_start(rt, "Ways.Run", NULL, 0, 0, NULL));
    whole_frames(2);
    PRINTED("3\n");
}

HOST(dawdle) {
    usleep(2000);
}

CASE(a_loop_of_slow_host_calls_is_preempted_and_does_not_time_out) {
    OK(plait_set_option(rt, PLAIT_OPTION_STEP_FUEL, UINT64_MAX));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 100));
    OK(plait_bind(rt, "Dawdle()", dawdle, NULL));
    load(file_of("Shop"), shop_source(pick(NULL, "Dawdle()", "Dawdle();")));
    const plait_task task = start_work(INT32_MAX, 0);
    frames(3);
    CHECK(state_of(task) == PLAIT_TASK_READY);
}

/* ---- a pause from inside the task ---- */

static plait_task worker;

HOST(pause_worker) {
    OK(plait_task_pause(rt, worker));
    if (count) plait_return(context, args[0]);
}

static void *locate_anything(plait_entity entity, void *user) {
    return &worker;
}

/* Runs a task that evaluates `expression`, which must pause it and give 7, many times over. */
static void check_is_paused_by(const char *expression) {
    const char *source = pick(NULL,
                              /* Lua */
                              "local P = { stage = 0 }\n"
                              "function P:Indirect() return Pause(7) end\n"
                              "function P:Work()\n"
                              "  local door = self:GetComponent('Door')\n"
                              "  for i = 1, 1000 do\n"
                              "    self.stage = i\n"
                              "    local seven = %s\n"
                              "    self.stage = -i\n"
                              "    assert(seven == 7)\n"
                              "  end\n"
                              "end\n"
                              "function P:Begin() return plait.start(self.Work, self) end\n"
                              "return P",
                              /* Snake */
                              "var stage = 0;\n"
                              "func Indirect() { return Pause(7); }\n"
                              "func guarded() { atomic { var seven = Pause(6); return seven + 1; } }\n"
                              "func Work() {\n"
                              "    var door = get_component(self, \"Door\"), seven = 7;\n"
                              "    for (var i = 1; i <= 1000; i++) {\n"
                              "        stage = i;\n"
                              "        seven = %s;\n"
                              "        stage = -i;\n"
                              "        assert(seven == 7);\n"
                              "    }\n"
                              "}\n"
                              "func Begin() { return int(start(Work)); }");
    load(file_of("Pauser"), text_of(source, expression));
    OK(plait_attach(rt, 7, "Pauser"));
    worker = (plait_task)plait_as_int(method_result(7, "Begin"));
    for (int i = 1; i <= 1000; i++) {
        whole_frames(2);
        CHECK(state_of(worker) == PLAIT_TASK_PAUSED);
        CHECK(int_field(7, "Pauser", "stage") == i);
        OK(plait_task_resume(rt, worker));
    }
    whole_frames(1);
    CHECK(state_of(worker) == PLAIT_TASK_DONE);
    OK(plait_detach(rt, 7, NULL));
}

HOST(pause_and_give_seven) {
    OK(plait_task_pause(rt, worker));
    plait_return(context, plait_int(7));
}

CASE(a_host_function_that_pauses_its_task_suspends_it_as_it_returns) {
    OK(plait_bind(rt, "Pause(int value) -> int", pause_worker, NULL));
    OK(plait_bind(rt, "PauseWith(list value) -> list", pause_worker, NULL));
    OK(plait_bind_component(rt, "Door", NULL, 0, locate_anything, NULL));
    OK(plait_bind(rt, "Door:Knock() -> int", pause_and_give_seven, NULL));

    check_is_paused_by(pick(NULL, "Pause(7)", "Pause(seven)"));
    check_is_paused_by(pick(NULL, "PauseWith({ 7 })[1]", "PauseWith([7])[0]"));
    check_is_paused_by(pick(NULL, "door:Knock()", "door.Knock()"));
    check_is_paused_by(pick(NULL, "plait.call(self.ID, 'Indirect')", "call(self, \"Indirect\")"));
    check_is_paused_by(pick(NULL, "plait.atomic(function() return Pause(6) + 1 end)", "guarded()"));
    check_is_paused_by(pick(NULL, "coroutine.wrap(function() return Pause(7) end)()", "Indirect()"));
}
