/* The engine's objects, buffers and pending results, and the moves that use them. */
#ifndef MOVES_OBJECTS_H
#define MOVES_OBJECTS_H

#include "../callbacks.h"

enum { MOST_PROPS = 1 << 14, RECENT_PROPS = 4, CELLS = 4 };

/* No prop is used again within a game, so that one which is withdrawn must stay so. */
typedef struct {
    bool is_withdrawn;
    /* How many Plait has been given and has not released. */
    int references;
} Prop;

static Prop props[MOST_PROPS];
static size_t prop_count;
/* The one that pending results give. It is never withdrawn. */
static Prop promised;
static size_t buffers_in_use;
/* The results that the engine owes. Some are NULL. */
static plait_pending *owed[8];

static Prop *recent_prop(void) {
    if (prop_count < RECENT_PROPS || (prop_count < MOST_PROPS && one_in(3))) return &props[prop_count++];
    return &props[prop_count - 1 - roll(RECENT_PROPS)];
}

static void release_prop(void *owner) {
    Prop *prop = owner;
    CHECK(prop->references > 0);
    prop->references--;
    if (!game.is_freed) meddle(4);
}

HOST(give_a_prop) {
    Prop *prop = recent_prop();
    plait_value value = plait_nil();
    if (!prop->is_withdrawn) {
        prop->references++;
        if (!worked(plait_wrap_object(rt, game.prop_type, prop, release_prop, prop, &value))) return;
    }
    plait_return(context, value);
}

HOST(use_a_prop) {
    const Prop *prop = plait_as_object(args[0]);
    CHECK(prop && !prop->is_withdrawn && prop->references > 0 && plait_is_a(args[0], game.prop_type));

    void *owner;
    if (worked(plait_describe_object(rt, args[0], NULL, NULL, &owner))) CHECK(owner == prop);
    meddle(game.calm);
}

static void release_cells(void *cells) {
    buffers_in_use--;
    free(cells);
}

/* These are on the heap, so that valgrind sees a use after their release. */
HOST(give_cells) {
    float *cells = calloc(CELLS, sizeof *cells);
    plait_value value;
    buffers_in_use++;
    if (worked(plait_wrap_buffer(rt, "f32", cells, CELLS, false, release_cells, cells, &value)))
        plait_return(context, value);
}

/* Gives it a prop, a wrong result or a failure. */
static void settle(plait_pending *pending) {
    if (!pending) return;
    if (one_in(4)) {
        plait_fail(pending, "refused");
    } else if (one_in(4)) {
        plait_complete(pending, plait_int(1));
    } else {
        promised.references++;
        plait_complete_object(pending, game.prop_type, &promised, release_prop, &promised);
    }
}

static void owe(plait_pending *pending) {
    plait_pending **place = &ONE_OF(owed);
    plait_pending *earlier = *place;
    *place = pending;
    settle(earlier);
}

HOST(promise_a_prop) {
    owe(plait_return_pending(rt, context));
}

static void use_objects(void) {
    if (one_in(2)) {
        owe(NULL);
    } else if (one_in(2)) {
        worked(plait_collect(rt, has_csharp() || one_in(2) ? 100 : PLAIT_COLLECT_ALL));
    } else {
        Prop *prop = recent_prop();
        if (worked(plait_withdraw(rt, prop))) prop->is_withdrawn = true;
    }
}

/* After plait_free: every reference has been released exactly once, and what is owed can still be settled. */
static void check_the_objects(void) {
    for (size_t i = 0; i < COUNT(owed); i++)
        settle(owed[i]);
    for (size_t i = 0; i < prop_count; i++)
        CHECK(props[i].references == 0);
    CHECK(promised.references == 0 && buffers_in_use == 0);

    memset(owed, 0, sizeof owed);
    memset(props, 0, sizeof props);
    prop_count = 0;
}

#endif
