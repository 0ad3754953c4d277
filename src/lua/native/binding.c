/* The C side of Plait's binding: what must be fast, and what must yield or raise from inside Lua.
 *
 * It is compiled as one unit, in which each file may use those before it. It needs only Lua's public API, and
 * has fast paths through Lua's internals where PLAIT_BUNDLED is defined. */
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "plait.h"
#include "portable_maths.h"
#include "state.h"

_Static_assert(LUA_VERSION_NUM == 504, "Plait needs Lua 5.4");
_Static_assert(sizeof(lua_Integer) == 8 && sizeof(lua_Number) == 8, "Plait needs Lua's default number types");
_Static_assert(sizeof(void *) == 8, "a handle is a light userdata, and has 64 bits");

#include "arena.c"
#include "heap_copies.c"
#include "runs.c"
#include "limits.c"
#include "base_library.c"
#include "require.c"
#include "operations.c"
#include "coroutine.c"
#include "tasks.c"
#include "vector.c"
#include "vector_math.c"
#include "vector_library.c"
#include "handles.c"
#include "component.c"
#include "struct.c"
#include "object.c"
#include "query.c"
#include "values.c"
#include "host.c"
#include "hashes.c"
#include "functions.c"
#include "copies.c"
#include "tables.c"
#include "methods.c"
#include "calls.c"
#include "frames.c"
#include "inspection.c"
#include "layouts.c"
