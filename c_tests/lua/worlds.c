/* Lua's data, files and modules in saved worlds, and in the checksum. */
#include "ray.h"

#include "world_harness.h"

static void load_shop(int price) {
    OK(try_format(
        "Shop.lua",
        "local Shop = { stock = { ore = 1 }, price = %d, luck = math.random(1 << 40), ray = Ray(1) }\n"
        "Shop.rules = plait.shared({ tax = 1 })\n"
        "local sales, ledger = 0, {}\n"
        "Opened = math.random(1 << 40)\n"
        "function Shop:Sell() sales = sales + 1 ledger[#ledger + 1] = self return sales end\n"
        "function Shop.ledger() return ledger end\n"
        "function count_sales() return sales end\n"
        "plait.event('Bell')\n"
        "plait.subscribe('Bell', function() sales = sales + 100 end)\n"
        "return Shop",
        price));
}

static void open_shop(void) {
    bind_rays();
    load_shop(5);
}

static void open_deterministic_shop(void) {
    make_deterministic();
    open_shop();
}

static void check_data_comes_back(void (*open_game)(void)) {
    open_game();
    OK(plait_attach(rt, 1, "Shop"));
    OK(plait_attach(rt, 2, "Shop"));
    OK(plait_attach(rt, 3, "Shop"));
    LUA("local Shop = require 'Shop' local a, b = plait.instance(1, 'Shop'), plait.instance(2, 'Shop')\n"
        "a:Sell() b:Sell() plait.instance(3, 'Shop'):Sell()\n"
        "a.friend, b.friend, b.stock = b, a, a.stock\n"
        "a.odd = { ['$shape'] = 1, ['$'] = 2, [0] = 0 / 0, [-1.5] = '\\0\\255', [a] = vec3(1, 2, "
        "3), [b] = 1 << 62 }\n"
        "a.holes, a.format = { 1, nil, 3 }, string.format\n"
        "luck, opened, length = Shop.luck, Opened, #a.holes\n"
        "Shop.ray.Length = 9 string.shout = string.upper os.clock = nil World.note = 'n'\n"
        "setmetatable(_G, { __index = { fallback = 4 } })");
    OK(plait_detach(rt, 3, NULL));
    round_trip(open_game);

    LUA("Shop = require 'Shop' a, b = plait.instance(1, 'Shop'), plait.instance(2, 'Shop')\n"
        "assert(getmetatable(a) == Shop and a.friend == b and b.friend == a and a.stock == b.stock)\n"
        "assert(a.odd['$shape'] == 1 and a.odd['$'] == 2 and a.odd[0] ~= a.odd[0] "
        "and a.odd[-1.5] == '\\0\\255')\n"
        "assert(a.odd[a] == vec3(1, 2, 3) and a.odd[b] == 1 << 62 and #a.holes == length)\n"
        "assert(a.format == string.format and ('a'):shout() == 'A' and not os.clock and World.note == 'n')\n"
        "assert(Shop.luck == luck and Opened == opened and fallback == 4)\n"
        "assert(Shop.ledger()[1] == a and not plait.is_alive(Shop.ledger()[3]) and a:Sell() == 4)\n"
        "plait.emit('Bell') assert(count_sales() == 104)");

    /* A new instance gets the defaults of the world that was saved. */
    OK(plait_attach(rt, 4, "Shop"));
    LUA("local new = plait.instance(4, 'Shop')\n"
        "assert(new.luck == luck and new.ray.Length == 1 and new.rules == Shop.rules "
        "and new.stock ~= Shop.stock)");
    CHECK(!warnings[0]);
}

CASE(data_comes_back) {
    check_data_comes_back(open_shop);
    renew_runtime();
    check_data_comes_back(open_deterministic_shop);
}

CASE(what_was_played_since_goes) {
    open_shop();
    OK(plait_attach(rt, 1, "Shop"));
    const World world = save_world();
    LUA("first = math.random(1 << 40) return first");
    const int64_t roll = plait_as_int(results.values[0]);
    LUA("plait.instance(1, 'Shop'):Sell() require('Shop').price = 0 table.extra, print = 1, nil\n"
        "setmetatable(_G, {}) getmetatable('').__band = string.format\n"
        "doomed = setmetatable({}, { __gc = function() finalized = true end })");
    OK(plait_attach(rt, 2, "Shop"));

    OK(load_world(world));
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    LUA("assert(not first and not table.extra and print and not getmetatable(_G) and not finalized)\n"
        "assert(count_sales() == 0 and require('Shop').price == 5 and not plait.instance(2, 'Shop'))\n"
        "assert(not getmetatable('').__band) return math.random(1 << 40)");
    CHECK(plait_as_int(results.values[0]) == roll);
    free(world.bytes);
}

CASE(reloads_and_entity_saves_work_after_a_load) {
    open_shop();
    OK(plait_attach(rt, 1, "Shop"));
    OK(plait_attach(rt, 2, "Shop"));
    LUA("local it = plait.instance(2, 'Shop') it.price = 8 it:Sell() it.book = it.ledger() luck = it.luck");
    round_trip(open_shop);

    load_shop(6);
    CHECK(int_field(1, "Shop", "price") == 6 && int_field(2, "Shop", "price") == 8);
    LUA("plait.emit('Bell') assert(count_sales() == 101 and plait.instance(1, 'Shop').luck == luck)");
    plait_value json;
    OK(plait_save_entity(rt, 2, &json));
    CHECK(strstr(plait_as_string(json), "Shop:(ledger)"));
}

CASE(a_resolved_function_is_the_loaded_worlds) {
    plait_callable count_sales;
    open_shop();
    OK(plait_resolve(rt, "count_sales", &count_sales));
    LUA("require('Shop'):Sell()");
    const World world = save_world();
    LUA("require('Shop'):Sell()");

    OK(load_world(world));
    LUA("plait.emit('Bell')");
    OK(plait_invoke(rt, count_sales, NULL, 0, &results));
    CHECK(plait_as_int(results.values[0]) == 101);
    free(world.bytes);
}

static void open_cache(void) {
    load(
        "Cache.lua",
        "local function count() finalized = (finalized or 0) + 1 end\n"
        "function fill()\n"
        "  held, names, things = {}, setmetatable({}, { __mode = 'k' }), setmetatable({}, { __mode = 'v' })\n"
        "  local second = {}\n"
        "  names[second], names[held], names[{}] = 'second', second, 'garbage'\n"
        "  things.held, things.garbage, things.text = held, {}, 'text'\n"
        "  mortal = setmetatable({}, { __gc = count })\n"
        "  local late = {} unmarked = setmetatable({}, late) late.__gc = count\n"
        "end");
}

CASE(the_collector_changes_nothing) {
    open_cache();
    LUA("collectgarbage('stop') fill()");
    const World before = save_world();
    LUA("assert(things.garbage) collectgarbage() collectgarbage('restart')");
    CHECK(is_same_world(before, save_world()));

    round_trip(open_cache);
    LUA("assert(names[names[held]] == 'second' and things.held == held and things.text and not finalized)\n"
        "held, mortal, unmarked = nil collectgarbage() collectgarbage()\n"
        "assert(not next(names) and not things.held and finalized == 1)");
}

static void open_folder(void) {
    OK(plait_load(rt, path_of("game/Main.lua")));
}

CASE(modules_are_as_they_were) {
    write_file("game/Main.lua", "function use(name) return require(name) end");
    write_file("game/lib/early.lua",
               "local count = 0 return { next = function() count = count + 1 return count end }");
    write_file("game/late.lua", "Runs = (Runs or 0) + 1 plait.event('Tick')\n"
                                "plait.subscribe('Tick', function() ticks = (ticks or 0) + 1 end) return {}");
    open_folder();
    LUA("early = use('lib.early') early.next()");
    round_trip(open_folder);
    LUA("assert(use('lib.early') == early and early.next() == 2)");

    const World world = save_world();
    const uint64_t before = checksum();
    LUA("use('late').is_used = true");
    OK(load_world(world));
    CHECK(checksum() == before);
    LUA("plait.emit('Tick') assert(not package.loaded.late and not Runs and not ticks)\n"
        "assert(not use('late').is_used and Runs == 1) plait.emit('Tick') assert(ticks == 1)");

    write_file("game/lib/early.lua",
               "local count = 0 return { next = function() count = count + 10 return count end }");
    OK(plait_reload(rt));
    LUA("assert(early.next() == 12)");
}

static uint64_t checksum_of_copy(const char *folder, const char *line_end) {
    renew_runtime();
    make_deterministic();
    write_file(text_of("%s/Main.lua", folder),
               text_of("plait.event('Tick') text = [[a%1$sb]]%1$s"
                       "function begin() plait.start(function() plait.wait(9) end)%1$s"
                       "plait.subscribe('Tick', function() end) end",
                       line_end));
    OK(plait_load(rt, path_of(folder)));
    LUA("begin()");
    whole_frames(1);
    return checksum();
}

CASE(the_checksum_has_no_path_and_no_line_ends) {
    CHECK(checksum_of_copy("one", "\n") == checksum_of_copy("another/two", "\r\n"));
    const uint64_t before = checksum();
    LUA("text = text .. '!'");
    CHECK(checksum() != before);
}

CASE(what_cannot_be_saved_is_named) {
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_IO, 1));
    open_shop();
    OK(plait_attach(rt, 1, "Shop"));
    LUA("local it = plait.instance(1, 'Shop') it.log, it.out, it.open = io.tmpfile(), io.stdout, io.open\n"
        "it.stock.hook = function() end");
    const World world = save_world();
    CHECK(strstr(warnings, "log") && strstr(warnings, "a file") && strstr(warnings, "stock.hook"));
    WARNED("a function from 'console'");
    OK(load_world(world));
    LUA("local it = plait.instance(1, 'Shop') assert(not it.log and not it.stock.hook "
        "and it.out == io.stdout)");

    /* A file cannot bring in what the options hide. */
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_IO, 0));
    OK(load_world(world));
    WARNED("there is no io.open");
    LUA("assert(not io and not plait.instance(1, 'Shop').open)");
    free(world.bytes);
}

static plait_type_id door_type;
static int doors[2];

static bool save_door(const char *type, plait_value object, uint64_t *key, void *user) {
    const int *door = plait_as_object(object);
    *key = door == &doors[1];
    return true;
}

static bool load_door(const char *type, uint64_t key, plait_value *object, void *user) {
    if (!strcmp(type, "Door"))
        return plait_wrap_object(rt, door_type, &doors[key], NULL, NULL, object) == PLAIT_OK;
    return plait_wrap_buffer(rt, "Ray", rays, COUNT(rays), false, NULL, NULL, object) == PLAIT_OK;
}

HOST(get_door) {
    plait_value door;
    OK(plait_wrap_object(rt, door_type, &doors[plait_as_int(args[0])], NULL, NULL, &door));
    plait_return(context, door);
}

HOST(open_door) {
    *(int *)plait_as_object(args[0]) += 1;
}

static void open_house(void) {
    open_shop();
    OK(plait_bind_class(rt, "Door", NULL, &door_type));
    OK(plait_bind(rt, "World.Door(int index) -> Door", get_door, NULL));
    OK(plait_bind(rt, "Door:Open()", open_door, NULL));
    OK(plait_set_object_hooks(rt, save_door, load_door, NULL));
}

CASE(the_engines_objects_come_back_through_its_hooks) {
    open_house();
    LUA("door, buffer = World.Door(1), World.Rays() keys, open, ray = { [door] = 1 }, door.Open, buffer[2]");
    round_trip(open_house);
    LUA("assert(door == World.Door(1) and keys[door] == 1 and #buffer == 3) open(door) ray.Length = 7");
    CHECK(doors[1] == 1 && rays[1].length == 7 && !warnings[0]);
}

static void open_newer_engine(void) {
    OK(plait_bind_constant(rt, "World.Gravity", plait_int(2)));
    bind_echo("World.New(int value) -> int");
    load("Main.lua", "");
}

CASE(the_engines_declarations_are_the_new_ones) {
    OK(plait_bind_constant(rt, "World.Gravity", plait_int(1)));
    bind_echo("World.Old(int value) -> int");
    load("Main.lua", "");
    LUA("World.mine, old, world = 3, World.Old, World");
    move_to(open_newer_engine);
    WARNED("there is no World.Old");
    LUA("assert(world == World and World.Gravity == 2 and World.New(World.mine) == 3 and not old)");
}

CASE(a_world_that_passes_the_memory_limit_is_refused) {
    open_shop();
    LUA("hoard = {} for index = 1, 50000 do hoard[index] = { index } end");
    const World world = save_world();
    LUA("hoard = 'none' collectgarbage()");
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 500000));
    const uint64_t before = checksum();
    FAILS(load_world(world), PLAIT_ERR_MEMORY, "the saved world");
    CHECK(checksum() == before);
    free(world.bytes);
}

static size_t blocks_left = SIZE_MAX;

static void *allocate_some(size_t size, size_t alignment, void *user) {
    if (blocks_left == 0) return NULL;
    blocks_left--;
    return malloc(size);
}

static void deallocate(void *block, size_t size, size_t alignment, void *user) {
    free(block);
}

CASE(the_engines_allocator_may_refuse_anywhere) {
    enum { STEP = 11 };
    const plait_config config = {sizeof config, allocate_some, deallocate, NULL};
    /* Otherwise few of Lua's allocations would reach the engine. */
    CHECK(!setenv("PLAIT_LUA_HEAP", "blocks", 1));
    free_runtime();
    rt = plait_new_with(&config);
    OK(plait_set_error_handler(rt, record_error, NULL));
    open_shop();
    OK(plait_attach(rt, 1, "Shop"));
    LUA("plait.start(plait.wait, 9) plait.emit('Bell')");
    whole_frames(1);

    uint64_t sum;
    plait_status status = PLAIT_ERR_MEMORY;
    for (size_t allowed = 0; status == PLAIT_ERR_MEMORY; allowed += STEP) {
        blocks_left = allowed;
        status = plait_checksum(rt, &sum);
    }
    OK(status);
    blocks_left = SIZE_MAX;
    const World world = save_world();

    bool has_sufficed = false;
    for (size_t allowed = 0; !has_sufficed; allowed += STEP) {
        blocks_left = allowed;
        status = load_world(world);
        has_sufficed = blocks_left > 0;
        blocks_left = SIZE_MAX;
        CHECK(status == PLAIT_OK || status == PLAIT_ERR_MEMORY);
        /* Once the world is going in, a refusal can only be reported. */
        CHECK(errors.count == 0 || errors.status == PLAIT_ERR_MEMORY);
        errors.count = 0;
        if (status == PLAIT_OK) OK(load_world(world));
        CHECK(checksum() == sum);
    }
    LUA("assert(count_sales() == 100)");
    free(world.bytes);
}
