//! The files behind scripts: finding, reading, loading, reloading and watching them.

mod disk;
mod load;
mod reload;
mod source;
mod text;
mod watch;

pub use disk::{FileReader, write_file};
pub use source::{Content, Source, SourceId};
pub use text::decode;

use super::{Error, LanguageId, Result, Runtime};
use foldhash::HashMap;
use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Files {
    /// By `SourceId`.
    tracked: RefCell<Vec<Tracked>>,
    by_key: RefCell<HashMap<Key, SourceId>>,
    folders: RefCell<Vec<Folder>>,
    reader: RefCell<Option<Rc<dyn FileReader>>>,
    /// What the engine asked for while a script was running.
    deferred: RefCell<Vec<load::Deferred>>,
    watcher: RefCell<Option<watch::Watcher>>,
    /// Counts each language's swaps of code, so that a compile which began before one is known to be stale.
    swaps: [Cell<u64>; 3],
}

/// What makes two loads the same file.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    /// Absolute on disk; as the engine spelt it for its own reader.
    File(PathBuf),
    Memory(String),
}

struct Tracked {
    key: Key,
    /// The version last read.
    source: Arc<Source>,
    /// The version that is running.
    applied: Option<Arc<Source>>,
    /// Whether the version last read has been tried and refused.
    rejected: bool,
    /// It was not there at the last look.
    missing: bool,
    /// Reloads pass it over.
    unloaded: bool,
}

#[derive(Clone, PartialEq)]
struct Folder {
    /// As the engine named it.
    path: PathBuf,
    key: PathBuf,
    /// Whether all of it is loaded; else one file in it is, and only `require` looks here.
    whole: bool,
}

/// A file that may be a script.
#[derive(Clone)]
struct Candidate {
    key: Key,
    path: String,
    name: String,
}

impl Tracked {
    fn is_current(&self) -> bool {
        self.applied.as_ref().is_some_and(|applied| Arc::ptr_eq(applied, &self.source))
    }
}

impl Folder {
    fn candidate(&self, relative: &Path) -> Candidate {
        let parts: Vec<_> =
            relative.with_extension("").iter().map(|part| part.to_string_lossy().into_owned()).collect();
        let path = self.path.join(relative).to_string_lossy().into_owned();
        Candidate { key: Key::File(self.key.join(relative)), path, name: parts.join("/") }
    }
}

impl Runtime {
    /// The version last read.
    pub fn source(&self, id: SourceId) -> Arc<Source> {
        self.files.tracked.borrow()[id.0 as usize].source.clone()
    }

    /// Where a file is, even if the engine has changed its working directory. `None` for one from memory.
    pub fn location(&self, id: SourceId) -> Option<PathBuf> {
        if let Key::File(location) = &self.files.tracked.borrow()[id.0 as usize].key {
            Some(location.clone())
        } else {
            None
        }
    }

    /// The file with this `Source::path`, to quote it in an error.
    pub fn source_at(&self, path: &str) -> Option<Arc<Source>> {
        self.files
            .tracked
            .borrow()
            .iter()
            .find(|file| file.source.path == path)
            .map(|file| file.source.clone())
    }

    /// The language of a path by its extension, and whether such a file is text.
    pub fn language_of(&self, path: &Path) -> Option<(LanguageId, bool)> {
        let extension = path.extension()?.to_str()?.to_ascii_lowercase();
        LanguageId::ALL.into_iter().find_map(|id| {
            let is_text = self.provider(id).text_extensions.contains(&extension.as_str());
            (is_text || self.provider(id).binary_extensions.contains(&extension.as_str()))
                .then_some((id, is_text))
        })
    }

    fn make_source(&self, id: SourceId, path: String, name: String, bytes: Vec<u8>) -> Result<Source> {
        let (language, is_text) =
            self.language_of(Path::new(&path)).ok_or_else(|| self.unknown_extension(&path))?;
        disk::check_size(&path, bytes.len() as u64, is_text)?;
        let content = if is_text { Content::Text(decode(&path, &bytes)?) } else { Content::Binary(bytes) };
        let extension = path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
        Ok(Source { id, language, path, name, extension, content, is_entry: false })
    }

    /// Reads a script for a tool, without the runtime ever loading it.
    pub fn read_untracked(&self, path: &Path) -> Result<Source> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let path = path.to_string_lossy();
        self.make_source(SourceId(u32::MAX), path.to_string(), name, self.read_file(&path)?)
    }

    /// Records the latest content of a file. Its `Source` stays the same object while the content does.
    fn track(&self, candidate: Candidate, bytes: Vec<u8>, is_entry: bool) -> Result<SourceId> {
        let Candidate { key, path, name } = candidate;
        let mut tracked = self.files.tracked.borrow_mut();
        let mut by_key = self.files.by_key.borrow_mut();
        let Some(&id) = by_key.get(&key) else {
            let id = SourceId(tracked.len() as u32);
            let source = Arc::new(Source { is_entry, ..self.make_source(id, path, name, bytes)? });
            by_key.insert(key.clone(), id);
            tracked.push(Tracked {
                key,
                source,
                applied: None,
                rejected: false,
                missing: false,
                unloaded: false,
            });
            return Ok(id);
        };
        let file = &mut tracked[id.0 as usize];
        let read = self.make_source(id, file.source.path.clone(), file.source.name.clone(), bytes)?;
        if file.source.content != read.content {
            let undone = file.applied.clone().filter(|applied| applied.content == read.content);
            file.source =
                undone.unwrap_or_else(|| Arc::new(Source { is_entry: file.source.is_entry, ..read }));
            file.rejected = false;
        }
        file.missing = false;
        Ok(id)
    }

    fn unknown_extension(&self, path: &str) -> Error {
        let known = self
            .providers
            .iter()
            .flat_map(|provider| provider.text_extensions.iter().chain(provider.binary_extensions));
        let known: Vec<_> = known.map(|extension| format!(".{extension}")).collect();
        Error::argument(format!("'{path}' is not a script: its name must end in one of {}", known.join(" ")))
            .at(path, 0, 0)
    }

    fn read_and_track(&self, candidate: Candidate, is_entry: bool) -> Result<SourceId> {
        let Key::File(location) = &candidate.key else { unreachable!("only files are read") };
        let bytes = self.read_as(location, &candidate.path)?;
        self.track(candidate, bytes, is_entry)
    }

    fn edit_file<R>(&self, id: SourceId, edit: impl FnOnce(&mut Tracked) -> R) -> R {
        edit(&mut self.files.tracked.borrow_mut()[id.0 as usize])
    }

    /// For `require`: the file with this name (`ai/Guard`, with no extension) among those loaded, or else below
    /// a loaded folder or beside a loaded file. From then on it counts as loaded, and reloads. The language
    /// runs it, defines its script, and makes sure that it runs only once if it is also in a current `Change`.
    pub fn find_module(&self, name: &str, extension: &str) -> Result<Option<Arc<Source>>> {
        let is_it = |file: &&Tracked| {
            !file.unloaded && !file.missing && file.source.name == name && file.source.extension == extension
        };
        let mut found = self.files.tracked.borrow().iter().find(is_it).map(|file| file.source.id);
        let relative = PathBuf::from(format!("{name}.{extension}"));
        if found.is_none()
            && relative.components().all(|part| matches!(part, std::path::Component::Normal(_)))
        {
            let folders = self.files.folders.borrow().clone();
            let exists = |folder: &&Folder| self.exists(&folder.key.join(&relative));
            let candidate = folders.iter().find(exists).map(|folder| folder.candidate(&relative));
            found = candidate.map(|candidate| self.read_and_track(candidate, false)).transpose()?;
        }
        Ok(found.map(|id| {
            self.edit_file(id, |file| {
                file.unloaded = false;
                file.applied.get_or_insert_with(|| file.source.clone());
                file.source.clone()
            })
        }))
    }
}
