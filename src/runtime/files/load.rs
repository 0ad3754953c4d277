//! Loading and unloading at the engine's word.

use super::{Candidate, Key};
use crate::runtime::scripts::Presence;
use crate::runtime::{
    Change, Error, LanguageId, NO_SLOT, Result, Runtime, ScriptId, Source, SourceId, TaskId,
};
use std::path::Path;
use std::sync::Arc;

pub(super) enum Deferred {
    Load(Vec<SourceId>),
    Reload,
    Unload(ScriptId),
}

impl Runtime {
    /// Loads a file, or every script below a folder. A bad file does not keep the others out.
    pub fn load(&self, path: &Path) -> Result<()> {
        let (ids, mut errors) = self.read_all(&[path], false);
        errors.extend(self.take_in(&ids).err());
        Error::collect(errors)
    }

    /// Reads paths without loading them; `take_in` or a reload does. See `Source::is_entry`.
    pub fn read_all(&self, paths: &[&Path], as_entries: bool) -> (Vec<SourceId>, Vec<Error>) {
        let (mut ids, mut errors) = (Vec::new(), Vec::new());
        for path in paths {
            let candidates = self.candidates(path).map_err(|error| errors.push(error)).unwrap_or_default();
            let read = candidates.into_iter().map(|candidate| self.read_and_track(candidate, as_entries));
            ids.extend(read.filter_map(|id| id.map_err(|error| errors.push(error)).ok()));
        }
        let mut seen = foldhash::HashSet::default();
        ids.retain(|id| seen.insert(*id));
        (ids, errors)
    }

    fn candidates(&self, path: &Path) -> Result<Vec<Candidate>> {
        let folder = self.folder_for(path)?;
        let files = if folder.whole {
            self.list_scripts(&folder)?
        } else {
            vec![path.file_name().unwrap_or_default().into()]
        };
        let candidates = files.iter().map(|file| folder.candidate(file)).collect();
        if !self
            .files
            .folders
            .borrow()
            .iter()
            .any(|known| known.key == folder.key && known.whole >= folder.whole)
        {
            self.watch_folder(&folder);
            self.files.folders.borrow_mut().push(folder);
        }
        Ok(candidates)
    }

    /// Loads a file from memory. The same name again is a reload.
    pub fn load_source(&self, file_name: &str, bytes: &[u8], is_entry: bool) -> Result<SourceId> {
        let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
        let name = stem.replace('\\', "/").trim_start_matches("./").to_owned();
        let candidate = Candidate { key: Key::Memory(file_name.into()), path: file_name.into(), name };
        let id = self.track(candidate, bytes.to_vec(), is_entry)?;
        self.take_in(&[id]).map(|()| id)
    }

    /// Loads files that have been read.
    pub fn take_in(&self, ids: &[SourceId]) -> Result<()> {
        let mut errors = Vec::new();
        for id in ids {
            self.edit_file(*id, |file| file.unloaded = false);
        }
        let loaded: foldhash::HashSet<_> = ids.iter().collect();
        for script in &mut self.scripts.borrow_mut().all {
            if script.presence == Presence::Unloaded && loaded.contains(&script.source) {
                script.presence = Presence::Loaded;
            }
        }
        for language in LanguageId::ALL {
            let due = |id: &&SourceId| {
                self.edit_file(**id, |file| file.source.language == language && !file.is_current())
            };
            let due: Vec<_> = ids.iter().filter(due).copied().collect();
            if !due.is_empty() {
                errors.extend(self.take_in_language(language, due).err());
            }
        }
        Error::collect(errors)
    }

    fn take_in_language(&self, id: LanguageId, ids: Vec<SourceId>) -> Result<()> {
        // A language that is missing costs only its own files, and only this once.
        let language = self.start(id).inspect_err(|_| {
            ids.iter().for_each(|id| self.edit_file(*id, |file| file.unloaded = true));
        })?;
        let all_new = ids.iter().all(|id| self.replaces_no_code(*id));
        let undeclared = self.undeclared[id as usize].get();
        // A unit is swapped whole, which moves instances that a frame may be looping over.
        let unit_in_use =
            self.provider(id).one_unit && !self.attached_where(|info| info.language == id).is_empty();
        if self.is_busy() && (!all_new || undeclared || unit_in_use || !language.can_load_now()) {
            self.files.deferred.borrow_mut().push(Deferred::Load(ids));
            return Ok(());
        }
        let change = Change { sources: ids.iter().map(|id| self.source(*id)).collect(), removed: Vec::new() };
        self.compile_and_apply(id, &change)
    }

    /// A file that was removed may have left instances behind, and a function of one may be running.
    fn replaces_no_code(&self, id: SourceId) -> bool {
        let source = self.source(id);
        let namesakes = self.absent_namesakes(source.language, &source.name);
        self.edit_file(id, |file| file.applied.is_none())
            && !namesakes.into_iter().any(|script| self.has_instances(script))
    }

    /// Detaches the script's instances, stops its tasks and forgets it.
    pub fn unload(&self, id: ScriptId) -> Result<()> {
        if self.is_busy() {
            self.files.deferred.borrow_mut().push(Deferred::Unload(id));
            return Ok(());
        }
        self.instances_of_script(id).into_iter().for_each(|slot| self.detach(slot));
        self.scripts.borrow_mut()[id].presence = Presence::Unloaded;
        self.instances_of_script(id).into_iter().for_each(|slot| self.detach(slot));
        self.stop_tasks_where(|task| task.script == Some(id));
        self.forget_resolved_functions();
        self.sweep();
        let (language, source) = {
            let script = &self.scripts.borrow()[id];
            (script.language, script.source)
        };
        // The rest of a unit may still need the code, so that stays.
        if self.provider(language).one_unit {
            return Ok(());
        }
        self.edit_file(source, |file| file.unloaded = true);
        let removed =
            self.compile_and_apply(language, &Change { sources: Vec::new(), removed: vec![source] });
        self.scripts.borrow_mut()[id].presence = Presence::Retired;
        removed
    }

    pub(crate) fn run_deferred_loads(&self) {
        if self.files.deferred.borrow().is_empty() || self.wake().is_err() {
            return;
        }
        for deferred in self.files.deferred.take() {
            let done = match deferred {
                Deferred::Load(ids) => self.take_in(&ids),
                Deferred::Reload => self.reload(),
                Deferred::Unload(script) if self.scripts.borrow()[script].presence == Presence::Loaded => {
                    self.unload(script)
                }
                Deferred::Unload(_) => Ok(()),
            };
            if let Err(error) = done {
                self.report(&error);
            }
        }
    }

    /// Every compile error of these files, running none of them.
    pub fn check(&self, ids: &[SourceId]) -> Vec<Error> {
        let check = |(id, sources): (LanguageId, Vec<_>)| {
            let errors = self
                .start(id)
                .and_then(|language| self.callback(NO_SLOT, || Ok(language.check(self, &sources))));
            errors.unwrap_or_else(|error| vec![error])
        };
        self.by_language(ids).flat_map(check).collect()
    }

    /// Starts the entry points of files that were loaded as entries.
    pub fn start_entries(&self, ids: &[SourceId]) -> Result<Vec<TaskId>> {
        let mut started = Vec::new();
        for (id, sources) in self.by_language(ids) {
            let tasks = self.callback(NO_SLOT, || self.language(id).entry_tasks(self, &sources))?;
            started.extend(tasks.into_iter().map(|task| self.schedule(id, task, None)));
        }
        Ok(started)
    }

    fn by_language(&self, ids: &[SourceId]) -> impl Iterator<Item = (LanguageId, Vec<Arc<Source>>)> {
        let of = move |language| {
            ids.iter().map(|id| self.source(*id)).filter(|source| source.language == language).collect()
        };
        LanguageId::ALL
            .into_iter()
            .map(move |language| (language, of(language)))
            .filter(|(_, sources): &(_, Vec<_>)| !sources.is_empty())
    }
}
