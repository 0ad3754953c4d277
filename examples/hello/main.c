/* A whole engine: one component, one function, and three scripts that talk to each other.
 * usage: hello SCRIPTS_FOLDER */
#include <plait.h>
#include <stdio.h>
#include <stdlib.h>

/* An entity is any number that the engine chooses. */
enum { HERO, GUARD, DOOR, ENTITIES };

typedef struct {
    plait_vec3 position;
} Transform;

static Transform transforms[ENTITIES];

/* Tells Plait where an entity's Transform is, or that it has none. Scripts read and write it in place. */
static void *get_transform(plait_entity entity, void *user) {
    return entity < ENTITIES ? &transforms[entity] : NULL;
}

/* Game.Say. Plait has already checked the arguments against its declaration. */
static void say(plait_context *context, const plait_value *args, size_t count, void *user) {
    static const char *const names[] = {"Hero (C#)", "Guard (Snake)", "Door (Lua)"};
    const plait_entity who = plait_as_entity(args[0]);
    if (who < ENTITIES)
        printf("%s: %s\n", names[who], plait_as_string(args[1]));
    else
        plait_raise(context, "there is no such entity");
}

/* Ends the program if a call has failed. A failure may have several errors, as a compiler's does. */
static void check(plait_runtime *rt, plait_status status) {
    if (status == PLAIT_OK) return;
    for (const plait_error *error = plait_last_error(rt); error; error = error->next) {
        fprintf(stderr, "%s:%u: %s\n", error->file, error->line, error->message);
    }
    exit(1);
}

int main(int argc, char **argv) {
    plait_runtime *rt = plait_new();

    /* Declare what scripts may use. */
    const plait_field fields[] = {{"Position", PLAIT_FIELD_VEC3, offsetof(Transform, position)}};
    check(rt, plait_bind_component(rt, "Transform", fields, 1, get_transform, NULL));
    check(rt, plait_bind(rt, "Game.Say(entity who, string text)", say, NULL));

    /* Load the scripts, attach them to entities, and set their fields as an editor would. */
    check(rt, plait_load(rt, argc > 1 ? argv[1] : "scripts"));
    check(rt, plait_attach(rt, HERO, "Hero"));
    check(rt, plait_attach(rt, GUARD, "Guard"));
    check(rt, plait_attach(rt, DOOR, "Door"));
    check(rt, plait_set_field(rt, HERO, "Hero", "guard", plait_entity_value(GUARD)));
    check(rt, plait_set_field(rt, GUARD, "Guard", "door", plait_entity_value(DOOR)));

    /* Five seconds of the game. In each frame, the scripts' tasks may take up to 2 ms. */
    const float dt = 1.0f / 60;
    const uint32_t task_budget_us = 2000;
    for (int frame = 0; frame < 300; frame++)
        check(rt, plait_update(rt, dt, task_budget_us));

    printf("The door has risen to y = %g\n", transforms[DOOR].position.y);
    plait_free(rt);
    return 0;
}
