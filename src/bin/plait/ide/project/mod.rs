//! The scripts that one engine loads, kept up to date as they are edited.
//!
//! | | |
//! |---|---|
//! | `sources` | reads the files and finds their imports, with the runtime's own code |
//! | `impact` | says which files an edit may have changed the errors of |
//! | `problems` | checks a file, and gathers what `plait check` would report |

mod impact;
mod problems;
mod sources;

pub use problems::Problem;
pub use sources::Scripts;

use super::FileId;
use impact::Impact;
use plait::runtime::{Api, Source};
use plait::snake::driver::{EngineNames, InterfaceCache, ModuleGraph, Scrutiny};
use problems::Verdict;
use sources::Sources;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// An engine's declarations, in the forms that the front end needs.
pub struct Engine {
    pub api: Arc<Api>,
    pub names: EngineNames,
}

impl Engine {
    pub fn new(api: Arc<Api>) -> Self {
        Self { names: EngineNames::from(&*api), api }
    }
}

pub struct Project {
    pub engine: Rc<Engine>,
    pub graph: ModuleGraph,
    sources: Sources,
    interfaces: InterfaceCache,
    /// One for each file of the graph. It is `None` until the file has been checked as things now are.
    verdicts: Vec<Option<Verdict>>,
    /// Whether the graph lacks an edit that the sources have.
    is_stale: bool,
}

impl Project {
    /// It has no files until [`Self::read`].
    pub fn new(engine: Rc<Engine>) -> Self {
        Self {
            engine,
            graph: ModuleGraph::default(),
            sources: Sources::default(),
            interfaces: InterfaceCache::default(),
            verdicts: Vec::new(),
            is_stale: false,
        }
    }

    /// Reads the scripts anew, with an editor's texts in the place of the disk's. What is known of the files that have not
    /// changed is kept.
    pub fn read(&mut self, scripts: &Scripts, unsaved: &[(&Path, &str)]) {
        self.sources.read(scripts, unsaved, &self.engine.names);
        self.is_stale = true;
        self.refresh();
    }

    /// Takes a file's new text, if the file is one of the project's. It shows after [`Self::refresh`].
    pub fn edit(&mut self, path: &Path, text: &str) {
        if self.file_at(path).is_some() {
            self.sources.put(path, text);
            self.is_stale = true;
        }
    }

    /// Brings the graph up to date, and forgets the verdicts that the edits may have changed.
    pub fn refresh(&mut self) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        let mut graph = ModuleGraph::with_cache(self.interfaces.clone());
        graph.scrutiny = Scrutiny::Thorough;
        self.sources.add_to(&mut graph);
        graph.read_interfaces(Some(&self.engine.names));

        let impact = Impact::between(&self.graph, &graph);
        let mut old_verdicts = std::mem::take(&mut self.verdicts);
        for (file, source) in graph.sources.iter().enumerate() {
            let old = self.graph.index_at(&source.path).and_then(|old| old_verdicts[old].take());
            let mentions = |word: &str| self.sources.mentions(source, word);
            self.verdicts.push(old.filter(|verdict| !impact.reaches(file, verdict.is_clean(), mentions)));
        }
        self.graph = graph;
    }

    pub fn files(&self) -> std::ops::Range<FileId> {
        0..self.graph.sources.len()
    }

    pub fn file_at(&self, path: &Path) -> Option<FileId> {
        self.graph.index_at(&path.to_string_lossy())
    }

    pub fn source(&self, file: FileId) -> &Source {
        &self.graph.sources[file]
    }

    pub fn path(&self, file: FileId) -> PathBuf {
        PathBuf::from(&self.source(file).path)
    }

    /// Whether the word is anywhere in the file, in any case. It saves parsing the files that cannot use a name.
    pub fn mentions(&self, file: FileId, word: &str) -> bool {
        self.sources.mentions(self.source(file), word)
    }

    /// The files that may use a name.
    pub fn files_with(&self, word: &str) -> Vec<FileId> {
        self.files().filter(|&file| self.mentions(file, word)).collect()
    }

    /// The different words of a file, in lower case.
    pub fn words(&self, file: FileId) -> impl Iterator<Item = &str> {
        self.sources.words(self.source(file)).iter().map(String::as_str)
    }

    /// The graph as it would be if some files had other texts, with the same imports.
    pub fn graph_with(&self, texts: Vec<(FileId, String)>) -> ModuleGraph {
        let mut graph = self.graph.clone();
        for (file, text) in texts {
            let content = plait::runtime::Content::Text(text);
            graph.sources[file] = Arc::new(Source { content, ..self.source(file).clone() });
        }
        graph.read_interfaces(Some(&self.engine.names));
        graph
    }
}
