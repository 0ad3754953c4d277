/* An engine that declares one of everything, and helpers for editing C# under it. */
#ifndef ENGINE_H
#define ENGINE_H

#include "harness.h"

#include <stddef.h>

/* An id that needs all 64 bits. */
#define UUID UINT64_C(0xF000000000000001)

typedef struct {
    bool on;
    int8_t i8;
    uint8_t u8;
    int16_t i16;
    uint16_t u16;
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
    plait_vec2 size;
    plait_vec3 position;
    plait_vec4 colour;
    plait_quat rotation;
    plait_entity target;
    uint64_t mesh;
    int32_t serial;
} Body;

/* Entities 0 to 3 have a Body, unless it has been taken away. */
static Body places[2][4];
static Body *bodies = places[0];
static plait_entity bodiless = PLAIT_NO_ENTITY;
static char label[64];
static plait_callable kept;

static void *get_body(plait_entity id, void *user) {
    return id < 4 && id != bodiless ? &bodies[id] : NULL;
}

/* Moves the storage, and spoils the old place so that a stale address shows. */
static inline void relocate(void) {
    Body *old = bodies;
    bodies = old == places[0] ? places[1] : places[0];
    memcpy(bodies, old, sizeof places[0]);
    memset(old, 0x7f, sizeof places[0]);
}

HOST(echo) {
    for (size_t i = 0; i < count; i++)
        plait_return(context, args[i]);
}

HOST(gather) {
    plait_return(context, plait_list(args, count));
}

HOST(say_nothing) {}

HOST(refuse) {
    plait_raise(context, "not today");
}

HOST(wind) {
    relocate();
    plait_return(context, plait_vector((plait_vec3){1, 0, 0}));
}

HOST(take_body) {
    bodiless = plait_as_entity(args[0]);
}

HOST(get_label) {
    plait_return(context, plait_string(label));
}

HOST(set_label) {
    snprintf(label, sizeof label, "%s", plait_as_string(args[1]));
}

HOST(get_mass) {
    plait_return(context, plait_float(10.0 + (double)plait_as_entity(args[0])));
}

HOST(keep) {
    kept = plait_as_callable(args[0]);
    OK(plait_retain(rt, kept));
}

HOST(push) {
    Body *body = get_body(plait_as_entity(args[0]), NULL);
    body->size = plait_as_vector2(args[1]);
    body->on = plait_as_bool(args[2]);
}

/* Reads its arguments only after a script has made host calls of its own. */
HOST(nest) {
    plait_value inner = result_of("Calls.Inner", NULL, 0);
    plait_return(context, plait_int(plait_as_int(args[0]) * 100 + plait_as_int(inner)));
}

/* A first call compiles code, which on a loaded machine can take longer than the default limit. */
static inline void lift_time_limit(void) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
}

#define FIELD(name, type, member) {name, PLAIT_FIELD_##type, offsetof(Body, member)}

static inline void declare_components(void) {
    const plait_field fields[] = {FIELD("On", BOOL, on),
                                  FIELD("I8", I8, i8),
                                  FIELD("U8", U8, u8),
                                  FIELD("I16", I16, i16),
                                  FIELD("U16", U16, u16),
                                  FIELD("I32", I32, i32),
                                  FIELD("U32", U32, u32),
                                  FIELD("I64", I64, i64),
                                  FIELD("U64", U64, u64),
                                  FIELD("F32", F32, f32),
                                  FIELD("F64", F64, f64),
                                  FIELD("Size", VEC2, size),
                                  FIELD("Position", VEC3, position),
                                  FIELD("Colour", VEC4, colour),
                                  FIELD("Rotation", QUAT, rotation),
                                  FIELD("Target", ENTITY, target),
                                  FIELD("Mesh", HANDLE, mesh),
                                  FIELD("Serial", I32, serial)};

    const plait_field tag = FIELD("Tag", I32, i32);
    OK(plait_bind_component(rt, "Body", fields, COUNT(fields), get_body, NULL));
    OK(plait_bind_component(rt, "Tag", &tag, 1, get_body, NULL));
    OK(plait_set_read_only(rt, "Body.Serial"));
    OK(plait_bind_property(rt, "Body.Label: string", get_label, set_label, NULL));
    OK(plait_bind_property(rt, "Body.Mass: float", get_mass, NULL, NULL));
}

static inline void declare_functions(void) {
    const struct {
        const char *declaration;
        plait_function function;
    } functions[] = {
        {"Echo.Plain(bool a, int b, float c, entity d, handle e) -> (bool, int, float, entity, handle)",
         echo},
        {"Echo.Vectors(vec2 a, vec3 b, vec4 c, quat d) -> (vec2, vec3, vec4, quat)", echo},
        {"Echo.Text(string text) -> string", echo},
        {"Echo.List(list items) -> list", echo},
        {"Echo.Map(map pairs) -> map", echo},
        {"Echo.Any(any value) -> any", echo},
        {"Echo.Key(Key key = Escape) -> Key", echo},
        {"Echo.Code(Key key) -> int", echo},
        {"Echo.Function(function callback) -> function", echo},
        {"Echo.Widened(int number) -> float", echo},
        {"Echo.Mistyped(vec2 size) -> int", echo},
        {"Echo.Silent() -> int", say_nothing},
        {"Echo.Defaults(int a, float b = 0.5, string c = \"\\\"好\", vec2 d = vec2(1, 2)) -> list", gather},
        {"Echo.Rest(string first, any... rest) -> list", gather},
        {"Echo.Echo(int number) -> int", echo},
        {"Game.Refuse()", refuse},
        {"Game.Wind() -> vec3", wind},
        {"Game.TakeBody(entity from)", take_body},
        {"Game.Keep(function callback)", keep},
        {"Game.Nest(int number) -> int", nest},
        {"Game.Audio.Volume(float level) -> float", echo},
        {"lock.params(int ref) -> int", echo},
        {"Bare(int number) -> int", echo},
        {"Body:Push(vec2 impulse, bool wake = true)", push}};

    for (size_t i = 0; i < COUNT(functions); i++)
        OK(plait_bind(rt, functions[i].declaration, functions[i].function, NULL));
}

static inline void declare(void) {
    const plait_enum_member keys[] = {{"Space", 32}, {"Bang", 33}, {"Escape", 256}, {"default", -1}};
    lift_time_limit();
    OK(plait_bind_enum(rt, "Key", keys, COUNT(keys)));
    declare_components();
    declare_functions();
    OK(plait_bind_constant(rt, "Game.Players", plait_int(4)));
    OK(plait_bind_constant(rt, "Game.Title", plait_string("a \"好\" game")));
    OK(plait_bind_constant(rt, "Game.Gravity", plait_vector((plait_vec3){0, -9.5f, 0})));
    OK(plait_set_doc(rt, "Game.Wind", "Blows <hard> & far.\n*/ class Broken {"));
    OK(plait_set_doc(rt, "Body.Position", "In metres."));
}

/* ---- files ---- */

/* Copies a file into the scratch folder. */
static inline const char *copy_in(const char *path, const char *name) {
    size_t length;
    const char *bytes = read_file(path, &length);
    return write_bytes(name, bytes, length);
}

/* Replaces the first `before` in a file of the scratch folder. */
static inline void edit(const char *name, const char *before, const char *after) {
    static char edited[1 << 16];
    const char *text = read_file(path_of(name), NULL);
    const char *found = strstr(text, before);
    CHECK(found);
    snprintf(edited, sizeof edited, "%.*s%s%s", (int)(found - text), text, after, found + strlen(before));
    write_file(name, edited);
}

/* The number of the first line of a file that holds `text`. */
static inline uint32_t line_of(const char *path, const char *text) {
    return line_in(read_file(path, NULL), text);
}

/* ---- scripts ---- */

/* Declares the engine, and loads a script of scripts/ with Expect.cs, from copies in the scratch folder. */
static inline void open_scripts(const char *name) {
    declare();
    copy_in("scripts/Expect.cs", "Expect.cs");
    copy_in(text_of("scripts/%s", name), name);
    OK(plait_load(rt, path_of("")));
}

/* Runs a static method that checks things by itself. */
#define PASSES(function) OK(plait_call(rt, function, NULL, 0, NULL))

/* What a reload got wrong about lifetimes shows only once the collector has run. */
static inline void reload_and_collect(void) {
    OK(plait_reload(rt));
    PASSES("Expect.Collect");
}

#endif
