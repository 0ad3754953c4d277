/* The built-ins for arrays and maps, and vectors as keys. */
#include "saving.h"
#include "snake_harness.h"

CASE(reading) {
    SHOWS("first([1, 2]), last([1, 2]), first([]), last([]), is_empty([]), is_empty({a: 1}), is_empty(\"\")",
          "1 2 null null true false true");
    SHOWS("get({a: null}, \"a\", 1), get({}, \"a\", 1), get([5], 0, 1), get([5], 1, 1), get([5], -1, 1)",
          "null 1 5 1 1");
    SHOWS("values({b: 1, a: [2]}), slice([1, 2, 3], 1), slice([1, 2, 3], -3, -1), slice([1], 5, 9)",
          "[1, [2]] [2, 3] [1, 2] []");
    SHOWS("range(3), range(2, 4), range(5, 0, -2), range(3, 1), "
          "range(1, 1, -1), len(range(1 << 63, ~(1 << 63), 1 << 62))",
          "[0, 1, 2] [2, 3] [5, 3, 1] [] [] 4");
    EACH(name, "first", "last", "is_empty", "values", "clear", "reverse", "sum", "min_item", "max_item") {
        RAISES(text_of("%s(1);", *name), "argument 1 must be a");
    }
    RAISES("get(\"a\", 0, 1);", "must be an array or a map");
    RAISES("slice({}, 0);", "must be an array or a string");
    RAISES("slice([], 0.5);", "a whole number");
    RAISES("range(0, 1, 0);", "the step cannot be 0");
    FAILS(try_snake("range(1 << 62);"), PLAIT_ERR_MEMORY, "memory");
}

CASE(searching) {
    SHOWS("contains([1, \"a\"], 1.0), contains([[]], []), contains({a: 1}, \"a\"), count([1, 2, 1], 1)",
          "true false true 2");
    SHOWS(
        "index_of([5, 6, 5], 5), index_of([5, 6, 5], 5, 1), index_of([5], 5, 9), last_index_of([5, 6, 5], 5)",
        "0 2 -1 2");
    SHOWS("sum([]), sum([1, 2]), sum([1, 0.5]), sum([vec2(1, 2), vec2(3, 4)])", "0 3 1.5 vec2(4.0, 6.0)");
    SHOWS("min_item([3, 1.5, 2]), max_item([\"a\", \"c\", \"b\"]), min_item([])", "1.5 c null");
    EACH(name, "contains", "count", "index_of", "last_index_of", "erase") {
        RAISES(text_of("%s(null, 1);", *name), "argument 1 must be an array");
    }
    RAISES("sum([[]]);", "cannot apply +");
    RAISES("max_item([1, \"a\"]);", "cannot compare");
}

CASE(changing) {
    SNAKE("var a = [1, 2, 3];\n"
          "extend(a, a);\n"
          "reverse(a);\n"
          "print(erase(a, 2), erase(a, 9), a);\n"
          "clear(a);\n"
          "print(a);");
    PRINTED("true false [3, 1, 3, 2, 1]\n"
            "[]\n");
    SNAKE("var m = {a: 1, b: 2};\n"
          "print(merged(m, {c: 3, a: 4}), m);\n"
          "merge(m, {7: 7, b: 5});\n"
          "merge(m, m);\n"
          "print(m);\n"
          "clear(m);\n"
          "m.b = 6;\n"
          "print(m, m.a);");
    PRINTED("{a: 4, b: 2, c: 3} {a: 1, b: 2}\n"
            "{a: 1, b: 5, 7: 7}\n"
            "{b: 6} null\n");
    RAISES("extend([], {});", "argument 2 must be an array");
    RAISES("merge({}, []);", "argument 2 must be a map");
    RAISES("merged([], {});", "argument 1 must be a map");
}

CASE(copying) {
    SNAKE("var m = {a: [1], b: 2, c: 3}, record = copy(m);\n"
          "remove(m, \"b\");\n"
          "var table = copy(m), list = copy(m.a);\n"
          "record.c++;\n"
          "push(list, 2);\n"
          "print(m, record, table, list, record.a == m.a, copy(\"a\"));");
    PRINTED("{a: [1], c: 3} {a: [1], b: 2, c: 4} {a: [1], c: 3} [1, 2] true a\n");
    SNAKE("var shared = [1], m = {gone: 0, a: shared, b: [shared]};\n"
          "m.me = m;\n"
          "remove(m, \"gone\");\n"
          "var made = deep_copy(m);\n"
          "print(made, made.me == made, made.a == made.b[0], made.a == shared, deep_copy(5));");
    PRINTED("{a: [1], b: [[1]], me: {...}} true true false 5\n");
}

CASE(with_a_function) {
    preamble = "func twice(x) { return x * 2; }\n"
               "func is_odd(x) { return x % 2; }\n"
               "func add(a, b) { return a $ b; }\n"
               "func fussy(x) { assert(x < 3, \"too big\"); return true; }";
    SHOWS("map([1, 2], twice), map(\"ab\", upper), filter([1, 2, 3], is_odd), reduce([1, 2], add, \"n\")",
          "[2, 4] [\"A\", \"B\"] [1, 3] n12");
    SHOWS("any([2, 3], is_odd), any([], is_odd), all([2, 3], is_odd), all([], is_odd)",
          "true false false true");
    SHOWS("find_by([2, 3, 5], is_odd), find_by([2], is_odd), "
          "find_index([2, 3], is_odd), find_index([], is_odd)",
          "3 null 1 -1");
    SHOWS("min_by([-3, 2, -2], abs), max_by([-3, 2, 3], abs), min_by([], abs), group_by([1, 2, 3], is_odd)",
          "2 -3 null {1: [1, 3], 0: [2]}");
    SNAKE("var a = [-3, 2, 1, -2];\n"
          "sort_by(a, abs);\n"
          "print(a);\n"
          "print(erase_if(a, is_odd), a);");
    PRINTED("[1, 2, -2, -3]\n"
            "2 [2, -2]\n");
    EACH(name, "map", "filter", "any", "all", "find_by", "find_index", "min_by", "max_by", "group_by",
         "sort_by", "erase_if") {
        RAISES(text_of("%s([], 1);", *name), "argument 2 must be a function, not int");
        RAISES(text_of("%s(null, twice);", *name), "null");
    }
    RAISES("reduce([], 0, add);", "argument 2 must be a function");
    FAILS(try_snake("erase_if([1, 5], fussy);"), PLAIT_ERR_SCRIPT, "too big");
    CHECK(!strcmp(plait_last_error(rt)->traceback, "Test.snk:5: in fussy\nTest.snk:1: in Run"));
}

CASE(a_task_waits_inside_one) {
    load("T.snk", "func slowly(x) { wait(); return x + 1; }\n"
                  "func Run() { print(map([1, 2], slowly), min_by([4, 3], slowly)); }");
    const plait_task task = start("T.Run");
    whole_frames(3);
    CHECK(state_of(task) != PLAIT_TASK_DONE);
    whole_frames(3);
    PRINTED("[2, 3] 3\n");
}

CASE(a_change_that_lacks_room_is_not_made) {
    limit_for(PLAIT_ERR_MEMORY);
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 2 << 20));
    load("T.snk", "var list = [1], record = {a: 1}, big = {};\n"
                  "func Extend() { extend(list, range(70000)); }\n"
                  "func Merge() {\n"
                  "    big.a = 2;\n"
                  "    for (var i = 0; i < 20000; i++) big[i] = i;\n"
                  "    merge(record, big);\n"
                  "}\n"
                  "func Show() { print(list, record); }");
    FAILS(plait_call(rt, "T.Extend", NULL, 0, NULL), PLAIT_ERR_MEMORY, "");
    OK(plait_call(rt, "T.Show", NULL, 0, NULL));
    PRINTED("[1] {a: 1}\n");
    FAILS(plait_call(rt, "T.Merge", NULL, 0, NULL), PLAIT_ERR_MEMORY, "");
    CHECK(plait_last_error(rt)->line == 6);
    OK(plait_call(rt, "T.Show", NULL, 0, NULL));
    PRINTED("[1] {a: 1}\n");
}

CASE(vectors_as_keys) {
    SNAKE("var m = {};\n"
          "m[vec2(-0.0, 2)] = 1;\n"
          "m[vec3(0, 2, -0.0)] = 2;\n"
          "m[vec3(0, 2, 5)] = 3;\n"
          "m[vec4(0, 2, 0, 1)] = 4;\n"
          "m[quat(0, 2, 0, 1)] = 5;\n"
          "m[vec2(0, 2)] += 10;\n"
          "print(m[vec3(-0.0, 2, 0)], m[vec4(-0.0, 2, 0, 1)], remove(m, quat(0, 2, 0, 1)), m[vec2(2, 0)]);\n"
          "remove(m, vec4(0, 2, 0, 1));\n"
          "print(m);");
    PRINTED("2 4 5 null\n"
            "{vec2(0.0, 2.0): 11, vec3(0.0, 2.0, 0.0): 2, vec3(0.0, 2.0, 5.0): 3}\n");
    SNAKE("var grid = {};\n"
          "for (var i = 0; i < 1000; i++) grid[vec3(i % 10, i / 10 % 10, i / 100)] = i;\n"
          "for (var at in grid) assert(grid[at] == at.x + at.y * 10 + at.z * 100);\n"
          "print(len(grid));");
    PRINTED("1000\n");
    RAISES("print({}[vec2(0.0 / 0, 1)]);", "cannot be a vec2 that has a NaN");
    RAISES("var m = {}; m[vec4(1, 1, 1, 0.0 / 0)] = 1;", "cannot be a vec4 that has a NaN");
    RAISES("has({}, []);", "a string, an int, a vector, an entity or an object, not an array");
}

CASE(vector_keys_last_through_the_engine_a_reload_and_a_save) {
    const char *source = "var grid = {};\n"
                         "func Fill() {\n"
                         "    grid[vec2(1, 0.1)] = 1;\n"
                         "    grid[vec3(1, 2, 3)] = 2;\n"
                         "    grid[quat(0, 0, 0, 1)] = 3;\n"
                         "    grid = Echo(grid);\n"
                         "}\n"
                         "func Show() {\n"
                         "    print(%d, grid[vec2(1, 0.1)], grid[vec3(1, 2, 3)], grid[quat(0, 0, 0, 1)]);\n"
                         "}";
    bind_echo("Echo(any value) -> any");
    edit("Grid.snk", source, 1);
    OK(plait_attach(rt, 1, "Grid"));
    call_on(1, "Fill");
    call_on(1, "Show");
    edit("Grid.snk", source, 2);
    call_on(1, "Show");
    OK(restore(2, saved(1)));
    call_on(2, "Show");
    PRINTED("1 1 2 3\n2 1 2 3\n2 1 2 3\n");
}
