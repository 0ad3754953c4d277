//! Running code.
//!
//! | | |
//! |---|---|
//! | `run` | the outer loop, which starts the inner one or the higher tier and deals with whatever stops them |
//! | `dispatch`, `cursor` | the inner loop, and where it is |
//! | `number_paths`, `object_paths` | the fast paths. What one does not cover, errors included, it leaves to the slow path |
//! | `slow_path` | the definition of each instruction, for every case that has no fast path |
//! | `task`, `update` | a slice of a task, and a script's `OnUpdate`s |
//!
//! To add an operation to the register code, add an `IrOp`, lower to it, and give it an arm in `slow_path`. It then
//! works on both tiers. A fast path is a `VmOp`, with an arm in `code::select` and one in `dispatch`.

mod cursor;
mod dispatch;
mod number_paths;
mod object_paths;
mod run;
mod slow_path;
mod task;
mod update;

pub use run::{call_to_end, interpret};
pub use slow_path::try_slow_path;
pub use task::resume_task;
pub use update::{next_update, run_updates};
