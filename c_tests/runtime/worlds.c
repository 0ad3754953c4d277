/* Saved worlds, with the deterministic option off. c_tests/rollback has whole games. */
#include "hero.h"

static World save_in_mid_cutscene(void) {
    start_a_cutscene();
    return save_world();
}

/* A runtime that has no script loaded. */
static void start_again(void) {
    renew_runtime();
    output[0] = 0;
    declare_for_heroes();
}

static void check_the_rest_of_the_cutscene(void) {
    CHECK(has_summary(1, "11 gold, 1 items, 1 deeds"));
    OK(plait_emit(rt, "Game.Rang", ARGS(plait_int(8))));
    whole_frames(1);
    PRINTED("1 rang 8\n2 rang 7\n");
    whole_frames(1);
    PRINTED("1 line 2\n");
    whole_frames(4);
    PRINTED("1 line 3\n1 the end\n");
}

CASE(go_on_in_mid_task) {
    const World world = save_in_mid_cutscene();
    const int64_t roll = plait_as_int(method_result(1, "Roll"));
    check_the_rest_of_the_cutscene();
    RUN(2, "Earn");
    OK(plait_attach(rt, 3, "Hero"));
    whole_frames(1);
    PRINTED("3 created\n");

    for (int round = 0; round < 2; round++) {
        OK(load_world(world));
        PRINTED("1 restored 11\n2 restored 10\n");
        CHECK(instance_state(3, NULL) == PLAIT_INSTANCE_ABSENT);
        CHECK(plait_as_int(method_result(1, "Roll")) == roll);
        check_the_rest_of_the_cutscene();
        start_again();
        load_script("Hero");
    }
    CHECK(!warnings[0]);
    free(world.bytes);
}

CASE(meet_snapshots_reloads_and_saved_entities) {
    const World world = save_in_mid_cutscene();
    RUN(2, "Earn");
    plait_snapshot *snapshot = take_snapshot();
    OK(load_world(world));
    CHECK(has_summary(2, "10 gold, 0 items, 1 deeds"));
    OK(plait_snapshot_restore(rt, snapshot));
    CHECK(has_summary(2, "11 gold, 1 items, 2 deeds"));
    plait_snapshot_free(snapshot);

    OK(load_world(world));
    OK(edit_script("Hero", "squire", "knight"));
    plait_value json;
    OK(plait_save_entity(rt, 1, &json));
    CHECK(strstr(plait_as_string(json), "\"gold\": 11") && strstr(plait_as_string(json), "knight"));
    output[0] = 0;
    check_the_rest_of_the_cutscene();
    free(world.bytes);
}

CASE(take_the_defaults_of_patched_scripts) {
    const World world = save_in_mid_cutscene();
    start_again();
    OK(edit_script("Hero", pick("gold = 10;", "gold = 10,", "gold = 10,"),
                   pick("gold = 20;\n\n public long fame = 5;", "gold = 20,\n\n fame = 5,",
                        "gold = 20,\n\n fame = 5,")));
    OK(load_world(world));
    PRINTED("1 restored 11\n2 restored 20\n");
    CHECK(int_field(1, "Hero", "fame") == 5 && !warnings[0]);
    check_the_rest_of_the_cutscene();
    free(world.bytes);
}

CASE(end_a_task_whose_function_has_changed) {
    const World world = save_in_mid_cutscene();
    start_again();
    OK(edit_script("Hero", pick("Test.Note(ID, \"the", "Test.Note(self.ID, \"the", "Test.Note(self, \"the"),
                   pick("yield return Say(4); Test.Note(ID, \"the", "say(self, 4) Test.Note(self.ID, \"the",
                        "say(4); Test.Note(self, \"the")));
    OK(load_world(world));
    CHECK(strstr(warnings, "of Hero on entity 1 has ended, since"));
    whole_frames(9);
    PRINTED("1 restored 11\n2 restored 10\n2 rang 7\n");
    RUN(1, "Perform");
    whole_frames(9);
    PRINTED("1 line 1\n1 line 2\n1 line 3\n1 line 4\n1 the end\n");
    free(world.bytes);
}

CASE(keep_a_fault_until_the_script_is_patched) {
    start_heroes();
    OK(plait_send(rt, 1, "Stumble", NULL, 0));
    OK(plait_set_enabled(rt, 2, NULL, false));
    whole_frames(1);
    REPORTED(PLAIT_ERR_SCRIPT, "on purpose");
    OK(plait_attach(rt, 3, "Hero"));
    const World world = save_world();

    OK(load_world(world));
    PRINTED("2 restored 10\n");
    CHECK(instance_state(1, NULL) == PLAIT_INSTANCE_FAULTED);
    CHECK(instance_state(2, NULL) == PLAIT_INSTANCE_SWITCHED_OFF);
    whole_frames(1);
    PRINTED("3 created\n");

    start_again();
    OK(edit_script("Hero", "Test.Fail()", "Test.Check(true)"));
    OK(load_world(world));
    PRINTED("1 restored 10\n2 restored 10\n");
    CHECK(instance_state(1, NULL) == PLAIT_INSTANCE_ENABLED);
    free(world.bytes);
}

CASE(that_are_spoilt_are_refused) {
    enum { VERSION_OFFSET = 12, HEADER_BYTES = 32 };
    const World world = save_in_mid_cutscene();
    const uint64_t sum = checksum();

    for (size_t length = 1; length < world.length; length++)
        FAILS(plait_load_world(rt, world.bytes, length), PLAIT_ERR_ARGUMENT, "cut short");
    for (size_t i = 0; i < world.length; i++) {
        world.bytes[i] ^= 0x10;
        FAILS(load_world(world), PLAIT_ERR_ARGUMENT, i < HEADER_BYTES ? "saved world" : "has been altered");
        world.bytes[i] ^= 0x10;
    }
    world.bytes[VERSION_OFFSET]++;
    FAILS(load_world(world), PLAIT_ERR_ARGUMENT, "has version 2, but this Plait reads up to 1");
    FAILS(plait_load_world(rt, "{}", 2), PLAIT_ERR_ARGUMENT, "not a saved world");
    FAILS(plait_load_world(rt, NULL, 0), PLAIT_ERR_ARGUMENT, "not a saved world");

    CHECK(checksum() == sum);
    check_the_rest_of_the_cutscene();
    free(world.bytes);
}

CASE(need_their_scripts) {
    const World world = save_in_mid_cutscene();
    start_again();
    load(file_of("Ticker"), ticker_source());
    OK(plait_attach(rt, 1, "Ticker"));
    whole_frames(2);
    FAILS(load_world(world), PLAIT_ERR_NOT_FOUND, "scripts that are not loaded: 'Hero'");
    whole_frames(1);
    CHECK(int_field(1, "Ticker", "ticks") == 3);

    load_script("Hero");
    OK(load_world(world));
    CHECK(instance_state(1, "Ticker") == PLAIT_INSTANCE_ABSENT);
    output[0] = 0;
    check_the_rest_of_the_cutscene();
    free(world.bytes);
}

CASE(keep_the_fields_of_a_script_that_is_gone) {
    load(file_of("Other"), pick("class Other {}", "return {}", "var other;"));
    const char *path = write_file(file_of("Ticker"), ticker_source());
    OK(plait_load(rt, path_of("")));
    OK(plait_attach(rt, 1, "Ticker"));
    whole_frames(3);
    CHECK(!remove(path));
    OK(plait_reload(rt));
    REPORTED(PLAIT_ERR_NOT_FOUND, "has stopped");

    const World world = save_world();
    OK(load_world(world));
    write_file(file_of("Ticker"), ticker_source());
    OK(plait_reload(rt));
    whole_frames(1);
    CHECK(int_field(1, "Ticker", "ticks") == 4);
    free(world.bytes);
}

CASE(and_the_handles_that_the_engine_holds) {
    start_heroes();
    const plait_callable saved = tally_of(1);
    const plait_task task = start_idling();
    plait_callable named, loaded;
    OK(plait_resolve(rt, "Hero.Deeds", &named));
    RUN(1, "Earn");
    const World world = save_world();

    OK(load_world(world));
    FAILS(plait_invoke(rt, saved, NULL, 0, NULL), PLAIT_ERR_NOT_FOUND, "not in this world");
    OK(plait_release(rt, saved));
    CHECK(invoked(named) == 1);

    start_again();
    load_script("Hero");
    OK(load_world(world));
    CHECK(state_of(task) == PLAIT_TASK_READY);
    OK(plait_loaded_function(rt, saved, &loaded));
    whole_frames(2);
    collect_everything();
    RUN(1, "Earn");
    CHECK(invoked(loaded) == 3 && tally_of(1) == loaded);
    FAILS(plait_loaded_function(rt, saved, &loaded), PLAIT_ERR_NOT_FOUND, "a frame has run since");
    free(world.bytes);
}

static bool save_sword(const char *type, plait_value sword, uint64_t *key, void *user) {
    CHECK(!strcmp(type, "Sword"));
    FAILS(plait_detach(rt, 1, NULL), PLAIT_ERR_BUSY, "being saved or loaded");
    *key = (uint64_t)((Sword *)plait_as_object(sword) - swords);
    return true;
}

/* `user` points to how many swords there still are. */
static bool load_sword(const char *type, uint64_t key, plait_value *sword, void *user) {
    FAILS(plait_detach(rt, 1, NULL), PLAIT_ERR_BUSY, "being saved or loaded");
    if (key >= *(uint64_t *)user) return false;
    *sword = wrap_sword(&swords[key]);
    return true;
}

static bool load_a_number(const char *type, uint64_t key, plait_value *sword, void *user) {
    *sword = plait_int(1);
    return true;
}

CASE(and_the_objects_of_the_engine) {
    start_heroes();
    wield(1, &swords[0]);
    wield(2, &swords[1]);
    const World without_keys = save_world();
    CHECK(strstr(warnings,
                 text_of("Hero on entity 2: %s is the engine's Sword", pick("sword", "_sword", "_sword"))));
    warnings[0] = 0;

    uint64_t swords_left = 1;
    OK(plait_set_object_hooks(rt, save_sword, load_sword, &swords_left));
    const World world = save_world();
    CHECK(!warnings[0]);
    OK(load_world(world));
    CHECK(strstr(warnings, "the Sword with the key 1"));
    collect_everything();
    CHECK(plait_as_int(method_result(1, "Swing")) == 30);
    REFUSED(2, "Swing", "the engine has destroyed this Sword");
    CHECK(swords[0].references == 1 && swords[1].references == 0);

    OK(plait_set_object_hooks(rt, NULL, load_a_number, NULL));
    FAILS(load_world(world), PLAIT_ERR_ARGUMENT, "has given int for the Sword");
    CHECK(plait_as_int(method_result(1, "Swing")) == 30);
    OK(load_world(without_keys));
    REFUSED(1, "Swing", "the engine has destroyed this Sword");
    free(world.bytes);
    free(without_keys.bytes);
}

CASE(and_a_pending_result) {
    start_heroes();
    RUN(1, "Order");
    whole_frames(1);
    const World world = save_world();
    CHECK(strstr(warnings,
                 IN(csharp) ? "await" : "Hero on entity 1: _parcel is a pending result of Shop.Order"));

    OK(load_world(world));
    output[0] = 0;
    OK(plait_complete(ordered, plait_int(4)));
    whole_frames(2);
    PRINTED("");
    free(world.bytes);
    if (IN(csharp)) return;
    REPORTED(PLAIT_ERR_SCRIPT, "Shop.Order: the world was saved before the result came");

    // One that has come, and that its task has yet to read.
    RUN(2, "Order");
    whole_frames(1);
    OK(plait_complete(ordered, plait_int(5)));
    const uint64_t sum = checksum();
    const World settled = save_world();
    CHECK(checksum() == sum);
    whole_frames(1);
    PRINTED("2 parcel 5\n");
    OK(load_world(settled));
    whole_frames(1);
    PRINTED("2 restored 10\n2 parcel 5\n");
    free(settled.bytes);
}

CASE(that_do_not_fit_the_memory_limit_are_refused) {
    SCRIPT("Hoarder",
           /* C# */
           "public class Hoarder : Plait.Entity {\n"
           "    long[] hoard;\n"
           "    void Fill() { hoard = new long[3000000]; }\n"
           "}",
           /* Lua */
           "return { Fill = function(self) for i = 1, 1500000 do self[i] = i end end }",
           /* Snake */
           "var _hoard; func Fill() { _hoard = array(1500000, 1); }");
    OK(plait_attach(rt, 1, "Hoarder"));
    RUN(1, "Fill");
    const World world = save_world();
    OK(plait_detach(rt, 1, NULL));
    collect_everything();

    const uint64_t sum = checksum();
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 16 << 20));
    FAILS(load_world(world), PLAIT_ERR_MEMORY, "memory");
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 0));
    CHECK(checksum() == sum && instance_state(1, NULL) == PLAIT_INSTANCE_ABSENT);
    OK(load_world(world));
    free(world.bytes);
}
