//! Makes random programs. In each `match` on a random number, the width of an arm is that choice's weight.

use fastrand::Rng;

use super::{
    CALLS, FIRST_ARITHMETIC, LOCALS, ModelExpression, ModelStatement, ModelTarget, OPERATORS, VARIABLES,
    WRAPPERS,
};

fn target(rng: &mut Rng, depth: u32) -> ModelTarget {
    match rng.u8(..5) {
        0 => ModelTarget::Cell(expression(rng, depth).into()),
        1 | 2 => ModelTarget::Variable(rng.usize(..LOCALS)),
        _ => ModelTarget::Variable(rng.usize(..VARIABLES.len())),
    }
}

fn expression(rng: &mut Rng, depth: u32) -> ModelExpression {
    let Some(depth) = depth.checked_sub(1) else {
        let variable = ModelTarget::Variable(rng.usize(..VARIABLES.len()));
        return if rng.bool() {
            ModelExpression::Int(rng.i64(-2..70))
        } else {
            ModelExpression::Read(variable)
        };
    };
    let inner = |rng: &mut Rng| {
        let depth = rng.u32(..=depth);
        expression(rng, depth)
    };
    match rng.u8(..17) {
        0 | 1 => ModelExpression::Read(target(rng, depth)),
        2 => ModelExpression::Unary(['-', '~', '!', '+'][rng.usize(..4)], inner(rng).into()),
        3..=7 => ModelExpression::Binary(rng.usize(..OPERATORS.len()), [inner(rng), inner(rng)].into()),
        8 => ModelExpression::Conditional([inner(rng), inner(rng), inner(rng)].into()),
        9..=11 => {
            let is_compound = rng.bool();
            let operator =
                if is_compound { Some(rng.usize(FIRST_ARITHMETIC..OPERATORS.len())) } else { None };
            ModelExpression::Assign(target(rng, depth), operator, inner(rng).into())
        }
        12 => ModelExpression::Increment {
            target: target(rng, depth),
            by: if rng.bool() { 1 } else { -1 },
            is_postfix: rng.bool(),
        },
        13 => ModelExpression::CallWithEffects(rng.usize(..CALLS.len()), [inner(rng), inner(rng)].into()),
        14 => ModelExpression::Wrapped(rng.usize(..WRAPPERS.len()), inner(rng).into()),
        15 => ModelExpression::CallKept,
        _ => ModelExpression::Risky(inner(rng).into()),
    }
}

pub(super) fn statements(rng: &mut Rng, depth: u32, in_loop: bool) -> Vec<ModelStatement> {
    let count = rng.u32(depth..3 + 3 * depth);
    (0..count).map(|_| statement(rng, depth, in_loop)).collect()
}

fn statement(rng: &mut Rng, depth: u32, in_loop: bool) -> ModelStatement {
    let inner = |rng: &mut Rng, in_loop| statements(rng, depth - 1, in_loop);
    // The first seven kinds hold statements of their own.
    let kinds = if depth == 0 { 7..20 } else { 0..20 };
    match rng.u8(kinds) {
        0 => ModelStatement::If(expression(rng, 3), inner(rng, in_loop), inner(rng, in_loop)),
        1 => ModelStatement::Loop(rng.u8(..4), inner(rng, true)),
        2 => ModelStatement::Switch(expression(rng, 2), [(); 3].map(|()| inner(rng, in_loop))),
        3 => ModelStatement::Shadow(rng.usize(..LOCALS), expression(rng, 3), inner(rng, in_loop)),
        4 => ModelStatement::CallClosure(rng.usize(..LOCALS), expression(rng, 3), inner(rng, false)),
        5 => ModelStatement::LoopOver(rng.usize(..LOCALS), inner(rng, true)),
        6 => ModelStatement::Try(inner(rng, in_loop), rng.usize(..LOCALS), inner(rng, in_loop)),
        7 => ModelStatement::KeepClosure(rng.usize(..LOCALS)),
        8 if in_loop => {
            if rng.bool() {
                ModelStatement::Break
            } else {
                ModelStatement::Continue
            }
        }
        9..=12 => ModelStatement::Print(expression(rng, 4)),
        _ => ModelStatement::Evaluate(expression(rng, 4)),
    }
}
