/* A small engine whose whole state is one struct, and a random game on it in all three languages.
 *
 * The scripts draw what they do from the engine's dice, and tell it what they see. All of that goes into a
 * hash, the trace, so two runs can be compared without the checksum that is under test. */
#ifndef GAME_H
#define GAME_H

#include "harness.h"
#include "rollback.h"

enum { MOST_ACTORS = 24, FIRST_ACTORS = 9, PROPS = 4 };

/* So little that tasks are preempted, and that some get no turn in a frame. */
enum { BUDGET_US = 120, STEP_FUEL = 400 };

typedef struct {
    double heat;
} Body;

typedef struct {
    uint64_t dice, trace;
    uint32_t frame;
    /* Entities count from 1. One that has been destroyed is used again. */
    bool is_alive[MOST_ACTORS + 1];
    Body bodies[MOST_ACTORS + 1];
    /* How often each thing has happened, so that a test can tell that it has tested it. */
    uint32_t spawns, deaths, faults, runaways, preemptions;
} Game;

static Game game;
/* AddressSanitizer cannot share a process with Mono or .NET. */
#ifdef __SANITIZE_ADDRESS__
static const char *const ACTORS[] = {"Mage", "Rogue"};
#else
static const char *const ACTORS[] = {"Knight", "Mage", "Rogue"};
#endif
static char props[PROPS];
static plait_type_id prop_type;

/* While this is set, the scripts' world may be anything, and so any call may fail but for a bug in Plait. */
static bool is_spoilt;

static bool is_a_bug(const plait_error *error) {
    return error->status == PLAIT_ERR_INTERNAL || strstr(error->message, "internal error");
}

#define DO(call) CHECK((call) == PLAIT_OK || (is_spoilt && !is_a_bug(plait_last_error(rt))))

/* SplitMix64's finish. */
static uint64_t mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

static uint32_t roll(uint32_t sides) {
    game.dice += 0x9e3779b97f4a7c15;
    return (uint32_t)(mix(game.dice) % sides);
}

static void trace(uint64_t bits) {
    game.trace = mix(game.trace + bits + 1);
}

static plait_entity anyone(void) {
    return 1 + roll(MOST_ACTORS);
}

static void spawn_actor(void) {
    const plait_entity entity = anyone();
    const char *script = ACTORS[roll(COUNT(ACTORS))];
    if (game.is_alive[entity]) return;
    game.is_alive[entity] = true;
    game.bodies[entity].heat = 0;
    game.spawns++;
    DO(plait_attach(rt, entity, script));
}

/* ---- what scripts may use ---- */

HOST(roll_for_script) {
    const uint32_t sides = (uint32_t)plait_as_int(args[0]);
    plait_return(context, plait_int(sides > 0 ? roll(sides) : 0));
}

HOST(anyone_for_script) {
    plait_return(context, plait_entity_value(anyone()));
}

HOST(note) {
    plait_entity entity;
    plait_task task;
    OK(plait_get_caller(rt, &entity, NULL, &task));
    const plait_value value = args[0];
    if (getenv("GAME_TRACE"))
        printf("%u: entity %d, task %d: %.17g %s\n", game.frame, (int)entity, (int)task,
               plait_as_float(value), value.type == PLAIT_STRING ? plait_as_string(value) : "");

    trace(entity);
    trace(task);
    if (value.type != PLAIT_STRING) {
        trace(value.type == PLAIT_BOOL ? plait_as_bool(value) : value.payload[0]);
        return;
    }
    for (const char *c = plait_as_string(value); *c; c++)
        trace((unsigned char)*c);
}

HOST(spawn) {
    spawn_actor();
}

HOST(destroy) {
    const plait_entity entity = plait_as_entity(args[0]);
    if (entity > MOST_ACTORS || !game.is_alive[entity]) return;
    game.deaths++;
    DO(plait_detach(rt, entity, NULL));
    game.is_alive[entity] = false;
}

HOST(frame_number) {
    plait_return(context, plait_int(game.frame));
}

HOST(count_preemption) {
    game.preemptions++;
}

static plait_value wrap_prop(uint64_t number) {
    plait_value prop;
    OK(plait_wrap_object(rt, prop_type, &props[number], NULL, NULL, &prop));
    return prop;
}

HOST(any_prop) {
    plait_return(context, wrap_prop(roll(PROPS)));
}

HOST(number_of_prop) {
    plait_return(context, plait_int((char *)plait_as_object(args[0]) - props));
}

static bool save_prop(const char *type, plait_value prop, uint64_t *key, void *user) {
    *key = (uint64_t)((char *)plait_as_object(prop) - props);
    return true;
}

static bool load_prop(const char *type, uint64_t key, plait_value *prop, void *user) {
    if (key < PROPS) *prop = wrap_prop(key);
    return key < PROPS;
}

static void *get_body(plait_entity entity, void *user) {
    return entity <= MOST_ACTORS && game.is_alive[entity] ? &game.bodies[entity] : NULL;
}

static void count_fault(const plait_error *error, void *user) {
    const bool is_runaway = error->status == PLAIT_ERR_TIMEOUT;
    const bool is_meant =
        is_runaway || strstr(error->message, "on purpose") || (is_spoilt && !is_a_bug(error));
    if (!is_meant) record_error(error, user);
    CHECK(is_meant);
    game.faults++;
    game.runaways += is_runaway;
}

static void declare_the_engine(void) {
    const plait_field fields[] = {{"Heat", PLAIT_FIELD_F64, offsetof(Body, heat)}};
    OK(plait_bind_component(rt, "Body", fields, COUNT(fields), get_body, NULL));
    OK(plait_bind_class(rt, "Prop", NULL, &prop_type));
    OK(plait_bind(rt, "Prop:Number() -> int", number_of_prop, NULL));
    OK(plait_set_object_hooks(rt, save_prop, load_prop, NULL));
    OK(plait_bind_event(rt, "Game.Bell(int times)"));

    OK(plait_bind(rt, "Game.Roll(int sides) -> int", roll_for_script, NULL));
    OK(plait_bind(rt, "Game.Anyone() -> entity", anyone_for_script, NULL));
    OK(plait_bind(rt, "Game.AnyProp() -> Prop", any_prop, NULL));
    OK(plait_bind(rt, "Game.Note(any value)", note, NULL));
    OK(plait_bind(rt, "Game.Spawn()", spawn, NULL));
    OK(plait_bind(rt, "Game.Destroy(entity who)", destroy, NULL));
    OK(plait_bind(rt, "Game.Frame() -> int", frame_number, NULL));
    OK(plait_bind(rt, "Game.WasPreempted()", count_preemption, NULL));
}

/* ---- playing ---- */

/* A new deterministic runtime that has the scripts of this folder, and no entities. */
static void open_game(const char *folder) {
    renew_runtime();
    make_deterministic();
    OK(plait_set_option(rt, PLAIT_OPTION_STEP_FUEL, STEP_FUEL));
    OK(plait_set_error_handler(rt, count_fault, NULL));
    declare_the_engine();
    const plait_status loaded = plait_load(rt, folder);
    CHECK(loaded == (COUNT(ACTORS) == 3 ? PLAIT_OK : PLAIT_ERR_UNAVAILABLE));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 4));
}

static void begin_game(uint64_t seed) {
    memset(&game, 0, sizeof game);
    game.dice = seed;
    OK(plait_set_option(rt, PLAIT_OPTION_RANDOM_SEED, seed));
    while (game.spawns < FIRST_ACTORS)
        spawn_actor();
}

/* After a failure, this leaves both worlds in files. */
static inline void check_world(World wanted, uint64_t its_checksum) {
    const bool is_in_step = checksum() == its_checksum;
    if (!is_in_step) {
        const World found = save_world();
        fprintf(stderr, "frame %u differs: plait diff '%s'", game.frame,
                write_bytes("wanted.world", wanted.bytes, wanted.length));
        fprintf(stderr, " '%s'\n", write_bytes("found.world", found.bytes, found.length));
    }
    CHECK(is_in_step);
}

/* One thing that the engine does between frames. */
static void meddle(void) {
    const plait_entity entity = anyone();
    const plait_value number = plait_int(roll(100));
    switch (roll(8)) {
    case 0:
        spawn_actor();
        break;
    case 1:
        OK(plait_send(rt, entity, "OnPoke", &number, 1));
        break;
    case 2:
        OK(plait_emit(rt, "Game.Bell", &number, 1));
        break;
    case 3:
        OK(plait_set_enabled(rt, entity, NULL, roll(3) > 0));
        break;
    case 4:
        OK(plait_set_time_scale(rt, 0.5f * (float)(1 + roll(3))));
        break;
    default:
        DO(plait_revive(rt, entity, NULL));
    }
}

static void play_frame(void) {
    game.frame++;
    OK(plait_update(rt, 1.0f / 30, BUDGET_US));
    for (int i = 0; i < 4; i++)
        meddle();
    trace(game.faults);
    warnings[0] = 0;
}

#endif
