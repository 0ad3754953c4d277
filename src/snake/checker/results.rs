//! What the checker knows of the results of operators and built-ins, for a tool that names types by their words.
//!
//! A type is one of `BASIC_TYPES`, and is `any` if it is unknown or may be one of several.

use super::evident::{Evident, Kinds, kind};
use super::{builtins, operators};
use crate::snake::bytecode::{BASIC_TYPES, Builtin};
use crate::snake::syntax::ast::ArithmeticOperator;

pub fn type_of_arithmetic(operator: ArithmeticOperator, left: &str, right: &str) -> &'static str {
    type_of(operators::arithmetic(operator, kind::named(left), kind::named(right)))
}

/// A method's receiver is the first of the arguments.
pub fn type_of_builtin(builtin: Builtin, arguments: &[&str]) -> &'static str {
    let arguments: Vec<_> = arguments.iter().map(|name| Evident::of(kind::named(name))).collect();
    type_of(builtins::result_of(builtin, &arguments))
}

fn type_of(kinds: Kinds) -> &'static str {
    BASIC_TYPES.into_iter().find(|name| kind::named(name) == kinds & !kind::NULL).unwrap_or("any")
}
