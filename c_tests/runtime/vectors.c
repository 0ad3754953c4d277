/* One table of cases for the operations on vectors and quaternions, which holds the languages equal. */
#include "languages.h"

#include <math.h>

/* An expression of `a`, `b` and `c` in C#, Lua and Snake. In the first two, `T` is the type of `a`. */
typedef struct {
    const char *cs, *lua, *snk;
} Operation;

static const Operation ADD = {"a + b", "a + b", "a + b"};
static const Operation SUBTRACT = {"a - b", "a - b", "a - b"};
static const Operation MULTIPLY = {"a * b", "a * b", "a * b"};
static const Operation DIVIDE = {"a / b", "a / b", "a / b"};
static const Operation NEGATE = {"-a", "-a", "-a"};
static const Operation EQUAL = {"a == b ? 1 : 0", "a == b and 1.0 or 0.0", "float(a == b)"};
static const Operation LENGTH = {"a.Length()", "a:length()", "length(a)"};
static const Operation LENGTH_SQUARED = {"a.LengthSquared()", "a:length_squared()", "length_squared(a)"};
static const Operation NORMALIZED = {"a.Normalized()", "a:normalized()", "normalized(a)"};
static const Operation DOT = {"T.Dot(a, b)", "a:dot(b)", "dot(a, b)"};
static const Operation CROSS = {"T.Cross(a, b)", "a:cross(b)", "cross(a, b)"};
static const Operation DISTANCE = {"T.Distance(a, b)", "a:distance(b)", "distance(a, b)"};
static const Operation ANGLE = {"T.Angle(a, b)", "a:angle(b)", "angle(a, b)"};
static const Operation LERP = {"T.Lerp(a, b, c)", "a:lerp(b, c)", "lerp(a, b, c)"};
static const Operation MOVE = {"T.MoveTowards(a, b, c)", "a:move_towards(b, c)", "move_towards(a, b, c)"};
static const Operation REFLECT = {"T.Reflect(a, b)", "a:reflect(b)", "reflect(a, b)"};
static const Operation LEAST = {"T.Min(a, b)", "a:min(b)", "min_parts(a, b)"};
static const Operation GREATEST = {"T.Max(a, b)", "a:max(b)", "max_parts(a, b)"};
static const Operation CLAMP = {"T.Clamp(a, b, c)", "a:clamp(b, c)", "clamp(a, b, c)"};
static const Operation CLAMP_LENGTH = {"a.ClampLength(b)", "a:clamp_length(b)", "clamp_length(a, b)"};
static const Operation ROTATED = {"a.Rotated(b)", "a:rotated(b)", "rotated(a, b)"};
static const Operation XY = {"a.XY", "a:xy()", "xy(a)"};
static const Operation XYZ = {"a.XYZ", "a:xyz()", "xyz(a)"};
static const Operation SECOND_PART = {"SecondPart(a)", "(select(2, a:unpack()))", "unpack(a)[1]"};
static const Operation ADD_UNITS = {"a + T.UnitX - T.UnitY * 2", "a + T.unit_x - T.unit_y * 2",
                                    "a + vec3(1, 0, 0) - vec3(0, 1, 0) * 2"};
static const Operation AXIS_ANGLE = {"Quaternion.FromAxisAngle(a, b)", "quat.axis_angle(a, b)",
                                     "quat_axis_angle(a, b)"};
static const Operation FROM_TO = {"Quaternion.FromTo(a, b)", "quat.from_to(a, b)", "quat_from_to(a, b)"};
static const Operation FROM_EULER = {"Quaternion.FromEuler(a)", "quat.from_euler(a)", "quat_from_euler(a)"};
static const Operation INVERSE = {"a.Inverse()", "a:inverse()", "inverse(a)"};
static const Operation SLERP = {"T.Slerp(a, b, c)", "a:slerp(b, c)", "slerp(a, b, c)"};

typedef enum { ABSENT, NUMBER, VEC2, VEC3, VEC4, QUAT } Kind;

static const char *const CSHARP_TYPES[] = {"", "float", "Vector2", "Vector3", "Vector4", "Quaternion"};
static const char *const LUA_TYPES[] = {"", "nil", "vec2", "vec3", "vec4", "quat"};

typedef struct {
    Kind kind;
    float parts[4];
} Operand;

/* clang-format off */
#define N(x) {NUMBER, {x}}
#define V2(x, y) {VEC2, {x, y}}
#define V3(x, y, z) {VEC3, {x, y, z}}
#define V4(x, y, z, w) {VEC4, {x, y, z, w}}
#define Q(x, y, z, w) {QUAT, {x, y, z, w}}
/* clang-format on */

#define PI 3.14159265f
/* The sine and the cosine of 45 degrees, and those of half that. */
#define S45 0.70710678f
#define S22 0.38268343f
#define C22 0.92387953f
#define IDENTITY Q(0, 0, 0, 1)
#define QUARTER_ABOUT_X Q(S45, 0, 0, S45)
#define QUARTER_ABOUT_Z Q(0, 0, S45, S45)

typedef struct {
    const Operation *operation;
    Operand arguments[3];
    Operand expected;
} VectorCase;

static const VectorCase CASES[] = {
    {&ADD, {V2(1, 2), V2(3, 5)}, V2(4, 7)},
    {&ADD, {V3(1, 2, 3), V3(3, 5, 7)}, V3(4, 7, 10)},
    {&ADD, {V4(1, 2, 3, 4), V4(3, 5, 7, 9)}, V4(4, 7, 10, 13)},
    {&ADD, {Q(1, 2, 3, 4), Q(3, 5, 7, 9)}, Q(4, 7, 10, 13)},
    {&SUBTRACT, {V2(1, 2), V2(3, 5)}, V2(-2, -3)},
    {&SUBTRACT, {V3(1, 2, 3), V3(3, 5, 7)}, V3(-2, -3, -4)},
    {&SUBTRACT, {V4(1, 2, 3, 4), V4(3, 5, 7, 9)}, V4(-2, -3, -4, -5)},
    {&SUBTRACT, {Q(1, 2, 3, 4), Q(3, 5, 7, 9)}, Q(-2, -3, -4, -5)},
    {&MULTIPLY, {V2(1, 2), V2(3, 5)}, V2(3, 10)},
    {&MULTIPLY, {V3(1, 2, 3), V3(3, 5, 7)}, V3(3, 10, 21)},
    {&MULTIPLY, {V4(1, 2, 3, 4), V4(3, 5, 7, 9)}, V4(3, 10, 21, 36)},
    {&MULTIPLY, {V2(1, 2), N(2)}, V2(2, 4)},
    {&MULTIPLY, {N(-2), V3(1, 2, 3)}, V3(-2, -4, -6)},
    {&MULTIPLY, {V4(1, 2, 3, 4), N(0.5f)}, V4(0.5f, 1, 1.5f, 2)},
    {&MULTIPLY, {Q(1, 2, 3, 4), N(2)}, Q(2, 4, 6, 8)},
    {&MULTIPLY, {N(2), Q(1, 2, 3, 4)}, Q(2, 4, 6, 8)},
    {&DIVIDE, {V2(1, 6), V2(2, 3)}, V2(0.5f, 2)},
    {&DIVIDE, {V3(1, -1, 0), V3(0, 0, 0)}, V3(INFINITY, -INFINITY, NAN)},
    {&DIVIDE, {V4(2, 4, 6, 8), V4(2, 1, 3, 16)}, V4(1, 4, 2, 0.5f)},
    {&DIVIDE, {Q(2, 4, 6, 8), Q(2, 1, 3, 16)}, Q(1, 4, 2, 0.5f)},
    {&DIVIDE, {V3(1, 2, 3), N(2)}, V3(0.5f, 1, 1.5f)},
    {&DIVIDE, {Q(1, 2, 3, 4), N(2)}, Q(0.5f, 1, 1.5f, 2)},
    {&NEGATE, {V2(1, -2)}, V2(-1, 2)},
    {&NEGATE, {Q(1, -2, 3, 4)}, Q(-1, 2, -3, -4)},
    {&EQUAL, {V3(0, 1, 2), V3(-0.0f, 1, 2)}, N(1)},
    {&EQUAL, {Q(1, 2, 3, 4), Q(1, 2, 3, 4)}, N(1)},
    {&EQUAL, {V4(1, 2, 3, 4), V4(1, 2, 3, 5)}, N(0)},

    {&LENGTH, {V2(3, -4)}, N(5)},
    {&LENGTH, {V3(2, 3, 6)}, N(7)},
    {&LENGTH, {V3(0, 0, 0)}, N(0)},
    {&LENGTH, {V4(1, 2, 2, 4)}, N(5)},
    {&LENGTH, {Q(1, 2, 2, 4)}, N(5)},
    {&LENGTH_SQUARED, {V2(3, -4)}, N(25)},
    {&LENGTH_SQUARED, {V3(2, 3, 6)}, N(49)},
    {&LENGTH_SQUARED, {Q(1, 2, 2, 4)}, N(25)},
    {&NORMALIZED, {V2(3, -4)}, V2(0.6f, -0.8f)},
    {&NORMALIZED, {V2(0, 0)}, V2(0, 0)},
    {&NORMALIZED, {V3(0, 0, 0)}, V3(0, 0, 0)},
    {&NORMALIZED, {V3(0, 1e-9f, 0)}, V3(0, 1, 0)},
    {&NORMALIZED, {V4(0, 0, 0, 0)}, V4(0, 0, 0, 0)},
    {&NORMALIZED, {Q(1, 2, 2, 4)}, Q(0.2f, 0.4f, 0.4f, 0.8f)},
    {&DOT, {V2(1, 2), V2(3, -5)}, N(-7)},
    {&DOT, {V3(1, 2, 3), V3(4, 5, 6)}, N(32)},
    {&DOT, {V4(1, 2, 3, 4), V4(5, 6, 7, 8)}, N(70)},
    {&DOT, {Q(1, 2, 3, 4), Q(5, 6, 7, 8)}, N(70)},
    {&CROSS, {V3(1, 2, 3), V3(4, 5, 6)}, V3(-3, 6, -3)},
    {&CROSS, {V3(1, 2, 3), V3(-1, -2, -3)}, V3(0, 0, 0)},
    {&DISTANCE, {V2(1, 1), V2(4, 5)}, N(5)},
    {&DISTANCE, {V3(1, 2, 3), V3(1, 2, 3)}, N(0)},
    {&DISTANCE, {V4(1, 1, 1, 1), V4(2, 3, 3, 5)}, N(5)},
    {&ANGLE, {V2(2, 0), V2(3, -3)}, N(PI / 4)},
    {&ANGLE, {V2(1, 0), V2(1, 1e-4f)}, N(1e-4f)},
    {&ANGLE, {V3(1, 2, 3), V3(2, 4, 6)}, N(0)},
    {&ANGLE, {V3(1, 2, 3), V3(-1, -2, -3)}, N(PI)},
    {&ANGLE, {V3(0, 0, 0), V3(1, 2, 3)}, N(0)},
    {&ANGLE, {V4(1, 0, 0, 0), V4(0, 0, 0, 2)}, N(PI / 2)},

    {&LERP, {V2(0, 10), V2(4, 20), N(0.25f)}, V2(1, 12.5f)},
    {&LERP, {V3(0, 10, 1), V3(4, 20, 1), N(2)}, V3(8, 30, 1)},
    {&LERP, {V4(0, 10, 1, 2), V4(4, 20, 1, 0), N(-1)}, V4(-4, 0, 1, 4)},
    {&MOVE, {V2(1, 1), V2(7, 9), N(5)}, V2(4, 5)},
    {&MOVE, {V2(1, 1), V2(7, 9), N(-5)}, V2(-2, -3)},
    {&MOVE, {V3(1, 1, 1), V3(2, 1, 1), N(5)}, V3(2, 1, 1)},
    {&MOVE, {V3(1, 2, 3), V3(1, 2, 3), N(-1)}, V3(1, 2, 3)},
    {&MOVE, {V4(0, 0, 0, 0), V4(0, 0, 0, 4), N(1)}, V4(0, 0, 0, 1)},
    {&REFLECT, {V2(1, -2), V2(0, 1)}, V2(1, 2)},
    {&REFLECT, {V3(1, 2, 3), V3(0, 0, 0)}, V3(1, 2, 3)},
    {&REFLECT, {V4(1, 2, 3, 4), V4(0, 0, 0, -1)}, V4(1, 2, 3, -4)},
    {&LEAST, {V2(1, 5), V2(2, -5)}, V2(1, -5)},
    {&LEAST, {V4(1, 5, 3, 0), V4(2, -5, 3, 1)}, V4(1, -5, 3, 0)},
    {&GREATEST, {V3(1, 5, 3), V3(2, -5, 3)}, V3(2, 5, 3)},
    {&CLAMP, {V2(5, 5), V2(9, 0), V2(1, 9)}, V2(1, 5)},
    {&CLAMP, {V3(-1, 0.5f, 7), V3(0, 0, 0), V3(1, 1, 1)}, V3(0, 0.5f, 1)},
    {&CLAMP, {V4(-1, 2, 7, 9), V4(0, 0, 0, 0), V4(5, 5, 5, 6)}, V4(0, 2, 5, 6)},
    {&CLAMP_LENGTH, {V2(6, 8), N(5)}, V2(3, 4)},
    {&CLAMP_LENGTH, {V2(6, 8), N(-1)}, V2(0, 0)},
    {&CLAMP_LENGTH, {V3(1, 2, 2), N(5)}, V3(1, 2, 2)},
    {&CLAMP_LENGTH, {V3(0, 0, 0), N(0)}, V3(0, 0, 0)},
    {&CLAMP_LENGTH, {V4(2, 4, 4, 8), N(5)}, V4(1, 2, 2, 4)},
    {&ROTATED, {V2(2, 1), N(PI / 2)}, V2(-1, 2)},
    {&ROTATED, {V2(0, 0), N(1)}, V2(0, 0)},
    {&XY, {V3(1, 2, 3)}, V2(1, 2)},
    {&XYZ, {V4(1, 2, 3, 4)}, V3(1, 2, 3)},
    {&SECOND_PART, {V2(1, 2)}, N(2)},
    {&SECOND_PART, {V3(1, 3, 5)}, N(3)},
    {&SECOND_PART, {Q(1, 4, 5, 6)}, N(4)},
    {&ADD_UNITS, {V3(1, 2, 3)}, V3(2, 0, 3)},

    {&MULTIPLY, {Q(1, 2, 3, 4), Q(5, 6, 7, 8)}, Q(24, 48, 48, -6)},
    {&MULTIPLY, {QUARTER_ABOUT_Z, QUARTER_ABOUT_X}, Q(0.5f, 0.5f, 0.5f, 0.5f)},
    {&MULTIPLY, {QUARTER_ABOUT_X, QUARTER_ABOUT_Z}, Q(0.5f, -0.5f, 0.5f, 0.5f)},
    {&MULTIPLY, {QUARTER_ABOUT_Z, V3(1, 2, 3)}, V3(-2, 1, 3)},
    {&MULTIPLY, {QUARTER_ABOUT_X, V3(0, 0, 0)}, V3(0, 0, 0)},
    {&AXIS_ANGLE, {V3(0, 0, 5), N(PI / 2)}, QUARTER_ABOUT_Z},
    {&AXIS_ANGLE, {V3(0, 1, 0), N(-PI)}, Q(0, -1, 0, 0)},
    {&AXIS_ANGLE, {V3(0, 0, 0), N(0)}, IDENTITY},
    {&FROM_TO, {V3(2, 0, 0), V3(0, 3, 0)}, QUARTER_ABOUT_Z},
    {&FROM_TO, {V3(1, 2, 3), V3(2, 4, 6)}, IDENTITY},
    {&FROM_TO, {V3(1, 0, 0), V3(-1, 0, 0)}, Q(0, 0, 1, 0)},
    {&FROM_TO, {V3(0, 2, 0), V3(0, -1, 0)}, Q(0, 0, -1, 0)},
    {&FROM_TO, {V3(0, 0, 0), V3(1, 2, 3)}, IDENTITY},
    {&FROM_EULER, {V3(0, 0, 0)}, IDENTITY},
    {&FROM_EULER, {V3(PI / 2, 0, PI / 2)}, Q(0.5f, 0.5f, 0.5f, 0.5f)},
    {&FROM_EULER, {V3(PI / 2, PI / 2, 0)}, Q(0.5f, 0.5f, -0.5f, 0.5f)},
    {&INVERSE, {QUARTER_ABOUT_Z}, Q(0, 0, -S45, S45)},
    {&INVERSE, {Q(1, 2, 2, 4)}, Q(-0.04f, -0.08f, -0.08f, 0.16f)},
    {&SLERP, {IDENTITY, QUARTER_ABOUT_Z, N(0.5f)}, Q(0, 0, S22, C22)},
    {&SLERP, {IDENTITY, QUARTER_ABOUT_Z, N(2)}, Q(0, 0, 1, 0)},
    {&SLERP, {IDENTITY, QUARTER_ABOUT_Z, N(-1)}, Q(0, 0, -S45, S45)},
    {&SLERP, {IDENTITY, Q(0, 0, -S45, -S45), N(0.5f)}, Q(0, 0, S22, C22)},
    {&SLERP, {IDENTITY, Q(0, 0, 1, 0), N(0.5f)}, QUARTER_ABOUT_Z},
    {&SLERP, {QUARTER_ABOUT_X, QUARTER_ABOUT_X, N(0.3f)}, QUARTER_ABOUT_X},
    {&SLERP, {IDENTITY, Q(0, 0, 0, -1), N(0.5f)}, IDENTITY},
};

static plait_value value_of(Operand operand) {
    const float *parts = operand.parts;
    switch (operand.kind) {
    case VEC2:
        return plait_vector2((plait_vec2){parts[0], parts[1]});
    case VEC3:
        return plait_vector((plait_vec3){parts[0], parts[1], parts[2]});
    case VEC4:
        return plait_vector4((plait_vec4){parts[0], parts[1], parts[2], parts[3]});
    case QUAT:
        return plait_quaternion((plait_quat){parts[0], parts[1], parts[2], parts[3]});
    default:
        return plait_float(parts[0]);
    }
}

/* A value that is known to be of this kind. */
static Operand operand_of(Kind kind, plait_value value) {
    const plait_vec2 two = plait_as_vector2(value);
    const plait_vec3 three = plait_as_vector(value);
    const plait_vec4 four = plait_as_vector4(value);
    const plait_quat rotation = plait_as_quaternion(value);
    switch (kind) {
    case VEC2:
        return (Operand)V2(two.x, two.y);
    case VEC3:
        return (Operand)V3(three.x, three.y, three.z);
    case VEC4:
        return (Operand)V4(four.x, four.y, four.z, four.w);
    case QUAT:
        return (Operand)Q(rotation.x, rotation.y, rotation.z, rotation.w);
    default:
        return (Operand)N((float)plait_as_float(value));
    }
}

/* C# works in floats where the others use doubles, so the last digits may differ. */
static bool is_close(float found, float expected) {
    if (isnan(expected)) return isnan(found);
    if (isinf(expected)) return found == expected;
    return fabsf(found - expected) <= 1e-6f * fmaxf(1, fabsf(expected));
}

/* The C# type of an argument. One that the case lacks is passed as a number. */
static const char *csharp_type(Operand operand) {
    return CSHARP_TYPES[operand.kind == ABSENT ? NUMBER : operand.kind];
}

static char source[1 << 16];

static void add_source(const char *text) {
    CHECK(strlen(source) + strlen(text) < sizeof source);
    strcat(source, text);
}

/* Adds the function `Vectors.CaseINDEX(a, b, c)`. */
static void add_function(size_t index) {
    const VectorCase *row = &CASES[index];
    const Operand *arguments = row->arguments;
    const char *expression = pick(row->operation->cs, row->operation->lua, row->operation->snk);

    if (IN(csharp)) {
        add_source(text_of("public static %s Case%zu(%s a, %s b, %s c) => ", csharp_type(row->expected),
                           index, csharp_type(arguments[0]), csharp_type(arguments[1]),
                           csharp_type(arguments[2])));
    } else {
        add_source(text_of(
            IN(lua) ? "Case%zu = function(a, b, c) return " : "func Case%zu(a, b, c) { return ", index));
    }
    for (const char *letter = expression; *letter; letter++) {
        const bool is_type = letter[0] == 'T' && letter[1] == '.';
        const char *type = IN(csharp) ? csharp_type(arguments[0]) : LUA_TYPES[arguments[0].kind];
        add_source(is_type ? type : text_of("%c", *letter));
    }
    add_source(pick(";\n", " end,\n", "; }\n"));
}

CASE(give_the_results_of_the_table) {
    add_source(pick("using Plait;\n"
                    "public static class Vectors {\n"
                    "static float SecondPart(Vector2 a) { var (x, y) = a; return y; }\n"
                    "static float SecondPart(Vector3 a) { var (x, y, z) = a; return y; }\n"
                    "static float SecondPart(Quaternion a) { var (x, y, z, w) = a; return y; }\n",
                    "return {\n", ""));
    for (size_t i = 0; i < COUNT(CASES); i++)
        add_function(i);
    add_source(pick("}", "}", ""));
    load(file_of("Vectors"), source);

    for (size_t i = 0; i < COUNT(CASES); i++) {
        const VectorCase *row = &CASES[i];
        const plait_value arguments[] = {value_of(row->arguments[0]), value_of(row->arguments[1]),
                                         value_of(row->arguments[2])};
        const plait_value result = result_of(text_of("Vectors.Case%zu", i), arguments, COUNT(arguments));
        const Operand found = operand_of(row->expected.kind, result);

        /* A check that fails shows the output. */
        snprintf(output, sizeof output, "case %zu, %s, gave (%.9g, %.9g, %.9g, %.9g)", i, row->operation->snk,
                 found.parts[0], found.parts[1], found.parts[2], found.parts[3]);
        CHECK(result.type == value_of(row->expected).type);
        for (size_t part = 0; part < COUNT(found.parts); part++)
            CHECK(is_close(found.parts[part], row->expected.parts[part]));
    }
}
