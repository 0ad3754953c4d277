/* Seeded random calls of the whole C API: from outside, and from inside scripts' callbacks, handlers and
 * visitors. One such use of the API is a move.
 *
 * A new function of the API gets a move here, which tests/project/monkey.rs checks. A new place where scripts
 * run gets a Game.Poke in scripts.h.
 *
 * usage: monkey plays LANGUAGES:FIRST_SEED:SEEDS:TURNS. With MONKEY_TRACE set, it prints each move.
 */
#include "game.h"

enum { MOST_DEPTH = 4, MOST_MOVES_IN_A_TURN = 100 };

/* Totals over all games. */
static long successes, nested_moves, faults;

static void make_a_move(void);
static void attach_a_witness(void);

/* Makes moves from inside a callback. The chance of each further one is one in `rarity`. */
static void meddle(unsigned rarity) {
    while (!game.at_rest && game.depth < MOST_DEPTH && game.moves_in_this_turn < MOST_MOVES_IN_A_TURN) {
        if (!one_in(rarity)) return;
        make_a_move();
    }
}

/* Checks the status of a call, and says whether the call worked and the runtime is still there. */
static bool worked(plait_status status) {
    if (game.is_freed) return false;
    if (status == PLAIT_OK) {
        successes++;
        return true;
    }
    CHECK(plait_last_error(rt)->status == status);
    CHECK(plait_status_name(status)[0]);
    check_error(plait_last_error(rt));
    return false;
}

static void read_results(plait_results results) {
    for (size_t i = 0; i < results.count; i++)
        read_through(results.values[i]);
}

/* ---- what Plait calls ---- */

HOST(poke) {
    const long moves_before = nested_moves;
    meddle(game.calm);

    /* A failure right after a move has the error handler run while that move's work is still put off. */
    const bool has_moved = nested_moves > moves_before;
    const bool fails = has_moved && one_in(3);
    const unsigned action = fails ? ACTION_FAIL : weighted_roll(game.action_weights, ACTIONS);
    plait_return(context, plait_int(game.at_rest ? ACTION_CARRY_ON : action));
}

HOST(finalize) {
    if (game.at_rest || !one_in(game.calm)) return;
    has_meddled_in_an_allocation = true;
    meddle(2);
}

HOST(anyone) {
    plait_return(context, plait_entity_value(roll(ENTITIES)));
}

/* Keeps a handle in place of a random one that was kept before. */
static void hold(plait_callable function) {
    plait_callable *place = &ONE_OF(game.functions);
    if (*place) worked(plait_release(rt, *place));
    *place = function;
}

HOST(keep) {
    const plait_callable function = plait_as_callable(args[0]);
    const plait_status status = plait_retain(rt, function);
    if (worked(status)) hold(function);
}

HOST(give_or_raise) {
    const plait_value text = plait_string("given");
    if (one_in(4))
        plait_raise(context, "refused");
    else
        plait_return_copy(context, &text);
}

static void on_error(const plait_error *error, void *user) {
    faults++;
    if (error->status == PLAIT_ERR_MEMORY) has_meddled_in_an_allocation = true;
    meddle(2);
    meddle(2);
    /* It might be given a slot that the call further out still has on its list. */
    if (!game.at_rest && one_in(2)) attach_a_witness();
    check_error(error);
    CHECK(!strstr(error->script, "Witness"));
}

static void on_log(plait_log_level level, const char *message, void *user) {
    meddle(3);
    CHECK(!strstr(message, "internal error"));
}

static void visit_script(const plait_script_info *script, void *user) {
    meddle(5);
    CHECK(script->name[0] && script->file[0]);
}

static void visit_field(const plait_field_info *field, void *user) {
    meddle(5);
    read_through(field->default_value);
    CHECK(field->name[0] && field->type[0]);
}

static void visit_task(const plait_task_info *task, void *user) {
    meddle(8);
    CHECK(task->task && task->name && task->state < PLAIT_TASK_DONE);
    ONE_OF(game.tasks) = task->task;
}

static bool read_from_disk(const char *path, plait_buffer *out, void *user) {
    char bytes[4096];
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    const size_t length = fread(bytes, 1, sizeof bytes, file);
    const bool is_a_file = !ferror(file);
    fclose(file);
    plait_buffer_append(out, bytes, length);
    return is_a_file;
}

/* ---- moves ---- */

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

static void use_a_field(void) {
    const bool sets = one_in(2);
    const char *field = any_field();
    plait_value value;
    if (sets) {
        /* Scripts add to their count, so it stays a number. */
        value = strcmp(field, "count") ? any_value() : plait_int(roll(100));
    }
    const Name script = any_script();
    const plait_entity entity = any_entity();

    if (sets) {
        worked(plait_set_field(rt, entity, script.text, field, value));
    } else {
        const plait_status status = plait_get_field(rt, entity, script.text, field, &value);
        if (worked(status)) read_through(value);
    }
}

static void call_a_method(void) {
    const plait_value value = any_value();
    const char *method = any_method();
    const plait_entity entity = any_entity();

    plait_results results;
    const plait_status status = plait_call_method(rt, entity, method, &value, 1, &results);
    if (worked(status)) read_results(results);
}

static void send_a_message(void) {
    const plait_value value = any_value();
    const bool is_for_all = one_in(4);
    const char *method = any_method();
    if (is_for_all)
        worked(plait_broadcast(rt, method, &value, 1));
    else
        worked(plait_send(rt, any_entity(), method, &value, 1));
}

static void call_a_function(void) {
    const plait_value number = plait_int(roll(1000));
    const Name function = joined(any_script(), "Echo");

    plait_results results;
    const plait_status status = plait_call(rt, function.text, &number, 1, &results);
    if (!worked(status)) return;
    CHECK(results.count == 1);
    CHECK(plait_as_int(results.values[0]) == plait_as_int(number));
}

static void use_a_handle(void) {
    const plait_value value = any_value();
    if (one_in(5)) {
        const Name name = joined(any_script(), "Echo");
        plait_callable function;
        const plait_status status = plait_resolve(rt, name.text, &function);
        if (worked(status)) hold(function);
    } else if (one_in(8)) {
        /* It stays on the list, as a stale handle. */
        worked(plait_release(rt, ONE_OF(game.functions)));
    } else {
        const size_t count = roll(2);
        plait_results results;
        const plait_status status = plait_invoke(rt, ONE_OF(game.functions), &value, count, &results);
        if (worked(status)) read_results(results);
    }
}

static void start_a_task(void) {
    const unsigned priority = roll(101);
    const Name function = joined(any_script(), "Errand");

    plait_task task;
    const plait_status status = plait_start(rt, function.text, NULL, 0, priority, &task);
    if (worked(status)) ONE_OF(game.tasks) = task;
}

static void use_a_task(void) {
    plait_task_state state;
    plait_task task = ONE_OF(game.tasks);
    switch (roll(7)) {
    case 0:
        worked(plait_task_pause(rt, task));
        break;
    case 1:
        worked(plait_task_resume(rt, task));
        break;
    case 2:
        worked(plait_task_stop(rt, task));
        break;
    case 3:
        worked(plait_task_set_priority(rt, task, roll(110)));
        break;
    case 4:
        worked(plait_task_get_state(rt, task, &state));
        break;
    case 5:
        worked(plait_list_tasks(rt, visit_task, NULL));
        break;
    default:
        start_a_task();
    }
}

static void inspect(void) {
    uint64_t bytes;
    switch (roll(4)) {
    case 0:
        worked(plait_list_scripts(rt, visit_script, NULL));
        break;
    case 1:
        worked(plait_list_attached(rt, any_entity(), visit_script, NULL));
        break;
    case 2:
        worked(plait_list_fields(rt, any_script().text, visit_field, NULL));
        break;
    default:
        worked(plait_get_memory(rt, roll(4), &bytes));
    }
}

static void save_or_restore(void) {
    plait_value json;
    if (one_in(2)) {
        /* A nested move may save another entity. */
        char copy[sizeof game.saved];
        strcpy(copy, game.saved);
        worked(plait_restore_entity(rt, any_entity(), copy, strlen(copy)));
    } else {
        const plait_status status = plait_save_entity(rt, any_entity(), &json);
        if (worked(status)) snprintf(game.saved, sizeof game.saved, "%s", plait_as_string(json));
    }
}

/* Writes a new version of a script, which may be broken, and gives its path. */
static const char *write_script(const Language *language, Name script, bool may_be_broken) {
    const char *extra = "";
    if (may_be_broken && one_in(8))
        extra = "@ broken";
    else if (one_in(2))
        extra = language->extra;

    game.version++;
    const char *source = text_of(language->source, script.text, game.version, extra);
    return write_file(joined(script, language->extension).text, source);
}

static void change_files(void) {
    const Language *language = any_language();
    /* Each change costs C# a compile. */
    if (!strcmp(language->name, "csharp") && !one_in(6)) return;
    const Name script = script_of(language);
    char path[512];

    switch (roll(9)) {
    case 0:
        remove(path_of(joined(script, language->extension).text));
        worked(plait_reload(rt));
        break;
    case 1:
        worked(plait_unload(rt, script.text));
        break;
    case 2:
        write_script(language, script, true);
        worked(plait_reload(rt));
        break;
    case 3:
        write_file(one_in(2) ? ".plaitignore" : ".plaitlibraries",
                   one_in(3) ? joined(script, language->extension).text : "");
        worked(plait_reload(rt));
        break;
    default:
        /* The path is copied, since nested moves would overwrite it. */
        strcpy(path, write_script(language, script, true));
        worked(plait_load(rt, path));
    }
}

static void declare(void) {
    static const plait_enum_member members[] = {{"One", 1}};
    char name[32], text[64];
    snprintf(name, sizeof name, "Late%d", game.declarations);
    game.declarations++;

    switch (roll(7)) {
    case 0:
        snprintf(text, sizeof text, "Game.%s() -> string", name);
        worked(plait_bind(rt, text, give_or_raise, NULL));
        break;
    case 1:
        snprintf(text, sizeof text, "Body.%s: string", name);
        worked(plait_bind_property(rt, text, give_or_raise, NULL, NULL));
        break;
    case 2:
        worked(plait_bind_enum(rt, name, members, COUNT(members)));
        break;
    case 3:
        worked(plait_bind_constant(rt, name, plait_int(7)));
        break;
    case 4:
        worked(plait_set_read_only(rt, "Body.Missing"));
        break;
    case 5:
        worked(plait_set_doc(rt, "Game.Poke", name));
        break;
    default:
        worked(plait_save_declarations(rt, path_of("engine.api")));
    }
}

static void configure(void) {
    switch (roll(8)) {
    case 0:
        worked(plait_set_limit(rt, PLAIT_LIMIT_MESSAGES, one_in(3) ? 2 : 1000));
        break;
    case 1:
        worked(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, one_in(2) ? 0 : 100000));
        break;
    case 2:
        worked(plait_set_option(rt, PLAIT_OPTION_STATISTICS, roll(2)));
        break;
    case 3:
        worked(plait_set_option(rt, one_in(2) ? PLAIT_OPTION_RANDOM_SEED : PLAIT_OPTION_STEP_FUEL, roll(3)));
        break;
    case 4:
        worked(plait_set_text_option(rt, PLAIT_TEXT_CSHARP_NAMESPACE, one_in(2) ? "" : "not a name"));
        /* Each real change compiles the C# again. */
        worked(plait_csharp_define(rt, one_in(2) ? "APE" : "not a name", one_in(20)));
        break;
    case 5:
        worked(plait_set_file_reader(rt, one_in(3) ? read_from_disk : NULL, NULL, NULL));
        break;
    case 6:
        worked(plait_set_error_handler(rt, on_error, NULL));
        break;
    default:
        worked(plait_set_log_handler(rt, on_log, NULL));
    }
}

static void read_a_lua_global(void) {
    plait_value value;
    const plait_status status = plait_lua_get_global(rt, "Stash", &value);
    if (worked(status)) read_through(value);
}

static void run_some_lua(void) {
    const char *code = one_in(4) ? "package.loaded.Ape0_lua = nil require 'Ape0_lua'"
                                 : "collectgarbage() return Game.Poke(), Stash";
    plait_results results;
    const plait_status status = plait_lua_run(rt, "console", code, strlen(code), &results);
    if (worked(status)) read_results(results);
}

static void use_lua(void) {
    void *state;
    switch (roll(4)) {
    case 0:
        worked(plait_lua_set_global(rt, "Stash", any_value()));
        break;
    case 1:
        read_a_lua_global();
        break;
    case 2:
        worked(plait_lua_get_state(rt, &state));
        break;
    default:
        run_some_lua();
    }
}

static void never_called(void) {
    CHECK(false);
}

/* These may be called at any time, and do nothing where they have no place. */
static void use_the_process(void) {
    char text[4] = "old";
    CHECK(plait_version() == PLAIT_VERSION);
    CHECK(plait_mono_string_to_utf8(NULL, text, sizeof text) == 0);
    CHECK(!text[0]);

    if (!has_csharp()) {
        CHECK(!plait_mono_string_from_utf8("text", 4));
        CHECK(plait_shutdown() == PLAIT_OK);
    } else if (!game.is_freed) {
        worked(plait_mono_add_internal_call(rt, "Ape.Native::Unused", never_called));
        CHECK(plait_shutdown() == PLAIT_ERR_BUSY);
    }
}

static void free_the_runtime(void) {
    game.is_freed = true;
    plait_free(rt);
}

#define MOVE(weight, function) {weight, function, #function}

static const struct {
    unsigned weight;
    void (*make)(void);
    const char *name;
} MOVES[] = {
    MOVE(12, run_a_frame),    MOVE(14, attach),       MOVE(8, detach),         MOVE(1, attach_a_witness),
    MOVE(5, use_a_field),     MOVE(6, call_a_method), MOVE(6, send_a_message), MOVE(3, call_a_function),
    MOVE(6, use_a_handle),    MOVE(6, use_a_task),    MOVE(4, inspect),        MOVE(4, save_or_restore),
    MOVE(6, change_files),    MOVE(1, declare),       MOVE(2, configure),      MOVE(2, use_lua),
    MOVE(1, use_the_process),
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
        [ACTION_CARRY_ON] = 150,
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
    OK(plait_bind(rt, "Game.Poke() -> int", poke, NULL));
    OK(plait_bind(rt, "Game.Finalize()", finalize, NULL));
    OK(plait_bind(rt, "Game.Anyone() -> entity", anyone, NULL));
    OK(plait_bind(rt, "Game.Keep(function f)", keep, NULL));
    OK(plait_bind(rt, "Game.Born() -> int", born, NULL));
    OK(plait_bind(rt, "Game.Alive(int life)", alive, NULL));
    OK(plait_bind(rt, "Game.Died(int life)", died, NULL));
}

static void write_first_scripts(const Language *language) {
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

    rt = plait_new();
    OK(plait_set_error_handler(rt, on_error, NULL));
    OK(plait_set_log_handler(rt, on_log, NULL));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 100000));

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
        has_meddled_in_an_allocation = false;
        make_a_move();
        if (turn % 50 == 0 && !game.is_freed) check_the_witnesses();
    }

    if (!game.is_freed) {
        game.depth++;
        free_the_runtime();
    }
    rt = NULL;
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

    printf("%ld calls worked, %ld moves were nested, %ld faults\n", successes, nested_moves, faults);
    /* A monkey whose every call is refused tests nothing. */
    CHECK(successes > (long)seeds * turns / 4);
    CHECK(nested_moves > (long)seeds * turns / 50);
    CHECK(faults > 0);
}
