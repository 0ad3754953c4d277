//! Reading files and listing folders, on disk or through the engine's reader. No file stays open.

use crate::runtime::{Error, Result, Runtime, Status};
use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Far above any script that a person writes, or that a tool generates for one to read.
const MAX_TEXT_BYTES: u64 = 64 << 20;
const MAX_BINARY_BYTES: u64 = 256 << 20;

/// The engine's own file system, for games that pack their assets.
pub trait FileReader {
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;
    /// The files at any depth below a folder, relative to it.
    fn list(&self, folder: &str) -> io::Result<Vec<String>>;
}

pub(super) fn check_size(path: &str, size: u64, is_text: bool) -> Result<()> {
    let limit = if is_text { MAX_TEXT_BYTES } else { MAX_BINARY_BYTES };
    if size > limit {
        return Err(Error::new(Status::Io, format!("'{path}' is over the limit of {} MiB", limit >> 20))
            .at(path, 0, 0));
    }
    Ok(())
}

fn io_error(path: &str, cause: io::Error) -> Error {
    Error::new(Status::Io, format!("cannot read '{path}': {cause}")).at(path, 0, 0)
}

/// Replaces a file whole or not at all, and leaves one that is already the same untouched.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        // A device or a pipe cannot be replaced, and a link should go on pointing where it does.
        if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            return std::fs::write(path, bytes);
        } else if std::fs::read(path).is_ok_and(|old| old == bytes) {
            return Ok(());
        }
        let draft = path.with_added_extension(format!("{}~", std::process::id()));
        let written = std::fs::write(&draft, bytes).and_then(|()| std::fs::rename(&draft, path));
        written.inspect_err(|_| drop(std::fs::remove_file(&draft)))
    };
    write().map_err(|cause| Error::new(Status::Io, format!("cannot write '{}': {cause}", path.display())))
}

/// The engine's reader gets `/` on every system.
fn spelling(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Hidden files, and what editors leave beside a file that they are working on.
pub(super) fn is_litter(name: &str) -> bool {
    name.starts_with(['.', '#', '~']) || name.ends_with('~') || name == "__MACOSX"
}

/// Whether this is where an IDE builds the project in its parent: copies of assemblies, and generated sources.
fn is_build_output(folder: &Path) -> bool {
    let has_project = |parent: &Path| {
        let entries = parent.read_dir().into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).any(|path| path.extension().is_some_and(|e| e == "csproj"))
    };
    folder.file_name().is_some_and(|name| name == "obj" || name == "bin")
        && folder.parent().is_some_and(has_project)
}

fn walk(root: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut folders, mut seen) = (Vec::new(), vec![PathBuf::new()], HashSet::new());
    while let Some(folder) = folders.pop() {
        // A link may lead back up.
        if !seen.insert(root.join(&folder).canonicalize()?) {
            continue;
        }
        for entry in root.join(&folder).read_dir()? {
            let entry = entry?;
            if is_litter(&entry.file_name().to_string_lossy()) {
                continue;
            }
            match std::fs::metadata(entry.path()) {
                Ok(found) if found.is_file() => files.push(folder.join(entry.file_name())),
                Ok(found) if found.is_dir() && !is_build_output(&entry.path()) => {
                    folders.push(folder.join(entry.file_name()))
                }
                _ => {}
            }
        }
    }
    Ok(files)
}

impl Runtime {
    pub fn set_file_reader(&self, reader: Option<Rc<dyn FileReader>>) {
        self.files.reader.replace(reader);
    }

    pub(super) fn reader(&self) -> Option<Rc<dyn FileReader>> {
        self.files.reader.borrow().clone()
    }

    /// Any file, such as the symbols or a referenced assembly beside a `Source::path`.
    pub fn read_file(&self, path: &str) -> Result<Vec<u8>> {
        self.read_as(Path::new(path), path)
    }

    /// Reads `location`, and calls it `path` in an error.
    pub(super) fn read_as(&self, location: &Path, path: &str) -> Result<Vec<u8>> {
        if let Some(reader) = self.reader() {
            return self
                .in_engine(|| reader.read(&spelling(location)))
                .map_err(|cause| io_error(path, cause));
        }
        let found = std::fs::metadata(location).map_err(|cause| io_error(path, cause))?;
        check_size(path, found.len(), self.language_of(location).is_some_and(|(_, is_text)| is_text))?;
        let mut bytes = Vec::with_capacity(found.len() as usize);
        let read = std::fs::File::open(location)
            .and_then(|file| file.take(MAX_BINARY_BYTES + 1).read_to_end(&mut bytes));
        read.map(|_| bytes).map_err(|cause| io_error(path, cause))
    }

    pub(super) fn exists(&self, location: &Path) -> bool {
        match self.reader() {
            Some(_) => self.read_as(location, "").is_ok(),
            None => location.is_file(),
        }
    }

    pub(super) fn is_folder(&self, path: &Path) -> bool {
        match self.reader() {
            Some(_) => self.language_of(path).is_none(),
            None => path.is_dir(),
        }
    }

    /// A folder's one true name, which stays good if the engine changes its working directory.
    pub(super) fn locate_folder(&self, folder: &Path) -> io::Result<PathBuf> {
        match self.reader() {
            Some(_) => Ok(folder.components().filter(|part| *part != std::path::Component::CurDir).collect()),
            None if folder.as_os_str().is_empty() => Path::new(".").canonicalize(),
            None => folder.canonicalize(),
        }
    }

    /// The scripts at any depth below a folder, relative to it and sorted.
    pub(super) fn list_scripts(&self, folder: &super::Folder) -> Result<Vec<PathBuf>> {
        let listed = match self.reader() {
            Some(reader) => self.in_engine(|| reader.list(&spelling(&folder.key))).map(|names| {
                names.into_iter().filter(|name| !name.split('/').any(is_litter)).map(PathBuf::from).collect()
            }),
            None => walk(&folder.key),
        };
        let mut files = listed.map_err(|cause| io_error(&folder.path.to_string_lossy(), cause))?;
        files.retain(|file| self.language_of(file).is_some());
        files.sort();
        Ok(files)
    }

    /// The folder itself, or the one that a file is in.
    pub(super) fn folder_for(&self, path: &Path) -> Result<super::Folder> {
        let whole = self.is_folder(path);
        let folder = if whole { path } else { path.parent().unwrap_or(Path::new("")) };
        let key = self.locate_folder(folder).map_err(|cause| io_error(&path.to_string_lossy(), cause))?;
        Ok(super::Folder { path: folder.to_owned(), key, whole })
    }
}
