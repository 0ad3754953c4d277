/* Moves that call scripts: methods, messages, events, functions and tasks. */
#ifndef MOVES_CALLS_H
#define MOVES_CALLS_H

#include "../callbacks.h"

static void call_a_method(void) {
    const plait_value value = any_value();
    const char *method = any_method();
    const plait_entity entity = any_entity();

    plait_results results;
    plait_method prepared;
    if (one_in(2)) {
        if (worked(plait_call_method(rt, entity, method, &value, 1, &results))) read_results(results);
    } else if (worked(plait_resolve_method(rt, method, &prepared))) {
        if (worked(plait_invoke_method(rt, entity, prepared, &value, 1, &results))) read_results(results);
    }
}

static void send_a_message(void) {
    const plait_value value = any_value();
    const bool is_for_all = one_in(4);
    const char *method = any_method();
    if (is_for_all)
        worked(plait_broadcast(rt, method, &value, 1));
    else
        worked(plait_send(rt, any_entity(), method, &value, 1));
}

static void use_an_event(void) {
    const plait_value spot = one_in(10) ? plait_int(1) : any_spot();
    const char *event = one_in(10) ? "Missing" : "Game.Rang";
    plait_subscription *kept = &ONE_OF(game.subscriptions);
    if (one_in(5)) {
        if (*kept) worked(plait_unsubscribe(rt, *kept));
        *kept = 0;
    } else if (!*kept && one_in(4)) {
        worked(plait_subscribe(rt, event, on_event, NULL, kept));
    } else {
        worked(plait_emit(rt, event, &spot, 1));
    }
}

static void call_a_function(void) {
    const plait_value number = plait_int(roll(1000));
    const Name function = joined(any_script(), "Echo");

    plait_results results;
    const plait_status status = plait_call(rt, function.text, &number, 1, &results);
    if (!worked(status)) return;
    CHECK(results.count == 1);
    CHECK(plait_as_int(results.values[0]) == plait_as_int(number));
}

static void use_a_handle(void) {
    const plait_value value = any_value();
    if (one_in(5)) {
        const Name name = joined(any_script(), "Echo");
        plait_callable function;
        const plait_status status = plait_resolve(rt, name.text, &function);
        if (worked(status)) hold(function);
    } else if (one_in(8)) {
        /* It stays on the list, as a stale handle. */
        worked(plait_release(rt, ONE_OF(game.functions)));
    } else {
        const size_t count = roll(2);
        plait_results results;
        const plait_status status = plait_invoke(rt, ONE_OF(game.functions), &value, count, &results);
        if (worked(status)) read_results(results);
    }
}

static void start_a_task(void) {
    const unsigned priority = roll(101);
    const Name function = joined(any_script(), "Errand");

    plait_task task;
    const plait_status status = plait_start(rt, function.text, NULL, 0, priority, &task);
    if (worked(status)) ONE_OF(game.tasks) = task;
}

static void use_a_task(void) {
    plait_task_state state;
    plait_task task = ONE_OF(game.tasks);
    switch (roll(7)) {
    case 0:
        worked(plait_task_pause(rt, task));
        break;
    case 1:
        worked(plait_task_resume(rt, task));
        break;
    case 2:
        worked(plait_task_stop(rt, task));
        break;
    case 3:
        worked(plait_task_set_priority(rt, task, roll(110)));
        break;
    case 4:
        worked(plait_task_get_state(rt, task, &state));
        break;
    case 5:
        worked(plait_list_tasks(rt, visit_task, NULL));
        break;
    default:
        start_a_task();
    }
}

#endif
