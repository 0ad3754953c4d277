// What the tests of the debugger share. Each runs as `node NAME.test.ts`; CMakeLists.txt sets the environment.

import type { TestContext } from "node:test";
import { Editor } from "./editor.ts";
import { Engine } from "./engine.ts";
import { Project } from "./files.ts";

export { Editor } from "./editor.ts";
export { Engine, Limit, Option, freePort } from "./engine.ts";
export { Project, program } from "./files.ts";
export { ENTITY, field, fileOf, pick, scripts } from "./languages.ts";

/** A C engine that has loaded these files and put each script on its entity. No frame has run. */
export async function startGame(
    test: TestContext,
    files: Record<string, string>,
    scripts: Record<number, string>,
    environment: Record<string, string> = {},
): Promise<{ project: Project; engine: Engine }> {
    const project = new Project(test, files);
    const engine = await Engine.start(test, environment);
    await engine.run("load", project.folder);
    for (const [entity, script] of Object.entries(scripts)) {
        await engine.run("attach", entity, script);
    }
    return { project, engine };
}

/** The same with an editor attached. */
export async function attachToGame(
    test: TestContext,
    files: Record<string, string>,
    scripts: Record<number, string>,
): Promise<{ project: Project; engine: Engine; editor: Editor }> {
    const { project, engine } = await startGame(test, files, scripts);
    return { project, engine, editor: await Editor.attach(test, project, engine) };
}

/** An editor that has launched the first of these files, and is still being configured. */
export function launch(test: TestContext, files: Record<string, string>, settings = {}): Promise<Editor> {
    const project = new Project(test, files);
    return Editor.launch(test, project, { program: project.path(Object.keys(files)[0]), ...settings });
}
