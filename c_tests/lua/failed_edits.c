/* An edit that fails while it runs leaves all that it has written to as it was. */
#include "lua_harness.h"

static const char *const registry = "local Registry, count = { list = {}, by_name = {} }, 0\n"
                                    "function Registry.add(name)\n"
                                    "  count = count + 1\n"
                                    "  table.insert(Registry.list, name)\n"
                                    "  Registry.by_name[name] = true\n"
                                    "  Stats.added = count\n"
                                    "end\n"
                                    "function Registry.count() return count end\n"
                                    "Stats = { added = 0 }\n"
                                    "return Registry";

CASE(a_module_that_takes_over_its_table) {
    const char *source = "Enemy = Enemy or { stats = {} }\n"
                         "Enemy.stats.hp = %d\n"
                         "function Enemy.attack() return %d end\n"
                         "%s";
    edit("Enemy.lua", source, 1, 1, "");
    FAILS(try_format("Enemy.lua", source, 2, 2, "Enemy.new = 1 setmetatable(Enemy, {}) typo()"),
          PLAIT_ERR_SCRIPT, "typo");
    LUA("assert(Enemy.attack() == 1 and Enemy.stats.hp == 1 and not Enemy.new and not getmetatable(Enemy))");
    edit("Enemy.lua", source, 3, 3, "");
    LUA("assert(Enemy.attack() == 3 and Enemy.stats.hp == 3)");
}

CASE(writes_to_other_files) {
    const char *writes[] = {
        "require('Registry').add('rat')",
        "local name = 'Reg' .. 'istry' require(name).list[1] = 'rat'",
        "_G['Sta' .. 'ts'].added = 9",
        "_ENV['Sta' .. 'ts'].added = 9",
        "load('Stats.added = 9')()",
        "function string.shout() end",
        "plait.instance(1, 'Unit').bag[1] = 'rat'",
        "Stats = nil",
    };
    load("Registry.lua", registry);
    load("Unit.lua", "return { bag = {} }");
    load("Mod.lua", "");
    OK(plait_attach(rt, 1, "Unit"));

    for (size_t i = 0; i < COUNT(writes); i++) {
        printf("%s\n", writes[i]);
        FAILS(try_format("Mod.lua", "%s error('late')", writes[i]), PLAIT_ERR_SCRIPT, "late");
        LUA("local Registry = require 'Registry'\n"
            "assert(Registry.count() == 0 and #Registry.list == 0 and not next(Registry.by_name))\n"
            "assert(Stats.added == 0 and not string.shout and #plait.instance(1, 'Unit').bag == 0)");
    }
}

CASE(one_that_runs_out_of_time) {
    load("Registry.lua", registry);
    load("Mod.lua", "");
    limit_for(PLAIT_ERR_TIMEOUT);
    CHECK(try_load("Mod.lua", "require('Registry').add('rat') while true do end") == PLAIT_ERR_TIMEOUT);
    limit_for(PLAIT_OK);
    LUA("assert(require('Registry').count() == 0)");
}

CASE(the_files_that_it_requires_stay_loaded) {
    write_file("game/Registry.lua", registry);
    write_file("game/A.lua", "require 'Registry'");
    write_file("game/B.lua", "Tuning = Tuning or {} Tuning.speed = 1");
    OK(plait_load(rt, path_of("game")));

    write_file("game/A.lua", "Tuning.mine = true\n"
                             "require('Registry').by_name.a = true\n"
                             "require 'B'\n"
                             "require 'C'\n"
                             "Made.mine = true\n"
                             "error('late')");
    write_file("game/B.lua", "Tuning = Tuning or {} Tuning.speed = 2");
    write_file("game/C.lua", "Made = {} require('Registry').add('c')");
    FAILS(plait_reload(rt), PLAIT_ERR_SCRIPT, "late");
    LUA("local Registry = require 'Registry'\n"
        "assert(Tuning.speed == 2 and Registry.count() == 1 and Registry.by_name.c and Stats.added == 1)\n"
        "assert(not Registry.by_name.a and not Tuning.mine and not Made.mine)");
}

CASE(a_new_file) {
    load("Registry.lua", registry);
    FAILS(try_load("Mod.lua", "require('Registry').add('rat') typo()"), PLAIT_ERR_SCRIPT, "typo");
    LUA("local Registry = require 'Registry'\n"
        "assert(Registry.count() == 0 and #Registry.list == 0 and Stats.added == 0)");
}
