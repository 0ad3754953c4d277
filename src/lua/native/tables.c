/* What the prelude does to tables that Lua cannot do, or not fast enough for every instance in a reload. */

/* The stack of a function that walks one table and looks things up in another. */
enum { WALKED_TABLE = 1, LOOKUP_TABLE, WALKED_KEY, WALKED_VALUE };

/* replace_functions(table, replaced): among the table's values, puts the new version of each function in
 * place of the old. Gives whether there was any. */
static int replace_functions(lua_State *L) {
    bool has_replaced = false;
    luaL_checktype(L, WALKED_TABLE, LUA_TTABLE);
    lua_settop(L, LOOKUP_TABLE);
    lua_pushnil(L);
    while (lua_next(L, WALKED_TABLE)) {
        if (lua_isfunction(L, WALKED_VALUE)) {
            const int replacement_type = lua_rawget(L, LOOKUP_TABLE);
            if (replacement_type != LUA_TNIL) {
                lua_pushvalue(L, WALKED_KEY);
                lua_insert(L, -2);
                lua_rawset(L, WALKED_TABLE);
                has_replaced = true;
            }
        }
        lua_settop(L, WALKED_KEY);
    }
    lua_pushboolean(L, has_replaced);
    return 1;
}

/* list_length(table): n if its positive integer keys are just 1 to n, whatever other keys it has. */
static int list_length(lua_State *L) {
    lua_Integer count = 0, largest = 0;
    luaL_checktype(L, WALKED_TABLE, LUA_TTABLE);
    lua_settop(L, WALKED_TABLE);
    lua_pushnil(L);
    while (lua_next(L, WALKED_TABLE)) {
        const lua_Integer key = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
        if (key > 0) count++;
        if (key > largest) largest = key;
        lua_pop(L, 1);
    }
    if (count != largest) return 0;
    lua_pushinteger(L, count);
    return 1;
}

/* shrink(table): gives back the room of removed entries. A stock Lua does that only when a table grows. */
static int shrink(lua_State *L) {
#ifdef PLAIT_BUNDLED
    const TValue *table = index2value(L, 1);
    if (plait_is_deterministic(L)) {
        plait_shrink_in_order(L, hvalue(table));
    } else {
        /* Lua's rehash counts a key that is about to be added. Any that is no integer will do. */
        rehash(L, hvalue(table), table);
    }
#else
    (void)L;
#endif
    return 0;
}

/* Adds these to the prelude's table, which is on top of the stack. */
void plait_lua_open_tables(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"replace_functions", replace_functions},
        {"changed_keys", changed_keys},
        {"copy_entries", copy_entries},
        {"list_length", list_length},
        {"hash_value", hash_value},
        {"hash_entries", hash_entries},
        {"hash_code", hash_code},
        {"is_lua_function", is_lua_function},
        {"add_constants", add_constants},
        {"shrink", shrink},
        {"is_struct", is_struct},
        {"copy_struct", copy_struct},
        {"are_same_structs", are_same_structs},
        {NULL, NULL},
    };
    luaL_setfuncs(L, functions, 0);
}
