//! .NET, in which each domain is a collectible load context. The assembly Plait.Contexts opens and closes those.

mod hostfxr;
mod installation;
mod sdk;

pub use installation::DotnetInstallation;
pub use sdk::installed_compilers;

use super::{Clr, Compiler, attach_once};
use crate::csharp::embedded;
use crate::csharp::options::{CSharpOptions, CSharpRuntime};
use crate::csharp::protocol::{CoreEntryFn, DomainHandle, EntryAddress, OpenContextRequest, WeaverEntryFn};
use crate::platform::{self, FaultSignals, HardwareFault};
use crate::runtime::Result;
use hostfxr::{DotnetHost, HostedMethodFn, check};
use std::path::PathBuf;
use std::time::Duration;

struct Dotnet {
    root: PathBuf,
    host: DotnetHost,
    // The methods of the class `Contexts`.
    open_context: HostedMethodFn,
    close_context: HostedMethodFn,
    collect_context: HostedMethodFn,
    measure_pauses: HostedMethodFn,
}

impl DotnetInstallation {
    pub fn start(self) -> Result<&'static dyn Clr> {
        const CONTEXTS_CLASS: &str = "Plait.Hosting.Contexts, Plait.Contexts";
        let host = FaultSignals::install_around(is_for_dotnet, || DotnetHost::start(&self))?;
        attach_once(|| ());
        host.load(embedded::CONTEXTS)?;

        let dotnet = Dotnet {
            root: self.root,
            open_context: host.method(CONTEXTS_CLASS, "Open")?,
            close_context: host.method(CONTEXTS_CLASS, "Close")?,
            collect_context: host.method(CONTEXTS_CLASS, "Collect")?,
            measure_pauses: host.method(CONTEXTS_CLASS, "MeasurePauses")?,
            host,
        };
        Ok(Box::leak(Box::new(dotnet)))
    }
}

/// Whether .NET's handler should get a fault. It passes on every one that is not its own, except a stack overflow:
/// for that it aborts, whoever caused it.
fn is_for_dotnet(fault: &HardwareFault) -> bool {
    /// .NET's own test reaches a page either way, and no system has larger ones.
    const LARGEST_PAGE: usize = 64 << 10;
    let is_overflow =
        fault.address.is_some_and(|address| address.abs_diff(fault.stack_pointer) < LARGEST_PAGE);
    !(is_overflow && platform::is_in_native_image(fault.instruction))
}

impl Clr for Dotnet {
    fn kind(&self) -> CSharpRuntime {
        CSharpRuntime::CoreClr
    }

    /// .NET attaches a thread by itself.
    fn attach_thread(&self) {
        attach_once(|| ());
    }

    fn load_weaver(&self, libraries: &[&'static [u8]], weaver: &'static [u8]) -> Result<WeaverEntryFn> {
        self.attach_thread();
        for library in libraries {
            self.host.load(library)?;
        }
        self.host.load(weaver)?;

        let store_address = self.host.method("Plait.Weaving.WeaverEntryPoint, Plait.Weaver", "Address")?;
        let mut entry = None::<WeaverEntryFn>;
        // SAFETY: `Address` stores the address of the weaver's entry point.
        unsafe { store_address((&raw mut entry).cast(), 0) };
        Ok(entry.expect("the weaver has an entry point"))
    }

    fn open_domain(&self) -> Result<(DomainHandle, CoreEntryFn)> {
        self.attach_thread();
        let mut request = OpenContextRequest {
            core: embedded::CORE.into(),
            context: DomainHandle(0),
            entry: std::ptr::null(),
        };
        // SAFETY: `Open` takes this request.
        let status = unsafe { (self.open_context)((&raw mut request).cast(), 0) };
        check(status, "make a load context")?;

        // SAFETY: `Open` has succeeded, and so has stored the address of ScriptCore's entry point.
        let entry = unsafe { std::mem::transmute::<EntryAddress, CoreEntryFn>(request.entry) };
        Ok((request.context, entry))
    }

    unsafe fn close_domain(
        &self,
        domain: &DomainHandle,
        raise_alarm: &(dyn Fn() + Sync),
    ) -> Result<(), String> {
        /// The pause before each collection. A context goes in two or three, and the later ones wait for threads that
        /// are just ending.
        const PAUSES_MS: [u64; 7] = [0, 0, 0, 0, 20, 60, 120];
        const IS_GONE: i32 = 0;
        self.attach_thread();

        let mut handle = DomainHandle(domain.0);
        // SAFETY: the caller's promise. `Close` replaces the handle with a weak one.
        let status = unsafe { (self.close_context)((&raw mut handle).cast(), 0) };
        check(status, "unload it").map_err(|error| error.message.clone())?;

        for (round, pause_ms) in (1..).zip(PAUSES_MS) {
            for _ in 0..pause_ms {
                raise_alarm();
                std::thread::sleep(Duration::from_millis(1));
            }
            let is_last = round == PAUSES_MS.len();
            // SAFETY: `Collect` frees the weak handle only when the context is gone, or in the last round.
            let outcome = unsafe { (self.collect_context)((&raw mut handle).cast(), is_last.into()) };
            if outcome == IS_GONE {
                return Ok(());
            }
        }
        Err("something still refers to it, such as a running thread, a timer, a handler of one of .NET's events, \
             or a cache like System.Text.Json's"
            .into())
    }

    fn can_walk_past_host_calls(&self) -> bool {
        true
    }

    fn collector_pauses(&self) -> Duration {
        self.attach_thread();
        let mut nanos = 0_u64;
        // SAFETY: `MeasurePauses` stores one such number.
        unsafe { (self.measure_pauses)((&raw mut nanos).cast(), 0) };
        Duration::from_nanos(nanos)
    }

    fn compilers(&self, _: &CSharpOptions) -> Result<Vec<Compiler>> {
        sdk::compilers_for_runtime(&self.root, &self.host.class_library)
    }
}
