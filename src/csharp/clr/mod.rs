//! The two runtimes of C#, behind one interface. A process starts one of them, once.

mod compiler;
mod dotnet;
mod mono;
mod search;

pub use compiler::{Compiler, CompilerProgram};
pub use mono::{add_internal_call, string_from_mono, string_to_mono};
pub use search::folder_entries;

use super::options::{CSharpOptions, CSharpRuntime};
use super::protocol::{CoreEntryFn, DomainHandle, MethodPlace, WeaverEntryFn};
use super::{embedded, threads};
use crate::platform::{self, FaultSignals};
use crate::runtime::{Error, Result};
use dotnet::DotnetInstallation;
use mono::MonoInstallation;
use parking_lot::Mutex;
use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A Common Language Runtime that has been started.
pub trait Clr: Sync {
    fn kind(&self) -> CSharpRuntime;

    /// Whether the engine has opened a port for a debugger.
    fn is_debugged(&self) -> bool {
        false
    }

    /// Call this before the current thread runs managed code.
    fn attach_thread(&self);

    /// Loads the weaver and its libraries outside every domain, for good.
    fn load_weaver(&self, libraries: &[&'static [u8]], weaver: &'static [u8]) -> Result<WeaverEntryFn>;

    /// Makes a domain with ScriptCore in it.
    fn open_domain(&self) -> Result<(DomainHandle, CoreEntryFn)>;

    /// Unloads a domain, which may take long, or says why it stays. Calls `raise_alarm` now and then meanwhile, so
    /// that the domain's own threads come to their guards and end.
    ///
    /// # Safety
    /// The handle is from [`Self::open_domain`] and is used no more. No request to the domain is running or follows.
    unsafe fn close_domain(
        &self,
        domain: &DomainHandle,
        raise_alarm: &(dyn Fn() + Sync),
    ) -> Result<(), String>;

    /// The first `limit` methods on this thread's stack that are from these assemblies, the innermost first. With
    /// `None`, ScriptCore has to be asked.
    fn running_methods(&self, _assemblies: &[&str], _limit: usize) -> Option<Vec<MethodPlace>> {
        None
    }

    /// Whether a walk of the stack finds the methods that have called a host function which is still running.
    fn can_walk_past_host_calls(&self) -> bool;

    /// For how long the collector has stopped the process's managed code, since some moment before the first call.
    fn collector_pauses(&self) -> Duration;

    /// What compiles sources for this runtime, the best first.
    fn compilers(&self, options: &CSharpOptions) -> Result<Vec<Compiler>>;
}

enum ClrState {
    NotStarted,
    Running(&'static dyn Clr),
    ShutDown,
}

static STATE: Mutex<ClrState> = Mutex::new(ClrState::NotStarted);

/// The process's runtime, started if need be. Of `options`, only the choice of runtime counts after the first time.
pub fn start(options: &CSharpOptions) -> Result<&'static dyn Clr> {
    let wanted = wanted_runtime(options)?;

    let mut state = STATE.lock();
    let clr = match *state {
        ClrState::Running(clr) => clr,
        ClrState::NotStarted => {
            embedded::require_core()?;
            threads::with_full_stack(|| find_and_start(wanted, options))?
        }
        ClrState::ShutDown => {
            return Err(Error::unavailable("C# has been shut down in this process, and cannot start again"));
        }
    };
    *state = ClrState::Running(clr);

    if let Some(wanted) = wanted
        && wanted != clr.kind()
    {
        return Err(Error::unavailable(format!(
            "this process already runs C# on {}, and cannot run it on {} too",
            name_of(clr.kind()),
            name_of(wanted)
        )));
    }
    Ok(clr)
}

/// The runtime that this process has started.
pub fn started() -> Option<CSharpRuntime> {
    match *STATE.lock() {
        ClrState::Running(clr) => Some(clr.kind()),
        ClrState::NotStarted | ClrState::ShutDown => None,
    }
}

/// Gives the engine its crash handlers back and keeps C# from starting again, unless `require_unused` fails. Nothing
/// can start C# while that runs.
pub fn shut_down(require_unused: impl FnOnce() -> Result<()>) -> Result<()> {
    let mut state = STATE.lock();
    require_unused()?;
    FaultSignals::uninstall();
    *state = ClrState::ShutDown;
    Ok(())
}

fn name_of(kind: CSharpRuntime) -> &'static str {
    match kind {
        CSharpRuntime::Mono => "Mono",
        CSharpRuntime::CoreClr => ".NET",
    }
}

/// The runtime that the engine or the environment asks for, or `None` for whichever is installed.
fn wanted_runtime(options: &CSharpOptions) -> Result<Option<CSharpRuntime>> {
    if options.runtime.is_some() {
        return Ok(options.runtime);
    }
    let ships_only_dotnet = options.dotnet_folder.is_some() && options.mono_folder.is_none();
    match std::env::var("PLAIT_CSHARP").unwrap_or_default().as_str() {
        "mono" => Ok(Some(CSharpRuntime::Mono)),
        "coreclr" => Ok(Some(CSharpRuntime::CoreClr)),
        "" => Ok(ships_only_dotnet.then_some(CSharpRuntime::CoreClr)),
        other => Err(Error::argument(format!("PLAIT_CSHARP must be mono or coreclr, not '{other}'"))),
    }
}

enum Installation {
    Mono(Box<MonoInstallation>),
    Dotnet(DotnetInstallation),
}

/// Only a runtime that is missing gives way to the other; one that fails to start does not.
fn find_and_start(wanted: Option<CSharpRuntime>, options: &CSharpOptions) -> Result<&'static dyn Clr> {
    let installation = find(wanted, options).map_err(Error::unavailable)?;

    // A runtime's threads and signal handlers lead into this library for as long as the process lives, even if it
    // fails halfway through its start.
    platform::pin_this_library();
    match installation {
        Installation::Mono(mono) => mono.start(options),
        Installation::Dotnet(dotnet) => dotnet.start(),
    }
}

/// The error says where it has looked.
fn find(wanted: Option<CSharpRuntime>, options: &CSharpOptions) -> Result<Installation, String> {
    let find_mono = || MonoInstallation::find(options).map(|mono| Installation::Mono(Box::new(mono)));
    let find_dotnet = || DotnetInstallation::find(options).map(Installation::Dotnet);
    match wanted {
        Some(CSharpRuntime::Mono) => find_mono(),
        Some(CSharpRuntime::CoreClr) => find_dotnet(),
        None => find_mono().or_else(|no_mono| {
            find_dotnet().map_err(|no_dotnet| format!("C# needs Mono or .NET. {no_mono} {no_dotnet}"))
        }),
    }
}

/// Runs `attach` if this thread has not run C# before, and sees to its signal stack.
#[inline]
fn attach_once(attach: impl FnOnce()) {
    thread_local!(static IS_ATTACHED: Cell<bool> = const { Cell::new(false) });
    if !IS_ATTACHED.get() {
        IS_ATTACHED.set(true);
        platform::keep_signal_stack(attach);
    }
}

/// The path of this name beside the running program.
fn beside_game(name: &str) -> Option<PathBuf> {
    Some(std::env::current_exe().ok()?.parent()?.join(name))
}

fn absolute(folder: &Path) -> PathBuf {
    std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned())
}
