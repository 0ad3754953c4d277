//! Input at each limit compiles, input past it is refused, and neither needs more than a small thread's stack.

use plait::snake::driver::MAX_FILE_BYTES;
use plait::snake::syntax::MAX_ERRORS;

use crate::{build, errors_of};

const SMALL_STACK_BYTES: usize = 256 << 10;

fn on_small_stack(test: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(SMALL_STACK_BYTES);
        let thread = builder.spawn_scoped(scope, test).unwrap();
        thread.join().unwrap();
    });
}

/// `source` makes a program of the given size.
fn check(at_limit: usize, past_limit: usize, message: &str, source: impl Fn(usize) -> String + Sync) {
    on_small_stack(|| {
        build(&[("t.snk", &source(at_limit))]);
        let errors = errors_of(&[("t.snk", &source(past_limit))]);
        assert!(matches!(&errors[..], [only] if only.contains(message)), "{errors:?} for {}", source(2));
    });
}

fn numbered(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

#[test]
fn nesting() {
    for (open, close) in [
        ("(", ")"),
        ("[", "]"),
        ("{k: ", "}"),
        ("f(", ")"),
        ("a[", "]"),
        ("!", ""),
        ("a = ", ""),
        ("a ^ ", ""),
        ("a ? a : ", ""),
    ] {
        check(990, 100_000, "nested too deeply", |depth| {
            let nested = format!("{}a{}", open.repeat(depth), close.repeat(depth));
            format!("var a; var b = {nested}; func f(a) {{ return {nested}; }}")
        });
    }
    for (open, close) in
        [("{", "}"), ("if (a) ", ""), ("for (var a in a) ", ""), ("switch (a) { case 1: ", "}")]
    {
        check(990, 100_000, "nested too deeply", |depth| {
            format!("func f(a) {{ {}a++;{} }}", open.repeat(depth), close.repeat(depth))
        });
    }
    let errors = errors_of(&[("t.sasm", &format!("Var a = {}", "[".repeat(100_000)))]);
    assert!(errors[0].contains("nested too deeply"));
}

#[test]
fn nesting_of_closures_strings_and_types() {
    // A block and the `return` in it are a level each.
    for (open, close, deepest) in
        [("x => ", "", 990), ("func() { return ", "; }", 490), ("\"\\(", ")\"", 990)]
    {
        check(deepest, 100_000, "nested too deeply", |depth| {
            format!("func f(a) {{ return {}a{}; }}", open.repeat(depth), close.repeat(depth))
        });
    }
    for (open, close, deepest) in [("try { ", " } catch {}", 990), ("func g() { ", " }", 990)] {
        check(deepest, 100_000, "nested too deeply", |depth| {
            format!("func f(a) {{ {}a++;{} }}", open.repeat(depth), close.repeat(depth))
        });
    }
    check(15, 100_000, "nested too deeply", |depth| {
        format!("var a: {}int{};", "array<".repeat(depth), ">".repeat(depth))
    });
}

#[test]
fn classes_and_captures() {
    let names = |count| numbered(count, ", ", |index| format!("v{index}"));
    check(1_000, 1_001, "at most 1000 fields", |count| format!("class A {{ var {}; }}", names(count)));
    check(64, 65, "at most 64 classes", |count| {
        format!(
            "class C0 {{}} {}",
            numbered(count - 1, " ", |index| format!("class C{} : C{index} {{}}", index + 1))
        )
    });
    check(255, 256, "at most 255 variables", |count| {
        format!("func f() {{ var {0}; return () => [{0}]; }}", names(count))
    });
}

#[test]
fn chains() {
    for link in [" + a", " && a", " == a", ".next", " ?? a", "[0]", "()"] {
        check(9_990, 100_000, "too long", |length| format!("func f(a) {{ a = a{}; }}", link.repeat(length)));
    }
    check(9_990, 100_000, "too long", |length| format!("const A = 1{};", " + 1".repeat(length)));
}

#[test]
fn counts() {
    let names = |count| numbered(count, ", ", |index| format!("v{index}"));
    check(255, 256, "at most 255 parameters", |count| format!("func f({}) {{}}", names(count)));
    check(255, 256, "at most 255 arguments", |count| {
        format!("func f() {{ print({}); }}", "1,".repeat(count))
    });
    check(10_000, 10_001, "at most 10000 variables", |count| format!("func f() {{ var {}; }}", names(count)));
    check(65_535, 65_536, "at most 65535 top-level", |count| format!("var {};", names(count)));
    check(255, 256, "at most 255 characters", |length| format!("var {} = random();", "蛇".repeat(length)));
}

#[test]
fn flat_things_have_no_limit() {
    let branches = numbered(5_000, " else ", |index| format!("if (a == {index}) {{ var b = {index}; }}"));
    let cases = numbered(5_000, " ", |index| format!("case {index}: a++;"));
    let entries = numbered(5_000, ", ", |index| format!("k{index}: a"));
    let source = format!(
        "func f(a) {{ {branches} switch (a) {{ {cases} }} a = [{}]; a = {{{entries}}}; }}",
        "a,".repeat(5_000)
    );
    on_small_stack(|| assert_eq!(build(&[("t.snk", &source)]).functions[0].locals.len(), 3));
}

#[test]
fn a_string_that_doubles_is_not_built_at_compile_time() {
    let doubling = numbered(60, " ", |index| format!("const S{} = S{index} $ S{index};", index + 1));
    assert!(build(&[("t.snk", &format!("const S0 = \"x\"; {doubling}"))]).globals.len() > 40);
}

#[test]
fn errors_stop_at_a_hundred() {
    for line in ["oops();\n", "a = ;\n", "`\n"] {
        assert_eq!(
            errors_of(&[("t.snk", &format!("func f(a) {{\n{}}}", line.repeat(50_000)))]).len(),
            MAX_ERRORS
        );
    }
}

#[test]
fn too_many_errors_keep_the_first_whichever_pass_finds_them() {
    let source = format!("func f() {{\n{}}}", "oops();\nbreak;\n".repeat(MAX_ERRORS));
    let errors = errors_of(&[("t.snk", &source)]);

    assert_eq!(errors.len(), MAX_ERRORS);
    assert_eq!(errors.iter().filter(|error| error.contains("`break`")).count(), MAX_ERRORS / 2);
}

#[test]
fn file_size() {
    let errors = errors_of(&[("t.snk", &" ".repeat(MAX_FILE_BYTES + 1))]);
    assert_eq!(errors, ["t.snk: the file is too large: the limit is 64 MiB"]);
}
