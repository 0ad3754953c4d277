//! The kinds of value that the operators give. `vm/library/operators.rs` defines them.

use super::evident::{Kinds, kind};
use crate::snake::syntax::ast::{ArithmeticOperator, UnaryOperator};

/// The kinds of number that a value may count as. A bool counts as an int, and a string as the number that it spells.
fn as_number(kinds: Kinds) -> Kinds {
    let from_bool = if kinds & kind::BOOL == 0 { 0 } else { kind::INT };
    let from_string = if kinds & kind::STRING == 0 { 0 } else { kind::NUMBER };
    kinds & kind::NUMBER | from_bool | from_string
}

pub(super) fn unary(operator: UnaryOperator, operand: Kinds) -> Kinds {
    match operator {
        UnaryOperator::Not => kind::BOOL,
        UnaryOperator::Complement => kind::INT,
        UnaryOperator::Negate | UnaryOperator::Plus => as_number(operand) | operand & kind::VECTOR,
    }
}

pub(super) fn arithmetic(operator: ArithmeticOperator, left: Kinds, right: Kinds) -> Kinds {
    use ArithmeticOperator::{
        Add, And, Divide, Join, Multiply, Or, Power, Remainder, ShiftLeft, ShiftRight, Subtract, Xor,
    };

    let numbers = of_numbers(as_number(left), as_number(right));
    let alike = left & right & kind::VECTOR;
    let scaled =
        |vector: Kinds, factor: Kinds| if as_number(factor) == 0 { 0 } else { vector & kind::VECTOR };
    let rotated = if left & kind::QUAT == 0 { 0 } else { right & kind::VEC3 };
    match operator {
        Join => kind::STRING,
        And | Or | Xor | ShiftLeft | ShiftRight => kind::INT,
        Remainder => numbers,
        // An int to a negative power is a float.
        Power => numbers | kind::FLOAT,
        Add | Subtract => numbers | alike,
        Divide => numbers | alike | scaled(left, right),
        Multiply => numbers | alike | scaled(left, right) | scaled(right, left) | rotated,
    }
}

fn of_numbers(left: Kinds, right: Kinds) -> Kinds {
    if left == 0 || right == 0 { 0 } else { left & right & kind::INT | (left | right) & kind::FLOAT }
}
