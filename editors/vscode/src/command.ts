import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { plaitCommand, SECTION } from "./settings.ts";

/**
 * Gives the `plait` command if it runs and has this subcommand. Otherwise it tells the user what to do, which VS Code's
 * own "spawn ENOENT" would not.
 */
export async function findPlait(subcommand: string): Promise<string | undefined> {
    const command = plaitCommand();
    try {
        await promisify(execFile)(command, ["help", subcommand]);
        return command;
    } catch (error) {
        // A program that has run and failed has an exit code here, in place of the name of a system error.
        const { code } = error as { code?: string | number };
        const problem = typeof code === "number" ? `has no '${subcommand}'` : `cannot be run (${code})`;
        void offerSetting(`'${command}' ${problem}. Set ${SECTION}.path to Plait's command.`);
        return undefined;
    }
}

async function offerSetting(message: string): Promise<void> {
    if (await vscode.window.showErrorMessage(message, "Open Settings")) {
        await vscode.commands.executeCommand("workbench.action.openSettings", `${SECTION}.path`);
    }
}
