/* What the prelude does to tables that Lua cannot do, or not fast enough for every instance in a reload. */

/* The stack of the two functions that walk one table and look things up in another. */
enum { WALKED_TABLE = 1, LOOKUP_TABLE, WALKED_KEY, WALKED_VALUE, FOUND_VALUE };

/* replace_functions(table, replaced): among the table's values, puts the new version of each function in
 * place of the old. */
static int replace_functions(lua_State *L) {
    lua_settop(L, LOOKUP_TABLE);
    lua_pushnil(L);
    while (lua_next(L, WALKED_TABLE)) {
        if (lua_isfunction(L, WALKED_VALUE)) {
            const int replacement_type = lua_rawget(L, LOOKUP_TABLE);
            if (replacement_type != LUA_TNIL) {
                lua_pushvalue(L, WALKED_KEY);
                lua_insert(L, -2);
                lua_rawset(L, WALKED_TABLE);
            }
        }
        lua_settop(L, WALKED_KEY);
    }
    return 0;
}

/* has_entries(table, entries, count): whether a table holds just those entries, of which there are `count`.
 * Here 1 is not 1.0. */
static int has_entries(lua_State *L) {
    lua_Integer unseen = lua_tointeger(L, 3);
    lua_settop(L, LOOKUP_TABLE);
    lua_pushnil(L);
    while (lua_next(L, WALKED_TABLE)) {
        lua_pushvalue(L, WALKED_KEY);
        lua_rawget(L, LOOKUP_TABLE);
        const bool is_same = lua_rawequal(L, WALKED_VALUE, FOUND_VALUE) &&
                             lua_isinteger(L, WALKED_VALUE) == lua_isinteger(L, FOUND_VALUE);
        if (!is_same) return 0;
        lua_settop(L, WALKED_KEY);
        unseen--;
    }
    lua_pushboolean(L, unseen == 0);
    return 1;
}

/* new_table(field_count) */
static int new_table(lua_State *L) {
    lua_createtable(L, 0, (int)lua_tointeger(L, 1));
    return 1;
}

/* shrink(table): gives back the room of removed entries. A stock Lua does that only when a table grows. */
static int shrink(lua_State *L) {
#ifdef PLAIT_BUNDLED
    /* Lua's rehash counts a key that is about to be added. Any that is no integer will do. */
    const TValue *table = index2value(L, 1);
    rehash(L, hvalue(table), table);
#else
    (void)L;
#endif
    return 0;
}

/* Adds these to the prelude's table, which is on top of the stack. */
void plait_lua_open_tables(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"replace_functions", replace_functions},
        {"has_entries", has_entries},
        {"new_table", new_table},
        {"shrink", shrink},
        {NULL, NULL},
    };
    luaL_setfuncs(L, functions, 0);
}
