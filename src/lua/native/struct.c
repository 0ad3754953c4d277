/* Structs and fixed arrays as the fast paths see them. All else about them is in src/lua/boundary/structs.rs
 * and parts.rs. */

typedef struct StructLayout {
    size_t size;
    /* 0 for an array. */
    uint32_t type_id;
    const void *members;
    /* For a struct the length is 0. */
    FieldLayout element;
    size_t length;
    const void *metatable;
    /* The userdata that is lent, or NULL. The metatable keeps it alive. */
    struct StructHandle *spare;
    /* Where it was lent last: a thread, which may be gone, and an offset in its stack. */
    const lua_State *borrower;
    ptrdiff_t borrowed_slot;
} StructLayout;

/* The userdata that a script holds. */
typedef struct StructHandle {
    const char *mark;
    const StructLayout *layout;
    /* Where it was copied from, if writes must go there too. Only Rust reads more than the first word. */
    size_t origin[2];
    char bytes[];
} StructHandle;

enum { ORIGIN_NONE };

static char struct_mark;

/* Pushes one whose bytes have yet to be written. */
static inline StructHandle *new_struct(lua_State *L, const StructLayout *layout, int user_values) {
    StructHandle *handle = lua_newuserdatauv(L, sizeof *handle + layout->size, user_values);
    handle->mark = &struct_mark;
    handle->layout = layout;
    handle->origin[0] = ORIGIN_NONE;
#ifdef PLAIT_BUNDLED
    /* A finalizer may have run since it was made, and the collector may have marked it meanwhile. */
    Udata *userdata = uvalue(s2v(L->top.p - 1));
    userdata->metatable = (Table *)layout->metatable;
    luaC_objbarrier(L, userdata, userdata->metatable);
#else
    set_metatable_of_layout(L, layout);
#endif
    return handle;
}

static inline StructHandle *push_struct(lua_State *L, const StructLayout *layout, const void *bytes) {
    StructHandle *handle = new_struct(L, layout, 0);
    memcpy(handle->bytes, bytes, layout->size);
    return handle;
}

/* Gives NULL for a type that this runtime has not declared. */
static inline StructLayout *layout_of_struct(const NativeState *state, const plait_value *value) {
    return value->payload[1] < state->struct_count ? state->structs[value->payload[1]] : NULL;
}

#ifdef PLAIT_BUNDLED
static inline Udata *spare_userdata(const StructLayout *layout) {
    return (Udata *)((char *)layout->spare - udatamemoffset(0));
}

/* It is never copied out of the slot that it was lent to. So it is free once that holds something else, or
 * lies no lower than the slot that wants it now. */
static inline bool is_spare_free(lua_State *L, const StructLayout *layout, StkId slot) {
    if (!layout->spare || layout->borrower != L) return false;
    if (layout->borrowed_slot >= savestack(L, slot)) return true;
    const TValue *lent = s2v(restorestack(L, layout->borrowed_slot));
    return !ttisfulluserdata(lent) || uvalue(lent) != spare_userdata(layout);
}

static NEVER_INLINE void push_new_spare(lua_State *L, StructLayout *layout, const void *bytes) {
    enum { SPARE_KEY = 1 };
    StructHandle *spare = push_struct(L, layout, bytes);
    lua_getmetatable(L, -1);
    lua_pushvalue(L, -2);
    lua_rawseti(L, -2, SPARE_KEY);
    lua_pop(L, 1);
    layout->spare = spare;
}

/* Pushes a struct that is on its way to `slot`, and that no code will copy from there. That seldom needs a
 * new userdata. */
static inline void lend_struct(lua_State *L, StructLayout *layout, const void *bytes, StkId slot) {
    const ptrdiff_t offset = savestack(L, slot);
    if (is_spare_free(L, layout, slot)) {
        memcpy(layout->spare->bytes, bytes, layout->size);
        setuvalue(L, s2v(L->top.p), spare_userdata(layout));
        api_incr_top(L);
    } else {
        push_new_spare(L, layout, bytes);
    }
    layout->borrower = L;
    layout->borrowed_slot = offset;
}
#endif

/* Pushes the result of the running C function. */
static inline void push_struct_result(lua_State *L, StructLayout *layout, const void *bytes) {
#ifdef PLAIT_BUNDLED
    if (plait_can_lend_result(L)) {
        lend_struct(L, layout, bytes, L->ci->func.p);
        return;
    }
#endif
    push_struct(L, layout, bytes);
}

/* Rust calls these two. */

StructHandle *plait_lua_new_struct(lua_State *L, const StructLayout *layout, int user_values) {
    return new_struct(L, layout, user_values);
}

/* Gives NULL for any other value. */
StructHandle *plait_lua_to_struct(lua_State *L, int index) {
    return to_handle(L, index, &struct_mark);
}

/* The prelude calls the rest. To it, an array is a struct too. */

/* is_struct(value) */
static int is_struct(lua_State *L) {
    lua_pushboolean(L, plait_lua_to_struct(L, 1) != NULL);
    return 1;
}

/* copy_struct(value): a copy of a struct. Any other value is given back. */
static int copy_struct(lua_State *L) {
    lua_settop(L, 1);
    const StructHandle *original = plait_lua_to_struct(L, 1);
    if (original) push_struct(L, original->layout, original->bytes);
    return 1;
}

/* are_same_structs(a, b): whether they have the same type and the same bytes. */
static int are_same_structs(lua_State *L) {
    const StructHandle *a = plait_lua_to_struct(L, 1);
    const StructHandle *b = plait_lua_to_struct(L, 2);
    lua_pushboolean(L, a && b && a->layout == b->layout && !memcmp(a->bytes, b->bytes, a->layout->size));
    return 1;
}
