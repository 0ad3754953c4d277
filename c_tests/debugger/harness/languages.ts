// For tests that say the same in Lua and in Snake, and run in the one that PLAIT_TEST_LANGUAGE names.

import fs from "node:fs";
import path from "node:path";

const isSnake = process.env.PLAIT_TEST_LANGUAGE === "snake";

/** Whichever of two things belongs to the test's language. */
export function pick<T>(lua: T, snake: T): T {
    return isSnake ? snake : lua;
}

/** The name of a file in the test's language. */
export function fileOf(stem: string): string {
    return stem + pick(".lua", ".snk");
}

/** Files of the folder scripts/, by name. Comments in them mark the lines that tests stop at. */
export function scripts(...names: string[]): Record<string, string> {
    const read = (name: string): string =>
        fs.readFileSync(path.join(import.meta.dirname, "../scripts", name), "utf8");
    return Object.fromEntries(names.map((name) => [name, read(name)]));
}

/** How an expression names a field of the instance. */
export function field(name: string): string {
    return pick(`self.${name}`, name);
}

/** The instance's entity as a number. */
export const ENTITY = pick("self.ID", "int(self)");
