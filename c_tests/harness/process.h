/* The test's own process: its memory and its threads. Include harness.h instead. */
#ifndef HARNESS_PROCESS_H
#define HARNESS_PROCESS_H

#include <pthread.h>
#include <time.h>

#include "checks.h"

static inline void sleep_ms(long milliseconds) {
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    int interrupted;
    do {
        interrupted = nanosleep(&left, &left);
    } while (interrupted);
}

/* Gives 0 where the system does not say. */
static inline long resident_kib(void) {
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file) return 0;

    long pages;
    const int fields = fscanf(file, "%*d %ld", &pages);
    fclose(file);
    return fields == 1 ? pages * (sysconf(_SC_PAGESIZE) / 1024) : 0;
}

/* Calls `run(user)` on a new thread, and waits for it. */
static inline void run_on_thread(size_t stack_size, void *(*run)(void *), void *user) {
    pthread_attr_t attributes;
    CHECK(!pthread_attr_init(&attributes));
    CHECK(!pthread_attr_setstacksize(&attributes, stack_size));

    pthread_t thread;
    CHECK(!pthread_create(&thread, &attributes, run, user));
    CHECK(!pthread_join(thread, NULL));
    pthread_attr_destroy(&attributes);
}

#endif
