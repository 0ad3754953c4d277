/* The time and memory limits, and the functions of the base library that would let a script catch them. */

static void count_toward_sample(PlaitState *state, const void *block, size_t size) {
    if (size < state->until_sample)
        state->until_sample -= size;
    else
        state->sample_block(state, block, size);
}

static void *allocate(void *user, void *block, size_t old_size, size_t size) {
    /* Filling a large block takes time too, which a task's slice should see. */
    enum { LARGE = 1024, BYTES_PER_FUEL = 16 };
    PlaitState *state = user;
    if (!block) old_size = 0;
    if (size == 0) {
        state->memory_used -= old_size;
        if (state->has_samples) state->forget_block(state, block);
        free(block);
        return NULL;
    }
    const size_t others = state->memory_used - old_size;
    if (size > old_size && (size > state->memory_limit || others > state->memory_limit - size)) return NULL;
    if (size >= LARGE) *state->fuel -= (int64_t)(size / BYTES_PER_FUEL);
    if (state->has_samples && block) state->forget_block(state, block);
    block = block ? realloc(block, size) : malloc(size);
    if (!block) return NULL;
    state->memory_used = others + size;
    if (state->memory_used > state->sample_above) count_toward_sample(state, block, size);
    return block;
}

static void plait_set_fault(lua_State *L, int fault) {
    PlaitState *state = plait_state(L);
    if (!state->fault) {
        state->fault = fault;
        state->note_fault(state, L);
    }
    *state->alarm = 1; /* so that no __close handler gets far */
}

/* Unwinds as a memory error does, since Lua calls no message handler for those. */
static int raise_fault(lua_State *L) {
    *plait_state(L)->alarm = 1;
#ifdef PLAIT_BUNDLED
    luaD_throw(L, LUA_ERRMEM);
#else
    lua_pushliteral(L, "not enough memory");
    return lua_error(L);
#endif
}

/* Call this wherever an error was caught. */
static void pass_fault_on(lua_State *L, int status) {
    if (status == LUA_ERRMEM) plait_set_fault(L, PLAIT_FAULT_MEMORY);
    if (plait_state(L)->fault) raise_fault(L);
}

/* Asks the runtime for more fuel. Raises a timeout, and returns whether the caller must yield. */
static int poll_runtime(lua_State *L, int can_yield) {
    /* An overdue task is given no fuel, so that it yields at its first chance; the clock is read less often.
     */
    enum { POLLS_PER_CLOCK = 1024 };
    PlaitState *state = plait_state(L);
    if (!state->fault && state->overdue % POLLS_PER_CLOCK == 0) {
        const int answer = state->poll(state);
        if (answer == PLAIT_POLL_CONTINUE) return 0;
        if (answer == PLAIT_POLL_TIMEOUT) plait_set_fault(L, PLAIT_FAULT_TIMEOUT);
    }
    if (state->fault) raise_fault(L);
    if (can_yield && L == state->suspendable && lua_isyieldable(L)) {
        state->suspension = PLAIT_SUSPEND_PREEMPTED;
        return 1;
    }
    state->overdue++;
    *state->alarm = 1;
    return 0;
}

#ifndef PLAIT_BUNDLED
/* A stock Lua spends fuel in a count hook, which its coroutines inherit. */
enum { INSTRUCTIONS_PER_HOOK = 400, INSTRUCTIONS_PER_FUEL = 4 };

static void count_hook(lua_State *L, lua_Debug *event) {
    (void)event;
    PlaitState *state = plait_state(L);
    *state->fuel -= INSTRUCTIONS_PER_HOOK / INSTRUCTIONS_PER_FUEL;
    if ((*state->fuel < 0 || *state->alarm) && poll_runtime(L, 1)) lua_yield(L, 0);
}
#endif

/* Slot 1 holds pcall's `true`, or xpcall's handler. */
static int finish_protected(lua_State *L, int status, lua_KContext unused) {
    const int failed = status != LUA_OK && status != LUA_YIELD;
    (void)unused;
    pass_fault_on(L, status);
    if (!lua_checkstack(L, 1)) return luaL_error(L, "too many results");
    lua_pushboolean(L, !failed);
    lua_replace(L, 1);
    return lua_gettop(L);
}

static int guarded_pcall(lua_State *L) {
    luaL_checkany(L, 1);
    lua_pushboolean(L, 1);
    lua_insert(L, 1);
    return finish_protected(L, lua_pcallk(L, lua_gettop(L) - 2, LUA_MULTRET, 0, 0, finish_protected), 0);
}

static int guarded_xpcall(lua_State *L) {
    luaL_checktype(L, 2, LUA_TFUNCTION);
    lua_pushvalue(L, 1);
    lua_copy(L, 2, 1);
    lua_replace(L, 2);
    return finish_protected(L, lua_pcallk(L, lua_gettop(L) - 2, LUA_MULTRET, 1, 0, finish_protected), 0);
}

/* Lua does not verify precompiled chunks, and a damaged one can crash the game. */
static int guarded_load(lua_State *L) {
    if (lua_gettop(L) < 3) lua_settop(L, 3);
    lua_pushliteral(L, "t");
    lua_replace(L, 3);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    pass_fault_on(L, LUA_OK);
    return lua_gettop(L);
}

lua_State *plait_lua_new_state(PlaitState *state) {
    lua_State *L = lua_newstate(allocate, state);
    if (!L) return NULL;
    memset(lua_getextraspace(L), 0, LUA_EXTRASPACE);
#ifndef PLAIT_BUNDLED
    lua_sethook(L, count_hook, LUA_MASKCOUNT, INSTRUCTIONS_PER_HOOK);
#endif
    return L;
}

/* Replaces functions in the table of globals, which is on top of the stack. */
void plait_lua_guard_base(lua_State *L) {
    static const luaL_Reg functions[] = {{"pcall", guarded_pcall}, {"xpcall", guarded_xpcall}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
    lua_getfield(L, -1, "load");
    lua_pushcclosure(L, guarded_load, 1);
    lua_setfield(L, -2, "load");
}

/* lua_gc takes variable arguments, whose types are safer written here than in Rust. */
void plait_lua_collect(lua_State *L) {
    lua_gc(L, LUA_GCCOLLECT);
}
void plait_lua_pace_collector(lua_State *L, int pause, int multiplier) {
    lua_gc(L, LUA_GCINC, pause, multiplier, 0);
}
