// The plain data that the engine shares with scripts. Lengths are in metres, and y points up.
#pragma once

#include <plait.hpp>

enum class Motion : uint8_t { Fixed, Scripted, Free };

/// A pickup only reports what touches it. The others are solid.
enum Layers : uint16_t { Ground = 1, Hero = 2, Enemy = 4, Pickup = 8 };

struct Body {
    plait_vec2 position, velocity, size;
    Motion motion;
    Layers layer;
};

struct Sprite {
    plait_color tint = {1, 1, 1, 1};
    /// The part of the texture that is shown, from 0 to 1: left, top, right and bottom.
    float window[4] = {0, 0, 1, 1};
};

/// Where a ray or a body has met `other`. The normal points away from that.
struct Hit {
    plait::Entity32 other;
    Layers layer;
    plait_vec2 point, normal;
};

struct Contact {
    Hit hit;
    /// How fast the two were closing in, in metres a second.
    float speed;
};
