/* The operators and methods of vectors and quaternions. Unused parts are zero, so most work on all four. */

static int push_result(lua_State *L, Vector vector) {
    return push_vector(L, vector.kind, vector.parts);
}

static int push_number(lua_State *L, double number) {
    lua_pushnumber(L, number);
    return 1;
}

static double dot(Vector a, Vector b) {
    double sum = 0;
    for (int i = PART_X; i <= PART_W; i++) {
        sum += (double)a.parts[i] * b.parts[i];
    }
    return sum;
}

static double magnitude(Vector a) {
    return sqrt(dot(a, a));
}

/* a * s + b * t */
static Vector mix(Vector a, double s, Vector b, double t) {
    for (int i = PART_X; i <= PART_W; i++) {
        a.parts[i] = (float)(a.parts[i] * s + b.parts[i] * t);
    }
    return a;
}

static Vector scaled(Vector a, double factor) {
    for (int i = PART_X; i <= PART_W; i++) {
        a.parts[i] = (float)(a.parts[i] * factor);
    }
    return a;
}

/* Zero stays zero. */
static Vector normalized(Vector a) {
    const double size = magnitude(a);
    return size > 0 ? scaled(a, 1 / size) : a;
}

static Vector cross(Vector left, Vector right) {
    const float *a = left.parts;
    const float *b = right.parts;
    const float x = a[PART_Y] * b[PART_Z] - a[PART_Z] * b[PART_Y];
    const float y = a[PART_Z] * b[PART_X] - a[PART_X] * b[PART_Z];
    const float z = a[PART_X] * b[PART_Y] - a[PART_Y] * b[PART_X];
    return (Vector){{x, y, z, 0}, KIND_VEC3};
}

/* The product of two quaternions. */
static Vector compose(Vector a, Vector b) {
    const Vector weighted = mix(a, b.parts[PART_W], b, a.parts[PART_W]);
    Vector product = mix(weighted, 1, cross(a, b), 1);
    product.parts[PART_W] = (float)(2.0 * a.parts[PART_W] * b.parts[PART_W] - dot(a, b));
    return product;
}

static Vector rotate(Vector rotation, Vector point) {
    const Vector twice = scaled(cross(rotation, point), 2);
    return mix(mix(point, 1, twice, rotation.parts[PART_W]), 1, cross(rotation, twice), 1);
}

static float apply_operator(char symbol, float a, float b) {
    switch (symbol) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    default:
        return a / b;
    }
}

/* A vector whose parts are all the number at `index`. */
static Vector spread_number(lua_State *L, int index, VectorKind kind) {
    const float number = (float)lua_tonumber(L, index);
    return (Vector){{number, number, number, number}, kind};
}

static int arithmetic(lua_State *L, char symbol) {
    Vector a = {{0, 0, 0, 0}, KIND_NONE};
    Vector b = a;
    a.kind = to_vector(L, 1, a.parts);
    b.kind = to_vector(L, 2, b.parts);
    if (a.kind == KIND_QUAT && symbol == '*') {
        if (b.kind == KIND_QUAT) return push_result(L, compose(a, b));
        if (b.kind == KIND_VEC3) return push_result(L, rotate(a, b));
    }

    if ((symbol == '*' || symbol == '/') && lua_type(L, 2) == LUA_TNUMBER) {
        b = spread_number(L, 2, a.kind);
    } else if (symbol == '*' && lua_type(L, 1) == LUA_TNUMBER) {
        a = spread_number(L, 1, b.kind);
    }
    if (!a.kind || a.kind != b.kind) {
        return luaL_error(L, "attempt to compute %s %c %s", plait_type_name(L, 1), symbol,
                          plait_type_name(L, 2));
    }

    for (int i = 0; i < part_count(a.kind); i++) {
        a.parts[i] = apply_operator(symbol, a.parts[i], b.parts[i]);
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

static int vector_negate(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_NONE);
    return push_result(L, scaled(a, -1));
}

static int vector_length(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_NONE);
    return push_number(L, magnitude(a));
}

static int vector_length_squared(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_NONE);
    return push_number(L, dot(a, a));
}

static int vector_normalized(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_NONE);
    return push_result(L, normalized(a));
}

static int vector_dot(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_NONE);
    const Vector b = check_vector(L, 2, a.kind);
    return push_number(L, dot(a, b));
}

static int vector_distance(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_NONE);
    const Vector b = check_vector(L, 2, a.kind);
    return push_number(L, magnitude(mix(a, 1, b, -1)));
}

static int vector_reflect(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_NONE);
    const Vector b = check_vector(L, 2, a.kind);
    return push_result(L, mix(a, 1, b, -2 * dot(a, b)));
}

static int vector_lerp(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_NONE);
    const Vector b = check_vector(L, 2, a.kind);
    const double t = luaL_checknumber(L, 3);
    return push_result(L, mix(a, 1 - t, b, t));
}

static int vector_move_towards(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_NONE);
    const Vector b = check_vector(L, 2, a.kind);
    const Vector way = mix(b, 1, a, -1);
    const double step = luaL_checknumber(L, 3);
    const double distance = magnitude(way);
    if (distance <= step || distance == 0) return push_result(L, b);
    return push_result(L, mix(a, 1, way, step / distance));
}

static int vector_angle(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_NONE);
    const Vector b = check_vector(L, 2, a.kind);
    const double lengths = magnitude(a) * magnitude(b);
    return push_number(L, lengths > 0 ? acos(fmax(-1, fmin(1, dot(a, b) / lengths))) : 0);
}

/* As fminf and fmaxf, which may give either of 0 and -0. */

static float lesser(float a, float b) {
    return a < b || isnan(b) ? a : b;
}

static float greater(float a, float b) {
    return a > b || isnan(b) ? a : b;
}

static int choose_parts(lua_State *L, float (*choose)(float, float)) {
    const Vector a = check_vector(L, 1, KIND_NONE);
    const Vector b = check_vector(L, 2, a.kind);
    Vector chosen = a;
    for (int i = PART_X; i <= PART_W; i++) {
        chosen.parts[i] = choose(a.parts[i], b.parts[i]);
    }
    return push_result(L, chosen);
}

static int vector_min(lua_State *L) {
    return choose_parts(L, lesser);
}

static int vector_max(lua_State *L) {
    return choose_parts(L, greater);
}

static int vector_clamp(lua_State *L) {
    Vector a = check_vector(L, 1, KIND_NONE);
    const Vector low = check_vector(L, 2, a.kind);
    const Vector high = check_vector(L, 3, a.kind);
    for (int i = PART_X; i <= PART_W; i++) {
        a.parts[i] = lesser(greater(a.parts[i], low.parts[i]), high.parts[i]);
    }
    return push_result(L, a);
}

static int vector_clamp_length(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_NONE);
    const double given = luaL_checknumber(L, 2);
    const double most = given > 0 ? given : 0;
    const double size = magnitude(a);
    return push_result(L, size > most ? scaled(a, most / size) : a);
}

static int vector_unpack(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_NONE);
    for (int i = 0; i < part_count(a.kind); i++) {
        lua_pushnumber(L, a.parts[i]);
    }
    return part_count(a.kind);
}

static int vec2_rotated(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_VEC2);
    const double radians = luaL_checknumber(L, 2);
    const Vector at_right_angle = {{-a.parts[PART_Y], a.parts[PART_X], 0, 0}, KIND_VEC2};
    return push_result(L, mix(a, cos(radians), at_right_angle, sin(radians)));
}

static int vec3_xy(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_VEC3);
    return push_result(L, (Vector){{a.parts[PART_X], a.parts[PART_Y], 0, 0}, KIND_VEC2});
}

static int vec4_xyz(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_VEC4);
    return push_result(L, (Vector){{a.parts[PART_X], a.parts[PART_Y], a.parts[PART_Z], 0}, KIND_VEC3});
}

static int vec3_cross(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_VEC3);
    const Vector b = check_vector(L, 2, KIND_VEC3);
    return push_result(L, cross(a, b));
}

static Vector axis_angle(lua_State *L, Vector axis, double radians) {
    const double half = radians / 2;
    Vector rotation = scaled(normalized(axis), sin(half));
    rotation.parts[PART_W] = (float)cos(half);
    rotation.kind = KIND_QUAT;
    return normalized(rotation);
}

static int quat_axis_angle(lua_State *L) {
    const Vector axis = check_vector(L, 1, KIND_VEC3);
    return push_result(L, axis_angle(L, axis, luaL_checknumber(L, 2)));
}

/* Turns about x, then about y, then about z. */
static int quat_from_euler(lua_State *L) {
    const Vector angles = check_vector(L, 1, KIND_VEC3);
    const Vector about_x = axis_angle(L, (Vector){{1, 0, 0, 0}, KIND_VEC3}, angles.parts[PART_X]);
    const Vector about_y = axis_angle(L, (Vector){{0, 1, 0, 0}, KIND_VEC3}, angles.parts[PART_Y]);
    const Vector about_z = axis_angle(L, (Vector){{0, 0, 1, 0}, KIND_VEC3}, angles.parts[PART_Z]);
    return push_result(L, compose(compose(about_z, about_y), about_x));
}

static int quat_from_to(lua_State *L) {
    const float nearly_zero = 1e-6f;
    const float nearly_parallel = 0.9f;
    const Vector from = normalized(check_vector(L, 1, KIND_VEC3));
    const Vector to = normalized(check_vector(L, 2, KIND_VEC3));

    Vector rotation = cross(from, to);
    rotation.parts[PART_W] = (float)(1 + dot(from, to));
    if (rotation.parts[PART_W] < nearly_zero) {
        /* The directions are opposite, so any axis at a right angle to them will do. */
        const Vector x_axis = {{1, 0, 0, 0}, KIND_VEC3};
        const Vector y_axis = {{0, 1, 0, 0}, KIND_VEC3};
        const bool is_along_x = fabsf(from.parts[PART_X]) > nearly_parallel;
        rotation = cross(from, is_along_x ? y_axis : x_axis);
    }
    rotation.kind = KIND_QUAT;
    return push_result(L, normalized(rotation));
}

static int quat_inverse(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_QUAT);
    Vector inverse = scaled(a, dot(a, a) > 0 ? -1 / dot(a, a) : 0);
    inverse.parts[PART_W] = -inverse.parts[PART_W];
    return push_result(L, inverse);
}

static int quat_slerp(lua_State *L) {
    const Vector a = check_vector(L, 1, KIND_QUAT);
    const Vector b = check_vector(L, 2, KIND_QUAT);
    const double t = luaL_checknumber(L, 3);

    /* `b` and its negative are the same rotation, and the nearer one gives the shorter way round. */
    const double cosine = dot(a, b);
    const double sign = cosine < 0 ? -1 : 1;
    /* At a very small angle the sines below lose their precision, and a straight line is as good. */
    const double nearly_one = 0.9995;
    if (fabs(cosine) > nearly_one) return push_result(L, normalized(mix(a, 1 - t, b, sign * t)));

    const double angle = acos(fabs(cosine));
    const double weight_of_a = sin((1 - t) * angle) / sin(angle);
    const double weight_of_b = sign * sin(t * angle) / sin(angle);
    return push_result(L, mix(a, weight_of_a, b, weight_of_b));
}
