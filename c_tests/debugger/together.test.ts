// One game in all three languages, whose calls lead from C# through Lua and the engine into Snake.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { Editor, Limit, attachToGame, startGame } from "./harness/index.ts";

const FILES = {
    "Hero.cs": `using System.Collections;
public class Hero : Plait.Entity {
    public int knocks;
    void Knock() {
        Call(2, "Ask"); // asks
        knocks++;
    }
    void Spin() {
        Plait.Log.Info("Spin");
        while (knocks == 0) { } // spins
    }
    IEnumerator Nap() {
        yield return new Plait.WaitForSeconds(100); // naps
    }
    void OnCreate() { StartCoroutine(Nap()); }
}`,
    "Door.lua": `local Door = {}
function Door:Ask()
  local mood = "shut"
  Game.Call(3, "Answer") -- relays
  mood = "open" -- has relayed
end
function Door:Search()
  print("Search")
  return string.find(string.rep("a", 1e5), ".-.-.-.-b") -- searches
end
return Door`,
    "Guard.snk": `var answers = 0;
func Answer() {
    answers++; // answers
    if (answers > 1) [][1] = 0; // fails
}`,
};
const SCRIPTS = { 1: "Hero", 2: "Door", 3: "Guard" };

function attach(t: TestContext) {
    return attachToGame(t, FILES, SCRIPTS);
}

test("one stack leads through all languages, and steps follow it", async (t) => {
    const { project, engine, editor } = await attach(t);
    await engine.run("start profile");
    assert.match((await editor.breakAt("Hero.cs", "// asks"))[0].message!, /Mono's or .NET's debugger/);
    await editor.breakAt("Door.lua", "-- relays");
    const knock = engine.run("call", 1, "Knock");
    await editor.stopped("breakpoint", "Door.lua", "-- relays");
    await editor.step("stepIn", "Guard.snk", "// answers");

    const frames = await editor.frames();
    const names = frames.map(({ name }) => name.replace(/^Guard\./, ""));
    assert.deepEqual(names, ["Answer", "Game.Call [engine]", "Door:Ask", "Hero.Knock [C#]", "[engine]"]);
    assert.deepEqual(
        [frames[3].source?.path, frames[3].line],
        [project.path("Hero.cs"), project.line("Hero.cs", "// asks")],
    );
    assert.equal(await editor.evaluate("answers"), "0");
    assert.equal(await editor.evaluate("mood", 1), '"shut"');
    assert.deepEqual((await editor.client.scopesRequest({ frameId: frames[3].id })).body.scopes, []);
    assert.equal((await editor.client.evaluateRequest({ expression: "#'abc'" })).body.result, "3");

    await editor.selectThread(/Nap.*entity 1/);
    assert.match((await editor.frameNames())[0], /Nap.* \[C#\]/);
    await editor.selectThread(/Game/);
    await editor.step("stepOut", "Door.lua", "-- has relayed");
    await editor.resume();
    await knock;

    // The fault passes through the engine, Lua and C#, and stops the game only where it began.
    await editor.breakAt("Door.lua");
    await editor.breakOn("uncaught");
    const again = engine.run("call", 1, "Knock");
    await editor.stopped("exception", "Guard.snk", "// fails");
    await editor.resume();
    await assert.rejects(again);
});

test("a pause shows a runaway in C#, and one inside a built-in", async (t) => {
    const { project, engine } = await startGame(t, FILES, SCRIPTS);
    await engine.run("limit", Limit.callMs, 1500);
    await engine.run("frames", 1);
    for (const [entity, method, file, line] of [
        [1, "Spin", "Hero.cs", "// spins"],
        [2, "Search", "Door.lua", "-- searches"],
    ] as const) {
        const editor = await Editor.attach(t, project, engine);
        const runaway = engine.run("call", entity, method);
        await editor.printed(method);
        await editor.pause();
        await editor.stopped("pause", file, line);
        await editor.client.disconnectRequest();
        await assert.rejects(runaway, /time limit/);
    }
});
