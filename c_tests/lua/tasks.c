/* Tasks, and how they get on with a script's own coroutines. */
#include "lua_harness.h"

CASE(every_kind_of_loop_is_preempted) {
    const char *loops[] = {
        "while true do n = n + 1 end",
        "repeat n = n + 1 until n < 0",
        "for i = 1, math.huge do n = n + 1 end",
        "for i = 1.0, math.huge do n = n + 1 end",
        "for _ in rawlen, {} do n = n + 1 end",
        "::again:: n = n + 1 goto again",
        "local function f(...) n = n + 1 return f(...) end f(1, 2)",
        "pcall(function() while true do n = n + 1 end end)",
        "return setmetatable({}, { __index = function() while true do n = n + 1 end end }).x",
        "coroutine.wrap(function()\n"
        "  coroutine.resume(coroutine.create(function() while true do n = n + 1 end end))\n"
        "end)()",
        "while true do n = n + 1 table.sort({ 3, 1, 2, 5, 4 }, function(a, b) return a < b end) end",
        "local s = ('a'):rep(200) while true do n = n + 1 s:find('a-b') end",
    };

    for (size_t i = 0; i < COUNT(loops); i++) {
        LUA(text_of("n = 0 function Spin() %s end", loops[i]));
        LUA("task = plait.start(Spin)");
        for (int round = 0; round < 3; round++) {
            LUA("before = n");
            do {
                frames(1);
                LUA("assert(plait.state(task) == 'ready') return n > before");
            } while (!plait_as_bool(results.values[0]));
        }
        LUA("plait.stop(task)");
    }
}

CASE(preemption_never_shows) {
    LUA("function Work()\n"
        "  local function slow(n)\n"
        "    local sum = 0\n"
        "    for i = 1, n do\n"
        "      sum = sum + i\n"
        "    end\n"
        "    return sum\n"
        "  end\n"
        "  local inner = coroutine.wrap(function(a)\n"
        "    for i = 1, 3 do\n"
        "      a = coroutine.yield(slow(100000) + a, i)\n"
        "    end\n"
        "    return 'end'\n"
        "  end)\n"
        "  Outer = coroutine.create(function()\n"
        "    for i = 1, 4 do\n"
        "      coroutine.yield(inner(i))\n"
        "    end\n"
        "  end)\n"
        "  for i = 1, 4 do\n"
        "    print(coroutine.resume(Outer))\n"
        "  end\n"
        "  local numbers = {}\n"
        "  for i = 1, 3000 do\n"
        "    numbers[i] = i * 7919 % 3001\n"
        "  end\n"
        "  table.sort(numbers, function(a, b) return slow(3) + a < slow(3) + b end)\n"
        "  for i = 1, 3000 do\n"
        "    assert(numbers[i] == i)\n"
        "  end\n"
        "  print(\n"
        "    (('abc'):gsub('.', function(c) return slow(100000) > 0 and c:upper() end)),\n"
        "    (require 'Slow')\n"
        "  )\n"
        "end\n"
        "package.preload.Slow = function()\n"
        "  for i = 1, 300000 do end\n"
        "  return 'loaded'\n"
        "end");

    const plait_task task = start("Work");
    int seen_inside = 0;
    while (state_of(task) == PLAIT_TASK_READY) {
        OK(plait_update(rt, 0, 20));
        LUA("return Outer\n"
            "  and coroutine.status(Outer) == 'normal'\n"
            "  and not coroutine.resume(Outer)\n"
            "  and not pcall(coroutine.close, Outer)");
        if (plait_as_bool(results.values[0])) seen_inside++;
    }

    CHECK(seen_inside > 0);
    PRINTED("true\t5000050001\t1\ntrue\t5000050002\t2\ntrue\t5000050003\t3\ntrue\tend\nABC\tloaded\n");
}

CASE(coroutines_are_as_in_lua) {
    LUA("local co = coroutine.create(function(a, b)\n"
        "  local c = coroutine.yield(a + b)\n"
        "  error({ c })\n"
        "end)\n"
        "assert(coroutine.status(co) == 'suspended')\n"
        "assert(select(2, coroutine.resume(co, 1, 2)) == 3)\n"
        "assert(select(2, coroutine.resume(co, 'x'))[1] == 'x')\n"
        "assert(coroutine.status(co) == 'dead')\n"
        "assert(select(2, coroutine.resume(co)) == 'cannot resume dead coroutine')\n"
        "assert(not coroutine.close(co))\n"
        "local closed\n"
        "local f = coroutine.wrap(function()\n"
        "  local x <close> = setmetatable({}, { __close = function() closed = true end })\n"
        "  error('boom')\n"
        "end)\n"
        "assert(select(2, pcall(f)):find('boom'))\n"
        "assert(closed)\n"
        "assert(select(2, pcall(f)):find('dead'))\n"
        "assert(select(2, coroutine.resume(coroutine.running())):find('non%-suspended'))\n"
        "assert(select('#', pcall(next, {})) == 2)\n"
        "assert(select(2, xpcall(error, function(e) return e + 1 end, 1)) == 2)\n"
        "assert(coroutine.wrap(function() return pcall(coroutine.yield, 5) end)() == 5)");
}

CASE(waiting) {
    const char *source = "function Nap(...)\n"
                         "  print(plait.current_task() ~= nil, ...)\n"
                         "  plait.wait()\n"
                         "  print('frame')\n"
                         "  coroutine.yield(1, 2)\n"
                         "  print('yield')\n"
                         "  print(coroutine.wrap(function()\n"
                         "    plait.wait(0.5)\n"
                         "    return 'inside'\n"
                         "  end)())\n"
                         "  print(pcall(table.sort, { 1, 2 }, function() plait.wait(1) end))\n"
                         "end\n"
                         "plait.start(Nap, 'a', nil)";
    LUA(source);

    whole_frames(1);
    PRINTED("true\ta\tnil\n");

    whole_frames(1);
    PRINTED("frame\n");
    whole_frames(2);
    PRINTED("yield\n");

    whole_frames(1);
    const uint32_t line = line_in(source, "plait.wait(1)");
    CHECK(strstr(output, text_of("inside\nfalse\tconsole:%u: plait.wait works only in a task", line)));
    RAISES("plait.wait(1)", "only in a task");
    RAISES("coroutine.wrap(function() plait.wait(1) end)()", "only in a task");
    RAISES("plait.wait(0 / 0)", "expected seconds");
    RAISES("plait.start('Nap')", "expected a function");
    RAISES("plait.stop(0)", "not a task");
}

CASE(controlled_by_scripts) {
    LUA("function Self()\n"
        "  print('a')\n"
        "  plait.pause(plait.current_task())\n"
        "  print('b')\n"
        "  plait.stop(plait.current_task())\n"
        "  print('c')\n"
        "end");

    const plait_task task = start("Self");
    OK(plait_lua_set_global(rt, "task", plait_int((int64_t)task)));
    CHECK(settle(task) == PLAIT_TASK_PAUSED);
    PRINTED("a\n");

    LUA("assert(plait.state(task) == 'paused')\n"
        "plait.set_priority(task, 80)\n"
        "plait.resume(task)");
    RAISES("plait.set_priority(task, 101)", "from 1 to 100");
    CHECK(settle(task) == PLAIT_TASK_DONE);
    PRINTED("b\n");

    LUA("plait.pause(task)\n"
        "plait.stop(task)\n"
        "assert(plait.state(task) == 'done' and not plait.current_task())");
}

CASE(ends_with_its_instance) {
    load("Owner.lua", "local Owner = {}\n"
                      "function Owner:OnCreate()\n"
                      "  Task = plait.start(function()\n"
                      "    local guard <close> = setmetatable({}, {\n"
                      "      __close = function() print('closed') end,\n"
                      "    })\n"
                      "    Inner = coroutine.create(function()\n"
                      "      plait.wait(100)\n"
                      "      return 'free'\n"
                      "    end)\n"
                      "    coroutine.resume(Inner)\n"
                      "  end)\n"
                      "end\n"
                      "return Owner");

    OK(plait_attach(rt, 1, "Owner"));
    whole_frames(1);
    OK(plait_detach(rt, 1, NULL));
    PRINTED("closed\n");
    LUA("assert(plait.state(Task) == 'done' and select(2, coroutine.resume(Inner)) == 'free')");
}

CASE(failures) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 100));
    const char *source =
        "local Bad = {}\n"
        "function Bad.Throw()\n"
        "  local x <close> = setmetatable({}, {\n"
        "    __close = function(_, e) print(e.message) end,\n"
        "  })\n"
        "  plait.wait()\n"
        "  error({ message = 'thrown' })\n"
        "end\n"
        "function Bad.Stuck()\n"
        "  table.sort({ 1, 2 }, function() while true do end end)\n"
        "end\n"
        "function Bad.Close()\n"
        "  local x <close> = setmetatable({}, { __close = function() while true do end end })\n"
        "  plait.wait(9)\n"
        "end\n"
        "return Bad";
    load("Bad.lua", source);

    plait_task task = start("Bad.Throw");
    while (state_of(task) != PLAIT_TASK_FAILED)
        frames(1);
    CHECK(errors.line == line_in(source, "'thrown'"));
    CHECK(strstr(errors.traceback, text_of("Bad.lua:%u", errors.line)));
    REPORTED(PLAIT_ERR_SCRIPT, "thrown");
    PRINTED("thrown\n");
    CHECK(settle(start("Bad.Stuck")) == PLAIT_TASK_FAILED);
    CHECK(errors.line == line_in(source, "table.sort"));
    REPORTED(PLAIT_ERR_TIMEOUT, "time limit");

    task = start("Bad.Close");
    CHECK(settle(task) == PLAIT_TASK_WAITING);
    OK(plait_task_stop(rt, task));
    frames(1);
    CHECK(errors.line == line_in(source, "__close = function() while"));
    REPORTED(PLAIT_ERR_TIMEOUT, "__close");
}
