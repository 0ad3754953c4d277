/* The worst of 10,000 frames against the median, with 10,000 entities over a live heap of 100 MiB.
 * usage: heap NAME 'the body of OnUpdate' */
#include "../processor_time.h"

enum { ENTITIES = 10000, WARM_FRAMES = 100, FRAMES = 10000 };

static const char *const fill_heap =
    "World = {}\n"
    "while collectgarbage('count') < 100 * 1024 do\n"
    "  local zone = {}\n"
    "  for i = 1, 1000 do\n"
    "    zone[i] = { id = i, name = 'item ' .. #World .. ' ' .. i, at = vec3(i, 0, 0) }\n"
    "  end\n"
    "  World[#World + 1] = zone\n"
    "end";

static plait_vec3 positions[ENTITIES];
static double times[FRAMES];

static void *get_transform(plait_entity id, void *user) {
    (void)user;
    return &positions[id];
}

int main(int argc, char **argv) {
    const plait_field position = {"Position", PLAIT_FIELD_VEC3, 0};
    char script[1024];
    if (argc != 3) return 2;

    snprintf(script, sizeof script,
             "local S = {}\n"
             "function S:OnCreate() self.t = self:GetComponent('Transform') end\n"
             "function S:OnUpdate(dt) %s end\n"
             "return S",
             argv[2]);

    new_runtime();
    check(plait_bind_component(rt, "Transform", &position, 1, get_transform, NULL));
    load_text("S.lua", script);
    check(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    check(plait_lua_run(rt, "fill", fill_heap, strlen(fill_heap), NULL));
    check(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 1000));

    for (plait_entity id = 0; id < ENTITIES; id++)
        check(plait_attach(rt, id, "S"));

    for (int frame = 0; frame < WARM_FRAMES; frame++)
        frame_processor_ms();
    for (int frame = 0; frame < FRAMES; frame++)
        times[frame] = frame_processor_ms();
    printf("%-12s ", argv[1]);
    print_frame_times(times, FRAMES);
    plait_free(rt);
    return 0;
}
