//! Looking for installed runtimes and compilers. The build script includes this file too, so it uses nothing else of
//! the crate.

use std::env;
use std::path::{Path, PathBuf};

/// Roslyn's compiler, below the folder of one SDK.
pub const ROSLYN_IN_SDK: &str = "Roslyn/bincore/csc.dll";
/// The folder with each version's reference assemblies, below the root of .NET.
pub const REFERENCE_PACKS: &str = "packs/Microsoft.NETCore.App.Ref";
/// The oldest major version of .NET that ScriptCore is tested on.
pub const OLDEST_DOTNET: u32 = 10;

/// A place where .NET may be.
pub struct DotnetCandidate {
    /// Why it is looked at, for the message when nothing is found.
    pub reason: &'static str,
    /// `None` if this machine has no such place.
    pub root: Option<PathBuf>,
}

/// The roots of .NET that the environment points to, the best first.
pub fn dotnet_in_environment() -> Vec<DotnetCandidate> {
    let named_root = env::var_os("DOTNET_ROOT").filter(|root| !root.is_empty()).map(PathBuf::from);
    let command_folder = folder_of_program("dotnet");

    let mut candidates = vec![
        DotnetCandidate { reason: "DOTNET_ROOT", root: named_root },
        DotnetCandidate { reason: "dotnet on PATH", root: command_folder.clone() },
    ];
    if let Some(folder) = command_folder {
        // conda's `dotnet` is a script in `bin`.
        let root = Some(folder.join("../lib/dotnet"));
        candidates.push(DotnetCandidate { reason: "beside dotnet on PATH", root });
    }
    candidates
}

/// The file name of a program on this system.
pub fn program_file(name: &str) -> String {
    format!("{name}{}", env::consts::EXE_SUFFIX)
}

/// The folder that really holds a program on `PATH`.
pub fn folder_of_program(name: &str) -> Option<PathBuf> {
    real_folder(&which::which(program_file(name)).ok()?)
}

/// The folder that holds a file, with links followed.
pub fn real_folder(file: &Path) -> Option<PathBuf> {
    let real_file = if file.is_symlink() { file.canonicalize().ok()? } else { file.to_owned() };
    Some(real_file.parent()?.to_owned())
}

/// The paths in a folder, in no particular order. A folder that cannot be read has none.
pub fn folder_entries(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(folder) else { return Vec::new() };
    entries.flatten().map(|entry| entry.path()).collect()
}

/// The name of a folder such as `10.0.100` or `11.0.0-preview.3`. A preview is older than its release.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DotnetVersion {
    pub major: u32,
    pub minor: u32,
    patch: u32,
    pub is_release: bool,
    preview: String,
}

impl DotnetVersion {
    pub fn of_folder(folder: &Path) -> Option<Self> {
        let name = folder.file_name()?.to_str()?;
        let (numbers, preview) = name.split_once('-').unwrap_or((name, ""));
        let numbers: Vec<_> = numbers.split('.').collect();
        let number_at = |index: usize| numbers.get(index).unwrap_or(&"0").parse().ok();

        Some(Self {
            major: number_at(0)?,
            minor: number_at(1)?,
            patch: number_at(2)?,
            is_release: preview.is_empty(),
            preview: preview.into(),
        })
    }
}

/// The children of `folder` that are named for a version, oldest first.
pub fn versions_in(folder: &Path) -> Vec<(DotnetVersion, PathBuf)> {
    let children = folder_entries(folder).into_iter();
    let mut found: Vec<_> =
        children.filter_map(|path| Some((DotnetVersion::of_folder(&path)?, path))).collect();
    found.sort();
    found
}
