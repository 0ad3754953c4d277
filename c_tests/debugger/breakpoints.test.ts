// Breakpoints and what can be seen at one, the same in Lua and Snake.

import type { DebugProtocol } from "@vscode/debugprotocol";
import assert from "node:assert/strict";
import fs from "node:fs";
import { type TestContext, test } from "node:test";
import { ENTITY, Editor, Engine, Limit, Option, Project } from "./harness/index.ts";
import { attachToGame, field, fileOf, launch, pick, scripts, startGame } from "./harness/index.ts";

const GUARD = fileOf("Guard");
const CROWD = { 1: "Guard", 2: "Guard", 3: "Guard" };

function attach(t: TestContext, instances: Record<number, string> = { 1: "Guard" }) {
    return attachToGame(t, scripts(GUARD), instances);
}

test("the test client's own sequence stops a launched program", async (t) => {
    // The command declares no `Game`, so the guard would not compile in Snake.
    const source = pick(
        "return { OnUpdate = function(self, dt)\n  print(dt)\nend }\n",
        "func OnUpdate(dt) {\n    print(dt);\n}\n",
    );
    const project = new Project(t, { [GUARD]: source });
    const { client } = await Editor.start(t, project);
    const place = { path: project.path(GUARD), line: project.line(GUARD, "print(dt)") };
    await client.hitBreakpoint({ program: place.path, frames: 1 }, place);
});

test("a launched program stops on entry, runs to a breakpoint, and ends", async (t) => {
    const main = fileOf("main");
    const source = pick(
        "local a = 1\nprint(a + 1)\n",
        "func _Main() {\n    var a = 1;\n    print(a + 1);\n}\n",
    );
    const editor = await launch(t, { [main]: source }, { stopOnEntry: true });
    await editor.breakAt(main, "print");
    await editor.configured();
    await editor.stopped("entry", main, "a = 1");
    await editor.resume();
    await editor.stopped("breakpoint", main, "print");
    await editor.set(["Locals", "a"], "41");
    await editor.resume();
    assert.equal(await editor.ended(), 0);
    assert.equal(editor.output, "42\n");
});

test("variables are read and set, and the game goes on with them", async (t) => {
    const { engine, editor } = await attach(t);
    await editor.breakAt(GUARD, "end of double");
    const frame = engine.run("frames", 1);
    const stop = await editor.stopped("breakpoint", GUARD, "end of double");
    assert.equal(stop.description, "Paused in Guard, entity 1");

    assert.deepEqual(await editor.variables(["Locals"]), { n: "0", twice: "0" });
    assert.equal((await editor.variables(["Locals"], 1)).dt, "0.25");
    assert.equal((await editor.variables(["Fields"], 1)).health, "10");
    assert.deepEqual(Object.values(await editor.variables(["Fields", "route"], 1)), ["5", "6", "7"]);
    assert.equal(await editor.evaluate(`${field("health")} * 2 + before`, 1), "20");
    assert.equal(await editor.evaluate("Game.Add(n, 2)"), "2");
    await assert.rejects(editor.evaluate("1 +"));

    assert.equal(await editor.set(["Locals", "before"], "before + 100", 1), "100");
    assert.equal(await editor.set(["Fields", "health"], "7", 1), "7");
    await editor.set(["Fields", "route", pick("[1]", "[0]")], "50", 1);
    await editor.set(["Components", "Health", "Points"], "33", 1);
    await editor.set(["Components", "Transform", "Position"], "vec3(1, 2, 3)", 1);
    await editor.resume();
    await frame;
    const sum = `${field("steps")} + ${field("health")} + ${field(pick("route[1]", "route[0]"))}`;
    assert.equal(await engine.run("evaluate", 1, "Guard", sum), "158");
    assert.equal(await engine.run("components", 1), "1 2 3 33");
});

test("a long list is given in pages", async (t) => {
    const { engine, editor } = await attach(t);
    const fill = pick(
        "for i = 4, 20000 do self.route[i] = i + 4 end",
        "for (var i = 8; i < 20005; i++) push(route, i);",
    );
    await engine.run("evaluate", 1, "Guard", fill);
    await editor.breakAt(GUARD, "first of update");
    void engine.run("frames", 1);
    await editor.stopped("breakpoint");
    const route = (await editor.parts(await editor.reference(["Fields"]))).find(
        ({ name }) => name === "route",
    )!;
    assert.equal(route.indexedVariables, 20000);

    const { variablesReference } = route;
    const page = await editor.client.variablesRequest({
        variablesReference,
        filter: "indexed",
        start: 19998,
        count: 9,
    });
    assert.deepEqual(
        page.body.variables.map(({ value }) => value),
        ["20003", "20004"],
    );
    const unpaged = await editor.parts(variablesReference);
    assert.match(unpaged[5000].value, /only 5000 are listed/);
});

test("a condition picks one entity of a crowd", async (t) => {
    const { engine, editor } = await attach(t, CROWD);
    await editor.breakAt(GUARD, {
        at: "calls double",
        condition: `${ENTITY} == 2 ${pick("and", "&&")} before == 3`,
    });
    const frames = engine.run("frames", 6);
    assert.equal((await editor.stopped("breakpoint")).description, "Paused in Guard, entity 2");
    assert.equal(await editor.evaluate("before"), "3");
    await editor.resume();
    await frames;
});

test("a condition that fails stops the game and says why", async (t) => {
    const { engine, editor } = await attach(t);
    await editor.breakAt(GUARD, { at: "calls double", condition: "before.x.y" });
    const frame = engine.run("frames", 1);
    await editor.stopped("breakpoint", GUARD, "calls double");
    assert.match(editor.output, /the breakpoint's condition failed/);
    await editor.resume();
    await frame;
    assert.deepEqual(engine.faults, []);
});

test("a hit count counts the hits whose condition holds, and is kept while other breakpoints change", async (t) => {
    const { engine, editor } = await attach(t);
    const counted = { at: "in the loop", condition: "i % 10 == 0", hitCondition: "% 100" };
    const [{ id }, bad] = await editor.breakAt(GUARD, counted, {
        at: "first of toil",
        hitCondition: "often",
    });
    assert(!bad.verified && bad.message?.includes("'often' is no hit count"));
    const toil = engine.run("call", 1, "Toil");
    for (const turn of ["1000", "2000", "3000"]) {
        assert.deepEqual((await editor.stopped("breakpoint")).hitBreakpointIds, [id]);
        assert.equal(await editor.evaluate("i"), turn);
        await editor.breakAt(GUARD, "spins", counted);
        await editor.resume();
    }
    assert.equal(await toil, "9003000");
});

test("a log point prints and never stops", async (t) => {
    const { engine, editor } = await attach(t, CROWD);
    const logMessage = `{${ENTITY}}: 第{before}步, {"a}"} {nobody.x}`;
    await editor.breakAt(GUARD, { at: "calls double", logMessage, condition: `${ENTITY} < 3` });
    await engine.run("frames", 2);
    await editor.printed("2: 第1步");
    const lines = editor.output
        .trimEnd()
        .split("\n")
        .map((line) => line.replace(/<.+>$/, "<error>"));
    assert.deepEqual(
        lines,
        ["1: 第0步", "2: 第0步", "1: 第1步", "2: 第1步"].map((start) => `${start}, a} <error>`),
    );
});

test("a breakpoint moves to the next line with code, or says that there is none", async (t) => {
    const { project, editor } = await attachToGame(t, { ...scripts(GUARD), "Other.txt": "text" }, {});
    const [moved] = await editor.breakAt(GUARD, "a line with no code");
    assert(moved.verified && moved.line! > project.line(GUARD, "a line with no code"));
    assert(moved.line! <= project.line(GUARD, "first of update"));

    const source = { path: project.path(GUARD) };
    const past = await editor.client.setBreakpointsRequest({ source, breakpoints: [{ line: 900 }] });
    assert.equal(past.body.breakpoints[0].message, "there is no code on this line or after it");
    assert.equal((await editor.breakAt("Other.txt", "text"))[0].message, "the game has not loaded this file");
});

test("a breakpoint on a function's heading stops each call of it", async (t) => {
    const { engine, editor } = await attach(t);
    await editor.breakAt(GUARD, "OnUpdate(dt)");
    void engine.run("frames", 1);
    await editor.stopped("breakpoint", GUARD, "first of update");
});

test("a breakpoint waits for its file, and stops code that runs as that is loaded", async (t) => {
    const late = fileOf("Late");
    const { project, engine, editor } = await attach(t);
    project.write(
        late,
        pick("local size = 2 + 3 -- sizes\nreturn { size = size }", "var size = Game.Add(2, 3); // sizes"),
    );
    const [waiting] = await editor.breakAt(late, "sizes");
    assert(!waiting.verified);
    const loaded = Promise.all([engine.run("reload"), engine.run("attach", 2, "Late")]);
    const { breakpoint } = (await editor.event<DebugProtocol.BreakpointEvent>("breakpoint")).body;
    assert(breakpoint.verified && breakpoint.id === waiting.id);
    await editor.stopped("breakpoint", late, "sizes");
    await editor.breakAt(late);
    await editor.resume();
    await loaded;
});

test("breakpoints hold across reloads, good and broken, and can be taken away", async (t) => {
    const { project, engine, editor } = await attach(t);
    await editor.breakAt(GUARD, "end of double");
    await engine.run("evaluate", 1, "Guard", `${field("steps")} = 5${pick("", ";")}`);
    for (const [old, replacement, twice] of [
        ["n * 2", "n * 3", "15"],
        ["n * 3", "n * * 4", "18"],
    ]) {
        project.edit(GUARD, old, replacement);
        await engine.run("reload").catch(() => {});
        const frame = engine.run("frames", 1);
        await editor.stopped("breakpoint", GUARD, "end of double");
        assert.equal(await editor.evaluate("twice"), twice);
        await editor.resume();
        await frame;
    }
    await editor.breakAt(GUARD);
    await engine.run("frames", 3);
});

test("a breakpoint holds in code that was hot before the editor came", async (t) => {
    const { project, engine } = await startGame(t, scripts(GUARD), CROWD);
    for (let round = 0; round < 300; round++) await engine.run("call", 1, "Toil");
    await engine.run("frames", 3000);
    const editor = await Editor.attach(t, project, engine);
    await editor.breakAt(GUARD, { at: "in double", condition: "n == 2500" });
    const toil = engine.run("call", 1, "Toil");
    await editor.stopped("breakpoint", GUARD, "in double");
    assert.equal(await editor.evaluate("sum", 1), String(2499 * 2500));
    await editor.client.disconnectRequest();
    assert.equal(await toil, "9003000");
});

test("files with a BOM and CRLF, behind a link, in a copy, or from memory are found", async (t) => {
    const text = "\ufeff" + scripts(GUARD)[GUARD].replaceAll("\n", "\r\n");
    const project = new Project(t, { [`ai/${GUARD}`]: text, [`build/${GUARD}`]: text });
    fs.symlinkSync(project.path("ai"), project.path("link"));
    const roots = { localRoot: project.path("ai"), remoteRoot: project.path("build") };
    const ways: [load: string[], edited: string, settings: object][] = [
        [["load", project.path("ai")], `link/${GUARD}`, {}],
        [["load", project.path("build")], `ai/${GUARD}`, roots],
        [["load from memory", `ai/${GUARD}`, project.path(`ai/${GUARD}`)], `ai/${GUARD}`, {}],
    ];
    for (const [load, edited, settings] of ways) {
        const engine = await Engine.start(t);
        await engine.run(...load);
        await engine.run("attach", 1, "Guard");
        const editor = await Editor.attach(t, project, engine, settings);
        assert(!(await editor.breakAt(`build/${GUARD}`, "in double"))[0].verified);
        await editor.breakAt(edited, "calls double");
        void engine.run("frames", 1);
        await editor.stopped("breakpoint", edited, "calls double");
    }
});

test("the editor gets the text of a script that is not on disk, and can break in it", async (t) => {
    const project = new Project(t, scripts(GUARD));
    const engine = await Engine.start(t);
    await engine.run("load from memory", GUARD, project.path(GUARD));
    await engine.run("attach", 1, "Guard");
    const editor = await Editor.attach(t, project, engine);
    await editor.breakOn("uncaught");
    const failed = engine.run("call", 1, "Fail");
    await editor.stopped("exception");
    const source = (await editor.frames())[0].source!;
    const { content } = (await editor.client.sourceRequest({ sourceReference: source.sourceReference! }))
        .body;
    assert.equal(content, project.read(GUARD));

    await editor.client.setBreakpointsRequest({
        source,
        breakpoints: [{ line: project.line(GUARD, "in double") }],
    });
    await editor.resume();
    await assert.rejects(failed);
    void engine.run("frames", 1);
    await editor.stopped("breakpoint");
});

test("a fault stops the game while its stack is there, and once", async (t) => {
    const { engine, editor } = await attach(t, CROWD);
    await editor.breakOn("uncaught");
    assert.equal(await engine.run("call", 1, "Recover"), "recovered");

    const relayed = engine.run("call", 1, "Relay");
    const stop = await editor.stopped("exception", GUARD, "fails");
    assert.equal(stop.description, "Paused in Guard, entity 2");
    assert.equal(await editor.evaluate("over"), '"a stone"');
    const { body } = await editor.client.exceptionInfoRequest({ threadId: editor.thread });
    assert.deepEqual([body.breakMode, body.description], ["unhandled", stop.text]);
    await editor.resume();
    await assert.rejects(relayed, pick(/attempt to index a nil value/, /null/));
});

test("an error that will be caught stops the game if the editor asks for that", async (t) => {
    const { engine, editor } = await attach(t);
    await editor.breakOn("caught");
    const recovered = engine.run("call", 1, "Recover");
    await editor.stopped("exception", GUARD, "fails");
    assert.equal(await editor.evaluate("over"), '"a root"');
    await editor.resume();
    assert.equal(await recovered, "recovered");
    await assert.rejects(engine.run("call", 1, "Fail"));
});

test("a runaway stops the game at its time limit, and an expression has a limit of its own", async (t) => {
    const { engine, editor } = await attach(t);
    await engine.run("limit", Limit.callMs, 300);
    await editor.breakOn("uncaught");
    const spin = engine.run("call", 1, "Spin");
    await editor.stopped("exception", GUARD, "spins");
    assert.equal((await editor.client.exceptionInfoRequest({ threadId: 1 })).body.exceptionId, "timeout");
    assert(Number(await editor.evaluate("turns")) > 0);
    await assert.rejects(editor.evaluate(pick("while true do end", "while (true) {}")), /time limit/);
    await editor.resume();
    await assert.rejects(spin, /time limit/);
});

test("a debugged game is the same game, across snapshots and saves", async (t) => {
    async function play(isDebugged: boolean): Promise<string[]> {
        const project = new Project(t, scripts(GUARD));
        const engine = await Engine.start(t);
        await engine.run("option", Option.deterministic, 1);
        await engine.run("option", Option.stepFuel, 0);
        await engine.run("load", project.folder);
        for (const entity of [1, 2]) {
            await engine.run("attach", entity, "Guard");
            await engine.run("call", entity, "Patrol");
            await engine.run("call", entity, "ToilInTask");
        }
        const budgetUs = 40;
        await engine.run("frames", 2, budgetUs);
        await engine.run("snapshot");

        const editor = isDebugged ? await Editor.attach(t, project, engine) : undefined;
        await editor?.breakAt(
            GUARD,
            { at: "in the loop", logMessage: "{double(i)}" },
            { at: "in double", condition: "n < 0" },
        );
        const checksums = [];
        for (const command of ["collect", "save world", "restore", "load world", "collect"]) {
            await engine.run("frames", 2, budgetUs);
            checksums.push(await engine.run("checksum"));
            await engine.run(command);
        }
        await editor?.printed("00\n");
        return checksums;
    }
    assert.deepEqual(await play(true), await play(false));
});
