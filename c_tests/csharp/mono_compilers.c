/* Which of Roslyn and mcs compiles for Mono, and what Roslyn's C# needs there. */
#include "harness.h"

#define RECORD "record Item(int Price); static class Shop { static int Price() => new Item(3).Price; }"

static void start(void) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
}

static int64_t int_of(const char *function) {
    return plait_as_int(result_of(function, NULL, 0));
}

static void count_script(const plait_script_info *script, void *user) {
    *(int *)user += 1;
}

CASE(current_csharp_with_a_reload) {
    start();
    OK(plait_load(rt, "scripts/Current.cs"));
    OK(plait_attach(rt, 1, "Current"));
    CHECK(is_text(method_result(1, "Buy"), "Item { Price = 1, Name = gem } 321 ab price > 0 1"));

    int scripts = 0;
    OK(plait_list_scripts(rt, count_script, &scripts));
    CHECK(scripts == 1);

    /* Scripts may bring their own definitions of what Mono lacks. */
    load("Own.cs", "namespace System.Runtime.CompilerServices { static class IsExternalInit { } }");
    CHECK(is_text(method_result(1, "Buy"), "Item { Price = 2, Name = gem } 321 ab price > 0 2"));
    CHECK(!warnings[0]);
}

CASE(what_mono_cannot_run_does_not_compile) {
    start();
    const char *const sources[] = {
        "\ninterface IMade { static abstract int Count { get; } }",
        "\nclass Base { public virtual Base Copy() => this; } "
        "class Sub : Base { public override Sub Copy() => this; }",
        /* mcs would take this for an ordinary field. */
        "\nref struct Window { public ref int Target; }",
    };
    for (size_t i = 0; i < COUNT(sources); i++) {
        FAILS(try_load("New.cs", sources[i]), PLAIT_ERR_COMPILE, "Target runtime doesn't support");
        CHECK(!strcmp(plait_last_error(rt)->file, "New.cs") && plait_last_error(rt)->line == 2);
    }
}

CASE(sources_for_mcs_keep_their_meaning) {
    start();
    load("Old.cs", "class required { static int Get() => 1; }");
    CHECK(int_of("required.Get") == 1);
    CHECK(strstr(warnings, "Old.cs:1:7: the scripts were compiled as C# 7") && strstr(warnings, "(CS9029)"));

    /* In C# 14 this property would have a field of its own. */
    load("Old.cs", "class Farm {\n"
                   "    static int field = 2;\n"
                   "    static int Field { get { return field; } }\n"
                   "    static int Get() => Field;\n"
                   "}");
    CHECK(int_of("Farm.Get") == 2);
    CHECK(strstr(warnings, "(CS9258)"));
}

CASE(without_a_whole_sdk) {
    start();
    OK(plait_set_text_option(rt, PLAIT_TEXT_DOTNET_FOLDER, path_of("dotnet")));
    load("Sums.cs", "static class Sums { static int Of() => 1 + 2; }");
    CHECK(int_of("Sums.Of") == 3 && !warnings[0]);
    CHECK(try_load("Shop.cs", RECORD) == PLAIT_ERR_COMPILE);

    setenv("PLAIT_MONO_COMPILER", "roslyn", 1);
    FAILS(try_load("Shop.cs", RECORD " "), PLAIT_ERR_UNAVAILABLE, "needs the .NET SDK");
    setenv("PLAIT_MONO_COMPILER", "gcc", 1);
    FAILS(try_load("Shop.cs", RECORD "  "), PLAIT_ERR_ARGUMENT, "must be roslyn or mcs");
    unsetenv("PLAIT_MONO_COMPILER");

    /* What an uninstaller has left. */
    write_file("dotnet/sdk/10.0.100/Roslyn/bincore/csc.dll", "");
    load("Shop.cs", "static class Shop { static int Price() => 4; }");
    CHECK(int_of("Shop.Price") == 4);
}
