// Where Lua stops, and what its call stack shows.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { Editor, Engine, Option, Project, attachToGame, launch, startGame } from "./harness/index.ts";

test("the stack goes through coroutines, the library and the engine, with the names of the source", async (t) => {
    const files = {
        "Guard.lua": `local Guard = {}
local Path = {}
Path.find = function()
  table.sort({ 2, 1 }, function(a, b)
    Game.Call(2, "Open")
    return a < b
  end)
end
local function think()
  Path.find()
end
function Guard:OnUpdate()
  pcall(coroutine.wrap(think))
end
return Guard`,
        "Door.lua": `return {
  Open = function(self)
    self.is_open = true
  end,
}`,
    };
    const { engine, editor } = await attachToGame(t, files, { 1: "Guard", 2: "Door" });
    await editor.breakAt("Door.lua", "is_open");
    const frame = engine.run("frames", 1);
    await editor.stopped("breakpoint", "Door.lua", "is_open");

    const frames = await editor.frames();
    assert.deepEqual(
        frames.filter((frame) => frame.source).map(({ name, line }) => `${name}:${line}`),
        ["Open:3", "function at line 4 in Path.find:5", "Path.find:4", "think:10", "Guard:OnUpdate:13"],
    );
    assert.match(
        (await editor.frameNames()).join(" < "),
        /Open < .*Game\.Call.* < .*table\.sort.* < .*pcall/,
    );
    assert.equal(await editor.evaluate("self.ID", 0), "2");
    assert.equal(await editor.evaluate("a + b", 1), "3");
    assert.equal(await editor.evaluate("self.ID", 3), "1");
    await editor.breakAt("Door.lua");
    await editor.resume();
    await frame;
});

test("a program stops in its top-level code and in a module's, and shows none of Plait's own frames", async (t) => {
    const editor = await launch(t, {
        "main.lua": `local util = require("lib.util")\nprint(util.twice(4))`,
        "lib/util.lua": `\uFEFFlocal util = {}\r
function util.twice(n)\r
  -- Lua has no code for this line.\r
  return n * 2\r
end\r
return util\r\n`,
    });
    await editor.breakAt("lib/util.lua", "return util", "-- Lua has", "end");
    await editor.configured();
    await editor.stopped("breakpoint", "lib/util.lua", "return util");
    assert.deepEqual(
        (await editor.frames()).filter((frame) => frame.source).map((frame) => frame.source?.name),
        ["util.lua", "main.lua"],
    );
    await editor.resume();
    await editor.stopped("breakpoint", "lib/util.lua", "n * 2");
    await editor.resume();
    assert.equal(await editor.ended(), 0);
    assert.equal(editor.output, "8\n");
});

test("steps follow a coroutine in and out, and go on after a function with no breakpoint returns", async (t) => {
    const editor = await launch(t, {
        "main.lua": `local function sum(...)
  local total = 0
  for _, n in ipairs({ ... }) do total = total + n end
  return (function() return total end)()
end
local function close_over(...)
  local kept = ...
  return function() return kept end, ...
end
local count = coroutine.wrap(function()
  local first = sum(1, 2)
  coroutine.yield(first)
end)
local function main()
  close_over(1)
  local got = count()
  print(got)
end
main()`,
    });
    await editor.breakAt("main.lua", "local got");
    await editor.configured();
    await editor.stopped("breakpoint", "main.lua", "local got");
    await editor.step("stepIn", "main.lua", "local first");
    await editor.step("next", "main.lua", "coroutine.yield");
    await editor.step("next", "main.lua", "print(got)");
    assert.equal(await editor.evaluate("got"), "3");
    await editor.resume();
    assert.equal(await editor.ended(), 0);
});

test("an edit's top-level code stops at a breakpoint, and old code keeps its names", async (t) => {
    const files = {
        "Guard.lua": `local Guard = { speed = 1 }
function Guard:OnCreate() plait.start(self.Patrol, self) end
function Guard:Patrol()
  while true do plait.wait(1) end
end
return Guard`,
    };
    const { project, engine, editor } = await attachToGame(t, files, { 1: "Guard" });
    await engine.run("frames", 1);
    project.edit("Guard.lua", "local Guard = { speed = 1 }", "\n\nlocal Guard = { speed = 2 }");
    await editor.breakAt("Guard.lua", "return Guard");
    const reload = engine.run("reload");
    await editor.stopped("breakpoint", "Guard.lua", "return Guard");
    assert.equal(await editor.evaluate("Guard.speed"), "2");
    await editor.evaluate("Guard.speed = 3");
    await editor.selectThread(/Patrol/);
    assert.deepEqual(await editor.frameNames(), ["Guard:Patrol"]);
    assert.equal(await editor.evaluate("self.speed"), "1");
    await editor.resume();
    await reload;
    assert.equal(await engine.run("evaluate", 1, "Guard", "speed"), "3");
});

const WALKER = {
    "Walker.lua": `local Walker = { steps = 0 }
function Walker:OnCreate()
  plait.start(coroutine.wrap(function()
    while true do
      plait.wait()
      self.steps = self.steps + 1
    end
  end))
end
return Walker`,
};

for (const [save, load] of [
    ["snapshot", "restore"],
    ["save world", "load world"],
]) {
    test(`a coroutine from before the client stops, also after '${load}'`, async (t) => {
        const { project, engine } = await startGame(t, WALKER, { 1: "Walker" });
        await engine.run("frames", 2);
        await engine.run(save);
        const editor = await Editor.attach(t, project, engine);
        await editor.breakAt("Walker.lua", "+ 1");
        for (let round = 0; round < 2; round++) {
            const frame = engine.run("frames", 1);
            await editor.stopped("breakpoint", "Walker.lua", "+ 1");
            assert.equal(await editor.evaluate("self.steps"), "1");
            await editor.resume();
            await frame;
            await engine.run(load);
        }

        // What is saved while a client is there has nothing of it.
        await engine.run(save);
        await editor.client.disconnectRequest();
        await engine.run(load);
        await engine.run("frames", 2);
        assert.equal(await engine.run("evaluate", 1, "Walker", "steps"), "3");
    });
}

const GRINDER = {
    "Grinder.lua": `local Grinder = { turns = 0, events = 0 }
local function grind(self)
  local parts = { self.turns, "x" .. self.turns }
  self.turns = self.turns + #parts - 1
end
function Grinder:OnCreate()
  plait.start(function()
    debug.sethook(function() self.events = self.events + 1 end, HOOK)
    for _ = 1, 600 do
      grind(self)
    end
    self.mask = tostring((select(2, debug.gethook())))
  end)
end
return Grinder`,
};

/** A deterministic game whose task is preempted in each frame. */
async function startGrinder(t: TestContext, hook: string): Promise<{ project: Project; engine: Engine }> {
    const project = new Project(t, { "Grinder.lua": GRINDER["Grinder.lua"].replace("HOOK", `"${hook}"`) });
    const engine = await Engine.start(t);
    await engine.run("option", Option.deterministic, 1);
    await engine.run("option", Option.luaDebug, 1);
    await engine.run("option", Option.stepFuel, 0);
    await engine.run("load", project.folder);
    await engine.run("attach", 1, "Grinder");
    return { project, engine };
}

for (const hook of ["", "crl"]) {
    test(`a task is preempted at the same places under the debugger, with the hook "${hook}"`, async (t) => {
        const play = async (engine: Engine): Promise<string[]> => {
            const states = [];
            while (!(await engine.run("evaluate", 1, "Grinder", "self.mask and 'done'"))) {
                await engine.run("frames", 1, 7);
                const state = await engine.run("evaluate", 1, "Grinder", "turns .. ' ' .. events");
                states.push(`${state} ${await engine.run("checksum")}`);
            }
            return [...states, await engine.run("evaluate", 1, "Grinder", "self.mask")];
        };
        const alone = await play((await startGrinder(t, hook)).engine);
        assert(alone.length > 20);

        const { project, engine } = await startGrinder(t, hook);
        const editor = await Editor.attach(t, project, engine);
        await editor.breakAt(
            "Grinder.lua",
            { at: "local parts", condition: "#(self.turns .. ('x'):rep(2000)) == 0" },
            { at: "  grind(self)", logMessage: "turn {self.turns}" },
            { at: "#parts", condition: "self.turns == 300" },
        );
        const debugged = play(engine);
        await editor.stopped("breakpoint", "Grinder.lua", "#parts");
        assert.equal((await editor.variables(["Locals"])).parts, `{300, "x300"}`);
        await editor.step("stepOut", "Grinder.lua", "for _");
        await editor.resume();
        assert.deepEqual(await debugged, alone);

        // No line is missed or told twice where a slice ends.
        await editor.printed("turn 599");
        assert.equal(editor.output, Array.from({ length: 600 }, (_, turn) => `turn ${turn}\n`).join(""));
    });
}
