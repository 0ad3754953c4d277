/* What an edit to a class, an enum or a type does to the values that are alive. */
#include "game_harness.h"

CASE(objects_get_new_fields_and_methods_wherever_they_are) {
    OK(plait_bind(rt, "Keep(function f)", keep, NULL));
    const char *source =
        "class Creep { %s }\n"
        "var one, same, owners, later;\n"
        "func OnCreate() {\n"
        "    same = one = Creep();\n"
        "    one.hp = 3;\n"
        "    owners = {[Creep()]: 1, [one]: 2};\n"
        "    var captured = Creep(), given = Creep();\n"
        "    later = () => captured.describe();\n"
        "    Keep(given.describe);\n"
        "}\n"
        "func _Main() { var own = Creep(); while (true) { wait(); print(own.describe()); } }";
    start_game(source, "var gone = 1, hp = 10; func describe() { return this.hp; }");

    edit_game(source, "var armour = 2, tags = [1], hp = 10;"
                      "func describe() { return this.total(); }"
                      "func total() { return this.hp + this.armour + len(this.tags); }");
    HAS(1, "one.total(), one == same, owners[one], keys(owners)[0].total(), later()", "6 true 2 13 13");
    HAS(1, "one.tags == keys(owners)[0].tags", "false");
    FAILS(try_on(1, "one.gone"), PLAIT_ERR_SCRIPT, "Creep has no member 'gone'");
    whole_frames(1);
    PRINTED("13\n");
    OK(plait_invoke(rt, kept, NULL, 0, &results));
    CHECK(plait_as_int(results.values[0]) == 13);

    // The fields fit the object's own cell again.
    edit_game(source, "var hp = 10; func describe() { return -this.hp; }");
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    HAS(1, "one.describe(), later()", "-3 -10");
}

CASE(a_computed_default_runs_once_for_each_live_object_in_its_home) {
    const char *source =
        "var serial = 0, creeps = [];\n"
        "class Creep { var hp = 1; %s }\n"
        "func Spawn(count) { for (var i = 0; i < count; i++) { push(creeps, Creep()); Creep(); } }";
    start_game(source, "");
    OK(plait_attach(rt, 2, "Game"));
    RUN(1, "Spawn(3);");
    RUN(2, "Spawn(1);");

    edit_game(source, "var id: int = ++serial, owner = self;");
    HAS(1, "serial, creeps.map(c => c.id), creeps[0].owner == self", "3 [1, 2, 3] true");
    HAS(2, "serial, creeps[0].id, creeps[0].owner == self", "1 1 true");
}

CASE(an_edited_default_reaches_the_objects_that_hold_the_old_one) {
    const char *source = "const BASE = {hp: %d};\n"
                         "class Creep { var hp = %s, loot = %s, scaled = BASE.hp * 2; }\n"
                         "var fresh, worn;\n"
                         "func OnCreate() {\n"
                         "    fresh = Creep();\n"
                         "    worn = Creep();\n"
                         "    worn.hp = worn.scaled = 3;\n"
                         "    worn.loot.push(9);\n"
                         "}";
    start_game(source, 1, "10", "[1]");
    edit_game(source, 4, "20.0", "[2]");
    HAS(1, "fresh.hp, fresh.loot, fresh.scaled", "20.0 [2] 8");
    HAS(1, "worn.hp, worn.loot, worn.scaled", "3.0 [1, 9] 3");
}

CASE(a_value_that_no_longer_fits_gets_the_default) {
    const char *source = "class Unit {} class Creep %s { var name%s, speed%s; var friend: Unit; }\n"
                         "var creep, level%s, scale%s;\n"
                         "func OnCreate() {\n"
                         "    creep = Creep();\n"
                         "    creep.name = creep.speed = scale = 7;\n"
                         "    creep.friend = creep;\n"
                         "    level = 1;\n"
                         "}";
    start_game(source, ": Unit", "", "", "", "");
    RUN(1, "level = \"high\";");
    edit_game(source, "", ": string = \"rat\" $ len([])", ": float", ": int = 2", ": float");
    CHECK(strstr(warnings, "Game.snk:1: Creep.name must be a string, not an int, so it gets its default"));
    CHECK(strstr(warnings, "Creep.friend must be"));
    WARNED("Game.snk:2: 'level' must be an int, not a string, so it gets its default");
    HAS(1, "creep.name, creep.speed, creep.friend, level, scale", "rat0 7.0 null 2 7.0");
}

CASE(old_code_heeds_a_new_type_and_a_removed_field) {
    start_game("class Creep { var hp = 1; }\n"
               "var level = 0;\n"
               "func _Main() {\n"
               "    var creep = Creep();\n"
               "    wait();\n"
               "    level = 2;\n"
               "    print(level);\n"
               "    try { level = \"high\"; } catch (e) { print(e.message); }\n"
               "    creep.hp++;\n"
               "}");
    edit_game("class Creep { var health = 1; }\nvar level: float = 0;");
    whole_frames(1);
    PRINTED("2.0\n'level' must be a float, not a string\n");
    REPORTED(PLAIT_ERR_SCRIPT, "Creep has no member 'hp'");
    CHECK(errors.line == 9);
}

CASE(a_failed_default_brings_everything_back) {
    const char *source = "enum State { %s }\n"
                         "class Creep { %s func show() { return \"%s\"; } }\n"
                         "var creeps, state: State, states: array<State>, size%s;\n"
                         "func check(n) { return 1 / (n - 2); }\n"
                         "var _count = 0;\n"
                         "func OnCreate() { creeps = [Creep(), Creep(), Creep()]; "
                         "state = State.Run; states = [state]; size = 3; }";
    start_game(source, "Idle, Run", "var bag = [1], hp = 5;", "old", "");
    const char *failing = "var a, b, c, hp = 6, id = check(++_count);";
    FAILS(try_format("Game.snk", source, "Hide, Idle, Run", failing, "new", ": float"), PLAIT_ERR_SCRIPT,
          "zero");
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    HAS(1, "to_json(creeps[0]), creeps[2].show(), state, states, size", "{\"bag\":[1],\"hp\":5} old 1 [1] 3");

    edit_game(source, "Idle, Run", "var bag = [1], hp = 5, id = 4;", "new", "");
    HAS(1, "creeps[1].id, creeps[1].show()", "4 new");
}

UNLISTED_CASE(new_fields_stay_within_the_memory_limit) {
    limit_for(PLAIT_ERR_MEMORY);
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 4 << 20));
    const char *source = "class Creep { var hp = 1; %s }\n"
                         "var creeps = [];\n"
                         "func OnCreate() { for (var i = 0; i < 30000; i++) push(creeps, Creep()); }";
    start_game(source, "");
    FAILS(try_format("Game.snk", source, "var a, b, c, d, e, f, g, h;"), PLAIT_ERR_MEMORY, "new fields");
    FAILS(try_format("Game.snk", source, "var path = array(100, 0);"), PLAIT_ERR_MEMORY, "");
    HAS(1, "len(creeps), to_json(last(creeps))", "30000 {\"hp\":1}");

    edit_game(source, "var a = 2;");
    HAS(1, "last(creeps).a", "2");
}

CASE(a_module_class_reaches_its_users_and_their_subclasses) {
    const char *units = "var all = [];\n"
                        "class Unit { %s func init() { push(all, this); } }";
    edit("units.snk", units, "var hp = 1;");
    start_game("import \"units\";\n"
               "class Hero : Unit { var name = \"Ann\", mark = self; }\n"
               "var hero;\n"
               "func OnCreate() { hero = Hero(); hero.name = \"Bo\"; Unit(); Hero(); }");

    edit("units.snk", units, "var rank = len(all), hp = 1; func twice() { return 2 * this.rank; }");
    HAS(1, "hero.name, hero.twice(), all.map(unit => unit.rank), all[0] == hero", "Bo 6 [3, 3, 3] true");
}

CASE(an_object_whose_instance_is_gone_gets_an_empty_field) {
    load("shelf.snk", "var all = [];");
    const char *source = "import \"shelf\";\n"
                         "var serial = 7;\n"
                         "class Note { var text = \"a\"; %s }\n"
                         "func OnCreate() { push(all, Note()); }";
    start_game(source, "");
    OK(plait_attach(rt, 2, "Game"));
    frames(1);
    OK(plait_detach(rt, 2, NULL));

    edit_game(source, "var id: int = serial, tags = [1];");
    WARNED("Game.snk:3: the default of Note.id needs an instance that is gone");
    HAS(1, "all.map(note => note.id), all[1].tags", "[7, 0] [1]");
}

CASE(the_objects_of_a_removed_class_wait_for_it) {
    start_game("class Pet { var age = 3; func years() { return this.age; } }\nvar pet;");
    RUN(1, "pet = Pet();");
    edit_game("var pet;");
    WARNED("the class Pet is gone");
    FAILS(try_on(1, "pet.years()"), PLAIT_ERR_SCRIPT, "removed by a reload");
    edit_game("class Pet { var legs = 4, age = 3; func years() { return this.age + this.legs; } }\nvar pet;");
    HAS(1, "pet.years()", "7");
}

CASE(an_edit_mends_an_instance_that_has_had_a_fault) {
    const char *source = "class Pet { var age = 3; %s }\n"
                         "var pet = null, total = 0;\n"
                         "func OnCreate() { pet = Pet(); pet.age = 5; }\n"
                         "func OnUpdate(dt) { total += pet.age + pet[\"legs\"]; }";
    start_game(source, "");
    REPORTED(PLAIT_ERR_SCRIPT, "legs");
    edit_game(source, "var legs = len(array(4, 0));");
    frames(1);
    CHECK(int_field(1, "Game", "total") == 9);
}

CASE(a_field_may_move_into_a_base_in_another_file) {
    const char *source = "import \"units\";\nclass Hero : Unit { %s }\nvar hero;";
    write_file("units.snk", "class Unit {}");
    write_file("Game.snk", text_of(source, "var hp = 1;"));
    OK(plait_load(rt, path_of("")));
    OK(plait_attach(rt, 1, "Game"));
    RUN(1, "hero = Hero(); hero.hp = 7;");

    write_file("units.snk", "class Unit { var rank = 2, hp = 1; }");
    write_file("Game.snk", text_of(source, ""));
    OK(plait_reload(rt));
    HAS(1, "hero.hp, hero.rank", "7 2");
}

CASE(an_object_of_a_constant_stays_itself) {
    const char *source =
        "class Item { var name, cost, show; %s\n"
        "    func init(name, cost) { this.name = name; this.cost = cost; this.show = () => this; } }\n"
        "const ITEMS = [%s Item(\"sword\", %d)];\n"
        "var held;\n"
        "func OnCreate() { held = last(ITEMS); }";
    start_game(source, "", "", 5);
    edit_game(source, "var tags = [1];", "Item(\"axe\", 1),", 6);
    HAS(1, "held == ITEMS[1], held.cost, held.tags, held.show() == held", "true 6 [1] true");
}

CASE(a_variable_follows_the_init_that_made_it) {
    const char *source =
        "class Boss { var hp; %s func init() { this.hp = %d; } func roar() { return %d; } }\n"
        "var fresh = Boss(), hurt = Boss();\n"
        "const RULER = Boss();";
    start_game(source, "", 10, 1);
    RUN(1, "hurt.hp = 1; RULER.hp = 2;");
    edit_game(source, "", 10, 2);
    HAS(1, "RULER.hp", "2");
    edit_game(source, "var rage = 0;", 10, 2);
    edit_game(source, "var rage = 0;", 20, 2);
    HAS(1, "fresh.hp, hurt.hp, RULER.hp", "20 1 20");
}

CASE(members_of_an_enum_keep_their_names) {
    const char *source =
        "enum State { %s }\n"
        "class Creep { var state = State.Run, past: array<State>; }\n"
        "var typed: State, guessed = State.Run, same = State.Run, plain = 2;\n"
        "var route = [State.Idle], shared: array<State>, grid: array<array<State>>, creep, idler;\n"
        "func OnCreate() {\n"
        "    typed = State.Hide;\n"
        "    guessed = State.Idle;\n"
        "    route.push(State.Hide);\n"
        "    grid = [shared = route, [State.Run]];\n"
        "    creep = Creep();\n"
        "    creep.past = route;\n"
        "    idler = Creep();\n"
        "    idler.state = State.Idle;\n"
        "}";
    start_game(source, "Idle, Run, Hide");
    edit_game(source, "Sleep, Idle, Hide = 7, Run");
    HAS(1, "typed, guessed, same, plain, route, grid, creep.state, idler.state",
        "7 1 8 2 [1, 7] [[1, 7], [8]] 8 1");
}

CASE(a_member_may_be_renamed_or_removed) {
    const char *source = "enum State { %s }\nvar first = State.Run, second = State.Run;";
    start_game(source, "Idle, Hide, Run, Fly");
    RUN(1, "first = State.Idle; second = State.Hide;");
    edit_game(source, "Rest, Run, Fly");
    WARNED("State.Hide is gone, so what held it has State.Run now");
    HAS(1, "first == State.Rest, second == State.Run", "true true");
}

CASE(a_module_enum_is_renumbered_once_everywhere) {
    const char *states = "enum State { %s }\nvar log: array<State> = [];";
    edit("states.snk", states, "Idle, Run, Hide");
    start_game("import \"states\" as s;\n"
               "class Creep { var state = s.State.Idle; }\n"
               "var untouched = s.State.Idle, moved = s.State.Idle, alias: array<s.State>, idle, running;\n"
               "func OnCreate() {\n"
               "    alias = s.log;\n"
               "    alias.push(s.State.Hide);\n"
               "    idle = Creep();\n"
               "    running = Creep();\n"
               "    running.state = moved = s.State.Run;\n"
               "}");
    edit("states.snk", states, "Run, Hide, Idle");
    HAS(1, "untouched, moved, alias, s.log, idle.state, running.state", "2 0 [1] [1] 2 0");
    edit("states.snk", states, "Idle, Sleep, Hide, Run");
    HAS(1, "untouched, moved, alias, idle.state, running.state", "0 3 [2] 0 3");
}

CASE(hot_code_sees_the_new_layout) {
    const char *source =
        "class Point { %s }\n"
        "var points = [], sum = 0;\n"
        "func OnCreate() { for (var i = 0; i < 4; i++) { push(points, Point()); last(points).x = i; } }\n"
        "func _Main() {\n"
        "    while (true) {\n"
        "        var total = 0;\n"
        "        for (var i = 0; i < 2000; i++) total += points[i %% 4].x;\n"
        "        sum = total;\n"
        "        wait();\n"
        "    }\n"
        "}";
    start_game(source, "var x = -1, y = 100;");
    const char *layouts[] = {"var a, b, y = 100, x = -1;", "var x = -1;", "var y = 100, x = -1;"};
    for (size_t i = 0; i < COUNT(layouts); i++) {
        whole_frames(3);
        edit_game(source, layouts[i]);
        whole_frames(1);
        CHECK(int_field(1, "Game", "sum") == 3000);
    }
}
