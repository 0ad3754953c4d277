/* Declarations that only some tests ask for: structs, an array, a buffer, an object and properties.
 *
 * Entity 1 has a Sensor. World.Rays() gives a buffer of three Rays, and World.Lamp() an object. */
#include <plait.h>
#include <stddef.h>

typedef struct {
    float length;
    plait_vec3 direction;
} Ray;

typedef struct {
    Ray rays[2];
    int32_t hits;
} Sensor;

static Sensor sensor = {.rays = {{1.5f, {0, 1, 0}}}, .hits = 2};
static Ray rays[3] = {{.length = 1}, {.length = 2}, {.length = 3}};
static int64_t brightness = 7;
static plait_type_id lamp_type;

static void *get_sensor(plait_entity entity, void *user) {
    return entity == 1 ? &sensor : NULL;
}

static void get_rays(plait_context *context, const plait_value *args, size_t count, void *runtime) {
    plait_value buffer;
    if (!plait_wrap_buffer(runtime, "Ray", rays, 3, false, NULL, NULL, &buffer))
        plait_return(context, buffer);
}

static void get_lamp(plait_context *context, const plait_value *args, size_t count, void *runtime) {
    plait_value lamp;
    if (!plait_wrap_object(runtime, lamp_type, &brightness, NULL, NULL, &lamp)) plait_return(context, lamp);
}

static void get_brightness(plait_context *context, const plait_value *args, size_t count, void *user) {
    plait_return(context, plait_int(brightness));
}

static void set_brightness(plait_context *context, const plait_value *args, size_t count, void *user) {
    brightness = plait_as_int(args[1]);
}

static void refuse(plait_context *context, const plait_value *args, size_t count, void *user) {
    plait_raise(context, "the lamp has no fuse");
}

static plait_status declare_more_types(plait_runtime *runtime) {
    const plait_member of_ray[] = {{"Length", "f32", offsetof(Ray, length)},
                                   {"Direction", "vec3", offsetof(Ray, direction)}};
    const plait_member of_sensor[] = {{"Rays", "Ray[2]", offsetof(Sensor, rays)},
                                      {"Hits", "i32", offsetof(Sensor, hits)}};
    plait_type_id ray_type;
    const bool has_failed =
        plait_bind_struct(runtime, "Ray", of_ray, 2, sizeof(Ray), &ray_type) ||
        plait_bind_component(runtime, "Sensor", NULL, 0, get_sensor, NULL) ||
        plait_bind_fields(runtime, "Sensor", of_sensor, 2) || plait_set_read_only(runtime, "Sensor.Hits") ||
        plait_bind_class(runtime, "Lamp", NULL, &lamp_type) ||
        plait_bind_property(runtime, "Lamp.Brightness: int", get_brightness, set_brightness, NULL) ||
        plait_bind_property(runtime, "Lamp.Fuse: int", refuse, NULL, NULL) ||
        plait_bind(runtime, "World.Rays() -> buffer<Ray>", get_rays, runtime) ||
        plait_bind(runtime, "World.Lamp() -> Lamp", get_lamp, runtime);
    return has_failed ? PLAIT_ERR_ARGUMENT : PLAIT_OK;
}
