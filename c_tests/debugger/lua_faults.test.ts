// Each way in which Lua fails stops once, while the stack is still there.

import type { DebugProtocol } from "@vscode/debugprotocol";
import assert from "node:assert/strict";
import { test } from "node:test";
import { Limit, Option, attachToGame } from "./harness/index.ts";

const FAULTY = {
    "Faulty.lua": `local Faulty = {}
local function fail(value)
  local secret = 42
  error(value or "broken") -- fail
end
local LOUD = setmetatable({ message = "loud" }, { __tostring = function() print("told") return "loud" end })

function Faulty:Plain() fail() end
function Faulty:Table() fail(LOUD) end
function Faulty:Wrap() coroutine.wrap(function() coroutine.wrap(fail)() end)() end
function Faulty:Task() plait.start(fail) end
function Faulty:Print() print(setmetatable({}, { __tostring = function() fail() end })) end
function Faulty:Nested() Game.Call(self.ID, "Plain") end
function Faulty:Finalizer() setmetatable({}, { __gc = function() fail() end }) collectgarbage() end

function Faulty:Pcall() pcall(fail) end
function Faulty:Xpcall() xpcall(fail, tostring) end
function Faulty:Resume() coroutine.resume(coroutine.create(fail)) end
function Faulty:WrapInPcall() pcall(coroutine.wrap(fail)) end
function Faulty:PcallInTask() plait.start(pcall, function() plait.wait() fail() end) end

function Faulty:Host()
  local secret = 42
  Game.Add("one", 2) -- host
end
function Faulty:Arithmetic()
  local secret = 42
  return secret + {} -- arithmetic
end
function Faulty:Timeout()
  local secret = 42
  pcall(pcall, function() while secret do end end) -- timeout
end
function Faulty:Memory()
  local secret = 42
  pcall(string.rep, "x", 1 << 32 - 2) -- memory
end
function Faulty:Leak()
  local secret = 42
  while secret do self.chain = { self.chain } end -- leak
end
function Faulty:Overflow()
  local secret = 42
  return self:Overflow() + secret -- overflow
end
return Faulty`,
};

const UNCAUGHT = ["Plain", "Table", "Wrap", "Task", "Print", "Nested", "Finalizer"];
const CAUGHT = ["Pcall", "Xpcall", "Resume", "WrapInPcall", "PcallInTask"];

for (const [filter, stopping, passing] of [
    ["uncaught", UNCAUGHT, CAUGHT],
    ["caught", CAUGHT, UNCAUGHT],
] as const) {
    test(`the filter '${filter}' stops once for its errors, and never for the others`, async (t) => {
        const { engine, editor } = await attachToGame(t, FAULTY, { 1: "Faulty" });
        await engine.run("option", Option.faultPolicy, 1);
        await editor.breakOn(filter);
        const run = (method: string): Promise<string> => {
            void engine.run("send", 1, method);
            return engine.run("frames", 3);
        };

        for (const method of stopping) {
            await t.test(method, async () => {
                const done = run(method);
                const { text } = await editor.stopped("exception", "Faulty.lua", "-- fail");
                assert.match(text ?? "", method === "Table" ? /loud/ : /broken/);
                assert.equal((await editor.frameNames())[0], "fail");
                assert.equal(await editor.evaluate("secret"), "42");
                if (method === "Table") assert.deepEqual(engine.output, []);
                await assert.rejects(editor.evaluate("error('another')"), /another/);
                await editor.resume();
                await done;
            });
        }
        for (const method of passing) await run(method);
        assert.equal(editor.hasEvent("stopped"), false);
        assert.match(engine.faults[0], /broken/);
    });
}

for (const [method, cause] of [
    ["Host", /Game\.Add/],
    ["Arithmetic", /arithmetic/],
    ["Timeout", /time/],
    ["Memory", /memory/],
    ["Leak", /memory/],
    ["Overflow", /stack overflow/],
] as const) {
    test(`${method} stops at its line, whatever would catch an error`, async (t) => {
        const { engine, editor } = await attachToGame(t, FAULTY, { 1: "Faulty" });
        if (method === "Timeout") await engine.run("limit", Limit.callMs, 300);
        if (method === "Leak") await engine.run("limit", Limit.memoryBytes, 4 << 20);
        await editor.breakOn("uncaught");
        const call = engine.run("call", 1, method);
        const { body } = await editor.event<DebugProtocol.StoppedEvent>("stopped");
        assert.match(body.text ?? "", cause);

        const trace = await editor.client.stackTraceRequest({ threadId: body.threadId!, levels: 1 });
        const [{ id: frameId, line }] = trace.body.stackFrames;
        assert.equal(line, editor.project.line("Faulty.lua", `-- ${method.toLowerCase()}`));
        assert.equal(
            (await editor.client.evaluateRequest({ expression: "#('x'):rep(secret << 13) >> 13", frameId }))
                .body.result,
            "42",
        );
        await editor.resume();
        await assert.rejects(call, cause);
        assert.equal(editor.hasEvent("stopped"), false);
    });
}
