//! What differs between operating systems and processors.

#[cfg(feature = "csharp")]
mod fault_signals;
mod file_identity;
mod float_mode;
#[cfg(feature = "csharp")]
mod hosting;
#[cfg(feature = "jit")]
mod interrupts;
#[cfg(feature = "csharp")]
mod signal_stack;
mod stack;
#[cfg(feature = "csharp")]
mod subprocess;

pub use file_identity::FileIdentity;
pub use float_mode::StandardFloatMode;
#[cfg(feature = "jit")]
pub use interrupts::{InterruptedRegisters, Interrupter, declare_initialized, thread_to_interrupt};
pub use stack::{stack_floor, stack_pointer, wipe_unused_stack};
#[cfg(feature = "csharp")]
pub use {
    fault_signals::{FaultSignals, HardwareFault},
    hosting::*,
    signal_stack::keep_signal_stack,
    stack::{known_stack_end, stack_left},
    subprocess::run_isolated,
};

/// Hints that the memory will soon be read. The address need not be good.
#[cfg(feature = "snake")]
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, which cannot fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}

/// A number that no other running thread has, and that is never 0. It is much quicker to get than a `ThreadId`.
#[inline]
pub fn current_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

/// Whether the system says when a file that was written has been closed.
pub const REPORTS_CLOSED_FILES: bool = cfg!(target_os = "linux");
