/* What the edits of build/lua/patches.rs call. The functions are in patched.c, or in the binding. */
#include "lstate.h"
#include "state.h"

static void plait_interrupt(lua_State *L, const Instruction *pc);
static void plait_refuel(lua_State *L);
static void plait_set_fault(lua_State *L, int fault);
static l_noret plait_overflow(lua_State *L);
static int plait_finalize(lua_State *L, void (*call)(lua_State *, void *), const TValue *object);
static int plait_make_room(lua_State *L, size_t wanted);
static void *plait_overdraw(lua_State *L, void *block, size_t old_size, size_t size);
static const char *plait_refuse_c_modules(void);
static const char *plait_type_name(lua_State *L, int index);
static inline int plait_vector_arithmetic(const TValue *a, const TValue *b, TValue *result, TMS event);
static inline int plait_read_in_place(lua_State *L, const TValue *object, const TValue *key, StkId result);
static inline int plait_write_in_place(lua_State *L, const TValue *object, const TValue *key,
                                       const TValue *value);

/* Inside the interpreter's loop. */
#define plait_spend()                                                                                        \
    if (l_unlikely(--*fuel < 0 || *alarm)) trap = 1

/* Inside a library function, which cannot yield. */
static inline void plait_work(lua_State *L, size_t amount) {
    PlaitState *state = plait_state(L);
    *state->fuel -= (int64_t)amount;
    if (l_unlikely(*state->fuel < 0 || *state->alarm)) plait_refuel(L);
}

static inline void plait_check_stack(lua_State *L) {
    char here;
    if (l_unlikely((uintptr_t)&here < *plait_state(L)->stack_floor)) plait_overflow(L);
}

/* An object has been allocated, so the calls on the stack are in order and can be read. */
static inline void plait_allocated(lua_State *L) {
    PlaitState *state = plait_state(L);
    if (l_unlikely(state->wants_place)) state->place_sample(state, L);
}

/* At Plait's pace, this frees about two and a half bytes for each that is allocated, whatever the objects'
 * size. */
static inline int plait_sweep_work(int objects, l_mem freed) {
    enum { PER_OBJECT = 3, BYTES_PER_UNIT = 8, MOST = 1 << 24 };
    const l_mem work = freed / BYTES_PER_UNIT;
    return work > MOST ? MOST : work > objects * PER_OBJECT ? (int)work : objects * PER_OBJECT;
}

#define PLAIT_VVEC2 makevariant(LUA_TLIGHTUSERDATA, 2)
#define PLAIT_VVEC3 makevariant(LUA_TLIGHTUSERDATA, 3)
#define plait_is_vector(o) ((rawtt(o) | 0x10) == PLAIT_VVEC3)

static inline void plait_unpack_vector(Value xy, unsigned z, float out[3]) {
    memcpy(out, &xy, 2 * sizeof(float));
    memcpy(out + 2, &z, sizeof(float));
}

static inline void plait_pack_vector(TValue *value, lu_byte tag, const float in[3]) {
    memcpy(&value->value_, in, 2 * sizeof(float));
    if (tag == PLAIT_VVEC3)
        memcpy(&value->z_, in + 2, sizeof(float));
    else
        value->z_ = 0;
    settt_(value, tag);
}

/* Equal bits count as equal too, so that a key which holds a NaN can be found again. */
static inline int plait_same_vector(const TValue *vector, Value xy, unsigned z) {
    float a[3], b[3];
    plait_unpack_vector(vector->value_, vector->z_, a);
    plait_unpack_vector(xy, z, b);
    return (vector->value_.i == xy.i && vector->z_ == z) || (a[0] == b[0] && a[1] == b[1] && a[2] == b[2]);
}

static inline unsigned plait_hash_vector(const TValue *vector) {
    uint32_t bits[3], hash = 0;
    memcpy(bits, &vector->value_, 2 * sizeof(float));
    bits[2] = vector->z_;
    for (int i = 0; i < 3; i++) {
        hash = (hash ^ (bits[i] << 1 ? bits[i] : 0)) * 0x9e3779b1u; /* -0 is 0 */
        hash ^= hash >> 15;
    }
    return hash;
}
