/* What a reload keeps, and what it changes. */
#include "snake_harness.h"

CASE(state_survives) {
    const char *source =
        "var %s, n, _secret, list, again, body, action;\n"
        "func word() { return \"%s\"; }\n"
        "func OnCreate() {\n"
        "    list = [{name: word()}];\n"
        "    push(list, list);\n"
        "    again = list;\n"
        "    body = get_component(self, \"Body\");\n"
        "    action = word;\n"
        "}\n"
        "func OnReload() { print(\"reload\"); }\n"
        "func OnUpdate(dt) {\n"
        "    n += %d;\n"
        "    _secret--;\n"
        "}\n"
        "func Show() { print(n, _secret, list, list[1] == again, body.Layer, action(), %s); }";

    bind_body();
    edit("C.snk", source, "gone = [1]", "old", 1, "gone");
    OK(plait_attach(rt, 1, "C"));
    frames(2);
    OK(plait_send(rt, 1, "Show", NULL, 0));
    edit("C.snk", source, "a, b, added = [5]", "new", 10, "added");
    frames(1);
    PRINTED("reload\n12 -3 [{name: \"old\"}, [...]] true 0 new [5]\n");
    edit("C.snk", source, "gone = [2]", "newer", 10, "gone");
    call_on(1, "Show");
    PRINTED("reload\n12 -3 [{name: \"old\"}, [...]] true 0 newer [2]\n");
}

CASE(edited_defaults) {
    const char *source = "const BASE = %d, TABLE = [BASE];\n"
                         "var speed = %s, path = [%s], twice = BASE * 2, made = make(), roll = random();\n"
                         "func make() { return {hp: %d}; }\n"
                         "func Touch() {\n"
                         "    speed = 7;\n"
                         "    push(path, 4);\n"
                         "    twice = 0;\n"
                         "    made.hp = 0;\n"
                         "    TABLE[0] = 0;\n"
                         "}\n"
                         "func Show() { print(speed, path, twice, made, TABLE); }";

    edit("C.snk", source, 1, "2", "1, 2, 3", 1);
    OK(plait_attach(rt, 1, "C"));
    OK(plait_attach(rt, 2, "C"));
    OK(plait_call(rt, "C.make", NULL, 0, NULL));
    call_on(2, "Touch");
    const double roll = plait_as_float(field_of(1, "C", "roll"));
    edit("C.snk", source, 5, "2.0", "9", 6);
    call_on(1, "Show");
    call_on(2, "Show");
    PRINTED("2.0 [9] 10 {hp: 6} [5]\n7.0 [1, 2, 3, 4] 0 {hp: 0} [5]\n");

    edit("C.snk", source, 5, "3", "", 8);
    call_on(1, "Show");
    OK(plait_call(rt, "C.Show", NULL, 0, NULL));
    PRINTED("3 [] 10 {hp: 8} [5]\n3 [] 10 {hp: 8} [5]\n");
    CHECK(plait_as_float(field_of(1, "C", "roll")) == roll);
}

CASE(tasks_finish_in_the_old_code) {
    const char *source = "var %s, turns;\n"
                         "func word(%s) { return \"%s\"; }\n"
                         "func _Main() {\n"
                         "    while (true) {\n"
                         "        print(\"%s\", word(%s), %s, ++turns);\n"
                         "        wait();\n"
                         "    }\n"
                         "}";

    plait_callable word;
    edit("M.snk", source, "first = [1]", "a", "one", "one", "1", "first");
    OK(plait_attach(rt, 1, "M"));
    OK(plait_resolve(rt, "M.word", &word));
    whole_frames(1);
    edit("M.snk", source, "second = 2", "a, b, c", "two", "two", "1, 2, 3", "second");
    whole_frames(1);
    edit("M.snk", source, "third = 3", "", "three", "three", "", "third");
    OK(plait_attach(rt, 2, "M"));
    whole_frames(1);
    CHECK(strstr(output, "one one [1] 1\none two [1] 2\n"));
    CHECK(strstr(output, "one three [1] 3\n"));
    CHECK(strstr(output, "three three 3 1\n"));

    OK(plait_invoke(rt, word, NULL, 0, &results));
    CHECK(is_text(results.values[0], "three"));

    OK(plait_detach(rt, 2, NULL));
    output[0] = 0;
    load("M.snk", "func _Main() { print(\"afresh\"); }");
    whole_frames(1);
    PRINTED("one one [1] 4\n");
    CHECK(plait_invoke(rt, word, NULL, 0, NULL) == PLAIT_ERR_NOT_FOUND);
}

CASE(a_failed_main_starts_again) {
    const char *first = "var action;\n"
                        "func old() {}\n"
                        "func _Main() {\n"
                        "    action = old;\n"
                        "    wait();\n"
                        "    action();\n"
                        "}";
    load("M.snk", first);

    OK(plait_attach(rt, 1, "M"));
    whole_frames(1);
    load("M.snk", "var action; func _Main() {}");
    whole_frames(1);
    CHECK(errors.line == line_in(first, "action()"));
    REPORTED(PLAIT_ERR_SCRIPT, "old was removed by a reload");

    load("M.snk", "func _Main() { print(\"fixed\"); }");
    whole_frames(1);
    PRINTED("fixed\n");
}

CASE(in_the_middle_of_a_sort) {
    const char *source = "func less(a, b) {\n"
                         "    wait();\n"
                         "    return a < b;\n"
                         "}\n"
                         "func _Main() {\n"
                         "    var a = [3, 2, 1];\n"
                         "    %s\n"
                         "    print(a);\n"
                         "}";

    edit("M.snk", source, "sort(a, less);");
    OK(plait_attach(rt, 1, "M"));
    whole_frames(1);
    edit("M.snk", source, "");
    whole_frames(4);
    PRINTED("[1, 2, 3]\n");
}

CASE(gains_and_loses_its_callbacks) {
    load("C.snk", "");
    OK(plait_attach(rt, 1, "C"));
    frames(1);
    load("C.snk", "func OnCreate() { print(\"create\"); }\n"
                  "func OnUpdate() { print(\"tick\"); }");
    frames(1);
    load("C.snk", "func OnDestroy() { print(\"gone\"); }");
    frames(1);
    OK(plait_unload(rt, "C"));
    PRINTED("tick\ngone\n");
}

CASE(a_broken_edit_changes_nothing) {
    const struct {
        const char *source;
        plait_status status;
    } edits[] = {{"var step = 2; func f( {} func g() { nope; }", PLAIT_ERR_COMPILE},
                 {"var step = 2, late = f(); func f() { if (int(self) == 2) error(1); }", PLAIT_ERR_SCRIPT},
                 {"var step = 2, late = f(); func f() { while (true) {} }", PLAIT_ERR_TIMEOUT},
                 {"var step = 2, late = f(); func f() { return f() + 1; }", PLAIT_ERR_SCRIPT},
                 {"var step = 2, late[100000000];", PLAIT_ERR_MEMORY},
                 {"var step = 2, late = f(); func g() { print(1); } func f() { start(g); error(1); }",
                  PLAIT_ERR_SCRIPT}};

    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 64 << 20));
    load("C.snk", "var n, step = 1; func OnUpdate(dt) { n += step; }");
    OK(plait_attach(rt, 1, "C"));
    OK(plait_attach(rt, 2, "C"));

    for (int i = 0; i < (int)COUNT(edits); i++) {
        limit_for(edits[i].status);
        CHECK(try_load("C.snk", edits[i].source) == edits[i].status);
        CHECK(!strcmp(plait_last_error(rt)->file, "C.snk"));
        whole_frames(1);
        CHECK(int_field(1, "C", "n") == i + 1 && int_field(2, "C", "n") == i + 1);
    }
    PRINTED("");
}

CASE(a_file_that_goes_and_comes_back) {
    const char *source = "var n, action = step, kept = [\"text\"];\n"
                         "func step() { n += kept[0] == \"text\"; }\n"
                         "func OnUpdate(dt) { action(); }";
    check_a_file_that_goes_and_comes_back("one/C.snk", "two/C.snk", source);
}

CASE(old_versions_are_freed) {
    static char filler[4000];
    memset(filler, 'x', sizeof filler - 1);
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 400 << 10));

    for (int version = 0; version < 300; version++) {
        edit("C.snk",
             "var v%d = array(200, 0), text;\n"
             "func nap() { wait(); }\n"
             "func OnUpdate(dt) {\n"
             "    text = \"%s%d\";\n"
             "    start(nap);\n"
             "}",
             version, filler, version);

        if (version == 0) OK(plait_attach(rt, 1, "C"));
        whole_frames(1);
    }
    CHECK(plait_length(field_of(1, "C", "text")) == 4002);
}
