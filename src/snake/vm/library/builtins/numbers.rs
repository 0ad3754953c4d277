//! The built-ins for numbers.

use super::arguments::BuiltinCall;
use crate::snake::optimizer::Arithmetic;
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::library::{operators, scalar_math};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Number, VmValue, truncate_to_int};
use std::cmp::Ordering;

pub fn abs(call: BuiltinCall) -> VmResult<VmValue> {
    Ok(match call.number(0)? {
        Number::Int(int) => VmValue::int(int.wrapping_abs()),
        Number::Float(float) => VmValue::float(float.abs()),
    })
}

/// The first argument as an int, with a float rounded by `round`.
pub fn rounded(call: BuiltinCall, round: fn(f64) -> f64) -> VmResult<VmValue> {
    match call.number(0)? {
        Number::Int(int) => Ok(VmValue::int(int)),
        Number::Float(float) => match truncate_to_int(round(float)) {
            Some(int) => Ok(VmValue::int(int)),
            None => fail!("{}: {float:?} does not fit an int", call.builtin.name()),
        },
    }
}

/// The first argument that no later one is `beyond`.
pub fn extreme(call: BuiltinCall, beyond: Ordering) -> VmResult<VmValue> {
    let mut best = call.number(0)?;
    for index in 1..call.values.len() {
        let other = call.number(index)?;
        if other.compare(best) == Some(beyond) {
            best = other;
        }
    }
    Ok(best.into())
}

pub fn sign(call: BuiltinCall) -> VmResult<VmValue> {
    Ok(match call.number(0)? {
        Number::Int(int) => VmValue::int(int.signum()),
        Number::Float(float) => VmValue::float(scalar_math::sign(float)),
    })
}

pub fn power(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    operators::arithmetic(vm, Arithmetic::Power, call.number(0)?.into(), call.number(1)?.into())
}

/// A float stays a float even at a bound that is an int, or else a later `/` would truncate only there.
pub fn clamp(call: BuiltinCall) -> VmResult<VmValue> {
    Ok(match (call.number(0)?, call.number(1)?, call.number(2)?) {
        (Number::Int(x), Number::Int(low), Number::Int(high)) => {
            VmValue::int(scalar_math::clamp(x, low, high))
        }
        (x, low, high) => VmValue::float(scalar_math::clamp(x.float(), low.float(), high.float())),
    })
}

pub fn wrap(call: BuiltinCall) -> VmResult<VmValue> {
    let (x, low, high) = (call.number(0)?, call.number(1)?, call.number(2)?);
    if low.compare(high) != Some(Ordering::Less) {
        fail!("wrap(x, low, high): low must be below high");
    }
    let (Number::Int(x), Number::Int(low), Number::Int(high)) = (x, low, high) else {
        return Ok(VmValue::float(scalar_math::wrap(x.float(), low.float(), high.float())));
    };

    // The distances may not fit an int, but the result does.
    let span = high.abs_diff(low);
    let beyond = x.abs_diff(low) % span;
    let offset = if x < low && beyond > 0 { span - beyond } else { beyond };
    Ok(VmValue::int(low.wrapping_add_unsigned(offset)))
}

pub fn from_three(call: BuiltinCall, formula: fn(f64, f64, f64) -> f64) -> VmResult<VmValue> {
    Ok(VmValue::float(formula(call.float(0)?, call.float(1)?, call.float(2)?)))
}

pub fn remap(call: BuiltinCall) -> VmResult<VmValue> {
    let (x, from, to) = (call.float(0)?, call.float(1)?, call.float(2)?);
    Ok(VmValue::float(scalar_math::remap(x, from, to, call.float(3)?, call.float(4)?)))
}
