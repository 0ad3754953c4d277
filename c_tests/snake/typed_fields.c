/* What an inspector sees of types, enums and classes, and what it may set. */
#include "game_harness.h"

static void start_spawner(void) {
    const plait_enum_member keys[] = {{"Up", 1}, {"Down", 2}};
    OK(plait_bind_enum(rt, "Key", keys, COUNT(keys)));
    bind_body();
    load("base.snk", "enum Size { Small, Large = 4 }\n"
                     "class Thing { @tooltip(\"How big\") var size = Size.Large; var _cache = 0; }");
    start_game("%s", read_file("Spawner.snk", NULL));
}

static void write_field(const plait_field_info *field, int depth) {
    sprintf(output + strlen(output), "%s:%s", field->name,
            *field->class_name ? field->class_name : field->type);
    for (size_t i = 0; i < field->member_count; i++)
        sprintf(output + strlen(output), "|%s=%d", field->members[i].name, (int)field->members[i].value);
    if (field->has_range) sprintf(output + strlen(output), "(%g..%g)", field->minimum, field->maximum);
    if (*field->tooltip) sprintf(output + strlen(output), "(%s)", field->tooltip);
    if (field->element) write_field(field->element, depth);
    if (depth > 0 || !field->field_count) return;

    for (size_t i = 0; i < field->field_count; i++) {
        strcat(output, i ? " " : "{");
        write_field(field->fields[i], depth + 1);
    }
    strcat(output, "}");
}

static void write_line(const plait_field_info *field, void *user) {
    write_field(field, strcmp(field->name, "wave") ? 1 : 0);
    strcat(output, "\n");
    if (!strcmp(field->name, "speed")) CHECK(plait_as_float(field->default_value) == 2);
    if (!strcmp(field->name, "title")) CHECK(plait_type_of(field->default_value) == PLAIT_NIL);
}

static plait_status set(const char *path, plait_value value) {
    return plait_set_field(rt, 1, "Game", path, value);
}

static plait_status set_record(const char *path, const char *name, plait_value value) {
    return set(path, plait_map((plait_entry[]){{plait_string(name), value}}, 1));
}

CASE(types_are_listed) {
    start_spawner();
    OK(plait_list_fields(rt, "Game", write_line, NULL));
    PRINTED(
        "speed:float\n"
        "target:entity\n"
        "title:string\n"
        "key:Key|Up=1|Down=2\n"
        "body:any\n"
        "state:State|Idle=0|Run=1\n"
        "route:list:State|Idle=0|Run=1\n"
        "wave:Wave{size:Size|Small=0|Large=4(How big) count:int(1..9) next:Wave tags:list:string owner:any}\n"
        "waves:list:Wave\n"
        "first:Wave\n");
}

CASE(a_value_must_have_the_type) {
    start_spawner();
    OK(set("speed", plait_int(3)));
    OK(set("title", plait_string("Boss")));
    OK(set("title", plait_nil()));
    OK(set("target", plait_int(1)));
    OK(set("state", plait_string("Idle")));
    OK(set("route[0]", plait_string("Run")));
    HAS(1, "speed, title, target == self, state, route", "3.0 null true 0 [1]");

    FAILS(set("speed", plait_nil()), PLAIT_ERR_ARGUMENT, "expected float");
    FAILS(set("key", plait_int(7)), PLAIT_ERR_ARGUMENT, "not a member of Key");
    FAILS(set("body", plait_int(7)), PLAIT_ERR_ARGUMENT, "must be a Body");
    FAILS(set("wave", plait_int(7)), PLAIT_ERR_ARGUMENT, "wave");
    FAILS(set("route[0]", plait_int(7)), PLAIT_ERR_ARGUMENT, "not a member of State");
    FAILS(set("first.count", plait_string("many")), PLAIT_ERR_ARGUMENT, "expected int");
    FAILS(set("first.tags[0]", plait_int(1)), PLAIT_ERR_ARGUMENT, "expected string");
    FAILS(set("first.cuont", plait_int(1)), PLAIT_ERR_NOT_FOUND, "cuont");
    FAILS(set_record("wave", "cuont", plait_int(1)), PLAIT_ERR_ARGUMENT, "count");
    FAILS(set_record("wave", "count", plait_float(0.5)), PLAIT_ERR_ARGUMENT, "count: expected int");
    FAILS(plait_remove_item(rt, 1, "Game", "first.count"), PLAIT_ERR_ARGUMENT, "cannot lose a part");
    HAS(1, "speed, key, body, wave, route, first.count", "3.0 1 null null [1] 3");
}

CASE(a_map_becomes_an_object_and_a_path_leads_into_one) {
    start_spawner();
    OK(set_record("wave", "count", plait_int(5)));
    OK(set_record("wave.next", "size", plait_string("Small")));
    OK(set("wave.next.tags[0]", plait_string("fast")));
    OK(set("waves[0]", plait_nil()));
    HAS(1, "wave is Wave, wave.count, wave.owner == self, wave.next.size, waves[0].count", "true 5 true 0 3");
    CHECK(is_text(field_of(1, "Game", "wave.next.tags[0]"), "fast"));

    // What the engine gets, it can set again.
    RUN(1, "waves.push(Rush()); waves[1].haste = 5.0;");
    OK(set("waves", field_of(1, "Game", "waves")));
    OK(set("waves[1].haste", plait_int(6)));
    HAS(1, "waves.map(type), waves[1].haste", "[\"Wave\", \"Rush\"] 6.0");
}

CASE(a_failing_default_leaves_the_field_as_it_was) {
    start_game("var zero = 0, wave: Wave;\nclass Wave { var count = 1, rate = 1 / zero; }");
    FAILS(set_record("wave", "count", plait_int(5)), PLAIT_ERR_SCRIPT, "zero");
    CHECK(plait_last_error(rt)->line == 2);
    HAS(1, "wave", "null");
}

CASE(an_annotation_may_not_contradict_a_type) {
    const char *mistakes[][2] = {
        {"@type(\"float\") var a: int = 1;", "needs no `@type`"},
        {"@entity var a: int;", "another type"},
        {"@items(\"a\") var a: array<int>;", "needs no `@items`"},
        {"class A { @items(0) var a = 1; }", "is for a list or a map"},
    };
    for (size_t i = 0; i < COUNT(mistakes); i++) {
        FAILS(try_format("Wrong.snk", "\n%s", mistakes[i][0]), PLAIT_ERR_COMPILE, mistakes[i][1]);
        CHECK(plait_last_error(rt)->line == 2);
    }
}
