/* Plait's versions of the functions in the base library that would let a script catch a fault, or load a
 * precompiled chunk. */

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

#ifndef PLAIT_BUNDLED
/* A stock Lua tells only a message handler of an error while the calls are still there. */
static int report_caught_error(lua_State *L) {
    plait_report_error(L);
    return 1;
}
#endif

static int guarded_pcall(lua_State *L) {
    luaL_checkany(L, 1);
#ifndef PLAIT_BUNDLED
    if (plait_state(L)->tracing) {
        lua_pushcfunction(L, report_caught_error);
        lua_insert(L, 1);
        return protected_call(L, 1);
    }
#endif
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

/* What `load` or `loadfile` has in its upvalues: Lua's own function, and which argument is its mode. */
enum { LOAD_ORIGINAL = 1, LOAD_MODE_ARGUMENT };

/* Allows only text: Lua does not verify precompiled chunks, and a damaged one can crash the game. */
static int guarded_load(lua_State *L) {
    const int mode_argument = (int)lua_tointeger(L, lua_upvalueindex(LOAD_MODE_ARGUMENT));
    const bool allows_text = strchr(luaL_optstring(L, mode_argument, "t"), 't') != NULL;
    if (lua_gettop(L) < mode_argument) lua_settop(L, mode_argument);
    lua_pushstring(L, allows_text ? "t" : "");
    lua_replace(L, mode_argument);

    /* It runs in this frame, so that its errors name it and have the place of its caller. */
    const int result_count = lua_tocfunction(L, lua_upvalueindex(LOAD_ORIGINAL))(L);
    rethrow_fault(L, LUA_OK);
    if (!allows_text && lua_type(L, -1) == LUA_TSTRING) {
        /* Lua's error quotes the mode, which was not the script's. */
        const bool is_binary = strstr(lua_tostring(L, -1), "a binary chunk") != NULL;
        luaL_gsub(L, lua_tostring(L, -1), "(mode is '')",
                  is_binary ? "(only text is loaded)" : "(mode is 'b')");
        lua_replace(L, -2);
    }
    return result_count;
}

static void guard_load(lua_State *L, const char *name, int mode_argument) {
    lua_getfield(L, -1, name);
    lua_pushinteger(L, mode_argument);
    lua_pushcclosure(L, guarded_load, LOAD_MODE_ARGUMENT);
    lua_setfield(L, -2, name);
}

static int finish_dofile(lua_State *L, int status, lua_KContext unused) {
    (void)status;
    (void)unused;
    return lua_gettop(L) - 1;
}

static int guarded_dofile(lua_State *L) {
    const char *path = luaL_optstring(L, 1, NULL);
    lua_settop(L, 1);
    const int status = luaL_loadfilex(L, path, "t");
    rethrow_fault(L, status);
    if (status != LUA_OK) return lua_error(L);

    lua_callk(L, 0, LUA_MULTRET, 0, finish_dofile);
    return finish_dofile(L, LUA_OK, 0);
}

/* Replaces functions in the table of globals, which is on top of the stack. */
void plait_lua_guard_base(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"pcall", guarded_pcall},
        {"xpcall", guarded_xpcall},
        {"dofile", guarded_dofile},
        {NULL, NULL},
    };
    luaL_setfuncs(L, functions, 0);
    guard_load(L, "load", 3);
    guard_load(L, "loadfile", 2);
}
