//! What hosting Mono or .NET needs of the system: their libraries, folders and strings.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

pub use system::{
    NativeChar, from_native_string, is_in_native_image, is_wine, native_string, pin_this_library,
};

use libloading::Library;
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

/// A folder below the one that an environment variable names.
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
        let folders = [below("ProgramFiles", "dotnet"), below("LOCALAPPDATA", r"Microsoft\dotnet")];
        folders.into_iter().flatten().collect()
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
    match unsafe { system::open_library(path, global) } {
        Ok(library) => Ok(Box::leak(Box::new(library))),
        // The system's own words are in the source, if it gave any.
        Err(error) => Err(std::error::Error::source(&error).unwrap_or(&error).to_string()),
    }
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
