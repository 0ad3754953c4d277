//! Values on their way to and from the engine and other scripts. Arrays and maps are copied.

use super::Vm;
use super::access::key_of;
use super::array::Array;
use super::fault::{Fault, Outcome, fail};
use super::instance::{Instance, Owner};
use super::map::Map;
use super::step::Arguments;
use super::table::Key;
use super::value::{Value, Vector, View, tag};
use crate::runtime::{self, Callable, MAX_VALUE_DEPTH, MapEntry, NO_ENTITY, Text};
use bumpalo::Bump;
use smallvec::SmallVec;
use std::rc::Rc;

pub type Outside<'a> = runtime::Value<'a>;

/// What a token stands for: a function value, and the instance whose variables it sees.
#[derive(Clone)]
pub struct HeldFunction {
    pub instance: Rc<Instance>,
    pub function: Value,
}

/// An entity as scripts see it.
#[inline(always)]
pub fn entity(id: u64) -> Value {
    if id == NO_ENTITY { Value::NULL } else { Value::entity(id) }
}

/// A value of the engine that needs no heap.
#[inline(always)]
pub fn import_plain(value: Outside) -> Option<Value> {
    Some(match value {
        Outside::Nil => Value::NULL,
        Outside::Bool(truth) => Value::bool(truth),
        Outside::Int(int) => Value::int(int),
        Outside::Float(float) => Value::float(float),
        Outside::Vec2(lanes) => Value::vec2(lanes),
        Outside::Vec3(lanes) => Value::vec3(lanes),
        Outside::Entity(id) => entity(id),
        Outside::Handle(id) => Value::handle(id),
        _ => return None,
    })
}

/// A value that needs no copying: a string is lent.
#[inline(always)]
pub fn export_plain(value: &Value) -> Option<Outside<'_>> {
    // SAFETY: the result lasts no longer than the value.
    unsafe { lend(*value) }
}

/// The same, for a lifetime that the caller chooses.
///
/// # Safety
/// If the value is a string, something keeps it alive for that long.
#[inline(always)]
pub unsafe fn lend<'a>(value: Value) -> Option<Outside<'a>> {
    Some(match value.view() {
        View::Null => Outside::Nil,
        View::Bool(truth) => Outside::Bool(truth),
        View::Int(int) => Outside::Int(int),
        View::Float(float) => Outside::Float(float),
        // SAFETY: a string is UTF-8, ends in NUL and never changes.
        View::Str(text) => Outside::String(unsafe { Text::from_raw(text.text().as_ptr(), text.len()) }),
        View::Entity(id) => Outside::Entity(id),
        View::Handle(id) => Outside::Handle(id),
        View::Vector(Vector { tag: tag::VEC2, lanes: [x, y, ..] }) => Outside::Vec2([x, y]),
        View::Vector(Vector { tag: tag::VEC3, lanes: [x, y, z, _] }) => Outside::Vec3([x, y, z]),
        View::Vector(Vector { tag: tag::VEC4, lanes }) => Outside::Vec4(lanes),
        View::Vector(Vector { lanes, .. }) => Outside::Quat(lanes),
        _ => return None,
    })
}

impl Vm {
    /// A copy that borrows only from the arena.
    pub fn export<'a>(&self, owner: Owner, value: Value, arena: &'a Bump) -> Outcome<Outside<'a>> {
        self.export_nested(owner, value, arena, 0)
    }

    fn export_nested<'a>(
        &self,
        owner: Owner,
        value: Value,
        arena: &'a Bump,
        depth: usize,
    ) -> Outcome<Outside<'a>> {
        let within_limit = |bytes: usize| match arena.allocated_bytes() + bytes > self.memory.heap.limit() {
            true => Err(Box::<Fault>::from(self.rt().memory_error())),
            false => self.labor(1 + bytes / 24),
        };
        if depth >= MAX_VALUE_DEPTH && value.is(tag::ARRAY | tag::MAP) {
            fail!("a value that leaves the script is cyclic or nested over {MAX_VALUE_DEPTH} deep");
        }
        let export = |value| self.export_nested(owner, value, arena, depth + 1);
        Ok(match value.view() {
            View::Str(text) => within_limit(text.len()).map(|()| Outside::string(text.text(), arena))?,
            View::Array(array) => {
                within_limit(array.len() * size_of::<Outside>())?;
                let items = arena.alloc_slice_fill_copy(array.len(), Outside::Nil);
                for (place, item) in items.iter_mut().zip(array.iter()) {
                    *place = export(item)?;
                }
                Outside::list(items)
            }
            View::Map(map) => {
                within_limit(map.len() * size_of::<MapEntry>())?;
                let entries = arena
                    .alloc_slice_fill_copy(map.len(), MapEntry { key: Outside::Nil, value: Outside::Nil });
                for (place, (key, value)) in entries.iter_mut().zip(map.entries(&self.memory)) {
                    *place = MapEntry { key: export(key)?, value: export(value)? };
                }
                Outside::map(entries)
            }
            View::Function => {
                Outside::Function(value.as_foreign().map_or_else(|| self.wrap(owner, value), Callable))
            }
            // SAFETY: it is no string.
            _ => match unsafe { lend(value) } {
                Some(plain) => plain,
                None => fail!("a component cannot leave its script; pass its entity"),
            },
        })
    }

    fn wrap(&self, owner: Owner, function: Value) -> Callable {
        let instance = self.instances.get(owner).expect("a running instance exists");
        let token = self.functions.borrow_mut().insert(HeldFunction { instance, function });
        self.rt().wrap_function(token, owner.slot())
    }

    /// Lends `values` to `call` as the engine's kind. They must be in a frame, which keeps them alive.
    pub(super) fn with_exported<R>(
        &self,
        owner: Owner,
        values: &[Value],
        call: impl FnOnce(&[Outside]) -> Outcome<R>,
    ) -> Outcome<R> {
        const KEPT_BYTES: usize = 1 << 20;
        let mut arena = self.spare_arena.take().unwrap_or_default();
        let export = |value| export_plain(value).map_or_else(|| self.export(owner, *value, &arena), Ok);
        let result =
            values.iter().map(export).collect::<Outcome<SmallVec<[Outside; 8]>>>().and_then(|all| call(&all));
        if arena.allocated_bytes() <= KEPT_BYTES {
            arena.reset();
            self.spare_arena.set(Some(arena));
        }
        result
    }

    /// A copy for the instance `owner`.
    pub fn import(&self, owner: Owner, value: Outside) -> Outcome<Value> {
        let (memory, heap) = (&self.memory, &self.memory.heap);
        Ok(match value {
            Outside::String(text) => memory.string(text.as_str())?,
            Outside::Vec4(lanes) => heap.vector(Vector { tag: tag::VEC4, lanes })?,
            Outside::Quat(lanes) => heap.vector(Vector { tag: tag::QUAT, lanes })?,
            Outside::List(items) => {
                heap.admit(items.len() * size_of::<Value>())?;
                let array = Array::from_fn(heap, items.len(), |_| Value::NULL)?;
                for (index, &item) in items.iter().enumerate() {
                    array.set(heap, index, self.import(owner, item)?);
                }
                array.into()
            }
            Outside::Map(entries) => {
                let map = Map::empty(heap)?;
                for entry in entries.iter() {
                    let value = self.import(owner, entry.value)?;
                    // A key that scripts use as a name keeps the map a record.
                    let name =
                        if let Outside::String(key) = entry.key { memory.find_constant(&key) } else { None };
                    match name.map(Key::text) {
                        Some(key) if map.find(memory, key).is_none() => map.add_field(memory, key, value)?,
                        _ => map.set(memory, key_of(self.import(owner, entry.key)?)?, value)?,
                    }
                }
                map.into()
            }
            Outside::Function(handle) => self.import_function(owner, handle)?,
            plain => import_plain(plain).unwrap_or(Value::NULL),
        })
    }

    /// An instance's own function comes home as itself.
    fn import_function(&self, owner: Owner, handle: Callable) -> Outcome<Value> {
        let token = self.rt().unwrap_function(handle);
        let held = token.and_then(|token| self.functions.borrow().get(token).cloned());
        if let Some(held) = held.filter(|held| held.instance.owner == owner && held.instance.is_alive()) {
            return Ok(held.function);
        }
        self.rt().retain_function(handle).map_err(runtime::Error::for_script)?;
        self.memory.heap.foreign(handle.0).inspect_err(|_| drop(self.rt().release_function(handle)))
    }

    pub fn import_all(&self, owner: Owner, values: &[Outside]) -> Outcome<Arguments> {
        values.iter().map(|&value| self.import(owner, value)).collect()
    }

    /// The results of a call out, as one value: null for none, and an array for several.
    pub(super) fn import_results(&self, owner: Owner, results: &[Outside]) -> Outcome<Value> {
        let value = match *results {
            [] => Outside::Nil,
            [only] => only,
            _ => Outside::list(results),
        };
        // The call has had its effect, so it is only the copying that may be tried again.
        // SAFETY: the call was a safepoint, and nothing has been made since.
        unsafe { self.with_room(owner, || self.import(owner, value)) }
    }
}
