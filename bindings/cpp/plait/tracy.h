/* Shows Plait's zones in Tracy, for C and C++. Call plait_use_tracy once, outside any callback:
 *
 *   #include <plait/tracy.h>
 *   plait_use_tracy(runtime);
 *
 * Tracy's headers must be on your include path. Without TRACY_ENABLE, it does nothing.
 */
#ifndef PLAIT_TRACY_H
#define PLAIT_TRACY_H

#include <plait.h>
#include <tracy/TracyC.h>

#ifdef TRACY_ENABLE

static inline void plait_detail_tracy_begin(plait_zone *zone, void *user) {
    const uint32_t no_line = 0, usual_color = 0, collector_color = 0xc06040, reload_color = 0x60a050;
    const uint32_t color = zone->kind == PLAIT_ZONE_COLLECTOR ? collector_color
                           : zone->kind == PLAIT_ZONE_RELOAD  ? reload_color
                                                              : usual_color;
    /* Tracy copies these names, and so may go on sending them after the runtime is freed. */
    const uint64_t place =
        ___tracy_alloc_srcloc(no_line, zone->file, strlen(zone->file), zone->name, strlen(zone->name), color);
    const struct ___tracy_c_zone_context context = ___tracy_emit_zone_begin_alloc(place, 1);
    memcpy(zone->data, &context, sizeof context);
    (void)user;
}

static inline void plait_detail_tracy_end(plait_zone *zone, void *user) {
    struct ___tracy_c_zone_context context;
    memcpy(&context, zone->data, sizeof context);
    ___tracy_emit_zone_end(context);
    (void)user;
}

static inline plait_status plait_use_tracy(plait_runtime *runtime) {
    return plait_set_zone_handlers(runtime, plait_detail_tracy_begin, plait_detail_tracy_end, runtime);
}

#else

static inline plait_status plait_use_tracy(plait_runtime *runtime) {
    (void)runtime;
    return PLAIT_OK;
}

#endif

#endif /* PLAIT_TRACY_H */
