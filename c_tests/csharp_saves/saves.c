/* Saving and restoring C#'s fields. */
#include "../csharp/engine.h"
#include "saving.h"

static void load_file(const char *path) {
    load(strrchr(path, '/') + 1, read_file(path, NULL));
}

static void restore_fields(plait_entity entity, const char *script, const char *fields) {
    OK(restore(entity, document("2", script, fields)));
}

static void run(plait_entity entity, const char *method) {
    OK(plait_call_method(rt, entity, method, NULL, 0, NULL));
}

CASE(every_kind_of_value_comes_back) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
    load_file("../csharp/scripts/Expect.cs");
    load_file("scripts/Values.cs");
    OK(plait_attach(rt, 1, "Values"));
    run(1, "Fill");
    const char *json = lasting_save(1);
    CHECK(strstr(json, "\"Water\": [") && strstr(json, "\"North, South\""));
    OK(restore(2, json));
    run(2, "Verify");
    CHECK(!*warnings);
}

CASE(what_cannot_be_saved_costs_only_itself) {
    load_file("scripts/Losses.cs");
    OK(plait_attach(rt, 1, "Losses"));
    run(1, "Fill");
    OK(restore(2, lasting_save(1)));
    CHECK(is_text(method_result(2, "Show"), "4 1 map True"));
    CHECK(!strcmp(warnings, "Losses on entity 1 is saved without some values: bag[2] is a Random; "
                            "bag[3] is a Secret, which has no public data; bag[1].onRead is a delegate; "
                            "bag has 1 more such values\n"));

    plait_value json;
    OK(plait_attach(rt, 3, "Stubborn"));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 100));
    FAILS(plait_save_entity(rt, 3, &json), PLAIT_ERR_TIMEOUT, "time limit");
}

CASE(a_static_object_comes_back_as_itself) {
    copy_in("scripts/Constants.cs", "Constants.cs");
    OK(plait_load(rt, path_of("")));
    OK(plait_attach(rt, 1, "Knight"));
    run(1, "Arm");
    const char *json = lasting_save(1);
    OK(restore(2, json));
    CHECK(is_text(method_result(2, "Show"), "True 1; axe 7 0; pike 1; True 0") && !*warnings);

    /* Its changes matter more than its identity. */
    run(1, "Engrave");
    OK(restore(3, lasting_save(1)));
    CHECK(strstr(warnings, "is that of Weapon:Bow, which the game has changed"));
    CHECK(is_text(method_result(3, "Show"), "True 1; axe 7 0; pike 1; False 1"));

    edit("Constants.cs", "\"axe\", damage = 7 },", "\"club\" }, new Weapon { name = \"axe\", damage = 8 },");
    edit("Constants.cs", "\"pike\", damage = 3", "\"mace\", damage = 4");
    OK(plait_reload(rt));
    OK(restore(4, json));
    CHECK(strstr(warnings, "Armoury:Rack[pike], so a copy stands for it"));
    CHECK(is_text(method_result(4, "Show"), "True 1; axe 8 1; pike -1; True 1"));
}

static const char *const shop =
    "using System.Collections.Generic;\n"
    "public enum Size { Small, %s }\n"
    "public class Ware { public int price; public List<Size> sizes; }\n"
    "public class %s : Ware { public int charges; }\n"
    "public class Shop : Plait.Entity {\n"
    "    public List<Ware> wares;\n"
    "    public List<int> counts = new List<int> { 5 };\n"
    "    public object any;\n"
    "    string Show() {\n"
    "        Ware first = wares[0];\n"
    "        return $\"{first} {first.price} {string.Join(\",\", first.sizes)}\";\n"
    "    }\n"
    "}";

CASE(a_class_or_a_member_that_is_gone_is_named_and_kept) {
    load("Shop.cs", text_of(shop, "Big", "Staff"));
    restore_fields(1, "Shop",
                   "\"wares\": [{\"$class\": \"Wand\", \"price\": 3, \"sizes\": [\"Huge\", \"Small\"]}]");
    CHECK(strstr(warnings, "wares is used only in part: there is no class Wand"));
    CHECK(is_text(method_result(1, "Show"), "Ware 3 Small,Small"));
    CHECK(strstr(lasting_save(1), "Wand") && strstr(lasting_save(1), "Huge"));

    load("Shop.cs", text_of(shop, "Huge", "Wand"));
    CHECK(is_text(method_result(1, "Show"), "Wand 3 Huge,Small"));
}

CASE(a_list_of_another_type_is_refused_whole) {
    load("Shop.cs", text_of(shop, "Big", "Staff"));
    restore_fields(1, "Shop", "\"counts\": [\"a\", \"b\"]");
    CHECK(strstr(warnings, "counts is kept but not used: expected int"));
    CHECK(plait_length(field_of(1, "Shop", "counts")) == 1);
}

CASE(a_file_makes_only_data) {
    load("Shop.cs", text_of(shop, "Big", "Staff"));
    EACH(name, "System.IO.MemoryStream", "System.Threading.Timer", "Shop", "System.Int32[", "List<>>,", "") {
        warnings[0] = 0;
        restore_fields(1, "Shop",
                       text_of("\"wares\": [{\"$class\": \"%s*\"}], \"any\": {\"$class\": \"%s\", \"a\": 1}",
                               *name, *name));
        CHECK(strstr(warnings, "wares is used only in part"));
        const plait_type made = plait_type_of(field_of(1, "Shop", "any"));
        CHECK(made == PLAIT_MAP || made == PLAIT_NIL);
    }
}

static const char *lever;
static const char *gate;

/* Saves a lever on entity 1 and its gate on entity 2, and leaves neither. */
static void save_a_scene(void) {
    load_file("scripts/References.cs");
    OK(plait_attach(rt, 1, "Lever"));
    OK(plait_attach(rt, 2, "IronGate"));
    OK(plait_call_method(rt, 1, "Link", (plait_value[]){plait_entity_value(2)}, 1, NULL));
    lever = lasting_save(1);
    gate = lasting_save(2);
    OK(plait_detach(rt, 1, NULL));
    OK(plait_detach(rt, 2, NULL));
    output[0] = 0;
}

CASE(references_resolve_in_any_order) {
    save_a_scene();
    for (int order = 0; order < 2; order++) {
        OK(restore(order ? 1 : 2, order ? lever : gate));
        OK(restore(order ? 2 : 1, order ? gate : lever));
        frames(1);
        PRINTED("True\n");
        CHECK(!strcmp(lasting_save(1), lever) && !*warnings);
        OK(plait_detach(rt, 1, NULL));
        OK(plait_detach(rt, 2, NULL));
    }
}

CASE(a_reference_waits_through_frames_saves_and_reloads) {
    save_a_scene();
    OK(restore(1, lever));
    frames(2);
    PRINTED("False\n");
    CHECK(strstr(warnings, "Lever on entity 1 has null for saved references") &&
          strchr(warnings, '\n')[1] == 0);
    CHECK(!strcmp(lasting_save(1), lever));

    load("Other.cs", "class Other {}");
    OK(restore(2, gate));
    CHECK(plait_as_bool(method_result(1, "IsLinked")));
}

CASE(a_waiting_reference_gives_way_to_what_the_game_does) {
    save_a_scene();
    OK(restore(1, lever));
    run(1, "Unlink");
    OK(restore(2, gate));
    CHECK(plait_length(field_of(1, "Lever", "gates")) == 0);
    CHECK(plait_as_entity(field_of(1, "Lever", "gate")) == 2);
    CHECK(strstr(warnings, "has lost a saved reference to entity 2: gates, sameGates changed"));
}
