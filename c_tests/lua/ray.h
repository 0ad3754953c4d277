/* Two structs, and every place that can hold one: a component's field, a property and a buffer. */
#include "lua_harness.h"

typedef struct {
    float length;
    plait_entity target;
} Ray;

typedef struct {
    Ray rays[2];
    int32_t hits;
} Fan;

static plait_type_id ray_type, fan_type;
static Fan sensor, aim;
static Ray rays[3];
static int times_aimed;

static inline void *get_sensor(plait_entity entity, void *user) {
    return entity == 1 ? &sensor : NULL;
}

HOST(get_aim) {
    plait_return(context, plait_struct(fan_type, &aim));
}

HOST(set_aim) {
    aim = *(const Fan *)plait_as_struct(args[count - 1], fan_type);
    times_aimed++;
}

HOST(get_rays) {
    plait_value buffer;
    OK(plait_wrap_buffer(rt, "Ray", rays, COUNT(rays), false, NULL, NULL, &buffer));
    plait_return(context, buffer);
}

static inline void bind_rays(void) {
    const plait_member ray[] = {{"Length", "f32", offsetof(Ray, length)},
                                {"Target", "entity", offsetof(Ray, target)}};
    const plait_member fan[] = {{"Rays", "Ray[2]", offsetof(Fan, rays)},
                                {"Hits", "i32", offsetof(Fan, hits)}};
    const plait_member whole = {"Fan", "Fan", 0};
    OK(plait_bind_struct(rt, "Ray", ray, COUNT(ray), sizeof(Ray), &ray_type));
    OK(plait_bind_struct(rt, "Fan", fan, COUNT(fan), sizeof(Fan), &fan_type));
    OK(plait_bind_component(rt, "Sensor", NULL, 0, get_sensor, NULL));
    OK(plait_bind_fields(rt, "Sensor", &whole, 1));
    OK(plait_bind_property(rt, "Sensor.Aim: Fan", get_aim, set_aim, NULL));
    OK(plait_bind_property(rt, "static World.Aim: Fan", get_aim, set_aim, NULL));
    OK(plait_bind_property(rt, "static World.Fixed: Fan", get_aim, NULL, NULL));
    OK(plait_bind(rt, "World.Rays() -> buffer<Ray>", get_rays, NULL));
}
