/* What the top-level code of a patched or new Lua file writes to other files, in a world saved before that.
 */
#include "lua_harness.h"

#include "class_libraries.h"
#include "world_harness.h"

/* A patch of the file Content, and a game that it meets. */
typedef struct {
    const char *before; /* NULL if the file is new */
    const char *after;
    const char *play;   /* before the patch */
    const char *check;  /* after it */
    const char *missed; /* what the load warns of */
} Patch;

static const char *content;
static const ClassLibrary *class_library;

static void open_game(void) {
    load("Base.lua", "Units = { rat = { health = 10, bite = 1 } }\n"
                     "Config = { gravity = 10, debug = true, costs = { 1, 2, 3 } }\n"
                     "Items = { all = { { id = 'stick' } }, tags = { 'old' }, many = {}, count = 0 }\n"
                     "for index = 1, 300 do Items.many[index] = index end\n"
                     "Level = 1");
    load("Registry.lua", "local by_name, in_order, count = {}, {}, 0\n"
                         "Registry = {}\n"
                         "function Registry.register(name, item) by_name[name] = item end\n"
                         "function Registry.add(item) in_order[#in_order + 1] = item end\n"
                         "function Registry.next_id() count = count + 1 return count end\n"
                         "function Registry.get(key) return by_name[key] or in_order[key] end");
    load("Unit.lua", "return { speed = 1 }");
    if (class_library) {
        load("class.lua", class_library->source);
        load("Animal.lua", "local Animal = require 'class' () Animal.legs = 4 return Animal");
    }
    if (content) load("Content.lua", content);
}

static void play(const Patch *patch) {
    renew_runtime();
    warnings[0] = 0;
    content = patch->before;
    open_game();
    OK(plait_attach(rt, 1, "Unit"));
    if (patch->play) LUA(patch->play);
}

static void check_load(const Patch *patch, World world) {
    OK(load_world(world));
    OK(plait_attach(rt, 2, "Unit"));
    LUA(patch->check);
    if (patch->missed) {
        const char *warning = strstr(warnings, "the Lua file 'Content'");
        CHECK(warning && !strstr(warning + 1, "the Lua file 'Content'"));
        WARNED(patch->missed);
    }
    CHECK(!warnings[0]);
}

static void check_loads(Patch patch) {
    play(&patch);
    round_trip(open_game);
    CHECK(!warnings[0]);

    const World world = save_world();
    renew_runtime();
    content = patch.after;
    open_game();
    check_load(&patch, world);

    /* The player may go back to the old save, whatever has been loaded since. */
    round_trip(NULL);
    CHECK(!warnings[0]);
    check_load(&patch, world);
    round_trip(open_game);
    CHECK(!warnings[0]);
    free(world.bytes);
}

static void check_reload_and_loads(Patch patch) {
    play(&patch);
    load("Content.lua", patch.after);
    OK(plait_attach(rt, 2, "Unit"));
    LUA(patch.check);
    check_loads(patch);
}

/* Both as an edit and as a new file. */
static void check_both_ways(Patch patch) {
    check_reload_and_loads(patch);
    patch.before = NULL;
    check_reload_and_loads(patch);
}

CASE(values_in_other_files) {
    check_both_ways((Patch){
        .before = "Units.rat.health = 11 Config.gravity = 15 Level = 2",
        .after = "Units.rat.health = 12 Config.gravity = 20 Config.wind = 3 Config.debug = nil Level = 3\n"
                 "Config.costs[2] = 7 math.tau = 6",
        .play = "rat = Units.rat rat.bite = 5",
        .check = "assert(rat == Units.rat and rat.health == 12 and rat.bite == 5 and Config.gravity == 20)\n"
                 "assert(Config.wind == 3 and Config.debug == nil and Level == 3 and math.tau == 6)\n"
                 "assert(table.concat(Config.costs) == '173')",
    });
}

CASE(an_edited_literal_overrules_the_game) {
    check_both_ways((Patch){
        .before = "Config.gravity = 15",
        .after = "Config.gravity = 20",
        .play = "Config.gravity = 0",
        .check = "assert(Config.gravity == 20)",
    });
}

CASE(an_edited_entry_of_a_list_is_another_entry) {
    check_reload_and_loads((Patch){
        .before = "table.insert(Items.all, { id = 'sword', damage = 1 })",
        .after = "table.insert(Items.all, { id = 'sword', damage = 2 })",
        .check = "assert(#Items.all == 3 and Items.all[2].damage == 1 and Items.all[3].damage == 2)",
    });
}

CASE(a_patch_that_came_as_a_reload) {
    const Patch patch = {
        .before = "Config.gravity = 15 Units.rat.health = 11",
        .check = "assert(Config.gravity == 20 and Units.rat.health == 12 and Items.all[2].id == 'axe')",
    };
    play(&patch);
    const World world = save_world();
    load("Content.lua", "Config.gravity = 20 Units.rat.health = 11");
    load("Content.lua", "Config.gravity = 20 Units.rat.health = 12 table.insert(Items.all, { id = 'axe' })");
    check_load(&patch, world);
    free(world.bytes);
}

CASE(defaults_of_a_class) {
    check_both_ways((Patch){
        .before = "local Unit = require 'Unit' Unit.speed = 2 Unit.loot = { gold = 1 }",
        .after = "local Unit = require 'Unit' Unit.speed = 5 Unit.loot = { gold = 2 } Unit.bag = { 4 }",
        .check = "for entity = 1, 2 do\n"
                 "  local unit = plait.instance(entity, 'Unit')\n"
                 "  assert(unit.speed == 5 and unit.loot.gold == 2 and rawget(unit, 'bag')[1] == 4)\n"
                 "end",
    });
}

CASE(a_value_that_is_set_back_or_no_longer_set) {
    check_reload_and_loads((Patch){
        .before = "Config.gravity = 15 Units.rat.health = 11",
        .after = "Config.gravity = 10",
        .check = "assert(Config.gravity == 10 and Units.rat.health == 11)",
    });
}

CASE(entries_of_lists) {
    check_both_ways((Patch){
        .before = "local unused = 1",
        .after = "local swings = 0 function swings_so_far() return swings end\n"
                 "table.insert(Items.all, { id = 'sword', bane = Units.rat,\n"
                 "  swing = function() swings = swings + 1 end })\n"
                 "table.insert(Items.all, { id = 'axe' })\n"
                 "table.insert(Items.tags, 'new') table.insert(Items.many, 'last')",
        .play = "table.insert(Items.all, { id = 'found' }) table.insert(Items.tags, 'won')",
        .check =
            "local all = Items.all\n"
            "assert(#all == 4 and all[2].id == 'found' and all[3].bane == Units.rat and all[4].id == 'axe')\n"
            "assert(not all[3].is_worn) all[3].is_worn = true\n"
            "all[3].swing() assert(swings_so_far() == 1)\n"
            "assert(table.concat(Items.tags, ' ') == 'old won new')\n"
            "assert(#Items.many == 301 and Items.many[301] == 'last')",
    });
}

CASE(registries) {
    check_both_ways((Patch){
        .before = "Registry.register('sword', { damage = 1 }) Registry.register('tier' .. 1, { size = 1 })",
        .after = "Registry.register('sword', { damage = 2 }) Registry.register('bow', { damage = 3 })\n"
                 "for tier = 1, 2 do Registry.register('tier' .. tier, { size = tier * 10 }) end\n"
                 "Registry.add({ id = Registry.next_id() })",
        .play = "Registry.register('relic', { damage = 9 })",
        .check = "local get = Registry.get\n"
                 "assert(get('sword').damage == 2 and get('bow').damage == 3 and get('relic').damage == 9)\n"
                 "assert(get('tier1').size == 10 and get('tier2').size == 20)\n"
                 "assert(get(1).id == 1 and not get(2) and Registry.next_id() == 2)",
    });
}

CASE(tables_functions_and_metatables_that_are_replaced) {
    check_both_ways((Patch){
        .before = "local unused = 1",
        .after = "Units.rat = { health = 30 } function Registry.get() return 'nothing' end\n"
                 "setmetatable(Config, { __index = function() return 0 end })",
        .check = "assert(Units.rat.health == 30 and Registry.get() == 'nothing' and Config.other == 0)",
    });
}

static void check_subclass(const ClassLibrary *library) {
    class_library = library;
    check_both_ways((Patch){
        .before = "Wolf = require 'class' (require 'Animal') Wolf.hp = 1",
        .after = "Wolf = require 'class' (require 'Animal') Wolf.hp = 2",
        .check = "assert(Wolf().hp == 2 and Wolf().legs == 4)",
    });
}

CASE(a_subclass_needs_no_warning) {
    with_each_class_library(check_subclass);
}

CASE(an_entry_that_has_a_name_too_stays_one_entry) {
    check_loads((Patch){
        .before = "local sword = { damage = 1 } Registry.register('sword', sword) Registry.add(sword)",
        .after = "local sword = { damage = 2 } Registry.register('sword', sword) Registry.add(sword)",
        .play = "held = Registry.get('sword')",
        .check = "assert(held.damage == 2 and Registry.get(1) == held and not Registry.get(2))",
    });
}

/* A reload does all of these a second time. */
CASE(what_the_saved_world_has_had_is_not_done_again) {
    check_loads((Patch){
        .before = "Config.gravity = 15 Items.count = Items.count + 1 table.insert(Items.many, 'last')\n"
                  "table.insert(Items.all, { id = 'sword', bane = Units.rat, use = function() end })",
        .after = "Config.gravity = 15 Items.count = Items.count + 1 table.insert(Items.many, 'last')\n"
                 "table.insert(Items.all, { id = 'sword', bane = Units.rat, use = function() end })\n"
                 "table.insert(Items.all, { id = 'axe' })",
        .play = "Config.gravity, sword = 0, Items.all[2]",
        .check = "assert(Config.gravity == 0 and Items.count == 1 and #Items.many == 301)\n"
                 "assert(#Items.all == 3 and Items.all[2] == sword and Items.all[3].id == 'axe')",
    });
}

CASE(what_cannot_be_done_is_warned_of) {
    check_loads((Patch){
        .after = "Items.count = Items.count + 1 Config.gravity = 20 Registry.next_id()\n"
                 "table.insert(Items.all, 1, { id = 'first' })",
        .play = "Items.count = 7 Registry.next_id() Registry.next_id()",
        .check = "assert(Items.count == 7 and Config.gravity == 20 and #Items.all == 1)",
        .missed = "'count', a list's entries",
    });
    check_loads((Patch){
        .after = "Registry.register('arrow', { count = 20 }) Items.count = Items.count + 1",
        .play = "Items.count = 1",
        .check = "assert(Items.count == 1 and Registry.get('arrow').count == 20)",
        .missed = "other files: 'count'",
    });
}
