/* What of a C# instance's code runs before its first frame, and after its end. */
#include "guards.h"

CASE(a_method_that_destroys_its_entity_finishes) {
    open_scripts("Ownership");
    const plait_entity called = attach("Chest");
    OK(plait_call_method(rt, called, "Open", NULL, 0, NULL));
    PRINTED("101 gold\n101 sword\n101 gold\n101 key\n");

    /* The second is opened by its own handler. */
    const plait_entity opener = attach("Chest");
    const plait_entity other = attach("Chest");
    next_frame();
    call_method(opener, "OpenOtherAndShake", plait_entity_value(other));
    PRINTED("103 gold\n103 sword\n103 gold\n103 key\n102 gold\n102 sword\n102 gold\n102 key\n");

    attach("Chest");
    next_frame();
    call("Chest.Shake");
    PRINTED("104 gold\n104 sword\n104 gold\n104 key\n");
    call("Chest.Shake");
    PRINTED("");
}

CASE(a_shared_task_outlives_its_first_caller) {
    open_scripts("Ownership");
    const plait_entity first = attach("Orc");
    attach("Orc");
    next_frame();
    OK(plait_detach(rt, first, NULL));

    /* An instance's own task cannot go on without it. */
    const plait_entity door = attach("Door");
    const plait_entity walker = attach("Door");
    call_method(walker, "WalkThrough", plait_entity_value(door));
    OK(plait_detach(rt, door, NULL));
    next_frame();
    CHECK(!strcmp(warnings,
                  "Door 104 awaits Open, which will never finish, since Door 103 has been detached\n"));

    call("Assets.Finish");

    RUN_UNTIL(strstr(output, "2 11 101\n"));
    next_frame();
    PRINTED("blink 102\n2 11 101\n");
}

static int64_t created_of(plait_entity entity) {
    const plait_value value = plait_entity_value(entity);
    return plait_as_int(result_of("Bullet.CreatedOf", &value, 1));
}

CASE(as_runs_on_create_first) {
    open_scripts("Ownership");
    const plait_entity bullet = attach("Bullet");
    OK(plait_set_field(rt, bullet, "Bullet", "next", plait_entity_value(bullet)));
    CHECK(created_of(bullet) == 1);
    next_frame();
    CHECK(created_of(bullet) == 1);

    const plait_entity dud = attach("Bullet");
    OK(plait_set_field(rt, dud, "Bullet", "isDud", plait_bool(true)));
    CHECK(created_of(dud) == -1);

    /* A chain that is longer than calls may nest disables nothing. */
    enum { CHAIN = 1000, LINKS = 300 };
    for (plait_entity link = CHAIN; link < CHAIN + LINKS; link++) {
        OK(plait_attach(rt, link, "Bullet"));
        OK(plait_set_field(rt, link, "Bullet", "next", plait_entity_value(link + 1)));
    }
    next_frame();
    CHECK(count_disabled(CHAIN, LINKS) == 0 && created_of(CHAIN + LINKS - 1) == 1);
    CHECK(strstr(warnings, "without first running its OnCreate"));
}

CASE(a_callbacks_task_reports_its_exception) {
    open_scripts("Ownership");
    EACH(script, "UpdatesWithTask", "UpdatesWithResult", "UpdatesWithValueTask", "BeginsWithValueTask")
        throws(*script, "late");

    const plait_entity ending = attach("EndsWithTask");
    next_frame();
    OK(plait_detach(rt, ending, NULL));
    next_frame();
    check_place(errors.file, errors.line);
    REPORTED(PLAIT_ERR_SCRIPT, "late");
}
