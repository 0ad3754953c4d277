/* What the patches in build/lua/patches/ call, in the order of the patches. The functions that are only
 * declared here need more of Lua's internals, so they come after its files. */
#include <time.h>

#include "lstate.h"
#include "portable_maths.h"
#include "state.h"

/* --- Safepoints: safepoints.c --- */

static void plait_poll_in_interpreter(lua_State *L, const Instruction *pc);
static void plait_poll_in_library(lua_State *L);

/* A bit of `callstatus` that Lua does not use: the call was preempted while its thread had a debug hook. */
#define PLAIT_CIST_PREEMPTED (1 << 14)

/* Spends fuel, and returns whether a poll is due: the ration is used up, or the alarm is raised. */
static inline bool plait_spend_and_test(int64_t *fuel, const volatile uint32_t *alarm, int64_t amount) {
#if defined(__x86_64__) && defined(__GCC_ASM_FLAG_OUTPUTS__)
    /* The same as below in four instructions, where GCC takes eight. They are in every loop and every
     * call. */
    bool is_used_up;
    __asm__("subq %2, %0" : "+m"(*fuel), "=@ccs"(is_used_up) : "er"(amount));
    if (l_unlikely(is_used_up)) return true;
    bool is_raised;
    __asm__ volatile("cmpl $0, %1" : "=@ccnz"(is_raised) : "m"(*alarm));
    return is_raised;
#else
    *fuel -= amount;
    return *fuel < 0 || *alarm;
#endif
}

/* For luaV_execute alone, whose variables `fuel`, `alarm` and `trap` it uses. Setting `trap` makes the
 * interpreter call luaG_traceexec before its next instruction. */
#define plait_safepoint()                                                                                    \
    do {                                                                                                     \
        const bool is_due = plait_spend_and_test(fuel, alarm, 1);                                            \
        if (l_unlikely(is_due)) {                                                                            \
            plait_state(L)->is_poll_due = true;                                                              \
            trap = 1;                                                                                        \
        }                                                                                                    \
    } while (0)

/* luaV_execute starts with the safepoint of a call. Going on with a function that was suspended is no call,
 * and how often that happens depends on where slices end. So it gets that fuel back beforehand. */
static inline void plait_refund_reentry(lua_State *L) {
    *plait_state(L)->fuel += 1;
}

/* Spends fuel inside a library function, which cannot yield. */
static inline void plait_spend_fuel(lua_State *L, size_t amount) {
    NativeState *state = plait_state(L);
    const bool is_due = plait_spend_and_test(state->fuel, state->alarm, (int64_t)amount);
    if (l_unlikely(is_due)) plait_poll_in_library(L);
}

/* How much of the quickest work in the string library one unit of fuel pays for. */
enum { PLAIT_REPETITIONS_PER_FUEL = 4, PLAIT_COMPARED_BYTES_PER_FUEL = 256 };

/* --- Faults: ../limits.c, safepoints.c and finalizers.c --- */

static void plait_set_fault(lua_State *L, LimitFault fault);
static l_noret plait_raise_stack_overflow(lua_State *L);
static int plait_finalize(lua_State *L, void (*call)(lua_State *, void *), const TValue *object);

static inline void plait_check_stack(lua_State *L) {
    char on_the_stack;
    if (l_unlikely((uintptr_t)&on_the_stack < *plait_state(L)->stack_floor)) plait_raise_stack_overflow(L);
}

/* --- The memory limit: memory.c --- */

static bool plait_make_room(lua_State *L, size_t old_size, size_t size);
static void *plait_allocate_past_limit(lua_State *L, void *block, size_t old_size, size_t size);

/* An object has been allocated, so the calls on the stack are in order and can be read. */
static inline void plait_locate_sample(lua_State *L) {
    NativeState *state = plait_state(L);
    if (l_unlikely(state->sample_needs_line)) state->locate_sample(state, L);
}

/* --- vec2 and vec3 as values: ../vector.c and in_place.c --- */

static const char *plait_type_name(lua_State *L, int index);
static inline bool plait_vector_arithmetic(const TValue *left, const TValue *right, TValue *result,
                                           TMS event);

/* The variant of the tag is the vector's kind. The two tags differ in one bit, so one comparison finds
 * both. */
#define PLAIT_VVEC2 makevariant(LUA_TLIGHTUSERDATA, KIND_VEC2)
#define PLAIT_VVEC3 makevariant(LUA_TLIGHTUSERDATA, KIND_VEC3)
#define plait_is_vector(value) ((rawtt(value) | (PLAIT_VVEC2 ^ PLAIT_VVEC3)) == PLAIT_VVEC3)

static inline VectorKind plait_vector_kind(const TValue *vector) {
    enum { VARIANT_SHIFT = 4 };
    return (VectorKind)(rawtt(vector) >> VARIANT_SHIFT);
}

static inline void plait_unpack_vector(Value xy, unsigned z, float parts[3]) {
    memcpy(parts, &xy, 2 * sizeof(float));
    memcpy(parts + 2, &z, sizeof(float));
}

/* A vec2 reads only two parts, and its z is zero. */
static inline void plait_pack_vector(TValue *value, lu_byte tag, const float *parts) {
    memcpy(&value->value_, parts, 2 * sizeof(float));
    if (tag == PLAIT_VVEC3) {
        memcpy(&value->z_, parts + 2, sizeof(float));
    } else {
        value->z_ = 0;
    }
    settt_(value, tag);
}

/* Equal bits count as equal too, so that a key which holds a NaN can be found again. */
static inline bool plait_same_vector(const TValue *vector, Value xy, unsigned z) {
    if (vector->value_.i == xy.i && vector->z_ == z) return true;

    float a[3];
    float b[3];
    plait_unpack_vector(vector->value_, vector->z_, a);
    plait_unpack_vector(xy, z, b);
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

static inline unsigned plait_hash_vector(const TValue *vector) {
    const uint32_t golden_ratio = 0x9e3779b1u;
    uint32_t bits[3];
    memcpy(bits, &vector->value_, 2 * sizeof(float));
    bits[2] = vector->z_;

    uint32_t hash = 0;
    for (int i = 0; i < 3; i++) {
        /* -0 equals 0, so it must hash as 0 does. The shift drops the sign. */
        const bool is_zero = bits[i] << 1 == 0;
        hash = (hash ^ (is_zero ? 0 : bits[i])) * golden_ratio;
        hash ^= hash >> 15;
    }
    return hash;
}

/* --- Fields in place: in_place.c --- */

static inline bool plait_read_in_place(const TValue *object, const TValue *key, StkId result);
static inline bool plait_write_in_place(const TValue *object, const TValue *key, const TValue *value);

/* --- The pace of a sweep --- */

/* At Plait's pace this frees about two and a half bytes for each that is allocated, however large the objects
 * are. */
static inline int plait_sweep_work(int object_count, l_mem bytes_freed) {
    enum { WORK_PER_OBJECT = 3, BYTES_PER_WORK = 8, MOST_WORK = 1 << 24 };
    const l_mem by_bytes = bytes_freed / BYTES_PER_WORK;
    const int by_objects = object_count * WORK_PER_OBJECT;
    if (by_bytes > MOST_WORK) return MOST_WORK;
    return by_bytes > by_objects ? (int)by_bytes : by_objects;
}

/* --- C modules: c_modules.c --- */

static const char *plait_prepare_for_c_module(lua_State *L);

/* --- The fuel for making an object --- */

enum { PLAIT_OBJECT_FUEL = 8 };

/* --- The keys of instances: ../methods.c --- */

/* A bit of a table's `flags` that Lua does not use. */
#define PLAIT_IS_INSTANCE (1 << 6)
_Static_assert(!(PLAIT_IS_INSTANCE & (maskflags | BITRAS)), "Lua has taken the bit");

static inline unsigned plait_bit_of_key(const TString *key) {
    return key->hash % (INSTANCE_KEY_BYTES * CHAR_BIT);
}

static inline void plait_note_new_key(lua_State *L, const Table *table, const TValue *key) {
    if (l_likely(!(table->flags & PLAIT_IS_INSTANCE)) || !ttisshrstring(key)) return;
    const unsigned bit = plait_bit_of_key(tsvalue(key));
    plait_state(L)->instance_keys[bit / CHAR_BIT] |= (uint8_t)(1 << bit % CHAR_BIT);
}

static inline void plait_note_new_metatable(lua_State *L, const Table *table, const Table *metatable) {
    if ((table->flags & PLAIT_IS_INSTANCE) && table->metatable != metatable) {
        plait_state(L)->has_mixed_metatables = true;
    }
}

/* --- Lendable locals: bytecode.c --- */

static inline bool plait_can_lend_parameter(const TValue *function, size_t position);
static inline bool plait_can_lend_result(lua_State *L);

/* --- Ordered tables: ordered_tables.c and ordered_loops.c --- */

static inline size_t plait_hash_part_bytes(lua_State *L, size_t node_count);
static void plait_reserve_in_order(lua_State *L, Table *table, unsigned array_size, unsigned hash_size);
static void plait_add_in_order(lua_State *L, Table *table, const TValue *key, const TValue *value);
static inline bool plait_is_removed_key(lua_State *L, const Table *table, const TValue *slot);
static void plait_add_again(lua_State *L, Table *table, const TValue *key, const TValue *slot,
                            const TValue *value);
static inline lua_Unsigned plait_table_length(lua_State *L, Table *table);
static int plait_next_in_order(lua_State *L, const Table *table, StkId key);
static inline TValue *plait_cursor_of_caller(lua_State *L);
static inline int plait_step_loop(lua_State *L, TValue *slot);

/* --- The hidden machine: clocks.c --- */

#define PLAIT_NO_ADDRESS "0x00000000"

static double plait_game_clock(lua_State *L);
static time_t plait_time(lua_State *L);
static time_t plait_utc_time(struct tm *date);

/* --- Outside the heap: open_files.c --- */

static void *plait_new_stream(lua_State *L);
static FILE *plait_note_file(lua_State *L, luaL_Stream *stream, FILE *file, bool is_pipe);
static bool plait_is_closed(lua_State *L, const luaL_Stream *stream);
static void plait_forget_file(lua_State *L, const luaL_Stream *stream);

/* --- The debugger and the profiler: ../runs.c and tracing.c --- */

/* A bit of a thread's `hookmask` that Lua does not use. */
#define PLAIT_MASK_TRACED (1 << 7)

static bool plait_trace(lua_State *L, const Instruction *next);
static inline void plait_report_error(lua_State *L);
static inline void plait_report_fault(lua_State *L);
static SELDOM_CALLED void plait_sample_if_due(lua_State *L);
static inline bool plait_begin_collection(lua_State *L);
static inline void plait_end_collection(lua_State *L, bool is_zone);

/* A function has just been called, and the interpreter is taking its detour. */
static inline void plait_note_call(lua_State *L) {
    plait_state(L)->is_poll_of_call = plait_state(L)->is_poll_due;
}

/* The interpreter hands a call's `trap` on to its caller, which may be traced though the call was not. */
static inline void plait_keep_tracing(CallInfo *returning) {
    if (isLua(returning)) returning->u.l.trap = 1;
}
