//! The alternate signal stack of a thread that runs C#.
//!
//! Mono and .NET turn a null reference into an exception in a handler that runs on this stack. .NET takes the thread's
//! stack as it finds it, however small, and Mono replaces it with a small one of its own, however large it was.

#[cfg(unix)]
mod unix;

/// Runs `attach`, which makes this thread known to a managed runtime. Afterwards the thread has the signal stack that
/// the engine gave it, or one of Plait's if that is too small for the runtime's handler.
pub fn keep_signal_stack(attach: impl FnOnce()) {
    #[cfg(unix)]
    unix::keep(attach);
    #[cfg(not(unix))]
    attach();
}

#[cfg(unix)]
pub(super) use unix::{on_engines_stack, on_roomy_stack};
