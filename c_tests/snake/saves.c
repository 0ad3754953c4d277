/* Saving and restoring Snake's variables. */
#include "snake_harness.h"
#include "saving.h"

static void restore_and_free(plait_entity entity, char *json) {
    OK(restore(entity, json));
    free(json);
}

static void call_with_seed(plait_entity entity, const char *method, int seed) {
    OK(plait_call_method(rt, entity, method, (plait_value[]){plait_int(seed)}, 1, NULL));
}

/* The script of graphs.snk, with another damage for arrows and perhaps with an item before the others. */
static void load_graphs(int damage, const char *new_item) {
    const char *source = read_file("graphs.snk", NULL);
    const char *at_damage = strstr(source, "7, bonus");
    const char *at_items = strstr(source, "{id: \"axe\"");
    edit("Graphs.snk", "%.*s%d%.*s%s%s", (int)(at_damage - source), source, damage,
         (int)(at_items - at_damage - 1), at_damage + 1, new_item, at_items);
}

CASE(random_graphs_come_through_a_reload_and_a_save) {
    const int seeds = getenv("PLAIT_SNAKE_GC") ? 4 : 150;
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
    load_graphs(7, "");
    for (int seed = 0; seed < seeds; seed++) {
        OK(plait_attach(rt, (plait_entity)seed, "Graphs"));
        call_with_seed((plait_entity)seed, "Build", seed);
    }

    char *before_the_edit[150];
    for (int seed = 0; seed < seeds; seed++)
        before_the_edit[seed] = lasting_save((plait_entity)seed);
    load_graphs(70, "{id: \"club\", weight: 3}, ");

    for (int seed = 0; seed < seeds; seed++) {
        call_with_seed((plait_entity)seed, "Check", seed);
        restore_and_free(1000, lasting_save((plait_entity)seed));
        call_with_seed(1000, "Check", seed);
        restore_and_free(1000, before_the_edit[seed]);
        call_with_seed(1000, "Check", seed);
    }
    CHECK(!*warnings);
}

CASE(its_own_functions_and_components_come_back) {
    bind_body();
    load("C.snk", "var state = idle, body;\n"
                  "func idle() {}\n"
                  "func chase() { print(\"chasing\", body.Layer); }\n"
                  "func Alarm() { state = chase; body = get_component(self, \"Body\"); }\n"
                  "func Act() { state(); }");
    OK(plait_attach(rt, 1, "C"));
    call_on(1, "Alarm");
    char *json = lasting_save(1);
    OK(plait_detach(rt, 1, NULL));
    restore_and_free(1, json);
    call_on(1, "Act");
    PRINTED("chasing 0\n");
    CHECK(!*warnings);
}

CASE(what_cannot_be_saved_costs_only_itself) {
    bind_body();
    load("C.snk", "var bag;\n"
                  "func Fill() { bag = [1, {name: \"lamp\", on: get_component(entity(1), \"Body\")}, 3]; }\n"
                  "func Show() { print(bag); }");
    OK(plait_attach(rt, 2, "C"));
    call_on(2, "Fill");
    restore_and_free(3, lasting_save(2));
    CHECK(!strcmp(warnings, "C on entity 2 is saved without some values: "
                            "bag[1].on is a component of another entity\n"));
    call_on(3, "Show");
    PRINTED("[1, {name: \"lamp\"}, 3]\n");
}

CASE(a_part_of_a_constant_that_is_gone_comes_back_as_a_copy_until_it_returns) {
    const char *source = "const KINDS = {%s: {damage: %d}};\n"
                         "var kind;\n"
                         "func Choose() { kind = KINDS.arrow; }\n"
                         "func Show() { print(kind, kind == KINDS.arrow); }";
    edit("C.snk", source, "arrow", 7);
    OK(plait_attach(rt, 1, "C"));
    call_on(1, "Choose");
    char *json = lasting_save(1);

    edit("C.snk", source, "cannon", 50);
    restore_and_free(2, json);
    CHECK(strstr(warnings, "kind is used only in part: KINDS.arrow is gone"));
    call_on(2, "Show");
    edit("C.snk", source, "arrow", 8);
    call_on(2, "Show");
    PRINTED("{damage: 7} false\n{damage: 8} true\n");
}

CASE(a_constant_that_the_game_has_changed_is_saved_as_data) {
    load("C.snk",
         "const START = [1]; var bag = START; func Add() { push(bag, 2); } func Show() { print(bag); }");
    OK(plait_attach(rt, 1, "C"));
    call_on(1, "Add");
    restore_and_free(2, lasting_save(1));
    call_on(2, "Show");
    PRINTED("[1, 2]\n");
}
