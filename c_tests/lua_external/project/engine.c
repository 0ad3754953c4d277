/* Hand-written Lua bindings go on working beside Plait's, and so do the guards that a stock Lua allows. */
#include <lauxlib.h>
#include <plait.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define OK(call) CHECK((call) == PLAIT_OK)

static plait_runtime *rt;

static void fail(int line, const char *condition) {
    fprintf(stderr, "engine.c:%d: %s\n  last error: %s\n", line, condition, plait_last_error(rt)->message);
    exit(1);
}

static int twice(lua_State *L) {
    lua_pushinteger(L, 2 * luaL_checkinteger(L, 1));
    return 1;
}

static lua_State *register_old_bindings(void) {
    void *state;
    OK(plait_lua_get_state(rt, &state));
    lua_register((lua_State *)state, "twice", twice);
    return state;
}

static plait_status load(const char *name, const char *source) {
    return plait_load_source(rt, name, source, strlen(source));
}

static plait_status run(const char *code) {
    return plait_lua_run(rt, "console", code, strlen(code), NULL);
}

static void *get_transform(plait_entity entity, void *position) {
    return entity == 1 ? position : NULL;
}

static void frames_and_reload(void) {
    static plait_vec3 position;
    const plait_field field = {"Position", PLAIT_FIELD_VEC3, 0};
    OK(plait_bind_component(rt, "Transform", &field, 1, get_transform, &position));

    for (int speed = 1; speed <= 2; speed++) {
        char source[256];
        snprintf(source, sizeof source,
                 "return {\n"
                 "  speed = %d,\n"
                 "  OnUpdate = function(self, dt)\n"
                 "    local t = self:GetComponent('Transform')\n"
                 "    t.Position = t.Position + vec3(twice(self.speed) * dt, 0, 0)\n"
                 "  end,\n"
                 "}",
                 speed);

        OK(load("Mover.lua", source));
        if (speed == 1) OK(plait_attach(rt, 1, "Mover"));
        OK(plait_update(rt, 0.5f, 1000));
    }
    CHECK(position.x == 3);
}

static void faults(void) {
    CHECK(run("\ntwice('x')") == PLAIT_ERR_SCRIPT);
    CHECK(plait_last_error(rt)->line == 2);
    CHECK(strstr(plait_last_error(rt)->message, "number expected"));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 100));
    CHECK(run("while true do pcall(function() while true do end end) end") == PLAIT_ERR_TIMEOUT);
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 16 << 20));
    CHECK(run("local s = 'x' while true do s = s .. s end") == PLAIT_ERR_MEMORY);
}

static void preemption(void) {
    plait_task task;
    plait_task_state state;
    plait_value turns = plait_nil();

    OK(run("function Spin()\n"
           "  Turns = 0\n"
           "  while true do\n"
           "    Turns = Turns + twice(1)\n"
           "  end\n"
           "end"));

    OK(plait_start(rt, "Spin", NULL, 0, 0, &task));
    while (plait_as_int(turns) == 0) {
        OK(plait_update(rt, 0, 1000));
        OK(plait_lua_get_global(rt, "Turns", &turns));
    }

    OK(plait_task_get_state(rt, task, &state));
    CHECK(state == PLAIT_TASK_READY);
}

/* The engine may still call scripts itself, and go on doing so after one has run out of memory. */
static void direct_calls(lua_State *L) {
    const int top = lua_gettop(L);
    CHECK(luaL_dostring(L, "pcall(string.rep, 'x', 1 << 30)") != LUA_OK);
    OK(plait_update(rt, 0, 1000));
    CHECK(luaL_dostring(L, "return select(2, pcall(twice, #tostring(vec2(1, 2))))") == LUA_OK);
    CHECK(lua_tointeger(L, -1) == 20);
    lua_settop(L, top);
}

static void what_needs_the_bundled_lua(void) {
    plait_snapshot *snapshot = NULL;
    CHECK(plait_snapshot_take(rt, &snapshot) == PLAIT_ERR_UNAVAILABLE);
    CHECK(strstr(plait_last_error(rt)->message, "bundled Lua"));
    plait_snapshot_free(snapshot);

    plait_runtime *deterministic = plait_new();
    OK(plait_set_option(deterministic, PLAIT_OPTION_DETERMINISTIC, 1));
    CHECK(plait_lua_run(deterministic, "console", "", 0, NULL) == PLAIT_ERR_UNAVAILABLE);
    plait_free(deterministic);
}

int main(void) {
    rt = plait_new();
    lua_State *L = register_old_bindings();
    frames_and_reload();
    faults();
    preemption();
    direct_calls(L);
    what_needs_the_bundled_lua();
    plait_free(rt);
    puts("ok");
    return 0;
}
