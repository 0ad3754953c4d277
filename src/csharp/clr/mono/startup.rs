//! Starts Mono, or joins one that the engine has started.

use super::api::{MonoApi, MonoHandle};
use super::installation::{MonoInstallation, PROFILE};
use super::{MONO, Mono, c_path, core_calls, engine_calls};
use crate::csharp::clr::Clr;
use crate::csharp::options::CSharpOptions;
use crate::csharp::threads;
use crate::platform::{self, FaultSignals, HardwareFault};
use crate::runtime::{Error, Result};
use std::ffi::{CStr, CString, c_int};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::mpsc;

/// The environment variable that says how Mono stops threads for a collection.
const SUSPEND_VARIABLE: &str = "MONO_THREADS_SUSPEND";
/// This has it stop them with signals. A call between C# and C then changes no state, and generated code may make
/// one directly.
const PREEMPTIVE: &str = "preemptive";

impl MonoInstallation {
    pub fn start(self, options: &CSharpOptions) -> Result<&'static dyn Clr> {
        let mut debugger_port = options.debugger_port;
        if self.api.is_running() {
            require_preemptive_suspend()?;
            debugger_port = None;
        }
        if let Some(port) = debugger_port {
            require_free_port(port)?;
        }

        let mono = self.start_main_thread(debugger_port)?;
        let mono = MONO.get_or_init(|| mono);
        core_calls::register(mono);
        engine_calls::register_waiting();
        Ok(mono)
    }

    /// The thread that starts Mono is its main thread, and must never end.
    fn start_main_thread(self, debugger_port: Option<u16>) -> Result<Mono> {
        let (sender, receiver) = mpsc::channel();
        let main = move || {
            let root_domain = FaultSignals::install_around(is_for_mono, || self.initialize(debugger_port));
            let _ = sender.send(Mono {
                api: self.api,
                prefix: self.prefix,
                root_domain: root_domain.expose_provenance(),
                is_debugged: debugger_port.is_some(),
            });
            loop {
                std::thread::park();
            }
        };
        threads::builder("plait-mono").spawn(main).map_err(threads::spawn_error)?;

        match receiver.recv() {
            Ok(mono) if mono.root_domain != 0 => Ok(mono),
            _ => Err(Error::unavailable("Mono failed to start")),
        }
    }

    /// Gives the root domain, or null. The calls are in the order that Mono documents.
    fn initialize(&self, debugger_port: Option<u16>) -> MonoHandle {
        const MONO_DEBUG_FORMAT_MONO: c_int = 1;
        /// An exception that gets past every guard on one of Mono's threads then ends only that piece of work.
        const SURVIVE_UNHANDLED: &CStr =
            cr#"<configuration><legacyUnhandledExceptionPolicy enabled="1"/></configuration>"#;
        let api = &self.api;
        if api.is_running() {
            return api.root_domain();
        }

        // SAFETY: Mono has not started, and only this thread is calling it. It copies the strings.
        unsafe {
            if let Some(prefix) = &self.prefix {
                set_folders(api, prefix);
            }
            (api.config_parse)(std::ptr::null());
            (api.config_parse_memory)(SURVIVE_UNHANDLED.as_ptr());
            (api.set_signal_chaining)(true.into());
            if let Some(port) = debugger_port {
                enable_debugger(api, port);
            }
            (api.debug_init)(MONO_DEBUG_FORMAT_MONO);
            start_jit(api)
        }
    }
}

fn require_preemptive_suspend() -> Result<()> {
    if std::env::var_os(SUSPEND_VARIABLE).is_some_and(|policy| policy == PREEMPTIVE) {
        return Ok(());
    }
    Err(Error::unavailable(format!(
        "the engine has started Mono itself, which Plait can share only with {SUSPEND_VARIABLE}={PREEMPTIVE}"
    )))
}

/// Mono ends the process if its debugger cannot listen.
fn require_free_port(port: u16) -> Result<()> {
    match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
        Ok(_) => Ok(()),
        Err(cause) => {
            Err(Error::unavailable(format!("the C# debugger cannot listen on port {port}: {cause}")))
        }
    }
}

/// # Safety
/// Mono has not started.
unsafe fn set_folders(api: &MonoApi, prefix: &Path) {
    // Without its configuration, Mono cannot find the native half of its class library.
    let configuration = if prefix == Path::new("/usr") { "/etc".into() } else { prefix.join("etc") };
    // SAFETY: the caller's promise, and Mono copies the strings.
    unsafe {
        (api.set_dirs)(c_path(prefix.join("lib")).as_ptr(), c_path(configuration).as_ptr());
        // A game's copy then needs no assembly cache.
        (api.set_assemblies_path)(c_path(prefix.join(PROFILE)).as_ptr());
    }
}

/// # Safety
/// Mono has not started.
unsafe fn enable_debugger(api: &MonoApi, port: u16) {
    let agent = format!("--debugger-agent=transport=dt_socket,address=127.0.0.1:{port},server=y,suspend=n");
    let agent = CString::new(agent).unwrap_or_default();
    let arguments = [c"--soft-breakpoints".as_ptr(), agent.as_ptr()];
    // SAFETY: the caller's promise, and Mono copies the strings.
    unsafe { (api.jit_parse_options)(arguments.len() as c_int, arguments.as_ptr()) };
}

/// Gives the root domain, or null.
///
/// # Safety
/// Mono has not started.
unsafe fn start_jit(api: &MonoApi) -> MonoHandle {
    let engines_policy = std::env::var_os(SUSPEND_VARIABLE);
    // SAFETY: the caller's promise. Setting a variable can race with `getenv` on the engine's other threads, as the
    // manual warns. Mono has no other way to choose this.
    unsafe {
        std::env::set_var(SUSPEND_VARIABLE, PREEMPTIVE);
        let root_domain = (api.jit_init_version)(c"Plait".as_ptr(), c"v4.0.30319".as_ptr());
        match engines_policy {
            Some(policy) => std::env::set_var(SUSPEND_VARIABLE, policy),
            None => std::env::remove_var(SUSPEND_VARIABLE),
        }
        root_domain
    }
}

/// Whether Mono's handlers should get a fault. They crash on a thread that Mono does not know, and end the process for
/// an overflow of the engine's stack.
fn is_for_mono(fault: &HardwareFault) -> bool {
    /// Mono finds a null reference in a trampoline by its address, and passes on those that are not its own.
    const NULL_PAGES: usize = 64 << 10;
    /// Above the last page of a stack are some that Mono protects, and opens again when they are needed.
    const SOFT_GUARD: std::ops::Range<usize> = 4 << 10..128 << 10;
    let Some(Mono { api, .. }) = MONO.get() else { return true };

    let domain = api.current_domain();
    if domain.is_null() {
        return false;
    }
    // SAFETY: Mono's own handlers make the same call, which only compares the address.
    let method =
        unsafe { (api.jit_info_table_find)(domain, std::ptr::without_provenance(fault.instruction)) };
    if !method.is_null() {
        return true;
    }

    let is_in_soft_guard = |address: usize| {
        platform::known_stack_end().is_none_or(|end| SOFT_GUARD.contains(&address.wrapping_sub(end)))
    };
    fault.address.is_some_and(|address| address < NULL_PAGES || is_in_soft_guard(address))
}
