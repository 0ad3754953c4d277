//! Arrays.

use super::{Container, Heap, MAX_LENGTH, ObjectKind, VmValue, load_value};
use crate::snake::vm::base::VmResult;
use std::ptr::{self, NonNull};

/// A reference to an array. It stays good for as long as a `VmValue` would.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Array(NonNull<Container>);

impl Array {
    /// # Safety
    /// The object is a live array.
    #[inline(always)]
    pub(super) unsafe fn from_object(object: NonNull<Container>) -> Array {
        Array(object)
    }

    #[inline(always)]
    pub(super) fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    /// An array of `len` values, which `value` gives by index.
    #[inline(always)]
    pub fn from_fn(heap: &Heap, len: usize, value: impl FnMut(usize) -> VmValue) -> VmResult<Array> {
        Container::filled(heap, ObjectKind::Array, 0, len, value).map(Array)
    }

    /// An array of one value, with a length that a script chose.
    pub fn repeat(heap: &Heap, length: u64, value: VmValue) -> VmResult<Array> {
        let length = length.min(MAX_LENGTH as u64 + 1) as usize;
        heap.admit(length.saturating_mul(size_of::<VmValue>()))?;
        Array::from_fn(heap, length, |_| value)
    }

    pub fn from_slice(heap: &Heap, values: &[VmValue]) -> VmResult<Array> {
        Array::from_fn(heap, values.len(), |index| values[index])
    }

    #[inline(always)]
    fn container(&self) -> &Container {
        // SAFETY: the object is alive (see `VmValue`).
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.container().len()
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<VmValue> {
        // SAFETY: the slice ends here, and the pointer comes from a reference to a value.
        unsafe { self.container().values().get(index).map(|place| load_value(place.as_ptr())) }
    }

    /// False if the index is out of range.
    #[inline(always)]
    pub fn set(self, heap: &Heap, index: usize, value: VmValue) -> bool {
        // SAFETY: the array does not grow here.
        let values = unsafe { self.container().values() };
        let Some(place) = values.get(index) else { return false };
        place.set(value);
        heap.barrier(value);
        true
    }

    pub fn iter(self) -> impl Iterator<Item = VmValue> {
        (0..).map_while(move |index| self.get(index))
    }

    /// False if the array would have to grow.
    #[inline(always)]
    pub fn try_push(self, heap: &Heap, value: VmValue) -> bool {
        self.container().try_append(heap, value)
    }

    pub fn push(self, heap: &Heap, value: VmValue) -> VmResult<()> {
        self.container().append(heap, value)
    }

    /// Adds all of the other's values or, if it fails, none. The other may be this one.
    pub fn extend(self, heap: &Heap, other: Array) -> VmResult<()> {
        let len = self.len();
        let mut values = other.iter().take(other.len());
        values.try_for_each(|value| self.push(heap, value)).inspect_err(|_| self.truncate(len))
    }

    pub fn truncate(self, len: usize) {
        self.container().len.set(len.min(self.len()) as u32);
    }

    /// Both indices are in range.
    pub fn swap(self, heap: &Heap, a: usize, b: usize) {
        let container = self.container();
        let (at_a, at_b) = (container.value(a), container.value(b));
        // The barrier is needed, since a large array is marked a piece at a time.
        self.set(heap, a, at_b);
        self.set(heap, b, at_a);
    }

    #[inline(always)]
    pub fn last(self) -> Option<VmValue> {
        self.get(self.len().wrapping_sub(1))
    }

    #[inline(always)]
    pub fn pop(self) -> Option<VmValue> {
        let last = self.last()?;
        self.container().len.set(self.len() as u32 - 1);
        Some(last)
    }

    /// Inserts before `index`, which is at most the length.
    pub fn insert(self, heap: &Heap, index: usize, value: VmValue) -> VmResult<()> {
        self.push(heap, value)?;
        // SAFETY: the array grows no further.
        let moved = unsafe { &self.container().values()[index..] };
        let start = moved.as_ptr().cast::<VmValue>().cast_mut();
        // SAFETY: both ranges lie inside `moved`, which is made of cells.
        unsafe { ptr::copy(start, start.add(1), moved.len() - 1) };
        moved[0].set(value);
        heap.barrier_for_insertion(self.0);
        Ok(())
    }

    pub fn remove(self, index: usize) -> Option<VmValue> {
        let removed = self.get(index)?;
        // SAFETY: the array does not grow here.
        let moved = unsafe { &self.container().values()[index..] };
        let start = moved.as_ptr().cast::<VmValue>().cast_mut();
        // SAFETY: both ranges lie inside `moved`, which is made of cells.
        unsafe { ptr::copy(start.add(1), start, moved.len() - 1) };
        self.pop();
        Some(removed)
    }
}
