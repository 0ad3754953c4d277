/* What the C side of the binding keeps for each Lua state, and shares with Rust.
 *
 * src/lua/ffi/native.rs mirrors these types and numbers. layouts.c lists them for the test that compares the
 * two sides. */
#ifndef PLAIT_STATE_H
#define PLAIT_STATE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"

/* For the few functions where the compiler's own choice costs each call of a script. */
#ifdef __GNUC__
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define SELDOM_CALLED __attribute__((noinline, cold))
#else
#define ALWAYS_INLINE inline
#define NEVER_INLINE
#define SELDOM_CALLED
#endif

/* A limit that a script has run into. No script can catch that: it unwinds to where the engine called in. */
typedef enum { FAULT_NONE, FAULT_TIMEOUT, FAULT_MEMORY } LimitFault;

/* Why a task is yielding to the scheduler. A script's own coroutine.yield leaves it at SUSPENSION_NONE. */
typedef enum { SUSPENSION_NONE, SUSPENSION_PREEMPTED, SUSPENSION_WAIT } Suspension;

/* The runtime's answer to a poll. */
typedef enum { POLL_ANSWER_CONTINUE, POLL_ANSWER_YIELD, POLL_ANSWER_TIMEOUT } PollAnswer;

/* The number of a vec2, a vec3 or a vec4 is also how many parts it has. */
typedef enum { KIND_NONE, KIND_VEC2 = 2, KIND_VEC3, KIND_VEC4, KIND_QUAT } VectorKind;

/* The tables of src/lua/state/registry.rs that the C side uses. Each is under the negative of its number. */
typedef enum {
    TABLE_INSTANCES = 1,
    TABLE_FUNCTIONS,
    TABLE_METHOD_NAMES,
    TABLE_METATABLES_OF_SCRIPTS,
    TABLE_NUMBER_LIMIT,
} RegistryTable;

/* With a thousand names among all instances, one method in thirty is looked for in vain. */
enum { INSTANCE_KEY_BYTES = 4096 };

typedef struct {
    void *(*allocate)(size_t size, size_t alignment, void *user);
    void (*deallocate)(void *block, size_t size, size_t alignment, void *user);
    void *user;
} EngineAllocator;

typedef double (*UnaryMaths)(double);
typedef double (*BinaryMaths)(double, double);

/* The functions whose results differ between C libraries. Those of src/lua/determinism.rs do not. */
typedef struct {
    UnaryMaths sin, cos, tan, asin, acos, sinh, cosh, tanh, exp, log, log2, log10;
    BinaryMaths atan2, pow;
} PortableMaths;

/* How closely the debugger follows. */
typedef enum { TRACING_OFF, TRACING_BREAKPOINTS, TRACING_EVERY_LINE } TracingLevel;

/* A thread's turn at running: for a call of the engine, a task's slice, a coroutine or a finalizer. It lies
 * on the native stack. The main thread may be in several runs at once. */
typedef struct Run {
    struct Run *outer;
    lua_State *thread;
    /* The thread's innermost call that is no part of this run, if it has any. */
    const void *call_below;
    /* The runtime's count of the callbacks that are under way. */
    uint32_t nesting;
    /* Whether an error that leaves it ends as a value for a script. */
    bool catches_errors;
} Run;

/* There is one for each Lua state. It is the allocator's user pointer. */
typedef struct NativeState {
    /* These six point into the runtime's control block, which explains them. Other threads write the alarm
     * and `after_host_call`. While code runs that is to spend no fuel, `fuel` points to a counter that nobody
     * reads. */
    int64_t *fuel;
    volatile uint32_t *alarm;
    volatile uint32_t *instance;
    volatile uint64_t *host_epoch;
    const volatile uintptr_t *stack_floor;
    const volatile uint32_t *after_host_call;

    struct Arena *arena;
    size_t memory_used;
    size_t memory_limit;
    /* While more bytes than this are in use, a block is sampled each time that `until_sample` runs out. */
    size_t sample_above;
    size_t until_sample;
    /* The bytes of the large blocks that have cost no fuel, since the last time that they raised the
     * alarm. */
    size_t unmetered_bytes;
    /* Whether a block that is freed may be a sample. */
    bool has_samples;
    /* Whether the latest sample has yet to learn its line. */
    bool sample_needs_line;
    /* A safepoint sets this as it sends the interpreter on its detour, which is also taken for other
     * reasons. */
    bool is_poll_due;
    /* It never changes. */
    bool is_deterministic;

    /* The thread whose yield would reach the scheduler: a task, or a coroutine that it is resuming. */
    lua_State *suspendable;
    LimitFault fault;
    Suspension suspension;
    /* How many polls have passed since the running task should have yielded and could not. */
    unsigned overdue_polls;
    const void *vector_metatable;
    /* The address of each RegistryTable. */
    const void *tables[TABLE_NUMBER_LIMIT];
    /* By type id, with NULL for those that this runtime has not declared. */
    struct StructLayout *const *structs;
    size_t struct_count;
    const PortableMaths *maths;
    /* What is spent in place of fuel by code that is to spend none. It is too much ever to run out. */
    int64_t uncounted_fuel;

    /* What lies outside the heap: see bundled/open_files.c and bundled/c_modules.c. */
    struct ListedFile *open_files;
    uint64_t last_file_serial;
    bool has_c_modules;

    /* For the debugger and the profiler: see runs.c. This is the innermost run, or NULL. */
    Run *run;
    TracingLevel tracing;
    /* The lines that have a breakpoint in any file, in ascending order. */
    const uint32_t *breakpoint_lines;
    size_t breakpoint_count;
    bool is_profiling;
    /* Whether the poll that is due is that of a function which has only just been called. */
    bool is_poll_of_call;
    /* Whether the debugger has heard already of the next error that is raised. */
    bool is_error_passing;

    /* These are Rust's functions, in src/lua/ffi/hooks.rs. */
    lua_CFunction message_handler;
    /* Takes a light userdata that points to a plait_value, and gives that value. */
    lua_CFunction convert_value;
    /* Takes a method's symbol, and gives its name. */
    lua_CFunction name_of_method;
    PollAnswer (*poll)(struct NativeState *);
    /* Records where `fault` happened. */
    void (*note_fault)(struct NativeState *, lua_State *);
    /* Calls `run` as a callback of its own, and takes note of the error if it returns one. */
    void (*run_finalizer)(struct NativeState *, lua_State *, int (*run)(lua_State *, void *), void *);
    void (*sample_block)(struct NativeState *, const void *block, size_t size);
    void (*forget_block)(struct NativeState *, const void *block);
    void (*locate_sample)(struct NativeState *, lua_State *);
    /* Calls `collect`, and returns whether an allocation of `wanted` more bytes may be tried again. */
    bool (*make_room)(struct NativeState *, lua_State *, void (*collect)(lua_State *), size_t wanted);
    double (*unscaled_time)(struct NativeState *);
    /* The game may stop in these three for any time, and any script may run meanwhile. */
    void (*reach_line)(struct NativeState *, const char *path, int line);
    void (*reach_error)(struct NativeState *, lua_State *);
    void (*reach_fault)(struct NativeState *);
    /* With `is_callers`, the time is not that of the innermost call, which has only just begun. */
    void (*take_sample)(struct NativeState *, bool is_callers);
    void (*mark_collection)(struct NativeState *, bool is_beginning);

    /* Whether some script has had instances with different metatables. */
    bool has_mixed_metatables;
    /* A bit for the hash of each name that any instance has ever had as a key of its own. */
    uint8_t instance_keys[INSTANCE_KEY_BYTES];
} NativeState;

#ifdef PLAIT_BUNDLED
#define plait_state(L) ((NativeState *)G(L)->ud)
#else
static inline NativeState *plait_state(lua_State *L) {
    void *state;
    lua_getallocf(L, &state);
    return state;
}
#endif

#define plait_is_deterministic(L) (plait_state(L)->is_deterministic)

/* Which NaN an operation gives differs between processors. So where a deterministic script could tell them
 * apart, there is only one. */
static inline double plait_plain_nan(lua_State *L, double number) {
    return isnan(number) && plait_is_deterministic(L) ? copysign(NAN, 1) : number;
}

#endif
