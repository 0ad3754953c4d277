/* Tasks and coroutines in saved worlds. The ARGUMENT is the folder that has Acrobat.lua. */
#include "ray.h"

#include "world_harness.h"

enum { MOST_FRAMES = 400 };

static bool is_deterministic;
static int64_t path[2];

static void pause_running_task(void) {
    OK(plait_task_pause(rt, (plait_task)int_field(1, "Acrobat", "task")));
}

HOST(halt) {
    pause_running_task();
    plait_return(context, plait_int(0));
}

HOST(rest) {
    pause_running_task();
    echo(context, args, count, user);
}

HOST(get_path) {
    const plait_value points[] = {plait_int(path[0]), plait_int(path[1])};
    plait_return(context, plait_list(points, COUNT(points)));
}

HOST(set_path) {
    path[0] = plait_as_int(plait_as_list(args[0])[0]);
}

static size_t list_sensors(plait_entity *out, size_t capacity, void *user) {
    if (capacity > 0) out[0] = 1;
    return 1;
}

static void open_circus(void) {
    if (is_deterministic) make_deterministic();
    bind_rays();
    bind_echo("Sensor:Push(int force) -> (entity, int)");
    OK(plait_set_component_lister(rt, "Sensor", list_sensors, NULL));
    OK(plait_bind_property(rt, "static World.Halt: int", halt, NULL, NULL));
    OK(plait_bind_property(rt, "static World.Path: list<int>", get_path, set_path, NULL));
    OK(plait_bind(rt, "World.Rest(int a, int b) -> (int, int)", rest, NULL));
    OK(plait_load(rt, text_of("%s/Acrobat.lua", argument)));
}

static void begin_show(void) {
    renew_runtime();
    sensor = aim = (Fan){0};
    path[0] = 0;
    open_circus();
    OK(plait_attach(rt, 1, "Acrobat"));
}

static bool is_show_over(void) {
    CHECK(errors.count == 0 && !warnings[0]);
    LUA("return plait.instance(1, 'Acrobat').is_done == true");
    return plait_as_bool(results.values[0]);
}

/* Returns how many frames it took, and gives each frame's checksum. */
static int perform(uint64_t *checksums) {
    begin_show();
    int frame = 0;
    for (; !is_show_over(); frame++) {
        CHECK(frame < MOST_FRAMES);
        whole_frames(1);
        checksums[frame] = checksum();
    }
    return frame;
}

CASE(every_place_goes_on_as_if_it_had_not_been_saved) {
    uint64_t checksums[MOST_FRAMES];
    is_deterministic = true;
    const int frame_count = perform(checksums);
    CHECK(frame_count > 100);

    begin_show();
    for (int frame = 0; frame < frame_count; frame++) {
        round_trip(frame % 8 == 0 ? open_circus : NULL);
        whole_frames(1);
        CHECK(errors.count == 0 && checksum() == checksums[frame]);
    }
    CHECK(is_show_over());
}

CASE(every_place_with_the_option_off) {
    begin_show();
    for (int frame = 0; !is_show_over(); frame++) {
        CHECK(frame < MOST_FRAMES);
        const uint64_t before = checksum();
        OK(plait_collect(rt, PLAIT_COLLECT_ALL));
        CHECK(checksum() == before);
        round_trip(frame % 8 == 0 ? open_circus : NULL);
        whole_frames(1);
    }
}

static void open_miner(void) {
    make_deterministic();
    load("Miner.lua", "local Miner = { sum = 0 }\n"
                      "local function dig(depth, ...)\n"
                      "  if depth == 0 then return select('#', ...) end\n"
                      "  local found = { depth, ... }\n"
                      "  for key, value in pairs(found) do found[key] = value + dig(depth - 1, key) end\n"
                      "  return #(found[1] .. 'x') + select(2, pcall(dig, 0, ...))\n"
                      "end\n"
                      "function Miner:OnCreate()\n"
                      "  plait.start(coroutine.wrap(function()\n"
                      "    while true do self.sum = self.sum + dig(8, 1, 2) end\n"
                      "  end))\n"
                      "end\n"
                      "return Miner");
}

CASE(preempted_tasks_spend_the_same_fuel) {
    enum { FRAMES = 30, BUDGET = 60 };
    uint64_t checksums[FRAMES];
    for (int run = 0; run < 2; run++) {
        renew_runtime();
        open_miner();
        OK(plait_attach(rt, 1, "Miner"));
        OK(plait_attach(rt, 2, "Miner"));
        for (int frame = 0; frame < FRAMES; frame++) {
            OK(plait_update(rt, DT, BUDGET));
            if (run == 0) checksums[frame] = checksum();
            CHECK(checksum() == checksums[frame]);
            if (run == 1) round_trip(frame % 4 == 0 ? open_miner : NULL);
        }
        CHECK(int_field(2, "Miner", "sum") > 0);
    }
}

/* The file keeps this format's first version. With PLAIT_WRITE_FIXTURE set, the case writes it. */
CASE(a_world_of_version_1_goes_on) {
    const char *file_name = text_of("%s/miner_1.world", argument);
    open_miner();
    OK(plait_attach(rt, 1, "Miner"));
    OK(plait_update(rt, DT, 1000));
    World world = save_world();
    if (getenv("PLAIT_WRITE_FIXTURE")) {
        FILE *file = fopen(file_name, "wb");
        CHECK(file && fwrite(world.bytes, 1, world.length, file) == world.length && !fclose(file));
    }
    free(world.bytes);

    world.bytes = (unsigned char *)read_file(file_name, &world.length);
    OK(load_world(world));
    const int64_t sum = int_field(1, "Miner", "sum");
    frames(3);
    CHECK(!warnings[0] && int_field(1, "Miner", "sum") > sum);
}

static void open_nest(void) {
    load("Nest.lua", "function begin()\n"
                     "  inner = coroutine.create(function() plait.wait() return 'deep' end)\n"
                     "  middle = coroutine.create(function() return coroutine.resume(inner) end)\n"
                     "  task = plait.start(coroutine.resume, middle)\n"
                     "end");
}

CASE(what_was_inside_a_stopped_task_can_be_resumed) {
    for (int is_saved = 0; is_saved < 2; is_saved++) {
        renew_runtime();
        open_nest();
        LUA("begin()");
        whole_frames(1);
        if (is_saved) round_trip(open_nest);
        LUA("assert(coroutine.status(middle) == 'normal') plait.stop(task)");
        whole_frames(1);
        if (is_saved) round_trip(open_nest);
        LUA("assert(select(3, coroutine.resume(middle)) == 'deep')");
    }
}

static plait_pending *orders[2];

HOST(order) {
    orders[plait_as_int(args[0])] = plait_return_pending(rt, context);
}

static void open_inn(void) {
    OK(plait_bind(rt, "Order(int table) -> pending<int>", order, NULL));
    load("Inn.lua",
         "meals = {} function dine(table) meals[table] = { pcall(plait.wait_for, Order(table)) } end");
}

CASE(a_pending_result_is_an_error_unless_it_was_settled) {
    open_inn();
    LUA("first = plait.start(dine, 0) plait.start(dine, 1)");
    whole_frames(1);
    LUA("plait.pause(first)");
    OK(plait_complete(orders[0], plait_int(7)));
    whole_frames(1);
    move_to(open_inn);
    WARNED("a pending result");
    plait_complete(orders[1], plait_int(8));
    LUA("plait.resume(first)");
    whole_frames(2);
    LUA("assert(meals[0][2] == 7 and meals[1][1] == false)");
}

static void open_diver(void) {
    load("Diver.lua", "local function dive(depth)\n"
                      "  if depth == 0 then plait.wait() return 0 end\n"
                      "  return 1 + dive(depth - 1)\n"
                      "end\n"
                      "function begin()\n"
                      "  local _ <close> = setmetatable({}, { __close = function() closed = true end })\n"
                      "  reached = (function()\n"
                      "    for index = 1, 50000 do chain = { chain } end\n"
                      "    return dive(30000)\n"
                      "  end)()\n"
                      "end");
}

CASE(deep_calls_and_deep_data) {
    open_diver();
    start("begin");
    whole_frames(1);
    round_trip(NULL);
    LUA("assert(not closed)");
    whole_frames(1);
    LUA("assert(reached == 30000 and closed)\n"
        "local length = 0 while chain do length, chain = length + 1, chain[1] end assert(length == 50000)");
}
