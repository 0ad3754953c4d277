/* What the tests of C#'s guards share: scripts that make mistakes, beside a bystander that must not notice.
 * In scripts/, each line that may be blamed ends in "// here". */
#ifndef GUARDS_H
#define GUARDS_H

#include "harness.h"

enum { BYSTANDER = 1, PATIENCE_MS = 30000 };

static plait_entity last_entity = 100;
static int64_t frames_run;
static int engine_calls;

HOST(nothing) {
    engine_calls++;
}

HOST(destroy) {
    OK(plait_detach(rt, plait_as_entity(args[0]), NULL));
}

static inline void open_scripts(const char *name) {
    OK(plait_bind(rt, "Nothing()", nothing, NULL));
    OK(plait_bind(rt, "Destroy(entity which)", destroy, NULL));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, PATIENCE_MS));
    OK(plait_load(rt, "scripts/Bystander.cs"));
    OK(plait_load(rt, text_of("scripts/%s.cs", name)));
    OK(plait_attach(rt, BYSTANDER, "Bystander"));
}

/* One frame, which the bystander must not miss. */
static inline void next_frame(void) {
    frames(1);
    frames_run++;
    CHECK(int_field(BYSTANDER, "Bystander", "frames") == frames_run);
}

static int frames_waited;

/* The first frames do not sleep, so that a slow leak gets on. */
static inline void wait_a_frame(void) {
    const int quick_frames = 3000;
    CHECK(frames_waited < quick_frames + PATIENCE_MS);
    next_frame();
    if (frames_waited > quick_frames) sleep_ms(1);
    frames_waited++;
}

/* Runs frames until the condition holds, and fails if that takes too long. */
#define RUN_UNTIL(condition)                                                                                 \
    do {                                                                                                     \
        frames_waited = 0;                                                                                   \
        while (!(condition))                                                                                 \
            wait_a_frame();                                                                                  \
    } while (0)

/* Attaches the script to a new entity. */
static inline plait_entity attach(const char *script) {
    fprintf(stderr, "%s\n", script);
    last_entity++;
    OK(plait_attach(rt, last_entity, script));
    return last_entity;
}

/* An instance of the script gives one error with its place, and the frames go on. It stays attached. */
static inline plait_entity faults(const char *script, plait_status status, const char *text) {
    plait_entity entity = attach(script);
    RUN_UNTIL(errors.count);
    for (int i = 0; i < 3; i++)
        next_frame();
    CHECK(errors.entity == entity && !strcmp(errors.script, script));
    check_place(errors.file, errors.line);
    REPORTED(status, text);
    return entity;
}

static inline void check_last_place(void) {
    check_place(plait_last_error(rt)->file, plait_last_error(rt)->line);
}

static inline void call(const char *function) {
    OK(plait_call(rt, function, NULL, 0, NULL));
}

static inline void call_method(plait_entity entity, const char *method, plait_value value) {
    OK(plait_call_method(rt, entity, method, &value, 1, NULL));
}

static inline plait_entity times_out(const char *script) {
    return faults(script, PLAIT_ERR_TIMEOUT, "time limit");
}

static inline void throws(const char *script, const char *text) {
    const plait_entity entity = faults(script, PLAIT_ERR_SCRIPT, text);
    OK(plait_detach(rt, entity, NULL));
}

#endif
