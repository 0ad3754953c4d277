/* Components as the interpreter's short cuts see them. All else about them is in src/lua/components.rs. */

/* The kinds of field that have a short cut. */
enum { FIELD_OTHER, FIELD_BOOL, FIELD_I32, FIELD_F32, FIELD_VEC2, FIELD_VEC3 };

typedef struct {
    size_t offset;
    uint32_t type, read_only;
} Member;

typedef struct {
    void *(*get)(uint64_t entity, void *user);
    void *user;
    /* The Lua table of members by name. A plain field's is a light userdata that points to its Member. */
    const void *members;
} ComponentType;

/* The userdata that a script holds. */
typedef struct {
    const char *mark;
    const ComponentType *type;
    uint64_t entity;
} Component;

/* Room for a field's bytes, which need not be aligned in the engine's struct. */
typedef union {
    float parts[3];
    int32_t i32;
} Field;

/* Its address tells a Component from other userdata. */
static char component_mark;

void plait_lua_new_component(lua_State *L, const ComponentType *type, uint64_t entity) {
    *(Component *)lua_newuserdatauv(L, sizeof(Component), 0) = (Component){&component_mark, type, entity};
}

const Component *plait_lua_to_component(lua_State *L, int index) {
    if (lua_type(L, index) != LUA_TUSERDATA || lua_rawlen(L, index) != sizeof(Component)) return NULL;
    const Component *component = lua_touserdata(L, index);
    return component->mark == &component_mark ? component : NULL;
}
