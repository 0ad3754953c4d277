/* Compiled code as native tools see it: backtrace(), gdb and perf. Also the signal that samples it.
 *
 * This program has a JIT interface of its own, as an engine that links another JIT has.
 */
#include "harness.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>

struct {
    uint32_t version, action;
    void *changed, *first;
} __jit_debug_descriptor = {1, 0, NULL, NULL};

static int other_jit_events;

void __jit_debug_register_code(void) {
    other_jit_events++;
}

/* `spread` is too long to be inlined in `Run`, and `ring` is inlined in it. */
static const char *script_text(void) {
    static char text[8192];
    char *end = text + sprintf(text, "func ring(n) {\n"
                                     "    return Probe(n);\n"
                                     "}\n"
                                     "func spread(n) {\n"
                                     "    var sum = ring(n);\n");
    for (int i = 0; i < 150; i++)
        end += sprintf(end, " sum = sum * 3 %% 1009;");
    sprintf(end, "\n    return sum;\n"
                 "}\n"
                 "func Run() {\n"
                 "    var sum = 0;\n"
                 "    for (var i = 0; i < 50; i++) sum += spread(i);\n"
                 "    return sum;\n"
                 "}");
    return text;
}

static void *return_addresses[256];
static int depth;

__attribute__((noinline)) void last_probe(void) {
    depth = backtrace(return_addresses, COUNT(return_addresses));
    __asm__ volatile("");
}

static bool is_last_round;

HOST(probe) {
    if (is_last_round && plait_as_int(args[0]) == 40) last_probe();
    plait_return(context, args[0]);
}

static void use_forced_jit(void) {
    CHECK(!setenv("PLAIT_JIT", "forced", 1));
    renew_runtime();
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
    OK(plait_bind(rt, "Probe(int n) -> int", probe, NULL));
}

/* The reload frees the first version's code, which the tools must then forget. */
static void run_compiled_script(void) {
    use_forced_jit();
    for (int version = 0; version < 2; version++) {
        load("Deep 深.snk", text_of("%s // %d", script_text(), version));
        for (int round = 0; round < 10; round++) {
            is_last_round = version == 1 && round == 9;
            OK(plait_call(rt, "Deep 深.Run", NULL, 0, NULL));
        }
    }
}

CASE(backtrace_goes_through_compiled_code) {
    run_compiled_script();
    int compiled_frames = 0;
    bool reaches_main = false;
    for (int i = 0; i < depth; i++) {
        Dl_info place;
        if (!dladdr(return_addresses[i], &place))
            compiled_frames++;
        else if (place.dli_sname && !strcmp(place.dli_sname, "main"))
            reaches_main = true;
    }
    /* Two functions, and the stub that enters them. */
    CHECK(compiled_frames == 3 && reaches_main);
    CHECK(other_jit_events == 0 && !__jit_debug_descriptor.first);
}

UNLISTED_CASE(for_gdb) {
    run_compiled_script();
}

/* The position after the first line at `text` or later that has both of these. */
static const char *after_frame(const char *text, const char *function, const char *place) {
    const char *found = strstr(text, function);
    CHECK(found);
    const char *end = strchr(found, '\n'), *found_place = strstr(found, place);
    CHECK(end && found_place && found_place < end);
    return end;
}

CASE(gdb_shows_names_and_lines) {
    const char *log = write_file("gdb.txt", "");
    char program[1024] = "";
    CHECK(readlink("/proc/self/exe", program, sizeof program - 1) > 0);
    CHECK(!setenv("PROGRAM", program, 1) && !setenv("LOG", log, 1));
    CHECK(!system("LC_ALL=C.UTF-8 gdb -nx -batch -ex 'break last_probe' -ex run -ex backtrace -ex continue "
                  "--args \"$PROGRAM\" for_gdb >\"$LOG\" 2>&1"));

    const char *text = read_file(log, NULL);
    puts(text);
    text = after_frame(text, " ring (", "Deep 深.snk:2");
    text = after_frame(text, " spread (", "Deep 深.snk:5");
    text = after_frame(text, " Run (", "Deep 深.snk:11");
    text = after_frame(text, " plait_enter_snake", "");
    text = after_frame(text, " main (", "");
    CHECK(strstr(text, "exited normally"));
}

static const char *perf_map(void) {
    return text_of("/tmp/perf-%d.map", (int)getpid());
}

CASE(no_map_for_perf_unasked) {
    CHECK(!unsetenv("PLAIT_PERF_MAP"));
    remove(perf_map());
    run_compiled_script();
    CHECK(access(perf_map(), F_OK) != 0);
}

/* The name that the last line of the map for this address gives it. */
static const char *name_in_map(const char *map, void *address) {
    const char *name = "";
    for (const char *line = map; *line; line = strchr(line, '\n') + 1) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16), bytes = strtoull(rest, &rest, 16);
        if ((uintptr_t)address - start < bytes)
            name = text_of("%.*s", (int)strcspn(rest + 1, "\n"), rest + 1);
    }
    return name;
}

CASE(map_for_perf) {
    CHECK(!setenv("PLAIT_PERF_MAP", "1", 1));
    remove(perf_map());
    run_compiled_script();
    const char *map = read_file(perf_map(), NULL);
    CHECK(!remove(perf_map()));

    int first = 0;
    while (first < depth && !*name_in_map(map, return_addresses[first]))
        first++;
    CHECK(first + 2 < depth);
    CHECK(!strcmp(name_in_map(map, return_addresses[first]), "spread [Deep 深.snk:4]"));
    CHECK(!strcmp(name_in_map(map, return_addresses[first + 1]), "Run [Deep 深.snk:9]"));
    CHECK(!strcmp(name_in_map(map, return_addresses[first + 2]), "plait_enter_snake"));
}

static uint32_t word_at(const char *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

CASE(dump_for_perf) {
    enum { CODE_LOAD = 0, UNWINDING_INFO = 4, ADDRESS_OFFSET = 32, NAME_OFFSET = 56 };
    CHECK(!setenv("PLAIT_PERF_DUMP", path_of("."), 1));
    run_compiled_script();
    size_t length;
    const char *dump = read_file(path_of(text_of("jit-%d.dump", (int)getpid())), &length);
    CHECK(!memcmp(dump, "DTiJ", 4));

    /* Each piece of code follows its unwind table. */
    const char *record = dump + word_at(dump + 8), *last_spread = NULL;
    while (record < dump + length) {
        CHECK(word_at(record) == UNWINDING_INFO);
        record += word_at(record + 4);
        CHECK(word_at(record) == CODE_LOAD);
        if (!strcmp(record + NAME_OFFSET, "spread [Deep 深.snk:4]")) last_spread = record;
        record += word_at(record + 4);
    }
    CHECK(record == dump + length && last_spread);

    struct {
        const char *address;
        uint64_t bytes;
    } code;
    memcpy(&code, last_spread + ADDRESS_OFFSET, sizeof code);
    CHECK(!memcmp(code.address, strchr(last_spread + NAME_OFFSET, 0) + 1, code.bytes));
}

static void note_time_of_run(const plait_profile_entry *entry, void *user) {
    if (!strcmp(entry->name, "Run")) *(uint64_t *)user = entry->total_nanoseconds;
}

static void profile_for_a_while(void) {
    use_forced_jit();
    load("Spin.snk",
         "func Run() { var x = 1; for (var i = 0; i < 1000000; i++) x = x * 3 % 1009; return x; }");
    OK(plait_profile_start(rt, 0));
    for (uint64_t nanoseconds = 0; nanoseconds < 100 * 1000 * 1000;) {
        OK(plait_call(rt, "Spin.Run", NULL, 0, NULL));
        OK(plait_list_profile(rt, note_time_of_run, &nanoseconds));
    }
    OK(plait_profile_stop(rt));
}

static volatile sig_atomic_t engines_signals;

static void count_signal(int number) {
    engines_signals++;
}

CASE(the_engine_keeps_its_own_signals) {
    signal(SIGURG, count_signal);
    profile_for_a_while();
    const int before = engines_signals;
    raise(SIGURG);
    CHECK(engines_signals == before + 1);
}

CASE(a_thread_that_blocks_signals_is_still_sampled) {
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGURG);
    CHECK(!pthread_sigmask(SIG_BLOCK, &blocked, NULL));
    profile_for_a_while();
}
