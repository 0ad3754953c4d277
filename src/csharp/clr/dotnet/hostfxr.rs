//! Starts .NET through its library `hostfxr`, and loads and finds code outside every domain.
//!
//! The signatures and numbers here are those of `hostfxr.h` and `coreclr_delegates.h`.

use super::installation::DotnetInstallation;
use crate::csharp::clr::search::OLDEST_DOTNET;
use crate::platform::{self, NativeChar, native_string};
use crate::runtime::{Error, Result};
use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

/// The signature that hostfxr expects of a managed method by default.
pub type HostedMethodFn = unsafe extern "system" fn(argument: *mut c_void, number: i32) -> i32;

type InitializeFn = unsafe extern "C" fn(
    configuration_file: *const NativeChar,
    parameters: &InitializeParameters,
    context: &mut *mut c_void,
) -> i32;
type GetDelegateFn = unsafe extern "C" fn(context: *mut c_void, kind: i32, delegate: &mut *mut c_void) -> i32;
type GetPropertyFn =
    unsafe extern "C" fn(context: *mut c_void, name: *const NativeChar, value: &mut *const NativeChar) -> i32;
type LoadAssemblyBytesFn = unsafe extern "system" fn(
    code: *const u8,
    code_length: usize,
    symbols: *const u8,
    symbols_length: usize,
    load_context: *const c_void,
    reserved: *const c_void,
) -> i32;
type GetFunctionPointerFn = unsafe extern "system" fn(
    class: *const NativeChar,
    method: *const NativeChar,
    delegate_type: *const NativeChar,
    load_context: *const c_void,
    reserved: *const c_void,
    found: &mut Option<HostedMethodFn>,
) -> i32;

// The kinds of delegate that hostfxr gives.
const GET_FUNCTION_POINTER: i32 = 6;
const LOAD_ASSEMBLY_BYTES: i32 = 8;

#[repr(C)]
struct InitializeParameters {
    size: usize,
    host_path: *const NativeChar,
    dotnet_root: *const NativeChar,
}

/// Turns an HRESULT into an error that says what .NET failed to do.
pub fn check(status: i32, action: &str) -> Result<()> {
    if status < 0 {
        return Err(Error::unavailable(format!(".NET failed to {action}, with error {status:#x}")));
    }
    Ok(())
}

/// The functions that hostfxr exports.
struct HostfxrApi {
    initialize: InitializeFn,
    get_delegate: GetDelegateFn,
    get_property: GetPropertyFn,
}

impl HostfxrApi {
    fn load(path: &Path) -> Result<Self, Box<dyn std::error::Error>> {
        // SAFETY: this is .NET's own library, which is never closed, and the signatures are those of its headers.
        unsafe {
            let library = platform::open_library_for_good(path, false)?;
            Ok(Self {
                initialize: *library.get(b"hostfxr_initialize_for_runtime_config")?,
                get_delegate: *library.get(b"hostfxr_get_runtime_delegate")?,
                get_property: *library.get(b"hostfxr_get_runtime_property_value")?,
            })
        }
    }

    fn open_context(&self, root: &Path, configuration_file: &Path) -> Result<HostfxrContext<'_>> {
        let root = native_string(root.as_os_str());
        let configuration_file = native_string(configuration_file.as_os_str());
        let parameters = InitializeParameters {
            size: size_of::<InitializeParameters>(),
            host_path: null(),
            dotnet_root: root.as_ptr(),
        };

        let mut handle = null_mut();
        // SAFETY: the strings outlive the call.
        let status = unsafe { (self.initialize)(configuration_file.as_ptr(), &parameters, &mut handle) };
        check(status, "read its configuration")?;
        Ok(HostfxrContext { api: self, handle })
    }
}

/// A configuration that hostfxr has accepted.
struct HostfxrContext<'a> {
    api: &'a HostfxrApi,
    handle: *mut c_void,
}

impl HostfxrContext<'_> {
    fn class_library(&self) -> Result<Vec<PathBuf>> {
        let name = native_string("TRUSTED_PLATFORM_ASSEMBLIES".as_ref());
        let mut paths = null();
        // SAFETY: the handle is hostfxr's own, the name outlives the calls, and success gives a string.
        unsafe {
            let mut status = (self.api.get_property)(self.handle, name.as_ptr(), &mut paths);
            if status < 0 {
                // In a process that runs .NET already, only the first context has properties, and null stands for it.
                status = (self.api.get_property)(null_mut(), name.as_ptr(), &mut paths);
            }
            check(status, "list its class library")?;
            Ok(std::env::split_paths(&platform::from_native_string(paths)).collect())
        }
    }

    /// Asking for the first delegate is what starts .NET.
    fn delegate(&self, kind: i32) -> Result<*mut c_void> {
        let mut delegate = null_mut();
        // SAFETY: the handle is hostfxr's own.
        let status = unsafe { (self.api.get_delegate)(self.handle, kind, &mut delegate) };
        check(status, "start")?;
        Ok(delegate)
    }
}

/// A .NET that is running.
pub struct DotnetHost {
    load_assembly_bytes: LoadAssemblyBytesFn,
    get_function_pointer: GetFunctionPointerFn,
    /// The assemblies of the version that hostfxr has chosen.
    pub class_library: Vec<PathBuf>,
}

impl DotnetHost {
    pub fn start(installation: &DotnetInstallation) -> Result<Self> {
        let root = &installation.root;
        let cannot_start = |cause: &dyn std::error::Error| {
            Error::unavailable(format!("cannot start the .NET in {}: {cause}", root.display()))
        };

        // hostfxr takes its configuration only from a file.
        let folder =
            tempfile::Builder::new().prefix("plait-").tempdir().map_err(|cause| cannot_start(&cause))?;
        let file = folder.path().join("plait.runtimeconfig.json");
        std::fs::write(&file, configuration().to_string()).map_err(|cause| cannot_start(&cause))?;

        let api = HostfxrApi::load(&installation.hostfxr).map_err(|cause| cannot_start(&*cause))?;
        let context = api.open_context(root, &file)?;
        let class_library = context.class_library()?;
        let load = context.delegate(LOAD_ASSEMBLY_BYTES)?;
        let find = context.delegate(GET_FUNCTION_POINTER)?;

        // SAFETY: these are the signatures of those two kinds of delegate.
        unsafe {
            Ok(Self {
                load_assembly_bytes: std::mem::transmute::<*mut c_void, LoadAssemblyBytesFn>(load),
                get_function_pointer: std::mem::transmute::<*mut c_void, GetFunctionPointerFn>(find),
                class_library,
            })
        }
    }

    /// Loads one of Plait's own assemblies, for good.
    pub fn load(&self, image: &[u8]) -> Result<()> {
        // SAFETY: .NET copies the bytes.
        let status =
            unsafe { (self.load_assembly_bytes)(image.as_ptr(), image.len(), null(), 0, null(), null()) };
        check(status, "load Plait's own code")
    }

    /// Finds a static method. `class` is of the form `Namespace.Class, Assembly`.
    pub fn method(&self, class: &str, name: &str) -> Result<HostedMethodFn> {
        let class = native_string(class.as_ref());
        let name = native_string(name.as_ref());
        let mut found = None;
        // SAFETY: the strings outlive the call, and a null delegate type asks for the signature `HostedMethodFn`.
        let status = unsafe {
            (self.get_function_pointer)(class.as_ptr(), name.as_ptr(), null(), null(), null(), &mut found)
        };
        check(status, "find Plait's own code")?;
        Ok(found.expect("hostfxr gives a method when it succeeds"))
    }
}

fn configuration() -> serde_json::Value {
    serde_json::json!({ "runtimeOptions": {
        "rollForward": "Major",
        "framework": { "name": "Microsoft.NETCore.App", "version": format!("{OLDEST_DOTNET}.0.0") },
        "configProperties": {
            // This spares a game the ICU libraries.
            "System.Globalization.Invariant": true,
            "System.Globalization.PredefinedCulturesOnly": false,
            // Under Wine, an exception that passes through reflection's native frames later hangs or crashes the
            // process.
            "Switch.System.Reflection.ForceEmitInvoke": platform::is_wine(),
        },
    } })
}
