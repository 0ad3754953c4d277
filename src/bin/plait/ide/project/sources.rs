//! A project's files, read by the runtime's own [`Files`], so that an import means what it would in the game.

use foldhash::{HashMap, HashSet};
use plait::languages::{PROVIDERS, SNAKE};
use plait::runtime::{Content, Error, FileTypes, Files, LanguageInfo, Source, SourceId};
use plait::snake::driver::{
    EngineNames, FoundImports, Input, ModuleGraph, copies_in, encode, locate_module, paths_in,
};
use plait::snake::names::continues_name;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What a project is made of.
#[derive(Clone, PartialEq)]
pub enum Scripts {
    /// All the scripts below these.
    Folders(Vec<PathBuf>),
    /// One file, and what it imports from its folder.
    File(PathBuf),
}

pub struct Sources {
    files: Files,
    /// The files that are checked even if nothing imports them.
    roots: Vec<SourceId>,
    /// For the files that cannot be read.
    pub errors: Vec<Error>,
    /// By `Source::path`.
    versions: HashMap<String, Version>,
}

/// What is known of one text of a file.
struct Version {
    /// It stays the same object while the text does, however often that is read, since versions are compared by address.
    source: Arc<Source>,
    /// The same text as `Sources::files` has it.
    as_read: Arc<Source>,
    import_paths: Vec<String>,
    /// What each of those paths leads to, once that has been looked up.
    targets: Option<Vec<Result<SourceId, String>>>,
    words: OnceCell<HashSet<String>>,
}

impl Default for Sources {
    fn default() -> Self {
        Self { files: snake_files(), roots: Vec::new(), errors: Vec::new(), versions: HashMap::default() }
    }
}

/// The other languages keep their say in which folders are passed over, but their files are not read.
fn snake_files() -> Files {
    let languages = PROVIDERS.iter().enumerate().map(|(index, provider)| match index == SNAKE.index() {
        true => provider.info,
        false => LanguageInfo { text_extensions: &[], binary_extensions: &[], ..provider.info },
    });
    Files::new(FileTypes::new(languages))
}

impl Sources {
    pub fn read(&mut self, scripts: &Scripts, unsaved: &[(&Path, &str)], engine: &EngineNames) {
        self.files = snake_files();
        let paths = match scripts {
            Scripts::Folders(folders) => folders.iter().map(PathBuf::as_path).collect(),
            // One that has never been saved has no folder.
            Scripts::File(file) => Vec::from_iter(file.is_absolute().then_some(file.as_path())),
        };
        let read = self.files.read_paths_with_libraries(&paths);
        (self.roots, self.errors) = (read.ids, read.errors);

        for &(path, text) in unsaved {
            let is_root = match scripts {
                Scripts::Folders(_) => true,
                Scripts::File(file) => file == path,
            };
            if let Some(id) = self.record(path, text, is_root && matches!(scripts, Scripts::File(_)))
                && is_root
                && !self.roots.contains(&id)
            {
                self.roots.push(id);
            }
        }
        self.unpack_copies(engine);
    }

    /// Takes the new text of a file that is known.
    pub fn put(&mut self, path: &Path, text: &str) {
        self.record(path, text, true);
    }

    /// `is_wanted` takes the file even if no folder has a place for it.
    fn record(&mut self, path: &Path, text: &str, is_wanted: bool) -> Option<SourceId> {
        let name = path.to_string_lossy();
        let add = |text: &str| match self.files.add_unsaved(path, text.as_bytes()) {
            None if is_wanted => Some(self.files.add_from_memory(&name, text.as_bytes(), false)),
            added => added,
        };
        let added = add(text)?;
        self.errors.retain(|error| error.file != name);
        added
            .or_else(|error| {
                self.errors.push(error);
                add("").ok_or(())?.map_err(drop)
            })
            .ok()
    }

    /// As at a load, a compiled file's copy of a module stands in where there is no such file.
    fn unpack_copies(&mut self, engine: &EngineNames) {
        for asker in self.roots.clone() {
            for copy in copies_in(&self.files.table.source(asker), engine) {
                if self.find(&copy.path, asker).is_err() {
                    let name = format!("{}.sbc", copy.path);
                    self.roots.extend(self.files.add_from_memory(&name, &encode(&copy.program), false));
                }
            }
        }
    }

    fn find(&self, path: &str, asker: SourceId) -> Result<SourceId, String> {
        let file = locate_module(path, asker, |search| self.files.find_module(search))?;
        if let Some(source) = file.loaded() {
            return Ok(source.id);
        }
        let read = self.files.read_module(&file);
        read.map(|source| source.id).map_err(|error| format!("cannot import {path:?}: {error}"))
    }

    /// Adds the latest version of each file to an empty graph.
    pub fn add_to(&mut self, graph: &mut ModuleGraph) {
        let roots: Vec<_> = self.roots.clone().into_iter().map(|id| self.latest(id)).collect();
        graph.add_all(roots, |asker| self.imports_of(asker));
        self.versions.retain(|path, _| graph.index_at(path).is_some());
    }

    fn latest(&mut self, id: SourceId) -> Arc<Source> {
        let as_read = self.files.table.source(id);
        match self.versions.get_mut(&as_read.path) {
            Some(known) if Arc::ptr_eq(&known.as_read, &as_read) => known.source.clone(),
            Some(known) if known.source.content == as_read.content => {
                (known.as_read, known.targets) = (as_read, None);
                known.source.clone()
            }
            _ => {
                let version = Version {
                    source: as_read.clone(),
                    as_read: as_read.clone(),
                    import_paths: paths_in(&Input::from(&*as_read)),
                    targets: None,
                    words: OnceCell::new(),
                };
                self.versions.insert(as_read.path.clone(), version);
                as_read
            }
        }
    }

    fn imports_of(&mut self, asker: &Source) -> FoundImports {
        let version = &self.versions[&asker.path];
        let paths = version.import_paths.clone();
        let find_all = || paths.iter().map(|path| self.find(path, version.as_read.id)).collect();
        let targets: Vec<_> = version.targets.clone().unwrap_or_else(find_all);
        if let Some(version) = self.versions.get_mut(&asker.path) {
            version.targets.get_or_insert_with(|| targets.clone());
        }
        let modules = targets.into_iter().map(|target| target.map(|id| self.latest(id)));
        paths.into_iter().zip(modules).collect()
    }

    /// Bytecode is not searched, and may have any word.
    pub fn mentions(&self, source: &Source, word: &str) -> bool {
        matches!(source.content, Content::Binary(_)) || self.words(source).contains(&word.to_lowercase())
    }

    /// In lower case. Those of strings and comments are among them.
    pub fn words(&self, source: &Source) -> &HashSet<String> {
        let version = &self.versions[&source.path];
        version.words.get_or_init(|| {
            let words = version.source.text().split(|character| !continues_name(character));
            HashSet::from_iter(words).into_iter().map(str::to_lowercase).collect()
        })
    }
}
