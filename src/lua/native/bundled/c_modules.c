/* Lets C modules call the bundled Lua.
 *
 * A module calls Lua by its usual names, which the bundled Lua does not export. So just before the first one
 * is opened, this puts the forwarder into the process: a library that has those names, and resolves each to
 * an entry of its array `plait_lua_targets`. build/lua/forwarder.rs explains it, and generates forwarder.h
 * with the library's bytes (`forwarder`) and the functions that belong in that array (`forwarded`).
 *
 * A process has one set of global names. If another Lua has taken them, a module would run that Lua's code on
 * this one's state, whose values have another layout. So it is refused. */
#include "forwarder.h"

#ifdef PLAIT_HAS_FORWARDER
#include <sys/mman.h>
#include <unistd.h>

/* dlopen needs a file, so the bytes go into one that lives in memory. It stays open, since the loader knows
 * the library by its path, and would take another file with the same descriptor for it. */
static void load_forwarder(void) {
    const int file = memfd_create("plait-lua", MFD_CLOEXEC);
    if (file < 0) return;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);

    const ssize_t written = write(file, forwarder, sizeof forwarder);
    void *library = written == sizeof forwarder ? dlopen(path, RTLD_NOW) : NULL;
    if (!library) {
        close(file);
        return;
    }

    /* The names become global only once the array is filled in, so that none can resolve to NULL. */
    memcpy(dlsym(library, "plait_lua_targets"), forwarded, sizeof forwarded);
    dlopen(path, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

/* Returns NULL if a module's calls will reach this Lua, or else why they will not. */
static const char *offer_functions(void) {
    const bool has_any_lua = dlsym(RTLD_DEFAULT, "lua_gettop") != NULL;
    if (!has_any_lua) load_forwarder();

    /* Plait may have been unloaded since it loaded the forwarder, and be at another address this time. */
    void *targets = dlsym(RTLD_DEFAULT, "plait_lua_targets");
    const bool are_stale = targets && memcmp(targets, forwarded, sizeof forwarded) != 0;
    if (are_stale) memcpy(targets, forwarded, sizeof forwarded);

    void *found = dlsym(RTLD_DEFAULT, "lua_gettop");
    if (!found) return "cannot offer Lua's functions to a C module";
    if (found != (void *)lua_gettop) {
        return "a C module would call the engine's own Lua: build Plait with that Lua";
    }
    return NULL;
}
#else
static const char *offer_functions(void) {
    return "on this system, C modules need Plait built with the engine's own Lua";
}
#endif

/* Returns NULL if a module may be opened, or else why not. It may keep pointers into the heap, and its
 * userdata may own memory outside it. A restore would leave those dangling, or free them twice. */
static const char *plait_prepare_for_c_module(lua_State *L) {
    if (plait_state(L)->arena->copy_count > 0) return "a C module cannot be opened while there are snapshots";
    return offer_functions();
}
