//! The checker of types: what it refuses, and what it must let through.

use plait::snake::bytecode::{BASIC_TYPES, Builtin};

use crate::marked::Verdict::{CheckError, Error, Warning};
use crate::marked::{check, check_silent};
use crate::running::run_three_ways;

const IN_FUNCTION: &str = "
class Unit { var health: int = 1; var tag; func init(name: string = \"\") { this.tag = name; }
    func hurt(n: int) -> bool { return n > 0; } func speak() {} }
class Boss : Unit { var rage = 0; func speak(words) { print(words); } }
class Wall {}
enum State { Idle, Chase }
var gold: int = 0; var loose = \"text\"; const NAME = \"x\"; const NOTHING = null; const WALL = Wall();
func whole(_n: int) {} func real(_x: float) {} func text(_s: string?) {} func boss(_b: Boss) {}
func half(x: float) -> float { return x / 2; } func many(_first: int, ..._rest) {}
func f(any, unit: Unit, maybe: int?) {
…
}";

#[test]
fn a_value_that_can_never_fit_is_an_error() {
    check(
        Error,
        "t.snk",
        IN_FUNCTION,
        &[
            ("whole(«\"lots\"»);", "the parameter `_n` of `whole` must be an int, not a string"),
            ("whole(«1.0»);", "not a float"),
            ("whole(«null»);", "not null"),
            ("whole(«true»);", "not a bool"),
            ("whole(«half(2)»);", "not a float"),
            ("whole(«any * 0.5»);", "not a vector or a float"),
            ("whole(«any $ 1»);", "not a string"),
            ("whole(«any < 1»);", "not a bool"),
            ("whole(«sqrt(any)»);", "not a float"),
            ("whole(«vec2(1, 2).x»);", "not a float"),
            ("whole(«\"a b\".split(\" \")»);", "not an array"),
            ("whole(«any ? \"a\" : [1]»);", "not a string or an array"),
            ("whole(«NAME»);", "not a string"),
            ("whole(«PI»);", "not a float"),
            ("whole(«unit»);", "not a Unit"),
            ("whole(«x => x»);", "not a function"),
            ("var s = \"a\"; var g = () => whole(«s»); g();", "not a string"),
            ("text(«State.Idle»);", "must be a string or null, not an int"),
            ("text(«unit.health»);", "not an int"),
            ("boss(«Unit()»);", "must be a Boss, not a Unit"),
            ("boss(«WALL»);", "not a Wall"),
            ("many(«\"a\"», ...any);", "`_first`"),
            ("Boss(«1»);", "the parameter `name` of `Unit.init` must be a string"),
            ("Boss().hurt(«\"a\"»);", "the parameter `n` of `Unit.hurt`"),
            ("var n: int = «\"a\"»;", "`n` must be an int, not a string"),
            ("var n: State; n = «\"Idle\"»;", "`n` must be a State"),
            ("«gold += 0.5»;", "`gold` must be an int, not a float"),
            ("maybe = «[]»;", "must be an int or null"),
            ("unit.health = «1.5»;", "`Unit.health` must be an int"),
            ("func g(n: int) {} g(«\"a\"»);", "the parameter `n` of `g`"),
            ("var g = func(n: int = «\"a\"») {};", "the default of `n`"),
            ("var g = func() -> int { return «\"a\"»; };", "the result of this function"),
            ("var s: string = «Game.Add(1, 2)»;", "not an int"),
            ("whole(«get_component(self, \"Body\").Position»);", "not a vec2"),
            ("whole(«Game.Title»);", "not a string"),
            ("whole(«Time.Scale»);", "not a float"),
            ("var b: Body = «Hit()»;", "must be a Body, not a Hit"),
        ],
    );
    check(
        Error,
        "t.snk",
        "…",
        &[
            ("func f() -> int { «return»; }", "the result of `f` must be an int, not null"),
            ("func f() -> int { print(1); «}»", "`f` must return an int, but reaches its end"),
            ("func f(...«rest»: int) {}", "`array<int>`"),
            ("var n: int = «str(1)»;", "`n` must be an int, not a string"),
            ("var n: int? = «1.5»;", "`n` must be an int or null, not a float"),
            ("class A { var n: int = «random()»; }", "`n` must be an int, not a float"),
            ("class A { func m(n: int) {} } class B : A { func m(n) { super.m(«\"a\"»); } }", "`A.m`"),
        ],
    );
}

#[test]
fn members_of_an_evident_class() {
    check(
        Error,
        "t.snk",
        IN_FUNCTION,
        &[
            ("var u = Unit(); u.«helth» = 0;", "`Unit` has no member `helth`; did you mean `health`?"),
            ("var u: Unit = Boss(); u.«hrut»(1);", "`Boss` has no member `hrut`; did you mean `hurt`?"),
            ("print(Unit().«rage»);", "has no member `rage`$"),
            ("«Boss().speak()»;", "`Boss.speak` takes 1 argument but is given 0"),
            ("Unit().«hurt» = 1;", "is a method"),
            ("func g() {} «g(1)»;", "`g` takes 0 arguments"),
            ("«Unit».hurt(1);", "only its objects have members"),
            ("print(«State(1)»);", "an enum cannot be called"),
        ],
    );
}

#[test]
fn what_an_unseen_subclass_could_make_right_does_not_stop_a_load() {
    check(
        CheckError,
        "t.snk",
        IN_FUNCTION,
        &[
            ("unit.«helth» = 0;", "did you mean `health`?"),
            ("unit?.«hrut»(1);", "did you mean `hurt`?"),
            ("«unit.hurt()»;", "takes 1 argument"),
            ("unit.hurt(«\"a\"»);", "must be an int"),
            ("whole(«unit.hurt(1)»);", "not a bool"),
        ],
    );
    check(Warning, "t.snk", IN_FUNCTION, &[("unit.«attack»();", "`Unit` has no member `attack`$")]);
}

#[test]
fn across_modules() {
    const IMPORTING: &str = "import \"units\" as u; import \"cycle\"; class Guest {} class Elite : u.Creep {}\n\
        func f(creep: u.Creep) { visit(Guest()); u.heal(Elite()); … }";
    check(
        Error,
        "t.snk",
        IMPORTING,
        &[
            ("u.heal(«Guest()»);", "the parameter `unit` of `heal` must be a Unit, not a Guest"),
            ("u.heal(creep, «\"Calm\"»);", "must be a Mood"),
            ("var n: int = «u.heal(creep)»;", "not a string"),
            ("u.gold = «1.5»;", "`gold` must be an int"),
            ("Elite(«1»);", "`Unit.init`"),
            ("creep.hp = «creep.speed»;", "`Unit.hp` must be an int, not a float"),
            ("Elite().«sped» = 1;", "did you mean `speed`?"),
            ("visit(«Elite()»);", "must be a Guest, not an Elite"),
        ],
    );
    check_silent(IMPORTING, &["u.heal(creep, null); var _guest: Guest = visit(null); creep.speed = u.gold;"]);
}

#[test]
fn what_may_run_is_let_through() {
    check_silent(
        IN_FUNCTION,
        &[
            "real(1); real(gold); whole(any); whole(maybe); whole(maybe ?? 0); text(null);",
            "whole(7 / 2); whole(any + 1); whole(2 ^ any); whole(\"1\" * 2); whole(true + true); whole(floor(1.5));",
            "whole(State.Idle); whole(any ? 1 : \"a\"); whole(loose); whole(abs(gold)); whole(parse_int(\"1\"));",
            "var v: vec3 = quat(0, 0, 0, 1) * vec3(1, 2, 3); v = 2 * v; v /= any; v = -v; print(v);",
            "var s = \"a\"; s = 1; whole(s);",
            "var s = \"a\"; var g = func() { s = 1; }; g(); whole(s);",
            "for (var s = \"1\"; any; s = 1) whole(s);",
            "var s = \"a\"; if (s is int) whole(s);",
            "var s = \"a\"; if (type(s) == \"int\") whole(s);",
            "if (NOTHING != null) whole(NOTHING);",
            "boss(unit); boss(null); boss(Boss()); Unit(null);",
            "print(unit.rage); unit.speak(\"as a boss\"); unit.tag(1, 2); Boss().hurt(...any);",
            "var items: array<int> = any; text(items[0]);",
            "var m = {keys: () => 1}; whole(m.keys());",
            "var _a: Texture = Game.Find(\"a\"); print(Game.Find(\"a\").Smooth);",
        ],
    );
}

#[test]
fn what_may_run_but_looks_wrong_is_a_warning() {
    check(
        Warning,
        "t.snk",
        IN_FUNCTION,
        &[
            ("try { whole(«\"a\"»); } catch (e) {}", "must be an int"),
            ("text(«maybe»);", "must be a string or null, not an int or null"),
            ("var _w: Wall = «unit»;", "must be a Wall, not a Unit"),
            ("func _g() -> int { if (any) return 1; «}»", "may reach its end"),
            ("func _g() -> int { whole(1); «}»", "may reach its end"),
            ("func _g() -> int { switch (any) { case State.Idle: return 1; } «}»", "may reach its end"),
        ],
    );
    check_silent(
        "enum S { A, B } func f(a) -> int { … }",
        &[
            "if (a) return 1; else return 2;",
            "while (true) { if (a) return 1; }",
            "for (;;) { switch (a) { case 1: break; } }",
            "do { return 1; } while (a);",
            "switch (a) { case 1: default: return 2; }",
            "switch (a) { case S.A: return 1; case S.B: return 2; }",
            "switch (a) { case S.A: return 1; case S.B: return 2; } return 0;",
            "switch (a) { case Motion.Fixed: return 1; case Motion.Free: return 2; }",
            "try { return a(); } catch (e) { error(e); }",
            "error(\"to do\");",
            "assert(false);",
        ],
    );
}

#[test]
fn the_engines_declarations_only_warn() {
    const WITH_BODY: &str = "func f(a) { var body = get_component(self, \"Body\"); print(body); … }";
    check(
        Warning,
        "t.snk",
        WITH_BODY,
        &[
            ("Game.Add(«\"x\"», 1);", "the parameter `a` of `Game.Add` must be an int, not a string"),
            ("«Game.Cast(1)»;", "no overload of `Game.Cast`"),
            ("body.«Postion» = a;", "`Body` has no member `Postion`; did you mean `Position`?"),
            ("body.Mass = «\"heavy\"»;", "`Mass` must be a float, not a string"),
            ("body.«Motion» = 0;", "read-only"),
            ("print(body.Position.«z»);", "a vec2 has no member `z`"),
            ("print(Game.Cast(vec2(0, 0)).«Piont»);", "did you mean `Point`?"),
            ("print(Game.Find(a).«Nmae»);", "did you mean `Name`?"),
            ("var t: Texture = a; «t.Pixel()»;", "takes 1 or 2 arguments but is given 0"),
            ("var t: Texture = a; t.Pixel(1, «[]»);", "the parameter `y`"),
            ("Time.Scale = «\"slow\"»;", "must be a"),
            ("get_component(self, «\"Bdoy\"»);", "did you mean `Body`?"),
        ],
    );
    check_silent(
        WITH_BODY,
        &[
            "Game.Add(1.0, a); Game.Move(\"Free\", 7); Game.Move(Motion.Free, null); Game.Cast(a); body.Mass = 1;",
            "body.Position.x += 1; var t: Texture = a; t.Pixel(1, null); get_component(self, \"Sprite\").Any = 1;",
        ],
    );
}

/// Whatever gives a result as the script runs must be let into a variable of that result's type.
#[test]
fn the_checker_agrees_with_the_vm() {
    let operands =
        ["2", "2.5", "true", "\"3\"", "\"1.5\"", "vec2(1, 2)", "vec3(1, 2, 3)", "quat(0, 0, 0, 1)", "[1]"];
    let mut expressions = Vec::new();
    for a in operands {
        expressions.extend(["-", "+", "~", "!"].map(|operator| format!("{operator}{a}")));
        for b in operands {
            let operators = ["+", "-", "*", "/", "%", "^", "&", "<<", "$", "&&", "??", "^ -"];
            expressions.extend(operators.map(|operator| format!("{a} {operator} {b}")));
        }
    }
    for builtin in Builtin::ALL.iter().filter(|builtin| !builtin.reaches_runtime()) {
        let name = builtin.name();
        for count in (0..=5).filter(|&count| builtin.accepts(count) && !builtin.waits()) {
            for (first, others) in operands.into_iter().flat_map(|a| [(a, a), (a, "2"), (a, "3.5")]) {
                let arguments = [first].into_iter().chain(std::iter::repeat(others)).take(count as usize);
                expressions.push(format!("{name}({})", arguments.collect::<Vec<_>>().join(", ")));
            }
        }
    }

    let probe =
        |expression: &String| format!("try {{ print(type({expression})); }} catch {{ print(\"null\"); }}\n");
    let probes: String = expressions.iter().map(probe).collect();
    let outcome = crate::running::run("t.snk", format!("func OnCreate() {{\n{probes}}}").as_bytes(), 1, 0);
    assert_eq!((outcome.error, outcome.output.len()), (None, expressions.len()));

    let typed = expressions.iter().zip(&outcome.output).filter(|(_, ty)| BASIC_TYPES.contains(&ty.as_str()));
    let uses: Vec<_> =
        typed.map(|(expression, ty)| format!("{{ var _v: {ty} = {expression}; }}\n")).collect();
    assert!(uses.len() > 1000);
    let source = format!("func f() {{\n{}}}", uses.concat());
    let errors = crate::errors_of(&[("t.snk", &source)]);
    assert_eq!(errors, [""; 0]);
}

#[test]
fn a_variable_that_a_jump_passes_over_is_not_evident() {
    let source = "func whole(n: int) { print(n); }
        func _Main() { switch (2) { case 1: var s = \"a\"; case 2: var late = () => 1; if (late() == 0) whole(s); } }";
    assert_eq!(run_three_ways("t.snk", source).error, None);
}
