/* For cases that say the same in C#, Lua and Snake, and run in the one that the harness's argument names. */
#ifndef LANGUAGES_H
#define LANGUAGES_H

#include "harness.h"

#define IN(language) (!strcmp(argument, #language))
#define PICK(cs, lua_, snk) (IN(csharp) ? (cs) : IN(lua) ? (lua_) : (snk))
#define SCRIPT(stem, cs, lua, snk) load(file_of(stem), PICK(cs, lua, snk))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define HOST(name) static void name(plait_context *context, const plait_value *args, size_t count, void *user)

/* As printf, into one of eight buffers that take turns. */
#define text_of(...) format_into(next_buffer(), __VA_ARGS__)
#define format_into(buffer, ...)                                                                             \
    ({                                                                                                       \
        char *into = (buffer);                                                                               \
        snprintf(into, 8192, __VA_ARGS__);                                                                   \
        (const char *)into;                                                                                  \
    })

static inline char *next_buffer(void) {
    static _Thread_local char buffers[8][8192];
    static _Thread_local unsigned next;
    return buffers[next++ % 8];
}

static inline const char *file_of(const char *stem) {
    return text_of("%s.%s", stem, PICK("cs", "lua", "snk"));
}

static inline plait_value method_result(plait_entity entity, const char *method) {
    plait_results results;
    OK(plait_call_method(rt, entity, method, NULL, 0, &results));
    CHECK(results.count == 1);
    return results.values[0];
}

static inline int64_t int_field(plait_entity entity, const char *script, const char *field) {
    return plait_as_int(field_of(entity, script, field));
}

static inline plait_task_state state_of(plait_task task) {
    plait_task_state state;
    OK(plait_task_get_state(rt, task, &state));
    return state;
}

static inline void add_if_disabled(const plait_script_info *script, void *count) {
    *(int *)count += script->disabled;
}

/* How many instances are disabled, on `count` entities from `first` on. */
static inline int count_disabled(plait_entity first, int count) {
    int disabled = 0;
    for (int i = 0; i < count; i++)
        OK(plait_list_attached(rt, first + i, add_if_disabled, &disabled));
    return disabled;
}

/* A script with one field, `ticks`, which counts its frames. */
static inline const char *ticker_source(void) {
    return PICK(
        "public class Ticker : Plait.Entity { public int ticks; void OnUpdate(float dt) { ticks++; } }",
        "return { ticks = 0, OnUpdate = function(self) self.ticks = self.ticks + 1 end }",
        "var ticks = 0; func OnUpdate(dt) { ticks++; }");
}

/* `Game.Note(entity, text)` adds "ENTITY text\n" to what PRINTED checks. */
static inline void note(plait_context *context, const plait_value *args, size_t count, void *user) {
    record_output(PLAIT_LOG_INFO, text_of("%d %s", (int)plait_as_entity(args[0]), plait_as_string(args[1])),
                  NULL);
}

static inline void bind_note(void) {
    OK(plait_bind(rt, "Game.Note(entity who, string what)", note, NULL));
}

#endif
