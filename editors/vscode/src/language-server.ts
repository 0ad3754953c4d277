import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { findPlait } from "./command.ts";
import { projectOptions, SECTION } from "./settings.ts";

const LANGUAGES = ["snake", "snake-assembly"];

function isSnake(document: vscode.TextDocument): boolean {
    return LANGUAGES.includes(document.languageId);
}

/** `plait lsp`, which starts when the first Snake file is opened. */
export class LanguageServer {
    private readonly output = vscode.window.createOutputChannel("Plait", { log: true });
    private client: LanguageClient | undefined;
    private isWanted = false;
    /** Starts and stops take their turns, so that two servers never run at once. */
    private lastChange = Promise.resolve();

    register(): vscode.Disposable[] {
        const startFor = (document: vscode.TextDocument) => {
            if (!this.isWanted && isSnake(document)) {
                void this.restart();
            }
        };
        vscode.workspace.textDocuments.forEach(startFor);

        return [
            this.output,
            vscode.workspace.onDidOpenTextDocument(startFor),
            vscode.commands.registerCommand("plait.restartLanguageServer", () => this.restart()),
            vscode.workspace.onDidChangeConfiguration((change) => {
                if (this.isWanted && change.affectsConfiguration(SECTION)) {
                    void this.restart();
                }
            }),
        ];
    }

    stop(): Promise<void> {
        return this.inTurn(async () => {
            const client = this.client;
            this.client = undefined;
            if (client?.needsStop()) {
                await client.stop();
            }
        });
    }

    private restart(): Promise<void> {
        this.isWanted = true;
        void this.stop();
        return this.inTurn(() => this.start());
    }

    private inTurn(change: () => Promise<void>): Promise<void> {
        this.lastChange = this.lastChange.then(change).catch((error) => this.output.error(String(error)));
        return this.lastChange;
    }

    private async start(): Promise<void> {
        const command = await findPlait("lsp");
        if (command === undefined) {
            return;
        }
        this.client = new LanguageClient(
            SECTION,
            "Plait",
            { command, args: ["lsp"] },
            {
                documentSelector: LANGUAGES.map((language) => ({ scheme: "file", language })),
                initializationOptions: projectOptions(),
                outputChannel: this.output,
            },
        );
        await this.client.start();
    }
}
