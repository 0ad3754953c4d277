/* Linked into examples/hello: an engine that has a Lua 5.1 of its own, open for as long as Plait runs. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

static lua_State *own;

__attribute__((constructor)) static void before_main(void) {
    luaL_openlibs(own = luaL_newstate());
}

__attribute__((destructor)) static void after_main(void) {
    if (luaL_dostring(own, "assert(_VERSION == 'Lua 5.1')")) abort();
    lua_close(own);
}
