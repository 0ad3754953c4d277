//! Values on their way into a script.

use super::EngineValue;
use crate::runtime::{Callable, Error, MapEntry, ObjectId, StructType, StructValue};
use crate::snake::vm::base::{Owner, VmResult, fail};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Array, BlockKind, Key, Map, Struct, ValueList, Vector, VmValue, tag};

/// A value of the engine that needs no heap.
#[inline(always)]
pub fn import_plain(value: EngineValue) -> Option<VmValue> {
    Some(match value {
        EngineValue::Nil => VmValue::NULL,
        EngineValue::Bool(truth) => VmValue::bool(truth),
        EngineValue::Int(int) => VmValue::int(int),
        EngineValue::Float(float) => VmValue::float(float),
        EngineValue::Vec2(lanes) => VmValue::vec2(lanes),
        EngineValue::Vec3(lanes) => VmValue::vec3(lanes),
        EngineValue::Entity(id) => VmValue::entity_or_null(id),
        EngineValue::Handle(id) => VmValue::handle(id),
        _ => return None,
    })
}

/// A copy for the instance `owner`.
pub fn import_value(vm: &Vm, owner: Owner, value: EngineValue) -> VmResult<VmValue> {
    match value {
        EngineValue::String(text) => vm.memory.string(text.as_str()),
        EngineValue::Vec4(lanes) => vm.memory.heap.vector(Vector { tag: tag::VEC4, lanes }),
        EngineValue::Quat(lanes) => vm.memory.heap.vector(Vector { tag: tag::QUAT, lanes }),
        EngineValue::List(items) => import_list(vm, owner, &items),
        EngineValue::Map(entries) => import_map(vm, owner, &entries),
        EngineValue::Function(handle) => import_function(vm, owner, handle),
        EngineValue::Struct(value) => import_struct(vm, value).map(VmValue::from),
        EngineValue::Object(object) => import_object(vm, object.id),
        plain => Ok(import_plain(plain).unwrap_or(VmValue::NULL)),
    }
}

/// The same, with no call for the usual arguments of a callback.
#[inline(always)]
pub fn import_argument(vm: &Vm, owner: Owner, value: &EngineValue) -> VmResult<VmValue> {
    match *value {
        EngineValue::Float(float) => Ok(VmValue::float(float)),
        EngineValue::Int(int) => Ok(VmValue::int(int)),
        EngineValue::Struct(value) => import_struct(vm, value).map(VmValue::from),
        other => import_value(vm, owner, other),
    }
}

#[inline(never)]
fn import_struct(vm: &Vm, value: StructValue) -> VmResult<Struct> {
    let heap = &vm.memory.heap;
    let kind = match heap.known_kind_of_struct(value.ty()) {
        Some(kind) => kind,
        None => first_kind_of(vm, value.ty())?,
    };
    // SAFETY: the value holds a struct of its type.
    unsafe { Struct::copy_of_kind(heap, kind, value.as_ptr()) }
}

/// Only a type that this runtime has declared gets a kind.
#[cold]
fn first_kind_of<'a>(vm: &'a Vm, ty: &'static StructType) -> VmResult<&'a BlockKind> {
    if vm.services.api().type_item(ty.number).is_none() {
        fail!("this runtime has not declared {}", ty.name);
    }
    Ok(vm.memory.heap.kind_of_struct(ty))
}

fn import_object(vm: &Vm, id: ObjectId) -> VmResult<VmValue> {
    let heap = &vm.memory.heap;
    if let Some(known) = heap.find_engine_object(id) {
        return Ok(known);
    }
    heap.adopt_engine_object(vm.services.retain_object(id)?).inspect_err(|_| vm.services.release_object(id))
}

fn import_list(vm: &Vm, owner: Owner, items: &[EngineValue]) -> VmResult<VmValue> {
    let heap = &vm.memory.heap;
    heap.admit(items.len() * size_of::<VmValue>())?;
    let array = Array::from_fn(heap, items.len(), |_| VmValue::NULL)?;
    for (index, &item) in items.iter().enumerate() {
        array.set(heap, index, import_value(vm, owner, item)?);
    }
    Ok(array.into())
}

fn import_map(vm: &Vm, owner: Owner, entries: &[MapEntry]) -> VmResult<VmValue> {
    let memory = &*vm.memory;
    let map = Map::empty(&memory.heap)?;
    for entry in entries {
        let value = import_value(vm, owner, entry.value)?;
        // A key that scripts use as a name keeps the map a record.
        if let EngineValue::String(key) = entry.key
            && let Some(name) = memory.find_constant(&key).map(Key::text)
            && map.find(memory, name).is_none()
        {
            map.add_field(memory, name, value)?;
        } else {
            let key = import_value(vm, owner, entry.key)?;
            map.set(memory, Key::checked(key)?, value)?;
        }
    }
    Ok(map.into())
}

/// An instance's own function comes back as itself.
fn import_function(vm: &Vm, owner: Owner, handle: Callable) -> VmResult<VmValue> {
    if let Some(token) = vm.services.unwrap_function(handle)
        && let Some(held) = vm.held_function(token)
        && held.instance.owner == owner
        && let Some(function) = held.function()
    {
        return Ok(function);
    }
    foreign_function(vm, handle)
}

/// A value that calls the function through the runtime, whoever's it is.
pub fn foreign_function(vm: &Vm, handle: Callable) -> VmResult<VmValue> {
    vm.services.retain_function(handle).map_err(Error::for_script)?;
    let foreign = vm.memory.heap.foreign(handle.0);
    if foreign.is_err() {
        // This cannot fail, since the handle has just been retained.
        let _ = vm.services.release_function(handle);
    }
    foreign
}

pub fn import_all(vm: &Vm, owner: Owner, values: &[EngineValue]) -> VmResult<ValueList> {
    let mut imported = ValueList::new();
    for &value in values {
        imported.push(import_value(vm, owner, value)?);
    }
    Ok(imported)
}

/// The results of a call out, as one value: null for none, and an array for several.
pub fn import_results(vm: &Vm, owner: Owner, results: &[EngineValue]) -> VmResult<VmValue> {
    let value = match *results {
        [] => EngineValue::Nil,
        [only] => only,
        _ => EngineValue::list(results),
    };
    // The call has had its effect, so it is only the copying that may be tried again.
    // SAFETY: the collector could have run during the call, and nothing has been made since.
    unsafe { vm.with_room(owner, || import_value(vm, owner, value)) }
}
