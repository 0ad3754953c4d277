/* How the bundled Lua calls a __gc: under limits of its own, and never again once it has run away. */

typedef struct {
    /* Lua's function that calls the finalizer on top of the stack. */
    Pfunc call;
    int status;
    /* The finalizer's code, if it is written in Lua. */
    Proto *code;
    const TValue *object;
} Finalizer;

/* Keeps a finalizer that has run away from doing so for each object that has it. An edit makes new code. */
static void disable_finalizer(lua_State *L, const Finalizer *finalizer) {
    if (finalizer->code) {
        finalizer->code->is_runaway = 1;
        return;
    }
    TValue *metamethod = (TValue *)luaT_gettmbyobj(L, finalizer->object, TM_GC);
    if (!ttisnil(metamethod)) setempty(metamethod);
}

/* Whether the call that has just ended with `status` used up a whole limit. Its error is on top. */
static bool has_run_away(lua_State *L, int status, size_t memory_before) {
    const NativeState *state = plait_state(L);
    /* If the heap was half full already, the finalizer may only have been the last to allocate. */
    if (state->fault == FAULT_MEMORY) return memory_before < state->sample_above;
    if (state->fault == FAULT_TIMEOUT) return true;

    const TValue *error = s2v(L->top.p - 1);
    return status != LUA_OK && ttisstring(error) && strstr(getstr(tsvalue(error)), "stack overflow");
}

/* Makes the protected call, with Plait's message handler. Leaves the error on top, if there is one. */
static int call_finalizer(lua_State *L, void *data) {
    Finalizer *finalizer = data;
    const size_t memory_before = plait_state(L)->memory_used;

    /* The handler goes in below the finalizer and its object. The stack's reserve has room for it. */
    const StkId handler = L->top.p - 2;
    const ptrdiff_t handler_offset = savestack(L, handler);
    L->top.p++;
    setobjs2s(L, handler + 2, handler + 1);
    setobjs2s(L, handler + 1, handler);
    setfvalue(s2v(handler), plait_state(L)->message_handler);

    finalizer->status = luaD_pcall(L, finalizer->call, NULL, savestack(L, handler + 1), handler_offset);
    /* Nothing has been allocated since the call ended, so neither the code nor the object has been freed. */
    if (has_run_away(L, finalizer->status, memory_before)) disable_finalizer(L, finalizer);

    /* The handler comes out again, and an error takes its place. */
    setobjs2s(L, restorestack(L, handler_offset), L->top.p - 1);
    L->top.p--;
    return finalizer->status;
}

/* A plain C function frees something, and needs room only for its own call. It gets that even past the
 * limit. */
static int call_c_finalizer(lua_State *L, Pfunc call) {
    enum { ROOM = 64 << 10 };
    NativeState *state = plait_state(L);
    const size_t limit = state->memory_limit;
    if (limit < state->memory_used + ROOM) state->memory_limit = state->memory_used + ROOM;

    const int status = luaD_pcall(L, call, NULL, savestack(L, L->top.p - 2), 0);
    state->memory_limit = limit;
    return status;
}

/* The finalizer and its object are on top of the stack, and this takes them off. It reports a script's error
 * itself, so the status that it gives Lua is an error only for a C function. */
static int plait_finalize(lua_State *L, Pfunc call, const TValue *object) {
    const TValue *function = s2v(L->top.p - 2);
    if (ttislcf(function)) return call_c_finalizer(L, call);

    Proto *code = ttisLclosure(function) ? clLvalue(function)->p : NULL;
    if (code && code->is_runaway) {
        L->top.p -= 2;
        return LUA_OK;
    }

    NativeState *state = plait_state(L);
    Finalizer finalizer = {call, LUA_OK, code, object};
    state->run_finalizer(state, L, call_finalizer, &finalizer);
    if (finalizer.status != LUA_OK) L->top.p--;
    return LUA_OK;
}
