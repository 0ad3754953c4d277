// Turns any value into text, for the console and for what the inspector has no widget for.
#pragma once

#include <plait.h>

#include <string>

std::string describe(plait_value value);
