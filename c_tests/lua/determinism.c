/* With PLAIT_OPTION_DETERMINISTIC, a script sees nothing of addresses, the machine or the collector. */
#include "lua_harness.h"

#include "rollback.h"

static void be_deterministic(void) {
    renew_runtime();
    make_deterministic();
}

static char *copy_of_result(void) {
    return strdup(plait_as_string(results.values[0]));
}

CASE(keys_come_in_the_order_in_which_they_were_added) {
    be_deterministic();
    OK(plait_load(rt, "churn.lua"));
    OK(plait_load(rt, "cargo.lua"));
    LUA("for seed = 1, 20 do require('churn').check_order(seed) end");
    LUA("function keys_of(t)\n"
        "  local keys = {}\n"
        "  for key in pairs(t) do keys[#keys + 1] = key end\n"
        "  return table.concat(keys, ' ')\n"
        "end\n"
        "assert(keys_of({ z = 1, y = 2, 'one', x = 3, string.byte('ab', 1, 2) }) == '1 2 3 z y x')\n"
        "local backward = {}\n"
        "for i = 9, 1, -1 do backward[i] = i end\n"
        "assert(keys_of(backward) == '1 2 3 4 5 6 7 8 9' and #backward == 9)\n"
        "assert(select('#', table.unpack({ nil, 2, nil, 4 })) == 4)");

    load("Ship.lua", "local Ship = { speed = 1, cargo = { ore = 1, gold = 2, fuel = 3 }, armor = 2 }\n"
                     "return Ship");
    OK(plait_attach(rt, 1, "Ship"));
    LUA("local cargo = plait.instance(1, 'Ship').cargo\n"
        "cargo.ore = nil cargo.water = 4 cargo.ore = 5\n"
        "assert(keys_of(cargo) == 'gold fuel water ore')");
}

CASE(a_loop_may_remove_and_add_keys) {
    be_deterministic();
    LUA("local t, seen = { a = 1, b = 2, c = 3 }, ''\n"
        "for key in pairs(t) do\n"
        "  seen = seen .. key\n"
        "  t[key] = nil\n"
        "  collectgarbage()\n"
        "  for i = 1, 50 do t[key .. i] = i end\n"
        "  t[key] = 0\n"
        "end\n"
        "assert(seen == 'abc')\n"
        "for key in next, { a = 1, b = 2, c = 3 }, 'a' do seen = seen .. key end\n"
        "assert(seen == 'abcbc')\n"
        "local key = next(t)\n"
        "while key do t[key] = nil collectgarbage('step') key = next(t, key) end\n"
        "assert(next(t) == nil)");
    FAILS(try_lua("for key in next, { a = 1 }, 'b' do end"), PLAIT_ERR_SCRIPT, "invalid key to 'next'");
    RAISES("for key in next, 1 do end", "table expected");
}

CASE(order_and_length_depend_on_neither_addresses_nor_the_collector) {
    enum { SEEDS = 24 };
    char *expected[SEEDS];
    be_deterministic();
    OK(plait_load(rt, "churn.lua"));
    for (int seed = 0; seed < SEEDS; seed++) {
        LUA(text_of("collectgarbage('stop') return require('churn').trace(%d, 1 << 30)", seed));
        expected[seed] = copy_of_result();
    }

    /* The first is still there, so the second has other addresses, and with them another seed for strings. */
    plait_runtime *first = rt;
    rt = new_runtime();
    make_deterministic();
    OK(plait_load(rt, "churn.lua"));
    for (int seed = 0; seed < SEEDS; seed++) {
        LUA(text_of("return require('churn').trace(%d, 3)", seed));
        CHECK(!strcmp(plait_as_string(results.values[0]), expected[seed]));
        free(expected[seed]);
    }
    plait_free(first);
}

CASE(queues_and_sets_whose_keys_come_and_go_stay_small) {
    be_deterministic();
    LUA("queue, set = {}, {}");
    const uint64_t before = memory_of(PLAIT_LANGUAGE_LUA);
    LUA("for i = 1, 200000 do queue[i] = i queue[i - 10] = nil set[i + 0.5] = i set[i - 15.5] = nil end\n"
        "collectgarbage()");
    CHECK(memory_of(PLAIT_LANGUAGE_LUA) < before + 10000);
}

CASE(text_shows_no_address_and_one_nan) {
    be_deterministic();
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_IO, 1));
    LUA("assert(tostring({}) == 'table: 0x00000000' and tostring(print) == 'function: 0x00000000')\n"
        "assert(('%p %p %s'):format('text', 1, io.stdout) == '0x00000000 (null) file (0x00000000)')\n"
        "local file = io.tmpfile()\n"
        "for _, nan in ipairs({ 0 / 0, -(0 / 0) }) do\n"
        "  assert(tostring(nan) == 'nan' and nan .. '' == 'nan')\n"
        "  assert(('%.1f %a'):format(nan, nan) == 'nan nan')\n"
        "  assert(string.pack('>f', nan) == '\\x7f\\xc0\\0\\0')\n"
        "  assert(tostring(vec2(nan, 1)) == 'vec2(nan, 1)')\n"
        "  file:write(nan)\n"
        "end\n"
        "file:seek('set')\n"
        "assert(file:read('a') == 'nannan')");
}

CASE(clocks_follow_the_game) {
    CHECK(!setenv("TZ", "EAST-9", 1));
    be_deterministic();
    LUA("assert(os.clock() == 0 and os.time() == 0)");
    for (int frame = 0; frame < 10; frame++)
        OK(plait_update(rt, 0.25f, 1000));
    LUA("assert(os.clock() == 2.5 and os.time() == 2 and os.date('%Y %H:%M:%S') == '1970 00:00:02')\n"
        "assert(os.time({ year = 1970, month = 1, day = 2, hour = 0 }) == 86400)\n"
        "for time = 0, 5e9, 7777777 do assert(os.time(os.date('*t', time)) == time) end\n"
        "local date = { year = 2023, month = 14, day = 30, hour = -1 }\n"
        "assert(os.time(date) == 1709247600 and date.year == 2024 and date.month == 2 and date.day == 29)\n"
        "assert(collectgarbage('count') == 0 and collectgarbage('step'))");
}

CASE(random_numbers_repeat) {
    const char *draw = "local first = math.random(1 << 40)\n"
                       "math.randomseed()\n"
                       "local second = math.random(1 << 40)\n"
                       "math.randomseed()\n"
                       "assert(second ~= first and math.random(1 << 40) ~= second)\n"
                       "return first .. ' ' .. second";
    be_deterministic();
    LUA(draw);
    char *expected = copy_of_result();
    LUA("math.randomseed(0)");
    LUA(draw);
    CHECK(!strcmp(plait_as_string(results.values[0]), expected));
    free(expected);
}

/* The sum is that of `libm` 0.2. If a newer one changes it, games on different releases of Plait part ways.
 */
CASE(maths_gives_the_same_bits_everywhere) {
    be_deterministic();
    LUA("local sum = 0\n"
        "local function add(number) sum = sum * 31 + string.unpack('<i8', string.pack('<d', number)) end\n"
        "for i = 1, 2000 do\n"
        "  local x = i / 2001\n"
        "  for _, name in ipairs({ 'sin', 'cos', 'tan', 'asin', 'acos', 'atan', 'exp', 'log',\n"
        "                          'sinh', 'cosh', 'tanh', 'log10', 'sqrt' }) do\n"
        "    add(math[name](x))\n"
        "  end\n"
        "  add(i ^ x) add(math.pow(x, 3.3)) add(math.log(i, 2)) add(math.log(i, 7)) add(i % x)\n"
        "  add(vec2(1, x):rotated(i).x) add(vec3(1, x, i):angle(vec3(x, 2, 3)))\n"
        "  add(quat.from_euler(vec3(x, i, 1)):slerp(quat.identity, x).w)\n"
        "end\n"
        "return sum");
    CHECK(plait_as_int(results.values[0]) == 1807190827050566408);
}

/* --- Fuel --- */

/* It does what has a cache, a pool or a first time, and gives the collector work. */
static const char busy_script[] =
    "local Busy = { turns = 0 }\n"
    "local finalized = { __gc = function() for i = 1, 100 do end end }\n"
    "function Busy.Run()\n"
    "  local set = {}\n"
    "  while true do\n"
    "    Busy.turns = Busy.turns + 1\n"
    "    set[{}] = require('tools').twice(Busy.turns)\n"
    "    if Busy.turns % 7 == 0 then set[next(set)] = nil end\n"
    "    setmetatable({}, finalized)\n"
    "    for _ in plait.each('Body') do break end\n"
    "    if Busy.turns % 50 == 0 then assert(not pcall(require, 'missing')) end\n"
    "    plait.atomic(table.sort, { 3, 1, Busy.turns }, function(a, b) return a < b end)\n"
    "    Busy.part = 0\n"
    "    for part = 1, 20 do Busy.part = part end\n"
    "  end\n"
    "end\n"
    "function Busy.Where() return Busy.turns * 100 + Busy.part end\n"
    "return Busy";

static size_t list_many(plait_entity *out, size_t capacity, void *user) {
    enum { MANY = 200 };
    for (size_t i = 0; i < MANY && i < capacity; i++)
        out[i] = i + 1;
    return MANY;
}

static void load_busy_script(const char *preparation) {
    be_deterministic();
    bind_body();
    OK(plait_set_component_lister(rt, "Body", list_many, NULL));
    write_file("Busy.lua", busy_script);
    write_file("tools.lua", "for i = 1, 500 do end return { twice = function(n) return 2 * n end }");
    OK(plait_load(rt, path_of("Busy.lua")));
    LUA(text_of("package.path = '%s' %s", path_of("?.lua"), preparation));
}

static int64_t place_after_a_frame(void) {
    OK(plait_update(rt, DT, 300));
    return plait_as_int(result_of("Busy.Where", NULL, 0));
}

/* These differ in when the collector runs, and in what has been done before. */
static const char *const preparations[] = {
    "collectgarbage('stop')",
    "collectgarbage('incremental', 120, 400) require('tools')",
    "collectgarbage('generational') for _ in plait.each('Body') do end",
};

CASE(a_task_is_preempted_at_the_same_places) {
    enum { FRAMES = 30 };
    int64_t places[FRAMES];
    for (size_t run = 0; run < COUNT(preparations); run++) {
        load_busy_script(preparations[run]);
        start("Busy.Run");
        plait_snapshot *snapshot = NULL;
        for (int frame = 0; frame < FRAMES; frame++) {
            OK(plait_snapshot_take(rt, &snapshot));
            const int64_t place = place_after_a_frame();
            if (run == 0) places[frame] = place;
            CHECK(place == places[frame] && (frame == 0 || place > places[frame - 1]));

            OK(plait_snapshot_restore(rt, snapshot));
            OK(plait_collect(rt, 50));
            CHECK(place_after_a_frame() == place);
        }
        plait_snapshot_free(snapshot);
    }
}

CASE(a_runaway_is_stopped_at_the_same_place) {
    int64_t first_place = 0;
    for (size_t run = 0; run < COUNT(preparations); run++) {
        load_busy_script(preparations[run]);
        OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 1));
        CHECK(plait_call(rt, "Busy.Run", NULL, 0, NULL) == PLAIT_ERR_TIMEOUT);
        const int64_t place = plait_as_int(result_of("Busy.Where", NULL, 0));
        if (run == 0) first_place = place;
        CHECK(place == first_place && place > 100);
    }
}

CASE(a_module_that_never_ends_is_still_stopped) {
    load_busy_script("");
    write_file("endless.lua", "while true do end");
    write_file("broken.lua", "\nerror('no good')");
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 1));
    CHECK(try_lua("pcall(require, 'endless')") == PLAIT_ERR_TIMEOUT);
    FAILS(try_lua("require('broken')"), PLAIT_ERR_SCRIPT, "no good");
    CHECK(plait_last_error(rt)->line == 2);

    /* Fuel is counted again afterwards. */
    const plait_task task = start("Busy.Run");
    CHECK(place_after_a_frame() > 0 && state_of(task) == PLAIT_TASK_READY);
}
