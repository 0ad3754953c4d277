/* Seeded random calls of the whole C API: from outside, and from inside scripts' callbacks, handlers and
 * visitors. A new function of the API gets a move here, and a new place where scripts run gets a Game.Poke in
 * world.h.
 *
 * usage: monkey plays LANGUAGES:FIRST_SEED:SEEDS:STEPS. With MONKEY_TRACE set, it prints each move.
 */
#include "world.h"

enum { SCRIPTS_PER_LANGUAGE = 3, DEEPEST_MEDDLING = 4, MOST_MOVES = 32, MOVES_IN_ONE_STEP = 100 };

static const Language *languages[COUNT(LANGUAGES)];
static size_t language_count;

static bool has_csharp(void) {
    return !strcmp(languages[0]->name, "csharp");
}

/* One game, from plait_new to plait_free. */
static struct {
    /* Each game favours some moves and orders and lacks others, which reaches further than an even mix does.
     */
    unsigned move_weights[MOST_MOVES], order_weights[ORDERS];
    /* One in this many callbacks makes a move. */
    unsigned calm;
    int moves_in_this_step;
    plait_entity entity;
    /* How many of the monkey's moves are under way, one inside another. */
    int depth;
    /* While this is not 0, callbacks make no moves. */
    int at_rest;
    /* plait_free has been called, so the runtime is gone once the outermost move ends. */
    bool is_freed;
    /* A handler may run a frame as another is ending. */
    int frames_under_way;
    int version, declarations, frames;
    plait_callable functions[8];
    plait_task tasks[8];
    char saved[4096];
    struct {
        char script[16];
        /* How many frames had ended when it was attached, and how many more it may have come too late for. */
        int frames_before, frames_in_doubt;
    } witnesses[MOST_WITNESSES];
    int witness_count;
} game;

static long successes, nested_moves, faults;

static void make_a_move(void);
static void attach_a_witness(void);

static void meddle(unsigned rarity) {
    while (!game.at_rest && game.depth < DEEPEST_MEDDLING && game.moves_in_this_step < MOVES_IN_ONE_STEP &&
           one_in(rarity)) {
        make_a_move();
    }
}

static unsigned weighted_roll(const unsigned *weights, size_t count) {
    unsigned total = 0, index = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    for (unsigned left = roll(total); left >= weights[index]; index++)
        left -= weights[index];
    return index;
}

/* Every call goes through this. It says whether the call worked and the runtime is still there. */
static bool worked(plait_status status) {
    CHECK(status != PLAIT_ERR_INTERNAL || game.is_freed || (check_error(plait_last_error(rt)), false));
    if (game.is_freed) return false;
    if (status != PLAIT_OK) {
        CHECK(plait_last_error(rt)->status == status && plait_status_name(status)[0]);
        check_error(plait_last_error(rt));
    }
    successes += status == PLAIT_OK;
    return status == PLAIT_OK;
}

/* ---- things to pick ---- */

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

static Name joined(Name first, const char *second) {
    strcat(strcat(first.text, "."), second);
    return first;
}

/* A nested move mostly goes for the entity of the move that it is inside, where it can do the most harm. */
static plait_entity any_entity(void) {
    if (game.depth <= 1 || one_in(4)) game.entity = one_in(40) ? PLAIT_NO_ENTITY : roll(ENTITIES);
    return game.entity;
}

static const char *any_field(void) {
    static const char *const fields[] = {"count", "label", "extra", "nothing"};
    return ONE_OF(fields);
}

static const char *any_method(void) {
    return one_in(10) ? "Missing" : "Touch";
}

static plait_value any_value(void) {
    static plait_value items[2];
    static plait_entry entries[1];
    items[0] = plait_int(roll(100));
    items[1] = plait_callable_value(ONE_OF(game.functions));
    entries[0] = (plait_entry){plait_string("key"), plait_list(items, 1)};
    const plait_value values[] = {
        plait_nil(),          plait_bool(true),      items[0],
        plait_float(0.5),     plait_string("text"),  plait_vector((plait_vec3){1, 2, 3}),
        plait_list(items, 2), plait_map(entries, 1), items[1]};
    return ONE_OF(values);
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
    const unsigned order =
        nested_moves > moves_before && one_in(3) ? 1 : weighted_roll(game.order_weights, ORDERS);
    plait_return(context, plait_int(game.at_rest ? 0 : order));
}

HOST(finalize) {
    if (game.at_rest || !one_in(game.calm)) return;
    has_meddled_in_an_allocation = true;
    meddle(2);
}

HOST(anyone) {
    plait_return(context, plait_entity_value(roll(ENTITIES)));
}

static void hold(plait_callable function) {
    plait_callable *place = &ONE_OF(game.functions);
    if (*place) worked(plait_release(rt, *place));
    *place = function;
}

HOST(keep) {
    const plait_callable function = plait_as_callable(args[0]);
    if (worked(plait_retain(rt, function))) hold(function);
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
    has_meddled_in_an_allocation |= error->status == PLAIT_ERR_MEMORY;
    meddle(2);
    meddle(2);
    /* It might be given a slot that the call further out still has on its list. */
    if (!game.at_rest && one_in(2)) attach_a_witness();
    check_error(error);
    CHECK(strncmp(error->script, "Witness", 7));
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

static bool read_file(const char *path, plait_buffer *out, void *user) {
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
    /* No task spins, so the budget is never used up, and a seed plays the same each time. */
    const plait_status status = plait_update(rt, DT, 10000000);
    game.frames_under_way--;
    game.frames += worked(status);
}

static void attach(void) {
    worked(plait_attach(rt, any_entity(), any_script().text));
}

static void detach(void) {
    worked(plait_detach(rt, any_entity(), one_in(2) ? NULL : any_script().text));
}

static void attach_a_witness(void) {
    if (game.witness_count == MOST_WITNESSES) return;
    const int index = game.witness_count++;
    char script[16];
    snprintf(script, sizeof script, "Witness_%s", any_language()->extension);
    game.witnesses[index].frames_before = game.frames;
    game.witnesses[index].frames_in_doubt = game.frames_under_way;
    if (!worked(plait_attach(rt, FIRST_WITNESS + index, script))) return;
    /* Handlers may have run frames inside that call. */
    game.witnesses[index].frames_in_doubt += game.frames - game.witnesses[index].frames_before;
    strcpy(game.witnesses[index].script, script);
}

static void use_a_field(void) {
    plait_value value;
    if (one_in(2)) {
        /* Scripts add to their count, so it stays a number. */
        const char *field = any_field();
        value = strcmp(field, "count") ? any_value() : plait_int(roll(100));
        worked(plait_set_field(rt, any_entity(), any_script().text, field, value));
    } else if (worked(plait_get_field(rt, any_entity(), any_script().text, any_field(), &value))) {
        read_through(value);
    }
}

static void call_a_method(void) {
    plait_results results;
    const plait_value value = any_value();
    if (worked(plait_call_method(rt, any_entity(), any_method(), &value, 1, &results))) read_results(results);
}

static void send_a_message(void) {
    const plait_value value = any_value();
    worked(one_in(4) ? plait_broadcast(rt, any_method(), &value, 1)
                     : plait_send(rt, any_entity(), any_method(), &value, 1));
}

static void call_a_function(void) {
    plait_results results;
    const plait_value number = plait_int(roll(1000));
    if (!worked(plait_call(rt, joined(any_script(), "Echo").text, &number, 1, &results))) return;
    CHECK(results.count == 1 && plait_as_int(results.values[0]) == plait_as_int(number));
}

static void use_a_handle(void) {
    plait_results results;
    plait_callable function;
    const plait_value value = any_value();
    if (one_in(5)) {
        if (worked(plait_resolve(rt, joined(any_script(), "Echo").text, &function))) hold(function);
    } else if (one_in(8)) {
        /* It stays on the list, as a stale handle. */
        worked(plait_release(rt, ONE_OF(game.functions)));
    } else if (worked(plait_invoke(rt, ONE_OF(game.functions), &value, roll(2), &results))) {
        read_results(results);
    }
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
        if (worked(plait_start(rt, joined(any_script(), "Errand").text, NULL, 0, roll(101), &task)))
            ONE_OF(game.tasks) = task;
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
        char copy[sizeof game.saved];
        strcpy(copy, game.saved);
        worked(plait_restore_entity(rt, any_entity(), copy, strlen(copy)));
    } else if (worked(plait_save_entity(rt, any_entity(), &json))) {
        snprintf(game.saved, sizeof game.saved, "%s", plait_as_string(json));
    }
}

/* Writes a new version of a script, which may be broken, and gives its path. */
static const char *write_script(const Language *language, Name script, bool may_be_broken) {
    char source[4096];
    const char *extra = may_be_broken && one_in(8) ? "@ broken" : one_in(2) ? language->extra : "";
    snprintf(source, sizeof source, language->source, script.text, ++game.version, extra);
    return write_file(joined(script, language->extension).text, source);
}

static void change_files(void) {
    const Language *language = any_language();
    /* Each change costs C# a compile. */
    if (!strcmp(language->name, "csharp") && !one_in(6)) return;
    const Name script = script_of(language);
    char path[512];
    switch (roll(8)) {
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
    default:
        worked(plait_load(rt, strcpy(path, write_script(language, script, true))));
    }
}

static void declare(void) {
    static const plait_enum_member members[] = {{"One", 1}};
    char name[32], text[64];
    snprintf(name, sizeof name, "Late%d", game.declarations++);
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
        worked(plait_set_option(rt, PLAIT_OPTION_RANDOM_SEED, roll(3)));
        break;
    case 4:
        worked(plait_set_text_option(rt, PLAIT_TEXT_CSHARP_NAMESPACE, one_in(2) ? "" : "not a name"));
        break;
    case 5:
        worked(plait_set_file_reader(rt, one_in(3) ? read_file : NULL, NULL, NULL));
        break;
    case 6:
        worked(plait_set_error_handler(rt, on_error, NULL));
        break;
    default:
        worked(plait_set_log_handler(rt, on_log, NULL));
    }
}

static void use_lua(void) {
    static const char code[] = "collectgarbage() return Game.Poke(), Stash";
    plait_results results;
    plait_value value;
    void *state;
    switch (roll(4)) {
    case 0:
        worked(plait_lua_set_global(rt, "Stash", any_value()));
        break;
    case 1:
        if (worked(plait_lua_get_global(rt, "Stash", &value))) read_through(value);
        break;
    case 2:
        worked(plait_lua_get_state(rt, &state));
        break;
    default:
        if (worked(plait_lua_run(rt, "console", code, strlen(code), &results))) read_results(results);
    }
}

static void never_called(void) {
    CHECK(false);
}

/* These may be called at any time, and do nothing where they have no place. */
static void use_the_process(void) {
    char text[4] = "old";
    CHECK(plait_version() == PLAIT_VERSION);
    CHECK(plait_mono_string_to_utf8(NULL, text, sizeof text) == 0 && !text[0]);
    if (!has_csharp()) {
        CHECK(!plait_mono_string_from_utf8("text", 4) && plait_shutdown() == PLAIT_OK);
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
    game.moves_in_this_step++;
    if (getenv("MONKEY_TRACE")) fprintf(stderr, "%*s%s\n", 2 * game.depth, "", MOVES[index].name);
    nested_moves += game.depth > 0;
    game.depth++;
    if (game.depth > 1 && one_in(3000))
        free_the_runtime();
    else
        MOVES[index].make();
    game.depth--;
}

/* ---- a game ---- */

static void choose_a_temper(void) {
    static const unsigned factors[] = {0, 1, 1, 6};
    /* Recursion and leaks are slow, and two of them stop a script. */
    static const unsigned order_weights[ORDERS] = {150, 8, 1, 8, 8, 8, 8, 8, 8, 1, 1};
    _Static_assert(COUNT(MOVES) <= MOST_MOVES, "raise MOST_MOVES");
    for (size_t i = 0; i < COUNT(MOVES); i++)
        game.move_weights[i] = MOVES[i].weight * ONE_OF(factors);
    for (size_t i = 0; i < ORDERS; i++)
        game.order_weights[i] = order_weights[i] * ONE_OF(factors);
    /* Without frames, attaches and scripts that carry on, nothing else would happen. */
    game.move_weights[0] += MOVES[0].weight;
    game.move_weights[1] += MOVES[1].weight;
    game.order_weights[0] += order_weights[0] / 3;
    game.calm = 2 + roll(8);
}

static void begin_a_game(void) {
    const plait_field fields[] = {{"Mass", PLAIT_FIELD_F32, offsetof(Body, mass)}};
    memset(&game, 0, sizeof game);
    choose_a_temper();
    lives = 0;
    game.at_rest = 1;
    rt = plait_new();
    OK(plait_set_error_handler(rt, on_error, NULL));
    OK(plait_set_log_handler(rt, on_log, NULL));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 100000));
    /* For C# the limit is on the whole process, the compiler's leavings included. */
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, has_csharp() ? 96 << 20 : 2 << 20));
    OK(plait_bind_component(rt, "Body", fields, COUNT(fields), get_body, NULL));
    OK(plait_bind(rt, "Game.Poke() -> int", poke, NULL));
    OK(plait_bind(rt, "Game.Finalize()", finalize, NULL));
    OK(plait_bind(rt, "Game.Anyone() -> entity", anyone, NULL));
    OK(plait_bind(rt, "Game.Keep(function f)", keep, NULL));
    OK(plait_bind(rt, "Game.Born() -> int", born, NULL));
    OK(plait_bind(rt, "Game.Alive(int life)", alive, NULL));
    OK(plait_bind(rt, "Game.Died(int life)", died, NULL));
    for (size_t i = 0; i < language_count; i++) {
        Name name;
        for (int number = 0; number < SCRIPTS_PER_LANGUAGE; number++) {
            snprintf(name.text, sizeof name.text, "Ape%d_%s", number, languages[i]->extension);
            write_script(languages[i], name, false);
        }
        snprintf(name.text, sizeof name.text, "Witness_%s.%s", languages[i]->extension,
                 languages[i]->extension);
        OK(plait_load_source(rt, name.text, languages[i]->witness, strlen(languages[i]->witness)));
    }
    OK(plait_load(rt, path_of("")));
    game.at_rest = 0;
}

/* No witness has been detached or disabled, or has missed a frame. */
static void check_the_witnesses(void) {
    game.at_rest++;
    for (int i = 0; i < game.witness_count; i++) {
        if (!game.witnesses[i].script[0]) continue;
        const int64_t ticks = plait_as_int(field_of(FIRST_WITNESS + i, game.witnesses[i].script, "ticks"));
        const int64_t most = game.frames - game.witnesses[i].frames_before;
        CHECK(ticks <= most && ticks >= most - game.witnesses[i].frames_in_doubt);
    }
    game.at_rest--;
}

static void play(int steps) {
    begin_a_game();
    for (int step = 1; step <= steps && !game.is_freed; step++) {
        game.moves_in_this_step = 0;
        has_meddled_in_an_allocation = false;
        make_a_move();
        if (step % 50 == 0 && !game.is_freed) check_the_witnesses();
    }
    if (!game.is_freed) {
        game.depth++;
        free_the_runtime();
    }
    rt = NULL;
}

CASE(plays) {
    char names[64];
    int first_seed, seeds, steps;
    CHECK(sscanf(argument, "%63[^:]:%d:%d:%d", names, &first_seed, &seeds, &steps) == 4);
    for (size_t i = 0; i < COUNT(LANGUAGES); i++) {
        if (strstr(names, LANGUAGES[i].name)) languages[language_count++] = &LANGUAGES[i];
    }
    plait_free(rt);
    for (int seed = first_seed; seed < first_seed + seeds; seed++) {
        fprintf(stderr, "seed %d\n", seed);
        dice = (uint64_t)seed * 0x9e3779b97f4a7c15u;
        play(steps);
    }
    printf("%ld calls worked, %ld moves were nested, %ld faults\n", successes, nested_moves, faults);
    /* A monkey whose every call is refused tests nothing. */
    CHECK(successes > (long)seeds * steps / 4 && nested_moves > (long)seeds * steps / 50 && faults > 0);
}
