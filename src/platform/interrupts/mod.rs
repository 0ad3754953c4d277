//! Looking at where another thread is, between two of its instructions.

#[cfg_attr(all(target_os = "linux", target_arch = "x86_64"), path = "linux.rs")]
#[cfg_attr(all(windows, target_arch = "x86_64"), path = "windows.rs")]
mod system;

pub use system::{Interrupter, thread_to_interrupt};

/// Those of a thread that has been interrupted.
#[derive(Clone, Copy, Default)]
pub struct InterruptedRegisters {
    pub instruction: usize,
    pub stack: usize,
    pub frame: usize,
}

/// It gets the thread and its registers. It runs while that stands still, and maybe in a signal handler. So it must not allocate, wait or panic.
pub type InterruptHandler = Box<dyn Fn(u64, InterruptedRegisters) + Send + Sync>;
