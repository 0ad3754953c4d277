//! Finding the files that scripts ask for. Only those in the loaded folders can be had, unless the engine allows more.

use super::Files;
use super::folder::{Folder, Place, leads_down, normalized, script_name};
use super::rules::{IGNORE_FILE, Role};
use super::source::Source;
use crate::runtime::base::{Result, SourceId};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct ModuleSearch<'a> {
    /// What the file may be called, best first. Each is tried below the loaded folders, and as a path of its own.
    pub paths: &'a [String],
    /// That of the language's files, in lower case.
    pub extension: &'a str,
    /// The file that asks. Its folder comes before the others.
    pub asker: Option<SourceId>,
    /// Whether the script may read any file anyway.
    pub may_read_anything: bool,
    /// Whether watching should notice when a file comes to a place that was tried.
    pub watches_misses: bool,
}

/// A file that a search has found, and has not read.
pub struct ModuleFile {
    found: Found,
    /// The search's own path for it, if that leads there from the working directory too.
    spelling: Option<String>,
}

enum Found {
    Loaded(Arc<Source>),
    Unread(Place),
}

/// Why one of a search's paths gave no file, if there is more to say than that none is there.
pub type Refusal = Option<String>;

impl ModuleFile {
    /// A path by which a script that may read files could open it.
    pub fn path(&self) -> String {
        if let Some(spelling) = &self.spelling {
            return spelling.clone();
        }
        match &self.found {
            Found::Loaded(source) => source.path.clone(),
            Found::Unread(place) => place.path(),
        }
    }

    /// The version that was read last, if the file counts as loaded.
    pub fn loaded(&self) -> Option<&Arc<Source>> {
        match &self.found {
            Found::Loaded(source) => Some(source),
            Found::Unread(_) => None,
        }
    }
}

impl From<Arc<Source>> for ModuleFile {
    fn from(source: Arc<Source>) -> Self {
        Self { found: Found::Loaded(source), spelling: None }
    }
}

impl Files {
    /// The error has an item for each of the search's paths.
    pub fn find_module(&self, search: &ModuleSearch) -> Result<ModuleFile, Vec<Refusal>> {
        let mut finder = Finder::new(self, search);
        let paths: Vec<_> = search.paths.iter().map(|path| normalized(Path::new(path))).collect();
        let mut refusals = Vec::new();
        for (index, path) in paths.iter().enumerate() {
            if let Some(found) = finder.find(path, &paths[index + 1..]) {
                let location = match &found {
                    Found::Loaded(source) => self.table.location(source.id),
                    Found::Unread(place) => Some(place.location()),
                };
                let leads_there = location == Some(self.system.absolute(path));
                return Ok(ModuleFile { found, spelling: leads_there.then(|| search.paths[index].clone()) });
            }
            refusals.push(finder.refusal.take());
        }
        Err(refusals)
    }

    /// The file that a search finds, if that is in the asker's folder and `other` is in another.
    pub fn find_own_module(&self, search: &ModuleSearch, other: SourceId) -> Option<ModuleFile> {
        let mut finder = Finder::new(self, search);
        let own = finder.own_folder.clone()?;
        if self.table.place(other)?.folder.identity == own.identity {
            return None;
        }
        let mut paths = search.paths.iter().map(|path| normalized(Path::new(path)));
        paths.find_map(|path| finder.in_own_folder(&path)).map(|found| ModuleFile { found, spelling: None })
    }

    pub fn has_several_folders(&self) -> bool {
        self.folders.borrow().len() > 1
    }

    /// Whether a loaded file has been deleted since the last scan. If so, no search finds it any more.
    pub fn notice_if_gone(&self, id: SourceId) -> bool {
        let Some(location) = self.table.location(id).filter(|location| !self.system.exists(location)) else {
            return false;
        };
        self.table.set_missing(id);
        self.note_read(&location, None);
        self.watcher.request_scan();
        true
    }

    /// Reads a module, or reads it again, for a script that is about to run it. From then on it reloads.
    pub fn read_module(&self, file: &ModuleFile) -> Result<Arc<Source>> {
        let id = match &file.found {
            Found::Unread(place) => self.read_into_table(place, false)?,
            Found::Loaded(source) => match self.table.place(source.id) {
                Some(place) => self.read_into_table(&place, false)?,
                None => source.id,
            },
        };
        Ok(self.table.hand_to_script(id))
    }
}

/// One search under way.
struct Finder<'a> {
    files: &'a Files,
    search: &'a ModuleSearch<'a>,
    folders: Vec<Arc<Folder>>,
    own_folder: Option<Arc<Folder>>,
    /// For the path that is being tried.
    refusal: Refusal,
}

impl<'a> Finder<'a> {
    fn new(files: &'a Files, search: &'a ModuleSearch) -> Self {
        let folders = files.folders();
        let askers = search.asker.and_then(|asker| files.table.place(asker));
        let own_folder = askers
            .and_then(|place| folders.iter().find(|known| known.identity == place.folder.identity).cloned());
        Self { files, search, folders, own_folder, refusal: None }
    }

    fn find(&mut self, path: &Path, later_paths: &[PathBuf]) -> Option<Found> {
        if !self.has_extension(path) && !self.search.may_read_anything {
            self.refusal = Some(format!("scripts may read only .{} files", self.search.extension));
            return None;
        }

        let namesake = self.loaded_namesakes(path).into_iter().next();
        let is_from_memory = namesake.as_ref().is_some_and(|source| self.folder_of(source).is_none());
        if !is_from_memory && let Some(own) = self.in_own_folder(path) {
            return Some(own);
        }
        let Some(foreign) = namesake.map(Found::Loaded).or_else(|| self.in_any_folder(path)) else {
            return self.as_path(path);
        };
        // The asker's own `util/init.lua` comes before another folder's `util.lua`.
        let mut later_paths = later_paths.iter().filter(|_| !is_from_memory);
        later_paths.find_map(|later| self.in_own_folder(later)).or(Some(foreign))
    }

    fn in_own_folder(&mut self, path: &Path) -> Option<Found> {
        let own = self.own_folder.clone().filter(|_| leads_down(path))?;
        let is_own = |source: &Arc<Source>| {
            self.folder_of(source).is_some_and(|folder| folder.identity == own.identity)
        };
        match self.loaded_namesakes(path).into_iter().find(is_own) {
            Some(source) => Some(Found::Loaded(source)),
            None => self.at(own.place_of(path)),
        }
    }

    fn in_any_folder(&mut self, path: &Path) -> Option<Found> {
        if !leads_down(path) {
            return None;
        }
        let is_own =
            |folder: &&Arc<Folder>| self.own_folder.as_ref().is_some_and(|own| Arc::ptr_eq(own, folder));
        let others = self.folders.iter().filter(|folder| !is_own(folder));
        let places: Vec<_> = others.map(|folder| folder.place_of(path)).collect();
        places.into_iter().find_map(|place| self.at(place))
    }

    /// Takes the path as the system would, from the working directory.
    fn as_path(&mut self, path: &Path) -> Option<Found> {
        let absolute = self.files.system.absolute(path);
        let mut spellings = vec![path.to_owned(), absolute.clone()];
        if path.starts_with("..") {
            // It may lead out of one loaded folder and into another.
            let start = self.own_folder.as_ref().or(self.folders.first());
            spellings.extend(start.map(|folder| normalized(&folder.location.join(path))));
        }
        let place_at = |spelling: &PathBuf| self.folders.iter().find_map(|folder| folder.place_at(spelling));
        let inside = spellings.iter().find_map(place_at);
        if let Some(place) = inside {
            return self.at(place);
        }
        if self.search.may_read_anything {
            // It has no folder, so its whole path is its name.
            return self.if_present(Arc::<Folder>::default().place_of(absolute));
        }
        if !leads_down(path) {
            self.refusal = Some("it is outside the loaded folders".into());
        }
        None
    }

    /// The file at a place in a loaded folder.
    fn at(&mut self, place: Place) -> Option<Found> {
        if !self.has_extension(&place.relative) && !self.search.may_read_anything {
            return None;
        }
        let found = self.if_present(place.clone())?;
        if matches!(found, Found::Unread(_)) && self.files.role_of(&place) == Role::Ignored {
            self.refusal = Some(format!("{IGNORE_FILE} keeps it out"));
            return None;
        }
        Some(found)
    }

    fn if_present(&self, place: Place) -> Option<Found> {
        if let Some(source) = self.files.table.loaded_at(&place) {
            return Some(Found::Loaded(source));
        }
        let location = place.location();
        if self.files.system.exists(&location) {
            return Some(Found::Unread(place));
        }
        if self.search.watches_misses {
            self.files.note_read(&location, None);
        }
        None
    }

    fn has_extension(&self, path: &Path) -> bool {
        path.extension().is_some_and(|found| found.eq_ignore_ascii_case(self.search.extension))
    }

    /// The loaded files that have this path below their folders, or as their name in memory.
    fn loaded_namesakes(&self, path: &Path) -> Vec<Arc<Source>> {
        if !self.has_extension(path) {
            return Vec::new();
        }
        self.files.table.loaded_named(&script_name(path), self.search.extension)
    }

    fn folder_of(&self, source: &Source) -> Option<Arc<Folder>> {
        Some(self.files.table.place(source.id)?.folder)
    }
}
