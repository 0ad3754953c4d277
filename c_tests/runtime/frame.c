/* The order of a frame, and instances that come and go in the middle of it. */
#include "languages.h"

/* Notes each callback, after giving the engine the chance to interfere. */
static void write_witness(const char *name) {
    const char *format = pick(
        /* C# */
        "public class %1$s : Plait.Entity {\n"
        "    void OnCreate() { Game.Note(ID, \"%1$s create\"); }\n"
        "    void OnUpdate(float dt) {\n"
        "        Game.Turn(ID);\n"
        "        Game.Note(ID, \"%1$s update\");\n"
        "    }\n"
        "    void OnDestroy() { Game.Note(ID, \"%1$s destroy\"); }\n"
        "    string Name() { return \"%1$s\"; }\n"
        "}",
        /* Lua */
        "local W = {}\n"
        "function W:OnCreate() Game.Note(self.ID, '%1$s create') end\n"
        "function W:OnUpdate()\n"
        "  Game.Turn(self.ID)\n"
        "  Game.Note(self.ID, '%1$s update')\n"
        "end\n"
        "function W:OnDestroy() Game.Note(self.ID, '%1$s destroy') end\n"
        "function W:Name() return '%1$s' end\n"
        "return W",
        /* Snake */
        "func OnCreate() { Game.Note(self, \"%1$s create\"); }\n"
        "func OnUpdate(dt) {\n"
        "    Game.Turn(self);\n"
        "    Game.Note(self, \"%1$s update\");\n"
        "}\n"
        "func OnDestroy() { Game.Note(self, \"%1$s destroy\"); }\n"
        "func Name() { return \"%1$s\"; }");

    write_file(file_of(name), text_of(format, name));
}

static void (*on_turn)(plait_entity entity);

HOST(turn) {
    if (on_turn) on_turn(plait_as_entity(args[0]));
}

static void set_up(void) {
    bind_note();
    OK(plait_bind(rt, "Game.Turn(entity who)", turn, NULL));
    write_witness("A");
    write_witness("B");
    OK(plait_load(rt, path_of("")));
}

CASE(scripts_run_in_order_of_first_attach) {
    set_up();
    OK(plait_attach(rt, 2, "B"));
    OK(plait_attach(rt, 2, "A"));
    OK(plait_attach(rt, 1, "B"));
    OK(plait_attach(rt, 3, "A"));
    FAILS(plait_attach(rt, 2, "A"), PLAIT_ERR_ARGUMENT, "already has it");
    FAILS(plait_attach(rt, PLAIT_NO_ENTITY, "A"), PLAIT_ERR_ARGUMENT, "not an entity");

    OK(plait_detach(rt, 3, "A"));
    PRINTED("");
    CHECK(is_text(method_result(2, "Name"), "B"));
    PRINTED("2 B create\n");

    frames(1);
    PRINTED("2 A create\n1 B create\n2 B update\n1 B update\n2 A update\n");
    OK(plait_unload(rt, "B"));
    PRINTED("2 B destroy\n1 B destroy\n");
    FAILS(plait_attach(rt, 5, "B"), PLAIT_ERR_NOT_FOUND, "B");

    free_runtime();
    PRINTED("2 A destroy\n");
}

static void meddle(plait_entity entity) {
    if (entity != 2) return;
    OK(plait_detach(rt, 2, NULL));
    OK(plait_detach(rt, 3, NULL));
    OK(plait_detach(rt, 1, NULL));

    /* Enough to move every array that holds instances. */
    for (plait_entity other = 100; other < 1100; other++)
        OK(plait_attach(rt, other, "A"));
    for (plait_entity other = 100; other < 1100; other++)
        OK(plait_detach(rt, other, "A"));
    OK(plait_attach(rt, 3, "A"));
    FAILS(plait_update(rt, DT, 0), PLAIT_ERR_BUSY, "frame");
}

CASE(detaching_in_the_middle) {
    set_up();
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
    for (plait_entity entity = 1; entity <= 4; entity++)
        OK(plait_attach(rt, entity, "A"));
    frames(1);
    output[0] = 0;
    on_turn = meddle;

    frames(1);
    PRINTED("1 A update\n2 A destroy\n3 A destroy\n1 A destroy\n2 A update\n4 A update\n");
    frames(1);
    PRINTED("3 A create\n4 A update\n3 A update\n");
}

static void unload_own_script(plait_entity entity) {
    if (entity == 1) {
        OK(plait_unload(rt, "A"));
        OK(plait_reload(rt));
    }
}

CASE(unloading_waits_for_the_frame_to_end) {
    set_up();
    OK(plait_attach(rt, 1, "A"));
    OK(plait_attach(rt, 2, "A"));
    on_turn = unload_own_script;
    frames(2);
    PRINTED("1 A create\n2 A create\n1 A update\n2 A update\n1 A destroy\n2 A destroy\n");
}

CASE(a_hundred_thousand_come_and_go) {
    enum { MANY = 100000 };

    load(file_of("Ticker"), ticker_source());
    for (plait_entity i = 0; i < MANY; i++)
        OK(plait_attach(rt, i << 32, "Ticker"));
    frames(1);
    for (plait_entity i = 0; i < MANY; i += 2)
        OK(plait_detach(rt, i << 32, NULL));

    for (plait_entity i = 0; i < MANY; i += 4)
        OK(plait_attach(rt, i << 32, "Ticker"));
    frames(2);

    for (plait_entity i = 0; i < MANY; i += 997) {
        /* The odd ones have stayed. Of the others, every second one has come back. */
        const bool has_stayed = i % 2 == 1;
        const bool has_come_back = i % 4 == 0;

        if (has_stayed || has_come_back) {
            CHECK(int_field(i << 32, "Ticker", "ticks") == (has_stayed ? 3 : 2));
        } else {
            plait_value ticks;
            CHECK(plait_get_field(rt, i << 32, "Ticker", "ticks", &ticks) == PLAIT_ERR_NOT_FOUND);
            CHECK(plait_as_int(ticks) == 0);
        }
    }
    FAILS(plait_set_field(rt, 0, "Ticker", "tick", plait_int(1)), PLAIT_ERR_NOT_FOUND, "tick");
}
