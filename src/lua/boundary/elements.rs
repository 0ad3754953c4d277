//! What fixed arrays and buffers have in common. They count from 1, and an index out of range is an error.

use crate::lua::state::stack::LuaStack;
use crate::lua::state::{Lua, calling_function};
use crate::runtime::{Error, Result, Type, Value};
use std::ffi::c_int;
use std::fmt::Display;

/// The key of a metamethod, which for a float with no fraction is that integer, as in a table.
pub fn index_argument(stack: LuaStack, owner: impl Display) -> Result<i64> {
    let of_float = || match Type::Int.accept(Value::Float(stack.number(2)?)) {
        Ok(Value::Int(index)) => Some(index),
        _ => None,
    };
    let refusal =
        || Error::script(format!("{owner}: an index must be an integer, got {}", stack.type_name(2)));
    stack.integer(2).or_else(of_float).ok_or_else(refusal)
}

/// For an `__index`: whether `ipairs` is asking for the element after the last, and so needs nil.
pub fn is_end_of_ipairs(stack: LuaStack, length: usize) -> Result<bool> {
    if stack.integer(2) != Some(length as i64 + 1) {
        return Ok(false);
    }
    stack.push_prelude_function("ipairs_step")?;
    let is_asking = stack.address(-1) == calling_function(stack);
    stack.pop(1);
    Ok(is_asking)
}

/// A `__pairs` that does as `ipairs`.
pub fn pairs_of_elements(_: &Lua, stack: LuaStack) -> Result<c_int> {
    stack.push_prelude_function("ipairs_step")?;
    stack.push_copy(1);
    stack.push_integer(0);
    Ok(3)
}
