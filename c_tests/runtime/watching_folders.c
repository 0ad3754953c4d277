/* Watching where the system's events are wrong, lost or never sent. None of this depends on the language. */
#include "harness.h"

static void write_unit(const char *folder, int version) {
    write_file(text_of("%s/Unit.lua", folder), text_of("return { hp = 1, version = %d }", version));
}

/* Runs a command in the scratch folder. */
static void shell(const char *command) {
    CHECK(!chdir(path_of("")));
    CHECK(system(command) == 0);
}

static void watch(const char *path) {
    OK(plait_load(rt, path_of(path)));
    OK(plait_set_option(rt, PLAIT_OPTION_WATCH, 1));
    OK(plait_attach(rt, 1, "Unit"));
    OK(plait_set_field(rt, 1, "Unit", "hp", plait_int(7)));
}

static void frame_then_sleep(void) {
    frames(1);
    sleep_ms(2);
}

/* The edit arrives with no error, and the instance keeps its state. */
static void await_version(int version) {
    plait_value found;
    while (!errors.count &&
           (plait_get_field(rt, 1, "Unit", "version", &found) != PLAIT_OK || plait_as_int(found) != version))
        frame_then_sleep();
    CHECK(errors.count == 0 && int_field(1, "Unit", "hp") == 7);
}

static void await_stop(void) {
    while (!errors.count)
        frame_then_sleep();
    REPORTED(PLAIT_ERR_NOT_FOUND, "has stopped");
}

CASE(the_folder_is_replaced) {
    write_unit("game/ai", 1);
    watch("game");
    write_unit("game/ai", 2);
    await_version(2);

    write_unit("next/ai", 3);
    CHECK(!rename(path_of("game"), path_of("previous")) && !rename(path_of("next"), path_of("game")));
    await_version(3);
    write_unit("game/ai", 4);
    await_version(4);

    shell("rm -r game");
    await_stop();
    write_unit("game/ai", 5);
    await_version(5);
    write_unit("game/ai", 6);
    await_version(6);
}

CASE(the_folder_is_a_link_that_is_pointed_elsewhere) {
    write_unit("one", 1);
    write_unit("two", 2);
    shell("ln -s one game");
    watch("game");
    shell("ln -sfn two game");
    await_version(2);
    write_unit("two", 3);
    await_version(3);

    /* It is still the same folder, with one script of that name. */
    OK(plait_load(rt, path_of("game")));
    OK(plait_attach(rt, 2, "Unit"));
}

CASE(links_inside_the_folder) {
    write_unit("one", 1);
    write_unit("two", 3);
    write_unit("three", 4);
    shell("mkdir game && ln -s ../one game/ai");
    watch("game");
    write_unit("one", 2);
    await_version(2);
    shell("ln -sfn ../two game/ai");
    await_version(3);

    shell("ln -sf ../three/Unit.lua two/");
    await_version(4);
    write_unit("three", 5);
    await_version(5);
}

/* A write through a hard link in another folder sends no event, just as one on a network drive does not. */
CASE(no_event_is_sent) {
    write_unit("elsewhere", 1);
    shell("mkdir game && ln elsewhere/* game/");
    watch("game/Unit.lua");
    write_unit("elsewhere", 2);
    await_version(2);

    /* Neither the size nor the time of modification shows this edit. */
    write_unit("draft", 3);
    shell("touch -r elsewhere/* draft/* && cp -p draft/* elsewhere/");
    await_version(3);
}

CASE(more_events_than_the_system_can_queue) {
    write_unit("game", 1);
    watch("game");
    write_unit("game", 2);
    await_version(2);

    enum { MORE_THAN_LINUX_QUEUES = 20000 };
    write_file("game/even", "");
    for (int i = 0; i < MORE_THAN_LINUX_QUEUES; i++) {
        CHECK(!rename(path_of(i % 2 ? "game/odd" : "game/even"), path_of(i % 2 ? "game/even" : "game/odd")));
        if (i == MORE_THAN_LINUX_QUEUES / 2) write_unit("game", 3);
    }
    await_version(3);
    write_unit("game", 4);
    await_version(4);
}

CASE(an_edit_from_before_watching_began) {
    write_unit("game", 1);
    watch("game");
    OK(plait_set_option(rt, PLAIT_OPTION_WATCH, 0));
    write_unit("game", 2);
    OK(plait_set_option(rt, PLAIT_OPTION_WATCH, 1));
    await_version(2);
}

CASE(the_ignore_file_is_watched_and_heeded) {
    write_file("game/.plaitignore", "old/");
    write_unit("game", 1);
    watch("game");
    write_file("game/old/Broken.lua", ") (");
    write_unit("game", 2);
    await_version(2);

    write_file("game/.plaitignore", "old/\nUnit.*");
    await_stop();
    write_unit("game", 3);
    write_file("game/.plaitignore", "old/");
    await_version(3);
}
