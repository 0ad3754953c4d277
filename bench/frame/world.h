/* The world and the clock that every frame benchmark shares.
 *
 * Three scenes, each one script on every entity:
 *   Tick   adds dt to a field: the cost of dispatch alone
 *   Move   reads and writes Transform.Position
 *   Ask    calls the host function Game.Add four times
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifndef ENTITIES
#define ENTITIES 10000
#endif
enum { WARM_FRAMES = 30, TIMED_FRAMES = 101 };

#define DT 0.015625f

typedef struct {
    float x, y, z;
} Vec3;

typedef struct {
    Vec3 position;
} Transform;

static Transform transforms[ENTITIES];
static int64_t add_calls;

static double now_ns(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec * 1e9 + (double)t.tv_nsec;
}

static int by_value(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Prints the median frame's nanoseconds per entity, then two figures that show the work was done. */
static void measure(void (*frame)(void)) {
    double samples[TIMED_FRAMES], moved = 0;
    for (int i = 0; i < WARM_FRAMES; i++)
        frame();
    for (int i = 0; i < TIMED_FRAMES; i++) {
        double start = now_ns();
        frame();
        samples[i] = (now_ns() - start) / ENTITIES;
    }

    qsort(samples, TIMED_FRAMES, sizeof *samples, by_value);
    for (int i = 0; i < ENTITIES; i++)
        moved += transforms[i].position.x;
    printf("%.2f moved=%.1f adds=%lld\n", samples[TIMED_FRAMES / 2], moved, (long long)add_calls);
}
