/* Components as the fast paths see them. All else about them is in src/lua/boundary/components.rs. */

/* A plain field, which is read and written in the engine's struct. */
typedef struct {
    size_t offset;
    uint32_t type; /* a plait_field_type */
    bool is_read_only;
} FieldLayout;

typedef struct {
    /* The engine's function that finds an entity's struct, or gives NULL. */
    void *(*locate)(plait_entity entity, void *user);
    void *user;
    /* The Lua table of members by name. A plain field's is a light userdata that points to its
     * FieldLayout. */
    const void *members;
} ComponentLayout;

/* The userdata that a script holds. */
typedef struct {
    const char *mark;
    const ComponentLayout *layout;
    plait_entity entity;
} ComponentHandle;

/* Its address tells a ComponentHandle from other userdata. */
static char component_mark;

static inline char *locate_component(const ComponentHandle *component) {
    return component->layout->locate(component->entity, component->layout->user);
}

void plait_lua_new_component(lua_State *L, const ComponentLayout *layout, plait_entity entity) {
    ComponentHandle *component = lua_newuserdatauv(L, sizeof *component, 0);
    *component = (ComponentHandle){&component_mark, layout, entity};
}

/* Gives NULL for any other value. */
const ComponentHandle *plait_lua_to_component(lua_State *L, int index) {
    if (lua_type(L, index) != LUA_TUSERDATA || lua_rawlen(L, index) != sizeof(ComponentHandle)) return NULL;
    const ComponentHandle *component = lua_touserdata(L, index);
    return component->mark == &component_mark ? component : NULL;
}
