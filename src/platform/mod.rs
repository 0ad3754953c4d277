//! What differs between operating systems and processors.

#[cfg(feature = "csharp")]
mod fault_signals;
mod float_mode;
#[cfg(feature = "csharp")]
mod hosting;
mod stack;

pub use float_mode::StandardFloatMode;
pub use stack::{stack_floor, stack_pointer};
#[cfg(feature = "csharp")]
pub use {fault_signals::FaultSignals, hosting::*, stack::stack_left};

/// Whether the system says when a file that was written has been closed.
pub const REPORTS_CLOSED_FILES: bool = cfg!(target_os = "linux");
