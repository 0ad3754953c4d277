/* What Plait calls: host functions, handlers and visitors. Most of them make further moves. */
#ifndef CALLBACKS_H
#define CALLBACKS_H

#include "game.h"

enum { MOST_DEPTH = 4, MOST_MOVES_IN_A_TURN = 100, MOST_EMITS_IN_A_TURN = 10 };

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

HOST(poke) {
    const long moves_before = nested_moves;
    meddle(game.calm);

    /* A failure right after a move has the error handler run while that move's work is still put off. */
    const bool has_moved = nested_moves > moves_before;
    const bool fails = has_moved && one_in(3);
    unsigned action = fails ? ACTION_FAIL : weighted_roll(game.action_weights, ACTIONS);

    /* Each listener may emit in its turn, which would have no end. */
    if (action == ACTION_EMIT && game.emits_in_this_turn++ >= MOST_EMITS_IN_A_TURN) action = ACTION_CARRY_ON;
    plait_return(context, plait_int(game.at_rest ? ACTION_CARRY_ON : action));
}

/* A poke from a C# constructor. */
HOST(construct) {
    game.constructors_under_way++;
    poke(context, args, count, user);
    game.constructors_under_way--;
}

/* C# constructors run again in a reload, and what they call by name has yet to get its fields back. */
HOST(reached) {
    if (game.constructors_under_way == 0 || plait_as_int(args[0]) != 0) alive(context, args, count, user);
}

HOST(finalize) {
    if (game.at_rest || !one_in(game.calm)) return;
    has_meddled_in_an_allocation = true;
    meddle(2);
}

HOST(toss) {
    plait_return(context, plait_bool(roll(3)));
}

HOST(anyone) {
    const char *script;
    if (worked(plait_get_caller(rt, NULL, &script, NULL))) CHECK(!strstr(script, "Witness"));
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

static void on_event(const plait_value *args, size_t count, void *user) {
    meddle(3);
    const Spot *spot = plait_as_struct(args[0], game.spot_type);
    CHECK(count == 1 && spot && spot->steps[1] == SECOND_STEP);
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
    for (size_t i = 0; i < field->field_count; i++)
        CHECK(field->fields[i]->name[0] && field->fields[i]->type[0]);
}

static void visit_task(const plait_task_info *task, void *user) {
    meddle(8);
    CHECK(task->task && task->name && task->state < PLAIT_TASK_DONE);
    ONE_OF(game.tasks) = task->task;
}

static bool read_from_disk(const char *path, plait_buffer *out, void *user) {
    char bytes[LONGEST_SCRIPT];
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    const size_t length = fread(bytes, 1, sizeof bytes, file);
    const bool is_a_file = !ferror(file);
    fclose(file);
    plait_buffer_append(out, bytes, length);
    return is_a_file;
}

#endif
