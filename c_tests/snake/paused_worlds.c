/* Saved worlds whose tasks the engine has paused in the middle of a statement, with its own values in hand.
 */
#include "game_harness.h"

#include "rollback.h"

typedef struct {
    float distance;
    int32_t tags[2];
} Hit;

static plait_type_id hit_type;
static Hit last_hit;
static Hit nearest[3];
static plait_vec3 path[2];
static plait_task task;

/* Each of the engine's functions pauses the task, so it stops wherever an instruction can reach the engine.
 */
static void pause_task(void) {
    OK(plait_task_pause(rt, task));
}

HOST(get_last_hit) {
    pause_task();
    plait_return(context, plait_struct(hit_type, &last_hit));
}

HOST(set_last_hit) {
    pause_task();
    last_hit = *(const Hit *)plait_as_struct(args[count - 1], hit_type);
}

HOST(get_path) {
    pause_task();
    const plait_value points[] = {plait_vector(path[0]), plait_vector(path[1])};
    plait_return(context, plait_list(points, COUNT(points)));
}

HOST(set_path) {
    pause_task();
    for (size_t i = 0; i < COUNT(path); i++)
        path[i] = plait_as_vector(plait_as_list(args[1])[i]);
}

HOST(get_two) {
    pause_task();
    plait_return(context, plait_int(2));
}

static void *get_sensor(plait_entity entity, void *user) {
    return entity < COUNT(nearest) ? &nearest[entity] : NULL;
}

static size_t list_sensors(plait_entity *out, size_t capacity, void *user) {
    for (size_t i = 0; i < capacity && i < COUNT(nearest); i++)
        out[i] = i;
    return COUNT(nearest);
}

static void open_game(void) {
    const plait_member hit[] = {{"Distance", "f32", offsetof(Hit, distance)},
                                {"Tags", "i32[2]", offsetof(Hit, tags)}};
    const plait_member sensor[] = {{"Nearest", "Hit", 0}};
    make_deterministic();
    OK(plait_bind_struct(rt, "Hit", hit, COUNT(hit), sizeof(Hit), &hit_type));
    OK(plait_bind_property(rt, "static World.Last: Hit", get_last_hit, set_last_hit, NULL));
    OK(plait_bind_property(rt, "static World.Two: int", get_two, NULL, NULL));
    OK(plait_bind_component(rt, "Sensor", NULL, 0, get_sensor, NULL));
    OK(plait_bind_fields(rt, "Sensor", sensor, COUNT(sensor)));
    OK(plait_bind_property(rt, "Sensor.Path: list<vec3>", get_path, set_path, NULL));
    OK(plait_bind_property(rt, "Sensor.Two: int", get_two, NULL, NULL));
    OK(plait_set_component_lister(rt, "Sensor", list_sensors, NULL));

    load("Other.snk", "var base = 100;\nfunc Adder(n) { return x => base + n + x; }");
    load("Game.snk",
         "var total = 1, counts = [0, 0, 0];\n"
         "func Work() {\n"
         "    var add = call(entity(1), \"Adder\", 20), text = \"\";\n"
         "    for (var found in entities_with(\"Sensor\")) {\n"
         "        var sensor = get_component(found, \"Sensor\");\n"
         "        total += sensor.Two;\n"
         "        counts[int(found)] += total * World.Two;\n"
         "        sensor.Path[1].y += World.Two;\n"
         "        World.Last.Tags[1] += sensor.Two;\n"
         "        text = text $ \"<\" $ found $ World.Two $ \">\";\n"
         "    }\n"
         "    var hit = World.Last;\n"
         "    for (var tag in hit.Tags) try { total += World.Two / tag; } catch (e) { total *= 2; }\n"
         "    print(total, counts, hit, text, add(World.Two));\n"
         "}");
}

CASE(a_task_goes_on_from_wherever_the_engine_has_paused_it) {
    open_game();
    OK(plait_attach(rt, 1, "Other"));
    task = start("Game.Work");
    int pauses = 0;
    for (whole_frames(1); state_of(task) == PLAIT_TASK_PAUSED; whole_frames(1)) {
        const World world = save_world();
        renew_runtime();
        open_game();
        OK(load_world(world));
        const World again = save_world();
        CHECK(is_same_world(world, again) && !warnings[0]);
        free(world.bytes);
        free(again.bytes);
        OK(plait_task_resume(rt, task));
        pauses++;
    }
    PRINTED("14 [6, 10, 14] Hit{Distance: 0.0, Tags: [0, 6]} <02><12><22> 122\n");
    CHECK(path[1].y == 6 && pauses > 25);
}
