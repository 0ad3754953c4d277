/* How well tasks keep to their budget and their priorities, and what waiting ones cost.
 * usage: tasks lua|snk */
#include "../common.h"

enum { FRAMES = 2000, BUDGET_US = 1000, SPINNERS = 100, SLEEPERS = 100000 };

static const char *extension;
static double samples[FRAMES], work[3];

static void report(plait_context *context, const plait_value *args, size_t count, void *user) {
    work[plait_as_int(args[0])]++;
}

static void set_up(void) {
    new_runtime();
    check(plait_bind(rt, "Report(int worker)", report, NULL));
    const char *source = pick(extension, "",
                              /* Lua */
                              "local T = {}\n"
                              "\n"
                              "function T.Spin()\n"
                              "  local n = 0\n"
                              "  while true do\n"
                              "    n = n + 1\n"
                              "  end\n"
                              "end\n"
                              "\n"
                              "function T.Build()\n"
                              "  while true do\n"
                              "    local made = {}\n"
                              "    for i = 1, 20 do\n"
                              "      made[i] = { x = i, name = 'n' .. i }\n"
                              "    end\n"
                              "  end\n"
                              "end\n"
                              "\n"
                              "function T.Work(worker)\n"
                              "  while true do\n"
                              "    local sum = 0\n"
                              "    for i = 1, 200 do\n"
                              "      sum = sum + i % 7\n"
                              "    end\n"
                              "    Report(worker)\n"
                              "  end\n"
                              "end\n"
                              "\n"
                              "function T.Sleep() plait.wait(1e6) end\n"
                              "return T",
                              /* Snake */
                              "func Spin() {\n"
                              "    var n = 0;\n"
                              "    while (true) n++;\n"
                              "}\n"
                              "func Build() {\n"
                              "    while (true) {\n"
                              "        var made = [];\n"
                              "        for (var i = 0; i < 20; i++) push(made, {x: i, name: \"n\" $ i});\n"
                              "    }\n"
                              "}\n"
                              "func Work(worker) {\n"
                              "    while (true) {\n"
                              "        var sum = 0;\n"
                              "        for (var i = 0; i < 200; i++) sum += i % 7;\n"
                              "        Report(worker);\n"
                              "    }\n"
                              "}\n"
                              "func Sleep() { wait(1e6); }");

    load_text(pick(extension, "", "T.lua", "T.snk"), source);
}

static void run_frames(void) {
    for (int i = 0; i < FRAMES; i++)
        samples[i] = timed_frame_us(0.01f, BUDGET_US);
}

static void overshoot(const char *function, const char *kind) {
    set_up();
    for (int i = 0; i < SPINNERS; i++)
        check(plait_start(rt, function, NULL, 0, 0, NULL));
    run_frames();
    const double median = percentile(samples, FRAMES, 50);
    const double worst = percentile(samples, FRAMES, 99);
    printf("  %d tasks that %s, past a 1 ms budget: median %.1f us, 99th percentile %.1f us\n", SPINNERS,
           kind, median - BUDGET_US, worst - BUDGET_US);
}

static void priorities(void) {
    set_up();
    for (int i = 0; i < 3; i++)
        check(plait_start(rt, "T.Work", (plait_value[]){plait_int(i)}, 1, 20u << i, NULL));
    run_frames();
    printf("  work done by priorities 20, 40 and 80: 1 : %.2f : %.2f\n", work[1] / work[0],
           work[2] / work[0]);
}

static void waiting(void) {
    set_up();
    run_frames();
    const double empty = percentile(samples, FRAMES, 50);
    const double before = resident_mib();
    for (int i = 0; i < SLEEPERS; i++)
        check(plait_start(rt, "T.Sleep", NULL, 0, 0, NULL));
    check(plait_update(rt, 0.01f, 60000000));
    run_frames();
    printf("  %d waiting tasks: %.0f bytes each; a frame takes %.2f us, and %.2f us with none\n", SLEEPERS,
           (resident_mib() - before) * (1 << 20) / SLEEPERS, percentile(samples, FRAMES, 50), empty);
}

int main(int argc, char **argv) {
    extension = argv[1];
    /* First, while the process has no freed memory to use again. */
    waiting();
    overshoot("T.Spin", "spin");
    overshoot("T.Build", "allocate");
    priorities();
    return 0;
}
