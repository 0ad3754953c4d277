// The adapter and the port: how sessions begin and end, and what a bad client can do to a game.

import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
    Editor,
    Engine,
    Option,
    Project,
    attachToGame,
    freePort,
    launch,
    startGame,
} from "./harness/index.ts";

const TICKER = {
    "Ticker.lua": `local Ticker = { ticks = 0 }
function Ticker:OnUpdate(dt)
  self.ticks = self.ticks + 1
end
return Ticker`,
};

function framed(message: object | string): string {
    const body = typeof message === "string" ? message : JSON.stringify(message);
    return `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
}

function request(seq: number, command: string, args: unknown = {}): string {
    return framed({ seq, type: "request", command, arguments: args });
}

/** A client with no manners. `received` is all that the game has sent to it. */
async function connect(engine: Engine): Promise<{ socket: net.Socket; received: () => string }> {
    const socket = net.connect(engine.port, "127.0.0.1");
    await once(socket, "connect");
    let text = "";
    socket.on("data", (bytes) => (text += bytes.toString()));
    socket.on("error", () => {});
    return { socket, received: () => text };
}

async function until(isDone: () => boolean): Promise<void> {
    while (!isDone()) await sleep(5);
}

test("a launched program's output and exit code reach the editor, and nothing of it gets into the protocol", async (t) => {
    const source = `Func _Main\n{\n    Push "Content-Length: 5\\r\\n\\r\\n你好"\n    CallHost print\n    Exit 3\n}\n`;
    const editor = await launch(t, { "-main.sasm": source }, { program: "-main.sasm" });
    await editor.configured();
    assert.equal(await editor.ended(), 3);
    assert.equal(editor.output, "Content-Length: 5\r\n\r\n你好\n");
});

test("a launch passes frames, arguments and the environment on", async (t) => {
    const files = { "Ticker.lua": `return { OnUpdate = function(self, dt) print(dt) end }` };
    const editor = await launch(t, files, {
        frames: 2,
        args: ["--dt", "0.5"],
        env: { PLAIT_JIT: "off", HOME: null },
    });
    await editor.configured();
    assert.equal(await editor.ended(), 0);
    assert.equal(editor.output, "0.5\n0.5\n");
});

test("a program that does not compile says why, and ends", async (t) => {
    const editor = await launch(t, { "main.lua": "local = 1" });
    await editor.configured();
    assert.equal(await editor.ended(), 1);
    assert.match(editor.output, /main\.lua:1/);
});

test("a bad configuration is refused with its cause, and the next one works", async (t) => {
    const project = new Project(t, { "main.lua": "print('ran')" });
    const editor = await Editor.start(t, project);
    const { client } = editor;
    const program = project.path("main.lua");
    await assert.rejects(client.launchRequest({ program } as object), /first request must be 'initialize'/);
    await assert.rejects(client.initializeRequest({ adapterID: "plait", pathFormat: "uri" }), /not by URIs/);
    await client.initializeRequest();
    await assert.rejects(client.threadsRequest(), /'launch' or 'attach' comes first/);
    await assert.rejects(client.launchRequest({}), /needs 'program'/);
    await assert.rejects(
        client.launchRequest({ program: project.path("none.lua") } as object),
        /no file or folder/,
    );
    await assert.rejects(client.launchRequest({ program, frames: "ten" } as object), /'frames' is wrong/);
    await assert.rejects(
        client.launchRequest({ program, args: ["--fast"] } as object),
        /unexpected argument '--fast'/,
    );
    await assert.rejects(client.attachRequest({}), /needs 'port'/);
    await assert.rejects(client.attachRequest({ port: 70000 } as object), /'port' is wrong/);
    await assert.rejects(client.attachRequest({ port: await freePort() } as object), /PLAIT_OPTION_DAP_PORT/);

    await client.launchRequest({ program } as object);
    await editor.configured();
    assert.equal(await editor.ended(), 0);
    assert.equal(editor.output, "ran\n");
});

test("terminate ends a launched program that never would", async (t) => {
    const editor = await launch(t, { "main.lua": "print('begun') while true do end" });
    await editor.configured();
    await editor.printed("begun");
    await editor.client.terminateRequest();
    assert.equal(await editor.ended(), 1);
});

test("without debugging, breakpoints do nothing", async (t) => {
    const editor = await launch(t, { "main.lua": "print('ran')" }, { noDebug: true });
    await editor.breakAt("main.lua", "print");
    await editor.configured();
    assert.equal(await editor.ended(), 0);
    assert(!editor.hasEvent("stopped"));
});

test("the port is closed unless the engine opens it, and closes again", async (t) => {
    const { project, engine } = await startGame(t, TICKER, { 1: "Ticker" });
    const editor = await Editor.attach(t, project, engine);
    await engine.run("option", Option.dapPort, 0);
    await editor.event("terminated");
    await assert.rejects(connect(engine), /ECONNREFUSED/);
    await assert.rejects(engine.run("wait for debugger", 1), /no port is open/);
    await assert.rejects(engine.run("option", Option.dapPort, 65536), /is not a port/);

    const other = await Engine.start(t);
    await assert.rejects(engine.run("option", Option.dapPort, other.port), /cannot open port/);
    await engine.run("option", Option.dapPort, engine.port);
    await assert.rejects(engine.run("wait for debugger", 1), /no debugger has attached/);
    await Editor.attach(t, project, engine);
    await engine.run("wait for debugger", 0);
});

test("an attached editor gets the scripts' output and faults, and hears when the game ends", async (t) => {
    const files = { "Loud.lua": `return { OnUpdate = function() print("hello") error("oops") end }` };
    const { engine, editor } = await attachToGame(t, files, { 1: "Loud" });
    await engine.run("frames", 1);
    await editor.printed("oops");
    assert.match(editor.output, /^hello\n.*Loud\.lua:1: oops \(script Loud, entity 1\)/);
    assert.deepEqual([engine.output, engine.faults], [["hello"], ["oops"]]);
    await engine.quit();
    await editor.event("terminated");
});

test("a client may speak to the game's port itself, and count from 0", async (t) => {
    const { project, engine } = await startGame(t, TICKER, { 1: "Ticker" });
    const editor = await Editor.start(t, project, engine.port);
    const { client } = editor;
    await client.initializeRequest({ adapterID: "plait", linesStartAt1: false, columnsStartAt1: false });
    await assert.rejects(client.threadsRequest(), /must come after 'attach'/);
    await assert.rejects(client.launchRequest({}), /use 'attach'/);
    await client.attachRequest({});
    await client.setBreakpointsRequest({
        source: { path: project.path("Ticker.lua") },
        breakpoints: [{ line: 2 }],
    });
    const frame = engine.run("frames", 1);
    await editor.stopped("breakpoint");
    const [top] = await editor.frames();
    assert.deepEqual([top.line, top.column], [2, 0]);
    await editor.resume();
    await frame;
});

test("a game goes on when its client leaves, vanishes or sends nonsense in the middle of a stop", async (t) => {
    const { project, engine } = await startGame(t, TICKER, { 1: "Ticker" });
    const breakpoints = { source: { path: project.path("Ticker.lua") }, breakpoints: [{ line: 3 }] };
    const endings: ((socket: net.Socket) => unknown)[] = [
        (socket) => socket.write(request(9, "disconnect")),
        (socket) => socket.end(),
        (socket) => socket.resetAndDestroy(),
        (socket) => socket.end("Content-Length: 100\r\n\r\n{"),
        (socket) => socket.write("Content-Length: 99999999999\r\n\r\n"),
        (socket) => socket.write(Buffer.alloc(100_000, 0xff)),
        (socket) => socket.write(framed("[".repeat(100_000))),
        (socket) => socket.write(framed({ seq: "one" })),
    ];
    for (const end of endings) {
        const { socket, received } = await connect(engine);
        socket.write(
            request(1, "initialize") + request(2, "attach") + request(3, "setBreakpoints", breakpoints),
        );
        await until(() => received().includes('"verified":true'));
        const frames = engine.run("frames", 2);
        await until(() => received().includes('"stopped"'));
        end(socket);
        await frames;
        socket.destroy();
    }
    assert.equal(await engine.run("evaluate", 1, "Ticker", "self.ticks"), String(2 * endings.length));
});

test("a wrong request gets an error, and the stop goes on", async (t) => {
    const { engine, editor } = await attachToGame(t, TICKER, { 1: "Ticker" });
    const { client } = editor;
    await assert.rejects(client.continueRequest({ threadId: 1 }), /the game is running/);
    await assert.rejects(client.evaluateRequest({ expression: "1" }), /the game is running/);
    await editor.breakAt("Ticker.lua", "self.ticks =");
    const frames = engine.run("frames", 2);
    await editor.stopped("breakpoint");
    const [staleFrame, staleValue] = [await editor.frameId(), await editor.reference(["Locals"])];
    await editor.resume();
    await editor.stopped("breakpoint");

    await assert.rejects(client.customRequest("dance"), /no request 'dance'/);
    await assert.rejects(
        client.customRequest("scopes", { frameId: "top" }),
        /arguments of 'scopes' are wrong/,
    );
    await assert.rejects(client.scopesRequest({ frameId: staleFrame }), /no frame \d+ in this stop/);
    await assert.rejects(editor.parts(staleValue), /no value \d+ in this stop/);
    await assert.rejects(client.nextRequest({ threadId: 77 }), /no thread 77/);
    await assert.rejects(client.sourceRequest({ sourceReference: 5 }), /no source 5/);
    await assert.rejects(client.setExceptionBreakpointsRequest({ filters: ["some"] }), /'some' is no filter/);
    await assert.rejects(client.exceptionInfoRequest({ threadId: 1 }), /not stopped at an error/);
    const far = await client.stackTraceRequest({ threadId: 1, startFrame: 2 ** 50, levels: 2 ** 50 });
    assert.deepEqual(far.body.stackFrames, []);
    assert.equal(await editor.evaluate("self.ticks"), "1");
    await editor.resume();
    await frames;
});

test("connections that say nothing, or speak HTTP, disturb no session", async (t) => {
    const { engine, editor } = await attachToGame(t, TICKER, { 1: "Ticker" });
    const silent = await Promise.all(Array.from({ length: 30 }, () => connect(engine)));
    await until(() => silent.some(({ socket }) => socket.closed));
    silent.forEach(({ socket }) => socket.destroy());

    let answer = "";
    while (!answer) {
        const { socket, received } = await connect(engine);
        socket.write(`POST / HTTP/1.1\r\n${request(1, "initialize")}`);
        await once(socket, "close").catch(() => {});
        answer = received();
    }
    assert.match(answer, /is no header of the Debug Adapter Protocol/);
    assert.equal((await editor.threads()).length, 1);
    assert(!editor.hasEvent("terminated"));
});

test("a client that asks and never reads holds no frame up", async (t) => {
    const { engine } = await startGame(t, TICKER, { 1: "Ticker" });
    const socket = net.connect(engine.port, "127.0.0.1").on("error", () => {});
    socket.pause();
    await engine.run("play", 1);
    const flood = request(1, "initialize").repeat(100) + request(2, "x".repeat(500_000)).repeat(20);
    await new Promise((resolve) => socket.write(flood, resolve));
    await engine.run("frames", 100);
    assert(Number(await engine.run("evaluate", 1, "Ticker", "self.ticks")) >= 100);
    socket.destroy();
});

test("a second editor takes the game over from the first", async (t) => {
    const { project, engine, editor } = await attachToGame(t, TICKER, { 1: "Ticker" });
    await editor.breakAt("Ticker.lua", "self.ticks =");
    const frames = engine.run("frames", 3);
    await editor.stopped("breakpoint");
    const second = await Editor.attach(t, project, engine);
    await editor.event("terminated");
    assert.match(editor.output, /Another debugger has attached/);
    await frames;
    assert(!second.hasEvent("stopped"));
});

test("the engine gets its turns during a stop, and may take the game back", async (t) => {
    const { engine, editor } = await attachToGame(t, TICKER, { 1: "Ticker" });
    await editor.breakAt("Ticker.lua", "self.ticks =");
    const frames = engine.run("frames", 3);
    await editor.stopped("breakpoint");
    engine.closeWindow();
    await frames;
    await editor.event("terminated");
    assert.match(editor.output, /The engine has taken the game back/);
    assert(Number(await engine.run("stop handler calls")) >= 2);
});
