/* The bundled Lua and Plait's binding as one unit, so that the compiler inlines across them and Lua's inner
 * functions have no symbols. The Lua files named here are patched copies: see build/lua/patches/. */
#define PLAIT_BUNDLED
#define LUA_CORE
#define LUA_LIB
#define LUA_COMPAT_5_3
#define ltable_c
#define lvm_c
#if !defined(_WIN32)
#define _GNU_SOURCE
#define LUA_USE_POSIX
#define LUA_USE_DLOPEN
#endif

#include "lprefix.h"
#include "renames.h"

/* Lua's inner functions and data are static in this unit. */
#include "luaconf.h"
#undef LUAI_FUNC
#undef LUAI_DDEC
#undef LUAI_DDEF
#define LUAI_FUNC static
#define LUAI_DDEC(declaration)
#define LUAI_DDEF static

#if defined(__MINGW64__) && defined(__x86_64__)
/* The C library's longjmp unwinds through each frame there, Rust's among them, and is slow. */
typedef void *PlaitJump[5];
#define luai_jmpbuf PlaitJump
#define LUAI_THROW(L, jump) __builtin_longjmp((jump)->b, 1)
#define LUAI_TRY(L, jump, action)                                                                            \
    if (__builtin_setjmp((jump)->b) == 0) {                                                                  \
        action                                                                                               \
    }
#endif

/* table.sort would take its pivots from the clock, so that it compared a different number of times, and spent
 * different fuel, in each run. The time limit covers the inputs that randomness is meant to guard against. */
#define l_randomizePivot() (~0u)

#if defined(__GNUC__) && !defined(__clang__)
/* A value's z is copied whether or not it is a vec3. */
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include "no_locale.h"
#include "patched.h"

/* Each file comes after those whose data it uses. */
#include "lzio.c"
#include "lctype.c"
#include "lopcodes.c"
#include "lmem.c"
#include "lundump.c"
#include "ldump.c"
#include "lstate.c"
#include "lgc.c"
#include "llex.c"
#include "lcode.c"
#include "lparser.c"
#include "ldebug.c"
#include "lfunc.c"
#include "lobject.c"
#include "ltm.c"
#include "lstring.c"
#include "ltable.c"
#include "ldo.c"
#include "lvm.c"
#include "lapi.c"

#include "lauxlib.c"
#include "lbaselib.c"
#include "lcorolib.c"
#include "ldblib.c"
#include "linit.c"
#include "liolib.c"
#include "lmathlib.c"
#include "loadlib.c"
#include "loslib.c"
#include "lstrlib.c"
#include "ltablib.c"
#include "lutf8lib.c"

#include "ordered_tables.c"
#include "ordered_loops.c"
#include "clocks.c"
#include "open_files.c"

#include "binding.c"

#include "safepoints.c"
#include "finalizers.c"
#include "memory.c"
#include "in_place.c"
#include "bytecode.c"
#include "c_modules.c"
#include "tracing.c"

#include "raw_values.c"
#include "raw_functions.c"
#include "registers.c"
#include "reading_threads.c"
#include "building_threads.c"
