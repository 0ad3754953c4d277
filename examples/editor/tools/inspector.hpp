// Shows and edits the fields of an entity's scripts. It knows no script and no language: the schema says what
// to draw, and a path such as `stops[1].pause` says what to get and set.
#pragma once

#include "../engine/scene.hpp"

/// Draws in the current window, and gives the number of values that it has shown.
int draw_inspector(Scene &scene, plait::Entity entity);
