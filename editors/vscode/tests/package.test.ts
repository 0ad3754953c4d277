// What is in the .vsix, and what its code does with a stand-in for VS Code.

import { unzipSync } from "fflate";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import * as os from "node:os";
import * as path from "node:path";
import { test } from "node:test";
import { compileFunction } from "node:vm";
import type * as vscode from "vscode";
import manifest from "../package.json" with { type: "json" };

const root = path.join(import.meta.dirname, "../../..");
const plait = process.env.PLAIT;
assert(plait, "PLAIT must name the plait command");

function pack(): Record<string, Uint8Array> {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "plait 扩展 "));
    try {
        const file = path.join(folder, "plait.vsix");
        execFileSync(process.execPath, [path.join(import.meta.dirname, "../package.ts"), file]);
        return unzipSync(fs.readFileSync(file));
    } finally {
        fs.rmSync(folder, { recursive: true });
    }
}

const packed = pack();

function packedText(file: string): string {
    const bytes = packed[path.posix.join("extension", file)];
    assert(bytes, `${file} is not among ${Object.keys(packed).join(", ")}`);
    return new TextDecoder().decode(bytes);
}

/** Activates the packed code with these settings and this file open. */
function activate(settings: Record<string, string>, openFile?: { languageId: string; text: string }) {
    const errors: string[] = [];
    let provider: vscode.DebugConfigurationProvider | undefined;
    let factory: { createDebugAdapterDescriptor(): unknown } | undefined;
    const folder = { uri: { fsPath: path.dirname(path.dirname(plait!)) } } as vscode.WorkspaceFolder;
    const document = openFile && { ...openFile, fileName: "/game/open", getText: () => openFile.text };
    const known: Record<string | symbol, unknown> = {
        window: {
            activeTextEditor: document && { document },
            createOutputChannel: () => ({}),
            showErrorMessage: (message: string) => void errors.push(message),
        },
        workspace: {
            workspaceFolders: [folder],
            textDocuments: [],
            getConfiguration: () => ({ get: (key: string, fallback: unknown) => settings[key] ?? fallback }),
            onDidOpenTextDocument: () => ({}),
            onDidChangeConfiguration: () => ({}),
        },
        commands: { registerCommand: () => ({}) },
        debug: {
            registerDebugConfigurationProvider: (_: string, given: typeof provider) => (provider = given),
            registerDebugAdapterDescriptorFactory: (_: string, given: typeof factory) => (factory = given),
        },
        DebugAdapterExecutable: function (command: string, args: string[]) {
            return [command, ...args];
        },
    };
    // The language client makes subclasses of many of VS Code's classes as it loads.
    const standIn = new Proxy(known, { get: (known, name) => (name in known ? known[name] : class {}) });

    const require = createRequire(import.meta.url);
    const module = { exports: {} as { activate(context: object): void } };
    const load = compileFunction(packedText(manifest.main), ["module", "exports", "require"]);
    const requireInExtension = (name: string): object =>
        name === "vscode" ? standIn : (require(name) as object);
    load.call(undefined, module, module.exports, requireInExtension);
    module.exports.activate({ subscriptions: [] });
    return {
        errors,
        folder: folder.uri.fsPath,
        adapter: () => factory!.createDebugAdapterDescriptor(),
        resolve: async (given: object) =>
            provider!.resolveDebugConfiguration!(folder, given as vscode.DebugConfiguration),
    };
}

test("it has all that its manifest names, and the licences, and no sources", () => {
    assert.deepEqual(JSON.parse(packedText("package.json")), manifest);
    const { languages, grammars } = manifest.contributes;
    for (const file of [...languages.map((one) => one.configuration), ...grammars.map((one) => one.path)]) {
        assert.equal(typeof JSON.parse(packedText(file)), "object");
    }
    assert.match(packedText("dist/NOTICES.txt"), /^vscode-languageclient\n\nCopyright/m);
    assert.match(packedText("dist/LICENSE.txt"), /MIT/);
    assert.deepEqual(
        Object.keys(packed).filter((file) => /node_modules|\.ts$/.test(file)),
        [],
    );
});

test("it has Plait's version, and the launch configurations of plait init", () => {
    assert.match(
        execFileSync(plait, ["--version"], { encoding: "utf8" }),
        new RegExp(` ${manifest.version}\n`),
    );
    const launch = fs.readFileSync(path.join(root, "src/bin/plait/init/templates/launch.json"), "utf8");
    const { configurations } = JSON.parse(launch) as { configurations: { name: string }[] };
    const [{ initialConfigurations, configurationSnippets }] = manifest.contributes.debuggers;
    assert.deepEqual(initialConfigurations, configurations);
    assert.deepEqual(
        configurationSnippets.map((snippet) => snippet.body.name),
        configurations.map((configuration) => configuration.name),
    );
});

test("the debugger is the command that the setting names", async () => {
    const below = path.join(path.basename(path.dirname(plait)), path.basename(plait));
    for (const setting of [plait, below, `\${workspaceFolder}/${below}`]) {
        const { adapter, resolve, folder } = activate({ path: setting });
        assert.deepEqual(adapter(), [plait, "dap"]);
        const launch = { type: "plait", request: "launch", program: "main.lua" };
        assert.deepEqual(await resolve(launch), { ...launch, cwd: folder });
    }
    assert.deepEqual(activate({}).adapter(), ["plait", "dap"]);
});

test("with no launch.json, the open file runs on an entity if it is a script for one", async () => {
    for (const [text, frames] of [
        ["function Door:OnUpdate(dt) end", 600],
        ["print(1)", undefined],
    ] as const) {
        const configuration = await activate({ path: plait }, { languageId: "lua", text }).resolve({});
        assert.deepEqual([configuration?.program, configuration?.frames], ["/game/open", frames]);
    }
    const { resolve, errors } = activate({ path: plait }, { languageId: "csharp", text: "" });
    assert.equal(await resolve({}), undefined);
    assert.match(errors[0], /Open the Lua or Snake file/);
});

test("a command that is not there says which setting to change", async () => {
    const { resolve, errors } = activate({ path: "./no such plait" });
    assert.equal(await resolve({ type: "plait", request: "attach", port: 4711 }), undefined);
    assert.match(errors[0], /no such plait' cannot be run \(ENOENT\)\. Set plait\.path/);
});
