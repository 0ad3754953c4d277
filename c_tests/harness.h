/* What every harness shares. Include it first, in one file, and write cases:
 *
 *   CASE(adds) { load("A.lua", "return { Add = function(a, b) return a + b end }"); ... }
 *
 * usage: HARNESS CASE [ARGUMENT]. A case gets a fresh `rt` whose errors and output are recorded, and fails if
 * it leaves an error unclaimed. The process has a cap on time and on resident memory.
 */
#ifndef HARNESS_H
#define HARNESS_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <ftw.h>
#include <plait.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == PLAIT_OK)
/* The call gives this status, and its message holds this text. */
#define FAILS(call, status, text) CHECK((call) == (status) && strstr(plait_last_error(rt)->message, text))
/* Exactly one error has reached the handler, with this status and text; `errors` keeps its place. */
#define REPORTED(expected, text)                                                                             \
    (CHECK(errors.count == 1 && errors.status == (expected) && strstr(errors.message, text)),                \
     (void)(errors.count = 0))
/* Scripts have printed exactly this since the last time; each line ends in \n. */
#define PRINTED(text) (CHECK(!strcmp(output, text)), (void)(output[0] = 0))
#define DT 0.25f

#define CASE(name)                                                                                           \
    static void case_##name(void);                                                                           \
    __attribute__((constructor)) static void add_##name(void) {                                              \
        add_case(#name, case_##name);                                                                        \
    }                                                                                                        \
    static void case_##name(void)

static plait_runtime *rt;
static const char *argument = "";
static char output[1 << 16];
static char warnings[1 << 14];
static struct {
    int count;
    plait_status status;
    plait_entity entity;
    uint32_t line, column;
    char file[512], script[256], message[2048], traceback[4096];
} errors;

static inline void fail(const char *file, int line, const char *condition) {
    const plait_error *last = plait_last_error(rt);
    fprintf(
        stderr,
        "%s:%d: %s\n  last error: %s %s:%u: %s\n  handler (%d): %s %s:%u: %s\n  warnings: %s\n  output: %s\n",
        file, line, condition, plait_status_name(last->status), last->file, last->line, last->message,
        errors.count, plait_status_name(errors.status), errors.file, errors.line, errors.message, warnings,
        output);
    _exit(1);
}

static inline void record_error(const plait_error *error, void *user) {
    errors.count++, errors.status = error->status, errors.entity = error->entity;
    errors.line = error->line, errors.column = error->column;
    snprintf(errors.file, sizeof errors.file, "%s", error->file);
    snprintf(errors.script, sizeof errors.script, "%s", error->script);
    snprintf(errors.message, sizeof errors.message, "%s", error->message);
    snprintf(errors.traceback, sizeof errors.traceback, "%s", error->traceback);
}

static inline void record_output(plait_log_level level, const char *message, void *user) {
    char *to = level == PLAIT_LOG_INFO ? output : warnings;
    size_t used = strlen(to), size = level == PLAIT_LOG_INFO ? sizeof output : sizeof warnings;
    if (level != PLAIT_LOG_DEBUG) snprintf(to + used, size - used, "%s\n", message);
}

static inline plait_runtime *new_runtime(void) {
    plait_runtime *made = plait_new();
    CHECK(made);
    OK(plait_set_error_handler(made, record_error, NULL));
    OK(plait_set_log_handler(made, record_output, NULL));
    return made;
}

static inline plait_status try_load(const char *file_name, const char *source) {
    return plait_load_source(rt, file_name, source, strlen(source));
}

#define load(file_name, source) OK(try_load(file_name, source))

static inline void frames(int count) {
    while (count--)
        OK(plait_update(rt, DT, 2000));
}

/* The one result of a call that must work. */
static inline plait_value result_of(const char *function, const plait_value *args, size_t count) {
    plait_results results;
    OK(plait_call(rt, function, args, count, &results));
    CHECK(results.count == 1);
    return results.values[0];
}

static inline plait_value field_of(plait_entity entity, const char *script, const char *field) {
    plait_value value;
    OK(plait_get_field(rt, entity, script, field, &value));
    return value;
}

static inline bool is_text(plait_value value, const char *text) {
    return plait_type_of(value) == PLAIT_STRING && !strcmp(plait_as_string(value), text);
}

static inline void sleep_ms(long milliseconds) {
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&left, &left)) {
    }
}

/* ---- files ---- */

static char scratch_folder[64];

/* A path in a folder of this run's own, whose name has spaces and Chinese in it. The last eight stay good. */
static inline const char *path_of(const char *name) {
    static char paths[8][512];
    static unsigned next;
    char *path = paths[next++ % 8];
    if (!scratch_folder[0]) CHECK(mkdtemp(strcpy(scratch_folder, "/tmp/plait 脚本 XXXXXX")));
    snprintf(path, sizeof paths[0], "%s%s%s", scratch_folder, *name ? "/" : "", name);
    return path;
}

/* Writes a file there, making its folders, and gives its path. */
static inline const char *write_bytes(const char *name, const void *bytes, size_t length) {
    char *path = (char *)path_of(name);
    for (char *slash = path + strlen(scratch_folder); (slash = strchr(slash + 1, '/'));) {
        *slash = 0, mkdir(path, 0777), *slash = '/';
    }
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(bytes, 1, length, file) == length && !fclose(file));
    return path;
}

static inline const char *write_file(const char *name, const char *text) {
    return write_bytes(name, text, strlen(text));
}

static inline int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    return remove(path);
}

/* ---- running a case ---- */

static inline long resident_kib(void) {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (file && fscanf(file, "%*d %ld", &pages) != 1) pages = 0;
    if (file) fclose(file);
    return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

static volatile bool case_is_over;

/* A cap on address space would keep .NET from starting, so this watches resident memory. */
static inline void *cap_memory(void *unused) {
    for (; !case_is_over; sleep_ms(20))
        CHECK(resident_kib() < 4L << 20);
    return NULL;
}

static struct {
    const char *name;
    void (*run)(void);
} cases[256];
static int case_count;

static inline void add_case(const char *name, void (*run)(void)) {
    cases[case_count].name = name, cases[case_count++].run = run;
}

int main(int argc, char **argv) {
    for (int i = 0; argc > 1 && i < case_count; i++) {
        if (strcmp(argv[1], cases[i].name)) continue;
        pthread_t cap;
        alarm(170);
        CHECK(!pthread_create(&cap, NULL, cap_memory, NULL));
        if (argc > 2) argument = argv[2];
        rt = new_runtime();
        cases[i].run();
        plait_free(rt), rt = NULL;
        CHECK(errors.count == 0);
        case_is_over = true, pthread_join(cap, NULL);
        if (scratch_folder[0]) nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
        return 0;
    }
    fprintf(stderr, "usage: %s CASE, which is one of:\n", argv[0]);
    for (int i = 0; i < case_count; i++)
        fprintf(stderr, "  %s\n", cases[i].name);
    return 2;
}

#endif
