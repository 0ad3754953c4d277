/* Lua's own `require`, with a look at the name beforehand. prelude/modules.lua says why. */

/* Lua's function finds the table `package` in its first upvalue. */
enum { REQUIRE_PACKAGE = 1, REQUIRE_ORIGINAL, REQUIRE_SHORTCUT, REQUIRE_OBSERVER };

static int find_and_show_module(lua_State *L) {
    luaL_checkstring(L, 1);
    lua_settop(L, 1);
    lua_pushvalue(L, lua_upvalueindex(REQUIRE_SHORTCUT));
    lua_pushvalue(L, 1);
    lua_call(L, 1, LUA_MULTRET);
    int result_count = lua_gettop(L) - 1;

    /* It runs in this frame, so that its errors name it and have the place of its caller. */
    if (result_count == 0) result_count = lua_tocfunction(L, lua_upvalueindex(REQUIRE_ORIGINAL))(L);

    lua_pushvalue(L, lua_upvalueindex(REQUIRE_OBSERVER));
    lua_pushvalue(L, -result_count - 1);
    lua_call(L, 1, 0);
    return result_count;
}

#ifdef PLAIT_BUNDLED
static void run_require(lua_State *L, void *result_count) {
    *(int *)result_count = find_and_show_module(L);
}

/* What it costs depends on who has asked for the module before, which a saved world does not say. */
static int require_without_fuel(lua_State *L) {
    NativeState *state = plait_state(L);
    int64_t *outer_counter = state->fuel;
    state->fuel = &state->uncounted_fuel;
    int result_count = 0;
    /* This leaves the stack as it was at an error, whose handler has run. So the error can simply go on. */
    const int status = luaD_rawrunprotected(L, run_require, &result_count);
    state->fuel = outer_counter;
    if (status != LUA_OK) luaD_throw(L, status);
    return result_count;
}
#endif

static int require_with_shortcut(lua_State *L) {
#ifdef PLAIT_BUNDLED
    if (plait_is_deterministic(L)) return require_without_fuel(L);
#endif
    return find_and_show_module(L);
}

/* make_require(package, require, shortcut, observer): a `require` that gives the results of `shortcut(name)`,
 * if there are any. It shows each module to `observer` before it returns it. */
int plait_lua_make_require(lua_State *L) {
    luaL_checktype(L, REQUIRE_PACKAGE, LUA_TTABLE);
    luaL_argexpected(L, lua_iscfunction(L, REQUIRE_ORIGINAL), REQUIRE_ORIGINAL, "C function");
    lua_settop(L, REQUIRE_OBSERVER);
    lua_pushcclosure(L, require_with_shortcut, REQUIRE_OBSERVER);
    return 1;
}
