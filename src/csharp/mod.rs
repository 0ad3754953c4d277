//! C#, on Mono or on .NET.
//!
//! Nearly all that C# needs at run time is managed code, in `managed/`, and is the same on both. Its main assembly is
//! ScriptCore. This side builds a domain from a runtime's files, swaps one domain for the next, and relays requests
//! between the runtime and the current domain. Each folder imports only those that come before it here:
//!
//! | | |
//! |---|---|
//! | `protocol` | the requests and layouts that Rust and C# share, described once for both |
//! | `ecma` | writes a .NET assembly |
//! | `clr` | finds and starts Mono or .NET, and hides what differs between them |
//! | `interop` | the calls between Rust and running C#, in both directions |
//! | `domain` | one loaded set of assemblies, from its opening to its unloading |
//! | `generator` | the engine's declarations as an assembly, and as source |
//! | `compile` | from files to a domain: compiles, weaves and loads |
//! | `language` | what the runtime sees, and the carrying of state through a reload |

mod clr;
mod compile;
mod domain;
mod ecma;
mod embedded;
mod generator;
mod interop;
mod language;
mod options;
mod protocol;
mod threads;

pub use clr::{add_internal_call, started, string_from_mono, string_to_mono};
pub use compile::compile_library;
pub use generator::project as bindings;
pub use options::{CSharpOptions, CSharpRuntime, Defines};

use crate::runtime::{Error, Language, Result, Services, Status};
use std::rc::Rc;
use std::time::Duration;

pub fn start(services: Services) -> Result<Rc<dyn Language>> {
    let clr = clr::start(&services.options())?;
    Ok(Rc::new(language::CSharp::new(services, clr)))
}

/// Ends C# in this process for good: waits for old code to unload, and gives the engine its crash handlers back.
/// Neither runtime can be taken out of a process safely, so its memory stays.
pub fn shut_down() -> Result<()> {
    const UNLOAD_TIMEOUT: Duration = Duration::from_secs(5);
    clr::shut_down(|| {
        domain::wait_for_unloads(UNLOAD_TIMEOUT);
        if domain::count_in_use() > 0 {
            return Err(Error::new(Status::Busy, "a runtime that has loaded C# has not been freed"));
        }
        Ok(())
    })
}
