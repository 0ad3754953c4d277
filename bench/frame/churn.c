/* usage: churn SCRIPT_FILE. The cost of attaching and detaching, in scattered order, as the crowd grows. */
#include "../common.h"

static void *no_transform(plait_entity entity, void *user) {
    return NULL;
}

static void no_add(plait_context *context, const plait_value *args, size_t count, void *user) {}

int main(int argc, char **argv) {
    new_runtime();
    check(plait_bind(rt, "Game.Add(int a, int b) -> int", no_add, NULL));
    check(plait_bind_component(rt, "Transform", &(plait_field){"Position", PLAIT_FIELD_VEC3, 0}, 1,
                               no_transform, NULL));
    check(plait_load(rt, argv[1]));
    check(plait_attach(rt, 0, "Tick"));
    check(plait_update(rt, 0.01f, 0));
    check(plait_detach(rt, 0, NULL));

    for (plait_entity crowd = 10000; crowd <= 1000000; crowd *= 10) {
        const double start = now_us();
        for (plait_entity i = 0; i < crowd; i++)
            check(plait_attach(rt, i, "Tick"));
        check(plait_update(rt, 0.01f, 0));
        /* A prime stride reaches every entity once. */
        for (plait_entity i = 0; i < crowd; i++)
            check(plait_detach(rt, i * 7919 % crowd, NULL));
        printf(" %8.0f", (now_us() - start) * 1000 / (double)crowd);
    }

    puts("");
    return 0;
}
