//! Random programs over ints, dense with side effects, and a plain tree-walking model of what they must print.

mod evaluate;
mod generate;
mod source;

use fastrand::Rng;

use self::evaluate::Evaluator;

/// `a`, `b` and `c` are locals; the rest belong to the instance. `cells` has four items.
const VARIABLES: [&str; 8] = ["a", "b", "c", "g", "h", "box.n", "box.x", "box.inner.y"];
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
    /// A function that changes `g`, `box.x` and a cell.
    CallWithEffects(Box<[ModelExpression; 2]>),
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
    Break,
    Continue,
}

/// A program, and its output.
pub fn program(seed: u64) -> (String, Vec<String>) {
    const DEPTH: u32 = 3;
    let body = generate::statements(&mut Rng::with_seed(seed), DEPTH, false);
    let source = format!(
        "var g, h, cells[4], box = {{n: 0, x: 0, inner: {{y: 0}}}};
func with_effects(p, q) {{ g += 1; box.x -= 1; cells[p & 3] = q; return p - q; }}
func _Main() {{\nvar a, b, c;\n{}print({}, join(cells, \" \"));\n}}",
        source::block(&body),
        VARIABLES.join(", ")
    );
    (source, Evaluator::output_of(&body))
}
