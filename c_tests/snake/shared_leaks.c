/* A leak through objects, closures or a module costs its holder, and nobody else. */
#include "snake_harness.h"

enum { LIMIT = 4 << 20, INNOCENTS = 10, FIRST_INNOCENT = 100, MOST_FRAMES = 5000 };

static int64_t frames_played;

/* The innocents use the module too, and make more garbage than the leak keeps. */
static void begin(const char *leaker) {
    limit_for(PLAIT_ERR_MEMORY);
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, LIMIT));
    load("store.snk", "var log = [];\n"
                      "const SIZES = [300];\n"
                      "func note(x) { push(log, x); }\n"
                      "func logged() { return len(log); }");
    load("Good.snk", "import \"store\";\n"
                     "var n, path;\n"
                     "func OnUpdate(dt) { path = array(SIZES[0], logged()); n++; }");
    for (int i = 0; i < INNOCENTS; i++)
        OK(plait_attach(rt, FIRST_INNOCENT + i, "Good"));
    load("Leak.snk", leaker);
    OK(plait_attach(rt, 1, "Leak"));
}

static void play(int count) {
    whole_frames(count);
    frames_played += count;
}

static void play_until_an_error(void) {
    while (!errors.count) {
        CHECK(frames_played < MOST_FRAMES);
        play(1);
    }
}

static void check_the_innocents_go_on(void) {
    play(20);
    CHECK(errors.count == 0 && memory_of(PLAIT_LANGUAGE_SNAKE) < LIMIT / 2);
    for (int i = 0; i < INNOCENTS; i++)
        CHECK(int_field(FIRST_INNOCENT + i, "Good", "n") == frames_played);
}

CASE(objects_and_closures_count_for_their_variable) {
    begin("class Node { var next, load; }\n"
          "var head;\n"
          "func OnUpdate(dt) { var node = Node(), big = array(500, 0); "
          "node.next = head; node.load = () => big; head = node; }");
    play_until_an_error();
    REPORTED(PLAIT_ERR_MEMORY, "the variable 'head' holds");
    check_the_innocents_go_on();
}

CASE(listeners_count_for_their_instance) {
    OK(plait_bind_event(rt, "Hit()"));
    begin("func OnUpdate(dt) { var big = array(500, 0); subscribe(Hit, () => len(big)); }");
    play_until_an_error();
    REPORTED(PLAIT_ERR_MEMORY, "closures that it has given out hold");
    CHECK(errors.entity == 1);
    OK(plait_emit(rt, "Hit", NULL, 0));
    check_the_innocents_go_on();
}

CASE(a_closure_that_the_engine_holds_is_let_go) {
    OK(plait_bind(rt, "Keep(function f)", keep, NULL));
    begin("func OnCreate() { var all = []; Keep(() => push(all, array(500, 0))); }");
    play(1);
    while (!errors.count && plait_invoke(rt, kept, NULL, 0, NULL) == PLAIT_OK) {
        CHECK(frames_played < MOST_FRAMES);
        play(1);
    }
    play_until_an_error();
    REPORTED(PLAIT_ERR_MEMORY, "closures that it has given out hold");
    CHECK(plait_invoke(rt, kept, NULL, 0, NULL) != PLAIT_OK);
    check_the_innocents_go_on();
}

CASE(a_module_that_is_filled_slowly_starts_again) {
    begin("import \"store\";\nfunc OnUpdate(dt) { note(array(500, 0)); }");
    for (int round = 0; round < 3; round++) {
        play_until_an_error();
        REPORTED(PLAIT_ERR_MEMORY, "the variable 'log' holds");
        CHECK(strstr(errors.file, "store.snk") && errors.line == 1);
        check_the_innocents_go_on();
    }
}

CASE(a_script_that_floods_a_module_is_stopped) {
    begin("import \"store\";\nfunc OnUpdate(dt) { var mine = log; while (true) push(mine, array(500, 0)); }");
    play(1);
    CHECK(errors.count >= 1 && errors.status == PLAIT_ERR_MEMORY && count_disabled(1, 1) == 1);
    errors.count = 0;
    check_the_innocents_go_on();
}

CASE(so_is_one_that_floods_it_through_its_function) {
    begin("import \"store\";\nfunc _Main() { while (true) note(array(500, 0)); }");
    play(1);
    CHECK(errors.count >= 1 && errors.status == PLAIT_ERR_MEMORY && count_disabled(1, 1) == 1);
    errors.count = 0;
    check_the_innocents_go_on();
}
