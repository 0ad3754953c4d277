/* require, files, and what the sandbox lets scripts use. The argument is the path of a C module. */
#include "lua_harness.h"

#include <locale.h>

CASE(a_file_runs_once) {
    write_file("A.lua", "local Path = require 'z.Path'\n"
                        "assert(Path == require 'z/Path')\n"
                        "print('A', require('kit').n)\n"
                        "return {}");
    write_file("z/Path.lua", "print(...) return {}");
    write_file("kit/init.lua", "return { n = 3 }");
    OK(plait_load(rt, path_of("")));
    OK(plait_load(rt, path_of("z/Path.lua")));
    OK(plait_reload(rt));
    CHECK(!strncmp(output, "z.Path\t/tmp/", 12));
    CHECK(strstr(output, "Path.lua\nA\t3\n"));
    CHECK(!strstr(output + 1, "\nz.Path"));

    LUA("assert(require 'string' == string)\n"
        "package.preload.made = function(name) return name end\n"
        "assert(require 'made' == 'made')");
    RAISES("require 'no.such'", "module 'no.such' not found");
    RAISES("require '../A'", "not found");
    RAISES("require 'io'", "not found");
}

CASE(required_beside_a_file_and_reloaded) {
    write_file("Tuning.lua", "return { step = 1 }");
    const char *walker = "return {\n"
                         "  at = 0,\n"
                         "  OnUpdate = function(self) self.at = self.at + require('Tuning').step end,\n"
                         "}";
    OK(plait_load(rt, write_file("Walker.lua", walker)));
    OK(plait_attach(rt, 1, "Walker"));
    frames(2);
    write_file("Tuning.lua", "return { step = 10 }");
    OK(plait_reload(rt));
    frames(1);
    CHECK(int_field(1, "Walker", "at") == 12);
}

static bool read_packed(const char *path, plait_buffer *out, void *user) {
    const char *text;
    if (!strcmp(path, "pak/Main.lua"))
        text = "print((require 'lib.Util'))";
    else if (!strcmp(path, "pak/lib/Util.lua"))
        text = "return 42";
    else
        return false;

    plait_buffer_append(out, text, strlen(text));
    return true;
}

CASE(through_the_engines_reader) {
    OK(plait_set_file_reader(rt, read_packed, NULL, NULL));
    OK(plait_load(rt, "pak/Main.lua"));
    PRINTED("42\n");
}

CASE(bad_modules) {
    write_file("A.lua", "return { require 'B' }");
    write_file("B.lua", "\nreturn { require 'A' }");
    FAILS(plait_load(rt, path_of("")), PLAIT_ERR_SCRIPT, "A -> B -> A");

    write_file("B.lua", "\nreturn { = }");
    CHECK(plait_reload(rt) == PLAIT_ERR_COMPILE);
    const plait_error *first = plait_last_error(rt);
    const plait_error *second = first->next;
    CHECK(strstr(first->file, "A.lua"));
    CHECK(first->line == 1);
    CHECK(second);
    CHECK(strstr(second->file, "B.lua"));
    CHECK(second->line == 2);

    write_file("B.lua", "return { 5 }");
    OK(plait_reload(rt));
    LUA("assert(require('A')[1][1] == 5)");
}

CASE(long_paths_keep_their_errors_place) {
    const char *name = "很长的文件夹名字很长的文件夹名字/a: 1: folder/很长的文件名字很长的文件名字 @-'x'.LUA";
    FAILS(plait_load(rt, write_file(name, "\xEF\xBB\xBF#!/usr/bin/lua\r\n\r\nx = = 1")), PLAIT_ERR_COMPILE,
          "unexpected symbol");
    CHECK(plait_last_error(rt)->line == 3);
    CHECK(!strcmp(plait_last_error(rt)->file, path_of(name)));
    CHECK(plait_load(rt, write_file(name, "local function f() error('mine', 2) end\r\rf()")) ==
          PLAIT_ERR_SCRIPT);
    CHECK(plait_last_error(rt)->line == 3);
    CHECK(!strcmp(plait_last_error(rt)->file, path_of(name)));
    CHECK(!strcmp(plait_last_error(rt)->message, "mine"));
}

CASE(deep_source_is_refused) {
    static char source[100010] = "return ";
    memset(source + 7, '(', 100000);
    CHECK(try_load("Deep.lua", source) == PLAIT_ERR_COMPILE);
    CHECK(!strcmp(plait_last_error(rt)->file, "Deep.lua"));
}

CASE(sandbox) {
    const char *closed = "assert(not (io or debug.getinfo or debug.sethook or dofile or loadfile))\n"
                         "assert(not (os.execute or os.getenv or os.remove or os.setlocale))\n"
                         "assert(not package.loadlib and package.cpath == '')\n"
                         "assert(not package.loaded.io and next(debug, next(debug)) == nil)\n"
                         "assert(require('debug').traceback('here'):find('^here.*console:5:'))\n"
                         "assert(os.time() and os.clock() and os.date() and utf8.len('蛇') == 1)";

    LUA(closed);
    RAISES("os.exit(0)", "cannot end the game");

    OK(plait_lua_set_global(rt, "path", plait_string(write_file("data.txt", "return 7"))));
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_IO, 1));
    LUA("local file <close> = io.open(path)\n"
        "assert(file:read('a') == 'return 7' and dofile(path) == 7 and not io.popen)");

    OK(plait_set_option(rt, PLAIT_OPTION_LUA_EXECUTE, 1));
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_DEBUG, 1));
    LUA("assert(os.execute('true'))\n"
        "assert(io.popen)\n"
        "assert(require('debug').getinfo(1).currentline == 3)");
    RAISES("os.exit(0)", "cannot end the game");

    for (plait_option option = PLAIT_OPTION_LUA_IO; option <= PLAIT_OPTION_LUA_DEBUG; option++)
        OK(plait_set_option(rt, option, 0));
    LUA(closed);
}

CASE(precompiled_chunks) {
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_IO, 1));
    OK(plait_lua_set_global(rt, "path", plait_string(write_file("Dumped.lua", ""))));
    LUA("local dumped = string.dump(function() end)\n"
        "assert(not load(dumped))\n"
        "assert(not load(dumped, 'x', 'b'))\n"
        "assert(load('return x', 'x', 't', { x = 1 })() == 1)\n"
        "assert(load('return print')())\n"
        "local file = io.open(path, 'wb')\n"
        "file:write(dumped)\n"
        "file:close()\n"
        "assert(not loadfile(path, 'b') and not pcall(dofile, path))");
    CHECK(plait_load(rt, path_of("Dumped.lua")) == PLAIT_ERR_COMPILE);
    FAILS(try_load("Short.lua", "\x1bLuaT"), PLAIT_ERR_COMPILE, "precompiled");
}

CASE(c_modules) {
    OK(plait_lua_set_global(rt, "path", plait_string(argument)));
    RAISES("package.cpath = path require 'twice'", "not found");
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_C_MODULES, 1));
    LUA("package.cpath = path\n"
        "local twice = assert(package.loadlib(path, 'luaopen_twice')) and require 'twice'\n"
        "assert(twice(21) == '42' and not pcall(twice, 'x'))");
}

CASE(seeded_random_numbers) {
    int64_t numbers[2];
    for (int i = 0; i < 2; i++) {
        renew_runtime();
        OK(plait_set_option(rt, PLAIT_OPTION_RANDOM_SEED, 7));
        LUA("return math.random(0)");
        numbers[i] = plait_as_int(results.values[0]);
    }
    CHECK(numbers[0] == numbers[1]);
}

/* Few machines have such a locale, so the test compiles one. */
CASE(decimal_commas) {
    write_file("source", "LC_NUMERIC\n"
                         "decimal_point \",\"\n"
                         "thousands_sep \"\"\n"
                         "grouping -1\n"
                         "END LC_NUMERIC\n");

    const char *command = text_of("cd '%s' && localedef -c -i ./source ./commas 2>/dev/null", path_of(""));
    CHECK(system(command) != -1);
    CHECK(!setenv("LOCPATH", path_of(""), 1));
    CHECK(setlocale(LC_NUMERIC, "commas"));
    CHECK(!strcmp(text_of("%.1f", 1.5), "1,5"));

    if (!is_bundled()) return;
    LUA("print(\n"
        "  1.5,\n"
        "  2.0,\n"
        "  1e100,\n"
        "  tonumber('2.5e1'),\n"
        "  tonumber('1,5'),\n"
        "  '0x1.8p1' + 0,\n"
        "  ('%5.2f %g %a %q'):format(0.5, 0.25, 1.5, 1.5),\n"
        "  vec2(0.5, 1)\n"
        ")");
    PRINTED("1.5\t2.0\t1e+100\t25.0\tnil\t3.0\t 0.50 0.25 0x1.8p+0 0x1.8p+0\tvec2(0.5, 1)\n");

    OK(plait_set_option(rt, PLAIT_OPTION_LUA_IO, 1));
    LUA("local file <close> = io.tmpfile()\n"
        "file:write(-1.5, ' ', 7):seek('set')\n"
        "assert(file:read('a') == '-1.5 7' and file:seek('set') and file:read('n') == -1.5)");
}
