//! The built-ins that go through an array or a string, to find something or to add it up.

use super::arguments::BuiltinCall;
use super::text::scanned_string;
use crate::snake::optimizer::Arithmetic;
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::library::operators;
use crate::snake::vm::machine::{
    BYTES_PER_FUEL, MOVED_VALUES_PER_FUEL, SCANNED_BYTES_PER_FUEL, STORED_VALUES_PER_FUEL, Vm,
};
use crate::snake::vm::values::{Array, Key, Str, View, VmValue, tag};
use std::cmp::Ordering;

const ARRAY_OR_STRING: &str = "an array or a string";

/// Comparing strings costs no fuel, but an array of long ones must not outlast the time limit.
#[inline]
fn check_time_for(vm: &Vm, item: VmValue) -> VmResult<()> {
    vm.check_time_after(1 + item.as_str().map_or(0, Str::len) / BYTES_PER_FUEL)
}

fn index_or_minus_one(index: Option<usize>) -> VmValue {
    VmValue::int(index.map_or(-1, |index| index as i64))
}

/// The first of these indices that holds `wanted`. Only those that are looked at are paid for.
fn find_item(
    vm: &Vm,
    array: Array,
    indices: impl Iterator<Item = usize>,
    wanted: VmValue,
) -> VmResult<Option<usize>> {
    let mut passed = 0;
    let mut found = None;
    for index in indices {
        check_time_for(vm, wanted)?;
        if array.get(index).is_some_and(|item| operators::equal(item, wanted)) {
            found = Some(index);
            break;
        }
        passed += 1;
    }
    vm.spend_fuel(passed / STORED_VALUES_PER_FUEL);
    Ok(found)
}

/// The same for a part of a string, counting in characters.
fn find_part(vm: &Vm, string: Str, start: usize, part: &str) -> VmResult<Option<usize>> {
    if start > string.chars() {
        return Ok(None);
    }
    let rest = vm.memory.slice(&string, start, usize::MAX);
    let found = memchr::memmem::find(rest.as_bytes(), part.as_bytes());
    vm.spend_fuel_within_time((found.unwrap_or(rest.len()) + part.len()) / SCANNED_BYTES_PER_FUEL)?;
    Ok(found.map(|byte| start + if string.is_ascii() { byte } else { rest[..byte].chars().count() }))
}

pub fn contains(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let found = match call.values[0].view() {
        View::Array(array) => find_item(vm, array, 0..array.len(), call.values[1])?,
        View::Str(string) => find_part(vm, string, 0, call.text(1)?)?,
        View::Map(map) => map.find(&vm.memory, Key::checked(call.values[1])?),
        _ => return Err(call.wrong(0, "an array, a map or a string")),
    };
    Ok(VmValue::bool(found.is_some()))
}

pub fn index_of(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let start = if call.values.len() > 2 { call.size(2)? } else { 0 };
    let found = match call.values[0].view() {
        View::Array(array) => find_item(vm, array, start..array.len(), call.values[1])?,
        View::Str(string) => find_part(vm, string, start, call.text(1)?)?,
        _ => return Err(call.wrong(0, ARRAY_OR_STRING)),
    };
    Ok(index_or_minus_one(found))
}

pub fn last_index_of(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let found = match call.values[0].view() {
        View::Array(array) => find_item(vm, array, (0..array.len()).rev(), call.values[1])?,
        View::Str(_) => {
            let string = scanned_string(vm, call)?;
            let part = scanned_part(vm, call)?;
            string.text().rfind(part).map(|byte| string.text()[..byte].chars().count())
        }
        _ => return Err(call.wrong(0, ARRAY_OR_STRING)),
    };
    Ok(index_or_minus_one(found))
}

/// The second argument, once the fuel for preparing a search for it has been spent.
pub fn scanned_part<'a>(vm: &Vm, call: BuiltinCall<'a>) -> VmResult<&'a str> {
    let part = call.text(1)?;
    vm.spend_fuel_within_time(part.len() / SCANNED_BYTES_PER_FUEL)?;
    Ok(part)
}

/// How often the second argument is in the first, with no overlaps.
pub fn count_parts(vm: &Vm, call: BuiltinCall) -> VmResult<usize> {
    let string = scanned_string(vm, call)?;
    let part = scanned_part(vm, call)?;
    if part.is_empty() {
        fail!("{}: the text to look for is empty", call.builtin.name());
    }
    let mut count = 0;
    for _ in string.text().matches(part) {
        vm.spend_fuel_within_time(1)?;
        count += 1;
    }
    Ok(count)
}

pub fn count(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let count = match call.values[0].view() {
        View::Array(array) => {
            let mut count = 0;
            for item in array.iter() {
                check_time_for(vm, item)?;
                count += usize::from(operators::equal(item, call.values[1]));
            }
            vm.spend_fuel(array.len() / STORED_VALUES_PER_FUEL);
            count
        }
        View::Str(_) => count_parts(vm, call)?,
        _ => return Err(call.wrong(0, ARRAY_OR_STRING)),
    };
    Ok(VmValue::int(count as i64))
}

pub fn erase(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let array = call.array(0)?;
    let found = find_item(vm, array, 0..array.len(), call.values[1])?;
    if let Some(index) = found {
        vm.spend_fuel((array.len() - index) / MOVED_VALUES_PER_FUEL);
        array.remove(index);
    }
    Ok(VmValue::bool(found.is_some()))
}

pub fn sum(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let array = call.array(0)?;
    let mut items = array.iter().peekable();
    // A vector cannot be added to 0.
    let mut total = items.next_if(|first| first.is(tag::VECTOR)).unwrap_or(VmValue::int(0));
    for item in items {
        check_time_for(vm, item)?;
        // Each sum of two wide vectors is a new object.
        vm.memory.heap.admit(0)?;
        total = operators::arithmetic(vm, Arithmetic::Add, total, item)?;
    }
    vm.spend_fuel(array.len() / STORED_VALUES_PER_FUEL);
    Ok(total)
}

/// The first item that no later one is `beyond`.
pub fn extreme_item(vm: &Vm, call: BuiltinCall, beyond: Ordering) -> VmResult<VmValue> {
    let array = call.array(0)?;
    let mut best = array.get(0).unwrap_or(VmValue::NULL);
    for item in array.iter() {
        check_time_for(vm, item)?;
        if operators::order(item, best)? == Some(beyond) {
            best = item;
        }
    }
    vm.spend_fuel(array.len() / STORED_VALUES_PER_FUEL);
    Ok(best)
}
