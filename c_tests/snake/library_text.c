/* The built-ins for text and JSON. */
#include "saving.h"
#include "snake_harness.h"

CASE(trimming_and_padding) {
    SHOWS("[trim(\" \\t a b\\n\"), trim_start(\" a \"), trim_end(\" a\\u{3000}\"), trim(\"  \")]",
          "[\"a b\", \"a \", \" a\", \"\"]");
    SHOWS("[pad_start(7, 3, \"0\"), pad_end(\"你\", 3), pad_start(\"long\", 2), pad_end(\"\", 2, \"蛇\")]",
          "[\"007\", \"你  \", \"long\", \"蛇蛇\"]");
    SHOWS("[repeat(\"ab\", 5), repeat(\"ab\", 0), repeat(\"\", 1 << 60), "
          "capitalize(\"élan Vital\"), capitalize(\"\")]",
          "[\"ababababab\", \"\", \"\", \"Élan Vital\", \"\"]");
    EACH(name, "trim", "trim_start", "trim_end", "capitalize", "ord", "parse_int", "parse_float",
         "from_json") {
        RAISES(text_of("%s(1);", *name), "argument 1 must be a string, not an int");
    }
    RAISES("repeat(\"a\", -1);", "cannot be -1");
    RAISES("pad_start(\"a\", 3, \"ab\");", "must be one character, not 2");
    RAISES("pad_end(\"a\", -3);", "cannot be -3");
    FAILS(try_snake("repeat(\"abc\", 1 << 62);"), PLAIT_ERR_MEMORY, "a string can hold at most");
    FAILS(try_snake("pad_end(\"a\", 1 << 62);"), PLAIT_ERR_MEMORY, "a string can hold at most");
}

CASE(searching) {
    SHOWS("starts_with(\"你好\", \"你\"), starts_with(\"a\", \"ab\"), "
          "ends_with(\"a.snk\", \".snk\"), ends_with(\"a\", \"\")",
          "true false true true");
    SHOWS("contains(\"abc\", \"bc\"), contains(\"abc\", \"x\"), count(\"aaaaa\", \"aa\"), count(\"\", \"a\")",
          "true false 2 0");
    SHOWS("index_of(\"你a你a\", \"a\"), index_of(\"你a你a\", \"a\", 2), "
          "index_of(\"ab\", \"\", 2), index_of(\"ab\", \"\", 3)",
          "1 3 2 -1");
    SHOWS("last_index_of(\"你a你a\", \"你\"), last_index_of(\"a\", \"b\")", "2 -1");
    SHOWS("[replace(\"a-b-c\", \"-\", \"，\"), replace(\"aaa\", \"aa\", \"\"), replace(\"a\", \"b\", \"c\")]",
          "[\"a，b，c\", \"a\", \"a\"]");
    SHOWS("[slice(\"你好abc\", 1, 3), slice(\"abc\", -2), slice(\"abc\", 2, 1), slice(\"abc\", -9, 9)]",
          "[\"好a\", \"bc\", \"\", \"abc\"]");
    EACH(name, "starts_with", "ends_with", "contains", "count", "index_of", "last_index_of") {
        RAISES(text_of("%s(\"1\", 1);", *name), "argument 2 must be a string, not an int");
    }
    RAISES("replace(\"a\", \"\", \"b\");", "the text to look for is empty");
    RAISES("index_of(\"a\", \"a\", -1);", "cannot be -1");
}

CASE(codes_and_numbers) {
    SHOWS("ord(\"A\"), ord(\"蛇\"), chr(65), chr(0x86c7), len(chr(0))", "65 34503 A 蛇 1");
    SHOWS("parse_int(\" -12 \"), parse_int(\"ff\", 16), parse_int(\"1.5\"), "
          "parse_int(\"\"), parse_int(\"9223372036854775808\")",
          "-12 255 null null null");
    SHOWS("parse_float(\"1e3\"), parse_float(\" 7 \"), parse_float(\"1,5\"), "
          "parse_float(\"nan\"), parse_float(\"1e999\")",
          "1000.0 7.0 null null null");
    RAISES("ord(\"\");", "must be one character, not 0");
    RAISES("chr(0xd800);", "not the code of a character");
    RAISES("chr(-1);", "not the code of a character");
    RAISES("parse_int(\"1\", 37);", "from 2 to 36");
}

CASE(formats) {
    SHOWS("[format(12.3456, \".2f\"), format(2, \"f\"), format(1234.5, \".1e\"), format(0.256, \".1%\")]",
          "[\"12.35\", \"2.000000\", \"1.2e+03\", \"25.6%\"]");
    SHOWS("[format(255, \"x\"), format(255, \"#06X\"), format(-5, \"b\"), "
          "format(3.0, \"d\"), format(1 << 63, \"x\")]",
          "[\"ff\", \"0X00FF\", \"-101\", \"3\", \"-8000000000000000\"]");
    SHOWS("[format(-1234567, \",\"), format(1234, \"08,d\"), format(1234.5, \"+,.2f\"), format(-7, \"04\")]",
          "[\"-1,234,567\", \"0,001,234\", \"+1,234.50\", \"-007\"]");
    SHOWS("[format(7, \"3\"), format(7, \"<3\"), format(7, \"蛇^4\"), format(-7, \"*=4\"), format(7, \" \")]",
          "[\"  7\", \"7  \", \"蛇7蛇蛇\", \"-**7\", \" 7\"]");
    SHOWS("[format(12.345, \".3\"), format(123.0, \".3\"), format(1, \".3\"), format(0.00001, \".2\")]",
          "[\"12.3\", \"1.23e+02\", \"1.0\", \"1e-05\"]");
    SHOWS("[format(\"你好\", \"3\"), format(\"abc\", \">4.2\"), "
          "format([1], \"^5\"), format(true, \"\"), format(7, \"2s\")]",
          "[\"你好 \", \"  ab\", \" [1] \", \"true\", \"7 \"]");
    SHOWS("format(vec2(1, 0.126), \".2f\"), format(vec3(0.1, -2, 3), \"+\"), format(vec2(1, 2), \"02d\")",
          "vec2(1.00, 0.13) vec3(+0.1, -2.0, +3.0) vec2(01, 02)");
    SHOWS("[format(infinity(), \"+5.1f\"), format(0.0 / 0, \",e\"), "
          "format(-0.0, \".0f\"), format(\"2.5\", \".2f\")]",
          "[\" +inf\", \"nan\", \"-0\", \"2.50\"]");
    RAISES("format(1.5, \"d\");", "a whole number for this format");
    RAISES("format(\"a\", \"+\");", "must be a number");
    RAISES("format(1, \"q\");", "unexpected 'q'");
    RAISES("format(1, \".f\");", "needs a precision");
    RAISES("format(1, \".2d\");", "cannot have a precision");
    RAISES("format(1, \",x\");", "cannot have a ','");
    RAISES("format(1, \"#f\");", "can have a '#'");
    RAISES("format(1, \"+s\");", "cannot have a sign");
    RAISES("format(1, \"99999999999999999999999\");", "width can be at most 1000");
    RAISES("format(1, \".1001f\");", "precision can be at most 1000");
}

CASE(appending_changes_no_other_string) {
    SNAKE("var s = repeat(\"-\", 500), versions = [], branches = [], seen = {};\n"
          "for (var i = 0; i < 400; i++) {\n"
          "    s $= i < 200 ? \"a\" : \"蛇\";\n"
          "    push(versions, s);\n"
          "    seen[s] = i;\n"
          "    if (i % 7 == 0) push(branches, s $ \"!\");\n"
          "}\n"
          "for (var i = 0; i < 400; i++) {\n"
          "    var expected = repeat(\"-\", 500) $ repeat(\"a\", min(i + 1, 200));\n"
          "    expected = join([expected, repeat(\"蛇\", max(i - 199, 0))], \"\");\n"
          "    assert(versions[i] == expected && len(versions[i]) == 501 + i && seen[expected] == i);\n"
          "    assert(versions[i][500 + i] == (i < 200 ? \"a\" : \"蛇\"));\n"
          "    assert(i % 7 || branches[i / 7] == join([expected, \"!\"], \"\"));\n"
          "}");
}

/* Gives the length up to the NUL, after the script has had the chance to append to the same string. */
HOST(measure_after_appending) {
    OK(plait_call_method(rt, 1, "Append", NULL, 0, NULL));
    plait_return(context, plait_int((int64_t)strlen(plait_as_string(args[0]))));
}

CASE(an_appended_string_reaches_the_engine_whole) {
    OK(plait_bind(rt, "Measure(string text) -> int", measure_after_appending, NULL));
    load("Log.snk", "var text = repeat(\"-\", 600), earlier;\n"
                    "func Append() { text $= \"a\"; text $= \"b\"; text $= \"c\"; }\n"
                    "func Run() {\n"
                    "    for (var i = 0; i < 100; i++) {\n"
                    "        var latest = text;\n"
                    "        assert(Measure(latest) == len(latest));\n"
                    "        earlier = text;\n"
                    "        Append();\n"
                    "        assert(Measure(earlier) == len(earlier));\n"
                    "    }\n"
                    "}");
    OK(plait_attach(rt, 1, "Log"));
    call_on(1, "Run");

    OK(restore(2, saved(1)));
    for (plait_entity entity = 1; entity <= 2; entity++) {
        CHECK(strlen(plait_as_string(field_of(entity, "Log", "text"))) == 1500);
        CHECK(strlen(plait_as_string(field_of(entity, "Log", "earlier"))) == 1494);
    }
}

/* Copying the three strings at each turn would move over a terabyte, and the harness would end the case. */
UNLISTED_CASE(building_a_string_is_linear) {
    preamble = "var global = \"\", record = {field: \"\"};";
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
    SNAKE("var local = \"\", part = repeat(\"x\", 99);\n"
          "for (var i = 0; i < 100000; i++) {\n"
          "    local $= part $ \"y\";\n"
          "    global = global $ part $ i % 10;\n"
          "    record.field $= part;\n"
          "}\n"
          "print(len(local), len(global), len(record.field), slice(global, -3));");
    PRINTED("10000000 10000000 9900000 xx9\n");
}

CASE(writing_json) {
    SHOWS("to_json({a: [1, 2.0, null, true], 7: \"蛇\\\"\\n\\x01\", at: vec2(0.1, 2), none: {}})",
          "{\"a\":[1,2.0,null,true],\"7\":\"蛇\\\"\\n\\u0001\",\"at\":[0.1,2.0],\"none\":{}}");
    SNAKE("print(to_json({a: [1, []], b: vec2(1, 2)}, 2));");
    PRINTED("{\n"
            "  \"a\": [\n"
            "    1,\n"
            "    []\n"
            "  ],\n"
            "  \"b\": [1.0, 2.0]\n"
            "}\n");
    SNAKE("var shared = [1], long = repeat(\"\\\"蛇\", 5000);\n"
          "print(to_json([shared, shared]), from_json(to_json(long)) == long);");
    PRINTED("[[1],[1]] true\n");
    RAISES("var a = []; push(a, {a: a}); to_json(a);", "an array contains itself");
    RAISES("var a = []; for (var i = 0; i < 64; i++) a = [a]; to_json(a);", "nested over 64 deep");
    RAISES("to_json([0.0 / 0]);", "infinite or NaN");
    RAISES("to_json(Run);", "cannot hold a function");
    RAISES("var m = {}; m[vec2(1, 2)] = 1; to_json(m);", "a key must be a string or an int, not a vec2");
    RAISES("to_json(1, 17);", "at most 16");
}

CASE(reading_json) {
    SHOWS("from_json(\"\\u{feff} {\\\"b\\\": [1, -2.5, 1e2, null], "
          "\\\"a\\\": \\\"\\\\u86c7\\\", \\\"b\\\": [true]} \")",
          "{b: [true], a: \"蛇\"}");
    SHOWS("from_json(\"[1, -2.5, 1e2, null, 9223372036854775807, 9223372036854775808]\")",
          "[1, -2.5, 100.0, null, 9223372036854775807, 9.223372036854776e18]");
    SHOWS("from_json(\"{\\\"hp\\\": 5}\").hp, len(from_json(repeat(\"[\", 64) $ repeat(\"]\", 64)))", "5 1");
    RAISES("from_json(\"{\\n  \\\"a\\\": tru }\");", "at line 2 column 11");
    RAISES("from_json(\"[1] 2\");", "trailing characters at line 1 column 5");
    RAISES("from_json(\"\");", "EOF");
    RAISES("from_json(repeat(\"[\", 100000));", "nested over 64 deep at line 1");
}

CASE(keep_within_the_memory_limit) {
    limit_for(PLAIT_ERR_MEMORY);
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 4 << 20));
    SNAKE("var s = \"\", part = repeat(\"a\", 1000); while (len(s) < 1700000) s $= part;");
    FAILS(try_snake("var s = \"\", part = repeat(\"a\", 1000); while (true) s $= part;"), PLAIT_ERR_MEMORY,
          "memory");
    FAILS(try_snake("repeat(\"ab\", 1 << 22);"), PLAIT_ERR_MEMORY, "memory");
    FAILS(try_snake("var s = repeat(\"a\", 5000); replace(s, \"a\", s);"), PLAIT_ERR_MEMORY, "memory");
    FAILS(try_snake("from_json(\"[\" $ repeat(\"[],\", 200000) $ \"0]\");"), PLAIT_ERR_MEMORY, "memory");
    FAILS(try_snake("var a = [repeat(\"a\", 999)]; for (var i = 0; i < 50; i++) a = [a, a]; to_json(a);"),
          PLAIT_ERR_MEMORY, "memory");
}

CASE(keep_within_the_time_limit) {
    limit_for(PLAIT_ERR_TIMEOUT);
    FAILS(try_snake("var s = repeat(\"a\", 1 << 24); while (true) len(s $ 1);"), PLAIT_ERR_TIMEOUT, "");
    FAILS(try_snake("var a = []; for (var i = 0; i < 50; i++) a = [a, a]; to_json(a);"), PLAIT_ERR_TIMEOUT,
          "");
    FAILS(try_snake("var s = repeat(\"a\", 1 << 20); contains(array(1000000, s $ \"b\"), s $ \"c\");"),
          PLAIT_ERR_TIMEOUT, "");
}
