/* What is under way when a reload comes: callbacks, awaits, and a detach. */
#include "edits.h"

CASE(callbacks_go_on_and_awaits_are_named) {
    open_game("Pending.cs");
    OK(plait_attach(rt, 1, "Level"));
    OK(plait_attach(rt, 2, "Leaver"));
    whole_frames(2);
    OK(plait_detach(rt, 2, NULL));
    RUNS(1, "Post");

    reload_with("Pending.cs", "EDITED");
    NAMED("Level.Listen.stream", "Level.Load.done", "Level.delays",
          "a function of Level.Listen that the engine holds", "the await in Level.Think",
          "the await in Level.WaitForLoad");

    CHECK(listener_count == 4);
    OK(plait_invoke(rt, listeners[0], NULL, 0, NULL));
    CHECK(plait_invoke(rt, listeners[1], NULL, 0, NULL) == PLAIT_ERR_NOT_FOUND);
    OK(plait_invoke(rt, listeners[2], NULL, 0, NULL));
    OK(plait_invoke(rt, listeners[3], NULL, 0, NULL));
    whole_frames(2);
    RUNS(1, "Verify");

    reload_with("Pending.cs", "AGAIN");
    CHECK(!warnings[0]);
}

CASE(equal_delegates_are_one_handle) {
    open_game("Handles.cs");
    OK(plait_attach(rt, 1, "Ear"));
    OK(plait_attach(rt, 2, "Ear"));
    CHECK(listener_count == 3);
    RUNS(1, "Subscribe");
    RUNS(1, "Subscribe");
    frames(2);
    CHECK(listener_count == 5);

    /* The constructors subscribe again, with the handles that they had. */
    reload_with("Handles.cs", "EDITED");
    CHECK(listener_count == 5);
    RUNS(1, "Subscribe");
    frames(2);
    CHECK(listener_count == 5);
    for (int i = 0; i < listener_count; i++)
        OK(plait_invoke(rt, listeners[i], NULL, 0, NULL));

    RUNS(1, "Unsubscribe");
    CHECK(listener_count == 2);
    frames(2);
    RUNS(1, "HasLetGo");
}

CASE(a_constructor_has_an_instance_detached) {
    open_game("Detaching.cs");
    OK(plait_attach(rt, 1, "Victim"));
    OK(plait_attach(rt, 2, "Reaper"));
    OK(plait_attach(rt, 3, "Victim"));
    OK(plait_attach(rt, 4, "Victim"));
    frames(1);

    reload_with("Detaching.cs", "EDITED");
    PRINTED("1 ends with 42\n3 ends with 42\n");
    RUNS(4, "IsAlone");
}
