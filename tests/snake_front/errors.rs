//! Compile errors. In each case `«` and `»` surround what the one error must point at.

use plait::snake::driver::{Input, compile};
use plait::snake::syntax::Underline;

use crate::{engine, errors_of};

/// Each case is code to put at the template's `…`, and a part of the message.
fn check(file: &str, template: &str, cases: &[(&str, &str)]) {
    let mut failures = Vec::new();
    for (marked, message) in cases {
        let marked = template.replace('…', marked);
        let (before, rest) = marked.split_once('«').unwrap();
        let underline = Underline {
            line: before.split('\n').count() as u32,
            column: before.rsplit('\n').next().unwrap().chars().count() as u32 + 1,
            length: rest.split_once('»').unwrap().0.chars().count() as u32,
        };

        let text = marked.replace(['«', '»'], "");
        let errors = compile(&[Input::text(file, &text)], Some(&engine())).err().unwrap_or_default();
        if !matches!(&errors[..], [only] if only.underline == underline && only.message.contains(message)) {
            failures.push(format!("{marked}\nwanted {message:?}, got {errors:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

const IN_FUNCTION: &str =
    "var health; const MAX = 3; const UP = vec3(0, 1, 0);\nfunc f(a) {\n…\n}\nfunc g() { f(1); }";

#[test]
fn words() {
    check(
        "t.snk",
        IN_FUNCTION,
        &[
            ("print(«\"open);»", "string is not closed"),
            ("a = \"C:«\\d»ata\";", "unknown escape `\\d`"),
            ("a = \"«\\x4»\";", "two hexadecimal digits"),
            ("a = \"«\\u{d800}»\";", "`\\u` needs"),
            ("a = «'x'»;", "double quotes"),
            ("a = «“你好”»;", "double quotes"),
            ("a «＝» 1;", "did you mean `=`?"),
            ("a = «1.5f»;", "no suffix"),
            ("a = «0x»;", "hexadecimal digits"),
            ("a = «9223372036854775808»;", "too large for an int"),
            ("a = «1e999»;", "too large for a float"),
        ],
    );
    check("t.snk", "…", &[("var a; «/*» open", "never closed")]);
}

#[test]
fn syntax() {
    check(
        "t.snk",
        IN_FUNCTION,
        &[
            ("a = 1« »\na = 2;", "expected `;`"),
            ("a = (1 + 2«;»", "expected `)`, found `;`"),
            ("print(1 «2»);", "expected `,` or `)`"),
            ("var b = «*»;\nb++;", "expected an expression"),
            ("var «if» = 1;", "found the keyword `if`"),
            ("const b«;»", "the constant's value"),
            ("if «a» { a = 1; } else { a = 2; }", "expected `(`"),
            ("«else» a = 1;", "no `if`"),
            ("«retrun» a;", "did you mean `return`?"),
            ("«whlie» (a) { a--; }", "did you mean `while`?"),
            ("for («v» in a) {}", "needs `var`"),
            ("a = {x: 1, «x»: 2};", "given twice"),
            ("a = {x «=» 1};", "expected `:`"),
            ("switch (a) { «a»++; }", "`case` or `default`"),
            ("«@»entity var b;", "top-level"),
        ],
    );
    check(
        "t.snk",
        "…",
        &[
            ("func f() «{»\n  if (1) { g(); }\nfunc g() {}", "never closed"),
            ("func f() {}\n«}»", "closes nothing"),
            ("«print»(1);", "inside a function"),
            ("«function» f() {}\nfunc g() { f(); }", "did you mean `func`?"),
            ("func f(a «b») {}\nfunc g() { f(1, 2); }", "expected `,` or `)`"),
            ("@«rnage»(0, 1) var a;", "did you mean `range`?"),
            ("@range(«2, 1») var a;", "low end"),
            ("@entity «func» f() {}", "`var` after an annotation"),
        ],
    );
}

#[test]
fn names() {
    check(
        "t.snk",
        IN_FUNCTION,
        &[
            ("«helth» -= 1;", "undeclared name `helth`; did you mean `health`?"),
            ("var 生命值; print(\"你好\", «生命直»);", "did you mean `生命值`?"),
            ("«Print»(1);", "did you mean `print`?"),
            ("«Game.Ad»(1, 2);", "the engine declares no `Game.Ad`; did you mean `Game.Add`?"),
            ("«Gmae».Add(1, 2);", "did you mean `Game`?"),
            ("a = «Key.Spcae»;", "did you mean `Key.Space`?"),
            ("a = «nil»;", "did you mean `null`?"),
            ("{ var b; } «b»++;", "block that has ended"),
            ("var speed; var sped = «sped»;", "did you mean `speed`?"),
            ("var «a»;", "already declared, on line 2"),
            ("«MAX» = 1;", "is a constant"),
            ("const b = a; «b»++;", "is a constant"),
            ("«UP».y = 2;", "is a constant"),
            ("const v = vec2(a, a); «v».x = 2;", "is a constant"),
            ("«g» = 1;", "is a function"),
            ("«len» = 1;", "is a built-in"),
            ("«Key.Space» = 1;", "constant of the engine"),
            ("«a + 1» = 2;", "can be assigned to"),
            ("a = «send»;", "cannot be a value"),
            ("«MAX»();", "not a function"),
        ],
    );
    check(
        "t.snk",
        "…",
        &[
            ("func f() {}\nfunc «f»() {}", "already declared, on line 1"),
            ("var «_RetVal»;", "reserved"),
            ("var a = «b», b = random();", "used before it has its value"),
            ("host Missing();\nfunc f() { «Missing»(); }", "undeclared name"),
        ],
    );
}

#[test]
fn calls_and_statements() {
    check(
        "t.snk",
        IN_FUNCTION,
        &[
            ("«f(1, 2)»;", "`f` takes 1 argument but is given 2"),
            ("«push(a)»;", "takes 2 arguments but is given 1: push(array, value)"),
            ("«random(1)»;", "takes 0 or 2 arguments"),
            ("«Spawn()»;", "takes 1 or 2 arguments but is given 0: Spawn(string kind, int count = 1)"),
            ("«send»(\n1);", "at least 2 arguments"),
            ("«break»;", "inside a loop"),
            ("switch (a) { case 1: «continue»; }", "inside a loop"),
            ("switch (a) { case 3: «case» MAX: }", "already has this `case`"),
            ("switch (a) { default: «default»: }", "already has a `default`"),
            ("switch (a) { case «a + 1»: }", "must be a constant"),
            ("var b[«-1»];", "length"),
        ],
    );
}

#[test]
fn assembly() {
    check(
        "t.sasm",
        "Const K = [1]\nFunc f\n{\nVar count\nagain:\n…\n}",
        &[
            ("Jmp «agian»", "no label `agian`; did you mean `again`?"),
            ("«again»:", "already in this function"),
            ("«Mvo» count, 1", "did you mean `Mov`?"),
            ("«Add count»", "takes 2 operands but is given 1"),
            ("Mov count «1»", "expected `,`"),
            ("Mov «1», count", "a variable to write to"),
            ("Inc «K»", "found a constant"),
            ("Push «Count»", "did you mean `count`?"),
            ("Push «count.a.b»", "one member"),
            ("Var «count»", "already declared"),
            ("Call «print»", "`CallHost`"),
            ("CallHost «f»", "`Call`"),
            ("CallHost «Game.Add», 3", "takes 2 arguments"),
            ("CallHost print, «-1»", "a count"),
            ("Ret «@»3", "needs a `File`"),
        ],
    );
    check(
        "t.sasm",
        "…",
        &[
            ("SetStackSize «0»", "from 1 to"),
            ("SetPriority «Top»", "`Low`, `Med` or `High`"),
            ("SetPriority 1\n«SetPriority» 2", "already set"),
            ("«Push» 1", "inside a function"),
            ("Func f\n«{»\nRet\n", "never closed"),
            ("Var a = Call «f»", "undeclared function"),
        ],
    );
}

#[test]
fn one_run_reports_every_error_in_order() {
    let source = "func f() {\n  a = 1;\n  var b = ;\n  print(b)\n  f(b);\n}\nvar c = d;\n";
    let lines: Vec<_> = errors_of(&[("t.snk", source)]).iter().map(|error| error[..8].to_owned()).collect();
    assert_eq!(lines, ["t.snk:2:", "t.snk:3:", "t.snk:4:", "t.snk:5:", "t.snk:7:"]);
}

#[test]
fn line_ends_a_bom_and_a_shebang_change_no_position() {
    let clean = errors_of(&[("t.snk", "\nfunc f() {\n  oops();\n}")]);
    assert_eq!(
        errors_of(&[("t.snk", "\u{feff}#!/usr/bin/env plait\r\nfunc f() {\r\n  oops();\r\n}\r\n")]),
        clean
    );
}
