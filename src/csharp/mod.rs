//! C#, on Mono or on .NET.
//!
//! Nearly all that C# needs at run time is managed code, in `managed/`, and is the same on both. This side
//! builds a [`world::World`] from a runtime's files, swaps one world for the next, and relays requests between the
//! runtime and the current world. What differs between Mono and .NET is behind [`clr::Clr`].

mod clr;
mod compiler;
mod diagnostics;
mod ecma;
mod embedded;
mod generator;
mod host_call;
mod interrupter;
mod language;
mod link;
mod options;
mod protocol;
mod services;
mod swap;
mod unit;
mod weaver;
mod world;

pub use clr::{add_internal_call, shut_down, started, string_from_mono, string_to_mono};
pub use generator::project as bindings;
pub use options::{CSharpOptions, CSharpRuntime};
pub use unit::compile_library;

use crate::runtime::{Error, Language, Result, Services, Status};
use std::rc::Rc;

pub fn start(services: Services) -> Result<Rc<dyn Language>> {
    let clr = clr::start(&services.options())?;
    Ok(Rc::new(language::CSharp::new(services, clr)))
}

/// Runs `work` on a thread with a full stack, and waits. Starting a runtime, compiling and rewriting all need more
/// than an engine's thread may have.
fn on_own_thread<R: Send>(work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    std::thread::scope(|scope| {
        let thread = thread("plait-csharp").spawn_scoped(scope, work).map_err(no_thread)?;
        thread.join().unwrap_or_else(|panic| Err(Error::from_panic(panic)))
    })
}

fn thread(name: &str) -> std::thread::Builder {
    std::thread::Builder::new().name(name.into()).stack_size(8 << 20)
}

fn no_thread(cause: std::io::Error) -> Error {
    unavailable(format!("cannot start a thread for C#: {cause}"))
}

fn unavailable(message: impl Into<String>) -> Error {
    Error::new(Status::Unavailable, message)
}
