/* A script never takes the game down. */
#include "snake_harness.h"

static void begin(size_t memory) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, memory));
    load("Witness.snk", "var n; func OnUpdate(dt) { n = [n + 1][0]; }");
    OK(plait_attach(rt, 1, "Witness"));
}

static void check_the_witness_runs(void) {
    const int64_t before = int_field(1, "Witness", "n");
    frames(1);
    CHECK(int_field(1, "Witness", "n") == before + 1);
}

/* `code` gives exactly one error. It shares line 3 with the endless recursion f, so that the error's line is
 * known. */
static void faults_in(const char *callback, const char *code, plait_status status, const char *text) {
    limit_for(status);
    edit("S.snk",
         "var leaked = [];\n"
         "func %s() {\n"
         "%s } func f() { return f() + 1; }",
         callback, code);

    OK(plait_attach(rt, 7, "S"));
    OK(plait_send(rt, 7, "OnMessage", NULL, 0));
    whole_frames(2);
    OK(plait_unload(rt, "S"));
    if (errors.count != 1 || errors.status != status) fprintf(stderr, "in %s: %s\n", callback, code);
    CHECK(errors.entity == 7);
    CHECK(!strcmp(errors.script, "S"));
    CHECK(errors.line == 3);
    CHECK(!strcmp(errors.file, "S.snk"));
    REPORTED(status, text);
    check_the_witness_runs();
}

CASE(in_every_callback) {
    const char *callbacks[] = {"OnCreate", "OnUpdate", "OnMessage", "OnDestroy", "_Main"};
    begin(24 << 20);
    for (size_t i = 0; i < COUNT(callbacks); i++) {
        OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 24 << 20));
        faults_in(callbacks[i], "return leaked.no;", PLAIT_ERR_SCRIPT, "member 'no'");
        faults_in(callbacks[i], "f();", PLAIT_ERR_SCRIPT, "stack overflow");
        CHECK(strstr(errors.traceback, "more calls"));

        OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 2 << 20));
        faults_in(callbacks[i], "while (true) leaked = [leaked, 1, 2, 3, 4, 5, 6, 7];", PLAIT_ERR_MEMORY,
                  "out of memory");

        /* A task may loop for ever. */
        if (strcmp(callbacks[i], "_Main"))
            faults_in(callbacks[i], "while (true) {}", PLAIT_ERR_TIMEOUT, "time limit");
    }
}

CASE(in_a_default) {
    const struct {
        const char *code;
        plait_status status;
    } defaults[] = {{"return 1 / len([]);", PLAIT_ERR_SCRIPT},
                    {"return make() + 1;", PLAIT_ERR_SCRIPT},
                    {"while (true) {}", PLAIT_ERR_TIMEOUT},
                    {"for (var s = \"x\";;) s $= s;", PLAIT_ERR_MEMORY}};

    begin(24 << 20);
    for (size_t i = 0; i < COUNT(defaults); i++) {
        limit_for(defaults[i].status);
        edit("S.snk",
             "var field = make();\n"
             "func make() { %s }",
             defaults[i].code);
        CHECK(plait_attach(rt, 7, "S") == defaults[i].status);
        CHECK(plait_last_error(rt)->line == 2);
        CHECK(strstr(plait_last_error(rt)->traceback, "S.snk:1: in the default of field"));
        CHECK(plait_call(rt, "S.make", NULL, 0, NULL) == defaults[i].status);
        check_the_witness_runs();
    }
}

static void runs_out(const char *code) {
    faults_in("OnUpdate", code, PLAIT_ERR_MEMORY, "");
}

CASE(huge_values) {
    begin(8 << 20);
    runs_out("array(1 << 62, 0);");
    runs_out("var grid[1000000000];");
    runs_out("for (var s = \"蛇\";;) s $= s;");
    runs_out("while (true) push(leaked, 1);");
    runs_out("var m = {}; for (var i = 0;; i++) m[i] = i;");
    runs_out("var s = join(array(1000, \"\"), \"xxxxxxxx\"); join(array(100000, s), s);");
    runs_out("for (var i = 0; i < 30; i++) leaked = [leaked, leaked]; print(leaked);");
    runs_out("split(join(array(100000, \"\"), \"蛇蛇蛇蛇蛇蛇蛇蛇蛇蛇\"), \"\");");
    runs_out("while (true) start(f);");
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, UINT64_MAX));
    runs_out("array(1 << 62, 0);");
}

CASE(huge_stack_sizes) {
    const char *source = "SetStackSize %s\n"
                         "Deep()\n"
                         "{\n"
                         "    Call Deep\n"
                         "}\n";

    begin(8 << 20);
    limit_for(PLAIT_ERR_MEMORY);
    FAILS(try_format("A.sasm", source, "99999999999"), PLAIT_ERR_COMPILE, "stack");
    FAILS(try_format("A.sasm", source, "-1"), PLAIT_ERR_COMPILE, "");

    edit("A.sasm", source, "16000000");
    CHECK(plait_call(rt, "A.Deep", NULL, 0, NULL) == PLAIT_ERR_MEMORY);
    CHECK(plait_last_error(rt)->line == 4);
    CHECK(settle(start("A.Deep")) == PLAIT_TASK_FAILED);
    REPORTED(PLAIT_ERR_MEMORY, "out of memory");
    check_the_witness_runs();
}

static void times_out(const char *code) {
    faults_in("OnUpdate", code, PLAIT_ERR_TIMEOUT, "time limit");
}

CASE(slow_built_ins) {
    begin(1 << 30);
    times_out("var a = array(1000000, 0); while (true) insert(a, 0, pop(a));");
    times_out("var s = join(array(100000, \"\"), \"aaaaaaaaaa\"); while (true) find(s, \"ab\");");
    times_out("var s = join(array(100000, \"\"), \"aaaaaaaaaa\"), t = s $ \"\" $ \"a\"; "
              "s $= \"a\"; while (s == t) {}");
    times_out("for (var i = 0; i < 31; i++) leaked = [leaked, leaked]; str(leaked);");
    times_out("while (true) call(1, \"OnUpdate\");");
}

CASE(bad_comparisons) {
    preamble = "var items;\n"
               "func fails(a, b) { return a.x; }\n"
               "\n"
               "func waits(a, b) {\n"
               "    wait();\n"
               "    return a < b;\n"
               "}\n"
               "\n"
               "func dithers(a, b) { return random(0, 1); }\n"
               "\n"
               "func meddles(a, b) {\n"
               "    if (len(items) > 10) pop(items);\n"
               "    return a < b;\n"
               "}\n"
               "\n"
               "func fill() {\n"
               "    items = [];\n"
               "    for (var i = 0; i < 200; i++) push(items, 199 - i);\n"
               "}\n"
               "\n"
               "func check() {\n"
               "    sort(items);\n"
               "    for (var i = 0; i < 200; i++) assert(items[i] == i);\n"
               "}\n"
               "\n"
               "func Slow() {\n"
               "    var a = [3, 1, 2];\n"
               "    sort(a, waits);\n"
               "    print(a);\n"
               "}";

    FAILS(try_snake("fill(); sort(items, fails);"), PLAIT_ERR_SCRIPT, "member 'x'");
    CHECK(plait_last_error(rt)->line == 1 + line_in(preamble, "a.x"));
    FAILS(try_snake("check(); sort(items, waits);"), PLAIT_ERR_SCRIPT, "only in a task");

    SNAKE("check();\n"
          "sort(items, dithers);\n"
          "check();\n"
          "sort(items, meddles);\n"
          "assert(len(items) == 10);");

    SNAKE("var a = [];\n"
          "for (var i = 0; i < 400; i++) {\n"
          "    if (i % 3) push(a, (1 << 62) + i % 7);\n"
          "    else push(a, i % 2 ? 0.0 / 0 : 2.0 ^ 62);\n"
          "}\n"
          "sort(a);");

    start("Test.Slow");
    whole_frames(5);
    PRINTED("[1, 2, 3]\n");
}

static void *recurse_every_way(void *unused) {
    OK(plait_bind(rt, "CallBack()", call_back, "S.OnUpdate"));
    begin(64 << 20);
    faults_in("OnUpdate", "f();", PLAIT_ERR_SCRIPT, "stack overflow");
    faults_in("OnUpdate", "CallBack();", PLAIT_ERR_SCRIPT, "stack overflow");
    faults_in("OnUpdate", "call(self, \"OnUpdate\");", PLAIT_ERR_SCRIPT, "stack overflow");
    faults_in("OnUpdate", "sort([1, 2], again); } func again(a, b) { OnUpdate();", PLAIT_ERR_SCRIPT,
              "stack overflow");
    SNAKE("var a = [];\n"
          "for (var i = 0; i < 300000; i++) a = [a];\n"
          "assert(len(str(a)) < 100);");
    return NULL;
}

CASE(recursion_on_a_small_stack) {
    run_on_thread(256 << 10, recurse_every_way, NULL);
}

CASE(memory_comes_back) {
    const char *source = "var level = 1, leaked = [];\n"
                         "func OnCreate() { print(level, len(leaked)); }\n"
                         "func OnUpdate(dt) {\n"
                         "    while (%s) push(leaked, array(100, 0));\n"
                         "}";

    begin(4 << 20);
    limit_for(PLAIT_ERR_MEMORY);
    edit("S.snk", source, "true");
    OK(plait_attach(rt, 2, "S"));
    OK(plait_set_field(rt, 2, "S", "level", plait_int(5)));
    frames(2);
    REPORTED(PLAIT_ERR_MEMORY, "out of memory");
    CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) < 1 << 20);
    CHECK(int_field(1, "Witness", "n") == 2);

    edit("S.snk", source, "false");
    frames(1);
    PRINTED("5 0\n5 0\n");
    SNAKE("for (var i = 0; i < 20; i++) array(100000, 0);");
}

/* A fault in a direct call disables nothing, so what that call leaked stays. */
CASE(a_full_heap_stops_only_what_allocates) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 2 << 20));
    limit_for(PLAIT_ERR_MEMORY);
    load("S.snk", "var leaked, n;\n"
                  "func Leak() {\n"
                  "    while (true) leaked = [leaked];\n"
                  "}\n"
                  "func Drop() { leaked = null; }\n"
                  "func OnUpdate(dt) {\n"
                  "    for (var i = 0; i < 200000; i++) n++;\n"
                  "}");

    OK(plait_attach(rt, 1, "S"));
    frames(1);
    CHECK(plait_call(rt, "S.Leak", NULL, 0, NULL) == PLAIT_ERR_MEMORY);

    frames(2);
    CHECK(int_field(1, "S", "n") == 600000);
    OK(plait_call(rt, "S.Drop", NULL, 0, NULL));
    SNAKE("array(100000, 0);");
}

CASE(a_limit_raised_in_small_steps) {
    const char *source = "var bag = [1, {a: \"b\"}], made = array(50, self);\n"
                         "func _Main() {\n"
                         "    send(self, \"OnMail\", Echo([OnMail, vec4(0, 0, 0, 0), {7: \"xy\"}]));\n"
                         "}\n"
                         "func OnMail(list) { bag = [join(array(2500, list[2][7]), \"\")]; }";

    bool worked = false;
    int tries = 0;
    for (uint64_t limit = 1; !worked; limit += 1000) {
        worked = works_within(limit, "S.snk", source);
        tries++;
    }

    CHECK(tries > 50);
    CHECK(plait_length(plait_as_list(field_of(1, "S", "bag"))[0]) == 5000);
}
