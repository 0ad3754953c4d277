/* Moves for the functions that only Lua has. */
#ifndef MOVES_LUA_H
#define MOVES_LUA_H

#include "../callbacks.h"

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

#endif
