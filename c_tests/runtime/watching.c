/* Files that are edited under a running engine, in each way that editors save. */
#include "languages.h"

#include <dirent.h>

/* Each reload runs a full collection where a script can ask for one. */
static const char *counter(const char *name, int version) {
    return text_of(
        PICK(
            "public class %s : Plait.Entity { public int ticks; public int version = %d; void OnUpdate(float dt) { ticks++; }"
            " void OnReload() { System.GC.Collect(); System.GC.WaitForPendingFinalizers(); } }",
            "--[[%s]] return { ticks = 0, version = %d, OnUpdate = function(self) self.ticks = self.ticks + 1 end,"
            " OnReload = function() collectgarbage() end }",
            "/* %s */ var ticks = 0, version = %d; func OnUpdate(dt) { ticks++; }"),
        name, version);
}

static int64_t frames_run;
#define UNTIL(condition)                                                                                     \
    while (!(condition))                                                                                     \
    frames(1), frames_run++, sleep_ms(2)

/* The edit arrives, with no error on the way and no frame lost. */
static void await_version(int version) {
    UNTIL(errors.count || int_field(1, "Counter", "version") == version);
    CHECK(errors.count == 0 && int_field(1, "Counter", "ticks") == frames_run);
}

static void set_up(const char *load_path) {
    write_file(file_of("Counter"), counter("Counter", 1));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    OK(plait_set_option(rt, PLAIT_OPTION_WATCH, 1));
    OK(plait_load(rt, path_of(load_path)));
    OK(plait_attach(rt, 1, "Counter"));
}

static void check_no_file_is_open(void) {
    DIR *open_files = opendir("/proc/self/fd");
    for (struct dirent *entry; (entry = readdir(open_files));) {
        char target[512] = "";
        if (readlinkat(dirfd(open_files), entry->d_name, target, sizeof target - 1) > 0)
            CHECK(!strstr(target, path_of("")));
    }
    closedir(open_files);
}

static void save_in_every_way(void) {
    char path[512];
    strcpy(path, write_file(file_of("Counter"), counter("Counter", 2)));
    await_version(2);

    CHECK(!rename(write_file("Counter.tmp123", counter("Counter", 3)), path));
    await_version(3);

    /* Vim moves the old file away first. */
    CHECK(!rename(path, text_of("%s~", path)));
    write_file(file_of("Counter"), counter("Counter", 4));
    await_version(4);

    const char *text = counter("Counter", 5);
    FILE *file = fopen(path, "wb");
    CHECK(fwrite(text, 1, 30, file) == 30 && !fflush(file));
    for (const int64_t start = frames_run; frames_run < start + 10;)
        frames(1), frames_run++, sleep_ms(12);
    CHECK(fputs(text + 30, file) >= 0 && !fclose(file));
    await_version(5);
    check_no_file_is_open();
}

CASE(a_folder) {
    set_up(""), save_in_every_way();
}
CASE(a_single_file) {
    set_up(file_of("Counter")), save_in_every_way();
}

CASE(a_file_that_never_stops_changing_holds_up_no_other) {
    set_up(file_of("Counter"));
    write_file(file_of("Counter"), counter("Counter", 2));
    UNTIL((write_file("log", "line"), write_file("state.lua", "return 1"),
           int_field(1, "Counter", "version") == 2));
}

CASE(a_broken_edit_changes_nothing) {
    set_up("");
    write_file(file_of("Counter"), text_of("%s\n\n) (", counter("Counter", 2)));
    UNTIL(errors.count);
    REPORTED(PLAIT_ERR_COMPILE, "");
    CHECK(errors.line == 3 && int_field(1, "Counter", "version") == 1);
    write_file(file_of("Counter"), counter("Counter", 3));
    await_version(3);
}

CASE(files_come_and_go) {
    set_up("");
    write_file(file_of("new/folder/Later"), counter("Later", 1));
    UNTIL(plait_attach(rt, 2, "Later") == PLAIT_OK);
    OK(plait_set_field(rt, 2, "Later", "ticks", plait_int(5000000)));

    CHECK(!remove(path_of(file_of("new/folder/Later"))));
    UNTIL(errors.count);
    REPORTED(PLAIT_ERR_NOT_FOUND, "Later");
    CHECK(plait_attach(rt, 3, "Later") != PLAIT_OK);

    write_file(file_of("new/folder/Later"), counter("Later", 2));
    UNTIL(plait_attach(rt, 3, "Later") == PLAIT_OK);
    CHECK(int_field(2, "Later", "version") == 2 && int_field(2, "Later", "ticks") >= 5000000);
    await_version(1);
}

static const char *mailbox(int version) {
    return text_of(
        PICK(
            "public class Mailbox : Plait.Entity { public int got; void Put(int n) { got = n * %1$d; } public static int Version() { return %1$d; } }",
            "return { got = 0, Put = function(self, n) self.got = n * %1$d end, Version = function() return %1$d end }",
            "var got = 0; func Put(n) { got = n * %1$d; } func Version() { return %1$d; }"),
        version);
}

CASE(handles_and_queued_messages_reach_the_new_code) {
    plait_callable version;
    plait_results results;
    OK(plait_load(rt, write_file(file_of("Mailbox"), mailbox(1))));
    OK(plait_attach(rt, 1, "Mailbox"));
    OK(plait_resolve(rt, "Mailbox.Version", &version));
    OK(plait_send(rt, 1, "Put", (plait_value[]){plait_int(21)}, 1));
    write_file(file_of("Mailbox"), mailbox(2));
    OK(plait_reload(rt));
    frames(1);
    OK(plait_invoke(rt, version, NULL, 0, &results));
    CHECK(plait_as_int(results.values[0]) == 2 && int_field(1, "Mailbox", "got") == 42);
}
