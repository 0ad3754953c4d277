//! The built-ins that copy arrays, maps and objects, whole or in part.

use super::arguments::BuiltinCall;
use crate::snake::vm::base::VmResult;
use crate::snake::vm::library::queues::is_queue_or_heap;
use crate::snake::vm::library::strings;
use crate::snake::vm::machine::{STORED_VALUES_PER_FUEL, Vm};
use crate::snake::vm::values::{Array, View, VmValue, tag};
use foldhash::HashMap;
use std::ops::Range;

/// The types that a deep copy goes into.
const COPIED: tag::Tags = tag::ARRAY | tag::SHAPED;
/// For making an array or a map of a deep copy, and remembering it.
const FUEL_PER_OBJECT: usize = 4;

/// A new array, map or object with the same contents, and any other value as it is.
pub fn copy(vm: &Vm, value: VmValue) -> VmResult<VmValue> {
    match value.view() {
        View::Array(array) => copy_items(vm, array, 0..array.len()),
        View::Map(map) => {
            vm.spend_fuel_within_time(map.len())?;
            map.copy(&vm.memory).map(VmValue::from)
        }
        View::ClassObject(object) => {
            let made = object.copy(&vm.memory.heap)?;
            // The arrays in which these keep their items are part of them.
            if is_queue_or_heap(vm, value) {
                for (position, (_, part)) in
                    made.fields().enumerate().filter(|(_, (_, part))| part.is(tag::ARRAY))
                {
                    made.set_at(&vm.memory.heap, position, copy(vm, part)?);
                }
            }
            Ok(made.into())
        }
        _ => Ok(value),
    }
}

/// A new array of the items in a range, which is inside the array.
pub fn copy_items(vm: &Vm, array: Array, range: Range<usize>) -> VmResult<VmValue> {
    let heap = &vm.memory.heap;
    heap.admit(range.len() * size_of::<VmValue>())?;
    vm.spend_fuel_within_time(range.len() / STORED_VALUES_PER_FUEL)?;
    let item = |index| array.get(range.start + index).expect("the range is inside the array");
    Array::from_fn(heap, range.len(), item).map(VmValue::from)
}

pub fn slice(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    match call.values[0].view() {
        View::Array(array) => copy_items(vm, array, slice_range(call, array.len())?),
        View::Str(string) => {
            let range = slice_range(call, string.chars())?;
            strings::substring(vm, string, range.start, range.len())
        }
        _ => Err(call.wrong(0, "an array or a string")),
    }
}

/// A negative position counts from the end, and one that is out of range stands for the nearer end.
fn slice_range(call: BuiltinCall, len: usize) -> VmResult<Range<usize>> {
    let position =
        |index: i64| (if index < 0 { index + len as i64 } else { index }).clamp(0, len as i64) as usize;
    let start = position(call.int(1)?);
    let end = if call.values.len() > 2 { position(call.int(2)?) } else { len };
    Ok(start..end.max(start))
}

pub fn merged(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let map = call.map(0)?;
    let other = call.map(1)?;
    vm.spend_fuel_within_time(map.len() + other.len())?;
    let merged = map.copy(&vm.memory)?;
    merged.merge(&vm.memory, other)?;
    Ok(merged.into())
}

/// It does not recurse, so a long chain cannot overflow the native stack.
pub fn deep_copy(vm: &Vm, value: VmValue) -> VmResult<VmValue> {
    let mut copier = DeepCopier { vm, copies: HashMap::default(), unfinished: Vec::new() };
    let root = copier.copy_of(value)?;
    while let Some(object) = copier.unfinished.pop() {
        copier.replace_parts(object)?;
    }
    Ok(root)
}

struct DeepCopier<'a> {
    vm: &'a Vm,
    /// The copy of each object that has been met, by the original's address.
    copies: HashMap<u64, VmValue>,
    /// The copies that still hold the parts of their originals.
    unfinished: Vec<VmValue>,
}

impl DeepCopier<'_> {
    fn copy_of(&mut self, original: VmValue) -> VmResult<VmValue> {
        if !original.is(COPIED) {
            return Ok(original);
        }
        self.vm.spend_fuel_within_time(FUEL_PER_OBJECT)?;
        if let Some(&known) = self.copies.get(&original.bits()) {
            return Ok(known);
        }
        let made = copy(self.vm, original)?;
        self.copies.insert(original.bits(), made);
        self.unfinished.push(made);
        Ok(made)
    }

    fn replace_parts(&mut self, object: VmValue) -> VmResult<()> {
        let heap = &self.vm.memory.heap;
        if let Some(array) = object.as_array() {
            for (index, item) in array.iter().enumerate() {
                array.set(heap, index, self.copy_of(item)?);
            }
        } else if let Some(map) = object.as_map() {
            // A map that has just been copied has no gaps.
            for position in 0..map.len() {
                map.set_at(heap, position, self.copy_of(map.at(position))?);
            }
        } else if let Some(object) = object.as_class_object() {
            for (position, (_, value)) in object.fields().enumerate() {
                object.set_at(heap, position, self.copy_of(value)?);
            }
        }
        Ok(())
    }
}
