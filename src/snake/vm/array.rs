//! Arrays, and the growable run of values that arrays and maps share.

use super::fault::{Fault, Outcome};
use super::heap::{Header, Heap, Kind, MAX_CELL};
use super::table::Table;
use super::value::Value;
use std::cell::Cell;
use std::ptr::{self, NonNull};

/// The most values that an array or a map can hold, so that sizes fit 32 bits.
pub const MAX_LENGTH: usize = 1 << 30;
/// The most values that fit in the object's own cell.
pub const MAX_INLINE: usize = (MAX_CELL - size_of::<Slots>()) / size_of::<Value>();
/// The room that an empty literal gets, since it is about to be filled.
const EMPTY_CAPACITY: usize = 4;

/// The object behind an array or a map. Its values follow it in the same cell until they outgrow it.
#[repr(C)]
pub struct Slots {
    pub header: Header,
    pub values: Cell<*mut Value>,
    pub len: Cell<u32>,
    pub capacity: Cell<u32>,
    /// The keys of a map that has no shape, else null.
    pub table: Cell<*mut Table>,
}

impl Slots {
    /// The capacity of a literal with `len` values, where `len` is at most `MAX_INLINE`.
    pub const fn inline_capacity(len: usize) -> usize {
        if len == 0 { EMPTY_CAPACITY } else { len }
    }

    pub const fn cell_size(capacity: usize) -> usize {
        size_of::<Slots>() + capacity * size_of::<Value>()
    }

    /// An empty object with room for `capacity` values in its cell.
    #[inline(always)]
    fn empty(heap: &Heap, kind: Kind, shape: u32, capacity: usize) -> Outcome<NonNull<Slots>> {
        let object = heap.allocate::<Slots>(kind, Slots::cell_size(capacity), shape)?.as_ptr();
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
        kind: Kind,
        shape: u32,
        len: usize,
        mut value: impl FnMut(usize) -> Value,
    ) -> Outcome<NonNull<Slots>> {
        let capacity = if len <= MAX_INLINE { Slots::inline_capacity(len) } else { 0 };
        let pointer = Slots::empty(heap, kind, shape, capacity)?;
        // SAFETY: the object was just made.
        let object = unsafe { pointer.as_ref() };
        if len > MAX_INLINE {
            object.set_capacity(heap, len)?;
        }
        let values = object.values.get();
        for index in 0..len {
            // SAFETY: the capacity is at least `len`.
            unsafe { values.add(index).write(value(index)) };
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
    pub(super) unsafe fn values(&self) -> &[Cell<Value>] {
        // SAFETY: the first `len` values are initialised, and a `Cell` has the layout of what it holds.
        unsafe { std::slice::from_raw_parts(self.values.get().cast(), self.len()) }
    }

    #[inline(always)]
    pub(super) fn value(&self, index: usize) -> Value {
        // SAFETY: the slice ends here.
        unsafe { self.values()[index].get() }
    }

    /// Gives the old value. The caller sees to the barrier.
    #[inline(always)]
    pub(super) fn replace(&self, index: usize, value: Value) -> Value {
        // SAFETY: the slice ends here.
        unsafe { self.values()[index].replace(value) }
    }

    /// # Safety
    /// The reference is not kept while the map gains or loses a key, which may replace its table.
    #[inline(always)]
    pub(super) unsafe fn table(&self) -> Option<&Table> {
        // SAFETY: a table lives as long as the map points to it.
        unsafe { self.table.get().as_ref() }
    }

    fn table_bytes(&self) -> Option<usize> {
        // SAFETY: the reference ends here.
        unsafe { self.table() }.map(Table::bytes)
    }

    fn is_inline(&self) -> bool {
        self.header.owns.get() & OWNS_VALUES == 0
    }

    #[inline]
    pub(super) fn owned_bytes(&self) -> usize {
        if self.header.owns.get() == 0 {
            return 0;
        }
        let values = if self.is_inline() { 0 } else { self.capacity.get() as usize * size_of::<Value>() };
        values + self.table_bytes().unwrap_or(0)
    }

    /// Moves the values to a buffer for `capacity` of them, which is at least their number.
    #[cold]
    fn set_capacity(&self, heap: &Heap, capacity: usize) -> Outcome<()> {
        assert!(capacity >= self.len());
        if capacity > MAX_LENGTH {
            return Err(Box::new(Fault::Memory(format!(
                "an array or a map can hold at most {MAX_LENGTH} values"
            ))));
        }
        let (old, size) = (self.values.get(), capacity * size_of::<Value>());
        let new = if self.is_inline() {
            let new = heap.new_buffer(size)?.as_ptr().cast();
            // SAFETY: the new buffer has room for all the values.
            unsafe { ptr::copy_nonoverlapping(old, new, self.len()) };
            new
        } else {
            let old_size = self.capacity.get() as usize * size_of::<Value>();
            // SAFETY: the buffer is this object's and of this size, and the only pointer to it is replaced below.
            unsafe { heap.resize_buffer(old.cast(), old_size, size) }?.as_ptr().cast()
        };
        self.header.owns.set(self.header.owns.get() | OWNS_VALUES);
        self.values.set(new);
        self.capacity.set(capacity as u32);
        Ok(())
    }

    /// Appends a value if there is room for it.
    #[inline(always)]
    pub(super) fn try_append(&self, heap: &Heap, value: Value) -> bool {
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
    pub(super) fn append(&self, heap: &Heap, value: Value) -> Outcome<()> {
        if !self.try_append(heap, value) {
            let capacity = (self.len() * 2).clamp(2 * EMPTY_CAPACITY, MAX_LENGTH).max(self.len() + 1);
            heap.admit((capacity - self.len()) * size_of::<Value>())?;
            self.set_capacity(heap, capacity)?;
            self.try_append(heap, value);
        }
        Ok(())
    }

    /// Replaces the table, and frees the old one.
    ///
    /// # Safety
    /// `table` is null, or comes from `Table::allocate` and has no other owner.
    pub(super) unsafe fn set_table(&self, heap: &Heap, table: *mut Table) {
        if let Some(bytes) = self.table_bytes() {
            // SAFETY: the table is this object's, and the only pointer to it is replaced below.
            unsafe { heap.free_buffer(self.table.get().cast(), bytes) };
        }
        self.table.set(table);
        self.header.owns.set(self.header.owns.get() | OWNS_TABLE);
    }

    /// # Safety
    /// The object is dead and is not used again.
    pub(super) unsafe fn release(&self, heap: &Heap) {
        // SAFETY: null is allowed.
        unsafe { self.set_table(heap, ptr::null_mut()) };
        if !self.is_inline() {
            // SAFETY: the buffer is this object's, and of this size.
            unsafe {
                heap.free_buffer(self.values.get().cast(), self.capacity.get() as usize * size_of::<Value>())
            };
        }
    }
}

const OWNS_VALUES: u8 = 1;
const OWNS_TABLE: u8 = 2;

/// A reference to an array. It stays good for as long as a `Value` would.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Array(NonNull<Slots>);

impl Array {
    /// # Safety
    /// The object is a live array.
    #[inline(always)]
    pub(super) unsafe fn from_object(object: NonNull<Slots>) -> Array {
        Array(object)
    }

    #[inline(always)]
    pub(super) fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    /// An array of `len` values, which `value` gives by index.
    #[inline(always)]
    pub fn from_fn(heap: &Heap, len: usize, value: impl FnMut(usize) -> Value) -> Outcome<Array> {
        Slots::filled(heap, Kind::Array, 0, len, value).map(Array)
    }

    pub fn from_slice(heap: &Heap, values: &[Value]) -> Outcome<Array> {
        Array::from_fn(heap, values.len(), |index| values[index])
    }

    #[inline(always)]
    fn slots(&self) -> &Slots {
        // SAFETY: the object is alive (see `Value`).
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.slots().len()
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<Value> {
        // SAFETY: the slice ends here, and the pointer comes from a reference to a value.
        unsafe { self.slots().values().get(index).map(|place| super::value::load(place.as_ptr())) }
    }

    /// False if the index is out of range.
    #[inline(always)]
    pub fn set(self, heap: &Heap, index: usize, value: Value) -> bool {
        // SAFETY: the array does not grow here.
        let Some(place) = unsafe { self.slots().values() }.get(index) else { return false };
        place.set(value);
        heap.barrier(value);
        true
    }

    pub fn iter(self) -> impl Iterator<Item = Value> {
        (0..).map_while(move |index| self.get(index))
    }

    #[inline(always)]
    pub fn try_push(self, heap: &Heap, value: Value) -> bool {
        self.slots().try_append(heap, value)
    }

    pub fn push(self, heap: &Heap, value: Value) -> Outcome<()> {
        self.slots().append(heap, value)
    }

    #[inline(always)]
    pub fn pop(self) -> Option<Value> {
        let last = self.get(self.len().wrapping_sub(1))?;
        self.slots().len.set(self.len() as u32 - 1);
        Some(last)
    }

    /// Inserts before `index`, which is at most the length.
    pub fn insert(self, heap: &Heap, index: usize, value: Value) -> Outcome<()> {
        self.push(heap, value)?;
        // SAFETY: the array grows no further.
        let moved = unsafe { &self.slots().values()[index..] };
        let start = moved.as_ptr().cast::<Value>().cast_mut();
        // SAFETY: both ranges lie inside `moved`, which is made of cells.
        unsafe { ptr::copy(start, start.add(1), moved.len() - 1) };
        moved[0].set(value);
        heap.shifted(self.0);
        heap.fuel().burn(moved.len() / 8);
        Ok(())
    }

    pub fn remove(self, heap: &Heap, index: usize) -> Option<Value> {
        let removed = self.get(index)?;
        // SAFETY: the array does not grow here.
        let moved = unsafe { &self.slots().values()[index..] };
        let start = moved.as_ptr().cast::<Value>().cast_mut();
        // SAFETY: both ranges lie inside `moved`, which is made of cells.
        unsafe { ptr::copy(start.add(1), start, moved.len() - 1) };
        heap.fuel().burn(moved.len() / 8);
        self.pop();
        Some(removed)
    }
}
