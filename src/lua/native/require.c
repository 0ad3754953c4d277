/* Lua's own `require`, with a look at the name beforehand. prelude/modules.lua says why. */

/* Lua's function finds the table `package` in its first upvalue. */
enum { REQUIRE_PACKAGE = 1, REQUIRE_ORIGINAL, REQUIRE_SHORTCUT };

static int require_with_shortcut(lua_State *L) {
    luaL_checkstring(L, 1);
    lua_settop(L, 1);
    lua_pushvalue(L, lua_upvalueindex(REQUIRE_SHORTCUT));
    lua_pushvalue(L, 1);
    lua_call(L, 1, LUA_MULTRET);
    if (lua_gettop(L) > 1) return lua_gettop(L) - 1;

    /* It runs in this frame, so that its errors name it and have the place of its caller. */
    return lua_tocfunction(L, lua_upvalueindex(REQUIRE_ORIGINAL))(L);
}

/* make_require(package, require, shortcut): a `require` that gives the results of `shortcut(name)`, if there
 * are any. */
int plait_lua_make_require(lua_State *L) {
    luaL_checktype(L, REQUIRE_PACKAGE, LUA_TTABLE);
    luaL_argexpected(L, lua_iscfunction(L, REQUIRE_ORIGINAL), REQUIRE_ORIGINAL, "C function");
    lua_settop(L, REQUIRE_SHORTCUT);
    lua_pushcclosure(L, require_with_shortcut, REQUIRE_SHORTCUT);
    return 1;
}
