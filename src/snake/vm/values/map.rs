//! Maps. One starts as a record with a shape, and becomes a dictionary when it gets a computed key or
//! loses one. Either way its values are in insertion order.

use super::{
    Container, DICTIONARY, EMPTY_SHAPE, Heap, Key, KeyTable, Memory, ObjectKind, ShapeId, Str, VmValue,
};
use crate::snake::vm::base::VmResult;
use std::ptr::{self, NonNull};

/// A reference to a map. It stays good for as long as a `VmValue` would.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Map(NonNull<Container>);

impl Map {
    /// # Safety
    /// The object is a live map.
    #[inline(always)]
    pub(super) unsafe fn from_object(object: NonNull<Container>) -> Map {
        Map(object)
    }

    #[inline(always)]
    pub(super) fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    pub fn empty(heap: &Heap) -> VmResult<Map> {
        // SAFETY: this shape has no keys.
        unsafe { Map::record(heap, EMPTY_SHAPE, 0, |_| VmValue::NULL) }
    }

    /// A map of a shape, with the values that `value` gives by position.
    ///
    /// # Safety
    /// The shape has `len` keys: inline caches check only the shape before they read a position.
    #[inline(always)]
    pub unsafe fn record(
        heap: &Heap,
        shape: ShapeId,
        len: usize,
        value: impl FnMut(usize) -> VmValue,
    ) -> VmResult<Map> {
        Container::filled(heap, ObjectKind::Map, shape, len, value).map(Map)
    }

    #[inline(always)]
    pub fn container(&self) -> &Container {
        // SAFETY: the object is alive (see `VmValue`).
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn shape(self) -> ShapeId {
        self.container().header.extra.get()
    }

    pub fn len(self) -> usize {
        // SAFETY: the map does not change here.
        unsafe { self.container().table() }.map_or(self.container().len(), |table| table.live.get() as usize)
    }

    /// The position that holds a key's value.
    #[inline(always)]
    pub fn find(self, memory: &Memory, key: Key) -> Option<usize> {
        // SAFETY: the map does not change here.
        match unsafe { self.container().table() } {
            Some(table) => table.find(key),
            None => memory.shapes.find(self.shape(), key.value().as_str()?),
        }
    }

    #[inline(always)]
    pub fn at(self, position: usize) -> VmValue {
        self.container().value(position)
    }

    /// Good until the map changes.
    #[inline(always)]
    pub fn address_of(self, position: usize) -> *const VmValue {
        self.container().values.get().wrapping_add(position)
    }

    #[inline(always)]
    pub fn set_at(self, heap: &Heap, position: usize, value: VmValue) {
        self.container().replace(position, value);
        heap.barrier(value);
    }

    #[inline(always)]
    pub fn get(self, memory: &Memory, key: Key) -> Option<VmValue> {
        self.find(memory, key).map(|position| self.at(position))
    }

    #[inline(always)]
    pub fn set(self, memory: &Memory, key: Key, value: VmValue) -> VmResult<()> {
        match self.find(memory, key) {
            Some(position) => {
                self.set_at(&memory.heap, position, value);
                Ok(())
            }
            None => self.add_entry(memory, key, value),
        }
    }

    /// Sets a key that the script wrote as a name.
    #[inline]
    pub fn set_field(self, memory: &Memory, name: Str, value: VmValue) -> VmResult<()> {
        let Some(position) = self.find(memory, Key::text(name)) else {
            return self.add_field(memory, Key::text(name), value);
        };
        self.set_at(&memory.heap, position, value);
        Ok(())
    }

    /// Adds an absent key that the script wrote as a name, keeping the map a record if it can.
    #[inline]
    pub fn add_field(self, memory: &Memory, key: Key, value: VmValue) -> VmResult<()> {
        let name = key.value().as_str().filter(|name| name.is_constant() && self.shape() != DICTIONARY);
        let Some(shape) = name.and_then(|name| memory.extend_shape(self.shape(), name)) else {
            return self.add_entry(memory, key, value);
        };
        self.container().append(&memory.heap, value)?;
        self.container().header.extra.set(shape);
        Ok(())
    }

    fn add_entry(self, memory: &Memory, key: Key, value: VmValue) -> VmResult<()> {
        let container = self.container();
        // SAFETY: the reference ends before the table is rebuilt.
        let table = unsafe { container.table() };
        if table.is_none_or(|table| container.len() == table.capacity as usize) {
            self.rebuild(memory)?;
        }
        container.append(&memory.heap, value)?;
        // SAFETY: the table is not replaced again.
        if let Some(table) = unsafe { container.table() } {
            table.add(key, container.len() - 1);
        }
        memory.heap.barrier(key.value());
        Ok(())
    }

    /// Gives the map a new table with room to spare, and closes the gaps that removals have left.
    #[cold]
    fn rebuild(self, memory: &Memory) -> VmResult<()> {
        let heap = &memory.heap;
        let container = self.container();
        let capacity = KeyTable::capacity_for(self.len());
        heap.admit(KeyTable::bytes_for(capacity))?;
        let pointer = KeyTable::allocate(heap, capacity)?;
        // SAFETY: the table was just made.
        let table = unsafe { &*pointer };

        let mut len = 0;
        for position in 0..container.len() {
            if let Some(key) = self.key_at(memory, position) {
                table.add(key, len);
                container.replace(len, self.at(position));
                len += 1;
            }
        }
        container.len.set(len as u32);
        // SAFETY: the table was just made.
        unsafe { container.set_table(heap, pointer) };
        container.header.extra.set(DICTIONARY);
        Ok(())
    }

    pub fn remove(self, memory: &Memory, key: Key) -> VmResult<Option<VmValue>> {
        let Some(position) = self.find(memory, key) else { return Ok(None) };
        if self.shape() != DICTIONARY {
            self.rebuild(memory)?;
        }
        // SAFETY: the table is not replaced again.
        if let Some(table) = unsafe { self.container().table() } {
            table.remove(position);
        }
        Ok(Some(self.container().replace(position, VmValue::NULL)))
    }

    /// Makes it what `{}` is, but for the room that it has for values.
    pub fn clear(self, heap: &Heap) {
        let container = self.container();
        // SAFETY: null stands for no table.
        unsafe { container.set_table(heap, ptr::null_mut()) };
        container.len.set(0);
        container.header.extra.set(EMPTY_SHAPE);
    }

    /// A new map with the same entries and no gaps between them. A record's copy has its shape.
    pub fn copy(self, memory: &Memory) -> VmResult<Map> {
        memory.heap.admit(self.len() * size_of::<VmValue>())?;
        if self.shape() != DICTIONARY {
            // SAFETY: a record has a value for each key of its shape.
            return unsafe {
                Map::record(&memory.heap, self.shape(), self.len(), |position| self.at(position))
            };
        }
        let copy = Map::empty(&memory.heap)?;
        for (key, value) in self.keyed_entries(memory) {
            copy.add_entry(memory, key, value)?;
        }
        Ok(copy)
    }

    /// Sets all of the other's entries or, if it fails, none. The other may be this one.
    pub fn merge(self, memory: &Memory, other: Map) -> VmResult<()> {
        let (old_shape, old_len) = (self.shape(), self.len());
        let add = if other.shape() == DICTIONARY { Map::add_entry } else { Map::add_field };
        // Only a new key can fail, so those go in first.
        for (key, value) in other.keyed_entries(memory) {
            if self.find(memory, key).is_none() {
                add(self, memory, key, value).inspect_err(|_| self.forget_additions(old_shape, old_len))?;
            }
        }
        other.keyed_entries(memory).try_for_each(|(key, value)| self.set(memory, key, value))
    }

    /// Takes out, with no need for memory, the entries that have been added since the map had this shape and length.
    #[cold]
    fn forget_additions(self, old_shape: ShapeId, old_len: usize) {
        let container = self.container();
        // SAFETY: the table is not replaced here.
        let Some(table) = (unsafe { container.table() }) else {
            container.len.set(old_len as u32);
            container.header.extra.set(old_shape);
            return;
        };
        let added = self.len() - old_len;
        for position in container.len() - added..container.len() {
            table.remove(position);
            container.replace(position, VmValue::NULL);
        }
    }

    fn key_at(self, memory: &Memory, position: usize) -> Option<Key> {
        // SAFETY: the map does not change here.
        match unsafe { self.container().table() } {
            Some(table) => table.live_key(position),
            None => Some(Key::text(memory.shapes.keys(self.shape())[position])),
        }
    }

    /// Keys and values in insertion order. The map must not change meanwhile.
    pub fn entries(self, memory: &Memory) -> impl Iterator<Item = (VmValue, VmValue)> {
        self.keyed_entries(memory).map(|(key, value)| (key.value(), value))
    }

    fn keyed_entries(self, memory: &Memory) -> impl Iterator<Item = (Key, VmValue)> {
        (0..self.container().len())
            .filter_map(move |position| Some((self.key_at(memory, position)?, self.at(position))))
    }
}
