//! What scripts consist of while a game runs: their versions, instances, tasks and stacks.

mod field_schema;
mod instance;
mod script;
mod stack;
mod task;

pub use field_schema::FieldSchema;
pub use instance::{DefaultOrigin, HOME_VARIABLE, Instance, SELF_VARIABLE, VmInstances};
pub use script::{CellKey, DefaultDefinition, GlobalVariable, Script, ScriptVersion};
pub use stack::{Stack, StackFrame, stack_overflow};
pub use task::Task;
