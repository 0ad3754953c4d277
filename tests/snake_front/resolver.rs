//! The resolver's tables. In each text, `‸` marks an editor's caret.

use bumpalo::Bump;
use plait::snake::bytecode::Builtin;
use plait::snake::driver::{Analysis, analyze};
use plait::snake::linker::ExternalFunction;
use plait::snake::resolver::{DefinitionKind, Meaning};

use crate::engine;

/// Gives `inspect` the analysis of the text without its caret, that text, and the caret's offset.
fn with_analysis<T>(file: &str, marked: &str, inspect: impl FnOnce(&Analysis, &str, u32) -> T) -> T {
    let caret = marked.find('‸').unwrap_or(0) as u32;
    let text = marked.replace('‸', "");
    let engine = engine();
    let arena = Bump::new();

    let analysis = analyze(file, &text, Some(&engine), &arena).unwrap();
    inspect(&analysis, &text, caret)
}

/// The kind and the line of the definition of the name at the caret.
fn definition_at(file: &str, marked: &str) -> Option<(DefinitionKind, u32)> {
    with_analysis(file, marked, |analysis, _, caret| {
        let name_use = analysis.resolution.use_at(caret).unwrap();
        let definition = analysis.resolution.definition_of(name_use.meaning)?;
        Some((definition.kind, analysis.lines.line_of(definition.name.span.start)))
    })
}

fn visible_at(marked: &str) -> String {
    with_analysis("t.snk", marked, |analysis, _, caret| {
        let names: Vec<_> =
            analysis.resolution.visible_at(caret).map(|definition| definition.name.text).collect();
        names.join(" ")
    })
}

#[test]
fn a_use_leads_to_the_innermost_definition() {
    use DefinitionKind::{Constant, Function, Parameter, Variable};

    for (marked, expected) in [
        ("func f() { ‸g(); }\nfunc g() {}", Some((Function, 2))),
        ("const A = 1;\nconst B = 1;\nvar c = [‸B];", Some((Constant, 2))),
        ("var n;\nfunc f(n) {\n{ var n; }\nreturn ‸n; }", Some((Parameter, 2))),
        ("func f(n) {\n{ var n = ‸n; } }", Some((Parameter, 1))),
        ("func f(n) {\nfor (var n in n) ‸n++; }", Some((Variable, 2))),
        ("func f() {\nconst 生命 = 1;\nreturn 生‸命.x; }", Some((Constant, 2))),
        ("func f() { if (1) var n;\n‸n++; }", None),
    ] {
        assert_eq!(definition_at("t.snk", marked), expected, "{marked}");
    }
    assert_eq!(definition_at("t.xss", "var Count;\nfunc f() { ‸COUNT++; }"), Some((Variable, 1)));
}

#[test]
fn uses_cover_the_engines_names_whole_and_tell_writes_from_reads() {
    with_analysis("t.snk", "func f(a) { a = Game.Add(len(a), Key.Space.x); }", |analysis, text, _| {
        let uses = &analysis.resolution.uses;
        let found: Vec<_> =
            uses.iter().map(|name_use| (name_use.span.text(text), name_use.is_assigned)).collect();
        assert_eq!(
            found,
            [("a", true), ("Game.Add", false), ("len", false), ("a", false), ("Key.Space", false)]
        );

        assert!(matches!(uses[1].meaning, Meaning::External(ExternalFunction::Host(_))));
        assert_eq!(uses[2].meaning, Meaning::External(ExternalFunction::Builtin(Builtin::Len)));
        assert!(matches!(uses[4].meaning, Meaning::HostConstant(_)));
    });
}

#[test]
fn scopes_say_what_is_visible() {
    assert_eq!(visible_at("var g; func f(a) { var b; { var c; } ‸ var d; } func h(e) {}"), "f h g a b");
    assert_eq!(visible_at("func f() { for (var i = 0; ; ) { ‸ } }"), "f i");
    assert_eq!(visible_at("func f(a) { for (var v in ‸a) {} }"), "f a");
}

#[test]
fn names_in_broken_code_are_resolved() {
    assert_eq!(definition_at("t.snk", "func f(p) {\n‸p. }"), Some((DefinitionKind::Parameter, 1)));
    assert_eq!(definition_at("t.snk", "func f() {\nvar a;\nf(‸a, "), Some((DefinitionKind::Variable, 2)));
    assert_eq!(visible_at("func f() { for (var i = 0; i <‸ ) {} }"), "f i");
}

#[test]
fn the_resolver_reports_name_errors_but_not_inside_broken_code() {
    let text = "const K = 1;\nfunc f() {\nmissing();\nK = 2;\nunfinished(other, ;\n}";
    with_analysis("t.snk", text, |analysis, _, _| {
        let errors: Vec<_> = analysis.errors.iter().map(ToString::to_string).collect();
        let expected = [
            "t.snk:3:1: undeclared name `missing`",
            "t.snk:4:1: `K` is a constant (`const`), and cannot be assigned to",
            "t.snk:5:19: expected an expression, found `;`",
        ];
        assert_eq!(errors, expected);
    });
}

#[test]
fn a_refused_assignment_is_still_a_use_of_the_constant() {
    assert_eq!(
        definition_at("t.snk", "const K = 1;\nfunc f() { ‸K++; }"),
        Some((DefinitionKind::Constant, 1))
    );
}
