/* All three languages at once. */
#include "languages.h"

enum { THREADS = 4, ENTITIES = 300, FRAMES = 50 };

/* Each entity sends the number of its runtime to a neighbour of another language, which adds it up. */
static const struct {
    const char *name, *file, *source;
} SCRIPTS[] = {
    {"InCSharp", "InCSharp.cs",
     "public class InCSharp : Plait.Entity {\n"
     "    public long total;\n"
     "    void OnUpdate(float dt) {\n"
     "        Send(ID + 1, \"Add\", Game.Mine(), new string('x', 99));\n"
     "    }\n"
     "    void Add(long n, string junk) { total += n; }\n"
     "    long Spin() { while (true) {} }\n"
     "}"},
    {"InLua", "InLua.lua",
     "return {\n"
     "  total = 0,\n"
     "  OnUpdate = function(self)\n"
     "    plait.send(self.ID + 1, 'Add', Game.Mine(), ('x'):rep(99))\n"
     "  end,\n"
     "  Add = function(self, n) self.total = self.total + n end,\n"
     "  Spin = function() while true do end end,\n"
     "}"},
    {"InSnake", "InSnake.snk",
     "var total = 0;\n"
     "func OnUpdate(dt) {\n"
     "    send(entity(int(self) - 2), \"Add\", Game.Mine(), \"x\" $ total);\n"
     "}\n"
     "func Add(n, junk) { total += n; }\n"
     "func Spin() { while (true) {} }"},
};

HOST(mine) {
    plait_return(context, plait_int((intptr_t)user));
}

static void *play(void *number) {
    plait_runtime *own = new_runtime();
    OK(plait_set_limit(own, PLAIT_LIMIT_CALL_MS, 60000));
    OK(plait_bind(own, "Game.Mine() -> int", mine, number));
    for (int i = 0; i < 3; i++)
        OK(plait_load_source(own, SCRIPTS[i].file, SCRIPTS[i].source, strlen(SCRIPTS[i].source)));
    for (plait_entity entity = 0; entity < ENTITIES; entity++)
        OK(plait_attach(own, entity, SCRIPTS[entity % 3].name));

    for (int frame = 0; frame < FRAMES; frame++)
        OK(plait_update(own, DT, 0));

    /* One runtime's timeout must not stop another's scripts. */
    OK(plait_set_limit(own, PLAIT_LIMIT_CALL_MS, 100));
    CHECK(plait_call_method(own, (intptr_t)number % 3, "Spin", NULL, 0, NULL) == PLAIT_ERR_TIMEOUT);
    OK(plait_set_limit(own, PLAIT_LIMIT_CALL_MS, 60000));

    for (plait_entity entity = 0; entity < ENTITIES; entity++) {
        plait_value total;
        OK(plait_get_field(own, entity, SCRIPTS[entity % 3].name, "total", &total));
        CHECK(plait_as_int(total) == FRAMES * (intptr_t)number);
    }

    plait_free(own);
    return NULL;
}

CASE(four_threads_with_a_runtime_each) {
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++)
        CHECK(!pthread_create(&threads[i], NULL, play, (void *)(i + 1)));
    for (int i = 0; i < THREADS; i++)
        CHECK(!pthread_join(threads[i], NULL));
}

CASE(a_name_that_fits_two_scripts_names_both) {
    write_file("ai/Guard.lua", "return {}");
    write_file("town/Guard.snk", "");
    write_file("Door.lua", "return {}");
    write_file("Door.cs", "public class Door : Plait.Entity {}");
    OK(plait_load(rt, path_of("")));
    FAILS(plait_attach(rt, 1, "Guard"), PLAIT_ERR_ARGUMENT, "ai/Guard");
    CHECK(strstr(plait_last_error(rt)->message, "town/Guard"));
    FAILS(plait_attach(rt, 1, "Door"), PLAIT_ERR_ARGUMENT, "Door.cs");

    OK(plait_attach(rt, 1, "ai/Guard"));
    OK(plait_attach(rt, 1, "Door.lua"));
    OK(plait_attach(rt, 1, "Door.cs"));
}

CASE(one_bad_file_keeps_no_other_out) {
    write_file("Bad.cs", "class Bad {\n int }");
    write_file("Bad.lua", "\n\nx =");
    write_file("Bad.snk", "\n\n\nvar;");
    write_file("Good.lua", "return {}");
    write_file("Fine.snk", "");
    CHECK(plait_load(rt, path_of("")) == PLAIT_ERR_COMPILE);

    unsigned lines = 0;
    for (const plait_error *error = plait_last_error(rt); error; error = error->next)
        lines |= 1 << error->line;
    CHECK(lines == (1 << 2 | 1 << 3 | 1 << 4));

    OK(plait_attach(rt, 1, "Good"));
    OK(plait_attach(rt, 1, "Fine"));
}

/* Snake's closures, methods and objects go to the other languages, and their errors come back to its `try`.
 */
CASE(snakes_closures_and_objects_reach_the_others) {
    write_file("InLua.lua", "return {\n"
                            "  Apply = function(self, f, unit) return f(unit.hp) end,\n"
                            "  Fail = function() error('from Lua') end,\n"
                            "}");
    write_file("InCSharp.cs", "using System.Collections.Generic;\n"
                              "public class InCSharp : Plait.Entity {\n"
                              "    long Apply(System.Func<long, long> f, Dictionary<string, long> unit) {\n"
                              "        return f(unit[\"hp\"]);\n"
                              "    }\n"
                              "    void Fail() { throw new System.Exception(\"from C#\"); }\n"
                              "}");
    const char *units = "class Unit {\n"
                        "    var hp: int = 10;\n"
                        "    func heal(by) { return this.hp += by * %d; }\n"
                        "}";
    write_file("lib/units.snk", text_of(units, 1));
    write_file("InSnake.snk", "import \"lib/units\";\n"
                              "func Run(other: entity) {\n"
                              "    var unit = Unit(), seen = 0;\n"
                              "    print(call(other, \"Apply\", hp => seen += hp, unit), seen);\n"
                              "    print(call(other, \"Apply\", unit.heal, unit), unit.hp);\n"
                              "    try {\n"
                              "        call(other, \"Fail\");\n"
                              "    } catch (e) {\n"
                              "        print(e.message.contains(\"from\"));\n"
                              "    }\n"
                              "}");
    OK(plait_load(rt, path_of("")));
    OK(plait_attach(rt, 1, "InSnake"));
    OK(plait_attach(rt, 2, "InLua"));
    OK(plait_attach(rt, 3, "InCSharp"));

    for (plait_entity other = 2; other <= 3; other++) {
        const plait_value given = plait_entity_value(other);
        OK(plait_call_method(rt, 1, "Run", &given, 1, NULL));
        PRINTED("10 10\n20 20\ntrue\n");
    }

    write_file("lib/units.snk", text_of(units, 3));
    OK(plait_reload(rt));
    const plait_value in_csharp = plait_entity_value(3);
    OK(plait_call_method(rt, 1, "Run", &in_csharp, 1, NULL));
    PRINTED("10 10\n40 40\ntrue\n");
}
