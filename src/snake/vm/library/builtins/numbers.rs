//! The built-ins for numbers and vectors.

use super::arguments::BuiltinCall;
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Number, Tags, Vector, VmValue, truncate_to_int};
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

pub fn random(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    if call.values.is_empty() {
        return Ok(VmValue::float(vm.services.with_random(|random| random.f64())));
    }
    let low = call.int(0)?;
    let high = call.int(1)?;
    if low > high {
        fail!("random(low, high): {low} is above {high}");
    }
    Ok(VmValue::int(vm.services.with_random(|random| random.i64(low..=high))))
}

pub fn vector(vm: &Vm, call: BuiltinCall, tag: Tags) -> VmResult<VmValue> {
    let mut lanes = [0.0; 4];
    for (index, lane) in lanes[..call.values.len()].iter_mut().enumerate() {
        *lane = call.float(index)? as f32;
    }
    vm.memory.heap.vector(Vector { tag, lanes })
}
