//! Every file that has been read: its latest version, and the version that is running.

use super::changes::{Change, Retry};
use super::file_types::FileTypes;
use super::source::Source;
use crate::runtime::base::{LanguageId, Packaging, Result, SourceId};
use foldhash::HashMap;
use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Default)]
pub struct FileTable {
    /// By `SourceId`. A file keeps its entry for good, even if it is deleted or unloaded.
    files: RefCell<Vec<TrackedFile>>,
    by_key: RefCell<HashMap<FileKey, SourceId>>,
}

/// What makes two loads the same file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum FileKey {
    /// An absolute path on disk, or a path as the engine spelt it for its own reader.
    Location(PathBuf),
    Memory(String),
}

/// The three names of a file.
#[derive(Clone)]
pub(super) struct FileName {
    pub key: FileKey,
    /// `Source::path`.
    pub path: String,
    /// `Source::name`.
    pub script: String,
}

struct TrackedFile {
    key: FileKey,
    /// The version that was read last.
    latest: Arc<Source>,
    /// The version whose code is in use.
    running: Option<Arc<Source>>,
    /// Whether `latest` has been tried and refused.
    is_rejected: bool,
    /// Whether it was not there at the last scan.
    is_missing: bool,
    /// Whether the engine has unloaded it, or its language could not start. Scans pass it over.
    is_unloaded: bool,
}

impl TrackedFile {
    fn is_up_to_date(&self) -> bool {
        self.running.as_ref().is_some_and(|running| Arc::ptr_eq(running, &self.latest))
    }

    /// Whether a scan should offer the latest version to its language.
    fn needs_loading(&self, packaging: Packaging, retry: Retry) -> bool {
        if self.is_up_to_date() {
            return false;
        }
        if !self.is_rejected {
            return true;
        }
        // Text that came from memory cannot have been put right by editing a file.
        let can_be_edited = matches!(self.key, FileKey::Location(_));
        can_be_edited && (retry == Retry::Yes || packaging == Packaging::AllFiles)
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
        match &self.files.borrow()[id.index()].key {
            FileKey::Location(location) => Some(location.clone()),
            FileKey::Memory(_) => None,
        }
    }

    /// Whether the version that was read last is the one in use.
    pub fn is_up_to_date(&self, id: SourceId) -> bool {
        self.files.borrow()[id.index()].is_up_to_date()
    }

    /// Whether any version is in use.
    pub fn is_running(&self, id: SourceId) -> bool {
        self.files.borrow()[id.index()].running.is_some()
    }

    pub fn set_unloaded(&self, id: SourceId, is_unloaded: bool) {
        self.files.borrow_mut()[id.index()].is_unloaded = is_unloaded;
    }

    /// This version is in use from now on.
    pub fn accept(&self, source: &Arc<Source>) {
        let file = &mut self.files.borrow_mut()[source.id.index()];
        file.running = Some(source.clone());
        file.is_rejected = false;
    }

    /// This version was refused. The file may have been read again while it compiled.
    pub fn reject(&self, source: &Arc<Source>) {
        let file = &mut self.files.borrow_mut()[source.id.index()];
        file.is_rejected = Arc::ptr_eq(source, &file.latest);
    }

    /// No version is in use any more.
    pub fn accept_removal(&self, id: SourceId) {
        self.files.borrow_mut()[id.index()].running = None;
    }

    pub(super) fn id_of(&self, key: &FileKey) -> Option<SourceId> {
        self.by_key.borrow().get(key).copied()
    }

    /// Records the latest content of a file. Its `Source` stays the same object for as long as the content is the
    /// same, so that versions can be compared by address.
    pub(super) fn record(
        &self,
        types: &FileTypes,
        name: FileName,
        bytes: Vec<u8>,
        is_entry: bool,
    ) -> Result<SourceId> {
        match self.id_of(&name.key) {
            Some(id) => self.update(types, id, bytes).map(|()| id),
            None => self.add(types, name, bytes, is_entry),
        }
    }

    fn add(&self, types: &FileTypes, name: FileName, bytes: Vec<u8>, is_entry: bool) -> Result<SourceId> {
        let mut files = self.files.borrow_mut();
        let id = SourceId(files.len() as u32);
        let mut source = Source::new(types, id, name.path, name.script, bytes)?;
        source.is_entry = is_entry;

        self.by_key.borrow_mut().insert(name.key.clone(), id);
        files.push(TrackedFile {
            key: name.key,
            latest: Arc::new(source),
            running: None,
            is_rejected: false,
            is_missing: false,
            is_unloaded: false,
        });
        Ok(id)
    }

    fn update(&self, types: &FileTypes, id: SourceId, bytes: Vec<u8>) -> Result<()> {
        let file = &mut self.files.borrow_mut()[id.index()];
        let mut source = Source::new(types, id, file.latest.path.clone(), file.latest.name.clone(), bytes)?;
        source.is_entry = file.latest.is_entry;
        file.is_missing = false;
        if source.content == file.latest.content {
            return Ok(());
        }

        file.latest = match &file.running {
            // A broken edit has been undone, and there is nothing to load.
            Some(running) if running.content == source.content => running.clone(),
            _ => Arc::new(source),
        };
        file.is_rejected = false;
        Ok(())
    }

    pub(super) fn loaded_names(&self) -> Vec<FileName> {
        let name_of = |file: &TrackedFile| FileName {
            key: file.key.clone(),
            path: file.latest.path.clone(),
            script: file.latest.name.clone(),
        };
        self.files.borrow().iter().filter(|file| !file.is_unloaded).map(name_of).collect()
    }

    pub(super) fn find_loaded(&self, name: &str, extension: &str) -> Option<SourceId> {
        let files = self.files.borrow();
        let present = files.iter().filter(|file| !file.is_unloaded && !file.is_missing);
        let mut sources = present.map(|file| &file.latest);
        sources.find(|source| source.name == name && source.extension == extension).map(|source| source.id)
    }

    /// A script is about to run this file itself, so it counts as loaded.
    pub(super) fn load_as_module(&self, id: SourceId) -> Arc<Source> {
        let file = &mut self.files.borrow_mut()[id.index()];
        file.is_unloaded = false;
        if file.running.is_none() {
            file.running = Some(file.latest.clone());
        }
        file.latest.clone()
    }

    /// Marks the files in `gone` as missing, and returns what a language has to load and to forget. That is nothing
    /// if it has been offered all of it before, unless `retry` is set.
    pub(super) fn take_change(
        &self,
        language: LanguageId,
        packaging: Packaging,
        gone: &[SourceId],
        retry: Retry,
    ) -> Option<Change> {
        let mut change = Change::default();
        let mut is_anything_new = false;
        for file in self.files.borrow_mut().iter_mut().filter(|file| file.latest.language == language) {
            let id = file.latest.id;
            if gone.contains(&id) {
                is_anything_new |= !file.is_missing;
                file.is_missing = true;
            } else if file.is_unloaded {
                continue;
            }

            if file.is_missing {
                if file.running.is_some() {
                    change.removed.push(id);
                }
            } else if file.needs_loading(packaging, retry) {
                is_anything_new |= !file.is_rejected;
                change.sources.push(file.latest.clone());
            }
        }
        let is_empty = change.sources.is_empty() && change.removed.is_empty();
        let is_due = is_anything_new || retry == Retry::Yes;
        (is_due && !is_empty).then_some(change)
    }
}
