//! The files behind scripts: finding them, reading them, and noticing when they change.
//!
//! Nothing here compiles or runs a file. `engine` does that, with the [`Change`]s that are worked out here.

mod changes;
mod disk;
mod file_system;
mod file_types;
mod source;
mod table;
mod text;
mod watcher;

pub use changes::{Change, Retry, Scan};
pub use disk::write_file;
pub use file_system::{FileReader, FileSystem};
pub use file_types::FileTypes;
pub use source::{Content, Source};
pub use table::FileTable;
pub use text::decode;
pub use watcher::FileWatcher;

use crate::runtime::base::{Error, Result, SourceId};
use foldhash::HashSet;
use std::cell::RefCell;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use table::{FileKey, FileName};

pub struct Files {
    pub types: FileTypes,
    pub system: FileSystem,
    pub table: FileTable,
    pub watcher: FileWatcher,
    /// The folders that were loaded, and those that hold a file that was.
    folders: RefCell<Vec<Folder>>,
}

#[derive(Clone, PartialEq)]
struct Folder {
    /// As the engine named it.
    path: PathBuf,
    /// Where it is, even if the engine changes its working directory.
    location: PathBuf,
    /// Whether all of it is loaded. If not, some file in it is, and only modules are looked for here.
    is_whole: bool,
}

/// What came of reading some paths.
#[derive(Default)]
pub struct ReadFiles {
    /// The files that were read, each once.
    pub ids: Vec<SourceId>,
    pub errors: Vec<Error>,
}

impl Folder {
    /// The names of a file below this folder.
    fn name_of(&self, relative: &Path) -> FileName {
        let without_extension = relative.with_extension("");
        let parts: Vec<_> = without_extension.iter().map(|part| part.to_string_lossy()).collect();
        FileName {
            key: FileKey::Location(self.location.join(relative)),
            path: self.path.join(relative).to_string_lossy().into_owned(),
            script: parts.join("/"),
        }
    }
}

impl Files {
    pub fn new(types: FileTypes) -> Self {
        Self {
            system: FileSystem::new(types.clone()),
            types,
            table: FileTable::default(),
            watcher: FileWatcher::default(),
            folders: RefCell::default(),
        }
    }

    /// Reads files, and the scripts below folders, into the table. A bad one does not keep the others out.
    /// `as_entries` becomes their `Source::is_entry`.
    pub fn read_paths(&self, paths: &[&Path], as_entries: bool) -> ReadFiles {
        let mut read = ReadFiles::default();
        let mut seen = HashSet::default();
        for path in paths {
            let names = match self.scripts_at(path) {
                Ok(names) => names,
                Err(error) => {
                    read.errors.push(error);
                    continue;
                }
            };
            for name in names {
                match self.read_into_table(name, as_entries) {
                    Ok(id) if seen.contains(&id) => {}
                    Ok(id) => {
                        seen.insert(id);
                        read.ids.push(id);
                    }
                    Err(error) => read.errors.push(error),
                }
            }
        }
        read
    }

    /// Puts a file from memory into the table. The same name again is a new version of it.
    pub fn add_from_memory(&self, file_name: &str, bytes: &[u8], is_entry: bool) -> Result<SourceId> {
        let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
        let name = FileName {
            key: FileKey::Memory(file_name.into()),
            path: file_name.into(),
            script: stem.replace('\\', "/").trim_start_matches("./").to_owned(),
        };
        self.table.record(&self.types, name, bytes.to_vec(), is_entry)
    }

    /// Reads a script for a tool, and leaves it out of the table.
    pub fn read_untracked(&self, path: &Path) -> Result<Source> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let path = path.to_string_lossy().into_owned();
        let bytes = self.system.read(Path::new(&path), &path)?;
        Source::new(&self.types, SourceId(u32::MAX), path, name, bytes)
    }

    /// Finds the file that a script asks for by name (`ai/Guard`, with no extension): among those that are loaded,
    /// or else in a known folder. From then on it counts as loaded, and so it reloads.
    pub fn find_module(&self, name: &str, extension: &str) -> Result<Option<Arc<Source>>> {
        if let Some(id) = self.table.find_loaded(name, extension) {
            return Ok(Some(self.table.load_as_module(id)));
        }
        let relative = PathBuf::from(format!("{name}.{extension}"));
        let stays_inside = relative.components().all(|part| matches!(part, Component::Normal(_)));
        if !stays_inside {
            return Ok(None);
        }
        for folder in self.folders() {
            if self.system.exists(&folder.location.join(&relative)) {
                let id = self.read_into_table(folder.name_of(&relative), false)?;
                return Ok(Some(self.table.load_as_module(id)));
            }
        }
        Ok(None)
    }

    /// Starts to notice edits in the known folders, and in those that become known.
    pub fn start_watching(&self) -> Result<()> {
        if self.watcher.is_on() {
            return Ok(());
        }
        self.watcher.start(self.types.clone())?;
        for folder in self.folders() {
            self.watch(&folder);
        }
        Ok(())
    }

    /// A copy, since the engine's file reader may run while it is in use.
    fn folders(&self) -> Vec<Folder> {
        self.folders.borrow().clone()
    }

    /// The file at `path`, or the scripts below the folder there. Either way its folder becomes a known one.
    fn scripts_at(&self, path: &Path) -> Result<Vec<FileName>> {
        let is_whole = self.system.is_folder(path);
        let folder_path = if is_whole { path } else { path.parent().unwrap_or(Path::new("")) };
        let location = self.system.locate_folder(folder_path, &path.to_string_lossy())?;
        let folder = Folder { path: folder_path.to_owned(), location, is_whole };

        let names = if is_whole {
            self.scripts_below(&folder)?
        } else {
            vec![folder.name_of(Path::new(path.file_name().unwrap_or_default()))]
        };
        self.add_folder(folder);
        Ok(names)
    }

    fn scripts_below(&self, folder: &Folder) -> Result<Vec<FileName>> {
        let files = self.system.list_scripts(&folder.location, &folder.path.to_string_lossy())?;
        Ok(files.iter().map(|file| folder.name_of(file)).collect())
    }

    fn add_folder(&self, folder: Folder) {
        let includes_it =
            |known: &Folder| known.location == folder.location && (known.is_whole || !folder.is_whole);
        if !self.folders.borrow().iter().any(includes_it) {
            self.watch(&folder);
            self.folders.borrow_mut().push(folder);
        }
    }

    /// Watches a folder, unless the watch on another one covers it. The engine's own files cannot be watched.
    fn watch(&self, folder: &Folder) {
        let covers_it = |other: &Folder| {
            let is_same_watch = folder.is_whole && other.location == folder.location;
            other.is_whole && folder.location.starts_with(&other.location) && !is_same_watch
        };
        if self.system.is_disk() && !self.folders.borrow().iter().any(covers_it) {
            self.watcher.watch(folder);
        }
    }

    fn read_into_table(&self, name: FileName, is_entry: bool) -> Result<SourceId> {
        let FileKey::Location(location) = &name.key else {
            unreachable!("a file from memory is never read again")
        };
        let bytes = self.system.read(location, &name.path)?;
        self.table.record(&self.types, name, bytes, is_entry)
    }
}
