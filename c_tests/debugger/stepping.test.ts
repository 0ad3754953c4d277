// Steps, pauses and tasks, the same in Lua and Snake.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
    Editor,
    Limit,
    Option,
    attachToGame,
    field,
    fileOf,
    launch,
    pick,
    scripts,
    startGame,
} from "./harness/index.ts";

const GUARD = fileOf("Guard");

function attach(t: TestContext, instances: Record<number, string> = { 1: "Guard" }) {
    return attachToGame(t, scripts(GUARD), instances);
}

/** Runs to the line, and takes the breakpoint away again. */
async function runTo(editor: Editor, line: string, start: () => Promise<unknown>): Promise<void> {
    await editor.breakAt(GUARD, line);
    void start();
    await editor.stopped("breakpoint", GUARD, line);
    await editor.breakAt(GUARD);
}

test("steps go in, over and out", async (t) => {
    const { engine, editor } = await attach(t);
    await runTo(editor, "first of update", () => engine.run("play", 1));
    await editor.step("next", GUARD, "calls double");
    await editor.step("stepIn", GUARD, "in double");
    assert.deepEqual(
        (await editor.frameNames()).map((name) => name.replace(/^Guard[.:]/, "")),
        ["double", "OnUpdate", "[engine]"],
    );
    await editor.step("stepIn", GUARD, "end of double");
    await editor.step("next", GUARD, "last of update");

    await editor.step("stepOut", GUARD, "first of update");
    assert.equal(await editor.evaluate(field("steps")), "1");
    await editor.step("next", GUARD, "calls double");
    await editor.step("next", GUARD, "last of update");
});

test("a step out of a callback ends in the next entity's, and a breakpoint ends a step early", async (t) => {
    const { engine, editor } = await attach(t, { 1: "Guard", 2: "Guard" });
    await runTo(editor, "calls double", () => engine.run("frames", 1));
    await editor.client.stepOutRequest({ threadId: editor.thread });
    assert.equal(
        (await editor.stopped("step", GUARD, "first of update")).description,
        "Paused in Guard, entity 2",
    );
    await editor.breakAt(GUARD, "end of double");
    await editor.client.stepOutRequest({ threadId: editor.thread });
    await editor.stopped("breakpoint", GUARD, "end of double");
});

test("a step stays with its task across a wait, while other tasks and frames run the same code", async (t) => {
    const { engine, editor } = await attach(t, { 1: "Guard", 2: "Guard" });
    await engine.run("call", 1, "Patrol");
    await engine.run("call", 2, "Patrol");
    await runTo(editor, "calls rest", () => engine.run("play", 1));
    const { thread } = editor;
    const stepsBefore = Number(await editor.evaluate(field("steps")));

    await editor.step("next", GUARD, "counts a lap");
    assert.equal(editor.thread, thread);
    assert.equal(Number(await editor.evaluate(field("steps"))), stepsBefore + 4);
    await editor.step("next", GUARD, pick("while laps", "while (laps"));
    await editor.step("next", GUARD, "calls rest");
    await editor.step("stepIn", GUARD, "waits");
    await editor.step("stepIn", GUARD, "has waited");
    await editor.step("stepOut", GUARD, "counts a lap");
    assert.equal(editor.thread, thread);
    assert.equal(await editor.evaluate("laps"), "1");
});

test("a step in a task that is preempted goes on in its next slice", async (t) => {
    const { engine, editor } = await attach(t);
    await engine.run("option", Option.stepFuel, 0);
    await engine.run("call", 1, "ToilInTask");
    const oneMicrosecond = 1;
    await runTo(editor, "first of toil", () => engine.run("frames", 50_000, oneMicrosecond));
    await editor.breakAt(GUARD, "last of toil");
    await editor.client.stepOutRequest({ threadId: editor.thread });
    await editor.stopped("breakpoint", GUARD, "last of toil");
    assert.equal(await editor.evaluate("sum"), "9003000");
    assert(Number(await editor.evaluate(field("steps"))) > 1);
});

test("a step whose task is ended meanwhile stops at the next line of any script", async (t) => {
    const { engine, editor } = await attach(t, { 1: "Guard", 2: "Guard" });
    await engine.run("call", 1, "Patrol");
    await runTo(editor, "calls rest", () => engine.run("frames", 1));
    await editor.client.nextRequest({ threadId: editor.thread });
    await engine.run("detach", 1);
    void engine.run("frames", 1);
    assert.equal(
        (await editor.stopped("step", GUARD, "first of update")).description,
        "Paused in Guard, entity 2",
    );
});

test("waiting tasks are threads, whose variables can be set and which can be stepped", async (t) => {
    const { project, engine } = await startGame(t, scripts(GUARD), { 1: "Guard", 2: "Guard" });
    await engine.run("call", 1, "Patrol");
    await engine.run("frames", 6);
    await engine.run("call", 2, "Patrol");
    await engine.run("frames", 1);

    const editor = await Editor.attach(t, project, engine);
    await editor.pause();
    await editor.stopped("pause");
    assert.deepEqual(await editor.frameNames(), ["[engine]"]);
    assert.equal((await editor.threads()).length, 3);

    await editor.selectThread(/patrol.*, entity 1 \(waiting\)/);
    const lines = (await editor.frames()).filter((frame) => frame.source).map((frame) => frame.line);
    assert.deepEqual(lines, [project.line(GUARD, "waits"), project.line(GUARD, "calls rest")]);
    assert.equal(await editor.evaluate("laps", 1), "1");
    await editor.selectThread(/entity 2/);
    assert.equal(await editor.set(["Locals", "laps"], "laps + 40", 1), "40");

    const { thread } = editor;
    void engine.run("play", 1);
    await editor.step("stepOut", GUARD, "counts a lap");
    assert.equal(editor.thread, thread);
    await editor.step("next", GUARD, pick("while laps", "while (laps"));
    await editor.step("next", GUARD, "last of patrol");
    assert.equal(await editor.evaluate("laps"), "41");
});

test("of a crowd's tasks, a thousand are listed, with those of the entity that is stopped", async (t) => {
    const { engine, editor } = await attach(t, { 1: "Guard", 2: "Guard" });
    await engine.run(
        "evaluate",
        1,
        "Guard",
        pick("for i = 1, 1500 do self:Patrol() end", "for (var i = 0; i < 1500; i++) Patrol();"),
    );
    await engine.run("call", 2, "Patrol");
    await editor.breakAt(GUARD, { at: "first of update", hitCondition: "2" });
    void engine.run("frames", 1);
    await editor.stopped("breakpoint");
    const names = (await editor.threads()).map((thread) => thread.name);
    assert.deepEqual([names.length, names[0], names.at(-1)], [1002, "Game", "and 501 more tasks"]);
    assert.match(names[1], /entity 2/);
});

test("a pause shows where a runaway is, to an editor that attaches while it runs", async (t) => {
    const { project, engine } = await startGame(t, scripts(GUARD), { 1: "Guard" });
    const spin = engine.run("call", 1, "Spin");
    // Long enough for the loop to be compiled, on a machine that is not busy.
    await sleep(300);
    const editor = await Editor.attach(t, project, engine);
    await editor.pause();
    await editor.stopped("pause", GUARD, "spins");
    assert(Number(await editor.evaluate("turns")) > 0);
    await editor.set(["Fields", "health"], "0");
    await editor.resume();
    assert.equal(await spin, "stopped");
});

test("a launched program that never ends is paused, again and again", async (t) => {
    const main = fileOf("main");
    const source = pick(
        "print('begun')\nwhile true do end\n",
        'func _Main() {\n    print("begun");\n    while (true) {}\n}\n',
    );
    const editor = await launch(t, { [main]: source });
    await editor.configured();
    await editor.printed("begun");
    for (let round = 0; round < 3; round++) {
        await editor.pause();
        await editor.stopped("pause", main, "while");
        await editor.resume();
    }
});

test("time that is spent stopped counts against no limit, and splits no step of a task", async (t) => {
    const limitMs = 1000;
    const { engine, editor } = await attach(t);
    await engine.run("limit", Limit.callMs, limitMs);
    await engine.run("option", Option.stepFuel, 10_000_000);
    await engine.run("call", 1, "ToilInTask");
    await editor.breakAt(GUARD, { at: "in the loop", hitCondition: "2" });
    const frame = engine.run("frames", 1, 1000);
    await editor.stopped("breakpoint");
    await sleep(1.3 * limitMs);
    await editor.breakAt(GUARD);
    await editor.resume();
    await frame;
    assert.equal(await engine.run("evaluate", 1, "Guard", field("health")), "9003000");
    assert.deepEqual(engine.faults, []);
});
