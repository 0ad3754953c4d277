/* `require` and `package` as stock Lua has them, on files that reload and inside the sandbox. */
#include "lua_harness.h"

static void set_path(const char *global, const char *name) {
    OK(plait_lua_set_global(rt, global, plait_string(path_of(name))));
}

static void load_empty_main(void) {
    OK(plait_load(rt, write_file("game/main.lua", "")));
}

CASE(a_module_gets_its_name_and_file) {
    write_file("game/kit/init.lua", "return { name = ..., part = require(... .. '.part') }");
    write_file("game/kit/part.lua", "return { ... }");
    write_file("game/both.lua", "return ...");
    write_file("game/both/init.lua", "return ...");
    write_file("game/v1.2/old.lua", "return ...");
    const char *check = "local kit, file = require 'kit'\n"
                        "assert(kit.name == 'kit' and file:find('game/kit/init.lua$'))\n"
                        "assert(kit.part[1] == 'kit.part' and kit.part[2]:find('game/kit/part.lua$'))\n"
                        "assert(select('#', require 'kit') == 1 and package.loaded.kit == kit)\n"
                        "assert(require 'kit/part' == kit.part and require 'kit.init' == kit)\n"
                        "assert(require 'both' == 'both' and require 'both.init' == 'both.init')\n"
                        "assert(require 'v1.2/old' == 'v1.2/old')";

    load_empty_main();
    LUA(check);
    /* The same when the load of their folder has run the files first. */
    renew_runtime();
    OK(plait_load(rt, path_of("game")));
    LUA(check);
}

CASE(a_reload_gives_the_same_name) {
    write_file("game/a/b.lua", "print((...))");
    load_empty_main();
    LUA("require 'a/b'");
    write_file("game/a/b.lua", "print((...), 2)");
    OK(plait_reload(rt));
    PRINTED("a/b\na/b\t2\n");
}

CASE(package_path_finds_modules_that_reload) {
    static const char *const templates[] = {"'vendor/?.lua'", "'./vendor/?.lua'", "'game/vendor/?.lua'",
                                            "root .. '/vendor/?.lua'", "'../game/vendor/?.lua'"};
    for (size_t i = 0; i < COUNT(templates); i++) {
        renew_runtime();
        write_file("game/vendor/deep/thing.lua", "return { name = ..., get = function() return 1 end }");
        CHECK(!chdir(path_of("")));
        load_empty_main();
        set_path("root", "game");
        RAISES("require 'deep.thing'", "no file 'deep/thing.lua'\n\tno file 'deep/thing/init.lua'");
        LUA(text_of("package.path = package.path .. ';' .. %s", templates[i]));
        LUA("thing = require 'deep.thing' assert(thing.name == 'deep.thing')");

        write_file("game/vendor/deep/thing.lua", "return { name = ..., get = function() return 2 end }");
        OK(plait_reload(rt));
        LUA("assert(thing.get() == 2 and thing.name == 'deep.thing' and require 'deep.thing' == thing)");
    }
    RAISES("package.path = nil require 'other'", "'package.path' must be a string");
}

CASE(package_searchpath) {
    write_file("game/a/b.lua", "error 'it must not run'");
    CHECK(!chdir(path_of("game")));
    load_empty_main();
    LUA("assert(package.searchpath('a.b', 'x/?.lua;?.lua') == 'a/b.lua')\n"
        "assert(package.searchpath('a-b', './?.lua', '-', '/') == './a/b.lua')\n"
        "local found, why = package.searchpath('a.b', '?.lua;x/?.lua', '')\n"
        "assert(found == nil and why == \"no file 'a.b.lua'\\n\\tno file 'x/a.b.lua'\")\n"
        "assert(package.config:find('^/\\n;\\n%?\\n'))");
    RAISES("package.searchpath('a')", "bad argument #2 to 'searchpath' (string expected, got no value)");
    OK(plait_reload(rt));
}

CASE(package_loaded) {
    write_file("game/counter.lua", "print 'run' return { n = 1 }");
    write_file("game/silent.lua", "");
    write_file("game/number.lua", "return 1");
    load_empty_main();
    LUA("first = require 'counter' first.n = 5\n"
        "assert(require 'silent' == true and package.loaded.silent == true and require 'number' == 1)\n"
        "package.loaded.counter = 'a stand-in'\n"
        "assert(require 'counter' == 'a stand-in')");
    PRINTED("run\n");

    write_file("game/counter.lua", "print 'again' return { n = 2 }");
    LUA("package.loaded.counter = nil\n"
        "second = require 'counter'\n"
        "assert(second.n == 2 and first.n == 5)");
    OK(plait_reload(rt));
    PRINTED("again\n");

    write_file("game/counter.lua", "return { n = 3 }");
    write_file("game/number.lua", "return 2");
    OK(plait_reload(rt));
    LUA("assert(second.n == 3 and package.loaded.counter == second and package.loaded.number == 2)");

    CHECK(!remove(path_of("game/silent.lua")));
    CHECK(!remove(path_of("game/number.lua")));
    RAISES("package.loaded.silent = nil require 'silent'", "module 'silent' not found");
    OK(plait_reload(rt));
    RAISES("require 'number'", "module 'number' not found");
}

CASE(a_class_that_is_required_again_keeps_its_instances) {
    OK(plait_load(rt, write_file("Unit.lua", "return { hp = 1, Get = function() return 1 end }")));
    OK(plait_attach(rt, 1, "Unit"));
    OK(plait_set_field(rt, 1, "Unit", "hp", plait_int(7)));
    LUA("Old = require 'Unit'");

    write_file("Unit.lua", "return { hp = 1, Get = function() return 2 end }");
    LUA("package.loaded.Unit = nil assert(require 'Unit' == Old)");
    CHECK(plait_as_int(method_result(1, "Get")) == 2 && int_field(1, "Unit", "hp") == 7);
}

CASE(modules_that_store_themselves_may_require_each_other) {
    const char *format = "local M = {}\n"
                         "package.loaded[...] = M\n"
                         "local other = require '%s'\n"
                         "function M.Get() return %d end\n"
                         "function M.Other() return other.Get() end\n"
                         "%s";
    write_file("A.lua", text_of(format, "B", 1, ""));
    write_file("B.lua", text_of(format, "A", 2, "return M"));
    OK(plait_load(rt, path_of("")));
    LUA("A, B = require 'A', require 'B' assert(A.Other() == 2 and B.Other() == 1)");

    write_file("A.lua", text_of(format, "B", 3, "error 'broken'"));
    FAILS(plait_reload(rt), PLAIT_ERR_SCRIPT, "broken");
    LUA("assert(require 'A' == A and B.Other() == 1)");

    write_file("A.lua", text_of(format, "B", 4, ""));
    OK(plait_reload(rt));
    LUA("assert(require 'A' == A and B.Other() == 4 and A.Other() == 2)");
}

CASE(searchers_and_preload) {
    write_file("game/real.lua", "return { name = ..., get = function() return 1 end }");
    write_file("game/shadowed.lua", "return 'file'");
    load_empty_main();
    LUA("package.preload.shadowed = function(...) return table.concat({ ... }, ' ') end\n"
        "assert(require 'shadowed' == 'shadowed :preload:')\n"
        "local search_files = package.searchers[2]\n"
        "assert(#package.searchers == 4)\n"
        "table.insert(package.searchers, 1, function(name)\n"
        "  if name == 'alias' then return search_files('real') end\n"
        "  return 'no alias'\n"
        "end)\n"
        "alias = require 'alias'\n"
        "assert(alias.name == 'alias' and require 'real' == alias)");
    RAISES("require 'absent'", "not found:\n\tno alias\n\tno field package.preload['absent']\n\tno file");

    write_file("game/real.lua", "return { get = function() return 2 end }");
    OK(plait_reload(rt));
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_C_MODULES, 1));
    LUA("assert(alias.get() == 2 and #package.searchers == 5 and package.searchers[1]('x') == 'no alias')");
    RAISES("require()", "bad argument #1 to 'require' (string expected, got no value)");
}

CASE(a_modules_error_reaches_pcall_as_it_was_raised) {
    write_file("game/object.lua", "error({ code = 7 })");
    write_file("game/bare.lua", "\nerror('bare', 0)");
    write_file("game/typo.lua", "\n\nx = = 1");
    load_empty_main();
    LUA("assert(select(2, pcall(require, 'object')).code == 7)\n"
        "assert(select(2, pcall(require, 'bare')) == 'bare' and package.loaded.bare == nil)\n"
        "assert(select(2, pcall(require, 'typo')):find(\"^error loading module 'typo' from file '\"))");

    /* The engine is told the place in the module. */
    FAILS(try_lua("require 'bare'"), PLAIT_ERR_SCRIPT, "bare");
    CHECK(strstr(plait_last_error(rt)->file, "bare.lua") && plait_last_error(rt)->line == 2);
    FAILS(try_lua("require 'typo'"), PLAIT_ERR_COMPILE, "unexpected symbol");
    CHECK(strstr(plait_last_error(rt)->file, "typo.lua") && plait_last_error(rt)->line == 3);

    /* The errors were the script's, and it has had them. */
    OK(plait_reload(rt));
    write_file("game/typo.lua", "return 1");
    LUA("assert(require 'typo' == 1)");
}

CASE(each_folder_has_its_own_modules) {
    const char *user = "local util = require 'util'\n"
                       "return { Ask = function()\n"
                       "  assert(select(2, pcall(require, 'util')) == util)\n"
                       "  return util.Place() .. require 'common'\n"
                       "end }";
    write_file("forest/Elf.lua", user);
    write_file("forest/util.lua", "return { Place = function() return 'trees' end }");
    write_file("forest/common.lua", "return '!'");
    write_file("desert/Nomad.lua", user);
    write_file("desert/util/init.lua", "return { Place = function() return 'dunes' end }");
    write_file("sea/Diver.lua", user);
    write_file("sea/util.lua", "return { Place = function() return 'waves' end }");
    OK(plait_load(rt, path_of("forest")));
    OK(plait_load(rt, path_of("desert")));
    OK(plait_load(rt, path_of("sea/Diver.lua")));
    CHECK(is_text(result_of("Elf.Ask", NULL, 0), "trees!"));
    CHECK(is_text(result_of("Nomad.Ask", NULL, 0), "dunes!"));
    CHECK(is_text(result_of("Diver.Ask", NULL, 0), "waves!"));

    write_file("sea/util.lua", "return { Place = function() return 'reefs' end }");
    OK(plait_reload(rt));
    CHECK(is_text(result_of("Diver.Ask", NULL, 0), "reefs!"));
    CHECK(is_text(result_of("Elf.Ask", NULL, 0), "trees!"));
}

CASE(only_lua_files_in_the_loaded_folders_can_be_had) {
    write_file("private/secret.lua", "return { get = function() return 1 end }");
    write_file("game/notes.txt", "return 'notes'");
    CHECK(!chdir(path_of("")));
    load_empty_main();
    set_path("private", "private");

    RAISES("package.path = private .. '/?.lua' require 'secret'", "outside the loaded folders");
    RAISES("package.path = '../private/?.lua' require 'secret'", "outside the loaded folders");
    RAISES("package.path = 'game/../private/?.lua' require 'secret'", "not found");
    RAISES("package.path = '?.lua' require(private .. '/secret')", "outside the loaded folders");
    RAISES("package.path = '?.txt' require 'notes'", "only .lua files");
    LUA("assert(not package.searchpath('secret', 'private/?.lua;' .. private .. '/?.lua'))\n"
        "assert(not package.searchpath('notes', '?.txt'))");

    OK(plait_set_option(rt, PLAIT_OPTION_LUA_IO, 1));
    LUA("package.path = '?.txt;private/?.lua'\n"
        "secret = require 'secret'\n"
        "assert(require 'notes' == 'notes' and secret.get() == 1)");
    write_file("private/secret.lua", "return { get = function() return 2 end }");
    OK(plait_reload(rt));
    LUA("assert(secret.get() == 2)");
}

CASE(libraries_run_only_when_required) {
    write_file("game/.plaitlibraries", "lib/\n");
    write_file("game/.plaitignore", "spec/\n");
    write_file("game/lib/kit/init.lua", "print('kit as', (...)) return { get = function() return 1 end }");
    write_file("game/lib/kit/example.lua", "print 'example'");
    write_file("game/lib/kit/spec/kit_spec.lua", "print 'spec'");
    write_file("game/Main.lua", "print 'main'");
    OK(plait_load(rt, path_of("game")));
    write_file("game/lib/later.lua", "print 'later'");
    OK(plait_reload(rt));
    PRINTED("main\n");

    LUA("package.path = 'lib/?/init.lua;?.lua' kit = require 'kit'");
    RAISES("require 'lib.kit.spec.kit_spec'", ".plaitignore keeps it out");
    write_file("game/lib/kit/init.lua", "return { get = function() return 2 end }");
    OK(plait_reload(rt));
    LUA("assert(kit.get() == 2)");
    PRINTED("kit as\tkit\n");

    CHECK(!remove(path_of("game/.plaitlibraries")));
    OK(plait_reload(rt));
    PRINTED("example\nlater\n");
}

static const char *packed_module = "return { get = function() return 1 end }";

static bool read_pack(const char *path, plait_buffer *out, void *user) {
    const char *text;
    if (!strcmp(path, "pak/Main.lua"))
        text =
            "package.path = 'vendor/?.lua;pak/other/?.lua;../?.lua' thing = require 'thing' require 'more'";
    else if (!strcmp(path, "pak/vendor/thing.lua"))
        text = packed_module;
    else if (!strcmp(path, "pak/other/more.lua") || !strcmp(path, "outside.lua"))
        text = "";
    else
        return false;

    plait_buffer_append(out, text, strlen(text));
    return true;
}

CASE(package_path_goes_through_the_engines_reader) {
    OK(plait_set_file_reader(rt, read_pack, NULL, NULL));
    OK(plait_load(rt, "pak/Main.lua"));
    RAISES("require 'outside'", "outside the loaded folders");

    packed_module = "return { get = function() return 2 end }";
    OK(plait_reload(rt));
    LUA("assert(thing.get() == 2 and package.searchpath('thing', package.path) == 'pak/vendor/thing.lua')");
}
