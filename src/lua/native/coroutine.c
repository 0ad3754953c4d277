/* Tasks, and a coroutine library that they are invisible in. When a task is preempted or waits inside one of
 * the script's own coroutines, each `resume` on the way passes the yield on, and later resumes its coroutine.
 */

/* A thread's extra space holds the coroutine that it is suspended in resuming, and this bit: set while the
 * thread belongs to a suspended task, which makes it look "normal" and keeps others from resuming it. */
enum { HELD = 1 };
#define thread_link(thread) (*(uintptr_t *)lua_getextraspace(thread))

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

static const char *status_name(lua_State *L, lua_State *thread) {
    lua_Debug frame;
    if (thread == L) return "running";
    if (thread_link(thread) & HELD) return "normal";
    if (lua_status(thread) != LUA_OK) return lua_status(thread) == LUA_YIELD ? "suspended" : "dead";
    if (lua_getstack(thread, 0, &frame)) return "normal";
    return lua_gettop(thread) ? "suspended" : "dead";
}

static lua_State *check_thread(lua_State *L, int index) {
    lua_State *thread = lua_tothread(L, index);
    luaL_argexpected(L, thread, 1, "coroutine");
    return thread;
}

/* coroutine.resume gives a flag and the results; a function from coroutine.wrap gives the results or raises.
 */
enum { AS_RESUME, AS_WRAP };

static int resume_failed(lua_State *L, lua_KContext style) {
    if (style == AS_WRAP) return lua_error(L);
    lua_pushboolean(L, 0);
    lua_insert(L, -2);
    return 2;
}

static int resume_again(lua_State *L, int status, lua_KContext style);

static int resume_coroutine(lua_State *L, lua_State *thread, int count, lua_KContext style) {
    PlaitState *state = plait_state(L);
    if (thread_link(thread) & HELD) {
        lua_pushliteral(L, "cannot resume non-suspended coroutine");
        return resume_failed(L, style);
    }
    if (!lua_checkstack(thread, count + 1)) {
        lua_pushliteral(L, "too many arguments to resume");
        return resume_failed(L, style);
    }
#ifdef PLAIT_BUNDLED
    plait_check_stack(L);
#endif
    const int earlier = lua_status(thread);
    lua_xmove(L, thread, count);
    lua_State *outer = state->suspendable;
    state->suspendable = outer == L && lua_isyieldable(L) ? thread : NULL;
    int status = lua_resume(thread, L, count, &count);
    state->suspendable = outer;
    pass_fault_on(L, status);
    if (status == LUA_YIELD && state->suspension) {
        thread_link(thread) |= HELD;
        thread_link(L) |= (uintptr_t)thread;
        return lua_yieldk(L, 0, style, resume_again);
    }
    if (status > LUA_YIELD) {
        if (style == AS_WRAP && earlier <= LUA_YIELD && lua_status(thread) > LUA_YIELD)
            pass_fault_on(L, close_thread(thread, L));
        lua_xmove(thread, L, 1);
        return resume_failed(L, style);
    }
    if (!lua_checkstack(L, count + 1)) {
        lua_pop(thread, count);
        lua_pushliteral(L, "too many results to resume");
        return resume_failed(L, style);
    }
    if (style == AS_RESUME) lua_pushboolean(L, 1);
    lua_xmove(thread, L, count);
    return count + (style == AS_RESUME);
}

static int resume_again(lua_State *L, int status, lua_KContext style) {
    lua_State *thread = (lua_State *)(thread_link(L) & ~(uintptr_t)HELD);
    (void)status;
    thread_link(L) &= HELD;
    thread_link(thread) &= ~(uintptr_t)HELD;
    return resume_coroutine(L, thread, 0, style);
}

static int coroutine_resume(lua_State *L) {
    return resume_coroutine(L, check_thread(L, 1), lua_gettop(L) - 1, AS_RESUME);
}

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
    lua_pushstring(L, status_name(L, check_thread(L, 1)));
    return 1;
}

static int coroutine_close(lua_State *L) {
    lua_State *thread = check_thread(L, 1);
    const char *name = status_name(L, thread);
    if (strcmp(name, "dead") && strcmp(name, "suspended"))
        return luaL_error(L, "cannot close a %s coroutine", name);
    const int status = close_thread(thread, L);
    pass_fault_on(L, status);
    lua_pushboolean(L, status == LUA_OK);
    if (status == LUA_OK) return 1;
    lua_xmove(thread, L, 1);
    return 2;
}

/* Replaces functions in the coroutine library, which is on top of the stack. */
void plait_lua_guard_coroutines(lua_State *L) {
    static const luaL_Reg functions[] = {{"resume", coroutine_resume},
                                         {"wrap", coroutine_wrap},
                                         {"status", coroutine_status},
                                         {"close", coroutine_close},
                                         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}

/* Pushes a thread that only the scheduler may resume. */
lua_State *plait_lua_new_task(lua_State *L) {
    lua_State *thread = lua_newthread(L);
    thread_link(thread) = HELD;
    return thread;
}

/* Lets go of the coroutines that a task was inside, and perhaps runs its __close handlers. On an error,
 * returns its status and leaves it on the task's stack. */
int plait_lua_close_task(lua_State *task, lua_State *from, bool run_handlers) {
    for (lua_State *thread = task, *inner; thread; thread = inner) {
        inner = (lua_State *)(thread_link(thread) & ~(uintptr_t)HELD);
        thread_link(thread) = 0;
    }
    return run_handlers ? close_thread(task, from) : LUA_OK;
}

/* Suspends the task from inside a C function, unless that cannot be done here. */
int plait_lua_wait(lua_State *L) {
    PlaitState *state = plait_state(L);
    if (!state->suspendable && !lua_isyieldable(L))
        return luaL_error(L, "plait.wait works only in a task: start one with plait.start");
    if (state->suspendable != L || !lua_isyieldable(L))
        return luaL_error(
            L, "plait.wait works only in a task, and not inside require or a callback of sort or gsub");
    state->suspension = PLAIT_SUSPEND_WAIT;
    return lua_yield(L, 0);
}

/* Ends a C function that has no results, by yielding if the task's slice is over. */
int plait_lua_yield_if_due(lua_State *L) {
    return poll_runtime(L, 1) ? lua_yield(L, 0) : 0;
}
