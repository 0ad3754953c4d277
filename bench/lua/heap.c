/* The worst of 10,000 frames against the median, with 10,000 entities over a live heap of 100 MiB.
 * Frames are timed in the thread's own processor time, so that other programs do not count.
 * usage: heap NAME 'the body of OnUpdate' */
#define _POSIX_C_SOURCE 200809L
#include <plait.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ENTITIES = 10000, WARM_FRAMES = 100, FRAMES = 10000 };

static const char *const fill_heap =
    "World = {}\n"
    "while collectgarbage('count') < 100 * 1024 do\n"
    "  local zone = {}\n"
    "  for i = 1, 1000 do zone[i] = { id = i, name = 'item ' .. #World .. ' ' .. i, at = vec3(i, 0, 0) } end\n"
    "  World[#World + 1] = zone\n"
    "end\n";

static plait_runtime *rt;
static plait_vec3 positions[ENTITIES];
static double times[FRAMES];

static void fail(const plait_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s\n", error->message);
    exit(1);
}

static void check(plait_status status) {
    if (status != PLAIT_OK) fail(plait_last_error(rt), NULL);
}

static void *get_transform(plait_entity id, void *user) { return (void)user, &positions[id]; }

static double now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
    const plait_field position = {"Position", PLAIT_FIELD_VEC3, 0};
    char script[1024];
    if (argc != 3) return 2;
    snprintf(script, sizeof script,
             "local S = {}\nfunction S:OnCreate() self.t = self:GetComponent('Transform') end\n"
             "function S:OnUpdate(dt) %s end\nreturn S", argv[2]);
    rt = plait_new();
    check(plait_set_error_handler(rt, fail, NULL));
    check(plait_bind_component(rt, "Transform", &position, 1, get_transform, NULL));
    check(plait_load_source(rt, "S.lua", script, strlen(script)));
    check(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    check(plait_lua_run(rt, "fill", fill_heap, strlen(fill_heap), NULL));
    check(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 1000));
    for (plait_entity id = 0; id < ENTITIES; id++) check(plait_attach(rt, id, "S"));

    for (int frame = -WARM_FRAMES; frame < FRAMES; frame++) {
        const double start = now_ms();
        check(plait_update(rt, 1.0f / 60, 1000));
        if (frame >= 0) times[frame] = now_ms() - start;
    }
    qsort(times, FRAMES, sizeof *times, by_value);
    const double median = times[FRAMES / 2], worst = times[FRAMES - 1];
    printf("%-12s median %.2f ms   99.9%% %.2f ms   worst %.2f ms   worst/median %.2f\n", argv[1], median,
           times[FRAMES - FRAMES / 1000], worst, worst / median);
    plait_free(rt);
    return 0;
}
