//! What the engine and the `plait` command can do with files and scripts.

use super::{Runtime, languages, load};
use crate::runtime::base::{Error, LanguageId, Result, ScriptId, SourceId, TaskId};
use crate::runtime::files::{Files, ReadFiles, Source};
use crate::runtime::kernel::{ScriptInfo, fields, scripts, tasks};
use crate::runtime::language::Schema;
use crate::runtime::registry::Statistics;
use std::path::Path;
use std::sync::Arc;

impl Runtime {
    /// Loads a file, or every script below a folder. A bad file does not keep the others out.
    pub fn load(&self, path: &Path) -> Result<()> {
        let ReadFiles { ids, mut errors } = self.read_paths(&[path], false);
        if let Err(error) = self.load_files(&ids) {
            errors.push(error);
        }
        Error::collect(errors)
    }

    /// Loads a file from memory. The same name again is a reload. See `Source::is_entry`.
    pub fn load_source(&self, file_name: &str, bytes: &[u8], is_entry: bool) -> Result<SourceId> {
        let id = self.kernel.files.add_from_memory(file_name, bytes, is_entry)?;
        self.load_files(&[id])?;
        Ok(id)
    }

    /// Loads every file whose content has changed, and those that have come to a loaded folder. Forgets those that
    /// are gone.
    pub fn reload(&self) -> Result<()> {
        load::reload(self)
    }

    /// Detaches the script's instances, stops its tasks and forgets it.
    pub fn unload(&self, script: ScriptId) -> Result<()> {
        load::unload(self, script)
    }

    /// The first half of [`Self::load`], for a tool that does something in between.
    pub fn read_paths(&self, paths: &[&Path], as_entries: bool) -> ReadFiles {
        self.kernel.files.read_paths(paths, as_entries)
    }

    /// The second half.
    pub fn load_files(&self, files: &[SourceId]) -> Result<()> {
        load::load_files(self, files)
    }

    /// For a tool that reads files itself, or quotes them.
    pub fn files(&self) -> &Files {
        &self.kernel.files
    }

    /// Every compile error of files that have been read. None of them is run. A warning is added to the list, or logged.
    pub fn check(&self, files: &[SourceId], warnings: &mut Vec<Error>) -> Vec<Error> {
        let mut errors = Vec::new();
        for (id, sources) in self.group_by_language(files) {
            let checked = languages::start(self, id)
                .and_then(|language| self.kernel.callback(None, || Ok(language.check(&sources, warnings))));
            match checked {
                Ok(found) => errors.extend(found),
                Err(error) => errors.push(error),
            }
        }
        errors
    }

    /// Starts the entry points of files that were loaded as entries.
    pub fn start_entries(&self, files: &[SourceId]) -> Result<Vec<TaskId>> {
        let kernel = &*self.kernel;
        let mut started = Vec::new();
        for (id, sources) in self.group_by_language(files) {
            for task in kernel.callback(None, || kernel.languages.get(id).entry_tasks(&sources))? {
                started.push(tasks::schedule(kernel, id, task, None));
            }
        }
        Ok(started)
    }

    /// The loaded script with this name, or this last part of a name, or either with its file's extension.
    pub fn find_script(&self, name: &str) -> Result<ScriptId> {
        scripts::find(&self.kernel, name)
    }

    pub fn script(&self, id: ScriptId) -> ScriptInfo {
        scripts::describe(&self.kernel, id)
    }

    /// The loaded scripts, in the order in which they were first defined.
    pub fn scripts(&self) -> Vec<ScriptInfo> {
        self.kernel.scripts.loaded().into_iter().map(|id| self.script(id)).collect()
    }

    /// The same for one file.
    pub fn scripts_in(&self, file: SourceId) -> Vec<ScriptInfo> {
        self.kernel.scripts.loaded_from(file).into_iter().map(|id| self.script(id)).collect()
    }

    /// See `Language::is_imported`.
    pub fn is_imported(&self, script: &ScriptInfo) -> bool {
        self.kernel.languages.get(script.language).is_imported(script.id)
    }

    /// A script's public fields. The code that gives their defaults may run.
    pub fn fields(&self, script: ScriptId) -> Result<Schema> {
        fields::list(&self.kernel, script)
    }

    /// Lower is earlier. It takes the place of the script's own order, from the next frame or phase on.
    pub fn set_order(&self, script: ScriptId, order: i32) {
        self.kernel.world.instances.set_engines_order(script, order);
    }

    pub fn statistics(&self, script: ScriptId) -> Statistics {
        self.kernel.statistics.of(script)
    }

    /// The bytes in use on a language's heap.
    pub fn memory_used(&self, language: LanguageId) -> usize {
        self.kernel.languages.memory_used(language)
    }

    fn group_by_language(&self, files: &[SourceId]) -> Vec<(LanguageId, Vec<Arc<Source>>)> {
        let mut groups = Vec::new();
        for (language, _) in self.kernel.files.types.languages() {
            let all = files.iter().map(|file| self.kernel.files.table.source(*file));
            let sources: Vec<_> = all.filter(|source| source.language == language).collect();
            if !sources.is_empty() {
                groups.push((language, sources));
            }
        }
        groups
    }
}
