/* Every kind of value and declaration, across the border in both directions. */
#include "languages.h"

#include <math.h>

static bool same(plait_value a, plait_value b) {
    const size_t length = plait_length(a);
    if (a.type != b.type || length != plait_length(b)) return false;
    switch (plait_type_of(a)) {
    case PLAIT_NIL:
        return true;
    case PLAIT_BOOL:
        return plait_as_bool(a) == plait_as_bool(b);
    case PLAIT_STRING:
        return !memcmp(plait_as_string(a), plait_as_string(b), length);
    case PLAIT_VEC3:
        return !memcmp(a.payload, b.payload, sizeof(plait_vec3));
    case PLAIT_VEC4:
    case PLAIT_QUAT:
        return !memcmp(a.payload, b.payload, sizeof(plait_vec4));
    case PLAIT_LIST:
    case PLAIT_MAP:
        for (size_t i = 0; i < length; i++) {
            const plait_entry *x = plait_as_map(a), *y = plait_as_map(b);
            if (!(x ? same(x[i].key, y[i].key) && same(x[i].value, y[i].value)
                    : same(plait_as_list(a)[i], plait_as_list(b)[i])))
                return false;
        }
        return true;
    default:
        return a.payload[0] == b.payload[0];
    }
}

HOST(give_user) {
    plait_return(context, *(plait_value *)user);
}
HOST(equals_user) {
    plait_return(context, plait_bool(same(args[0], *(plait_value *)user)));
}
HOST(echo) {
    for (size_t i = 0; i < count; i++)
        plait_return(context, args[i]);
}

CASE(every_type_goes_there_and_back) {
    const plait_value inner[] = {plait_float(0.5), plait_string("两")};
    const plait_value items[] = {plait_int(1), plait_list(inner, 2), plait_bool(true)};
    const plait_entry entries[] = {{plait_string("a"), plait_int(1)},
                                   {plait_string("b"), plait_list(items, 3)}};
    struct {
        const char *type;
        plait_value value;
    } samples[] = {
        {"bool", plait_bool(true)},
        {"int", plait_int(INT64_MIN)},
        {"int", plait_int(INT64_MAX)},
        {"float", plait_float(0.1)},
        {"float", plait_float(-0.0)},
        {"float", plait_float(INFINITY)},
        {"float", plait_float(5e-324)},
        {"string", plait_string("")},
        {"string", plait_string_n("蛇\0🐍", 8)},
        {"vec2", plait_vector2((plait_vec2){1, 2})},
        {"vec3", plait_vector((plait_vec3){0.1f, 2, -3})},
        {"vec4", plait_vector4((plait_vec4){1, 2, 3, 4})},
        {"quat", plait_quaternion((plait_quat){0, 0.6f, 0, 0.8f})},
        {"entity", plait_entity_value(0)},
        {"entity", plait_entity_value(0xfedcba9876543210)},
        {"entity", plait_entity_value(PLAIT_NO_ENTITY)},
        {"handle", plait_handle(0xfedcba9876543210)},
        {"list", plait_list(items, 3)},
        {"list", plait_list(NULL, 0)},
        {"map", plait_map(entries, 2)},
        {"map", plait_map(NULL, 0)},
        {"any", plait_nil()},
        {"any", plait_map(entries, 2)},
    };
    char source[8192];
    char *end = source + sprintf(source, "%s", PICK("public static class Trip {\n", "local Trip = {}\n", ""));
    for (int i = 0; i < (int)COUNT(samples); i++) {
        OK(plait_bind(rt, text_of("Game.Give%d() -> %s", i, samples[i].type), give_user, &samples[i].value));
        OK(plait_bind(rt, text_of("Game.Is%d(%s value) -> bool", i, samples[i].type), equals_user,
                      &samples[i].value));
        end += sprintf(end,
                       PICK("public static bool T%1$d() { return Game.Is%1$d(Game.Give%1$d()); }\n",
                            "function Trip.T%1$d() return Game.Is%1$d(Game.Give%1$d()) end\n",
                            "func T%1$d() { return Game.Is%1$d(Game.Give%1$d()); }\n"),
                       i);
    }
    strcpy(end, PICK("public static object Echo(object value) { return value; } }",
                     "function Trip.Echo(value) return value end return Trip",
                     "func Echo(value) { return value; }"));
    load(file_of("Trip"), source);
    for (int i = 0; i < (int)COUNT(samples); i++) {
        const plait_value value = samples[i].value;
        printf("%d: %s\n", i, samples[i].type), fflush(stdout);
        CHECK(plait_as_bool(result_of(text_of("Trip.T%d", i), NULL, 0)));
        const plait_value back = result_of("Trip.Echo", &value, 1);
        if (value.type == PLAIT_ENTITY)
            CHECK(plait_as_entity(back) == plait_as_entity(value));
        else if (value.type == PLAIT_HANDLE)
            CHECK(plait_as_handle(back) == plait_as_handle(value));
        else if (IN(lua) && value.type >= PLAIT_LIST && !plait_length(value))
            CHECK(back.type >= PLAIT_LIST && !plait_length(back));
        else
            CHECK(same(back, value));
    }
}

CASE(defaults_enums_and_constants) {
    const plait_enum_member keys[] = {{"Space", 32}, {"Left", -5}};
    OK(plait_bind_enum(rt, "Key", keys, 2));
    OK(plait_bind_constant(rt, "Arena.Width", plait_int(640)));
    OK(plait_bind_constant(rt, "Arena.Name", plait_string("a \"pit\" \\ 坑\n")));
    OK(plait_bind(rt, "Code(Key key = Left) -> int", echo, NULL));
    OK(plait_bind(rt, "Game.Audio.Say(string text = \"a, \\\"b\\\"\") -> string", echo, NULL));
    SCRIPT(
        "Uses",
        "public static class Uses { public static string Run() { return Host.Code(Key.Space) + \" \" + Host.Code() + \" \" + Arena.Width + Game.Audio.Say() + Arena.Name; }\n"
        "public static void Bad() { Host.Code((Key)7); } }",
        "return { Run = function() return Code(Key.Space) .. ' ' .. Code() .. ' ' .. Arena.Width .. Game.Audio.Say() .. Arena.Name end,\n"
        "Bad = function() Code(7) end }",
        "func Run() { return Code(Key.Space) $ \" \" $ Code() $ \" \" $ Arena.Width $ Game.Audio.Say() $ Arena.Name; }\n"
        "func Bad() { var key = 7; Code(key); }");
    CHECK(is_text(result_of("Uses.Run", NULL, 0), "32 -5 640a, \"b\"a \"pit\" \\ 坑\n"));
    FAILS(plait_call(rt, "Uses.Bad", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "7 is not a member of Key");
    CHECK(plait_last_error(rt)->line == 2);
}

CASE(a_wrong_result_from_the_engine_is_a_script_error) {
    plait_value text = plait_string("seven");
    OK(plait_bind(rt, "Game.Wrong() -> int", give_user, &text));
    OK(plait_bind(rt, "Game.Forgot() -> int", echo, NULL));
    SCRIPT(
        "Asks",
        "public static class Asks { public static void A() { Game.Wrong(); } public static void B() { Game.Forgot(); } }",
        "return { A = function() Game.Wrong() end, B = function() Game.Forgot() end }",
        "func A() { Game.Wrong(); } func B() { Game.Forgot(); }");
    FAILS(plait_call(rt, "Asks.A", NULL, 0, NULL), PLAIT_ERR_SCRIPT,
          "Game.Wrong: bad result: expected int, got string");
    FAILS(plait_call(rt, "Asks.B", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "returned 0 results, but declared 1");
}

CASE(a_cyclic_or_very_deep_value_stays_inside) {
    OK(plait_bind(rt, "Game.Take(any value) -> any", echo, NULL));
    SCRIPT(
        "Knots",
        "using L = System.Collections.Generic.List<object>; public static class Knots {\n"
        "public static object Cycle() { var a = new L(); a.Add(a); a.Add(a); return a; }\n"
        "public static object Deep(int n) { var a = new L(); while (--n > 0) a = new L { a }; return a; }\n"
        "public static object Wide() { var a = new L(); for (int i = 0; i < 50; i++) a = new L { a, a }; return a; }\n"
        "public static void Pass() { Game.Take(Cycle()); } }",
        "local Knots = {}\nfunction Knots.Cycle() local a = {} a[1], a[2] = a, a return a end\n"
        "function Knots.Deep(n) local a = {} for _ = 2, n do a = { a } end return a end\n"
        "function Knots.Wide() local a = {} for _ = 1, 50 do a = { a, a } end return a end\n"
        "function Knots.Pass() Game.Take(Knots.Cycle()) end return Knots",
        "\nfunc Cycle() { var a = []; push(a, a); push(a, a); return a; }\n"
        "func Deep(n) { var a = []; while (--n > 0) a = [a]; return a; }\n"
        "func Wide() { var a = []; for (var i = 0; i < 50; i++) a = [a, a]; return a; }\n"
        "func Pass() { Game.Take(Cycle()); }");
    plait_results results;
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    CHECK(plait_call(rt, "Knots.Cycle", NULL, 0, &results) == PLAIT_ERR_SCRIPT && results.count == 0);
    CHECK(plait_call(rt, "Knots.Deep", (plait_value[]){plait_int(200000)}, 1, &results) == PLAIT_ERR_SCRIPT);
    CHECK(plait_call(rt, "Knots.Pass", NULL, 0, NULL) == PLAIT_ERR_SCRIPT && plait_last_error(rt)->line == 5);
    /* Shallow and small in the script, but 2^50 items as a copy. */
    const plait_status wide = plait_call(rt, "Knots.Wide", NULL, 0, &results);
    CHECK(wide == PLAIT_ERR_SCRIPT || wide == PLAIT_ERR_MEMORY);
    CHECK(plait_length(result_of("Knots.Deep", (plait_value[]){plait_int(60)}, 1)) == 1);
}

static plait_callable kept, borrowed;
HOST(keep) {
    OK(plait_retain(rt, kept = plait_as_callable(args[0])));
}
HOST(borrow) {
    borrowed = plait_as_callable(args[0]);
}

CASE(functions_are_kept_and_released) {
    OK(plait_bind(rt, "Game.Keep(function f)", keep, NULL));
    OK(plait_bind(rt, "Game.Borrow(function f)", borrow, NULL));
    SCRIPT(
        "Gives",
        "public static class Gives { public static long Twice(long n) { return 2 * n; }\n"
        "public static void Run() { Game.Keep((System.Func<long, long>)Twice); Game.Borrow((System.Action)Run); } }",
        "local G = {} function G.Twice(n) return 2 * n end function G.Run() Game.Keep(G.Twice) Game.Borrow(G.Run) end return G",
        "func Twice(n) { return 2 * n; } func Run() { Game.Keep(Twice); Game.Borrow(Run); }");
    plait_callable resolved;
    plait_results results;
    OK(plait_call(rt, "Gives.Run", NULL, 0, NULL));
    OK(plait_resolve(rt, "Gives.Twice", &resolved));
    frames(2);
    OK(plait_invoke(rt, kept, (plait_value[]){plait_int(4)}, 1, &results));
    OK(plait_invoke(rt, resolved, results.values, results.count, &results));
    CHECK(plait_as_int(results.values[0]) == 16);
    CHECK(plait_invoke(rt, borrowed, NULL, 0, NULL) == PLAIT_ERR_NOT_FOUND);

    plait_runtime *other = new_runtime();
    CHECK(plait_invoke(other, kept, NULL, 0, NULL) == PLAIT_ERR_NOT_FOUND);
    plait_free(other);

    OK(plait_release(rt, kept));
    CHECK(plait_invoke(rt, kept, NULL, 0, NULL) == PLAIT_ERR_NOT_FOUND &&
          plait_release(rt, kept) == PLAIT_ERR_NOT_FOUND);
    OK(plait_unload(rt, "Gives"));
    CHECK(plait_invoke(rt, resolved, NULL, 0, NULL) == PLAIT_ERR_NOT_FOUND);
    OK(plait_release(rt, resolved));
}

typedef struct {
    bool flag;
    int8_t i8;
    uint8_t u8;
    int16_t i16;
    uint16_t u16;
    int32_t i32, serial;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
    plait_vec2 v2;
    plait_vec4 v4;
    plait_entity owner;
} Stats;

static Stats *stats;
static void *get_stats(plait_entity entity, void *user) {
    return stats;
}

/* The storage moves, and what it leaves behind is spoilt. */
HOST(move_storage) {
    Stats *old = stats;
    *(stats = malloc(sizeof *stats)) = *old;
    memset(old, 0x55, sizeof *old), free(old);
    plait_return(context, plait_int(3));
}

CASE(components_are_read_and_written_in_place) {
#define FIELD(name, type)                                                                                    \
    {                                                                                                        \
        #name, PLAIT_FIELD_##type, offsetof(Stats, name)                                                     \
    }
    const plait_field fields[] = {FIELD(flag, BOOL), FIELD(i8, I8),   FIELD(u8, U8),       FIELD(i16, I16),
                                  FIELD(u16, U16),   FIELD(i32, I32), FIELD(serial, I32),  FIELD(u32, U32),
                                  FIELD(i64, I64),   FIELD(u64, U64), FIELD(f32, F32),     FIELD(f64, F64),
                                  FIELD(v2, VEC2),   FIELD(v4, VEC4), FIELD(owner, ENTITY)};
    OK(plait_bind_component(rt, "Stats", fields, COUNT(fields), get_stats, NULL));
    OK(plait_set_read_only(rt, "Stats.serial"));
    OK(plait_bind(rt, "Game.Move() -> int", move_storage, NULL));
    SCRIPT(
        "Edits",
        "using Plait; public class Edits : Entity { Stats s; void OnCreate() { s = GetComponent<Stats>(); }\n"
        "void OnUpdate(float dt) { s.flag = !s.flag; s.i8 -= 1; s.u8 += 1; s.i16 -= 1; s.u16 += 1; s.i32 += (int)Game.Move(); s.u32 += 1; s.i64 -= s.serial;"
        " s.u64 += 1; s.f32 *= 2; s.f64 *= 2; s.v2 *= 2; s.v4 *= 2; s.owner = this; } }",
        "return { OnCreate = function(self) self.s = self:GetComponent('Stats') end,\n"
        "OnUpdate = function(self) local s = self.s s.flag = not s.flag s.i8 = s.i8 - 1 s.u8 = s.u8 + 1 s.i16 = s.i16 - 1 s.u16 = s.u16 + 1"
        " s.i32 = s.i32 + Game.Move() s.u32 = s.u32 + 1 s.i64 = s.i64 - s.serial s.u64 = s.u64 + 1 s.f32 = s.f32 * 2 s.f64 = s.f64 * 2"
        " s.v2 = s.v2 * 2 s.v4 = s.v4 * 2 s.owner = self.ID end }",
        "var s; func OnCreate() { s = get_component(self, \"Stats\"); }\n"
        "func OnUpdate(dt) { s.flag = !s.flag; s.i8--; s.u8++; s.i16--; s.u16++; s.i32 += Game.Move(); s.u32++; s.i64 -= s.serial;"
        " s.u64++; s.f32 *= 2; s.f64 *= 2; s.v2 *= 2; s.v4 *= 2; s.owner = self; }");
    *(stats = malloc(sizeof *stats)) =
        (Stats){false,          -127,  254, -32767, 65534,        4, 1, UINT32_MAX - 1, INT64_MIN + 1,
                UINT64_MAX - 1, 0.25f, 0.1, {1, 2}, {1, 2, 3, 4}, 0};
    OK(plait_attach(rt, 9, "Edits"));
    frames(1);
    CHECK(stats->flag && stats->i8 == INT8_MIN && stats->u8 == UINT8_MAX && stats->i16 == INT16_MIN &&
          stats->u16 == UINT16_MAX);
    CHECK(stats->i32 == 7 && stats->u32 == UINT32_MAX && stats->i64 == INT64_MIN && stats->u64 == UINT64_MAX);
    CHECK(stats->f32 == 0.5f && stats->f64 == 0.2 && stats->v2.y == 4 && stats->v4.w == 8 &&
          stats->owner == 9);

    free(stats), stats = NULL;
    frames(2);
    REPORTED(PLAIT_ERR_SCRIPT, "Stats");
    CHECK(errors.entity == 9 && errors.line == 2 && !strcmp(errors.script, "Edits"));
}
