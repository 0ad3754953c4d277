/* Runs a file on Plait with every guard on.  usage: guarded FILE */
#include <plait.h>

int main(int argc, char **argv) {
    plait_runtime *rt = plait_new();
    const int failed =
        argc != 2 || plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000) || plait_load(rt, argv[1]);
    plait_free(rt);
    return failed;
}
