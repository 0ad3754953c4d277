//! Linked code: functions, and the instructions that the interpreter runs.
//!
//! Each `IrInstruction` has one `VmInstruction`, at the same index. The first says what must happen. The second is a
//! fast path for its common cases, and holds the type feedback from running it.

mod call_entry;
mod call_target;
mod class;
mod field_schema;
mod function;
mod host_import;
mod instruction;
mod op;
mod registers;
mod select;
mod shared;
mod sightings;
mod source_map;

pub use call_entry::CallEntry;
pub use call_target::CallTarget;
pub use class::{ClassCell, ClassDefinition, ClassKey, Classes, FieldDefinition};
pub use field_schema::FieldSchema;
pub use function::{FunctionCell, Module, RunCounter, VmFunction};
pub use host_import::{Accessors, CHECKED, HostImport, MAX_DIRECT_ARGUMENTS, direct_tag};
pub use instruction::{CachedMember, Receiver, VmInstruction, flag};
pub use op::{MAX_QUICK_ARGUMENTS, VmOp, is_quick_builtin};
pub use registers::{REGISTER_BYTES, Registers, return_address};
pub use select::{bind_calls, select_instructions};
pub use shared::{ModuleStorage, SharedVariable};
pub use sightings::{MOST_SIGHTINGS, Sighting, SightingCounts};
pub use source_map::{
    Arrival, Breakpoints, EnumMembers, OmittedWork, Progress, SourceMap, SourceStep, SourceVariable,
    VariableStorage,
};
