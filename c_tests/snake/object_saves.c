/* Saving and restoring the objects of classes, the members of enums, and typed variables. */
#include "game_harness.h"
#include "saving.h"

static const char UNITS[] =
    "class Unit { var hp: int = 10, _secret = 0; func heal() { return ++this.hp; } }\n"
    "const KING = Unit();\n"
    "var all = [];\n"
    "func double(x) { return 2 * x; }";

static const char PARTY[] =
    "import \"units\";\n"
    "enum State { %s }\n"
    "class Hero : Unit { var friend: Hero, state = State.Idle; func init() { print(\"init\"); } }\n"
    "var hero: Hero, scores, actions, king, jobs, route: array<State>, mood = State.Idle;\n"
    "func OnCreate() {\n"
    "    if (hero) return;\n"
    "    hero = Hero();\n"
    "    hero.friend = hero;\n"
    "    hero.state = mood = State.Run;\n"
    "    hero._secret = 4;\n"
    "    scores = {[hero]: 1, [Unit()]: 2, [vec2(1, 2)]: 3, [vec4(1, 2, 3, 4)]: 4};\n"
    "    actions = [hero.heal, double, Hero];\n"
    "    king = KING;\n"
    "    jobs = [queue([1, hero]), heap()];\n"
    "    jobs[1].push(\"b\", 2);\n"
    "    jobs[1].push(\"a\", 1);\n"
    "    route = [State.Run, State.Idle];\n"
    "}";

static void check_party(plait_entity entity) {
    PRINTED("");
    HAS(entity, "hero is Hero, hero.friend == hero, hero._secret, king == KING", "true true 4 true");
    HAS(entity, "scores[hero], type(keys(scores)[1]), scores[vec2(1, 2)], scores[vec4(1, 2, 3, 4)]",
        "1 Unit 3 4");
    HAS(entity, "actions[0](), hero.hp, actions[1](4), actions[2] == Hero", "11 11 8 true");
    HAS(entity, "jobs[0].pop(), jobs[0].pop() == hero, jobs[1].pop()", "1 true a");
    HAS(entity, "[hero.state, mood, route[0]].map(s => s == State.Run), route[1] == State.Idle",
        "[true, true, true] true");
}

CASE(objects_come_back_whole) {
    load("units.snk", UNITS);
    start_game(PARTY, "Idle, Run");
    PRINTED("init\n");
    char *json = lasting_save(1);
    OK(restore(2, json));
    CHECK(!strcmp(saved(2), json) && !*warnings);
    check_party(2);
    free(json);
}

CASE(a_stored_file_opens_after_the_enum_has_changed) {
    load("units.snk", UNITS);
    edit_game(PARTY, "Sleep, Run = 5, Idle");
    OK(restore(1, read_file("party.json", NULL)));
    CHECK(!*warnings);
    check_party(1);
}

CASE(a_class_may_have_changed_since) {
    const char *source = "var serial = 0, pets, boss%s;\nclass Pet { %s }\n%s";
    start_game(source, "", "var name = \"a\", age = 1, legs = 4;", "class Boss { var hp = 3; }");
    RUN(1, "pets = [Pet()]; pets[0].name = \"Rex\"; pets[0].age = \"old\"; boss = Boss();");
    char *json = lasting_save(1);
    OK(plait_detach(rt, 1, NULL));

    edit_game(source, "", "var name = \"a\", age = 1, legs = 4, tags = [self];",
              "class Boss { var hp = 3; }");
    OK(restore(2, json));
    CHECK(!*warnings);
    HAS(2, "pets[0].name, pets[0].tags[0] == self", "Rex true");
    OK(plait_detach(rt, 2, NULL));

    edit_game(source, "", "var name = \"a\", age: int = len([1, 2]), legs: float;", "");
    OK(restore(3, json));
    CHECK(strstr(warnings, "Pet.age: expected int, got string"));
    WARNED("Boss is gone");
    HAS(3, "pets[0].age, pets[0].legs, boss", "2 4.0 {hp: 3}");
    OK(plait_detach(rt, 3, NULL));

    edit_game(source, ": Pet", "var name = \"a\", age;", "class Boss { var hp = 3; }");
    OK(restore(4, json));
    CHECK(strstr(warnings, "Pet has no field 'legs'"));
    WARNED("expected Pet, got Boss");
    HAS(4, "pets[0].name, boss", "Rex null");

    // The saved value was kept.
    edit_game(source, "", "var name = \"a\", age, legs;", "class Boss { var hp = 3; }");
    HAS(4, "boss is Boss, pets[0].legs", "true 4");
    free(json);
}

CASE(a_closure_is_lost_and_its_place_keeps_its_default) {
    start_game(
        "class Button { var press = () => \"field\"; }\nvar button = Button(), act = () => \"variable\";");
    RUN(1, "var n = 1; act = () => n; button.press = () => 2;");
    OK(restore(2, saved(1)));
    CHECK(strstr(warnings, "act is a closure"));
    WARNED("button.press is a closure");
    HAS(2, "act(), button.press()", "variable field");
}

CASE(an_object_that_a_module_shares_comes_back_as_a_copy) {
    load("units.snk", UNITS);
    start_game("import \"units\";\nvar unit;");
    RUN(1, "all.push(unit = Unit()); unit.hp = 3;");
    OK(restore(2, saved(1)));
    HAS(2, "unit.hp, unit == all[0], len(all)", "3 false 1");
}

CASE(nothing_unfit_gets_into_a_typed_place) {
    edit_game(
        "enum State { Idle, Run }\n"
        "class Pet { var age: int = 1; func pat() {} }\n"
        "var speed: float = 1, name: string = \"a\", pet: Pet, state: State, act: function, list: array;");
    const char *misfits[][2] = {
        {"\"speed\": \"fast\"", "expected float"},
        {"\"name\": null", "expected string"},
        {"\"pet\": [1]", "expected Pet"},
        {"\"state\": \"Fly\"", "'Fly' is not a member of State"},
        {"\"act\": {\"$class\": \"method fly\", \"$value\": [{\"$class\": \"Pet\"}]}",
         "Pet has no method 'fly'"},
        {"\"act\": {\"$class\": \"method pat\", \"$value\": [1, 2]}", "has no method"},
        {"\"act\": {\"$named\": \"Pet%pat%method\"}", "the script has no"},
        {"\"list\": {\"$class\": \"Pet\"}", "expected list"},
    };
    for (size_t i = 0; i < COUNT(misfits); i++) {
        OK(restore(1, document("2", "Game", misfits[i][0])));
        WARNED(misfits[i][1]);
        HAS(1, "speed, name, pet, state, act, list", "1.0 a null 0 null []");
    }

    // A file of version 1 has a map for the object, and a number for the member.
    OK(restore(2, document("1", "Game", "\"speed\": 2, \"pet\": {\"age\": 5}, \"state\": 1")));
    HAS(2, "speed, pet is Pet, pet.age, state == State.Run", "2.0 true 5 true");
    CHECK(!*warnings);
}

CASE(a_class_of_the_library_may_be_a_type) {
    start_game("var jobs: Queue = queue([1]);");
    RUN(1, "jobs.push(2);");
    OK(restore(2, saved(1)));
    HAS(2, "jobs.pop(), jobs.pop()", "1 2");
    FAILS(plait_set_field(rt, 2, "Game", "jobs", plait_int(1)), PLAIT_ERR_ARGUMENT, "must be a Queue");
}

CASE(only_members_are_saved_as_their_names) {
    start_game("enum State { Idle, Run }\n"
               "var bag, text = State.Idle, odd: State, route: array<State> = [State.Run];");
    RUN(1, "text = \"Run\"; odd = 9; bag = [route];");
    OK(restore(2, saved(1)));
    HAS(2, "[text, odd], route, bag[0] == route", "[\"Run\", 9] [1] true");
    CHECK(!*warnings);
}
