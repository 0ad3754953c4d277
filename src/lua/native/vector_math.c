/* The operators and methods of vectors and quaternions. Unused parts are zero, so most work on all four. */

#define EACH_PART(i) for (int i = 0; i < 4; i++)

static int push_result(lua_State *L, Vector vector) {
    return push_vector(L, vector.kind, vector.parts);
}

static int push_number(lua_State *L, double number) {
    lua_pushnumber(L, number);
    return 1;
}

static double dot(Vector a, Vector b) {
    double sum = 0;
    EACH_PART(i) sum += (double)a.parts[i] * b.parts[i];
    return sum;
}

static double magnitude(Vector a) {
    return sqrt(dot(a, a));
}

/* a * s + b * t */
static Vector mix(Vector a, double s, Vector b, double t) {
    EACH_PART(i) a.parts[i] = (float)(a.parts[i] * s + b.parts[i] * t);
    return a;
}

static Vector scaled(Vector a, double factor) {
    EACH_PART(i) a.parts[i] = (float)(a.parts[i] * factor);
    return a;
}

/* Zero stays zero. */
static Vector normalized(Vector a) {
    const double size = magnitude(a);
    return size > 0 ? scaled(a, 1 / size) : a;
}

static Vector cross(Vector left, Vector right) {
    const float *a = left.parts, *b = right.parts;
    return (Vector){{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0], 0},
                    PLAIT_KIND_VEC3};
}

static Vector compose(Vector a, Vector b) {
    Vector product = mix(mix(a, b.parts[3], b, a.parts[3]), 1, cross(a, b), 1);
    product.parts[3] = (float)(2.0 * a.parts[3] * b.parts[3] - dot(a, b));
    return product;
}

static Vector rotate(Vector rotation, Vector point) {
    const Vector twice = scaled(cross(rotation, point), 2);
    return mix(mix(point, 1, twice, rotation.parts[3]), 1, cross(rotation, twice), 1);
}

static int arithmetic(lua_State *L, char operation) {
    Vector a = {{0, 0, 0, 0}, 0}, b = a;
    a.kind = to_vector(L, 1, a.parts), b.kind = to_vector(L, 2, b.parts);
    if (a.kind == PLAIT_KIND_QUAT && operation == '*' && b.kind == PLAIT_KIND_QUAT)
        return push_result(L, compose(a, b));
    if (a.kind == PLAIT_KIND_QUAT && operation == '*' && b.kind == PLAIT_KIND_VEC3)
        return push_result(L, rotate(a, b));
    if ((operation == '*' || operation == '/') && lua_type(L, 2) == LUA_TNUMBER) {
        EACH_PART(i) b.parts[i] = (float)lua_tonumber(L, 2);
        b.kind = a.kind;
    } else if (operation == '*' && lua_type(L, 1) == LUA_TNUMBER) {
        EACH_PART(i) a.parts[i] = (float)lua_tonumber(L, 1);
        a.kind = b.kind;
    }
    if (!a.kind || a.kind != b.kind)
        return luaL_error(L, "attempt to compute %s %c %s", plait_type_name(L, 1), operation,
                          plait_type_name(L, 2));
    for (int i = 0; i < part_count(a.kind); i++) {
        const float x = a.parts[i], y = b.parts[i];
        a.parts[i] = operation == '+' ? x + y : operation == '-' ? x - y : operation == '*' ? x * y : x / y;
    }
    return push_result(L, a);
}

static int vector_add(lua_State *L) {
    return arithmetic(L, '+');
}
static int vector_subtract(lua_State *L) {
    return arithmetic(L, '-');
}
static int vector_multiply(lua_State *L) {
    return arithmetic(L, '*');
}
static int vector_divide(lua_State *L) {
    return arithmetic(L, '/');
}

/* Declares the first argument, or the first two, which must be of one kind. */
#define ONE_VECTOR const Vector a = check_vector(L, 1, PLAIT_NOT_VECTOR)
#define TWO_VECTORS ONE_VECTOR, b = check_vector(L, 2, a.kind)

static int vector_negate(lua_State *L) {
    ONE_VECTOR;
    return push_result(L, scaled(a, -1));
}
static int vector_length(lua_State *L) {
    ONE_VECTOR;
    return push_number(L, magnitude(a));
}
static int vector_length_squared(lua_State *L) {
    ONE_VECTOR;
    return push_number(L, dot(a, a));
}
static int vector_normalized(lua_State *L) {
    ONE_VECTOR;
    return push_result(L, normalized(a));
}
static int vector_dot(lua_State *L) {
    TWO_VECTORS;
    return push_number(L, dot(a, b));
}
static int vector_distance(lua_State *L) {
    TWO_VECTORS;
    return push_number(L, magnitude(mix(a, 1, b, -1)));
}
static int vector_reflect(lua_State *L) {
    TWO_VECTORS;
    return push_result(L, mix(a, 1, b, -2 * dot(a, b)));
}

static int vector_lerp(lua_State *L) {
    TWO_VECTORS;
    const double t = luaL_checknumber(L, 3);
    return push_result(L, mix(a, 1 - t, b, t));
}

static int vector_move_towards(lua_State *L) {
    TWO_VECTORS;
    const Vector way = mix(b, 1, a, -1);
    const double step = luaL_checknumber(L, 3), distance = magnitude(way);
    return push_result(L, distance <= step || distance == 0 ? b : mix(a, 1, way, step / distance));
}

static int vector_angle(lua_State *L) {
    TWO_VECTORS;
    const double lengths = magnitude(a) * magnitude(b);
    return push_number(L, lengths > 0 ? acos(fmax(-1, fmin(1, dot(a, b) / lengths))) : 0);
}

static int choose_parts(lua_State *L, float (*choose)(float, float)) {
    TWO_VECTORS;
    Vector chosen = a;
    EACH_PART(i) chosen.parts[i] = choose(a.parts[i], b.parts[i]);
    return push_result(L, chosen);
}

static int vector_min(lua_State *L) {
    return choose_parts(L, fminf);
}
static int vector_max(lua_State *L) {
    return choose_parts(L, fmaxf);
}

static int vector_unpack(lua_State *L) {
    ONE_VECTOR;
    for (int i = 0; i < part_count(a.kind); i++)
        lua_pushnumber(L, a.parts[i]);
    return part_count(a.kind);
}

static int vec3_cross(lua_State *L) {
    const Vector a = check_vector(L, 1, PLAIT_KIND_VEC3), b = check_vector(L, 2, PLAIT_KIND_VEC3);
    return push_result(L, cross(a, b));
}

static int quat_axis_angle(lua_State *L) {
    const Vector axis = normalized(check_vector(L, 1, PLAIT_KIND_VEC3));
    const double half = luaL_checknumber(L, 2) / 2;
    Vector rotation = scaled(axis, sin(half));
    rotation.parts[3] = (float)cos(half), rotation.kind = PLAIT_KIND_QUAT;
    return push_result(L, normalized(rotation));
}

static int quat_from_to(lua_State *L) {
    const Vector from = normalized(check_vector(L, 1, PLAIT_KIND_VEC3)),
                 to = normalized(check_vector(L, 2, PLAIT_KIND_VEC3));
    Vector rotation = cross(from, to);
    rotation.parts[3] = (float)(1 + dot(from, to));
    if (rotation.parts[3] < 1e-6f) { /* opposite directions: any axis at a right angle will do */
        const int along_x = fabsf(from.parts[0]) > 0.9f;
        rotation = cross(from, (Vector){{!along_x, along_x, 0, 0}, PLAIT_KIND_VEC3});
    }
    rotation.kind = PLAIT_KIND_QUAT;
    return push_result(L, normalized(rotation));
}

static int quat_inverse(lua_State *L) {
    const Vector a = check_vector(L, 1, PLAIT_KIND_QUAT);
    Vector inverse = scaled(a, dot(a, a) > 0 ? -1 / dot(a, a) : 0);
    inverse.parts[3] = -inverse.parts[3];
    return push_result(L, inverse);
}

static int quat_slerp(lua_State *L) {
    const Vector a = check_vector(L, 1, PLAIT_KIND_QUAT), b = check_vector(L, 2, PLAIT_KIND_QUAT);
    const double t = luaL_checknumber(L, 3), cosine = dot(a, b), way = cosine < 0 ? -1 : 1;
    if (fabs(cosine) > 0.9995) return push_result(L, normalized(mix(a, 1 - t, b, way * t)));
    const double angle = acos(fabs(cosine));
    return push_result(L, mix(a, sin((1 - t) * angle) / sin(angle), b, way * sin(t * angle) / sin(angle)));
}

static void set_constant(lua_State *L, const char *name, Vector value) {
    push_result(L, value);
    lua_setfield(L, -2, name);
}

/* Sets the globals vec2, vec3, vec4 and quat. */
void plait_lua_open_vectors(lua_State *L) {
    static const luaL_Reg metamethods[] = {
        {"__newindex", vector_assign}, {"__eq", vector_equal},   {"__tostring", vector_text},
        {"__unm", vector_negate},      {"__add", vector_add},    {"__sub", vector_subtract},
        {"__mul", vector_multiply},    {"__div", vector_divide}, {NULL, NULL}};
    static const luaL_Reg of_all[] = {
        {"length", vector_length},         {"length_squared", vector_length_squared},
        {"normalized", vector_normalized}, {"dot", vector_dot},
        {"unpack", vector_unpack},         {NULL, NULL}};
    static const luaL_Reg of_vectors[] = {{"distance", vector_distance},
                                          {"lerp", vector_lerp},
                                          {"move_towards", vector_move_towards},
                                          {"reflect", vector_reflect},
                                          {"angle", vector_angle},
                                          {"min", vector_min},
                                          {"max", vector_max},
                                          {NULL, NULL}};
    static const luaL_Reg of_vec3[] = {{"cross", vec3_cross}, {NULL, NULL}};
    static const luaL_Reg of_quat[] = {{"axis_angle", quat_axis_angle},
                                       {"from_to", quat_from_to},
                                       {"inverse", quat_inverse},
                                       {"slerp", quat_slerp},
                                       {NULL, NULL}};
    static const lua_CFunction constructors[] = {NULL, NULL, new_vec2, new_vec3, new_vec4, new_quat};

    lua_newtable(L);
    luaL_setfuncs(L, metamethods, 0);
    lua_pushboolean(L, 0);
    lua_setfield(L, -2, "__metatable");
    plait_state(L)->vector_metatable = lua_topointer(L, -1);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, kind_names);
    for (int kind = PLAIT_KIND_VEC2; kind <= PLAIT_KIND_QUAT; kind++) {
        lua_newtable(L);
        luaL_setfuncs(L, of_all, 0);
        luaL_setfuncs(L, kind == PLAIT_KIND_QUAT ? of_quat : of_vectors, 0);
        if (kind == PLAIT_KIND_VEC3) luaL_setfuncs(L, of_vec3, 0);
        if (kind == PLAIT_KIND_QUAT) {
            set_constant(L, "identity", (Vector){{0, 0, 0, 1}, kind});
        } else {
            set_constant(L, "zero", (Vector){{0, 0, 0, 0}, kind});
            set_constant(L, "one", (Vector){{1, 1, 1, 1}, kind});
        }
        lua_createtable(L, 0, 1);
        lua_pushcfunction(L, constructors[kind]);
        lua_setfield(L, -2, "__call");
        lua_setmetatable(L, -2);
        lua_pushvalue(L, -1);
        lua_setglobal(L, kind_names[kind]);
    }
    lua_pushcclosure(L, vector_index, 4);
    lua_setfield(L, -2, "__index");
#ifdef PLAIT_BUNDLED
    lua_pushlightuserdata(L, NULL);
    lua_pushvalue(L, -2);
    lua_setmetatable(L, -2);
    lua_pop(L, 1);
#endif
    lua_pop(L, 1);
}
