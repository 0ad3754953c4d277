/* Seeded random graphs come through a reload, and through a save and a restore, with the same values and the
 * same identities. The ARGUMENT is the path of graphs.lua, which makes and describes them. */
#include "lua_harness.h"

enum { SEEDS = 80 };

static char *copy_of_result(void) {
    return strdup(plait_as_string(results.values[0]));
}

static void load_version(int seed, int version) {
    LUA(text_of("return require('graphs').source(%d, %d)", seed, version));
    char *source = copy_of_result();
    load("C.lua", source);
    free(source);
}

static void begin(int seed, int version) {
    renew_runtime();
    OK(plait_load(rt, argument));
    load_version(seed, version);
}

static void play(int seed) {
    OK(plait_attach(rt, 1, "C"));
    LUA(text_of("require('graphs').play(%d, plait.instance(1, 'C'))", seed));
}

static char *describe(void) {
    LUA("collectgarbage() return require('graphs').describe(plait.instance(1, 'C'))");
    return copy_of_result();
}

static void check_is_as(const char *expected, int seed) {
    char *found = describe();
    if (strcmp(found, expected))
        fprintf(stderr, "seed %d, expected:\n%s\nfound:\n%s\n", seed, expected, found);
    CHECK(!strcmp(found, expected) && !*warnings);
    free(found);
}

CASE(after_a_reload) {
    for (int seed = 1; seed <= SEEDS; seed++) {
        begin(seed, 2);
        play(seed);
        char *expected = describe();

        begin(seed, 1);
        play(seed);
        LUA("held = require('graphs').hold(plait.instance(1, 'C'))");
        load_version(seed, 2);
        check_is_as(expected, seed);
        LUA("require('graphs').check_held(held, plait.instance(1, 'C'))");
        free(expected);
    }
}

/* If the game has changed nothing, any edit leaves things as a fresh start would. */
CASE(after_an_edit_that_rewrites_everything) {
    for (int seed = 1; seed <= SEEDS; seed++) {
        begin(-seed, 1);
        OK(plait_attach(rt, 1, "C"));
        char *expected = describe();

        begin(seed, 2);
        OK(plait_attach(rt, 1, "C"));
        load_version(-seed, 1);
        warnings[0] = 0;
        check_is_as(expected, seed);
        free(expected);
    }
}

CASE(after_a_save_and_a_restore) {
    for (int seed = 1; seed <= SEEDS; seed++) {
        plait_value text;
        begin(seed, 1);
        play(seed);
        char *expected = describe();
        OK(plait_save_entity(rt, 1, &text));
        char *saved = strdup(plait_as_string(text));

        begin(seed, 1);
        OK(plait_restore_entity(rt, 1, saved, strlen(saved)));
        check_is_as(expected, seed);
        OK(plait_save_entity(rt, 1, &text));
        CHECK(!strcmp(plait_as_string(text), saved));
        free(expected);
        free(saved);
    }
}
