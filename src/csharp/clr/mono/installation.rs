//! Finds an installation of Mono that is whole.
//!
//! A prefix is a folder such as `/usr`, which has `bin` and `lib/mono` in it.

use super::api::MonoApi;
use crate::csharp::clr::{absolute, beside_game, search};
use crate::csharp::ecma::is_assembly;
use crate::csharp::embedded;
use crate::csharp::options::CSharpOptions;
use crate::platform;
use std::ffi::CStr;
use std::path::{Path, PathBuf};

/// The class library and the compiler, below a prefix.
pub const PROFILE: &str = "lib/mono/4.5";

pub struct MonoInstallation {
    pub(super) api: MonoApi,
    /// `None` for the system's Mono, whose library knows its own prefix.
    pub(super) prefix: Option<PathBuf>,
}

impl MonoInstallation {
    /// The error says where it has looked, and what each place lacks.
    pub fn find(options: &CSharpOptions) -> Result<Self, String> {
        if !embedded::core_runs_on_mono() {
            return Err("This Plait was built with the .NET SDK alone, and cannot use Mono.".into());
        }

        let mut tried = Vec::new();
        for prefix in candidates(options) {
            let prefix = prefix.as_deref().map(absolute);
            let lack = match open(prefix.as_deref()) {
                Ok(api) => return Ok(Self { api, prefix }),
                Err(lack) => lack,
            };
            let place = prefix.map_or("the system's libraries".into(), |path| path.display().to_string());
            tried.push(format!("{place} ({lack})"));
        }

        let (_, library) = platform::MONO_LIBRARY;
        Err(format!(
            "Mono was not found; install it (Debian: libmonosgen-2.0-1 and mono-mcs). Looked for {library} in: {}.",
            tried.join(", ")
        ))
    }
}

/// The game's prefix alone if the engine names one, and otherwise the usual ones, the best first. `None` stands for
/// the system's libraries.
fn candidates(options: &CSharpOptions) -> Vec<Option<PathBuf>> {
    if options.mono_folder.is_some() {
        return vec![options.mono_folder.clone()];
    }

    let mut prefixes = Vec::new();
    if let Some(shipped) = beside_game("mono") {
        prefixes.push(Some(shipped));
    }
    prefixes.push(None);
    prefixes.extend(installed_prefixes().into_iter().map(Some));
    prefixes
}

/// The prefix of the `mono` on `PATH`, and then this system's usual ones.
pub fn installed_prefixes() -> Vec<PathBuf> {
    let bin = search::folder_of_program("mono");
    let mut prefixes = Vec::from_iter(bin.as_deref().and_then(Path::parent).map(Path::to_owned));
    prefixes.extend(platform::usual_mono_folders());
    prefixes
}

/// Loads Mono's library, if its class library is there too.
fn open(prefix: Option<&Path>) -> Result<MonoApi, String> {
    let (folder, name) = platform::MONO_LIBRARY;
    let path = prefix.map_or(name.into(), |prefix| prefix.join(folder).join(name));
    match prefix {
        Some(prefix) => require_class_library(&prefix.join("lib"), &[])?,
        // Its symbols are not global yet: if this one will not do, they must not stand in for those of the next.
        None => require_built_in_class_library(&load_library(&path, false)?)?,
    }
    // Its helper libraries expect its symbols to be global.
    load_library(&path, true)
}

fn load_library(path: &Path, is_global: bool) -> Result<MonoApi, String> {
    // SAFETY: this is Mono's own library.
    let library = unsafe { platform::open_library_for_good(path, is_global) };
    let library = library.map_err(|_| "the library is missing or cannot be loaded")?;
    MonoApi::find_in(library).map_err(|name| format!("too old: it lacks {name}"))
}

/// The library of a system's Mono knows where its class library should be, but is packaged apart from it.
fn require_built_in_class_library(api: &MonoApi) -> Result<(), String> {
    if api.is_running() {
        return Ok(());
    }
    let mono_path = std::env::var_os("MONO_PATH").unwrap_or_default();
    let searched_first: Vec<_> = std::env::split_paths(&mono_path).collect();
    require_class_library(&built_in_lib_folder(api), &searched_first)
}

pub fn built_in_lib_folder(api: &MonoApi) -> PathBuf {
    // SAFETY: these read and set what Mono's own start would, and the result is null or a string.
    unsafe {
        if (api.assembly_getrootdir)().is_null() {
            (api.set_rootdir)();
        }
        let folder = (api.assembly_getrootdir)();
        if folder.is_null() {
            return PathBuf::new();
        }
        CStr::from_ptr(folder).to_string_lossy().into_owned().into()
    }
}

/// Mono ends the process if it starts without a whole `mscorlib`, and Plait's own code needs the other two.
fn require_class_library(lib_folder: &Path, searched_first: &[PathBuf]) -> Result<(), String> {
    for name in ["mscorlib", "System", "System.Core"] {
        let mut folders = searched_first.to_vec();
        folders.push(lib_folder.join("mono/4.5"));
        folders.extend(search::folder_entries(&lib_folder.join("mono/gac").join(name)));

        let file = format!("{name}.dll");
        let has_whole_file =
            |folder: &PathBuf| std::fs::read(folder.join(&file)).is_ok_and(|bytes| is_assembly(&bytes));
        if !folders.iter().any(has_whole_file) {
            return Err(format!("no {PROFILE}/{file}"));
        }
    }
    Ok(())
}
