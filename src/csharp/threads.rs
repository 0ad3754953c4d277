//! The threads that C# support starts.

use crate::runtime::{Error, Result};
use std::thread::{Builder, ScopedJoinHandle};

/// Starting a runtime, compiling and weaving all need more stack than an engine's thread may have.
const STACK_BYTES: usize = 8 << 20;

pub fn builder(name: &str) -> Builder {
    Builder::new().name(name.into()).stack_size(STACK_BYTES)
}

pub fn spawn_error(cause: std::io::Error) -> Error {
    Error::unavailable(format!("cannot start a thread for C#: {cause}"))
}

/// Waits for a thread's result. Its panic becomes an error.
pub fn join<R>(thread: ScopedJoinHandle<Result<R>>) -> Result<R> {
    thread.join().unwrap_or_else(|panic| Err(Error::from_panic(panic)))
}

/// Runs `work` on a thread with a full stack, and waits for it.
pub fn with_full_stack<R: Send>(work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    std::thread::scope(|scope| {
        let thread = builder("plait-csharp").spawn_scoped(scope, work).map_err(spawn_error)?;
        join(thread)
    })
}
