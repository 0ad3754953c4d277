/* Saved worlds of C#. */
#include "game.h"

#include <inttypes.h>

/* Loading a world gives the same one again. */
static void load_and_compare(World world) {
    OK(load_world(world));
    const World again = save_world();
    CHECK(is_same_world(world, again));
    free(again.bytes);
}

static void check_saving_in_each_frame(int frame_count) {
    enum { AHEAD = 4 };
    for (int frame = 0; frame < frame_count; frame++) {
        const World world = save_world();
        char *expected = play(AHEAD);
        const uint64_t later_sum = checksum();

        load_and_compare(world);
        CHECK(plays_as(AHEAD, expected));
        CHECK(checksum() == later_sum);
        OK(load_world(world));
        skip_frames(1);
        free(expected);
        free(world.bytes);
    }
    CHECK(!*warnings);
}

CASE(a_game_goes_on_as_if_it_had_not_been_saved) {
    make_deterministic();
    start_game();
    check_saving_in_each_frame(28);
}

/* Without the option, one class is initialized only after the save. */
CASE(a_world_loads_into_a_game_that_has_played_on) {
    sorts_notes = true;
    start_game();
    skip_frames(2);
    const World world = save_world();
    char *expected = play(9);
    load_and_compare(world);
    CHECK(plays_as(9, expected) && !*warnings);
    free(expected);
    free(world.bytes);
}

UNLISTED_CASE(what_only_current_csharp_has_is_saved) {
    make_deterministic();
    open_script("Modern.cs");
    warnings[0] = 0;
    OK(plait_attach(rt, 1, "Modern"));
    plait_snapshot *snapshot = take_snapshot();
    char *expected = play(5);
    OK(plait_snapshot_restore(rt, snapshot));
    CHECK(plays_as(5, expected));
    check_saving_in_each_frame(3);
    plait_snapshot_free(snapshot);
    free(expected);
}

CASE(a_snapshot_outlives_a_load_and_a_load_a_reload) {
    open_script("Patched.cs");
    OK(plait_attach(rt, 1, "Patched"));
    whole_frames(1);
    const World world = save_world();
    whole_frames(1);
    plait_snapshot *snapshot = take_snapshot();
    OK(load_world(world));
    OK(plait_snapshot_restore(rt, snapshot));
    SHOWS(1, "10 5 40 1 4 changed 7+8 Green; 5 9 21 1 3 2 0");
    plait_snapshot_free(snapshot);

    /* No constructor has run in this runtime. */
    renew_runtime();
    declare_game();
    OK(plait_load(rt, path_of("Patched.cs")));
    output[0] = 0;
    OK(load_world(world));
    PRINTED("");
    edit("Patched.cs", "speed = 5", "speed = 6");
    OK(plait_reload(rt));
    SHOWS(1, "10 6 40 1 4 changed 7+8 Green; 5 9 21 1 1 1 1");
    free(world.bytes);
}

CASE(a_patch_keeps_to_the_rules_of_a_reload) {
    open_script("Patched.cs");
    OK(plait_attach(rt, 1, "Patched"));
    whole_frames(2);
    const World world = save_world();

    const char *edits[][2] = {
        {"gravity = 10", "gravity = 11"},
        {"speed = 5", "speed = 6"},
        {"health = 100", "health = 200"},
        {"Vector3(1, 1, 1)", "Vector3(2, 2, 2)"},
        {"int ammo = 3", "double ammo { get => _ammo; set => _ammo = value; } double _ammo = 3"},
        {"string label = \"text\"", "int label = 12"},
        {"label = \"changed\"", "label = 13"},
        {"int[] numbers = { 1 }", "List<long> numbers = new List<long>()"},
        {"numbers = new[] { 7, 8 };", ""},
        {"    Red,", "    Blue, Red,"},
        {"// more potions", "new Potion { Name = \"poison\", Power = 1 },"},
        {"Power = 5", "Power = 8"},
        {"// more of the pouch", "public List<int> Gems = new List<int> { 3 };"},
        {"// more fields", "Func<int> added; IEnumerator Other() { yield return null; }"},
        {"Log.Info(\"constructed\");", "added = GetHealth; Potion.All.Clear();"},
        {"void OnRestore()", "int GetHealth() => health;\n void OnRestore()"},
        {"captured + 1", "captured + 2"},
        {"walks += step; // in strides", "walks\r\n+= /* still */ step;"},
        {"runs += 1", "runs += 2"},
        {"runs, restores }", "runs, restores, pouch.Gems[0], added(), Potion.All.Count }"},
    };
    for (size_t i = 0; i < COUNT(edits); i++)
        edit("Patched.cs", edits[i][0], edits[i][1]);
    renew_runtime();
    declare_game();
    OK(plait_load(rt, path_of("Patched.cs")));
    OK(load_world(world));
    CHECK(strstr(warnings, "Patched.Run of Patched on entity 1 has ended, since its method has changed"));
    CHECK(strstr(warnings, "Patched.label (its value does not convert to Int32)") &&
          !strstr(warnings, "Walk"));

    whole_frames(1);
    SHOWS(1, "11 6 40 2 4 12 7+8 Green; 8 9 22 1 6 2 1 3 40 2");
    free(world.bytes);
}

CASE(what_cannot_be_saved_is_named_and_costs_only_itself) {
    open_script("Losses.cs");
    OK(plait_attach(rt, 1, "Losses"));
    whole_frames(2);
    const World world = save_world();
    CHECK(strstr(warnings, "source") && strstr(warnings, "a CancellationTokenSource"));
    CHECK(strstr(warnings, "bag[1]") && strstr(warnings, "a LINQ query") && !strstr(warnings, "unset"));

    OK(load_world(world));
    CHECK(strstr(warnings, "Losses.Count of Losses on entity 1 has ended, since it has lost a variable"));
    whole_frames(2);
    SHOWS(1, "True 4 True 3");
    free(world.bytes);
}

CASE(a_load_makes_nothing_but_what_a_field_may_hold) {
    OK(plait_csharp_define(rt, "IMPOSTORS", true));
    open_script("Impostor.cs");
    OK(plait_attach(rt, 1, "Impostor"));
    run(1, "Fill");
    const World world = save_world();
    PRINTED("constructed\n");

    renew_runtime();
    open_script("Impostor.cs");
    OK(load_world(world));
    SHOWS(1, "True True True True 0");
    PRINTED("");
    CHECK(strstr(warnings, "Impostor.anything (a System.IO.FileStream cannot be loaded)"));
    CHECK(strstr(warnings, "Impostor.act (") && strstr(warnings, "Impostor.handle ("));
    CHECK(strstr(warnings, "Impostor.narrowed (its Secret does not convert to IDisposable)"));
    free(world.bytes);
}

CASE(functions_and_tasks_of_the_engine_are_saved) {
    declare_game();
    load("Held.cs", "public class Held : Plait.Entity {\n"
                    "    void OnCreate() { int calls = 0; Game.Keep(new System.Func<int>(() => ++calls)); }\n"
                    "    static void Say(string word, int[] more) => Game.Note(word + more[1]);\n"
                    "}");
    OK(plait_attach(rt, 1, "Held"));
    whole_frames(1);
    OK(plait_invoke(rt, kept, NULL, 0, NULL));
    const plait_value numbers[] = {plait_int(1), plait_int(2)};
    const plait_value args[] = {plait_string("word"), plait_list(numbers, COUNT(numbers))};
    plait_task task;
    OK(plait_start(rt, "Held.Say", args, COUNT(args), 0, &task));
    const World world = save_world();
    OK(plait_invoke(rt, kept, NULL, 0, NULL));
    CHECK(plays_as(1, "word2\n"));

    plait_callable loaded;
    plait_results results;
    OK(load_world(world));
    OK(plait_loaded_function(rt, kept, &loaded));
    OK(plait_invoke(rt, loaded, NULL, 0, &results));
    CHECK(plait_as_int(results.values[0]) == 2);
    CHECK(plays_as(1, "word2\n"));
    free(world.bytes);
}

UNLISTED_CASE(a_function_of_another_language_is_saved) {
    declare_game();
    load("Giver.lua",
         "local calls = 0\n"
         "return { Make = function() return function(n) calls = calls + n; return calls end end,\n"
         "    Keep = function(self, f) self.kept = f end, Use = function(self) return self.kept() end }");
    load("Taker.cs", "using System; using Plait;\n"
                     "public class Taker : Entity {\n"
                     "    Func<int, int> add;\n"
                     "    void OnCreate() {\n"
                     "        int own = 0;\n"
                     "        add = Call<Func<int, int>>(2, \"Make\");\n"
                     "        Call(2, \"Keep\", new Func<int>(() => own += 100));\n"
                     "    }\n"
                     "    void Drop() { add = null; Call(2, \"Keep\", 0); }\n"
                     "    string Show() => add(5) + \" \" + Call(2, \"Use\");\n"
                     "}");
    OK(plait_attach(rt, 2, "Giver"));
    OK(plait_attach(rt, 1, "Taker"));
    SHOWS(1, "5 100");
    const World world = save_world();
    plait_snapshot *snapshot = take_snapshot();

    for (int round = 0; round < 4; round++) {
        run(1, "Drop");
        OK(plait_collect(rt, PLAIT_COLLECT_ALL));
        whole_frames(1);
        if (round % 2)
            load_and_compare(world);
        else
            OK(plait_snapshot_restore(rt, snapshot));
        OK(plait_collect(rt, PLAIT_COLLECT_ALL));
        whole_frames(1);
        SHOWS(1, "10 200");
    }
    CHECK(!*warnings);
    plait_snapshot_free(snapshot);
    free(world.bytes);
}

CASE(a_wait_for_an_event_and_console_code_are_lost_with_no_harm) {
    open_script("Awaits.cs");
    OK(plait_attach(rt, 1, "Awaits"));
    run(1, "Listen");
    const char *code = "Rang.Subscribe(() => rings += 10);";
    OK(plait_evaluate(rt, 1, "Awaits", code, strlen(code), NULL));
    const World world = save_world();
    CHECK(strstr(warnings, "a pending await in Awaits.Listen") && strstr(warnings, "a delegate to"));

    OK(load_world(world));
    run(1, "Listen");
    run(1, "Ring");
    whole_frames(1);
    SHOWS(1, "False 0 1 ");
    free(world.bytes);
}

static void open_library_user(void) {
    declare_game();
    OK(plait_load(rt, text_of("%s/Serializer.dll", argument)));
    load("User.cs",
         "public class User : Plait.Entity {\n"
         "    public int a = 1, b = 2;\n"
         "    void Set() { Serializer.Separator = \";\"; Serializer.IdOf(typeof(int)); }\n"
         "    string Show() => string.Join(\" \", Serializer.Default.Write(this), Serializer.First(this),\n"
         "        Serializer.ScanOnce(typeof(User)), Serializer.IdOf(typeof(User)));\n"
         "}");
}

/* Its argument is the library's folder. */
UNLISTED_CASE(a_library_keeps_its_settings_and_fills_its_caches_again) {
    const char *expected = "a=1;b=2 1 2 1";
    open_library_user();
    OK(plait_attach(rt, 1, "User"));
    run(1, "Set");
    plait_snapshot *snapshot = take_snapshot();
    SHOWS(1, expected);
    OK(plait_snapshot_restore(rt, snapshot));
    SHOWS(1, expected);
    plait_snapshot_free(snapshot);
    const World world = save_world();

    renew_runtime();
    open_library_user();
    for (int round = 0; round < 2; round++) {
        load_and_compare(world);
        SHOWS(1, expected);
    }
    CHECK(!*warnings);
    free(world.bytes);
}

/* So the iterators of scripts/game must stay as they are, and the game must go on playing alike. */
CASE(a_world_of_version_1_goes_on) {
    make_deterministic();
    load_game();
    World world;
    world.bytes = (unsigned char *)read_file("fixtures/version1.world", &world.length);
    OK(load_world(world));
    CHECK(plays_as(7, read_file("fixtures/version1.txt", NULL)) && !*warnings);
}

/* ---- for `crossing`, whose folder is $FOLDER ---- */

enum { WORLD_COUNT = 4, FRAMES_BETWEEN = 7 };

static const char *crossing_file(const char *kind, int number) {
    return text_of("%s/%s-%d", getenv("FOLDER"), kind, number);
}

static void write_to(const char *path, const void *bytes, size_t length) {
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(bytes, 1, length, file) == length && !fclose(file));
}

/* Adds the checksums from before and after some frames to their notes. */
static void play_between_checksums(void) {
    const uint64_t before = checksum();
    skip_frames(FRAMES_BETWEEN);
    notes_length += (size_t)sprintf(notes + notes_length, "%" PRIx64 " %" PRIx64 "\n", before, checksum());
}

UNLISTED_CASE(save_some) {
    make_deterministic();
    start_game();
    for (int number = 0; number < WORLD_COUNT; number++) {
        const World world = save_world();
        write_to(crossing_file("world", number), world.bytes, world.length);
        play_between_checksums();
        write_to(crossing_file("expected", number), notes, notes_length);
        free(world.bytes);
    }
}

UNLISTED_CASE(load_some) {
    make_deterministic();
    load_game();
    for (int number = WORLD_COUNT - 1; number >= 0; number--) {
        World world;
        world.bytes = (unsigned char *)read_file(crossing_file("world", number), &world.length);
        OK(load_world(world));
        play_between_checksums();
        CHECK(noted(read_file(crossing_file("expected", number), NULL)));
    }
    CHECK(!*warnings);
}

UNLISTED_CASE(save_declarations) {
    declare_game();
    OK(plait_save_declarations(rt, argument));
}

/* Its fields were waiting for a reload, and are not in the file. */
CASE(an_instance_whose_constructor_had_failed_starts_afresh) {
    const char *format = "public class Lamp : Plait.Entity {\n"
                         "    public int lit;\n"
                         "    public Lamp() { %s }\n"
                         "    void OnCreate() { lit = 1; }\n"
                         "}";
    load("Lamp.cs", text_of(format, ""));
    OK(plait_attach(rt, 1, "Lamp"));
    frames(1);
    load("Lamp.cs", text_of(format, "throw new System.Exception(\"blown\");"));
    REPORTED(PLAIT_ERR_SCRIPT, "blown");

    const World world = save_world();
    CHECK(strstr(warnings, "an instance whose constructor has failed"));
    OK(load_world(world));
    free(world.bytes);
    load("Lamp.cs", text_of(format, ""));
    frames(1);
    CHECK(int_field(1, "Lamp", "lit") == 1);
}
