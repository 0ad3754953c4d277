/* Fields and statics through an edit. */
#include "edits.h"

CASE(definitions_keep_their_identity) {
    open_game("Definitions.cs");
    OK(plait_attach(rt, 1, "Hero"));
    frames(1);

    reload_with("Definitions.cs", "UNRELATED");
    CHECK(!warnings[0]);
    RUNS(1, "HoldsTheSameThings");

    reload_with("Definitions.cs", "EDITED");
    NAMED("Loot.Relics");
    RUNS(1, "HoldsTheSameThings");
    RUNS(1, "SeesTheEdit");
    whole_frames(4);
    CHECK(is_text(field_of(1, "Hero", "visited"), "potion rope torch "));

    reload_with("Definitions.cs", "AGAIN");
    CHECK(!warnings[0]);
    RUNS(1, "HoldsTheSameThings");
    RUNS(1, "SeesTheSecondEdit");
}

CASE(computed_initializers_are_state) {
    open_game("Computed.cs");
    PASSES("Level.Begin");
    OK(plait_attach(rt, 1, "Grunt"));
    clock_time = 2;
    OK(plait_attach(rt, 2, "Grunt"));
    PASSES("Match.Remember");

    clock_time = 50;
    reload_with("Computed.cs", "OTHER_CODE");
    CHECK(!warnings[0]);
    RUNS(1, "IsAsItWas");
    RUNS(2, "IsAsItWas");
    PASSES("Match.IsAsItWas");

    reload_with("Computed.cs", "EDITED");
    CHECK(!warnings[0]);
    RUNS(1, "HasTheNewDefaults");
    PASSES("Match.HasTheNewDefaults");
}

CASE(fields_change_their_types) {
    open_game("Fields.cs");
    OK(plait_attach(rt, 1, "Lamp"));
    RUNS(1, "Fill");

    reload_with("Fields.cs", "EDITED");
    NAMED("Lamp.fraction", "Lamp.label", "Lamp.oldName", "Lamp.packed");
    RUNS(1, "Verify");

    edit("Fields.cs", "#define EDITED\n", "");
    reload_and_collect();
    RUNS(1, "Verify");
}

CASE(containers_come_through_whole) {
    open_game("Containers.cs");
    OK(plait_attach(rt, 1, "Store"));
    whole_frames(2);

    reload_with("Containers.cs", "EDITED");
    CHECK(!warnings[0]);
    RUNS(1, "Verify");

    /* The second time, what is carried has been made by a reload. */
    whole_frames(1);
    reload_with("Containers.cs", "AGAIN");
    CHECK(!warnings[0]);
    whole_frames(8);
    RUNS(1, "Verify");
    RUNS(1, "VerifyLoops");
}

CASE(a_librarys_caches_follow_the_edit) {
    copy_in(text_of("%s/Serializer.dll", argument), "Serializer.dll");
    open_game("Caches.cs");
    OK(plait_attach(rt, 1, "Saver"));
    RUNS(1, "Verify");

    reload_with("Caches.cs", "UNRELATED");
    CHECK(!warnings[0]);
    RUNS(1, "Verify");

    reload_with("Caches.cs", "EDITED");
    CHECK(!warnings[0]);
    RUNS(1, "Verify");
    CHECK(int_field(1, "Saver", "checks") == 3);
}

CASE(a_static_initializer_that_throws_changes_nothing) {
    open_game("Failing.cs");
    OK(plait_attach(rt, 1, "Player"));
    RUNS(1, "Play");

    const char *places[] = {"IN_A_STATIC_CLASS", "IN_A_SCRIPT"};
    for (size_t i = 0; i < COUNT(places); i++) {
        define_in("Failing.cs", places[i]);
        CHECK(plait_reload(rt) == PLAIT_ERR_SCRIPT);
        const plait_error *error = plait_last_error(rt);
        CHECK(strstr(error->message, "static constructor") && strstr(error->message, "FormatException"));
        CHECK(error->line == line_of(path_of("Failing.cs"), text_of("Parse(\"%s\")", places[i])));

        RUNS(1, "Play");
        CHECK(listener_count == 2);
        OK(plait_invoke(rt, listeners[0], NULL, 0, NULL));
        OK(plait_invoke(rt, listeners[1], NULL, 0, NULL));
        edit("Failing.cs", text_of("#define %s\n", places[i]), "");
    }
    CHECK(int_field(1, "Player", "reloads") == 0);

    reload_with("Failing.cs", "EDITED");
    CHECK(!warnings[0]);
    RUNS(1, "Verify");
}

/* The old code's addresses must not be carried over, and reading them must not end the process. */
CASE(pointers_to_functions_get_their_new_defaults) {
    const char *format = "public unsafe class Abacus : Plait.Entity {\n"
                         "    static int Scale(int x) => %d * x;\n"
                         "    static delegate*<int, int> shared = &Scale;\n"
                         "    public delegate*<int, int> own = &Scale;\n"
                         "    delegate*<int, int>[] table = { &Scale };\n"
                         "    int Sum() => shared(1) + own(10) + table[0](100);\n"
                         "}\n";
    OK(plait_load(rt, write_file("Abacus.cs", text_of(format, 2))));
    OK(plait_attach(rt, 1, "Abacus"));
    CHECK(plait_as_int(method_result(1, "Sum")) == 222);

    write_file("Abacus.cs", text_of(format, 3));
    OK(plait_reload(rt));
    CHECK(plait_as_int(method_result(1, "Sum")) == 333);
}
