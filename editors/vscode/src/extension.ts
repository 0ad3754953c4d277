import * as vscode from "vscode";
import { registerDebugger } from "./debugger.ts";
import { LanguageServer } from "./language-server.ts";

let server: LanguageServer | undefined;

export function activate(context: vscode.ExtensionContext): void {
    server = new LanguageServer();
    context.subscriptions.push(...server.register(), ...registerDebugger());
}

export async function deactivate(): Promise<void> {
    await server?.stop();
}
