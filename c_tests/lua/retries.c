/* A file that has failed runs again only when it changes, or when something does that may have been the
 * cause. Each case runs with plait_reload, and with watching: the argument is "reload" or "watch". */
#include "lua_harness.h"

static bool is_watching(void) {
    return !strcmp(argument, "watch");
}

static int marker_version;

static int64_t global_int(const char *name) {
    plait_value value;
    OK(plait_lua_get_global(rt, name, &value));
    return plait_type_of(value) == PLAIT_INT ? plait_as_int(value) : 0;
}

/* Takes in the edits so far. It edits a file of its own twice, which shows when all that follows from them is
 * over, and that other edits make nothing run again. */
static void take_edits(void) {
    for (int round = 0; round < 2; round++) {
        write_file("marker.lua", text_of("Marker = %d", ++marker_version));
        if (!is_watching()) plait_reload(rt);
        while (global_int("Marker") != marker_version) {
            frames(1);
            sleep_ms(2);
        }
    }
}

/* Loads the folder, with a file that prints a line and then fails in `code`. */
static void load_failing(const char *code, const char *message) {
    write_file("A.lua", text_of("print 'effect'\n%s\nprint 'loaded'", code));
    OK(plait_set_option(rt, PLAIT_OPTION_WATCH, is_watching()));
    CHECK(plait_load(rt, path_of("")) != PLAIT_OK && strstr(plait_last_error(rt)->message, message));
    take_edits();
    PRINTED("effect\n");
}

static void check_recovery(void) {
    take_edits();
    PRINTED("effect\nloaded\n");
    OK(plait_reload(rt));
}

CASE(its_own_edit) {
    load_failing("describe('thing')", "describe");
    FAILS(plait_reload(rt), PLAIT_ERR_SCRIPT, "describe");
    CHECK(plait_last_error(rt)->line == 2 && !plait_last_error(rt)->next);

    write_file("A.lua", "print 'effect' print 'loaded'");
    check_recovery();
}

CASE(a_missing_module_comes) {
    write_file(".plaitlibraries", "lib/");
    write_file("lib/outer.lua", "require 'lib.deep.inner'");
    load_failing("require 'lib.outer'", "module 'lib.deep.inner' not found");

    /* Nothing else changes, and a library is no file to load. */
    write_file("lib/deep/inner.lua", "");
    if (!is_watching()) OK(plait_reload(rt));
    while (!output[0]) {
        frames(1);
        sleep_ms(2);
    }
    check_recovery();
}

CASE(a_broken_module_is_mended) {
    write_file("B.lua", "return require 'C'");
    write_file("C.lua", "return = 1");
    load_failing("require 'B'", "cannot load module 'B'");
    write_file("C.lua", "return 1");
    check_recovery();
}

CASE(a_failing_module_runs_once_for_all_its_users) {
    write_file("Early.lua", "require 'Module'");
    write_file("Module.lua", "print 'module' assert(require('State').ready, 'not ready')");
    write_file("State.lua", "return {}");
    write_file("User.lua", "require 'Module'");
    CHECK(plait_load(rt, path_of("")) == PLAIT_ERR_SCRIPT);
    const plait_error *second = plait_last_error(rt)->next;
    CHECK(strstr(second->file, "Module.lua") && strstr(second->next->message, "not ready"));
    OK(plait_set_option(rt, PLAIT_OPTION_WATCH, is_watching()));
    take_edits();
    PRINTED("module\n");

    write_file("Setup.lua", "require('State').ready = true require 'Module'");
    take_edits();
    PRINTED("module\n");
    OK(plait_reload(rt));
}

CASE(a_module_is_saved_in_another_encoding) {
    write_file(".plaitlibraries", "B.lua");
    write_file("B.lua", "-- caf\xe9");
    load_failing("require 'B'", "UTF-8");
    write_file("B.lua", "-- café");
    check_recovery();
}

CASE(a_module_gains_a_function) {
    write_file("B.lua", "return {}");
    load_failing("require('B').Start()", "Start");
    write_file("B.lua", "return { Start = function() end }");
    check_recovery();
}

CASE(another_file_defines_a_global) {
    load_failing("local base = Base\nbase.x = 1", "base");
    write_file("Z.lua", "Base = {}");
    check_recovery();
}

CASE(another_file_defines_a_field) {
    write_file("0.lua", "Util = { Math = {} }");
    load_failing("Util.Math.Clamp()", "Clamp");
    write_file("0.lua", "Util = { Math = { Clamp = function() end } }");
    check_recovery();
}

CASE(a_function_that_it_calls_is_mended) {
    write_file("0.lua", "function Setup() error 'not yet' end");
    load_failing("Setup()", "not yet");
    write_file("0.lua", "function Setup() end");
    check_recovery();
}

HOST(do_nothing) {}

CASE(the_engine_declares_more) {
    load_failing("Game.Start()", "Game");
    OK(plait_bind(rt, "Game.Start()", do_nothing, NULL));
    check_recovery();
}

CASE(the_engine_allows_more) {
    load_failing("debug.getinfo(1)", "getinfo");
    OK(plait_set_option(rt, PLAIT_OPTION_LUA_DEBUG, 1));
    check_recovery();
}

CASE(the_engine_raises_a_limit) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 4 << 20));
    load_failing("local big = ('x'):rep(8 << 20)", "out of memory");
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 64 << 20));
    check_recovery();
}

CASE(a_deleted_file_is_no_longer_an_error) {
    load_failing("error 'always'", "always");
    CHECK(!remove(path_of("A.lua")));
    take_edits();
    OK(plait_reload(rt));
}
