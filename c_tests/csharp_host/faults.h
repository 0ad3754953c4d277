/* Running scripts until one fails. In scripts/, each line that may be blamed ends in "// here". */
#ifndef FAULTS_H
#define FAULTS_H

#include "harness.h"

#define EACH(name, ...)                                                                                      \
    for (const char *const *name = (const char *const[]){__VA_ARGS__, NULL}; *name; name++)

static plait_entity next_entity = 1;

/* Gives the first of `count` entities in a row. */
static inline plait_entity attach_many(const char *script, int count) {
    fprintf(stderr, "%s\n", script);
    for (int i = 0; i < count; i++)
        OK(plait_attach(rt, next_entity++, script));
    return next_entity - (plait_entity)count;
}

static inline void detach_many(plait_entity first, int count) {
    for (int i = 0; i < count; i++)
        OK(plait_detach(rt, first + (plait_entity)i, NULL));
}

static inline void add_if_disabled(const plait_script_info *script, void *count) {
    *(int *)count += script->disabled;
}

static inline int disabled_among(plait_entity first, int count) {
    int disabled = 0;
    for (int i = 0; i < count; i++)
        OK(plait_list_attached(rt, first + (plait_entity)i, add_if_disabled, &disabled));
    return disabled;
}

static inline void check_place(const char *file_name, uint32_t line) {
    char text[512] = "";
    FILE *file = fopen(file_name, "r");
    CHECK(file && line > 0);
    while (line--)
        CHECK(fgets(text, sizeof text, file));
    CHECK(strstr(text, "// here"));
    fclose(file);
}

/* The script gives one error with its place, and no other follows. */
static inline void expect_fault(const char *script, plait_status status, const char *text) {
    for (int frame = 0; !errors.count; frame++) {
        CHECK(frame < 100000);
        frames(1);
    }
    frames(5);
    CHECK(!strcmp(errors.script, script));
    check_place(errors.file, errors.line);
    REPORTED(status, text);
}

#endif
