/* Running scripts until one fails. In scripts/, each line that may be blamed ends in "// here". */
#ifndef FAULTS_H
#define FAULTS_H

#include "harness.h"

static plait_entity next_entity = 1;

/* Gives the first of `count` entities in a row. */
static inline plait_entity attach_many(const char *script, int count) {
    fprintf(stderr, "%s\n", script);
    const plait_entity first = next_entity;
    next_entity += (plait_entity)count;
    for (plait_entity entity = first; entity < next_entity; entity++)
        OK(plait_attach(rt, entity, script));
    return first;
}

static inline void detach_many(plait_entity first, int count) {
    for (int i = 0; i < count; i++)
        OK(plait_detach(rt, first + (plait_entity)i, NULL));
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
