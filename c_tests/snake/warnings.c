/* Code that compiles, and that is nearly sure to be a mistake. */
#include "snake_harness.h"

/* Runs the statements, which must give exactly these warnings between their load and their end. */
static void check_warnings(const char *statements, const char *expected) {
    warnings[0] = 0;
    SNAKE(statements);
    CHECK(!strcmp(warnings, expected));
}

#define NO_EFFECT(column, what) "Test.snk:1:" #column ": this assignment has no effect: it changes " what "\n"

CASE(a_write_to_a_temporary) {
    bind_echo("Echo(any value) -> any");
    preamble = "var at = vec2(1, 1), hero = {x: 1, at: vec2(0, 0)};\n"
               "func position() { return at; }\n"
               "func find_hero() { return hero; }\n"
               "func hero_at() { return hero.at; }";

    check_warnings("(at + at).x = 5;", NO_EFFECT(14, "a copy that nothing keeps"));
    check_warnings("Echo(hero).at.y += 5;", NO_EFFECT(14, "a copy that nothing keeps"));
    check_warnings("Echo([1])[0]++;", NO_EFFECT(14, "a copy that nothing keeps"));
    check_warnings("if (false) position().x = 5;",
                   NO_EFFECT(25, "a copy of the vector that `position` returns"));
    /* Only the running script can tell, and it does so once. */
    check_warnings("for (var i = 0; i < 999; i++) hero_at().x = i;",
                   NO_EFFECT(44, "a copy of a vector, which nothing keeps"));

    check_warnings("find_hero().x = 5; find_hero().at.x = 6; assert(hero.x == 5 && hero.at.x == 6);", "");
}

CASE(a_constant_that_is_read_before_it_has_its_value) {
    load("Early.snk", "const FIRST = make();\n"
                      "const LENGTHS = [len(\"abc\")];\n"
                      "func make() { return look(); }\n"
                      "func look() { return LENGTHS; }");
    CHECK(strstr(warnings, "Early.snk:4:") && strstr(warnings, "declare `LENGTHS` before `FIRST`"));

    /* A function that is only stored reads it later, and data is set before anything is computed. */
    warnings[0] = 0;
    load("Fine.snk", "const ACTIONS = {go: look}, SIZE = count();\n"
                     "const LENGTHS = [len(\"abc\")], DATA = [1, 2];\n"
                     "func look() { return LENGTHS; }\n"
                     "func count() { return len(DATA); }");
    CHECK(!*warnings);
}

CASE(a_wait_in_an_atomic_block_does_not_compile) {
    FAILS(try_snake("atomic { wait(); }"), PLAIT_ERR_COMPILE,
          "`wait` cannot be used inside an `atomic` block");
}

CASE(a_load_is_silent_about_what_only_plait_check_reports) {
    bind_echo("Echo(int value) -> int");
    load("Sloppy.snk", "var hp, _unused;\n"
                       "func onUpdate() { if (hp = 0) Echo(\"x\"); hp == 1; return; hp++; }");
    CHECK(!*warnings);
}

CASE(an_evident_type_error_stops_a_load) {
    bind_echo("Echo(int value) -> int");
    FAILS(try_snake("var name: string = Echo(1);"), PLAIT_ERR_COMPILE, "`name` must be a string, not an int");
}

CASE(a_missing_key_is_named_in_the_error_of_the_engine) {
    bind_echo("Echo(int value) -> int");
    preamble = "var settings = {speed: 1};";
    RAISES("Echo(settings.sped);", "(the map has no key 'sped'; did you mean 'speed'?)");
}
