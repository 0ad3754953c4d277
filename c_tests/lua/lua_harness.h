/* What the Lua harnesses share. */
#include "scripting.h"

static inline plait_status try_lua(const char *code) {
    return plait_lua_run(rt, "console", code, strlen(code), &results);
}

/* Runs code whose own asserts must hold. */
#define LUA(code) OK(try_lua(code))

/* Loads a version of a file, then collects, so that whatever is no longer held is really gone. */
#define edit(...)                                                                                            \
    do {                                                                                                     \
        OK(try_format(__VA_ARGS__));                                                                         \
        LUA("collectgarbage()");                                                                             \
    } while (0)

/* The code raises an ordinary error with this text, at its first line. */
#define RAISES(code, text)                                                                                   \
    do {                                                                                                     \
        FAILS(try_lua(code), PLAIT_ERR_SCRIPT, text);                                                        \
        CHECK(plait_last_error(rt)->line == 1);                                                              \
    } while (0)

/* Whether this is the patched Lua that Plait builds, and not the engine's own. */
static inline bool is_bundled(void) {
    void *state;
    return plait_lua_get_state(rt, &state) == PLAIT_ERR_UNAVAILABLE;
}
