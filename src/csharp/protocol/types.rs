//! The small types that the fields of requests have, so that one kind of number cannot be passed for another.

use super::{ErrorRecord, SharedSlice, SharedText};
use crate::runtime::{Entity, LanguageToken, Slot, Value};
use std::cell::Cell;
use std::ffi::c_void;

/// One entry of a roster: a slot, perhaps with the `SKIP` bit. A script may change it while C# loops over the roster.
pub type RosterEntry = Cell<Slot>;

/// Room of C#'s for one entity, which Rust fills in.
pub type EntityPlace = Cell<Entity>;

/// An index into `Api::components`.
pub type ComponentIndex = usize;

/// A domain's number for a class that can be attached.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct ClassIndex(pub i32);

/// A domain's number for a method, which is negative, or for a delegate, which is positive.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct FunctionNumber(pub(super) i64);

impl FunctionNumber {
    pub const NONE: Self = Self(0);

    pub fn from_token(token: LanguageToken) -> Self {
        Self(token.cast_signed())
    }

    /// The number as the runtime keeps it.
    pub fn token(self) -> LanguageToken {
        self.0.cast_unsigned()
    }

    /// A delegate has the same number in every domain, and a method does not.
    pub fn is_delegate(self) -> bool {
        self.0 > 0
    }

    /// What a look-up has found, if anything.
    pub fn found(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

/// An `Option<Slot>`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct OptionalSlot(pub(super) i64);

impl OptionalSlot {
    pub const NONE: Self = Self(-1);

    pub fn get(self) -> Option<Slot> {
        Slot::try_from(self.0).ok()
    }
}

impl From<Option<Slot>> for OptionalSlot {
    fn from(slot: Option<Slot>) -> Self {
        slot.map_or(Self::NONE, |slot| Self(slot.into()))
    }
}

/// A managed function that takes nothing and lets no exception out. Only C# makes one, as part of a request, and
/// keeps it alive until that request is answered.
#[repr(transparent)]
pub struct ManagedAction(unsafe extern "C" fn());

impl ManagedAction {
    pub fn run(&self) {
        // SAFETY: `self` is borrowed from a request that has yet to be answered.
        unsafe { (self.0)() }
    }
}

/// An app domain of Mono's, or a GC handle for one of .NET's load contexts.
#[repr(transparent)]
pub struct DomainHandle(pub usize);

/// Where a managed entry point is, or null if it has not been found.
pub type EntryAddress = *const c_void;

/// A pointer that ScriptCore keeps after the request has been answered.
#[repr(transparent)]
pub struct Retained<T>(*const T);

impl<T> Retained<T> {
    /// # Safety
    /// The pointer stays good until the domain that gets it has been unloaded.
    pub unsafe fn new(pointer: *const T) -> Self {
        Self(pointer)
    }
}

/// Something that only C# may read. It points into memory that Rust keeps until it next publishes the same kind of
/// thing, which no lifetime can express. So Rust has no way to look inside.
#[repr(transparent)]
pub struct Published<T>(T);

impl Published<SharedSlice<'static, Value<'static>>> {
    #[inline]
    pub fn values(values: &[Value]) -> Self {
        // SAFETY: only the lifetimes change, and Rust never reads the result.
        Self(unsafe { std::mem::transmute::<SharedSlice<Value>, SharedSlice<Value>>(values.into()) })
    }

    /// The address of the first value, which is never null.
    #[inline]
    pub fn start(&self) -> *const Value<'static> {
        self.0.start()
    }
}

impl Published<SharedText<'static>> {
    pub fn text(text: &str) -> Self {
        // SAFETY: only the lifetime changes, and Rust never reads the result.
        Self(unsafe { std::mem::transmute::<SharedText, SharedText>(text.into()) })
    }
}

impl Published<ErrorRecord<'static>> {
    pub fn error(error: ErrorRecord) -> Self {
        // SAFETY: only the lifetime changes, and Rust never reads the result.
        Self(unsafe { std::mem::transmute::<ErrorRecord, ErrorRecord>(error) })
    }
}
