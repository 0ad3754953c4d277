/* What is particular to C# in the schema of fields, in paths, and in evaluating code. */
#include "engine.h"

#include "saving.h"

static bool is(const char *text, const char *expected) {
    return !strcmp(text, expected);
}

static void check_field(const plait_field_info *field, void *user) {
    record_output(PLAIT_LOG_INFO, field->name, NULL);
    if (is(field->name, "root")) {
        const plait_field_info *const *members = field->fields;
        CHECK(field->field_count == 4 && is_text(members[0]->default_value, "node"));
        CHECK(members[1]->element->fields == members && is(members[1]->element->class_name, "Node"));
        CHECK(is(members[2]->name, "weight") && is(members[3]->name, "Worn"));
        CHECK(members[3]->fields[0]->maximum == 5);
    } else if (is(field->name, "grid")) {
        CHECK(is(field->element->element->type, "float") && field->element->element->maximum == 2);
    } else if (is(field->name, "rota")) {
        CHECK(field->key->member_count == 7 && is(field->element->class_name, "Armour"));
    }
}

static void check_schema(void) {
    OK(plait_list_fields(rt, "Castle", check_field, NULL));
    OK(plait_list_fields(rt, "Maze", check_field, NULL));
    PRINTED("root\nspare\ngrid\nsuits\nkeys\nrota\nLevel\nGuards\nendless\n");
    const uint32_t line = line_of("scripts/Inspected.cs", "misused");
    CHECK(strstr(warnings, text_of("Inspected.cs:%u: Castle.misused: [SerializeField]", line)));
}

static plait_status set(const char *path, plait_value value) {
    return plait_set_field(rt, 1, "Castle", path, value);
}

static int64_t int_at(const char *path) {
    return int_field(1, "Castle", path);
}

static void check_paths(void) {
    const plait_value four = plait_int(4);
    OK(set("root.children[0]", plait_nil()));
    OK(set("root.children[0].Worn.size.x", four));
    OK(set("root.children[0].weight", four));
    CHECK(plait_as_float(field_of(1, "Castle", "root.children[0].Worn.size.X")) == 4);

    OK(set("suits[1]", plait_nil()));
    OK(set("suits[1].plates", four));
    OK(set("suits[1].lastHit.Damage[1]", four));
    OK(plait_remove_item(rt, 1, "Castle", "suits[0]"));
    OK(set("rota.Monday", plait_nil()));
    OK(set("rota[1].plates", four));
    OK(set("Guards[1]", four));
    OK(set("keys[0]", four));
    OK(set("Level", four));
    CHECK(int_at("suits[0].plates") == 4 && int_at("rota.Monday.plates") == 4);
    CHECK(int_at("guards[1]") == 4 && int_at("keys[0]") == 4 && int_at("suits[0].lastHit.Damage[1]") == 4);

    FAILS(set("keys[1]", four), PLAIT_ERR_ARGUMENT, "has that item already");
    FAILS(set("relic.plates", four), PLAIT_ERR_ARGUMENT, "relic.plates: relic is read-only");
    FAILS(set("Copies[0]", four), PLAIT_ERR_ARGUMENT, "Copies is read-only");
    FAILS(set("spare.name", four), PLAIT_ERR_NOT_FOUND, "spare is null");
    FAILS(set("guards._size", four), PLAIT_ERR_NOT_FOUND, "guards has no member '_size'");
    FAILS(set("grid[0][2]", four), PLAIT_ERR_NOT_FOUND, "grid[0] has 1 item");
    FAILS(plait_remove_item(rt, 1, "Castle", "root.name"), PLAIT_ERR_ARGUMENT, "can be removed");

    OK(restore(2, saved(1)));
    CHECK(int_field(2, "Castle", "root.children[0].weight") == 4 && int_field(2, "Castle", "Level") == 4);
}

static plait_results results;

static plait_status evaluate(const char *code) {
    return plait_evaluate(rt, 1, "Castle", code, strlen(code), &results);
}

static void check_evaluating(void) {
    const char *const code =
        "var all = new[] { Same(this) }.ToList();\n"
        "Alarm += () => height++; Alarm();\n"
        "int step = 1;\n"
        "(new Builder(\"a;\").Append(all.Sum(c => c.height + height + step)).ToString(),\n"
        " new Secret().number + root.weight, all[0] == this)";
    OK(evaluate(code));
    CHECK(results.count == 3 && is_text(results.values[0], "a;17"));
    CHECK(plait_as_int(results.values[1]) == 45 && plait_as_bool(results.values[2]));
    OK(evaluate(code));
    CHECK(is_text(results.values[0], "a;21"));

    OK(evaluate("new Version(1, 2)"));
    CHECK(results.count == 1 && is_text(results.values[0], "1.2"));
    OK(evaluate("int unused = 1"));
    CHECK(results.count == 0);

    CHECK(evaluate("height = 0;\nheight++; nothing") == PLAIT_ERR_COMPILE);
    const plait_error *error = plait_last_error(rt);
    CHECK(is(error->file, "console") && error->line == 2 && error->column == 11);
    FAILS(evaluate("Func<int, int> f = null;\nf = n => f(n) + 1; f(0)"), PLAIT_ERR_SCRIPT, "stack overflow");
    error = plait_last_error(rt);
    CHECK(is(error->file, "console") && error->line == 2);
    FAILS(evaluate("Fall()"), PLAIT_ERR_SCRIPT, "fallen");

    // The handler that the console has added cannot be carried.
    edit("Inspected.cs", "fallen", "gone");
    OK(plait_reload(rt));
    CHECK(strstr(warnings, "Castle.Alarm") && int_at("height") == 10);
}

CASE(schema_paths_and_evaluating) {
    lift_time_limit();
    OK(plait_bind_struct(rt, "Hit", &(plait_member){"Damage", "i32[2]", 0}, 1, 8, NULL));
    OK(plait_load(rt, copy_in("scripts/Inspected.cs", "Inspected.cs")));
    OK(plait_attach(rt, 1, "Castle"));
    check_schema();
    check_paths();
    check_evaluating();
}
