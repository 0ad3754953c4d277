/* Tasks, as the engine sees and steers them. */
#include "languages.h"

static void load_sleeper(void) {
    bind_note();
    SCRIPT(
        "Sleeper",
        "using Plait; using System.Collections; public class Sleeper : Entity {\n"
        "public static IEnumerator Nap(double time) { yield return new WaitForSeconds(time); Game.Note(0, \"awake\"); }\n"
        "public static IEnumerator Fail() { yield return null; throw new System.Exception(\"broke\"); }\n"
        "void OnCreate() { StartCoroutine(Nap(100)); } }",
        "local S = {}\nfunction S.Nap(time) plait.wait(time) Game.Note(0, 'awake') end\nfunction S.Fail() plait.wait() error('broke') end\n"
        "function S:OnCreate() plait.start(S.Nap, 100) end return S",
        "\nfunc Nap(time) { wait(time); Game.Note(0, \"awake\"); }\nfunc Fail() { wait(); error(\"broke\"); }\n"
        "func OnCreate() { start(Nap, 100); }");
}

/* Frames whose budget no busy machine uses up before every ready task has had its turn. */
static void roomy_frames(int count) {
    while (count--)
        OK(plait_update(rt, DT, 10000000));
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
    roomy_frames(3);
    CHECK(state_of(task) == PLAIT_TASK_WAITING);
    OK(plait_task_pause(rt, task));
    roomy_frames(10);
    CHECK(state_of(task) == PLAIT_TASK_PAUSED);
    OK(plait_task_resume(rt, task));
    roomy_frames(1);
    PRINTED("");
    roomy_frames(1);
    PRINTED("0 awake\n");
    CHECK(state_of(task) == PLAIT_TASK_DONE);
}

CASE(a_stale_handle_touches_no_other_task) {
    load_sleeper();
    const plait_task stopped = nap(1);
    OK(plait_task_stop(rt, stopped));
    roomy_frames(1);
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
    roomy_frames(4);
    REPORTED(PLAIT_ERR_SCRIPT, "broke");
    CHECK(errors.line == 3 && !strcmp(errors.script, "Sleeper") && state_of(task) == PLAIT_TASK_FAILED);
}

static void remember(const plait_task_info *task, void *user) {
    CHECK(task->state == PLAIT_TASK_WAITING && task->priority == 40 && !strcmp(task->script, "Sleeper"));
    record_output(PLAIT_LOG_INFO, text_of("%d", (int)task->entity), NULL);
}

CASE(end_with_their_instance) {
    load_sleeper();
    OK(plait_attach(rt, 1, "Sleeper")), OK(plait_attach(rt, 2, "Sleeper"));
    nap(100);
    roomy_frames(2);
    OK(plait_list_tasks(rt, remember, NULL));
    PRINTED("-1\n1\n2\n");
    OK(plait_detach(rt, 1, NULL));
    OK(plait_list_tasks(rt, remember, NULL));
    PRINTED("-1\n2\n");
    OK(plait_unload(rt, "Sleeper"));
    OK(plait_list_tasks(rt, remember, NULL));
    OK(plait_update(rt, 1000, 2000));
    PRINTED("");
}
