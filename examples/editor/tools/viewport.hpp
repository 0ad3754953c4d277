// Draws the game in the current window.
#pragma once

#include "../engine/scene.hpp"
#include "screen.hpp"

/// Gives the entity that the user has clicked on in this frame, if any.
std::optional<plait::Entity> draw_viewport(Scene &scene, Screen &screen,
                                           const std::vector<plait::Entity> &selection);
