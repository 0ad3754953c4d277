/* vec2, vec3, vec4 and quat: how they are stored, made, indexed and printed. All are immutable and share one
 * metatable. In the bundled Lua, vec2 and vec3 are values; otherwise they are userdata, as the other two are.
 */

typedef struct {
    float parts[4];
    int kind;
} Vector;

static const char *const kind_names[] = {"", "", "vec2", "vec3", "vec4", "quat"};

static inline int part_count(int kind) {
    return kind == PLAIT_KIND_QUAT ? 4 : kind;
}

/* Returns the value's kind and fills `parts`, with zeroes past its size; or returns PLAIT_NOT_VECTOR. */
static inline int to_vector(lua_State *L, int index, float parts[4]) {
#ifdef PLAIT_BUNDLED
    const TValue *value = index2value(L, index);
    if (plait_is_vector(value)) {
        plait_unpack_vector(value->value_, value->z_, parts);
        parts[3] = 0;
        return rawtt(value) >> 4;
    }
#endif
    if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) return PLAIT_NOT_VECTOR;
    const int is_ours = lua_topointer(L, -1) == plait_state(L)->vector_metatable;
    lua_pop(L, 1);
    if (!is_ours) return PLAIT_NOT_VECTOR;
    const Vector *vector = lua_touserdata(L, index);
    memcpy(parts, vector->parts, sizeof vector->parts);
    return vector->kind;
}

/* Reads only as many parts as the kind has. Returns 1, as a Lua function with one result does. */
static inline int push_vector(lua_State *L, int kind, const float *parts) {
#ifdef PLAIT_BUNDLED
    if (kind <= PLAIT_KIND_VEC3) {
        plait_pack_vector(s2v(L->top.p), kind == PLAIT_KIND_VEC2 ? PLAIT_VVEC2 : PLAIT_VVEC3, parts);
        api_incr_top(L);
        return 1;
    }
#endif
    Vector vector = {{0, 0, 0, 0}, kind};
    memcpy(vector.parts, parts, (size_t)part_count(kind) * sizeof(float));
    *(Vector *)lua_newuserdatauv(L, sizeof vector, 0) = vector;
    lua_rawgetp(L, LUA_REGISTRYINDEX, kind_names);
    lua_setmetatable(L, -2);
    return 1;
}

/* The name of a value's type, for messages. It lives as long as the value. */
static const char *plait_type_name(lua_State *L, int index) {
    float parts[4];
    const int kind = to_vector(L, index, parts);
    if (kind) return kind_names[kind];
    if (lua_type(L, index) == LUA_TLIGHTUSERDATA) return "handle";
    const char *name = luaL_typename(L, index);
    if (lua_type(L, index) == LUA_TUSERDATA && luaL_getmetafield(L, index, "__name") != LUA_TNIL) {
        if (lua_type(L, -1) == LUA_TSTRING) name = lua_tostring(L, -1);
        lua_pop(L, 1);
    }
    return name;
}

/* Checks for a vector of the given kind, or of any if that is PLAIT_NOT_VECTOR. */
static Vector check_vector(lua_State *L, int index, int kind) {
    Vector vector = {{0, 0, 0, 0}, 0};
    vector.kind = to_vector(L, index, vector.parts);
    if (!vector.kind || (kind && kind != vector.kind))
        luaL_argerror(L, index,
                      lua_pushfstring(L, "%s expected, got %s", kind ? kind_names[kind] : "vector",
                                      plait_type_name(L, index)));
    return vector;
}

/* The __call of the tables vec2, vec3, vec4 and quat, so the table itself comes first. */
static inline int construct(lua_State *L, int kind) {
    float parts[4] = {0, 0, 0, kind == PLAIT_KIND_QUAT};
    const int given = lua_gettop(L) - 1;
    if (given && given != part_count(kind))
        return luaL_error(L, "%s takes %d numbers or none, but got %d", kind_names[kind], part_count(kind),
                          given);
    for (int i = 0; given && i < part_count(kind); i++) {
        if (lua_type(L, i + 2) != LUA_TNUMBER)
            return luaL_error(L, "bad argument #%d to '%s' (number expected, got %s)", i + 1,
                              kind_names[kind], plait_type_name(L, i + 2));
        parts[i] = (float)lua_tonumber(L, i + 2);
    }
    return push_vector(L, kind, parts);
}

static int new_vec2(lua_State *L) {
    return construct(L, PLAIT_KIND_VEC2);
}
static int new_vec3(lua_State *L) {
    return construct(L, PLAIT_KIND_VEC3);
}
static int new_vec4(lua_State *L) {
    return construct(L, PLAIT_KIND_VEC4);
}
static int new_quat(lua_State *L) {
    return construct(L, PLAIT_KIND_QUAT);
}

/* Its upvalues are the tables of methods, by kind. */
static int vector_index(lua_State *L) {
    float parts[4];
    size_t length = 0;
    const int kind = to_vector(L, 1, parts);
    if (!kind) return luaL_error(L, "attempt to index a %s value", plait_type_name(L, 1));
    const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tolstring(L, 2, &length) : "";
    const int axis = length != 1 ? -1 : key[0] == 'w' ? 3 : key[0] <= 'z' ? key[0] - 'x' : -1;
    if (axis >= 0 && axis < part_count(kind)) {
        lua_pushnumber(L, parts[axis]);
        return 1;
    }
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(kind - 1)) != LUA_TNIL) return 1;
    return luaL_error(L, "a %s has no field '%s'", kind_names[kind], luaL_tolstring(L, 2, NULL));
}

static int vector_assign(lua_State *L) {
    const char *name = plait_type_name(L, 1);
    return luaL_error(L, "cannot set '%s': a %s is a value that never changes, so assign a whole new one",
                      luaL_tolstring(L, 2, NULL), name);
}

static int vector_equal(lua_State *L) {
    float a[4], b[4];
    const int kind = to_vector(L, 1, a);
    lua_pushboolean(L, kind && kind == to_vector(L, 2, b) && a[0] == b[0] && a[1] == b[1] && a[2] == b[2] &&
                           a[3] == b[3]);
    return 1;
}

static int vector_text(lua_State *L) {
    float parts[4];
    const int kind = to_vector(L, 1, parts);
    if (!kind) {
        lua_pushfstring(L, "handle: %I", (lua_Integer)(intptr_t)lua_touserdata(L, 1));
        return 1;
    }
    lua_pushstring(L, kind_names[kind]);
    for (int i = 0; i < part_count(kind); i++) {
        char number[32];
        l_sprintf(number, sizeof number, "%.7g", (double)parts[i]);
        lua_pushfstring(L, i ? ", %s" : "(%s", number);
    }
    lua_pushliteral(L, ")");
    lua_concat(L, part_count(kind) + 2);
    return 1;
}

int plait_lua_to_vector(lua_State *L, int index, float parts[4]) {
    return to_vector(L, index, parts);
}
void plait_lua_push_vector(lua_State *L, int kind, const float *parts) {
    push_vector(L, kind, parts);
}
const char *plait_lua_type_name(lua_State *L, int index) {
    return plait_type_name(L, index);
}
