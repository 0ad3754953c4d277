/* The engine's allocator may refuse any block, also one for Plait's own work. The argument, if there is
 * one, is the step between the numbers of blocks that are tried. */
#include "ray.h"

static size_t blocks_in_use, blocks_left;

static void *allocate(size_t size, size_t alignment, void *user) {
    if (blocks_left == 0) return NULL;
    blocks_left--;
    blocks_in_use++;
    return malloc(size);
}

static void deallocate(void *block, size_t size, size_t alignment, void *user) {
    blocks_in_use--;
    free(block);
}

static void expect_only_memory_errors(const plait_error *error, void *user) {
    if (error->status != PLAIT_ERR_MEMORY) record_error(error, user);
}

static plait_status load_gun(int version) {
    return try_format("Gun.lua",
                      "local Gun = { ray = Ray(%d), parts = { Fan() } }\n"
                      "plait.subscribe(plait.event('Fired'), function() end)\n"
                      "function Gun:OnUpdate() World.Rays()[1].Length = World.Aim.Rays[1].Length end\n"
                      "function Gun:Aim(ray) self.ray = ray return tostring(ray) end\n"
                      "return Gun",
                      version);
}

static plait_status save_gun(void) {
    plait_value json;
    return plait_save_entity(rt, 1, &json);
}

/* Stops at the first failure. */
static plait_status play(void) {
    const plait_value ray = plait_struct(ray_type, &rays[0]);
    plait_status status = load_gun(1);
    if (!status) status = plait_attach(rt, 1, "Gun");
    if (!status) status = plait_call_method(rt, 1, "Aim", &ray, 1, NULL);
    if (!status) status = plait_set_field(rt, 1, "Gun", "parts[1]", plait_nil());
    if (!status) status = save_gun();
    if (!status) status = load_gun(2);
    if (!status) status = plait_update(rt, DT, 1000);
    return status;
}

CASE(a_refusal_anywhere_is_an_error_and_the_game_goes_on) {
    const plait_config config = {sizeof config, allocate, deallocate, NULL};
    const size_t step = argument[0] ? (size_t)atoi(argument) : 23;
    size_t spare = 0;
    /* Otherwise few of Lua's allocations would reach the engine. */
    CHECK(!setenv("PLAIT_LUA_HEAP", "blocks", 1));
    for (size_t allowed = 0; spare == 0; allowed += step) {
        free_runtime();
        CHECK(blocks_in_use == 0);
        blocks_left = SIZE_MAX;
        rt = plait_new_with(&config);
        OK(plait_set_error_handler(rt, expect_only_memory_errors, NULL));
        OK(plait_set_log_handler(rt, record_output, NULL));
        LUA("");
        bind_rays();

        blocks_left = allowed;
        const plait_status status = play();
        CHECK(status == PLAIT_OK || status == PLAIT_ERR_MEMORY || count_disabled(1, 1) == 1);
        spare = status == PLAIT_OK ? blocks_left : 0;

        blocks_left = SIZE_MAX;
        OK(load_gun(3));
        OK(plait_attach(rt, 2, "Gun"));
        frames(2);
        LUA("assert(plait.instance(2, 'Gun').ray == Ray(3) and plait.get_component(1, 'Sensor').Fan)");
        CHECK(errors.count == 0);
    }
}
