/* A coroutine library in which tasks are invisible.
 *
 * When a task is preempted or waits inside one of the script's own coroutines, each `resume` on the way out
 * passes the yield on. When the task goes on, each of them resumes its coroutine again. */

/* A thread's extra space holds the address of the coroutine that it is suspended in resuming, and this bit.
 * The bit is set while the thread belongs to a suspended task. That makes it look "normal", and keeps others
 * from resuming it. */
enum { HELD_BY_TASK = 1 };

static inline uintptr_t *link_of(lua_State *thread) {
    return lua_getextraspace(thread);
}

static inline bool is_held_by_task(lua_State *thread) {
    return *link_of(thread) & HELD_BY_TASK;
}

static inline lua_State *inner_coroutine(lua_State *thread) {
    return (lua_State *)(*link_of(thread) & ~(uintptr_t)HELD_BY_TASK);
}

static inline bool is_error_status(int status) {
    return status > LUA_YIELD;
}

static int close_thread(lua_State *thread, lua_State *from) {
#if LUA_VERSION_RELEASE_NUM >= 50406
    return lua_closethread(thread, from);
#elif LUA_VERSION_RELEASE_NUM == 50405
    return lua_resetthread(thread, from);
#else
    (void)from;
    return lua_resetthread(thread);
#endif
}

/* Runs the __close handlers of one of the running script's coroutines. */
static int close_coroutine(lua_State *L, lua_State *thread, bool catches_errors) {
    NativeState *state = plait_state(L);
    Run run;
    enter_coroutine(state, &run, thread, catches_errors);
    const int status = close_thread(thread, L);
    state->run = run.outer;
    return status;
}

static const char *status_name(lua_State *L, lua_State *thread) {
    if (thread == L) return "running";
    if (is_held_by_task(thread)) return "normal";
    if (lua_status(thread) == LUA_YIELD) return "suspended";
    if (lua_status(thread) != LUA_OK) return "dead";

    lua_Debug frame;
    const bool has_calls = lua_getstack(thread, 0, &frame);
    if (has_calls) return "normal";
    /* One that has yet to start has its function on its stack. */
    return lua_gettop(thread) ? "suspended" : "dead";
}

/* The first argument, which must be a coroutine. */
static lua_State *check_coroutine(lua_State *L) {
    lua_State *thread = lua_tothread(L, 1);
    luaL_argexpected(L, thread, 1, "coroutine");
    return thread;
}

/* coroutine.resume gives a flag and the results. A function from coroutine.wrap gives the results, or
 * raises. */
enum { AS_RESUME, AS_WRAP };

/* Their addresses are keys in the registry: of the last error that a function from coroutine.wrap has raised,
 * and of that error as it was before any such function put its caller's place in front. */
static const char wrapped_error_key, first_error_key;

/* If the error on top has come out through coroutine.wrap, replaces it with the one that was first raised. So
 * the engine is told of the line that failed. This raises nothing, and needs room for one value. */
void plait_lua_unwrap_error(lua_State *L) {
    if (lua_type(L, -1) != LUA_TSTRING) return;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &wrapped_error_key);
    const bool is_wrapped = lua_rawequal(L, -1, -2);
    lua_pop(L, 1);
    if (!is_wrapped) return;
    lua_pop(L, 1);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &first_error_key);
}

/* Raises the error on top as a function from Lua's coroutine.wrap does: a string gets the caller's place. */
static int raise_from_wrap(lua_State *L) {
    enum { ROOM = 3 };
    if (lua_type(L, -1) != LUA_TSTRING || !lua_checkstack(L, ROOM)) return lua_error(L);

    luaL_where(L, 1);
    lua_pushvalue(L, -2);
    lua_concat(L, 2);
    lua_insert(L, -2);
    plait_lua_unwrap_error(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &first_error_key);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &wrapped_error_key);
    return lua_error(L);
}

/* The error is on top of the stack. */
static int resume_failed(lua_State *L, lua_KContext style) {
    if (style == AS_WRAP) return raise_from_wrap(L);
    lua_pushboolean(L, false);
    lua_insert(L, -2);
    return 2;
}

static int resume_again(lua_State *L, int status, lua_KContext style);

static int resume_coroutine(lua_State *L, lua_State *thread, int argument_count, lua_KContext style) {
    if (is_held_by_task(thread)) {
        lua_pushliteral(L, "cannot resume non-suspended coroutine");
        return resume_failed(L, style);
    }
    /* One that was preempted gets no arguments, and may have been at the very end of its stack. */
    if (argument_count > 0 && !lua_checkstack(thread, argument_count)) {
        lua_pushliteral(L, "too many arguments to resume");
        return resume_failed(L, style);
    }
#ifdef PLAIT_BUNDLED
    plait_check_stack(L);
#endif

    NativeState *state = plait_state(L);
    const bool had_failed = is_error_status(lua_status(thread));
    lua_xmove(L, thread, argument_count);
    lua_State *outer = state->suspendable;
    state->suspendable = outer == L && lua_isyieldable(L) ? thread : NULL;
    int result_count = 0;
    Run run;
    enter_coroutine(state, &run, thread, style == AS_RESUME);
    const int status = lua_resume(thread, L, argument_count, &result_count);
    const bool has_failed_now = is_error_status(status) && !had_failed && is_error_status(lua_status(thread));
#ifndef PLAIT_BUNDLED
    /* A stock Lua tells of an error only now, but has left the calls on the thread. */
    if (has_failed_now && status == LUA_ERRRUN) plait_report_error(thread);
#endif
    state->run = run.outer;
    state->suspendable = outer;
    rethrow_fault(L, status);

    const bool is_task_suspending = status == LUA_YIELD && state->suspension != SUSPENSION_NONE;
    if (is_task_suspending) {
        *link_of(thread) |= HELD_BY_TASK;
        *link_of(L) |= (uintptr_t)thread;
        return lua_yieldk(L, 0, style, resume_again);
    }

    if (is_error_status(status)) {
        if (style == AS_WRAP && has_failed_now) {
            const int close_status = close_coroutine(L, thread, false);
            rethrow_fault(L, close_status);
        }
        lua_xmove(thread, L, 1);
        /* The debugger has heard of an error inside the coroutine. */
        state->is_error_passing = style == AS_WRAP && has_failed_now && state->tracing;
        return resume_failed(L, style);
    }

    if (!lua_checkstack(L, result_count + 1)) {
        lua_pop(thread, result_count);
        lua_pushliteral(L, "too many results to resume");
        return resume_failed(L, style);
    }
    if (style == AS_RESUME) lua_pushboolean(L, true);
    lua_xmove(thread, L, result_count);
    return style == AS_RESUME ? result_count + 1 : result_count;
}

/* The continuation of a `resume` that has passed a task's yield on. */
static int resume_again(lua_State *L, int status, lua_KContext style) {
    (void)status;
    lua_State *thread = lua_tothread(L, style == AS_WRAP ? lua_upvalueindex(1) : 1);
    /* The link is gone if the task has been stopped, and a script is resuming what was inside it. */
    if (inner_coroutine(L)) *link_of(thread) &= ~(uintptr_t)HELD_BY_TASK;
    *link_of(L) &= HELD_BY_TASK;
    return resume_coroutine(L, thread, 0, style);
}

static int coroutine_resume(lua_State *L) {
    lua_State *thread = check_coroutine(L);
    return resume_coroutine(L, thread, lua_gettop(L) - 1, AS_RESUME);
}

/* Its upvalue is the coroutine. */
static int call_wrapped(lua_State *L) {
    return resume_coroutine(L, lua_tothread(L, lua_upvalueindex(1)), lua_gettop(L), AS_WRAP);
}

static int coroutine_wrap(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_State *thread = lua_newthread(L);
    lua_pushvalue(L, 1);
    lua_xmove(L, thread, 1);
    lua_pushcclosure(L, call_wrapped, 1);
    return 1;
}

static int coroutine_status(lua_State *L) {
    lua_State *thread = check_coroutine(L);
    lua_pushstring(L, status_name(L, thread));
    return 1;
}

static int coroutine_close(lua_State *L) {
    lua_State *thread = check_coroutine(L);
    const char *name = status_name(L, thread);
    const bool can_close = strcmp(name, "dead") == 0 || strcmp(name, "suspended") == 0;
    if (!can_close) return luaL_error(L, "cannot close a %s coroutine", name);

    const int status = close_coroutine(L, thread, true);
    rethrow_fault(L, status);
    lua_pushboolean(L, status == LUA_OK);
    if (status == LUA_OK) return 1;
    lua_xmove(thread, L, 1);
    return 2;
}

/* Replaces functions in the coroutine library, which is on top of the stack. */
void plait_lua_guard_coroutines(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"resume", coroutine_resume},
        {"wrap", coroutine_wrap},
        {"status", coroutine_status},
        {"close", coroutine_close},
        {NULL, NULL},
    };
    luaL_setfuncs(L, functions, 0);
}
