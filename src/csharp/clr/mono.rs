//! Mono, through its embedding API: one root domain for the process, and an app domain for each world.

use super::mono_api::{Handle, MonoApi};
use super::{Clr, Domain, Toolchain, attach_once, folders, internal_calls, mono_calls};
use crate::csharp::CSharpOptions;
use crate::csharp::CSharpRuntime;
use crate::csharp::ecma::is_assembly;
use crate::csharp::protocol::Crossing;
use crate::csharp::{embedded, no_thread, thread, unavailable};
use crate::platform::{self, FaultSignals, HardwareFault};
use crate::runtime::Result;
use std::ffi::{CStr, CString, c_void};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::{null, null_mut};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

static MONO: OnceLock<Mono> = OnceLock::new();
const SUSPENSION: &str = "MONO_THREADS_SUSPEND";

pub struct Found {
    api: MonoApi,
    /// The folder with `lib/mono` in it, unless the library's built-in one is right.
    prefix: Option<PathBuf>,
}

pub struct Mono {
    pub api: MonoApi,
    prefix: Option<PathBuf>,
    root: usize,
    debugging: bool,
}

/// Looks in the game's folder alone if the engine names one, else in the usual places.
pub fn find(options: &CSharpOptions) -> Result<Found, String> {
    if !embedded::core_runs_on_mono() {
        return Err("This Plait was built with the .NET SDK alone, and cannot use Mono.".into());
    }
    let prefixes: Vec<Option<PathBuf>> = match &options.mono_folder {
        Some(folder) => vec![Some(folder.clone())],
        None => {
            let on_path = folders::of_program("mono").and_then(|bin| Some(bin.parent()?.to_owned()));
            let others = on_path.into_iter().chain(platform::usual_mono_folders()).map(Some);
            folders::beside_game("mono").into_iter().map(Some).chain([None]).chain(others).collect()
        }
    };
    let mut tried = Vec::new();
    for prefix in prefixes {
        let prefix = prefix.as_deref().map(folders::absolute);
        match open(prefix.as_deref()) {
            Ok(api) => return Ok(Found { api, prefix }),
            Err(lack) => tried.push(format!(
                "{} ({lack})",
                prefix.map_or("the system's libraries".into(), |path| path.display().to_string())
            )),
        }
    }
    let (_, library) = platform::MONO_LIBRARY;
    Err(format!(
        "Mono was not found; install it (Debian: libmonosgen-2.0-1 and mono-mcs). Looked for {library} in: {}.",
        tried.join(", ")
    ))
}

fn open(prefix: Option<&Path>) -> Result<MonoApi, String> {
    let (folder, name) = platform::MONO_LIBRARY;
    let path = prefix.map_or(name.into(), |prefix| prefix.join(folder).join(name));
    let load = |global| {
        // SAFETY: this is Mono's own library.
        let library = unsafe { platform::open_library_for_good(&path, global) }
            .map_err(|_| "the library is missing or cannot be loaded")?;
        MonoApi::find_in(library).map_err(|name| format!("too old: it lacks {name}"))
    };
    match prefix {
        Some(prefix) => require_class_library(&prefix.join("lib"), &[])?,
        // Not global yet: if this one will not do, its symbols must not stand in for those of the next.
        None => require_built_in_class_library(&load(false)?)?,
    }
    // Its helper libraries expect its symbols to be global.
    load(true)
}

/// The library of a system's Mono knows where its class library should be, but is packaged apart from it.
fn require_built_in_class_library(api: &MonoApi) -> Result<(), String> {
    // SAFETY: these read and set what Mono's own start would, and the result is null or a string.
    let root = unsafe {
        if !(api.get_root_domain)().is_null() {
            return Ok(());
        }
        if (api.assembly_getrootdir)().is_null() {
            (api.set_rootdir)();
        }
        let root = (api.assembly_getrootdir)();
        if root.is_null() { "".into() } else { CStr::from_ptr(root).to_string_lossy().into_owned() }
    };
    let searched_first = std::env::var_os("MONO_PATH").unwrap_or_default();
    require_class_library(Path::new(&root), &Vec::from_iter(std::env::split_paths(&searched_first)))
}

/// Mono ends the process if it starts without a whole `mscorlib`, and Plait's own code needs the other two.
fn require_class_library(root: &Path, searched_first: &[PathBuf]) -> Result<(), String> {
    let profile = root.join("mono/4.5");
    for name in ["mscorlib", "System", "System.Core"] {
        let file = format!("{name}.dll");
        let cached = std::fs::read_dir(root.join("mono/gac").join(name)).into_iter().flatten().flatten();
        let mut folders =
            searched_first.iter().chain([&profile]).cloned().chain(cached.map(|entry| entry.path()));
        let is_whole =
            |folder: PathBuf| std::fs::read(folder.join(&file)).is_ok_and(|bytes| is_assembly(&bytes));
        if !folders.any(is_whole) {
            return Err(format!("no lib/mono/4.5/{file}"));
        }
    }
    Ok(())
}

/// Mono's handlers crash on a thread that it does not know, and end the process for an overflow of the engine's stack.
fn claims(fault: &HardwareFault) -> bool {
    /// Mono finds a null reference in a trampoline by its address, and passes on those that are not its own.
    const NULL_PAGES: usize = 64 << 10;
    /// Above the last page of a stack are some that Mono protects, and opens again when they are needed.
    const SOFT_GUARD: std::ops::Range<usize> = 4 << 10..128 << 10;
    let Some(Mono { api, .. }) = MONO.get() else { return true };
    // SAFETY: Mono's own handlers make the same two calls, which only compare the address.
    let is_managed = unsafe {
        let domain = (api.domain_get)();
        if domain.is_null() {
            return false;
        }
        !(api.jit_info_table_find)(domain, std::ptr::without_provenance(fault.instruction)).is_null()
    };
    let is_in_soft_guard = |address: usize| {
        platform::known_stack_end().is_none_or(|end| SOFT_GUARD.contains(&address.wrapping_sub(end)))
    };
    is_managed || fault.address.is_some_and(|address| address < NULL_PAGES || is_in_soft_guard(address))
}

fn c_path(path: PathBuf) -> CString {
    CString::new(path.into_os_string().into_encoded_bytes()).unwrap_or_default()
}

impl Found {
    pub fn start(self, options: &CSharpOptions) -> Result<&'static dyn Clr> {
        // SAFETY: this only reads a variable of Mono's.
        let is_running = !unsafe { (self.api.get_root_domain)() }.is_null();
        if is_running && std::env::var_os(SUSPENSION).is_none_or(|way| way != "preemptive") {
            return Err(unavailable(format!(
                "the engine has started Mono itself, which Plait can share only with {SUSPENSION}=preemptive"
            )));
        }
        let port = options.debugger_port.filter(|_| !is_running);
        if let Some(port) = port {
            // Mono ends the process if it cannot listen.
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|cause| {
                unavailable(format!("the C# debugger cannot listen on port {port}: {cause}"))
            })?;
        }
        let (done, started) = mpsc::channel();
        // The thread that starts Mono is its main thread, and must never end.
        let main = move || {
            let root = FaultSignals::install_around(claims, || self.initialize(port));
            let _ = done.send(Mono {
                api: self.api,
                prefix: self.prefix,
                root: root.addr(),
                debugging: port.is_some(),
            });
            loop {
                std::thread::park();
            }
        };
        thread("plait-mono").spawn(main).map_err(no_thread)?;
        let mono = started
            .recv()
            .ok()
            .filter(|mono| mono.root != 0)
            .ok_or_else(|| unavailable("Mono failed to start"))?;
        let mono = MONO.get_or_init(|| mono);
        mono_calls::register(mono);
        internal_calls::register_waiting();
        Ok(mono)
    }

    fn initialize(&self, debugger_port: Option<u16>) -> Handle {
        const MONO_DEBUG_FORMAT: i32 = 1;
        /// An exception that gets past every guard on one of Mono's threads then ends only that piece of work.
        const SURVIVE_UNHANDLED: &CStr =
            cr#"<configuration><legacyUnhandledExceptionPolicy enabled="1"/></configuration>"#;
        let api = &self.api;
        // SAFETY: this is the order of calls that Mono documents, on one thread, and it copies the strings. Setting a
        // variable can race with `getenv` on the engine's other threads; Mono has no other way to choose this.
        unsafe {
            let running = (api.get_root_domain)();
            if !running.is_null() {
                return running;
            }
            if let Some(prefix) = &self.prefix {
                // Without its configuration, Mono cannot find the native half of its class library.
                let configuration =
                    if prefix == Path::new("/usr") { "/etc".into() } else { prefix.join("etc") };
                (api.set_dirs)(c_path(prefix.join("lib")).as_ptr(), c_path(configuration).as_ptr());
                // A game's copy then needs no assembly cache.
                (api.set_assemblies_path)(c_path(prefix.join("lib/mono/4.5")).as_ptr());
            }
            (api.config_parse)(null());
            (api.config_parse_memory)(SURVIVE_UNHANDLED.as_ptr());
            (api.set_signal_chaining)(1);
            if let Some(port) = debugger_port {
                let agent = format!(
                    "--debugger-agent=transport=dt_socket,address=127.0.0.1:{port},server=y,suspend=n"
                );
                let agent = CString::new(agent).unwrap_or_default();
                (api.jit_parse_options)(2, [c"--soft-breakpoints".as_ptr(), agent.as_ptr()].as_ptr());
            }
            (api.debug_init)(MONO_DEBUG_FORMAT);
            // With threads stopped by signals, a crossing changes no state, and generated code may call C directly.
            let engines = std::env::var_os(SUSPENSION);
            std::env::set_var(SUSPENSION, "preemptive");
            let root = (api.jit_init_version)(c"Plait".as_ptr(), c"v4.0.30319".as_ptr());
            match engines {
                Some(way) => std::env::set_var(SUSPENSION, way),
                None => std::env::remove_var(SUSPENSION),
            }
            root
        }
    }
}

impl Mono {
    /// # Safety
    /// `function` is a C function with the signature of the method that `name` stands for.
    pub unsafe fn register(&self, name: &CStr, function: usize) {
        self.attach_thread();
        // SAFETY: the caller's promise, and Mono copies the name.
        unsafe { (self.api.add_internal_call)(name.as_ptr(), function as *const c_void) };
    }

    /// Loads an assembly into the current domain.
    ///
    /// # Safety
    /// The thread is attached.
    pub unsafe fn load(&self, code: &[u8], symbols: &[u8]) -> Result<Handle> {
        let (api, mut status) = (&self.api, 0);
        // SAFETY: the caller's promise. Mono copies the bytes, and the assembly keeps its own count of the image.
        unsafe {
            let image = (api.image_open_from_data)(code.as_ptr(), code.len() as u32, 1, &mut status);
            let mut assembly = null_mut();
            if !image.is_null() {
                if !symbols.is_empty() {
                    (api.debug_open_image_from_memory)(image, symbols.as_ptr(), symbols.len() as i32);
                }
                assembly = (api.assembly_load_from_full)(image, c"".as_ptr(), &mut status, 0);
                (api.image_close)(image);
            }
            let failed = || unavailable(format!("Mono cannot load an assembly (status {status})"));
            if assembly.is_null() { Err(failed()) } else { Ok(assembly) }
        }
    }

    /// Loads an assembly, and calls its `Entry.Address`.
    fn load_entry(&self, bytes: &'static [u8], namespace: &CStr) -> Result<Crossing> {
        self.attach_thread();
        // SAFETY: the thread has just been attached.
        let (api, assembly) = (&self.api, unsafe { self.load(bytes, &[]) }?);
        let (mut entry, mut exception) = (None::<Crossing>, null_mut());
        let (mut result, mut size) = (&raw mut entry, 0_i32);
        // SAFETY: each handle is checked before use. `Address` takes an address and an int, and stores one pointer.
        unsafe {
            let class = (api.class_from_name)(
                (api.assembly_get_image)(assembly),
                namespace.as_ptr(),
                c"Entry".as_ptr(),
            );
            let method = if class.is_null() {
                class
            } else {
                (api.class_get_method_from_name)(class, c"Address".as_ptr(), 2)
            };
            if !method.is_null() {
                let mut arguments = [(&raw mut result).cast(), (&raw mut size).cast()];
                (api.runtime_invoke)(method, null_mut(), arguments.as_mut_ptr(), &mut exception);
            }
        }
        entry.ok_or_else(|| {
            unavailable("Mono cannot run Plait's own code; its class library may be incomplete")
        })
    }
}

impl Clr for Mono {
    fn kind(&self) -> CSharpRuntime {
        CSharpRuntime::Mono
    }

    fn is_debugged(&self) -> bool {
        self.debugging
    }

    /// Mono would attach the thread by itself, but to a domain that may be unloaded. It detaches it when it ends.
    fn attach_thread(&self) {
        attach_once(|| {
            // SAFETY: the root domain lives for ever.
            unsafe { (self.api.thread_attach)(self.root as Handle) };
        });
    }

    fn load_tool(&self, libraries: &[&'static [u8]], tool: &'static [u8]) -> Result<Crossing> {
        self.attach_thread();
        for library in libraries {
            // SAFETY: the thread has just been attached.
            unsafe { self.load(library, &[]) }?;
        }
        self.load_entry(tool, c"Plait.Weaving")
    }

    fn open(&self) -> Result<(Domain, Crossing)> {
        self.attach_thread();
        // SAFETY: the thread is attached, and is put back in the root domain.
        unsafe {
            let domain = (self.api.domain_create_appdomain)(c"Plait".as_ptr(), null());
            if domain.is_null() {
                return Err(unavailable("Mono cannot make an app domain"));
            }
            // System.Configuration, which much of the class library uses, throws in a domain with no such name.
            (self.api.domain_set_config)(
                domain,
                c_path(folders::beside_game("").unwrap_or_default()).as_ptr(),
                c"plait.config".as_ptr(),
            );
            (self.api.domain_set)(domain, 0);
            let entry = self.load_entry(embedded::CORE, c"Plait.Hosting");
            (self.api.domain_set)(self.root as Handle, 0);
            Ok((Domain(domain.addr()), entry?))
        }
    }

    fn close(&self, domain: Domain, rouse: &(dyn Fn() + Sync)) -> Result<(), String> {
        /// Rousing slows after about a second: a thread that has not noticed by then is blocked, but the
        /// finalizers may be yet to run.
        const ROUSES: usize = 200;
        self.attach_thread();
        let (mut exception, done) = (null_mut(), AtomicBool::new(false));
        std::thread::scope(|scope| {
            let rouser = scope.spawn(|| {
                for round in (0..).take_while(|_| !done.load(Relaxed)) {
                    rouse();
                    std::thread::park_timeout(Duration::from_millis(if round < ROUSES { 5 } else { 50 }));
                }
            });
            // SAFETY: no call from Plait is in this domain, and the handle is used no more.
            unsafe { (self.api.domain_try_unload)(domain.0 as Handle, &mut exception) };
            done.store(true, Relaxed);
            rouser.thread().unpark();
        });
        if exception.is_null() { Ok(()) } else { Err("Mono could not stop its threads or finalizers".into()) }
    }

    fn toolchain(&self) -> Result<Toolchain> {
        let program = format!("bin/mono{}", std::env::consts::EXE_SUFFIX);
        let on_path = folders::of_program("mono").and_then(|bin| Some(bin.parent()?.to_owned()));
        let mut prefixes = self.prefix.iter().cloned().chain(on_path).chain(platform::usual_mono_folders());
        let compiler = |prefix: &Path| prefix.join("lib/mono/4.5/mcs.exe");
        let prefix = prefixes.find(|prefix| prefix.join(&program).is_file() && compiler(prefix).is_file()).ok_or_else(|| {
            unavailable("compiling .cs files needs Mono's compiler; install it (Debian: mono-mcs), or load a prebuilt .dll")
        })?;
        let mut command = Command::new(prefix.join(&program));
        command.arg(compiler(&prefix));
        let optimize = if self.debugging { "-optimize-" } else { "-optimize" };
        let mut options = Vec::from(["-debug", optimize, "-langversion:latest"].map(String::from));
        options.extend(
            prefix.join("lib/mono/4.5/System.Numerics.dll").is_file().then(|| "-r:System.Numerics".into()),
        );
        Ok(Toolchain { compilers: vec![command], options })
    }
}

pub fn running() -> Option<&'static Mono> {
    MONO.get()
}

/// # Safety
/// `string` is a `MonoString` that a running internal call was given.
pub unsafe fn string_from_mono(string: *mut c_void) -> Option<String> {
    let api = &MONO.get()?.api;
    // SAFETY: the caller's promise; the string is pinned by being on this stack.
    let units = unsafe {
        std::slice::from_raw_parts((api.string_chars)(string), (api.string_length)(string) as usize)
    };
    Some(String::from_utf16_lossy(units))
}

/// A `MonoString`, or null outside an internal call.
pub fn string_to_mono(text: &str) -> *mut c_void {
    let (Some(Mono { api, .. }), units) = (MONO.get(), text.encode_utf16().collect::<Vec<_>>()) else {
        return null_mut();
    };
    // SAFETY: a thread that has a domain is attached, and Mono copies the text.
    unsafe {
        let domain = (api.domain_get)();
        if domain.is_null() {
            domain
        } else {
            (api.string_new_utf16)(domain, units.as_ptr(), units.len() as i32)
        }
    }
}
