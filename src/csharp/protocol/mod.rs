//! What Rust and the managed assemblies say to each other.
//!
//! Every struct, enum, constant and request that the two share is described once, in `description/`. This module
//! includes those files with macros that make Rust of them, and `build/csharp/protocol` includes the same files with
//! macros that make C#. Both languages lay a struct out as C does, and so the two sides cannot disagree.

mod errors;
#[macro_use]
mod macros;
mod slices;
mod types;

pub use slices::{SharedSlice, SharedText};
pub use types::{
    ClassIndex, ComponentIndex, DomainHandle, EntityPlace, EntryAddress, FunctionNumber, ManagedAction,
    OptionalSlot, Published, Retained, RosterEntry,
};

use crate::runtime::{
    Callable, EngineObject, Entity, ExtraArguments, InstanceState, LanguageToken, ListedCall, LogLevel,
    MAX_VALUE_DEPTH, NO_ENTITY, NO_ENTITY32, Progress, RawValue, SAMPLE_IS_DUE, SKIP, STRUCT_ALIGNMENT, Slot,
    Status, Symbol, TaskId, TaskState, TypeNumber, Value,
};
use std::cell::Cell;
use std::ffi::c_void;
use std::mem::offset_of;
use std::sync::atomic::{AtomicI64, AtomicU32, AtomicU64, AtomicUsize};

include!("description/scalars.rs");
include!("description/constants.rs");
include!("description/runtime_enums.rs");
include!("description/enums.rs");
include!("description/records.rs");
include!("description/worlds.rs");
include!("description/core_requests.rs");
include!("description/service_requests.rs");
include!("description/weaver.rs");
include!("description/contexts.rs");

/// Something that Rust asks of ScriptCore.
///
/// # Safety
/// `Self` and `Reply` are the types that ScriptCore reads and writes for a request of the kind `KIND`.
pub unsafe trait CoreRequest {
    const KIND: CoreRequestKind;
    type Reply<'reply>;
}

/// A request whose reply borrows nothing, and so may be kept.
pub trait HasPlainReply<T>: for<'reply> CoreRequest<Reply<'reply> = T> {}

impl<T, R: for<'reply> CoreRequest<Reply<'reply> = T>> HasPlainReply<T> for R {}

/// Something that ScriptCore asks of Rust.
pub trait ServiceRequest {
    type Reply;
}

/// ScriptCore's entry point. It writes the reply and returns null, or else returns an error.
pub type CoreEntryFn = unsafe extern "C" fn(
    kind: CoreRequestKind,
    request: *const c_void,
    reply: *mut c_void,
) -> *const ErrorRecord<'static>;

/// Rust's entry point for ScriptCore.
pub type ServeFn = unsafe extern "C" fn(
    shared: *const SharedWords,
    kind: ServiceKind,
    request: *const c_void,
    reply: *mut c_void,
) -> ServiceOutcome;

/// The weaver's entry point.
pub type WeaverEntryFn = unsafe extern "C" fn(request: &WeaveRequest);

pub type ReceiveWovenFn = unsafe extern "C" fn(destination: *mut c_void, reply: &WeaveReply);

pub const VALUE_PAYLOAD_OFFSET: usize = offset_of!(RawValue, payload);

const _: () = {
    assert!(size_of::<ValueLayout>() == size_of::<Value>());
    assert!(align_of::<ValueLayout>() == align_of::<Value>());
    assert!(offset_of!(ValueLayout, kind) == offset_of!(RawValue, tag));
    assert!(offset_of!(ValueLayout, bits) == VALUE_PAYLOAD_OFFSET);

    assert!(offset_of!(ObjectRecord, address) == EngineObject::ADDRESS_OFFSET);
    assert!(offset_of!(ObjectRecord, id) == EngineObject::ID_OFFSET);
    assert!(offset_of!(ObjectRecord, length) == EngineObject::LENGTH_OFFSET);
    assert!(offset_of!(ObjectRecord, is_read_only) == EngineObject::READ_ONLY_OFFSET);

    assert!(size_of::<ListedCallLayout>() == size_of::<ListedCall>());
    assert!(offset_of!(ListedCallLayout, slot) == offset_of!(ListedCall, slot));
    assert!(offset_of!(ListedCallLayout, method) == offset_of!(ListedCall, method));
    assert!(offset_of!(ListedCallLayout, function) == offset_of!(ListedCall, function));
    assert!(offset_of!(ListedCallLayout, arguments) == offset_of!(ListedCall, args));

    assert!(offset_of!(ProgressLayout, next) == offset_of!(Progress, next));
    assert!(offset_of!(ProgressLayout, end) == offset_of!(Progress, end));
    assert!(offset_of!(ProgressLayout, slot) == offset_of!(Progress, slot));
};

impl Clone for MethodPlace {
    fn clone(&self) -> Self {
        *self
    }
}

impl Copy for MethodPlace {}

impl From<InstanceState> for InstanceCondition {
    fn from(state: InstanceState) -> Self {
        match state {
            InstanceState::Absent => Self::Absent,
            InstanceState::Faulted => Self::Faulted,
            InstanceState::SwitchedOff => Self::SwitchedOff,
            InstanceState::Enabled => Self::Enabled,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Text;

    /// A new kind of value fails to compile here, until C# has it too.
    fn kind_of(value: &Value) -> ValueKind {
        match value {
            Value::Nil => ValueKind::Nil,
            Value::Bool(_) => ValueKind::Bool,
            Value::Int(_) => ValueKind::Int,
            Value::Float(_) => ValueKind::Float,
            Value::String(_) => ValueKind::String,
            Value::Vec3(_) => ValueKind::Vec3,
            Value::Entity(_) => ValueKind::Entity,
            Value::Vec2(_) => ValueKind::Vec2,
            Value::Vec4(_) => ValueKind::Vec4,
            Value::Quat(_) => ValueKind::Quat,
            Value::Handle(_) => ValueKind::Handle,
            Value::Function(_) => ValueKind::Function,
            Value::List(_) => ValueKind::List,
            Value::Map(_) => ValueKind::Map,
            Value::Struct(_) => ValueKind::Struct,
            Value::Object(_) => ValueKind::Object,
        }
    }

    #[test]
    fn each_kind_is_the_tag_of_its_value() {
        let one_of_each = [
            Value::Nil,
            Value::Bool(true),
            Value::Int(0),
            Value::Float(0.0),
            Value::String(Text::terminated("\0")),
            Value::Vec3([0.0; 3]),
            Value::Entity(0),
            Value::Vec2([0.0; 2]),
            Value::Vec4([0.0; 4]),
            Value::Quat([0.0; 4]),
            Value::Handle(0),
            Value::Function(Callable(1)),
            Value::list(&[]),
            Value::map(&[]),
        ];
        for value in one_of_each {
            assert_eq!(kind_of(&value) as u32, value.tag(), "{value:?}");
        }
    }

    #[test]
    fn a_string_or_list_is_an_address_and_then_a_length() {
        let text = "abc\0";
        let items = [Value::Nil; 2];
        let cases = [
            (Value::String(Text::terminated(text)), text.as_ptr().addr(), 3),
            (Value::list(&items), items.as_ptr().addr(), 2),
        ];
        for (value, address, length) in cases {
            // SAFETY: the two types are of one size, and both words of these payloads have been written.
            let layout = unsafe { &*std::ptr::from_ref(&value).cast::<ValueLayout>() };
            assert_eq!(layout.bits, address as i64);
            assert_eq!(layout.length, length);
        }
    }
}
