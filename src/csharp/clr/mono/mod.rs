//! Mono, through its embedding API: one root domain for the process, and an app domain for each of Plait's domains.

mod api;
mod compilers;
mod core_calls;
mod engine_calls;
mod installation;
mod profiling;
mod startup;

pub use engine_calls::{add_internal_call, string_from_mono, string_to_mono};
pub use installation::MonoInstallation;

use super::{Clr, Compiler, attach_once, beside_game};
use crate::csharp::embedded;
use crate::csharp::options::{CSharpOptions, CSharpRuntime};
use crate::csharp::protocol::{CoreEntryFn, DomainHandle, EntryAddress, MethodPlace, WeaverEntryFn};
use crate::runtime::{Error, Result};
use api::{MonoApi, MonoHandle};
use std::ffi::{CStr, CString, c_int, c_void};
use std::path::PathBuf;
use std::ptr::{null, null_mut, with_exposed_provenance_mut};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Set once Mono is running.
static MONO: OnceLock<Mono> = OnceLock::new();

struct Mono {
    api: MonoApi,
    /// See [`MonoInstallation::prefix`].
    prefix: Option<PathBuf>,
    root_domain: usize,
    is_debugged: bool,
}

fn c_path(path: PathBuf) -> CString {
    CString::new(path.into_os_string().into_encoded_bytes()).unwrap_or_default()
}

impl Mono {
    fn root_domain(&self) -> MonoHandle {
        with_exposed_provenance_mut(self.root_domain)
    }

    /// # Safety
    /// `function` is a C function with the signature of the `extern` method that `name` stands for.
    unsafe fn register_internal_call(&self, name: &CStr, function: *const c_void) {
        self.attach_thread();
        // SAFETY: the caller's promise, and Mono copies the name.
        unsafe { (self.api.add_internal_call)(name.as_ptr(), function) };
    }

    /// Loads an assembly into the current domain.
    ///
    /// # Safety
    /// The thread is attached.
    unsafe fn load_assembly(&self, code: &[u8], symbols: &[u8]) -> Result<MonoHandle> {
        const COPY_THE_BYTES: c_int = 1;
        const FOR_EXECUTION: c_int = 0;
        let api = &self.api;
        let mut status = 0;
        let mut assembly = null_mut();

        // SAFETY: the caller's promise. Mono copies the bytes, and the assembly keeps its own count of the image.
        unsafe {
            let image =
                (api.image_open_from_data)(code.as_ptr(), code.len() as u32, COPY_THE_BYTES, &mut status);
            if !image.is_null() {
                if !symbols.is_empty() {
                    (api.debug_open_image_from_memory)(image, symbols.as_ptr(), symbols.len() as c_int);
                }
                assembly = (api.assembly_load_from_full)(image, c"".as_ptr(), &mut status, FOR_EXECUTION);
                (api.image_close)(image);
            }
        }

        if assembly.is_null() {
            return Err(Error::unavailable(format!("Mono cannot load an assembly (status {status})")));
        }
        Ok(assembly)
    }

    /// Loads one of Plait's own assemblies into the current domain, and gives what the method `Address` of one of its
    /// classes stores. That is never null.
    fn load_entry_point(&self, code: &'static [u8], namespace: &CStr, class: &CStr) -> Result<EntryAddress> {
        let api = &self.api;
        let cannot_run =
            || Error::unavailable("Mono cannot run Plait's own code; its class library may be incomplete");
        self.attach_thread();

        let mut entry: EntryAddress = null();
        let mut entry_pointer = &raw mut entry;
        let mut unused_size: c_int = 0;
        let mut arguments = [(&raw mut entry_pointer).cast(), (&raw mut unused_size).cast()];
        let mut exception = null_mut();

        // SAFETY: the thread is attached, and each handle is checked before use. `Address` takes an address and an
        // int, and stores one pointer.
        unsafe {
            let image = (api.assembly_get_image)(self.load_assembly(code, &[])?);
            let class = (api.class_from_name)(image, namespace.as_ptr(), class.as_ptr());
            if class.is_null() {
                return Err(cannot_run());
            }
            let method =
                (api.class_get_method_from_name)(class, c"Address".as_ptr(), arguments.len() as c_int);
            if method.is_null() {
                return Err(cannot_run());
            }
            (api.runtime_invoke)(method, null_mut(), arguments.as_mut_ptr(), &mut exception);
        }

        if entry.is_null() { Err(cannot_run()) } else { Ok(entry) }
    }
}

impl Clr for Mono {
    fn kind(&self) -> CSharpRuntime {
        CSharpRuntime::Mono
    }

    fn is_debugged(&self) -> bool {
        self.is_debugged
    }

    /// Mono would attach the thread by itself, but to a domain that may be unloaded. It detaches it when it ends.
    fn attach_thread(&self) {
        attach_once(|| {
            // SAFETY: the root domain lives for ever.
            unsafe { (self.api.thread_attach)(self.root_domain()) };
        });
    }

    fn load_weaver(&self, libraries: &[&'static [u8]], weaver: &'static [u8]) -> Result<WeaverEntryFn> {
        self.attach_thread();
        for library in libraries {
            // SAFETY: the thread has just been attached.
            unsafe { self.load_assembly(library, &[]) }?;
        }

        let entry = self.load_entry_point(weaver, c"Plait.Weaving", c"WeaverEntryPoint")?;
        // SAFETY: this is the address of the weaver's entry point.
        Ok(unsafe { std::mem::transmute::<EntryAddress, WeaverEntryFn>(entry) })
    }

    fn open_domain(&self) -> Result<(DomainHandle, CoreEntryFn)> {
        const DO_NOT_FORCE: c_int = 0;
        let api = &self.api;
        let game_folder = c_path(beside_game("").unwrap_or_default());
        self.attach_thread();

        // SAFETY: the thread is attached, and is put back in the root domain. Mono copies the strings.
        unsafe {
            let domain = (api.domain_create_appdomain)(c"Plait".as_ptr(), null());
            if domain.is_null() {
                return Err(Error::unavailable("Mono cannot make an app domain"));
            }
            // System.Configuration, which much of the class library uses, throws in a domain with no such name.
            (api.domain_set_config)(domain, game_folder.as_ptr(), c"plait.config".as_ptr());

            (api.domain_set)(domain, DO_NOT_FORCE);
            let entry = self.load_entry_point(embedded::CORE, c"Plait.Hosting", c"CoreEntryPoint");
            (api.domain_set)(self.root_domain(), DO_NOT_FORCE);

            let entry = std::mem::transmute::<EntryAddress, CoreEntryFn>(entry?);
            Ok((DomainHandle(domain.expose_provenance()), entry))
        }
    }

    unsafe fn close_domain(
        &self,
        domain: &DomainHandle,
        raise_alarm: &(dyn Fn() + Sync),
    ) -> Result<(), String> {
        self.attach_thread();
        let mut exception = null_mut();
        let is_done = AtomicBool::new(false);

        std::thread::scope(|scope| {
            let alarm_thread = scope.spawn(|| raise_alarm_until(&is_done, raise_alarm));
            // SAFETY: the caller's promise.
            unsafe { (self.api.domain_try_unload)(with_exposed_provenance_mut(domain.0), &mut exception) };
            is_done.store(true, Relaxed);
            alarm_thread.thread().unpark();
        });

        if exception.is_null() { Ok(()) } else { Err("Mono could not stop its threads or finalizers".into()) }
    }

    fn running_methods(&self, assemblies: &[&str], limit: usize) -> Option<Vec<MethodPlace>> {
        Some(profiling::running_methods(&self.api, assemblies, limit))
    }

    /// Generated code calls a host function as if it were managed, which leaves Mono no record to go on from.
    fn can_walk_past_host_calls(&self) -> bool {
        false
    }

    fn collector_pauses(&self) -> Duration {
        profiling::collector_pauses(&self.api)
    }

    fn compilers(&self, options: &CSharpOptions) -> Result<Vec<Compiler>> {
        let lib_folder = installation::built_in_lib_folder(&self.api);
        compilers::find(self.prefix.as_deref().or(lib_folder.parent()), options)
    }
}

/// This slows down after about a second. A thread that has not noticed by then is blocked, but the finalizers may be
/// yet to run.
fn raise_alarm_until(is_done: &AtomicBool, raise_alarm: &dyn Fn()) {
    const QUICK_ROUNDS: usize = 200;
    const QUICK_PAUSE: Duration = Duration::from_millis(5);
    const SLOW_PAUSE: Duration = Duration::from_millis(50);

    let mut rounds = 0;
    while !is_done.load(Relaxed) {
        raise_alarm();
        std::thread::park_timeout(if rounds < QUICK_ROUNDS { QUICK_PAUSE } else { SLOW_PAUSE });
        rounds += 1;
    }
}
