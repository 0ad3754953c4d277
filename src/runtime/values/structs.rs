//! A struct of the engine as a value: its type, and a borrow of its bytes.

use crate::runtime::layout::{Layout, StructType, TypeNumber};
use bumpalo::Bump;
use std::fmt;
use std::marker::PhantomData;

/// Every struct that Plait hands to the engine is aligned so, which is enough for SIMD vectors.
pub const STRUCT_ALIGNMENT: usize = 16;

/// Its padding may never have been written, so its bytes are not lent as a slice.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct StructValue<'a> {
    data: *const u8,
    /// A `TypeNumber` that stands for a struct.
    ty: u64,
    borrow: PhantomData<&'a [u8]>,
}

impl<'a> StructValue<'a> {
    /// # Safety
    /// `data` holds a struct of this type for `'a`. If the engine is to see it, it has [`STRUCT_ALIGNMENT`].
    #[inline]
    pub unsafe fn from_raw(ty: &'static StructType, data: *const u8) -> Self {
        Self { data, ty: ty.number.0.into(), borrow: PhantomData }
    }

    /// A struct in the arena, whose bytes are zero until `fill` writes to them.
    pub fn build<E>(
        ty: &'static StructType,
        arena: &'a Bump,
        fill: impl FnOnce(&mut [u8]) -> Result<(), E>,
    ) -> Result<Self, E> {
        let data = allocate(ty, arena);
        // SAFETY: that is room for the struct, which nothing else refers to.
        unsafe {
            data.write_bytes(0, ty.size);
            fill(std::slice::from_raw_parts_mut(data, ty.size))?;
            Ok(Self::from_raw(ty, data))
        }
    }

    #[inline]
    pub fn ty(&self) -> &'static StructType {
        self.type_number().as_struct().expect("each constructor takes a struct's type")
    }

    #[inline]
    pub fn type_number(&self) -> TypeNumber {
        TypeNumber(self.ty as u32)
    }

    #[inline]
    pub fn as_ptr(&self) -> *const u8 {
        self.data
    }

    #[inline(always)]
    pub fn copy_into<'b>(&self, arena: &'b Bump) -> StructValue<'b> {
        let ty = self.ty();
        let copy = allocate(ty, arena);
        // SAFETY: both have room for the struct, and the copy is new.
        unsafe {
            copy.copy_from_nonoverlapping(self.data, ty.size);
            StructValue::from_raw(ty, copy)
        }
    }

    /// The bytes of a declared scalar.
    fn scalar_at(&self, offset: usize, size: usize) -> &[u8] {
        // SAFETY: a declared field lies within the struct, and has been written.
        unsafe { std::slice::from_raw_parts(self.data.add(offset), size) }
    }
}

#[inline(always)]
fn allocate(ty: &StructType, arena: &Bump) -> *mut u8 {
    let layout = std::alloc::Layout::from_size_align(ty.size, STRUCT_ALIGNMENT);
    arena.alloc_layout(layout.expect("a struct's size is limited")).as_ptr()
}

/// Two structs are equal if they have the same type, and the same bits in each declared field.
impl PartialEq for StructValue<'_> {
    fn eq(&self, other: &Self) -> bool {
        if self.ty != other.ty {
            return false;
        }
        let mut is_equal = true;
        Layout::Struct(self.ty()).for_each_scalar(0, &mut |offset, size| {
            is_equal &= self.scalar_at(offset, size) == other.scalar_at(offset, size);
        });
        is_equal
    }
}

impl fmt::Debug for StructValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct(&self.ty().name).finish_non_exhaustive()
    }
}
