/* The profiler, zones, and memory by script. A case that needs samples plays on until it has them, so none
 * depends on how fast or how busy the machine is. bench/profiler measures how exact they are. */
#include "scripted.h"

enum { MS = 1000000 };

/* ---- the engine ---- */

HOST(slow) {
    for (volatile int i = 0; i < 500000; i++) {
    }
}

HOST(call_method) {
    if (plait_call_method(rt, plait_as_entity(args[0]), plait_as_string(args[1]), NULL, 0, NULL) != PLAIT_OK)
        plait_raise(context, "the call failed");
}

static void start_worker(const char *mode) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 100000));
    OK(plait_bind(rt, "Game.Slow()", slow, NULL));
    OK(plait_bind(rt, "Game.Call(entity who, string method)", call_method, NULL));
    load_script("Worker");
    attach_up_to(2, "Worker");
    OK(plait_set_field(rt, 1, "Worker", "mode", plait_string(mode)));
}

/* ---- samples ---- */

typedef struct {
    const char *part_of_name;
    plait_profile_kind kind;
    char file[64];
    uint32_t line;
    uint64_t own, total;
} Found;

static void add_if_named(const plait_profile_entry *entry, void *user) {
    Found *found = user;
    CHECK(entry->own_nanoseconds <= entry->total_nanoseconds);
    if (entry->kind != found->kind || !strstr(entry->name, found->part_of_name)) return;
    snprintf(found->file, sizeof found->file, "%s", entry->file);
    found->line = entry->line;
    found->own += entry->own_nanoseconds;
    found->total += entry->total_nanoseconds;
}

static Found find(plait_profile_kind kind, const char *part_of_name) {
    Found found = {.part_of_name = part_of_name, .kind = kind};
    OK(plait_list_profile(rt, add_if_named, &found));
    return found;
}

static Found play_until(plait_profile_kind kind, const char *part_of_name, uint64_t nanoseconds) {
    while (find(kind, part_of_name).total < nanoseconds)
        frames(1);
    return find(kind, part_of_name);
}

static uint32_t line_with(const char *text) {
    const char *source = source_of("Worker"), *found = strstr(source, text);
    CHECK(found);
    uint32_t line = 1;
    for (; source < found; source++)
        line += *source == '\n';
    return line;
}

CASE(time_goes_to_the_function_and_the_line_that_took_it) {
    start_worker("loops");
    frames(2);
    OK(plait_profile_start(rt, 0));
    const Found heavy = play_until(PLAIT_PROFILE_SCRIPT, "heavy", 200 * MS);
    play_until(PLAIT_PROFILE_SCRIPT, "light", 1);
    OK(plait_profile_stop(rt));

    CHECK(!strcmp(heavy.file, file_of("Worker")));
    CHECK(heavy.line >= line_with(" heavy()") && heavy.line < line_with("the hot line"));
    CHECK(heavy.own > 2 * find(PLAIT_PROFILE_SCRIPT, "light").own);
    const Found update = find(PLAIT_PROFILE_SCRIPT, "OnUpdate");
    CHECK(update.total >= heavy.total && update.own < heavy.own);
    CHECK(find(PLAIT_PROFILE_RUNTIME, "[frame]").total >= update.total);

    OK(plait_profile_print(rt, 3));
    const char *first_function = strstr(output, "function\n"), *lines = strstr(output, "line\n");
    CHECK(first_function && strstr(first_function, "heavy") < strchr(first_function + 9, '\n'));
    /* C#'s loop has two lines. */
    const uint32_t hot_line = line_with("the hot line");
    CHECK(strstr(lines, text_of("%s:%u, in ", file_of("Worker"), hot_line)) ||
          (IN(csharp) && strstr(lines, text_of("Worker.cs:%u, in ", hot_line - 1))));
}

CASE(a_host_function_has_its_own_time) {
    start_worker("host");
    frames(2);
    OK(plait_profile_start(rt, 0));
    const Found host = play_until(PLAIT_PROFILE_HOST, "Slow", 100 * MS);
    const Found update = find(PLAIT_PROFILE_SCRIPT, "OnUpdate");
    CHECK(update.total >= host.total && update.own < host.own);
}

CASE(a_call_through_the_engine_is_one_stack) {
    start_worker("nested");
    frames(2);
    OK(plait_profile_start(rt, 0));
    const Found heavy = play_until(PLAIT_PROFILE_SCRIPT, "heavy", 50 * MS);
    CHECK(find(PLAIT_PROFILE_SCRIPT, "Toil").total >= heavy.total);
    CHECK(find(PLAIT_PROFILE_HOST, "Call").total >= heavy.total);
    CHECK(find(PLAIT_PROFILE_SCRIPT, "OnUpdate").total >= heavy.total);
}

CASE(a_task_is_shown_as_one) {
    start_worker("");
    RUN(1, "Patrol");
    OK(plait_profile_start(rt, 0));
    const Found heavy = play_until(PLAIT_PROFILE_SCRIPT, "heavy", 50 * MS);
    CHECK(find(PLAIT_PROFILE_SCRIPT, "patrol").total >= heavy.total);
    CHECK(find(PLAIT_PROFILE_RUNTIME, "[task ").total >= heavy.total);
}

CASE(a_deep_stack_keeps_its_innermost_calls) {
    start_worker("deep");
    OK(plait_profile_start(rt, 0));
    play_until(PLAIT_PROFILE_SCRIPT, "heavy", 20 * MS);
    CHECK(find(PLAIT_PROFILE_RUNTIME, "[more calls]").total > 0);
    CHECK(find(PLAIT_PROFILE_SCRIPT, "descend").total <= find(PLAIT_PROFILE_RUNTIME, "[frame]").total);
}

CASE(the_collector_is_shown) {
    start_worker("garbage");
    OK(plait_profile_start(rt, 0));
    play_until(PLAIT_PROFILE_COLLECTOR, pick("[C# collector]", "[Lua collector]", "[Snake collector]"), 1);
}

CASE(a_profile_goes_on_through_reloads_faults_and_rollbacks) {
    start_worker("fault");
    OK(plait_set_option(rt, PLAIT_OPTION_FAULT_POLICY, PLAIT_FAULT_CONTINUE));
    OK(plait_profile_start(rt, 10000));
    RUN(2, "Patrol");
    for (int round = 0; round < 2 || find(PLAIT_PROFILE_RUNTIME, " reload]").total == 0; round++) {
        plait_snapshot *snapshot = NULL;
        OK(plait_snapshot_take(rt, &snapshot));
        frames(2);
        OK(plait_snapshot_restore(rt, snapshot));
        plait_snapshot_free(snapshot);
        OK(edit_script("Worker", "190000", text_of("%d", 190001 + round)));
    }
    const uint64_t before = find(PLAIT_PROFILE_SCRIPT, "heavy").total;
    play_until(PLAIT_PROFILE_SCRIPT, "heavy", before + 5 * MS);
    CHECK(errors.count > 0);
    errors.count = 0;
}

static uint64_t checksum_of_a_game(bool is_profiled) {
    renew_runtime();
    OK(plait_set_option(rt, PLAIT_OPTION_DETERMINISTIC, true));
    OK(plait_set_option(rt, PLAIT_OPTION_STEP_FUEL, 0));
    start_worker("loops");
    RUN(2, "Patrol");
    for (int frame = 0; frame < 30; frame++) {
        if (is_profiled) OK(frame % 10 == 9 ? plait_profile_stop(rt) : plait_profile_start(rt, 10000));
        OK(plait_update(rt, DT, 700));
    }
    uint64_t checksum;
    OK(plait_checksum(rt, &checksum));
    return checksum;
}

CASE(a_profile_does_not_change_where_tasks_pause) {
    CHECK(checksum_of_a_game(true) == checksum_of_a_game(false));
}

HOST(restart_profile) {
    OK(plait_profile_stop(rt));
    OK(plait_profile_start(rt, 10000));
    slow(context, args, count, user);
}

CASE(a_profile_may_start_and_stop_under_a_script) {
    OK(plait_bind(rt, "Game.Slow()", restart_profile, NULL));
    OK(plait_bind(rt, "Game.Call(entity who, string method)", call_method, NULL));
    load_script("Worker");
    OK(plait_attach(rt, 1, "Worker"));
    OK(plait_set_field(rt, 1, "Worker", "mode", plait_string("host")));
    frames(1);
    play_until(PLAIT_PROFILE_HOST, "", 1);
}

CASE(a_profile_is_kept_until_the_next_and_saved_for_speedscope) {
    FAILS(plait_profile_print(rt, 5), PLAIT_ERR_NOT_FOUND, "no profile has been started");
    FAILS(plait_profile_save(rt, path_of("none.json")), PLAIT_ERR_NOT_FOUND, "no profile");
    FAILS(plait_profile_start(rt, 10001), PLAIT_ERR_ARGUMENT, "at most 10000 samples a second");
    OK(plait_profile_stop(rt));

    start_worker("loops");
    OK(plait_profile_start(rt, 0));
    play_until(PLAIT_PROFILE_SCRIPT, "heavy", 1);
    OK(plait_profile_stop(rt));
    const uint64_t total = find(PLAIT_PROFILE_SCRIPT, "heavy").total;
    frames(10);
    CHECK(find(PLAIT_PROFILE_SCRIPT, "heavy").total == total);

    FAILS(plait_profile_save(rt, path_of("no folder/a.json")), PLAIT_ERR_IO, "cannot write");
    OK(plait_profile_save(rt, path_of("a.json")));
    size_t length;
    const char *file = read_file(path_of("a.json"), &length);
    CHECK(memmem(file, length, "speedscope.app", 14) && memmem(file, length, "heavy", 5));

    OK(plait_profile_start(rt, 0));
    OK(plait_profile_print(rt, 5));
    PRINTED("The profile is empty: scripts did not run for long enough.\n");
}

/* ---- zones ---- */

static struct {
    /* Such as "frame(Worker.OnUpdate())". It leaves out the collectors, which run when they like. */
    char text[1 << 12];
    uint64_t depth;
    int collections;
} zones;

static void begin_zone(plait_zone *zone, void *user) {
    CHECK(user == &zones && zone->data[0] == 0);
    CHECK(plait_update(rt, DT, 0) == PLAIT_ERR_BUSY && plait_profile_stop(rt) == PLAIT_ERR_BUSY);
    zone->data[0] = ++zones.depth;
    if (zone->kind == PLAIT_ZONE_CALLBACK) CHECK(!strcmp(zone->file, file_of("Worker")));

    if (zone->kind == PLAIT_ZONE_COLLECTOR)
        zones.collections++;
    else
        strcat(zones.text, text_of("%s(", zone->kind == PLAIT_ZONE_TASK ? "task" : zone->name));
}

static void end_zone(plait_zone *zone, void *user) {
    CHECK(zone->data[0] == zones.depth--);
    if (zone->kind != PLAIT_ZONE_COLLECTOR) strcat(zones.text, ")");
}

static bool zones_were(const char *expected) {
    const bool is_right = zones.depth == 0 && !strcmp(zones.text, expected);
    if (!is_right) fprintf(stderr, "the zones were %s\n", zones.text);
    zones.text[0] = 0;
    return is_right;
}

CASE(zones_nest_and_name_what_runs) {
    FAILS(plait_set_zone_handlers(rt, begin_zone, NULL, NULL), PLAIT_ERR_ARGUMENT, "both");
    OK(plait_set_zone_handlers(rt, begin_zone, end_zone, &zones));
    start_worker("nested");
    CHECK(zones_were(pick("C# load()", "Lua load()", "Snake load()")));

    /* The runtime's first look for a callback that a script may lack is a zone too. */
    frames(1);
    zones.text[0] = 0;

    RUN(1, "Patrol");
    OK(plait_send(rt, 1, "Drop", NULL, 0));
    OK(plait_send(rt, 2, "Drop", NULL, 0));
    OK(plait_send(rt, 1, "Toil", NULL, 0));
    CHECK(zones_were("Worker.Patrol()"));
    OK(plait_set_option(rt, PLAIT_OPTION_STEP_FUEL, 100000000));
    whole_frames(1);
    CHECK(zones_were("frame(Worker.OnUpdate(Worker.Toil())messages(Worker.Drop()Worker.Toil())task())"));

    OK(edit_script("Worker", "190000", "190001"));
    CHECK(zones_were(text_of("%s reload(Worker.OnReload()Worker.OnReload())", pick("C#", "Lua", "Snake"))));

    OK(plait_set_field(rt, 1, "Worker", "mode", plait_string("fault")));
    OK(plait_run_phase(rt, "OnUpdate", ARGS(plait_float(1))));
    REPORTED(PLAIT_ERR_SCRIPT, "the call failed");
    CHECK(zones_were("Worker.OnUpdate()"));

    zones.collections = 0;
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    CHECK(zones.collections > 0 && zones_were(""));

    OK(plait_set_zone_handlers(rt, NULL, NULL, NULL));
    frames(1);
    CHECK(zones_were(""));
}

/* ---- memory ---- */

static void note_memory(const plait_script_memory *memory, void *user) {
    uint64_t *bytes = user;
    CHECK((int)memory->language == language_index());
    CHECK(memory->instances == (strcmp(memory->name, "Worker") ? 1 : 2));
    bytes[strcmp(memory->name, "Worker") != 0] = memory->bytes;
    record_output(PLAIT_LOG_INFO, memory->name, NULL);
}

CASE(memory_is_listed_by_script) {
    load(file_of("Ticker"), ticker_source());
    start_worker("");
    OK(plait_attach(rt, 3, "Ticker"));
    RUN(1, "Hoard");
    RUN(2, "Hoard");

    uint64_t bytes[2];
    OK(plait_list_memory(rt, note_memory, bytes));
    PRINTED("Worker\nTicker\n");
    /* Each has 100,000 numbers of 8 or 16 bytes, in a list with room for more. */
    CHECK(bytes[0] > 1600000 && bytes[0] < 6400000 && bytes[1] > 0 && bytes[1] < 20000);

    RUN(1, "Drop");
    const uint64_t with_both = bytes[0];
    OK(plait_list_memory(rt, note_memory, bytes));
    CHECK(bytes[0] > with_both / 3 && bytes[0] < with_both * 2 / 3);
}
