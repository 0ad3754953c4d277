/* What an editor asks for: listings, saved entities, saved declarations and statistics. */
#include "languages.h"
#include "saving.h"

static void load_turret(const char *extra_field) {
    const char *format = pick(
        /* C# */
        "using Plait;\n"
        "public class Turret : Entity {\n"
        "    [Range(0, 10), Tooltip(\"Shots a second\")] public double rate = 2.5;\n"
        "    public Entity target;\n"
        "    public string name = \"\";\n"
        "    public long seed;\n"
        "    public Vector3 aim;\n"
        "    int hidden;\n"
        "    %s\n"
        "    void OnCreate() { Log.Info(\"created \" + hidden++); }\n"
        "    void OnUpdate(float dt) {}\n"
        "}",
        /* Lua */
        "return {\n"
        "  ---@range 0 10\n"
        "  ---@tooltip Shots a second\n"
        "  rate = 2.5,\n"
        "  target = nil, ---@entity\n"
        "  name = '',\n"
        "  seed = 0,\n"
        "  aim = vec3(),\n"
        "  _hidden = 0,\n"
        "  %s\n"
        "  OnCreate = function() print('created 0') end,\n"
        "  OnUpdate = function() end,\n"
        "}",
        /* Snake */
        "@range(0, 10) @tooltip(\"Shots a second\") var rate = 2.5;\n"
        "@entity var target;\n"
        "var name = \"\", seed = 0, aim = vec3(0, 0, 0), _hidden;\n"
        "%s\n"
        "func OnCreate() { print(\"created 0\"); }\n"
        "func OnUpdate(dt) {}");

    load(file_of("Turret"), text_of(format, extra_field));
}

static void show_field(const plait_field_info *field, void *user) {
    record_output(PLAIT_LOG_INFO, text_of("%s %s", field->type, field->name), NULL);
    if (strcmp(field->name, "rate")) {
        CHECK(!field->has_range && !*field->tooltip);
        return;
    }
    CHECK(field->has_range);
    CHECK(field->minimum == 0);
    CHECK(field->maximum == 10);
    CHECK(!strcmp(field->tooltip, "Shots a second"));
    CHECK(plait_as_float(field->default_value) == 2.5);
}

static void copy_script(const plait_script_info *script, void *user) {
    CHECK(!strcmp(script->name, "Turret"));
    CHECK(!strcmp(script->file, file_of("Turret")));
    CHECK(script->attachable);
    const plait_language languages[] = {PLAIT_LANGUAGE_CSHARP, PLAIT_LANGUAGE_LUA, PLAIT_LANGUAGE_SNAKE};
    CHECK(script->language == languages[language_index()]);
    *(plait_script_info *)user = *script;
}

CASE(fields_are_listed_without_running_the_game) {
    load_turret("");
    OK(plait_list_fields(rt, "Turret", show_field, NULL));
    PRINTED("float rate\nentity target\nstring name\nint seed\nvec3 aim\n");
}

CASE(statistics_count_only_while_on) {
    plait_script_info info = {0};
    uint64_t bytes = 0;
    load_turret("");
    OK(plait_attach(rt, 1, "Turret"));
    OK(plait_attach(rt, 2, "Turret"));
    frames(3);
    OK(plait_list_scripts(rt, copy_script, &info));
    CHECK(info.instances == 2 && info.calls == 0 && info.nanoseconds == 0);

    OK(plait_set_option(rt, PLAIT_OPTION_STATISTICS, 1));
    frames(5);
    OK(plait_list_attached(rt, 2, copy_script, &info));
    CHECK(info.calls == 10 && info.nanoseconds > 0 && !info.disabled);

    OK(plait_get_memory(rt, info.language, &bytes));
    CHECK(bytes > 0);
}

static void check_turret(plait_entity entity) {
    CHECK(plait_as_float(field_of(entity, "Turret", "rate")) == 0.1 + 0.2);
    CHECK(int_field(entity, "Turret", "seed") == INT64_MAX - 1);
    CHECK(plait_as_entity(field_of(entity, "Turret", "target")) == 0xfedcba9876543211);
    CHECK(is_text(field_of(entity, "Turret", "name"), "炮塔 \"é\"\n🐍"));
    CHECK(plait_as_vector(field_of(entity, "Turret", "aim")).x == 0.1f);
}

CASE(a_saved_entity_comes_back) {
    load_turret("");
    OK(plait_attach(rt, 1, "Turret"));
    OK(plait_set_field(rt, 1, "Turret", "rate", plait_float(0.1 + 0.2)));
    OK(plait_set_field(rt, 1, "Turret", "target", plait_entity_value(0xfedcba9876543211)));
    OK(plait_set_field(rt, 1, "Turret", "name", plait_string("炮塔 \"é\"\n🐍")));
    OK(plait_set_field(rt, 1, "Turret", "seed", plait_int(INT64_MAX - 1)));
    OK(plait_set_field(rt, 1, "Turret", "aim", plait_vector((plait_vec3){0.1f, 0, -1})));
    CHECK(strstr(saved(1), "炮塔"));
    CHECK(!strstr(saved(1), "hidden"));

    OK(restore(2, saved(1)));
    check_turret(2);
    CHECK(!strcmp(saved(1), saved(2)));
    PRINTED("");
}

CASE(version_1_opens_and_keeps_what_the_script_has_lost) {
    load_turret("");
    FAILS(restore(1, read_file("fixtures/entity1.json", NULL)), PLAIT_ERR_NOT_FOUND, "Retired");
    check_turret(1);
    CHECK(!strcmp(saved(1), read_file("fixtures/entity1.json", NULL)));
    load_turret(pick("public int ammo;", "ammo = 0,", "var ammo = 0;"));
    CHECK(int_field(1, "Turret", "ammo") == 12);
}

CASE(bad_json_changes_nothing) {
    FAILS(restore(1, "{\n\"format\": \"plait-entity\",\n oops"), PLAIT_ERR_ARGUMENT, "not a saved entity");
    CHECK(plait_last_error(rt)->line == 3);
    FAILS(restore(1, "{\"format\": \"plait-entity\", \"version\": 99, \"scripts\": []}"), PLAIT_ERR_ARGUMENT,
          "version 99");
    FAILS(restore(1, "[1, 2]"), PLAIT_ERR_ARGUMENT, "format");
    CHECK(strstr(saved(1), "\"scripts\": []"));
}

HOST(seven) {
    plait_return(context, plait_int(7));
}

CASE(a_keyword_of_any_language_can_be_declared) {
    OK(plait_bind(rt, "Game.end(int class, int func = 1) -> int", seven, NULL));
    OK(plait_bind(rt, "Game.event() -> int", seven, NULL));
    OK(plait_bind(rt, "Game.while() -> int", seven, NULL));

    SCRIPT("Words",
           /* C# */
           "public static class Words {\n"
           "    public static long Sum() {\n"
           "        return Game.end(@class: 1) + Game.@event() + Game.@while();\n"
           "    }\n"
           "}",
           /* Lua */
           "return { Sum = function() return Game.end_(1) + Game.event() + Game['while']() end }",
           /* Snake */
           "func Sum() { return Game.end(1) + Game.event() + Game.while(); }");

    CHECK(plait_as_int(result_of("Words.Sum", NULL, 0)) == 21);
    OK(plait_save_declarations(rt, path_of("game.api")));
    CHECK(strstr(read_file(path_of("game.api"), NULL),
                 "plait declarations 1\nfunction Game.end(int class, int func = 1) -> int\n"));
}
