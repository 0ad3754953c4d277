//! Works out at compile time what is sure to come out the same at run time, on any machine.
//!
//! Each function gives `None` for what has to be left to run time, errors included. The resolver folds top-level
//! declarations, since their values decide what kind of name each is, and the code generator folds the rest.

use crate::snake::bytecode::limits::MAX_LITERAL_DEPTH;
use crate::snake::bytecode::{Constant, Literal};
use crate::snake::linker::{Linker, TopLevelKind};
use crate::snake::names::key_of;
use crate::snake::syntax::ast::{ArithmeticOperator, Expression, ExpressionKind, UnaryOperator};
use crate::snake::syntax::with_stack;

/// The longest string that `$` makes at compile time. Forty lines that each double one would fill any memory.
const MAX_JOINED_BYTES: usize = 4096;

pub fn unary(operator: UnaryOperator, operand: &Constant) -> Option<Constant> {
    Some(match (operator, operand) {
        (UnaryOperator::Not, _) => Constant::Bool(!operand.is_true()),
        (UnaryOperator::Plus, Constant::Int(_) | Constant::Float(_)) => operand.clone(),
        (UnaryOperator::Negate, Constant::Int(value)) => Constant::Int(value.wrapping_neg()),
        (UnaryOperator::Negate, Constant::Float(value)) => Constant::Float(-value),
        (UnaryOperator::Complement, Constant::Int(value)) => Constant::Int(!value),
        _ => return None,
    })
}

pub fn arithmetic(operator: ArithmeticOperator, left: &Constant, right: &Constant) -> Option<Constant> {
    match (operator, left, right) {
        (ArithmeticOperator::Join, ..) => {
            let joined = text(left)? + &text(right)?;
            (joined.len() <= MAX_JOINED_BYTES).then(|| Constant::String(joined.into()))
        }
        (_, &Constant::Int(left), &Constant::Int(right)) => on_ints(operator, left, right).map(Constant::Int),
        _ => on_floats(operator, left.as_number()?, right.as_number()?).map(Constant::Float),
    }
}

/// What `$` makes of a constant. Formatting a float is left to the VM.
fn text(constant: &Constant) -> Option<String> {
    match constant {
        Constant::String(text) => (text.len() <= MAX_JOINED_BYTES).then(|| text.to_string()),
        Constant::Float(_) => None,
        _ => Some(constant.to_string()),
    }
}

fn on_ints(operator: ArithmeticOperator, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        ArithmeticOperator::Add => left.wrapping_add(right),
        ArithmeticOperator::Subtract => left.wrapping_sub(right),
        ArithmeticOperator::Multiply => left.wrapping_mul(right),
        ArithmeticOperator::Divide => left.checked_div(right)?,
        ArithmeticOperator::Remainder => left.checked_rem(right)?,
        ArithmeticOperator::Power => left.wrapping_pow(right.try_into().ok()?),
        ArithmeticOperator::ShiftLeft => left.wrapping_shl(right as u32),
        ArithmeticOperator::ShiftRight => left.wrapping_shr(right as u32),
        ArithmeticOperator::And => left & right,
        ArithmeticOperator::Xor => left ^ right,
        ArithmeticOperator::Or => left | right,
        ArithmeticOperator::Join => return None,
    })
}

fn on_floats(operator: ArithmeticOperator, left: f64, right: f64) -> Option<f64> {
    let result = match operator {
        ArithmeticOperator::Add => left + right,
        ArithmeticOperator::Subtract => left - right,
        ArithmeticOperator::Multiply => left * right,
        ArithmeticOperator::Divide if right != 0.0 => left / right,
        _ => return None,
    };
    result.is_finite().then_some(result)
}

/// Folds the values of top-level declarations, which may use the constants that have been declared so far.
pub(super) struct TopLevelFolder<'l> {
    pub linker: &'l Linker<'l>,
    pub ignore_case: bool,
}

impl TopLevelFolder<'_> {
    /// The value of an expression that is made of scalars, constants and operators.
    pub(super) fn constant(&self, expression: &Expression) -> Option<Constant> {
        let fold = |inner| with_stack(|| self.constant(inner));
        match expression.kind {
            ExpressionKind::Scalar(scalar) => Some(scalar.into()),
            ExpressionKind::Name(name) => {
                let declared = self.linker.lookup(name.text, self.ignore_case)?;
                let is_folded = declared.kind == TopLevelKind::Constant;
                is_folded.then(|| self.linker.program.constants[declared.index as usize].clone())
            }
            ExpressionKind::Unary(operator, operand) => unary(operator, &fold(operand)?),
            ExpressionKind::Arithmetic(operator, left, right) => {
                arithmetic(operator, &fold(left)?, &fold(right)?)
            }
            _ => None,
        }
    }

    /// A variable's default as data, if nothing has to run to get it.
    pub(super) fn literal(&self, expression: &Expression) -> Option<Literal> {
        let ExpressionKind::Zeros { length } = expression.kind else {
            return self.nested_literal(expression, 1);
        };
        let Constant::Int(length) = self.constant(length)? else { return None };
        length.try_into().ok().map(Literal::Zeros)
    }

    fn nested_literal(&self, expression: &Expression, depth: usize) -> Option<Literal> {
        if depth > MAX_LITERAL_DEPTH {
            return None;
        }

        let fold = |item| self.nested_literal(item, depth + 1);
        match expression.kind {
            ExpressionKind::Array(items) => {
                items.iter().copied().map(fold).collect::<Option<_>>().map(Literal::Array)
            }
            ExpressionKind::Map(entries) => {
                let folded = entries.iter().map(|entry| Some((entry.key.into(), fold(entry.value)?)));
                folded.collect::<Option<_>>().map(Literal::Map)
            }
            ExpressionKind::Call { callee, arguments } => self.vector(callee, arguments),
            _ => self.constant(expression).map(Literal::Constant),
        }
    }

    /// The result of a call such as `vec2(1, 2)`, unless the script or the engine hides that built-in.
    fn vector(&self, callee: &Expression, arguments: &[&Expression]) -> Option<Literal> {
        let ExpressionKind::Name(name) = callee.kind else { return None };
        let is_hidden = self.linker.lookup(name.text, self.ignore_case).is_some()
            || self.linker.engine().has_root(name.text, self.ignore_case);
        if is_hidden {
            return None;
        }

        let numbers: Option<Vec<f64>> =
            arguments.iter().map(|argument| self.constant(argument)?.as_number()).collect();
        Literal::vector(&key_of(name.text, self.ignore_case), &numbers?)
    }
}
