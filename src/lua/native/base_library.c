/* Plait's versions of the functions in the base library that would let a script catch a fault. */

/* The continuation of pcall and xpcall. Index 1 holds a placeholder or the message handler, and gets the flag
 * that is their first result. */
static int finish_protected_call(lua_State *L, int status, lua_KContext unused) {
    (void)unused;
    rethrow_fault(L, status);
    if (!lua_checkstack(L, 1)) return luaL_error(L, "too many results");

    lua_pushboolean(L, status == LUA_OK || status == LUA_YIELD);
    lua_replace(L, 1);
    return lua_gettop(L);
}

/* Calls the function at index 2 with what is above it. `handler` is the index of a message handler, or 0. */
static int protected_call(lua_State *L, int handler) {
    const int argument_count = lua_gettop(L) - 2;
    const int status = lua_pcallk(L, argument_count, LUA_MULTRET, handler, 0, finish_protected_call);
    return finish_protected_call(L, status, 0);
}

static int guarded_pcall(lua_State *L) {
    luaL_checkany(L, 1);
    lua_pushboolean(L, true);
    lua_insert(L, 1);
    return protected_call(L, 0);
}

static int guarded_xpcall(lua_State *L) {
    luaL_checktype(L, 2, LUA_TFUNCTION);

    /* The function and the handler change places. */
    lua_pushvalue(L, 1);
    lua_copy(L, 2, 1);
    lua_replace(L, 2);
    return protected_call(L, 1);
}

/* Its upvalue is Lua's `load`, which it allows only text: Lua does not verify precompiled chunks, and a
 * damaged one can crash the game. */
static int guarded_load(lua_State *L) {
    enum { MODE_ARGUMENT = 3 };
    if (lua_gettop(L) < MODE_ARGUMENT) lua_settop(L, MODE_ARGUMENT);
    lua_pushliteral(L, "t");
    lua_replace(L, MODE_ARGUMENT);

    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    rethrow_fault(L, LUA_OK);
    return lua_gettop(L);
}

/* Replaces functions in the table of globals, which is on top of the stack. */
void plait_lua_guard_base(lua_State *L) {
    static const luaL_Reg functions[] = {{"pcall", guarded_pcall}, {"xpcall", guarded_xpcall}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);

    lua_getfield(L, -1, "load");
    lua_pushcclosure(L, guarded_load, 1);
    lua_setfield(L, -2, "load");
}
