//! Elements and members: `a[i]` and `m.name`, on every type that has them.

use super::queues::QueuedItems;
use super::{objects, sequences, strings};
use crate::snake::bytecode::Builtin;
use crate::snake::lanes::lane_named;
use crate::snake::optimizer::IrOperand;
use crate::snake::vm::base::{Fault, Owner, VmResult, fail};
use crate::snake::vm::boundary::component;
use crate::snake::vm::boundary::members::MemberUse;
use crate::snake::vm::boundary::parts::{self, Place, whole_index};
use crate::snake::vm::code::{VmInstruction, flag};
use crate::snake::vm::machine::{STORED_VALUES_PER_FUEL, Vm};
use crate::snake::vm::values::{Array, DICTIONARY, Key, Map, Number, Str, Tags, Vector, View, VmValue, tag};
use crate::support::suggestion;

/// The types whose methods are all built-ins. A map's are too, unless it has a key of the method's name.
pub const HAS_BUILTIN_METHODS: Tags =
    tag::ARRAY | tag::STRING | tag::VECTOR | tag::NUMBER | tag::STRUCT | tag::QUERY;

/// The position that `index` names among the `len` of `what`.
pub fn position_of(index: VmValue, len: usize, what: &str) -> VmResult<usize> {
    match whole_index(index)? {
        int if (0..len as i64).contains(&int) => Ok(int as usize),
        int => fail!("index {int} is out of range for {what} of length {len}"),
    }
}

/// The operand that names a member.
pub fn name_of(name: VmValue) -> Str {
    name.as_str().expect("the verifier allows only strings as names")
}

fn lane_of(vector: Vector, container: VmValue, name: &str) -> VmResult<usize> {
    match lane_named(name) {
        Some(lane) if lane < vector.size() => Ok(lane),
        _ => fail!("{} has no member '{name}'{}", container.described(), hint_for_read(container, name)),
    }
}

pub fn get_index(vm: &Vm, owner: Owner, container: VmValue, index: VmValue) -> VmResult<VmValue> {
    let container = container.unmarked();
    match container.view() {
        View::Array(array) => {
            Ok(array.get(position_of(index, array.len(), "an array")?).unwrap_or(VmValue::NULL))
        }
        View::Map(map) => Ok(map.get(&vm.memory, Key::checked(index)?).unwrap_or(VmValue::NULL)),
        View::ClassObject(object) if let Some(name) = index.as_str() => {
            objects::get_member(vm, None, object, name)
        }
        View::Str(_) => strings::get_char(vm, container, index),
        View::Struct(whole) => Place::of(whole).part(index)?.read(vm, owner),
        View::Query(query) => {
            Ok(VmValue::entity(query.entities()[position_of(index, query.entities().len(), "a query")?]))
        }
        _ if container.is(tag::ENGINE)
            && let Some(name) = index.as_str() =>
        {
            MemberUse { container, name, instruction: None }.read(vm, owner)
        }
        _ if let Some(buffer) = container.as_engine_object() => {
            Place::in_buffer(buffer, index, false)?.read(vm, owner)
        }
        _ => fail!("cannot index {} with {}", container.described(), index.described()),
    }
}

/// The container is no struct, since a store into one has to replace it.
pub fn set_index(vm: &Vm, owner: Owner, container: VmValue, index: VmValue, value: VmValue) -> VmResult<()> {
    let (container, value) = (container.unmarked(), value.unmarked());
    match container.view() {
        View::Array(array) => {
            array.set(&vm.memory.heap, position_of(index, array.len(), "an array")?, value);
            Ok(())
        }
        View::Map(map) => map.set(&vm.memory, Key::checked(index)?, value),
        View::ClassObject(object) if let Some(name) = index.as_str() => {
            objects::set_member(vm, None, object, name, value)
        }
        View::Str(_) => fail!("a string cannot be changed; make a new one with substr and $"),
        View::Query(_) => fail!("a query cannot be changed"),
        _ if container.is(tag::ENGINE)
            && let Some(name) = index.as_str() =>
        {
            MemberUse { container, name, instruction: None }.write(vm, owner, value)
        }
        _ if let Some(buffer) = container.as_engine_object() => {
            let name = || format!("an element of {}", buffer.ty().name);
            Place::in_buffer(buffer, index, true)?.write(vm, owner, value, name)
        }
        _ => fail!("cannot index {} with {}", container.described(), index.described()),
    }
}

/// The fast path of `get_index` for an entry of a map or a character of a string. `VmValue::NONE` for the rest.
#[inline(never)]
pub fn try_get_entry_or_char(vm: &Vm, container: VmValue, index: VmValue) -> VmValue {
    if let (Some(text), Some(index)) = (container.as_str(), index.as_int()) {
        return vm.memory.ascii_character(text, index as usize).unwrap_or(VmValue::NONE);
    }
    match (container.as_map(), Key::of(index)) {
        (Some(map), Some(key)) => map.get(&vm.memory, key).unwrap_or(VmValue::NULL),
        _ => VmValue::NONE,
    }
}

/// The fast path of `set_index` for a map. False if it has done nothing.
#[inline(never)]
pub fn try_set_entry(vm: &Vm, map: Map, key: VmValue, value: VmValue) -> bool {
    let Some(key) = Key::of(key) else { return false };
    map.set(&vm.memory, key, value).is_ok()
}

/// Finds a field's position, and leaves that in the instruction's cache.
#[inline]
fn find_field(vm: &Vm, instruction: &VmInstruction, map: Map, name: Str) -> Option<usize> {
    let position = map.find(&vm.memory, Key::text(name));
    match position {
        _ if map.shape() == DICTIONARY => instruction.raise(flag::IRREGULAR),
        // SAFETY: the shape has the field at this position.
        Some(position) => unsafe { instruction.cache_record_field(map.shape(), position) },
        None => instruction.raise(flag::POLYMORPHIC),
    }
    position
}

#[inline]
fn get_field(vm: &Vm, instruction: &VmInstruction, map: Map, name: Str) -> Option<VmValue> {
    find_field(vm, instruction, map, name).map(|position| map.at(position))
}

#[inline]
fn set_field(vm: &Vm, instruction: &VmInstruction, map: Map, name: Str, value: VmValue) -> VmResult<()> {
    let position = find_field(vm, instruction, map, name);
    if position.is_none() {
        instruction.raise(flag::IRREGULAR);
    }
    map.set_field(&vm.memory, name, value)
}

/// For when the inline cache has missed: the cases of `get_member` that cannot fail or run scripts. `VmValue::NONE` for
/// the rest.
#[inline(never)]
pub fn try_get_member(vm: &Vm, instruction: &VmInstruction, container: VmValue) -> VmValue {
    let name = name_of(instruction.constant());
    if let Some(map) = container.as_map() {
        get_field(vm, instruction, map, name).unwrap_or(VmValue::NULL)
    } else if let Some(object) = container.as_class_object() {
        objects::try_get_field(vm, Some(instruction), object, name).unwrap_or(VmValue::NONE)
    } else if let (tag::VEC3, &[letter @ b'x'..=b'z']) = (container.tag(), name.text().as_bytes()) {
        VmValue::float(container.lanes()[usize::from(letter - b'x')].into())
    } else if let Some(whole) = container.as_struct() {
        parts::read_cached(instruction, whole).unwrap_or(VmValue::NONE)
    } else {
        component::read_cached(vm, instruction, container).unwrap_or(VmValue::NONE)
    }
}

/// The same, for `set_member`. False if it has done nothing.
#[inline(never)]
pub fn try_set_member(vm: &Vm, instruction: &VmInstruction, container: VmValue, value: VmValue) -> bool {
    match (container.view(), instruction.ir().operands[1]) {
        (View::Map(map), IrOperand::Constant(name)) => {
            set_field(vm, instruction, map, name_of(name), value).is_ok()
        }
        (View::ClassObject(object), IrOperand::Constant(name)) => {
            objects::try_set_field(vm, Some(instruction), object, name_of(name), value)
        }
        _ => component::write_cached(vm, instruction, container, value),
    }
}

/// The fast path of `get_method`. `VmValue::NONE` if that would fail.
#[inline(never)]
pub fn try_get_method(vm: &Vm, instruction: &VmInstruction, object: VmValue) -> VmValue {
    let (Some(map), &IrOperand::Constant(name)) = (object.as_map(), &instruction.ir().operands[1]) else {
        return VmValue::NONE;
    };
    get_field(vm, instruction, map, name_of(name)).unwrap_or(VmValue::NONE)
}

pub fn get_member(
    vm: &Vm,
    owner: Owner,
    instruction: &VmInstruction,
    container: VmValue,
    name: Str,
) -> VmResult<VmValue> {
    let container = container.unmarked();
    match container.view() {
        View::Map(map) => Ok(get_field(vm, instruction, map, name).unwrap_or(VmValue::NULL)),
        View::ClassObject(object) => objects::get_member(vm, Some(instruction), object, name),
        View::Vector(vector) => {
            Ok(VmValue::float(vector.lanes[lane_of(vector, container, name.text())?].into()))
        }
        View::Struct(whole) => parts::read_field(vm, owner, instruction, whole, name),
        _ if container.is(tag::ENGINE) => {
            MemberUse { container, name, instruction: Some(instruction) }.read(vm, owner)
        }
        _ => {
            let hint = hint_for_read(container, name.text());
            fail!("cannot read the member '{}' of {}{hint}", name.text(), container.described())
        }
    }
}

/// Gives the container, which is a new one if it is a vector or a struct.
pub fn set_member(
    vm: &Vm,
    owner: Owner,
    instruction: &VmInstruction,
    container: VmValue,
    name: Str,
    value: VmValue,
) -> VmResult<VmValue> {
    let value = value.unmarked();
    match container.unmarked().view() {
        View::Map(map) => set_field(vm, instruction, map, name, value)?,
        View::ClassObject(object) => objects::set_member(vm, Some(instruction), object, name, value)?,
        View::Vector(vector) => return with_lane(vm, vector, container, name, value),
        View::Struct(whole) => return parts::with_part(vm, owner, whole, &[name.into()], value),
        _ if container.is(tag::ENGINE) => {
            MemberUse { container, name, instruction: Some(instruction) }.write(vm, owner, value)?
        }
        _ => fail!("cannot set the member '{}' of {}", name.text(), container.unmarked().described()),
    }
    Ok(container)
}

/// A copy of `container`, which is this vector, with another value in one lane.
pub fn with_lane(
    vm: &Vm,
    mut vector: Vector,
    container: VmValue,
    name: Str,
    value: VmValue,
) -> VmResult<VmValue> {
    let lane = lane_of(vector, container, name.text())?;
    let Some(number) = Number::of(value) else {
        fail!("a vector's {} must be a number, not {}", name.text(), value.described());
    };
    vector.lanes[lane] = number.float() as f32;
    vm.memory.heap.vector(vector)
}

/// Whether `object.name(...)` is not for the built-in of that name.
pub fn has_own_method(vm: &Vm, object: VmValue, name: Str) -> bool {
    match object.as_map() {
        Some(map) => map.find(&vm.memory, Key::text(name)).is_some(),
        None => !object.is(HAS_BUILTIN_METHODS),
    }
}

/// The function that `object.name(...)` calls, where the object is neither the engine's nor of a class.
pub fn get_method(vm: &Vm, instruction: &VmInstruction, object: VmValue, name: Str) -> VmResult<VmValue> {
    let Some(map) = object.as_map() else {
        let hint = hint_for_call(object, name.text());
        fail!("cannot call the method '{}' of {}{hint}", name.text(), object.described())
    };
    get_field(vm, instruction, map, name).ok_or_else(|| missing_function(vm, map, name.text()))
}

#[cold]
fn missing_function(vm: &Vm, map: Map, name: &str) -> Box<Fault> {
    let functions = map.entries(&vm.memory).filter(|(_, value)| value.is(tag::CALLABLE));
    let keys: Vec<_> = functions.filter_map(|(key, _)| key.as_str()).collect();
    let mut hint = suggestion(name, keys.iter().map(|key| key.text()));
    if hint.is_empty() {
        hint = hint_for_call(map.into(), name);
    }
    Fault::script(format!("the map has no function '{name}'{hint}"))
}

/// The built-in method that a member of the value may have been meant for.
fn method_meant(value: VmValue, name: &str) -> Option<&'static str> {
    Builtin::method_meant_by(name, value.is(tag::VECTOR)).filter(|_| value.is(HAS_BUILTIN_METHODS | tag::MAP))
}

#[cold]
fn hint_for_call(receiver: VmValue, name: &str) -> String {
    match (method_meant(receiver, name), Builtin::with_method_name(name)) {
        (Some(_), Some(builtin)) if builtin != Builtin::Count => {
            format!(" with these arguments; it is {}, with the first before the dot", builtin.usage())
        }
        (Some(meant), _) => format!("; did you mean '{meant}'?"),
        (None, _) => String::new(),
    }
}

#[cold]
fn hint_for_read(container: VmValue, name: &str) -> String {
    method_meant(container, name).map_or(String::new(), |meant| format!("; did you mean '{meant}()'?"))
}

/// A map from its keys followed by its values.
pub fn new_dictionary(vm: &Vm, keys_and_values: &[VmValue]) -> VmResult<VmValue> {
    let (keys, values) = keys_and_values.split_at(keys_and_values.len() / 2);
    let map = Map::empty(&vm.memory.heap)?;
    for (&key, &value) in keys.iter().zip(values) {
        map.set(&vm.memory, Key::checked(key)?, value)?;
    }
    Ok(map.into())
}

/// The array or other sequence that a `for (var v in collection)` walks.
pub fn items(vm: &Vm, collection: VmValue) -> VmResult<VmValue> {
    match collection.view() {
        View::Array(_) => Ok(collection),
        View::Map(map) => keys(vm, map),
        View::Str(text) => strings::characters(vm, text),
        View::ClassObject(_) if let Some(queued) = QueuedItems::of(vm, collection) => queued.to_array(vm),
        _ if sequences::length(collection)?.is_some() => Ok(collection),
        _ => fail!("cannot loop over {}", collection.described()),
    }
}

pub fn keys(vm: &Vm, map: Map) -> VmResult<VmValue> {
    let heap = &vm.memory.heap;
    heap.admit(map.len() * size_of::<VmValue>())?;
    let mut entries = map.entries(&vm.memory);
    let keys = Array::from_fn(heap, map.len(), |_| entries.next().map_or(VmValue::NULL, |(key, _)| key))?;
    vm.spend_fuel(map.len() / STORED_VALUES_PER_FUEL);
    Ok(keys.into())
}
