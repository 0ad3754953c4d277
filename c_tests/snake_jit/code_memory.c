/* Machine code's memory: never writable and executable at once, freed with its script, and not needed at all.
 *
 * This program's own mmap and mprotect stand in front of the C library's, to see and to refuse what Plait
 * asks for.
 */
#include "harness.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static atomic_int granted, refused, writable_and_executable;
static atomic_bool refusing;

/* Counts a request for executable memory, and says whether to grant it. */
static bool count_request(int protection) {
    if (!(protection & PROT_EXEC)) return true;
    if (protection & PROT_WRITE) writable_and_executable++;
    if (!refusing) {
        granted++;
        return true;
    }
    refused++;
    errno = EACCES;
    return false;
}

int mprotect(void *address, size_t length, int protection) {
    const bool is_allowed = count_request(protection);
    if (!is_allowed) return -1;
    return (int)syscall(SYS_mprotect, address, length, protection);
}

void *mmap(void *address, size_t length, int protection, int flags, int file, off_t offset) {
    const bool is_allowed = count_request(protection);
    if (!is_allowed) return MAP_FAILED;
    return (void *)syscall(SYS_mmap, address, length, protection, flags, file, offset);
}

/* The pages that are executable and come from no file. */
static long code_pages(void) {
    char line[1024], modes[8], name[2];
    unsigned long start, end, bytes = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);

    while (fgets(line, sizeof line, maps)) {
        int fields = sscanf(line, "%lx-%lx %7s %*s %*s %*s %1s", &start, &end, modes, name);
        CHECK(fields >= 3 && !(modes[1] == 'w' && modes[2] == 'x'));
        if (fields == 3 && modes[2] == 'x') bytes += end - start;
    }

    fclose(maps);
    return (long)bytes / sysconf(_SC_PAGESIZE);
}

/* Starts over with a runtime in this mode, whatever the environment says. */
static void use_jit(const char *mode) {
    plait_free(rt);
    CHECK(!setenv("PLAIT_JIT", mode, 1));
    rt = new_runtime();
}

static void load_version(int version) {
    const char *format = "func add(n) { return n + %d; }\n"
                         "func Sum() {\n"
                         "    var sum = 0;\n"
                         "    for (var i = 0; i < 100000; i++) sum = add(sum);\n"
                         "    return sum;\n"
                         "}";
    load("Hot.snk", text_of(format, version));
}

static void run_version(int version) {
    CHECK(plait_as_int(result_of("Hot.Sum", NULL, 0)) == version * 100000);
}

CASE(hot_code_is_compiled_into_memory_that_is_not_writable) {
    use_jit("on");
    load_version(1);
    while (granted < 2)
        run_version(1);
    run_version(1);
    CHECK(code_pages() >= 2 && writable_and_executable == 0);
}

CASE(code_is_freed_on_reload_and_unload) {
    const long shared_stubs = 2;
    use_jit("forced");
    for (int version = 1; version <= 20; version++) {
        load_version(version);
        frames(1);
        CHECK(code_pages() <= shared_stubs);
        run_version(version);
        CHECK(code_pages() > shared_stubs);
    }

    OK(plait_unload(rt, "Hot"));
    frames(1);
    CHECK(code_pages() == shared_stubs);

    use_jit("forced");
    CHECK(code_pages() == 0 && writable_and_executable == 0);
}

CASE(a_reload_may_come_while_code_is_being_compiled) {
    use_jit("on");
    for (int version = 1; version <= 200 || granted < 2; version++) {
        load_version(version % 1000);
        run_version(version % 1000);
    }
}

CASE(the_interpreter_runs_where_executable_memory_is_refused) {
    refusing = true;
    use_jit("forced");
    for (int version = 1; version <= 3; version++) {
        load_version(version);
        run_version(version);
    }
    CHECK(refused == 1 && code_pages() == 0);
}

CASE(scripts_go_on_when_no_more_is_granted) {
    use_jit("forced");
    load_version(1);
    run_version(1);
    refusing = true;
    load("Other.snk", "func One() { return 1; }");
    CHECK(plait_as_int(result_of("Other.One", NULL, 0)) == 1);
    CHECK(refused == 1);
    run_version(1);
}

CASE(the_option_turns_it_off_and_on) {
    use_jit("on");
    OK(plait_set_option(rt, PLAIT_OPTION_JIT, 0));
    load_version(1);
    for (int i = 0; i < 20; i++)
        run_version(1);
    CHECK(granted == 0);

    OK(plait_set_option(rt, PLAIT_OPTION_JIT, 1));
    while (granted < 2)
        run_version(1);
}
