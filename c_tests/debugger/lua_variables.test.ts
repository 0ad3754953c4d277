// Reading and setting Lua's variables, and code that runs in a frame.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { Editor, Engine, Limit, Project, attachToGame, launch } from "./harness/index.ts";

/** A program that has stopped at its line with `-- stop`. */
async function stopIn(t: TestContext, source: string): Promise<Editor> {
    const editor = await launch(t, { "main.lua": source });
    await editor.breakAt("main.lua", "-- stop");
    await editor.configured();
    await editor.stopped("breakpoint", "main.lua", "-- stop");
    return editor;
}

async function outputAtEnd(editor: Editor): Promise<string> {
    await editor.resume();
    assert.equal(await editor.ended(), 0);
    return editor.output;
}

test("each kind of value is readable, and looking runs no script", async (t) => {
    const editor = await stopIn(
        t,
        `local function spy() print("a script has run") end
local function look(hidden, ...)
  local hidden, float, text = "inner", 2.0, '守卫 "a"\\n\\255'
  local list = { 1, 2, 3, 4, 5, 6, 7, name = "long" }
  local keys = { b = {}, a = vec2(0.1, 2), ["not a name"] = 1, [10] = 2, [true] = 3 }
  local sly = setmetatable({}, { __index = spy, __len = spy, __pairs = spy, __tostring = spy, __name = "x" })
  local functions = { spy, string.rep }
  for _ = 1, 3 do setmetatable({}, { __gc = function() if not Done then spy() end end }) end
  for key in pairs({ only = 1 }) do
    Done = true -- stop
  end
end
Score = 5
collectgarbage()
look("outer", nil, false)`,
    );
    assert.deepEqual(await editor.variables(["Locals"]), {
        hidden: `"inner"`,
        float: "2.0",
        text: String.raw`"守卫 \"a\"\n\xFF"`,
        list: "{1, 2, 3, 4, 5, ...}",
        keys: `{["not a name"] = 1, [10] = 2, [true] = 3, a = vec2(0.1, 2), b = {...}}`,
        sly: "{}",
        functions: "{function spy, function string.rep}",
        key: `"only"`,
        "...[1]": "nil",
        "...[2]": "false",
    });
    assert.deepEqual(await editor.variables(["Captures"]), { spy: "function spy" });
    assert.deepEqual(await editor.variables(["Globals"]), { Score: "5" });
    assert.deepEqual(await editor.variables(["Locals", "keys", "a"]), { x: "0.1", y: "2.0" });
    assert.deepEqual(Object.keys(await editor.variables(["Locals", "sly"])), ["(metatable)"]);
    const keys = Object.keys(await editor.variables(["Locals", "keys"]));
    assert.deepEqual(keys, ["a", "b", "[10]", `["not a name"]`, "[true]"]);

    const variablesReference = await editor.reference(["Locals", "list"]);
    const page = await editor.client.variablesRequest({
        variablesReference,
        filter: "indexed",
        start: 5,
        count: 9,
    });
    assert.deepEqual(
        page.body.variables.map(({ name, value, type }) => [name, value, type]),
        [
            ["[6]", "6", "number"],
            ["[7]", "7", "number"],
        ],
    );
    // So much garbage would otherwise set off the finalizers.
    for (let round = 0; round < 60; round++) await editor.parts(variablesReference);
    assert.equal(await outputAtEnd(editor), "");
});

test("locals, varargs, captures, globals, entries and the parts of vectors can be set", async (t) => {
    const editor = await stopIn(
        t,
        `local captured, key = 1, {}
local function show(number, ...)
  local at, nested = vec3(1, 2, 3), { list = { quat.identity }, [key] = 1, ["a b"] = 1 }
  print(number, captured, Global, at, nested.list[1], nested[key], nested["a b"], ...) -- stop
end
Global = 1
show(1, 1)`,
    );
    assert.equal(await editor.set(["Locals", "number"], "number + at.z"), "4.0");
    await editor.set(["Locals", "...[1]"], "'rest'");
    await editor.set(["Captures", "captured"], "5");
    await editor.set(["Globals", "Global"], "nil");
    assert.equal(await editor.set(["Locals", "at", "y"], "9"), "9.0");
    await editor.set(["Locals", "nested", "list", "[1]", "x"], "0.5");
    await editor.set(["Locals", "nested", `["a b"]`], "true");
    const names = Object.keys(await editor.variables(["Locals", "nested"]));
    await editor.set(["Locals", "nested", names.find((name) => name.startsWith("[table"))!], "6");

    await assert.rejects(editor.set(["Locals", "at", "x"], "'far'"), /is a number, not a string/);
    await assert.rejects(editor.set(["Locals", "number"], "1 +"), /unexpected symbol near <eof>/);
    await assert.rejects(editor.set(["Locals", "absent"], "1"), /no 'absent'/);
    assert.equal(
        await outputAtEnd(editor),
        "4.0\t5\tnil\tvec3(1, 9, 3)\tquat(0.5, 0, 0, 1)\t6\ttrue\trest\n",
    );
});

test("evaluated code sees and assigns the frame's variables", async (t) => {
    const editor = await stopIn(
        t,
        `local count = 0
local function bump() count = count + 1 return count end
local function work(a, ...)
  local _ENV = setmetatable({ private = "mine" }, { __index = _G })
  print(a, count, bump(), _G.later()) -- stop
end
work(1, "x", "y")`,
    );
    assert.equal(await editor.evaluate("a, select('#', ...), private"), `1, 2, "mine"`);
    assert.equal(await editor.evaluate("count = 10; return bump(), count"), "11, 11");
    assert.equal(await editor.evaluate("a = a + 0.0 -- a comment"), "");
    await editor.evaluate("_G.later = function() return a end");
    await assert.rejects(editor.evaluate("a = a * 2; error('halfway')"), /halfway/);
    await assert.rejects(editor.evaluate("a = = 1"), /unexpected symbol near '='/);
    await assert.rejects(editor.evaluate("plait.wait(1)"), /works only in a task/);
    await assert.rejects(editor.evaluate("coroutine.yield()"), /attempt to yield/);
    assert.equal(await editor.evaluate("type(work)", 1), `"function"`);
    assert.equal(await outputAtEnd(editor), "2.0\t11\t12\t1.0\n");
});

test("a waiting task's variables can be read and set, inside its coroutines too", async (t) => {
    const files = {
        "Guard.lua": `local Guard = { speed = 2, route = { 1 } }
local function rest(seconds)
  local naps = 1
  plait.wait(seconds)
  print(naps)
end
function Guard:Patrol()
  local laps = 10
  coroutine.wrap(rest)(0.5)
  print(laps, self.speed)
end
function Guard:Later() end
function Guard:OnCreate() plait.start(self.Patrol, self) end
function Guard:Begin()
  plait.start(self.Later, self)
  return true -- stop
end
return Guard`,
    };
    const { engine, editor } = await attachToGame(t, files, { 1: "Guard" });
    await engine.run("frames", 1);
    await editor.breakAt("Guard.lua", "-- stop");
    const call = engine.run("call", 1, "Begin");
    await editor.stopped("breakpoint");

    await editor.selectThread(/Later/);
    assert.deepEqual(await editor.frameNames(), ["Guard:Later"]);
    assert.deepEqual(await editor.variables(["Locals"]), {});
    await editor.selectThread(/Patrol/);
    assert.deepEqual(await editor.frameNames(), ["rest", "Guard:Patrol"]);
    assert.deepEqual(await editor.variables(["Locals"]), { seconds: "0.5", naps: "1" });
    assert.deepEqual(await editor.variables(["Fields"]), { ID: "1", route: "{1}", speed: "2" });
    assert.match((await editor.variables(["Locals"], 1)).self, /^Guard of entity 1 \{ID = 1/);
    await editor.set(["Locals", "naps"], "naps + self.speed");
    await editor.set(["Fields", "speed"], "4");
    await editor.evaluate("laps = laps * 2; collectgarbage()", 1);
    await editor.resume();
    await call;
    await engine.run("frames", 3);
    assert.deepEqual(engine.output, ["3", "20\t4"]);
});

test("components, structs, arrays, buffers and objects can be read and set", async (t) => {
    const project = new Project(t, {
        "Probe.lua": `local Probe = {}
function Probe:Look()
  local rays, lamp, ray = World.Rays(), World.Lamp(), Ray(4, vec3(1, 0, 0))
  local sensor = self:GetComponent("Sensor")
  print(rays[2].Length, lamp.Brightness, ray.Length, sensor.Rays[1].Direction) -- stop
end
return Probe`,
    });
    const engine = await Engine.start(t);
    await engine.run("declare more types");
    await engine.run("load", project.folder);
    await engine.run("attach", 1, "Probe");
    const editor = await Editor.attach(t, project, engine);
    await editor.breakAt("Probe.lua", "-- stop");
    const call = engine.run("call", 1, "Look");
    await editor.stopped("breakpoint");

    assert.deepEqual(await editor.variables(["Components"]), {
        Transform: "Transform of entity 1 {Position = vec3(0, 0, 0)}",
        Health: "Health of entity 1 {Points = 0}",
        Sensor: "Sensor of entity 1 {Rays = Ray[2], Hits = 2}",
    });
    const locals = await editor.variables(["Locals"]);
    assert.equal(locals.ray, "Ray {Length = 4.0, Direction = vec3(1, 0, 0)}");
    assert.equal(locals.rays, "buffer<Ray> of 3 elements {Ray, Ray, Ray}");
    assert.match(locals.lamp, /^Lamp: 0x/);
    const lamp = await editor.variables(["Locals", "lamp"]);
    assert.equal(lamp.Brightness, "7");
    assert.match(lamp.Fuse, /^<.*the lamp has no fuse>$/);

    await editor.set(["Components", "Health", "Points"], "30");
    await editor.set(["Components", "Transform", "Position", "z"], "5");
    await editor.set(["Components", "Sensor", "Rays", "[1]", "Direction", "x"], "8");
    await editor.set(["Locals", "rays", "[2]", "Length"], "20");
    await editor.set(["Locals", "lamp", "Brightness"], "9");
    await editor.set(["Locals", "ray", "Length"], "0.5");
    await assert.rejects(editor.set(["Components", "Sensor", "Hits"], "1"), /read-only/);
    await assert.rejects(editor.set(["Components", "Health", "Points"], "'many'"), /Health.Points/);
    await assert.rejects(editor.set(["Components", "Health"], "nil"), /only its fields/);
    await editor.resume();
    await call;
    assert.deepEqual(engine.output, ["20.0\t9\t0.5\tvec3(8, 1, 0)"]);
    assert.equal(await engine.run("components", 1), "0 0 5 30");
});

test("code that takes too much memory fails alone, and a condition may be tried any number of times", async (t) => {
    const files = {
        "Counter.lua": `return { Count = function(self)
  local total = 0
  for turn = 1, 3000 do
    total = total + turn
  end
  return total
end }`,
    };
    const { engine, editor } = await attachToGame(t, files, { 1: "Counter" });
    await editor.breakAt("Counter.lua", { at: "+ turn", condition: "turn == 3000 and {}" });
    await engine.run("limit", Limit.memoryBytes, 1 << 20);
    const call = engine.run("call", 1, "Count");
    await editor.stopped("breakpoint");
    await assert.rejects(editor.evaluate("('x'):rep(1 << 24)"), /memory/);
    await editor.resume();
    assert.equal(await call, "4501500");
    assert.deepEqual(engine.faults, []);
});
