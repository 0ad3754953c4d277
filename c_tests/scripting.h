/* What the Lua and Snake harnesses share: tasks, an engine function that echoes, and a component. */
#include "harness.h"

#include <stddef.h>

/* What the last call gave, for a case to look at. */
static plait_results results;

/* Loads a file whose text is formatted as printf does. */
static inline plait_status try_format(const char *name, const char *format, ...) {
    char source[8192];
    va_list parts;
    va_start(parts, format);
    const int length = vsnprintf(source, sizeof source, format, parts);
    va_end(parts);
    CHECK((size_t)length < sizeof source);
    return try_load(name, source);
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

/* An error handler that allows only memory errors, and clears the bool at `user`. */
static inline void expect_memory_errors(const plait_error *error, void *user) {
    if (error->status != PLAIT_ERR_MEMORY) record_error(error, NULL);
    CHECK(errors.count == 0);
    *(bool *)user = false;
}

/* ---- tasks ---- */

/* Frames in which no game time passes, until the task has stopped being ready. */
static inline plait_task_state settle(plait_task task) {
    while (state_of(task) == PLAIT_TASK_READY)
        OK(plait_update(rt, 0, 200));
    return state_of(task);
}

static inline plait_task start(const char *function) {
    plait_task task;
    OK(plait_start(rt, function, NULL, 0, 0, &task));
    return task;
}

/* ---- functions of the engine ---- */

HOST(echo) {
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
    for (size_t i = 0; i < COUNT(types); i++) {
        bind_echo(text_of("Echo.Of_%1$s(%1$s value) -> %1$s", types[i]));
    }
}

HOST(count_arguments) {
    plait_return(context, plait_int((int64_t)count));
}

HOST(refuse) {
    plait_raise(context, "100% refused");
}

HOST(detach) {
    OK(plait_detach(rt, plait_as_entity(args[0]), NULL));
}

/* Calls the script function that `user` names. */
HOST(call_back) {
    const plait_status status = plait_call(rt, user, NULL, 0, NULL);
    if (status != PLAIT_OK) plait_raise(context, plait_last_error(rt)->message);
}

/* The function that a script last gave to `keep`. */
static plait_callable kept;

HOST(keep) {
    kept = plait_as_callable(args[0]);
    OK(plait_retain(rt, kept));
}

/* ---- a component, which only entity 1 has ---- */

/* It is packed, so that its fields are not aligned. */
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

static Body first_body;
/* A case moves the component, or takes it away, by changing this. */
static Body *body = &first_body;
static char label[32];

static inline void *get_body(plait_entity id, void *user) {
    return id == 1 ? body : NULL;
}

HOST(get_label) {
    plait_return(context, plait_string(label));
}

HOST(set_label) {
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

    OK(plait_bind_component(rt, "Body", fields, COUNT(fields), get_body, NULL));
    OK(plait_bind_property(rt, "Body.Label: string", get_label, set_label, NULL));
    bind_echo("Body:Push(vec2 impulse, bool wake = true) -> (entity, vec2, bool)");
}

/* Both languages' tests write these values. */
static inline void check_body_was_written(void) {
    CHECK(body->awake);
    CHECK(body->team == 200);
    CHECK(body->layer == -7);
    CHECK(body->mass == 0.5f);
    CHECK(body->age == 0.1);
    CHECK(body->size[1] == 2);
    CHECK(body->position.z == 5);
    CHECK(body->rotation[1] == 1);
    CHECK(body->owner == PLAIT_NO_ENTITY);
    CHECK(!strcmp(label, "门"));
}

/* ---- memory ---- */

/* Whether the script S does all its work in a new runtime with this limit. If not, the cause must be a lack
 * of memory. */
static inline bool works_within(uint64_t limit, const char *file_name, const char *source) {
    /* The handler keeps the address until the runtime is freed. */
    static bool worked;
    renew_runtime();
    worked = true;
    bind_echo("Echo(any value) -> any");
    limit_for(PLAIT_ERR_MEMORY);
    OK(plait_set_error_handler(rt, expect_memory_errors, &worked));
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, limit));

    plait_status status = try_load(file_name, source);
    if (status == PLAIT_OK) status = plait_attach(rt, 1, "S");
    if (status == PLAIT_ERR_MEMORY) return false;
    OK(status);

    whole_frames(2);

    /* An inspector can read the field, however little room is left. */
    field_of(1, "S", "bag");
    return worked;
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
    CHECK(int_field(1, "C", "n") == 3);
    CHECK(!rename(path_of(first), path_of(second)));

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
    if (field->has_range) {
        CHECK(field->maximum == 10);
        CHECK(!strcmp(field->tooltip, "每秒"));
        CHECK(plait_as_float(field->default_value) == 2.5);
        *(int *)user += 1;
    }
}
