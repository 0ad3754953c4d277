/* How long after its limit a runaway call is back with the engine. The very first one counts too. */
#include "../common.h"

enum { LIMIT_MS = 100, ROUNDS = 9 };

int main(void) {
    const char *const kinds[] = {"Loop", "Catching", "Finally", "Counting", "Recursing", "Allocating"};
    new_runtime();
    check(plait_load(rt, "Runaways.cs"));
    check(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, LIMIT_MS));

    /* A first call also compiles the way in, before its limit starts. */
    check(plait_call(rt, "Runaways.Harmless", NULL, 0, NULL));
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
        char name[64];
        double late[ROUNDS];
        snprintf(name, sizeof name, "Runaways.%s", kinds[kind]);

        for (int round = 0; round < ROUNDS; round++) {
            const double began = now_us();
            const plait_status status = plait_call(rt, name, NULL, 0, NULL);
            if (status != PLAIT_ERR_TIMEOUT) die(plait_last_error(rt), NULL);
            late[round] = (now_us() - began) / 1e3 - LIMIT_MS;
        }

        const double first = late[0];
        const double median = percentile(late, ROUNDS, 50);
        const double worst = percentile(late, ROUNDS, 100);
        printf("%-12s past the limit: first %.1f ms   median %.1f ms   worst %.1f ms\n", kinds[kind], first,
               median, worst);
    }

    plait_free(rt);
    return 0;
}
