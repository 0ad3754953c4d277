/* Visiting the entities that have given components. */
#include "scripted.h"

enum { ENTITIES = 1000 };

/* One component. An entity has it if its value is not 0. */
typedef struct {
    int32_t values[ENTITIES];
    int times_listed;
} Column;

static Column bodies, glows;

static void *get_value(plait_entity entity, void *user) {
    Column *column = user;
    return entity < ENTITIES && column->values[entity] ? &column->values[entity] : NULL;
}

static size_t list_entities(plait_entity *out, size_t capacity, void *user) {
    Column *column = user;
    size_t count = 0;
    for (plait_entity entity = 0; entity < ENTITIES; entity++) {
        if (!column->values[entity]) continue;
        if (count < capacity) out[count] = entity;
        count++;
    }
    if (capacity > 0) column->times_listed++;
    return count;
}

static void bind_column(const char *component, const char *field, Column *column) {
    const plait_field value = {field, PLAIT_FIELD_I32, 0};
    OK(plait_bind_component(rt, component, &value, 1, get_value, column));
    OK(plait_set_component_lister(rt, component, list_entities, column));
}

static uint64_t memory_used(void) {
    uint64_t bytes;
    OK(plait_get_memory(rt, (plait_language)language_index(), &bytes));
    return bytes;
}

CASE(visit_those_that_have_them_all) {
    bind_test_functions();
    bind_column("Body", "Mass", &bodies);
    bind_column("Glow", "Power", &glows);
    OK(plait_bind_component(rt, "Tag", NULL, 0, get_value, &bodies));
    FAILS(plait_set_component_lister(rt, "Glo", list_entities, NULL), PLAIT_ERR_NOT_FOUND, "'Glow'");
    load_script("Seeker");
    attach_up_to(1, "Seeker");
    CHECK(plait_as_int(method_result(1, "SumMasses")) == 0);

    for (int entity = 0; entity < ENTITIES; entity += 2)
        bodies.values[entity] = 2;
    glows.values[0] = glows.values[3] = glows.values[4] = glows.values[6] = glows.values[8] = 10;
    CHECK(plait_as_int(method_result(1, "SumMasses")) == 80 && bodies.times_listed == 0);
    CHECK(plait_as_int(method_result(1, "CountPairs")) == 10);
    CHECK(glows.values[0] == 11 && glows.values[8] == 11);
    REFUSED(1, "ListUnlisted", "no way to list the entities that have Tag");

    RUN(1, "VisitSlowly");
    whole_frames(1);
    bodies.values[4] = 0;
    glows.values[2] = 1;
    CHECK(plait_as_int(method_result(1, "SumMasses")) == 68);
    whole_frames(5);
    PRINTED("0 seen\n6 seen\n8 seen\n");

    // Even one small object for each entity would come to megabytes.
    for (int entity = 0; entity < ENTITIES; entity++)
        bodies.values[entity] = glows.values[entity] = 1;
    RUN(1, "SumMasses");
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    const uint64_t before = memory_used();
    for (int round = 0; round < 10; round++) {
        CHECK(plait_as_int(method_result(1, "SumMasses")) == ENTITIES);
        CHECK(memory_used() < before + 20000);
    }
}
