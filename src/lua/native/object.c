/* The engine's objects and buffers as the fast paths see them. All else about them is in
 * src/lua/boundary/objects.rs. */

/* In src/runtime/api/object.rs. The address and the length are 0 once it is withdrawn. */
typedef struct {
    uint64_t address;
    uint64_t id;
    size_t length;
    bool is_read_only;
} EngineObject;

typedef struct ObjectLayout {
    uint32_t type_id;
    const struct ObjectLayout *base;
    const void *members;
    /* Only for a buffer. */
    FieldLayout element;
} ObjectLayout;

/* The userdata that a script holds. */
typedef struct {
    const char *mark;
    const ObjectLayout *layout;
    /* NULL until Rust has filled it in, and again once the finalizer has run. */
    const EngineObject *object;
} ObjectHandle;

static char object_mark;

static inline bool derives_from(const ObjectLayout *layout, uint32_t type_id) {
    while (layout && layout->type_id != type_id) {
        layout = layout->base;
    }
    return layout != NULL;
}

ObjectHandle *plait_lua_new_object(lua_State *L, const ObjectLayout *layout) {
    ObjectHandle *handle = lua_newuserdatauv(L, sizeof *handle, 0);
    *handle = (ObjectHandle){&object_mark, layout, NULL};
    set_metatable_of_layout(L, layout);
    return handle;
}

/* Gives NULL for any other value. */
ObjectHandle *plait_lua_to_object(lua_State *L, int index) {
    return to_handle(L, index, &object_mark);
}
