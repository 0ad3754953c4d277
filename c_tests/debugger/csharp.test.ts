// C#'s frames, which the debugger shows and cannot stop in.

import assert from "node:assert/strict";
import { test } from "node:test";
import { type Editor, type Project, attachToGame } from "./harness/index.ts";

const FILES = {
    "Bell.lua": `local Bell = {}
function Bell:Ring()
  print("ring")
end
return Bell`,
    "Tower.cs": `using System.Collections;
public class Tower : Plait.Entity {
    void OnCreate() => StartCoroutine(Day());
    IEnumerator Day() {
        yield return null;
        yield return Night(); // sleeps
    }
    IEnumerator Night() {
        yield return null;
        yield return new Plait.WaitForSeconds(1000); // waits
    }
    void Directly() {
        Pull(); // calls Pull
    }
    void Pull() {
        Call(2, "Ring"); // calls Lua
    }
    void ThroughEngine() {
        Game.Call(2, "Ring"); // calls the engine
    }
}`,
};

/** Each frame that has a place in Tower.cs, as its name and the comment on its line. */
async function towerFrames(editor: Editor, project: Project): Promise<string[]> {
    const lines = project.read("Tower.cs").split("\n");
    const frames = (await editor.frames()).filter((frame) => frame.source?.name === "Tower.cs");
    return frames.map(
        (frame) => `${/Tower\.\w+/.exec(frame.name)?.[0]} ${lines[frame.line - 1].split("// ")[1]}`,
    );
}

test("C# shows further out than Lua, and in a coroutine that waits", async (t) => {
    const { project, engine, editor } = await attachToGame(t, FILES, { 1: "Tower", 2: "Bell" });
    await editor.breakAt("Bell.lua", 'print("ring")');
    await editor.configured();
    await engine.run("frames", 5);

    const direct = engine.run("call", 1, "Directly");
    await editor.stopped("breakpoint");
    assert.deepEqual(await towerFrames(editor, project), [
        "Tower.Pull calls Lua",
        "Tower.Directly calls Pull",
    ]);
    await editor.selectThread(/Tower\.Day/);
    assert.deepEqual(await towerFrames(editor, project), ["Tower.Night waits", "Tower.Day sleeps"]);
    await editor.resume();
    await direct;

    const indirect = engine.run("call", 1, "ThroughEngine");
    await editor.stopped("breakpoint");
    assert.match((await editor.frameNames()).join(), /Ring.*Game\.Call.*Tower\.ThroughEngine/);
    await editor.resume();
    await indirect;
});
