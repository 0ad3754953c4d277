// An editor's side of a debugging session: VS Code's test client against `plait dap`, with short ways to ask it things.

import { DebugClient } from "@vscode/debugadapter-testsupport";
import type { DebugProtocol } from "@vscode/debugprotocol";
import assert from "node:assert/strict";
import type { TestContext } from "node:test";
import type { Engine } from "./engine.ts";
import { type Project, program } from "./files.ts";

/** Long enough for a machine that is very busy. */
const PATIENCE_MS = 60_000;

/** A breakpoint, on the one line that has the text `at`. */
export type Breakpoint = { at: string } & Omit<DebugProtocol.SourceBreakpoint, "line">;

export class Editor {
    readonly client = new DebugClient(program("PLAIT"), "dap", "plait");
    readonly project: Project;
    /** All the text of the output events. */
    output = "";
    /** The thread of the last stop. */
    thread = 0;
    readonly #unseen: DebugProtocol.Event[] = [];
    #onEvent = (): void => {};

    /** With a port, it speaks to the game directly. */
    static async start(test: TestContext, project: Project, port?: number): Promise<Editor> {
        const editor = new Editor(project);
        editor.client.defaultTimeout = PATIENCE_MS;
        await editor.client.start(port);
        // The client would wait for ever for the answer of an adapter that has gone.
        test.after(() => void editor.client.stop());
        return editor;
    }

    /** It is still being configured; `configured` ends that. */
    static async launch(test: TestContext, project: Project, settings: object): Promise<Editor> {
        const editor = await Editor.start(test, project);
        await editor.client.launch({ cwd: project.folder, ...settings });
        await editor.event("initialized");
        return editor;
    }

    static async attach(test: TestContext, project: Project, engine: Engine, settings = {}): Promise<Editor> {
        const editor = await Editor.start(test, project);
        await editor.client.initializeRequest();
        await editor.client.attachRequest({ port: engine.port, ...settings } as object);
        await editor.event("initialized");
        await editor.configured();
        return editor;
    }

    private constructor(project: Project) {
        this.project = project;
        this.client.on("output", (event: DebugProtocol.OutputEvent) => {
            this.output += event.body.output;
            this.#onEvent();
        });
        for (const name of ["initialized", "stopped", "breakpoint", "exited", "terminated"]) {
            this.client.on(name, (event: DebugProtocol.Event) => {
                this.#unseen.push(event);
                this.#onEvent();
            });
        }
    }

    async configured(): Promise<void> {
        await this.client.configurationDoneRequest();
    }

    /** The oldest event of this kind that has not been asked for yet, once there is one. */
    async event<E extends DebugProtocol.Event>(name: string): Promise<E> {
        const position = (): number => this.#unseen.findIndex((event) => event.event === name);
        await this.#until(() => position() >= 0, `the event '${name}'`);
        return this.#unseen.splice(position(), 1)[0] as E;
    }

    hasEvent(name: string): boolean {
        return this.#unseen.some((event) => event.event === name);
    }

    async printed(text: string): Promise<void> {
        await this.#until(() => this.output.includes(text), `the output '${text}'`);
    }

    #until(isDone: () => boolean, what: string): Promise<void> {
        return new Promise((resolve, reject) => {
            const fail = (): void => reject(new Error(`${what} has not come; the output is: ${this.output}`));
            const timer = setTimeout(fail, Number(process.env.PLAIT_TEST_PATIENCE_MS ?? PATIENCE_MS));
            this.#onEvent = () => {
                if (!isDone()) return;
                clearTimeout(timer);
                resolve();
            };
            this.#onEvent();
        });
    }

    /** Replaces the file's breakpoints. */
    async breakAt(file: string, ...wanted: (string | Breakpoint)[]): Promise<DebugProtocol.Breakpoint[]> {
        const breakpoints = wanted.map((one) => {
            const { at, ...rest } = typeof one === "string" ? { at: one } : one;
            return { line: this.project.line(file, at), ...rest };
        });
        const source = { path: this.project.path(file) };
        return (await this.client.setBreakpointsRequest({ source, breakpoints })).body.breakpoints;
    }

    async breakOn(...filters: ("uncaught" | "caught")[]): Promise<void> {
        await this.client.setExceptionBreakpointsRequest({ filters });
    }

    /** Waits for a stop, and checks its reason and that the innermost line has this text. */
    async stopped(reason: string, file?: string, text?: string): Promise<DebugProtocol.StoppedEvent["body"]> {
        const { body } = await this.event<DebugProtocol.StoppedEvent>("stopped");
        this.thread = body.threadId!;
        const frame = (await this.frames()).find((frame) => frame.source);
        const place = `${frame?.source?.path}:${frame?.line}`;
        assert.equal(body.reason, reason, `stopped for ${body.reason} at ${place}: ${body.text}`);
        if (file && text) assert.equal(place, `${this.project.path(file)}:${this.project.line(file, text)}`);
        return body;
    }

    async resume(): Promise<void> {
        await this.client.continueRequest({ threadId: this.thread });
    }

    async pause(): Promise<void> {
        await this.client.pauseRequest({ threadId: 1 });
    }

    /** Makes a step, and checks where it ends. */
    async step(kind: "next" | "stepIn" | "stepOut", file: string, text: string): Promise<void> {
        await this.client.customRequest(kind, { threadId: this.thread });
        await this.stopped("step", file, text);
    }

    async threads(): Promise<DebugProtocol.Thread[]> {
        return (await this.client.threadsRequest()).body.threads;
    }

    /** Makes the one thread whose name matches that of the calls below. */
    async selectThread(name: RegExp): Promise<void> {
        const threads = await this.threads();
        const matching = threads.filter((thread) => name.test(thread.name));
        assert.equal(matching.length, 1, `${name} among ${threads.map((thread) => thread.name).join("; ")}`);
        this.thread = matching[0].id;
    }

    async frames(): Promise<DebugProtocol.StackFrame[]> {
        return (await this.client.stackTraceRequest({ threadId: this.thread })).body.stackFrames;
    }

    async frameNames(): Promise<string[]> {
        return (await this.frames()).map((frame) => frame.name);
    }

    /** `depth` counts only the frames that have a source. */
    async frameId(depth = 0): Promise<number> {
        return (await this.frames()).filter((frame) => frame.source)[depth].id;
    }

    /** The reference of a scope, or of what a path of names leads to from there. */
    async reference([scope, ...names]: string[], depth = 0): Promise<number> {
        const { scopes } = (await this.client.scopesRequest({ frameId: await this.frameId(depth) })).body;
        let parts: { name: string; variablesReference: number }[] = scopes;
        let reference = 0;
        for (const name of [scope, ...names]) {
            if (reference) parts = await this.parts(reference);
            reference = parts.find((part) => part.name === name)?.variablesReference ?? 0;
            assert(reference, `no '${name}' with parts among ${parts.map((part) => part.name).join(", ")}`);
        }
        return reference;
    }

    async parts(variablesReference: number): Promise<DebugProtocol.Variable[]> {
        return (await this.client.variablesRequest({ variablesReference })).body.variables;
    }

    /** The values at a path such as `["Fields", "path"]`, by name. */
    async variables(path: string[], depth = 0): Promise<Record<string, string>> {
        const parts = await this.parts(await this.reference(path, depth));
        return Object.fromEntries(parts.map((part) => [part.name, part.value]));
    }

    /** Gives the new value. */
    async set(path: string[], value: string, depth = 0): Promise<string> {
        const variablesReference = await this.reference(path.slice(0, -1), depth);
        return (await this.client.setVariableRequest({ variablesReference, name: path.at(-1)!, value })).body
            .value;
    }

    async evaluate(expression: string, depth = 0): Promise<string> {
        const frameId = await this.frameId(depth);
        return (await this.client.evaluateRequest({ expression, frameId, context: "repl" })).body.result;
    }

    /** Waits for a launched program to end, and gives its exit code. */
    async ended(): Promise<number> {
        const { exitCode } = (await this.event<DebugProtocol.ExitedEvent>("exited")).body;
        await this.event("terminated");
        return exitCode;
    }
}
