// The grammars, run by VS Code's own tokenizer.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import * as path from "node:path";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";
import manifest from "../package.json" with { type: "json" };

const extension = path.join(import.meta.dirname, "..");
const root = path.join(extension, "../..");

function read(...parts: string[]): string {
    return fs.readFileSync(path.join(...parts), "utf8");
}

await oniguruma.loadWASM(
    fs.readFileSync(createRequire(import.meta.url).resolve("vscode-oniguruma/release/onig.wasm")),
);
const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: (scopeName) => {
        const file = manifest.contributes.grammars.find((grammar) => grammar.scopeName === scopeName)!.path;
        return Promise.resolve(textmate.parseRawGrammar(read(extension, file), file));
    },
});
const snake = (await registry.loadGrammar("source.snake"))!;
const assembly = (await registry.loadGrammar("source.snake-assembly"))!;

interface Token {
    text: string;
    /** The innermost, without the language's name at its end. It is empty for a token that has none. */
    scope: string;
    line: number;
}

/** Leaves out blanks. `isClosed` says that no string or comment goes on past the end. */
function tokenize(grammar: textmate.IGrammar, source: string): { tokens: Token[]; isClosed: boolean } {
    const tokens: Token[] = [];
    let state = textmate.INITIAL;
    for (const [index, line] of source.split(/\r?\n/).entries()) {
        const result = grammar.tokenizeLine(line, state);
        for (const { startIndex, endIndex, scopes } of result.tokens) {
            const text = line.slice(startIndex, endIndex).trim();
            const scope = scopes.length > 1 ? scopes.at(-1)!.replace(/\.snake(-assembly)?$/, "") : "";
            if (text) tokens.push({ text, scope, line: index + 1 });
        }
        state = result.ruleStack;
    }
    return { tokens, isClosed: state.depth === 1 };
}

/** Each of the texts must be one token of the source, in this order, whose scope begins as given. */
function expectScopes(grammar: textmate.IGrammar, source: string, expected: [string, string][]): void {
    const { tokens, isClosed } = tokenize(grammar, source);
    assert(isClosed, source);
    let position = -1;
    for (const [text, scope] of expected) {
        position = tokens.findIndex((token, index) => index > position && token.text === text);
        assert(position >= 0, `no token '${text}' among ${tokens.map((token) => token.text).join(" | ")}`);
        assert(
            tokens[position].scope.startsWith(scope),
            `'${text}' in '${source}' is ${tokens[position].scope}`,
        );
    }
}

function matchesIn(text: string, pattern: RegExp): string[] {
    return [...text.matchAll(pattern)].map((match) => match[1]).sort();
}

test("declarations", () => {
    expectScopes(snake, `@range(0, 1) var 速度: float = 1_000.5e-3; const MOST = 0xFF_FF;`, [
        ["range", "storage.type.annotation"],
        ["var", "storage.type"],
        ["速度", "variable.other"],
        ["float", "support.type"],
        ["1_000.5e-3", "constant.numeric"],
        ["MOST", "variable.other.constant"],
        ["0xFF_FF", "constant.numeric"],
    ]);
    expectScopes(snake, `class Frost : Tower { func hit(...rest) -> int { return super.hit(this); } }`, [
        ["class", "storage.type"],
        ["Frost", "entity.name.type"],
        ["Tower", "entity.other.inherited-class"],
        ["hit", "entity.name.function"],
        ["rest", "variable.other.readwrite"],
        ["int", "support.type"],
        ["super", "variable.language"],
        ["hit", "entity.name.function"],
        ["this", "variable.language"],
    ]);
});

test("a word that is not reserved is a keyword only where it means something", () => {
    const source = `import "a" as b; host Game.Add(); enum E {} try { atomic { for (var x in y) x is int; } } catch (e) {}`;
    const words = ["import", "as", "host", "enum", "try", "atomic", "in", "is", "catch"];
    const keywords = tokenize(snake, source).tokens.filter((token) => /^(keyword|storage)/.test(token.scope));
    assert.deepEqual(
        keywords.map((token) => token.text).filter((text) => words.includes(text)),
        words,
    );
    for (const word of [...words, "class"]) {
        expectScopes(
            snake,
            `var ${word} = f(${word}) + 1; return ${word};`,
            Array(3).fill([word, "variable.other"]) as [],
        );
    }
    expectScopes(snake, `var m = {if: 1, for: 2}; m.if; 1.x;`, [
        ["if", "variable.other.property"],
        ["for", "variable.other.property"],
        ["if", "variable.other.property"],
        ["1", "constant.numeric"],
        ["x", "variable.other.property"],
    ]);
});

test("strings, with code in them", () => {
    expectScopes(snake, String.raw`"a\n\u{4e2d}\q // \(f(x, ")") + 1:.2f) b \(c ? 1 : 2)" // end`, [
        [String.raw`\n`, "constant.character.escape"],
        [String.raw`\u{4e2d}`, "constant.character.escape"],
        [String.raw`\q`, "invalid"],
        ["//", "string"],
        ["f", "entity.name.function"],
        [")", "string"],
        ["1", "constant.numeric"],
        [":.2f", "constant.other.format"],
        ["b", "string"],
        ["2", "constant.numeric"],
        ["end", "comment"],
    ]);
    expectScopes(snake, `x = """\n  say "if" \\(name）\n  """; /* a\nif */ if`, [
        [`say "if"`, "string.quoted.triple"],
        ["name", "variable.other"],
        ["if", "comment.block"],
        ["if", "keyword.control"],
    ]);
});

test("a string that is being typed ends with its line", () => {
    for (const start of [`"open`, String.raw`"open \(f(x`]) {
        expectScopes(snake, `print(${start}\nwhile`, [["while", "keyword.control"]]);
    }
});

test("assembly", () => {
    const source = `Var speed = Call speed%init @range(0, 1)
func add ; Add
{
    Param Add
again: jle %0, -2.5, again @12:3+4
    CallHost Game.Say, 1
    Mov _retval, "a;\\t"
}`;
    expectScopes(assembly, source, [
        ["Var", "storage.type"],
        ["speed%init", "entity.name.function"],
        ["@range", "storage.type.annotation"],
        ["add", "entity.name.function"],
        ["Add", "comment"],
        ["Add", "variable.other"],
        ["again", "entity.name.label"],
        ["jle", "keyword.control"],
        ["%0", "variable.other"],
        ["2.5", "constant.numeric"],
        ["@12:3+4", "constant.other"],
        ["Game.Say", "entity.name.function"],
        ["_retval", "variable.language"],
        ["a;", "string"],
    ]);
});

test("the reserved words are the lexer's", () => {
    const ofLexer = matchesIn(read(root, "src/snake/syntax/token.rs"), /"(\w+)" => Self::/g);
    const grammar = JSON.parse(read(extension, "syntaxes/snake.tmLanguage.json")) as {
        repository: { keywords: { patterns: { match: string }[] } };
    };
    const ofGrammar = grammar.repository.keywords.patterns.flatMap(({ match }) =>
        matchesIn(match, /[:|](\w+)/g),
    );
    assert.deepEqual(ofGrammar.sort(), ofLexer);
    for (const word of ofLexer) {
        assert.match(
            tokenize(snake, word).tokens[0].scope,
            /^(keyword|storage|constant\.language|variable\.language)/,
        );
    }
});

test("the instructions and directives are the assembler's", () => {
    const instructions = matchesIn(read(root, "src/snake/bytecode/opcode.rs"), /^ +(\w+) = \d+ ?\(/gm);
    const grammar = JSON.parse(read(extension, "syntaxes/snake-assembly.tmLanguage.json")) as {
        repository: { instructions: { begin: string } };
    };
    assert.deepEqual(
        /\(\?i:([\w|]+)\)/.exec(grammar.repository.instructions.begin)![1].split("|").sort(),
        instructions,
    );

    const parser = ["mod.rs", "declarations.rs"]
        .map((file) => read(root, "src/snake/assembly/parser", file))
        .join();
    const directives = matchesIn(parser, /(?:_word|eq_ignore_ascii_case)\("([A-Z]\w+)"\)/g);
    assert(directives.includes("SetPriority"));
    for (const word of [...instructions, ...directives]) {
        const line = word === "Extern" ? "Extern Var x" : `${word.toUpperCase()} x`;
        assert.match(tokenize(assembly, line).tokens[0].scope, /^(keyword|storage)/, word);
    }
});

test("in the project's own scripts, all but brackets has a scope and every string ends", () => {
    const files = fs.globSync("{bench,c_tests,examples,src,tests}/**/*.{snk,xss,sasm,xasm}", { cwd: root });
    assert(files.length > 100);
    for (const file of files) {
        const { tokens, isClosed } = tokenize(file.endsWith("asm") ? assembly : snake, read(root, file));
        const isBracket = (text: string): boolean => /^[\s\uFEFF()[\]{}（）]*$/.test(text);
        const strays = tokens.filter(
            ({ text, scope }) => scope.startsWith("invalid") || (!scope && !isBracket(text)),
        );
        assert.deepEqual({ file, strays, isClosed }, { file, strays: [], isClosed: true });
    }
});
