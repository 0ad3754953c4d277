// usage: node package.ts FILE.vsix
// Bundles the extension with the packages that it uses, and packs it.

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import * as fs from "node:fs";
import * as path from "node:path";

const here = import.meta.dirname;

/** The licences of the packages that these files belong to. */
function licencesOf(files: string[]): string {
    const folders = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
    const licences = [...folders].sort().map((folder) => {
        const name = fs.readdirSync(path.join(here, folder)).find((file) => /^licen[cs]e/i.test(file));
        if (name === undefined) {
            throw new Error(`${folder} has no licence file`);
        }
        const text = fs.readFileSync(path.join(here, folder, name), "utf8");
        return `${folder.replace(/^.*node_modules\//, "")}\n\n${text.trim()}\n`;
    });
    return licences.join(`\n${"-".repeat(80)}\n\n`);
}

if (process.argv.length !== 3) {
    console.error("usage: node package.ts FILE.vsix");
    process.exit(2);
}

const { metafile } = await build({
    absWorkingDir: here,
    entryPoints: ["src/extension.ts"],
    outfile: "dist/extension.cjs",
    bundle: true,
    minify: true,
    platform: "node",
    // The Node.js of the oldest VS Code that package.json allows.
    target: "node20",
    external: ["vscode"],
    metafile: true,
});
fs.writeFileSync(path.join(here, "dist/NOTICES.txt"), licencesOf(Object.keys(metafile.inputs)));
fs.copyFileSync(path.join(here, "../../LICENSE"), path.join(here, "dist/LICENSE.txt"));

await createVSIX({
    cwd: here,
    packagePath: path.resolve(process.argv[2]),
    dependencies: false,
    allowMissingRepository: true,
    skipLicense: true,
});
