//! Looking for an installed runtime.

use std::path::{Path, PathBuf};

/// The folder that really holds a program on `PATH`, with links followed.
pub fn of_program(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let found = std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(&file))
        .find(|path| path.is_file())?;
    let real = if found.is_symlink() { found.canonicalize().ok()? } else { found };
    Some(real.parent()?.to_owned())
}

/// A folder of this name beside the running program.
pub fn beside_game(name: &str) -> Option<PathBuf> {
    Some(std::env::current_exe().ok()?.parent()?.join(name))
}

pub fn absolute(folder: &Path) -> PathBuf {
    std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned())
}

/// The name of a folder such as `10.0.100` or `11.0.0-preview.3`. A preview is older than its release.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    patch: u32,
    pub is_release: bool,
    preview: String,
}

impl Version {
    pub fn of(folder: &Path) -> Option<Self> {
        let name = folder.file_name()?.to_str()?;
        let (numbers, preview) = name.split_once('-').unwrap_or((name, ""));
        let mut numbers = numbers.split('.').map(|number| number.parse().ok());
        Some(Self {
            major: numbers.next()??,
            minor: numbers.next().unwrap_or(Some(0))?,
            patch: numbers.next().unwrap_or(Some(0))?,
            is_release: preview.is_empty(),
            preview: preview.into(),
        })
    }
}

/// The children of `folder` that are named for a version, oldest first.
pub fn versions(folder: &Path) -> Vec<(Version, PathBuf)> {
    let children = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> = children.filter_map(|path| Some((Version::of(&path)?, path))).collect();
    found.sort();
    found
}
