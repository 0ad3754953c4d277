//! Running code.
//!
//! | | |
//! |---|---|
//! | `run` | the outer loop, which starts the inner one or the higher tier and deals with whatever stops them |
//! | `dispatch`, `cursor` | the inner loop, and where it is |
//! | `number_paths`, `object_paths`, `field_paths`, `call_paths` | the fast paths. What one does not cover, errors included, it leaves to the slow path |
//! | `slow_path`, `slow_calls`, `slow_stores` | the definition of each instruction, for every case that has no fast path |
//! | `stepping` | the inner loop that takes the other's place under a debugger |
//! | `catching` | from an error to the `catch` that takes it |
//! | `call`, `task`, `update` | calls from the engine, a slice of a task, and one callback of a whole roster |
//!
//! To add an operation to the register code, add an `IrOp`, lower to it, and give it an arm in `slow_path`. It then
//! works on both tiers. A fast path is a `VmOp`, with an arm in `code::select` and one in `dispatch`.

mod call;
mod call_paths;
mod catching;
mod cursor;
mod dispatch;
mod field_paths;
mod missing_keys;
mod number_paths;
mod object_paths;
mod run;
mod slow_calls;
mod slow_path;
mod slow_stores;
mod stepping;
mod task;
mod update;

pub use call::{call_attached, call_to_end, call_with_values, run_calls};
pub use run::interpret;
pub use slow_calls::run_engine_method;
pub use slow_path::try_slow_path;
pub use task::resume_task;
pub use update::{next_update, run_updates};
