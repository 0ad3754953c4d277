/* Moves that use the profiler, zones and the debugger. */
#ifndef MOVES_TOOLS_H
#define MOVES_TOOLS_H

#include "../callbacks.h"
#include "../editor.h"

static uint64_t open_zones;

static void begin_a_zone(plait_zone *zone, void *user) {
    CHECK(zone->name[0] && zone->kind <= PLAIT_ZONE_RELOAD);
    zone->data[3] = ++open_zones;
}

static void end_a_zone(plait_zone *zone, void *user) {
    CHECK(zone->data[3] == open_zones--);
    CHECK(plait_reload(rt) == PLAIT_ERR_BUSY);
}

/* What a profile has depends on the clock, so this rolls no dice. */
static void visit_a_function(const plait_profile_entry *entry, void *user) {
    CHECK(entry->name[0] && entry->own_nanoseconds <= entry->total_nanoseconds);
}

static void visit_memory(const plait_script_memory *memory, void *user) {
    CHECK(memory->name[0] && memory->bytes < 1 << 30);
    meddle(8);
}

static void use_the_profiler(void) {
    switch (roll(8)) {
    case 0:
        worked(plait_profile_stop(rt));
        break;
    case 1:
        worked(plait_list_profile(rt, visit_a_function, NULL));
        break;
    case 2:
        worked(plait_profile_save(rt, path_of("profile.json")));
        break;
    case 3: {
        const bool was_at_rest = game.at_rest;
        game.at_rest = true;
        worked(plait_profile_print(rt, 2));
        game.at_rest = was_at_rest;
        break;
    }
    case 4:
        worked(plait_list_memory(rt, visit_memory, NULL));
        break;
    case 5: {
        const bool is_on = !one_in(3);
        worked(plait_set_zone_handlers(rt, is_on ? begin_a_zone : NULL, is_on ? end_a_zone : NULL, NULL));
        break;
    }
    default:
        worked(plait_profile_start(rt, 10000));
    }
}

static bool stay_stopped(void *user) {
    CHECK(plait_update(rt, DT, 0) == PLAIT_ERR_BUSY);
    return true;
}

static void use_the_debugger(void) {
    /* A finalizer can make this move while the editor is being answered, and the port then stays as it is. */
    if (!worked(plait_set_option(rt, PLAIT_OPTION_DAP_PORT, 0))) return;
    end_editor();
    if (one_in(4)) return;

    const uint16_t port = free_port();
    if (!worked(plait_set_option(rt, PLAIT_OPTION_DAP_PORT, port))) return;
    worked(plait_set_stop_handler(rt, one_in(2) ? stay_stopped : NULL, NULL));
    start_editor(port);
    worked(plait_wait_for_debugger(rt, 100000));
}

#endif
