/* A snapshot that is used again allocates nothing, even in a game that never stands still.
 *
 * This program has its own malloc, which counts the calls of this thread and passes them on to glibc's. */
#include "game.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static _Thread_local long allocations;

void *malloc(size_t size) {
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    allocations++;
    return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size) {
    allocations++;
    return __libc_realloc(block, size);
}

CASE(none_for_a_snapshot_that_is_used_again) {
    enum { FRAMES = 60, ROUNDS = 4 };
    open_game("scripts");
    begin_game(1);
    while (game.frame < FRAMES)
        play_frame();
    plait_snapshot *snapshot = take_snapshot();
    const Game engine = game;
    CHECK(allocations > 0);

    /* In the first rounds, the snapshot and the runtime grow to what they need. */
    long by_take = 0, by_restore = 0;
    for (int round = 0; round < 2 * ROUNDS; round++) {
        play_frame();
        const long before = allocations;
        OK(plait_snapshot_restore(rt, snapshot));
        const long between = allocations;
        OK(plait_snapshot_take(rt, &snapshot));
        if (round >= ROUNDS) {
            by_restore += between - before;
            by_take += allocations - between;
        }
        game = engine;
    }
    printf("%ld allocations by takes, and %ld by restores\n", by_take, by_restore);
    CHECK(by_take == 0 && by_restore == 0);
    plait_snapshot_free(snapshot);
}
