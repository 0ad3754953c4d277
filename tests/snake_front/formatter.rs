//! The formatter: its style by example, and what holds for any program. `PLAIT_TEST_SEEDS=FROM..TO` tries other seeds.

use bumpalo::Bump;
use plait::snake::driver::{Input, compile};
use plait::snake::formatter::format;
use plait::snake::syntax::{Diagnostics, Dialect, TokenCursor, TokenKind, parse};

use crate::{all_scripts, engine, folder, model};

fn formatted(text: &str) -> String {
    format("a.snk", text).unwrap_or_else(|errors| panic!("{errors:#?}\n{text}"))
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(folder("formatter").join(name)).unwrap()
}

fn comments_of(text: &str) -> Vec<&str> {
    let arena = Bump::new();
    let tree = parse(text, false, &arena, &mut Diagnostics::new("", text));
    tree.comments.iter().map(|comment| comment.span.text(text).trim_end()).collect()
}

/// The whole program but for its positions, or else how many errors it has.
fn bytecode_of(text: &str) -> Result<String, usize> {
    let program = compile(&[Input::text("a.snk", text)], Some(&engine())).map_err(|errors| errors.len())?;
    let description = format!("{program:?}");
    let parts = description.split("Position {").enumerate();
    Ok(parts.map(|(index, part)| if index == 0 { part } else { part.split_once('}').unwrap().1 }).collect())
}

fn assert_formats_soundly(text: &str, about: &str) {
    let once = formatted(text);
    let twice = formatted(&once);
    if let Some((first, second)) = once.lines().zip(twice.lines()).find(|(first, second)| first != second) {
        panic!("{once}\n{about}: a second run makes this line\n{first}\ninto\n{second}");
    }
    assert_eq!(once, twice, "{about}");
    assert_eq!(comments_of(text), comments_of(&once), "{about}");
    assert!(bytecode_of(text) == bytecode_of(&once), "{about}: the bytecode differs\n{text}");
}

/// The tokens, with each string as one.
fn tokens_of(text: &str) -> Vec<&str> {
    let (arena, mut errors) = (Bump::new(), Diagnostics::new("", text));
    let mut cursor =
        TokenCursor::new(text, Dialect { assembly: false, ignore_case: false }, &arena, &mut errors);
    let mut tokens = Vec::new();
    let (mut first, mut open_strings) = (cursor.token.span, 0);
    while !cursor.at(TokenKind::End) {
        match cursor.advance().kind {
            TokenKind::StringStart(_) => open_strings += 1,
            TokenKind::StringEnd(_) => open_strings -= 1,
            _ => {}
        }
        if open_strings == 0 {
            tokens.push(cursor.span_from(first).text(text));
            first = cursor.token.span;
        }
    }
    tokens
}

/// The same program with other things between its tokens, and perhaps typed on a Chinese keyboard.
fn scrambled(text: &str, seed: u64) -> String {
    const FILLERS: [&str; 14] = [
        "\n",
        "\n\n\n",
        "\t",
        "\n      ",
        "\u{3000}",
        " // note\n",
        "    // padded 注释  \n",
        "\n// above\n",
        "\n\n          // apart\n\n",
        " /* inside */ ",
        " /* a long remark, which pushes whatever follows it towards the end of the line */ ",
        " /* last */\n",
        "\n/* first */ ",
        " /* two\n   lines */ ",
    ];
    let mut random = fastrand::Rng::with_seed(seed);
    let rarity = [1, 3, 10, 40, 1000][random.usize(..5)];
    // A few kinds at a time, so that lines also get long.
    let fillers = random.choose_multiple(FILLERS, 3);
    let is_chinese = random.u32(..4) == 0;

    let mut scrambled = String::new();
    for token in tokens_of(text).into_iter().chain([""]) {
        while random.u32(..=rarity) == 0 {
            scrambled += fillers[random.usize(..fillers.len())];
        }
        scrambled += match token {
            "(" if is_chinese => "（",
            ")" if is_chinese => "）",
            "," if is_chinese => "，",
            ";" if is_chinese => "；",
            ":" if is_chinese => "：",
            _ => token,
        };
        scrambled.push(' ');
    }
    scrambled
}

fn seeds(usual: std::ops::Range<u64>) -> std::ops::Range<u64> {
    std::env::var("PLAIT_TEST_SEEDS").map_or(usual, |range| {
        let (from, to) = range.split_once("..").expect("PLAIT_TEST_SEEDS is FROM..TO");
        from.parse().unwrap()..to.parse().unwrap()
    })
}

#[test]
fn the_style() {
    let tidy = fixture("tidy.snk");
    assert_eq!(formatted(&fixture("untidy.snk")), tidy);
    assert_eq!(formatted(&tidy), tidy);
    assert!(bytecode_of(&tidy).is_ok());
}

#[test]
fn an_engines_attributes() {
    assert_eq!(
        formatted("@Tags( [1,- 2] , {a:Key . Space} )var a;"),
        "@Tags([1, -2], {a: Key.Space}) var a;\n"
    );
}

#[test]
fn generated_programs_keep_their_comments_and_bytecode() {
    for seed in seeds(0..40) {
        let (program, _) = model::program(seed);
        assert!(bytecode_of(&program).is_ok());
        assert_formats_soundly(&scrambled(&program, seed), &format!("seed {seed}"));
    }
}

#[test]
fn written_programs_do_too() {
    let mut scripts = all_scripts();
    scripts.retain(|(name, text)| name.ends_with(".snk") && format(name, text).is_ok());
    assert!(scripts.len() > 20);
    let untidy = fixture("untidy.snk");
    for seed in seeds(0..100) {
        let (name, text) = &scripts[seed as usize % scripts.len()];
        assert_formats_soundly(text, name);
        assert_formats_soundly(&scrambled(text, seed), &format!("{name} with seed {seed}"));
        assert_formats_soundly(&scrambled(&untidy, seed), &format!("untidy.snk with seed {seed}"));
    }
}

#[test]
fn files_keep_their_marks_and_line_ends() {
    assert_eq!(
        formatted("\u{feff}#!/usr/bin/env plait\r\nvar a=1;var b;"),
        "\u{feff}#!/usr/bin/env plait\r\nvar a = 1;\r\nvar b;\r\n"
    );
    assert_eq!(
        formatted("var a=\"\"\"\r\n  x\r\n  \"\"\";\r\n\u{1a}"),
        "var a = \"\"\"\r\n  x\r\n  \"\"\";\r\n\u{1a}"
    );
    assert_eq!(formatted("// one\rvar a=1;"), "// one\rvar a = 1;\r");
    assert_eq!(formatted(" \n\n"), "");
    assert_eq!(formatted("\n\n// only this"), "// only this\n");
    assert_eq!(format("old.xss", "FUNC f(){RETURN 1;}").unwrap(), "FUNC f() { RETURN 1; }\n");
}

#[test]
fn syntax_errors_are_refused() {
    let errors = format("a.snk", "var a = 1;\nvar b = ;\nvar c = \"open").unwrap_err();
    assert_eq!(errors[0].to_string(), "a.snk:2:9: expected an expression, found `;`");
    assert_eq!(errors[1].underline.line, 3);
    assert!(format("a.sasm", "").is_err());
}

#[test]
fn the_deepest_programs_are_formatted() {
    let chain = format!("var a = 1{};", " + 1".repeat(9000));
    let members = format!("func f(a) {{ return a{}; }}", ".b()".repeat(4000));
    let nest = format!(
        "func f(a) {{ {} a = {}1{}; {} }}",
        "{".repeat(400),
        "[".repeat(400),
        "]".repeat(400),
        "}".repeat(400)
    );
    for text in [chain, members, nest] {
        let once = formatted(&text);
        assert_eq!(tokens_of(&once), tokens_of(&text));
        assert!(formatted(&once) == once);
    }
}
