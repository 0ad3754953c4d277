/* An assembly that refers to one which the game does not ship. The argument is the folder of its builds. */
#include "harness.h"

static const char *built(const char *name) {
    return text_of("%s/%s", argument, name);
}

CASE(what_is_never_reached_may_be_missing) {
    plait_value saved;
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
    OK(plait_load(rt, built("WithEditor.dll")));
    OK(plait_attach(rt, 1, "Lamp"));
    OK(plait_set_field(rt, 1, "Lamp", "Brightness", plait_int(7)));
    frames(2);
    OK(plait_save_entity(rt, 1, &saved));
    CHECK(strstr(plait_as_string(saved), "turns"));
    CHECK(strstr(plait_as_string(saved), "Brightness"));

    load("Added.cs", "static class Added {\n"
                     "    static int Updates() { return Lamps.CountUpdates(); }\n"
                     "}");
    frames(1);
    CHECK(int_field(1, "Lamp", "turns") == 3);
    CHECK(int_field(1, "Lamp", "Brightness") == 7);
    CHECK(!warnings[0]);
    CHECK(plait_as_int(result_of("Added.Updates", NULL, 0)) == 3);
    CHECK(plait_as_int(result_of("Lamps.CountUpdates", NULL, 0)) == 3);
    FAILS(plait_call(rt, "Lamps.Reach", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "Editor");
}

CASE(what_a_script_is_made_of_may_not) {
    FAILS(plait_load(rt, built("NeedsEditor.dll")), PLAIT_ERR_COMPILE, "refers to the assembly 'Editor'");
}
