/* Moves that run frames and phases, and change which instances take part in them. */
#ifndef MOVES_FRAMES_H
#define MOVES_FRAMES_H

#include "../callbacks.h"

static void run_a_frame(void) {
    game.frames_under_way++;
    /* No task spins, so the budget is never used up, and every ready task runs. Their order still depends on
     * the time that each has taken, so a failure may need a few runs of its seed to show again. */
    const plait_status status = plait_update(rt, DT, 10000000);
    game.frames_under_way--;
    if (worked(status)) game.frames++;
}

static void attach(void) {
    const Name script = any_script();
    const plait_entity entity = any_entity();
    worked(plait_attach(rt, entity, script.text));
}

static void detach(void) {
    if (one_in(2)) {
        worked(plait_detach(rt, any_entity(), NULL));
    } else {
        const Name script = any_script();
        worked(plait_detach(rt, any_entity(), script.text));
    }
}

static void attach_a_witness(void) {
    if (game.witness_count == MOST_WITNESSES) return;
    const plait_entity entity = FIRST_WITNESS + game.witness_count;
    Witness *witness = &game.witnesses[game.witness_count];
    game.witness_count++;
    witness->frames_before = game.frames;
    witness->frames_in_doubt = game.frames_under_way;

    char script[sizeof witness->script];
    snprintf(script, sizeof script, "Witness_%s", any_language()->extension);
    const plait_status status = plait_attach(rt, entity, script);
    if (!worked(status)) return;

    /* Handlers may have run frames inside that call. */
    witness->frames_in_doubt += game.frames - witness->frames_before;
    strcpy(witness->script, script);
}

static void run_a_phase(void) {
    const plait_value spots[] = {any_spot(), any_spot(), any_spot()};
    const plait_entity entities[] = {any_entity(), roll(ENTITIES), roll(ENTITIES)};
    const char *callback = one_in(10) ? "Missing" : "OnPhase";
    switch (roll(3)) {
    case 0:
        worked(plait_run_phase(rt, callback, spots, 1));
        break;
    case 1:
        worked(plait_run_phase_on(rt, entities[0], callback, spots, 1));
        break;
    default:
        worked(plait_run_batch(rt, callback, entities, COUNT(entities), spots, 1));
    }
}

static void switch_or_revive(void) {
    const Name name = any_script();
    const char *script = one_in(2) ? name.text : NULL;
    const plait_entity entity = any_entity();
    plait_instance_state state;
    switch (roll(6)) {
    case 0:
        worked(plait_set_order(rt, name.text, (int32_t)roll(3) - 1));
        break;
    case 1:
        if (worked(plait_get_instance_state(rt, entity, script, &state)))
            CHECK(state <= PLAIT_INSTANCE_ENABLED);
        break;
    case 2:
        worked(plait_revive(rt, entity, script));
        break;
    default:
        worked(plait_set_enabled(rt, entity, script, roll(3)));
    }
}

#endif
