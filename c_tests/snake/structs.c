/* Structs as Snake's values, and writes to parts of what the engine holds. */
#include "snake_harness.h"

typedef struct {
    plait_vec3 point;
    float distance;
    int32_t tags[2];
} Hit;

static plait_type_id hit_type;
static Hit last_hit;
static Hit hits[3];
static int writes;
static plait_vec3 path[2];

HOST(cast) {
    const Hit hit = {{1, 2, 3}, (float)plait_as_float(args[0]), {0, 0}};
    plait_return(context, plait_struct(hit_type, &hit));
}

HOST(measure) {
    plait_return(context, plait_float(((const Hit *)plait_as_struct(args[0], hit_type))->distance));
}

HOST(get_last_hit) {
    plait_return(context, plait_struct(hit_type, &last_hit));
}

HOST(set_last_hit) {
    last_hit = *(const Hit *)plait_as_struct(args[count - 1], hit_type);
    writes++;
}

HOST(get_path) {
    const plait_value points[] = {plait_vector(path[0]), plait_vector(path[1])};
    plait_return(context, plait_list(points, COUNT(points)));
}

HOST(set_path) {
    CHECK(plait_length(args[1]) == COUNT(path));
    for (size_t i = 0; i < COUNT(path); i++)
        path[i] = plait_as_vector(plait_as_list(args[1])[i]);
    writes++;
}

HOST(get_hits) {
    plait_value buffer;
    OK(plait_wrap_buffer(rt, "Hit", hits, COUNT(hits), false, NULL, NULL, &buffer));
    plait_return(context, buffer);
}

static void *get_sensor(plait_entity entity, void *user) {
    return &hits[0];
}

static void bind_hits(void) {
    const plait_member hit[] = {{"Point", "vec3", offsetof(Hit, point)},
                                {"Distance", "f32", offsetof(Hit, distance)},
                                {"Tags", "i32[2]", offsetof(Hit, tags)}};
    const plait_member sensor[] = {{"Nearest", "Hit", 0}};
    OK(plait_bind_struct(rt, "Hit", hit, COUNT(hit), sizeof(Hit), &hit_type));
    OK(plait_bind(rt, "Cast(f32 distance) -> Hit", cast, NULL));
    OK(plait_bind(rt, "Measure(Hit hit) -> float", measure, NULL));
    OK(plait_bind(rt, "Hits() -> buffer<Hit>", get_hits, NULL));
    OK(plait_bind_property(rt, "static World.Last: Hit", get_last_hit, set_last_hit, NULL));
    OK(plait_bind_property(rt, "static World.Fixed: Hit", get_last_hit, NULL, NULL));

    OK(plait_bind_component(rt, "Sensor", NULL, 0, get_sensor, NULL));
    OK(plait_bind_fields(rt, "Sensor", sensor, COUNT(sensor)));
    OK(plait_bind_property(rt, "Sensor.Last: Hit", get_last_hit, set_last_hit, NULL));
    OK(plait_bind_property(rt, "Sensor.Path: list<vec3>", get_path, set_path, NULL));
    OK(plait_bind_property(rt, "Sensor.Trail: list<vec3>", get_path, NULL, NULL));
    preamble = "var kept = null; func sensor() { return get_component(entity(1), \"Sensor\"); }";
}

CASE(are_values_wherever_they_are_kept) {
    bind_hits();
    SNAKE("var a = Cast(1), b = a; b.Distance = 2; b.Tags[1]++; b.Point.x += 4;"
          "assert(a == Cast(1) && b == Hit(vec3(5, 2, 3), 2, [0, 1]));"
          "kept = a; kept.Distance = 3; assert(a.Distance == 1 && kept.Distance == 3);"
          "var list = [a, a], record = {hit: a, more: list};"
          "list[0].Distance = 4; record.hit.Tags[0] = 5; record.more[1].Point.z = 6;"
          "assert(a == Cast(1) && list[0].Distance == 4 && list[1].Point.z == 6 && record.hit.Tags[0] == 5);"
          "var tags = b.Tags; tags[0] = 7; assert(b.Tags[0] == 0 && len(tags) == 2);"
          "var sum = 0; for (var tag in tags) sum += tag; assert(sum == 8);");
    SHOWS("Hit({Distance: 2})", "Hit{Point: vec3(0.0, 0.0, 0.0), Distance: 2.0, Tags: [0, 0]}");

    RAISES("var hit = Hit(); hit.Tags[2] = 1;", "out of range");
    RAISES("var hit = Hit(); hit.Tags[0] = 1 << 40;", "out of range");
    RAISES("var hit = Hit(); hit.Distance = [];", "Distance");
    RAISES("Hit({Distanse: 1});", "did you mean 'Distance'");
}

CASE(a_write_through_a_property_reaches_the_engine) {
    bind_hits();
    SNAKE("var s = sensor(); s.Last.Point.y = 2; s.Path[1].z += 3; World.Last.Tags[1] = 4;"
          "var holder = {sensors: [s]}; holder.sensors[0].Path[0] = vec3(5, 0, 0);"
          "Hits()[2].Point.x = 6; sensor().Nearest.Tags[0]--;");
    CHECK(last_hit.point.y == 2 && last_hit.tags[1] == 4 && path[1].z == 3 && path[0].x == 5 && writes == 4);
    CHECK(hits[2].point.x == 6 && hits[0].tags[0] == -1 && !warnings[0]);

    // A copy in a variable is the script's own until it is assigned back.
    SNAKE("var points = sensor().Path; points[0].x = 7; assert(sensor().Path[0].x == 5);"
          "sensor().Path = points;");
    CHECK(path[0].x == 7 && writes == 5);

    RAISES("sensor().Trail[0].x = 1;", "read-only");
    CHECK(try_snake("World.Fixed.Distance = 1;") != PLAIT_OK);
    CHECK(strstr(plait_last_error(rt)->message, "read-only") && writes == 5);

    SNAKE("for (var i = 0; i < 3; i++) Cast(1).Distance = 2;");
    CHECK(strstr(warnings, "Test.snk:1:") && strstr(warnings, "has no effect"));
}

CASE(make_no_garbage) {
    bind_hits();
    edit("Busy.snk",
         "var total = 0.0;\n"
         "func OnHit(hit) {\n"
         "    var sensor = get_component(self, \"Sensor\"), own = Cast(hit.Distance);\n"
         "    own.Tags[0] = 1;\n"
         "    sensor.Nearest = own;\n"
         "    sensor.Nearest.Point.x++;\n"
         "    total += Measure(sensor.Nearest) + Measure(Hit({Distance: 1})) + Cast(1).Distance;\n"
         "}");
    OK(plait_attach(rt, 1, "Busy"));

    // Garbage would pile up to a megabyte before the collector began.
    enum { CALLS = 20000, MOST_GROWTH = 128 << 10 };
    const Hit hit = {.distance = 2};
    const plait_value argument = plait_struct(hit_type, &hit);
    const uint64_t before = memory_of(PLAIT_LANGUAGE_SNAKE);
    for (int i = 0; i < CALLS; i++) {
        OK(plait_call_method(rt, 1, "OnHit", &argument, 1, NULL));
        CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) < before + MOST_GROWTH);
    }
    CHECK(plait_as_float(field_of(1, "Busy", "total")) == 4 * CALLS);
}

CASE(outlast_the_reuse_of_others) {
    bind_hits();
    edit("Keeper.snk",
         "var one = null, list = [], record = {};\n"
         "func churn() { for (var i = 0; i < 600; i++) Cast(-1); }\n"
         "func nearer(a, b) { churn(); return a.Distance < b.Distance; }\n"
         "func hold(hit) { var own = Cast(7); wait(); churn(); print(hit.Distance, own.Distance); }\n"
         "func OnCreate() {\n"
         "    one = Cast(1);\n"
         "    push(list, Cast(3));\n"
         "    insert(list, 0, Cast(2));\n"
         "    record.hit = Cast(4);\n"
         "    var literal = [Cast(5), {hit: Cast(0)}], filled = array(2, Cast(8));\n"
         "    start(hold, Cast(6));\n"
         "    sort(list, nearer);\n"
         "    churn();\n"
         "    print(literal[0].Distance, literal[1].hit.Distance, filled[1].Distance);\n"
         "}\n"
         "func OnUpdate(dt) { churn(); }\n"
         "func Show() { print(one.Distance, list[0].Distance, list[1].Distance, record.hit.Distance); }");
    OK(plait_attach(rt, 1, "Keeper"));
    whole_frames(3);
    call_on(1, "Show");
    PRINTED("5.0 0.0 8.0\n6.0 7.0\n1.0 2.0 3.0 4.0\n");
}

CASE(a_later_overload_reaches_compiled_code) {
    bind_hits();
    edit("Late.snk", "func Sum(what) { var sum = 0; for (var i = 0; i < 500; i++) sum += Measure(what); "
                     "return sum; }");
    const Hit hit = {.distance = 2};
    const plait_value argument = plait_struct(hit_type, &hit), number = plait_int(3);
    CHECK(plait_as_float(result_of("Late.Sum", &argument, 1)) == 1000);
    FAILS(plait_call(rt, "Late.Sum", &number, 1, NULL), PLAIT_ERR_SCRIPT, "Hit");

    bind_echo("overload Measure(int length) -> int");
    CHECK(plait_as_int(result_of("Late.Sum", &number, 1)) == 1500);
    CHECK(plait_as_float(result_of("Late.Sum", &argument, 1)) == 1000);
}
