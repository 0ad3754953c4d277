/* PLAIT_OPTION_CSHARP_DEBUG, as far as it can be checked with no debugger. `symbols` checks the PDB. */
#include "harness.h"

#include <signal.h>

enum { LIMIT_MS = 200, STOP_MS = 3 * LIMIT_MS };

static const char *const DOOR =
    "using System.Reflection;\n"
    "using Mark = System.Diagnostics.DebuggableAttribute;\n"
    "public class Door : Plait.Entity {\n"
    "    static Assembly Own => typeof(Door).Assembly;\n"
    "    static bool IsOptimized() => Own.GetCustomAttribute<Mark>()?.IsJITOptimizerDisabled != true;\n"
    "    public static void Fail() => throw new System.Exception(\"jammed\");\n"
    "    public static void Spin() { while (true) { } }\n"
    "    public static unsafe int Wait(long flag) {\n"
    "        int *stage = (int *)flag;\n"
    "        System.Threading.Volatile.Write(ref *stage, 1);\n"
    "        while (System.Threading.Volatile.Read(ref *stage) != 2) { }\n"
    "        return \"done\".ToUpper().Length;\n"
    "    }\n"
    "}\n";

CASE(code_is_unoptimized_only_with_the_option) {
    load("Door.cs", DOOR);
    CHECK(plait_as_bool(result_of("Door.IsOptimized", NULL, 0)));

    renew_runtime();
    OK(plait_set_option(rt, PLAIT_OPTION_CSHARP_DEBUG, 1));
    load("Door.cs", DOOR);
    CHECK(!plait_as_bool(result_of("Door.IsOptimized", NULL, 0)));
    FAILS(plait_call(rt, "Door.Fail", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "jammed");
    CHECK(plait_last_error(rt)->line == 6);
}

/* The script sets it to 1, and goes on once it is 2. */
static volatile int stage;

static void stand_still(int signal_number) {
    sleep_ms(STOP_MS);
    stage = 2;
}

/* A debugger stops the threads that run C#, and lets the watchdog go on. */
static void *stop_game_thread(void *game_thread) {
    while (stage != 1)
        sleep_ms(1);
    CHECK(!pthread_kill(*(pthread_t *)game_thread, SIGUSR1));
    return NULL;
}

CASE(a_stop_is_no_timeout_and_a_runaway_still_is) {
    OK(plait_set_option(rt, PLAIT_OPTION_CSHARP_DEBUG, 1));
    load("Door.cs", DOOR);
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, LIMIT_MS));

    pthread_t game_thread = pthread_self(), stopper;
    signal(SIGUSR1, stand_still);
    CHECK(!pthread_create(&stopper, NULL, stop_game_thread, &game_thread));
    const plait_value flag = plait_int((int64_t)(intptr_t)&stage);
    CHECK(plait_as_int(result_of("Door.Wait", &flag, 1)) == 4);
    pthread_join(stopper, NULL);

    FAILS(plait_call(rt, "Door.Spin", NULL, 0, NULL), PLAIT_ERR_TIMEOUT, "time limit");
}
