//! The engine's structs and fixed arrays. One never changes once a script has it, so a store into one makes another.

use super::{BlockKind, BlockObject, Heap, VmValue, tag};
use crate::runtime::{Layout, StructType, StructValue};
use crate::snake::vm::base::VmResult;
use std::hash::{Hash, Hasher};
use std::ptr::NonNull;

/// A reference to a struct or a fixed array. It stays good for as long as a `VmValue` would.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Struct(NonNull<BlockObject>);

impl Struct {
    /// A copy of what is at `source`.
    ///
    /// # Safety
    /// `layout` is that of a struct or an array, and `source` holds one. It may be unaligned.
    #[inline]
    pub unsafe fn copy_of(heap: &Heap, layout: &Layout, source: *const u8) -> VmResult<Struct> {
        // SAFETY: the caller's promise.
        unsafe { Struct::copy_of_kind(heap, heap.kind_of_layout(layout), source) }
    }

    /// # Safety
    /// The kind is this heap's, and `source` holds something of its layout.
    #[inline(always)]
    pub unsafe fn copy_of_kind(heap: &Heap, kind: &BlockKind, source: *const u8) -> VmResult<Struct> {
        let copy = Struct(heap.new_block(kind)?);
        // SAFETY: the caller's promise, and the block is a new one of that size.
        unsafe { copy.data().copy_from_nonoverlapping(source, kind.size) };
        Ok(copy)
    }

    pub fn zeroed(heap: &Heap, ty: &'static StructType) -> VmResult<Struct> {
        let zeroed = Struct(heap.new_block(heap.kind_of_struct(ty))?);
        // SAFETY: the block is a new one of that size.
        unsafe { zeroed.data().write_bytes(0, ty.size) };
        Ok(zeroed)
    }

    /// The layout is that of an array.
    pub fn zeroed_array(heap: &Heap, layout: &Layout) -> VmResult<Struct> {
        let zeroed = Struct(heap.new_block(heap.kind_of_layout(layout))?);
        // SAFETY: the block is a new one of that size.
        unsafe { zeroed.data().write_bytes(0, layout.size()) };
        Ok(zeroed)
    }

    pub fn duplicate(self, heap: &Heap) -> VmResult<Struct> {
        // SAFETY: it holds its own layout.
        unsafe { Struct::copy_of(heap, self.layout(), self.data()) }
    }

    /// It lives as long as the heap.
    #[inline(always)]
    pub fn layout<'a>(self) -> &'a Layout {
        // SAFETY: the object is alive (see `VmValue`).
        &unsafe { self.0.as_ref() }.kind().layout
    }

    /// `None` for a fixed array.
    #[inline(always)]
    pub fn declared(self) -> Option<&'static StructType> {
        if let Layout::Struct(declared) = self.layout() { Some(declared) } else { None }
    }

    /// `None` for a struct.
    pub fn length(self) -> Option<usize> {
        if let Layout::Array(_, length) = self.layout() { Some(*length) } else { None }
    }

    /// Only whoever has just made it may write there.
    #[inline(always)]
    pub fn data(self) -> *mut u8 {
        BlockObject::data(self.0)
    }

    /// As the engine has it. `None` for a fixed array.
    ///
    /// # Safety
    /// Something keeps it alive for `'a`.
    #[inline(always)]
    pub unsafe fn lend<'a>(self) -> Option<StructValue<'a>> {
        // SAFETY: the caller's promise. A block is aligned as the engine needs, and never changes.
        self.declared().map(|declared| unsafe { StructValue::from_raw(declared, self.data()) })
    }

    /// Hashes its type's name, and the bytes of its declared fields.
    pub fn hash_fields(self, hasher: &mut impl Hasher) {
        self.declared().map(|declared| &declared.name).hash(hasher);
        // SAFETY: each of those lies within the struct, and has been written.
        let bytes_at = |offset, size| unsafe { std::slice::from_raw_parts(self.data().add(offset), size) };
        self.layout().for_each_scalar(0, &mut |offset, size| hasher.write(bytes_at(offset, size)));
    }

    /// Whether the two have one layout, and equal values in each declared field.
    pub fn equals(self, other: Struct) -> bool {
        // SAFETY: both hold that layout.
        self.layout() == other.layout() && unsafe { are_equal(self.layout(), self.data(), other.data()) }
    }
}

/// # Safety
/// Both places hold something of this layout.
unsafe fn are_equal(layout: &Layout, x: *const u8, y: *const u8) -> bool {
    // SAFETY: the caller's promise, which covers each part.
    unsafe {
        let are_equal_at = |offset, part| are_equal(part, x.add(offset), y.add(offset));
        match layout {
            Layout::Scalar(ty) | Layout::Enum(_, ty) => ty.load(x) == ty.load(y),
            Layout::Struct(declared) => {
                declared.fields.iter().all(|field| are_equal_at(field.offset, &field.layout))
            }
            Layout::Array(element, length) => {
                (0..*length).all(|index| are_equal_at(index * element.size(), element))
            }
        }
    }
}

impl From<Struct> for VmValue {
    #[inline(always)]
    fn from(value: Struct) -> VmValue {
        // SAFETY: the object is a live struct.
        unsafe { VmValue::raw(tag::STRUCT, value.0.as_ptr() as u64) }
    }
}

impl VmValue {
    #[inline(always)]
    pub fn as_struct(self) -> Option<Struct> {
        self.object(tag::STRUCT).map(Struct)
    }
}
