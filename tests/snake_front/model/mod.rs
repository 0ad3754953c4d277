//! Random programs over ints, dense with side effects, and a plain tree-walking model of what they must print.

mod evaluate;
mod generate;
mod source;

use fastrand::Rng;

use self::evaluate::Evaluator;

/// `a`, `b` and `c` are locals; the rest belong to the instance. `cells` has four items.
const VARIABLES: [&str; 10] =
    ["a", "b", "c", "g", "h", "box.n", "box.x", "box.inner.y", "unit.hp", "unit.part.mana"];
const LOCALS: usize = 3;
/// The binary operators, each with its precedence.
const OPERATORS: [(&str, u8); 16] = [
    ("||", 1),
    ("&&", 2),
    ("==", 3),
    ("!=", 3),
    ("<", 4),
    (">", 4),
    ("<=", 4),
    (">=", 4),
    ("|", 6),
    ("#", 7),
    ("&", 8),
    ("<<", 9),
    (">>", 9),
    ("+", 10),
    ("-", 10),
    ("*", 11),
];
/// From this index on, operators give ints and have a compound assignment.
const FIRST_ARITHMETIC: usize = 8;

/// Ways to write a value, which `@` stands for, that give just that.
const WRAPPERS: [&str; 9] = [
    "(() => @)()",
    "(func() { return () => @; })()()",
    "(func(given = @) { return given; })()",
    "int(\"\\((@))\")",
    "(unit.nothing?.hp ?? (@))",
    "((@) ?? g++)",
    "({[0]: @})[0]",
    "Part(@).mana",
    "[@].first()",
];
/// Ways to call the function that has effects, whose arguments `@` stands for.
const CALLS: [&str; 4] = ["with_effects(@)", "unit.act(@)", "unit?.act(@)", "with_effects(...[@])"];

const DECLARATIONS: &str = "class Part { var mana = 0; func init(mana) { this.mana = mana; } }
class Base { var hp: int; func act(p, q) { return with_effects(p, q); } }
class Unit : Base { var part = Part(0), nothing: Unit; func act(...both) { return super.act(...both); } }
var g, h: int, cells[4], box = {n: 0, x: 0, inner: {y: 0}}, unit = Unit(), kept = () => ++g;
func with_effects(p, q) { g += 1; box.x -= 1; unit.hp += 2; cells[p & 3] = q; return p - q; }
func risky(value) { if (value & 3 == 3) error(value); return value; }";

enum ModelTarget {
    /// An index into [`VARIABLES`].
    Variable(usize),
    /// An item of `cells`, picked by the low two bits of the expression.
    Cell(Box<ModelExpression>),
}

enum ModelExpression {
    Int(i64),
    Read(ModelTarget),
    /// An operator's character, and its operand.
    Unary(char, Box<ModelExpression>),
    /// An index into [`OPERATORS`], and the two sides.
    Binary(usize, Box<[ModelExpression; 2]>),
    Conditional(Box<[ModelExpression; 3]>),
    /// The number is the operator of a compound assignment.
    Assign(ModelTarget, Option<usize>, Box<ModelExpression>),
    Increment {
        target: ModelTarget,
        by: i64,
        is_postfix: bool,
    },
    /// A function that changes `g`, `box.x`, `unit.hp` and a cell, called as this one of [`CALLS`] says.
    CallWithEffects(usize, Box<[ModelExpression; 2]>),
    /// An index into [`WRAPPERS`], and the value.
    Wrapped(usize, Box<ModelExpression>),
    /// Calls the closure that has been kept last.
    CallKept,
    /// Raises the value as an error, if its two low bits are set.
    Risky(Box<ModelExpression>),
}

enum ModelStatement {
    Evaluate(ModelExpression),
    Print(ModelExpression),
    If(ModelExpression, Vec<ModelStatement>, Vec<ModelStatement>),
    /// Three rounds, in one of the four ways to write a loop.
    Loop(u8, Vec<ModelStatement>),
    /// The bodies of `case 0`, `default` and `case 1`, in that order.
    Switch(ModelExpression, [Vec<ModelStatement>; 3]),
    /// A block that declares one of the locals again, with this value.
    Shadow(usize, ModelExpression, Vec<ModelStatement>),
    /// The same, where the block is a closure and the local is its parameter.
    CallClosure(usize, ModelExpression, Vec<ModelStatement>),
    /// Three rounds, in each of which one of the locals is declared again, as the round's number.
    LoopOver(usize, Vec<ModelStatement>),
    /// A block, and its handler, in which one of the locals is declared again as the error's value.
    Try(Vec<ModelStatement>, usize, Vec<ModelStatement>),
    /// Keeps a closure that adds one to this local.
    KeepClosure(usize),
    Break,
    Continue,
}

/// A program, and its output.
pub fn program(seed: u64) -> (String, Vec<String>) {
    const DEPTH: u32 = 3;
    let body = generate::statements(&mut Rng::with_seed(seed), DEPTH, false);
    // Half of the programs have typed locals.
    let locals = if seed.is_multiple_of(2) { "a, b, c" } else { "a: int, b: int, c" };
    let source = format!(
        "{DECLARATIONS}\nfunc _Main() {{\nvar {locals};\n{}print({}, join(cells, \" \"));\n}}",
        source::guarded(&body),
        VARIABLES.join(", ")
    );
    (source, Evaluator::output_of(&body))
}
