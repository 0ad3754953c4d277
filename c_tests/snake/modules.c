/* Scripts that import others: finding them, their variables, and their code on other scripts' stacks. */
#include "snake_harness.h"

static const char LEDGER[] = "var total = 0, _entries = [];\n"
                             "func earn(n) {\n"
                             "    total += n;\n"
                             "    _entries.push(n);\n"
                             "    return total;\n"
                             "}\n"
                             "func who() { return self; }\n"
                             "func earn_later(n) {\n"
                             "    wait();\n"
                             "    print(earn(n));\n"
                             "}\n";

static int64_t int_from(plait_entity entity, const char *method) {
    return plait_as_int(method_result(entity, method));
}

CASE(variables_exist_once) {
    write_file("lib/ledger.snk", LEDGER);
    write_file("Shop.snk", "import \"lib/ledger\";\n"
                           "func Sell() { return earn(1); }\n"
                           "func Who() { return who(); }");
    write_file("ai/Thief.snk", "import \"lib.ledger\" as books;\n"
                               "func Steal() { return books.total -= 10; }");
    OK(plait_load(rt, path_of("")));
    OK(plait_attach(rt, 1, "Shop"));
    OK(plait_attach(rt, 2, "Shop"));
    OK(plait_attach(rt, 3, "Thief"));

    CHECK(int_from(1, "Sell") == 1 && int_from(2, "Sell") == 2 && int_from(3, "Steal") == -8);
    CHECK(plait_as_entity(method_result(2, "Who")) == 2);
    const plait_value five = plait_int(5);
    CHECK(plait_as_int(result_of("ledger.earn", &five, 1)) == -3);

    /* On an entity, the same file is a script like any other. */
    OK(plait_attach(rt, 4, "ledger"));
    CHECK(int_field(4, "ledger", "total") == 0);

    OK(plait_detach(rt, 1, NULL));
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    CHECK(int_from(2, "Sell") == -2);
}

CASE(a_script_that_has_run_becomes_a_module) {
    load("ledger.snk", LEDGER);
    const plait_value five = plait_int(5);
    result_of("ledger.earn", &five, 1);
    plait_task task;
    OK(plait_start(rt, "ledger.earn_later", &five, 1, 0, &task));
    whole_frames(1);

    load("Shop.snk", "import \"ledger\";\nfunc _Main() { earn_later(100); }");
    OK(plait_attach(rt, 1, "Shop"));
    whole_frames(3);
    PRINTED("10\n110\n");
}

static bool read_packed(const char *path, plait_buffer *out, void *user) {
    const char *text = NULL;
    if (!strcmp(path, "pak/Main.snk")) text = "import \"lib/util\";\nfunc Run() { return answer(); }";
    if (!strcmp(path, "pak/lib/util/init.snk")) text = "func answer() { return 42; }";
    if (text) plait_buffer_append(out, text, strlen(text));
    return text != NULL;
}

CASE(through_the_engines_reader) {
    OK(plait_set_file_reader(rt, read_packed, NULL, NULL));
    OK(plait_load(rt, "pak/Main.snk"));
    CHECK(plait_as_int(result_of("Main.Run", NULL, 0)) == 42);
}

CASE(each_folder_finds_its_own_first) {
    EACH(mod, "red", "blue") {
        write_file(text_of("%s/config.snk", *mod), text_of("var colour = \"%s\";", *mod));
        write_file(text_of("%s/Show_%s.snk", *mod, *mod),
                   "import \"config\";\nfunc Run() { print(colour); }");
        OK(plait_load(rt, path_of(*mod)));
    }
    OK(plait_call(rt, "Show_red.Run", NULL, 0, NULL));
    OK(plait_call(rt, "Show_blue.Run", NULL, 0, NULL));
    PRINTED("red\nblue\n");
}

CASE(only_the_loaded_folders_can_be_imported) {
    write_file("secret.snk", "var key = 1;");
    write_file("game/old/junk.snk", "var junk = 1;");
    write_file("game/.plaitignore", "old/");
    OK(plait_load(rt, path_of("game")));

    FAILS(try_load("A.snk", "\nimport \"../secret\";"), PLAIT_ERR_COMPILE, "outside the loaded folders");
    CHECK(plait_last_error(rt)->line == 2);
    FAILS(try_format("A.snk", "import \"%s\";", path_of("secret")), PLAIT_ERR_COMPILE, "outside");
    FAILS(try_load("A.snk", "import \"old/junk\";"), PLAIT_ERR_COMPILE, ".plaitignore keeps it out");
    FAILS(try_load("A.snk", "import \"nowhere\";"), PLAIT_ERR_COMPILE, "no nowhere.snk or nowhere/init.snk");
}

CASE(defaults_run_once_and_in_order_of_need) {
    load("base.snk", "var first = print(\"base\");");
    load("middle.snk", "import \"base\";\nvar second = print(\"middle\");");
    load("Top.snk", "import \"middle\";\nimport \"base\";\nvar third = print(\"top\");");
    PRINTED("");
    OK(plait_attach(rt, 1, "Top"));
    OK(plait_attach(rt, 2, "Top"));
    PRINTED("base\nmiddle\ntop\ntop\n");
}

CASE(files_may_import_each_other) {
    write_file("even.snk", "import \"odd\";\n"
                           "var start = [offset + 1], seed = 3;\n"
                           "func is_even(n) { return n == 0 || is_odd(n - 1); }");
    write_file("odd.snk", "import \"even\";\n"
                          "var offset = seed * 2;\n"
                          "func is_odd(n) { return n != 0 && is_even(n - 1); }\n"
                          "func Run() { print(is_odd(7), start); }");
    OK(plait_load(rt, path_of("odd.snk")));
    OK(plait_call(rt, "odd.Run", NULL, 0, NULL));
    PRINTED("true [7]\n");
}

CASE(a_cycle_of_defaults_is_shown) {
    write_file("a.snk", "import \"b\";\nvar x = y + 1;");
    write_file("b.snk", "import \"a\";\nvar y = x + 1;");
    write_file("User.snk", "import \"a\";\nfunc Get() { return x; }");
    OK(plait_load(rt, path_of("")));
    FAILS(plait_attach(rt, 1, "User"), PLAIT_ERR_SCRIPT, "b.y -> a.x -> b.y");
    CHECK(strstr(plait_last_error(rt)->file, "a.snk") && plait_last_error(rt)->line == 2);

    write_file("b.snk", "import \"a\";\nvar y = 1;");
    OK(plait_reload(rt));
    OK(plait_attach(rt, 1, "User"));
    CHECK(int_from(1, "Get") == 2);
}

CASE(a_fault_in_a_module_is_the_callers) {
    load("risky.snk", "var calls = 0;\n"
                      "func divide(n) {\n"
                      "    calls++;\n"
                      "    return 6 / n;\n"
                      "}\n"
                      "func spin() { while (true) {} }");
    load("User.snk", "import \"risky\";\n"
                     "var by = 1;\n"
                     "func OnUpdate(dt) { divide(by); }\n"
                     "func Calls() { return calls; }\n"
                     "func Spin() { try { spin(); } catch (e) {} }");
    OK(plait_attach(rt, 1, "User"));
    OK(plait_attach(rt, 2, "User"));
    OK(plait_set_field(rt, 1, "User", "by", plait_int(0)));
    frames(2);
    REPORTED(PLAIT_ERR_SCRIPT, "division by zero");
    CHECK(!strcmp(errors.file, "risky.snk") && errors.line == 4 && errors.entity == 1);
    CHECK(count_disabled(1, 2) == 1 && int_from(2, "Calls") == 3);

    limit_for(PLAIT_ERR_TIMEOUT);
    CHECK(plait_call_method(rt, 2, "Spin", NULL, 0, NULL) == PLAIT_ERR_TIMEOUT);
}

/* A function or an object that has come through a module still sees the variables of the instance that made
 * it. */
CASE(closures_and_objects_keep_their_instance) {
    load("hub.snk", "var hooks = [];\n"
                    "func run_hooks() { return hooks.map(hook => hook()); }");
    load("User.snk", "import \"hub\";\n"
                     "var name;\n"
                     "class Badge { func read() { return name; } }\n"
                     "func own_name() { return name; }\n"
                     "func Join() { hooks.extend([() => name, Badge().read, own_name]); }\n"
                     "func Run() { print(run_hooks()); }\n"
                     "func Nap() { hooks = [func() { wait(); return name; }]; }\n"
                     "func Try() { start(() => print(run_hooks())); }");
    for (plait_entity entity = 1; entity <= 2; entity++) {
        OK(plait_attach(rt, entity, "User"));
        OK(plait_set_field(rt, entity, "User", "name", plait_int(entity * 10)));
        call_on(entity, "Join");
    }
    call_on(1, "Run");
    PRINTED("[10, 10, 10, 20, 20, 20]\n");

    OK(plait_detach(rt, 2, NULL));
    frames(1);
    FAILS(plait_call_method(rt, 1, "Run", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "is gone");

    /* Only a task of its own instance can wait in it. */
    call_on(1, "Nap");
    call_on(1, "Try");
    whole_frames(3);
    PRINTED("[10]\n");
    OK(plait_attach(rt, 3, "User"));
    call_on(3, "Try");
    whole_frames(1);
    REPORTED(PLAIT_ERR_SCRIPT, "wait");
}

CASE(a_modules_listener_outlives_its_first_user) {
    load("score.snk", "var points = 0;\n"
                      "const Scored = event(\"Scored(int n)\");\n"
                      "var _listening = subscribe(Scored, n => points += n);");
    load("User.snk", "import \"score\";\n"
                     "func Score() {\n"
                     "    emit(Scored, 5);\n"
                     "    return points;\n"
                     "}");
    OK(plait_attach(rt, 1, "User"));
    CHECK(int_from(1, "Score") == 5);
    OK(plait_detach(rt, 1, NULL));
    frames(1);
    OK(plait_attach(rt, 2, "User"));
    CHECK(int_from(2, "Score") == 10);
}

HOST(load_a_user) {
    load("Late.snk", "import \"ledger\";\nfunc Sell() { return earn(7); }");
    OK(plait_attach(rt, 2, "Late"));
    CHECK(int_from(2, "Sell") == 8);
}

CASE(a_user_is_loaded_under_its_module) {
    OK(plait_bind(rt, "LoadAUser()", load_a_user, NULL));
    edit("ledger.snk", "%sfunc Run() { earn(1); LoadAUser(); return earn(1); }", LEDGER);
    CHECK(plait_as_int(result_of("ledger.Run", NULL, 0)) == 9);
}

CASE(a_long_chain_of_imports) {
    enum { LENGTH = 200 };
    for (int link = 0; link < LENGTH; link++)
        write_file(text_of("m%d.snk", link),
                   text_of("import \"m%d\" as next;\nvar depth = next.depth + 1;", link + 1));
    write_file(text_of("m%d.snk", LENGTH), "var depth = 0;");
    OK(plait_load(rt, path_of("m0.snk")));
    OK(plait_attach(rt, 1, "m0"));
    CHECK(int_field(1, "m0", "depth") == LENGTH);
}
