/* Tasks: _Main, start, wait, and the directives of assembly. */
#include "snake_harness.h"

static void describe_task(const plait_task_info *task, void *last) {
    sprintf(output + strlen(output), "%s.%s:%u ", task->script, task->name, task->priority);
    if (last) *(plait_task *)last = task->task;
}

CASE(every_kind_of_loop_is_preempted) {
    const char *loops[] = {
        "while (true) n++;",
        "do n++; while (n > 0);",
        "for (var i = 0.0; i >= 0; i += 0.5) n++;",
        "for (var i = 0; i < 1 << 62; i++) n++;",
        "var a = [0]; for (var v in a) { n++; push(a, 0); }",
        "branch(60);",
        "sort([1, 2], endless);",
        "for (;;) switch (n & 1) { case 0: n++; continue; default: n++; }",
    };

    for (size_t i = 0; i < COUNT(loops); i++) {
        edit("S.snk",
             "var n;\n"
             "func _Main() {\n"
             "    %s\n"
             "}\n"
             "func endless(a, b) {\n"
             "    while (true) n++;\n"
             "}\n"
             "func branch(depth) {\n"
             "    n++;\n"
             "    if (depth) {\n"
             "        branch(depth - 1);\n"
             "        branch(depth - 1);\n"
             "    }\n"
             "}",
             loops[i]);

        OK(plait_attach(rt, 1, "S"));
        for (int round = 0; round < 3; round++) {
            const int64_t before = int_field(1, "S", "n");
            while (int_field(1, "S", "n") == before)
                frames(1);
        }
        OK(plait_unload(rt, "S"));
    }
}

CASE(preemption_never_shows) {
    load("S.snk", "func less(a, b) { return a[0] < b[0]; }\n"
                  "func Work(n) {\n"
                  "    var items = [], at = vec3(0, 0, 0), sum = 0.0;\n"
                  "    for (var i = 0; i < n; i++) {\n"
                  "        push(items, [i * 7919 % n, \"n\" $ i]);\n"
                  "        at.y += 1;\n"
                  "        sum += 0.5;\n"
                  "    }\n"
                  "    sort(items, less);\n"
                  "    for (var i = 0; i < n; i++) assert(items[i][0] == i);\n"
                  "    print(at.y, sum, items[7919][1]);\n"
                  "}");

    const plait_value count = plait_int(20000);
    plait_task tasks[2];
    int slices = 0;
    for (int i = 0; i < 2; i++)
        OK(plait_start(rt, "S.Work", &count, 1, 0, &tasks[i]));

    while (state_of(tasks[0]) == PLAIT_TASK_READY || state_of(tasks[1]) == PLAIT_TASK_READY) {
        OK(plait_update(rt, 0, 20));
        slices++;
    }

    CHECK(slices > 10);
    PRINTED("20000.0 10000.0 n1\n20000.0 10000.0 n1\n");
}

CASE(waiting) {
    load("S.snk", "func OnCreate() { print(\"create\"); }\n"
                  "func nap(seconds) {\n"
                  "    wait(seconds);\n"
                  "    return seconds;\n"
                  "}\n"
                  "func _Main() {\n"
                  "    print(\"main\");\n"
                  "    wait();\n"
                  "    print(\"frame\");\n"
                  "    print(nap(0.5));\n"
                  "    print(nap(-1));\n"
                  "}");

    OK(plait_attach(rt, 1, "S"));
    whole_frames(1);
    PRINTED("create\nmain\n");

    whole_frames(2);
    PRINTED("frame\n");
    whole_frames(1);
    PRINTED("0.5\n");

    whole_frames(3);
    PRINTED("-1\n");
    RAISES("wait(1);", "only in a task");
    RAISES("start(5);", "must be a function");
    RAISES("start(Run, 1);", "takes 0 arguments");
    RAISES("stop(\"it\");", "must be a task");
    RAISES("stop(0);", "not a task");
}

/* A callee's frame starts inside its caller's and may end before it. When a paused task gives back the unused
 * part of its stack, each caller must keep all of its frame. */
static const char WIDE_CALLER[] = "var go = false;\n"
                                  "func dive(n) { return n == 0 ? 0 : 1 + dive(n - 1); }\n"
                                  "\n"
                                  "func rest() {\n"
                                  "    %s\n"
                                  "}\n"
                                  "\n"
                                  "func relay(n) {\n"
                                  "    if (n) relay(n - 1);\n"
                                  "    else rest();\n"
                                  "}\n"
                                  "\n"
                                  "func less(a, b) {\n"
                                  "    rest();\n"
                                  "    return a < b;\n"
                                  "}\n"
                                  "\n"
                                  "func sum(items) {\n"
                                  "    var total = 0;\n"
                                  "    for (var item in items) total += item;\n"
                                  "    return total;\n"
                                  "}\n"
                                  "\n"
                                  "func _Main() {\n"
                                  "    var x = dive(3000) - 2990;\n"
                                  "    %s\n"
                                  "    print(sum([%s]));\n"
                                  "}";

static void load_wide_caller(const char *rest, const char *call, int width) {
    char items[4096] = "";
    for (int i = 0; i < width; i++)
        sprintf(items + strlen(items), "x + %d, ", i);
    edit("S.snk", WIDE_CALLER, rest, call, items);
}

CASE(pausing_in_a_callee_keeps_the_callers_frames) {
    const char *rests[] = {"wait(0.01);", "wait();", "while (!go) {}"};
    const char *calls[] = {"rest();", "relay(20);", "var f = rest; f();", "var m = {f: rest}; m.f();",
                           "sort([2, 1], less);"};
    limit_for(PLAIT_OK);

    for (size_t rest = 0; rest < COUNT(rests); rest++) {
        for (size_t call = 0; call < COUNT(calls); call++) {
            load_wide_caller(rests[rest], calls[call], 200);
            OK(plait_attach(rt, 1, "S"));
            frames(5);
            OK(plait_set_field(rt, 1, "S", "go", plait_bool(true)));
            whole_frames(3);
            PRINTED("21900\n");
            OK(plait_unload(rt, "S"));
        }
    }
}

CASE(pausing_in_new_code_keeps_the_frames_of_old_code) {
    limit_for(PLAIT_OK);
    load_wide_caller("wait(0.01);", "wait(); dive(3000); rest();", 200);
    OK(plait_attach(rt, 1, "S"));
    whole_frames(1);
    load_wide_caller("wait(0.02);", "", 1);
    whole_frames(3);
    PRINTED("21900\n");
}

CASE(controlled_by_scripts) {
    load("S.snk", "var task;\n"
                  "\n"
                  "func steps(word) {\n"
                  "    print(word);\n"
                  "    pause(task);\n"
                  "    print(\"b\");\n"
                  "    stop(task);\n"
                  "    print(\"c\");\n"
                  "}\n"
                  "\n"
                  "func Begin() {\n"
                  "    task = start(steps, \"a\");\n"
                  "    set_priority(task, 80);\n"
                  "    print(task_state(task));\n"
                  "}\n"
                  "\n"
                  "func Resume() {\n"
                  "    print(task_state(task));\n"
                  "    resume(task);\n"
                  "}\n"
                  "\n"
                  "func Later() {\n"
                  "    pause(task);\n"
                  "    stop(task);\n"
                  "    resume(task);\n"
                  "    set_priority(task, 1);\n"
                  "    print(task_state(task));\n"
                  "}\n"
                  "\n"
                  "func Hurry() { set_priority(task, 101); }");

    OK(plait_attach(rt, 1, "S"));
    call_on(1, "Begin");
    OK(plait_list_tasks(rt, describe_task, NULL));
    whole_frames(3);
    PRINTED("ready\nS.steps:80 a\n");
    FAILS(plait_call_method(rt, 1, "Hurry", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "1 to 100");

    call_on(1, "Resume");
    whole_frames(3);
    call_on(1, "Later");
    PRINTED("paused\nb\ndone\n");
}

CASE(ends_with_its_instance) {
    plait_task task;
    OK(plait_bind(rt, "Detach(entity who)", detach, NULL));
    load("S.snk", "func helper() {\n"
                  "    var large = array(1000, 0);\n"
                  "    wait(100);\n"
                  "    print(\"late\");\n"
                  "}\n"
                  "func _Main() {\n"
                  "    start(helper);\n"
                  "    wait();\n"
                  "    if (int(self) == 2) Detach(self);\n"
                  "    wait();\n"
                  "    print(self);\n"
                  "    wait(100);\n"
                  "}");

    OK(plait_attach(rt, 1, "S"));
    OK(plait_attach(rt, 2, "S"));
    whole_frames(3);
    OK(plait_list_tasks(rt, describe_task, &task));
    PRINTED("1\nS._Main:40 S.helper:40 ");

    OK(plait_detach(rt, 1, NULL));
    CHECK(state_of(task) == PLAIT_TASK_DONE);
    OK(plait_update(rt, 200, 1000));
    OK(plait_list_tasks(rt, describe_task, NULL));
    PRINTED("");
}

CASE(directives_of_assembly) {
    load("A.sasm", "SetStackSize 64\n"
                   "SetPriority Low\n"
                   "_Main()\n"
                   "{\n"
                   "    Pause 500\n"
                   "    Push \"woke\"\n"
                   "    CallHost print\n"
                   "    Exit 3\n"
                   "    Push \"late\"\n"
                   "    CallHost print\n"
                   "}\n"
                   "Quit()\n"
                   "{\n"
                   "    Exit 7\n"
                   "}\n"
                   "Nap()\n"
                   "{\n"
                   "    Pause 1\n"
                   "}\n"
                   "Deep()\n"
                   "{\n"
                   "    Call Deep\n"
                   "}\n"
                   "Pile()\n"
                   "{\n"
                   "again:\n"
                   "    Push 1\n"
                   "    Jmp again\n"
                   "}\n");

    OK(plait_attach(rt, 1, "A"));
    whole_frames(2);
    OK(plait_list_tasks(rt, describe_task, NULL));
    whole_frames(2);
    PRINTED("A._Main:20 woke\n");
    CHECK(plait_as_int(result_of("A.Quit", NULL, 0)) == 7);
    FAILS(plait_call(rt, "A.Nap", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "only in a task");
    FAILS(plait_call(rt, "A.Deep", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "at most 64 values");
    FAILS(plait_call(rt, "A.Pile", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "at most 64 values");

    OK(plait_start(rt, "A.Nap", NULL, 0, 0, NULL));
    OK(plait_start(rt, "A.Nap", NULL, 0, 90, NULL));
    OK(plait_list_tasks(rt, describe_task, NULL));
    PRINTED("A.Nap:20 A.Nap:90 ");
}

CASE(failures) {
    OK(plait_bind(rt, "Refuse()", refuse, NULL));
    load("S.snk", "var n;\n"
                  "func OnUpdate(dt) { n++; }\n"
                  "func ask() {\n"
                  "    wait();\n"
                  "    Refuse();\n"
                  "}\n"
                  "func _Main() { ask(); }\n"
                  "func Nan() { wait(0.0 / 0); }\n"
                  "func Across() { call(2, \"Nan\"); }");

    OK(plait_attach(rt, 1, "S"));
    whole_frames(4);
    CHECK(errors.entity == 1);
    CHECK(errors.line == 5);
    CHECK(!strcmp(errors.traceback, "S.snk:5: in ask\nS.snk:7: in _Main"));
    REPORTED(PLAIT_ERR_SCRIPT, "100% refused");
    CHECK(int_field(1, "S", "n") == 2);
    CHECK(settle(start("S.Nan")) == PLAIT_TASK_FAILED);
    REPORTED(PLAIT_ERR_SCRIPT, "NaN");

    OK(plait_attach(rt, 2, "S"));
    CHECK(settle(start("S.Across")) == PLAIT_TASK_FAILED);
    REPORTED(PLAIT_ERR_SCRIPT, "only in a task");
}

CASE(waiting_tasks_are_small) {
    enum { TASKS = 20000 };

    load("S.snk", "var woken;\n"
                  "func dive(depth) {\n"
                  "    if (depth) dive(depth - 1);\n"
                  "}\n"
                  "func sleeper(n) {\n"
                  "    dive(50);\n"
                  "    wait(10);\n"
                  "    woken++;\n"
                  "}\n"
                  "func Fill(count) {\n"
                  "    for (var i = 0; i < count; i++) start(sleeper, i);\n"
                  "}");

    const plait_value count = plait_int(TASKS);
    limit_for(PLAIT_OK);
    OK(plait_attach(rt, 1, "S"));
    OK(plait_call_method(rt, 1, "Fill", &count, 1, NULL));
    whole_frames(1);
    CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) < TASKS * 512);

    whole_frames(40);
    CHECK(int_field(1, "S", "woken") == TASKS);
    CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) < 1 << 20);
}
