/* All three languages at once. */
#include "languages.h"

enum { THREADS = 4, ENTITIES = 300, FRAMES = 50 };

static const char *const SCRIPTS[][3] = {
    {"InCSharp", "InCSharp.cs",
     "public class InCSharp : Plait.Entity { public long total; void OnUpdate(float dt) { Send(ID + 1, \"Add\", Game.Mine(), new string('x', 99)); }"
     " void Add(long n, string junk) { total += n; } long Spin() { while (true) {} } }"},
    {"InLua", "InLua.lua",
     "return { total = 0, OnUpdate = function(self) plait.send(self.ID + 1, 'Add', Game.Mine(), ('x'):rep(99)) end,"
     " Add = function(self, n) self.total = self.total + n end, Spin = function() while true do end end }"},
    {"InSnake", "InSnake.snk",
     "var total = 0; func OnUpdate(dt) { send(entity(int(self) - 2), \"Add\", Game.Mine(), \"x\" $ total); }"
     " func Add(n, junk) { total += n; } func Spin() { while (true) {} }"},
};

HOST(mine) {
    plait_return(context, plait_int((intptr_t)user));
}

static void *play(void *number) {
    plait_runtime *own = new_runtime();
    OK(plait_set_limit(own, PLAIT_LIMIT_CALL_MS, 60000));
    OK(plait_bind(own, "Game.Mine() -> int", mine, number));
    for (int i = 0; i < 3; i++)
        OK(plait_load_source(own, SCRIPTS[i][1], SCRIPTS[i][2], strlen(SCRIPTS[i][2])));
    for (plait_entity entity = 0; entity < ENTITIES; entity++)
        OK(plait_attach(own, entity, SCRIPTS[entity % 3][0]));
    for (int frame = 0; frame < FRAMES; frame++)
        OK(plait_update(own, DT, 0));

    /* One runtime's timeout must not stop another's scripts. */
    OK(plait_set_limit(own, PLAIT_LIMIT_CALL_MS, 100));
    CHECK(plait_call_method(own, (intptr_t)number % 3, "Spin", NULL, 0, NULL) == PLAIT_ERR_TIMEOUT);
    OK(plait_set_limit(own, PLAIT_LIMIT_CALL_MS, 60000));

    for (plait_entity entity = 0; entity < ENTITIES; entity++) {
        plait_value total;
        OK(plait_get_field(own, entity, SCRIPTS[entity % 3][0], "total", &total));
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
    write_file("ai/Guard.lua", "return {}"), write_file("town/Guard.snk", ""),
        write_file("Door.lua", "return {}");
    write_file("Door.cs", "public class Door : Plait.Entity {}");
    OK(plait_load(rt, path_of("")));
    FAILS(plait_attach(rt, 1, "Guard"), PLAIT_ERR_ARGUMENT, "ai/Guard");
    CHECK(strstr(plait_last_error(rt)->message, "town/Guard"));
    FAILS(plait_attach(rt, 1, "Door"), PLAIT_ERR_ARGUMENT, "Door.cs");
    OK(plait_attach(rt, 1, "ai/Guard")), OK(plait_attach(rt, 1, "Door.lua")),
        OK(plait_attach(rt, 1, "Door.cs"));
}

CASE(one_bad_file_keeps_no_other_out) {
    write_file("Bad.cs", "class Bad {\n int }"), write_file("Bad.lua", "\n\nx ="),
        write_file("Bad.snk", "\n\n\nvar;");
    write_file("Good.lua", "return {}"), write_file("Fine.snk", "");
    CHECK(plait_load(rt, path_of("")) == PLAIT_ERR_COMPILE);
    unsigned lines = 0;
    for (const plait_error *error = plait_last_error(rt); error; error = error->next)
        lines |= 1 << error->line;
    CHECK(lines == (1 << 2 | 1 << 3 | 1 << 4));
    OK(plait_attach(rt, 1, "Good")), OK(plait_attach(rt, 1, "Fine"));
}
