/* Snake's annotations, and its console. */
#include "snake_harness.h"

static plait_status evaluate(const char *code) {
    return plait_evaluate(rt, 1, "Tower", code, strlen(code), &results);
}

static int64_t int_of(const char *code) {
    OK(evaluate(code));
    CHECK(results.count == 1);
    return plait_as_int(results.values[0]);
}

CASE(a_wrong_annotation_is_an_error_at_its_line) {
    const plait_enum_member keys[] = {{"Up", 1}, {"Down", 2}};
    OK(plait_bind_enum(rt, "Key", keys, COUNT(keys)));
    OK(plait_bind_attribute(rt, "Asset(string kind)"));

    const char *mistakes[][2] = {
        {"@Aset(\"texture\") var a;", "did you mean `Asset`"},
        {"@Asset(3) var a;", "kind"},
        {"@header(3) var a;", "`@header(\"title\")`"},
        {"@hide @hide var a;", "given twice"},
        {"@type(\"Kye\") var a;", "Kye"},
        {"@type(\"Key\") var a = 3;", "not a member of Key"},
        {"@type(\"list<int>\") var a = [1, \"two\"];", "item 2"},
        {"@entity @type(\"int\") var a;", "both give its type"},
        {"@items(0) var a = 1;", "is for a list or a map"},
        {"@items(Key.Left) var a = [];", "Key.Left"},
        {"@range(\"cuont\", 1, 9) var a = {count: 1};", "did you mean 'count'"},
    };
    for (size_t i = 0; i < COUNT(mistakes); i++) {
        FAILS(try_format("Wrong.snk", "\n%s", mistakes[i][0]), PLAIT_ERR_COMPILE, mistakes[i][1]);
        CHECK(plait_last_error(rt)->line == 2);
    }
}

CASE(the_console_is_part_of_the_script) {
    const char *source = "const COST = %d;\n"
                         "var levels = [3, 1, 2], _aim = null;\n"
                         "func higher(a, b) { return a > b; }\n"
                         "func Aim() { return _aim(-4); }";
    edit("Tower.snk", source, 5);
    OK(plait_attach(rt, 1, "Tower"));

    CHECK(int_of("sort(levels, higher); levels[0] * COST") == 15);
    CHECK(int_of("var total = 0; for (var level in levels) total += level; return total;") == 6);
    OK(evaluate("_aim = abs;"));
    FAILS(evaluate("COST = 1"), PLAIT_ERR_COMPILE, "constant");
    FAILS(evaluate("total"), PLAIT_ERR_COMPILE, "total");
    FAILS(evaluate("higher(1)"), PLAIT_ERR_COMPILE, "2 arguments");
    FAILS(evaluate("\nlevels[3]"), PLAIT_ERR_SCRIPT, "out of range");
    CHECK(plait_last_error(rt)->line == 2);

    // What the console has left in a variable outlives its code.
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    CHECK(plait_as_int(method_result(1, "Aim")) == 4);
    edit("Tower.snk", source, 6);
    CHECK(int_of("levels[0] * COST") == 18);
}
