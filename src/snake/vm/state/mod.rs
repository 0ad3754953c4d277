//! What scripts consist of while a game runs: their versions, instances, tasks and stacks.

mod closures;
mod instance;
mod saved_instances;
mod script;
mod shadow;
mod stack;
mod task;
mod version;

pub use closures::{ClosureOutline, LinkedClosure};
pub use instance::{DefaultOrigin, HOME_VARIABLE, Instance, SELF_VARIABLE, VmInstances};
pub use saved_instances::{SavedInstances, SavedTasks};
pub use script::{CellKey, Script};
pub use shadow::{ShadowFrame, Shadowed};
pub use stack::{Stack, StackFrame, stack_overflow};
pub use task::Task;
pub use version::{DefaultDefinition, GlobalVariable, ScriptVersion};
