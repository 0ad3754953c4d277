/* Short ways to drive `rt`, for calls that must work. Include harness.h instead. */
#ifndef HARNESS_RUNTIME_H
#define HARNESS_RUNTIME_H

#include "checks.h"
#include "text.h"

/* The game time of one frame, in seconds. */
#define DT 0.25f

/* Begins the definition of a host function, for plait_bind. */
#define HOST(name)                                                                                           \
    static inline void name(plait_context *context, const plait_value *args, size_t count, void *user)

/* ---- runtimes ---- */

/* A runtime whose errors and output are recorded. */
static inline plait_runtime *new_runtime(void) {
    plait_runtime *made = plait_new();
    CHECK(made);
    OK(plait_set_error_handler(made, record_error, NULL));
    OK(plait_set_log_handler(made, record_output, NULL));
    return made;
}

static inline void free_runtime(void) {
    plait_free(rt);
    rt = NULL;
}

static inline void renew_runtime(void) {
    free_runtime();
    rt = new_runtime();
}

/* Whether this run of a C# test is the one on Mono, and not the one on .NET. */
static inline bool on_mono(void) {
    return !strcmp(getenv("PLAIT_CSHARP"), "mono");
}

/* ---- scripts ---- */

static inline plait_status try_load(const char *file_name, const char *source) {
    return plait_load_source(rt, file_name, source, strlen(source));
}

#define load(file_name, source) OK(try_load(file_name, source))

/* ---- frames ---- */

/* Frames with a game's usual budget for tasks, so a task may be preempted. */
static inline void frames(int count) {
    const uint32_t budget_us = 2000;
    for (int i = 0; i < count; i++)
        OK(plait_update(rt, DT, budget_us));
}

/* Frames in which every task reaches its next wait, however busy the machine is. */
static inline void whole_frames(int count) {
    const uint32_t budget_us = 100000000;
    for (int i = 0; i < count; i++)
        OK(plait_update(rt, DT, budget_us));
}

/* ---- asking ---- */

/* The one result of a function. */
static inline plait_value result_of(const char *function, const plait_value *args, size_t count) {
    plait_results results;
    OK(plait_call(rt, function, args, count, &results));
    CHECK(results.count == 1);
    return results.values[0];
}

/* The one result of a method that takes no arguments. */
static inline plait_value method_result(plait_entity entity, const char *method) {
    plait_results results;
    OK(plait_call_method(rt, entity, method, NULL, 0, &results));
    CHECK(results.count == 1);
    return results.values[0];
}

static inline plait_value field_of(plait_entity entity, const char *script, const char *field) {
    plait_value value;
    OK(plait_get_field(rt, entity, script, field, &value));
    return value;
}

static inline int64_t int_field(plait_entity entity, const char *script, const char *field) {
    const plait_value value = field_of(entity, script, field);
    CHECK(plait_type_of(value) == PLAIT_INT);
    return plait_as_int(value);
}

static inline bool is_text(plait_value value, const char *text) {
    return plait_type_of(value) == PLAIT_STRING && !strcmp(plait_as_string(value), text);
}

static inline plait_task_state state_of(plait_task task) {
    plait_task_state state;
    OK(plait_task_get_state(rt, task, &state));
    return state;
}

static inline void add_if_disabled(const plait_script_info *script, void *user) {
    int *disabled = (int *)user;
    if (script->disabled) *disabled += 1;
}

/* How many instances are disabled, on `count` entities from `first` on. */
static inline int count_disabled(plait_entity first, int count) {
    int disabled = 0;
    for (int i = 0; i < count; i++)
        OK(plait_list_attached(rt, first + (plait_entity)i, add_if_disabled, &disabled));
    return disabled;
}

#endif
