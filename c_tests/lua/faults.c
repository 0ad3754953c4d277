/* A script never takes the game down. */
#include "lua_harness.h"

/* A statement that declares a variable whose __close handler never ends. */
#define ENDLESS_CLOSER "local x <close> = setmetatable({}, { __close = function() while true do end end }) "

static int64_t frames_run;

static void play(int count) {
    frames(count);
    frames_run += count;
}

/* The witness counts its frames, and allocates in each. */
static void begin(void) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 96 << 20)); /* room for the deepest stack */
    load("Witness.lua", "return { n = 0, OnUpdate = function(self) self.n = #{ self.n } + self.n end }");
    OK(plait_attach(rt, 1, "Witness"));
}

/* `code` gives exactly one error, and the witness misses no frame. It is written as one line, line 3, so that
 * the error's line is known. */
static void faults_in(const char *callback, const char *code, plait_status status, const char *text) {
    const bool is_task = !strcmp(callback, "task");
    const char *starter = is_task ? "function S:OnCreate() plait.start(S.task, self) end" : "";
    const char *source = text_of("local S = {}\n"
                                 "function S:%s()\n"
                                 "  %s\n"
                                 "end\n"
                                 "%s\n"
                                 "return S",
                                 callback, code, starter);

    limit_for(status);
    load("S.lua", source);
    OK(plait_attach(rt, 7, "S"));
    OK(plait_send(rt, 7, "OnMessage", NULL, 0));
    do {
        play(2);
    } while (is_task && !errors.count);
    OK(plait_unload(rt, "S"));
    if (errors.count != 1 || errors.status != status) fprintf(stderr, "in %s: %s\n", callback, code);
    CHECK(errors.entity == 7 && !strcmp(errors.script, "S"));
    CHECK((errors.line == 3 && !strcmp(errors.file, "S.lua")) ||
          (status == PLAIT_ERR_MEMORY && !is_bundled()));
    REPORTED(status, text);
    CHECK(int_field(1, "Witness", "n") == frames_run);
}

static void times_out(const char *code) {
    faults_in("OnUpdate", code, PLAIT_ERR_TIMEOUT, "time limit");
}

static void overflows(const char *code) {
    faults_in("OnUpdate", code, PLAIT_ERR_SCRIPT, "stack overflow");
}

CASE(in_every_callback) {
    const char *callbacks[] = {"OnCreate", "OnUpdate", "OnMessage", "OnDestroy", "task"};
    begin();
    for (size_t i = 0; i < COUNT(callbacks); i++) {
        faults_in(callbacks[i], "return self.no.thing", PLAIT_ERR_SCRIPT,
                  "attempt to index a nil value (field 'no')");
        faults_in(callbacks[i], "local function f() local a, b, c, d, e, g, h return f() + 1 end f()",
                  PLAIT_ERR_SCRIPT, "stack overflow");
        faults_in(callbacks[i], "while true do self[#self + 1] = ('x'):rep(1000):rep(1000) end",
                  PLAIT_ERR_MEMORY, "out of memory");

        /* A task may loop for ever. */
        if (strcmp(callbacks[i], "task"))
            faults_in(callbacks[i], "while true do end", PLAIT_ERR_TIMEOUT, "time limit");
    }
}

CASE(in_on_reload) {
    limit_for(PLAIT_ERR_TIMEOUT);
    load("S.lua", "return {}");
    OK(plait_attach(rt, 1, "S"));
    frames(1);
    load("S.lua", "return { OnReload = function() while true do end end }");
    REPORTED(PLAIT_ERR_TIMEOUT, "time limit");
}

CASE(a_timeout_cannot_be_caught) {
    begin();
    times_out("while true do pcall(function() while true do end end) end");
    times_out("pcall(function() while true do end end) print('went on')");
    times_out("xpcall(function() while true do end end, function() print('handled') while true do end end)");
    times_out("xpcall(error, function() while true do end end) print('went on')");
    times_out("while true do coroutine.resume(coroutine.create(function() while true do end end)) end");
    times_out(
        "local f = coroutine.wrap(function() while true do coroutine.yield() end end) while true do f() end");
    times_out("local co = coroutine.create(function() " ENDLESS_CLOSER "coroutine.yield() end) "
              "coroutine.resume(co) coroutine.close(co) print('went on')");
    times_out(ENDLESS_CLOSER "while true do end");
    times_out(ENDLESS_CLOSER "error('first')");
    times_out("print(setmetatable({}, { __tostring = function() while true do end end }))");
    times_out("error(setmetatable({}, { __tostring = function() while true do end end }))");
    times_out("load(function() while true do end end) print('went on')");
    times_out("local function f() return f() end f()");
    times_out("while true do pcall(plait.call, self.ID, 'OnUpdate') end");
    PRINTED("");
}

CASE(loops_inside_the_library) {
    if (!is_bundled()) return;
    begin();
    times_out("return ('a'):rep(60):find(('a*'):rep(30) .. 'b')");
    times_out("return ('a'):rep(1 << 22):gsub('.-b', '')");
    times_out("return ('('):rep(1 << 22):match('%b()')");
    times_out("return ('a'):rep(1 << 23):find(('a'):rep(1 << 22) .. 'b', 1, true)");
    times_out("table.move({}, 1, 1 << 60, 2)");
    times_out("table.insert(setmetatable({}, { __len = function() return 1 << 60 end }), 1, nil)");
    times_out("table.remove(setmetatable({}, { __len = function() return 1 << 60 end }), 1)");
    times_out("table.sort(setmetatable({}, { __len = function() return 1 << 30 end, "
              "__index = rawlen, __newindex = rawequal }))");
    LUA("assert(('' ):rep(1 << 60) == '')");
}

CASE(finalizers) {
    if (!is_bundled()) return;
    begin();
    limit_for(PLAIT_ERR_TIMEOUT);
    load("Litter.lua", "local runaway = { __gc = function() while true do end end }\n"
                       "for i = 1, 1000 do\n"
                       "  setmetatable({}, runaway)\n"
                       "end");

    load("Bystander.lua", "return {\n"
                          "  n = 0,\n"
                          "  OnUpdate = function(self)\n"
                          "    collectgarbage()\n"
                          "    self.n = self.n + 1\n"
                          "  end,\n"
                          "}");

    OK(plait_attach(rt, 2, "Bystander"));
    play(2);
    CHECK(errors.line == 1);
    CHECK(!strcmp(errors.file, "Litter.lua"));
    CHECK(int_field(2, "Bystander", "n") == 2);
    REPORTED(PLAIT_ERR_TIMEOUT, "__gc");

    LUA("setmetatable({}, { __gc = function() error('dropped') end })");
    play(1);
    CHECK(!strcmp(errors.file, "console"));
    REPORTED(PLAIT_ERR_SCRIPT, "in __gc: dropped");

    LUA("setmetatable({}, { __gc = coroutine.wrap(function() while true do end end) })");
    play(1);
    REPORTED(PLAIT_ERR_TIMEOUT, "__gc");

    times_out("local tidy = { __gc = function() end } while true do setmetatable({}, tidy) end");
    LUA("Last = setmetatable({}, {\n"
        "  __gc = function()\n"
        "    print('last')\n"
        "    plait.start(print)\n"
        "    while true do end\n"
        "  end,\n"
        "})");

    free_runtime();
    PRINTED("last\n");
    REPORTED(PLAIT_ERR_TIMEOUT, "__gc");
}

/* Each object has a closure and a metatable of its own, and says when its finalizer begins. */
static void drop_objects_with_finalizer(const char *body) {
    OK(try_format("Litter.lua",
                  "local function dive() return dive() + 1 end\n"
                  "return {\n"
                  "  OnCreate = function(self)\n"
                  "    self.token = setmetatable({}, {\n"
                  "      __gc = function()\n"
                  "        Began = Began + 1\n"
                  "        %s\n"
                  "        return self\n"
                  "      end,\n"
                  "    })\n"
                  "  end,\n"
                  "}",
                  body));

    LUA("Began = 0");
    for (plait_entity entity = 10; entity < 10010; entity++)
        OK(plait_attach(rt, entity, "Litter"));
    frames(1);
    for (plait_entity entity = 10; entity < 10010; entity++)
        OK(plait_detach(rt, entity, NULL));
    LUA("collectgarbage() collectgarbage() return Began");
}

CASE(finalizers_of_a_crowd) {
    if (!is_bundled()) return;
    limit_for(PLAIT_ERR_TIMEOUT);
    drop_objects_with_finalizer("while true do end");
    CHECK(plait_as_int(results.values[0]) == 1);

    frames(1);
    REPORTED(PLAIT_ERR_TIMEOUT, "__gc");

    limit_for(PLAIT_ERR_SCRIPT);
    drop_objects_with_finalizer("dive()");
    CHECK(plait_as_int(results.values[0]) == 1);

    frames(1);
    REPORTED(PLAIT_ERR_SCRIPT, "stack overflow");

    drop_objects_with_finalizer("");
    CHECK(plait_as_int(results.values[0]) == 10000);
}

CASE(close_handlers_of_a_crowd) {
    limit_for(PLAIT_ERR_TIMEOUT);
    load("S.lua", "Began = 0\n"
                  "return {\n"
                  "  OnCreate = function()\n"
                  "    plait.start(function()\n"
                  "      local x <close> = setmetatable({}, {\n"
                  "        __close = function()\n"
                  "          Began = Began + 1\n"
                  "          while true do end\n"
                  "        end,\n"
                  "      })\n"
                  "      plait.wait(9)\n"
                  "    end)\n"
                  "  end,\n"
                  "}");

    for (plait_entity entity = 0; entity < 10000; entity++)
        OK(plait_attach(rt, entity, "S"));
    whole_frames(1);
    for (plait_entity entity = 0; entity < 10000; entity++)
        OK(plait_detach(rt, entity, NULL));
    frames(1);
    REPORTED(PLAIT_ERR_TIMEOUT, "__close");
    LUA("assert(Began == 1)");
}

CASE(an_error_passes_a_native_function_as_it_was_raised) {
    LUA("local thrown = {}\n"
        "local shy = setmetatable({}, { __tostring = function() error(thrown) end })\n"
        "assert(select(2, pcall(print, shy)) == thrown)\n"
        "package.preload.broken = function() error('bare', 0) end\n"
        "assert(select(2, pcall(require, 'broken')) == 'bare')");
}

CASE(error_values) {
    begin();
    faults_in("OnUpdate", "error()", PLAIT_ERR_SCRIPT, "error raised with nil");
    faults_in("OnUpdate", "error(42)", PLAIT_ERR_SCRIPT, "42");
    faults_in("OnUpdate", "error({})", PLAIT_ERR_SCRIPT, "error raised with a table");
    faults_in("OnUpdate", "error({ message = 'told' })", PLAIT_ERR_SCRIPT, "told");
    faults_in("OnUpdate", "error(print)", PLAIT_ERR_SCRIPT, "no string");
    faults_in("OnUpdate", "error('bare \\xff\\0 text', 0)", PLAIT_ERR_SCRIPT, "bare");
    faults_in("OnUpdate", "error(setmetatable({}, { __tostring = function() return 'shown' end }))",
              PLAIT_ERR_SCRIPT, "shown");
    faults_in("OnUpdate", "error(setmetatable({}, { __tostring = error }))", PLAIT_ERR_SCRIPT, "no string");
    faults_in("OnUpdate", "os.exit(1)", PLAIT_ERR_SCRIPT, "os.exit");
    faults_in("OnUpdate", "coroutine.yield()", PLAIT_ERR_SCRIPT, "yield");
    faults_in("OnUpdate", "coroutine.wrap(function() error('inner') end)()", PLAIT_ERR_SCRIPT, "inner");
}

static void *recurse_every_way(void *unused) {
    OK(plait_bind(rt, "CallBack()", call_back, "PingPong"));
    begin();
    LUA("function PingPong() CallBack() end");
    overflows("CallBack()");
    overflows("plait.call(self.ID, 'OnUpdate')");
    overflows("local function f() return ('x'):gsub('.', f) end f()");
    overflows("local function f() table.sort({ 1, 2 }, f) end f()");
    overflows("local function f() coroutine.wrap(f)() end f()");
    overflows("local function f() error(select(2, pcall(f)), 0) end f()");
    overflows("local t = setmetatable({}, { __index = function(t, k) return t[k] + 1 end }) return t.x");
    overflows(
        "local t = setmetatable({}, { __tostring = function(t) return ('%s'):format(t) end }) print(t)");

    LUA("local function f() xpcall(f, f) end\n"
        "pcall(coroutine.wrap(function()\n"
        "  xpcall(error, function() return ('x'):gsub('.', error) end)\n"
        "end))\n"
        "local function g(n)\n"
        "  assert(load('return ' .. ('{'):rep(n) .. ('}'):rep(n)));\n"
        "  ('x'):gsub('.', function() g(n) end)\n"
        "end\n"
        "assert(not pcall(g, 150))\n"
        "assert(not pcall(string.rep('a', 300).find, ('a'):rep(300), ('a?'):rep(300)))");

    return NULL;
}

CASE(recursion) {
    recurse_every_way(NULL);
}

CASE(recursion_on_a_small_stack) {
    run_on_thread(is_bundled() ? 256 << 10 : 1 << 20, recurse_every_way, NULL);
}

CASE(plaits_own_code_leaves_a_small_limit_to_the_scripts) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 200 << 10));
    OK(try_lua("Kept = ('x'):rep(50000)"));
    CHECK(try_lua("Kept = ('x'):rep(250000)") == PLAIT_ERR_MEMORY);
}

CASE(memory_comes_back) {
    const char *source = "local S = { level = 1, hoard = {} }\n"
                         "function S:OnCreate() print(self.level, #self.hoard) end\n"
                         "function S:OnUpdate()\n"
                         "  while %s do\n"
                         "    pcall(function() self.hoard = { self.hoard, ('x'):rep(1000) } end)\n"
                         "  end\n"
                         "end\n"
                         "return S";

    begin();
    const uint64_t at_first = memory_of(PLAIT_LANGUAGE_LUA);
    limit_for(PLAIT_ERR_MEMORY);
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 1 << 20));
    OK(try_format("S.lua", source, "true"));
    OK(plait_attach(rt, 2, "S"));
    OK(plait_set_field(rt, 2, "S", "level", plait_int(5)));
    frames(2);
    REPORTED(PLAIT_ERR_MEMORY, "out of memory");
    CHECK(memory_of(PLAIT_LANGUAGE_LUA) < at_first + (1 << 17) && int_field(1, "Witness", "n") == 2);

    OK(try_format("S.lua", source, "false"));
    frames(1);
    PRINTED("5\t0\n5\t0\n");
    CHECK(try_lua("return ('x'):rep(1 << 30)") == PLAIT_ERR_MEMORY);

    if (is_bundled())
        LUA("collectgarbage('stop')\n"
            "for i = 1, 20 do\n"
            "  local garbage = ('x'):rep(1 << 10):rep(1 << 7)\n"
            "end");
}

CASE(a_limit_raised_in_small_steps) {
    const char *source =
        "local S = { bag = { 1, 2 } }\n"
        "function S:OnCreate()\n"
        "  plait.start(function()\n"
        "    plait.send(self.ID, 'OnMail', Echo({ print, vec4(), 'x' }))\n"
        "  end)\n"
        "end\n"
        "function S:OnMail(list)\n"
        "  self.bag =\n"
        "    { pcall(Echo, coroutine.running()), coroutine.wrap(string.rep)(list[3], 5000) }\n"
        "end\n"
        "return S";

    bool worked = false;
    int tries = 0;
    for (uint64_t limit = 1; !worked; limit += 160) {
        worked = works_within(limit, "S.lua", source);
        tries++;
    }
    CHECK(tries > 50);
    CHECK(plait_length(plait_as_list(field_of(1, "S", "bag"))[1]) == 5000);
}

CASE(detached_in_the_middle_of_a_frame) {
    OK(plait_bind(rt, "Detach(entity who)", detach, NULL));
    load("S.lua", "return {\n"
                  "  OnUpdate = function(self)\n"
                  "    if self.ID == 2 then\n"
                  "      Detach(2)\n"
                  "      Detach(3)\n"
                  "      Detach(1)\n"
                  "      collectgarbage()\n"
                  "    end\n"
                  "    print(self.ID)\n"
                  "  end,\n"
                  "}");

    for (plait_entity id = 1; id <= 4; id++)
        OK(plait_attach(rt, id, "S"));
    frames(2);
    PRINTED("1\n2\n4\n4\n");
}

CASE(over_a_million_instances) {
    enum { INSTANCES = 1050000 };

    load("S.lua", "Total = 0\n"
                  "return { step = 1, OnUpdate = function(self) Total = Total + self.step end }");
    for (plait_entity id = 0; id < INSTANCES; id++)
        OK(plait_attach(rt, id, "S"));
    frames(1);
    load("S.lua", "Total = 0\n"
                  "return { step = 2, OnUpdate = function(self) Total = Total + self.step end }");

    frames(1);
    LUA("return Total");
    CHECK(plait_as_int(results.values[0]) == 3 * INSTANCES);
}
