/* The world and the clock that the benchmarks of frames and of crossings share.
 *
 * Each scene is one script on every entity:
 *   Tick   adds dt to a field: the cost of dispatch alone
 *   Move   reads and writes Transform.Position
 *   Ask    calls the host function Game.Add four times
 *   Cast   calls Game.Cast four times, and reads a field of the struct that it returns
 *   Grow   calls a method of an engine object four times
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

typedef struct {
    Vec3 point, normal;
    float distance;
} Hit;

typedef struct {
    int64_t width;
} Texture;

static Transform transforms[ENTITIES];
static int64_t host_calls;

static inline Hit cast_ray(float distance) {
    host_calls++;
    return (Hit){{distance, 0, 0}, {0, 1, 0}, distance};
}

static inline Texture *shared_texture(void) {
    static Texture texture;
    return &texture;
}

static inline void grow_texture(Texture *grown, int64_t amount) {
    host_calls++;
    grown->width += amount;
}

static double now_ns(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec * 1e9 + (double)t.tv_nsec;
}

static int by_value(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* The nanoseconds for each entity in the median frame. */
static double median_ns(void (*frame)(void)) {
    double samples[TIMED_FRAMES];
    for (int i = 0; i < WARM_FRAMES; i++)
        frame();
    for (int i = 0; i < TIMED_FRAMES; i++) {
        double start = now_ns();
        frame();
        samples[i] = (now_ns() - start) / ENTITIES;
    }

    qsort(samples, TIMED_FRAMES, sizeof *samples, by_value);
    return samples[TIMED_FRAMES / 2];
}

/* Prints that, and then two figures that show the work was done. */
static inline void measure(void (*frame)(void)) {
    const double median = median_ns(frame);
    double moved = 0;
    for (int i = 0; i < ENTITIES; i++)
        moved += transforms[i].position.x;
    printf("%.2f moved=%.1f calls=%lld\n", median, moved, (long long)host_calls);
}
