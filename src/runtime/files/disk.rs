//! Reading, listing and writing files on disk.

use super::file_types::{FileTypes, MAX_BINARY_BYTES, is_hidden};
use super::rules::Rules;
use crate::runtime::base::{Error, Result, Status};
use foldhash::HashSet;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// Reads a file that claims to have `size` bytes. A device may have no end, so this stops just past the limit.
pub(super) fn read_file(location: &Path, size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size as usize);
    File::open(location)?.take(MAX_BINARY_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The bytes of a plain file, if there is one that can be read.
pub(super) fn read_if_present(location: &Path) -> Option<Vec<u8>> {
    let found =
        location.metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_BINARY_BYTES)?;
    read_file(location, found.len()).ok()
}

/// The files at any depth below a folder, relative to it. Links are followed, but no folder is listed twice.
pub(super) fn list_files(root: &Path, types: &FileTypes, rules: &mut Rules) -> io::Result<Vec<PathBuf>> {
    let mut is_passed_over = |folder: &Path| {
        types.is_build_output(folder)
            || folder.strip_prefix(root).is_ok_and(|below| rules.ignores_folder(below))
    };
    let is_wanted = |entry: &DirEntry| {
        let is_hidden = is_hidden(&entry.file_name().to_string_lossy());
        entry.depth() == 0 || !(is_hidden || entry.file_type().is_dir() && is_passed_over(entry.path()))
    };
    let mut walk =
        WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted);
    let mut files = Vec::new();
    let mut listed_folders = HashSet::default();
    while let Some(entry) = walk.next() {
        let entry = match entry {
            Ok(entry) => entry,
            // A link that leads nowhere, or back up, hides no script.
            Err(error) if error.path().is_some_and(Path::is_symlink) => continue,
            // Another program has just deleted it.
            Err(error) if error.depth() > 0 && error.io_error().is_some_and(is_not_found) => continue,
            Err(error) => return Err(error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into())),
        };
        if entry.file_type().is_file() {
            files.extend(entry.path().strip_prefix(root).map(Path::to_owned));
        } else if entry.file_type().is_dir() {
            let real_path = entry.path().canonicalize().unwrap_or_else(|_| entry.path().to_owned());
            let is_first_visit = listed_folders.insert(real_path);
            if !is_first_visit {
                walk.skip_current_dir();
            }
        }
    }
    Ok(files)
}

fn is_not_found(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
}

/// Replaces a file whole or not at all, and leaves one that is already the same untouched.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_file(path, bytes)
        .map_err(|cause| Error::new(Status::Io, format!("cannot write '{}': {cause}", path.display())))
}

fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A device or a pipe cannot be replaced, and a link should go on pointing where it does.
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return std::fs::write(path, bytes);
    }
    if std::fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    // Made as any new file is, since a temporary one could be read by its owner alone.
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
    draft.as_file_mut().write_all(bytes)?;
    draft.persist(path)?;
    Ok(())
}
