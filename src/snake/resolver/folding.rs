//! Works out at compile time what is sure to come out the same at run time, on any machine.
//!
//! Each function gives `None` for what has to be left to run time, errors included. The resolver folds top-level
//! declarations, since their values decide what kind of name each is, and the code generator folds the rest.

use super::expressions::dotted_text;
use crate::snake::bytecode::limits::MAX_LITERAL_DEPTH;
use crate::snake::bytecode::{Builtin, Constant, Literal};
use crate::snake::linker::{Linker, TopLevelKind};
use crate::snake::names::key_of;
use crate::snake::syntax::ast::{ArithmeticOperator, Expression, ExpressionKind, TypeNode, UnaryOperator};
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
    /// Whether every name has been declared. Until then, one that is yet to come may hide a built-in constant.
    pub knows_all_names: bool,
    /// In an enum: the members so far, which need no `Enum.` before them.
    pub members: &'l [(String, i64)],
}

impl<'l> TopLevelFolder<'l> {
    pub(super) fn among(self, members: &'l [(String, i64)]) -> Self {
        Self { members, ..self }
    }

    /// The value of a `const`, if it is a scalar that is sure to be of its type.
    pub(super) fn typed_constant(&self, value: &Expression, ty: Option<&TypeNode>) -> Option<Constant> {
        let constant = self.constant(value)?;
        let Some(ty) = ty else { return Some(constant) };
        let ty = self.linker.resolve_type(ty, self.ignore_case).ok().filter(|ty| ty.basic().is_some())?;
        match self.linker.fit_literal(&ty, &Literal::Constant(constant))? {
            Literal::Constant(fitted) => Some(fitted),
            _ => None,
        }
    }

    fn named_constant(&self, name: &str) -> Option<Constant> {
        if let Some((_, number)) = self.members.iter().find(|(member, _)| member == name) {
            return Some(Constant::Int(*number));
        }
        let Some(declared) = self.linker.lookup(name, self.ignore_case) else {
            let is_unhidden = self.knows_all_names && !self.linker.engine().has_root(name, self.ignore_case);
            return Builtin::constant_named(name).filter(|_| is_unhidden);
        };
        let is_folded = declared.kind == TopLevelKind::Constant;
        is_folded.then(|| self.linker.program.constants[declared.index as usize].clone())
    }

    /// The value of an expression that is made of scalars, constants and operators.
    pub(super) fn constant(&self, expression: &Expression) -> Option<Constant> {
        let fold = |inner| with_stack(|| self.constant(inner));
        match expression.kind {
            ExpressionKind::Scalar(scalar) => Some(scalar.into()),
            ExpressionKind::Name(_) | ExpressionKind::Member { .. } => {
                self.named_constant(&dotted_text(expression)?)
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
                let folded =
                    entries.iter().map(|entry| Some((entry.key.fixed()?.into(), fold(entry.value)?)));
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
