import javascript from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(globalIgnores(["out", "target", "**/dist"]), {
    files: ["**/*.ts", "**/*.mts"],
    extends: [javascript.configs.recommended, typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
        // Node's test runner waits for its tests by itself.
        "@typescript-eslint/no-floating-promises": [
            "error",
            { allowForKnownSafeCalls: [{ from: "package", package: "node:test", name: ["test", "suite"] }] },
        ],
    },
});
