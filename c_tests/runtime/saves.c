/* Saved entities, in what is the same for every language. */
#include "languages.h"
#include "saving.h"

CASE(version_2_opens_and_keeps_what_no_script_takes) {
    SCRIPT(
        "Chest",
        /* C# */
        "public class Item { public string name; public Item next; }\n"
        "public class Chest : Plait.Entity {\n"
        "    public int gold;\n"
        "    public Item best;\n"
        "    public Item[] items;\n"
        "    bool IsWhole() { return best == items[1] && best.next == best && items[0].name == \"rope\"; }\n"
        "}",
        /* Lua */
        "return { gold = 0, best = {}, items = {}, IsWhole = function(self)\n"
        "  local best, items = self.best, self.items\n"
        "  return best == items[2] and best.next == best and items[1].name == 'rope'\n"
        "end }",
        /* Snake */
        "var gold, best, items;\n"
        "func IsWhole() { return best == items[1] && best.next == best && items[0].name == \"rope\"; }");

    const char *fixture = read_file("fixtures/entity2.json", NULL);
    FAILS(restore(1, fixture), PLAIT_ERR_NOT_FOUND, "Retired");
    FAILS(restore(2, saved(1)), PLAIT_ERR_NOT_FOUND, "Retired");
    CHECK(plait_as_bool(method_result(2, "IsWhole")));
    CHECK(int_field(2, "Chest", "gold") == 12);
    CHECK(strstr(saved(2), strstr(fixture, "\"script\": \"Retired\"")));
    CHECK(strstr(saved(2), "\"version\": 2"));
    CHECK(!*warnings);
}

CASE(a_version_is_a_whole_number) {
    load(file_of("Ticker"), ticker_source());
    OK(restore(1, document("1.0", "Ticker", "\"ticks\": 3")));
    CHECK(int_field(1, "Ticker", "ticks") == 3);
    EACH(version, "1.5", "0", "\"1\"") {
        FAILS(restore(1, document(*version, "Ticker", "")), PLAIT_ERR_ARGUMENT, "must be a whole number");
    }
    FAILS(restore(1, document("3", "Ticker", "")), PLAIT_ERR_ARGUMENT, "version 3");
}

CASE(a_script_that_was_broken_attaches_once_it_loads) {
    CHECK(try_load(file_of("Ticker"), "} not a script") == PLAIT_ERR_COMPILE);
    for (plait_entity entity = 1; entity <= 4; entity++)
        FAILS(restore(entity, document("1", "Ticker", "\"ticks\": 7")), PLAIT_ERR_NOT_FOUND, "Ticker");
    CHECK(strstr(saved(1), "\"ticks\": 7"));
    OK(plait_detach(rt, 3, NULL));
    OK(plait_detach(rt, 4, "Ticker"));

    load(file_of("Ticker"), ticker_source());
    /* An engine that has seen the restore fail may attach the script itself. */
    OK(plait_attach(rt, 2, "Ticker"));
    FAILS(plait_attach(rt, 2, "Ticker"), PLAIT_ERR_ARGUMENT, "already has it");
    frames(1);
    CHECK(int_field(1, "Ticker", "ticks") == 8 && int_field(2, "Ticker", "ticks") == 8);
    CHECK(!strstr(saved(3), "Ticker") && !strstr(saved(4), "Ticker"));
}

CASE(an_instance_whose_file_is_gone_is_saved_and_restored) {
    write_file(file_of("Ticker"), ticker_source());
    OK(plait_load(rt, path_of("")));
    OK(plait_attach(rt, 1, "Ticker"));
    frames(2);
    CHECK(!remove(path_of(file_of("Ticker"))));
    OK(plait_reload(rt));
    REPORTED(PLAIT_ERR_NOT_FOUND, "has stopped");
    CHECK(strstr(saved(1), "\"ticks\": 2"));

    OK(restore(1, document("1", "Ticker", "\"ticks\": 40")));
    CHECK(strstr(saved(1), "\"ticks\": 40"));
    write_file(file_of("Ticker"), ticker_source());
    OK(plait_reload(rt));
    CHECK(int_field(1, "Ticker", "ticks") == 40);
}

CASE(a_value_that_does_not_fit_is_kept_until_the_game_changes_its_field) {
    load(file_of("Ticker"), ticker_source());
    OK(restore(1, document("1", "Ticker", "\"ticks\": {\"$furlongs\": 3}")));
    CHECK(
        strstr(warnings, "Ticker on entity 1 cannot take all its saved values: ticks is kept but not used"));
    CHECK(strstr(saved(1), "$furlongs"));
    frames(1);
    CHECK(!strstr(saved(1), "$furlongs") && strstr(saved(1), "\"ticks\": 1"));
}
