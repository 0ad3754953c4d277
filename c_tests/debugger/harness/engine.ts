// The C engine of engine.c, as a process.

import assert from "node:assert/strict";
import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import readline from "node:readline";
import type { Readable, Writable } from "node:stream";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { program } from "./files.ts";

/** The members of plait_option and plait_limit that tests set. */
export const Option = {
    jit: 1,
    luaDebug: 6,
    stepFuel: 10,
    faultPolicy: 11,
    deterministic: 12,
    dapPort: 13,
} as const;
export const Limit = { callMs: 0, memoryBytes: 1 } as const;

export async function freePort(): Promise<number> {
    const server = net.createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const { port } = server.address() as net.AddressInfo;
    await once(server.close(), "close");
    return port;
}

export class Engine {
    readonly port: number;
    /** What scripts have printed, and the faults that the engine has been told of. */
    readonly output: string[] = [];
    readonly faults: string[] = [];
    readonly #process: ChildProcessByStdio<Writable, Readable, null>;
    readonly #exited: Promise<unknown[]>;
    readonly #waiting: { resolve: (answer: string) => void; reject: (error: Error) => void }[] = [];

    /** It must end well when the test is over, or the test fails. */
    static async start(test: TestContext, environment: Record<string, string> = {}): Promise<Engine> {
        for (let attempt = 1; ; attempt++) {
            const engine = new Engine(await freePort(), environment);
            try {
                await engine.#nextAnswer();
                test.after(() => engine.quit());
                return engine;
            } catch (error) {
                // Another test may have taken the port meanwhile.
                if (attempt === 3) throw error;
            }
        }
    }

    private constructor(port: number, environment: Record<string, string>) {
        this.port = port;
        this.#process = spawn(program("PLAIT_TEST_ENGINE"), [String(port)], {
            env: { ...process.env, ...environment },
            stdio: ["pipe", "pipe", "inherit"],
        });
        this.#exited = once(this.#process, "close");
        void this.#exited.then((status) => {
            for (const { reject } of this.#waiting)
                reject(new Error(`the engine has ended: ${status.join()}`));
        });
        readline.createInterface(this.#process.stdout).on("line", (line) => this.#read(line));
    }

    /**
     * Gives the answer, or rejects with the error's text. If the command may stop at a breakpoint, await it only once the
     * game has been let go on.
     */
    run(...words: (string | number)[]): Promise<string> {
        this.#process.stdin.write(words.join("\t") + "\n");
        const answer = this.#nextAnswer();
        // It may fail before the test comes to await it.
        answer.catch(() => {});
        return answer;
    }

    /** Waits until a script has printed this line. */
    async printed(line: string): Promise<void> {
        while (!this.output.includes(line)) await sleep(5);
    }

    /** Makes the stop handler return false, once. */
    closeWindow(): void {
        this.#process.kill("SIGUSR2");
    }

    async quit(): Promise<void> {
        this.#process.stdin.end();
        const closing = setInterval(() => this.closeWindow(), 200);
        const killing = setTimeout(() => this.#process.kill("SIGKILL"), 30_000);
        const status = await this.#exited;
        clearInterval(closing);
        clearTimeout(killing);
        assert.deepEqual(status, [0, null]);
    }

    #nextAnswer(): Promise<string> {
        return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
    }

    #read(line: string): void {
        const [kind, ...rest] = line.split("\t");
        const text = rest.join("\t");
        if (kind === "log") this.output.push(text);
        else if (kind === "fault") this.faults.push(text);
        else if (kind === "ok") this.#waiting.shift()?.resolve(text);
        else if (kind === "error") this.#waiting.shift()?.reject(new Error(text));
    }
}
