/* The monkey's engine: its dice, its scripts, and the rules that must hold whatever it does. */
#ifndef WORLD_H
#define WORLD_H

#include "harness.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ONE_OF(array) (array)[roll(COUNT(array))]
#define HOST(name) static void name(plait_context *context, const plait_value *args, size_t count, void *user)

/* ---- dice ---- */

static uint64_t dice;

/* From 0 to one less than `sides`. */
static unsigned roll(size_t sides) {
    dice = dice * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)((dice >> 33) % sides);
}

static bool one_in(unsigned n) {
    return roll(n) == 0;
}

/* ---- scripts ---- */

/* A script calls Game.Poke wherever code can run. The monkey may act there, and tells the script what to do
 * next: 1 is fail, 2 recurse, 3 send, 4 call, 5 start a task, 6 hand a function out, 7 use a component, 8
 * print, 9 leak without end, 10 send a flood. */
enum { ORDERS = 11 };

/* Each is a format that takes the script's name, the number of its version, and what else that version
 * declares. */
static const char CSHARP_SOURCE[] =
    "using System; using System.Collections; using Plait;\n"
    "public class %1$s : Entity { public long count; public string label = \"v%2$d\"; %3$s long life; object hoard;\n"
    "static int Dive(int n) { return Dive(n + 1) + 1; }\n"
    "void Act() { switch (Game.Poke()) {\n"
    "  case 1: throw new Exception(\"told to\"); case 2: Dive(0); break;\n"
    "  case 3: Send(Game.Anyone(), \"Touch\", label); break; case 4: Call(Game.Anyone(), \"Touch\", count); break;\n"
    "  case 5: StartCoroutine(Job()); break; case 6: Game.Keep(new Action(Act)); break;\n"
    "  case 7: try { var body = GetComponent<Body>(); if (body != null) body.Mass += 1; } finally { count++; } break;\n"
    "  case 8: Log.Info(label); break; case 9: while (true) hoard = new[] { hoard, new byte[500000] };\n"
    "  case 10: for (int i = 0; i < 1500; i++) Send(ID, \"Missing\"); break; } }\n"
    "IEnumerator Job() { Act(); yield return null; Act(); }\n"
    "public %1$s() { if (Game.Poke() == 1) throw new Exception(\"told to\"); }\n"
    "void OnCreate() { life = Game.Born(); Act(); } void OnUpdate(float dt) { Game.Alive(life); count++; Act(); }\n"
    "void OnReload() { Act(); } void OnDestroy() { Game.Died(life); Act(); }\n"
    "object Touch(object value) { Game.Alive(life); Act(); return value; }\n"
    "public static object Echo(object value) { Game.Poke(); return value; }\n"
    "public static IEnumerator Errand() { Game.Poke(); yield return null; Game.Poke(); } }";

static const char LUA_SOURCE[] =
    "local M = { count = 0, label = '%1$s v%2$d', _life = 0 } %3$s\n"
    "local function dive(n) return string.gsub('x', '.', dive) end\n"
    "local function act(self) local order = Game.Poke()\n"
    "  if order == 1 then error('told to') elseif order == 2 then dive()\n"
    "  elseif order == 3 then plait.send(Game.Anyone(), 'Touch', self.label)\n"
    "  elseif order == 4 then plait.call(Game.Anyone(), 'Touch', { self.count })\n"
    "  elseif order == 5 then plait.start(function()\n"
    "    local guard <close> = setmetatable({}, { __close = function() Game.Poke() end }) act(self) plait.wait() act(self) end)\n"
    "  elseif order == 6 then Game.Keep(function() act(self) end)\n"
    "  elseif order == 7 then local body = self:GetComponent('Body') if body then body.Mass = body.Mass + 1 end\n"
    "  elseif order == 8 then print(setmetatable({}, { __gc = function() Game.Finalize() end }))\n"
    "  elseif order == 9 then while true do self._hoard = { self._hoard, ('x'):rep(100):rep(200) } end\n"
    "  elseif order == 10 then for i = 1, 1500 do plait.send(self.ID, 'Missing') end end end\n"
    "if Game.Poke() == 1 then error('told to') end\n"
    "function M:OnCreate() self._life = Game.Born() act(self) end\n"
    "function M:OnUpdate() Game.Alive(self._life) self.count = self.count + 1 act(self) end\n"
    "function M:OnReload() act(self) end function M:OnDestroy() Game.Died(self._life) act(self) end\n"
    "function M:Touch(value) Game.Alive(self._life) act(self) return value end\n"
    "function M.Echo(value) Game.Poke() return value end\n"
    "function M.Errand() Game.Poke() plait.wait() Game.Poke() end return M";

static const char SNAKE_SOURCE[] =
    "var count = 0, label = \"%1$s v%2$d\", _life = 0, _hoard, _first = Game.Poke() + %2$d; %3$s\n"
    "func dive(n) { return dive(n + 1) + 1; }\n"
    "func act() { var order = Game.Poke();\n"
    "  if (order == 1) error(\"told to\"); if (order == 2) dive(0);\n"
    "  if (order == 3) send(Game.Anyone(), \"Touch\", label); if (order == 4) call(Game.Anyone(), \"Touch\", [count]);\n"
    "  if (order == 5) start(job); if (order == 6) Game.Keep(act);\n"
    "  if (order == 7) { var body = get_component(self, \"Body\"); if (body != null) body.Mass += 1; }\n"
    "  if (order == 8) print(label); while (order == 9) _hoard = [_hoard, array(2000, 0)];\n"
    "  if (order == 10) for (var i = 0; i < 1500; i++) send(self, \"Missing\"); }\n"
    "func nap() { wait(); } func job() { act(); nap(); act(); } func _Main() { job(); }\n"
    "func OnCreate() { _life = Game.Born(); act(); } func OnUpdate(dt) { Game.Alive(_life); count++; act(); }\n"
    "func OnReload() { act(); } func OnDestroy() { Game.Died(_life); act(); }\n"
    "func Touch(value) { Game.Alive(_life); act(); return value; }\n"
    "func Echo(value) { Game.Poke(); return value; }\n"
    "func Errand() { Game.Poke(); nap(); Game.Poke(); }";

typedef struct {
    const char *name, *extension, *source;
    /* What some versions declare besides. */
    const char *extra;
    /* Counts its frames, and is never meddled with. */
    const char *witness;
} Language;

static const Language LANGUAGES[] = {
    {"csharp", "cs", CSHARP_SOURCE, "public float extra = 2;",
     "public class Witness_cs : Plait.Entity { public int ticks; void OnUpdate(float dt) { ticks++; } }"},
    {"lua", "lua", LUA_SOURCE, "M.extra = { 1, 2 }",
     "return { ticks = 0, OnUpdate = function(self) self.ticks = self.ticks + 1 end }"},
    {"snake", "snk", SNAKE_SOURCE, "var extra = [1, Game.Poke()];",
     "var ticks = 0; func OnUpdate(dt) { ticks++; }"},
};

/* ---- the rules ---- */

/* The monkey meddles with the entities below ENTITIES. Those from FIRST_WITNESS on have witnesses. */
enum { ENTITIES = 6, FIRST_WITNESS = 1000, MOST_WITNESSES = 400, MOST_LIVES = 1 << 16 };

static bool has_died[MOST_LIVES];
static int64_t lives;
/* A finalizer, or the handler of a leak's error, can run at any allocation: also between the start of a
 * callback and its first statement. A callback that has begun is finished, whatever they do to its instance.
 */
static bool has_meddled_in_an_allocation;

HOST(born) {
    CHECK(++lives < MOST_LIVES);
    has_died[lives] = false;
    plait_return(context, plait_int(lives));
}

/* No callback comes before OnCreate, or after OnDestroy has begun. */
HOST(alive) {
    const int64_t life = plait_as_int(args[0]);
    CHECK(life <= lives && ((life > 0 && !has_died[life]) || has_meddled_in_an_allocation));
}

/* An instance that has run out of memory may have forgotten its life, and is destroyed all the same. */
HOST(died) {
    const int64_t life = plait_as_int(args[0]);
    CHECK(life <= lives && !has_died[life]);
    has_died[life] = life > 0;
}

typedef struct {
    float mass;
} Body;

static Body bodies[ENTITIES];

static void *get_body(plait_entity entity, void *user) {
    CHECK(entity != PLAIT_NO_ENTITY);
    return entity < ENTITIES && entity % 3 ? &bodies[entity] : NULL;
}

/* Reads all of a value, so that valgrind sees one that has been freed. */
static size_t read_through(plait_value value) {
    size_t sum = value.type;
    for (size_t i = 0; i < plait_length(value); i++) {
        if (value.type == PLAIT_STRING) sum += plait_as_string(value)[i] != 0;
        if (value.type == PLAIT_LIST) sum += read_through(plait_as_list(value)[i]);
        if (value.type == PLAIT_MAP) sum += read_through(plait_as_map(value)[i].value);
    }
    return sum;
}

/* Whatever goes wrong is the caller's or a script's doing, and says what it was. */
static void check_error(const plait_error *error) {
    for (; error; error = error->next) {
        const bool is_ours = error->status == PLAIT_ERR_INTERNAL || strstr(error->message, "internal error");
        if (is_ours) fprintf(stderr, "%s:%u: %s\n", error->file, error->line, error->message);
        CHECK(!is_ours && error->status != PLAIT_OK && error->message[0]);
        CHECK(error->file && error->script && error->traceback);
    }
}

#endif
