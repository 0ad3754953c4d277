//! Maps. One starts as a record with a shape, and becomes a dictionary when it gets a computed key or
//! loses one. Either way its values are in insertion order.

use super::array::Slots;
use super::fault::Outcome;
use super::heap::{Heap, Kind};
use super::memory::Memory;
use super::shape::{self, DICTIONARY, ShapeId};
use super::string::Str;
use super::table::{Key, Table};
use super::value::Value;
use std::ptr::NonNull;

/// A reference to a map. It stays good for as long as a `Value` would.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Map(NonNull<Slots>);

impl Map {
    /// # Safety
    /// The object is a live map.
    #[inline(always)]
    pub(super) unsafe fn from_object(object: NonNull<Slots>) -> Map {
        Map(object)
    }

    #[inline(always)]
    pub(super) fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    pub fn empty(heap: &Heap) -> Outcome<Map> {
        // SAFETY: this shape has no keys.
        unsafe { Map::record(heap, shape::EMPTY, 0, |_| Value::NULL) }
    }

    /// A map of a shape, with the values that `value` gives by slot.
    ///
    /// # Safety
    /// The shape has `len` keys: inline caches check only the shape before they read a slot.
    #[inline(always)]
    pub(super) unsafe fn record(
        heap: &Heap,
        shape: ShapeId,
        len: usize,
        value: impl FnMut(usize) -> Value,
    ) -> Outcome<Map> {
        Slots::filled(heap, Kind::Map, shape, len, value).map(Map)
    }

    #[inline(always)]
    pub(super) fn slots(&self) -> &Slots {
        // SAFETY: the object is alive (see `Value`).
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn shape(self) -> ShapeId {
        self.slots().header.extra.get()
    }

    pub fn len(self) -> usize {
        // SAFETY: the map does not change here.
        unsafe { self.slots().table() }.map_or(self.slots().len(), |table| table.live.get() as usize)
    }

    /// The slot that holds a key's value.
    #[inline(always)]
    pub fn find(self, memory: &Memory, key: Key) -> Option<usize> {
        // SAFETY: the map does not change here.
        match unsafe { self.slots().table() } {
            Some(table) => table.find(key),
            None => memory.shapes.find(self.shape(), key.value().as_str()?),
        }
    }

    #[inline(always)]
    pub fn at(self, slot: usize) -> Value {
        self.slots().value(slot)
    }

    /// Good until the map changes.
    #[cfg(feature = "jit")]
    #[inline(always)]
    pub fn address_of(self, slot: usize) -> *const Value {
        self.slots().values.get().wrapping_add(slot)
    }

    #[inline(always)]
    pub fn set_at(self, heap: &Heap, slot: usize, value: Value) {
        self.slots().replace(slot, value);
        heap.barrier(value);
    }

    #[inline(always)]
    pub fn get(self, memory: &Memory, key: Key) -> Option<Value> {
        self.find(memory, key).map(|slot| self.at(slot))
    }

    #[inline(always)]
    pub fn set(self, memory: &Memory, key: Key, value: Value) -> Outcome<()> {
        match self.find(memory, key) {
            Some(slot) => {
                self.set_at(&memory.heap, slot, value);
                Ok(())
            }
            None => self.add_entry(memory, key, value),
        }
    }

    /// Sets a key that the script wrote as a name.
    #[inline]
    pub fn set_field(self, memory: &Memory, name: Str, value: Value) -> Outcome<()> {
        let Some(slot) = self.find(memory, Key::text(name)) else {
            return self.add_field(memory, Key::text(name), value);
        };
        self.set_at(&memory.heap, slot, value);
        Ok(())
    }

    /// Adds an absent key that the script wrote as a name, keeping the map a record if it can.
    #[inline]
    pub fn add_field(self, memory: &Memory, key: Key, value: Value) -> Outcome<()> {
        let name = key.value().as_str().filter(|name| name.is_constant() && self.shape() != DICTIONARY);
        let Some(shape) = name.and_then(|name| memory.extend_shape(self.shape(), name)) else {
            return self.add_entry(memory, key, value);
        };
        self.slots().append(&memory.heap, value)?;
        self.slots().header.extra.set(shape);
        Ok(())
    }

    fn add_entry(self, memory: &Memory, key: Key, value: Value) -> Outcome<()> {
        let slots = self.slots();
        // SAFETY: the reference ends before the table is rebuilt.
        if unsafe { slots.table() }.is_none_or(|table| slots.len() == table.capacity as usize) {
            self.rebuild(memory)?;
        }
        slots.append(&memory.heap, value)?;
        // SAFETY: the table is not replaced again.
        if let Some(table) = unsafe { slots.table() } {
            table.add(key, slots.len() - 1);
        }
        memory.heap.barrier(key.value());
        Ok(())
    }

    /// Gives the map a new table with room to spare, and closes the gaps that removals have left.
    #[cold]
    fn rebuild(self, memory: &Memory) -> Outcome<()> {
        let (heap, slots) = (&memory.heap, self.slots());
        let capacity = (self.len() + self.len() / 2 + 1).next_power_of_two().max(4);
        heap.admit(Table::bytes_for(capacity))?;
        let pointer = Table::allocate(heap, capacity)?;
        // SAFETY: the table was just made.
        let table = unsafe { &*pointer };
        let mut len = 0;
        for slot in 0..slots.len() {
            if let Some(key) = self.key_at(memory, slot) {
                table.add(key, len);
                slots.replace(len, self.at(slot));
                len += 1;
            }
        }
        slots.len.set(len as u32);
        // SAFETY: the table was just made.
        unsafe { slots.set_table(heap, pointer) };
        slots.header.extra.set(DICTIONARY);
        Ok(())
    }

    pub fn remove(self, memory: &Memory, key: Key) -> Outcome<Option<Value>> {
        let Some(slot) = self.find(memory, key) else { return Ok(None) };
        if self.shape() != DICTIONARY {
            self.rebuild(memory)?;
        }
        // SAFETY: the table is not replaced again.
        if let Some(table) = unsafe { self.slots().table() } {
            table.remove(slot);
        }
        Ok(Some(self.slots().replace(slot, Value::NULL)))
    }

    fn key_at(self, memory: &Memory, slot: usize) -> Option<Key> {
        // SAFETY: the map does not change here.
        match unsafe { self.slots().table() } {
            Some(table) => table.live_key(slot),
            None => Some(Key::text(memory.shapes.keys(self.shape())[slot])),
        }
    }

    /// Keys and values in insertion order. The map must not change meanwhile.
    pub fn entries(self, memory: &Memory) -> impl Iterator<Item = (Value, Value)> {
        (0..self.slots().len())
            .filter_map(move |slot| Some((self.key_at(memory, slot)?.value(), self.at(slot))))
    }
}
