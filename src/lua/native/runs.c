/* Keeps the list of the runs that are under way, and tells the debugger and the profiler what happens in
 * them. src/lua/tools/ has the other half. */

/* Bits of the control block's `after_host_call`. */
enum { TASK_IS_PAUSED = 1, SAMPLE_IS_DUE = 2 };

#ifndef PLAIT_BUNDLED
/* A stock Lua has one hook for both fuel and lines. */
enum { INSTRUCTIONS_PER_HOOK = 400 };
static void stock_hook(lua_State *L, lua_Debug *event);
#endif

static inline bool must_trace_lines(const NativeState *state) {
    return state->tracing == TRACING_EVERY_LINE || state->breakpoint_count > 0;
}

static inline bool is_traced(lua_State *L) {
#ifdef PLAIT_BUNDLED
    return L->hookmask & PLAIT_MASK_TRACED;
#else
    return lua_gethookmask(L) & LUA_MASKLINE;
#endif
}

/* Has a thread report its lines or not, as the debugger wants now. That also holds for calls under way. */
void plait_lua_renew_tracing(lua_State *L) {
    const bool is_on = must_trace_lines(plait_state(L));
#ifdef PLAIT_BUNDLED
    L->hookmask = is_on ? L->hookmask | PLAIT_MASK_TRACED : L->hookmask & ~PLAIT_MASK_TRACED;
    if (!is_on) return;
    settraps(L->ci);
    /* Lua keeps this only while it traces, and sets it by itself when a C function returns. */
    if (isLua(L->ci) && !(L->hookmask & LUA_MASKLINE)) L->oldpc = currentpc(L->ci);
#else
    /* A hook that a script or the engine has set is left alone. */
    if (lua_gethook(L) != stock_hook || is_traced(L) == is_on) return;
    lua_sethook(L, stock_hook, is_on ? LUA_MASKCOUNT | LUA_MASKLINE : LUA_MASKCOUNT, INSTRUCTIONS_PER_HOOK);
#endif
}

static SELDOM_CALLED void renew_tracing_if_changed(lua_State *L) {
    if (is_traced(L) != must_trace_lines(plait_state(L))) plait_lua_renew_tracing(L);
}

/* A thread learns of the debugger only here, as it is about to run. So it does not matter whether it is new,
 * has been waiting, or comes from a snapshot. */
static inline void enter_run(NativeState *state, Run *run) {
    run->outer = state->run;
    state->run = run;
    if (state->tracing || is_traced(run->thread)) renew_tracing_if_changed(run->thread);
}

/* Fills in a run and makes it the innermost. `is_above` says that the thread's present calls are no part of
 * it. Rust ends it. */
void plait_lua_enter_run(lua_State *L, Run *run, uint32_t nesting, bool is_above) {
#ifdef PLAIT_BUNDLED
    const void *top_call = L->ci;
#else
    lua_Debug frame;
    const void *top_call = lua_getstack(L, 0, &frame) ? frame.i_ci : NULL;
#endif
    *run = (Run){.thread = L, .call_below = is_above ? top_call : NULL, .nesting = nesting};
    enter_run(plait_state(L), run);
}

/* For a coroutine that the running script resumes or closes. */
static inline void enter_coroutine(NativeState *state, Run *run, lua_State *thread, bool catches_errors) {
    const uint32_t nesting = state->run ? state->run->nesting : 0;
    *run = (Run){.thread = thread, .nesting = nesting, .catches_errors = catches_errors};
    enter_run(state, run);
}

/* Whether some file has a breakpoint on a line from `first` to `last`. */
static bool may_have_breakpoint(const NativeState *state, int first, int last) {
    size_t low = 0;
    size_t high = state->breakpoint_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (state->breakpoint_lines[middle] < (uint32_t)first) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < state->breakpoint_count && state->breakpoint_lines[low] <= (uint32_t)last;
}

static inline bool may_stop_between(const NativeState *state, int first, int last) {
    return state->tracing == TRACING_EVERY_LINE || may_have_breakpoint(state, first, last);
}

/* The value on top is being raised. It may lie past its call's room, where Lua's API must not read. */
static inline void plait_report_error(lua_State *L) {
    NativeState *state = plait_state(L);
    if (state->tracing && lua_checkstack(L, 1)) state->reach_error(state, L);
}

/* The state's fault is about to unwind some calls. */
static inline void plait_report_fault(lua_State *L) {
    NativeState *state = plait_state(L);
    if (state->tracing) state->reach_fault(state);
}

static SELDOM_CALLED void plait_sample_if_due(lua_State *L) {
    NativeState *state = plait_state(L);
    if (*state->after_host_call & SAMPLE_IS_DUE) state->take_sample(state, false);
}

/* Returns what plait_end_collection takes, since a finalizer may start or stop the profiler in between. */
static inline bool plait_begin_collection(lua_State *L) {
    NativeState *state = plait_state(L);
    const bool is_zone = state->is_profiling;
    if (is_zone) state->mark_collection(state, true);
    return is_zone;
}

static inline void plait_end_collection(lua_State *L, bool is_zone) {
    NativeState *state = plait_state(L);
    if (is_zone) state->mark_collection(state, false);
}
