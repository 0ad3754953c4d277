/* Values and calls between the engine and Snake, and between scripts. */
#include "snake_harness.h"

CASE(every_type_both_ways) {
    bind_an_echo_of_each_type();
    OK(plait_bind_constant(rt, "Texture", plait_handle(UINT64_MAX - 1)));
    preamble = "func both(typed, v) {\n"
               "    assert(typed(v) == v && Echo.Of_any(v) == v && type(typed(v)) == type(v), v);\n"
               "}";

    SNAKE("both(Echo.Of_bool, false);\n"
          "both(Echo.Of_int, 1 << 63);\n"
          "both(Echo.Of_float, 0.1);\n"
          "both(Echo.Of_string, \"蛇\\0x\");\n"
          "both(Echo.Of_vec2, vec2(1, 2));\n"
          "both(Echo.Of_vec3, vec3(1, 2, 3));\n"
          "both(Echo.Of_vec4, vec4(1, 2, 3, 4));\n"
          "both(Echo.Of_quat, quat(0, 0, 0, 1));\n"
          "both(Echo.Of_entity, entity(-2));\n"
          "both(Echo.Of_entity, null);\n"
          "both(Echo.Of_handle, Texture);\n"
          "both(Echo.Of_function, Run);\n"
          "print(Echo.Of_float(2), type(Echo.Of_entity(0)),\n"
          "      type(Texture), Echo.Of_list([1, {x: [true]}]));\n"
          "print(Echo.Of_map({z: 1, 7: [], \"a b\": {}}), Echo.Of_map({}), Echo.Of_list([]));\n"
          "var mine = [1];\n"
          "push(Echo.Of_list(mine), 2);\n"
          "assert(len(mine) == 1);\n"
          "return [Texture, {z: 1, a: \"b\"}, vec3(1, 2, 3), null];");

    PRINTED("2.0 entity handle [1, {x: [true]}]\n{z: 1, 7: [], \"a b\": {}} {} []\n");
    const plait_value *items = plait_as_list(results.values[0]);
    CHECK(results.count == 1);
    CHECK(plait_length(results.values[0]) == 4);
    CHECK(plait_as_handle(items[0]) == UINT64_MAX - 1);
    CHECK(is_text(plait_as_map(items[1])[0].key, "z"));
    CHECK(is_text(plait_as_map(items[1])[1].value, "b"));
    CHECK(plait_as_vector(items[2]).z == 3 && plait_type_of(items[3]) == PLAIT_NIL);
}

CASE(arguments_are_checked) {
    bind_echo("Pair(int a, string b = \"none\") -> (int, string)");
    OK(plait_bind(rt, "Ten(int a, int b, int c, int d, int e, int f, int g, int h, int i, float j) -> int",
                  count_arguments, NULL));
    bind_echo("Liar(int a, int b) -> (int, string)");
    OK(plait_bind(rt, "Count(string first, float... rest) -> int", count_arguments, NULL));
    OK(plait_bind(rt, "Refuse()", refuse, NULL));
    SHOWS("Pair(1), Pair(1, \"x\"), Count(\"\"), Count(\"\", 1, 2.5)", "[1, \"none\"] [1, \"x\"] 1 3");
    SHOWS("Ten(1, 2, 3, 4, 5, 6, 7, 8, 9, 10)", "10");
    FAILS(try_snake("Pair();"), PLAIT_ERR_COMPILE, "argument");
    FAILS(try_snake("Paire(1);"), PLAIT_ERR_COMPILE, "Pair");
    RAISES("Pair(\"1\");", "expected int, got string");
    RAISES("Pair(1.5);", "expected int");
    RAISES("Count(\"\", 1, []);", "argument 3");
    RAISES("Liar(1, 2);", "bad result");
    RAISES("Refuse();", "100% refused");
}

CASE(the_engine_calls) {
    const plait_entry odd_key = {plait_float(1.5), plait_nil()};
    const plait_value args[] = {plait_int(1), plait_string("b"), plait_int(3)};
    const plait_value odd_map = plait_map(&odd_key, 1);
    load("S.snk", "var calls;\n"
                  "func Show(a, b) { print(a, b, self, ++calls); }\n"
                  "func Pass(x) { return x; }");
    OK(plait_attach(rt, 0, "S"));

    for (size_t count = 1; count <= 3; count++)
        OK(plait_call(rt, "S.Show", args, count, NULL));
    OK(plait_call_method(rt, 0, "Show", args, 2, NULL));
    PRINTED("1 null null 1\n1 b null 2\n1 b null 3\n1 b 0 1\n");

    plait_value passed = plait_list(args, 3);
    for (int i = 0; i < 3; i++)
        passed = result_of("S.Pass", &passed, 1);
    CHECK(is_text(plait_as_list(passed)[1], "b"));
    CHECK(plait_call(rt, "S.Pass", &odd_map, 1, NULL) != PLAIT_OK);
    CHECK(strstr(plait_last_error(rt)->message, "a map's key"));
    FAILS(plait_call(rt, "S.calls", NULL, 0, NULL), PLAIT_ERR_NOT_FOUND, "calls");
}

CASE(cyclic_and_deep_values) {
    bind_echo("Echo(any value) -> any");
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 8 << 20));
    limit_for(PLAIT_ERR_MEMORY);
    RAISES("var m = {}; m.m = m; Echo(m);", "cyclic or nested");
    RAISES("var a = []; for (var i = 0; i < 200; i++) a = [a]; send(1, \"OnDeep\", a);", "cyclic or nested");
    RAISES("var a = [0]; a[0] = a; return a;", "cyclic or nested");
    CHECK(try_snake("var a = \"x\"; for (var i = 0; i < 60; i++) a = [a, a]; Echo(a);") == PLAIT_ERR_MEMORY);

    SNAKE("var a = [];\n"
          "for (var i = 0; i < 60; i++) a = [a];\n"
          "assert(len(Echo(a)[0]) == 1);");
}

CASE(enums_and_constants) {
    const plait_enum_member keys[] = {{"Space", 32}, {"if", -1}};
    OK(plait_bind_enum(rt, "Input.Key", keys, 2));
    OK(plait_bind_constant(rt, "Physics.Up", plait_quaternion((plait_quat){0, 1, 0, 0})));
    OK(plait_bind_constant(rt, "Game.Title", plait_string("蛇")));
    bind_echo("Input.Same(Input.Key key) -> Input.Key");
    bind_echo("Loop.while(int n) -> int");
    SHOWS("Input.Same(Input.Key.Space), Input.Same(\"if\"), Input.Key.if", "32 -1 -1");
    SHOWS("Physics.Up.y, Game.Title, Loop.while(1)", "1.0 蛇 1");

    SNAKE("switch (32) {\n"
          "    case Input.Key.if:\n"
          "        error(1);\n"
          "    case Input.Key.Space:\n"
          "        return;\n"
          "}\n"
          "error(2);");
    RAISES("Input.Same(8);", "not a member of Input.Key");
    FAILS(try_snake("return Input.Key.Spcae;"), PLAIT_ERR_COMPILE, "Space");
    FAILS(try_snake("Game.Title = 1;"), PLAIT_ERR_COMPILE, "Title");
}

CASE(functions_as_values) {
    const plait_value two = plait_int(2);
    OK(plait_bind(rt, "Keep(function callback)", keep, NULL));
    const char *button = "var factor = 3, held;\n"
                         "func times(n) { return n * factor; }\n"
                         "func Hand() {\n"
                         "    factor = int(self);\n"
                         "    Keep(times);\n"
                         "}\n"
                         "func Hold(f) { held = f; }\n"
                         "func Use() { return held(2); }\n"
                         "func Start() { start(held, 1); }";
    load("Button.snk", button);

    OK(plait_attach(rt, 5, "Button"));
    OK(plait_attach(rt, 6, "Button"));
    call_on(5, "Hand");
    OK(plait_invoke(rt, kept, &two, 1, &results));
    CHECK(plait_as_int(results.values[0]) == 10);

    const plait_value function = plait_callable_value(kept);
    OK(plait_call_method(rt, 6, "Hold", &function, 1, NULL));
    OK(plait_release(rt, kept));
    call_on(6, "Start");
    whole_frames(1);
    call_on(6, "Use");
    CHECK(plait_as_int(results.values[0]) == 10);

    OK(plait_detach(rt, 5, NULL));
    frames(1);
    OK(plait_attach(rt, 7, "Button"));
    FAILS(plait_call_method(rt, 6, "Use", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "");
    CHECK(plait_last_error(rt)->line == line_in(button, "held(2)"));
    CHECK(plait_invoke(rt, kept, &two, 1, NULL) == PLAIT_ERR_NOT_FOUND);
}

CASE(messages_and_method_calls) {
    load("Unit.snk", "var hits;\n"
                     "func OnHit(by) { hits += by.amount; }\n"
                     "func Pair() { return [hits, self]; }\n"
                     "func Break() { return null + 1; }");
    OK(plait_attach(rt, 1, "Unit"));
    OK(plait_attach(rt, 2, "Unit"));

    SNAKE("var hit = {amount: 5};\n"
          "send(1, \"OnHit\", hit);\n"
          "hit.amount = 1;\n"
          "broadcast(\"OnHit\", hit);\n"
          "send(null, \"OnHit\");\n"
          "send(1, \"OnNothing\");");

    SHOWS("call(1, \"Pair\")", "[0, 1]");
    frames(1);
    SHOWS("call(entity(1), \"Pair\"), call(2, \"Pair\")", "[6, 1] [1, 2]");
    RAISES("call(1, \"Nothing\");", "Nothing");
    RAISES("send(\"one\", \"OnHit\");", "must be an entity");
    FAILS(try_snake("call(1, \"Break\");"), PLAIT_ERR_SCRIPT, "null");
    CHECK(plait_last_error(rt)->line == 4);
    CHECK(!strcmp(plait_last_error(rt)->file, "Unit.snk"));
    CHECK(!strcmp(plait_last_error(rt)->traceback, "Unit.snk:4: in Break\nTest.snk:1: in Run"));
}

HOST(spawn) {
    OK(plait_attach(rt, plait_as_entity(args[0]), "Hive"));
    call_on(plait_as_entity(args[0]), "Churn");
}

CASE(the_engine_calls_back_in) {
    OK(plait_bind(rt, "Spawn(entity who)", spawn, NULL));
    OK(plait_bind(rt, "Detach(entity who)", detach, NULL));
    load("Hive.snk", "var name = \"hive \" $ self;\n"
                     "func Churn() {\n"
                     "    for (var i = 0; i < 20; i++) var junk = [name $ i];\n"
                     "}\n"
                     "func OnUpdate(dt) {\n"
                     "    var local = [name $ \"!\"];\n"
                     "    if (int(self) == 2) {\n"
                     "        Detach(2);\n"
                     "        Detach(3);\n"
                     "        for (var i = 10; i < 50; i++) Spawn(i);\n"
                     "    }\n"
                     "    if (int(self) < 10) print(local[0], name);\n"
                     "}");

    for (plait_entity id = 2; id <= 4; id++)
        OK(plait_attach(rt, id, "Hive"));
    frames(2);
    PRINTED("hive 2! hive 2\nhive 4! hive 4\nhive 4! hive 4\n");
}
