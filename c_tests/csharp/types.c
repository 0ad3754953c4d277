/* The engine's structs, objects and other types, in what is particular to C#. */
#include "engine.h"

#include "saving.h"

typedef struct {
    float distance;
    int32_t secret;
    plait_entity other;
} Hit;

typedef struct __attribute__((packed)) {
    uint8_t mode;
    double weight;
    uint32_t owners[2];
    int16_t grid[2][3];
} Packed;

typedef struct {
    int32_t cells[300];
} Large;

typedef struct {
    int32_t grid[2][3][2];
    float limits[2];
    uint8_t modes[2];
} Board;

static plait_type_id hit_type, sound_type;
static Board board = {.limits = {1, 2}};
static Hit hits[2] = {{1, 11, 5}, {2, 22, PLAIT_NO_ENTITY}};
static uint64_t ids[2] = {7, 8};
static uint8_t modes[2];
static int sound, sound_references;
static plait_pending *owed[4];

/* A property's value, and how often it has been set. */
typedef struct {
    plait_value items[4];
    size_t length;
    int writes;
} Stored;

static Stored widths, spots;

HOST(get_stored) {
    Stored *stored = user;
    plait_return(context, plait_list(stored->items, stored->length));
}

HOST(set_stored) {
    Stored *stored = user;
    stored->length = plait_length(args[count - 1]);
    CHECK(stored->length <= COUNT(stored->items));
    memcpy(stored->items, plait_as_list(args[count - 1]), stored->length * sizeof(plait_value));
    stored->writes++;
}

HOST(count_writes) {
    plait_return(context, plait_int(widths.writes));
}

HOST(give_all) {
    for (size_t i = 0; i < count; i++) {
        const void *data = plait_as_struct(args[i], hit_type);
        CHECK((uintptr_t)data % 16 == 0);
        plait_return(context, args[i]);
    }
}

HOST(secret_of) {
    plait_return(context, plait_int(((const Hit *)plait_as_struct(args[0], hit_type))->secret));
}

HOST(get_buffer) {
    const char *element = plait_as_string(args[0]);
    void *data = !strcmp(element, "Hit") ? (void *)hits : !strcmp(element, "Mode:u8") ? (void *)modes : ids;
    plait_value buffer;
    OK(plait_wrap_buffer(rt, element, data, 2, false, NULL, NULL, &buffer));
    plait_return(context, buffer);
}

static void release_sound(void *owner) {
    sound_references--;
}

HOST(get_sound) {
    plait_value object;
    sound_references++;
    OK(plait_wrap_object(rt, sound_type, &sound, release_sound, NULL, &object));
    plait_return(context, object);
}

HOST(withdraw) {
    OK(plait_withdraw(rt, plait_as_object(args[0])));
}

HOST(give_volume) {
    CHECK(plait_as_object(args[0]) == &sound);
    plait_return(context, plait_float(0.5));
}

HOST(promise) {
    owed[plait_as_int(args[0])] = plait_return_pending(rt, context);
}

static void *get_board(plait_entity entity, void *user) {
    return entity < 3000 ? &board : NULL;
}

static size_t list_boards(plait_entity *out, size_t capacity, void *user) {
    for (size_t i = 0; i < capacity && i < 3000; i++)
        out[i] = i;
    return 3000;
}

static void declare_structs(void) {
    const plait_member hit[] = {{"Distance", "f32", offsetof(Hit, distance)},
                                {"Other", "entity", offsetof(Hit, other)}};
    const plait_member packed[] = {{"Mode", "Mode:u8", offsetof(Packed, mode)},
                                   {"Weight", "f64", offsetof(Packed, weight)},
                                   {"Owners", "entity32[2]", offsetof(Packed, owners)},
                                   {"Grid", "i16[2][3]", offsetof(Packed, grid)}};
    const plait_member large[] = {{"Cells", "i32[300]", 0}};
    const plait_member bits[] = {{"Number", "f32", 0}, {"Bits", "u32", 0}};
    OK(plait_bind_struct(rt, "Hit", hit, COUNT(hit), sizeof(Hit), &hit_type));
    OK(plait_bind_struct(rt, "Packed", packed, COUNT(packed), sizeof(Packed), NULL));
    OK(plait_bind_struct(rt, "Large", large, COUNT(large), sizeof(Large), NULL));
    OK(plait_bind_struct(rt, "Bits", bits, COUNT(bits), sizeof(float), NULL));
}

static void declare_board(void) {
    const plait_member fields[] = {{"Grid", "i32[2][3][2]", offsetof(Board, grid)},
                                   {"Limits", "f32[2]", offsetof(Board, limits)},
                                   {"Modes", "Mode:u8[2]", offsetof(Board, modes)}};
    OK(plait_bind_component(rt, "Board", NULL, 0, get_board, NULL));
    OK(plait_bind_fields(rt, "Board", fields, COUNT(fields)));
    OK(plait_set_read_only(rt, "Board.Limits"));
    OK(plait_set_component_lister(rt, "Board", list_boards, NULL));
    OK(plait_bind_property(rt, "Board.Widths: list", get_stored, set_stored, &widths));
    OK(plait_bind_property(rt, "Board.Counts: list<int>", get_stored, set_stored, &widths));
    OK(plait_bind_property(rt, "Board.Fixed: list", get_stored, NULL, &widths));
    OK(plait_bind_property(rt, "static Board.Places: list<vec2>", get_stored, set_stored, &spots));
    OK(plait_bind_property(rt, "static Board.Writes: int", count_writes, NULL, NULL));
}

static void declare_types(void) {
    const plait_enum_member members[] = {{"Slow", 1}, {"Fast", 200}};
    lift_time_limit();
    OK(plait_bind_enum(rt, "Mode", members, COUNT(members)));
    declare_structs();
    declare_board();
    OK(plait_bind_class(rt, "Asset", NULL, NULL));
    OK(plait_bind_class(rt, "Sound", "Asset", &sound_type));
    OK(plait_bind_property(rt, "Sound.Sound: f32", give_volume, NULL, NULL));
    OK(plait_bind_event(rt, "Game.Struck(entity who, Hit hit)"));
    OK(plait_bind_attribute(rt, "Asset(string kind, f32 scale = 0.5, Mode mode = Fast)"));
    OK(plait_bind_attribute(rt, "Choices(i32... numbers)"));

    EACH(declaration, "Echo.Hit(Hit hit) -> Hit", "Echo.Two(Hit a, Packed b) -> (Hit, Packed)",
         "Echo.Named(string name, Hit hit) -> (string, Hit)", "Echo.Large(Large large) -> Large",
         "Echo.Maybe(Hit? hit, i32? number, Mode? mode) -> (Hit?, i32?, Mode?)",
         "Echo.Tint(color tint) -> color",
         "Echo.Defaults(i32 a = 3, f32 b = 0.25, int? c = 7) -> (i32, f32, int?)",
         "Echo.Lists(list<list<Hit>> hits, list<Mode?> modes) -> (list<list<Hit>>, list<Mode?>)",
         "Echo.Any(any value) -> any", "Echo.Asset(Asset? asset) -> Asset?",
         "Echo.Sound(Sound sound) -> Sound", "Echo.Entities(buffer<entity> entities) -> buffer<entity>",
         "Echo.Rows(buffer<u32[2]> rows) -> any") {
        OK(plait_bind(rt, *declaration, give_all, NULL));
    }
    OK(plait_bind(rt, "Hit.SecretOf(Hit hit) -> int", secret_of, NULL));
    OK(plait_bind(rt, "Game.Buffer(string element) -> any", get_buffer, NULL));
    OK(plait_bind(rt, "Game.Withdraw(any what)", withdraw, NULL));
    OK(plait_bind(rt, "Game.Sound() -> Asset", get_sound, NULL));
    OK(plait_bind(rt, "Game.Promise(int index) -> pending<Hit>", promise, NULL));
    OK(plait_bind(rt, "Game.Wait(int index) -> pending", promise, NULL));
}

static void check_types(void) {
    PASSES("Types.Structs");
    PASSES("Types.Calls");
    PASSES("Types.Objects");
    PASSES("Types.Buffers");
    CHECK(hits[0].distance == 9 && hits[0].secret == 11 && modes[1] == 200);
    PASSES("Types.ComponentArrays");
    CHECK(board.grid[1][2][0] == 6 && board.grid[0][1][1] == 4 && board.limits[0] == 1);
    PASSES("Types.Queries");
    PASSES("Types.EventsAndAttributes");
    PASSES("Types.MakeNoGarbage");

    PASSES("Types.WriteBack");
    CHECK(plait_as_vector2(spots.items[0]).y == 5 && !warnings[0]);
    PASSES("Types.LoseWrites");
    const uint32_t line = line_of("scripts/Types.cs", "Fixed.Add");
    const char *lost =
        strstr(warnings, text_of("Types.cs:%u: this changes only a copy of Board.Fixed", line));
    CHECK(lost && !strstr(strstr(lost, "read-only"), "Board.Fixed"));
    CHECK(strstr(warnings, "Board.Counts, which cannot be assigned back since the statement awaits"));
    warnings[0] = 0;
}

static void check_a_reload(void) {
    OK(plait_attach(rt, 1, "Holder"));
    OK(plait_call_method(rt, 1, "Fill", NULL, 0, NULL));
    whole_frames(1);
    edit("Types.cs", "new Hit(1)", "new Hit(2)");
    reload_and_collect();
    CHECK(strstr(warnings, "the await in Holder.Await") && !strstr(warnings, "coroutine"));
    warnings[0] = 0;

    OK(plait_complete(owed[0], plait_struct(hit_type, &hits[1])));
    OK(plait_fail(owed[1], "no such file"));
    whole_frames(3);
    OK(plait_call_method(rt, 1, "CheckCarried", NULL, 0, NULL));
    whole_frames(1);
    CHECK(sound_references == 1);
}

static void check_a_save(void) {
    const char *json = saved(1);
    CHECK(strstr(json, "\"$class\": \"Packed\"") && strstr(json, "\"$entity\": \"41\""));
    CHECK(strstr(warnings, "the engine's Sound"));
    OK(restore(2, json));
    OK(plait_call_method(rt, 2, "CheckRestored", NULL, 0, NULL));

    // The engine has changed the struct since this was saved.
    OK(restore(
        3, document("2", "Holder",
                    "\"packed\": {\"$class\": \"Packed\", \"Gone\": 1, \"Weight\": 4, \"Grid\": [[1]]}")));
    CHECK(strstr(warnings, "Packed has no member Gone"));
    OK(plait_call_method(rt, 3, "CheckOlder", NULL, 0, NULL));
}

/* With no plait_collect, a finalizer has the next frame give the object back. */
static void check_releases(void) {
    OK(plait_call_method(rt, 1, "Drop", NULL, 0, NULL));
    whole_frames(1);
    PASSES("Expect.Collect");
    whole_frames(1);
    CHECK(sound_references == 0);
    CHECK(strstr(warnings, "no script waited for it: Game.Wait: no such file"));
}

/* An instance whose class is gone holds no object. */
static void check_a_stranded_instance(void) {
    plait_value value;
    OK(plait_set_field(rt, 2, "Holder", "sound", result_of("Types.GetSound", NULL, 0)));
    edit("Types.cs", "class Holder", "class Renamed");
    OK(plait_reload(rt));
    REPORTED(PLAIT_ERR_NOT_FOUND, "the script 'Holder' has stopped");
    whole_frames(1);
    CHECK(sound_references == 0);
    CHECK(plait_get_field(rt, 2, "Holder", "sound", &value) == PLAIT_ERR_NOT_FOUND);
    CHECK(plait_as_struct(field_of(2, "Holder", "edited"), hit_type));
}

CASE(work_together_with_reloads_and_saves) {
    declare_types();
    copy_in("scripts/Expect.cs", "Expect.cs");
    copy_in("scripts/Types.cs", "Types.cs");
    OK(plait_load(rt, path_of("")));
    check_types();
    check_a_reload();
    check_a_save();
    check_releases();
    check_a_stranded_instance();

    // No write to a part of a copy compiles.
    const char *lost = "class Lost {\n"
                       "    void Write(Plait.EngineBuffer<Packed> all, Packed one) {\n"
                       "        all[0].Weight = 1;\n"
                       "        all[0].Owners[1] = 1;\n"
                       "        one.Grid[0][1] = 1;\n"
                       "    }\n"
                       "}";
    CHECK(try_load("Lost.cs", lost) == PLAIT_ERR_COMPILE);
    const plait_error *error = plait_last_error(rt);
    EACH(write, "Weight", "Owners", "Grid") {
        CHECK(error && error->line == line_in(lost, *write));
        error = error->next;
    }
}

CASE(refuses_overloads_that_it_cannot_tell_apart) {
    OK(plait_bind(rt, "Game.Find(entity who)", echo, NULL));
    OK(plait_bind(rt, "overload Game.Find(handle mesh)", echo, NULL));
    FAILS(try_load("A.cs", "class A {}"), PLAIT_ERR_COMPILE,
          "C# cannot tell 'Game.Find(entity who)' from 'Game.Find(handle mesh)'");
}

/* The argument is Types.cs as an assembly, which `generated_source` has compiled. */
UNLISTED_CASE(prebuilt) {
    declare_types();
    OK(plait_load(rt, argument));
    check_types();

    PASSES("Types.LoseAnElement");
    const uint32_t line = line_of("scripts/Types.cs", "all[0].Owners");
    const char *lost = strstr(warnings, text_of("Types.cs:%u: this changes only a copy of a struct", line));
    CHECK(lost && !strstr(warnings, text_of("Types.cs:%u:", line - 1)));
}

UNLISTED_CASE(save_declarations) {
    declare_types();
    OK(plait_save_declarations(rt, argument));
}
