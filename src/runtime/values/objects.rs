//! An engine object, a buffer or a pending result as a value.

use crate::runtime::layout::{ObjectType, TypeNumber};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const SERIAL_BITS: u32 = u64::BITS - TypeNumber::BITS;

/// The number of the object's type, and then a serial that no other object of the process has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct ObjectId(u64);

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct ObjectValue {
    /// The engine's pointer, or 0 once it has withdrawn the object. It is for the engine to read, and is taken from
    /// `EngineObject::value` just before the engine gets it. On the way into a script only the id counts.
    pub address: u64,
    pub id: ObjectId,
}

impl ObjectId {
    pub fn next(ty: &ObjectType) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        Self(u64::from(ty.number.0) << SERIAL_BITS | SERIAL.fetch_add(1, Relaxed))
    }

    /// `None` if the bits name no type of object.
    pub fn from_bits(bits: u64) -> Option<Self> {
        Self(bits).type_number().as_object().map(|_| Self(bits))
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub fn type_number(self) -> TypeNumber {
        TypeNumber((self.0 >> SERIAL_BITS) as u32)
    }

    #[inline]
    pub fn ty(self) -> &'static ObjectType {
        self.type_number().as_object().expect("each constructor checks the type")
    }
}
