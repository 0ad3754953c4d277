/* usage: runtimes SCRIPTS
 * Prints the milliseconds of a Flock frame, the managed bytes of a Steady frame, and the state that the flock
 * ends in. */
#include "../common.h"

enum { ENTITIES = 1000, WARM_FRAMES = 20, FRAMES = 101 };

static plait_vec3 positions[ENTITIES];
static plait_callable ping;

static void *get_transform(plait_entity id, void *user) {
    return &positions[id];
}

static void add(plait_context *context, const plait_value *args, size_t count, void *user) {
    plait_return(context, plait_int(plait_as_int(args[0]) + plait_as_int(args[1])));
}

static void is_down(plait_context *context, const plait_value *args, size_t count, void *user) {
    plait_return(context, plait_bool(true));
}

static void play(plait_context *context, const plait_value *args, size_t count, void *user) {}

static int64_t ask(const char *function) {
    plait_results results;
    check(plait_call(rt, function, NULL, 0, &results));
    return plait_as_int(results.values[0]);
}

/* With a message to each entity, a method call and a function call. */
static void steady_frames(int count) {
    const plait_value damage = plait_int(1);
    for (int frame = 0; frame < count; frame++) {
        check(plait_broadcast(rt, "OnHit", &damage, 1));
        check(plait_call_method(rt, 0, "Health", NULL, 0, NULL));
        check(plait_invoke(rt, ping, &damage, 1, NULL));
        check(plait_update(rt, 0.01f, 100000));
    }
}

int main(int argc, char **argv) {
    const plait_field position = {"Position", PLAIT_FIELD_VEC3, 0};
    const plait_enum_member space = {"Space", 32};
    new_runtime();
    check(plait_bind_component(rt, "Transform", &position, 1, get_transform, NULL));
    check(plait_bind_enum(rt, "Key", &space, 1));
    check(plait_bind(rt, "Game.Add(int a, int b) -> int", add, NULL));
    check(plait_bind(rt, "Game.IsDown(Key key) -> bool", is_down, NULL));
    check(plait_bind(rt, "Game.Play(string sound)", play, NULL));
    check(plait_load(rt, argv[1]));

    double times[FRAMES];
    check(plait_attach(rt, 0, "Flock"));
    for (int frame = 0; frame < WARM_FRAMES; frame++)
        timed_frame_us(0.01f, 1000);
    for (int frame = 0; frame < FRAMES; frame++)
        times[frame] = timed_frame_us(0.01f, 1000) / 1000;
    const int64_t state = ask("Flock.Checksum");
    check(plait_detach(rt, 0, NULL));

    check(plait_resolve(rt, "Steady.Ping", &ping));
    for (plait_entity id = 0; id < ENTITIES; id++)
        check(plait_attach(rt, id, "Steady"));
    ask("Steady.Allocated");
    steady_frames(WARM_FRAMES);
    const int64_t before = ask("Steady.Allocated");
    steady_frames(FRAMES);
    const int64_t allocated = ask("Steady.Allocated") - before;

    const double median = percentile(times, FRAMES, 50);
    printf("%f %f %lld\n", median, (double)allocated / FRAMES, (long long)state);
    return 0;
}
