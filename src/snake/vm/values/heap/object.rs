//! The header that every object starts with, and the two kinds of object that are no more than a header and data.

use super::{GRAIN, Heap, MAX_CELL};
use crate::snake::vm::base::VmResult;
use crate::snake::vm::values::{Tags, Vector, VmValue, WideVector, tag};
use std::cell::Cell;

/// What an object is. A free cell looks like an unmarked leaf.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum ObjectKind {
    /// One that refers to no other, such as a string, a wide vector or a block.
    Leaf,
    /// A string whose bytes are in a buffer that it may share.
    Appended,
    Array,
    Map,
    ClassObject,
    Closure,
    Foreign,
}

/// The first word of every object.
#[repr(C)]
pub struct ObjectHeader {
    pub kind: ObjectKind,
    /// The collector's last cycle that reached the object (1, 2 or 4, in turn), 0 if new, or `PINNED`.
    pub mark: Cell<u8>,
    /// Nonzero once an array or a map owns memory outside its cell.
    pub owns: Cell<u8>,
    /// The object's size in grains, or 0 if it does not live in a page.
    pub grains: u8,
    /// A shape, a string's hash, whether a closure is a method, or what keeps a block from being used again.
    pub extra: Cell<u32>,
}

/// The mark of a string constant: reached in every cycle.
pub const PINNED: u8 = 7;

impl ObjectHeader {
    /// The header of a new object, as the word that compiled code stores.
    pub const fn word(kind: ObjectKind, size: usize, extra: u32) -> u64 {
        let grains = if size <= MAX_CELL { size.div_ceil(GRAIN) as u8 } else { 0 };
        let extra = extra.to_ne_bytes();
        u64::from_ne_bytes([kind as u8, 0, 0, grains, extra[0], extra[1], extra[2], extra[3]])
    }
}

/// An object that keeps a function of another instance or language alive.
#[repr(C)]
pub struct ForeignObject {
    header: ObjectHeader,
    pub handle: u64,
}

impl Heap {
    /// A vector of any of the four types. Only the wide ones need the heap.
    pub fn vector(&self, Vector { tag, lanes }: Vector) -> VmResult<VmValue> {
        let [x, y, z, _] = lanes;
        match tag {
            tag::VEC2 => Ok(VmValue::vec2([x, y])),
            tag::VEC3 => Ok(VmValue::vec3([x, y, z])),
            _ => self.wide_vector(tag, lanes),
        }
    }

    fn wide_vector(&self, tag: Tags, lanes: [f32; 4]) -> VmResult<VmValue> {
        assert!(matches!(tag, tag::VEC4 | tag::QUAT));
        let object = self.allocate::<WideVector>(ObjectKind::Leaf, size_of::<WideVector>(), 0)?.as_ptr();
        // SAFETY: the object is new and of this type's size.
        unsafe {
            (&raw mut (*object).lanes).write(lanes);
            Ok(VmValue::raw(tag, object as u64))
        }
    }

    /// A value that holds one count of a runtime's function handle.
    pub fn foreign(&self, handle: u64) -> VmResult<VmValue> {
        let object =
            self.allocate::<ForeignObject>(ObjectKind::Foreign, size_of::<ForeignObject>(), 0)?.as_ptr();
        // SAFETY: the object is new and of this type's size.
        unsafe {
            (&raw mut (*object).handle).write(handle);
            Ok(VmValue::raw(tag::FOREIGN, object as u64))
        }
    }
}

impl VmValue {
    /// The runtime's handle of a foreign function.
    pub fn as_foreign(self) -> Option<u64> {
        // SAFETY: the object is alive and never changes.
        self.object::<ForeignObject>(tag::FOREIGN).map(|object| unsafe { object.as_ref().handle })
    }
}
