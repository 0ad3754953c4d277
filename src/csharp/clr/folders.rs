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

/// The children of `folder` that are named for a version, with its numbers, oldest first.
pub fn versions(folder: &Path) -> Vec<(Vec<u32>, PathBuf)> {
    let parse = |entry: std::fs::DirEntry| {
        let numbers: Vec<_> =
            entry.file_name().to_str()?.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
        (!numbers.is_empty()).then(|| (numbers, entry.path()))
    };
    let mut found: Vec<_> =
        std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(parse).collect();
    found.sort();
    found
}
