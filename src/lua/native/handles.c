/* What the userdata for components, structs, objects and queries have in common.
 *
 * Each begins with a mark, which is the address of a variable that stands for its kind. Most go on with a
 * pointer to their layout, under which the registry has their metatable. A layout's `members` is the Lua
 * table of src/lua/boundary/members.rs, in which a field is a light userdata that points to its FieldLayout.
 */

/* A field, or the elements of an array or a buffer. */
typedef struct {
    /* For elements, the distance from one to the next. */
    size_t offset;
    /* A plait_field_type, or some other number for what has no fast path. */
    uint32_t type;
    bool is_read_only;
} FieldLayout;

/* What a script is about to do with a table that it has just read: assign to a part of it, change it in
 * another way, or neither. */
typedef enum { USE_UNKNOWN, USE_OTHER, USE_ASSIGNED_TO, USE_CHANGED_OTHERWISE } ResultUse;

#ifdef PLAIT_BUNDLED
bool plait_lua_is_result_assigned_to(lua_State *L);
#else
/* A stock Lua does not show its code. The bundled one's versions are in bundled/bytecode.c. */
bool plait_lua_is_result_assigned_to(lua_State *L) {
    (void)L;
    return false;
}

ResultUse plait_lua_use_of_result(lua_State *L) {
    (void)L;
    return USE_UNKNOWN;
}
#endif

enum { SMALLEST_HANDLE = 3 * sizeof(void *) };
_Static_assert(sizeof(Vector) < SMALLEST_HANDLE, "a script could forge a mark from a vector's parts");

static inline const char *mark_of(const void *handle) {
    return *(const char *const *)handle;
}

#ifdef PLAIT_BUNDLED
/* The memory of a userdata that is large enough to have a mark, or else NULL. */
static inline void *possible_handle(const TValue *value) {
    if (!ttisfulluserdata(value) || uvalue(value)->len < SMALLEST_HANDLE) return NULL;
    return getudatamem(uvalue(value));
}
#endif

/* Gives NULL for a value that does not have this mark. */
static inline void *to_handle(lua_State *L, int index, const char *mark) {
#ifdef PLAIT_BUNDLED
    void *handle = possible_handle(index2value(L, index));
#else
    const bool is_possible = lua_type(L, index) == LUA_TUSERDATA && lua_rawlen(L, index) >= SMALLEST_HANDLE;
    void *handle = is_possible ? lua_touserdata(L, index) : NULL;
#endif
    return handle && mark_of(handle) == mark ? handle : NULL;
}

/* For the userdata on top. */
static void set_metatable_of_layout(lua_State *L, const void *layout) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, layout);
    lua_setmetatable(L, -2);
}
