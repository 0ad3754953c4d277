/* The longest collector pause with a million live objects. Each frame makes about the garbage that one step
 * of the collector pays for, so the worst frame is an upper bound.
 * usage: pause SHAPE, a function of Heap.snk
 */
#include "../processor_time.h"

enum { FRAMES = 40000 };

int main(int argc, char **argv) {
    static double times[FRAMES];
    if (argc != 2) return 2;
    new_runtime();
    check(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
    check(plait_load(rt, "Heap.snk"));
    check(plait_attach(rt, 1, "Heap"));
    check(plait_call_method(rt, 1, argv[1], NULL, 0, NULL));

    uint64_t before = 0, now, freed = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        times[frame] = frame_processor_ms();
        check(plait_get_memory(rt, PLAIT_LANGUAGE_SNAKE, &now));
        if (now < before) freed += before - now;
        before = now;
    }

    printf("%-12s freed %4d MiB   ", argv[1], (int)(freed >> 20));
    print_frame_times(times, FRAMES);
    plait_free(rt);
    return freed == 0;
}
