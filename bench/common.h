/* What the benchmarks' engines share. */
#include <plait.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static plait_runtime *rt;

static inline void die(const plait_error *error, void *user) {
    fprintf(stderr, "%s:%u: %s\n", error->file, error->line, error->message);
    exit(1);
}

static inline void check(plait_status status) {
    if (status != PLAIT_OK) die(plait_last_error(rt), NULL);
}

/* Replaces `rt` with a runtime in which any fault ends the benchmark. */
static inline void new_runtime(void) {
    plait_free(rt);
    rt = plait_new();
    check(plait_set_error_handler(rt, die, NULL));
}

static inline void load_text(const char *file_name, const char *text) {
    check(plait_load_source(rt, file_name, text, strlen(text)));
}

/* One of three things, by the extension of a language's files. */
static inline const char *pick(const char *extension, const char *cs, const char *lua, const char *snk) {
    if (!strcmp(extension, "cs")) return cs;
    if (!strcmp(extension, "lua")) return lua;
    return snk;
}

static inline double now_us(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec * 1e6 + (double)t.tv_nsec / 1e3;
}

static inline double timed_frame_us(float dt, uint32_t budget_us) {
    const double start = now_us();
    check(plait_update(rt, dt, budget_us));
    return now_us() - start;
}

static inline int ascending(const void *a, const void *b) {
    const double x = *(const double *)a;
    const double y = *(const double *)b;
    return (x > y) - (x < y);
}

/* This leaves the samples sorted. */
static inline double percentile(double *samples, size_t count, int percent) {
    qsort(samples, count, sizeof *samples, ascending);
    return samples[(count - 1) * (size_t)percent / 100];
}

static inline double resident_mib(void) {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file) exit(1);
    const int fields = fscanf(file, "%*d %ld", &pages);
    if (fields != 1) exit(1);
    fclose(file);
    return (double)pages * (double)sysconf(_SC_PAGESIZE) / (1 << 20);
}
