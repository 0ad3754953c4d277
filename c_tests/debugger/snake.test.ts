// Snake's lines: where the optimizer, the JIT, modules and reloads could make a breakpoint miss, or hit wrongly.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { Editor, Limit, Project, attachToGame, launch, program, startGame } from "./harness/index.ts";

/** Runs the program with a log point on each line that has a comment, and gives those comments as they are reached. */
async function linesReached(editor: Editor, file: string): Promise<string> {
    const marks = [...editor.project.read(file).matchAll(/(?:\/\/|;) (<\w+>)/g)].map((found) => found[1]);
    await editor.breakAt(file, ...marks.map((at) => ({ at, logMessage: at.slice(1, -1) })));
    await editor.configured();
    assert.equal(await editor.ended(), 0);
    return editor.output.trim().split("\n").join(" ");
}

const LINES = `func _Main() {
    var limit = 2; // <constant>
    var unused = limit; // <dead>
    for (var i = 0; true; i++) {
        if (i < limit) { // <test>
            if (i == 7) {
                print("never"); // <never>
            }
        } else {
            break; // <break>
        }
        if (i == 0)
            continue; // <continue>
    }
    for (var key, item in {a: 1, b: 2}) { // <head>
        unused = item; // <item>
    }
    var turns = 0;
    do { turns++; } while (turns < 2); // <turn>
    try {
        error("oops"); // <raise>
    } catch (e) {
        unused = e; // <handle>
    }
} // <end>`;
const LINES_REACHED =
    "constant dead test continue test test break head item head item head turn turn raise handle end";

test("lines are reached as the source has them, whatever the optimizer has made of them", async (t) => {
    const editor = await launch(t, { "main.snk": LINES });
    assert.equal(await linesReached(editor, "main.snk"), LINES_REACHED);
});

test("a compiled file stops in its source, and has the names of its locals", async (t) => {
    const source = `func _Main() {
    var count = 1;
    var more = func() { count++; };
    more();
    print(count);
}`;
    const project = new Project(t, { "main.snk": source });
    execFileSync(program("PLAIT"), ["compile", "main.snk", "-o", "game.sbc"], { cwd: project.folder });
    const editor = await Editor.launch(t, project, { program: project.path("game.sbc") });
    await editor.breakAt("main.snk", "print(count)");
    await editor.configured();
    await editor.stopped("breakpoint", "main.snk", "print(count)");
    assert.deepEqual(await editor.variables(["Locals"]), { count: "2", more: "function" });
    await editor.set(["Locals", "count"], "count * 10");
    await editor.resume();
    await editor.ended();
    assert.equal(editor.output, "20\n");
});

test("assembly is stepped by its instructions", async (t) => {
    const source = `Func _Main
{
    Var n
    Mov n, 4
    Inc n
    Push n
    CallHost print, 1
}`;
    const editor = await launch(t, { "main.sasm": source });
    await editor.breakAt("main.sasm", "Inc n");
    await editor.configured();
    await editor.stopped("breakpoint", "main.sasm", "Inc n");
    assert.equal(await editor.set(["Locals", "n"], "n + 36"), "40");
    await editor.step("next", "main.sasm", "Push n");
    await editor.resume();
    await editor.ended();
    assert.equal(editor.output, "41\n");
});

test("defaults, modules, methods and closures have lines, and a step passes through `sort`", async (t) => {
    const files = {
        "main.snk": `import "lib/units";
var boss = Unit(3); // default
func _Main() {
    var list = [2, 1];
    sort(list, func(a, b) {
        return a < b; // compare
    });
    print(list); // after
}`,
        "lib/units.snk": `var made = 0;
class Unit {
    var hp = 1;
    func init(hp) {
        this.hp = hp; // init
        made++;
    }
}`,
    };
    const editor = await launch(t, files);
    await editor.breakAt("main.snk", "// default", "// compare");
    await editor.breakAt("lib/units.snk", "// init");
    await editor.configured();
    await editor.stopped("breakpoint", "main.snk", "// default");
    await editor.resume();
    await editor.stopped("breakpoint", "lib/units.snk", "// init");
    assert.deepEqual(await editor.variables(["Locals"]), { this: "Unit{hp: 1}", hp: "3" });
    assert.equal(await editor.evaluate("made += 10; this.hp + hp + made"), "14");
    assert.deepEqual(await editor.variables(["Fields"]), { made: "10" });

    await editor.resume();
    await editor.stopped("breakpoint", "main.snk", "// compare");
    assert.deepEqual((await editor.frameNames()).slice(0, 3), [
        "a function in _Main",
        "sort [built-in]",
        "_Main",
    ]);
    assert.deepEqual(await editor.variables(["Globals"], 1), { made: "11" });
    await editor.breakAt("main.snk");
    await editor.step("stepOut", "main.snk", "// after");
});

const FORCED_JIT = { PLAIT_JIT: "forced" };
const HOT = `var total = 0, wanted = true;
func twice(n) {
    return n * 2; // inlined
}
func OnUpdate(dt) {
    for (var i = 0; i < 500; i++) total += twice(i);
}
func Spin() {
    var turns = 0;
    print("spinning");
    while (wanted) { if (turns++ < 0) {
        print("never");
    } }
    return "ended";
}`;

test("a breakpoint holds in a function that the JIT had inlined, for one entity of a roster", async (t) => {
    const { project, engine } = await startGame(
        t,
        { "Hot.snk": HOT },
        { 1: "Hot", 2: "Hot", 3: "Hot" },
        FORCED_JIT,
    );
    await engine.run("frames", 10);
    const editor = await Editor.attach(t, project, engine);
    await editor.breakAt("Hot.snk", { at: "// inlined", condition: "self == entity(2) && n == 7" });
    const frame = engine.run("frames", 1);
    await editor.stopped("breakpoint", "Hot.snk", "// inlined");
    assert.deepEqual(await editor.variables(["Locals"], 1), { dt: "0.25", i: "7" });
    await editor.set(["Locals", "n"], "8");
    await editor.client.disconnectRequest();
    await frame;
    await engine.run("frames", 9);
    assert.equal(await engine.run("evaluate", 2, "Hot", "total"), String(20 * 499 * 500 + 2));
});

test("a client that attaches to a runaway in machine code pauses it on its line", async (t) => {
    const { project, engine } = await startGame(t, { "Hot.snk": HOT }, { 1: "Hot" }, FORCED_JIT);
    const call = engine.run("call", 1, "Spin");
    await engine.printed("spinning");
    const editor = await Editor.attach(t, project, engine);
    await editor.pause();
    await editor.stopped("pause", "Hot.snk", "while (wanted)");
    assert.equal(await editor.evaluate("turns > 0"), "true");
    await editor.evaluate("wanted = false");
    await editor.resume();
    assert.equal(await call, "ended");
});

test("long work stops at a breakpoint after it, with the variables of its callers", async (t) => {
    const source = `func twice(n) { return n * 2; }
func sum(count) {
    var total = 0;
    for (var i = 0; i < count; i++) total += twice(i);
    return total; // after
}
func Work() {
    var passed = Game.Add(1, 1) * 1500000;
    return sum(passed);
}`;
    const { engine, editor } = await attachToGame(t, { "Work.snk": source }, { 1: "Work" });
    await editor.breakAt("Work.snk", "// after");
    const call = engine.run("call", 1, "Work");
    await editor.stopped("breakpoint", "Work.snk", "// after");
    assert.deepEqual(await editor.variables(["Locals"]), { count: "3000000", total: "8999997000000" });
    assert.deepEqual(await editor.variables(["Locals"], 1), { passed: "3000000" });
    await editor.set(["Locals", "total"], "7");
    await editor.resume();
    assert.equal(await call, "7");
});

test("a task stops in its old code, and the defaults of an edit stop in the new", async (t) => {
    const source = `var made = [1];
func _Main() {
    var first = made[0] + 1, label = "old";
    print(first);
    wait(1);
    print(label); // old
}`;
    const { project, engine, editor } = await attachToGame(t, { "Job.snk": source }, { 1: "Job" });
    await editor.breakAt("Job.snk", "// old");
    await engine.run("frames", 1);

    await editor.breakAt("Job.snk", "var made", "// old");
    project.edit("Job.snk", "[1]", "[Game.Add(1, 2)]");
    project.edit("Job.snk", `"old"`, `"new"`);
    const reload = engine.run("reload");
    await editor.stopped("breakpoint", "Job.snk", "var made");
    assert.equal(await editor.evaluate("Game.Add(2, 2)"), "4");
    await editor.breakAt("Job.snk", "// old");
    await editor.resume();
    await reload;

    const frames = engine.run("frames", 8);
    await editor.stopped("breakpoint", "Job.snk", "// old");
    assert.deepEqual(await editor.variables(["Locals"]), { first: "2", label: '"old"' });
    await editor.resume();
    await frames;
});

const FAULTS = `func Careful() {
    var code = 1;
    try {
        error(code); // caught
    } catch (e) {
        return e.value;
    }
}
func deeper(depth) {
    return deeper(depth + 1) + 1; // overflow
}
func Overflow() { deeper(0); }
func Hoard() {
    var kept = [];
    while (true) kept.push(array(1000, 0)); // memory
}
func Spin() {
    for (var turns = 0; true; turns++) {} // timeout
}`;

test("a caught error stops before its handler runs", async (t) => {
    const { engine, editor } = await attachToGame(t, { "Faults.snk": FAULTS }, { 1: "Faults" });
    await editor.breakOn("uncaught");
    assert.equal(await engine.run("call", 1, "Careful"), "1");
    await editor.breakOn("caught");
    const call = engine.run("call", 1, "Careful");
    await editor.stopped("exception", "Faults.snk", "// caught");
    assert.deepEqual(await editor.variables(["Locals"]), { code: "1" });
    await editor.resume();
    assert.equal(await call, "1");
});

for (const { method, limit, line, message, isSo } of [
    { method: "Overflow", line: "// overflow", message: /stack overflow/, isSo: "depth > 1000" },
    {
        method: "Hoard",
        limit: [Limit.memoryBytes, 4 << 20],
        line: "// memory",
        message: /memory/,
        isSo: "len(kept) > 100",
    },
    { method: "Spin", limit: [Limit.callMs, 300], line: "// timeout", message: /300 ms/, isSo: "turns > 0" },
]) {
    test(`a runaway stops with its variables: ${method}`, async (t) => {
        const { engine, editor } = await attachToGame(t, { "Faults.snk": FAULTS }, { 1: "Faults" });
        if (limit) await engine.run("limit", ...limit);
        await editor.breakOn("uncaught");
        const call = engine.run("call", 1, method);
        assert.match((await editor.stopped("exception", "Faults.snk", line)).text!, message);
        assert.equal(await editor.evaluate(isSo), "true");
        await editor.resume();
        await assert.rejects(call, message);
    });
}
