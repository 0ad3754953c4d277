/* A C module, as any is written. It declares what it uses, so that it needs no Lua headers. */
typedef struct lua_State lua_State;
long long luaL_checkinteger(lua_State *, int);
const char *lua_pushfstring(lua_State *, const char *, ...);
void lua_pushcclosure(lua_State *, int (*)(lua_State *), int);

static int twice(lua_State *L) {
    lua_pushfstring(L, "%I", 2 * luaL_checkinteger(L, 1));
    return 1;
}

int luaopen_twice(lua_State *L) {
    lua_pushcclosure(L, twice, 0);
    return 1;
}
