import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

export const SECTION = "plait";

function firstFolder(): string | undefined {
    return vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
}

/** VS Code leaves it to each extension to expand `~` and `${workspaceFolder}` in its settings. */
function expand(setting: string): string {
    const folder = firstFolder();
    const text = setting.trim().replace(/^~(?=[\\/])/, () => os.homedir());
    return folder === undefined ? text : text.replaceAll("${workspaceFolder}", () => folder);
}

/** A bare name is left for the system to look up. */
export function plaitCommand(): string {
    const command = expand(vscode.workspace.getConfiguration(SECTION).get("path", "")) || "plait";
    return /[\\/]/.test(command) ? path.resolve(firstFolder() ?? "", command) : command;
}

/** The `initializationOptions` of `plait lsp`, which takes an empty one for one that is not set. */
export function projectOptions(): { api: string; scripts: string[] } {
    const settings = vscode.workspace.getConfiguration(SECTION);
    return {
        api: expand(settings.get("api", "")),
        scripts: settings.get<string[]>("scripts", []).map(expand),
    };
}
