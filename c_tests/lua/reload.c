/* What a reload keeps, and what it changes. */
#include "lua_harness.h"

CASE(state_survives) {
    const char *source = "local C = { n = 0, _secret = 0, %s }\n"
                         "function C:OnCreate()\n"
                         "  print('create')\n"
                         "  self.list = { 1 }\n"
                         "  self.list[2] = self.list\n"
                         "  self.again = self.list\n"
                         "end\n"
                         "function C:OnReload() print('reload') end\n"
                         "function C:OnUpdate()\n"
                         "  self.n = self.n + %d\n"
                         "  self._secret = self._secret - 1\n"
                         "end\n"
                         "return C";

    edit("C.lua", source, "gone = 1, used = 1", 1);
    OK(plait_attach(rt, 1, "C"));
    frames(2);
    LUA("c = plait.instance(1, 'C') c.used = 2 c.friend = c");
    edit("C.lua", source, "added = { 5 }", 10);
    frames(1);
    PRINTED("create\nreload\n");

    LUA("assert(c == plait.instance(1, 'C'))\n"
        "assert(c.n == 12)\n"
        "assert(c._secret == -3)\n"
        "assert(c.list[2] == c.again)\n"
        "assert(c.friend == c)\n"
        "assert(rawget(c, 'added')[1] == 5)\n"
        "assert(c.added ~= require('C').added)\n"
        "assert(c.gone == nil)\n"
        "assert(c.used == 2)");
}

CASE(edited_defaults) {
    const char *source = "return {\n"
                         "  speed = %s,\n"
                         "  aim = vec4(%d, 0, 0, 0),\n"
                         "  stats = { hp = 10, armor = %d },\n"
                         "  path = { %s },\n"
                         "}";

    edit("C.lua", source, "2", 1, 1, "1, 2, 3");
    OK(plait_attach(rt, 1, "C"));
    OK(plait_attach(rt, 2, "C"));
    LUA("a, b = plait.instance(1, 'C'), plait.instance(2, 'C')\n"
        "b.speed = 7\n"
        "b.stats.hp = 3\n"
        "b.path[4] = 4\n"
        "stats = b.stats");

    edit("C.lua", source, "2.0", 5, 5, "9, 2");
    LUA("assert(math.type(a.speed) == 'float')\n"
        "assert(a.aim.x == 5)\n"
        "assert(a.stats.armor == 5)\n"
        "assert(table.concat(a.path) == '92')\n"
        "assert(b.speed == 7)\n"
        "assert(b.stats == stats)\n"
        "assert(stats.hp == 3)\n"
        "assert(stats.armor == 5)\n"
        "assert(table.concat(b.path) == '1234')");

    edit("C.lua", source, "3", 5, 5, "");
    OK(plait_attach(rt, 3, "C"));
    CHECK(int_field(1, "C", "speed") == 3);
    CHECK(int_field(2, "C", "speed") == 7);
    CHECK(int_field(3, "C", "speed") == 3);
}

CASE(defaults_set_by_another_file) {
    edit("Unit.lua", "return { speed = 1, made = 0, stats = { hp = 1 } }");
    edit("Balance.lua", "");
    OK(plait_attach(rt, 1, "Unit"));
    LUA("require('Unit').made = 1");
    edit("Balance.lua", "require('Unit').speed = 5");
    edit("Balance.lua", "require('Unit').stats.hp = 1.0");
    LUA("local unit = plait.instance(1, 'Unit')\n"
        "assert(unit.speed == 5 and math.type(unit.stats.hp) == 'float' and unit.made == 0)");
}

CASE(locals_and_globals) {
    const char *source = "local M, count, STEP, cache = {}, 0, %d, { limit = %d }\n"
                         "\n"
                         "local function bump()\n"
                         "  count = count + STEP\n"
                         "  return count\n"
                         "end\n"
                         "\n"
                         "local function counter()\n"
                         "  local count = 0\n"
                         "  return function()\n"
                         "    count = count + 1\n"
                         "    return count\n"
                         "  end\n"
                         "end\n"
                         "M.a, M.b = counter(), counter()\n"
                         "\n"
                         "function M.Next()\n"
                         "  cache[#cache + 1] = true\n"
                         "  return bump(), #cache, cache.limit\n"
                         "end\n"
                         "\n"
                         "function M.Closure()\n"
                         "  return function() return bump() end\n"
                         "end\n"
                         "Score, Tuning, Kept = 0, %d, Kept or { hits = 0 }\n"
                         "function Kept.Version() return STEP end\n"
                         "function %s() return M end\n"
                         "return M";

    edit("M.lua", source, 1, 1, 1, "Old");
    LUA("M = require 'M'\n"
        "M.Next()\n"
        "M.Next()\n"
        "M.a()\n"
        "M.a()\n"
        "M.b()\n"
        "old = M.Closure()\n"
        "Score = 50\n"
        "Kept.hits = 4\n"
        "version = Kept.Version");

    for (int step = 10; step <= 100; step *= 10)
        edit("M.lua", source, step, step, step, "New");
    LUA("local count, size, limit = M.Next()\n"
        "assert(count == 102 and size == 3 and limit == 100 and old() == 202)\n"
        "assert(M.a() == 3)\n"
        "assert(M.b() == 2)\n"
        "assert(Score == 50)\n"
        "assert(Tuning == 100)\n"
        "assert(Old == nil)\n"
        "assert(New() == M)\n"
        "assert(Kept.hits == 4 and Kept.Version() == 100 and version == Kept.Version)");
}

CASE(modules_and_their_objects) {
    const char *shape =
        "local Shape = { sides = %d }\n"
        "Shape.__index = Shape\n"
        "local Hidden = {}\n"
        "Hidden.__index = Hidden\n"
        "function Hidden:name() return '%s' end\n"
        "function Shape.new() return setmetatable({ part = setmetatable({}, Hidden) }, Shape) end\n"
        "function Shape.area() return %d end\n"
        "function Shape:OnUpdate() %s end\n"
        "%s\n"
        "return Shape";

    edit("Shape.lua", shape, 3, "old", 1, "error('broken')", "function Shape:removed() end");
    edit("User.lua", "local Shape = require 'Shape'\n"
                     "local area = Shape.area\n"
                     "local User = setmetatable({}, Shape)\n"
                     "function User:OnCreate()\n"
                     "  self.shape, self.state = Shape.new(), Shape.area\n"
                     "end\n"
                     "function User:OnReload() print('reload') end\n"
                     "function User:Report()\n"
                     "  print(\n"
                     "    self.sides,\n"
                     "    area(),\n"
                     "    self.state(),\n"
                     "    self.shape.area(),\n"
                     "    self.shape.part:name(),\n"
                     "    self.shape.removed,\n"
                     "    getmetatable(Shape.new()) == getmetatable(self.shape)\n"
                     "  )\n"
                     "end\n"
                     "return User");

    OK(plait_attach(rt, 1, "User"));
    frames(1);
    REPORTED(PLAIT_ERR_SCRIPT, "broken");

    edit("Shape.lua", shape, 4, "new", 2, "self:Report()", "");
    frames(1);
    PRINTED("reload\n4\t2\t2\t2\tnew\tnil\ttrue\n");
}

CASE(gains_and_loses_its_update) {
    edit("Base.lua", "Base = {} Base.__index = Base");
    edit("C.lua", "return setmetatable({}, Base)");
    OK(plait_attach(rt, 1, "C"));
    frames(1);
    edit("Base.lua", "Base = {}\n"
                     "Base.__index = Base\n"
                     "function Base:OnUpdate() print('tick') end");

    frames(1);
    edit("Base.lua", "Base = {} Base.__index = Base");
    frames(1);
    PRINTED("tick\n");
}

CASE(tasks_call_the_new_code) {
    const char *source = "local M = {}\n"
                         "local function word() return '%s' end\n"
                         "function M.Say() return word() end\n"
                         "function M.Loop()\n"
                         "  while true do\n"
                         "    print('%s', M.Say(), word())\n"
                         "    plait.wait()\n"
                         "  end\n"
                         "end\n"
                         "plait.start(M.Loop)\n"
                         "return M";

    plait_callable say;
    edit("M.lua", source, "one", "one");
    OK(plait_resolve(rt, "M.Say", &say));
    LUA("return require('M').Say");
    const plait_callable handed = plait_as_callable(results.values[0]);
    OK(plait_retain(rt, handed));
    whole_frames(1);
    edit("M.lua", source, "two", "two");
    edit("M.lua", source, "three", "three");
    whole_frames(1);
    PRINTED("one\tone\tone\none\tthree\tthree\n");

    OK(plait_invoke(rt, say, NULL, 0, &results));
    CHECK(is_text(results.values[0], "three"));
    OK(plait_invoke(rt, handed, NULL, 0, &results));
    CHECK(is_text(results.values[0], "three"));

    OK(plait_unload(rt, "M"));
    frames(2);
    PRINTED("");
}

CASE(a_broken_edit_changes_nothing) {
    const struct {
        const char *source;
        plait_status status;
    } edits[] = {{"G = 2 return { = }", PLAIT_ERR_COMPILE},
                 {"G, New = 2, 2 plait.start(print) error('late')", PLAIT_ERR_SCRIPT},
                 {"G = 2 while true do end", PLAIT_ERR_TIMEOUT},
                 {"G = 2 local function f() return f() + 1 end f()", PLAIT_ERR_SCRIPT},
                 {"G = 2 local s = 'x' while true do s = s .. s end", PLAIT_ERR_MEMORY},
                 {"G = 2", PLAIT_ERR_SCRIPT}};

    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 128 << 20));
    edit("C.lua", "G = 1\n"
                  "return { n = 0, OnUpdate = function(self) self.n = self.n + G end }");
    OK(plait_attach(rt, 1, "C"));

    for (int i = 0; i < (int)COUNT(edits); i++) {
        limit_for(edits[i].status);
        CHECK(try_load("C.lua", edits[i].source) == edits[i].status);
        CHECK(!strcmp(plait_last_error(rt)->file, "C.lua"));
        frames(1);
        CHECK(int_field(1, "C", "n") == i + 1);
    }

    LUA("assert(New == nil)");
    PRINTED("");
}

CASE(a_file_that_goes_and_comes_back) {
    const char *source = "local total = 0\n"
                         "return {\n"
                         "  n = 0,\n"
                         "  OnUpdate = function(self)\n"
                         "    total = total + 1\n"
                         "    self.n = total\n"
                         "  end,\n"
                         "}";
    check_a_file_that_goes_and_comes_back("one/C.lua", "two/C.lua", source);
}

CASE(old_versions_are_collected) {
    const char *source = "local C, data = { list = { %d } }, ('x'):rep(10000) .. %d\n"
                         "local function size() return #data end\n"
                         "function C:OnUpdate() self.n = size() end\n"
                         "return C";

    uint64_t early = 0;
    for (int version = 0; version < 100; version++) {
        edit("C.lua", source, version, version);
        if (version == 0) OK(plait_attach(rt, 1, "C"));
        frames(1);
        if (version == 10) early = memory_of(PLAIT_LANGUAGE_LUA);
    }
    CHECK(memory_of(PLAIT_LANGUAGE_LUA) < early + 10000);
}
