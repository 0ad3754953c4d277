/* What an edit does to constants, to the objects that the game holds, and to computed defaults. */
#include "snake_harness.h"

/* ---- the entries of data ---- */

/* The game takes each item of the list ITEMS, which is then edited. Gives what the game holds afterwards,
 * each item with its new position, or -1 if it is in the list no more. */
static const char *held_after(const char *before, const char *after) {
    const char *source = "const ITEMS = %s;\n"
                         "var held = [];\n"
                         "func OnCreate() { for (var item in ITEMS) push(held, item); }\n"
                         "func place(item) {\n"
                         "    for (var i = 0; i < len(ITEMS); i++) if (ITEMS[i] == item) return i;\n"
                         "    return -1;\n"
                         "}\n"
                         "func Show() {\n"
                         "    var parts = [];\n"
                         "    for (var item in held) push(parts, item $ \"@\" $ place(item));\n"
                         "    return join(parts, \" \");\n"
                         "}";
    renew_runtime();
    edit("C.snk", source, before);
    OK(plait_attach(rt, 1, "C"));
    frames(1);
    edit("C.snk", source, after);
    frames(1);
    return plait_as_string(method_result(1, "Show"));
}

#define HELD(before, after, expected) CHECK(!strcmp(held_after(before, after), expected))

CASE(an_entry_of_a_list_stays_itself) {
    /* Edited in place, with no name to go by. */
    HELD("[{hp: 1}, {hp: 2}]", "[{hp: 10}, {hp: 20}]", "{hp: 10}@0 {hp: 20}@1");
    /* Inserted, removed and moved. */
    HELD("[{hp: 1}, {hp: 2}]", "[{hp: 0}, {hp: 1}, {hp: 2}]", "{hp: 1}@1 {hp: 2}@2");
    HELD("[[1], [2], [3]]", "[[3], [1]]", "[1]@1 [2]@-1 [3]@0");
    /* Inserted and edited at once. */
    HELD("[{id: 7, hp: 1}]", "[{id: 5, hp: 1}, {id: 7, hp: 2}]", "{id: 7, hp: 2}@1");
    HELD("[{a: 1, b: 2, c: 3}]", "[{a: 7, b: 8, c: 9}, {a: 1, b: 2, c: 4}]", "{a: 1, b: 2, c: 4}@1");
    HELD("[[\"axe\", 1]]", "[[\"bow\", 1], [\"axe\", 2]]", "[\"axe\", 2]@1");
    /* Where it cannot be told, the item keeps what it had. */
    HELD("[{hp: 1}]", "[{hp: 2}, {hp: 3}]", "{hp: 1}@-1");
    /* Replaced by another, and renamed. */
    HELD("[{name: \"axe\", hp: 1}]", "[{name: \"bow\", hp: 2}]", "{name: \"axe\", hp: 1}@-1");
    HELD("[{name: \"ax\", a: 1, b: 2}]", "[{name: \"axe\", a: 1, b: 2}]", "{name: \"axe\", a: 1, b: 2}@0");
    /* Keys come and go, in a list that has to be computed. */
    HELD("[{id: 1, old: place}]", "[{id: 2}, {id: 1, new: [place]}]", "{id: 1, new: [function place]}@1");
}

static const char *const towers =
    "const KINDS = {arrow: {damage: %d, fire: shoot, bonus: [1]}, cannon: {damage: 50}};\n"
    "const USUAL = %s, ALL = [KINDS.cannon, KINDS.arrow];\n"
    "var kind, usual, bonus%s;\n"
    "func shoot() { print(\"%s\"); }\n"
    "func OnCreate() { kind = KINDS.arrow; bonus = kind.bonus; usual = USUAL; }\n"
    "func Show() {\n"
    "    print(kind.damage, kind == KINDS.arrow, ALL[1] == kind, bonus == kind.bonus, USUAL.damage);\n"
    "    print(KINDS.arrow.damage, KINDS.cannon.damage, usual == kind);\n"
    "}";

CASE(constants_that_share_parts_do_not_overwrite_each_other) {
    edit("C.snk", towers, 7, "KINDS.arrow", "", "old");
    OK(plait_attach(rt, 1, "C"));
    frames(1);
    edit("C.snk", towers, 70, "KINDS.arrow", "", "old");
    call_on(1, "Show");
    PRINTED("70 true true true 70\n70 50 true\n");

    edit("C.snk", towers, 70, "KINDS.cannon", "", "new");
    call_on(1, "Show");
    PRINTED("70 true true true 50\n70 50 true\n");

    edit("C.snk", towers, 71, "{damage: 3}", "", "new");
    call_on(1, "Show");
    PRINTED("71 true true true 3\n71 50 true\n");
}

CASE(a_failed_edit_leaves_the_objects_of_constants_as_they_were) {
    edit("C.snk", towers, 7, "KINDS.arrow", "", "old");
    OK(plait_attach(rt, 1, "C"));
    OK(plait_attach(rt, 2, "C"));
    frames(1);
    FAILS(try_format("C.snk", towers, 70, "KINDS.cannon", ", late = assert(int(self) == 1)", "old"),
          PLAIT_ERR_SCRIPT, "assertion");
    call_on(1, "Show");
    call_on(2, "Show");
    PRINTED("7 true true true 7\n7 50 true\n7 true true true 7\n7 50 true\n");
}

CASE(what_the_game_has_put_in_a_constant_is_not_overwritten) {
    const char *source = "const STATE = {current: {damage: 0}, lives: %d}, KINDS = {arrow: {damage: 7}};\n"
                         "func OnCreate() { STATE.current = KINDS.arrow; }\n"
                         "func Show() { print(STATE, KINDS); }";
    edit("C.snk", source, 3);
    OK(plait_attach(rt, 1, "C"));
    frames(1);
    edit("C.snk", source, 5);
    call_on(1, "Show");
    PRINTED("{current: {damage: 0}, lives: 5} {arrow: {damage: 7}}\n");
    CHECK(strstr(warnings, "C.snk:1: the game has changed the contents of STATE"));
}

/* ---- scalar constants in running tasks ---- */

static const char *const runner =
    "const SPEED = %s, TWICE = SPEED $ SPEED, LOUD = %s, MODE = %d;\n"
    "var seen;\n"
    "func deep(n) {\n"
    "    if (n > 0) return deep(n - 1);\n"
    "    const LOCAL = -SPEED;\n"
    "    while (true) {\n"
    "        seen = join([SPEED * 10 + 1, TWICE, LOCAL, LOUD ? 1 : 0], \" \");\n"
    "        switch (2) { case MODE: seen $= \"!\"; }\n"
    "        %s\n"
    "    }\n"
    "}\n"
    "func _Main() { deep(3); }";

static bool has_seen(const char *expected) {
    /* A spinning task may be preempted halfway through a turn. */
    for (int i = 0; i < 1000 && !is_text(field_of(1, "C", "seen"), expected); i++)
        frames(1);
    return is_text(field_of(1, "C", "seen"), expected);
}

CASE(an_edited_constant_reaches_a_running_task) {
    EACH(end_of_turn, "wait();", "") {
        renew_runtime();
        OK(plait_set_option(rt, PLAIT_OPTION_STEP_FUEL, 0));
        edit("C.snk", runner, "1", "false", 1, *end_of_turn);
        OK(plait_attach(rt, 1, "C"));
        CHECK(has_seen("11 11 -1 0"));
        edit("C.snk", runner, "2", "true", 2, *end_of_turn);
        CHECK(has_seen("21 22 -2 1!"));

        /* The loop itself is edited too, and the task stays in the first version of it. */
        edit("C.snk", runner, "3", "false", 2, "seen = 0; wait();");
        CHECK(has_seen("31 33 -3 0!"));
        CHECK(!*warnings);
    }
}

CASE(a_constant_that_old_code_cannot_take_is_named) {
    edit("C.snk", runner, "1", "false", 1, "wait();");
    OK(plait_attach(rt, 1, "C"));
    CHECK(has_seen("11 11 -1 0"));
    edit("C.snk", runner, "\"fast\"", "len([1])", 2, "wait();");
    CHECK(has_seen("11 fastfast -1 0!"));
    CHECK(strstr(warnings, "keep the old SPEED") && strstr(warnings, "keep the old LOUD"));
}

/* ---- defaults ---- */

static int64_t now;

HOST(tell_time) {
    plait_return(context, plait_int(now));
}

CASE(an_edit_to_other_code_resets_no_computed_field) {
    const char *source = "var hp = %1$d, most = hp * 2, born = stamp(), roll = dice(), own = Now() + %2$d;\n"
                         "func stamp() { return Now() + %1$d; }\n"
                         "func dice() { return random(1, 1) * %1$d; }\n"
                         "func Hurt() { hp = 3; }\n"
                         "func Show() { print(hp, most, born, roll, own); }";
    OK(plait_bind(rt, "Now() -> int", tell_time, NULL));
    now = 100;
    edit("C.snk", source, 10, 0);
    OK(plait_attach(rt, 1, "C"));
    OK(plait_attach(rt, 2, "C"));
    call_on(2, "Hurt");

    now = 500;
    edit("C.snk", source, 20, 0);
    call_on(1, "Show");
    call_on(2, "Show");
    PRINTED("20 40 110 10 100\n3 20 110 10 100\n");

    edit("C.snk", source, 20, 1);
    call_on(1, "Show");
    PRINTED("20 40 110 10 501\n");
}

CASE(a_value_follows_its_default_from_int_to_float) {
    edit("C.snk", "var reach = 1; func Half() { return reach / 2; }");
    OK(plait_attach(rt, 1, "C"));
    OK(plait_set_field(rt, 1, "C", "reach", plait_int(5)));
    edit("C.snk", "var reach = 1.0; func Half() { return reach / 2; }");
    CHECK(plait_as_float(method_result(1, "Half")) == 2.5);
}
