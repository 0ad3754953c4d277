// Snake's variables: showing them, setting them and evaluating with them, whatever the optimizer has done.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { Editor, Engine, Project, attachToGame, launch, startGame } from "./harness/index.ts";

/** An editor that has run the program up to the line with `// here`. */
async function stopHere(t: TestContext, source: string): Promise<Editor> {
    const editor = await launch(t, { "main.snk": source });
    await editor.breakAt("main.snk", "// here");
    await editor.configured();
    await editor.stopped("breakpoint", "main.snk", "// here");
    return editor;
}

async function outputAtEnd(editor: Editor): Promise<string> {
    await editor.breakAt("main.snk");
    await editor.resume();
    assert.equal(await editor.ended(), 0);
    return editor.output;
}

test("every local in scope has its value, also those that the code has no more use for", async (t) => {
    const editor = await stopHere(
        t,
        `var level = 7;
func inner(n, spare = [1]) {
    const SCALE = 2.5;
    var text = "n is " $ n;
    var longer = text $ "!";
    { var gone = 1; }
    for (var n in [n * 2]) {
        var seen = level;
        level = 0;
        return n; // here
    }
    var later = 1;
}
func _Main() {
    var passed = level + 1;
    var half = 1;
    half = level * 2 + inner(passed);
}`,
    );
    assert.deepEqual(await editor.variables(["Locals"]), {
        "n (hidden)": "8",
        spare: "[1]",
        SCALE: "2.5",
        text: '"n is 8"',
        longer: '"n is 8!"',
        n: "16",
        seen: "7",
    });
    assert.deepEqual(await editor.variables(["Locals"], 1), { passed: "8", half: "<being assigned>" });
    assert.equal(await editor.evaluate("n * SCALE + len(text)"), "46.0");
    await assert.rejects(editor.set(["Locals", "half"], "1", 1), /being assigned/);
});

test("setting a local reaches the code that the optimizer has given a constant or another variable", async (t) => {
    const editor = await stopHere(
        t,
        `func _Main() {
    var count = 5, key = "a", table = {a: 1, b: 2}, source = random(3, 3), list = [];
    var copy = source, start = "<" $ count;
    print(start $ ">", count, table[key], source, copy); // here
    list.push(count);
    var get = func() { return count; };
    for (var i = 0; i < 2; i++) list.push(get() + copy);
    print(list);
}`,
    );
    for (const [name, value] of Object.entries({ count: "6", key: '"b"', source: "30", start: '"["' })) {
        assert.equal(await editor.set(["Locals", name], value), value);
    }
    assert.equal(await outputAtEnd(editor), "[> 6 2 30 3\n[6, 9, 9]\n");
});

test("a set has the checks of an assignment", async (t) => {
    const editor = await stopHere(
        t,
        `enum Mood { Calm, Angry }
const LIMIT = 3;
var speed: float = 1.5;
class Creep { var mood: Mood = Mood.Calm; }
func _Main() {
    const FIXED = 1;
    var share: float = 0.5, moods: array<Mood> = [Mood.Angry], creep = Creep();
    print(share, speed, creep.mood); // here
}`,
    );
    assert.deepEqual(await editor.variables(["Locals"]), {
        FIXED: "1",
        share: "0.5",
        moods: "[Mood.Angry]",
        creep: "Creep{mood: Mood.Calm}",
    });
    await assert.rejects(editor.set(["Locals", "share"], '"half"'), /'share' must be a float, not a string/);
    await assert.rejects(editor.evaluate("share = null"), /'share' must be a float/);
    await assert.rejects(editor.set(["Locals", "FIXED"], "2"), /constant/);
    await assert.rejects(editor.set(["Globals", "LIMIT"], "2"), /constant/);
    await assert.rejects(editor.set(["Fields", "speed"], "[]"), /'speed' must be a float/);
    await assert.rejects(editor.set(["Locals", "creep", "mood"], "0.5"), /Creep.mood must be/);
    assert.equal(await editor.set(["Locals", "share"], "LIMIT"), "3.0");
    assert.equal(await editor.set(["Fields", "speed"], "share + 1"), "4.0");
    assert.equal(await editor.set(["Locals", "creep", "mood"], "moods[0]"), "Mood.Angry");
    assert.equal(await outputAtEnd(editor), "3.0 4.0 1\n");
});

test("captures are shown and set, whether they are shared or copied", async (t) => {
    const editor = await stopHere(
        t,
        `func _Main() {
    var calls = 0, stride = 1;
    var advance = func() {
        calls += stride; // here
    };
    advance();
    advance();
    print(calls);
}`,
    );
    assert.deepEqual(await editor.variables(["Captures"]), { calls: "0", stride: "1" });
    await editor.set(["Captures", "stride"], "10");
    await editor.evaluate("calls = 100");
    assert.equal((await editor.variables(["Locals"], 1)).calls, "100");
    assert.equal(await editor.evaluate("[1, 2].map(func(n) { return n + calls + stride; })"), "[111, 112]");
    assert.equal(await outputAtEnd(editor), "120\n");
});

test("values of every kind are readable, and their parts can be set", async (t) => {
    const editor = await stopHere(
        t,
        `func _Main() {
    var data = {name: "a\\"b", "two words": [1.0, null, true], 3: vec3(0.1, 2, 3), run: _Main};
    var line = queue(), long = array(1000, 0), cycle = [];
    line.push("first");
    cycle.push(cycle);
    print(data[3], data["two words"]); // here
}`,
    );
    assert.deepEqual(await editor.variables(["Locals", "data"]), {
        name: '"a\\"b"',
        '["two words"]': "[1.0, null, true]",
        "[3]": "vec3(0.1, 2.0, 3.0)",
        run: "function _Main",
    });
    const locals = await editor.variables(["Locals"]);
    assert.deepEqual([locals.line, locals.cycle], ['Queue["first"]', "[[[...]]]"]);
    assert.match(locals.long, /^\[(0, ){20,30}\.\.\.\]$/);
    assert.equal(await editor.set(["Locals", "data", "[3]", "y"], "0.7"), "0.7");
    await editor.set(["Locals", "data", '["two words"]', "[1]"], "len(long)");
    assert.equal(await outputAtEnd(editor), "vec3(0.1, 0.7, 3.0) [1.0, 1000, true]\n");
});

test("an instance has its fields, its components and its modules' variables", async (t) => {
    const files = {
        "Guard.snk": `import "rules" as rules;
var hp = 10;
func OnUpdate(dt) {
    hp -= rules.damage; // here
}`,
        "rules.snk": "var damage = 1, hp = 99;",
    };
    const { engine, editor } = await attachToGame(t, files, { 3: "Guard" });
    await editor.breakAt("Guard.snk", "// here");
    const frame = engine.run("frames", 1);
    await editor.stopped("breakpoint");
    assert.deepEqual(await editor.variables(["Fields"]), { self: "3", hp: "10" });
    assert.deepEqual(await editor.variables(["Globals"]), { damage: "1", "rules.hp": "99" });
    assert.deepEqual(await editor.variables(["Components"]), {
        Transform: "Transform{Position: vec3(0.0, 0.0, 0.0)}",
        Health: "Health{Points: 0}",
    });
    await editor.set(["Components", "Transform", "Position", "y"], "2.5");
    await editor.set(["Components", "Health", "Points"], "hp + rules.hp");
    await assert.rejects(editor.set(["Components", "Health", "Points"], '"full"'), /Health.Points/);
    await editor.set(["Globals", "damage"], "4");
    await editor.resume();
    await frame;
    assert.equal(await engine.run("components", 3), "0 2.5 0 109");
    assert.equal(await engine.run("evaluate", 3, "Guard", "hp"), "6");
});

test("the engine's structs, buffers and objects are read and set by their parts", async (t) => {
    const source = `func Look() {
    var rays = World.Rays(), lamp = World.Lamp(), ray = Ray({Length: 4}), sensor = get_component(self, "Sensor");
    var before = ray;
    print(rays[1].Length, lamp.Brightness, ray.Length, before.Length, sensor.Rays[1].Direction); // here
}`;
    const project = new Project(t, { "Probe.snk": source });
    const engine = await Engine.start(t);
    await engine.run("declare more types");
    await engine.run("load", project.folder);
    await engine.run("attach", 1, "Probe");
    const editor = await Editor.attach(t, project, engine);
    await editor.breakAt("Probe.snk", "// here");
    const call = engine.run("call", 1, "Look");
    await editor.stopped("breakpoint");

    assert.equal(
        (await editor.variables(["Locals"])).ray,
        "Ray{Length: 4.0, Direction: vec3(0.0, 0.0, 0.0)}",
    );
    const lamp = await editor.variables(["Locals", "lamp"]);
    assert.equal(lamp.Brightness, "7");
    assert.match(lamp.Fuse, /^<.*the lamp has no fuse>$/);
    await assert.rejects(editor.set(["Components", "Sensor", "Hits"], "1"), /read-only/);
    await editor.set(["Components", "Sensor", "Rays", "[1]", "Direction", "x"], "8");
    await editor.set(["Locals", "rays", "[1]", "Length"], "20");
    await editor.set(["Locals", "lamp", "Brightness"], "9");
    await editor.set(["Locals", "ray", "Length"], "5");
    await editor.resume();
    await call;
    assert.deepEqual(engine.output, ["20.0 9 5.0 4.0 vec3(8.0, 0.0, 0.0)"]);
});

const PATROL = `func rest(seconds) {
    wait(seconds); // rest
}
func _Main() {
    var greeting = "hello", post = Game.Add(1, 2), passed = post * 2;
    print(passed);
    rest(post / 3);
    print(greeting, post);
}`;

test("a task that began before the client attached can be read and set, and keeps the edit without it", async (t) => {
    const { project, engine } = await startGame(t, { "Patrol.snk": PATROL }, { 1: "Patrol" });
    await engine.run("frames", 1);
    const checksum = await engine.run("checksum");
    const editor = await Editor.attach(t, project, engine);
    await editor.pause();
    await editor.stopped("pause");
    await editor.selectThread(/_Main/);
    assert.equal((await editor.frames())[0].line, project.line("Patrol.snk", "// rest"));
    assert.deepEqual(await editor.variables(["Locals"], 1), {
        greeting: '"hello"',
        post: "3",
        passed: "<optimized out>",
    });
    await assert.rejects(editor.evaluate("passed + 1", 1), /'passed' is optimized out/);
    await editor.evaluate('greeting = greeting $ " again"; post++;', 1);
    await editor.client.disconnectRequest();

    assert.notEqual(await engine.run("checksum"), checksum);
    await engine.run("collect");
    await engine.run("frames", 8);
    assert.deepEqual(engine.output, ["6", "hello again 4"]);
});

test("what the debugger has handles to outlives a collection", async (t) => {
    const editor = await stopHere(
        t,
        `func litter() { for (var i = 0; i < 2000; i++) array(1000, "litter " $ i); }
func _Main() {
    var dead = [["made " $ random(1, 1)]];
    print(); // here
}`,
    );
    const frameId = await editor.frameId();
    const made = await editor.client.evaluateRequest({ expression: '["new " $ len(dead)]', frameId });
    await editor.evaluate("litter()");
    assert.equal((await editor.parts(made.body.variablesReference))[0].value, '"new 1"');
    assert.equal(await editor.evaluate("dead"), '[["made 1"]]');
});
