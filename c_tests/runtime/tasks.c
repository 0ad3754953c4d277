/* Tasks, as the engine sees and steers them. */
#include "languages.h"

static const char *sleeper_source(void) {
    return pick(
        /* C# */
        "using Plait;\n"
        "using System.Collections;\n"
        "public class Sleeper : Entity {\n"
        "    public static IEnumerator Nap(double time) {\n"
        "        yield return new WaitForSeconds(time);\n"
        "        Game.Note(0, \"awake\");\n"
        "    }\n"
        "    public static IEnumerator Fail() {\n"
        "        yield return null;\n"
        "        throw new System.Exception(\"broke\");\n"
        "    }\n"
        "    void OnCreate() { StartCoroutine(Nap(100)); }\n"
        "}",
        /* Lua */
        "local S = {}\n"
        "function S.Nap(time)\n"
        "  plait.wait(time)\n"
        "  Game.Note(0, 'awake')\n"
        "end\n"
        "function S.Fail()\n"
        "  plait.wait()\n"
        "  error('broke')\n"
        "end\n"
        "function S:OnCreate() plait.start(S.Nap, 100) end\n"
        "return S",
        /* Snake */
        "func Nap(time) {\n"
        "    wait(time);\n"
        "    Game.Note(0, \"awake\");\n"
        "}\n"
        "func Fail() {\n"
        "    wait();\n"
        "    error(\"broke\");\n"
        "}\n"
        "func OnCreate() { start(Nap, 100); }");
}

static void load_sleeper(void) {
    bind_note();
    load(file_of("Sleeper"), sleeper_source());
}

static plait_task nap(double seconds) {
    plait_task task;
    OK(plait_start(rt, "Sleeper.Nap", (plait_value[]){plait_float(seconds)}, 1, 0, &task));
    return task;
}

CASE(a_pause_stops_the_wait_too) {
    load_sleeper();
    const plait_task task = nap(1);
    OK(plait_update(rt, DT, 0));
    CHECK(state_of(task) == PLAIT_TASK_READY);

    whole_frames(3);
    CHECK(state_of(task) == PLAIT_TASK_WAITING);
    OK(plait_task_pause(rt, task));
    whole_frames(10);
    CHECK(state_of(task) == PLAIT_TASK_PAUSED);

    OK(plait_task_resume(rt, task));
    whole_frames(1);
    PRINTED("");

    whole_frames(1);
    PRINTED("0 awake\n");
    CHECK(state_of(task) == PLAIT_TASK_DONE);
}

CASE(a_stale_handle_touches_no_other_task) {
    load_sleeper();
    const plait_task stopped = nap(1);
    OK(plait_task_stop(rt, stopped));
    whole_frames(1);
    const plait_task next = nap(1);
    OK(plait_task_stop(rt, stopped));
    FAILS(plait_task_pause(rt, stopped), PLAIT_ERR_NOT_FOUND, "has ended");
    FAILS(plait_task_resume(rt, next + 1), PLAIT_ERR_NOT_FOUND, "not a task");
    FAILS(plait_task_set_priority(rt, next, 101), PLAIT_ERR_ARGUMENT, "from 1 to 100");
    CHECK(state_of(stopped) == PLAIT_TASK_DONE && state_of(next) == PLAIT_TASK_READY);
}

CASE(a_failure_is_reported_once) {
    plait_task task;
    load_sleeper();
    OK(plait_start(rt, "Sleeper.Fail", NULL, 0, 80, &task));
    whole_frames(4);
    REPORTED(PLAIT_ERR_SCRIPT, "broke");
    CHECK(errors.line == line_in(sleeper_source(), "broke"));
    CHECK(!strcmp(errors.script, "Sleeper"));
    CHECK(state_of(task) == PLAIT_TASK_FAILED);
}

static void print_waiting_task(const plait_task_info *task, void *user) {
    CHECK(task->state == PLAIT_TASK_WAITING);
    CHECK(task->priority == 40);
    CHECK(!strcmp(task->script, "Sleeper"));
    record_output(PLAIT_LOG_INFO, text_of("%d", (int)task->entity), NULL);
}

CASE(end_with_their_instance) {
    load_sleeper();
    OK(plait_attach(rt, 1, "Sleeper"));
    OK(plait_attach(rt, 2, "Sleeper"));
    nap(100);
    whole_frames(2);
    OK(plait_list_tasks(rt, print_waiting_task, NULL));
    PRINTED("-1\n1\n2\n");

    OK(plait_detach(rt, 1, NULL));
    OK(plait_list_tasks(rt, print_waiting_task, NULL));
    PRINTED("-1\n2\n");

    OK(plait_unload(rt, "Sleeper"));
    OK(plait_list_tasks(rt, print_waiting_task, NULL));
    OK(plait_update(rt, 1000, 2000));
    PRINTED("");
}
