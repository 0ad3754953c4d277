/* Profiles of Snake, on each tier. Safepoints are where fuel is spent and not where time is, so these cases
 * spend it far from any.
 *
 * A busy machine makes a profile noisy, but not biased. So a case goes on sampling until the shares are as it
 * expects, which a wrong profiler never gets to.
 */
#include "harness.h"

#include <math.h>
#include <time.h>

enum { SAMPLES_PER_SECOND = 4000, LEAST_MILLISECONDS = 150, MOST_MILLISECONDS = 100000 };

static void set_up_runtime(void) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
#if !defined(__linux__) && !defined(_WIN32)
    /* Here compiled code cannot be interrupted, and is sampled at its safepoints. */
    OK(plait_set_option(rt, PLAIT_OPTION_JIT, 0));
#endif
}

typedef struct {
    const char *name;
    plait_profile_kind kind;
    double own_ms, total_ms;
    uint32_t line;
} Entry;

static void match_entry(const plait_profile_entry *found, void *user) {
    Entry *entry = user;
    if (strcmp(found->name, entry->name)) return;
    entry->kind = found->kind;
    entry->line = found->line;
    entry->own_ms += (double)found->own_nanoseconds / 1e6;
    entry->total_ms += (double)found->total_nanoseconds / 1e6;
}

static Entry entry_of(const char *name) {
    Entry entry = {.name = name};
    OK(plait_list_profile(rt, match_entry, &entry));
    return entry;
}

static void call_run(void) {
    OK(plait_call(rt, "Work.Run", NULL, 0, NULL));
}

static void one_frame(void) {
    whole_frames(1);
}

/* Repeats the work until three functions have 70, 20 and 10 percent of their time, with all that they call.
 */
static void check_split(void (*work)(void), const char *most, const char *some, const char *least) {
    set_up_runtime();
    OK(plait_profile_start(rt, SAMPLES_PER_SECOND));
    for (time_t start = time(NULL);;) {
        work();
        double parts[] = {entry_of(most).total_ms, entry_of(some).total_ms, entry_of(least).total_ms};
        double sum = parts[0] + parts[1] + parts[2];
        bool holds = fabs(parts[0] / sum - 0.7) < 0.05 && fabs(parts[1] / sum - 0.2) < 0.05 &&
                     fabs(parts[2] / sum - 0.1) < 0.05;
        if (holds && sum > LEAST_MILLISECONDS) break;
        if (difftime(time(NULL), start) * 1000 > MOST_MILLISECONDS) {
            fprintf(stderr, "the split is %.0f : %.0f : %.0f ms\n", parts[0], parts[1], parts[2]);
            CHECK(holds && sum > LEAST_MILLISECONDS);
        }
    }
    OK(plait_profile_stop(rt));
}

/* Repeats the work until the profile has this much time in a function. */
static Entry sample_until(void (*work)(void), const char *name, double milliseconds) {
    for (time_t start = time(NULL); entry_of(name).total_ms < milliseconds; work())
        CHECK(difftime(time(NULL), start) * 1000 < MOST_MILLISECONDS);
    return entry_of(name);
}

#define STEP "x = (x * 31 + 7) % 1000003; x = (x * 17 + 3) % 1000033;\n"
#define SHORT_FUNCTIONS                                                                                      \
    "func most(x) {\n" STEP STEP STEP STEP STEP STEP STEP "return x; }\n"                                    \
    "func some(x) {\n" STEP STEP "return x; }\n"                                                             \
    "func least(x) {\n" STEP "return x; }\n"

CASE(short_functions_that_are_inlined) {
    load("Work.snk", SHORT_FUNCTIONS "func Run() {\n"
                                     "    var x = 1;\n"
                                     "    for (var i = 0; i < 20000; i++) x = least(some(most(x)));\n"
                                     "    return x;\n"
                                     "}");
    check_split(call_run, "most", "some", "least");
    CHECK(entry_of("most").line == 1 && entry_of("most").kind == PLAIT_PROFILE_SCRIPT);
    CHECK(entry_of("Run").total_ms >= entry_of("most").total_ms + entry_of("some").total_ms);
}

CASE(short_updates_of_a_crowd) {
    const char *names[] = {"most", "some", "least"};
    const int counts[] = {3500, 1000, 500};
    const char *format = "var seed = 1;\n"
                         "func %s(x) { %s return x; }\n"
                         "func OnUpdate(dt) { seed = %s(seed); }";
    plait_entity entity = 1;
    for (size_t i = 0; i < COUNT(names); i++) {
        load(text_of("%s.snk", names[i]), text_of(format, names[i], STEP STEP STEP, names[i]));
        for (int instance = 0; instance < counts[i]; instance++)
            OK(plait_attach(rt, entity++, names[i]));
    }
    check_split(one_frame, "most", "some", "least");
    CHECK(entry_of("OnUpdate").total_ms >= entry_of("most").total_ms + entry_of("some").total_ms);
}

CASE(recursion_in_a_task) {
    load("Work.snk", "func fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
                     "func most() { for (var i = 0; i < 7; i++) fib(17); }\n"
                     "func some() { for (var i = 0; i < 2; i++) fib(17); }\n"
                     "func least() { for (var i = 0; i < 1; i++) fib(17); }\n"
                     "func _Main() {\n"
                     "    while (true) {\n"
                     "        for (var i = 0; i < 10; i++) { most(); some(); least(); }\n"
                     "        wait();\n"
                     "    }\n"
                     "}");
    OK(plait_attach(rt, 1, "Work"));
    check_split(one_frame, "most", "some", "least");
}

/* Comparing texts costs no fuel, so by fuel the split would be even. */
CASE(time_that_costs_no_fuel) {
#define ORDER "if (low < high) n++; "
    const char *source = "var low = \"a\".repeat(400000) $ 1, high = \"a\".repeat(400000) $ 2;\n"
                         "func most() { var n = 0; for (var i = 0; i < 20; i++) { %s } }\n"
                         "func some() { var n = 0; for (var i = 0; i < 20; i++) { %s } }\n"
                         "func least() { var n = 0; for (var i = 0; i < 20; i++) { %s } }\n"
                         "func Run() { for (var i = 0; i < 5; i++) { most(); some(); least(); } }";
    load("Work.snk", text_of(source, ORDER ORDER ORDER ORDER ORDER ORDER ORDER, ORDER ORDER, ORDER));
    check_split(call_run, "most", "some", "least");
}

HOST(burn) {
    for (volatile intptr_t turn = 0; turn < 200 * (intptr_t)user; turn++) {
    }
}

CASE(host_functions_by_name) {
    OK(plait_bind(rt, "Physics.Step()", burn, (void *)700));
    OK(plait_bind(rt, "Audio.Mix()", burn, (void *)200));
    /* With a default, it takes the slow path. */
    OK(plait_bind(rt, "Draw(int layer = 0)", burn, (void *)100));
    load("Work.snk", "func step() { Physics.Step(); }\n"
                     "func Run() { for (var i = 0; i < 20; i++) { step(); Audio.Mix(); Draw(); } }");
    check_split(call_run, "Physics.Step", "Audio.Mix", "Draw");
    CHECK(entry_of("Physics.Step").kind == PLAIT_PROFILE_HOST);
    CHECK(entry_of("step").total_ms >= entry_of("Physics.Step").total_ms);
}

CASE(slow_built_ins_by_name) {
    load("Work.snk", "var text = \"ab \".repeat(30000), numbers = range(3000);\n"
                     "func shout() { return upper(text); }\n"
                     "func Run() {\n"
                     "    for (var i = 0; i < 400; i++) if (i % 40 == 0) shout();\n"
                     "    sort(numbers, (a, b) => a % 7 < b % 7);\n"
                     "}");
    set_up_runtime();
    OK(plait_profile_start(rt, SAMPLES_PER_SECOND));
    Entry upper = sample_until(call_run, "upper", 10), sort = sample_until(call_run, "sort", 30);
    CHECK(upper.kind == PLAIT_PROFILE_BUILT_IN && entry_of("shout").total_ms >= upper.total_ms);
    CHECK(sort.kind == PLAIT_PROFILE_BUILT_IN && entry_of("sort_with").total_ms == 0);
    sample_until(call_run, "a function in Run", 1);
}

HOST(call_back) {
    OK(plait_call(rt, "Work.Inner", NULL, 0, NULL));
}

CASE(callers_of_the_engine_stay_on_the_stack) {
    OK(plait_bind(rt, "CallBack()", call_back, NULL));
    load("Work.snk",
         "func Inner() { var x = 1; for (var i = 0; i < 5000; i++) x = (x * 31 + 7) % 1000003; }\n"
         "func leaf() { CallBack(); }\n"
         "func descend(n) { if (n == 0) leaf(); else descend(n - 1); }\n"
         "func Run() { for (var i = 0; i < 50; i++) descend(9); }");
    set_up_runtime();
    OK(plait_profile_start(rt, SAMPLES_PER_SECOND));
    Entry inner = sample_until(call_run, "Inner", 200);
    EACH(caller, "CallBack", "leaf", "descend", "Run") {
        CHECK(entry_of(*caller).total_ms >= inner.total_ms);
    }
}

HOST(switch_profile) {
    OK(plait_as_bool(args[0]) ? plait_profile_start(rt, SAMPLES_PER_SECOND) : plait_profile_stop(rt));
}

HOST(has_time_in) {
    plait_return(context, plait_bool(entry_of(plait_as_string(args[0])).total_ms > 20));
}

CASE(begins_and_ends_under_a_running_script) {
    OK(plait_bind(rt, "Profile(bool is_on)", switch_profile, NULL));
    OK(plait_bind(rt, "HasTimeIn(string name) -> bool", has_time_in, NULL));
    load("Work.snk",
         SHORT_FUNCTIONS "func spin(x) { for (var i = 0; i < 5000; i++) x = most(x); return x; }\n"
                         "func Run() {\n"
                         "    for (var round = 0; round < 3; round++) {\n"
                         "        Profile(true);\n"
                         "        while (!HasTimeIn(\"most\")) spin(round);\n"
                         "        Profile(false);\n"
                         "    }\n"
                         "}");
    set_up_runtime();
    call_run();
    CHECK(entry_of("spin").total_ms >= entry_of("most").total_ms && entry_of("most").total_ms > 20);
}

static int open_collections, collections;

static void begin_zone(plait_zone *zone, void *user) {
    if (zone->kind == PLAIT_ZONE_COLLECTOR) open_collections++;
}

static void end_zone(plait_zone *zone, void *user) {
    if (zone->kind != PLAIT_ZONE_COLLECTOR) return;
    open_collections--;
    collections++;
}

CASE(the_collector_is_a_zone) {
    load("Work.snk", "func Run() { var kept; for (var i = 0; i < 100000; i++) kept = [i, i, i]; }");
    OK(plait_set_zone_handlers(rt, begin_zone, end_zone, NULL));
    call_run();
    CHECK(collections > 0 && open_collections == 0);
}

static void note_memory(const plait_script_memory *memory, void *user) {
    uint64_t *bytes = user;
    const char *names[] = {"Hoard", "Dreamer", "Litter"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (!strcmp(memory->name, names[i])) bytes[i] = memory->bytes;
}

CASE(memory_by_script) {
    enum { ITEMS = 10000, ARRAY_BYTES = ITEMS * 16 };
    load("Hoard.snk", "var items = array(10000, 0);");
    load("Dreamer.snk", "func _Main() { var items = array(10000, 0); wait(100); print(len(items)); }");
    load("Litter.snk", "func OnUpdate(dt) { array(10000, 0); }");
    for (plait_entity entity = 1; entity <= 3; entity++)
        OK(plait_attach(rt, entity, "Hoard"));
    OK(plait_attach(rt, 4, "Dreamer"));
    OK(plait_attach(rt, 5, "Litter"));
    whole_frames(2);

    uint64_t bytes[3] = {0};
    OK(plait_list_memory(rt, note_memory, bytes));
    CHECK(bytes[0] / ARRAY_BYTES == 3 && bytes[1] / ARRAY_BYTES == 1 && bytes[2] < 1000);
}
