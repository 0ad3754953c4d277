/* What the tests of snapshots and saved worlds share. Include it after harness.h. */
#ifndef ROLLBACK_H
#define ROLLBACK_H

/* A lasting copy of a saved world. */
typedef struct {
    unsigned char *bytes;
    size_t length;
} World;

static inline void make_deterministic(void) {
    OK(plait_set_option(rt, PLAIT_OPTION_DETERMINISTIC, 1));
}

static inline plait_snapshot *take_snapshot(void) {
    plait_snapshot *snapshot = NULL;
    OK(plait_snapshot_take(rt, &snapshot));
    return snapshot;
}

static inline uint64_t checksum(void) {
    uint64_t sum;
    OK(plait_checksum(rt, &sum));
    return sum;
}

/* The caller frees its bytes. */
static inline World save_world(void) {
    const void *bytes;
    World world;
    OK(plait_save_world(rt, &bytes, &world.length));
    world.bytes = (unsigned char *)malloc(world.length);
    CHECK(world.bytes);
    memcpy(world.bytes, bytes, world.length);
    return world;
}

static inline plait_status load_world(World world) {
    return plait_load_world(rt, world.bytes, world.length);
}

static inline bool is_same_world(World first, World second) {
    return first.length == second.length && !memcmp(first.bytes, second.bytes, first.length);
}

#endif
