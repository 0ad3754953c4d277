/* A C# script that allocates without end is stopped at the memory limit. */
#include "guards.h"

static void open_memory(void) {
    open_scripts("Memory");
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 64 << 20));
}

static void runs_out(const char *script, const char *text) {
    faults(script, PLAIT_ERR_MEMORY, text);
    CHECK(resident_kib() < 1 << 20);
}

CASE(endless_allocation) {
    open_memory();
    EACH(script, "HoardsArrays", "HoardsObjects", "DoublesText", "OneHugeArray", "HoardsOnThread")
        runs_out(*script, "out of memory");
}

CASE(a_leak_is_blamed_and_garbage_is_not) {
    open_memory();
    plait_entity innocent = attach("MakesGarbage");
    runs_out("LeaksSlowly", "LeaksSlowly.kept");
    runs_out("LeaksLinks", "LeaksLinks.first");
    OK(plait_set_field(rt, innocent, "MakesGarbage", "size", plait_int(500000)));
    runs_out("LeaksSlowly", "LeaksSlowly.kept");
    OK(plait_set_field(rt, innocent, "MakesGarbage", "size", plait_int(5000)));

    /* What a static holds stays, and the others go on in a heap that is over the limit. */
    runs_out("LeaksIntoStatic", "out of memory");
    for (int i = 0; i < 1000; i++)
        next_frame();
    CHECK(int_field(innocent, "MakesGarbage", "frames") == frames_run);
}
