/* The threads of tasks: making, suspending and closing them. src/lua/scripts/tasks.rs resumes them. */

/* Pushes a thread that only the scheduler may resume. */
lua_State *plait_lua_new_task(lua_State *L) {
    lua_State *thread = lua_newthread(L);
    *link_of(thread) = HELD_BY_TASK;
    return thread;
}

/* Lets go of the coroutines that a task was inside, and perhaps runs its __close handlers. On an error,
 * returns its status and leaves it on the task's stack. */
int plait_lua_close_task(lua_State *task, lua_State *from, bool run_handlers) {
    lua_State *thread = task;
    while (thread) {
        lua_State *inner = inner_coroutine(thread);
        *link_of(thread) = 0;
        thread = inner;
    }
    return run_handlers ? close_thread(task, from) : LUA_OK;
}

/* Ends a C function by suspending the task, or raises if that cannot be done here. */
int plait_lua_wait(lua_State *L) {
    NativeState *state = plait_state(L);
    if (!state->suspendable && !lua_isyieldable(L)) {
        return luaL_error(L, "plait.wait works only in a task: start one with plait.start");
    }
    if (state->suspendable != L || !lua_isyieldable(L)) {
        return luaL_error(
            L, "plait.wait works only in a task, and not inside require or a callback of sort or gsub");
    }

    state->suspension = SUSPENSION_WAIT;
    return lua_yield(L, 0);
}

/* Ends a C function that has no results, by yielding if the task's slice is over. */
int plait_lua_yield_if_due(lua_State *L) {
    const bool must_yield = poll_runtime(L, true);
    return must_yield ? lua_yield(L, 0) : 0;
}
