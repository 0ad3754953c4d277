/* Whatever is done to a deterministic game between its frames, it goes on as it would have.
 *
 * Each case plays the random game of game.h straight through, and then again with rollbacks, saves or loads.
 * The argument is FIRST_SEED:SEEDS:FRAMES. With GAME_TRACE set, all that the scripts note is printed. */
#include "game.h"

enum { MOST_FRAMES = 5000, MOST_ROLLED_BACK = 8 };

typedef struct {
    uint64_t checksum, trace;
    World world;
} Outcome;

/* What the straight run had after each frame. */
static Outcome expected[MOST_FRAMES + 1];
static unsigned first_seed, seeds, frame_count;
/* The test's own dice, which the game never sees. */
static uint64_t chance;

static unsigned by_chance(unsigned sides) {
    return (unsigned)(mix(++chance) % sides);
}

static void expect_this_frame(void) {
    free(expected[game.frame].world.bytes);
    expected[game.frame] = (Outcome){checksum(), game.trace, save_world()};
}

static void check_frame(void) {
    check_world(expected[game.frame].world, expected[game.frame].checksum);
    CHECK(game.trace == expected[game.frame].trace);
}

static void play_straight(unsigned seed) {
    open_game("scripts");
    begin_game(seed);
    expect_this_frame();
    while (game.frame < frame_count) {
        play_frame();
        expect_this_frame();
        CHECK(expected[game.frame].checksum != expected[game.frame - 1].checksum);
    }
}

/* The runtime differs from the straight run's in all that must not matter. */
static void open_another_game(void) {
    open_game(by_chance(2) ? "scripts" : "../rollback/./scripts");
    OK(plait_set_option(rt, PLAIT_OPTION_JIT, by_chance(2)));
    OK(plait_set_option(rt, PLAIT_OPTION_STATISTICS, by_chance(2)));
}

static void collect_now_and_then(void) {
    if (by_chance(12) == 0) OK(plait_collect(rt, by_chance(4) ? 30 : PLAIT_COLLECT_ALL));
}

static void for_each_seed(void (*play_again)(void)) {
    CHECK(sscanf(argument, "%u:%u:%u", &first_seed, &seeds, &frame_count) == 3);
    CHECK(frame_count <= MOST_FRAMES);
    Game sums = {0};
    for (unsigned seed = first_seed; seed < first_seed + seeds; seed++) {
        fprintf(stderr, "seed %u\n", seed);
        play_straight(seed);
        sums.deaths += game.deaths;
        sums.faults += game.faults;
        sums.runaways += game.runaways;
        sums.preemptions += game.preemptions;

        chance = (uint64_t)seed << 32;
        open_another_game();
        begin_game(seed);
        play_again();
    }
    printf("%u deaths, %u faults, %u runaways, %u preemptions\n", sums.deaths, sums.faults, sums.runaways,
           sums.preemptions);
    CHECK(sums.deaths > 0 && sums.faults > sums.runaways && sums.runaways > 0 && sums.preemptions > 0);
}

/* All of the game at one time. */
typedef struct {
    plait_snapshot *scripts;
    Game engine;
} Moment;

static void remember(Moment *moment) {
    OK(plait_snapshot_take(rt, &moment->scripts));
    moment->engine = game;
}

static void go_back_to(const Moment *moment) {
    OK(plait_snapshot_restore(rt, moment->scripts));
    game = moment->engine;
}

/* As a game with rollback netcode does. */
static void roll_back_in_every_frame(void) {
    Moment ring[MOST_ROLLED_BACK + 1] = {{0}};
    remember(&ring[0]);
    for (unsigned latest = 1; latest <= frame_count; latest++) {
        /* Half of the time, the frame is first played with a wrong guess of its input. */
        game.dice += by_chance(2);
        play_frame();

        const unsigned back = 1 + by_chance(latest < MOST_ROLLED_BACK ? latest : MOST_ROLLED_BACK);
        go_back_to(&ring[(latest - back) % COUNT(ring)]);
        check_frame();
        while (game.frame < latest) {
            play_frame();
            check_frame();
            collect_now_and_then();
            remember(&ring[game.frame % COUNT(ring)]);
        }
    }
    for (size_t i = 0; i < COUNT(ring); i++)
        plait_snapshot_free(ring[i].scripts);
}

UNLISTED_CASE(rollback) {
    for_each_seed(roll_back_in_every_frame);
}

/* As a replay's slider does. */
static void jump_back_and_forth(void) {
    enum { KEPT = 6 };
    Moment moments[KEPT] = {{0}};
    for (int i = 0; i < KEPT; i++) {
        remember(&moments[i]);
        for (unsigned frame = 0; frame < frame_count / KEPT; frame++)
            play_frame();
    }

    for (int jump = 0; jump < 4 * KEPT; jump++) {
        collect_now_and_then();
        go_back_to(&moments[by_chance(KEPT)]);
        for (unsigned left = by_chance(frame_count / KEPT); left > 0; left--)
            play_frame();
        check_frame();
    }
    for (int i = 0; i < KEPT; i++)
        plait_snapshot_free(moments[i].scripts);
}

UNLISTED_CASE(jumps) {
    for_each_seed(jump_back_and_forth);
}

static void save_and_load_often(void) {
    while (game.frame < frame_count) {
        play_frame();
        check_frame();
        collect_now_and_then();
        if (by_chance(4)) continue;

        const World saved = save_world();
        const Game engine = game;
        CHECK(!warnings[0]);
        const bool is_new_runtime = by_chance(20) == 0;
        if (is_new_runtime) {
            open_another_game();
        } else {
            for (unsigned left = by_chance(4); left > 0; left--)
                play_frame();
        }

        game = engine;
        OK(load_world(saved));
        CHECK(!warnings[0]);
        check_frame();
        free(saved.bytes);
    }
}

UNLISTED_CASE(saves) {
    for_each_seed(save_and_load_often);
}

/* ---- across processes: the argument is a file, which has the engine's struct and then the world ---- */

enum { FRAMES_BEFORE_SAVING = 90, FRAMES_AFTER_SAVING = 90 };

static void print_the_rest_of_the_game(void) {
    for (int i = 0; i <= FRAMES_AFTER_SAVING; i++) {
        printf("%u: %016llx %016llx\n", game.frame, (unsigned long long)checksum(),
               (unsigned long long)game.trace);
        play_frame();
    }
}

UNLISTED_CASE(save_to_a_file) {
    open_game("scripts");
    begin_game(1);
    while (game.frame < FRAMES_BEFORE_SAVING)
        play_frame();

    const World world = save_world();
    FILE *file = fopen(argument, "wb");
    CHECK(file && fwrite(&game, sizeof game, 1, file) && fwrite(world.bytes, world.length, 1, file));
    CHECK(!fclose(file));
    free(world.bytes);
    print_the_rest_of_the_game();
}

UNLISTED_CASE(load_from_a_file) {
    size_t length;
    char *bytes = read_file(argument, &length);
    open_game("../rollback/scripts");
    memcpy(&game, bytes, sizeof game);
    OK(plait_load_world(rt, bytes + sizeof game, length - sizeof game));
    print_the_rest_of_the_game();
}
