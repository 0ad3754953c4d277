/* Saving several entities at once, and restoring them under other ids. */
#include "physics.h"

static plait_entity entity_at(plait_entity entity, const char *path) {
    return plait_as_entity(field_of(entity, "Part", path));
}

static plait_status restore_all(const plait_entity *entities, size_t count, const char *json) {
    return plait_restore_entities(rt, entities, count, json, strlen(json));
}

/* Entity 1 has 2 as its child, and 50, which is not in the prefab, as its parent. */
static void check_copy(plait_entity first, plait_entity second) {
    CHECK(entity_at(first, "parent") == 50 && entity_at(second, "parent") == first);
    CHECK(entity_at(first, "children[0]") == second && entity_at(first, "joint.other") == second);
    CHECK(entity_at(first, "aim.Other") == second && int_field(first, "Part", "number") == 2);
    CHECK(instance_state(second, NULL) == PLAIT_INSTANCE_SWITCHED_OFF);
}

CASE(references_among_them_follow_their_new_ids) {
    bind_test_functions();
    bind_structs();
    load_script("Part");
    attach_up_to(2, "Part");
    OK(plait_call_method(rt, 1, "Link", ARGS(plait_entity_value(50), plait_entity_value(2)), NULL));
    OK(plait_set_field(rt, 2, "Part", "parent", plait_entity_value(1)));
    OK(plait_set_enabled(rt, 2, NULL, false));

    plait_value value;
    OK(plait_save_entities(rt, (plait_entity[]){1, 2, 3}, 3, &value));
    char *json = strdup(plait_as_string(value));
    OK(plait_list_saved_entities(rt, json, strlen(json), &value));
    CHECK(plait_length(value) == 3 && plait_as_entity(plait_as_list(value)[1]) == 2);

    OK(restore_all((plait_entity[]){11, 12, 13}, 3, json));
    check_copy(11, 12);
    frames(1);
    PRINTED("12 is a child\n");

    OK(restore_all((plait_entity[]){31, 32}, 2, read_file("fixtures/entities1.json", NULL)));
    check_copy(31, 32);

    // Ids may be swapped, and a script may load only later.
    OK(plait_unload(rt, "Part"));
    FAILS(restore_all((plait_entity[]){2, 1, 3}, 3, json), PLAIT_ERR_NOT_FOUND, "Part");
    OK(edit_script("Part", "is a child", "is a late child"));
    check_copy(2, 1);

    FAILS(restore_all((plait_entity[]){21, 22}, 2, json), PLAIT_ERR_ARGUMENT, "3 entities were saved");
    FAILS(restore_all((plait_entity[]){21, 22, 21}, 3, json), PLAIT_ERR_ARGUMENT, "21 is in the list twice");
    FAILS(plait_restore_entity(rt, 21, json, strlen(json)), PLAIT_ERR_ARGUMENT, "not a saved entity");
    CHECK(instance_state(21, NULL) == PLAIT_INSTANCE_ABSENT && !warnings[0]);
    free(json);
}
