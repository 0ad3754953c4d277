/* A leak costs its holder, once, and nobody else: whoever allocates when the heap is full goes on. */
#include "snake_harness.h"

#include <sys/resource.h>

enum { LIMIT = 8 << 20, CROWD = 10000, INNOCENTS = 20, FIRST_INNOCENT = 50000, MOST_FRAMES = 20000 };

static int64_t frames_played;

/* The innocents make far more garbage than a slow leak keeps, so it is nearly always they who find the heap
 * full. */
static void begin(void) {
    limit_for(PLAIT_ERR_MEMORY);
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, LIMIT));
    load("Good.snk", "var n, path;\n"
                     "func OnUpdate(dt) {\n"
                     "    path = [array(300, n)];\n"
                     "    for (var i = 0; i < 5; i++) push(path, [i]);\n"
                     "    n++;\n"
                     "}");

    for (int i = 0; i < INNOCENTS; i++)
        OK(plait_attach(rt, FIRST_INNOCENT + i, "Good"));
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

static void attach_leakers(int count) {
    for (int entity = 1; entity <= count; entity++)
        OK(plait_attach(rt, entity, "Leak"));
}

static void check_the_game_goes_on(void) {
    play(20);
    CHECK(errors.count == 0 && memory_of(PLAIT_LANGUAGE_SNAKE) < LIMIT / 2);
    for (int i = 0; i < INNOCENTS; i++)
        CHECK(int_field(FIRST_INNOCENT + i, "Good", "n") == frames_played);
}

/* The one error names a line of Leak.snk from `first_line` to `last_line`, and has this text. Where a
 * script's function is written on one line, that is to keep the range small. */
static void check_blamed(uint32_t first_line, uint32_t last_line, const char *text) {
    CHECK(!strcmp(errors.script, "Leak") && !strcmp(errors.file, "Leak.snk"));
    CHECK(errors.line >= first_line && errors.line <= last_line);
    REPORTED(PLAIT_ERR_MEMORY, text);
    check_the_game_goes_on();
}

CASE(in_a_variable) {
    const char *leaks[] = {
        "for (var i = 0; i < 100; i++) push(history, [i, i]);",
        "for (var i = 0; i < 20000; i++) push(history, [i, i]);",
        "while (true) push(history, [n++]);",
        "for (var i = 0; i < 100; i++) history = {next: history, name: \"link \" $ i};",
        "for (var i = 0; i < 1000; i++) push(history, i);",
        "if (!n) history = {}; for (var i = 0; i < 200; i++) history[\"key \" $ n++] = i;",
        "if (!n++) history = \"\"; history $= join(array(20000, \"\"), \"0123456789\");",
    };

    begin();
    for (size_t i = 0; i < COUNT(leaks); i++) {
        edit("Leak.snk",
             "var small = [1], n;\n"
             "var history = [];\n"
             "func OnUpdate(dt) { if (int(self) == 2) { %s } }",
             leaks[i]);

        attach_leakers(3);
        play_until_an_error();
        CHECK(errors.entity == 2);
        check_blamed(2, 3, "the variable 'history'");
        CHECK(count_disabled(1, 3) == 1);
        OK(plait_unload(rt, "Leak"));
    }
}

CASE(in_a_tasks_local) {
    begin();
    load("Leak.snk", "func nap() { wait(); }\n"
                     "func _Main() { for (var kept = null;; nap()) kept = [kept, array(1000, 0)]; }");
    attach_leakers(1);
    play_until_an_error();
    CHECK(errors.entity == 1 && strstr(errors.traceback, "Leak.snk:2: in _Main"));
    check_blamed(1, 2, "out of memory");
}

CASE(of_tasks) {
    begin();
    load("Leak.snk", "func sleep() { wait(1e9); }\n"
                     "func OnUpdate(dt) { for (var i = 0; i < 100; i++) start(sleep); }");
    attach_leakers(1);
    play_until_an_error();
    check_blamed(1, 2, "tasks hold");
}

/* The holder has stopped allocating, and its last call has left the array in a register of the stack that all
 * calls use. */
CASE(whose_holder_is_idle) {
    begin();
    load("Leak.snk", "var history = [];\n"
                     "func OnUpdate(dt) {\n"
                     "    var a = history, b = [a], c = [b];\n"
                     "    while (len(a) < 300) push(a, array(1500, c[0]));\n"
                     "}");

    load("Wide.snk", "var kept;\n"
                     "func OnUpdate(dt) {\n"
                     "    kept = array(100000, 0);\n"
                     "    var a = [dt], b = [a], c = [b];\n"
                     "    kept = [a, b, c, kept];\n"
                     "}");

    attach_leakers(1);
    play(2);
    OK(plait_attach(rt, 9, "Wide"));
    play(1);
    CHECK(errors.entity == 1 && plait_length(field_of(9, "Wide", "kept")) == 4);

    OK(plait_detach(rt, 9, NULL));
    check_blamed(1, 1, "the variable 'history'");
}

CASE(spread_over_a_crowd) {
    const char *source = "var history = [];\n"
                         "func OnCreate() { assert(len(history) == 0); }\n"
                         "%s";
    const char *leaks[] = {
        "func OnUpdate(dt) { push(history, [dt]); }",
        "func OnUpdate(dt) { for (var i = 0; i < 2000; i++) push(history, [i]); }",
        "func _Main() { for (var kept = null;; wait()) kept = [kept, 1]; }",
    };

    begin();
    for (size_t i = 0; i < COUNT(leaks); i++) {
        edit("Leak.snk", source, leaks[i]);
        attach_leakers(CROWD);
        play_until_an_error();
        check_blamed(1, 3, "10000 instances");
        CHECK(count_disabled(1, CROWD) == CROWD);

        edit("Leak.snk", source, "");
        CHECK(count_disabled(1, CROWD) == 0);
        check_the_game_goes_on();
        OK(plait_unload(rt, "Leak"));
    }
}

/* The first may be alone in its mistake. The second shows that it is the script's. */
CASE(of_each_instance_of_a_crowd_by_itself) {
    const char *leaks[] = {"while (true) push(history, array(100, 0));",
                           "for (var kept = null;;) kept = [kept, array(100, 0)];"};
    begin();

    for (size_t i = 0; i < COUNT(leaks); i++) {
        edit("Leak.snk",
             "var history = [];\n"
             "func OnUpdate(dt) { %s }",
             leaks[i]);
        attach_leakers(CROWD);
        play(1);
        CHECK(count_disabled(1, CROWD) == CROWD);
        check_blamed(2, 2, "out of memory");
        OK(plait_unload(rt, "Leak"));
    }
}

static void add_until_it_fails(void) {
    plait_status status = PLAIT_OK;
    while (status == PLAIT_OK)
        status = plait_call_method(rt, 1, "Add", NULL, 0, NULL);
}

/* The first call to meet the limit disables nothing. The next would cost another full collection, and so
 * would all after it. */
CASE(by_the_engines_calls) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, LIMIT));
    limit_for(PLAIT_ERR_MEMORY);
    const char *source = "var calls, history = [];\n"
                         "func Add() {\n"
                         "    calls++;\n"
                         "    history = [history, array(1000, 0)];\n"
                         "    return calls;\n"
                         "}";
    load("Leak.snk", source);

    attach_leakers(1);
    add_until_it_fails();
    CHECK(plait_last_error(rt)->status == PLAIT_ERR_MEMORY);
    CHECK(errors.count == 0);
    CHECK(count_disabled(1, 1) == 0);

    add_until_it_fails();
    CHECK(errors.entity == 1);
    CHECK(errors.line == line_in(source, "func Add"));
    CHECK(count_disabled(1, 1) == 1);
    REPORTED(PLAIT_ERR_MEMORY, "the variable 'history'");

    /* The instance with no entity cannot be disabled: its arrays start afresh, and its numbers stay. */
    int calls = 0;
    int failures = 0;
    while (failures < 2) {
        const plait_status status = plait_call(rt, "Leak.Add", NULL, 0, NULL);
        if (status == PLAIT_ERR_MEMORY) failures++;
        calls++;
    }

    CHECK(plait_as_int(result_of("Leak.Add", NULL, 0)) == calls + 1);
    frames(1);
    CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) < LIMIT / 2);
}

CASE(in_the_instance_with_no_entity) {
    begin();
    load("Leak.snk", "var history = [];\n"
                     "func Fill() {\n"
                     "    while (true) push(history, array(100, 0));\n"
                     "}\n"
                     "func Count() { return len(history); }");

    FAILS(plait_call(rt, "Leak.Fill", NULL, 0, NULL), PLAIT_ERR_MEMORY, "the variable 'history'");
    play_until_an_error();
    CHECK(errors.entity == PLAIT_NO_ENTITY);
    check_blamed(1, 1, "the variable 'history'");
    CHECK(plait_as_int(result_of("Leak.Count", NULL, 0)) == 0);
}

CASE(in_tasks_that_no_entity_owns) {
    begin();
    load("Leak.snk", "func Sleep() { wait(1e9); }\n"
                     "func Grow() { for (var kept = null;; wait()) kept = [kept, array(1000, 0)]; }");
    const plait_task sleeper = start("Leak.Sleep");
    const plait_task grower = start("Leak.Grow");
    play_until_an_error();
    check_blamed(2, 2, "out of memory");
    CHECK(state_of(grower) == PLAIT_TASK_FAILED);
    CHECK(state_of(sleeper) == PLAIT_TASK_WAITING);

    plait_task crowd[100];
    for (int i = 0; i < 100; i++)
        crowd[i] = start("Leak.Grow");
    play_until_an_error();
    check_blamed(2, 2, "tasks hold");

    for (int i = 0; i < 100; i++)
        CHECK(state_of(crowd[i]) == PLAIT_TASK_FAILED);
}

CASE(in_a_caller_spares_the_callee) {
    begin();
    load("Shop.snk", "func Make() { return array(10, 0); }");
    load("Leak.snk", "var history = [];\n"
                     "func OnUpdate(dt) {\n"
                     "    while (true) push(history, len(call(9, \"Make\")) ? array(10, dt) : 0);\n"
                     "}");
    OK(plait_attach(rt, 9, "Shop"));
    attach_leakers(1);
    play_until_an_error();
    CHECK(errors.entity == 1);
    REPORTED(PLAIT_ERR_MEMORY, "the variable 'history'");
    check_the_game_goes_on();
    call_on(9, "Make");
}

CASE(is_not_a_reload_that_does_not_fit) {
    begin();
    load("Leak.snk", "var bag = [7];");
    attach_leakers(100);
    play(1);
    CHECK(try_load("Leak.snk", "var bag = [7], grid = array(20000, self);") == PLAIT_ERR_MEMORY);
    CHECK(count_disabled(1, 100) == 0 && plait_length(field_of(1, "Leak", "bag")) == 1);
    check_the_game_goes_on();
}

CASE(is_not_a_large_heap_that_stays_as_it_is) {
    begin();
    load("Leak.snk", "var world = [];\n"
                     "func OnCreate() {\n"
                     "    for (var i = 0; i < 4000; i++) push(world, array(108, i));\n"
                     "}");
    attach_leakers(1);
    play(500);
    CHECK(errors.count == 0 && memory_of(PLAIT_LANGUAGE_SNAKE) > LIMIT / 5 * 4);
}

static rlim_t address_space(void) {
    unsigned long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file);
    CHECK(fscanf(file, "%lu", &pages) == 1);
    CHECK(!fclose(file));
    return pages * sysconf(_SC_PAGESIZE);
}

CASE(is_what_grows_and_not_what_is_largest) {
    begin();
    load("Map.snk", "var tiles = [];\n"
                    "func OnCreate() {\n"
                    "    for (var i = 0; i < 300; i++) push(tiles, array(1000, i));\n"
                    "}\n"
                    "func Count() { return len(tiles); }");

    OK(plait_attach(rt, 500, "Map"));
    play(1);
    CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) > LIMIT / 2);

    const int leaks_in_a_frame[] = {10, 1000000};
    for (size_t pace = 0; pace < COUNT(leaks_in_a_frame); pace++) {
        edit("Leak.snk",
             "var history = [];\n"
             "func OnUpdate(dt) {\n"
             "    for (var i = 0; i < %d; i++) push(history, array(50, i));\n"
             "}",
             leaks_in_a_frame[pace]);

        attach_leakers(1);
        play_until_an_error();
        CHECK(!strcmp(errors.script, "Leak"));
        REPORTED(PLAIT_ERR_MEMORY, "'history'");

        OK(plait_call_method(rt, 500, "Count", NULL, 0, &results));
        CHECK(plait_as_int(results.values[0]) == 300);
        OK(plait_unload(rt, "Leak"));
    }
}

/* Small objects come from pages, and here it is a new page that the system refuses. */
CASE(that_the_system_stops_first) {
    struct rlimit usual, tight;
    limit_for(PLAIT_ERR_MEMORY);
    const char *source =
        "var history, most = 100000;\n"
        "func OnUpdate(dt) {\n"
        "    for (var i = 0; i < most; i++) history = [history, 1, 2, 3, 4, 5, 6, 7, 8, 9];\n"
        "}";
    load("Leak.snk", source);

    attach_leakers(1);
    frames(2);

    /* The JIT's thread must have done its work before the process has no memory left for it. */
    for (int i = 0; i < 30; i++) {
        OK(plait_set_field(rt, 1, "Leak", "history", plait_nil()));
        sleep_ms(10);
        frames(1);
    }

    OK(plait_set_field(rt, 1, "Leak", "most", plait_int(INT64_MAX)));
    CHECK(!getrlimit(RLIMIT_AS, &usual));
    tight = usual;
    tight.rlim_cur = address_space() + (32 << 20);
    CHECK(!setrlimit(RLIMIT_AS, &tight));

    frames(1);
    CHECK(!setrlimit(RLIMIT_AS, &usual));
    CHECK(errors.entity == 1);
    CHECK(errors.line == line_in(source, "[history, "));
    CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) < 1 << 20);
    REPORTED(PLAIT_ERR_MEMORY, "the system has no more");
}
