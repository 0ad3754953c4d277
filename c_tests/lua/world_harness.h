/* What the tests of Lua's saved worlds share. */
#include "rollback.h"

/* Saves the world, and loads it into a new runtime that `open_game` has made ready. */
static inline void move_to(void (*open_game)(void)) {
    const World world = save_world();
    renew_runtime();
    open_game();
    OK(load_world(world));
    free(world.bytes);
}

/* The same, and the world must be saved again as it was. With NULL it stays in this runtime. */
static inline void round_trip(void (*open_game)(void)) {
    const World world = save_world();
    if (open_game) {
        renew_runtime();
        open_game();
    }
    OK(load_world(world));
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));

    const World again = save_world();
    CHECK(is_same_world(world, again));
    free(world.bytes);
    free(again.bytes);
}

/* The warnings since the last WARNED have this text. */
#define WARNED(text)                                                                                         \
    do {                                                                                                     \
        CHECK(strstr(warnings, text));                                                                       \
        warnings[0] = 0;                                                                                     \
    } while (0)
