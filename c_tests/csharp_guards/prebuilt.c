/* An assembly that Plait has not compiled gets the same guards. */
#include "guards.h"

/* The argument is the assembly. */
CASE(a_prebuilt_assembly_is_guarded) {
    const struct {
        const char *function;
        plait_status status;
        const char *text;
    } faults[] = {{"Prebuilt.Dive", PLAIT_ERR_SCRIPT, "stack overflow"},
                  {"Prebuilt.Walk", PLAIT_ERR_SCRIPT, "stack overflow"},
                  {"Prebuilt.Hoard", PLAIT_ERR_MEMORY, "out of memory"},
                  {"Prebuilt.Exit", PLAIT_ERR_SCRIPT, "Environment.Exit"},
                  {"Prebuilt.Spin", PLAIT_ERR_TIMEOUT, "time limit"}};

    OK(plait_load(rt, argument));
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 64 << 20));
    for (size_t i = 0; i < COUNT(faults); i++) {
        OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS,
                           faults[i].status == PLAIT_ERR_TIMEOUT ? 150 : PATIENCE_MS));
        FAILS(plait_call(rt, faults[i].function, NULL, 0, NULL), faults[i].status, faults[i].text);
        check_last_place();
    }
}
