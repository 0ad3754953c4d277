/* C modules call Lua by its usual names, which the bundled Lua does not export. So just before the first one
 * is opened, a library that forwards those names is put into the process. build/lua/forwarder.rs makes it. */
#include "forwarder.h"

#ifdef PLAIT_HAS_FORWARDER
#include <sys/mman.h>
#include <unistd.h>

/* The file stays open, since the loader knows the library by its path. */
static void load_forwarder(void) {
    char path[32];
    const int file = memfd_create("plait-lua", MFD_CLOEXEC);
    if (file < 0) return;
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    void *library =
        write(file, forwarder, sizeof forwarder) == sizeof forwarder ? dlopen(path, RTLD_NOW) : NULL;
    if (!library) {
        close(file);
        return;
    }
    memcpy(dlsym(library, "plait_lua_targets"), forwarded, sizeof forwarded);
    dlopen(path, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

static const char *plait_refuse_c_modules(void) {
    if (!dlsym(RTLD_DEFAULT, "lua_gettop")) load_forwarder();
    /* Plait may have been unloaded and loaded again since, at another address. */
    void *targets = dlsym(RTLD_DEFAULT, "plait_lua_targets");
    if (targets && memcmp(targets, forwarded, sizeof forwarded)) memcpy(targets, forwarded, sizeof forwarded);
    void *found = dlsym(RTLD_DEFAULT, "lua_gettop");
    if (!found) return "cannot offer Lua's functions to a C module";
    return found == (void *)lua_gettop
               ? NULL
               : "a C module would call the engine's own Lua: build Plait with that Lua";
}
#else
static const char *plait_refuse_c_modules(void) {
    return "on this system, C modules need Plait built with the engine's own Lua";
}
#endif
