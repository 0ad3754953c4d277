//! The files behind scripts: finding them, reading them, and noticing when they change.
//!
//! Nothing here compiles or runs a file. `engine` does that, with the [`Change`]s that are worked out here.

mod changes;
mod disk;
mod file_system;
mod file_types;
mod folder;
mod modules;
mod rules;
mod source;
mod table;
mod text;
mod watcher;

pub use changes::{Change, Retry};
pub use disk::write_file;
pub use file_system::{FileReader, FileSystem};
pub use file_types::FileTypes;
pub use modules::{ModuleFile, ModuleSearch, Refusal};
pub use source::{Content, Source};
pub use table::{FileTable, Rejection};
pub use text::decode;
pub use watcher::FileWatcher;

use crate::runtime::base::{Error, Result, SourceId};
use folder::{Folder, Place};
use foldhash::HashSet;
use rules::{Role, Rules};
use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

pub struct Files {
    pub types: FileTypes,
    pub system: FileSystem,
    pub table: FileTable,
    pub watcher: FileWatcher,
    /// The folders that were loaded, and those that hold a file that was.
    folders: RefCell<Vec<Arc<Folder>>>,
}

/// What came of reading some paths.
#[derive(Default)]
pub struct ReadFiles {
    /// The files that were read, each once.
    pub ids: Vec<SourceId>,
    pub errors: Vec<Error>,
}

/// What is below a folder, in the order of the names.
#[derive(Default)]
struct Listing {
    scripts: Vec<Place>,
    libraries: Vec<Place>,
    /// For the faults in the folder's rules.
    errors: Vec<Error>,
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
        self.read_all(paths, as_entries, false)
    }

    /// The same with the folders' libraries too, for a tool that runs nothing.
    pub fn read_paths_with_libraries(&self, paths: &[&Path]) -> ReadFiles {
        self.read_all(paths, false, true)
    }

    /// Puts a file from memory into the table. The same name again is a new version of it.
    pub fn add_from_memory(&self, file_name: &str, bytes: &[u8], is_entry: bool) -> Result<SourceId> {
        self.table.record_from_memory(&self.types, file_name, bytes.to_vec(), is_entry)
    }

    /// Takes an editor's text for a file, in the place of whatever the disk has. Gives `None` if the file is in no known
    /// folder, or is one that its folder ignores.
    pub fn add_unsaved(&self, path: &Path, bytes: &[u8]) -> Option<Result<SourceId>> {
        let place = self.folders().iter().find_map(|folder| folder.place_at(path))?;
        let belongs = self.table.id_at(&place).is_some() || self.role_of(&place) != Role::Ignored;
        belongs.then(|| self.table.record(&self.types, &place, bytes.to_vec(), false))
    }

    /// Reads a script for a tool, and leaves it out of the table.
    pub fn read_untracked(&self, path: &Path) -> Result<Source> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let path = path.to_string_lossy().into_owned();
        let bytes = self.system.read(Path::new(&path), &path)?;
        Source::new(&self.types, SourceId(u32::MAX), path, name, bytes)
    }

    /// Starts to notice edits in the known folders, and in those that become known.
    pub fn start_watching(&self) -> Result<()> {
        self.watcher.start(&self.types)
    }

    /// A copy, since the engine's file reader may run while it is in use.
    fn folders(&self) -> Vec<Arc<Folder>> {
        self.folders.borrow().clone()
    }

    fn read_all(&self, paths: &[&Path], as_entries: bool, with_libraries: bool) -> ReadFiles {
        let mut read = ReadFiles::default();
        for path in paths {
            if let Err(error) = self.read_path(path, as_entries, with_libraries, &mut read) {
                read.errors.push(error);
            }
        }
        let mut seen = HashSet::default();
        read.ids.retain(|id| seen.insert(*id));
        read
    }

    /// Reads the file at `path`, or the scripts below the folder there. Either way its folder becomes a known one.
    fn read_path(
        &self,
        path: &Path,
        as_entries: bool,
        with_libraries: bool,
        read: &mut ReadFiles,
    ) -> Result<()> {
        let folder = self.folder_for(path)?;
        let mut listing = if folder.is_whole {
            self.list(&folder)?
        } else {
            let named = folder.place_of(path.file_name().unwrap_or_default());
            Listing { scripts: vec![named], ..Listing::default() }
        };
        if with_libraries {
            listing.scripts.append(&mut listing.libraries);
        }

        read.errors.append(&mut listing.errors);
        for place in &listing.scripts {
            match self.read_into_table(place, as_entries) {
                Ok(id) if folder.is_whole => read.ids.push(id),
                Ok(id) => {
                    self.table.set_named(id);
                    read.ids.push(id);
                }
                Err(error) => read.errors.push(error),
            }
        }
        // This comes last, or the watcher would take the folder's files for new ones.
        self.add_folder(folder);
        Ok(())
    }

    /// The folder at a path, or the one that holds the file there.
    fn folder_for(&self, path: &Path) -> Result<Arc<Folder>> {
        let is_whole = self.system.is_folder(path);
        let folder_path = if is_whole { path } else { path.parent().unwrap_or(Path::new("")) };
        let mut folder = self.system.locate_folder(folder_path, &path.to_string_lossy(), is_whole)?;
        // A link that has been pointed elsewhere is still the same folder, with the same scripts.
        if let Some(known) = self.folders.borrow().iter().find(|known| known.location == folder.location) {
            folder.identity = known.identity.clone();
        }
        Ok(Arc::new(folder))
    }

    fn add_folder(&self, folder: Arc<Folder>) {
        let includes_it =
            |known: &Arc<Folder>| known.identity == folder.identity && (known.is_whole || !folder.is_whole);
        if self.folders.borrow().iter().any(includes_it) {
            return;
        }
        // The engine's own files cannot be watched.
        if self.system.is_disk() {
            self.watcher.add_folder(folder.clone());
        }
        self.folders.borrow_mut().push(folder);
    }

    fn list(&self, folder: &Arc<Folder>) -> Result<Listing> {
        let read = |location: &Path| self.read_rule_file(location);
        let mut rules = Rules::new(folder, &self.types, &read);
        let mut files = self.system.list_files(folder, &mut rules)?;
        files.retain(|file| self.types.of(file).is_some());
        files.sort();

        let mut listing = Listing::default();
        for file in files {
            match rules.role_of(&file) {
                Role::Script => listing.scripts.push(folder.place_of(file)),
                Role::Library => listing.libraries.push(folder.place_of(file)),
                Role::Ignored => {}
            }
        }
        listing.errors = rules.errors;
        Ok(listing)
    }

    fn role_of(&self, place: &Place) -> Role {
        if !folder::leads_down(&place.relative) {
            // A module from outside the loaded folders is under nobody's rules.
            return Role::Library;
        }
        let read = |location: &Path| self.read_rule_file(location);
        Rules::new(&place.folder, &self.types, &read).role_of(&place.relative)
    }

    fn read_rule_file(&self, location: &Path) -> Option<Vec<u8>> {
        let bytes = self.system.read_if_present(location)?;
        self.note_read(location, Some(&bytes));
        Some(bytes)
    }

    fn read_into_table(&self, place: &Place, is_entry: bool) -> Result<SourceId> {
        let location = place.location();
        let bytes = self.system.read(&location, &place.path());
        if bytes.is_ok() || self.system.is_disk() && !location.is_file() {
            self.note_read(&location, bytes.as_deref().ok());
        }
        self.table.record(&self.types, place, bytes?, is_entry)
    }

    fn note_read(&self, location: &Path, bytes: Option<&[u8]>) {
        if self.system.is_disk() {
            self.watcher.note_read(location, bytes);
        }
    }
}
