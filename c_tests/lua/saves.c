/* What a saved entity keeps of a Lua instance. */
#include "lua_harness.h"

static char saved[1 << 16];

static void save(plait_entity entity) {
    plait_value text;
    OK(plait_save_entity(rt, entity, &text));
    CHECK(plait_length(text) < sizeof saved);
    strcpy(saved, plait_as_string(text));
}

static void restore_text(plait_entity entity, const char *text) {
    OK(plait_restore_entity(rt, entity, text, strlen(text)));
}

static void restore_fields(plait_entity entity, const char *fields) {
    restore_text(entity, text_of("{\"format\": \"plait-entity\", \"version\": 1,"
                                 " \"scripts\": [{\"script\": \"C\", \"fields\": {%s}}]}",
                                 fields));
}

/* Loads C, runs `play` on an instance `c`, and restores that as another `c`, on another entity of a new
 * runtime. */
static void carry_over(const char *source, const char *play) {
    load("C.lua", source);
    OK(plait_attach(rt, 1, "C"));
    LUA(text_of("local c = plait.instance(1, 'C') %s", play));
    save(1);
    renew_runtime();
    load("C.lua", source);
    restore_text(2, saved);
    LUA("c = plait.instance(2, 'C')");
}

CASE(classes_come_back) {
    carry_over("local Item = {}\n"
               "Item.__index = Item\n"
               "function Item:describe() return 'a ' .. self.name end\n"
               "Spell = { cast = function() return 'zap' end }\n"
               "local C = { bag = {}, plain = setmetatable({}, Item) }\n"
               "function C:Loot()\n"
               "  self.bag[1] = setmetatable({ name = 'sword' }, Item)\n"
               "  self.bag[2] = setmetatable({ 1, 2 }, { __index = Spell })\n"
               "  self.seen, self.plain = setmetatable({}, { __mode = 'k' }), {}\n"
               "end\n"
               "return C",
               "c:Loot()");
    LUA("assert(c.bag[1]:describe() == 'a sword' and c.bag[2].cast() == 'zap' and #c.bag[2] == 2)\n"
        "assert(getmetatable(c.seen).__mode == 'k' and getmetatable(c.plain) == nil)");
    CHECK(strstr(saved, "\"C:Item\"") && !*warnings);
}

CASE(fields_that_the_class_does_not_declare) {
    carry_over(
        "return { name = 'rat', target = 0 }",
        "c.score, c.name, c.target, c.OnUpdate, c[1], c._cache = 500, false, { 1 }, false, 'first', 1");
    LUA("assert(c.score == 500 and c.name == false and c.target[1] == 1 and c.OnUpdate == false)\n"
        "assert(c[1] == 'first' and c._cache == nil and c._added == nil)");
    CHECK(!*warnings);

    /* One that the class has come to declare must fit. */
    load("C.lua", "return { score = 'none' }");
    restore_text(3, saved);
    CHECK(strstr(warnings, "score is kept but not used: expected string"));
}

CASE(shared_tables_and_cycles) {
    carry_over("return { a = {}, b = {} }",
               "c.b = c.a c.a.again = c.a c.a.owner = c c.set = { [c.a] = true }\n"
               "for i = 1, 200 do c.chain = { next = c.chain } end");
    LUA("assert(c.a == c.b and c.a.again == c.a and c.a.owner == c and c.set[c.a])\n"
        "local length, link = 0, c.chain\n"
        "while link do length, link = length + 1, link.next end\n"
        "assert(length == 200)");
}

CASE(strings_of_any_bytes) {
    carry_over("return { data = '' }", "c.data = '\\xff\\0\\xfe' c.map = { ['\\x80'] = '\\0' }");
    LUA("assert(c.data == '\\xff\\0\\xfe' and c.map['\\x80'] == '\\0')");
}

CASE(what_a_file_has_made_is_saved_by_name) {
    const char *items = "return { %s { id = 'a.b' }, { id = 'potion' }, routes = { %s { 1, 2 }, { 3, 4 } } }";
    const char *source = "local STATES = { idle = {} }\n"
                         "local C = {}\n"
                         "function C.Idle() return STATES.idle end\n"
                         "return C";
    edit("Items.lua", items, "", "");
    load("C.lua", source);
    OK(plait_attach(rt, 1, "C"));
    LUA("local c, Items = plait.instance(1, 'C'), require 'Items'\n"
        "c.hand, c.route, c.shop, c.state, c.think = Items[1], Items.routes[2], Items, c.Idle(), c.Idle");
    save(1);

    renew_runtime();
    edit("Items.lua", items, "{ id = 'apple' },", "{ 0, 0 },");
    load("C.lua", source);
    restore_text(1, saved);
    LUA("local c, Items = plait.instance(1, 'C'), require 'Items'\n"
        "assert(c.hand == Items[2] and c.route == Items.routes[3] and c.shop == Items)\n"
        "assert(c.state == c.Idle() and c.think == c.Idle)");
    CHECK(!*warnings);

    edit("Items.lua", "return { routes = { { 3, 4 } } }");
    restore_text(2, saved);
    CHECK(strstr(warnings, "hand is kept but not used: the scripts no longer have 'Items:id=a%2Eb'"));
    save(2);
    restore_text(3, saved);
    CHECK(strstr(saved, "Items:id=a%2Eb"));
}

CASE(a_module_that_has_not_run_yet) {
    write_file("game/C.lua", "return {}");
    write_file("game/Item.lua", "local Item = {} Item.__index = Item return Item");
    OK(plait_load(rt, path_of("game/C.lua")));
    OK(plait_attach(rt, 1, "C"));
    LUA("plait.instance(1, 'C').item = setmetatable({}, require 'Item')");
    save(1);

    renew_runtime();
    OK(plait_load(rt, path_of("game/C.lua")));
    restore_text(1, saved);
    LUA("assert(getmetatable(plait.instance(1, 'C').item) == require 'Item')");
}

CASE(other_instances_in_any_order) {
    char second[sizeof saved];
    load("C.lua", "return { rival = 0 }");
    OK(plait_attach(rt, 1, "C"));
    OK(plait_attach(rt, 2, "C"));
    LUA("local a, b = plait.instance(1, 'C'), plait.instance(2, 'C')\n"
        "a.friend, a.rival, a.party, b.friend = b, b, { a, b }, a");
    save(2);
    strcpy(second, saved);
    save(1);

    renew_runtime();
    load("C.lua", "return { rival = 0 }");
    restore_text(1, saved);
    /* A save in between loses nothing. */
    save(1);
    OK(plait_detach(rt, 1, NULL));
    restore_text(1, saved);
    restore_text(2, second);
    frames(1);
    LUA("local a, b = plait.instance(1, 'C'), plait.instance(2, 'C')\n"
        "assert(a.friend == b and a.rival == b and a.party[1] == a and a.party[2] == b and b.friend == a)");
    CHECK(!*warnings);
}

CASE(components) {
    bind_body();
    load("C.lua", "return {}");
    OK(plait_attach(rt, 1, "C"));
    OK(plait_attach(rt, 2, "C"));
    LUA("for entity = 1, 2 do plait.instance(entity, 'C').body = plait.get_component(1, 'Body') end");
    save(2);
    restore_text(3, saved);
    save(1);
    restore_text(4, saved);
    LUA("assert(plait.instance(3, 'C').body.ID == 1 and plait.instance(4, 'C').body.ID == 4)");
    CHECK(!*warnings);
}

CASE(a_value_that_cannot_be_saved_costs_only_itself) {
    carry_over("return { bag = {} }",
               "c.bag = { { id = 'sword' }, { id = 'scroll', use = function() end } }\n"
               "c.job, c.hp = coroutine.create(print), 3");
    LUA("assert(c.bag[1].id == 'sword' and c.bag[2].id == 'scroll' and c.hp == 3 and c.job == nil)");
    CHECK(strstr(warnings, "bag[1].use is a function") && strstr(warnings, "job is a thread"));
    CHECK(strchr(warnings, '\n') == strrchr(warnings, '\n'));
}

CASE(a_script_that_is_broken_or_gone) {
    write_file("game/C.lua",
               "local Item = {} return { hp = 1, Loot = function() return setmetatable({}, Item) end }");
    OK(plait_load(rt, path_of("game")));
    OK(plait_attach(rt, 1, "C"));
    LUA("local c = plait.instance(1, 'C') c.hp, c.item = 7, c.Loot()");
    save(1);
    char first[sizeof saved];
    strcpy(first, saved);

    write_file("game/C.lua", "return {");
    CHECK(plait_reload(rt) == PLAIT_ERR_COMPILE);
    save(1);
    CHECK(!strcmp(saved, first));

    CHECK(!remove(path_of("game/C.lua")));
    OK(plait_reload(rt));
    REPORTED(PLAIT_ERR_NOT_FOUND, "its file is gone");
    save(1);
    CHECK(!strcmp(saved, first) && strstr(saved, "C:Item"));
}

CASE(version_1) {
    load("C.lua", "local Stock = { total = function(self) return self.shells end }\n"
                  "Stock.__index = Stock\n"
                  "return { rate = 2.5, name = '', stock = { main = setmetatable({ shells = 3 }, Stock) } }");
    restore_fields(1, "\"rate\": 4, \"name\": 5, \"gone\": 1, \"stock\": {\"main\": {\"shells\": 7}}");
    LUA("local c = plait.instance(1, 'C')\n"
        "assert(math.type(c.rate) == 'float' and c.name == '' and c.gone == nil)\n"
        "assert(c.stock.main:total() == 7)");
    CHECK(strstr(warnings, "name is kept but not used") && !strstr(warnings, "gone"));
    save(1);
    CHECK(strstr(saved, "\"gone\": 1"));

    load("C.lua", "return { hp = 1, bag = { 1 } }");
    OK(plait_attach(rt, 2, "C"));
    save(2);
    CHECK(strstr(saved, "\"version\": 1") && !strstr(saved, "\"_"));
}

CASE(a_file_of_any_shape) {
    const char *fields[] = {
        "\"bag\": {\"$map\": [[null, 1], [{\"$float\": \"NaN\"}, 2], [3, 3]]}",
        "\"bag\": {\"$class\": \"C:Nothing.#9/1~0\", \"n\": 1}",
        "\"bag\": [{\"$class\": \"Mood\", \"$value\": \"Angry\"}]",
        "\"bag\": [{\"$class\": \"(component) Wings\", \"$value\": null}]",
        "\"_entries\": 5",
    };
    load("C.lua", "return { bag = {} }");
    for (size_t i = 0; i < COUNT(fields); i++) {
        warnings[0] = 0;
        restore_fields(1, fields[i]);
        CHECK(strstr(warnings, "cannot take all its saved values"));
    }

    restore_fields(2, "\"_added\": [\"ID\", \"_x\", 5], \"_retyped\": 1, \"ID\": 9, \"_x\": 1");
    LUA("assert(plait.instance(2, 'C').ID == 2 and plait.instance(2, 'C')._x == nil)");
}
