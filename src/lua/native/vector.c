/* How vec2, vec3, vec4 and quat are stored.
 *
 * All are immutable, and share one metatable. In the bundled Lua, vec2 and vec3 are values. Otherwise they
 * are userdata, as the other two always are. */

typedef struct {
    float parts[4];
    VectorKind kind;
} Vector;

enum { PART_X, PART_Y, PART_Z, PART_W };

/* Its address is also the key of the vectors' metatable in the registry. */
static const char *const kind_names[] = {"", "", "vec2", "vec3", "vec4", "quat"};

static inline int part_count(VectorKind kind) {
    return kind == KIND_QUAT ? 4 : (int)kind;
}

/* Returns the value's kind and fills `parts`, with zeroes past its size; or returns KIND_NONE. */
static inline VectorKind to_vector(lua_State *L, int index, float parts[4]) {
#ifdef PLAIT_BUNDLED
    const TValue *value = index2value(L, index);
    if (plait_is_vector(value)) {
        plait_unpack_vector(value->value_, value->z_, parts);
        parts[PART_W] = 0;
        return plait_vector_kind(value);
    }
#endif
    if (lua_type(L, index) != LUA_TUSERDATA) return KIND_NONE;
    const bool has_metatable = lua_getmetatable(L, index);
    if (!has_metatable) return KIND_NONE;
    const bool is_ours = lua_topointer(L, -1) == plait_state(L)->vector_metatable;
    lua_pop(L, 1);
    if (!is_ours) return KIND_NONE;

    const Vector *vector = lua_touserdata(L, index);
    memcpy(parts, vector->parts, sizeof vector->parts);
    return vector->kind;
}

/* Reads only as many parts as the kind has. Returns 1, as a Lua function with one result does. */
static inline int push_vector(lua_State *L, VectorKind kind, const float *parts) {
#ifdef PLAIT_BUNDLED
    if (kind <= KIND_VEC3) {
        plait_pack_vector(s2v(L->top.p), kind == KIND_VEC2 ? PLAIT_VVEC2 : PLAIT_VVEC3, parts);
        api_incr_top(L);
        return 1;
    }
#endif
    Vector vector = {{0, 0, 0, 0}, kind};
    memcpy(vector.parts, parts, (size_t)part_count(kind) * sizeof(float));
    Vector *userdata = lua_newuserdatauv(L, sizeof vector, 0);
    *userdata = vector;
    lua_rawgetp(L, LUA_REGISTRYINDEX, kind_names);
    lua_setmetatable(L, -2);
    return 1;
}

/* The name of a value's type, for messages. It lives as long as the value. */
static const char *plait_type_name(lua_State *L, int index) {
    float parts[4];
    const VectorKind kind = to_vector(L, index, parts);
    if (kind) return kind_names[kind];
    if (lua_type(L, index) == LUA_TLIGHTUSERDATA) return "handle";

    const char *name = luaL_typename(L, index);
    if (lua_type(L, index) != LUA_TUSERDATA) return name;
    const int name_type = luaL_getmetafield(L, index, "__name");
    if (name_type == LUA_TSTRING) name = lua_tostring(L, -1);
    if (name_type != LUA_TNIL) lua_pop(L, 1);
    return name;
}

/* The argument at `index`, which must be a vector of the expected kind, or of any if that is KIND_NONE. */
static Vector check_vector(lua_State *L, int index, VectorKind expected) {
    Vector vector = {{0, 0, 0, 0}, KIND_NONE};
    vector.kind = to_vector(L, index, vector.parts);
    if (!vector.kind || (expected && expected != vector.kind)) {
        const char *wanted = expected ? kind_names[expected] : "vector";
        const char *message = lua_pushfstring(L, "%s expected, got %s", wanted, plait_type_name(L, index));
        luaL_argerror(L, index, message);
    }
    return vector;
}

/* Rust calls these three. */

VectorKind plait_lua_to_vector(lua_State *L, int index, float parts[4]) {
    return to_vector(L, index, parts);
}

void plait_lua_push_vector(lua_State *L, VectorKind kind, const float *parts) {
    push_vector(L, kind, parts);
}

const char *plait_lua_type_name(lua_State *L, int index) {
    return plait_type_name(L, index);
}
