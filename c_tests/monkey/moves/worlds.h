/* Moves that take and restore snapshots, and save and load the world. */
#ifndef MOVES_WORLDS_H
#define MOVES_WORLDS_H

#include "objects.h"

/* What the rules know of the scripts, which must go back in time with them. */
typedef struct {
    bool has_died[MOST_LIVES];
    int64_t lives;
    int frames, witness_count;
    Witness witnesses[MOST_WITNESSES];
} Memories;

static struct {
    plait_snapshot *snapshot;
    Memories memories;
} moments[2];

static struct {
    void *bytes;
    size_t length;
    Memories memories;
    plait_callable function;
} saved_world;

static void remember(Memories *memories) {
    memcpy(memories->has_died, has_died, sizeof has_died);
    memcpy(memories->witnesses, game.witnesses, sizeof game.witnesses);
    memories->lives = lives;
    memories->frames = game.frames;
    memories->witness_count = game.witness_count;
}

static void recall(const Memories *memories) {
    memcpy(has_died, memories->has_died, sizeof has_died);
    memcpy(game.witnesses, memories->witnesses, sizeof game.witnesses);
    lives = memories->lives;
    game.frames = memories->frames;
    game.witness_count = memories->witness_count;
}

static bool save_a_prop(const char *type, plait_value object, uint64_t *key, void *user) {
    const Prop *prop = plait_as_object(object);
    if (strcmp(type, "Prop") || prop == &promised) return false;
    *key = (uint64_t)(prop - props);
    return true;
}

static bool load_a_prop(const char *type, uint64_t key, plait_value *object, void *user) {
    Prop *prop = &props[key];
    if (prop->is_withdrawn) return false;
    prop->references++;
    return worked(plait_wrap_object(rt, game.prop_type, prop, release_prop, prop, object));
}

/* From OnRestore: the load can no longer be refused, so callbacks may make moves again. */
HOST(restored) {
    game.at_rest = false;
}

static void save_the_world(void) {
    const void *bytes;
    size_t length;
    if (!worked(plait_save_world(rt, &bytes, &length))) return;
    saved_world.bytes = memcpy(realloc(saved_world.bytes, length), bytes, length);
    saved_world.length = length;
    saved_world.function = ONE_OF(game.functions);
    remember(&saved_world.memories);
}

static void load_the_world(void) {
    static Memories present;
    remember(&present);
    recall(&saved_world.memories);
    const size_t length = one_in(8) ? saved_world.length / 2 : saved_world.length;
    const plait_status status = plait_load_world(rt, saved_world.bytes, length);
    if (game.is_freed) return; /* by a move that was made from OnRestore */
    if (status != PLAIT_OK) {
        check_error(plait_last_error(rt));
        CHECK(!strstr(plait_last_error(rt)->message, "damaged"));
        recall(&present);
        return;
    }
    plait_callable function;
    if (worked(plait_loaded_function(rt, saved_world.function, &function))) hold(function);
}

static void use_the_world(void) {
    const unsigned which = roll(COUNT(moments));
    uint64_t sum;
    if (game.depth > 1) {
        CHECK(plait_snapshot_restore(rt, moments[which].snapshot) != PLAIT_OK);
        CHECK(plait_load_world(rt, saved_world.bytes, saved_world.length) != PLAIT_OK);
        return;
    }

    /* The first call does what was put off, so that no script runs between the next and the memories. */
    game.at_rest = true;
    worked(plait_set_object_hooks(rt, one_in(8) ? NULL : save_a_prop, load_a_prop, NULL));
    worked(plait_checksum(rt, &sum));
    switch (roll(8)) {
    case 0:
        save_the_world();
        break;
    case 1:
        load_the_world();
        break;
    case 2:
        plait_snapshot_free(moments[which].snapshot);
        moments[which].snapshot = NULL;
        break;
    case 3:
    case 4:
        if (worked(plait_snapshot_take(rt, &moments[which].snapshot))) remember(&moments[which].memories);
        break;
    default:
        if (worked(plait_snapshot_restore(rt, moments[which].snapshot))) recall(&moments[which].memories);
    }
    game.at_rest = false;
}

/* After plait_free. */
static void forget_the_worlds(void) {
    for (size_t i = 0; i < COUNT(moments); i++) {
        plait_snapshot_free(moments[i].snapshot);
        moments[i].snapshot = NULL;
    }
    free(saved_world.bytes);
    memset(&saved_world, 0, sizeof saved_world);
}

#endif
