/* What an inspector and a console need: the schema of fields, paths into them, and evaluating code. */
#include "physics.h"

#include "saving.h"

static void start(void) {
    bind_test_functions();
    bind_structs();
    OK(plait_bind_attribute(rt, "Asset(string kind, bool required = false)"));
    load_script("Spawner");
    attach_up_to(1, "Spawner");
    frames(1);
}

static const plait_field_info *member(const plait_field_info *object, const char *name) {
    for (size_t i = 0; i < object->field_count; i++) {
        if (!strcmp(object->fields[i]->name, name)) return object->fields[i];
    }
    CHECK(!"the object has the field");
    return NULL;
}

static bool has_type(const plait_field_info *field, const char *type) {
    return field && !strcmp(field->type, type);
}

static void check_wave(const plait_field_info *wave) {
    CHECK(has_type(wave, "map") && wave->field_count == 2);
    const plait_field_info *count = member(wave, "count");
    CHECK(has_type(count, "int") && count->has_range && count->minimum == 1 && count->maximum == 9);
    CHECK(!strcmp(count->tooltip, "How many"));
    const plait_field_info *kind = member(wave, "kind");
    CHECK(has_type(kind, "Shape") && kind->member_count == 3 && !kind->is_flags);
}

static void check_field(const plait_field_info *field, void *user) {
    record_output(PLAIT_LOG_INFO, field->name, NULL);
    CHECK(!strcmp(field->header, strcmp(field->name, "waves") ? "" : "Waves"));
    CHECK(field->attribute_count == (strcmp(field->name, "icon") ? 0 : 1));

    if (!strcmp(field->name, "waves")) {
        CHECK(has_type(field, "list") && plait_length(field->default_value) == 0);
        check_wave(field->element);
    } else if (!strcmp(field->name, "boss")) {
        CHECK(has_type(field, "map") && has_type(member(field, "count"), "int"));
        CHECK(IN(snake) || !strcmp(field->class_name, "Wave"));
    } else if (!strcmp(field->name, "prices")) {
        CHECK(has_type(field, "map") && has_type(field->element, "int") && field->field_count == 0);
    } else if (!strcmp(field->name, "mask")) {
        CHECK(has_type(field, "Layers") && field->is_flags && plait_as_int(field->default_value) == 1);
    } else if (!strcmp(field->name, "aim")) {
        CHECK(field->type_id == hit_type && has_type(member(field, "Point"), "vec3"));
    } else if (!strcmp(field->name, "icon")) {
        const plait_attribute *asset = field->attributes;
        CHECK(!strcmp(asset->name, "Asset") && asset->count == 2 && is_text(asset->args[0], "texture"));
        CHECK(plait_type_of(asset->args[1]) == PLAIT_BOOL);
    }
}

static plait_status set(const char *path, plait_value value) {
    return plait_set_field(rt, 1, "Spawner", path, value);
}

static int64_t int_at(const char *path) {
    return int_field(1, "Spawner", path);
}

CASE(the_schema_and_paths_reach_every_depth) {
    start();
    OK(plait_list_fields(rt, "Spawner", check_field, NULL));
    PRINTED("waves\nboss\nprices\nmask\naim\nicon\n_speed\n");

    // The object that the script refers to twice is changed in place.
    OK(set("boss.count", plait_int(5)));
    CHECK(int_at("boss.count") == 5 && plait_as_int(method_result(1, "CountOfFavourite")) == 5);

    OK(set("waves[0]", plait_nil()));
    OK(set("waves[1]", plait_nil()));
    OK(set("waves[1].count", plait_int(8)));
    OK(set("waves[1].kind", plait_int(5)));
    CHECK(int_at("waves[0].kind") == 0 && int_at("waves[0].count") != 8);
    OK(plait_remove_item(rt, 1, "Spawner", "waves[0]"));
    CHECK(plait_length(field_of(1, "Spawner", "waves")) == 1 && int_at("waves[0].count") == 8);

    OK(set("prices[\"big rat\"]", plait_int(9)));
    OK(plait_remove_item(rt, 1, "Spawner", "prices.rat"));
    CHECK(plait_length(field_of(1, "Spawner", "prices")) == 1 && int_at("prices[\"big rat\"]") == 9);

    plait_value value;
    FAILS(plait_get_field(rt, 1, "Spawner", "waves[3].count", &value), PLAIT_ERR_NOT_FOUND, "waves");
    FAILS(plait_get_field(rt, 1, "Spawner", "boss.count.x", &value), PLAIT_ERR_NOT_FOUND, "boss.count");
    FAILS(plait_get_field(rt, 1, "Spawner", "waves[x]", &value), PLAIT_ERR_ARGUMENT, "bad path");
    CHECK(set("waves[5]", plait_nil()) == PLAIT_ERR_NOT_FOUND);
    CHECK(set("aim.Distance", plait_string("far")) == PLAIT_ERR_ARGUMENT);
    CHECK(plait_remove_item(rt, 1, "Spawner", "waves[1]") == PLAIT_ERR_NOT_FOUND);

    OK(set("_speed", plait_float(3.5)));
    OK(set("seed", plait_int(11)));
    const char *json = saved(1);
    CHECK(!strstr(json, "_secret"));
    OK(restore(2, json));
    CHECK(plait_as_float(field_of(2, "Spawner", "_speed")) == 3.5 && int_field(2, "Spawner", "seed") == 11);
    CHECK(int_field(2, "Spawner", "waves[0].kind") == 5 && !warnings[0]);
}

static plait_results results;

static plait_status evaluate(const char *code) {
    return plait_evaluate(rt, 1, "Spawner", code, strlen(code), &results);
}

static int64_t value_of(const char *code) {
    OK(evaluate(code));
    CHECK(results.count == 1);
    return plait_as_int(results.values[0]);
}

CASE(code_is_evaluated_in_an_instance) {
    start();
    CHECK(value_of(pick("Twice(_secret) + boss.count", "self:Twice(_secret) + boss.count",
                        "Twice(_secret) + boss.count")) == 81);
    OK(evaluate(pick("seed = 3; Test.Note(ID, \"set\", seed);", "seed = 3; Test.Note(self.ID, 'set', seed)",
                     "seed = 3; Test.Note(self, \"set\", seed);")));
    PRINTED("1 set 3\n");
    CHECK(int_at("seed") == 3);

    CHECK(evaluate("seed +* 1") == PLAIT_ERR_COMPILE && !strcmp(plait_last_error(rt)->file, "console"));
    CHECK(plait_last_error(rt)->line == 1 && results.count == 0);
    FAILS(evaluate("Test.Fail()"), PLAIT_ERR_SCRIPT, "on purpose");
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 200));
    CHECK(evaluate(pick("while (seed > 0) { }", "while seed > 0 do end", "while (seed > 0) {}")) ==
          PLAIT_ERR_TIMEOUT);
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 1000));
    CHECK(instance_state(1, NULL) == PLAIT_INSTANCE_ENABLED);

    OK(edit_script("Spawner", "number * 2", "number * 3"));
    CHECK(value_of(pick("Twice(seed)", "self:Twice(seed)", "Twice(seed)")) == 9);
}
