/* plait/tracy.h, against Tracy's own header. The three functions of Tracy's library that it calls are here,
 * and print what they are given. */
#include "harness.h"

#define TRACY_ENABLE
#include <plait/tracy.h>

static uint32_t zones_begun;

uint64_t ___tracy_alloc_srcloc(uint32_t line, const char *source, size_t source_length, const char *function,
                               size_t function_length, uint32_t color) {
    return (uintptr_t)text_of("%.*s in '%.*s'", (int)function_length, function, (int)source_length, source);
}

TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t place, int32_t is_active) {
    const TracyCZoneCtx context = {.id = ++zones_begun, .active = is_active};
    record_output(PLAIT_LOG_INFO, text_of("%u: %s", context.id, (const char *)(uintptr_t)place), NULL);
    return context;
}

void ___tracy_emit_zone_end(TracyCZoneCtx context) {
    CHECK(context.active);
    record_output(PLAIT_LOG_INFO, text_of("end of %u", context.id), NULL);
}

CASE(each_zone_reaches_tracy) {
    load("Idle.lua", "return { Poke = function() plait.call(2, 'Rest') end, Rest = function() end }");
    OK(plait_attach(rt, 1, "Idle"));
    OK(plait_attach(rt, 2, "Idle"));
    OK(plait_lua_run(rt, "quiet", "collectgarbage('stop')", strlen("collectgarbage('stop')"), NULL));
    frames(1);

    OK(plait_use_tracy(rt));
    OK(plait_call_method(rt, 1, "Poke", NULL, 0, NULL));
    PRINTED("1: Idle.Poke in 'Idle.lua'\n2: Idle.Rest in 'Idle.lua'\nend of 2\nend of 1\n");
}
