/* Files that are edited under a running engine, in each way that editors save. */
#include "languages.h"

#include <dirent.h>

/* Each reload runs a full collection where a script can ask for one. */
static const char *counter(const char *name, int version) {
    const char *format = pick(
        /* C# */
        "public class %s : Plait.Entity {\n"
        "    public int ticks;\n"
        "    public int version = %d;\n"
        "    void OnUpdate(float dt) { ticks++; }\n"
        "    void OnReload() {\n"
        "        System.GC.Collect();\n"
        "        System.GC.WaitForPendingFinalizers();\n"
        "    }\n"
        "}",
        /* Lua */
        "-- %s\n"
        "return {\n"
        "  ticks = 0,\n"
        "  version = %d,\n"
        "  OnUpdate = function(self) self.ticks = self.ticks + 1 end,\n"
        "  OnReload = function() collectgarbage() end,\n"
        "}",
        /* Snake */
        "// %s\n"
        "var ticks = 0, version = %d;\n"
        "func OnUpdate(dt) { ticks++; }");

    return text_of(format, name, version);
}

static int64_t frames_run;

static void frame_then_sleep(long milliseconds) {
    frames(1);
    frames_run++;
    sleep_ms(milliseconds);
}

/* Runs frames until the condition holds. */
#define UNTIL(condition)                                                                                     \
    while (!(condition))                                                                                     \
    frame_then_sleep(2)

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

static bool is_any_file_open(void) {
    bool is_open = false;
    DIR *open_files = opendir("/proc/self/fd");
    for (struct dirent *entry = readdir(open_files); entry; entry = readdir(open_files)) {
        char target[512] = "";
        const ssize_t length = readlinkat(dirfd(open_files), entry->d_name, target, sizeof target - 1);
        if (length > 0 && strstr(target, path_of(""))) is_open = true;
    }
    closedir(open_files);
    return is_open;
}

static void save_in_every_way(void) {
    char path[512];
    strcpy(path, write_file(file_of("Counter"), counter("Counter", 2)));
    await_version(2);

    /* Many editors write another file, and rename it. */
    CHECK(!rename(write_file("Counter.tmp123", counter("Counter", 3)), path));
    await_version(3);

    /* Vim moves the old file away first. */
    CHECK(!rename(path, text_of("%s~", path)));
    write_file(file_of("Counter"), counter("Counter", 4));
    await_version(4);

    /* A slow writer leaves half a file for a while. */
    const char *text = counter("Counter", 5);
    FILE *file = fopen(path, "wb");
    CHECK(fwrite(text, 1, 30, file) == 30);
    CHECK(!fflush(file));

    for (int i = 0; i < 10; i++)
        frame_then_sleep(12);
    CHECK(fputs(text + 30, file) >= 0);
    CHECK(!fclose(file));

    await_version(5);
    /* The watcher may be looking at one just now. */
    UNTIL(!is_any_file_open());
}

CASE(a_folder) {
    set_up("");
    save_in_every_way();
}

CASE(a_single_file) {
    set_up(file_of("Counter"));

    /* An editor that is not playing takes an edit in, and runs no frame. */
    write_file(file_of("Counter"), counter("Counter", 9));
    while (!errors.count && int_field(1, "Counter", "version") != 9) {
        OK(plait_apply_edits(rt));
        sleep_ms(2);
    }
    CHECK(errors.count == 0 && int_field(1, "Counter", "ticks") == 0);

    save_in_every_way();
}

CASE(a_file_that_never_stops_changing_holds_up_no_other) {
    set_up(file_of("Counter"));
    write_file(file_of("Counter"), counter("Counter", 2));
    while (true) {
        write_file("log", "line");
        write_file("state.lua", "return 1");
        if (int_field(1, "Counter", "version") == 2) break;
        frame_then_sleep(2);
    }
}

CASE(a_broken_edit_changes_nothing) {
    set_up("");
    const char *broken = text_of("%s\n\n) (", counter("Counter", 2));
    const uint32_t broken_line = line_in(broken, ") (");
    write_file(file_of("Counter"), broken);
    UNTIL(errors.count);
    REPORTED(PLAIT_ERR_COMPILE, "");
    CHECK(errors.line == broken_line && int_field(1, "Counter", "version") == 1);

    write_file(file_of("Counter"), counter("Counter", 3));
    await_version(3);
}

static void attach_once_it_is_loaded(plait_entity entity, const char *script) {
    while (true) {
        const plait_status status = plait_attach(rt, entity, script);
        if (status == PLAIT_OK) return;
        frame_then_sleep(2);
    }
}

CASE(files_come_and_go) {
    set_up("");
    write_file(file_of("new/folder/Later"), counter("Later", 1));
    attach_once_it_is_loaded(2, "Later");
    OK(plait_set_field(rt, 2, "Later", "ticks", plait_int(5000000)));

    CHECK(!remove(path_of(file_of("new/folder/Later"))));
    UNTIL(errors.count);
    REPORTED(PLAIT_ERR_NOT_FOUND, "Later");
    CHECK(plait_attach(rt, 3, "Later") != PLAIT_OK);

    write_file(file_of("new/folder/Later"), counter("Later", 2));
    attach_once_it_is_loaded(3, "Later");
    CHECK(int_field(2, "Later", "version") == 2);
    CHECK(int_field(2, "Later", "ticks") >= 5000000);
    await_version(1);
}

static const char *mailbox(int version) {
    const char *format = pick(
        /* C# */
        "public class Mailbox : Plait.Entity {\n"
        "    public int got;\n"
        "    void Put(int n) { got = n * %1$d; }\n"
        "    public static int Version() { return %1$d; }\n"
        "}",
        /* Lua */
        "return {\n"
        "  got = 0,\n"
        "  Put = function(self, n) self.got = n * %1$d end,\n"
        "  Version = function() return %1$d end,\n"
        "}",
        /* Snake */
        "var got = 0;\n"
        "func Put(n) { got = n * %1$d; }\n"
        "func Version() { return %1$d; }");

    return text_of(format, version);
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
