/* An engine with a clock and a list of listeners, and a way to edit its scripts.
 *
 * A script has both of its versions in one file, told apart by `#if EDITED`. It checks its own state. */
#ifndef EDITS_H
#define EDITS_H

#include "../csharp/engine.h"

enum { MOST_LISTENERS = 16 };

static double clock_time = 1;
static plait_callable listeners[MOST_LISTENERS];
static int listener_count;

HOST(tell_time) {
    plait_return(context, plait_float(clock_time));
}

static inline int find_listener(plait_value function) {
    for (int i = 0; i < listener_count; i++) {
        if (listeners[i] == plait_as_callable(function)) return i;
    }
    return -1;
}

/* A function that is listening already is not added again. */
HOST(add_listener) {
    if (find_listener(args[0]) >= 0) return;
    CHECK(listener_count < MOST_LISTENERS);
    listeners[listener_count++] = plait_as_callable(args[0]);
    OK(plait_retain(rt, plait_as_callable(args[0])));
}

HOST(remove_listener) {
    const int index = find_listener(args[0]);
    CHECK(index >= 0);
    OK(plait_release(rt, listeners[index]));
    listeners[index] = listeners[--listener_count];
}

HOST(call_back) {
    plait_results results;
    if (plait_invoke(rt, plait_as_callable(args[0]), NULL, 0, &results) == PLAIT_OK)
        plait_return(context, results.values[0]);
    else
        plait_raise(context, "the callback has failed");
}

HOST(destroy) {
    OK(plait_detach(rt, plait_as_entity(args[0]), NULL));
}

static inline void declare_game(void) {
    lift_time_limit();
    OK(plait_bind(rt, "Game.Time() -> float", tell_time, NULL));
    OK(plait_bind(rt, "Game.Destroy(entity target)", destroy, NULL));
    OK(plait_bind(rt, "Game.CallBack(function callback) -> int", call_back, NULL));
    OK(plait_bind(rt, "Events.On(function listener)", add_listener, NULL));
    OK(plait_bind(rt, "Events.Off(function listener)", remove_listener, NULL));
    copy_in("../csharp/scripts/Expect.cs", "Expect.cs");
}

/* Loads a file of scripts/, from a copy in the scratch folder. */
static inline void open_game(const char *name) {
    declare_game();
    copy_in(text_of("scripts/%s", name), name);
    OK(plait_load(rt, path_of("")));
}

/* Puts a `#define` at the top of a file. */
static inline void define_in(const char *name, const char *symbol) {
    edit(name, "", text_of("#define %s\n", symbol));
}

static inline void reload_with(const char *name, const char *symbol) {
    define_in(name, symbol);
    warnings[0] = 0;
    reload_and_collect();
}

#define RUNS(entity, method) OK(plait_call_method(rt, entity, method, NULL, 0, NULL))

/* The last reload gave one warning, which names just these, in this order. A reason follows each name. */
#define NAMED(...) check_names((const char *[]){__VA_ARGS__, NULL})

static inline void check_names(const char **names) {
    const char *rest = strstr(warnings, "reset them: ");
    CHECK(rest && strchr(warnings, '\n')[1] == 0);
    rest += strlen("reset them");
    for (; *names; names++) {
        rest += strlen(", ");
        CHECK(!strncmp(rest, text_of("%s (", *names), strlen(*names) + 2));
        rest = strchr(rest, ')') + 1;
    }
    CHECK(*rest == '\n');
}

#endif
