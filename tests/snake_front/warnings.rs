//! The warnings of `plait check`, none of which a load gives.

use crate::marked::Verdict::Warning;
use crate::marked::{check, check_silent};

const IN_FUNCTION: &str = "var hp = 1;\nfunc f(a) {\n…\n}";

#[test]
fn statements() {
    check(
        Warning,
        "t.snk",
        IN_FUNCTION,
        &[
            ("if («hp = 0») print(1);", "this condition assigns"),
            ("while («a = a.next») {}", "this condition assigns"),
            ("«hp == 0»;", "this statement has no effect; to assign, use `=`"),
            ("«a.update»;", "a call needs `()`"),
            ("«hp + 1»;", "no effect"),
            ("«a() + 1»;", "is not used"),
            ("for (var i = 0; i < 3; «i + 1») {}", "no effect"),
            ("«clamp(hp, 0, 1)»;", "`clamp` only gives a result"),
            ("var s = \"a\"; «s.upper()»;", "`upper` only gives a result"),
            ("return; «a»(1); a(2);", "never reached"),
            ("if (a) return; else error(1); «hp»++;", "never reached"),
            ("while (true) { wait(); } «hp»++;", "never reached"),
            ("for (var _x in a) { continue; «hp»++; }", "never reached"),
            ("hp = «random(0.0, 1.0)»;", "`random_float(low, high)`"),
            ("print(«\"HP \" + hp»);", "to join text, use `$`"),
            ("print(«\"HP ${hp}\"»);", "write `\\(hp)`"),
            ("«self».hp = 1;", "`self` is the entity"),
            ("[1].«append»(2);", "an array has no method `append`; did you mean `push`?"),
            ("print([1].«length»);", "did you mean `len()`?"),
            ("print(\"a\".«length»());", "did you mean `len`?"),
            ("[1].«push»();", "with these arguments; it is push(array, value)"),
            ("print(vec2(1, 2).«magnitude»);", "did you mean `length()`?"),
        ],
    );
    check_silent(
        IN_FUNCTION,
        &[
            "while ((a = a.next)) {} if (hp -= 1) {}",
            "a && f(1); a?.update(); a ? hp++ : hp--; a.trim(); pop(a);",
            "try { a.x; } catch (e) {}",
            "switch (a) { case 1: return; break; case 2: hp++; } hp++;",
            "while (true) { if (a) break; } do { continue; } while (a); hp++;",
            "try { return a(); } catch {} hp++;",
            "hp = random(0, 1) + random(a, 2) + \"1\"; print(\"$ {a} ${}\");",
        ],
    );
}

#[test]
fn unused_names() {
    check(
        Warning,
        "t.snk",
        "…",
        &[
            ("func f() { var «n» = 1; }", "`n` is never read; if that is meant, call it `_n`"),
            ("func f() { var «n» = 1; n++; n += 2; }", "never read"),
            ("func f(m) { for (var «key», item in m) print(item); }", "never read"),
            ("func f(m) { var [«a», b] = m; return b; }", "never read"),
            ("func f() { func «g»() {} }", "never read"),
            ("func f(«n») {} func g() { f(1); }", "the parameter `n`"),
            ("var «_n»;", "`_n` is private, and is never used"),
            ("func «_f»() {}", "never used"),
            ("class «_A» {}", "never used"),
            ("import «\"units\"»;", "nothing of \"units\" is used"),
            ("import «\"units\"» as u;", "nothing of"),
        ],
    );
    check_silent(
        "…",
        &[
            "var speed; const MAX = 1; class A { var _x; func m(unused) {} } func Hit(amount) {}",
            "func _Main() { OnUpdate(0); } func OnUpdate(dt) {}",
            "func f(_n) { var _m; } func g() { f(1); }",
            "func heard(who) {} func g() { heard(1); subscribe(\"E\", heard); return [1].map(x => 0); }",
            "func f(a) { var i = 0; var n = 0; return [a[i++], () => n]; }",
            "func _poke() {} func f() { send(self, \"_poke\"); }",
            "const _A = 1; const B = _A + 1; const _C = 2; enum E { X = _C } enum _F { Y } var f = _F.Y;",
            "class _A {} class B : _A {} class _C {} var items: array<_C>;",
            "import \"units\" as u; var creep: u.Creep;",
            "import \"units\"; const MOOD = Mood.Calm;",
            "import \"units\" as _u;",
        ],
    );
}

#[test]
fn near_misses_of_callbacks() {
    check(
        Warning,
        "t.snk",
        "…",
        &[
            ("func «onUpdate»(dt) {}", "Plait does not call `onUpdate`; did you mean `OnUpdate`?"),
            ("func «on_create»() {}", "`OnCreate`"),
            ("func «OnDestory»() {}", "`OnDestroy`"),
            ("func «main»() {}", "`_Main`"),
            ("func «_main»() {}", "`_Main`"),
            ("class A { func «constructor»() {} }", "did you mean `init`?"),
        ],
    );
    check_silent(
        "…",
        &[
            "func update(dt) {} func gain() {} func OnCollide(other) {}",
            "func onUpdate() {} func OnUpdate(dt) {}",
            "func main() {} var entry = main;",
        ],
    );
}

/// The exit code and the standard error of the command, in a folder of these files.
#[cfg(feature = "cli")]
fn plait(files: &[(&str, &str)], arguments: &str) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_plait"));
    let output = command.args(arguments.split(' ')).current_dir(&folder).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
#[cfg(feature = "cli")]
fn only_check_warns_and_only_a_flag_makes_that_fail() {
    let files = [("a.snk", "var hp;\nfunc _Main() { if (hp = 0) hp++; }"), ("clean.snk", "func _Main() {}")];
    let (code, errors) = plait(&files, "check a.snk");
    assert_eq!(code, 0);
    assert!(errors.starts_with("warning: a.snk:2:20: this condition assigns"), "{errors}");
    assert!(
        errors.contains("2 | func _Main() { if (hp = 0) hp++; }\n  |                    ^^^^^^"),
        "{errors}"
    );

    assert_eq!(plait(&files, "check a.snk --deny-warnings").0, 1);
    for quiet in ["check clean.snk --deny-warnings", "run a.snk", "compile a.snk"] {
        assert_eq!(plait(&files, quiet), (0, String::new()), "{quiet}");
    }
}

#[test]
#[cfg(feature = "cli")]
fn check_sees_all_the_files_that_it_is_given() {
    let linked = [("a.snk", "func _helper() { 1; }"), ("b.snk", "func _Main() { _helper(); }")];
    let (code, errors) = plait(&linked, "check a.snk b.snk");
    assert_eq!((code, errors.matches("warning:").count()), (0, 1), "{errors}");

    let inherited = [
        ("unit.snk", "class Unit { var speed; func top() { return this.speeds; } }"),
        ("creep.snk", "import \"unit\"; class Creep : Unit { var speeds; }"),
    ];
    assert_eq!(plait(&inherited, "check . --deny-warnings"), (0, String::new()));
}
