//! The two runtimes of C#, behind one interface. A process starts one of them, once.

mod coreclr;
mod dotnet_sdk;
mod folders;
mod internal_calls;
mod mono;
mod mono_api;
mod mono_calls;

pub use internal_calls::add_internal_call;
pub use mono::{string_from_mono, string_to_mono};

use super::protocol::Crossing;
use super::{embedded, on_own_thread, unavailable, world};
use crate::csharp::CSharpOptions;
use crate::csharp::CSharpRuntime;
use crate::platform;
use crate::runtime::{Error, Result, Status};
use parking_lot::Mutex;
use std::cell::Cell;
use std::process::Command;
use std::time::Duration;

/// An app domain or a load context.
pub struct Domain(usize);

/// What compiles sources for a runtime.
pub struct Toolchain {
    /// The best first.
    pub compilers: Vec<Command>,
    /// For a response file.
    pub options: Vec<String>,
}

pub trait Clr: Sync {
    fn kind(&self) -> CSharpRuntime;

    /// Whether the engine has opened a port for a debugger.
    fn is_debugged(&self) -> bool {
        false
    }

    /// Call before the current thread runs managed code.
    fn attach_thread(&self);

    /// Loads the weaver and its libraries outside every domain, for good, and gives its entry.
    fn load_tool(&self, libraries: &[&'static [u8]], tool: &'static [u8]) -> Result<Crossing>;

    /// Makes a domain with ScriptCore in it, and gives ScriptCore's entry.
    fn open(&self) -> Result<(Domain, Crossing)>;

    /// Unloads a domain, which may take long, or says why it stays. Calls `rouse` now and then meanwhile.
    fn close(&self, domain: Domain, rouse: &(dyn Fn() + Sync)) -> Result<(), String>;

    fn toolchain(&self) -> Result<Toolchain>;
}

/// Runs `attach` if this thread has not run C# before, and sees to its signal stack.
#[inline]
fn attach_once(attach: impl FnOnce()) {
    thread_local!(static ATTACHED: Cell<bool> = const { Cell::new(false) });
    if !ATTACHED.replace(true) {
        platform::keep_signal_stack(attach);
    }
}

enum State {
    Idle,
    Running(&'static dyn Clr),
    ShutDown,
}

static STATE: Mutex<State> = Mutex::new(State::Idle);

fn name(kind: CSharpRuntime) -> &'static str {
    match kind {
        CSharpRuntime::Mono => "Mono",
        CSharpRuntime::CoreClr => ".NET",
    }
}

fn choice(options: &CSharpOptions) -> Result<Option<CSharpRuntime>> {
    match (options.runtime, std::env::var("PLAIT_CSHARP").unwrap_or_default().as_str()) {
        (Some(chosen), _) => Ok(Some(chosen)),
        (None, "mono") => Ok(Some(CSharpRuntime::Mono)),
        (None, "coreclr") => Ok(Some(CSharpRuntime::CoreClr)),
        (None, "") => Ok(match (&options.mono_folder, &options.dotnet_folder) {
            (None, Some(_)) => Some(CSharpRuntime::CoreClr),
            _ => None,
        }),
        (None, other) => Err(Error::argument(format!("PLAIT_CSHARP must be mono or coreclr, not '{other}'"))),
    }
}

/// The process's runtime, started if need be. Of `options`, only the choice of runtime counts after the first time.
pub fn start(options: &CSharpOptions) -> Result<&'static dyn Clr> {
    let wanted = choice(options)?;
    let mut state = STATE.lock();
    let clr = match *state {
        State::ShutDown => {
            return Err(unavailable("C# has been shut down in this process, and cannot start again"));
        }
        State::Running(clr) => clr,
        State::Idle => {
            embedded::require_core()?;
            let clr = on_own_thread(|| launch(wanted, options))?;
            *state = State::Running(clr);
            clr
        }
    };
    match wanted {
        Some(wanted) if wanted != clr.kind() => Err(unavailable(format!(
            "this process already runs C# on {}, and cannot run it on {} too",
            name(clr.kind()),
            name(wanted)
        ))),
        _ => Ok(clr),
    }
}

fn launch(wanted: Option<CSharpRuntime>, options: &CSharpOptions) -> Result<&'static dyn Clr> {
    // A runtime's threads and signal handlers lead into this library for as long as the process lives, even if it
    // fails halfway through its start.
    let dotnet = || {
        let found = coreclr::find(options)?;
        platform::pin_this_library();
        Ok::<_, String>(found.start())
    };
    let mono = || {
        let found = mono::find(options)?;
        platform::pin_this_library();
        Ok::<_, String>(found.start(options))
    };
    // Only a runtime that is missing gives way to the other; one that fails to start does not.
    let started = match wanted {
        Some(CSharpRuntime::Mono) => mono(),
        Some(CSharpRuntime::CoreClr) => dotnet(),
        None => mono().or_else(|no_mono| {
            dotnet().map_err(|no_dotnet| format!("C# needs Mono or .NET. {no_mono} {no_dotnet}"))
        }),
    };
    started.map_err(unavailable)?
}

/// The runtime that this process has started.
pub fn started() -> Option<CSharpRuntime> {
    if let State::Running(clr) = *STATE.lock() { Some(clr.kind()) } else { None }
}

/// Ends C# in this process for good: waits for old code to unload, and gives the engine its crash handlers back.
/// Neither runtime can be taken out of a process safely, so its memory stays.
pub fn shut_down() -> Result<()> {
    let mut state = STATE.lock();
    if world::await_unloads(Duration::from_secs(5)) > 0 {
        return Err(Error::new(Status::Busy, "a runtime that has loaded C# has not been freed"));
    }
    platform::FaultSignals::uninstall();
    *state = State::ShutDown;
    Ok(())
}
