/* What the profiler sees of C#. Each case runs frames until a sample has fallen where it must, so a function
 * that no sample can reach keeps it from ending. */
#include "harness.h"

enum { MOST_SAMPLES_PER_SECOND = 10000, MOST_FRAMES = 200000, MEGABYTE = 1000000 };

/* The entry of the profile that was last looked for. */
static struct {
    const char *name;
    char file[512];
    uint32_t line;
    plait_profile_kind kind;
    uint64_t own, total;
} found;

static void keep_if_wanted(const plait_profile_entry *entry, void *user) {
    /* No name is one that a compiler or the weaver has made up, or one of Plait's own methods. */
    CHECK(!strpbrk(entry->name, "<>$`") && !strstr(entry->name, "MoveNext") &&
          !strstr(entry->name, "Plait."));
    /* A script's function with no line is the runtime's own guess, made after C# has returned. */
    const bool is_guessed = entry->kind == PLAIT_PROFILE_SCRIPT && entry->line == 0;
    if (is_guessed || strcmp(entry->name, found.name)) return;
    snprintf(found.file, sizeof found.file, "%s", entry->file);
    found.line = entry->line;
    found.kind = entry->kind;
    found.own = entry->own_nanoseconds;
    found.total = entry->total_nanoseconds;
}

static void look_up(const char *name) {
    memset(&found, 0, sizeof found);
    found.name = name;
    OK(plait_list_profile(rt, keep_if_wanted, NULL));
}

/* Runs `step` until this part of `found` has some time. */
static void run_until_sampled(const char *name, const uint64_t *time, void (*step)(void)) {
    fprintf(stderr, "%s\n", name);
    look_up(name);
    for (int i = 0; *time == 0; i++) {
        CHECK(i < MOST_FRAMES && !errors.count);
        step();
        look_up(name);
    }
}

static void one_frame(void) {
    whole_frames(1);
}

static void expect_own_time(const char *name) {
    run_until_sampled(name, &found.own, one_frame);
}

static void expect_on_stack(const char *name) {
    run_until_sampled(name, &found.total, one_frame);
}

HOST(think) {
    sleep_ms(1);
}

/* The profile begins only once the code has been loaded and has run. */
static void start_game(const char *path, const char *script, int instances) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
    OK(plait_bind(rt, "Game.Think()", think, NULL));
    OK(plait_load(rt, path));
    for (int i = 0; i < instances; i++)
        OK(plait_attach(rt, (plait_entity)i, script));
    whole_frames(2);
    OK(plait_profile_start(rt, MOST_SAMPLES_PER_SECOND));
}

CASE(methods_have_their_source_names) {
    start_game("scripts/Names.cs", "Farm.Names", 1);
    expect_own_time("Farm.Names.Toil");
    CHECK(!strcmp(found.file, "scripts/Names.cs") && found.line == 15);
    expect_on_stack("Farm.Names.Harvest.get");
    expect_on_stack("Farm.Names.Barn.Barn");
    expect_on_stack("Farm.Names.Sow.lambda");
    expect_on_stack("Farm.Names.Season");
    expect_on_stack("Farm.Names.Water");
    /* It is never on the stack with the iterator that it has yielded, and is its caller all the same. */
    look_up("Farm.Names.Season");
    const uint64_t in_season = found.total;
    look_up("Farm.Names.Year");
    CHECK(found.total >= in_season);
}

CASE(short_methods_have_their_own_time) {
    start_game("scripts/Costs.cs", "Checkless", 1);
    expect_own_time("Checkless.NoLoop");
    expect_own_time("Checkless.ShortLoop");
    const uint64_t in_loop = found.total;
    look_up("Checkless.Wrapper");
    CHECK(found.total >= in_loop);
}

static void poke_one(void) {
    for (int i = 0; i < 1000; i++)
        OK(plait_call_method(rt, 0, "OnPoke", NULL, 0, NULL));
}

CASE(a_crowd_of_tiny_methods_is_seen) {
    start_game("scripts/Costs.cs", "Tiny", 20000);
    expect_own_time("Tiny.OnUpdate");
    CHECK(found.line == 37);
    run_until_sampled("Tiny.OnPoke", &found.own, poke_one);
}

CASE(a_host_function_is_seen_with_its_callers) {
    start_game("scripts/Costs.cs", "Caller", 1);
    expect_own_time("Game.Think");
    CHECK(found.kind == PLAIT_PROFILE_HOST);
    const uint64_t in_engine = found.own;
    look_up("Caller.Ask");
    CHECK(found.total >= in_engine);
}

CASE(the_collector_has_its_own_time) {
    start_game("scripts/Costs.cs", "Litterer", 1);
    expect_own_time("[C# collector]");
    CHECK(found.kind == PLAIT_PROFILE_COLLECTOR);
}

/* The argument is the path of Mill.dll. */
CASE(a_prebuilt_library_has_lines_if_it_has_symbols) {
    start_game(argument, "Mill", 1);
    expect_own_time("Mill.Grind");
    CHECK(strstr(found.file, "scripts/Mill.cs") && found.line == 9);
}

CASE(a_profile_goes_on_through_a_reload) {
    const char *format = "public class Door : Plait.Entity {\n"
                         "    long turns;\n"
                         "    void OnUpdate() => %s();\n"
                         "    void %s() { for (int i = 0; i < 100000; i++) turns = turns * 31 + i; }\n"
                         "}\n";
    start_game(write_file("Door.cs", text_of(format, "Open", "Open")), "Door", 1);
    expect_own_time("Door.Open");
    write_file("Door.cs", text_of(format, "Close", "Close"));
    OK(plait_reload(rt));
    expect_own_time("Door.Close");
    CHECK(!strcmp(found.file, path_of("Door.cs")) && found.line == 4);
}

static void check_megabytes(const plait_script_memory *memory, void *count) {
    const char *const by_megabytes[] = {"", "", "InFields", "InStatics", "InCoroutine", "Sharing"};
    fprintf(stderr, "%s: %llu\n", memory->name, (unsigned long long)memory->bytes);
    CHECK(memory->bytes < 6 * MEGABYTE && memory->bytes % MEGABYTE < MEGABYTE / 10);
    CHECK(!strcmp(memory->name, by_megabytes[memory->bytes / MEGABYTE]));
    ++*(int *)count;
}

CASE(memory_is_listed_by_script) {
    const char *const scripts[] = {"InFields", "InFields", "InStatics", "InCoroutine", "Sharing", "Sharing"};
    OK(plait_load(rt, "scripts/Hoards.cs"));
    for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++)
        OK(plait_attach(rt, i, scripts[i]));
    whole_frames(2);

    int count = 0;
    OK(plait_list_memory(rt, check_megabytes, &count));
    CHECK(count == 4);
}
