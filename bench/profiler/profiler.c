/* Scenes whose time is split 70 : 20 : 10 by construction: three copies of the same code, which get seven,
 * two and one parts of the work. Each is played with the profiler on and off in turns. usage: profiler
 * cs|lua|snk */
#include <math.h>

#include "../common.h"

enum { ROUNDS = 15, ROUND_US = 100000, WARM_UP_US = 700000, SAMPLING_US = 3000000, CROWD = 10000 };

static const char *const PARTS[] = {"First", "Second", "Third"};
static const int SHARES[] = {70, 20, 10};
static const char *extension;

static void work_in_engine(plait_context *context, const plait_value *args, size_t count, void *user) {
    for (volatile int i = 0; i < 2000; i++) {
    }
}

static void load_script(const char *name) {
    char path[64];
    snprintf(path, sizeof path, "scripts/%s.%s", name, extension);
    check(plait_load(rt, path));
}

/* One entity, whose OnUpdate calls the three functions of that kind. */
static void set_up_functions(const char *kind) {
    for (int i = 0; i < 3; i++) {
        char declaration[64];
        snprintf(declaration, sizeof declaration, "Engine.Host%s()", PARTS[i]);
        check(plait_bind(rt, declaration, work_in_engine, NULL));
    }
    load_script("Split");
    check(plait_attach(rt, 0, "Split"));
    check(plait_set_field(rt, 0, "Split", "kind", plait_string(kind)));
    if (!strcmp(kind, "Task")) check(plait_call_method(rt, 0, "StartTasks", NULL, 0, NULL));
}

/* Three scripts with the same short OnUpdate, on 7,000, 2,000 and 1,000 entities. */
static void set_up_crowd(void) {
    plait_entity entity = 0;
    for (int i = 0; i < 3; i++) {
        char name[32], file[40], source[400];
        snprintf(name, sizeof name, "Crowd%s", PARTS[i]);
        snprintf(file, sizeof file, "%s.%s", name, extension);
        snprintf(
            source, sizeof source,
            pick(extension,
                 "public class %s : Plait.Entity { double x; void OnUpdate(float dt) { x = x * 0.5 + dt; } }",
                 "local %1$s = { x = 0.0 } function %1$s:OnUpdate(dt) self.x = self.x * 0.5 + dt end "
                 "return %1$s",
                 "var x = 0.0; func OnUpdate(dt) { x = x * 0.5 + dt; } // %s"),
            name);
        load_text(file, source);
        for (int count = 0; count < CROWD * SHARES[i] / 100; count++)
            check(plait_attach(rt, entity++, name));
    }
}

/* Gives the mean time of a frame. */
static double play_for(double microseconds) {
    const uint32_t ample_budget_us = 1000000;
    double spent = 0;
    int frames = 0;
    for (; spent < microseconds; frames++)
        spent += timed_frame_us(1.0f / 60, ample_budget_us);
    return spent / frames;
}

/* The median of rounds that each play the scene with the profiler off, on, and off again. */
static double cost_of_profiling(void) {
    double ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        const double before = play_for(ROUND_US / 2);
        check(plait_profile_start(rt, 0));
        const double profiled = play_for(ROUND_US);
        check(plait_profile_stop(rt));
        ratios[round] = 2 * profiled / (before + play_for(ROUND_US / 2));
    }
    return percentile(ratios, ROUNDS, 50);
}

typedef struct {
    const char *kind;
    double times[3];
} Split;

static void add_to_split(const plait_profile_entry *entry, void *user) {
    Split *split = user;
    for (int i = 0; i < 3; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s%s", split->kind, PARTS[i]);
        if (entry->kind != PLAIT_PROFILE_RUNTIME && (strstr(entry->name, name) || strstr(entry->file, name)))
            split->times[i] += (double)entry->total_nanoseconds;
    }
}

static void measure(const char *title, const char *kind) {
    new_runtime();
    if (!strcmp(kind, "Crowd"))
        set_up_crowd();
    else
        set_up_functions(kind);
    play_for(WARM_UP_US);
    const double cost = cost_of_profiling();

    Split split = {.kind = kind};
    check(plait_profile_start(rt, 0));
    play_for(SAMPLING_US);
    check(plait_profile_stop(rt));
    check(plait_list_profile(rt, add_to_split, &split));

    const double whole = split.times[0] + split.times[1] + split.times[2];
    printf("  %-28s on/off %.3f   ", title, cost);
    if (whole == 0) {
        puts("the time has all gone to the caller");
        return;
    }

    double shares[3], worst = 0;
    for (int i = 0; i < 3; i++) {
        shares[i] = 100 * split.times[i] / whole;
        worst = fmax(worst, fabs(shares[i] - SHARES[i]));
    }
    printf("split %4.1f : %4.1f : %4.1f, off by %.1f\n", shares[0], shares[1], shares[2], worst);
}

int main(int argc, char **argv) {
    extension = argv[1];
    measure("loops", "Loop");
    measure("short functions, no loop", "Short");
    measure("recursion", "Tree");
    measure("tasks that allocate", "Task");
    measure("host functions", "Host");
    measure("a crowd's short OnUpdates", "Crowd");
    plait_free(rt);
    return 0;
}
