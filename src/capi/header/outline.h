// The outline of include/plait.h. scripts/header copies this file without the lines that start with two
// slashes, and puts the text of each quoted include in its place. None of these files is installed.
/* Plait: scripts in C#, Lua and Snake for a game engine.
 *
 * Link the CMake target plait::plait. Make a runtime, declare the engine's functions and components, load
 * scripts, attach them to entities, and call plait_update once a frame.
 *
 * - Text is UTF-8. Plait copies what it is given before it returns, unless a function says otherwise.
 * - Every enum is a uint32_t that is checked on entry. Later releases may add members.
 * - A NULL where a pointer is needed gives PLAIT_ERR_ARGUMENT.
 * - No callback may throw or longjmp; plait.hpp guards C++ callbacks for you.
 *
 * Generated from src/capi by scripts/header. Do not edit.
 */

#ifndef PLAIT_H
#define PLAIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// This is what cbindgen makes of src/capi, and not a file.
#include "declarations.h"

#include "values.h"

#endif /* PLAIT_H */
