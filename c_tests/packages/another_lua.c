/* Linked into examples/hello: an engine that has a Lua 5.1 of its own, open for as long as Plait runs. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

static lua_State *own;

__attribute__((constructor)) static void before_main(void) {
    own = luaL_newstate();
    luaL_openlibs(own);
}

__attribute__((destructor)) static void after_main(void) {
    const int failed = luaL_dostring(own, "assert(_VERSION == 'Lua 5.1')");
    if (failed) abort();
    lua_close(own);
}
