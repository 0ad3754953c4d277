/* A small engine with structs, and components that are made of them. */
#ifndef PHYSICS_H
#define PHYSICS_H

#include "scripted.h"

typedef struct {
    plait_vec3 point;
    float distance;
    /* Scripts do not know of it. */
    int32_t secret;
    uint32_t other;
    bool is_solid;
} Hit;

typedef struct {
    Hit first;
    float weights[3];
    uint8_t shape;
    uint16_t layers;
} Contact;

typedef struct {
    float cascades[4];
    Contact contact;
    Hit history[2];
    float tint[4];
    float view[16];
    uint32_t target;
    uint8_t shape;
    Hit fixed;
} Light;

enum { LIGHTS = 4, SECRET = 77 };

static Light lights[LIGHTS];
static plait_type_id hit_type, contact_type;

static inline void *get_light(plait_entity entity, void *user) {
    return entity < LIGHTS ? &lights[entity] : NULL;
}

static inline void bind_enums(void) {
    const plait_enum_member shapes[] = {{"Box", 0}, {"Ball", 1}, {"Capsule", 5}};
    const plait_enum_member layers[] = {{"Ground", 1}, {"Player", 2}, {"Enemy", 256}};
    OK(plait_bind_enum(rt, "Shape", shapes, COUNT(shapes)));
    OK(plait_bind_flags(rt, "Layers", layers, COUNT(layers)));
}

static inline void bind_structs(void) {
    const plait_member hit[] = {
        {"Point", "vec3", offsetof(Hit, point)},
        {"Distance", "f32", offsetof(Hit, distance)},
        {"Other", "entity32", offsetof(Hit, other)},
        {"IsSolid", "bool", offsetof(Hit, is_solid)},
    };
    const plait_member contact[] = {
        {"First", "Hit", offsetof(Contact, first)},
        {"Weights", "f32[3]", offsetof(Contact, weights)},
        {"Kind", "Shape:u8", offsetof(Contact, shape)},
        {"Mask", "Layers:u16", offsetof(Contact, layers)},
    };
    bind_enums();
    OK(plait_bind_struct(rt, "Hit", hit, COUNT(hit), sizeof(Hit), &hit_type));
    OK(plait_bind_struct(rt, "Contact", contact, COUNT(contact), sizeof(Contact), &contact_type));
}

static inline void bind_light(void) {
    const plait_member light[] = {
        {"Cascades", "f32[4]", offsetof(Light, cascades)}, {"Last", "Contact", offsetof(Light, contact)},
        {"History", "Hit[2]", offsetof(Light, history)},   {"Tint", "color", offsetof(Light, tint)},
        {"View", "mat4", offsetof(Light, view)},           {"Target", "entity32", offsetof(Light, target)},
        {"Kind", "Shape:u8", offsetof(Light, shape)},      {"Fixed", "Hit", offsetof(Light, fixed)},
    };
    OK(plait_bind_component(rt, "Light", NULL, 0, get_light, NULL));
    OK(plait_bind_fields(rt, "Light", light, COUNT(light)));
    OK(plait_set_read_only(rt, "Light.Fixed"));
}

#endif
