//! The built-ins for arrays and maps.

use super::arguments::BuiltinCall;
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::library::queues::QueuedItems;
use crate::snake::vm::library::{access, operators, sequences};
use crate::snake::vm::machine::{MOVED_VALUES_PER_FUEL, STORED_VALUES_PER_FUEL, Vm};
use crate::snake::vm::values::{Array, Key, MAX_LENGTH, Number, View, VmValue, tag};

const FUEL_PER_SORTED_VALUE: usize = 8;

pub fn len(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let length = match call.values[0].view() {
        View::Array(array) => array.len(),
        View::Map(map) => map.len(),
        View::Str(text) => text.chars(),
        View::ClassObject(object) if let Some(queued) = QueuedItems::of(vm, object.into()) => queued.count(),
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

pub fn get(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let found = match call.values[0].view() {
        View::Array(array) => usize::try_from(call.int(1)?).ok().and_then(|index| array.get(index)),
        View::Map(map) => map.get(&vm.memory, Key::checked(call.values[1])?),
        _ => return Err(call.wrong(0, "an array or a map")),
    };
    Ok(found.unwrap_or(call.values[2]))
}

pub fn values(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let map = call.map(0)?;
    let heap = &vm.memory.heap;
    heap.admit(map.len() * size_of::<VmValue>())?;
    vm.spend_fuel_within_time(map.len() / STORED_VALUES_PER_FUEL)?;
    let mut entries = map.entries(&vm.memory);
    let next_value = |_| entries.next().map_or(VmValue::NULL, |(_, value)| value);
    Array::from_fn(heap, map.len(), next_value).map(VmValue::from)
}

pub fn range(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let (start, end, step) = match call.values.len() {
        1 => (0, call.int(0)?, 1),
        2 => (call.int(0)?, call.int(1)?, 1),
        _ => (call.int(0)?, call.int(1)?, call.int(2)?),
    };
    if step == 0 {
        fail!("range: the step cannot be 0");
    }
    let leads_to_end = (start < end) == (step > 0);
    let count = if leads_to_end { end.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
    // Making the array refuses one that is too long.
    let len = count.min(MAX_LENGTH as u64 + 1) as usize;

    let heap = &vm.memory.heap;
    heap.admit(len.saturating_mul(size_of::<VmValue>()))?;
    let item = |index| VmValue::int(start.wrapping_add(step.wrapping_mul(index as i64)));
    let array = Array::from_fn(heap, len, item)?;
    vm.spend_fuel(len / STORED_VALUES_PER_FUEL);
    Ok(array.into())
}

pub fn clear(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    match call.values[0].view() {
        View::Array(array) => array.truncate(0),
        View::Map(map) => map.clear(&vm.memory.heap),
        _ => return Err(call.wrong(0, "an array or a map")),
    }
    Ok(VmValue::NULL)
}

pub fn extend(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let array = call.array(0)?;
    let other = call.array(1)?;
    vm.spend_fuel_within_time(other.len() / STORED_VALUES_PER_FUEL)?;
    array.extend(&vm.memory.heap, other)?;
    Ok(VmValue::NULL)
}

pub fn reverse(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let array = call.array(0)?;
    vm.spend_fuel_within_time(array.len() / STORED_VALUES_PER_FUEL)?;
    for index in 0..array.len() / 2 {
        array.swap(&vm.memory.heap, index, array.len() - 1 - index);
    }
    Ok(VmValue::NULL)
}

pub fn merge(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let map = call.map(0)?;
    let other = call.map(1)?;
    vm.spend_fuel_within_time(other.len())?;
    map.merge(&vm.memory, other)?;
    Ok(VmValue::NULL)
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
