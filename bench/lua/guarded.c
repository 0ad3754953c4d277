/* Runs a file on Plait with every guard on.  usage: guarded FILE */
#include <plait.h>

int main(int argc, char **argv) {
    if (argc != 2) return 1;

    plait_runtime *rt = plait_new();
    plait_status status = plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000);
    if (status == PLAIT_OK) status = plait_load(rt, argv[1]);
    plait_free(rt);
    return status != PLAIT_OK;
}
