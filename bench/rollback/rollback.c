/* Snapshots as rollback netcode uses them: a ring of eight, with a frame between any two calls. And one
 * snapshot alone, which stays in the processor's cache for longer.
 *
 * usage: rollback SCRIPT RECURSIVE_US BY_NAME_US, where the last two are the times of peer.lua */
#include "../common.h"

enum { SMALL = 1000, LARGE = 10000, RING = 8, WARM_UP = 200, SAMPLES = 201, WORLD_SAMPLES = 11 };

static const float DT = 1.0f / 60;
/* Every task gets its turn. */
static const uint32_t BUDGET_US = 1000000;

/* Medians, in microseconds. */
typedef struct {
    double take, restore;
} SnapshotCosts;

typedef struct {
    SnapshotCosts in_ring, alone;
    double checksum, save, load;
    size_t bytes;
} Costs;

static plait_runtime *make_scene(const char *script, int entities, bool is_deterministic) {
    rt = NULL;
    new_runtime();
    check(plait_set_option(rt, PLAIT_OPTION_DETERMINISTIC, is_deterministic));
    check(plait_load(rt, script));
    for (int entity = 1; entity <= entities; entity++)
        check(plait_attach(rt, (plait_entity)entity, "Unit"));
    for (int frame = 0; frame < WARM_UP; frame++)
        check(plait_update(rt, DT, BUDGET_US));
    return rt;
}

static double median(double *samples, size_t count) {
    return percentile(samples, count, 50);
}

static SnapshotCosts time_snapshots(int count) {
    static double takes[SAMPLES], restores[SAMPLES];
    plait_snapshot *ring[RING] = {0};
    for (int i = -2 * RING; i < SAMPLES; i++) {
        check(plait_update(rt, DT, BUDGET_US));
        double start = now_us();
        check(plait_snapshot_take(rt, &ring[(i + 2 * RING) % count]));
        if (i < 0) continue;
        takes[i] = now_us() - start;

        check(plait_update(rt, DT, BUDGET_US));
        start = now_us();
        check(plait_snapshot_restore(rt, ring[(i + RING / 2) % count]));
        restores[i] = now_us() - start;
    }
    for (int i = 0; i < RING; i++)
        plait_snapshot_free(ring[i]);
    return (SnapshotCosts){median(takes, SAMPLES), median(restores, SAMPLES)};
}

static void time_worlds(Costs *costs) {
    double checksums[WORLD_SAMPLES], saves[WORLD_SAMPLES], loads[WORLD_SAMPLES];
    for (int i = 0; i < WORLD_SAMPLES; i++) {
        uint64_t checksum;
        const void *bytes;
        check(plait_update(rt, DT, BUDGET_US));
        const double start = now_us();
        check(plait_checksum(rt, &checksum));
        const double summed = now_us();
        check(plait_save_world(rt, &bytes, &costs->bytes));
        const double saved = now_us();
        check(plait_load_world(rt, bytes, costs->bytes));
        loads[i] = now_us() - saved;
        saves[i] = saved - summed;
        checksums[i] = summed - start;
    }
    costs->checksum = median(checksums, WORLD_SAMPLES);
    costs->save = median(saves, WORLD_SAMPLES);
    costs->load = median(loads, WORLD_SAMPLES);
}

static Costs measure(const char *script, int entities) {
    Costs costs;
    make_scene(script, entities, true);
    costs.in_ring = time_snapshots(RING);
    costs.alone = time_snapshots(1);
    time_worlds(&costs);
    plait_free(rt);
    return costs;
}

/* The two runtimes take turns, so that they share whatever else the machine is doing. */
static void compare_frames(const char *script) {
    enum { FRAMES_PER_TURN = 20 };
    static double samples[2][SAMPLES];
    plait_runtime *runtimes[] = {make_scene(script, SMALL, false), make_scene(script, SMALL, true)};
    for (int i = 0; i < 2 * SAMPLES; i++) {
        rt = runtimes[i % 2];
        for (int frame = 0; frame < FRAMES_PER_TURN; frame++)
            samples[i % 2][i / 2] += timed_frame_us(DT, BUDGET_US) / FRAMES_PER_TURN;
    }
    const double off = median(samples[0], SAMPLES), on = median(samples[1], SAMPLES);
    printf("  frame            %7.1f us, %.2f times one with the option off\n", on, on / off);
    plait_free(runtimes[0]);
    plait_free(runtimes[1]);
}

static void print_snapshot_cost(const char *what, double small, double large, char **peers) {
    printf("  %-16s %7.1f us, %4.1f and %4.1f times faster than the peers; x%.1f for 10,000\n", what, small,
           atof(peers[0]) / small, atof(peers[1]) / small, large / small);
}

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    const Costs small = measure(argv[1], SMALL), large = measure(argv[1], LARGE);
    print_snapshot_cost("take, in a ring", small.in_ring.take, large.in_ring.take, argv + 2);
    print_snapshot_cost("restore", small.in_ring.restore, large.in_ring.restore, argv + 2);
    print_snapshot_cost("take, alone", small.alone.take, large.alone.take, argv + 2);
    print_snapshot_cost("restore", small.alone.restore, large.alone.restore, argv + 2);
    compare_frames(argv[1]);
    printf("  checksum         %7.1f us; x%.1f for 10,000\n", small.checksum,
           large.checksum / small.checksum);
    printf("  save             %7.1f us, %zu KiB; x%.1f for 10,000\n", small.save, small.bytes / 1024,
           large.save / small.save);
    printf("  load             %7.1f us; x%.1f for 10,000\n", small.load, large.load / small.load);
    return 0;
}
