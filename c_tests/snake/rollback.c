/* Snapshots of Snake's state, and what determinism fixes. tests/snake_jit/rollback.rs has random programs. */
#include "game_harness.h"

#include "rollback.h"

#define RESTORE(snapshot) OK(plait_snapshot_restore(rt, snapshot))

static void collect(void) {
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
}

CASE(every_kind_of_object_comes_back) {
    start_game(
        "class Point { var x = 1, tags = [1]; }\n"
        "func counter() { var n = 0; return () => ++n; }\n"
        "var list = [1, 2], same = list, record = {a: 1}, table = {}, point = Point();\n"
        "var next = counter(), line = queue([1, 2]), text = repeat(\"x\", 600);\n"
        "func OnCreate() { table[1] = 1; table[point] = 2; table[3] = 3; remove(table, 1); }\n"
        "func Change() {\n"
        "    for (var i = 0; i < 40; i++) { extend(list, range(50)); table[i] = [i]; }\n"
        "    record.b = 2; remove(record, \"a\"); remove(table, point); point.x = 5; clear(point.tags);\n"
        "    next(); line.pop(); text = text $ \"a\"; text = text $ \"b\"; list = null; point = null;\n"
        "}");
    RUN(1, "text = text $ \"1\"; text = text $ \"2\";");
    plait_snapshot *snapshot = take_snapshot();
    const uint64_t before = checksum();

    for (int round = 0; round < 2; round++) {
        call_on(1, "Change");
        collect();
        CHECK(checksum() != before);
        RESTORE(snapshot);
        CHECK(checksum() == before);
    }
    plait_snapshot_free(snapshot);
    collect();
    HAS(1, "list, list == same, record, values(table), table[point], point, next(), line",
        "[1, 2] true {a: 1} [2, 3] 2 Point{x: 1, tags: [1]} 1 Queue[1, 2]");
    HAS(1, "slice(text $ \"3\", 599)", "x123");
}

CASE(instances_and_tasks_that_have_ended_come_back) {
    start_game("var steps = [];\n"
               "func step(n) { wait(0); push(steps, n); }\n"
               "func _Main() { try { for (var n in [1, 2, 3]) step(n); } catch (e) {} print(steps); }\n"
               "func OnDestroy() { print(\"destroyed\"); }");
    whole_frames(1);
    plait_snapshot *early = take_snapshot();
    whole_frames(3);
    PRINTED("[1, 2, 3]\n");
    OK(plait_detach(rt, 1, "Game"));
    OK(plait_attach(rt, 2, "Game"));
    whole_frames(1);
    PRINTED("destroyed\n");
    plait_snapshot *late = take_snapshot();

    RESTORE(early);
    collect();
    CHECK(try_on(2, "steps") == PLAIT_ERR_NOT_FOUND);
    HAS(1, "steps", "[1]");
    whole_frames(2);
    PRINTED("[1, 2, 3]\n");

    RESTORE(late);
    HAS(2, "steps", "[]");
    whole_frames(3);
    PRINTED("[1, 2, 3]\n");
    plait_snapshot_free(early);
    plait_snapshot_free(late);
}

CASE(a_module_loses_the_defaults_that_it_has_got_since) {
    load("Counts.snk", "func first() { print(\"default\"); return [0]; }\nvar seen = first();");
    load("Game.snk", "import \"Counts\";\nvar calls = 0;\nfunc Count() { print(++seen[0], ++calls); }");
    plait_snapshot *snapshot = take_snapshot();
    for (int round = 0; round < 2; round++) {
        OK(plait_call(rt, "Game.Count", NULL, 0, &results));
        OK(plait_call(rt, "Game.Count", NULL, 0, &results));
        PRINTED("default\n1 1\n2 2\n");
        RESTORE(snapshot);
    }
    plait_snapshot_free(snapshot);
}

CASE(the_code_of_a_console_lasts_while_a_snapshot_needs_it) {
    start_game("var kept = null;");
    RUN(1, "var n = 4; kept = () => n + 1; start(func() { wait(0); wait(0); print(\"task\"); });");
    whole_frames(1);
    plait_snapshot *snapshot = take_snapshot();
    RUN(1, "kept = null;");
    whole_frames(2);
    PRINTED("task\n");
    collect();

    RESTORE(snapshot);
    plait_snapshot_free(snapshot);
    HAS(1, "kept()", "5");
    whole_frames(2);
    PRINTED("task\n");
}

CASE(memory_that_only_snapshots_hold_counts_against_no_script) {
    enum { SNAPSHOTS = 8 };
    limit_for(PLAIT_ERR_MEMORY);
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 2 << 20));
    start_game("var big = null, leak = [];\n"
               "func OnUpdate(dt) { big = null; big = array(40000, 0); }\n"
               "func Leak() { while (true) push(leak, array(1000, 0)); }");
    plait_snapshot *snapshots[SNAPSHOTS];
    for (int i = 0; i < SNAPSHOTS; i++) {
        whole_frames(1);
        snapshots[i] = take_snapshot();
    }
    CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) > 4 << 20);
    FAILS(plait_call_method(rt, 1, "Leak", NULL, 0, &results), PLAIT_ERR_MEMORY, "the variable 'leak'");

    RESTORE(snapshots[0]);
    for (int i = 0; i < SNAPSHOTS; i++)
        plait_snapshot_free(snapshots[i]);
    whole_frames(2);
    collect();
    CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) < 1 << 20);
}

/* The hash is of the bits that libm gives. It must be the same on every machine and on every tier. */
CASE(deterministic_maths_is_the_same_everywhere) {
    make_deterministic();
    preamble = "var hash = 0;\n"
               "func add(x) { for (var digit in str(x)) hash = (hash * 31 + ord(digit)) % 1000000007; }";
    SNAKE("for (var i = 1; i <= 60; i++) {"
          "    var x = i * 0.37, unit = i / 61.0, turn = quat_from_euler(vec3(x, unit, 1));"
          "    add([sin(x), cos(x), tan(x), asin(unit), acos(unit), atan(x), atan2(x, unit), exp(x)]);"
          "    add([log(x), log(x, 2), log(x, 10), log(x, 3), x ^ unit, pow(unit, x)]);"
          "    add([rotated(vec2(1, 2), x), angle(vec2(1, x), vec2(x, 2)),"
          "        slerp(quat(0, 0, 0, 1), turn, unit)]);"
          "}"
          "print(hash);");
    PRINTED("889053866\n");
}

static int64_t progress_of_a_runaway(int jit, const char *earlier_work, const char *body) {
    renew_runtime();
    make_deterministic();
    OK(plait_set_option(rt, PLAIT_OPTION_JIT, jit));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 2));
    start_game("var turns = 0, text = \"\", items = range(300);\n"
               "func Run() { while (true) { turns++; %s; turns++; } }",
               body);
    RUN(1, earlier_work);
    CHECK(plait_call_method(rt, 1, "Run", NULL, 0, &results) == PLAIT_ERR_TIMEOUT);
    return int_field(1, "Game", "turns") * 1000 + plait_last_error(rt)->column;
}

CASE(a_runaway_stops_at_one_place_whatever_ran_before) {
    const char *const bodies[] = {"", "text = str(items)", "text = join(copy(items), \"\")"};
    for (size_t i = 0; i < COUNT(bodies); i++) {
        const int64_t expected = progress_of_a_runaway(0, "turns = 0;", bodies[i]);
        CHECK(progress_of_a_runaway(0, "str(range(1234));", bodies[i]) == expected);
        CHECK(progress_of_a_runaway(1, "str(range(4321));", bodies[i]) == expected);
    }
}
