/* Worlds that earlier releases have saved. They were saved from the scripts in scripts/, so an edit to a
 * function there loses the tasks that are in it. Add new functions instead. */
#include "game.h"

static int tasks;
static int64_t steps;

static void count_task(const plait_task_info *task, void *user) {
    tasks++;
}

static void count_steps(const plait_script_info *script, void *entity) {
    steps += int_field(*(plait_entity *)entity, script->name, "steps");
    game.is_alive[*(plait_entity *)entity] = true;
}

/* This also tells the engine which entities there are. */
static void take_stock(void) {
    tasks = 0;
    steps = 0;
    OK(plait_list_tasks(rt, count_task, NULL));
    for (plait_entity entity = 1; entity <= MOST_ACTORS; entity++)
        OK(plait_list_attached(rt, entity, count_steps, &entity));
}

/* Saves the world of a new version into the file that the argument names. */
UNLISTED_CASE(make_a_fixture) {
    open_game("scripts");
    begin_game(1);
    while (game.frame < 90)
        play_frame();
    const World world = save_world();
    FILE *file = fopen(argument, "wb");
    CHECK(file && fwrite(world.bytes, world.length, 1, file) && !fclose(file));
    free(world.bytes);
    take_stock();
    printf("%d tasks, %d steps\n", tasks, (int)steps);
}

CASE(version_1_opens_whole_and_plays_on) {
    open_game("scripts");
    World world;
    world.bytes = (unsigned char *)read_file("fixtures/version1.world", &world.length);
    OK(load_world(world));
    CHECK(!warnings[0]);
    take_stock();
    CHECK(tasks == 22 && steps == 336745);

    const World again = save_world();
    CHECK(is_same_world(again, world));
    while (game.frame < 60)
        play_frame();
    CHECK(game.preemptions > 0);
    free(again.bytes);
}
