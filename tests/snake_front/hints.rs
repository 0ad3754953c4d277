//! Suggestions for misspelt names, and hints for the habits of other languages.

use crate::marked::Verdict::Error;
use crate::marked::check;
use crate::running::run_three_ways;

const IN_FUNCTION: &str = "class Creep {} var hp;\nfunc f(a) {\n…\n}";

#[test]
fn names() {
    check(
        Error,
        "t.snk",
        IN_FUNCTION,
        &[
            ("«pot»(a);", "`pot`$"),
            ("«mp» = 1;", "`mp`$"),
            ("«b» = 1;", "`b`$"),
            ("a = «Motion.Tree»;", "did you mean `Motion.Free`?"),
            ("«Game.And»(1, 2);", "`Game.And`$"),
            ("«pwo»(a, 2);", "did you mean `pow`?"),
            ("«sqr»(a);", "did you mean `sqrt`?"),
            ("«HP» = 1;", "did you mean `hp`?"),
            ("«startsWith»(a, a);", "did you mean `starts_with`?"),
            ("«ln»(a);", "did you mean `log`?"),
            ("«tanh»(a);", "no hyperbolic"),
            ("«strlen»(a);", "did you mean `len`?"),
            ("«println»(a);", "did you mean `print`?"),
            ("«Math».abs(a);", "need nothing before them"),
            ("«this».hp = 1;", "only in the methods"),
            ("var b: «list»<int>;", "did you mean `array`?"),
        ],
    );
    check(
        Error,
        "t.snk",
        "class A { var health; func m() { … } }",
        &[
            ("«health» = 1;", "did you mean `this.health`?"),
            ("«helth» = 1;", "did you mean `this.health`?"),
            ("«m»();", "did you mean `this.m`?"),
            ("«self».health = 1;", "did you mean `this.health`?"),
            ("«base».m();", "did you mean `super`?"),
        ],
    );
}

#[test]
fn syntax_of_other_languages() {
    check(
        Error,
        "t.snk",
        IN_FUNCTION,
        &[
            ("«let» b = 1;", "did you mean `var`?"),
            ("if (a) {} «elif» (a) {}", "did you mean `else if`?"),
            ("«function» g() {}", "did you mean `func`?"),
            ("a = «function»(x) { return x; };", "did you mean `func`?"),
            ("var b = «new» Creep();", "there is no `new`"),
            ("var b = «lambda» x: x;", "`x => x + 1`"),
            ("a = x -«>» x;", "`x => x + 1`"),
            ("«throw» \"x\";", "`error(value)`"),
            ("if («not» a) {}", "`!`"),
            ("if (a «and» a) {}", "`&&`"),
            ("if (a ==«=» 1) {}", "`==`"),
            ("if (a «is» null) {}", "compared with `==`"),
            ("a = a *«*» 2;", "`a ^ b`"),
            ("a ??«=» 2;", "`a = a ?? b`"),
            ("a = «$»\"x\";", "\\(hp)"),
            ("a = f«\"x\"»;", "\\(hp)"),
            ("a = [«.»..a];", "`...` goes only"),
            ("f(a«:» 1);", "arguments have no names"),
            ("Creep «c» = a;", "a type follows its name"),
            ("var b: int«[»];", "`array<int>`"),
            ("var b: map<string«,» int>;", "a map's type is `map`"),
            ("var b: «func»;", "is `function`"),
            ("«foreach» (var x in a) {}", "did you mean `for`?"),
            ("for (var x «of» a) {}", "`for (var item in items)`"),
            ("for (var x «:» a) {}", "`for (var item in items)`"),
            ("try {} catch (Error «e») {}", "names no type"),
            ("try {} catch {} «finally» {}", "there is no `finally`"),
        ],
    );
    check(
        Error,
        "t.snk",
        "…",
        &[
            ("func f()«:» int { return 1; }", "follows `->`"),
            ("func f() -> «void» {}", "needs no `->`"),
            ("func f(int «a») {}", "a type follows its name"),
            ("class A «extends» B {} class B {}", "follows a `:`"),
            ("«struct» A { var x; }", "did you mean `class`?"),
            ("«enmu» A { X }", "did you mean `enum`?"),
            ("«export» func f() {}", "there is no `export`"),
            ("class A { «static» func f() {} }", "there is no `static`"),
            ("class A { «int» x; }", "did you mean `var`?"),
            ("«using» Engine;", "`import \"lib/util\";`"),
        ],
    );
}

#[test]
fn members_at_run_time() {
    for (expression, end) in [
        ("a.append(1)", "of an array; did you mean 'push'?"),
        ("a.length", "of an array; did you mean 'len()'?"),
        ("a.length()", "not an array; did you mean 'len'?"),
        ("a.lenght()", "of an array; did you mean 'len'?"),
        ("a.count()", "of an array; did you mean 'len'?"),
        ("a.pot()", "'pot' of an array"),
        ("m.jmup()", "no function 'jmup'; did you mean 'jump'?"),
        ("m.size()", "no function 'size'; did you mean 'len'?"),
        ("v.magnitude", "did you mean 'length()'?"),
    ] {
        let source = format!(
            "var a = [1], m = {{jump: _Main}}, v = vec2(1, 2); func _Main() {{ print({expression}); }}"
        );
        let message = run_three_ways("t.snk", &source).error.unwrap().message.clone();
        assert!(message.ends_with(end), "{expression}: {message}");
    }
}
