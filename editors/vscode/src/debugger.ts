import * as vscode from "vscode";
import { findPlait } from "./command.ts";
import { plaitCommand } from "./settings.ts";

const TYPE = "plait";
const LANGUAGES = ["lua", "snake", "snake-assembly"];

/** A file that has one of these is a script for an entity. Any other is taken for a program. */
const CALLBACK = /\bOn(Create|Update)\b/;
const FRAMES = 600;

/** For F5 where there is no launch.json. */
function configurationForOpenFile(): vscode.DebugConfiguration | undefined {
    const document = vscode.window.activeTextEditor?.document;
    if (document === undefined || !LANGUAGES.includes(document.languageId)) {
        void vscode.window.showErrorMessage("Open the Lua or Snake file to debug, or make a launch.json.");
        return undefined;
    }
    const frames = CALLBACK.test(document.getText()) ? FRAMES : undefined;
    return { name: "Run this file", type: TYPE, request: "launch", program: document.fileName, frames };
}

async function resolveDebugConfiguration(
    folder: vscode.WorkspaceFolder | undefined,
    given: vscode.DebugConfiguration,
): Promise<vscode.DebugConfiguration | undefined> {
    const configuration = given.request ? given : configurationForOpenFile();
    if (configuration === undefined || (await findPlait("dap")) === undefined) {
        return undefined;
    }
    const defaults = configuration.request === "launch" ? { cwd: folder?.uri.fsPath } : {};
    return { ...defaults, ...given, ...configuration };
}

export function registerDebugger(): vscode.Disposable[] {
    return [
        vscode.debug.registerDebugConfigurationProvider(TYPE, { resolveDebugConfiguration }),
        vscode.debug.registerDebugAdapterDescriptorFactory(TYPE, {
            createDebugAdapterDescriptor: () => new vscode.DebugAdapterExecutable(plaitCommand(), ["dap"]),
        }),
    ];
}
