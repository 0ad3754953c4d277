/* Snake's part of saved worlds, in a new runtime and after patches. tests/snake_jit/rollback.rs has random
 * programs. */
#include "game_harness.h"

#include "rollback.h"

/* Saves the world, and replaces the runtime with one that has no scripts. */
static World save_and_quit(void) {
    const World world = save_world();
    renew_runtime();
    output[0] = warnings[0] = 0;
    return world;
}

static void load_and_free(World world) {
    OK(load_world(world));
    free(world.bytes);
}

/* It must save again as the same bytes. */
static void load_exactly(World world) {
    OK(load_world(world));
    const World again = save_world();
    CHECK(is_same_world(world, again) && !warnings[0]);
    free(again.bytes);
    free(world.bytes);
}

static const char *const LEDGER = "var total = 0, actions = [];\n"
                                  "class Coin { var worth = 1; func twice() { return 2 * this.worth; } }\n"
                                  "func earn(n) { wait(0); total += n; }";

static const char *const SHOP =
    "import \"Ledger\";\n"
    "class Gold : Coin { func mine() { return [self, _secret]; } }\n"
    "var _secret = 7, cycle = [], by_object = {}, gold = Gold(), method = gold.twice, jobs = heap();\n"
    "var add = null, read = null, caught = null, zero = {at: -0.0, not: sqrt(-1)};\n"
    "func OnCreate() {\n"
    "    push(cycle, cycle); by_object[gold] = vec4(1, 2, 3, 4); gold.worth = 4; push(actions, gold.mine);\n"
    "    var shared = 0; add = n => shared += n; read = () => shared; add(2);\n"
    "    jobs.push(\"b\", 2); jobs.push(\"a\", 1);\n"
    "    try { error(\"kept\"); } catch (e) { caught = e; }\n"
    "    event(\"ping\"); event(\"pong\"); subscribe(\"ping\", n => print(\"ping\", add(n)));\n"
    "    start(func() { print(\"heard\", wait_for(\"pong\"), shared); });\n"
    "}\n"
    "func _Main() {\n"
    "    var label = \"sorted\", list = [3, 1, 2], alias = list;\n"
    "    try { for (var key in {a: 1, b: 2}) { earn(1); error(key); } } catch (e) { label = e.message; }\n"
    "    list.sort((a, b) => { earn(-LOSS * 5); return a < b; });\n"
    "    print(label, alias, total);\n"
    "}\n"
    "const LOSS = -2;\n"
    "func OnRestore() { print(\"restored\"); }";

static void open_shop(void) {
    make_deterministic();
    load("Ledger.snk", LEDGER);
    load("Game.snk", SHOP);
}

static void check_shop(void) {
    PRINTED("restored\n");
    HAS(1, "cycle[0] == cycle, by_object[gold], method(), actions[0](), jobs.pop(), zero",
        "true vec4(1.0, 2.0, 3.0, 4.0) 8 [1, 7] a {at: -0.0, not: nan}");
    HAS(1, "add(1), read()", "3 3");
    RUN(1, "try { error(caught); } catch (e) { print(e == caught, e.line); }");
    PRINTED("true 9\n");
    whole_frames(5);
    PRINTED("a [1, 2, 3] 31\n");
    RUN(1, "emit(\"ping\", 2); emit(\"pong\", 9);");
    whole_frames(1);
    PRINTED("ping 5\nheard 9 5\n");
}

CASE(a_game_goes_on_in_a_new_runtime_from_any_frame) {
    for (int played = 1; played <= 4; played++) {
        renew_runtime();
        open_shop();
        OK(plait_attach(rt, 1, "Game"));
        whole_frames(played);
        const World world = save_and_quit();
        open_shop();
        load_exactly(world);
        check_shop();
    }
}

/* With an argument, it writes the file instead. That is for a new version of the format. */
CASE(a_world_of_version_1_goes_on) {
    open_shop();
    if (*argument) {
        OK(plait_attach(rt, 1, "Game"));
        whole_frames(2);
        const World world = save_world();
        FILE *file = fopen(argument, "wb");
        CHECK(file && fwrite(world.bytes, 1, world.length, file) == world.length && !fclose(file));
        free(world.bytes);
        return;
    }
    World world;
    world.bytes = (unsigned char *)read_file("shop_1.world", &world.length);
    OK(load_world(world));
    CHECK(!warnings[0]);
    check_shop();
}

CASE(variables_follow_a_patch) {
    start_game(
        "enum Mood { Calm, Angry }\n"
        "const KINDS = {bow: {range: 5}};\n"
        "var kept = 1, untouched = 1, list = [1], computed = len(list), ratio = 1, typed = 0, gone = 1;\n"
        "var weapon = null, mood = Mood.Calm, moods: array<Mood> = [];\n"
        "func OnCreate() {\n"
        "    kept = 5; ratio = 3; typed = \"text\"; weapon = KINDS.bow;\n"
        "    mood = Mood.Angry; push(moods, mood);\n"
        "}");
    const World world = save_and_quit();
    edit_game(
        "enum Mood { Asleep, Calm, Angry }\n"
        "const KINDS = {bow: {range: 8}};\n"
        "var kept = 2, untouched = 2, list = [1, 2], computed = len(list), ratio = 1.0, typed: int = 4;\n"
        "var weapon = null, mood = Mood.Calm, moods: array<Mood> = [], added = kept + 1;");
    load_and_free(world);
    WARNED("'typed' must be an int, not a string");
    HAS(1, "kept, untouched, list, computed, ratio, typed, added", "5 2 [1, 2] 2 3.0 4 6");
    HAS(1, "weapon, weapon == KINDS.bow, mood == Mood.Angry, moods", "{range: 8} true true [2]");
}

CASE(objects_follow_a_patch) {
    start_game("enum Mood { Calm, Angry }\n"
               "class Orc { var hp = 10, speed = 1, name = 0, old = 1, mood = Mood.Calm; }\n"
               "class Ghost { var age = 3; }\n"
               "var orc = Orc(), ghost = null;\n"
               "func OnCreate() { orc.hp = 4; orc.name = 7; orc.mood = Mood.Angry; ghost = Ghost(); }");
    const World world = save_and_quit();
    edit_game("enum Mood { Asleep, Calm, Angry }\n"
              "class Orc { var loot = [1], hp = 20, speed = 2, name: string = \"orc\", mood = Mood.Calm; }\n"
              "var orc = Orc(), ghost = null;");
    load_and_free(world);
    CHECK(strstr(warnings, "the class Ghost is gone"));
    WARNED("Orc.name must be a string, not an int");
    HAS(1, "orc, ghost", "Orc{loot: [1], hp: 4, speed: 2, name: \"orc\", mood: 2} {age: 3}");
}

CASE(a_default_that_fails_disables_the_instance) {
    start_game("var kept = 1;\nfunc OnCreate() { kept = 2; }");
    const World world = save_and_quit();
    edit_game("var kept = 1, added = [][kept];");
    load_and_free(world);
    /* The runtime tries at once to revive it, as after any patch. */
    CHECK(errors.count == 2);
    errors.count = 1;
    REPORTED(PLAIT_ERR_SCRIPT, "out of range");
    CHECK(count_disabled(1, 1) == 1);
    edit_game("var kept = 1, added = [0, 1, 5][kept];");
    HAS(1, "kept, added", "2 5");
}

CASE(closures_follow_a_patch) {
    start_game(
        "var scale = null, needy = null, named = null;\n"
        "func removed() {}\n"
        "func OnCreate() { var a = 2, b = 3; scale = x => x * a + b; needy = () => a; named = removed; }");
    const World world = save_and_quit();
    edit_game(
        "var scale = null, needy = null, named = null, first = null;\n"
        "func OnCreate() { var a = 0, b = 0; first = () => 0; scale = x => b * x - a; needy = () => b; }");
    load_and_free(world);
    CHECK(strstr(warnings, "has removed, for which there is no code"));
    WARNED("has a function in OnCreate, for which there is no code");
    HAS(1, "scale(10)", "28");
    FAILS(try_on(1, "needy()"), PLAIT_ERR_SCRIPT, "was removed");
    FAILS(try_on(1, "named()"), PLAIT_ERR_SCRIPT, "was removed");
}

static const char *const ERRANDS =
    "%s\n"
    "const STEP = %d;\n"
    "func steady() { var n = 1.5; wait(0.5); print(\"steady\", n + STEP * 2); }\n"
    "func edited() { wait(0.75); print(\"%s\"); }\n"
    "func OnCreate() { start(steady); start(edited); }";

CASE(only_a_task_whose_function_has_changed_is_lost) {
    start_game(ERRANDS, "", 1, "old");
    const World world = save_and_quit();
    edit_game(ERRANDS, "// Moved.\nconst OTHER = 4;\nvar more = 2.5;\nfunc other() { return \"text\"; }", 2,
              "new");
    load_and_free(world);
    WARNED("edited has changed");
    whole_frames(4);
    PRINTED("steady 5.5\n");
}

CASE(a_task_in_old_code_goes_on_only_where_that_is_kept) {
    start_game(ERRANDS, "", 1, "old");
    edit_game(ERRANDS, "", 1, "new");
    World world = save_world();
    OK(load_world(world));
    whole_frames(4);
    PRINTED("steady 3.5\nold\n");
    CHECK(!warnings[0]);

    renew_runtime();
    edit_game(ERRANDS, "", 1, "new");
    load_and_free(world);
    WARNED("edited has changed");
    whole_frames(4);
    PRINTED("steady 3.5\n");
}

CASE(a_comment_is_not_in_the_checksum) {
    make_deterministic();
    start_game(ERRANDS, "", 1, "same");
    const uint64_t before = checksum();
    edit_game(ERRANDS, "// One.\r\n// Two.\r\n", 1, "same");
    CHECK(checksum() == before);
}

CASE(what_a_console_has_written_is_named_as_lost) {
    start_game("var kept = null;");
    RUN(1, "kept = () => 1; start(func() { wait(9); });");
    whole_frames(1);
    const World world = save_world();
    CHECK(strstr(warnings, "kept") && strstr(warnings, "a function that was written in a console"));
    WARNED("a task that is in code from a console");
    load_and_free(world);
    HAS(1, "kept", "null");
}

CASE(a_patch_may_end_an_import) {
    load("Ledger.snk", LEDGER);
    start_game("import \"Ledger\";\nvar coin = null;\nfunc OnCreate() { coin = Coin(); }");
    const World world = save_and_quit();
    edit_game("var coin = null;");
    load_and_free(world);
    WARNED("the script Ledger is not loaded");
    HAS(1, "coin", "{worth: 1}");
}
