//! Every file that has been read: its latest version, and the version that is running.

mod verdicts;

pub use verdicts::Rejection;

use super::file_types::FileTypes;
use super::folder::Place;
use super::source::Source;
use crate::runtime::base::{Error, Result, SourceId};
use foldhash::HashMap;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Default)]
pub struct FileTable {
    /// By `SourceId`. A file keeps its entry for good, even if it is deleted or unloaded.
    files: RefCell<Vec<TrackedFile>>,
    by_key: RefCell<HashMap<FileKey, SourceId>>,
    by_location: RefCell<HashMap<PathBuf, SourceId>>,
    /// By `Source::name`.
    by_name: RefCell<HashMap<String, SmallVec<[SourceId; 1]>>>,
    /// The rejected files that no scan may run again. Each has its error, unless that went to a script or is kept
    /// with another file of its unit.
    held_back: RefCell<BTreeMap<SourceId, Option<Error>>>,
}

/// What makes two loads the same file.
#[derive(PartialEq, Eq, Hash)]
enum FileKey {
    /// An absolute path on disk, or a path as the engine spelt it for its own reader.
    Identity(PathBuf),
    Memory(String),
}

struct TrackedFile {
    /// `None` for a file from memory.
    place: Option<Place>,
    /// The version that was read last.
    latest: Arc<Source>,
    /// The version whose code is in use.
    running: Option<Arc<Source>>,
    /// Whether `latest`, or the removal of a missing file, has been tried and refused.
    is_rejected: bool,
    /// Whether it has been edited, or has come or gone, since its language last heard of it.
    has_changed: bool,
    /// Whether it was not there at the last scan, or has come to be ignored.
    is_missing: bool,
    /// Whether the engine has unloaded it, or its language could not start. Scans pass it over.
    is_unloaded: bool,
    /// Whether the engine has loaded it by its own name, so that no ignore file applies.
    is_named: bool,
}

impl TrackedFile {
    fn is_up_to_date(&self) -> bool {
        self.running.as_ref().is_some_and(|running| Arc::ptr_eq(running, &self.latest))
    }

    /// The latest version, if the file counts as loaded.
    fn loaded(&self) -> Option<Arc<Source>> {
        (!self.is_unloaded && !self.is_missing).then(|| self.latest.clone())
    }
}

impl FileTable {
    /// The version that was read last.
    pub fn source(&self, id: SourceId) -> Arc<Source> {
        self.files.borrow()[id.index()].latest.clone()
    }

    /// The file with this `Source::path`.
    pub fn source_at(&self, path: &str) -> Option<Arc<Source>> {
        let files = self.files.borrow();
        files.iter().find(|file| file.latest.path == path).map(|file| file.latest.clone())
    }

    /// Where a file is, even if the engine has changed its working directory. `None` for one from memory.
    pub fn location(&self, id: SourceId) -> Option<PathBuf> {
        self.files.borrow()[id.index()].place.as_ref().map(Place::location)
    }

    /// Whether the version that was read last is the one in use.
    pub fn is_up_to_date(&self, id: SourceId) -> bool {
        self.files.borrow()[id.index()].is_up_to_date()
    }

    /// Whether any version is in use.
    pub fn is_running(&self, id: SourceId) -> bool {
        self.files.borrow()[id.index()].running.is_some()
    }

    /// The version of each file that is in use.
    pub fn running_sources(&self) -> Vec<Arc<Source>> {
        self.files.borrow().iter().filter_map(|file| file.running.clone()).collect()
    }

    pub fn set_unloaded(&self, id: SourceId, is_unloaded: bool) {
        self.files.borrow_mut()[id.index()].is_unloaded = is_unloaded;
        if is_unloaded {
            self.held_back.borrow_mut().remove(&id);
        }
    }

    pub(super) fn is_unloaded(&self, id: SourceId) -> bool {
        self.files.borrow()[id.index()].is_unloaded
    }

    pub(super) fn set_named(&self, id: SourceId) {
        self.files.borrow_mut()[id.index()].is_named = true;
    }

    pub(super) fn is_named(&self, id: SourceId) -> bool {
        self.files.borrow()[id.index()].is_named
    }

    pub(super) fn set_missing(&self, id: SourceId) {
        let file = &mut self.files.borrow_mut()[id.index()];
        if !file.is_missing {
            file.is_missing = true;
            self.note_change(file);
        }
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = SourceId> + use<> {
        (0..self.files.borrow().len() as u32).map(SourceId)
    }

    pub(super) fn place(&self, id: SourceId) -> Option<Place> {
        self.files.borrow()[id.index()].place.clone()
    }

    pub(super) fn id_at(&self, place: &Place) -> Option<SourceId> {
        self.by_key.borrow().get(&FileKey::Identity(place.identity())).copied()
    }

    pub(super) fn id_by_location(&self, location: &Path) -> Option<SourceId> {
        self.by_location.borrow().get(location).copied()
    }

    pub(super) fn loaded_at(&self, place: &Place) -> Option<Arc<Source>> {
        self.files.borrow()[self.id_at(place)?.index()].loaded()
    }

    /// In the order in which they were first read.
    pub(super) fn loaded_named(&self, name: &str, extension: &str) -> Vec<Arc<Source>> {
        let files = self.files.borrow();
        let by_name = self.by_name.borrow();
        let loaded = by_name.get(name).into_iter().flatten().filter_map(|id| files[id.index()].loaded());
        loaded.filter(|source| source.extension == extension).collect()
    }

    /// Records the latest content of a file. Its `Source` stays the same object for as long as the content is the
    /// same, so that versions can be compared by address.
    pub(super) fn record(
        &self,
        types: &FileTypes,
        place: &Place,
        bytes: Vec<u8>,
        is_entry: bool,
    ) -> Result<SourceId> {
        if let Some(id) = self.id_at(place) {
            return self.update(types, id, bytes);
        }
        let source = Source::new(types, self.next_id(), place.path(), place.script_name(), bytes)?;
        self.by_location.borrow_mut().insert(place.location(), source.id);
        Ok(self.add(FileKey::Identity(place.identity()), Some(place.clone()), Source { is_entry, ..source }))
    }

    pub(super) fn record_from_memory(
        &self,
        types: &FileTypes,
        file_name: &str,
        bytes: Vec<u8>,
        is_entry: bool,
    ) -> Result<SourceId> {
        let key = FileKey::Memory(file_name.into());
        let known = self.by_key.borrow().get(&key).copied();
        if let Some(id) = known {
            return self.update(types, id, bytes);
        }
        let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
        let name = stem.replace('\\', "/").trim_start_matches("./").to_owned();
        let source = Source::new(types, self.next_id(), file_name.into(), name, bytes)?;
        Ok(self.add(key, None, Source { is_entry, ..source }))
    }

    fn next_id(&self) -> SourceId {
        SourceId(self.files.borrow().len() as u32)
    }

    fn add(&self, key: FileKey, place: Option<Place>, source: Source) -> SourceId {
        let id = source.id;
        self.by_key.borrow_mut().insert(key, id);
        self.by_name.borrow_mut().entry(source.name.clone()).or_default().push(id);
        self.files.borrow_mut().push(TrackedFile {
            place,
            latest: Arc::new(source),
            running: None,
            is_rejected: false,
            has_changed: true,
            is_missing: false,
            is_unloaded: false,
            is_named: false,
        });
        id
    }

    fn update(&self, types: &FileTypes, id: SourceId, bytes: Vec<u8>) -> Result<SourceId> {
        let file = &mut self.files.borrow_mut()[id.index()];
        let mut source = Source::new(types, id, file.latest.path.clone(), file.latest.name.clone(), bytes)?;
        source.is_entry = file.latest.is_entry;
        if std::mem::take(&mut file.is_missing) {
            self.note_change(file);
        }
        if source.content == file.latest.content {
            return Ok(id);
        }

        file.latest = match &file.running {
            // A broken edit has been undone, and there is nothing to load.
            Some(running) if running.content == source.content => running.clone(),
            _ => Arc::new(source),
        };
        self.note_change(file);
        Ok(id)
    }

    /// Whatever was held against the file no longer counts.
    fn note_change(&self, file: &mut TrackedFile) {
        file.has_changed = true;
        file.is_rejected = false;
        self.held_back.borrow_mut().remove(&file.latest.id);
    }
}
