/* What the prelude does to tables that Lua cannot do, or not fast enough for every instance in a reload. */

/* replace_functions(table, replaced): puts the new version of each function in place of the old, among its
 * values. */
static int replace_functions(lua_State *L) {
    lua_settop(L, 2);
    for (lua_pushnil(L); lua_next(L, 1); lua_settop(L, 3)) {
        if (lua_type(L, 4) != LUA_TFUNCTION || lua_rawget(L, 2) == LUA_TNIL) continue;
        lua_pushvalue(L, 3);
        lua_insert(L, 4);
        lua_rawset(L, 1);
    }
    return 0;
}

/* has_entries(table, entries, count): whether a table holds just those, of which there are `count`. 1 is
 * not 1.0. */
static int has_entries(lua_State *L) {
    lua_Integer left = lua_tointeger(L, 3);
    lua_settop(L, 2);
    for (lua_pushnil(L); lua_next(L, 1); lua_settop(L, 3), left--) {
        lua_pushvalue(L, 3);
        lua_rawget(L, 2);
        if (!lua_rawequal(L, 4, 5) || lua_isinteger(L, 4) != lua_isinteger(L, 5)) return 0;
    }
    lua_pushboolean(L, left == 0);
    return 1;
}

/* new_table(fields) */
static int new_table(lua_State *L) {
    lua_createtable(L, 0, (int)lua_tointeger(L, 1));
    return 1;
}

/* shrink(table): gives back the room of removed entries. A stock Lua does that only when a table grows. */
static int shrink(lua_State *L) {
#ifdef PLAIT_BUNDLED
    rehash(L, hvalue(index2value(L, 1)), index2value(L, 1));
#else
    (void)L;
#endif
    return 0;
}

/* Adds these to the prelude's table, which is on top of the stack. */
void plait_lua_open_tables(lua_State *L) {
    static const luaL_Reg functions[] = {{"replace_functions", replace_functions},
                                         {"has_entries", has_entries},
                                         {"new_table", new_table},
                                         {"shrink", shrink},
                                         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
