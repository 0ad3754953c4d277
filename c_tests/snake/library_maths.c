/* The built-ins for numbers, random numbers and time, and the errors of those for vectors. */
#include "snake_harness.h"

CASE(rounding_and_signs) {
    SHOWS("round(2.5), round(-2.5), round(2.4), round(0.49999999999999994), round(7)", "3 -3 2 0 7");
    SHOWS("sign(-7), sign(0), sign(2.5), sign(-0.0), sign(0.0 / 0)", "-1 0 1.0 0.0 nan");
    SHOWS("infinity(), is_nan(0.0 / 0), is_nan(1), is_finite(1e308), is_finite(-infinity())",
          "inf true false true false");
    RAISES("round(1e19);", "does not fit an int");
    RAISES("round(0.0 / 0);", "does not fit an int");
    RAISES("sign([]);", "must be a number");
    RAISES("is_nan(null);", "must be a number");
    RAISES("is_finite(\"far\");", "must be a number");
}

CASE(powers_and_angles) {
    SHOWS("pow(2, 10), pow(2, -1), pow(2.25, 0.5), exp(0), log(exp(2)), log(0)", "1024 0.5 1.5 1.0 2.0 -inf");
    SHOWS("log(8, 2), log(1000, 10), round(log(81, 3)), log(-1)", "3.0 3.0 4 nan");
    SHOWS("round(tan(atan(7))), degrees(asin(1)), degrees(acos(-1)), radians(180), asin(2)",
          "7 90.0 180.0 3.141592653589793 nan");
    EACH(name, "exp", "log", "tan", "asin", "acos", "atan", "radians", "degrees") {
        RAISES(text_of("%s(null);", *name), "argument 1 must be a number, not null");
    }
    RAISES("pow(2, vec2(1, 1));", "argument 2 must be a number");
}

CASE(ranges) {
    SHOWS("clamp(15, 0, 10), clamp(-1, 0, 10), clamp(2.5, 0, 1), clamp(5, 0, 1.5), clamp(5, 9, 1)",
          "10 0 1.0 1.5 1");
    SHOWS("wrap(-1, 0, 5), wrap(5, 0, 5), wrap(-10, 0, 5), wrap(7, -3, 3), wrap(370.0, 0, 360)",
          "4 0 0 1 10.0");
    SHOWS("wrap(-1e-20, 0, 1), wrap(0.1, -1, 1), wrap(~(1 << 63), 1 << 63, ~(1 << 63))",
          "0.0 0.1 -9223372036854775808");
    SHOWS("lerp(10, 20, 0.25), lerp(10, 20, 2), lerp(0.1, 0.7, 1), "
          "inverse_lerp(10, 20, 25), inverse_lerp(1, 1, 5)",
          "12.5 30.0 0.7 1.5 0.0");
    SHOWS("remap(5, 0, 10, 100, 200), smoothstep(0, 4, 1), smoothstep(0, 4, 9), smoothstep(1, 1, 0)",
          "150.0 0.15625 1.0 0.0");
    SHOWS("move_towards(0, 10, 3), move_towards(0, -2, 3), move_towards(0, 10, -3), move_towards(1, 1, -3)",
          "3.0 -2.0 -3.0 1.0");
    RAISES("wrap(1, 3, 3);", "low must be below high");
    RAISES("remap(1, 2, 3, 4, null);", "argument 5 must be a number");
    EACH(name, "clamp", "wrap", "lerp", "inverse_lerp", "smoothstep", "move_towards") {
        RAISES(text_of("%s(1, 2, []);", *name), "argument 3 must be a number, not an array");
    }
}

CASE(random_choices) {
    SNAKE("var seen = {}, drawn = {common: 0, rare: 0}, orders = {};\n"
          "for (var i = 0; i < 1000; i++) {\n"
          "    var x = random_float(-2, 0.5);\n"
          "    assert(x >= -2 && x < 0.5);\n"
          "    seen[random_item([\"a\", \"b\", \"c\"])] = true;\n"
          "    drawn[random_weighted({common: 9, never: 0, rare: 1.0})]++;\n"
          "    var deck = [1, 2, 3];\n"
          "    shuffle(deck);\n"
          "    orders[join(deck, \"\")] = true;\n"
          "}\n"
          "print(len(seen), len(orders), drawn.rare > 40 && drawn.rare < 180);");
    PRINTED("3 6 true\n");
    SHOWS("random_float(2, 2), random_weighted([0, 0, 5, 0]), is_finite(random_float(-1e308, 1e308))",
          "2.0 2 true");
    RAISES("random_float(2, 1);", "2.0 is above 1.0");
    RAISES("random_float(0, infinity());", "must be finite");
    RAISES("random_item([]);", "the array is empty");
    RAISES("random_weighted([0]);", "add up to 0");
    RAISES("random_weighted([2, -1]);", "cannot be -1");
    RAISES("random_weighted({a: \"1\"});", "must be a number, not a string");
    RAISES("shuffle({});", "must be an array");
}

CASE(the_seed_decides_random_choices) {
    char drawn[3][512];
    for (int i = 0; i < 3; i++) {
        OK(plait_set_option(rt, PLAIT_OPTION_RANDOM_SEED, i < 2 ? 7 : 8));
        SNAKE("var deck = range(30);\n"
              "shuffle(deck);\n"
              "return str([deck, random_float(0, 1), random_item(deck), random_weighted(deck)]);");
        snprintf(drawn[i], sizeof drawn[i], "%s", plait_as_string(results.values[0]));
    }
    CHECK(!strcmp(drawn[0], drawn[1]));
    CHECK(strcmp(drawn[1], drawn[2]));
}

CASE(game_time) {
    SHOWS("time()", "0.0");
    frames(2);
    SHOWS("time()", "0.5");
}

CASE(a_reload_computes_again_only_what_does_not_ask_the_game) {
    const char *source = "var plain = first_step(), hidden = second_step(), timed = third_step();\n"
                         "func first_step() { return round(%1$d); }\n"
                         "func second_step() { return sign(%1$d); }\n"
                         "func third_step() { return int(time()) + %1$d; }";
    bind_echo("sign(int n) -> int");
    edit("Born.snk", source, 5);
    OK(plait_attach(rt, 1, "Born"));
    edit("Born.snk", source, 6);

    CHECK(int_field(1, "Born", "plain") == 6);
    CHECK(int_field(1, "Born", "hidden") == 5);
    CHECK(int_field(1, "Born", "timed") == 5);
}

CASE(vectors_of_the_wrong_type) {
    /* runtime/vectors.c has the results. */
    EACH(name, "length", "length_squared", "normalized", "unpack", "xy", "xyz", "inverse",
         "quat_from_euler") {
        RAISES(text_of("%s([1, 2]);", *name), "argument 1 must be a ");
    }
    EACH(name, "dot", "cross", "distance", "angle", "reflect", "min_parts", "max_parts", "quat_from_to") {
        RAISES(text_of("%s(vec3(1, 2, 3), vec2(1, 2));", *name), "argument 2 must be a vec3, not a vec2");
    }
    RAISES("cross(vec2(1, 0), vec2(0, 1));", "must be a vec3");
    RAISES("rotated(vec3(1, 0, 0), 1);", "must be a vec2");
    RAISES("clamp(vec2(1, 0), 0, 1);", "argument 2 must be a vec2");
    RAISES("clamp_length(vec2(1, 0), null);", "argument 2 must be a number");
    RAISES("quat_axis_angle(vec2(1, 0), 1);", "must be a vec3");
    RAISES("lerp(quat(0, 0, 0, 1), quat(0, 0, 0, 1), 1);", "must be a vector, not a quat");
    RAISES("slerp(vec4(0, 0, 0, 1), vec4(0, 0, 0, 1), 1);", "must be a quat");
    RAISES("print(vec3(1, 0, 0) * quat(0, 0, 0, 1));", "cannot apply *");
    RAISES("print(quat(0, 0, 0, 1) * vec2(1, 0));", "cannot apply *");
    RAISES("print(vec2(1, 1) % vec2(1, 1));", "cannot apply %");
    RAISES("print(1 / vec2(1, 1));", "cannot apply /");
}
