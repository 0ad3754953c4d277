//! The values that pass between the engine and scripts, and between languages.
//!
//! They have the layout of the C API's `plait_value`, so that nothing is converted twice on the way to the engine.

mod buffer;
mod graph;
mod objects;
mod path;
mod raw;
mod scratch;
mod slice;
mod structs;
mod value;

pub use buffer::Values;
pub use graph::{Misfit, MisfitKind, SavedContent, SavedGraph, SavedItem, SavedObject};
pub use objects::{ObjectId, ObjectValue};
pub use path::{FieldPath, PathStep};
pub use raw::RawValue;
pub use scratch::{Scratch, ScratchPool};
pub use slice::{RawSlice, Text};
pub use structs::{STRUCT_ALIGNMENT, StructValue};
pub use value::{MAX_VALUE_DEPTH, MapEntry, Value};
