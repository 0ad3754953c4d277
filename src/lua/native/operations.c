/* What Rust asks of Lua that may raise an error, or that needs Lua's internals.
 *
 * An error is a longjmp, which must not pass a frame of Rust's that has something to drop. So Rust calls what
 * may raise either through plait_lua_protect, or as a Lua function in a protected call. */

typedef void (*ProtectedOperation)(lua_State *, void *);

#ifndef PLAIT_BUNDLED
typedef struct {
    ProtectedOperation run;
    void *data;
} OperationRequest;

static int run_request(lua_State *L) {
    const OperationRequest *request = lua_touserdata(L, -1);
    lua_pop(L, 1);
    request->run(L, request->data);
    return lua_gettop(L);
}
#endif

/* Runs an operation on the top `taken` values, and returns Lua's status. If it raises, the error takes the
 * place of those values. */
int plait_lua_protect(lua_State *L, ProtectedOperation run, void *data, int taken) {
#ifdef PLAIT_BUNDLED
    return luaD_pcall(L, run, data, savestack(L, L->top.p - taken), 0);
#else
    OperationRequest request = {run, data};
    lua_pushcfunction(L, run_request);
    lua_insert(L, -taken - 1);
    lua_pushlightuserdata(L, &request);
    return lua_pcall(L, taken + 1, LUA_MULTRET, 0);
#endif
}

/* The same for an operation that takes no values and runs script code. Plait's message handler is pushed
 * first, and stays below the results or the error. */
static inline int protect_with_handler(lua_State *L, ProtectedOperation run, void *data) {
#ifdef PLAIT_BUNDLED
    setfvalue(s2v(L->top.p), plait_state(L)->message_handler);
    api_incr_top(L);
    return luaD_pcall(L, run, data, savestack(L, L->top.p), savestack(L, L->top.p - 1));
#else
    OperationRequest request = {run, data};
    lua_pushcfunction(L, plait_state(L)->message_handler);
    lua_pushcfunction(L, run_request);
    lua_pushlightuserdata(L, &request);
    return lua_pcall(L, 1, LUA_MULTRET, -3);
#endif
}

#ifdef PLAIT_BUNDLED
/* For the main thread: whether no call is under way. The collector's own calls count too. */
bool plait_lua_is_idle(lua_State *L) {
    return L->ci == &L->base_ci && !L->errorJmp && !plait_state(L)->suspendable;
}
#endif

/* Ends a native function by raising the value on top; or, if there is one, the fault that no script may
 * catch. */
int plait_lua_raise(lua_State *L) {
    rethrow_fault(L, LUA_OK);
    if (lua_gettop(L) == 0) lua_pushnil(L);
    return lua_error(L);
}

/* Pops a table. Gives the number of its entries, and whether their keys are exactly 1 to that number. */
size_t plait_lua_count_entries(lua_State *L, bool *is_list) {
    const lua_Unsigned length = lua_rawlen(L, -1);
    size_t count = 0;
    *is_list = true;

    lua_pushnil(L);
    while (lua_next(L, -2)) {
        count++;
        const lua_Integer key = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
        if (key < 1 || (lua_Unsigned)key > length) *is_list = false;
        lua_pop(L, 1);
    }
    lua_pop(L, 1);

    if (count != length) *is_list = false;
    return count;
}

/* to_string(value) */
int plait_lua_to_string(lua_State *L) {
    lua_settop(L, 1);
    luaL_tolstring(L, 1, NULL);
    return 1;
}

/* describe(value): the message for a value that was raised. */
int plait_lua_describe(lua_State *L) {
    lua_settop(L, 1);
    const int type = lua_type(L, 1);
    if (type == LUA_TSTRING || type == LUA_TNUMBER) return plait_lua_to_string(L);

    const bool has_tostring = luaL_callmeta(L, 1, "__tostring");
    if (has_tostring && lua_type(L, -1) == LUA_TSTRING) return 1;

    const char *what = "a value that is no string";
    if (type == LUA_TTABLE) {
        lua_pushliteral(L, "message");
        const int message_type = lua_rawget(L, 1);
        if (message_type == LUA_TSTRING) return 1;
        what = "a table";
    } else if (type == LUA_TNIL || type == LUA_TBOOLEAN) {
        what = luaL_tolstring(L, 1, NULL);
    }
    lua_pushfstring(L, "error raised with %s", what);
    return 1;
}

/* Fills in the allocator's blocks that a value consists of. A stock Lua shows only the first. */
void plait_lua_blocks(lua_State *L, int index, const void *blocks[3]) {
#ifdef PLAIT_BUNDLED
    const TValue *value = index2value(L, index);
    if (!iscollectable(value)) return;
    blocks[0] = gcvalue(value);
    if (ttistable(value)) {
        blocks[1] = hvalue(value)->array;
        blocks[2] = hvalue(value)->node;
    } else if (ttisthread(value)) {
        blocks[0] = fromstate(thvalue(value));
        blocks[1] = thvalue(value)->stack.p;
    }
#else
    blocks[0] = lua_topointer(L, index);
#endif
}
