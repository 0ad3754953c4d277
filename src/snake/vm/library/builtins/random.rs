//! The built-ins that draw on the runtime's seeded generator.
//!
//! One that fails may be run again, so each makes all of its checks before it draws.

use super::arguments::BuiltinCall;
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::library::scalar_math;
use crate::snake::vm::machine::{STORED_VALUES_PER_FUEL, Vm};
use crate::snake::vm::values::{View, VmValue};

/// A float from 0 up to 1.
fn fraction(vm: &Vm) -> f64 {
    vm.services.with_random(|random| random.f64())
}

/// It draws 64 bits on every system, so that a seed gives the same game everywhere.
fn index_below(vm: &Vm, len: usize) -> usize {
    vm.services.with_random(|random| random.u64(..len as u64)) as usize
}

pub fn number(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    if call.values.is_empty() {
        return Ok(VmValue::float(fraction(vm)));
    }
    let low = call.int(0)?;
    let high = call.int(1)?;
    if low > high {
        fail!("random(low, high): {low} is above {high}");
    }
    Ok(VmValue::int(vm.services.with_random(|random| random.i64(low..=high))))
}

pub fn float(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let low = call.float(0)?;
    let high = call.float(1)?;
    if !low.is_finite() || !high.is_finite() {
        fail!("random_float(low, high): both ends must be finite");
    }
    if low > high {
        fail!("random_float(low, high): {low:?} is above {high:?}");
    }
    // Rounding could otherwise give `high`, or a number just outside the range.
    let greatest = high.next_down().max(low);
    Ok(VmValue::float(scalar_math::lerp(low, high, fraction(vm)).clamp(low, greatest)))
}

pub fn item(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let array = call.array(0)?;
    if array.len() == 0 {
        fail!("random_item: the array is empty");
    }
    Ok(array.get(index_below(vm, array.len())).expect("the index is in range"))
}

pub fn weighted(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    match call.values[0].view() {
        View::Array(array) => draw_key(vm, array.len(), || (0..).map(VmValue::int).zip(array.iter())),
        View::Map(map) => draw_key(vm, map.len(), || map.entries(&vm.memory)),
        _ => Err(call.wrong(0, "an array or a map")),
    }
}

/// `entries` gives the `len` keys, each with its weight.
fn draw_key<Entries>(vm: &Vm, len: usize, entries: impl Fn() -> Entries) -> VmResult<VmValue>
where
    Entries: Iterator<Item = (VmValue, VmValue)>,
{
    vm.spend_fuel_within_time(len / STORED_VALUES_PER_FUEL)?;
    let mut total = 0.0;
    for (_, weight) in entries() {
        match weight.as_number() {
            Some(weight @ 0.0..) => total += weight,
            Some(weight) => fail!("random_weighted: a weight cannot be {weight}"),
            None => fail!("random_weighted: a weight must be a number, not {}", weight.described()),
        }
    }
    if total == 0.0 || total.is_infinite() {
        fail!("random_weighted: the weights add up to {total}");
    }

    let mut rest = fraction(vm) * total;
    let mut chosen = VmValue::NULL;
    for (key, weight) in entries() {
        let Some(weight) = weight.as_number().filter(|&weight| weight > 0.0) else { continue };
        // If rounding leaves some over at the end, the last key that has any weight is chosen.
        chosen = key;
        rest -= weight;
        if rest < 0.0 {
            break;
        }
    }
    Ok(chosen)
}

pub fn shuffle(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let array = call.array(0)?;
    vm.spend_fuel_within_time(array.len())?;
    for last in (1..array.len()).rev() {
        array.swap(&vm.memory.heap, last, index_below(vm, last + 1));
    }
    Ok(VmValue::NULL)
}
