//! What hosting Mono or .NET needs of the system: their libraries, folders and strings.

use libloading::Library;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// The folder of Mono's library within an installation, and its name.
pub const MONO_LIBRARY: (&str, &str) = if cfg!(windows) {
    ("bin", "mono-2.0-sgen.dll")
} else if cfg!(target_os = "macos") {
    ("lib", "libmonosgen-2.0.1.dylib")
} else {
    ("lib", "libmonosgen-2.0.so.1")
};

/// Whether Roslyn's server is left running between compiles. On Windows it would hold the compiler's files open.
pub const KEEPS_COMPILER_SERVER: bool = cfg!(unix);

fn below(variable: &str, folder: &str) -> Option<PathBuf> {
    std::env::var_os(variable).map(|base| Path::new(&base).join(folder))
}

pub fn usual_mono_folders() -> Vec<PathBuf> {
    if cfg!(windows) {
        below("ProgramFiles", "Mono").into_iter().collect()
    } else if cfg!(target_os = "macos") {
        ["/Library/Frameworks/Mono.framework/Versions/Current", "/opt/homebrew"].map(PathBuf::from).into()
    } else {
        ["/usr", "/usr/local"].map(PathBuf::from).into()
    }
}

pub fn usual_dotnet_folders() -> Vec<PathBuf> {
    if cfg!(windows) {
        below("ProgramFiles", "dotnet")
            .into_iter()
            .chain(below("LOCALAPPDATA", r"Microsoft\dotnet"))
            .collect()
    } else {
        let shared = ["/usr/lib/dotnet", "/usr/share/dotnet", "/usr/local/share/dotnet"].map(PathBuf::from);
        shared.into_iter().chain(below("HOME", ".dotnet")).collect()
    }
}

/// Opens Mono's or .NET's library, never to close it. `global` lets later libraries use its symbols.
///
/// # Safety
/// `path` is one of those libraries, which do nothing at load that could harm the process.
pub unsafe fn open_library_for_good(path: &Path, global: bool) -> Result<&'static Library, String> {
    // SAFETY: the caller's promise.
    let library =
        unsafe { open_library(path, global) }.map_err(|error| match std::error::Error::source(&error) {
            Some(cause) => cause.to_string(),
            None => error.to_string(),
        })?;
    Ok(Box::leak(Box::new(library)))
}

/// Gives the system back what the allocator holds free. glibc would keep most of each unloaded assembly's memory, in
/// the arenas of threads that have ended.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: this frees nothing that is in use.
    unsafe {
        libc::malloc_trim(0);
    }
}

#[cfg(unix)]
mod system {
    use super::{Library, OsStr, OsString, Path};
    use libloading::os::unix;
    use std::ffi::CStr;
    use std::os::unix::ffi::OsStrExt;

    /// A unit of hostfxr's strings.
    pub type NativeChar = u8;

    pub fn native_string(text: &OsStr) -> Vec<NativeChar> {
        [text.as_encoded_bytes(), &[0]].concat()
    }

    /// # Safety
    /// `text` ends in a zero.
    pub unsafe fn from_native_string(text: *const NativeChar) -> OsString {
        // SAFETY: the caller's promise.
        OsStr::from_bytes(unsafe { CStr::from_ptr(text.cast()) }.to_bytes()).to_owned()
    }

    pub unsafe fn open_library(path: &Path, global: bool) -> Result<Library, libloading::Error> {
        let scope = if global { unix::RTLD_GLOBAL } else { unix::RTLD_LOCAL };
        // SAFETY: the caller's promise.
        unsafe { unix::Library::open(Some(path), unix::RTLD_LAZY | scope) }.map(Library::from)
    }

    /// Keeps Plait's code in the process even if the engine closes its library.
    pub fn pin_this_library() {
        let mut info = std::mem::MaybeUninit::<libc::Dl_info>::zeroed();
        // SAFETY: `dladdr` fills in `info` when it succeeds, and `RTLD_NOLOAD` loads nothing new.
        unsafe {
            if libc::dladdr(pin_this_library as *const libc::c_void, info.as_mut_ptr()) != 0 {
                libc::dlopen(
                    info.assume_init().dli_fname,
                    libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE,
                );
            }
        }
    }

    /// Whether an address is in the program or one of its libraries, and so not in code that was made at run time.
    pub fn is_in_native_image(address: usize) -> bool {
        let mut info = std::mem::MaybeUninit::<libc::Dl_info>::zeroed();
        // SAFETY: `dladdr` only compares the address, and fills in `info`.
        unsafe { libc::dladdr(std::ptr::without_provenance(address), info.as_mut_ptr()) != 0 }
    }

    pub fn is_wine() -> bool {
        false
    }
}

#[cfg(windows)]
mod system {
    use super::{Library, OsStr, OsString, Path};
    use std::ffi::c_void;
    use std::os::windows::ffi::{OsStrExt, OsStringExt};

    /// A unit of hostfxr's strings.
    pub type NativeChar = u16;

    pub fn native_string(text: &OsStr) -> Vec<NativeChar> {
        text.encode_wide().chain([0]).collect()
    }

    /// # Safety
    /// `text` ends in a zero.
    pub unsafe fn from_native_string(text: *const NativeChar) -> OsString {
        // SAFETY: the caller's promise; nothing past the zero is read.
        let units = (0..).map(|position| unsafe { text.add(position).read() });
        OsString::from_wide(&units.take_while(|unit| *unit != 0).collect::<Vec<_>>())
    }

    pub unsafe fn open_library(path: &Path, _global: bool) -> Result<Library, libloading::Error> {
        // SAFETY: the caller's promise.
        unsafe { Library::new(path) }
    }

    /// Keeps Plait's code in the process even if the engine frees its library.
    pub fn pin_this_library() {
        const PIN_BY_ADDRESS: u32 = 1 | 4;
        #[link(name = "kernel32")]
        unsafe extern "system" {
            fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut *mut c_void) -> i32;
        }
        // SAFETY: the address is in this module, and the result has a place to go.
        unsafe {
            GetModuleHandleExW(PIN_BY_ADDRESS, pin_this_library as *const c_void, &mut std::ptr::null_mut())
        };
    }

    /// Only a signal handler asks, and Windows has none.
    pub fn is_in_native_image(_: usize) -> bool {
        false
    }

    pub fn is_wine() -> bool {
        let ntdll = libloading::os::windows::Library::open_already_loaded("ntdll.dll");
        // SAFETY: the symbol is only looked for.
        ntdll.is_ok_and(|ntdll| unsafe { ntdll.get::<*const c_void>(b"wine_get_version") }.is_ok())
    }
}

use system::open_library;
pub use system::{
    NativeChar, from_native_string, is_in_native_image, is_wine, native_string, pin_this_library,
};
