// Scripts for a test, in a folder of its own.

import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { TestContext } from "node:test";

/** CMake gives the paths of the programs under test in the environment. */
export function program(variable: "PLAIT" | "PLAIT_TEST_ENGINE"): string {
    const found = process.env[variable];
    assert(found, `${variable} must name a program`);
    return found;
}

export class Project {
    /** Its name has a space and Chinese in it, as users' folders do. */
    readonly folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "plait 脚本 ")));

    constructor(test: TestContext, files: Record<string, string>) {
        test.after(() => fs.rmSync(this.folder, { recursive: true }));
        for (const [name, text] of Object.entries(files)) {
            this.write(name, text);
        }
    }

    path(name: string): string {
        return path.join(this.folder, name);
    }

    write(name: string, text: string): void {
        fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
        fs.writeFileSync(this.path(name), text);
    }

    /** Replaces the one place that has `old`. */
    edit(name: string, old: string, replacement: string): void {
        this.line(name, old);
        this.write(name, this.read(name).replace(old, replacement));
    }

    read(name: string): string {
        return fs.readFileSync(this.path(name), "utf8");
    }

    /** The number of the one line that has this text. */
    line(name: string, text: string): number {
        const lines = this.read(name).split("\n");
        assert.equal(
            lines.filter((line) => line.includes(text)).length,
            1,
            `${name} must have "${text}" once`,
        );
        return lines.findIndex((line) => line.includes(text)) + 1;
    }
}
