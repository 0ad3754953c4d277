/* Where Plait has its own version of a part of Lua, that behaves as stock Lua's does. */
#include "lua_harness.h"

CASE(load_heeds_its_mode) {
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_IO, 1));
    OK(plait_lua_set_global(rt, "path", plait_string(write_file("text.lua", "return x"))));
    LUA("local refusal = \"attempt to load a text chunk (mode is 'b')\"\n"
        "assert(select(2, load('return 1', 'chunk', 'b')) == refusal)\n"
        "assert(select(2, loadfile(path, 'b')) == refusal)\n"
        "assert(load('return 1', 'chunk', 'bt')() == 1 and loadfile(path, 't', { x = 2 })() == 2)\n"
        "assert(select(2, load(string.dump(load ''), 'chunk', 'b')):find('binary chunk'))");
    RAISES("load({})", "bad argument #1 to 'load'");
    RAISES("load('', 'chunk', {})", "bad argument #3 to 'load'");
}

CASE(dofile_can_yield_and_passes_errors_on) {
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_IO, 1));
    OK(plait_lua_set_global(rt, "path",
                            plait_string(write_file("yields.lua", "return coroutine.yield(1), 3"))));
    LUA("local run = coroutine.wrap(dofile)\n"
        "assert(run(path) == 1 and table.concat({ run(2) }) == '23')\n"
        "assert(select(2, pcall(dofile, path .. 'x')):find('^cannot open'))");
}

CASE(errors_name_a_light_userdata) {
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_DEBUG, 1));
    RAISES("string.rep(debug.upvalueid(function() return print end, 1))", "got light userdata");
    if (is_bundled()) RAISES("string.rep(vec3())", "got vec3");
}

CASE(wrap_puts_its_callers_place_before_an_error) {
    LUA("local done = coroutine.wrap(function() end)\n"
        "done()\n"
        "assert(select(2, pcall(function() done() end)) == 'console:3: cannot resume dead coroutine')\n"
        "local fails = coroutine.wrap(function() error 'inner' end)\n"
        "assert(select(2, pcall(function() fails() end)) == 'console:5: console:4: inner')\n"
        "local object = {}\n"
        "assert(select(2, pcall(coroutine.wrap(error), object)) == object)");

    /* The engine still gets the line that failed. */
    RAISES("local inner = coroutine.wrap(function() error 'deep' end)\n"
           "local outer = coroutine.wrap(function() inner() end)\n"
           "outer()",
           "deep");
    CHECK(!strcmp(plait_last_error(rt)->message, "deep"));
    RAISES("local done = coroutine.wrap(function() end) done() done()", "cannot resume dead coroutine");
}

CASE(traceback_is_always_there) {
    LUA("local _, text = xpcall(function() error 'oops' end, debug.traceback)\n"
        "assert(text:find('^console:1: oops\\nstack traceback:\\n') and not debug.getinfo)\n"
        "local thread = coroutine.create(function()\n"
        "  coroutine.yield()\n"
        "end)\n"
        "coroutine.resume(thread)\n"
        "assert(debug.traceback(thread):find('console:4:'))\n"
        "Kept = debug");
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_DEBUG, 1));
    LUA("assert(Kept.getinfo and Kept.traceback)");
}

CASE(a_coroutine_goes_on_from_the_end_of_its_stack) {
    LUA("local function down() return 1 + down() end\n"
        "local function slow_handler()\n"
        "  for _ = 1, 1e5 do end\n"
        "  return 'handled'\n"
        "end\n"
        "local function try() return xpcall(down, slow_handler) end\n"
        "plait.start(function() print(coroutine.resume(coroutine.create(try))) end)");
    /* The least budget preempts the task as often as can be, and so also in its deepest call. */
    while (!output[0])
        OK(plait_update(rt, DT, 1));
    PRINTED("true\tfalse\thandled\n");
}
