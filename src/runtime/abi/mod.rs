//! The memory that the engine and Plait share: values, host calls, component storage and the runtime's address.
//!
//! This is the inner half of the C border and the only part of the runtime with `unsafe` in it. Languages use
//! these layouts directly, so that nothing is converted twice on the way to the engine.

mod host;
mod start;
mod storage;
mod value;
mod values;

pub use host::{Callback, Context, HostFn};
pub use start::StartFn;
pub use storage::{FieldType, LocateFn, Locator};
pub use value::{Entry, MAX_VALUE_DEPTH, RawValue, Slice, Text, Value};
pub use values::Values;
