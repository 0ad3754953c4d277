//! Works out at compile time what is sure to come out the same at run time, on any machine.

use crate::snake::assembly::{Linker, Symbol, key_of};
use crate::snake::bytecode::limits::MAX_LITERAL_DEPTH;
use crate::snake::bytecode::{Constant, Literal};
use crate::snake::syntax::ast::{Arithmetic, Expression, ExpressionKind, Unary};
use crate::snake::syntax::with_stack;

/// The longest string that `$` makes at compile time. Forty lines that each double one would fill any memory.
const MAX_JOINED_BYTES: usize = 4096;

pub(super) fn unary(operator: Unary, operand: &Constant) -> Option<Constant> {
    Some(match (operator, operand) {
        (Unary::Not, _) => Constant::Bool(!operand.is_true()),
        (Unary::Plus, Constant::Int(_) | Constant::Float(_)) => operand.clone(),
        (Unary::Negate, Constant::Int(value)) => Constant::Int(value.wrapping_neg()),
        (Unary::Negate, Constant::Float(value)) => Constant::Float(-value),
        (Unary::Complement, Constant::Int(value)) => Constant::Int(!value),
        _ => return None,
    })
}

pub(super) fn arithmetic(operator: Arithmetic, left: &Constant, right: &Constant) -> Option<Constant> {
    match (operator, left, right) {
        (Arithmetic::Join, ..) => {
            let joined = text(left)? + &text(right)?;
            (joined.len() <= MAX_JOINED_BYTES).then(|| Constant::String(joined.into()))
        }
        (_, &Constant::Int(left), &Constant::Int(right)) => on_ints(operator, left, right).map(Constant::Int),
        _ => on_floats(operator, left.as_number()?, right.as_number()?).map(Constant::Float),
    }
}

fn text(constant: &Constant) -> Option<String> {
    match constant {
        Constant::String(text) => (text.len() <= MAX_JOINED_BYTES).then(|| text.to_string()),
        Constant::Float(_) => None,
        _ => Some(constant.to_string()),
    }
}

fn on_ints(operator: Arithmetic, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        Arithmetic::Add => left.wrapping_add(right),
        Arithmetic::Subtract => left.wrapping_sub(right),
        Arithmetic::Multiply => left.wrapping_mul(right),
        Arithmetic::Divide => left.checked_div(right)?,
        Arithmetic::Remainder => left.checked_rem(right)?,
        Arithmetic::Power => left.wrapping_pow(right.try_into().ok()?),
        Arithmetic::ShiftLeft => left.wrapping_shl(right as u32),
        Arithmetic::ShiftRight => left.wrapping_shr(right as u32),
        Arithmetic::And => left & right,
        Arithmetic::Xor => left ^ right,
        Arithmetic::Or => left | right,
        Arithmetic::Join => return None,
    })
}

fn on_floats(operator: Arithmetic, left: f64, right: f64) -> Option<f64> {
    let result = match operator {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Divide if right != 0.0 => left / right,
        _ => return None,
    };
    result.is_finite().then_some(result)
}

/// The value of a top-level expression that is made of literals and the constants declared so far.
pub(super) fn constant(expression: &Expression, linker: &Linker, ignore_case: bool) -> Option<Constant> {
    let fold = |inner| with_stack(|| constant(inner, linker, ignore_case));
    match expression.kind {
        ExpressionKind::Scalar(scalar) => Some(scalar.into()),
        ExpressionKind::Name(name) => match linker.lookup(name, ignore_case)? {
            Symbol::Constant(index) => Some(linker.program.constants[index as usize].clone()),
            _ => None,
        },
        ExpressionKind::Unary(operator, operand) => unary(operator, &fold(operand)?),
        ExpressionKind::Arithmetic(operator, left, right) => {
            arithmetic(operator, &fold(left)?, &fold(right)?)
        }
        _ => None,
    }
}

/// A top-level variable's default as data, if nothing has to run to get it.
pub(super) fn literal(expression: &Expression, linker: &Linker, ignore_case: bool) -> Option<Literal> {
    match expression.kind {
        ExpressionKind::Zeros(length) => match constant(length, linker, ignore_case)? {
            Constant::Int(length) => length.try_into().ok().map(Literal::Zeros),
            _ => None,
        },
        _ => nested_literal(expression, linker, ignore_case, 1),
    }
}

fn nested_literal(
    expression: &Expression,
    linker: &Linker,
    ignore_case: bool,
    depth: usize,
) -> Option<Literal> {
    let inner = |item| nested_literal(item, linker, ignore_case, depth + 1);
    match expression.kind {
        _ if depth > MAX_LITERAL_DEPTH => None,
        ExpressionKind::Array(items) => {
            items.iter().copied().map(inner).collect::<Option<_>>().map(Literal::Array)
        }
        ExpressionKind::Map(entries) => {
            let entries = entries.iter().map(|&(key, item)| Some((key.into(), inner(item)?)));
            entries.collect::<Option<_>>().map(Literal::Map)
        }
        ExpressionKind::Call(&Expression { kind: ExpressionKind::Name(name), .. }, arguments) => {
            if linker.lookup(name, ignore_case).is_some() || linker.api().has_root(name, ignore_case) {
                return None;
            }
            let numbers =
                arguments.iter().map(|argument| constant(argument, linker, ignore_case)?.as_number());
            Literal::vector(&key_of(name, ignore_case), &numbers.collect::<Option<Vec<_>>>()?)
        }
        _ => constant(expression, linker, ignore_case).map(Literal::Constant),
    }
}
