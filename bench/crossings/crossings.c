/* The ways to cross between the engine and a script, with Plait's default limits on.
 *
 * usage: crossings SCRIPT_FILE          the calls of the script Tick, each of which adds to a field
 *        crossings SCRIPT_FILE SCENE    the scene Cast or Grow, as a peer runs it
 */
#include <stddef.h>

#include "../common.h"
#include "../frame/world.h"

static plait_type_id hit_type, texture_type;
static plait_method on_hit;
static plait_value amount;

static plait_entity entities[ENTITIES];
static Hit hits[ENTITIES];
static plait_value hit_values[ENTITIES];

static void cast(plait_context *context, const plait_value *args, size_t count, void *user) {
    const Hit hit = cast_ray((float)plait_as_float(args[0]));
    plait_return(context, plait_struct(hit_type, &hit));
}

static void load_texture(plait_context *context, const plait_value *args, size_t count, void *user) {
    plait_value object;
    check(plait_wrap_object(rt, texture_type, shared_texture(), NULL, NULL, &object));
    plait_return(context, object);
}

static void grow(plait_context *context, const plait_value *args, size_t count, void *user) {
    grow_texture(plait_as_object(args[0]), plait_as_int(args[1]));
}

static void declare(void) {
    const plait_member members[] = {
        {"Point", "vec3", offsetof(Hit, point)},
        {"Normal", "vec3", offsetof(Hit, normal)},
        {"Distance", "f32", offsetof(Hit, distance)},
    };
    check(plait_bind_struct(rt, "Hit", members, 3, sizeof(Hit), &hit_type));
    check(plait_bind_class(rt, "Texture", NULL, &texture_type));
    check(plait_bind(rt, "Game.Cast(f32 distance) -> Hit", cast, NULL));
    check(plait_bind(rt, "Game.LoadTexture() -> Texture", load_texture, NULL));
    check(plait_bind(rt, "Texture:Grow(int amount)", grow, NULL));
    check(plait_bind_event(rt, "Game.Shaken(f32 amount)"));
}

static void update(void) {
    check(plait_update(rt, DT, 1000));
}

static void phase(void) {
    check(plait_run_phase(rt, "OnFixedUpdate", &amount, 1));
}

/* An engine has to make the values for each frame's contacts, so that is timed too. */
static void batch(void) {
    for (int i = 0; i < ENTITIES; i++)
        hit_values[i] = plait_struct(hit_type, &hits[i]);
    check(plait_run_batch(rt, "OnContact", entities, ENTITIES, hit_values, 1));
}

static void message(void) {
    for (plait_entity id = 0; id < ENTITIES; id++)
        check(plait_send(rt, id, "OnHit", &amount, 1));
    update();
}

static void event(void) {
    check(plait_emit(rt, "Game.Shaken", &amount, 1));
}

static void prepared_method(void) {
    for (plait_entity id = 0; id < ENTITIES; id++)
        check(plait_invoke_method(rt, id, on_hit, &amount, 1, NULL));
}

static void method(void) {
    for (plait_entity id = 0; id < ENTITIES; id++)
        check(plait_call_method(rt, id, "OnHit", &amount, 1, NULL));
}

static void broadcast(void) {
    check(plait_broadcast(rt, "OnHit", &amount, 1));
    update();
}

static void unheard_broadcast(void) {
    check(plait_broadcast(rt, "OnNothing", &amount, 1));
    update();
}

static void attach_to_all(const char *script) {
    for (plait_entity id = 0; id < ENTITIES; id++) {
        check(plait_detach(rt, id, NULL));
        check(plait_attach(rt, id, script));
    }
}

/* Fails unless the last instance has had this many calls in each frame. */
static void report(const char *name, void (*frame)(void), const char *script, int calls) {
    const plait_entity last = ENTITIES - 1;
    check(plait_set_field(rt, last, script, "elapsed", plait_float(0)));
    printf("%s %.2f\n", name, median_ns(frame));

    plait_value elapsed;
    check(plait_get_field(rt, last, script, "elapsed", &elapsed));
    if (plait_as_float(elapsed) != calls * DT * (WARM_FRAMES + TIMED_FRAMES)) {
        fprintf(stderr, "%s: some calls did not arrive\n", name);
        exit(1);
    }
}

static void report_calls(const char *tick_file) {
    amount = plait_float(DT);
    check(plait_resolve_method(rt, "OnHit", &on_hit));
    for (plait_entity id = 0; id < ENTITIES; id++) {
        entities[id] = id;
        hits[id].distance = DT;
    }
    attach_to_all("Tick");
    report("update", update, "Tick", 1);

    // This script has no OnUpdate, so that a frame only delivers.
    char file[256];
    snprintf(file, sizeof file, "scripts/Target%s", strrchr(tick_file, '.'));
    check(plait_load(rt, file));
    attach_to_all("Target");
    update();
    report("phase", phase, "Target", 1);
    report("batch", batch, "Target", 1);
    report("message", message, "Target", 1);
    report("event", event, "Target", 1);
    report("prepared_method", prepared_method, "Target", 1);
    report("method", method, "Target", 1);
    report("broadcast", broadcast, "Target", 1);
    report("unheard_broadcast", unheard_broadcast, "Target", 0);
}

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    new_runtime();
    declare();
    check(plait_load(rt, argv[1]));
    if (argc == 2) {
        report_calls(argv[1]);
    } else {
        attach_to_all(argv[2]);
        measure(update);
    }
    plait_free(rt);
    return 0;
}
