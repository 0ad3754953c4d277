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

/* Raises an error in the name of this function, unless it can suspend a task here. */
void plait_lua_check_wait(lua_State *L, const char *function) {
    const NativeState *state = plait_state(L);
    if (!state->suspendable && !lua_isyieldable(L)) {
        luaL_error(L, "%s works only in a task: start one with plait.start", function);
    }
    if (state->suspendable != L || !lua_isyieldable(L)) {
        luaL_error(L,
                   "%s works only in a task, and not inside plait.atomic, require "
                   "or a callback of sort or gsub",
                   function);
    }
}

/* Ends a C function that has passed that check, by suspending the task. The continuation may be NULL. */
int plait_lua_wait(lua_State *L, lua_KFunction continuation) {
    plait_state(L)->suspension = SUSPENSION_WAIT;
    return lua_yieldk(L, 0, 0, continuation);
}

/* The continuation of a C function whose results were ready when it yielded. */
static int return_results(lua_State *L, int status, lua_KContext count) {
    (void)L;
    (void)status;
    return (int)count;
}

/* Ends a C function whose results are on top of the stack, by yielding first if the task's slice is over. */
int plait_lua_yield_if_due(lua_State *L, int result_count) {
    const bool must_yield = poll_runtime(L, true);
    return must_yield ? lua_yieldk(L, 0, result_count, return_results) : result_count;
}

/* The same for one that has called out of the script, and yields only if that has paused the task. */
int plait_lua_yield_if_paused(lua_State *L, int result_count) {
    const NativeState *state = plait_state(L);
    if (!*state->after_host_call) return result_count;
    plait_sample_if_due(L);
    return *state->after_host_call & TASK_IS_PAUSED ? plait_lua_yield_if_due(L, result_count) : result_count;
}

/* plait.atomic. Lua cannot yield across lua_call, so a slice that ends in there goes on until the call
 * returns. */
int plait_lua_atomic(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);

    /* With the engine's own Lua, the next poll might never fall outside such a call. */
    const NativeState *state = plait_state(L);
    const bool is_overdue = state->overdue_polls > 0 || (*state->after_host_call & TASK_IS_PAUSED);
    return is_overdue ? plait_lua_yield_if_due(L, lua_gettop(L)) : lua_gettop(L);
}
