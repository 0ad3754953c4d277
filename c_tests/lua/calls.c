/* Values and calls between the engine and Lua. */
#include "lua_harness.h"

CASE(every_type_both_ways) {
    bind_an_echo_of_each_type();
    OK(plait_lua_set_global(rt, "Texture", plait_handle(UINT64_MAX - 1)));
    LUA("for name, value in pairs {\n"
        "  bool = false,\n"
        "  int = math.mininteger,\n"
        "  float = 0.1,\n"
        "  string = '蛇\\0x',\n"
        "  vec2 = vec2(1, 2),\n"
        "  vec3 = vec3(1, 2, 3),\n"
        "  vec4 = vec4(1, 2, 3, 4),\n"
        "  quat = quat(),\n"
        "  entity = -2,\n"
        "  handle = Texture,\n"
        "  ['function'] = print,\n"
        "} do\n"
        "  assert(Echo['Of_' .. name](value) == value and Echo.Of_any(value) == value, name)\n"
        "end\n"
        "assert(math.type(Echo.Of_float(2)) == 'float')\n"
        "assert(math.type(Echo.Of_int(2.0)) == 'integer')\n"
        "assert(Echo.Of_entity(nil) == nil)\n"
        "assert(Echo.Of_entity(-1) == nil)\n"
        "assert(Echo.Of_any(nil) == nil)\n"
        "assert(Echo.Of_string('plain') == 'plain' and plait.type(Texture) == 'handle')\n"
        "assert(Echo.Of_list({ 1, { x = { true } } })[2].x[1] and #Echo.Of_map({}) == 0)\n"
        "assert(Echo.Of_map({ 1, nil, 3, [2.5] = 'k' })[2.5] == 'k')");

    LUA("return Texture, { 10, 'b' }, { z = 1, a = 2, [7] = 3 }, vec3(1, 2, 3), nil");
    CHECK(results.count == 5 && plait_as_handle(results.values[0]) == UINT64_MAX - 1);
    CHECK(plait_length(results.values[1]) == 2);
    CHECK(is_text(plait_as_list(results.values[1])[1], "b"));

    const plait_entry *entries = plait_as_map(results.values[2]);
    CHECK(plait_as_int(entries[0].key) == 7);
    CHECK(is_text(entries[1].key, "a"));
    CHECK(is_text(entries[2].key, "z"));
    CHECK(plait_as_vector(results.values[3]).z == 3);
    CHECK(plait_type_of(results.values[4]) == PLAIT_NIL);
}

CASE(arguments_are_checked) {
    bind_echo("Pair(int a, string b = \"none\") -> (int, string)");
    bind_echo("Six(int a, int b, int c, int d, int e, int f) -> (int, int, int, int, int, float)");
    bind_echo("Liar(int a, int b) -> (int, string)");
    OK(plait_bind(rt, "Count(string first, float... rest) -> int", count_arguments, NULL));
    OK(plait_bind(rt, "Refuse()", refuse, NULL));

    LUA("assert(select(2, Pair(1)) == 'none')\n"
        "assert(select(2, Pair(1, 'x')) == 'x')\n"
        "assert(select('#', Pair(1, nil)) == 2)\n"
        "assert(table.concat({ Six(1, 2, 3, 4, 5, 6) }, ' ') == '1 2 3 4 5 6.0')\n"
        "local many = {}\n"
        "for i = 1, 5000 do\n"
        "  many[i] = i\n"
        "end\n"
        "assert(Count('') == 1)\n"
        "assert(Count('', 1) == 2)\n"
        "assert(Count('', table.unpack(many)) == 5001)");

    LUA("local ok, message = pcall(function()\n"
        "  Refuse()\n"
        "end)\n"
        "assert(message == 'console:2: Refuse: 100% refused', message)");
    RAISES("Pair()", "takes 1 to 2 arguments, got 0");
    RAISES("Pair('1')", "argument 1 (a): expected int, got string");
    RAISES("Pair(1.5)", "expected int");
    RAISES("Pair(1, 2)", "expected string, got int");
    RAISES("Pair(1, '\\xff')", "not UTF-8");
    RAISES("Count('', 1, {})", "argument 3");
    RAISES("Pair(1, coroutine.running())", "a thread cannot leave Lua");
    RAISES("Liar(1, 2)", "bad result");
}

CASE(cyclic_and_deep_values) {
    bind_echo("Echo(any value) -> any");
    RAISES("local t = {} t.self = t Echo(t)", "cyclic or nested");
    RAISES("local t = {} for i = 1, 100000 do t = { t } end plait.send(1, 'OnDeep', t)", "cyclic or nested");
    RAISES("local t = ('x'):rep(1 << 20) for i = 1, 60 do t = { t, t } end Echo(t)", "too large");

    LUA("local t = {}\n"
        "for i = 1, 60 do\n"
        "  t = { t }\n"
        "end\n"
        "assert(Echo(t)[1][1])");

    const char *knot = "local Knot = {}\n"
                       "function Knot.Tie()\n"
                       "  local t = {}\n"
                       "  t[1] = t\n"
                       "  return t\n"
                       "end\n"
                       "return Knot";
    load("Knot.lua", knot);

    FAILS(plait_call(rt, "Knot.Tie", NULL, 0, &results), PLAIT_ERR_SCRIPT, "cyclic");
    CHECK(plait_last_error(rt)->line == line_in(knot, "Knot.Tie"));
    CHECK(!strcmp(plait_last_error(rt)->file, "Knot.lua"));
}

CASE(enums_constants_and_keywords) {
    const plait_enum_member keys[] = {{"Space", 32}, {"Escape", -1}, {"end", 7}};
    OK(plait_bind_enum(rt, "Input.Key", keys, 3));
    OK(plait_bind_constant(rt, "Physics.Gravity", plait_vector((plait_vec3){0, -10, 0})));
    bind_echo("Input.Same(Input.Key key) -> Input.Key");
    bind_echo("repeat.until(int then) -> int");
    bind_echo("math.same(int n) -> int");

    LUA("assert(Input.Same(Input.Key.Space) == 32)\n"
        "assert(Input.Same('Escape') == -1)\n"
        "assert(Physics.Gravity.y == -10)\n"
        "assert(Input.Key.end_ == 7)\n"
        "assert(Input.Key['end'] == 7)\n"
        "assert(repeat_.until_(1) == _G['repeat']['until'](1))\n"
        "assert(math.same(math.floor(1.5)) == 1)");

    RAISES("Input.Same(8)", "not a member of Input.Key");
    RAISES("return Input.Key.Spcae", "did you mean 'Space'");
    bind_echo("Input.Late(int n) -> int");
    bind_echo("print(int n) -> int");
    LUA("assert(Input.Late(4) == 4 and print(5) == 5)");
}

CASE(functions_as_values) {
    const plait_value two = plait_int(2);
    OK(plait_bind(rt, "Keep(function callback)", keep, NULL));
    load("Button.lua", "local Button = {}\n"
                       "function Button.Twice(n) return n * 2, 'done' end\n"
                       "function Button.Apply(f, n) return (f(n)) end\n"
                       "function Button:Hand(own)\n"
                       "  Keep(own and function() return self.ID end or Button.Twice)\n"
                       "end\n"
                       "return Button");

    for (int own = 0; own < 2; own++) {
        const plait_value flag = plait_bool(own);
        OK(plait_attach(rt, 1, "Button"));
        OK(plait_call_method(rt, 1, "Hand", &flag, 1, NULL));
        LUA("collectgarbage()");
        OK(plait_invoke(rt, kept, &two, 1, &results));
        CHECK(plait_as_int(results.values[0]) == (own ? 1 : 4));

        OK(plait_detach(rt, 1, NULL));
        CHECK(plait_invoke(rt, kept, &two, 1, NULL) == (own ? PLAIT_ERR_NOT_FOUND : PLAIT_OK));
        OK(plait_release(rt, kept));
    }

    OK(plait_resolve(rt, "Button.Twice", &kept));
    const plait_value args[] = {plait_callable_value(kept), two};
    CHECK(plait_as_int(result_of("Button.Apply", args, 2)) == 4);

    OK(plait_release(rt, kept));
    LUA("collectgarbage()");
    CHECK(plait_invoke(rt, kept, &two, 1, NULL) == PLAIT_ERR_NOT_FOUND);
}

CASE(strings_and_globals) {
    plait_value value;
    OK(plait_lua_set_global(rt, "Level", plait_int(3)));
    LUA("Config = { window = {} }\n"
        "function Config.window.Area(w) return w * Level end\n"
        "return Level + 1");
    CHECK(results.count == 1 && plait_as_int(results.values[0]) == 4);

    OK(plait_lua_set_global(rt, "Config.window.title", plait_string("蛇")));
    OK(plait_lua_get_global(rt, "Config.window.title", &value));
    CHECK(is_text(value, "蛇"));

    value = plait_int(5);
    CHECK(plait_as_int(result_of("Config.window.Area", &value, 1)) == 15);
    OK(plait_lua_get_global(rt, "No.such", &value));
    CHECK(plait_type_of(value) == PLAIT_NIL);
    FAILS(plait_lua_set_global(rt, "No.such", value), PLAIT_ERR_NOT_FOUND, "No.such");
    FAILS(plait_call(rt, "Level", NULL, 0, NULL), PLAIT_ERR_NOT_FOUND, "Level");
    FAILS(plait_lua_get_global(rt, NULL, &value), PLAIT_ERR_ARGUMENT, "NULL");
    FAILS(plait_lua_run(rt, "console", NULL, 3, NULL), PLAIT_ERR_ARGUMENT, "NULL");
    FAILS(try_lua("x = 1\nlocal s = '蛇' + * 2"), PLAIT_ERR_COMPILE, "unexpected symbol");
    CHECK(plait_last_error(rt)->line == 2 && plait_last_error(rt)->column == 17);

    LUA("print(\n"
        "  1,\n"
        "  nil,\n"
        "  2.0,\n"
        "  vec2(1, 0.1),\n"
        "  setmetatable({}, { __tostring = function() return 'mine' end })\n"
        ")\n"
        "print()\n"
        "warn('@on')\n"
        "warn('low ', 'fuel')");
    PRINTED("1\tnil\t2.0\tvec2(1, 0.1)\tmine\n\n");
    CHECK(!strcmp(warnings, "low fuel\n"));
}

CASE(messages_and_instances) {
    const char *unit = "local Unit = { hits = 0 }\n"
                       "function Unit:OnHit(by) self.hits = self.hits + by.amount end\n"
                       "function Unit:Pair() return self.hits, self.ID end\n"
                       "function Unit:Break() return nil + 1 end\n"
                       "return Unit";
    load("Unit.lua", unit);

    OK(plait_attach(rt, 1, "Unit"));
    OK(plait_attach(rt, 2, "Unit"));
    LUA("plait.send(1, 'OnHit', { amount = 5 })\n"
        "plait.broadcast('OnHit', { amount = 1 })\n"
        "plait.send(nil, 'OnHit')");

    frames(1);
    LUA("local hits, id = plait.call(1, 'Pair')\n"
        "assert(hits == 6 and id == 1)\n"
        "assert(plait.instance(2, 'Unit').hits == 1 and plait.instance(3, 'Unit') == nil)\n"
        "assert(getmetatable(plait.instance(2, 'Unit')) == require 'Unit')\n"
        "assert(plait.time() == 0.25)");

    RAISES("plait.call(1, 'Nothing')", "Nothing");
    RAISES("plait.send('one', 'OnHit')", "expected an entity");
    RAISES("plait.instance(1, 'Unti')", "did you mean");
    FAILS(try_lua("plait.call(1, 'Break')"), PLAIT_ERR_SCRIPT, "arithmetic on a nil value");
    CHECK(plait_last_error(rt)->line == line_in(unit, "nil + 1"));
    CHECK(!strcmp(plait_last_error(rt)->file, "Unit.lua"));
    CHECK(strstr(plait_last_error(rt)->traceback, "console:1"));
}

CASE(vector_maths) {
    LUA("local function near(a, b) return (a - b):length() < 1e-5 end\n"
        "for _, make in ipairs {\n"
        "  function(n) return vec2(n, 2 * n) end,\n"
        "  function(n) return vec3(n, 2 * n, 3 * n) end,\n"
        "  function(n) return vec4(n, 2 * n, 3 * n, 4 * n) end,\n"
        "} do\n"
        "  local a, b = make(1), make(4)\n"
        "  assert(a + b == make(5) and a - b == make(-3) and -a == make(-1) and a ~= b)\n"
        "  assert(a * 4 == b)\n"
        "  assert(4 * a == b)\n"
        "  assert(b / 4 == a)\n"
        "  assert((a * b).y == 16)\n"
        "  assert((b / a).y == 4)\n"
        "  assert(a:lerp(b, 1 / 3) == make(2))\n"
        "  assert(a:min(b) == a)\n"
        "  assert(a:max(b) == b)\n"
        "  assert(a:dot(b) == 4 * a:length_squared())\n"
        "  assert(a:move_towards(b, 100) == b)\n"
        "  assert(near(a:move_towards(b, a:length()), make(2)))\n"
        "  assert(make(0):normalized() == make(0))\n"
        "  assert(make(0) == -make(0))\n"
        "  assert(a:angle(b) < 1e-3)\n"
        "end\n"
        "local x, y, z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)\n"
        "assert(x:cross(y) == z)\n"
        "assert(vec3.distance(x * 3, y * 4) == 5)\n"
        "assert((x - y):reflect(y) == x + y)\n"
        "local turn = quat.axis_angle(z * 2, math.pi / 2)\n"
        "assert(near(turn * x, y))\n"
        "assert(near(turn * turn * x, -x))\n"
        "assert(near(turn:inverse() * y, x))\n"
        "assert(near(quat.axis_angle(x, math.pi / 2) * turn * x, z))\n"
        "assert(near(quat():slerp(turn, 0.5) * x, (x + y):normalized()))\n"
        "assert(quat() == quat.identity)\n"
        "assert(near(quat.from_to(x, z) * x, z) and near(quat.from_to(x, -x) * x, -x))\n"
        "assert(select('#', turn:unpack()) == 4)\n"
        "assert(vec4.one.w == 1)\n"
        "assert(vec4.zero ~= quat(0, 0, 0, 0))\n"
        "assert(vec2(1, 2) ~= vec3(1, 2, 0))\n"
        "assert(plait.type(x) == 'vec3')\n"
        "assert(type(x) == 'userdata')\n"
        "function vec3:flat() return vec2(self.x, self.z) end\n"
        "assert(z:flat() == vec2(0, 1))");

    RAISES("return vec3(1, 2)", "vec3 takes 3 numbers or none, but got 2");
    RAISES("return vec2(1, '2')", "bad argument #2 to 'vec2'");
    RAISES("return vec2(1, 2).z", "a vec2 has no field 'z'");
    RAISES("return vec2.one + vec3.one", "vec2 + vec3");
    RAISES("return vec3.one + 1", "vec3 + number");
    RAISES("return vec3.one < vec3.zero", "attempt to compare");
    RAISES("return vec3.one:dot(1)", "vec3 expected, got number");
    RAISES("local v = vec4() v.x = 1", "never changes");
}

CASE(vectors_make_no_garbage) {
    if (!is_bundled()) return;
    LUA("local t, sum = { at = vec3() }, vec2()\n"
        "local function work()\n"
        "  for i = 1, 10000 do\n"
        "    t.at = t.at + vec3(i, 0, 1):normalized()\n"
        "    sum = sum + vec2(t.at.x, 1)\n"
        "  end\n"
        "end\n"
        "collectgarbage('stop')\n"
        "work()\n"
        "local before = collectgarbage('count')\n"
        "work()\n"
        "assert(collectgarbage('count') == before and sum.y == 20000)");
}
