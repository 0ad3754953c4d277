/* The basic built-ins that stay inside the VM, with good arguments and with bad. library_*.c have the rest.
 */
#include "snake_harness.h"

CASE(output) {
    SHOWS("", "");
    SHOWS("null, true, -7, 2.0, 0.1, 1e21, \"蛇\"", "null true -7 2.0 0.1 1e21 蛇");
    SHOWS("[1, \"a\\n\", []], {hp: 5, \"two words\": {}, 7: null}",
          "[1, \"a\\n\", []] {hp: 5, \"two words\": {}, 7: null}");
    SHOWS("vec2(1, 0.1), quat(0, 0, 0, 1), entity(-2), Run",
          "vec2(1.0, 0.1) quat(0.0, 0.0, 0.0, 1.0) 18446744073709551614 function Run");
    SHOWS("1.0 / 0, -1.0 / 0, 0.0 / 0", "inf -inf nan");

    SNAKE("var a = [1], m = {}; push(a, a); m.m = m; print(a, m);");
    PRINTED("[1, [...]] {m: {...}}\n");
}

CASE(arrays) {
    SNAKE("var a = array(2, \"x\");\n"
          "push(a, 3);\n"
          "insert(a, 0, 0);\n"
          "insert(a, 4, 4);\n"
          "print(a, len(a));\n"
          "print(pop(a), remove(a, 1), a, array(0, 1));\n"
          "for (var i = 0; i < 100; i++) insert(a, 1, [i]);\n"
          "print(len(a), a[1], a[100], a[102]);");

    PRINTED("[0, \"x\", \"x\", 3, 4] 5\n4 x [0, \"x\", 3] []\n103 [99] [0] 3\n");
    RAISES("pop([]);", "the array is empty");
    RAISES("array(-1, 0);", "length -1");
    RAISES("array(1.5, 0);", "a whole number");
    RAISES("push({}, 1);", "argument 1 must be an array");
    RAISES("insert([1], 2, 0);", "out of range");
    RAISES("remove([1], -1);", "out of range");
    RAISES("len(5);", "an array, a map or a string");
}

CASE(maps) {
    SNAKE("var m = {b: 1, a: null};\n"
          "m[3] = 3;\n"
          "m[entity(3)] = 4;\n"
          "m[\"c\" $ 1] = 5;\n"
          "print(keys(m), len(m), has(m, \"a\"), has(m, \"z\"), m.c1, m.z);\n"
          "print(remove(m, \"b\"), remove(m, \"b\"), remove(m, 3));\n"
          "m.b = 6;\n"
          "print(m);\n"
          "for (var i = 0; i < 500; i++) {\n"
          "    m[i] = i;\n"
          "    if (i >= 2) remove(m, i - 2);\n"
          "}\n"
          "print(keys(m));");

    PRINTED("[\"b\", \"a\", 3, 3, \"c1\"] 5 true false 5 null\n"
            "1 null 3\n"
            "{a: null, 3: 4, c1: 5, b: 6}\n"
            "[\"a\", 3, \"c1\", \"b\", 498, 499]\n");
    RAISES("has({}, 1.5);", "a map's key must be");
    RAISES("keys([]);", "must be a map");
}

CASE(sorting) {
    preamble = "func by_rank(a, b) { return a.rank < b.rank; }";
    SNAKE("var n = [3, 1.5, -2, true], s = [\"b\", \"蛇\", \"B\", \"\"], e = [];\n"
          "sort(n);\n"
          "sort(s);\n"
          "sort(e);\n"
          "sort(e, by_rank);\n"
          "print(n, s, e);\n"
          "var big = [], ranked = [];\n"
          "for (var i = 0; i < 600; i++) {\n"
          "    push(big, i * 7 % 600);\n"
          "    push(ranked, {rank: i * 7 % 5, order: i});\n"
          "}\n"
          "sort(big);\n"
          "sort(ranked, by_rank);\n"
          "for (var i = 1; i < 600; i++) {\n"
          "    var a = ranked[i - 1], b = ranked[i];\n"
          "    assert(big[i] == i && (a.rank < b.rank || (a.rank == b.rank && a.order < b.order)));\n"
          "}");

    PRINTED("[-2, true, 1.5, 3] [\"\", \"B\", \"b\", \"蛇\"] []\n");
    RAISES("sort([1, \"a\"]);", "a string");
    RAISES("sort(5);", "must be an array");
    RAISES("sort([2, 1], 5);", "must be a function");
    RAISES("sort([2, 1], Run);", "Run takes 0 arguments");
}

CASE(conversions) {
    SNAKE("var values = [\n"
          "    null, true, 1, 1.0, \"\", [], {},\n"
          "    vec2(0, 0), vec3(0, 0, 0), vec4(0, 0, 0, 0), quat(0, 0, 0, 1), entity(0), Run,\n"
          "];\n"
          "for (var v in values) print(type(v));");

    PRINTED("null\nbool\nint\nfloat\nstring\narray\nmap\nvec2\nvec3\nvec4\nquat\nentity\nfunction\n");
    SHOWS("int(-2.9), int(\"12\"), int(\"1.5\"), int(true), int(entity(9)), float(2), float(\"1e2\")",
          "-2 12 1 1 9 2.0 100.0");
    SHOWS("str(1.5) $ str([1]), entity(-1), entity(null), entity(0) == entity(0), !entity(0)",
          "1.5[1] null null true false");
    RAISES("int(\"twelve\");", "must be a number");
    RAISES("int(1e30);", "does not fit an int");
    RAISES("float(null);", "must be a number");
    RAISES("entity(1.5);", "a whole number");
}

CASE(numbers) {
    SHOWS("abs(-3), abs(-0.5), min(3, 1.5, 2), max(1, 2), sqrt(16), floor(-1.5), ceil(1.2), floor(7)",
          "3 0.5 1.5 2 4.0 -2 2 7");
    SHOWS("sin(0), cos(0), atan2(1, 1) * 4, sqrt(-1)", "0.0 1.0 3.141592653589793 nan");
    RAISES("floor(0.0 / 0);", "does not fit an int");
    RAISES("min(1, []);", "argument 2 must be a number");
    RAISES("vec3(1, 2, null);", "argument 3 must be a number");
    RAISES("random(2, 1);", "2 is above 1");
}

CASE(random_numbers) {
    int64_t numbers[3];
    for (int i = 0; i < 3; i++) {
        renew_runtime();
        OK(plait_set_option(rt, PLAIT_OPTION_RANDOM_SEED, i < 2 ? 7 : 8));
        SNAKE("var seen = {};\n"
              "for (var i = 0; i < 300; i++) {\n"
              "    var x = random();\n"
              "    assert(x >= 0 && x < 1);\n"
              "    seen[random(-1, 1)] = true;\n"
              "}\n"
              "assert(len(seen) == 3 && seen[-1] && seen[1] && random(5, 5) == 5);\n"
              "return random(1 << 63, ~(1 << 63));");

        numbers[i] = plait_as_int(results.values[0]);
    }
    CHECK(numbers[0] == numbers[1] && numbers[1] != numbers[2]);
}

CASE(strings) {
    SHOWS(
        "len(\"你好a\"), \"你好a\"[1], substr(\"你好abc\", 1, 3), substr(\"ab\", 1, 9) $ substr(\"ab\", 5, 1)",
        "3 好 好ab b");
    SHOWS("find(\"你好abc\", \"b\"), find(\"abc\", \"bc\"), find(\"abc\", \"x\"), find(\"abc\", \"\")",
          "3 1 -1 0");
    SHOWS("split(\"a,,b\", \",\"), split(\"a--b\", \"--\"), split(\"你a\", \"\"), split(\"\", \",\")",
          "[\"a\", \"\", \"b\"] [\"a\", \"b\"] [\"你\", \"a\"] [\"\"]");
    SHOWS("join([1, \"a\", [2]], \"，\"), len(join([], \",\")), upper(\"éa蛇\"), lower(\"ÉA\")",
          "1，a，[2] 0 ÉA蛇 éa");

    SNAKE("var s = \"\";\n"
          "for (var i = 0; i < 300; i++) s $= \"蛇\" $ i % 10;\n"
          "for (var i = len(s) - 1; i > 0; i -= 2)\n"
          "    assert(s[i] == str(i / 2 % 10) && s[i - 1] == \"蛇\");\n"
          "assert(join(split(s, \"蛇\"), \"蛇\") == s);");
    RAISES("substr(\"abc\", -1, 1);", "cannot be negative");
    RAISES("upper(1);", "must be a string");
    RAISES("join(\"a\", \"b\");", "must be an array");
}

CASE(failure_and_tracebacks) {
    RAISES("error(\"100% 坏\");", "100% 坏");
    RAISES("error({code: 4});", "{code: 4}");
    RAISES("assert(0.0);", "assertion failed");
    RAISES("assert([], \"no\"); assert(\"\", \"empty\");", "empty");

    preamble = "func less(a, b) {\n"
               "    return a / b;\n"
               "}\n"
               "func order(a) { sort(a, less); }";
    FAILS(try_snake("order([0, 0]);"), PLAIT_ERR_SCRIPT, "by zero");

    const plait_error *error = plait_last_error(rt);
    CHECK(error->line == 3 && error->column > 4 && !strcmp(error->file, "Test.snk"));
    CHECK(!strcmp(error->traceback, "Test.snk:3: in less\nTest.snk:5: in order\nTest.snk:1: in Run"));
}

CASE(as_values_and_hidden) {
    SNAKE("var table = {f: abs, g: max, p: print};\n"
          "table.p(table.f(-1) + table.g(2, 3));");
    PRINTED("4\n");
    bind_echo("len(int n) -> int");
    preamble = "func abs(x) { return \"mine\"; }";
    SHOWS("len(5), abs(1)", "5 mine");
    SNAKE("var a = [2, 1]; sort(a, min); sort(a); print(a);");
    PRINTED("[1, 2]\n");
}
