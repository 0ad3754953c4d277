//! Random programs over ints, dense with side effects, and a plain tree-walking model of what they must print.

use fastrand::Rng;

/// `a`, `b` and `c` are locals; the rest belong to the instance. `cells` has four items.
const VARIABLES: [&str; 8] = ["a", "b", "c", "g", "h", "box.n", "box.x", "box.inner.y"];
const LOCALS: usize = 3;
/// Each with its precedence.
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
/// From here on, operators give ints and have a compound assignment.
const FIRST_ARITHMETIC: usize = 8;

enum Place {
    Variable(usize),
    Cell(Box<Expression>),
}

enum Expression {
    Int(i64),
    Read(Place),
    Unary(char, Box<Expression>),
    Binary(usize, Box<[Expression; 2]>),
    Choose(Box<[Expression; 3]>),
    Assign(Place, Option<usize>, Box<Expression>),
    Step(Place, i64, bool),
    /// A function that changes `g`, `box.x` and a cell.
    Stir(Box<[Expression; 2]>),
}

enum Statement {
    Evaluate(Expression),
    Print(Expression),
    If(Expression, Vec<Statement>, Vec<Statement>),
    /// Three turns, in one of the four ways to write a loop.
    Loop(u8, Vec<Statement>),
    Switch(Expression, [Vec<Statement>; 3]),
    Shadow(usize, Expression, Vec<Statement>),
    Break,
    Continue,
}

/// A program, and its output.
pub fn program(seed: u64) -> (String, Vec<String>) {
    let body = statements(&mut Rng::with_seed(seed), 3, false);
    let mut state = State::default();
    state.run(&body);
    let values = state.variables.iter().chain(&state.cells).map(i64::to_string);
    state.output.push(values.collect::<Vec<_>>().join(" "));
    let source = format!(
        "var g, h, cells[4], box = {{n: 0, x: 0, inner: {{y: 0}}}};
func stir(p, q) {{ g += 1; box.x -= 1; cells[p & 3] = q; return p - q; }}
func _Main() {{\nvar a, b, c;\n{}print({}, join(cells, \" \"));\n}}",
        block(&body),
        VARIABLES.join(", ")
    );
    (source, state.output)
}

fn place(rng: &mut Rng, depth: u32) -> Place {
    match rng.u8(..5) {
        0 => Place::Cell(expression(rng, depth).into()),
        1 | 2 => Place::Variable(rng.usize(..LOCALS)),
        _ => Place::Variable(rng.usize(..VARIABLES.len())),
    }
}

fn expression(rng: &mut Rng, depth: u32) -> Expression {
    let Some(depth) = depth.checked_sub(1) else {
        let variable = Place::Variable(rng.usize(..VARIABLES.len()));
        return if rng.bool() { Expression::Int(rng.i64(-2..70)) } else { Expression::Read(variable) };
    };
    let inner = |rng: &mut Rng| {
        let depth = rng.u32(..=depth);
        expression(rng, depth)
    };
    match rng.u8(..14) {
        0 | 1 => Expression::Read(place(rng, depth)),
        2 => Expression::Unary(['-', '~', '!', '+'][rng.usize(..4)], inner(rng).into()),
        3..=7 => Expression::Binary(rng.usize(..OPERATORS.len()), [inner(rng), inner(rng)].into()),
        8 => Expression::Choose([inner(rng), inner(rng), inner(rng)].into()),
        9..=11 => {
            let operator = rng.bool().then(|| rng.usize(FIRST_ARITHMETIC..OPERATORS.len()));
            Expression::Assign(place(rng, depth), operator, inner(rng).into())
        }
        12 => Expression::Step(place(rng, depth), if rng.bool() { 1 } else { -1 }, rng.bool()),
        _ => Expression::Stir([inner(rng), inner(rng)].into()),
    }
}

fn statements(rng: &mut Rng, depth: u32, in_loop: bool) -> Vec<Statement> {
    let inner = |rng: &mut Rng, in_loop| statements(rng, depth - 1, in_loop);
    let statement = |rng: &mut Rng| match rng.u8(if depth == 0 { 4..13 } else { 0..13 }) {
        0 => Statement::If(expression(rng, 3), inner(rng, in_loop), inner(rng, in_loop)),
        1 => Statement::Loop(rng.u8(..4), inner(rng, true)),
        2 => Statement::Switch(expression(rng, 2), [(); 3].map(|()| inner(rng, in_loop))),
        3 => Statement::Shadow(rng.usize(..LOCALS), expression(rng, 3), inner(rng, in_loop)),
        4 if in_loop => {
            if rng.bool() {
                Statement::Break
            } else {
                Statement::Continue
            }
        }
        5..=7 => Statement::Print(expression(rng, 4)),
        _ => Statement::Evaluate(expression(rng, 4)),
    };
    (0..rng.u32(depth..3 + 3 * depth)).map(|_| statement(rng)).collect()
}

fn block(statements: &[Statement]) -> String {
    let line = |statement: &Statement| match statement {
        Statement::Evaluate(value) => format!("{};", text(value, 0)),
        Statement::Print(value) => format!("print({});", text(value, 0)),
        Statement::If(test, yes, no) => {
            format!("if ({}) {{\n{}}} else {{\n{}}}", condition(test, 0), block(yes), block(no))
        }
        Statement::Loop(0, body) => format!("for (var i = 0; i < 3; i++) {{\n{}}}", block(body)),
        Statement::Loop(1, body) => format!("for (var i in \"abc\") {{\n{}}}", block(body)),
        Statement::Loop(2, body) => format!("{{ var i = 3; while (i--) {{\n{}}} }}", block(body)),
        Statement::Loop(_, body) => format!("{{ var i; do {{\n{}}} while (++i != 3); }}", block(body)),
        Statement::Switch(subject, arms) => {
            let [zero, other, one] = arms.each_ref().map(|arm| block(arm));
            format!("switch ({} & 3) {{\ncase 0:\n{zero}default:\n{other}case 1:\n{one}}}", text(subject, 8))
        }
        Statement::Shadow(local, value, body) => {
            format!("{{ var {} = {};\n{}}}", VARIABLES[*local], text(value, 0), block(body))
        }
        Statement::Break => "break;".to_owned(),
        Statement::Continue => "continue;".to_owned(),
    };
    statements.iter().map(|statement| line(statement) + "\n").collect()
}

/// As an int, with only the brackets that an operand of this precedence needs.
fn text(expression: &Expression, context: u8) -> String {
    match expression {
        Expression::Unary('!', _) | Expression::Binary(..FIRST_ARITHMETIC, _) => {
            format!("int({})", condition(expression, 0))
        }
        _ => condition(expression, context),
    }
}

/// The same, where a bool will do.
fn condition(expression: &Expression, context: u8) -> String {
    let place = |place: &Place| match place {
        Place::Variable(index) => VARIABLES[*index].to_owned(),
        Place::Cell(index) => format!("cells[{} & 3]", text(index, 8)),
    };
    let (precedence, text) = match expression {
        Expression::Int(value) => (13, value.to_string()),
        Expression::Read(target) => (13, place(target)),
        Expression::Unary('!', operand) => (13, format!("!{}", condition(operand, 13))),
        Expression::Unary(operator, operand) => (13, format!("{operator} {}", text(operand, 13))),
        Expression::Binary(operator, sides) => {
            let (symbol, precedence) = OPERATORS[*operator];
            let side = if *operator < FIRST_ARITHMETIC { condition } else { text };
            (
                precedence,
                format!("{} {symbol} {}", side(&sides[0], precedence), side(&sides[1], precedence + 1)),
            )
        }
        Expression::Choose(parts) => {
            (0, format!("{} ? {} : {}", condition(&parts[0], 1), text(&parts[1], 0), text(&parts[2], 0)))
        }
        Expression::Assign(target, operator, value) => (
            0,
            format!(
                "{} {}= {}",
                place(target),
                operator.map_or("", |index| OPERATORS[index].0),
                text(value, 0)
            ),
        ),
        Expression::Step(target, by, after) => {
            let symbol = if *by > 0 { "++" } else { "--" };
            (13, if *after { place(target) + symbol } else { symbol.to_owned() + &place(target) })
        }
        Expression::Stir(arguments) => {
            (13, format!("stir({}, {})", text(&arguments[0], 0), text(&arguments[1], 0)))
        }
    };
    if precedence < context { format!("({text})") } else { text }
}

#[derive(Default)]
struct State {
    variables: [i64; VARIABLES.len()],
    cells: [i64; 4],
    output: Vec<String>,
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

impl State {
    fn run(&mut self, statements: &[Statement]) -> Flow {
        statements
            .iter()
            .map(|statement| self.step(statement))
            .find(|flow| *flow != Flow::Next)
            .unwrap_or(Flow::Next)
    }

    fn step(&mut self, statement: &Statement) -> Flow {
        match statement {
            Statement::Evaluate(value) => _ = self.evaluate(value),
            Statement::Print(value) => {
                let value = self.evaluate(value);
                self.output.push(value.to_string());
            }
            Statement::If(test, yes, no) => {
                return if self.evaluate(test) != 0 { self.run(yes) } else { self.run(no) };
            }
            Statement::Loop(_, body) => _ = (0..3).any(|_| self.run(body) == Flow::Break),
            Statement::Switch(subject, arms) => {
                let first = [0, 2, 1, 1][(self.evaluate(subject) & 3) as usize];
                if arms[first..].iter().map(|arm| self.run(arm)).find(|flow| *flow != Flow::Next)
                    == Some(Flow::Continue)
                {
                    return Flow::Continue;
                }
            }
            Statement::Shadow(local, value, body) => {
                let value = self.evaluate(value);
                let outer = std::mem::replace(&mut self.variables[*local], value);
                let flow = self.run(body);
                self.variables[*local] = outer;
                return flow;
            }
            Statement::Break => return Flow::Break,
            Statement::Continue => return Flow::Continue,
        }
        Flow::Next
    }

    /// Numbers the cells after the variables.
    fn locate(&mut self, place: &Place) -> usize {
        match place {
            Place::Variable(index) => *index,
            Place::Cell(index) => VARIABLES.len() + (self.evaluate(index) & 3) as usize,
        }
    }

    fn at(&mut self, location: usize) -> &mut i64 {
        self.variables.iter_mut().chain(&mut self.cells).nth(location).unwrap()
    }

    fn evaluate(&mut self, expression: &Expression) -> i64 {
        match expression {
            Expression::Int(value) => *value,
            Expression::Read(place) => {
                let location = self.locate(place);
                *self.at(location)
            }
            Expression::Unary('-', operand) => self.evaluate(operand).wrapping_neg(),
            Expression::Unary('~', operand) => !self.evaluate(operand),
            Expression::Unary('!', operand) => (self.evaluate(operand) == 0).into(),
            Expression::Unary(_, operand) => self.evaluate(operand),
            Expression::Binary(0, sides) => {
                (self.evaluate(&sides[0]) != 0 || self.evaluate(&sides[1]) != 0).into()
            }
            Expression::Binary(1, sides) => {
                (self.evaluate(&sides[0]) != 0 && self.evaluate(&sides[1]) != 0).into()
            }
            Expression::Binary(operator, sides) => {
                apply(*operator, self.evaluate(&sides[0]), self.evaluate(&sides[1]))
            }
            Expression::Choose(parts) => {
                let chosen = if self.evaluate(&parts[0]) != 0 { 1 } else { 2 };
                self.evaluate(&parts[chosen])
            }
            Expression::Assign(place, operator, value) => {
                let location = self.locate(place);
                let (old, value) = (*self.at(location), self.evaluate(value));
                *self.at(location) = operator.map_or(value, |operator| apply(operator, old, value));
                *self.at(location)
            }
            Expression::Step(place, by, after) => {
                let location = self.locate(place);
                let old = *self.at(location);
                *self.at(location) = old.wrapping_add(*by);
                if *after { old } else { *self.at(location) }
            }
            Expression::Stir(arguments) => {
                let (p, q) = (self.evaluate(&arguments[0]), self.evaluate(&arguments[1]));
                let [_, _, _, g, _, _, x, _] = &mut self.variables;
                (*g, *x) = (g.wrapping_add(1), x.wrapping_sub(1));
                self.cells[(p & 3) as usize] = q;
                p.wrapping_sub(q)
            }
        }
    }
}

fn apply(operator: usize, left: i64, right: i64) -> i64 {
    match OPERATORS[operator].0 {
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "<" => (left < right).into(),
        ">" => (left > right).into(),
        "<=" => (left <= right).into(),
        ">=" => (left >= right).into(),
        "|" => left | right,
        "#" => left ^ right,
        "&" => left & right,
        "<<" => left.wrapping_shl(right as u32),
        ">>" => left.wrapping_shr(right as u32),
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        _ => left.wrapping_mul(right),
    }
}
