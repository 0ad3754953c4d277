/* Starting and ending Mono and .NET, and what they share with the engine. The argument is a folder with
 * Expect.dll. */
#include "engine.h"

#include <setjmp.h>
#include <signal.h>

#define NOTHING "class Nothing { }"

static plait_status load_prebuilt(void) {
    return plait_load(rt, text_of("%s/Expect.dll", argument));
}

static void start_over(void) {
    renew_runtime();
    lift_time_limit();
}

CASE(choosing_and_shutting_down) {
    const bool mono = on_mono();
    const plait_csharp_runtime ours = mono ? PLAIT_CSHARP_MONO : PLAIT_CSHARP_CORECLR;
    const plait_csharp_runtime other = mono ? PLAIT_CSHARP_CORECLR : PLAIT_CSHARP_MONO;
    setenv("PLAIT_CSHARP", "java", 1);
    FAILS(try_load("A.cs", NOTHING), PLAIT_ERR_ARGUMENT, "PLAIT_CSHARP must be mono or coreclr");

    unsetenv("PLAIT_CSHARP");
    write_file("dotnet/shared/Microsoft.NETCore.App/8.0.1/file", "");
    OK(plait_set_text_option(rt, PLAIT_TEXT_DOTNET_FOLDER, path_of("dotnet")));
    FAILS(try_load("A.cs", NOTHING), PLAIT_ERR_UNAVAILABLE, "version 8.0.1 is too old");

    OK(plait_set_text_option(rt, PLAIT_TEXT_MONO_FOLDER, path_of("mono")));
    FAILS(try_load("A.cs", NOTHING), PLAIT_ERR_UNAVAILABLE, "C# needs Mono or .NET");
    const char *message = plait_last_error(rt)->message;
    CHECK(strstr(message, "install"));
    CHECK(strstr(message, path_of("mono")));
    CHECK(strstr(message, path_of("dotnet")));
    frames(1);

    /* The engine's choice goes before the environment's. */
    start_over();
    setenv("PLAIT_CSHARP", mono ? "coreclr" : "mono", 1);
    OK(plait_set_option(rt, PLAIT_OPTION_CSHARP_RUNTIME, ours));
    load("Which.cs",
         mono ? "class Which { static bool IsRight() => System.Type.GetType(\"Mono.Runtime\") != null; }"
              : "record Which { static bool IsRight() => (int[])[1, 2] is [_, 2]; }");
    CHECK(plait_as_bool(result_of("Which.IsRight", NULL, 0)));
    CHECK(plait_shutdown() == PLAIT_ERR_BUSY);

    start_over();
    OK(plait_set_option(rt, PLAIT_OPTION_CSHARP_RUNTIME, other));
    FAILS(try_load("A.cs", NOTHING), PLAIT_ERR_UNAVAILABLE, "already runs C# on");

    start_over();
    OK(plait_shutdown());
    FAILS(try_load("A.cs", NOTHING), PLAIT_ERR_UNAVAILABLE, "has been shut down");
}

/* Run by `shipping`, from a game's folder that has a runtime and no compiler. */
UNLISTED_CASE(shipped) {
    lift_time_limit();
    OK(load_prebuilt());
    PASSES("Expect.Collect");
    PASSES("Expect.TheClassLibrary");

    for (char *line = strtok(read_file("/proc/self/maps", NULL), "\n"); line; line = strtok(NULL, "\n")) {
        if (strstr(line, "libmono") || strstr(line, "mscorlib") || strstr(line, "libcoreclr"))
            CHECK(strstr(line, argument));
    }

    /* Mono would borrow the compiler of an installed copy. */
    if (!on_mono()) FAILS(try_load("A.cs", NOTHING), PLAIT_ERR_UNAVAILABLE, "load a prebuilt .dll");
}

/* ---- signals ---- */

static sigjmp_buf recovery;
static volatile sig_atomic_t crashes[2];

static void first_handler(int signal) {
    crashes[0]++;
    siglongjmp(recovery, 1);
}

static void second_handler(int signal, siginfo_t *info, void *context) {
    crashes[1]++;
    siglongjmp(recovery, 1);
}

static void crash(void) {
    static int *volatile nowhere;
    /* The handlers jump back to here. */
    if (!sigsetjmp(recovery, 1)) *nowhere = 1;
}

static void fault_in_scripts(plait_entity entity) {
    FAILS(plait_call(rt, "Faults.Null", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "NullReferenceException");
    FAILS(plait_call(rt, "Faults.Divide", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "DivideByZeroException");
    OK(plait_attach(rt, entity, "Faults"));
    frames(1);
    REPORTED(PLAIT_ERR_SCRIPT, "NullReferenceException");
}

static bool is_installed(int number, void (*handler)(void)) {
    struct sigaction action;
    CHECK(!sigaction(number, NULL, &action));
    return (void (*)(void))action.sa_handler == handler;
}

CASE(the_engines_crash_handler) {
    const struct sigaction first = {.sa_handler = first_handler};
    const struct sigaction second = {.sa_sigaction = second_handler, .sa_flags = SA_SIGINFO};
    CHECK(!sigaction(SIGSEGV, &first, NULL));
    CHECK(!sigaction(SIGINT, &first, NULL));

    lift_time_limit();
    load("Faults.cs", "public class Faults : Plait.Entity {\n"
                      "    public static int[] none;\n"
                      "    public static int zero;\n"
                      "    static int Null() => none.Length;\n"
                      "    static int Divide() => 1 / zero;\n"
                      "    void OnUpdate() => zero = none[0];\n"
                      "}");

    fault_in_scripts(1);
    crash();
    CHECK(crashes[0] == 1);
    CHECK(is_installed(SIGINT, (void (*)(void))first_handler));

    CHECK(!sigaction(SIGSEGV, &second, NULL));
    CHECK(!sigaction(SIGFPE, &second, NULL));
    fault_in_scripts(2);
    crash();
    crash();
    CHECK(crashes[0] == 1 && crashes[1] == 2);

    free_runtime();
    OK(plait_shutdown());
    CHECK(is_installed(SIGSEGV, (void (*)(void))second_handler));
}

/* ---- internal calls ---- */

typedef struct {
    plait_vec3 origin;
    double length;
} Ray;

static int32_t twice_int(int32_t number) {
    return 2 * number;
}

static double twice_double(double number) {
    return 2 * number;
}

static void cast(Ray *ray, plait_vec3 way, plait_vec3 *end) {
    *end = ray->origin;
    end->z += way.z * (float)ray->length;
    ray->length = 0;
}

static plait_mono_string *shout(plait_mono_string *string) {
    char cut[6], text[32];
    size_t length = plait_mono_string_to_utf8(string, text, sizeof text);
    CHECK(plait_mono_string_to_utf8(string, NULL, 0) == length);
    CHECK(plait_mono_string_to_utf8(string, cut, sizeof cut) == length);
    CHECK(!strcmp(cut, string ? "你" : ""));
    text[length] = '!';
    return plait_mono_string_from_utf8(text, length + 1);
}

CASE(internal_calls) {
    FAILS(plait_mono_add_internal_call(rt, "Twice", (plait_internal_call)twice_int), PLAIT_ERR_ARGUMENT,
          "Namespace.Class::Method");
    FAILS(plait_mono_add_internal_call(rt, "Old.Native::Twice", NULL), PLAIT_ERR_ARGUMENT,
          "the function is NULL");
    CHECK(!plait_mono_string_from_utf8("early", 5));

    if (!on_mono()) {
        FAILS(plait_mono_add_internal_call(rt, "Old.Native::Shout", (plait_internal_call)shout),
              PLAIT_ERR_UNAVAILABLE, "Mono's alone");
        open_scripts("Native.cs");
        FAILS(plait_call(rt, "Externs.Calls", NULL, 0, NULL), PLAIT_ERR_SCRIPT,
              "Old.Native::Twice is an internal call");
    } else {
        OK(plait_mono_add_internal_call(rt, "Old.Native::Twice(int)", (plait_internal_call)twice_int));
        OK(plait_mono_add_internal_call(rt, "Old.Native::Twice(double)", (plait_internal_call)twice_double));
        OK(plait_mono_add_internal_call(rt, "Old.Native::Cast", (plait_internal_call)cast));
        open_scripts("Native.cs");
        OK(plait_mono_add_internal_call(rt, "Old.Native::Shout", (plait_internal_call)shout));
        OK(plait_mono_add_internal_call(rt, "Old.Native::Relocate", (plait_internal_call)relocate));
        PASSES("Externs.Calls");
        FAILS(plait_call(rt, "Externs.Forgotten", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "MissingMethodException");
    }

    PASSES("Externs.Imports");
}
