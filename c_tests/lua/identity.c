/* What the game holds is the same thing after an edit, and keeps what the edit did not change. */
#include "lua_harness.h"

/* Edits a list from `before` to `after`. Each number in `origins` is where that entry of the new list was in
 * the old one, or 0 if it is new. The list must also have the values that the new source gives it. */
static void check_list_edit(const char *before, const char *after, const char *origins) {
    printf("%s => %s\n", before, after);
    renew_runtime();
    edit("Items.lua", "return { %s }", before);
    LUA("held = { table.unpack((require 'Items')) }");
    edit("Items.lua", "return { %s }", after);

    LUA(text_of("local items, expected, origins = require 'Items', { %s }, { %s }\n"
                "assert(#items == #expected)\n"
                "for index, item in ipairs(items) do\n"
                "  for position, old in ipairs(held) do\n"
                "    assert((item == old) == (origins[index] == position), index)\n"
                "  end\n"
                "  for key, value in pairs(expected[index]) do\n"
                "    assert(type(value) == 'table' or item[key] == value, key)\n"
                "  end\n"
                "end",
                after, origins));
}

CASE(entries_of_a_list) {
    const char *two = "{ id = 'sword', cost = 5 }, { id = 'potion', cost = 1 }";
    check_list_edit(two, "{ id = 'apple' }, { id = 'sword', cost = 5 }, { id = 'potion', cost = 1 }",
                    "0, 1, 2");
    check_list_edit(two, "{ id = 'potion', cost = 2 }", "2");
    check_list_edit(two, "{ id = 'potion', cost = 5 }, { id = 'sword', cost = 1 }", "2, 1");
    check_list_edit(two, "{ id = 'axe', cost = 5 }, { id = 'potion', cost = 1 }", "0, 2");

    /* By any field that tells them apart. */
    check_list_edit("{ kind = 'rat', hp = 1 }, { kind = 'bat', hp = 2 }",
                    "{ kind = 'cat', hp = 1 }, { kind = 'rat', hp = 7 }, { kind = 'bat', hp = 8 }",
                    "0, 1, 2");
    check_list_edit("{ 'rat', 1 }, { 'bat', 2 }", "{ 'bat', 3 }, { 'cat', 2 }, { 'rat', 1 }", "2, 0, 1");
    check_list_edit("{ at = { 1, 2 } }, { at = { 3, 4 } }",
                    "{ at = { 0, 0 } }, { at = { 1, 2 } }, { at = { 3, 4 } }", "0, 1, 2");
    check_list_edit("{ id = 1, name = 'rat' }, { id = 2, name = 'bat' }",
                    "{ id = 1, name = 'cat' }, { id = 2, name = 'rat' }, { id = 3, name = 'bat' }",
                    "0, 1, 2");
    check_list_edit("{ id = 10, hp = 1 }, { id = 20, hp = 2 }", "{ id = 5, hp = 1 }, { id = 10, hp = 2 }",
                    "0, 1");

    check_list_edit("{ { n = 1 }, { n = 2 } }", "{ { n = 7 } }, { { n = 0 }, { n = 1 }, { n = 2 } }", "0, 1");

    /* By their places. */
    check_list_edit("{ x = 1 }, { x = 2 }, { x = 3 }", "{ x = 1 }, { x = 9 }, { x = 3 }", "1, 2, 3");
    check_list_edit("{ 0 }, { 0 }, { 0 }", "{ 1 }, { 0 }, { 0 }", "1, 2, 3");
    check_list_edit("{ name = 'Swrod', cost = 5 }", "{ name = 'Sword', cost = 5 }", "1");
    CHECK(!*warnings);

    check_list_edit("{ kind = 'rat', hp = 1 }", "{ kind = 'ogre', hp = 50 }", "0");
    CHECK(*warnings);
    warnings[0] = 0;
    check_list_edit("{ x = 1 }", "{ x = 2 }, { x = 3 }", "0, 0");
    CHECK(
        strstr(warnings, "Items.lua: cannot tell edited entries from new ones in the list that it returns"));
}

CASE(another_name_for_an_entry) {
    const char *source =
        "local list = { %s { id = 'sword', cost = %d }, { id = 'potion' } }\n"
        "local States = { idle = function() return 'idle' end, run = function() return 'run' end }\n"
        "return { first = list[1], deep = { all = { list = list } }, States = States, start = States.%s }";
    edit("M.lua", source, "", 1, "idle");
    LUA("M = require 'M' sword, idle = M.first, { M.States.idle }");
    edit("User.lua", "local idle = require('M').States.idle return function() return idle() end");
    edit("M.lua", source, "{ id = 'apple' },", 2, "run");
    LUA("assert(sword.id == 'sword' and sword.cost == 2 and M.deep.all.list[2] == sword)\n"
        "assert(M.first.id == 'apple' and M.first == M.deep.all.list[1])\n"
        "assert(M.start() == 'run' and require('User')() == 'idle')");
}

CASE(a_list_that_begins_at_zero) {
    edit("M.lua", "return { [0] = { id = 'a' }, { id = 'b' } }");
    LUA("M = require 'M' a = M[0]");
    edit("M.lua", "return { [0] = { id = 'new' }, { id = 'a' }, { id = 'b' } }");
    LUA("assert(a.id == 'a' and M[1] == a and M[0].id == 'new')");
}

CASE(an_entry_moves_to_another_list) {
    edit("M.lua", "return { common = { { id = 'a' }, { id = 'b', n = 1 } }, rare = { { id = 'c' } } }");
    LUA("M = require 'M' b = M.common[2]");
    edit("M.lua", "return { common = { { id = 'a' } }, rare = { { id = 'b', n = 2 }, { id = 'c' } } }");
    LUA("assert(M.rare[1] == b and b.n == 2 and #M.common == 1)");
}

CASE(a_list_that_the_game_has_changed_too) {
    const char *source = "local function item(id) return { id = id } end\n"
                         "local list = { %s item 'a', item 'b', item 'c' }\n"
                         "return { grown = list, shuffled = { table.unpack(list) }, plain = { %s 1, 2, 3 } }";
    edit("M.lua", source, "", "");
    LUA("M = require 'M'\n"
        "table.insert(M.grown, { id = 'mod' })\n"
        "table.remove(M.grown, 2)\n"
        "table.sort(M.shuffled, function(x, y) return x.id > y.id end)\n"
        "M.plain[2] = 9");
    edit("M.lua", source, "item 'new',", "0,");
    LUA("local function ids(list)\n"
        "  local text = ''\n"
        "  for _, item in ipairs(list) do text = text .. item.id .. ' ' end\n"
        "  return text\n"
        "end\n"
        "print(ids(M.grown), ids(M.shuffled), table.concat(M.plain))");
    PRINTED("new a c mod \tnew c b a \t0193\n");
}

CASE(a_list_of_functions) {
    const char *source =
        "return { steps = { %s function() return 'walk' end, function() return 'wait' end } }";
    edit("C.lua", source, "");
    OK(plait_attach(rt, 1, "C"));
    LUA("c = plait.instance(1, 'C') c.step = require('C').steps[1]");
    edit("C.lua", source, "function() return 'wake' end,\n");
    LUA("assert(c.step() == 'walk' and c.step == require('C').steps[2] and c.steps[1]() == 'wake')");
}

CASE(entries_of_an_instances_own_list) {
    const char *source = "return { bag = { %s { id = 'sword', wear = 0, cost = %d }, { id = 'potion' } } }";
    edit("C.lua", source, "", 1);
    OK(plait_attach(rt, 1, "C"));
    OK(plait_attach(rt, 2, "C"));
    LUA("a, b = plait.instance(1, 'C'), plait.instance(2, 'C')\n"
        "a.hand = a.bag[1]\n"
        "a.hand.wear = 3\n"
        "table.insert(b.bag, 1, { id = 'loot', cost = 1 })");
    edit("C.lua", source, "{ id = 'apple' },", 2);
    LUA("assert(a.bag[1].id == 'apple' and a.bag[2] == a.hand and a.bag[3].id == 'potion')\n"
        "assert(a.hand.id == 'sword' and a.hand.wear == 3 and a.hand.cost == 2)\n"
        "assert(#b.bag == 3 and b.bag[1].cost == 1 and b.bag[2].cost == 2)");
}

CASE(tables_in_a_table_that_outlives_its_file) {
    const char *sources[] = {"Game = Game or {}", "local _ = Game"};
    for (size_t i = 0; i < COUNT(sources); i++) {
        renew_runtime();
        if (i == 1) edit("Game.lua", "Game = {}");
        const char *source = "%s\n"
                             "local hits = 0\n"
                             "Game.Items = { %s { id = 'sword', cost = %d } }\n"
                             "function Game.hit() hits = hits + 1 return hits end";
        edit("Items.lua", source, sources[i], "", 1);
        LUA("sword = Game.Items[1] sword.wear = 3 Game.hit()");
        edit("Items.lua", source, sources[i], "{ id = 'apple' },", 2);
        edit("Items.lua", source, sources[i], "{ id = 'apple' },", 3);
        LUA("assert(Game.Items[2] == sword and sword.cost == 3 and sword.wear == 3 and Game.hit() == 2)");
    }
}

CASE(an_edit_to_the_value_that_the_game_has_tried) {
    const char *source = "Enemy = Enemy or {} Enemy.hp = %d Speed = %d return Enemy";
    edit("Enemy.lua", source, 1, 1);
    LUA("Enemy.hp, Speed = 2, 2");
    edit("Enemy.lua", source, 2, 2);
    edit("Enemy.lua", source, 3, 3);
    OK(plait_attach(rt, 1, "Enemy"));
    LUA("assert(Enemy.hp == 3 and Speed == 3 and plait.instance(1, 'Enemy').hp == 3)");
}

CASE(functions_that_wrap_or_stand_in) {
    edit("Base.lua", "function Greet() return 'hello' end return { round = math.floor }");
    const char *source = "local greet, round = Greet, math.%s\n"
                         "function Greet() return greet() .. '%s' end\n"
                         "if not Clamp then function Clamp() return round(1.5) end end";
    edit("Mod.lua", source, "floor", "!");
    edit("Mod.lua", source, "ceil", "?");
    LUA("assert(Greet() == 'hello?' and Clamp() and require('Base').round == math.floor)");
}

static int64_t ticket;

HOST(next_ticket) {
    plait_return(context, plait_int(++ticket));
}

CASE(computed_initializers) {
    const char *source = "local BASE, Config = %d, require 'Config'\n"
                         "local born = Ticket()\n"
                         "local function roll() return Ticket() * 1000 end\n"
                         "local C = {\n"
                         "  serial = Ticket() + %d,\n"
                         "  stats = { luck = roll(), armor = %d },\n"
                         "  seed = math.random(1 << 40),\n"
                         "  hp = BASE * 2,\n"
                         "  scaled = BASE * Ticket(),\n"
                         "  speed = math.abs(Config.speed),\n"
                         "}\n"
                         "C.late = Ticket()\n"
                         "function C:Born() return born, %d end\n"
                         "return C";
    OK(plait_bind(rt, "Ticket() -> int", next_ticket, NULL));
    edit("Config.lua", "return { speed = 1 }");
    edit("C.lua", source, 1, 0, 1, 1);
    OK(plait_attach(rt, 1, "C"));
    LUA("c = plait.instance(1, 'C')\n"
        "function Computed()\n"
        "  return table.concat({ c.serial, c.stats.luck, c.seed, c.late, (c:Born()) }, ' ')\n"
        "end\n"
        "first, scaled = Computed(), c.scaled");

    edit("C.lua", source, 1, 0, 2, 2);
    LUA("assert(Computed() == first and c.scaled == scaled and c.stats.armor == 2)");

    /* What an initializer reads counts as a part of it. */
    edit("Config.lua", "return { speed = 4 }");
    edit("C.lua", source, 5, 0, 2, 2);
    LUA("assert(Computed() == first and c.hp == 10 and c.scaled ~= scaled and c.speed == 4)");

    edit("C.lua", source, 5, 500, 2, 2);
    LUA("assert(c.serial > 500)");
}

CASE(a_computed_table) {
    const char *source = "local map = {}\n"
                         "for y = 1, 8 do\n"
                         "  map[y] = {}\n"
                         "  for x = 1, 8 do map[y][x] = math.random(%d) end\n"
                         "end\n"
                         "return { version = %d, Map = function() return map end }";
    edit("M.lua", source, 1000000, 1);
    LUA("map = require('M').Map() row, corner = map[8], map[8][8] map[1][1] = 0");
    edit("M.lua", source, 1000000, 2);
    edit("M.lua", source, 1000000, 3);
    LUA("assert(require('M').Map() == map and map[8] == row and row[8] == corner and map[1][1] == 0)");
    edit("M.lua", source, 1, 3);
    LUA("assert(map[8][8] == 1)");
}

CASE(from_int_to_float) {
    edit("C.lua", "return { speed = 2, stats = { hp = 10 } }");
    OK(plait_attach(rt, 1, "C"));
    LUA("c = plait.instance(1, 'C') c.speed, c.stats.hp = 7, 3");
    edit("C.lua", "return { speed = 2.5, stats = { hp = 10.0 } }");
    LUA("assert(c.speed == 7 and c.stats.hp == 3)");
}

CASE(locals_of_any_size) {
    const char *source = "local map, chain = {}, nil\n"
                         "for y = 1, 512 do\n"
                         "  map[y] = {}\n"
                         "  for x = 1, 512 do map[y][x] = %d end\n"
                         "end\n"
                         "for i = 1, 20000 do chain = { next = chain, n = %d } end\n"
                         "return { deep = chain, Parts = function() return map, chain end }";
    edit("World.lua", source, 0, 0);
    OK(plait_attach(rt, 1, "World"));
    LUA("function Last(link) while link.next do link = link.next end return link end\n"
        "map, chain = require('World').Parts()\n"
        "map[512][1], Last(chain).seen = 9, true");
    edit("World.lua", source, 1, 1);
    LUA("assert(map == require('World').Parts() and map[512][1] == 9 and map[512][2] == 1)\n"
        "assert(Last(chain).seen and Last(chain).n == 1 and Last(plait.instance(1, 'World').deep).n == 1)");
}

CASE(what_a_reload_remembers_is_not_charged_to_scripts) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 16 << 20));
    edit("World.lua", "local cells = {} for i = 1, 1 << 19 do cells[i] = i end return { cells = cells }");
    LUA("local text = ('x'):rep(2 << 20)");
}
