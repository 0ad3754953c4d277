/* What is different for C# in a deterministic game. */
#include "game.h"

CASE(loading_warns_of_each_line_that_breaks_a_rule) {
    declare_game();
    OK(plait_load(rt, "scripts/Unsteady.cs"));
    CHECK(!*warnings);

    renew_runtime();
    make_deterministic();
    declare_game();
    OK(plait_load(rt, "scripts/Unsteady.cs"));
    CHECK(strstr(warnings, "DateTime.UtcNow reads the clock") && strstr(warnings, "give it a seed"));

    char *source = read_file("scripts/Unsteady.cs", NULL);
    int line = 1;
    for (char *text; (text = strsep(&source, "\n")); line++) {
        const bool is_warned = strstr(warnings, text_of("scripts/Unsteady.cs:%d: ", line));
        if (is_warned != (strstr(text, "// here") != NULL)) fail("scripts/Unsteady.cs", line, text);
    }
}

CASE(static_constructors_run_at_the_load_in_order_of_name) {
    make_deterministic();
    lift_time_limit();
    load("Order.cs", "using Plait;\n"
                     "class B { static B() { Log.Info(\"B\"); } }\n"
                     "class C { static C() { throw new System.Exception(\"not yet\"); } }\n"
                     "class A { static int n = Say(); static int Say() { Log.Info(\"A\"); return 1; } }");
    PRINTED("A\nB\n");
    REPORTED(PLAIT_ERR_SCRIPT, "not yet");
}

CASE(maths_gives_the_same_bits_everywhere) {
    make_deterministic();
    lift_time_limit();
    load("Maths.cs",
         "using Plait;\n"
         "class Maths : Entity {\n"
         "    static string Bits(double x) => System.BitConverter.DoubleToInt64Bits(x).ToString(\"x\");\n"
         "    string Show() {\n"
         "        Vector2 plus = Vector2.Zero, minus = -plus;\n"
         "        return string.Join(\" \", Bits(PortableMath.Sin(1)), PortableMath.Pow(2, 10),\n"
         "            Bits(PortableMath.Atan2(1, 0)), Bits(Vector2.Min(minus, plus).X),\n"
         "            Bits(Vector2.Max(plus, minus).X));\n"
         "    }\n"
         "}");
    OK(plait_attach(rt, 1, "Maths"));
    SHOWS(1, "3feaed548f090cee 1024 3ff921fb54442d18 8000000000000000 0");
}
