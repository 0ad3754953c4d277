/* What an edit does to the closures that are alive, and what a console leaves behind. */
#include "game_harness.h"

static const char MAKER[] = "var made = [];\n"
                            "func OnCreate() { var a = 1, b = 20, c = 300; %s }\n"
                            "func give(f) { push(made, f); }\n"
                            "func Results() { return made.map(f => f()); }";

CASE(an_inserted_closure_takes_the_place_of_no_other) {
    start_game(MAKER, "give(() => a); give(() => \"plain\"); give(() => a + 1);");
    edit_game(
        MAKER,
        "give(() => a + 7); give(() => a); give(() => \"new\"); give(() => \"plain\"); give(() => a + 1);");
    HAS(1, "Results()", "[1, \"plain\", 2]");
    edit_game(
        MAKER,
        "give(() => a + 7); give(() => -a); give(() => \"new\"); give(() => \"edited\"); give(() => a + 1);");
    HAS(1, "Results()", "[-1, \"edited\", 2]");
    CHECK(!strstr(warnings, "old code"));
}

CASE(a_name_tells_which_is_which) {
    start_game(MAKER, "var low = () => 1, high = () => 2; give(low); give(high);"
                      "var table = {hit: () => a, heal: () => a * 2}; give(table.hit); give(table.heal);");
    edit_game(MAKER, "var extra = () => 1, high = () => 3, low = () => 2; give(low); give(high); give(extra);"
                     "var table = {heal: () => a * 3, miss: () => a, hit: () => a * 2}; give(table.hit);");
    HAS(1, "Results()", "[2, 3, 2, 3]");
}

CASE(in_doubt_a_closure_keeps_its_code) {
    start_game(MAKER, "give(() => \"first\"); give(() => \"second\");");
    edit_game(MAKER, "give(() => \"other\"); give(() => \"first\");");
    WARNED("Game.snk:2: the closures that were made of a function in OnCreate keep their old code");
    HAS(1, "Results()", "[\"first\", \"second\"]");

    edit_game(MAKER, "give(() => \"one\"); give(() => \"two\"); give(() => \"three\");");
    HAS(1, "Results()", "[\"first\", \"second\"]");
}

CASE(captures_may_be_reordered_or_dropped) {
    const char *bodies[][2] = {
        {"c - b - a", "279"}, {"b", "20"}, {"\"none\"", "none"}, {"b + a * c", "320"}, {"a + b + c", "321"}};
    start_game(MAKER, "give(() => a + b + c);");
    for (size_t i = 0; i < COUNT(bodies); i++) {
        edit_game(MAKER, text_of("give(() => %s);", bodies[i][0]));
        RUN(1, "var last; for (var i = 0; i < 3000; i++) last = made[0](); print(last);");
        PRINTED(text_of("%s\n", bodies[i][1]));
    }
    CHECK(!strstr(warnings, "old code"));
}

CASE(a_missing_capture_keeps_the_old_code_until_it_is_not_needed) {
    start_game(MAKER, "give(func() { return ++a; });");
    edit_game(MAKER, "give(func() { return ++a + b; });");
    WARNED("the new code needs `b`");
    RUN(1, "OnCreate();");
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    HAS(1, "Results()", "[2, 22]");

    edit_game(MAKER, "give(func() { return a += 100; });");
    HAS(1, "Results()", "[102, 102]");
}

CASE(old_code_is_freed_with_its_last_closure) {
    static char source[1 << 18];
    char *end = source + sprintf(source, "var made; func OnCreate() { made = () => len(\"");
    memset(end, 'x', 200000);
    strcpy(end + 200000, "\" $ self); }");
    load("Game.snk", source);
    OK(plait_attach(rt, 1, "Game"));
    frames(1);

    edit_game("var made;");
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) > 200000);
    HAS(1, "made() > 200000", "true");
    RUN(1, "made = null;");
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) < 200000);
}

CASE(the_engine_listeners_and_tasks_have_them_too) {
    OK(plait_bind(rt, "Keep(function f)", keep, NULL));
    OK(plait_bind_event(rt, "Hit()"));
    OK(plait_bind_event(rt, "Healed()"));
    const char *source =
        "const STEP = %d;\n"
        "func OnCreate() {\n"
        "    var n = 5, m = 7;\n"
        "    %s\n"
        "    subscribe(Hit, () => print(\"%s\", n));\n"
        "    start(func() { var own = () => %s; while (true) { wait(); print(own(), (() => n)()); } });\n"
        "}";
    start_game(source, 1, "Keep(() => n + STEP);", "hit", "n - m");
    output[0] = 0;
    edit_game(source, 10, "subscribe(Healed, () => print(\"hit\", n));", "ouch", "m - n");
    WARNED("Game.snk:4: the closures");
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));

    OK(plait_invoke(rt, kept, NULL, 0, &results));
    CHECK(plait_as_int(results.values[0]) == 15);
    OK(plait_emit(rt, "Hit", NULL, 0));
    whole_frames(1);
    PRINTED("ouch 5\n2 5\n");
}

CASE(a_module_closure_gets_new_code) {
    const char *counters = "func counter(step) { var n = 0; %s return func() { n += %s; return n; }; }";
    edit("counters.snk", counters, "", "step");
    start_game("import \"counters\";\nvar next = counter(2);");
    HAS(1, "next()", "2");
    edit("counters.snk", counters, "print((() => n + step)());", "100");
    HAS(1, "next()", "102");
}

CASE(a_default_counts_as_edited_only_for_its_own_closures) {
    const char *source = "func make() { %s var n = 0; return {n: 0, next: func() { n += %d; return n; }}; }\n"
                         "const COUNTER = make();\n"
                         "var order = [%s];";
    start_game(source, "", 1, "() => 1, () => 2");
    RUN(1, "COUNTER.n = COUNTER.next();");
    edit_game(source, "", 10, "() => 2, () => 1");
    HAS(1, "COUNTER.n, COUNTER.next(), order.map(f => f())", "1 11 [2, 1]");
}

CASE(a_refused_edit_leaves_closures_as_they_were) {
    const char *source = "var made, zero = 0; %s\nfunc OnCreate() { var a = 1, b = 2; made = () => %s; }";
    start_game(source, "", "a - b");
    FAILS(try_format("Game.snk", source, "var bad = 1 / zero;", "b * 100"), PLAIT_ERR_SCRIPT, "zero");
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    HAS(1, "made()", "-1");
}

CASE(the_console_knows_classes_enums_imports_and_types) {
    load("shapes.snk", "enum Kind { Round, Flat }\n"
                       "var count: int = 0;\n"
                       "const SIDES = 4;\n"
                       "class Shape { var kind = Kind.Flat; func init(n = 1) { count += n; } }");
    start_game("import \"shapes\" as s;\n"
               "enum State { Idle, Run }\n"
               "class Tile : s.Shape { var side: float = 1; }\n"
               "var speed: float = 1, tile: Tile;");
    HAS(1, "State.Run, State, s.Kind.Flat, s.SIDES", "1 {Idle: 0, Run: 1} 1 4");
    RUN(1, "var made: Tile = Tile(5); tile = made; speed = 3;");
    HAS(1, "tile is s.Shape, s.Shape() is Tile, s.count, speed", "true false 6 3.0");
    CHECK(try_on(1, "speed = \"fast\" $ speed;") != PLAIT_OK &&
          strstr(plait_last_error(rt)->message, "float"));
    FAILS(try_on(1, "s.count = [tile][0];"), PLAIT_ERR_SCRIPT, "'count' must be an int");
    FAILS(try_on(1, "State.Rnu"), PLAIT_ERR_COMPILE, "Run");
    HAS(1, "speed", "3.0");
}

CASE(the_console_serves_assembly_too) {
    load("Game.sasm", "Var score\nFunc Bonus {\n    Mov _RetVal, 7\n}");
    OK(plait_attach(rt, 1, "Game"));
    RUN(1, "score = () => Bonus() + 1;");
    HAS(1, "score()", "8");
}

CASE(what_the_console_makes_stays_valid) {
    const char *source = "var first, second, jobs, score%s; %s";
    start_game(source, "", "func bonus() { return 10; }");
    RUN(1, "var n = 0; first = () => score = ++n + bonus();");
    RUN(1, "second = x => score = x; jobs = queue([4, 5]);");
    for (int i = 0; i < 70; i++)
        RUN(1, "[1].map(x => x + 1)");
    HAS(1, "first(), second(3), jobs.pop()", "11 3 4");

    edit_game(source, ": int", "func bonus() { return 20; }");
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    HAS(1, "first(), jobs.pop()", "22 5");
    FAILS(try_on(1, "second(\"a\")"), PLAIT_ERR_SCRIPT, "'score' must be an int");

    edit_game(source, ": int", "");
    FAILS(try_on(1, "first()"), PLAIT_ERR_SCRIPT, "bonus was removed by a reload");
}
