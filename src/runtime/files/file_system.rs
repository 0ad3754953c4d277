//! Reads files and lists folders, on disk or through the engine's own reader. No file stays open.

use super::disk;
use super::file_types::{FileTypes, check_size, is_hidden};
use super::folder::{Folder, normalized, with_slashes};
use super::rules::Rules;
use crate::runtime::base::{Error, Result, Status};
use std::cell::RefCell;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

/// The engine's own file system, for games that pack their assets.
pub trait FileReader {
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;
    /// The files at any depth below a folder, relative to it.
    fn list(&self, folder: &str) -> io::Result<Vec<String>>;
}

/// In its methods, `location` is where something is and `path` is what an error calls it.
pub struct FileSystem {
    types: FileTypes,
    reader: RefCell<Option<Rc<dyn FileReader>>>,
}

impl FileSystem {
    pub(super) fn new(types: FileTypes) -> Self {
        Self { types, reader: RefCell::default() }
    }

    /// `None` goes back to the disk.
    pub fn set_reader(&self, reader: Option<Rc<dyn FileReader>>) {
        self.reader.replace(reader);
    }

    fn reader(&self) -> Option<Rc<dyn FileReader>> {
        self.reader.borrow().clone()
    }

    pub(super) fn is_disk(&self) -> bool {
        self.reader.borrow().is_none()
    }

    pub fn read(&self, location: &Path, path: &str) -> Result<Vec<u8>> {
        let unreadable = |cause| cannot_read(path, cause);
        if let Some(reader) = self.reader() {
            return reader.read(&with_slashes(location)).map_err(unreadable);
        }
        let size = std::fs::metadata(location).map_err(unreadable)?.len();
        let is_text = self.types.of(location).is_some_and(|found| found.is_text);
        check_size(path, size, is_text)?;
        disk::read_file(location, size).map_err(unreadable)
    }

    pub(super) fn read_if_present(&self, location: &Path) -> Option<Vec<u8>> {
        match self.reader() {
            Some(reader) => reader.read(&with_slashes(location)).ok(),
            None => disk::read_if_present(location),
        }
    }

    pub(super) fn exists(&self, location: &Path) -> bool {
        match self.reader() {
            Some(reader) => reader.read(&with_slashes(location)).is_ok(),
            None => location.is_file(),
        }
    }

    /// The engine's reader cannot be asked, so there a folder is whatever is not named like a script.
    pub(super) fn is_folder(&self, path: &Path) -> bool {
        if self.is_disk() { path.is_dir() } else { self.types.of(path).is_none() }
    }

    /// Takes a path from the working directory. The engine's reader has none.
    pub(super) fn absolute(&self, path: &Path) -> PathBuf {
        match std::path::absolute(path) {
            Ok(absolute) if self.is_disk() => normalized(&absolute),
            _ => path.to_owned(),
        }
    }

    pub(super) fn locate_folder(&self, folder: &Path, path: &str, is_whole: bool) -> Result<Folder> {
        let (location, identity) = if self.is_disk() {
            let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
            let unreadable = |cause| cannot_read(path, cause);
            (location_on_disk(folder).map_err(unreadable)?, folder.canonicalize().map_err(unreadable)?)
        } else {
            let location: PathBuf = folder.components().filter(|part| *part != Component::CurDir).collect();
            (location.clone(), location)
        };
        Ok(Folder { path: folder.to_owned(), location, identity, is_whole })
    }

    /// The files at any depth below a folder, relative to it. Some that the rules ignore may be among them.
    pub(super) fn list_files(&self, folder: &Folder, rules: &mut Rules) -> Result<Vec<PathBuf>> {
        let listed = match self.reader() {
            Some(reader) => list_with(&*reader, &folder.location),
            None => disk::list_files(&folder.location, &self.types, rules),
        };
        listed.map_err(|cause| cannot_read(&folder.path.to_string_lossy(), cause))
    }
}

/// An absolute path that keeps its links. Those before a `..` are resolved, so that it needs no folder that it only
/// passes through.
fn location_on_disk(folder: &Path) -> io::Result<PathBuf> {
    let mut location = PathBuf::new();
    for part in std::path::absolute(folder)?.components() {
        location.push(part);
        if part == Component::ParentDir {
            location = location.canonicalize()?;
        }
    }
    Ok(location)
}

fn list_with(reader: &dyn FileReader, folder: &Path) -> io::Result<Vec<PathBuf>> {
    let names = reader.list(&with_slashes(folder))?;
    Ok(names.into_iter().filter(|name| !name.split('/').any(is_hidden)).map(PathBuf::from).collect())
}

fn cannot_read(path: &str, cause: io::Error) -> Error {
    Error::new(Status::Io, format!("cannot read '{path}': {cause}")).at(path, 0, 0)
}
