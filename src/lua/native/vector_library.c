/* vec2, vec3, vec4 and quat as scripts see them: their constructors, their metatable and their tables. */

/* The __call of the tables vec2, vec3, vec4 and quat, so the table itself is the first argument. */
static inline int construct(lua_State *L, VectorKind kind) {
    float parts[4] = {0, 0, 0, kind == KIND_QUAT ? 1 : 0};
    const int given = lua_gettop(L) - 1;
    if (given == 0) return push_vector(L, kind, parts);
    if (given != part_count(kind)) {
        return luaL_error(L, "%s takes %d numbers or none, but got %d", kind_names[kind], part_count(kind),
                          given);
    }

    for (int i = 0; i < part_count(kind); i++) {
        const int index = i + 2;
        if (lua_type(L, index) != LUA_TNUMBER) {
            return luaL_error(L, "bad argument #%d to '%s' (number expected, got %s)", i + 1,
                              kind_names[kind], plait_type_name(L, index));
        }
        parts[i] = (float)lua_tonumber(L, index);
    }
    return push_vector(L, kind, parts);
}

static int new_vec2(lua_State *L) {
    return construct(L, KIND_VEC2);
}

static int new_vec3(lua_State *L) {
    return construct(L, KIND_VEC3);
}

static int new_vec4(lua_State *L) {
    return construct(L, KIND_VEC4);
}

static int new_quat(lua_State *L) {
    return construct(L, KIND_QUAT);
}

/* The part that the key at `index` names, or -1. */
static int part_named(lua_State *L, int index) {
    if (lua_type(L, index) != LUA_TSTRING) return -1;
    size_t length;
    const char *key = lua_tolstring(L, index, &length);
    if (length != 1) return -1;
    if (key[0] == 'w') return PART_W;
    return key[0] >= 'x' && key[0] <= 'z' ? key[0] - 'x' : -1;
}

/* Its upvalues are the tables vec2, vec3, vec4 and quat, which hold the methods. */
static int vector_index(lua_State *L) {
    float parts[4];
    const VectorKind kind = to_vector(L, 1, parts);
    if (!kind) return luaL_error(L, "attempt to index a %s value", plait_type_name(L, 1));

    const int part = part_named(L, 2);
    if (part >= 0 && part < part_count(kind)) return push_number(L, parts[part]);

    lua_pushvalue(L, 2);
    const int method_type = lua_rawget(L, lua_upvalueindex((int)kind - KIND_VEC2 + 1));
    if (method_type != LUA_TNIL) return 1;
    const char *key = luaL_tolstring(L, 2, NULL);
    return luaL_error(L, "a %s has no field '%s'", kind_names[kind], key);
}

static int vector_assign(lua_State *L) {
    const char *name = plait_type_name(L, 1);
    const char *key = luaL_tolstring(L, 2, NULL);
    return luaL_error(L, "cannot set '%s': a %s is a value that never changes, so assign a whole new one",
                      key, name);
}

static int vector_equal(lua_State *L) {
    float a[4];
    float b[4];
    const VectorKind kind_of_a = to_vector(L, 1, a);
    const VectorKind kind_of_b = to_vector(L, 2, b);

    bool are_equal = kind_of_a != KIND_NONE && kind_of_a == kind_of_b;
    for (int i = PART_X; are_equal && i <= PART_W; i++) {
        are_equal = a[i] == b[i];
    }
    lua_pushboolean(L, are_equal);
    return 1;
}

/* In the bundled Lua handles share this metatable, since they are light userdata too. */
static int vector_to_string(lua_State *L) {
    float parts[4];
    const VectorKind kind = to_vector(L, 1, parts);
    if (!kind) {
        lua_pushfstring(L, "handle: %I", (lua_Integer)(intptr_t)lua_touserdata(L, 1));
        return 1;
    }

    lua_pushstring(L, kind_names[kind]);
    for (int i = 0; i < part_count(kind); i++) {
        char number[32];
        l_sprintf(number, sizeof number, "%.7g", plait_plain_nan(L, parts[i]));
        lua_pushfstring(L, i == 0 ? "(%s" : ", %s", number);
    }
    lua_pushliteral(L, ")");
    lua_concat(L, part_count(kind) + 2);
    return 1;
}

static const luaL_Reg vector_metamethods[] = {
    {"__newindex", vector_assign}, {"__eq", vector_equal},   {"__tostring", vector_to_string},
    {"__unm", vector_negate},      {"__add", vector_add},    {"__sub", vector_subtract},
    {"__mul", vector_multiply},    {"__div", vector_divide}, {NULL, NULL},
};

static const luaL_Reg methods_of_all_kinds[] = {
    {"length", vector_length},         {"length_squared", vector_length_squared},
    {"normalized", vector_normalized}, {"dot", vector_dot},
    {"unpack", vector_unpack},         {NULL, NULL},
};

static const luaL_Reg methods_of_vectors[] = {
    {"distance", vector_distance},
    {"lerp", vector_lerp},
    {"move_towards", vector_move_towards},
    {"reflect", vector_reflect},
    {"angle", vector_angle},
    {"min", vector_min},
    {"max", vector_max},
    {"clamp", vector_clamp},
    {"clamp_length", vector_clamp_length},
    {NULL, NULL},
};

static const luaL_Reg methods_of_vec2[] = {{"rotated", vec2_rotated}, {NULL, NULL}};
static const luaL_Reg methods_of_vec3[] = {{"cross", vec3_cross}, {"xy", vec3_xy}, {NULL, NULL}};
static const luaL_Reg methods_of_vec4[] = {{"xyz", vec4_xyz}, {NULL, NULL}};

static const luaL_Reg methods_of_quat[] = {
    {"axis_angle", quat_axis_angle}, {"from_to", quat_from_to}, {"from_euler", quat_from_euler},
    {"inverse", quat_inverse},       {"slerp", quat_slerp},     {NULL, NULL},
};

static void set_constant(lua_State *L, const char *name, Vector value) {
    push_result(L, value);
    lua_setfield(L, -2, name);
}

static void set_unit_vectors(lua_State *L, VectorKind kind) {
    static const char *const names[] = {"unit_x", "unit_y", "unit_z", "unit_w"};
    for (int i = 0; i < part_count(kind); i++) {
        Vector unit = {{0, 0, 0, 0}, kind};
        unit.parts[i] = 1;
        set_constant(L, names[i], unit);
    }
}

/* Makes the global table of one kind, and leaves it on the stack. */
static void open_vector_kind(lua_State *L, VectorKind kind, lua_CFunction constructor) {
    lua_newtable(L);
    luaL_setfuncs(L, methods_of_all_kinds, 0);
    if (kind == KIND_QUAT) {
        luaL_setfuncs(L, methods_of_quat, 0);
        set_constant(L, "identity", (Vector){{0, 0, 0, 1}, kind});
    } else {
        luaL_setfuncs(L, methods_of_vectors, 0);
        if (kind == KIND_VEC2) luaL_setfuncs(L, methods_of_vec2, 0);
        if (kind == KIND_VEC3) luaL_setfuncs(L, methods_of_vec3, 0);
        if (kind == KIND_VEC4) luaL_setfuncs(L, methods_of_vec4, 0);
        set_unit_vectors(L, kind);
        set_constant(L, "zero", (Vector){{0, 0, 0, 0}, kind});
        set_constant(L, "one", (Vector){{1, 1, 1, 1}, kind});
    }

    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, constructor);
    lua_setfield(L, -2, "__call");
    lua_setmetatable(L, -2);

    lua_pushvalue(L, -1);
    lua_setglobal(L, kind_names[kind]);
}

/* Sets the globals vec2, vec3, vec4 and quat. */
void plait_lua_open_vectors(lua_State *L) {
    lua_newtable(L);
    luaL_setfuncs(L, vector_metamethods, 0);
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "__metatable");
    plait_state(L)->vector_metatable = lua_topointer(L, -1);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, kind_names);

    open_vector_kind(L, KIND_VEC2, new_vec2);
    open_vector_kind(L, KIND_VEC3, new_vec3);
    open_vector_kind(L, KIND_VEC4, new_vec4);
    open_vector_kind(L, KIND_QUAT, new_quat);
    lua_pushcclosure(L, vector_index, 4);
    lua_setfield(L, -2, "__index");

#ifdef PLAIT_BUNDLED
    /* vec2 and vec3 are variants of light userdata, all of which have one metatable. */
    lua_pushlightuserdata(L, NULL);
    lua_pushvalue(L, -2);
    lua_setmetatable(L, -2);
    lua_pop(L, 1);
#endif
    lua_pop(L, 1);
}
