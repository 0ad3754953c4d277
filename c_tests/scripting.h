/* What the Lua and Snake harnesses share: tasks, an engine function that echoes, and a component. */
#include "harness.h"

#include <stdarg.h>
#include <stddef.h>

static plait_results results;

/* Loads the file whose text is printf's. */
static inline plait_status try_format(const char *name, const char *format, ...) {
    char source[8192];
    va_list parts;
    va_start(parts, format);
    CHECK((size_t)vsnprintf(source, sizeof source, format, parts) < sizeof source);
    va_end(parts);
    return try_load(name, source);
}

static inline int64_t int_field(plait_entity entity, const char *script, const char *field) {
    const plait_value value = field_of(entity, script, field);
    CHECK(plait_type_of(value) == PLAIT_INT);
    return plait_as_int(value);
}

/* Only a script that is meant to run out of time has a limit, so that a slow machine fails no test. */
static inline void limit_for(plait_status status) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, status == PLAIT_ERR_TIMEOUT ? 100 : 0));
}

static inline uint64_t memory_of(plait_language language) {
    uint64_t bytes;
    OK(plait_get_memory(rt, language, &bytes));
    return bytes;
}

/* An error handler that clears the bool at `user`. */
static inline void expect_memory_errors(const plait_error *error, void *user) {
    if (error->status != PLAIT_ERR_MEMORY) record_error(error, NULL);
    CHECK(errors.count == 0);
    *(bool *)user = false;
}

static inline void on_a_stack_of(size_t bytes, void *(*run)(void *)) {
    pthread_t thread;
    pthread_attr_t attributes;
    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, bytes));
    CHECK(!pthread_create(&thread, &attributes, run, NULL) && !pthread_join(thread, NULL));
    pthread_attr_destroy(&attributes);
}

/* ---- tasks ---- */

static inline plait_task_state state_of(plait_task task) {
    plait_task_state state;
    OK(plait_task_get_state(rt, task, &state));
    return state;
}

/* Frames in which no game time passes, until the task has stopped being ready. */
static inline plait_task_state settle(plait_task task) {
    while (state_of(task) == PLAIT_TASK_READY)
        OK(plait_update(rt, 0, 200));
    return state_of(task);
}

/* Frames with time for every task to reach its next wait. */
static inline void whole_frames(int count) {
    while (count--)
        OK(plait_update(rt, DT, 100000000));
}

static inline plait_task start(const char *function) {
    plait_task task;
    OK(plait_start(rt, function, NULL, 0, 0, &task));
    return task;
}

/* ---- functions of the engine ---- */

static inline void echo(plait_context *context, const plait_value *args, size_t count, void *user) {
    for (size_t i = 0; i < count; i++)
        plait_return(context, args[i]);
}

static inline void bind_echo(const char *declaration) {
    OK(plait_bind(rt, declaration, echo, NULL));
}

/* Echo.Of_bool, Echo.Of_int and so on. */
static inline void bind_an_echo_of_each_type(void) {
    const char *types[] = {"bool", "int",    "float",  "string", "vec2", "vec3",     "vec4",
                           "quat", "entity", "handle", "list",   "map",  "function", "any"};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        char declaration[64];
        snprintf(declaration, sizeof declaration, "Echo.Of_%s(%s value) -> %s", types[i], types[i], types[i]);
        bind_echo(declaration);
    }
}

static inline void count_arguments(plait_context *context, const plait_value *args, size_t count,
                                   void *user) {
    plait_return(context, plait_int((int64_t)count));
}

static inline void refuse(plait_context *context, const plait_value *args, size_t count, void *user) {
    plait_raise(context, "100% refused");
}

static inline void detach(plait_context *context, const plait_value *args, size_t count, void *user) {
    OK(plait_detach(rt, plait_as_entity(args[0]), NULL));
}

/* Calls the script function that `user` names. */
static inline void call_back(plait_context *context, const plait_value *args, size_t count, void *user) {
    if (plait_call(rt, user, NULL, 0, NULL)) plait_raise(context, plait_last_error(rt)->message);
}

static plait_callable kept;

static inline void keep(plait_context *context, const plait_value *args, size_t count, void *user) {
    OK(plait_retain(rt, kept = plait_as_callable(args[0])));
}

/* ---- a component, which only entity 1 has ---- */

#pragma pack(push, 1)
typedef struct {
    bool awake;
    uint8_t team;
    int32_t layer;
    float mass;
    double age;
    float size[2];
    plait_vec3 position;
    float rotation[4];
    uint64_t owner;
} Body;
#pragma pack(pop)

static Body first_body, *body = &first_body;
static char label[32];

static inline void *get_body(plait_entity id, void *user) {
    return id == 1 ? body : NULL;
}

static inline void get_label(plait_context *context, const plait_value *args, size_t count, void *user) {
    plait_return(context, plait_string(label));
}

static inline void set_label(plait_context *context, const plait_value *args, size_t count, void *user) {
    snprintf(label, sizeof label, "%s", plait_as_string(args[1]));
}

static inline void bind_body(void) {
    const plait_field fields[] = {{"Awake", PLAIT_FIELD_BOOL, offsetof(Body, awake)},
                                  {"Team", PLAIT_FIELD_U8, offsetof(Body, team)},
                                  {"Layer", PLAIT_FIELD_I32, offsetof(Body, layer)},
                                  {"Mass", PLAIT_FIELD_F32, offsetof(Body, mass)},
                                  {"end", PLAIT_FIELD_F64, offsetof(Body, age)},
                                  {"Size", PLAIT_FIELD_VEC2, offsetof(Body, size)},
                                  {"Position", PLAIT_FIELD_VEC3, offsetof(Body, position)},
                                  {"Rotation", PLAIT_FIELD_QUAT, offsetof(Body, rotation)},
                                  {"Owner", PLAIT_FIELD_ENTITY, offsetof(Body, owner)}};
    OK(plait_bind_component(rt, "Body", fields, 9, get_body, NULL));
    OK(plait_bind_property(rt, "Body.Label: string", get_label, set_label, NULL));
    bind_echo("Body:Push(vec2 impulse, bool wake = true) -> (entity, vec2, bool)");
}

/* Both languages' tests write these values. */
static inline void check_body_was_written(void) {
    CHECK(body->awake && body->team == 200 && body->layer == -7 && body->mass == 0.5f && body->age == 0.1);
    CHECK(body->size[1] == 2 && body->position.z == 5 && body->rotation[1] == 1 &&
          body->owner == PLAIT_NO_ENTITY);
    CHECK(!strcmp(label, "门"));
}

/* ---- reload ---- */

/* The script C, whose field `n` counts frames, is deleted, comes back, moves to another folder, and is loaded
 * afresh. */
static inline void check_a_file_that_goes_and_comes_back(const char *first, const char *second,
                                                         const char *source) {
    write_file(first, source);
    write_file("two/notes.txt", "");
    OK(plait_load(rt, path_of("one")));
    OK(plait_load(rt, path_of("two")));
    OK(plait_attach(rt, 1, "C"));
    frames(2);
    CHECK(!remove(path_of(first)));
    OK(plait_reload(rt));
    frames(2);
    REPORTED(PLAIT_ERR_NOT_FOUND, "its file is gone");
    write_file(first, source);
    OK(plait_reload(rt));
    frames(1);
    CHECK(int_field(1, "C", "n") == 3 && !rename(path_of(first), path_of(second)));
    OK(plait_reload(rt));
    frames(1);
    CHECK(int_field(1, "C", "n") == 4);

    OK(plait_unload(rt, "C"));
    OK(plait_load(rt, path_of(second)));
    OK(plait_attach(rt, 1, "C"));
    frames(1);
    CHECK(int_field(1, "C", "n") == 1);
}

/* ---- the inspector ---- */

/* Prints name and type, and counts in `user` the fields described as a turret's rate is. */
static inline void describe_field(const plait_field_info *field, void *user) {
    sprintf(output + strlen(output), "%s:%s ", field->name, field->type);
    if (field->has_range)
        CHECK(field->maximum == 10 && !strcmp(field->tooltip, "每秒") &&
              plait_as_float(field->default_value) == 2.5),
            ++*(int *)user;
}
