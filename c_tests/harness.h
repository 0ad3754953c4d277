/* What every test program shares. Include it first, in one file of the program, and write cases:
 *
 *   CASE(adds) {
 *       load("A.lua", "return { Add = function(a, b) return a + b end }");
 *       ...
 *   }
 *
 * usage: PROGRAM CASE [ARGUMENT]
 *
 * A case gets a fresh runtime, `rt`, whose errors and output are recorded. It fails if it leaves an error
 * that it has not claimed with REPORTED. The process has a cap on time and on resident memory.
 */
#ifndef HARNESS_H
#define HARNESS_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "harness/checks.h"
#include "harness/files.h"
#include "harness/process.h"
#include "harness/runtime.h"
#include "harness/text.h"

/* Defines a case. CMake makes a test of each line that starts with this macro's name. */
#define CASE(name)                                                                                           \
    static void case_##name(void);                                                                           \
    __attribute__((constructor)) static void add_##name(void) {                                              \
        add_case(#name, case_##name);                                                                        \
    }                                                                                                        \
    static void case_##name(void)

/* A case that CMake does not find by itself. A CMakeLists.txt or a shell script runs it by name. */
#define UNLISTED_CASE CASE

enum { MOST_CASES = 256, MOST_SECONDS = 170, MOST_RESIDENT_KIB = 4 << 20 };

typedef struct {
    const char *name;
    void (*run)(void);
} TestCase;

static TestCase cases[MOST_CASES];
static int case_count;

/* The command line's ARGUMENT. Each program says what it means. */
static const char *argument = "";

static inline void add_case(const char *name, void (*run)(void)) {
    CHECK(case_count < MOST_CASES);
    cases[case_count].name = name;
    cases[case_count].run = run;
    case_count++;
}

static volatile bool case_is_over;

/* A cap on address space would keep .NET from starting, so this watches resident memory. */
static inline void *cap_memory(void *unused) {
    while (!case_is_over) {
        CHECK(resident_kib() < MOST_RESIDENT_KIB);
        sleep_ms(20);
    }
    return NULL;
}

static inline void run_case(const TestCase *chosen) {
    pthread_t memory_watcher;
    alarm(MOST_SECONDS);
    CHECK(!pthread_create(&memory_watcher, NULL, cap_memory, NULL));

    rt = new_runtime();
    chosen->run();
    free_runtime();
    CHECK(errors.count == 0);

    case_is_over = true;
    pthread_join(memory_watcher, NULL);
    remove_scratch_folder();
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    if (argc > 2) argument = argv[2];

    for (int i = 0; i < case_count; i++) {
        if (!strcmp(name, cases[i].name)) {
            run_case(&cases[i]);
            return 0;
        }
    }

    fprintf(stderr, "usage: %s CASE, which is one of:\n", argv[0]);
    for (int i = 0; i < case_count; i++)
        fprintf(stderr, "  %s\n", cases[i].name);
    return 2;
}

#endif
