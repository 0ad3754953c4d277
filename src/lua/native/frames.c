/* The calls on a thread and their variables, for src/lua/tools/. None of this raises an error.
 *
 * A call is known by the address of Lua's record of it, which is good for as long as the call lasts. */

typedef struct {
    const void *id;
    /* NULL for a function that is written in Lua. */
    lua_CFunction function;
    /* Set for one of the engine's functions. */
    const HostSignature *host;
    /* Whether it is pcall or xpcall. */
    bool catches_errors;
    /* The rest are for a function that is written in Lua. */
    const char *chunk_name;
    int line;
    int first_line;
    int last_line;
} ThreadCall;

static lua_Debug frame_of(const void *id) {
    lua_Debug frame;
    frame.i_ci = (struct CallInfo *)id;
    return frame;
}

/* Reads the call at this level, from 0 for the innermost, if there is one. `callee` is the one at the level
 * before, from which the bundled Lua takes one step where lua_getstack would take them all again. */
bool plait_lua_read_call(lua_State *L, int level, const void *callee, ThreadCall *call) {
    lua_Debug frame;
    *call = (ThreadCall){0};
#ifdef PLAIT_BUNDLED
    (void)level;
    frame.i_ci = callee ? ((const CallInfo *)callee)->previous : L->ci;
    if (frame.i_ci == &L->base_ci) return false;

    const TValue *function = s2v(frame.i_ci->func.p);
    if (ttislcf(function)) call->function = fvalue(function);
    if (ttisCclosure(function)) call->function = clCvalue(function)->f;
    if (call->function == plait_lua_call_host) call->host = pvalue(&clCvalue(function)->upvalue[0]);
    if (ttisLclosure(function)) {
        const Proto *code = getproto(function);
        call->chunk_name = code->source ? getstr(code->source) : "=?";
        call->line = getcurrentline(frame.i_ci);
        call->first_line = code->linedefined;
        call->last_line = code->lastlinedefined;
    }
#else
    (void)callee;
    if (!lua_getstack(L, level, &frame) || !lua_checkstack(L, 2)) return false;

    lua_getinfo(L, "fSl", &frame);
    call->function = lua_tocfunction(L, -1);
    if (call->function == plait_lua_call_host) {
        lua_getupvalue(L, -1, 1);
        call->host = lua_touserdata(L, -1);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    if (!call->function) {
        call->chunk_name = frame.source;
        call->line = frame.currentline;
        call->first_line = frame.linedefined;
        call->last_line = frame.lastlinedefined;
    }
#endif
    call->id = frame.i_ci;
    call->catches_errors = call->function == guarded_pcall || call->function == guarded_xpcall;
    return true;
}

/* What its caller calls the function, or NULL. */
const char *plait_lua_name_of_call(lua_State *L, const void *id) {
    lua_Debug frame = frame_of(id);
    lua_getinfo(L, "n", &frame);
    return frame.name;
}

/* The coroutine inside which a waiting task's thread is suspended, or NULL. */
lua_State *plait_lua_inner_coroutine(lua_State *L) {
    return inner_coroutine(L);
}

/* Each of these three takes a call on L, and pushes to or pops from another thread, which has room. The
 * bundled Lua leaves L's own stack alone, since that may be full. */

void plait_lua_push_called(lua_State *L, const void *id, lua_State *other) {
    lua_Debug frame = frame_of(id);
#ifdef PLAIT_BUNDLED
    (void)L;
    setobjs2s(other, other->top.p, frame.i_ci->func.p);
    api_incr_top(other);
#else
    if (lua_checkstack(L, 1)) {
        lua_getinfo(L, "f", &frame);
        lua_xmove(L, other, 1);
    } else {
        lua_pushnil(other);
    }
#endif
}

/* `number` is as for lua_getlocal. Gives the variable's name, or NULL and pushes nothing. */
const char *plait_lua_push_local(lua_State *L, const void *id, int number, lua_State *other) {
    lua_Debug frame = frame_of(id);
#ifdef PLAIT_BUNDLED
    /* Until its first instruction has ended, a function does not know where its `...` is. */
    if (number < 0 && isLua(frame.i_ci) && currentpc(frame.i_ci) <= 0) return NULL;
    StkId place = NULL;
    const char *name = luaG_findlocal(L, frame.i_ci, number, &place);
    if (!name) return NULL;
    setobjs2s(other, other->top.p, place);
    /* A loop's cursor is no value. */
    if (checktag(s2v(place), PLAIT_VCURSOR)) setnilvalue(s2v(other->top.p));
    api_incr_top(other);
#else
    const char *name = lua_checkstack(L, 1) ? lua_getlocal(L, &frame, number) : NULL;
    if (name) lua_xmove(L, other, 1);
#endif
    return name;
}

/* For a variable that plait_lua_push_local has found. */
void plait_lua_set_local(lua_State *L, const void *id, int number, lua_State *other) {
    lua_Debug frame = frame_of(id);
#ifdef PLAIT_BUNDLED
    StkId place = NULL;
    if (luaG_findlocal(L, frame.i_ci, number, &place)) setobjs2s(L, place, other->top.p - 1);
    lua_pop(other, 1);
#else
    lua_xmove(other, L, 1);
    if (!lua_setlocal(L, &frame, number)) lua_pop(L, 1);
#endif
}
