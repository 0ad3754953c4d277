/* The state of one game, and random picks of what is in it. */
#ifndef GAME_H
#define GAME_H

#include "dice.h"
#include "rules.h"
#include "scripts.h"

enum { SCRIPTS_PER_LANGUAGE = 3, MOST_MOVES = 32 };

/* The languages that the command line has chosen. C# is first, if it is among them. */
static const Language *languages[COUNT(LANGUAGES)];
static size_t language_count;

static bool has_csharp(void) {
    return !strcmp(languages[0]->name, "csharp");
}

/* An instance that no move touches, and that therefore must run in every frame. */
typedef struct {
    /* Empty if it could not be attached. */
    char script[16];
    /* How many frames had ended when it was attached, and how many more it may have come too late for. */
    int frames_before, frames_in_doubt;
} Witness;

/* One game, from plait_new to plait_free. A turn is one move from outside, with the moves nested in it. */
static struct {
    /* Each game favours some moves and actions and lacks others, which reaches further than an even mix. */
    unsigned move_weights[MOST_MOVES], action_weights[ACTIONS];
    /* One in this many callbacks makes a move. */
    unsigned calm;
    int moves_in_this_turn, emits_in_this_turn;
    /* The entity that was picked last. */
    plait_entity entity;
    /* How many of the monkey's moves are under way, one inside another. */
    int depth;
    /* While this is set, callbacks make no moves. */
    bool at_rest;
    /* plait_free has been called, so the runtime is gone once the outermost move ends. */
    bool is_freed;
    /* A handler may run a frame as another is ending. */
    int frames_under_way;
    /* How many C# constructors are making moves, one inside another. */
    int constructors_under_way;
    /* How many versions of scripts have been written, late declarations made, and frames ended. */
    int version, declarations, frames;
    /* Handles that the monkey has been given. Some are stale or 0. */
    plait_callable functions[8];
    plait_task tasks[8];
    plait_subscription subscriptions[4];
    plait_type_id spot_type, prop_type;
    /* The entity, and the pair of entities, that were saved last. */
    char saved[4096], prefab[8192];
    Witness witnesses[MOST_WITNESSES];
    int witness_count;
} game;

/* ---- things to pick ---- */

/* Text that can be returned by value, since a nested move would overwrite a shared buffer. */
typedef struct {
    char text[64];
} Name;

static const Language *any_language(void) {
    return languages[roll(language_count)];
}

static Name script_of(const Language *language) {
    Name name;
    snprintf(name.text, sizeof name.text, "Ape%u_%s", roll(SCRIPTS_PER_LANGUAGE), language->extension);
    return name;
}

static Name any_script(void) {
    return one_in(30) ? (Name){"Nobody"} : script_of(any_language());
}

/* "FIRST.SECOND" */
static Name joined(Name first, const char *second) {
    strcat(first.text, ".");
    strcat(first.text, second);
    return first;
}

/* A nested move mostly goes for the entity of the move that it is inside, where it can do the most harm. */
static plait_entity any_entity(void) {
    if (game.depth <= 1 || one_in(4)) game.entity = one_in(40) ? PLAIT_NO_ENTITY : roll(ENTITIES);
    return game.entity;
}

static const char *any_field(void) {
    static const char *const fields[] = {"count",         "label",   "extra",  "nothing", "extra[0]",
                                         "spot.Steps[0]", "spot.At", "label[", "spot"};
    return ONE_OF(fields);
}

static const char *any_method(void) {
    return one_in(10) ? "Missing" : "Touch";
}

static plait_value any_spot(void) {
    static const Spot spots[] = {{{0, 0}, {0, SECOND_STEP}}, {{1, 2}, {3, SECOND_STEP}}};
    return plait_struct(game.spot_type, &ONE_OF(spots));
}

static plait_value any_value(void) {
    static plait_value items[2];
    static plait_entry entries[1];
    items[0] = plait_int(roll(100));
    items[1] = plait_callable_value(ONE_OF(game.functions));
    entries[0] = (plait_entry){plait_string("key"), plait_list(items, 1)};
    const plait_value values[] = {plait_nil(),
                                  plait_bool(true),
                                  items[0],
                                  plait_float(0.5),
                                  plait_string("text"),
                                  plait_vector((plait_vec3){1, 2, 3}),
                                  plait_list(items, 2),
                                  plait_map(entries, 1),
                                  items[1],
                                  any_spot()};
    return ONE_OF(values);
}

#endif
