/* What the C side of the binding shares with Rust. src/lua/native.rs mirrors these types. */
#ifndef PLAIT_STATE_H
#define PLAIT_STATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"

/* A fault that no script can catch: it unwinds to where the engine called in. */
enum { PLAIT_FAULT_NONE, PLAIT_FAULT_TIMEOUT, PLAIT_FAULT_MEMORY };
/* Why a task is yielding to the scheduler, as opposed to a script's own coroutine.yield. */
enum { PLAIT_SUSPEND_NONE, PLAIT_SUSPEND_PREEMPTED, PLAIT_SUSPEND_WAIT };
enum { PLAIT_POLL_CONTINUE, PLAIT_POLL_YIELD, PLAIT_POLL_TIMEOUT };
enum { PLAIT_NOT_VECTOR, PLAIT_KIND_VEC2 = 2, PLAIT_KIND_VEC3, PLAIT_KIND_VEC4, PLAIT_KIND_QUAT };

/* One for each Lua state; it is the allocator's user pointer. */
typedef struct PlaitState {
    /* These point into the runtime's control block. The watchdog's thread writes the alarm. */
    int64_t *fuel;
    volatile uint32_t *alarm;
    volatile uint32_t *instance;
    volatile uint64_t *host_calls;
    const volatile uintptr_t *stack_floor;

    size_t memory_used, memory_limit;
    /* While more than `sample_above` bytes are in use, a block is sampled each time `until_sample` runs out.
     */
    size_t sample_above, until_sample;
    /* Whether a block that is freed may be a sample, and whether the latest sample has yet to learn its line.
     */
    bool has_samples, wants_place;
    /* The thread whose yield would reach the scheduler: a task, or a coroutine that it is resuming. */
    lua_State *suspendable;
    int fault, suspension;
    /* How many polls have passed since the running task should have yielded and could not. */
    unsigned overdue;
    const void *vector_metatable;

    lua_CFunction message_handler;
    int (*poll)(struct PlaitState *);
    /* Records where `fault` happened. */
    void (*note_fault)(struct PlaitState *, lua_State *);
    /* Calls `run` as a callback of its own, and takes note of the error if it returns one. */
    void (*run_finalizer)(struct PlaitState *, lua_State *, int (*run)(lua_State *, void *), void *);
    void (*sample_block)(struct PlaitState *, const void *block, size_t size);
    void (*forget_block)(struct PlaitState *, const void *block);
    void (*place_sample)(struct PlaitState *, lua_State *);
    /* Calls `collect`, and returns whether an allocation of `wanted` more bytes may be tried again. */
    bool (*make_room)(struct PlaitState *, lua_State *, void (*collect)(lua_State *), size_t wanted);
} PlaitState;

#ifdef PLAIT_BUNDLED
#define plait_state(L) ((PlaitState *)G(L)->ud)
#else
static inline PlaitState *plait_state(lua_State *L) {
    void *state;
    lua_getallocf(L, &state);
    return state;
}
#endif

#endif
