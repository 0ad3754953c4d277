/* Assertions, and the record of errors and output that they look at. Include harness.h instead. */
#ifndef HARNESS_CHECKS_H
#define HARNESS_CHECKS_H

#include <plait.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The runtime under test. */
static plait_runtime *rt;

/* What scripts have printed, and what has been logged as a warning or an error. Each line ends in \n. */
static char output[1 << 16];
static char warnings[1 << 14];

/* How many errors have reached the error handler and are not yet claimed, and a copy of the last one. */
static struct {
    int count;
    plait_status status;
    plait_entity entity;
    uint32_t line, column;
    char file[512], script[256], message[2048], traceback[4096];
} errors;

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

#define OK(call) CHECK((call) == PLAIT_OK)

/* The call gives this status, and its message holds this text. */
#define FAILS(call, status, text) CHECK((call) == (status) && strstr(plait_last_error(rt)->message, text))

/* Exactly one error has reached the handler, with this status and text. That claims it. Its place stays in
 * `errors`, for further checks. */
#define REPORTED(expected_status, text)                                                                      \
    do {                                                                                                     \
        CHECK(errors.count == 1);                                                                            \
        CHECK(errors.status == (expected_status));                                                           \
        CHECK(strstr(errors.message, text));                                                                 \
        errors.count = 0;                                                                                    \
    } while (0)

/* Scripts have printed exactly this since the last PRINTED. */
#define PRINTED(text)                                                                                        \
    do {                                                                                                     \
        CHECK(!strcmp(output, text));                                                                        \
        output[0] = 0;                                                                                       \
    } while (0)

/* Ends the process, after printing all that may explain why. */
static inline void fail(const char *file, int line, const char *condition) {
    const plait_error *last = plait_last_error(rt);
    fprintf(stderr, "%s:%d: %s\n", file, line, condition);
    fprintf(stderr, "  last error: %s %s:%u: %s\n", plait_status_name(last->status), last->file, last->line,
            last->message);
    fprintf(stderr, "  handler (%d): %s %s:%u: %s\n", errors.count, plait_status_name(errors.status),
            errors.file, errors.line, errors.message);
    fprintf(stderr, "  warnings: %s\n  output: %s\n", warnings, output);
    _exit(1);
}

static inline void record_error(const plait_error *error, void *user) {
    errors.count++;
    errors.status = error->status;
    errors.entity = error->entity;
    errors.line = error->line;
    errors.column = error->column;
    snprintf(errors.file, sizeof errors.file, "%s", error->file);
    snprintf(errors.script, sizeof errors.script, "%s", error->script);
    snprintf(errors.message, sizeof errors.message, "%s", error->message);
    snprintf(errors.traceback, sizeof errors.traceback, "%s", error->traceback);
}

static inline void append_line(char *buffer, size_t size, const char *line) {
    const size_t used = strlen(buffer);
    snprintf(buffer + used, size - used, "%s\n", line);
}

static inline void record_output(plait_log_level level, const char *message, void *user) {
    if (level == PLAIT_LOG_INFO)
        append_line(output, sizeof output, message);
    else if (level != PLAIT_LOG_DEBUG)
        append_line(warnings, sizeof warnings, message);
}

#endif
