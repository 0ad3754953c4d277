/* Snapshots of Lua's heap, and of what lies outside it. The ARGUMENT is the path of a C module. */
#include "ray.h"

#include "rollback.h"

static void restore(const plait_snapshot *snapshot) {
    OK(plait_snapshot_restore(rt, snapshot));
}

static bool gives(const char *code, const char *expected) {
    LUA(code);
    return is_text(results.values[0], expected);
}

/* Each instance's task waits inside a coroutine, a pcall and a loop, with a value to close and an open
 * upvalue. */
static const char walker_script[] =
    "local Walker = { steps = 0, trail = {} }\n"
    "closed = 0 plait.event('Bell')\n"
    "function Walker:OnCreate()\n"
    "  plait.subscribe('Bell', function() self.steps = self.steps + 100 end)\n"
    "  plait.start(coroutine.wrap(function()\n"
    "    local guard <close> = setmetatable({}, { __close = function() closed = closed + 1 end })\n"
    "    local laps = 0\n"
    "    self.laps = function() return laps end\n"
    "    while true do\n"
    "      laps = laps + 1\n"
    "      pcall(function()\n"
    "        for _, letter in ipairs({ 'a', 'b', 'c' }) do\n"
    "          table.insert(self.trail, letter:rep(self.steps * 37 % 1500))\n"
    "          if #self.trail > 5 then table.remove(self.trail, 1) end\n"
    "          plait.wait()\n"
    "        end\n"
    "        error('lap')\n"
    "      end)\n"
    "    end\n"
    "  end))\n"
    "end\n"
    "function Walker:OnUpdate() self.steps = self.steps + math.random(9) end\n"
    "function describe()\n"
    "  local parts = {}\n"
    "  for entity = 1, 40 do\n"
    "    local it = plait.instance(entity, 'Walker')\n"
    "    if it and it.laps then\n"
    "      local numbers = { entity, it.steps, it.laps(), #table.concat(it.trail) }\n"
    "      parts[#parts + 1] = table.concat(numbers, ':')\n"
    "    end\n"
    "  end\n"
    "  return table.concat(parts, ' ') .. ' closed ' .. closed\n"
    "end\n"
    "return Walker";

/* What happens in a frame depends only on its number. */
static void play_frame(int frame) {
    const plait_entity entity = 1 + frame * 7 % 20;
    if (plait_detach(rt, entity, "Walker") != PLAIT_OK) OK(plait_attach(rt, entity, "Walker"));
    if (frame % 5 == 0) LUA("plait.emit('Bell')");
    whole_frames(1);
}

static void check_any_order(void) {
    enum { FRAMES = 48, JUMPS = 150 };
    plait_snapshot *snapshots[FRAMES];
    char *descriptions[FRAMES];
    load("Walker.lua", walker_script);
    for (int frame = 0; frame < FRAMES; frame++) {
        snapshots[frame] = take_snapshot();
        descriptions[frame] = strdup(plait_as_string(result_of("describe", NULL, 0)));
        play_frame(frame);
    }

    for (int jump = 0; jump < JUMPS; jump++) {
        int frame = jump * 29 % (FRAMES - 4);
        restore(snapshots[frame]);
        if (jump % 3 == 0) OK(plait_collect(rt, PLAIT_COLLECT_ALL));
        for (int step = 0; step < jump % 4; step++)
            play_frame(frame++);
        CHECK(is_text(result_of("describe", NULL, 0), descriptions[frame]));
        if (jump % 2 == 0) OK(plait_snapshot_take(rt, &snapshots[frame]));
    }
    for (int frame = 0; frame < FRAMES; frame++) {
        plait_snapshot_free(snapshots[frame]);
        free(descriptions[frame]);
    }
}

CASE(any_snapshot_in_any_order) {
    check_any_order();
    renew_runtime();
    make_deterministic();
    check_any_order();
}

CASE(a_preempted_task_and_a_fault_are_undone) {
    load("Sum.lua",
         "local Sum = { n = 0 }\n"
         "function Sum:OnUpdate() self.n = self.n + 1 assert(not broken, 'broken') end\n"
         "function Sum.Run() total = nil local n = 0 for i = 1, 3e6 do n = n + i end total = n end\n"
         "return Sum");
    OK(plait_attach(rt, 1, "Sum"));
    const plait_task task = start("Sum.Run");
    OK(plait_update(rt, DT, 1));
    plait_snapshot *snapshot = take_snapshot();
    for (int round = 0; round < 2; round++) {
        LUA("assert(total == nil) broken = true");
        CHECK(settle(task) == PLAIT_TASK_DONE);
        LUA("assert(total == 4500001500000)");
        REPORTED(PLAIT_ERR_SCRIPT, "broken");
        restore(snapshot);
        CHECK(count_disabled(1, 1) == 0 && int_field(1, "Sum", "n") == 1);
    }
    plait_snapshot_free(snapshot);
}

CASE(a_module_that_was_required_later_runs_again) {
    write_file("late.lua", "runs = runs + 1\n"
                           "plait.subscribe('Bell', function() rung = rung + 1 end)\n"
                           "return { count = 0, Get = function() return 'late' end }");
    write_file("other.lua", "return { name = 'other' }");
    write_file("main.lua", "runs, rung = 0, 0 plait.event('Bell')");
    OK(plait_load(rt, path_of("main.lua")));
    const char *use = "local late = require('late') late.count = late.count + 1 plait.emit('Bell')\n"
                      "return runs .. ' ' .. late.count";
    plait_snapshot *before = take_snapshot();
    CHECK(gives(use, "1 1"));
    OK(plait_attach(rt, 1, "late"));
    plait_snapshot *after = take_snapshot();

    restore(before);
    FAILS(plait_attach(rt, 1, "late"), PLAIT_ERR_NOT_FOUND, "late");
    CHECK(plait_call(rt, "late.Get", NULL, 0, NULL) == PLAIT_ERR_NOT_FOUND);
    OK(plait_broadcast(rt, "Get", NULL, 0));
    frames(1);
    CHECK(gives("return require('other').name", "other") && gives(use, "1 1"));
    frames(1);
    LUA("assert(rung == 1)");

    restore(after);
    CHECK(gives(use, "1 2") && is_text(result_of("late.Get", NULL, 0), "late"));
    frames(1);

    /* An edit of a module that a restore has undone is its first run. */
    restore(before);
    write_file("late.lua", "runs = runs + 10 return { count = 5 }");
    OK(plait_reload(rt));
    CHECK(gives(use, "10 6"));
    plait_snapshot_free(before);
    plait_snapshot_free(after);
}

CASE(types_that_are_first_met_later) {
    bind_rays();
    load("Gun.lua", "return { Aim = function(ray) return ray.Length end }");
    const char *use = "held = World.Rays() held[1].Length = 2\n"
                      "array = World.Aim.Rays array[2].Length = 3\n"
                      "collectgarbage()";
    const plait_value ray = plait_struct(ray_type, &rays[0]);
    plait_snapshot *before = take_snapshot();
    LUA(use);
    CHECK(plait_as_float(result_of("Gun.Aim", &ray, 1)) == 2);
    plait_snapshot *after = take_snapshot();

    for (int round = 0; round < 3; round++) {
        restore(before);
        CHECK(plait_as_float(result_of("Gun.Aim", &ray, 1)) == 2);
        LUA(use);
        LUA("held, array = nil collectgarbage()");
        frames(1);
        restore(after);
        LUA("collectgarbage() assert(held[1].Length == 2 and array[2].Length == 3 and #World.Rays() == 3)");
        CHECK(plait_as_float(result_of("Gun.Aim", &ray, 1)) == 2);
    }
    plait_snapshot_free(before);
    plait_snapshot_free(after);
}

static void count_release(void *releases) {
    *(int *)releases += 1;
}

CASE(a_snapshot_holds_objects_and_functions) {
    int releases = 0;
    plait_type_id type;
    plait_value object;
    OK(plait_bind_class(rt, "Mesh", NULL, &type));
    OK(plait_bind(rt, "Keep(function f)", keep, NULL));
    LUA("local n = 0 Keep(function() n = n + 1 return n end)");
    OK(plait_wrap_object(rt, type, &releases, count_release, &releases, &object));
    OK(plait_lua_set_global(rt, "mesh", object));
    plait_snapshot *snapshot = take_snapshot();

    for (int round = 0; round < 2; round++) {
        OK(plait_invoke(rt, kept, NULL, 0, &results));
        CHECK(plait_as_int(results.values[0]) == 1);
        LUA("assert(plait.is_valid(mesh)) mesh = nil collectgarbage()");
        frames(1);
        CHECK(releases == 0);
        if (round == 0) restore(snapshot);
    }
    plait_snapshot_free(snapshot);
    frames(2);
    CHECK(releases == 1);
}

CASE(files_stay_as_they_are) {
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_IO, 1));
    LUA(text_of("path = '%s' stays, goes, dropped = io.tmpfile(), io.tmpfile(), io.tmpfile()",
                path_of("log")));
    plait_snapshot *before = take_snapshot();
    CHECK(strstr(warnings, "cannot capture"));
    LUA("stays:write('a') goes:close() dropped = nil collectgarbage()\n"
        "later = io.open(path, 'w') later:write('b')");
    plait_snapshot *after = take_snapshot();

    restore(before);
    LUA("local reader = io.open(path) assert(reader:read('a') == 'b')\n"
        "assert(io.type(goes) == 'closed file' and io.type(dropped) == 'closed file')\n"
        "assert(not pcall(goes.write, goes, 'c') and not pcall(goes.close, goes))\n"
        "goes, dropped = nil collectgarbage()\n"
        "stays:write('d') stays:seek('set') assert(stays:read('a') == 'ad')");
    restore(after);
    LUA("assert(io.type(later) == 'closed file')\n"
        "assert(io.type(stays) == 'file' and io.type(io.stdout) == 'file')");
    plait_snapshot_free(before);
    plait_snapshot_free(after);
}

CASE(c_modules_and_snapshots_refuse_each_other) {
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_C_MODULES, 1));
    LUA(text_of("package.cpath = '%s'", argument));
    plait_snapshot *snapshot = take_snapshot();
    FAILS(try_lua("require('twice')"), PLAIT_ERR_SCRIPT, "cannot be opened while there are snapshots");
    plait_snapshot_free(snapshot);
    frames(1);

    LUA("assert(require('twice')(2) == '4')");
    snapshot = NULL;
    FAILS(plait_snapshot_take(rt, &snapshot), PLAIT_ERR_UNAVAILABLE, "C module");
    plait_snapshot_free(snapshot);
}

CASE(options_and_limits_are_the_engines) {
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_IO, 1));
    LUA("assert(io)");
    plait_snapshot *snapshot = take_snapshot();
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_IO, 0));
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_DEBUG, 1));
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 1 << 20));
    restore(snapshot);
    LUA("assert(not io and debug.getinfo)");
    CHECK(try_lua("return ('x'):rep(2 << 20)") == PLAIT_ERR_MEMORY);
    plait_snapshot_free(snapshot);
}

CASE(a_finalizer_runs_once_in_each_history) {
    LUA("function make(name) return setmetatable({}, { __gc = function() print(name) end }) end\n"
        "old = make('old')");
    plait_snapshot *snapshot = take_snapshot();
    LUA("old = nil collectgarbage() new = make('new')");
    restore(snapshot);
    LUA("old = nil collectgarbage()");
    plait_snapshot_free(snapshot);
    free_runtime();
    CHECK(!strcmp(output, "old\nold\n"));
}

/* --- Memory --- */

static size_t bytes_in_use, allocations, most_bytes = SIZE_MAX;

static void *allocate(size_t size, size_t alignment, void *user) {
    if (bytes_in_use + size > most_bytes) return NULL;
    bytes_in_use += size;
    allocations++;
    return malloc(size);
}

/* Whatever used a block after this would find nonsense. */
static void deallocate(void *block, size_t size, size_t alignment, void *user) {
    bytes_in_use -= size;
    memset(block, 0xA5, size);
    free(block);
}

CASE(memory_comes_back_when_no_snapshot_needs_it) {
    const plait_config config = {sizeof config, allocate, deallocate, NULL};
    free_runtime();
    rt = plait_new_with(&config);
    LUA("items = {}");
    const size_t at_first = bytes_in_use;
    plait_snapshot *small = take_snapshot();

    LUA("for i = 1, 50000 do items[i] = { i } end");
    const uint64_t full = memory_of(PLAIT_LANGUAGE_LUA);
    most_bytes = bytes_in_use + 1000;
    plait_snapshot *large = NULL;
    FAILS(plait_snapshot_take(rt, &large), PLAIT_ERR_MEMORY, "no memory for a copy of Lua's heap");
    most_bytes = SIZE_MAX;
    OK(plait_snapshot_take(rt, &large));

    LUA("for i = 1, 100000 do items[i] = i end items = nil collectgarbage()");
    CHECK(memory_of(PLAIT_LANGUAGE_LUA) < full / 4);
    const size_t allocations_before = allocations;
    restore(small);
    restore(large);
    OK(plait_snapshot_take(rt, &large));
    CHECK(allocations == allocations_before && memory_of(PLAIT_LANGUAGE_LUA) == full);
    LUA("for i = 1, 50000 do assert(items[i][1] == i) end assert(#items == 50000)");

    LUA("items = nil collectgarbage()");
    plait_snapshot_free(small);
    plait_snapshot_free(large);
    frames(1);
    CHECK(bytes_in_use < at_first + (1 << 20));
    small = take_snapshot();
    free_runtime();
    CHECK(bytes_in_use == 0);
    plait_snapshot_free(small);
}

CASE(a_leaker_is_found_in_a_game_that_rolls_back) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 2 << 20));
    load("Leaker.lua",
         "local L = { bag = {} }\n"
         "function L:OnUpdate() for i = 1, 20 do table.insert(self.bag, ('x'):rep(500)) end end\n"
         "return L");
    load("Spender.lua", "return { OnUpdate = function() local scratch = ('y'):rep(100000) end }");
    OK(plait_attach(rt, 1, "Leaker"));
    OK(plait_attach(rt, 2, "Spender"));
    plait_snapshot *snapshot = NULL;
    for (int frame = 0; frame < 1000 && errors.count == 0; frame++) {
        OK(plait_snapshot_take(rt, &snapshot));
        OK(plait_collect(rt, 100));
        restore(snapshot);
        frames(1);
    }
    REPORTED(PLAIT_ERR_MEMORY, "memory");
    CHECK(count_disabled(1, 1) == 1 && count_disabled(2, 1) == 0);
    plait_snapshot_free(snapshot);
}
