/* Runs a file on a Lua with no patches and no guards.  usage: stock FILE */
#include <lauxlib.h>
#include <lualib.h>

int main(int argc, char **argv) {
    if (argc != 2) return 1;

    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    const int failed = luaL_dofile(L, argv[1]);
    lua_close(L);
    return failed;
}
