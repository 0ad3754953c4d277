/* Seeded random calls of the whole C API: from outside, and from inside scripts' callbacks, handlers and
 * visitors. One such use of the API is a move.
 *
 * A new function of the API gets a move in moves/, which tests/project/monkey.rs checks. A new place where
 * scripts run gets a Game.Poke in scripts/.
 *
 * usage: monkey plays LANGUAGES:FIRST_SEED:SEEDS:TURNS. With MONKEY_TRACE set, it prints each move.
 */
#include "moves/calls.h"
#include "moves/editing.h"
#include "moves/files.h"
#include "moves/frames.h"
#include "moves/lua.h"
#include "moves/objects.h"
#include "moves/setup.h"
#include "moves/tools.h"
#include "moves/worlds.h"

#define MOVE(weight, function) {weight, function, #function}

static const struct {
    unsigned weight;
    void (*make)(void);
    const char *name;
} MOVES[] = {
    MOVE(12, run_a_frame),     MOVE(14, attach),          MOVE(8, detach),
    MOVE(1, attach_a_witness), MOVE(5, use_a_field),      MOVE(6, call_a_method),
    MOVE(6, send_a_message),   MOVE(3, call_a_function),  MOVE(6, use_a_handle),
    MOVE(6, use_a_task),       MOVE(4, inspect),          MOVE(4, save_or_restore),
    MOVE(6, change_files),     MOVE(1, declare),          MOVE(2, configure),
    MOVE(2, use_lua),          MOVE(1, use_the_process),  MOVE(6, run_a_phase),
    MOVE(5, switch_or_revive), MOVE(5, use_an_event),     MOVE(4, use_objects),
    MOVE(2, use_a_prefab),     MOVE(2, use_the_console),  MOVE(8, use_the_world),
    MOVE(2, use_the_profiler), MOVE(1, use_the_debugger),
};

static void make_a_move(void) {
    const unsigned index = weighted_roll(game.move_weights, COUNT(MOVES));
    game.moves_in_this_turn++;
    if (getenv("MONKEY_TRACE")) fprintf(stderr, "%*s%s\n", 2 * game.depth, "", MOVES[index].name);
    if (game.depth > 0) nested_moves++;

    game.depth++;
    if (game.depth > 1 && one_in(3000))
        free_the_runtime();
    else
        MOVES[index].make();
    game.depth--;
}

/* ---- a game ---- */

static void choose_weights(void) {
    static const unsigned factors[] = {0, 1, 1, 6};
    /* Recursion and leaks are slow, and two of them stop a script. */
    static const unsigned action_weights[ACTIONS] = {
        [ACTION_CARRY_ON] = 200,
        [ACTION_FAIL] = 8,
        [ACTION_RECURSE] = 1,
        [ACTION_SEND] = 8,
        [ACTION_CALL] = 8,
        [ACTION_START_A_TASK] = 8,
        [ACTION_HAND_OUT_A_FUNCTION] = 8,
        [ACTION_USE_A_COMPONENT] = 8,
        [ACTION_PRINT] = 8,
        [ACTION_LEAK] = 1,
        [ACTION_FLOOD] = 1,
        [ACTION_LISTEN] = 8,
        [ACTION_EMIT] = 4,
        [ACTION_SWITCH] = 4,
        [ACTION_HOLD_OBJECTS] = 8,
        [ACTION_USE_OBJECTS] = 8,
        [ACTION_WAIT_FOR_THE_ENGINE] = 8,
        [ACTION_QUERY] = 4,
    };

    _Static_assert(COUNT(MOVES) <= MOST_MOVES, "raise MOST_MOVES");
    for (size_t i = 0; i < COUNT(MOVES); i++)
        game.move_weights[i] = MOVES[i].weight * ONE_OF(factors);
    for (size_t i = 0; i < ACTIONS; i++)
        game.action_weights[i] = action_weights[i] * ONE_OF(factors);

    /* Without the first two moves, frames and attaches, and without scripts that carry on, nothing else would
     * happen. */
    game.move_weights[0] += MOVES[0].weight;
    game.move_weights[1] += MOVES[1].weight;
    game.action_weights[ACTION_CARRY_ON] += action_weights[ACTION_CARRY_ON] / 3;
    game.calm = 2 + roll(8);
}

static void declare_the_engine(void) {
    const plait_field fields[] = {{"Mass", PLAIT_FIELD_F32, offsetof(Body, mass)}};
    OK(plait_bind_component(rt, "Body", fields, COUNT(fields), get_body, NULL));
    OK(plait_set_component_lister(rt, "Body", list_bodies, NULL));
    OK(plait_bind(rt, "Game.Poke() -> int", poke, NULL));
    OK(plait_bind(rt, "Game.Toss() -> bool", toss, NULL));
    OK(plait_bind(rt, "Game.Finalize()", finalize, NULL));
    OK(plait_bind(rt, "Game.Anyone() -> entity", anyone, NULL));
    OK(plait_bind(rt, "Game.Keep(function f)", keep, NULL));
    OK(plait_bind(rt, "Game.Born() -> int", born, NULL));
    OK(plait_bind(rt, "Game.Alive(int life)", alive, NULL));
    OK(plait_bind(rt, "Game.Construct() -> int", construct, NULL));
    OK(plait_bind(rt, "Game.Reached(int life)", reached, NULL));
    OK(plait_bind(rt, "Game.Died(int life)", died, NULL));
    OK(plait_bind(rt, "Game.Restored()", restored, NULL));

    const plait_member members[] = {{"At", "vec2", offsetof(Spot, at)},
                                    {"Steps", "i32[2]", offsetof(Spot, steps)}};
    OK(plait_bind_struct(rt, "Spot", members, COUNT(members), sizeof(Spot), &game.spot_type));
    OK(plait_bind_event(rt, "Game.Rang(Spot spot)"));
    OK(plait_bind_class(rt, "Prop", NULL, &game.prop_type));
    OK(plait_bind(rt, "Prop:Use()", use_a_prop, NULL));
    OK(plait_bind(rt, "Game.Take() -> Prop?", give_a_prop, NULL));
    OK(plait_bind(rt, "Game.Cells() -> buffer<f32>", give_cells, NULL));
    OK(plait_bind(rt, "Game.Promise() -> pending<Prop>", promise_a_prop, NULL));
}

static void write_first_scripts(const Language *language) {
    if (language->module) write_script(language, module_of(language), false);
    for (int number = 0; number < SCRIPTS_PER_LANGUAGE; number++) {
        Name name;
        snprintf(name.text, sizeof name.text, "Ape%d_%s", number, language->extension);
        write_script(language, name, false);
    }
}

static void begin_a_game(void) {
    memset(&game, 0, sizeof game);
    choose_weights();
    lives = 0;
    game.at_rest = true;

    const plait_config counted = {sizeof counted, allocate, deallocate, NULL};
    rt = one_in(2) ? plait_new() : plait_new_with(&counted);
    OK(plait_set_error_handler(rt, on_error, NULL));
    OK(plait_set_log_handler(rt, on_log, NULL));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 100000));
    OK(plait_set_option(rt, PLAIT_OPTION_DETERMINISTIC, one_in(3)));

    /* For C# the limit is on the whole process, the compiler's leavings included. */
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, has_csharp() ? 96 << 20 : 2 << 20));
    declare_the_engine();

    for (size_t i = 0; i < language_count; i++) {
        const Language *language = languages[i];
        write_first_scripts(language);
        /* The witness has no file, so that no change to the files reaches it. */
        const char *name = text_of("Witness_%s.%s", language->extension, language->extension);
        OK(plait_load_source(rt, name, language->witness, strlen(language->witness)));
    }

    /* An earlier game may have left these. */
    remove(path_of(".plaitignore"));
    remove(path_of(".plaitlibraries"));
    OK(plait_load(rt, path_of("")));
    game.at_rest = false;
}

/* No witness has been detached or disabled, or has missed a frame. */
static void check_the_witnesses(void) {
    game.at_rest = true;
    for (int i = 0; i < game.witness_count; i++) {
        const Witness *witness = &game.witnesses[i];
        if (!witness->script[0]) continue;

        const int64_t ticks = int_field(FIRST_WITNESS + i, witness->script, "ticks");
        const int64_t most = game.frames - witness->frames_before;
        CHECK(ticks <= most && ticks >= most - witness->frames_in_doubt);
    }

    game.at_rest = false;
}

static void play(int turns) {
    begin_a_game();
    for (int turn = 1; turn <= turns && !game.is_freed; turn++) {
        game.moves_in_this_turn = 0;
        game.emits_in_this_turn = 0;
        has_meddled_in_an_allocation = false;
        make_a_move();
        if (turn % 50 == 0 && !game.is_freed) check_the_witnesses();
    }

    if (!game.is_freed) {
        game.depth++;
        free_the_runtime();
    }
    rt = NULL;
    end_editor();
    CHECK(open_zones == 0);
    check_the_objects();
    forget_the_worlds();
    CHECK(bytes_allocated == 0);
}

CASE(plays) {
    char names[64];
    int first_seed, seeds, turns;
    CHECK(sscanf(argument, "%63[^:]:%d:%d:%d", names, &first_seed, &seeds, &turns) == 4);

    for (size_t i = 0; i < COUNT(LANGUAGES); i++) {
        if (!strstr(names, LANGUAGES[i].name)) continue;
        languages[language_count] = &LANGUAGES[i];
        language_count++;
    }

    plait_free(rt);
    for (int seed = first_seed; seed < first_seed + seeds; seed++) {
        fprintf(stderr, "seed %d\n", seed);
        seed_the_dice(seed);
        play(turns);
    }

    printf("%ld calls worked, %ld moves were nested, %ld faults, %ld stops in the debugger\n", successes,
           nested_moves, faults, editor_stops);
    /* A monkey whose every call is refused tests nothing. */
    CHECK(successes > (long)seeds * turns / 4);
    CHECK(nested_moves > (long)seeds * turns / 50);
    CHECK(faults > 0);
}
