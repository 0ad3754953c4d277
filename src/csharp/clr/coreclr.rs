//! .NET, through `hostfxr`.

use super::{Clr, Domain, Toolchain, attach_once, dotnet_sdk, folders};
use crate::csharp::CSharpOptions;
use crate::csharp::CSharpRuntime;
use crate::csharp::protocol::Crossing;
use crate::csharp::{embedded, unavailable};
use crate::platform::{self, FaultSignals, HardwareFault, NativeChar, native_string};
use crate::runtime::Result;
use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::time::Duration;

/// The oldest major version that ScriptCore is tested on.
const OLDEST: u32 = 10;
const FRAMEWORK: &str = "shared/Microsoft.NETCore.App";

fn configuration() -> serde_json::Value {
    serde_json::json!({ "runtimeOptions": {
        "rollForward": "Major",
        "framework": { "name": "Microsoft.NETCore.App", "version": format!("{OLDEST}.0.0") },
        "configProperties": {
            // This spares a game the ICU libraries.
            "System.Globalization.Invariant": true,
            "System.Globalization.PredefinedCulturesOnly": false,
            // Under Wine, an exception that passes through reflection's native frames later hangs or crashes the process.
            "Switch.System.Reflection.ForceEmitInvoke": platform::is_wine(),
        },
    } })
}

/// The signature that hostfxr expects of a managed method by default.
type Method = unsafe extern "system" fn(*mut c_void, i32) -> i32;
type LoadBytes =
    unsafe extern "system" fn(*const u8, usize, *const u8, usize, *const c_void, *const c_void) -> i32;
type FindMethod = unsafe extern "system" fn(
    *const NativeChar,
    *const NativeChar,
    *const NativeChar,
    *const c_void,
    *const c_void,
    &mut Option<Method>,
) -> i32;

#[repr(C)]
struct InitializeParameters {
    size: usize,
    host_path: *const NativeChar,
    dotnet_root: *const NativeChar,
}

pub struct Found {
    root: PathBuf,
    hostfxr: PathBuf,
}

/// Looks in the game's folder alone if the engine names one, else in the usual places.
pub fn find(options: &CSharpOptions) -> Result<Found, String> {
    let roots: Vec<_> = match &options.dotnet_folder {
        Some(folder) => vec![("the folder that the engine names", Some(folder.clone()))],
        None => {
            let command = folders::of_program("dotnet");
            let mut roots = vec![
                ("beside the game", folders::beside_game("dotnet")),
                (
                    "DOTNET_ROOT",
                    std::env::var_os("DOTNET_ROOT").filter(|root| !root.is_empty()).map(PathBuf::from),
                ),
                ("dotnet on PATH", command.clone()),
            ];
            // conda's `dotnet` is a script in `bin`.
            roots.extend(command.map(|folder| ("beside dotnet on PATH", Some(folder.join("../lib/dotnet")))));
            roots.extend(
                platform::usual_dotnet_folders().into_iter().map(|folder| ("a usual place", Some(folder))),
            );
            roots
        }
    };
    let mut tried = Vec::new();
    for (why, root) in roots {
        match root.map(|root| (inspect(&folders::absolute(&root)), root)) {
            Some((Ok(found), _)) => return Ok(found),
            Some((Err(lack), root)) => tried.push(format!("{} ({why}: {lack})", root.display())),
            None => tried.push(format!("{why} (there is none)")),
        }
    }
    let library = libloading::library_filename("hostfxr");
    Err(format!(
        ".NET {OLDEST} was not found; install its runtime, or its SDK to compile .cs files. Looked for host/fxr/*/{} and {FRAMEWORK} in: {}.",
        library.display(),
        tried.join(", ")
    ))
}

fn inspect(root: &Path) -> Result<Found, String> {
    // hostfxr too passes over what an uninstaller has left of a version.
    let mut runtimes = folders::versions(&root.join(FRAMEWORK));
    runtimes.retain(|(version, folder)| {
        version.major < OLDEST || folder.join("Microsoft.NETCore.App.deps.json").is_file()
    });
    let (version, newest) = runtimes.pop().ok_or("no runtime")?;
    if version.major < OLDEST {
        return Err(format!("version {} is too old", newest.file_name().unwrap_or_default().display()));
    }
    let hosts = folders::versions(&root.join("host/fxr")).into_iter().rev();
    let hostfxr = hosts
        .map(|(_, folder)| folder.join(libloading::library_filename("hostfxr")))
        .find(|file| file.is_file());
    Ok(Found { root: root.to_owned(), hostfxr: hostfxr.ok_or("no hostfxr")? })
}

fn check(status: i32, doing: &str) -> Result<()> {
    if status < 0 {
        Err(unavailable(format!(".NET failed to {doing}, with error {status:#x}")))
    } else {
        Ok(())
    }
}

struct Host {
    load_bytes: LoadBytes,
    find_method: FindMethod,
    /// The assemblies of the version that hostfxr has chosen.
    class_library: Vec<PathBuf>,
}

/// .NET passes on every fault that is not its own, except a stack overflow: for that it aborts, whoever caused it.
fn claims(fault: &HardwareFault) -> bool {
    /// .NET's own test reaches a page either way, and no system has larger ones.
    const NEAR: usize = 64 << 10;
    let is_overflow = fault.address.is_some_and(|address| address.abs_diff(fault.stack_pointer) < NEAR);
    !(is_overflow && platform::is_in_native_image(fault.instruction))
}

impl Found {
    pub fn start(self) -> Result<&'static dyn Clr> {
        let host = FaultSignals::install_around(claims, || self.start_host())?;
        attach_once(|| ());
        host.load(embedded::CONTEXTS)?;
        let method = |name| host.method("Plait.Hosting.Contexts, Plait.Contexts", name);
        let (open, close, collect) = (method("Open")?, method("Close")?, method("Collect")?);
        Ok(Box::leak(Box::new(CoreClr { root: self.root, host, open, close, collect })))
    }

    fn start_host(&self) -> Result<Host> {
        const GET_FUNCTION_POINTER: i32 = 6;
        const LOAD_ASSEMBLY_BYTES: i32 = 8;
        type Initialize =
            unsafe extern "C" fn(*const NativeChar, &InitializeParameters, &mut *mut c_void) -> i32;
        type GetDelegate = unsafe extern "C" fn(*mut c_void, i32, &mut *mut c_void) -> i32;
        type GetProperty =
            unsafe extern "C" fn(*mut c_void, *const NativeChar, &mut *const NativeChar) -> i32;

        let failed = |cause: &dyn std::fmt::Display| {
            unavailable(format!("cannot start the .NET in {}: {cause}", self.root.display()))
        };
        // hostfxr takes its configuration only from a file.
        let folder = tempfile::Builder::new().prefix("plait-").tempdir().map_err(|cause| failed(&cause))?;
        let file = folder.path().join("plait.runtimeconfig.json");
        std::fs::write(&file, configuration().to_string()).map_err(|cause| failed(&cause))?;
        // SAFETY: this is .NET's own library.
        let library = unsafe { platform::open_library_for_good(&self.hostfxr, false) }
            .map_err(|cause| failed(&cause))?;

        let (file, root) = (native_string(file.as_os_str()), native_string(self.root.as_os_str()));
        let parameters = InitializeParameters {
            size: size_of::<InitializeParameters>(),
            host_path: null(),
            dotnet_root: root.as_ptr(),
        };
        // SAFETY: the signatures are those of hostfxr.h and coreclr_delegates.h, the strings outlive the calls, and
        // the library is never closed.
        unsafe {
            let initialize = library
                .get::<Initialize>(b"hostfxr_initialize_for_runtime_config")
                .map_err(|cause| failed(&cause))?;
            let get = library
                .get::<GetDelegate>(b"hostfxr_get_runtime_delegate")
                .map_err(|cause| failed(&cause))?;
            let get_property = library
                .get::<GetProperty>(b"hostfxr_get_runtime_property_value")
                .map_err(|cause| failed(&cause))?;
            let [mut context, mut load_bytes, mut find_method] = [null_mut(); 3];
            check(initialize(file.as_ptr(), &parameters, &mut context), "read its configuration")?;
            let (name, mut assemblies) = (native_string("TRUSTED_PLATFORM_ASSEMBLIES".as_ref()), null());
            // In a process that runs .NET already, only the first context has properties, and null stands for it.
            if get_property(context, name.as_ptr(), &mut assemblies) < 0 {
                check(get_property(null_mut(), name.as_ptr(), &mut assemblies), "list its class library")?;
            }
            let class_library = std::env::split_paths(&platform::from_native_string(assemblies)).collect();
            check(get(context, LOAD_ASSEMBLY_BYTES, &mut load_bytes), "start")?;
            check(get(context, GET_FUNCTION_POINTER, &mut find_method), "start")?;
            Ok(Host {
                load_bytes: std::mem::transmute::<*mut c_void, LoadBytes>(load_bytes),
                find_method: std::mem::transmute::<*mut c_void, FindMethod>(find_method),
                class_library,
            })
        }
    }
}

impl Host {
    fn load(&self, image: &[u8]) -> Result<()> {
        // SAFETY: .NET copies the bytes.
        check(
            unsafe { (self.load_bytes)(image.as_ptr(), image.len(), null(), 0, null(), null()) },
            "load Plait's own code",
        )
    }

    fn method(&self, class: &str, name: &str) -> Result<Method> {
        let (class, name, mut found) = (native_string(class.as_ref()), native_string(name.as_ref()), None);
        // SAFETY: the strings outlive the call; a null delegate type asks for the signature `Method`.
        let status =
            unsafe { (self.find_method)(class.as_ptr(), name.as_ptr(), null(), null(), null(), &mut found) };
        check(status, "find Plait's own code")?;
        Ok(found.expect("hostfxr gives a method when it succeeds"))
    }
}

struct CoreClr {
    root: PathBuf,
    host: Host,
    open: Method,
    close: Method,
    collect: Method,
}

impl Clr for CoreClr {
    fn kind(&self) -> CSharpRuntime {
        CSharpRuntime::CoreClr
    }

    /// .NET attaches a thread by itself.
    fn attach_thread(&self) {
        attach_once(|| ());
    }

    fn load_tool(&self, libraries: &[&'static [u8]], tool: &'static [u8]) -> Result<Crossing> {
        self.attach_thread();
        libraries.iter().chain([&tool]).try_for_each(|image| self.host.load(image))?;
        let (address, mut entry) =
            (self.host.method("Plait.Weaving.Entry, Plait.Weaver", "Address")?, None::<Crossing>);
        // SAFETY: `Address` stores one function pointer.
        unsafe { address((&raw mut entry).cast(), 0) };
        Ok(entry.expect("the weaver has an entry"))
    }

    fn open(&self) -> Result<(Domain, Crossing)> {
        #[repr(C)]
        struct Opening(*const u8, usize, usize, Option<Crossing>);
        self.attach_thread();
        let mut opening = Opening(embedded::CORE.as_ptr(), embedded::CORE.len(), 0, None);
        // SAFETY: this is `Opening` of Contexts.cs.
        check(unsafe { (self.open)((&raw mut opening).cast(), 0) }, "make a load context")?;
        Ok((Domain(opening.2), opening.3.expect("ScriptCore has an entry")))
    }

    fn close(&self, mut domain: Domain, rouse: &(dyn Fn() + Sync)) -> Result<(), String> {
        /// A context goes in two or three collections. The later ones wait for threads that are just ending.
        const PAUSES_MS: [u64; 7] = [0, 0, 0, 0, 20, 60, 120];
        self.attach_thread();
        let handle = (&raw mut domain.0).cast();
        // SAFETY: the handle is the one that `open` gave, and is used no more after the last `collect`.
        check(unsafe { (self.close)(handle, 0) }, "unload it").map_err(|error| error.message.clone())?;
        for (round, pause) in (1..).zip(PAUSES_MS) {
            for _ in 0..pause {
                rouse();
                std::thread::sleep(Duration::from_millis(1));
            }
            // SAFETY: as above.
            if unsafe { (self.collect)(handle, (round == PAUSES_MS.len()).into()) } == 0 {
                return Ok(());
            }
        }
        Err("something still refers to it, such as a running thread, a timer, a handler of one of .NET's events, or a cache like System.Text.Json's".into())
    }

    fn toolchain(&self) -> Result<Toolchain> {
        dotnet_sdk::toolchain(&self.root, &self.host.class_library)
    }
}
