//! The built-ins for arrays and maps.

use super::arguments::BuiltinCall;
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::library::{access, operators, sequences};
use crate::snake::vm::machine::{MOVED_VALUES_PER_FUEL, STORED_VALUES_PER_FUEL, Vm};
use crate::snake::vm::values::{Array, Key, Number, View, VmValue, tag};

const FUEL_PER_SORTED_VALUE: usize = 8;

pub fn len(call: BuiltinCall) -> VmResult<VmValue> {
    let length = match call.values[0].view() {
        View::Array(array) => array.len(),
        View::Map(map) => map.len(),
        View::Str(text) => text.chars(),
        _ => {
            sequences::length(call.values[0])?.ok_or_else(|| call.wrong(0, "an array, a map or a string"))?
        }
    };
    Ok(VmValue::int(length as i64))
}

pub fn new_array(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let length = call.int(0)?;
    if length < 0 {
        fail!("an array cannot have the length {length}");
    }
    let array = Array::repeat(&vm.memory.heap, length as u64, call.values[1])?;
    vm.spend_fuel(array.len() / STORED_VALUES_PER_FUEL);
    Ok(array.into())
}

pub fn insert(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let array = call.array(0)?;
    let is_at_end = call.int(1)? == array.len() as i64;
    let index =
        if is_at_end { array.len() } else { access::position_of(call.values[1], array.len(), "an array")? };
    array.insert(&vm.memory.heap, index, call.values[2])?;
    vm.spend_fuel((array.len() - index) / MOVED_VALUES_PER_FUEL);
    Ok(VmValue::NULL)
}

pub fn remove(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let removed = match call.values[0].view() {
        View::Array(array) => {
            let index = access::position_of(call.values[1], array.len(), "an array")?;
            vm.spend_fuel((array.len() - index) / MOVED_VALUES_PER_FUEL);
            array.remove(index)
        }
        View::Map(map) => map.remove(&vm.memory, Key::checked(call.values[1])?)?,
        _ => return Err(call.wrong(0, "an array or a map")),
    };
    Ok(removed.unwrap_or(VmValue::NULL))
}

/// Sorts numbers or strings in one go. The prelude calls this for short arrays, and merges longer ones.
pub fn sort(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let array = call.array(0)?;
    let mut values: Vec<VmValue> = array.iter().collect();
    // This fails for types that have no order.
    for pair in values.windows(2) {
        operators::order(pair[0], pair[1])?;
    }

    let tags = values.iter().fold(0, |tags, value| tags | value.tag());
    if tags == tag::STRING {
        values.sort_by(|x, y| x.as_text().cmp(&y.as_text()));
    } else if tags & tag::FLOAT == 0 {
        values.sort_by_key(|value| value.bits() as i64);
    } else {
        // NaN goes last, so that the order is total.
        let float = |value: &VmValue| Number::of(*value).map_or(0.0, Number::float);
        values.sort_by(|x, y| {
            float(x).partial_cmp(&float(y)).unwrap_or(float(x).is_nan().cmp(&float(y).is_nan()))
        });
    }

    for (index, &value) in values.iter().enumerate() {
        array.set(&vm.memory.heap, index, value);
    }
    vm.spend_fuel(values.len() * FUEL_PER_SORTED_VALUE);
    Ok(VmValue::NULL)
}
