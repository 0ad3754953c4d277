//! The growable run of values that is behind arrays and maps. Closures and the objects of classes have one too, which
//! does not grow.

use super::heap::note_stored;
use super::{GRAIN, Heap, KeyTable, MAX_CELL, ObjectHeader, ObjectKind, VmValue};
use crate::snake::vm::base::{Fault, VmResult};
use std::cell::Cell;
use std::ptr::{self, NonNull};

/// The most values that an array or a map can hold, so that sizes fit 32 bits.
pub const MAX_LENGTH: usize = 1 << 30;
/// The most values that fit in the object's own cell.
pub const MAX_INLINE: usize = (MAX_CELL - size_of::<Container>()) / size_of::<VmValue>();
/// The room that an empty literal gets, since it is about to be filled.
const EMPTY_CAPACITY: usize = 4;

/// The bits of `ObjectHeader::owns`.
const OWNS_VALUES: u8 = 1;
const OWNS_TABLE: u8 = 2;

/// The object behind an array or a map. Its values follow it in the same cell until they outgrow it.
#[repr(C)]
pub struct Container {
    pub header: ObjectHeader,
    pub values: Cell<*mut VmValue>,
    pub len: Cell<u32>,
    pub capacity: Cell<u32>,
    /// The keys of a map that has no shape, else null.
    pub table: Cell<*mut KeyTable>,
}

impl Container {
    /// The capacity of a literal with `len` values, where `len` is at most `MAX_INLINE`.
    pub const fn inline_capacity(len: usize) -> usize {
        if len == 0 { EMPTY_CAPACITY } else { len }
    }

    pub const fn cell_size(capacity: usize) -> usize {
        size_of::<Container>() + capacity * size_of::<VmValue>()
    }

    /// An empty object with room for `capacity` values in its cell.
    #[inline(always)]
    fn empty(heap: &Heap, kind: ObjectKind, shape: u32, capacity: usize) -> VmResult<NonNull<Container>> {
        let object = heap.allocate::<Container>(kind, Container::cell_size(capacity), shape)?.as_ptr();
        // SAFETY: the cell is new and large enough for these fields and the values after them.
        unsafe {
            (&raw mut (*object).values).write(Cell::new(object.add(1).cast()));
            (&raw mut (*object).len).write(Cell::new(0));
            (&raw mut (*object).capacity).write(Cell::new(capacity as u32));
            (&raw mut (*object).table).write(Cell::new(ptr::null_mut()));
            Ok(NonNull::new_unchecked(object))
        }
    }

    /// An object with `len` values, which `value` gives by index.
    #[inline(always)]
    pub(super) fn filled(
        heap: &Heap,
        kind: ObjectKind,
        shape: u32,
        len: usize,
        value: impl FnMut(usize) -> VmValue,
    ) -> VmResult<NonNull<Container>> {
        Container::with_room_for(heap, (kind, shape), Container::inline_capacity(len), len, value)
    }

    /// The same with no room to spare, even if it is empty.
    #[inline(always)]
    pub(super) fn filled_exactly(
        heap: &Heap,
        kind: ObjectKind,
        shape: u32,
        len: usize,
        value: impl FnMut(usize) -> VmValue,
    ) -> VmResult<NonNull<Container>> {
        Container::with_room_for(heap, (kind, shape), len, len, value)
    }

    #[inline(always)]
    fn with_room_for(
        heap: &Heap,
        (kind, shape): (ObjectKind, u32),
        capacity: usize,
        len: usize,
        mut value: impl FnMut(usize) -> VmValue,
    ) -> VmResult<NonNull<Container>> {
        let pointer = Container::empty(heap, kind, shape, if len <= MAX_INLINE { capacity } else { 0 })?;
        // SAFETY: the object was just made.
        let object = unsafe { pointer.as_ref() };
        if len > MAX_INLINE {
            object.set_capacity(heap, len)?;
        }
        let values = object.values.get();
        for index in 0..len {
            let value = value(index);
            note_stored(value);
            // SAFETY: the capacity is at least `len`.
            unsafe { values.add(index).write(value) };
        }
        object.len.set(len as u32);
        Ok(pointer)
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.get() as usize
    }

    /// # Safety
    /// The slice is not kept while the object grows.
    #[inline(always)]
    pub(super) unsafe fn values(&self) -> &[Cell<VmValue>] {
        // SAFETY: the first `len` values are initialised, and a `Cell` has the layout of what it holds.
        unsafe { std::slice::from_raw_parts(self.values.get().cast(), self.len()) }
    }

    #[inline(always)]
    pub(super) fn value(&self, index: usize) -> VmValue {
        // SAFETY: the slice ends here.
        unsafe { self.values()[index].get() }
    }

    /// Gives the old value. The caller sees to the barrier.
    #[inline(always)]
    pub(super) fn replace(&self, index: usize, value: VmValue) -> VmValue {
        // SAFETY: the slice ends here.
        unsafe { self.values()[index].replace(value) }
    }

    /// # Safety
    /// The reference is not kept while the map gains or loses a key, which may replace its table.
    #[inline(always)]
    pub(super) unsafe fn table(&self) -> Option<&KeyTable> {
        // SAFETY: a table lives as long as the map points to it.
        unsafe { self.table.get().as_ref() }
    }

    /// Like `table`, for an object that may be of any kind.
    ///
    /// # Safety
    /// As for `table`.
    #[inline(always)]
    pub(super) unsafe fn table_if_map(&self) -> Option<&KeyTable> {
        // SAFETY: the caller's promise.
        if self.header.kind == ObjectKind::Map { unsafe { self.table() } } else { None }
    }

    fn table_bytes(&self) -> Option<usize> {
        // SAFETY: the reference ends here.
        unsafe { self.table_if_map() }.map(KeyTable::bytes)
    }

    /// The size of the values' buffer, if they have one. An object of a class has no capacity, and no room to spare.
    fn buffer_bytes(&self) -> usize {
        let count = if self.header.kind == ObjectKind::ClassObject { &self.len } else { &self.capacity };
        count.get() as usize * size_of::<VmValue>()
    }

    /// Whether its values are still in its own cell.
    fn is_inline(&self) -> bool {
        self.header.owns.get() & OWNS_VALUES == 0
    }

    /// The memory that it has outside its cell.
    #[inline]
    pub(super) fn owned_bytes(&self) -> usize {
        if self.header.owns.get() == 0 {
            return 0;
        }
        let values = if self.is_inline() { 0 } else { self.buffer_bytes() };
        values + self.table_bytes().unwrap_or(0)
    }

    /// Moves the values to a buffer for `capacity` of them, which is at least their number.
    #[cold]
    fn set_capacity(&self, heap: &Heap, capacity: usize) -> VmResult<()> {
        assert!(capacity >= self.len());
        if capacity > MAX_LENGTH {
            return Err(Box::new(Fault::Memory(format!(
                "an array or a map can hold at most {MAX_LENGTH} values"
            ))));
        }

        let old = self.values.get();
        let size = capacity * size_of::<VmValue>();
        let new = if self.is_inline() {
            let new = heap.new_buffer(size)?.as_ptr().cast();
            // SAFETY: the new buffer has room for all the values.
            unsafe { ptr::copy_nonoverlapping(old, new, self.len()) };
            new
        } else {
            let old_size = self.capacity.get() as usize * size_of::<VmValue>();
            // SAFETY: the buffer is this object's and of this size, and the only pointer to it is replaced below.
            unsafe { heap.resize_buffer(old.cast(), old_size, size) }?.as_ptr().cast()
        };
        self.header.owns.set(self.header.owns.get() | OWNS_VALUES);
        self.values.set(new);
        self.capacity.set(capacity as u32);
        Ok(())
    }

    /// Moves the values to a buffer, unless they are in one. They never move back.
    pub(super) fn move_values_out(&self, heap: &Heap) -> VmResult<()> {
        if self.is_inline() { self.set_capacity(heap, self.len().max(1)) } else { Ok(()) }
    }

    /// Replaces all the values of an object of a class. They go in its cell if they fit there.
    ///
    /// # Safety
    /// The object is alive and of that kind, and nothing points to its values.
    pub(super) unsafe fn refill_object(
        pointer: NonNull<Container>,
        heap: &Heap,
        values: &[VmValue],
    ) -> VmResult<()> {
        // SAFETY: the caller's promise.
        let object = unsafe { pointer.as_ref() };
        let fits_cell = Container::cell_size(values.len()) <= object.header.grains as usize * GRAIN;
        let place = match fits_cell {
            true => pointer.as_ptr().wrapping_add(1).cast(),
            false => heap.new_buffer(size_of_val(values))?.as_ptr().cast(),
        };
        // SAFETY: the old buffer is the object's and of this size, and the new place has room for the values.
        unsafe {
            if !object.is_inline() {
                heap.free_buffer(object.values.get().cast(), object.buffer_bytes());
            }
            ptr::copy_nonoverlapping(values.as_ptr(), place, values.len());
        }
        object.header.owns.set(if fits_cell { 0 } else { OWNS_VALUES });
        object.values.set(place);
        object.len.set(values.len() as u32);
        for &value in values {
            heap.barrier(value);
        }
        Ok(())
    }

    /// Replaces all the values of an array or a map, and gives back room that is far more than they need. It does not
    /// heed the memory limit. If it fails, there are no values left.
    ///
    /// # Safety
    /// Nothing points to the old values. The caller sees to the barrier, and to a map's shape and keys.
    #[inline(always)]
    pub(super) unsafe fn replace_values(&self, heap: &Heap, values: &[VmValue]) -> VmResult<()> {
        const MOST_SPARE_VALUES: usize = 1024;
        self.len.set(0);
        if !(values.len()..=2 * values.len() + MOST_SPARE_VALUES).contains(&(self.capacity.get() as usize)) {
            self.set_capacity(heap, values.len().max(EMPTY_CAPACITY))?;
        }
        // SAFETY: there is room for them.
        unsafe { ptr::copy_nonoverlapping(values.as_ptr(), self.values.get(), values.len()) };
        self.len.set(values.len() as u32);
        Ok(())
    }

    /// Appends a value if there is room for it.
    #[inline(always)]
    pub(super) fn try_append(&self, heap: &Heap, value: VmValue) -> bool {
        let len = self.len.get();
        if len == self.capacity.get() {
            return false;
        }
        // SAFETY: the place is inside the capacity.
        unsafe { self.values.get().add(len as usize).write(value) };
        self.len.set(len + 1);
        heap.barrier(value);
        true
    }

    #[inline]
    pub(super) fn append(&self, heap: &Heap, value: VmValue) -> VmResult<()> {
        if self.try_append(heap, value) {
            return Ok(());
        }
        let capacity = (self.len() * 2).clamp(2 * EMPTY_CAPACITY, MAX_LENGTH).max(self.len() + 1);
        heap.admit((capacity - self.len()) * size_of::<VmValue>())?;
        self.set_capacity(heap, capacity)?;
        self.try_append(heap, value);
        Ok(())
    }

    /// Replaces the table, and frees the old one.
    ///
    /// # Safety
    /// `table` is null, or comes from `KeyTable::allocate` and has no other owner.
    pub(super) unsafe fn set_table(&self, heap: &Heap, table: *mut KeyTable) {
        if let Some(bytes) = self.table_bytes() {
            // SAFETY: the table is this object's, and the only pointer to it is replaced below.
            unsafe { heap.free_buffer(self.table.get().cast(), bytes) };
        }
        self.table.set(table);
        self.header.owns.set(self.header.owns.get() | OWNS_TABLE);
    }

    /// Frees what a swept object owns.
    ///
    /// # Safety
    /// The object is dead and is not used again.
    pub(super) unsafe fn release(&self, heap: &Heap) {
        // SAFETY: the buffers are this object's, and of these sizes.
        unsafe {
            if let Some(bytes) = self.table_bytes() {
                heap.free_swept_buffer(self.table.get().cast(), bytes);
            }
            if !self.is_inline() {
                heap.free_swept_buffer(self.values.get().cast(), self.buffer_bytes());
            }
        }
    }
}
