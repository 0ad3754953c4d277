//! Values on their way out of a script.

use super::EngineValue;
use crate::runtime::{Callable, EngineObject, Error, MAX_VALUE_DEPTH, MapEntry, Text};
use crate::snake::vm::base::{Owner, VmResult, fail};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::Instance;
use crate::snake::vm::values::{Array, NO_HOME, Vector, View, VmValue, tag};
use bumpalo::Bump;
use smallvec::SmallVec;
use std::rc::Rc;

/// One unit of fuel pays for copying this many bytes out.
const EXPORTED_BYTES_PER_FUEL: usize = 24;
/// An arena that has grown past this is not kept for the next call.
const LARGEST_SPARE_ARENA: usize = 1 << 20;

/// A value that needs no copying: a string or a struct is lent. A string that has been built on may need it.
#[inline(always)]
pub fn export_plain(value: &VmValue) -> Option<EngineValue<'_>> {
    // SAFETY: the result lasts no longer than the value.
    unsafe { lend(*value) }
}

/// The same, for a lifetime that the caller chooses.
///
/// # Safety
/// If the value is a string or a struct, something keeps it alive for that long.
#[inline(always)]
pub unsafe fn lend<'a>(value: VmValue) -> Option<EngineValue<'a>> {
    Some(match value.view() {
        View::Null => EngineValue::Nil,
        View::Bool(truth) => EngineValue::Bool(truth),
        View::Int(int) => EngineValue::Int(int),
        View::Float(float) => EngineValue::Float(float),
        View::Str(string) => {
            let text = string.terminated()?;
            // SAFETY: the text is UTF-8, ends in NUL and never changes.
            EngineValue::String(unsafe { Text::from_raw(text.as_ptr(), text.len()) })
        }
        View::Entity(id) => EngineValue::Entity(id),
        View::Handle(id) => EngineValue::Handle(id),
        View::Vector(Vector { tag: tag::VEC2, lanes: [x, y, ..] }) => EngineValue::Vec2([x, y]),
        View::Vector(Vector { tag: tag::VEC3, lanes: [x, y, z, _] }) => EngineValue::Vec3([x, y, z]),
        View::Vector(Vector { tag: tag::VEC4, lanes }) => EngineValue::Vec4(lanes),
        View::Vector(Vector { lanes, .. }) => EngineValue::Quat(lanes),
        // SAFETY: the caller's promise.
        View::Struct(value) => EngineValue::Struct(unsafe { value.lend() }?),
        _ => return value.as_engine_object().map(EngineObject::value),
    })
}

/// A copy that borrows only from the arena, for when it is the engine that asks. It costs no fuel.
pub fn export_for_engine<'a>(
    vm: &Vm,
    owner: Owner,
    value: VmValue,
    arena: &'a Bump,
) -> VmResult<EngineValue<'a>> {
    Exporter { vm, owner, arena, spends_fuel: false }.copy(value, 0)
}

/// Lends `values` to a call that a script makes. They must be in a frame, which keeps them alive.
pub fn with_exported<R>(
    vm: &Vm,
    owner: Owner,
    values: &[VmValue],
    call: impl FnOnce(&[EngineValue]) -> VmResult<R>,
) -> VmResult<R> {
    let mut arena = vm.spare_arena.take().unwrap_or_default();
    let exporter = Exporter { vm, owner, arena: &arena, spends_fuel: true };
    let result = exporter.lend_or_copy_all(values).and_then(|exported| call(&exported));

    if arena.allocated_bytes() <= LARGEST_SPARE_ARENA {
        arena.reset();
        vm.spare_arena.set(Some(arena));
    }
    result
}

/// Copies values into an arena, within the limits of time and memory.
struct Exporter<'vm, 'a> {
    vm: &'vm Vm,
    /// The instance whose values they are.
    owner: Owner,
    arena: &'a Bump,
    spends_fuel: bool,
}

impl<'a> Exporter<'_, 'a> {
    #[inline]
    fn lend_or_copy_all(&self, values: &'a [VmValue]) -> VmResult<SmallVec<[EngineValue<'a>; 8]>> {
        let mut exported = SmallVec::new();
        for value in values {
            match export_plain(value) {
                Some(plain) => exported.push(plain),
                // Whether a string can be lent depends on a capacity, so copying it instead costs no fuel.
                None if value.is(tag::STRING) => {
                    exported.push(Exporter { spends_fuel: false, ..*self }.copy(*value, 0)?);
                }
                None => exported.push(self.copy(*value, 0)?),
            }
        }
        Ok(exported)
    }

    fn copy(&self, value: VmValue, depth: usize) -> VmResult<EngineValue<'a>> {
        if depth >= MAX_VALUE_DEPTH && value.is(tag::ARRAY | tag::SHAPED) {
            fail!("a value that leaves the script is cyclic or nested over {MAX_VALUE_DEPTH} deep");
        }
        match value.view() {
            View::Str(text) => {
                self.admit(text.len())?;
                Ok(EngineValue::string(text.text(), self.arena))
            }
            View::Array(array) => self.copy_array(array, depth + 1),
            View::Map(map) => self.copy_entries(map.len(), map.entries(&self.vm.memory), depth + 1),
            View::ClassObject(object) => {
                let fields = object.fields().map(|(name, value)| (name.into(), value));
                self.copy_entries(object.layout().fields.len(), fields, depth + 1)
            }
            View::Function => Ok(EngineValue::Function(handle_of(self.vm, self.owner, value)?)),
            View::Struct(value) => {
                self.admit(value.layout().size())?;
                // SAFETY: it holds its own layout.
                Ok(unsafe { value.layout().load(value.data(), self.arena) })
            }
            View::Query(query) => {
                self.admit(query.entities().len() * size_of::<EngineValue>())?;
                let entities = query.entities().iter().map(|&entity| EngineValue::Entity(entity));
                Ok(EngineValue::list(self.arena.alloc_slice_fill_iter(entities)))
            }
            // SAFETY: it is no string or struct.
            _ => match unsafe { lend(value) } {
                Some(plain) => Ok(plain),
                None => fail!("a component cannot leave its script; pass its entity"),
            },
        }
    }

    fn copy_array(&self, array: Array, depth: usize) -> VmResult<EngineValue<'a>> {
        self.admit(array.len() * size_of::<EngineValue>())?;
        let items = self.arena.alloc_slice_fill_copy(array.len(), EngineValue::Nil);
        for (place, item) in items.iter_mut().zip(array.iter()) {
            *place = self.copy(item, depth)?;
        }
        Ok(EngineValue::list(items))
    }

    /// Makes a map. An object of a class leaves its script as one of its fields.
    fn copy_entries(
        &self,
        count: usize,
        pairs: impl Iterator<Item = (VmValue, VmValue)>,
        depth: usize,
    ) -> VmResult<EngineValue<'a>> {
        self.admit(count * size_of::<MapEntry>())?;
        let blank = MapEntry { key: EngineValue::Nil, value: EngineValue::Nil };
        let entries = self.arena.alloc_slice_fill_copy(count, blank);
        for (place, (key, value)) in entries.iter_mut().zip(pairs) {
            *place = MapEntry { key: self.copy(key, depth)?, value: self.copy(value, depth)? };
        }
        Ok(EngineValue::map(entries))
    }

    /// Fails if copying this many more bytes would pass a limit.
    fn admit(&self, bytes: usize) -> VmResult<()> {
        if self.arena.allocated_bytes() + bytes > self.vm.memory.heap.limit() {
            return Err(self.vm.services.memory_error().into());
        }
        let work = 1 + bytes / EXPORTED_BYTES_PER_FUEL;
        if self.spends_fuel {
            self.vm.spend_fuel(work);
        }
        self.vm.check_time_after(work)
    }
}

/// The instance in which the engine, or a task, runs a function value that `owner` has. That is the one which it belongs
/// to, if it belongs to any.
pub fn instance_for(vm: &Vm, owner: Owner, function: VmValue) -> VmResult<Rc<Instance>> {
    let home = function.as_closure().map_or(function, |closure| closure.function()).aux();
    let own = || vm.instances.get(owner).expect("a running instance exists");
    if home == NO_HOME {
        return Ok(own());
    }
    match vm.instances.with_home(home) {
        Some(instance) => Ok(instance),
        None => fail!("the function belongs to an instance that is gone"),
    }
}

/// The runtime's handle for a function value that the instance `owner` has.
pub fn handle_of(vm: &Vm, owner: Owner, function: VmValue) -> VmResult<Callable> {
    if let Some(handle) = function.as_foreign().map(Callable) {
        vm.services.lend_function(handle).map_err(Error::for_script)?;
        return Ok(handle);
    }
    let instance = instance_for(vm, owner, function)?;
    let slot = instance.owner.slot();
    Ok(vm.services.wrap_function(vm.hold_function(instance, function), slot))
}
