/* Sends each call of these functions to the portable library if the runtime is deterministic. There must be a
 * lua_State called `L` wherever one is called.
 *
 * The others that Lua uses, such as sqrt, fmod and floor, have one right result, which every C library gives.
 */
#ifndef PLAIT_PORTABLE_MATHS_H
#define PLAIT_PORTABLE_MATHS_H

#include "state.h"

#define PLAIT_MATHS(function, ...)                                                                           \
    (plait_is_deterministic(L) ? (plait_state(L)->maths->function)(__VA_ARGS__) : (function)(__VA_ARGS__))

#undef log2
#define sin(x) PLAIT_MATHS(sin, x)
#define cos(x) PLAIT_MATHS(cos, x)
#define tan(x) PLAIT_MATHS(tan, x)
#define asin(x) PLAIT_MATHS(asin, x)
#define acos(x) PLAIT_MATHS(acos, x)
#define sinh(x) PLAIT_MATHS(sinh, x)
#define cosh(x) PLAIT_MATHS(cosh, x)
#define tanh(x) PLAIT_MATHS(tanh, x)
#define exp(x) PLAIT_MATHS(exp, x)
#define log(x) PLAIT_MATHS(log, x)
#define log2(x) PLAIT_MATHS(log2, x)
#define log10(x) PLAIT_MATHS(log10, x)
#define atan2(y, x) PLAIT_MATHS(atan2, y, x)
#define pow(x, y) PLAIT_MATHS(pow, x, y)

#endif
