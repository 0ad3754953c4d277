//! Shares the processor's fault signals between the engine and Mono or .NET.
//!
//! A managed runtime turns a null reference or a division by zero into an exception by catching the signal. But it
//! mishandles some faults that are not its own, such as a stack overflow in the engine. So Plait's `dispatch` is the
//! installed handler, and shows the runtime only the faults that may be its own. The others, and those that it
//! passes on, go to `forward`; and that calls whichever handler the engine set last, before or after C# started.

#[cfg(unix)]
mod unix;

/// On Windows, where handlers form a chain by themselves, all of this does nothing.
pub struct FaultSignals;

/// A bad access to memory, or an arithmetic error, that the processor has signalled.
pub struct HardwareFault {
    /// The address of the instruction.
    pub instruction: usize,
    /// The memory that it could not use; `None` for arithmetic.
    pub address: Option<usize>,
    pub stack_pointer: usize,
}

/// Says whether a fault may be the managed runtime's. It runs in a signal handler.
pub type FaultFilter = fn(&HardwareFault) -> bool;

#[cfg(not(unix))]
impl FaultSignals {
    pub fn install_around<R>(_: FaultFilter, start: impl FnOnce() -> R) -> R {
        start()
    }

    pub fn reinstall() {}

    pub fn uninstall() {}
}
