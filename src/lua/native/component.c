/* Components as the fast paths see them. All else about them is in src/lua/boundary/components.rs. */

typedef struct {
    /* The engine's function that finds an entity's struct, or gives NULL. */
    void *(*locate)(plait_entity entity, void *user);
    void *user;
    /* See handles.c. */
    const void *members;
    /* How many handles queries keep, and how many of those were still good when they were last checked. */
    size_t kept_count;
    size_t checked_count;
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
    set_metatable_of_layout(L, layout);
}

/* Gives NULL for any other value. */
const ComponentHandle *plait_lua_to_component(lua_State *L, int index) {
    return to_handle(L, index, &component_mark);
}
