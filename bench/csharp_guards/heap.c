/* The worst of 10,000 frames against the median, with 10,000 entities over a live heap of 100 MiB. Frames are
 * timed by the wall clock, since a collection stops the game's thread while others work. */
#include "../common.h"

enum { ENTITIES = 10000, WARM_FRAMES = 100, FRAMES = 10000 };

static plait_vec3 positions[ENTITIES];
static double times[FRAMES];

static void *get_transform(plait_entity id, void *user) {
    (void)user;
    return &positions[id];
}

static void measure(const char *script) {
    for (plait_entity id = 0; id < ENTITIES; id++)
        check(plait_attach(rt, id, script));
    for (int frame = 0; frame < WARM_FRAMES; frame++)
        timed_frame_us(1.0f / 60, 1000);
    for (int frame = 0; frame < FRAMES; frame++)
        times[frame] = timed_frame_us(1.0f / 60, 1000) / 1e3;

    for (plait_entity id = 0; id < ENTITIES; id++)
        check(plait_detach(rt, id, NULL));
    const double median = percentile(times, FRAMES, 50);
    const double worst = times[FRAMES - 1];
    printf("%-12s median %.2f ms   99.9%% %.2f ms   worst %.2f ms   worst/median %.2f\n", script, median,
           times[FRAMES - FRAMES / 1000], worst, worst / median);
}

int main(void) {
    const plait_field position = {"Position", PLAIT_FIELD_VEC3, 0};
    new_runtime();
    check(plait_bind_component(rt, "Transform", &position, 1, get_transform, NULL));
    check(plait_load(rt, "Crowd.cs"));
    check(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    check(plait_call(rt, "World.Fill", NULL, 0, NULL));
    check(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 1000));
    measure("Vectors");
    measure("Objects");
    plait_free(rt);
    return 0;
}
