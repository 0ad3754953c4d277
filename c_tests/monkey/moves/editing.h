/* Moves of an editor: fields, lists, saves, prefabs and the console. */
#ifndef MOVES_EDITING_H
#define MOVES_EDITING_H

#include "../callbacks.h"

static void use_a_field(void) {
    const bool sets = one_in(2);
    const char *field = any_field();
    plait_value value;
    if (sets) {
        /* Scripts add to their count, so it stays a number. */
        value = strcmp(field, "count") ? any_value() : plait_int(roll(100));
    }
    const Name script = any_script();
    const plait_entity entity = any_entity();

    if (sets && one_in(6)) {
        worked(plait_remove_item(rt, entity, script.text, field));
    } else if (sets) {
        worked(plait_set_field(rt, entity, script.text, field, value));
    } else {
        const plait_status status = plait_get_field(rt, entity, script.text, field, &value);
        if (worked(status)) read_through(value);
    }
}

static void inspect(void) {
    uint64_t bytes;
    switch (roll(4)) {
    case 0:
        worked(plait_list_scripts(rt, visit_script, NULL));
        break;
    case 1:
        worked(plait_list_attached(rt, any_entity(), visit_script, NULL));
        break;
    case 2:
        worked(plait_list_fields(rt, any_script().text, visit_field, NULL));
        break;
    default:
        worked(plait_get_memory(rt, roll(4), &bytes));
    }
}

static void save_or_restore(void) {
    plait_value json;
    if (one_in(2)) {
        /* A nested move may save another entity. */
        char copy[sizeof game.saved];
        strcpy(copy, game.saved);
        worked(plait_restore_entity(rt, any_entity(), copy, strlen(copy)));
    } else {
        const plait_status status = plait_save_entity(rt, any_entity(), &json);
        if (worked(status)) snprintf(game.saved, sizeof game.saved, "%s", plait_as_string(json));
    }
}

static void use_a_prefab(void) {
    const plait_entity entities[] = {any_entity(), roll(ENTITIES)};
    plait_value value;
    if (one_in(2)) {
        const plait_status status = plait_save_entities(rt, entities, COUNT(entities), &value);
        if (worked(status)) snprintf(game.prefab, sizeof game.prefab, "%s", plait_as_string(value));
        return;
    }

    /* A nested move may save another. */
    char copy[sizeof game.prefab];
    strcpy(copy, game.prefab);
    if (!worked(plait_list_saved_entities(rt, copy, strlen(copy), &value))) return;
    CHECK(plait_length(value) == COUNT(entities));
    worked(plait_restore_entities(rt, entities, COUNT(entities), copy, strlen(copy)));
}

static void use_the_console(void) {
    const Language *language = any_language();
    /* Each line costs C# a compile. */
    if (!strcmp(language->name, "csharp") && !one_in(10)) return;
    static const char *const lines[] = {"count + Game.Poke()", "label", "nothing.at_all", "1 +"};
    const char *line = ONE_OF(lines);
    const Name script = script_of(language);

    plait_results results;
    const plait_status status = plait_evaluate(rt, any_entity(), script.text, line, strlen(line), &results);
    if (worked(status)) read_results(results);
}

#endif
