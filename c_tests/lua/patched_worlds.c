/* Saved worlds that are loaded after their Lua files have been patched, or saved after reloads. */
#include "lua_harness.h"

#include "class_libraries.h"
#include "world_harness.h"

/* The version of the game that `open_game` loads. */
static int version = 1;

static const char *by_version(const char *first, const char *second) {
    return version == 1 ? first : second;
}

static void patch(void (*open_game)(void)) {
    version = 2;
    move_to(open_game);
}

static void open_farm(void) {
    load("Util.lua", "local calls = 0\n"
                     "local Util = { Kinds = {} }\n"
                     "function Util.count() calls = calls + 1 return calls end\n"
                     "function Util.counter() return function() return calls end end\n"
                     "return Util");
    OK(try_format(
        "Cow.lua",
        "local Util = require 'Util'\n"
        "local Cow = { speed = %1$d, milk = %1$d, legs = { count = %1$d }, born "
        "= math.random(1 << 40), %2$s }\n"
        "local herd, limit = 0, %1$d\n"
        "Util.Kinds.cow = { size = %1$d }\n"
        "Items = { %3$s { id = 'hay', cost = %1$d } }\n"
        "%4$s\n"
        "function Cow:Moo() herd = herd + 1 return herd * 100 + limit * 10 + %1$d end\n"
        "plait.event('Dawn')\n"
        "plait.subscribe('Dawn', function() herd = herd + %1$d end)\n"
        "return Cow",
        version, by_version("gone = 1", "added = { 7 }"), by_version("", "{ id = 'oats' },"),
        by_version(
            "function Cow:Old() end",
            "local count = Util.count Cow.peek = Util.counter() function Cow.New() return count() end")));
    if (version == 2) load("Barn.lua", "local Util = require 'Util' function barn() return Util.count() end");
}

CASE(state_carries_over_as_in_a_reload) {
    open_farm();
    OK(plait_attach(rt, 1, "Cow"));
    LUA("cow = plait.instance(1, 'Cow') cow.milk, cow.moo, cow.lunch, born = 50, cow.Moo, Items[1], "
        "cow.born\n"
        "cow:Moo() require('Util').count() kind = require('Util').Kinds.cow");
    patch(open_farm);

    LUA("assert(cow == plait.instance(1, 'Cow') and getmetatable(cow) == require 'Cow')\n"
        "assert(cow.speed == 2 and cow.milk == 50 and cow.legs.count == 2 and cow.born == born)\n"
        "assert(cow.added[1] == 7 and not cow.gone and not cow.Old and cow.moo == cow.Moo)\n"
        "assert(cow.lunch == Items[2] and cow.lunch.cost == 2 and kind.size == 2)\n"
        "plait.emit('Dawn') assert(cow:Moo() == 422)\n"
        "assert(cow.New() == 2 and barn() == 3 and cow.peek() == 3)");
    CHECK(!warnings[0]);
    round_trip(open_farm);
    LUA("assert(cow:Moo() == 522 and barn() == 4)");
}

static const ClassLibrary *class_library;

static void open_forest(void) {
    load("class.lua", class_library->source);
    OK(try_format("Animal.lua",
                  "local Animal = require 'class' ()\n"
                  "Animal.legs = %d\n"
                  "function Animal:%s() self.tag = 'wild' end\n"
                  "function Animal:Cry() return %d end %s\n"
                  "return Animal",
                  2 * version, class_library->constructor, version,
                  by_version("", "function Animal:Run() return self.legs end")));
    load("Wolf.lua", "local Wolf = require 'class' (require 'Animal') Wolf.hp = 10 return Wolf");
}

static void check_class_library(const ClassLibrary *library) {
    int ranged = 0;
    class_library = library;
    version = 1;
    open_forest();
    OK(plait_attach(rt, 1, "Wolf"));
    LUA("wolf, pup = plait.instance(1, 'Wolf'), require 'Wolf' ()");
    round_trip(open_forest);
    OK(plait_list_fields(rt, "Wolf", describe_field, &ranged));
    CHECK(strstr(output, "hp:int") && strstr(output, "legs:int") && strstr(output, "tag:string"));
    output[0] = 0;

    patch(open_forest);
    OK(plait_attach(rt, 2, "Wolf"));
    LUA("for _, it in ipairs({ wolf, pup, plait.instance(2, 'Wolf'), require 'Wolf' () }) do\n"
        "  assert(it:Cry() == 2 and it:Run() == 4 and getmetatable(it) == getmetatable(wolf))\n"
        "end");
    CHECK(!warnings[0]);
}

CASE(a_patched_base_class_reaches_its_heirs) {
    with_each_class_library(check_class_library);
}

static void open_dungeon(void) {
    OK(try_format("Config.lua", "return { depth = %d }", version));
    load("Rules.lua", "Floors = require('Config').depth");
    OK(try_format("Dungeon.lua",
                  "local Config, sides = require 'Config', %d\n"
                  "Seed, Depth, Die = math.random(1 << 40), Config.depth * 10, sides + math.random(0, 0)\n"
                  "Map = {} for index = 1, math.random(50) do Map[index] = { math.random(1 << 40) } end",
                  version));
}

CASE(a_computed_initializer_runs_again_only_if_it_is_edited) {
    open_dungeon();
    LUA("seed, rooms, first = Seed, #Map, Map[1][1]");
    patch(open_dungeon);
    LUA("assert(Seed == seed and #Map == rooms and Map[1][1] == first)\n"
        "assert(Depth == 20 and Die == 2 and Floors == 1)");
}

static void open_guard(void) {
    OK(try_format(
        "Guard.lua",
        "%s\n"
        "local Guard = { steps = 0, rounds = 0 }\n"
        "local bonus = 100\n"
        "function Guard.bonus() return bonus end\n"
        "local function stride() return %d end\n"
        "function Guard:Walk() while true do self.steps = self.steps + stride() plait.wait() end end\n"
        "function Guard:Patrol() while true do self.rounds = self.rounds + %d plait.wait() end end\n"
        "function Guard:OnCreate()\n"
        "  local name, secret = 'guard', 'secret'\n"
        "  self.greet = function() return name .. %s end\n"
        "  self.tell = function() return name .. %s end\n"
        "  self.idle = coroutine.create(self.Patrol) self.other = { rounds = 0 }\n"
        "  plait.start(self.Walk, self)\n"
        "  plait.start(pcall, coroutine.wrap(self.Patrol), self)\n"
        "end\n"
        "return Guard",
        by_version("", "-- A comment.\n\nlocal function unused() end"), version, version,
        by_version("1", "tostring(bonus)"), by_version("1", "secret")));
}

CASE(tasks_and_closures_follow_what_they_can) {
    open_guard();
    OK(plait_attach(rt, 1, "Guard"));
    whole_frames(2);
    patch(open_guard);
    CHECK(strstr(warnings, "the function Guard:Patrol in Guard has changed") && !strstr(warnings, "Walk"));
    WARNED("Guard:OnCreate/tell in Guard is gone, or needs variables");

    whole_frames(1);
    CHECK(int_field(1, "Guard", "steps") == 4 && int_field(1, "Guard", "rounds") == 2);
    LUA("guard = plait.instance(1, 'Guard') assert(guard.greet() == 'guard100')\n"
        "assert(coroutine.status(guard.idle) == 'suspended')");
    RAISES("guard.tell()", "Guard:OnCreate/tell in Guard is gone");
    round_trip(open_guard);
}

static void open_bell(void) {
    OK(try_format("Bell.lua",
                  "%s local rings = 0 plait.event('Ring')\n"
                  "plait.subscribe('Ring', function() rings = rings + 1 end)\n"
                  "function count() return rings end\n"
                  "function wait() plait.wait(1) rings = rings + 10 end",
                  by_version("", "-- A comment.\n")));
}

CASE(a_comment_changes_nothing) {
    open_bell();
    LUA("plait.emit('Ring') plait.start(wait)");
    whole_frames(1);
    patch(open_bell);
    whole_frames(5);
    LUA("plait.emit('Ring') assert(count() == 12)");
    CHECK(!warnings[0]);
}

static void load_timers(void) {
    OK(try_format(
        "Timers.lua",
        "local Timers = { step = %d }\n"
        "function Timers.make(base)\n"
        "  local made = {}\n"
        "  %s\n"
        "  made[#made + 1] = function() return base end\n"
        "  made[#made + 1] = function() return -base end\n"
        "  return made\n"
        "end\n"
        "function Timers.edited(base) return function() return base + %d end end\n"
        "function Timers.run() while true do plait.wait() total = (total or 0) + Timers.step end end\n"
        "remember(Timers)\n"
        "return Timers",
        version, by_version("", "made.first = { function() return base * 2 end }"), version));
}

static void open_timers(void) {
    load("Memory.lua", "function remember(value)\n"
                       "  recall = coroutine.wrap(function() while true do coroutine.yield(value) end end)\n"
                       "end");
    load_timers();
}

CASE(a_world_saved_after_reloads_needs_only_the_latest_files) {
    open_timers();
    LUA("Timers = require 'Timers' made, edited = Timers.make(5), Timers.edited(10) plait.start(Timers.run)");
    whole_frames(2);
    version = 2;
    load_timers();
    LUA("assert(edited() == 11 and total == 1 and Timers.step == 2)");

    move_to(open_timers);
    whole_frames(1);
    LUA("assert(made[1]() == 5 and made[2]() == -5 and edited() == 12 and total == 3)\n"
        "assert(Timers == require 'Timers' and recall() ~= Timers and pairs(recall()) "
        "and recall().step == 2)");
    CHECK(!warnings[0]);
    round_trip(open_timers);
}

static void open_zoo(void) {
    if (version == 1) load("Gone.lua", "return { size = 3, grow = function() end }");
    load("Zoo.lua", "");
}

CASE(a_file_that_is_gone_leaves_its_data) {
    open_zoo();
    LUA("gone = require 'Gone'");
    patch(open_zoo);
    WARNED("the Lua file 'Gone', which is not loaded");
    LUA("assert(gone.size == 3)");
    RAISES("gone.grow()", "grow in Gone is gone");
}
