/* The engine for scripts/Hero, which the tests of snapshots and saved worlds share. */
#ifndef HERO_H
#define HERO_H

#include "scripted.h"

#include "rollback.h"

typedef struct {
    int length;
    /* How many Plait has been given and has not released. */
    int references;
} Sword;

static Sword swords[] = {{30, 0}, {50, 0}};
static plait_type_id sword_type;
static plait_pending *ordered;

static inline void release_sword(void *sword) {
    ((Sword *)sword)->references--;
}

static inline plait_value wrap_sword(Sword *sword) {
    plait_value value;
    sword->references++;
    OK(plait_wrap_object(rt, sword_type, sword, release_sword, sword, &value));
    return value;
}

HOST(length_of_sword) {
    plait_return(context, plait_int(((Sword *)plait_as_object(args[0]))->length));
}

HOST(take_order) {
    ordered = plait_return_pending(rt, context);
}

static inline void declare_for_heroes(void) {
    bind_test_functions();
    OK(plait_bind_event(rt, "Game.Rang(int times)"));
    OK(plait_bind_class(rt, "Sword", NULL, &sword_type));
    OK(plait_bind(rt, "Sword:Length() -> int", length_of_sword, NULL));
    OK(plait_bind(rt, "Shop.Order() -> pending<int>", take_order, NULL));
    /* Snake has its statics in a module. */
    if (IN(snake)) load("Annals.snk", "var deeds = 0;");
}

/* Two heroes that have had their OnCreate. */
static inline void start_heroes(void) {
    declare_for_heroes();
    load_script("Hero");
    attach_up_to(2, "Hero");
    whole_frames(1);
    PRINTED("1 created\n2 created\n");
}

/* The first hero has earned a coin, listens, and has said a line. The second has a message coming. */
static inline void start_a_cutscene(void) {
    start_heroes();
    RUN(1, "Earn");
    RUN(1, "Listen");
    RUN(1, "Perform");
    whole_frames(1);
    OK(plait_send(rt, 2, "OnRang", ARGS(plait_int(7))));
    PRINTED("1 line 1\n");
}

static inline bool has_summary(plait_entity entity, const char *expected) {
    return is_text(method_result(entity, "Summary"), expected);
}

static inline void wield(plait_entity entity, Sword *sword) {
    OK(plait_call_method(rt, entity, "Wield", ARGS(wrap_sword(sword)), NULL));
}

/* The hero's closure, retained. */
static inline plait_callable tally_of(plait_entity entity) {
    const plait_callable tally = plait_as_callable(method_result(entity, "Tally"));
    OK(plait_retain(rt, tally));
    return tally;
}

static inline int64_t invoked(plait_callable function) {
    plait_results results;
    OK(plait_invoke(rt, function, NULL, 0, &results));
    return plait_as_int(results.values[0]);
}

static inline plait_task start_idling(void) {
    plait_task task;
    OK(plait_start(rt, "Hero.Idle", NULL, 0, 0, &task));
    return task;
}

static inline void collect_everything(void) {
    for (int i = 0; i < 3; i++)
        OK(plait_collect(rt, PLAIT_COLLECT_ALL));
}

#endif
