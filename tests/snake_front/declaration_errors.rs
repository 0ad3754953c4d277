//! The errors of classes, enums, modules, closures, `try` and types, in source and in assembly.

use crate::marked::Verdict::Error;
use crate::marked::check;
use crate::running::run_three_ways;

#[test]
fn classes_and_enums() {
    check(
        Error,
        "t.snk",
        "…",
        &[
            ("«class» {}", "a name must come before"),
            ("class A «{» func f() {}", "never closed"),
            ("class «int» {}", "built-in type"),
            ("class A : «A» {}", "its own base: A : A"),
            ("class Unit {} class A : «Unti» {}", "is not a class; did you mean `Unit`?"),
            ("class B {} class A : B«,» C {}", "at most one base"),
            ("class A { «const» X = 1; }", "outside the class"),
            ("class A { «class» B {} }", "outside any class"),
            ("class A { «x» = 1; }", "expected `var` or `func`"),
            ("class A { var x; func «x»() {} }", "already declared"),
            ("class B { var x; } class A : B { var «x»; }", "`B` already has the field `x`"),
            ("class B { var x; } class A : B { func «x»() {} }", "is a field of `B`"),
            ("class A { var x, y = «x»; }", "cannot use its object"),
            ("class A { func f() { «this» = 1; } }", "the method's object"),
            ("class A { func f() { «super.f()»; } }", "has no base"),
            ("class B {} class A : B { func init() { «super»(); } }", "`super.init()`"),
            ("class B { func init() {} } class A : B { func f() { «super.init(1)»; } }", "takes 0 arguments"),
            ("class A { func init(x) {} } var a = «A()»;", "`A` takes 1 argument"),
            ("class A {} func f() { «A» = 1; }", "`A` is a class"),
            ("enum E { A, «A» }", "already in this enum"),
            ("enum E { A = «\"x\"» }", "must be an int"),
            ("enum E { A = 9223372036854775807, «B» }", "no int follows"),
            ("enum E { Idle } var e = «E.Idel»;", "no member `Idel`; did you mean `Idle`?"),
            ("enum E { A } func f() { «E.A» = 1; }", "`E.A` is a member of an enum"),
        ],
    );
}

#[test]
fn modules() {
    check(
        Error,
        "t.snk",
        "…",
        &[
            ("import «units»;", "in quotes"),
            ("import \"units\" as«;»", "a name for the module"),
            ("import «\"gone\"»; class A : Unit {} var a: Unit = make();", "no such module"),
            ("import \"units\" as u; var a = «u.hael»();", "has no `hael`; did you mean `heal`?"),
            ("import \"units\" as u; var a = «u»;", "is a module"),
            ("import \"units\" as u; var a = «gold»;", "did you mean `u.gold`?"),
            ("import \"units\" as u; var a: «Creep»;", "did you mean `u.Creep`?"),
            ("import \"units\" as u; class A : «Creep» {}", "did you mean `u.Creep`?"),
            ("import \"units\"; import \"rival\"; var a = «heal»;", "both have a `heal`"),
            ("import \"units\"; import \"rival\"; var a: «Creep»;", "both have a `Creep`"),
            ("func f() { «import» \"units\"; }", "belongs at the top level"),
        ],
    );
}

#[test]
fn inside_functions() {
    check(
        Error,
        "t.snk",
        "func f(a) {\n…\n}",
        &[
            ("«class» A {}", "belongs at the top level"),
            ("try {} «a»++;", "expected `catch`"),
            ("«try» f(1);", "needs a block"),
            ("try {} catch {} «catch» (e) {}", "has only one"),
            ("a = func(x = 1, «y») {};", "needs a default"),
            ("a = func(...«x», y) {};", "only the last parameter"),
            ("a = x => «{»k: 1};", "put it in parentheses"),
            ("while (a) { a = func() { «break»; }; }", "inside a loop"),
            ("«print(...a)»;", "cannot pass it an array's items"),
            ("a(«...a», 1);", "only before the last argument"),
            ("a = \"\\(«)\"»;", "expected an expression"),
            ("a = \"\\(a «a»)\";", "expected `)` after the value"),
            ("a = \"\\(«a:zz»)\";", "in a format"),
            ("a = «1__0»;", "between two digits"),
            ("var b: «int»<int>;", "only `array`"),
            ("var s: string; «s++»;", "need a number"),
            ("for (var «k»: string, v in a) {}", "only the second"),
        ],
    );
}

#[test]
fn assembly() {
    check(
        Error,
        "t.sasm",
        "…\nFunc m\n{\nThis t\n}\nFunc plain\n{\n}",
        &[
            ("Class «A» : \"B\"\n{\n}", "the base \"B\" is not a class"),
            ("Class «A» : \"A\"\n{\n}", "in a circle"),
            ("Class «A» : \"units:Creep\"\n{\n}", "no `Import \"units\"`"),
            ("Class «A»\n{\n}\nEnum \"A\" {X = 1}", "also an enum"),
            ("Class A\n{\nVar x\nMethod «\"x\"» = m\n}", "already a member"),
            ("Class A\n{\nMethod «\"a b\"» = m\n}", "cannot be the name"),
            ("Class A\n{\nMethod \"x\" = «plain»\n}", "has a `This`"),
            ("Class A\n{\nVar «x» = [1]\n}", "must come from a `Call`"),
            ("Enum «\"int\"» {X = 1}", "cannot be the name"),
            ("Enum \"A\" {X = 1, «X» = 2}", "already a member"),
            ("Enum \"A\" {X = 1}\nEnum «\"A\"» {Y = 1}", "`A` is already declared$"),
            ("Extern Func «g» = \"units\".heal", "no `Import \"units\"`"),
            ("Module \"x\"\nModule «\"x\"»", "already a `Module \"x\"`"),
            ("Func f\n{\nVar a\nCheck a, «\"in t\"», \"x\"\n}", "a type, in quotes"),
            ("Func f\n{\nVar a\nNewClosure a, «plain»\n}", "has a `Capture`"),
            ("Func f\n{\nCall «m»\n}", "`CallMethod`"),
            ("Func f\n{\n«EndTry»\n}", "not in pairs"),
        ],
    );
}

#[test]
fn a_function_inside_another_may_stand_at_the_left_margin() {
    let outcome = run_three_ways("t.snk", "func _Main() {\nfunc two() { return 2; }\nprint(two());\n}");
    assert_eq!((outcome.output, outcome.error), (vec!["2".to_owned()], None));
}

/// The words that are keywords in some places, and those that only a hint knows.
const WORDS: &str = "class enum import as try catch is this super init any function new lambda not throw await \
    finally foreach struct static public export using from of and";

#[test]
fn every_new_word_is_still_a_name() {
    let programs = [
        "var W = 1; func _Main() { W += 1; W++; W = W - 1; if (W) { print(W); } }",
        "const W = 2; func _Main() { switch (2) { case W: print(W is int ? W : 0); } }",
        "func W(n) { return n; } func _Main() { W(1); if (W(1)) { print(W(2)); } }",
        "func f(W) { W[0] = W[0] + 1; return W; } func _Main() { for (var W in f([1])) print(W); }",
        "func _Main() { var W = {W: 1}; W.W++; W = W.W; print(W); }",
        "func _Main() { var f = W => W + 1; print(\"\\(f(1))\"); }",
        "class A { var W = 2; } func _Main() { print(A().W); }",
        "class A { W() { return 2; } } func _Main() { print(A().W()); }",
        "enum E { A = 1, W } func _Main() { print(E.W); }",
        "W(n) { return n; } func _Main() { print(W(2)); }",
    ];
    for word in WORDS.split(' ') {
        for program in programs {
            let source = program.replace('W', word);
            let outcome = run_three_ways("t.snk", &source);
            assert_eq!((outcome.output, outcome.error), (vec!["2".to_owned()], None), "{source}");
        }
    }
}
