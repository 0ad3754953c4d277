/* What the compiler gets and gives: defines, warnings, paths and libraries. Each case runs with both of
 * Mono's compilers, and on .NET. */
#include "harness.h"

static void start(void) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
}

static bool gives_text(const char *function, const char *text) {
    return is_text(result_of(function, NULL, 0), text);
}

/* Exactly this has been logged as warnings since the last time. */
static bool warned(const char *text) {
    const bool is_same = !strcmp(warnings, text);
    if (is_same) warnings[0] = 0;
    return is_same;
}

CASE(defines_and_assertions) {
    start();
    OK(plait_csharp_define(rt, "EDITOR", true));
    load("Build.cs", "using System.Diagnostics;\n"
                     "static class Build {\n"
                     "    static int calls;\n"
                     "    static int Count() => ++calls;\n"
                     "    static void Spend(int gold) { Debug.Assert(gold >= 0, $\"a debt of {-gold}\"); }\n"
                     "    static void Give(int gold) => Trace.Assert(gold >= 0, \"a theft\", \"of gold\");\n"
                     "    static string Kind() =>\n"
                     "#if EDITOR && PLAIT\n"
                     "        \"editor\";\n"
                     "#else\n"
                     "        \"game\";\n"
                     "#endif\n"
                     "}");
    CHECK(gives_text("Build.Kind", "editor"));
    CHECK(plait_as_int(result_of("Build.Count", NULL, 0)) == 1);

    const plait_value some = plait_int(1), debt = plait_int(-3);
    OK(plait_call(rt, "Build.Spend", &some, 1, NULL));
    FAILS(plait_call(rt, "Build.Spend", &debt, 1, NULL), PLAIT_ERR_SCRIPT, "assertion failed: a debt of 3");
    CHECK(plait_last_error(rt)->line == 5);
    FAILS(plait_call(rt, "Build.Give", &debt, 1, NULL), PLAIT_ERR_SCRIPT, "a theft: of gold");

    /* A change reloads the code, which keeps its state. */
    OK(plait_csharp_define(rt, "EDITOR", false));
    OK(plait_csharp_define(rt, "DEBUG", false));
    CHECK(gives_text("Build.Kind", "game"));
    OK(plait_call(rt, "Build.Spend", &debt, 1, NULL));
    CHECK(plait_as_int(result_of("Build.Count", NULL, 0)) == 2);

    const char *const bad_names[] = {"", "1st", "A;B", "A\n-out:x", "A B", "true"};
    for (size_t i = 0; i < COUNT(bad_names); i++)
        FAILS(plait_csharp_define(rt, bad_names[i], true), PLAIT_ERR_ARGUMENT, "cannot be the name");
}

#define OLD_CODE "class Old { int onlyTheEngineSetsThis; void Run() { int unused; } }\n"

CASE(each_warning_is_shown_once) {
    start();
    load("Old.cs", OLD_CODE);
    CHECK(!strncmp(warnings, "Old.cs:1:57: ", 13) && strstr(warnings, "(CS0168)\n"));
    CHECK(strchr(warnings, '\n')[1] == 0);
    warnings[0] = 0;

    load("Other.cs", "class Other { }");
    CHECK(warned(""));

    /* The first warning has only moved. */
    load("Old.cs", "#warning mend this\n" OLD_CODE);
    CHECK(strstr(warnings, "mend this") && !strstr(warnings, "CS0168"));
    warnings[0] = 0;

    FAILS(try_load("Other.cs", "class Other { oops }"), PLAIT_ERR_COMPILE, "(CS");
    CHECK(warned(""));
}

CASE(paths_are_real) {
    start();
    const char *relative = "a, \"b\"=c/Trace 脚本.cs";
    const char *source = "using System; using System.Diagnostics; using System.Runtime.CompilerServices;\n"
                         "class PlaceAttribute : Attribute {\n"
                         "    public string File;\n"
                         "    public PlaceAttribute([CallerFilePath] string file = \"\") { File = file; }\n"
                         "}\n"
                         "[Place] static class Trace { static Type Kind = typeof(PlaceAttribute);\n"
                         "    static string Caller([CallerFilePath] string file = \"\") => file;\n"
                         "    static string OfCall() => Caller();\n"
                         "    static string OfAttribute() =>\n"
                         "        ((PlaceAttribute)Attribute.GetCustomAttribute(typeof(Trace), Kind)).File;\n"
                         "    static string OfSymbols() { return new StackFrame(0, true).GetFileName(); }\n"
                         "    static void Fail() { throw new Exception(); }\n"
                         "}";
    char *full = realpath(write_file(relative, source), NULL);
    CHECK(full && !chdir(path_of("")));
    OK(plait_load(rt, relative));

    CHECK(gives_text("Trace.OfCall", full));
    CHECK(gives_text("Trace.OfAttribute", full));
    CHECK(gives_text("Trace.OfSymbols", full));
    free(full);

    /* An error has the path that the engine gave. */
    CHECK(plait_call(rt, "Trace.Fail", NULL, 0, NULL) == PLAIT_ERR_SCRIPT);
    CHECK(!strcmp(plait_last_error(rt)->file, relative));
    CHECK(!strcmp(plait_last_error(rt)->traceback, text_of("Trace.Fail (%s:12)", relative)));
}

CASE(a_netstandard_library) {
    start();
    write_file("Stock.cs", "using System.Collections.Generic; using System.Xml.Linq;\n"
                           "public class Stock : List<int> {\n"
                           "    public XElement ToXml() => new XElement(\"stock\", Count);\n"
                           "}");
    write_file("scripts/Shop.cs", "static class Shop {\n"
                                  "    static string List() => new Stock { 1, 2 }.ToXml().ToString();\n"
                                  "}");
    const char *compile = "root=${DOTNET_ROOT:-$(dirname \"$(realpath \"$(command -v dotnet)\")\")}\n"
                          "for sdk in \"$root\"/sdk/10.*; do :; done\n"
                          "export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1\n"
                          "\"$root/dotnet\" \"$sdk/Roslyn/bincore/csc.dll\" -nologo \\\n"
                          "  -shared -keepalive:120 -nostdlib -r:\"$sdk/ref/netstandard.dll\" -t:library \\\n"
                          "  -out:scripts/Stock.dll Stock.cs >compiler.log 2>&1";
    CHECK(!chdir(path_of("")) && system(compile) == 0);

    /* The library is only beside the script, and then it is loaded too. */
    OK(plait_load(rt, "scripts/Shop.cs"));
    CHECK(gives_text("Shop.List", "<stock>2</stock>"));
    OK(plait_load(rt, "scripts"));
    CHECK(gives_text("Shop.List", "<stock>2</stock>"));
    CHECK(warned(""));
}
