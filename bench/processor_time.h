/* Times frames in the thread's own processor time, so that the worst one is not another program's doing. */
#include "common.h"

static inline double processor_ms(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return (double)t.tv_sec * 1e3 + (double)t.tv_nsec / 1e6;
}

static inline double frame_processor_ms(void) {
    const double start = processor_ms();
    check(plait_update(rt, 1.0f / 60, 1000));
    return processor_ms() - start;
}

/* Ends a line of a table. */
static inline void print_frame_times(double *times, size_t count) {
    const double median = percentile(times, count, 50);
    const double worst = times[count - 1];
    printf("median %.3f ms   99.9%% %.3f ms   worst %.3f ms   worst/median %.2f\n", median,
           times[count - 1 - count / 1000], worst, worst / median);
}
