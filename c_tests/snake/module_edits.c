/* What an edit to a module does to it, and to the scripts that import it. */
#include "snake_harness.h"

static const char WALKER[] = "import \"tuning\";\n"
                             "var at = 0, reloads = 0;\n"
                             "func OnUpdate(dt) { at += STEP * boost(); }\n"
                             "func OnReload() { reloads++; }\n"
                             "func Calls() { return calls; }";

static void write_tuning(int step, const char *boost) {
    write_file("tuning.snk", text_of("const STEP = %d;\n"
                                     "var calls = 0;\n"
                                     "func boost() {\n"
                                     "    calls++;\n"
                                     "    return %s;\n"
                                     "}",
                                     step, boost));
}

static void start_walking(void) {
    write_tuning(1, "1");
    write_file("Walker.snk", WALKER);
    OK(plait_load(rt, path_of("")));
    OK(plait_attach(rt, 1, "Walker"));
    frames(1);
}

/* How far the walker goes in the next frame. */
static int64_t next_step(void) {
    const int64_t before = int_field(1, "Walker", "at");
    frames(1);
    return int_field(1, "Walker", "at") - before;
}

static int64_t reloads(void) {
    return int_field(1, "Walker", "reloads");
}

CASE(users_are_reloaded_and_state_is_kept) {
    write_file("Other.snk", "func OnReload() { print(\"wrong\"); }");
    start_walking();
    OK(plait_attach(rt, 2, "Other"));
    frames(1);

    write_tuning(10, "2");
    OK(plait_reload(rt));
    CHECK(next_step() == 20 && reloads() == 1 && plait_as_int(method_result(1, "Calls")) == 3);
    PRINTED("");
}

CASE(a_constant_passes_through_several_modules) {
    load("base.snk", "const UNIT = 2;");
    load("middle.snk", "import \"base\";\nconst DOZEN = 12 * UNIT;");
    load("Top.snk", "import \"middle\";\n"
                    "var own = DOZEN;\n"
                    "func _Main() { while (true) { print(DOZEN); wait(); } }");
    OK(plait_attach(rt, 1, "Top"));
    whole_frames(1);
    load("base.snk", "const UNIT = 3;");
    whole_frames(1);
    PRINTED("24\n36\n");
    CHECK(int_field(1, "Top", "own") == 36);
}

CASE(a_task_in_a_module_finishes_in_its_old_code) {
    const char *module = "func word() { return \"%s\"; }\n"
                         "func speak() {\n"
                         "    wait();\n"
                         "    print(\"%s\", word());\n"
                         "}";
    edit("voice.snk", module, "old", "old");
    load("User.snk", "import \"voice\";\nfunc _Main() { while (true) speak(); }");
    OK(plait_attach(rt, 1, "User"));
    whole_frames(1);
    edit("voice.snk", module, "newer", "newer");
    edit("voice.snk", module, "new", "new");
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    whole_frames(2);
    PRINTED("old new\nnew new\n");
}

CASE(a_broken_edit_changes_nothing) {
    start_walking();
    write_tuning(10, "+");
    CHECK(plait_reload(rt) == PLAIT_ERR_COMPILE);
    CHECK(strstr(plait_last_error(rt)->file, "tuning.snk") && !plait_last_error(rt)->next);
    CHECK(next_step() == 1 && reloads() == 0);

    /* Its user can still be edited, and gets the module's old code. */
    write_file("Walker.snk", text_of("%s // edited", WALKER));
    CHECK(plait_reload(rt) == PLAIT_ERR_COMPILE);
    CHECK(next_step() == 1 && reloads() == 1);

    write_tuning(10, "1");
    OK(plait_reload(rt));
    CHECK(next_step() == 10);
}

CASE(a_default_that_fails_changes_nothing) {
    start_walking();
    write_file("tuning.snk", "const STEP = 10;\nvar calls = 0, bad = [][0];\nfunc boost() { return 1; }");
    CHECK(plait_reload(rt) == PLAIT_ERR_SCRIPT);
    CHECK(next_step() == 1 && reloads() == 0 && plait_as_int(method_result(1, "Calls")) == 2);
}

CASE(a_user_of_a_removed_name_is_told) {
    start_walking();
    write_file("tuning.snk", "const STEP = 1;\nvar calls = 0;\nfunc boast() { return 5; }");
    FAILS(plait_reload(rt), PLAIT_ERR_COMPILE, "did you mean `boast`");
    CHECK(strstr(plait_last_error(rt)->file, "Walker.snk") && plait_last_error(rt)->line == 3);
    frames(1);
    REPORTED(PLAIT_ERR_SCRIPT, "boost");

    write_tuning(4, "1");
    OK(plait_reload(rt));
    CHECK(next_step() == 4);
}

CASE(a_variable_goes_and_comes_back) {
    load("state.snk", "var gold = 5;");
    load("User.snk", "import \"state\";\nfunc Get() { return gold; }");
    OK(plait_attach(rt, 1, "User"));
    FAILS(try_load("state.snk", "var silver = [1];"), PLAIT_ERR_COMPILE, "gold");
    FAILS(plait_call_method(rt, 1, "Get", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "no variable 'gold' now");
    load("state.snk", "var silver = [1], gold = 7;");
    CHECK(plait_as_int(method_result(1, "Get")) == 7);
}

CASE(a_user_waits_for_its_module) {
    write_file("Walker.snk", WALKER);
    FAILS(plait_load(rt, path_of("Walker.snk")), PLAIT_ERR_COMPILE, "cannot find the module \"tuning\"");
    CHECK(plait_last_error(rt)->line == 1 && !plait_last_error(rt)->next);

    write_tuning(1, "+");
    CHECK(plait_reload(rt) == PLAIT_ERR_COMPILE);
    CHECK(plait_attach(rt, 1, "Walker") == PLAIT_ERR_NOT_FOUND);

    write_tuning(3, "1");
    OK(plait_reload(rt));
    OK(plait_attach(rt, 1, "Walker"));
    CHECK(next_step() == 3);
}

CASE(a_module_that_is_deleted_goes_on_serving) {
    start_walking();
    CHECK(remove(path_of("tuning.snk")) == 0);
    FAILS(plait_reload(rt), PLAIT_ERR_COMPILE, "cannot find the module");
    CHECK(next_step() == 1);

    write_tuning(6, "1");
    OK(plait_reload(rt));
    CHECK(next_step() == 6 && plait_as_int(method_result(1, "Calls")) == 3);

    OK(plait_unload(rt, "tuning"));
    CHECK(next_step() == 6);
}

CASE(a_new_import_gets_its_defaults_at_the_reload) {
    start_walking();
    write_file("extra.snk", "var said = print(\"extra\");");
    write_file("Walker.snk", text_of("import \"extra\";\n%s", WALKER));
    OK(plait_reload(rt));
    PRINTED("extra\n");
}

CASE(a_module_that_nothing_has_used_runs_nothing) {
    load("quiet.snk", "var a = print(\"old\");");
    load("User.snk", "import \"quiet\";");
    load("quiet.snk", "var a = print(\"new\"), b = print(\"added\");");
    PRINTED("");
    OK(plait_attach(rt, 1, "User"));
    PRINTED("new\nadded\n");
}

CASE(an_edit_revives_the_users_that_it_stopped) {
    start_walking();
    write_tuning(1, "[][0]");
    OK(plait_reload(rt));
    frames(1);
    REPORTED(PLAIT_ERR_SCRIPT, "");
    write_tuning(1, "2");
    OK(plait_reload(rt));
    CHECK(next_step() == 2);
}

CASE(a_queue_outlives_the_code_that_made_it) {
    load("mail.snk", "var box;\nfunc take() { return box.pop(); }");
    load("User.snk", "import \"mail\";\nfunc Fill() { box = queue([4]); }");
    OK(plait_call(rt, "User.Fill", NULL, 0, NULL));
    load("User.snk", "import \"mail\";");
    CHECK(plait_as_int(result_of("mail.take", NULL, 0)) == 4);
}

static void await_step(int64_t step) {
    while (next_step() != step) {
        CHECK(errors.count == 0);
        sleep_ms(2);
    }
}

CASE(watching) {
    start_walking();
    OK(plait_set_option(rt, PLAIT_OPTION_WATCH, 1));
    write_tuning(5, "1");
    await_step(5);

    /* The user is saved first, and is loaded once its module has what it needs. */
    write_file("Walker.snk", "import \"tuning\";\nvar at = 0;\nfunc OnUpdate(dt) { at += leap(); }");
    while (errors.count == 0) {
        CHECK(next_step() == 5);
        sleep_ms(2);
    }
    REPORTED(PLAIT_ERR_COMPILE, "leap");
    write_file("tuning.snk",
               "const STEP = 5;\nvar calls;\nfunc boost() { return 1; }\nfunc leap() { return 9; }");
    await_step(9);
}
