/* What a reload keeps, and what it changes. */
#include "lua_harness.h"

/* Loads a version of a file, then collects, so that whatever is no longer held is really gone. */
#define edit(...) (OK(try_format(__VA_ARGS__)), LUA("collectgarbage()"))

CASE(state_survives) {
    const char *source =
        "local C = { n = 0, _secret = 0, %s }\n"
        "function C:OnCreate() print('create') self.list = { 1 } self.list[2] = self.list self.again = self.list end\n"
        "function C:OnReload() print('reload') end\n"
        "function C:OnUpdate() self.n = self.n + %d self._secret = self._secret - 1 end\n"
        "return C";
    edit("C.lua", source, "gone = 1, used = 1", 1);
    OK(plait_attach(rt, 1, "C"));
    frames(2);
    LUA("c = plait.instance(1, 'C') c.used = 2 c.friend = c");
    edit("C.lua", source, "added = { 5 }", 10);
    frames(1);
    PRINTED("create\nreload\n");
    LUA("assert(c == plait.instance(1, 'C') and c.n == 12 and c._secret == -3 and c.list[2] == c.again and c.friend == c)\n"
        "assert(rawget(c, 'added')[1] == 5 and c.added ~= require('C').added and c.gone == nil and c.used == 2)");
}

CASE(edited_defaults) {
    const char *source =
        "return { speed = %s, aim = vec4(%d, 0, 0, 0), stats = { hp = 10, armor = %d }, path = { %s } }";
    edit("C.lua", source, "2", 1, 1, "1, 2, 3");
    OK(plait_attach(rt, 1, "C"));
    OK(plait_attach(rt, 2, "C"));
    LUA("a, b = plait.instance(1, 'C'), plait.instance(2, 'C') b.speed = 7 b.stats.hp = 3 b.path[4] = 4 stats = b.stats");
    edit("C.lua", source, "2.0", 5, 5, "9, 2");
    LUA("assert(math.type(a.speed) == 'float' and a.aim.x == 5 and a.stats.armor == 5 and table.concat(a.path) == '92')\n"
        "assert(b.speed == 7 and b.stats == stats and stats.hp == 3 and stats.armor == 5 and table.concat(b.path) == '1234')");
    edit("C.lua", source, "3", 5, 5, "");
    OK(plait_attach(rt, 3, "C"));
    CHECK(int_field(1, "C", "speed") == 3 && int_field(2, "C", "speed") == 7 &&
          int_field(3, "C", "speed") == 3);
}

CASE(defaults_set_by_another_file) {
    edit("Unit.lua", "return { speed = 1, made = 0, stats = { hp = 1 } }");
    edit("Balance.lua", "");
    OK(plait_attach(rt, 1, "Unit"));
    LUA("require('Unit').made = 1");
    edit("Balance.lua", "require('Unit').speed = 5");
    edit("Balance.lua", "require('Unit').stats.hp = 1.0");
    LUA("local unit = plait.instance(1, 'Unit') assert(unit.speed == 5 and math.type(unit.stats.hp) == 'float' and unit.made == 0)");
}

CASE(locals_and_globals) {
    const char *source =
        "local M, count, STEP, cache = {}, 0, %d, { limit = %d }\n"
        "local function bump() count = count + STEP return count end\n"
        "local function counter() local count = 0 return function() count = count + 1 return count end end\n"
        "M.a, M.b = counter(), counter()\n"
        "function M.Next() cache[#cache + 1] = true return bump(), #cache, cache.limit end\n"
        "function M.Closure() return function() return bump() end end\n"
        "Score, Tuning, Kept = 0, %d, Kept or { hits = 0 }\n"
        "function Kept.Version() return STEP end\n"
        "function %s() return M end\n"
        "return M";
    edit("M.lua", source, 1, 1, 1, "Old");
    LUA("M = require 'M' M.Next() M.Next() M.a() M.a() M.b() old = M.Closure() Score = 50 Kept.hits = 4 version = Kept.Version");
    for (int step = 10; step <= 100; step *= 10)
        edit("M.lua", source, step, step, step, "New");
    LUA("local count, size, limit = M.Next() assert(count == 102 and size == 3 and limit == 100 and old() == 202)\n"
        "assert(M.a() == 3 and M.b() == 2 and Score == 50 and Tuning == 100 and Old == nil and New() == M)\n"
        "assert(Kept.hits == 4 and Kept.Version() == 100 and version == Kept.Version)");
}

CASE(modules_and_their_objects) {
    const char *shape =
        "local Shape = { sides = %d } Shape.__index = Shape\n"
        "local Hidden = {} Hidden.__index = Hidden function Hidden:name() return '%s' end\n"
        "function Shape.new() return setmetatable({ part = setmetatable({}, Hidden) }, Shape) end\n"
        "function Shape.area() return %d end\n"
        "function Shape:OnUpdate() %s end\n"
        "%s return Shape";
    edit("Shape.lua", shape, 3, "old", 1, "error('broken')", "function Shape:removed() end");
    edit(
        "User.lua",
        "local Shape = require 'Shape' local area = Shape.area\n"
        "local User = setmetatable({}, Shape)\n"
        "function User:OnCreate() self.shape, self.state = Shape.new(), Shape.area end\n"
        "function User:OnReload() print('reload') end\n"
        "function User:Report() print(self.sides, area(), self.state(), self.shape.area(), self.shape.part:name(),\n"
        "  self.shape.removed, getmetatable(Shape.new()) == getmetatable(self.shape)) end\n"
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
    edit("Base.lua", "Base = {} Base.__index = Base function Base:OnUpdate() print('tick') end");
    frames(1);
    edit("Base.lua", "Base = {} Base.__index = Base");
    frames(1);
    PRINTED("tick\n");
}

CASE(tasks_call_the_new_code) {
    const char *source = "local M = {}\n"
                         "local function word() return '%s' end\n"
                         "function M.Say() return word() end\n"
                         "function M.Loop() while true do print('%s', M.Say(), word()) plait.wait() end end\n"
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
    edit("C.lua", "G = 1 return { n = 0, OnUpdate = function(self) self.n = self.n + G end }");
    OK(plait_attach(rt, 1, "C"));
    for (int i = 0; i < 6; i++) {
        OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, edits[i].status == PLAIT_ERR_TIMEOUT ? 100 : 0));
        CHECK(try_load("C.lua", edits[i].source) == edits[i].status &&
              !strcmp(plait_last_error(rt)->file, "C.lua"));
        frames(1);
        CHECK(int_field(1, "C", "n") == i + 1);
    }
    LUA("assert(New == nil)");
    PRINTED("");
}

CASE(a_file_that_goes_and_comes_back) {
    const char *source =
        "local total = 0 return { n = 0, OnUpdate = function(self) total = total + 1 self.n = total end }";
    check_a_file_that_goes_and_comes_back("one/C.lua", "two/C.lua", source);
}

CASE(old_versions_are_collected) {
    const char *source =
        "local C, data = { list = { %d } }, ('x'):rep(10000) .. %d\n"
        "local function size() return #data end function C:OnUpdate() self.n = size() end return C";
    uint64_t early = 0, late;
    for (int version = 0; version < 100; version++) {
        edit("C.lua", source, version, version);
        if (version == 0) OK(plait_attach(rt, 1, "C"));
        frames(1);
        OK(plait_get_memory(rt, PLAIT_LANGUAGE_LUA, version == 10 ? &early : &late));
    }
    CHECK(late < early + 10000);
}
