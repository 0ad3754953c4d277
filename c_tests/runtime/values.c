/* Every kind of value and declaration, from the engine to a script and back. */
#include "languages.h"

#include <math.h>

static bool same(plait_value a, plait_value b);

static bool same_items(const plait_value *a, const plait_value *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!same(a[i], b[i])) return false;
    }
    return true;
}

static bool same_entries(const plait_entry *a, const plait_entry *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!same(a[i].key, b[i].key) || !same(a[i].value, b[i].value)) return false;
    }
    return true;
}

/* Floats are compared by their bits. */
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
        return same_items(plait_as_list(a), plait_as_list(b), length);
    case PLAIT_MAP:
        return same_entries(plait_as_map(a), plait_as_map(b), length);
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

/* A script may give an entity or a handle back as an int, and Lua cannot tell an empty list from an empty
 * map. */
static void check_echoed(plait_value value, plait_value back) {
    const bool is_empty_collection = value.type >= PLAIT_LIST && !plait_length(value);
    if (value.type == PLAIT_ENTITY)
        CHECK(plait_as_entity(back) == plait_as_entity(value));
    else if (value.type == PLAIT_HANDLE)
        CHECK(plait_as_handle(back) == plait_as_handle(value));
    else if (IN(lua) && is_empty_collection)
        CHECK(back.type >= PLAIT_LIST && !plait_length(back));
    else
        CHECK(same(back, value));
}

/* For each N below `count`, Trip.TN takes a value from Game.GiveN and has Game.IsN compare it. */
static void load_trip(int count) {
    const char *head = pick("public static class Trip {\n", "local Trip = {}\n", "");
    const char *trip = pick("public static bool T%1$d() { return Game.Is%1$d(Game.Give%1$d()); }\n",
                            "function Trip.T%1$d() return Game.Is%1$d(Game.Give%1$d()) end\n",
                            "func T%1$d() { return Game.Is%1$d(Game.Give%1$d()); }\n");
    const char *tail =
        pick("public static object Echo(object value) { return value; } }",
             "function Trip.Echo(value) return value end return Trip", "func Echo(value) { return value; }");
    char source[8192];
    strcpy(source, head);

    for (int i = 0; i < count; i++)
        strcat(source, text_of(trip, i));
    strcat(source, tail);
    load(file_of("Trip"), source);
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

    for (int i = 0; i < (int)COUNT(samples); i++) {
        OK(plait_bind(rt, text_of("Game.Give%d() -> %s", i, samples[i].type), give_user, &samples[i].value));
        OK(plait_bind(rt, text_of("Game.Is%d(%s value) -> bool", i, samples[i].type), equals_user,
                      &samples[i].value));
    }

    load_trip((int)COUNT(samples));
    for (int i = 0; i < (int)COUNT(samples); i++) {
        const plait_value value = samples[i].value;
        printf("%d: %s\n", i, samples[i].type);
        fflush(stdout);
        CHECK(plait_as_bool(result_of(text_of("Trip.T%d", i), NULL, 0)));
        check_echoed(value, result_of("Trip.Echo", &value, 1));
    }
}

CASE(defaults_enums_and_constants) {
    const plait_enum_member keys[] = {{"Space", 32}, {"Left", -5}};
    OK(plait_bind_enum(rt, "Key", keys, 2));
    OK(plait_bind_constant(rt, "Arena.Width", plait_int(640)));
    OK(plait_bind_constant(rt, "Arena.Name", plait_string("a \"pit\" \\ 坑\n")));
    OK(plait_bind(rt, "Code(Key key = Left) -> int", echo, NULL));
    OK(plait_bind(rt, "Game.Audio.Say(string text = \"a, \\\"b\\\"\") -> string", echo, NULL));

    const char *source = pick(
        /* C# */
        "public static class Uses {\n"
        "    public static string Run() {\n"
        "        return Host.Code(Key.Space) + \" \" + Host.Code() + \" \"\n"
        "            + Arena.Width + Game.Audio.Say() + Arena.Name;\n"
        "    }\n"
        "    public static void Bad() { Host.Code((Key)7); }\n"
        "}",
        /* Lua */
        "return {\n"
        "  Run = function()\n"
        "    return Code(Key.Space)\n"
        "      .. ' '\n"
        "      .. Code()\n"
        "      .. ' '\n"
        "      .. Arena.Width\n"
        "      .. Game.Audio.Say()\n"
        "      .. Arena.Name\n"
        "  end,\n"
        "  Bad = function() Code(7) end,\n"
        "}",
        /* Snake */
        "func Run() {\n"
        "    return Code(Key.Space) $ \" \" $ Code() $ \" \"\n"
        "        $ Arena.Width $ Game.Audio.Say() $ Arena.Name;\n"
        "}\n"
        "func Bad() {\n"
        "    var key = 7;\n"
        "    Code(key);\n"
        "}");
    load(file_of("Uses"), source);

    CHECK(is_text(result_of("Uses.Run", NULL, 0), "32 -5 640a, \"b\"a \"pit\" \\ 坑\n"));
    FAILS(plait_call(rt, "Uses.Bad", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "7 is not a member of Key");
    CHECK(plait_last_error(rt)->line == line_in(source, pick("(Key)7", "Code(7)", "Code(key)")));
}

CASE(a_wrong_result_from_the_engine_is_a_script_error) {
    plait_value text = plait_string("seven");
    OK(plait_bind(rt, "Game.Wrong() -> int", give_user, &text));
    OK(plait_bind(rt, "Game.Forgot() -> int", echo, NULL));

    SCRIPT("Asks",
           /* C# */
           "public static class Asks {\n"
           "    public static void A() { Game.Wrong(); }\n"
           "    public static void B() { Game.Forgot(); }\n"
           "}",
           /* Lua */
           "return { A = function() Game.Wrong() end, B = function() Game.Forgot() end }",
           /* Snake */
           "func A() { Game.Wrong(); } func B() { Game.Forgot(); }");
    FAILS(plait_call(rt, "Asks.A", NULL, 0, NULL), PLAIT_ERR_SCRIPT,
          "Game.Wrong: bad result: expected int, got string");
    FAILS(plait_call(rt, "Asks.B", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "returned 0 results, but declared 1");
}

CASE(a_cyclic_or_very_deep_value_stays_inside) {
    OK(plait_bind(rt, "Game.Take(any value) -> any", echo, NULL));
    const char *source = pick(
        /* C# */
        "using L = System.Collections.Generic.List<object>;\n"
        "public static class Knots {\n"
        "    public static object Cycle() {\n"
        "        var a = new L();\n"
        "        a.Add(a);\n"
        "        a.Add(a);\n"
        "        return a;\n"
        "    }\n"
        "    public static object Deep(int n) {\n"
        "        var a = new L();\n"
        "        while (--n > 0) a = new L { a };\n"
        "        return a;\n"
        "    }\n"
        "    public static object Wide() {\n"
        "        var a = new L();\n"
        "        for (int i = 0; i < 50; i++) a = new L { a, a };\n"
        "        return a;\n"
        "    }\n"
        "    public static void Pass() { Game.Take(Cycle()); }\n"
        "}",
        /* Lua */
        "local Knots = {}\n"
        "\n"
        "function Knots.Cycle()\n"
        "  local a = {}\n"
        "  a[1], a[2] = a, a\n"
        "  return a\n"
        "end\n"
        "\n"
        "function Knots.Deep(n)\n"
        "  local a = {}\n"
        "  for _ = 2, n do\n"
        "    a = { a }\n"
        "  end\n"
        "  return a\n"
        "end\n"
        "\n"
        "function Knots.Wide()\n"
        "  local a = {}\n"
        "  for _ = 1, 50 do\n"
        "    a = { a, a }\n"
        "  end\n"
        "  return a\n"
        "end\n"
        "\n"
        "function Knots.Pass() Game.Take(Knots.Cycle()) end\n"
        "return Knots",
        /* Snake */
        "func Cycle() {\n"
        "    var a = [];\n"
        "    push(a, a);\n"
        "    push(a, a);\n"
        "    return a;\n"
        "}\n"
        "func Deep(n) {\n"
        "    var a = [];\n"
        "    while (--n > 0) a = [a];\n"
        "    return a;\n"
        "}\n"
        "func Wide() {\n"
        "    var a = [];\n"
        "    for (var i = 0; i < 50; i++) a = [a, a];\n"
        "    return a;\n"
        "}\n"
        "func Pass() { Game.Take(Cycle()); }");
    load(file_of("Knots"), source);

    plait_results results;
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    CHECK(plait_call(rt, "Knots.Cycle", NULL, 0, &results) == PLAIT_ERR_SCRIPT);
    CHECK(results.count == 0);
    CHECK(plait_call(rt, "Knots.Deep", (plait_value[]){plait_int(200000)}, 1, &results) == PLAIT_ERR_SCRIPT);
    CHECK(plait_call(rt, "Knots.Pass", NULL, 0, NULL) == PLAIT_ERR_SCRIPT);
    CHECK(plait_last_error(rt)->line == line_in(source, "Game.Take"));

    /* Shallow and small in the script, but 2^50 items as a copy. */
    const plait_status wide = plait_call(rt, "Knots.Wide", NULL, 0, &results);
    CHECK(wide == PLAIT_ERR_SCRIPT || wide == PLAIT_ERR_MEMORY);
    CHECK(plait_length(result_of("Knots.Deep", (plait_value[]){plait_int(60)}, 1)) == 1);
}

static plait_callable kept, borrowed;

HOST(keep) {
    kept = plait_as_callable(args[0]);
    OK(plait_retain(rt, kept));
}

HOST(borrow) {
    borrowed = plait_as_callable(args[0]);
}

CASE(functions_are_kept_and_released) {
    OK(plait_bind(rt, "Game.Keep(function f)", keep, NULL));
    OK(plait_bind(rt, "Game.Borrow(function f)", borrow, NULL));
    SCRIPT("Gives",
           /* C# */
           "public static class Gives {\n"
           "    public static long Twice(long n) { return 2 * n; }\n"
           "    public static void Run() {\n"
           "        Game.Keep((System.Func<long, long>)Twice);\n"
           "        Game.Borrow((System.Action)Run);\n"
           "    }\n"
           "}",
           /* Lua */
           "local G = {}\n"
           "function G.Twice(n) return 2 * n end\n"
           "function G.Run()\n"
           "  Game.Keep(G.Twice)\n"
           "  Game.Borrow(G.Run)\n"
           "end\n"
           "return G",
           /* Snake */
           "func Twice(n) { return 2 * n; }\n"
           "func Run() {\n"
           "    Game.Keep(Twice);\n"
           "    Game.Borrow(Run);\n"
           "}");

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
    CHECK(plait_invoke(rt, kept, NULL, 0, NULL) == PLAIT_ERR_NOT_FOUND);
    CHECK(plait_release(rt, kept) == PLAIT_ERR_NOT_FOUND);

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
    stats = malloc(sizeof *stats);
    *stats = *old;
    memset(old, 0x55, sizeof *old);
    free(old);
    plait_return(context, plait_int(3));
}

#define FIELD(name, type) {#name, PLAIT_FIELD_##type, offsetof(Stats, name)}

CASE(components_are_read_and_written_in_place) {
    const plait_field fields[] = {FIELD(flag, BOOL), FIELD(i8, I8),   FIELD(u8, U8),       FIELD(i16, I16),
                                  FIELD(u16, U16),   FIELD(i32, I32), FIELD(serial, I32),  FIELD(u32, U32),
                                  FIELD(i64, I64),   FIELD(u64, U64), FIELD(f32, F32),     FIELD(f64, F64),
                                  FIELD(v2, VEC2),   FIELD(v4, VEC4), FIELD(owner, ENTITY)};
    OK(plait_bind_component(rt, "Stats", fields, COUNT(fields), get_stats, NULL));
    OK(plait_set_read_only(rt, "Stats.serial"));
    OK(plait_bind(rt, "Game.Move() -> int", move_storage, NULL));

    const char *source = pick(
        /* C# */
        "using Plait;\n"
        "public class Edits : Entity {\n"
        "    Stats s;\n"
        "    void OnCreate() { s = GetComponent<Stats>(); }\n"
        "    void OnUpdate(float dt) {\n"
        "        s.flag = !s.flag;\n"
        "        s.i8 -= 1;\n"
        "        s.u8 += 1;\n"
        "        s.i16 -= 1;\n"
        "        s.u16 += 1;\n"
        "        s.i32 += (int)Game.Move();\n"
        "        s.u32 += 1;\n"
        "        s.i64 -= s.serial;\n"
        "        s.u64 += 1;\n"
        "        s.f32 *= 2;\n"
        "        s.f64 *= 2;\n"
        "        s.v2 *= 2;\n"
        "        s.v4 *= 2;\n"
        "        s.owner = this;\n"
        "    }\n"
        "}",
        /* Lua */
        "return {\n"
        "  OnCreate = function(self) self.s = self:GetComponent('Stats') end,\n"
        "  OnUpdate = function(self)\n"
        "    local s = self.s\n"
        "    s.flag = not s.flag\n"
        "    s.i8 = s.i8 - 1\n"
        "    s.u8 = s.u8 + 1\n"
        "    s.i16 = s.i16 - 1\n"
        "    s.u16 = s.u16 + 1\n"
        "    s.i32 = s.i32 + Game.Move()\n"
        "    s.u32 = s.u32 + 1\n"
        "    s.i64 = s.i64 - s.serial\n"
        "    s.u64 = s.u64 + 1\n"
        "    s.f32 = s.f32 * 2\n"
        "    s.f64 = s.f64 * 2\n"
        "    s.v2 = s.v2 * 2\n"
        "    s.v4 = s.v4 * 2\n"
        "    s.owner = self.ID\n"
        "  end,\n"
        "}",
        /* Snake */
        "var s;\n"
        "func OnCreate() { s = get_component(self, \"Stats\"); }\n"
        "func OnUpdate(dt) {\n"
        "    s.flag = !s.flag;\n"
        "    s.i8--;\n"
        "    s.u8++;\n"
        "    s.i16--;\n"
        "    s.u16++;\n"
        "    s.i32 += Game.Move();\n"
        "    s.u32++;\n"
        "    s.i64 -= s.serial;\n"
        "    s.u64++;\n"
        "    s.f32 *= 2;\n"
        "    s.f64 *= 2;\n"
        "    s.v2 *= 2;\n"
        "    s.v4 *= 2;\n"
        "    s.owner = self;\n"
        "}");
    load(file_of("Edits"), source);

    stats = malloc(sizeof *stats);

    /* Most of the ints are one away from the end of their range. */
    *stats = (Stats){.i8 = INT8_MIN + 1,
                     .u8 = UINT8_MAX - 1,
                     .i16 = INT16_MIN + 1,
                     .u16 = UINT16_MAX - 1,
                     .i32 = 4,
                     .serial = 1,
                     .u32 = UINT32_MAX - 1,
                     .i64 = INT64_MIN + 1,
                     .u64 = UINT64_MAX - 1,
                     .f32 = 0.25f,
                     .f64 = 0.1,
                     .v2 = {1, 2},
                     .v4 = {1, 2, 3, 4}};

    OK(plait_attach(rt, 9, "Edits"));
    frames(1);
    CHECK(stats->flag);
    CHECK(stats->i8 == INT8_MIN);
    CHECK(stats->u8 == UINT8_MAX);
    CHECK(stats->i16 == INT16_MIN);
    CHECK(stats->u16 == UINT16_MAX);
    CHECK(stats->i32 == 7);
    CHECK(stats->u32 == UINT32_MAX);
    CHECK(stats->i64 == INT64_MIN);
    CHECK(stats->u64 == UINT64_MAX);
    CHECK(stats->f32 == 0.5f);
    CHECK(stats->f64 == 0.2);
    CHECK(stats->v2.y == 4);
    CHECK(stats->v4.w == 8);
    CHECK(stats->owner == 9);

    free(stats);
    stats = NULL;
    frames(2);
    REPORTED(PLAIT_ERR_SCRIPT, "Stats");
    CHECK(errors.entity == 9);
    CHECK(errors.line == line_in(source, "s.flag"));
    CHECK(!strcmp(errors.script, "Edits"));
}
