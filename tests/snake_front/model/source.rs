//! Writes a model program as Snake.

use super::{
    CALLS, FIRST_ARITHMETIC, ModelExpression, ModelStatement, ModelTarget, OPERATORS, VARIABLES, WRAPPERS,
};

// Precedences, on the scale of `OPERATORS`.
const LOOSEST: u8 = 0;
const BIT_AND: u8 = 8;
const TIGHTEST: u8 = 13;

/// An error ends only the statement that has it.
pub(super) fn guarded(statements: &[ModelStatement]) -> String {
    let guard =
        |statement| format!("try {{\n{}}} catch (e) {{ print(\"caught\", e.value); }}\n", block(statement));
    statements.chunks(1).map(guard).collect()
}

fn block(statements: &[ModelStatement]) -> String {
    let line = |statement: &ModelStatement| match statement {
        ModelStatement::Evaluate(value) => format!("{};", text(value, LOOSEST)),
        ModelStatement::Print(value) => format!("print({});", text(value, LOOSEST)),
        ModelStatement::If(test, yes, no) => {
            format!("if ({}) {{\n{}}} else {{\n{}}}", condition(test, LOOSEST), block(yes), block(no))
        }
        ModelStatement::Loop(0, body) => format!("for (var i = 0; i < 3; i++) {{\n{}}}", block(body)),
        ModelStatement::Loop(1, body) => format!("for (var i in \"abc\") {{\n{}}}", block(body)),
        ModelStatement::Loop(2, body) => format!("{{ var i = 3; while (i--) {{\n{}}} }}", block(body)),
        ModelStatement::Loop(_, body) => format!("{{ var i; do {{\n{}}} while (++i != 3); }}", block(body)),
        ModelStatement::Switch(subject, arms) => {
            let [zero, other, one] = arms.each_ref().map(|arm| block(arm));
            format!(
                "switch ({} & 3) {{\ncase 0:\n{zero}default:\n{other}case 1:\n{one}}}",
                text(subject, BIT_AND)
            )
        }
        ModelStatement::Shadow(local, value, body) => {
            format!("{{ var {} = {};\n{}}}", VARIABLES[*local], text(value, LOOSEST), block(body))
        }
        ModelStatement::CallClosure(local, value, body) => {
            format!("(func({}) {{\n{}}})({});", VARIABLES[*local], block(body), text(value, LOOSEST))
        }
        ModelStatement::LoopOver(local, body) => {
            format!("for (var {} in [0, 1, 2]) {{\n{}}}", VARIABLES[*local], block(body))
        }
        ModelStatement::Try(body, local, handler) => {
            format!(
                "try {{\n{}}} catch (e) {{ var {} = e.value;\n{}}}",
                block(body),
                VARIABLES[*local],
                block(handler)
            )
        }
        ModelStatement::KeepClosure(local) => format!("kept = () => ++{};", VARIABLES[*local]),
        ModelStatement::Break => "break;".to_owned(),
        ModelStatement::Continue => "continue;".to_owned(),
    };
    statements.iter().map(|statement| line(statement) + "\n").collect()
}

/// An expression that gives an int, with only the brackets that an operand of the precedence `context` needs.
fn text(expression: &ModelExpression, context: u8) -> String {
    match expression {
        ModelExpression::Unary('!', _) | ModelExpression::Binary(..FIRST_ARITHMETIC, _) => {
            format!("int({})", condition(expression, LOOSEST))
        }
        _ => condition(expression, context),
    }
}

/// The same, where a bool will do.
fn condition(expression: &ModelExpression, context: u8) -> String {
    let place = |place: &ModelTarget| match place {
        ModelTarget::Variable(index) => VARIABLES[*index].to_owned(),
        ModelTarget::Cell(index) => format!("cells[{} & 3]", text(index, BIT_AND)),
    };
    let (precedence, text) = match expression {
        ModelExpression::Int(value) => (TIGHTEST, value.to_string()),
        ModelExpression::Read(target) => (TIGHTEST, place(target)),
        ModelExpression::Unary('!', operand) => (TIGHTEST, format!("!{}", condition(operand, TIGHTEST))),
        ModelExpression::Unary(operator, operand) => {
            (TIGHTEST, format!("{operator} {}", text(operand, TIGHTEST)))
        }
        ModelExpression::Binary(operator, sides) => {
            let (symbol, precedence) = OPERATORS[*operator];
            let side = if *operator < FIRST_ARITHMETIC { condition } else { text };
            (
                precedence,
                format!("{} {symbol} {}", side(&sides[0], precedence), side(&sides[1], precedence + 1)),
            )
        }
        ModelExpression::Conditional(parts) => (
            LOOSEST,
            format!(
                "{} ? {} : {}",
                condition(&parts[0], LOOSEST + 1),
                text(&parts[1], LOOSEST),
                text(&parts[2], LOOSEST)
            ),
        ),
        ModelExpression::Assign(target, operator, value) => (
            LOOSEST,
            format!(
                "{} {}= {}",
                place(target),
                operator.map_or("", |index| OPERATORS[index].0),
                text(value, LOOSEST)
            ),
        ),
        ModelExpression::Increment { target, by, is_postfix } => {
            let symbol = if *by > 0 { "++" } else { "--" };
            (TIGHTEST, if *is_postfix { place(target) + symbol } else { symbol.to_owned() + &place(target) })
        }
        ModelExpression::CallWithEffects(way, arguments) => {
            let both = arguments.each_ref().map(|argument| text(argument, LOOSEST)).join(", ");
            (TIGHTEST, CALLS[*way].replace('@', &both))
        }
        ModelExpression::Wrapped(way, value) => {
            (TIGHTEST, WRAPPERS[*way].replace('@', &text(value, LOOSEST)))
        }
        ModelExpression::CallKept => (TIGHTEST, "kept()".to_owned()),
        ModelExpression::Risky(value) => (TIGHTEST, format!("risky({})", text(value, LOOSEST))),
    };
    if precedence < context { format!("({text})") } else { text }
}
