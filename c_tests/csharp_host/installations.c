/* Installations of Mono and .NET that are incomplete, or that have several versions. */
#include "harness.h"

#include <dlfcn.h>
#include <fcntl.h>

#define WHICH "static class Which { static bool IsMono() => System.Type.GetType(\"Mono.Runtime\") != null; }"

/* Runs a shell's commands in the scratch folder. */
static void shell(const char *commands) {
    CHECK(system(text_of("set -e; cd '%s'; %s", path_of(""), commands)) == 0);
}

static void start_over(void) {
    renew_runtime();
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
}

static void check_mono_is_refused(const char *lack) {
    start_over();
    OK(plait_set_option(rt, PLAIT_OPTION_CSHARP_RUNTIME, PLAIT_CSHARP_MONO));
    OK(plait_set_text_option(rt, PLAIT_TEXT_MONO_FOLDER, path_of("mono")));
    FAILS(try_load("Which.cs", WHICH), PLAIT_ERR_UNAVAILABLE, lack);
}

CASE(mono_with_a_broken_class_library) {
    shell("mkdir -p mono/lib/mono/4.5\n"
          "ln -s \"$(pkg-config --variable=prefix monosgen-2)\" whole\n"
          "ln -s \"$PWD/whole/lib/libmonosgen-2.0.so.1\" mono/lib");
    check_mono_is_refused("no lib/mono/4.5/mscorlib.dll");

    shell("head -c 100000 whole/lib/mono/4.5/mscorlib.dll > mono/lib/mono/4.5/mscorlib.dll");
    check_mono_is_refused("no lib/mono/4.5/mscorlib.dll");
    shell("cp whole/lib/mono/4.5/mscorlib.dll mono/lib/mono/4.5");
    check_mono_is_refused("no lib/mono/4.5/System.dll");

    start_over();
    unsetenv("PLAIT_CSHARP");
    OK(plait_set_text_option(rt, PLAIT_TEXT_MONO_FOLDER, path_of("mono")));
    load("Which.cs", WHICH);
    CHECK(!plait_as_bool(result_of("Which.IsMono", NULL, 0)));
}

CASE(the_systems_mono_with_no_class_library) {
    /* From now on the library looks in an empty folder, as if its class library had not been installed. */
    void *library = dlopen("libmonosgen-2.0.so.1", RTLD_LAZY);
    CHECK(library);

    void (*set_dirs)(const char *, const char *) = dlsym(library, "mono_set_dirs");
    CHECK(set_dirs);
    set_dirs(path_of(""), path_of(""));

    /* The search goes on, and finds the same library again with its whole installation. */
    start_over();
    OK(plait_set_option(rt, PLAIT_OPTION_CSHARP_RUNTIME, PLAIT_CSHARP_MONO));
    load("Which.cs", WHICH);
    CHECK(plait_as_bool(result_of("Which.IsMono", NULL, 0)));
}

/* Makes dotnet/ out of links into the real installation, which is then real/. It has no reference pack. */
static void link_dotnet(void) {
    shell("ln -s \"${DOTNET_ROOT:-$(dirname \"$(realpath \"$(command -v dotnet)\")\")}\" real\n"
          "mkdir -p dotnet/sdk dotnet/packs/Microsoft.NETCore.App.Ref dotnet/shared/Microsoft.NETCore.App\n"
          "ln -s \"$PWD/real/dotnet\" \"$PWD/real/host\" dotnet\n"
          "ln -s \"$PWD\"/real/shared/Microsoft.NETCore.App/10.* dotnet/shared/Microsoft.NETCore.App\n"
          "ln -s \"$PWD\"/real/sdk/10.* dotnet/sdk");
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
    OK(plait_set_text_option(rt, PLAIT_TEXT_DOTNET_FOLDER, path_of("dotnet")));
}

CASE(several_sdks) {
    link_dotnet();
    shell("cd dotnet; mkdir sdk/10.0.999 shared/Microsoft.NETCore.App/11.0.0\n"
          "for sdk in 10.0.998 10.0.999-rc.1 11.0.100-preview.1; do\n"
          "  mkdir -p sdk/$sdk/Roslyn/bincore; touch sdk/$sdk/Roslyn/bincore/csc.dll\n"
          "done\n"
          "for pack in 10.0.999/ref/net10.0 11.0.0-preview.1/ref/net11.0; do\n"
          "  mkdir -p packs/Microsoft.NETCore.App.Ref/$pack\n"
          "  touch packs/Microsoft.NETCore.App.Ref/$pack/System.Runtime.dll\n"
          "done");

    const char *source = "using System.Linq;\n"
                         "static class Sums {\n"
                         "    static int Of() => new[] { 1, 2, 3 }.Sum();\n"
                         "}";
    load("Sums.cs", source);
    CHECK(plait_as_int(result_of("Sums.Of", NULL, 0)) == 6);

    shell("ln -s \"$PWD\"/real/packs/Microsoft.NETCore.App.Ref/10.* dotnet/packs/Microsoft.NETCore.App.Ref");
    load("Which.cs", WHICH);
    CHECK(plait_as_int(result_of("Sums.Of", NULL, 0)) == 6);
}

CASE(the_compiler_inherits_no_descriptor) {
    const int low = open("/dev/null", O_RDONLY);
    const int high = fcntl(low, F_DUPFD, 700);
    char wrapper[1024];
    CHECK(low > 2 && high >= 700);

    link_dotnet();
    snprintf(wrapper, sizeof wrapper,
             "#!/bin/sh\n"
             "here=$(dirname \"$0\")/..\n"
             "for number in 1 %d %d; do [ -e /dev/fd/$number ] && echo $number >> \"$here/open\"; done\n"
             "exec \"$here/real/dotnet\" \"$@\"\n",
             low, high);

    CHECK(!remove(path_of("dotnet/dotnet")));
    write_file("dotnet/dotnet", wrapper);
    CHECK(!chmod(path_of("dotnet/dotnet"), 0755));

    load("Which.cs", WHICH);
    shell("[ \"$(cat open)\" = 1 ]");
    CHECK(fcntl(low, F_GETFD) == 0);
    CHECK(fcntl(high, F_GETFD) == 0);
}
