/* 32-bit numbers, typed lists, optional values, flags, static properties and overloads. */
#include "physics.h"

static double time_scale = 1;
static plait_value widths[2], marks[2];

HOST(delta_time) {
    CHECK(count == 0);
    plait_return(context, plait_float(DT));
}

HOST(get_scale) {
    plait_return(context, plait_float(time_scale));
}

HOST(set_scale) {
    CHECK(count == 1 && plait_type_of(args[0]) == PLAIT_FLOAT);
    time_scale = plait_as_float(args[0]);
}

HOST(get_pair) {
    plait_return(context, plait_list(user, 2));
}

HOST(set_pair) {
    CHECK(plait_length(args[count - 1]) == 2);
    memcpy(user, plait_as_list(args[count - 1]), 2 * sizeof(plait_value));
}

HOST(add_one) {
    plait_return(context, plait_int(plait_as_int(args[0]) + 1));
}

HOST(give_user_text) {
    plait_return(context, plait_string(user));
}

HOST(find) {
    const size_t length = plait_length(args[0]);
    plait_return(context, length ? plait_int((int64_t)length) : plait_nil());
}

HOST(greet) {
    plait_return(context, plait_type_of(args[0]) == PLAIT_NIL ? plait_string("nobody") : args[0]);
}

HOST(echo) {
    plait_return(context, args[0]);
}

HOST(halves) {
    plait_value items[2];
    CHECK(plait_length(args[0]) == COUNT(items));
    for (size_t i = 0; i < COUNT(items); i++) {
        const plait_value item = plait_as_list(args[0])[i];
        CHECK(plait_type_of(item) == PLAIT_INT);
        items[i] = plait_float(plait_as_float(item) / 2);
    }
    plait_return(context, plait_list(items, COUNT(items)));
}

static void start(void) {
    widths[0] = widths[1] = marks[0] = marks[1] = plait_int(1);
    bind_test_functions();
    bind_enums();
    OK(plait_bind_property(rt, "static Time.DeltaTime: f32", delta_time, NULL, NULL));
    OK(plait_bind_property(rt, "static Time.Scale: f32", get_scale, set_scale, NULL));
    OK(plait_bind_property(rt, "static Time.Marks: list<int>", get_pair, set_pair, marks));
    OK(plait_bind_component(rt, "Label", NULL, 0, get_light, NULL));
    OK(plait_bind_property(rt, "Label.Widths: list", get_pair, set_pair, widths));
    OK(plait_bind(rt, "Game.Count(i32 number) -> i32", add_one, NULL));
    OK(plait_bind(rt, "Game.Kind(float value) -> string", give_user_text, "float"));
    OK(plait_bind(rt, "overload Game.Kind(int value) -> string", give_user_text, "int"));
    OK(plait_bind(rt, "overload Game.Kind(string value) -> string", give_user_text, "string"));
    OK(plait_bind(rt, "overload Game.Kind(vec3 value, float scale) -> string", give_user_text, "vec3"));
    OK(plait_bind(rt, "Game.Find(string name) -> int?", find, NULL));
    OK(plait_bind(rt, "Game.Greet(string? name) -> string", greet, NULL));
    OK(plait_bind(rt, "Game.Mask(Layers layers) -> int", echo, NULL));
    OK(plait_bind(rt, "Game.Halves(list<i32> numbers) -> list<f32>", halves, NULL));
    load_script("Declared");
    attach_up_to(1, "Declared");
}

/* The write has reached the engine, or else the script has been told where it is lost. */
static void check_not_lost(const char *method, const plait_value *written, int64_t expected) {
    const plait_status status = plait_call_method(rt, 1, method, NULL, 0, NULL);
    const bool was_refused = status == PLAIT_ERR_SCRIPT && plait_last_error(rt)->line > 0;
    const char *source = source_of("Declared");
    const uint32_t line = line_in(source, method) + IN(lua);
    const bool was_warned_of = strstr(warnings, text_of("%s:%u", file_of("Declared"), line));
    CHECK(plait_as_int(*written) == expected || was_refused || was_warned_of);
}

CASE(each_kind_works_and_is_checked) {
    start();
    RUN(1, "Use");
    CHECK(time_scale == 3);
    check_not_lost("WriteIntoProperty", &widths[0], 9);
    check_not_lost("WriteIntoStaticProperty", &marks[1], 8);

    REFUSED(1, "GetTooMuch", "2147483648 is out of range for i32");
    REFUSED(1, "PassWrongLayer", "4 is not a combination of the members of Layers");
    // C#'s compiler refuses these, and Snake's the last.
    if (!IN(csharp)) {
        REFUSED(1, "PassTooMuch", "out of range for i32");
        REFUSED(1, "PassWrongItem", "item 2: expected i32, got string");
        REFUSED(1, "MatchNoOverload", "no overload of Game.Kind takes (bool)");
    }
    if (IN(lua)) REFUSED(1, "SetReadOnly", "read-only");

    OK(plait_bind(rt, "overload Game.Find(bool value) -> string", give_user_text, "bool"));
    OK(edit_script("Declared", "\"not yet\"", "Game.Find(true)"));
    CHECK(is_text(method_result(1, "UseLaterOverload"), "bool"));
    RUN(1, "Use");
}
