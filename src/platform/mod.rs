//! What differs between operating systems and processors.

mod float_mode;
mod stack;

pub use float_mode::StandardFloatMode;
pub use stack::{stack_floor, stack_pointer};

/// Whether the system says when a file that was written has been closed.
pub const REPORTS_CLOSED_FILES: bool = cfg!(target_os = "linux");
