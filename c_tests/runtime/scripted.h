/* For cases whose scripts are in the folder scripts/, as one file for each language. */
#ifndef SCRIPTED_H
#define SCRIPTED_H

#include "languages.h"

/* The text lives until the next call. */
static inline const char *source_of(const char *stem) {
    static char source[1 << 14];
    FILE *file = fopen(text_of("scripts/%s", file_of(stem)), "rb");
    CHECK(file);
    const size_t length = fread(source, 1, sizeof source - 1, file);
    CHECK(feof(file));
    fclose(file);
    source[length] = 0;
    return source;
}

static inline void load_script(const char *stem) {
    load(file_of(stem), source_of(stem));
}

/* Loads the script again, with the first `old` in its file replaced. */
static inline plait_status edit_script(const char *stem, const char *old, const char *replacement) {
    static char edited[1 << 15];
    const char *source = source_of(stem);
    const char *found = strstr(source, old);
    CHECK(found);
    snprintf(edited, sizeof edited, "%.*s%s%s", (int)(found - source), source, replacement,
             found + strlen(old));
    return try_load(file_of(stem), edited);
}

/* `Test.Note(entity, text, number)` adds "ENTITY text NUMBER\n" to what PRINTED checks. */
HOST(note_number) {
    const int entity = (int)plait_as_entity(args[0]);
    const char *number = plait_type_of(args[2]) == PLAIT_NIL ? "" : text_of(" %g", plait_as_float(args[2]));
    record_output(PLAIT_LOG_INFO, text_of("%d %s%s", entity, plait_as_string(args[1]), number), NULL);
}

/* `Test.Check(condition)` fails the script at its line. */
HOST(check_condition) {
    if (!plait_as_bool(args[0])) plait_raise(context, "the check failed");
}

HOST(fail_script) {
    plait_raise(context, "on purpose");
}

HOST(detach_entity) {
    OK(plait_detach(rt, plait_as_entity(args[0]), NULL));
}

static inline void bind_test_functions(void) {
    OK(plait_bind(rt, "Test.Note(entity who, string what, any number = null)", note_number, NULL));
    OK(plait_bind(rt, "Test.Check(bool condition)", check_condition, NULL));
    OK(plait_bind(rt, "Test.Fail()", fail_script, NULL));
    OK(plait_bind(rt, "Test.Detach(entity who)", detach_entity, NULL));
}

/* Attaches the script to the entities from 1 to `last`. */
static inline void attach_up_to(plait_entity last, const char *script) {
    for (plait_entity entity = 1; entity <= last; entity++)
        OK(plait_attach(rt, entity, script));
}

#define RUN(entity, method) OK(plait_call_method(rt, entity, method, NULL, 0, NULL))

/* The method fails with this text, and the error has a file and a line. */
#define REFUSED(entity, method, text)                                                                        \
    do {                                                                                                     \
        FAILS(plait_call_method(rt, entity, method, NULL, 0, NULL), PLAIT_ERR_SCRIPT, text);                 \
        CHECK(plait_last_error(rt)->file[0] && plait_last_error(rt)->line > 0);                              \
    } while (0)

/* A list of values and its length, for the functions that take both. */
#define ARGS(...) (plait_value[]){__VA_ARGS__}, COUNT(((plait_value[]){__VA_ARGS__}))

static inline plait_instance_state instance_state(plait_entity entity, const char *script) {
    plait_instance_state state;
    OK(plait_get_instance_state(rt, entity, script, &state));
    return state;
}

#endif
