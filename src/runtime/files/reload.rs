//! Finding what has changed, and swapping new code in under live instances.

use super::load::Deferred;
use super::{Candidate, Key};
use crate::runtime::{Change, Error, LanguageId, NO_SLOT, Prepared, Result, Runtime, SourceId};
use std::path::Path;

impl Runtime {
    /// Takes in every file whose content has changed, and new and deleted files of loaded folders.
    pub fn reload(&self) -> Result<()> {
        if self.is_busy() {
            self.files.deferred.borrow_mut().push(Deferred::Reload);
            return Ok(());
        }
        let (changes, mut errors) = self.scan(|_| true, true);
        for (language, change) in changes {
            errors.extend(self.compile_and_apply(language, &change).err());
        }
        Error::collect(errors)
    }

    /// Reads the known files that pass `suspect`, and looks for new ones. A file that was refused and has not
    /// changed since is offered again only if `retry` is set, or if the rest of its unit has changed.
    pub(super) fn scan(
        &self,
        suspect: impl Fn(&Path) -> bool,
        retry: bool,
    ) -> (Vec<(LanguageId, Change)>, Vec<Error>) {
        let mut errors = Vec::new();
        let mut gone = Vec::new();
        for candidate in self.known_files().into_iter().chain(self.new_files()) {
            let Key::File(location) = &candidate.key else { continue };
            let known = self.files.by_key.borrow().get(&candidate.key).copied();
            if (known.is_none() || suspect(location))
                && let Err(error) = self.read_and_track(candidate.clone(), false)
            {
                if self.exists(location) { errors.push(error) } else { gone.extend(known) }
            }
        }
        let changes = LanguageId::ALL.into_iter().filter_map(|language| {
            let change = self.change_for(language, &gone, retry)?;
            let started = self.start(language).map_err(|error| {
                change
                    .sources
                    .iter()
                    .for_each(|source| self.edit_file(source.id, |file| file.unloaded = true));
                errors.push(error);
            });
            started.ok().map(|_| (language, change))
        });
        (changes.collect(), errors)
    }

    fn known_files(&self) -> Vec<Candidate> {
        let tracked = self.files.tracked.borrow();
        let loaded = tracked.iter().filter(|file| !file.unloaded);
        loaded
            .map(|file| Candidate {
                key: file.key.clone(),
                path: file.source.path.clone(),
                name: file.source.name.clone(),
            })
            .collect()
    }

    fn new_files(&self) -> Vec<Candidate> {
        let folders = self.files.folders.borrow().clone();
        // A folder that is gone has no new files; its old ones are found missing one by one.
        let listed = folders.iter().filter(|folder| folder.whole).flat_map(|folder| {
            self.list_scripts(folder).unwrap_or_default().into_iter().map(|file| folder.candidate(&file))
        });
        listed.filter(|candidate| !self.files.by_key.borrow().contains_key(&candidate.key)).collect()
    }

    fn change_for(&self, language: LanguageId, gone: &[SourceId], retry: bool) -> Option<Change> {
        let (mut change, mut news) = (Change::default(), retry);
        let one_unit = self.provider(language).one_unit;
        for file in self.files.tracked.borrow_mut().iter_mut().filter(|file| file.source.language == language)
        {
            if gone.contains(&file.source.id) {
                news |= !std::mem::replace(&mut file.missing, true);
            } else if file.unloaded {
                continue;
            }
            // Text that came from memory and was refused cannot be put right by editing a file.
            let hopeless = file.rejected && matches!(file.key, Key::Memory(_));
            if file.missing {
                change.removed.extend(file.applied.is_some().then_some(file.source.id));
            } else if !file.is_current() && !hopeless && (!file.rejected || retry || one_unit) {
                news |= !file.rejected;
                change.sources.push(file.source.clone());
            }
        }
        (news && !(change.sources.is_empty() && change.removed.is_empty())).then_some(change)
    }

    pub(super) fn compile_and_apply(&self, id: LanguageId, change: &Change) -> Result<()> {
        let job = self.language(id).prepare(self, change);
        self.apply(id, change, self.in_engine(job))
    }

    pub(super) fn apply(&self, id: LanguageId, change: &Change, prepared: Prepared) -> Result<()> {
        self.swap(id, || {
            let rejections = self.language(id).apply(self, change, prepared);
            let accepted =
                |source| !rejections.iter().any(|rejection| rejection.source.is_none_or(|id| id == source));
            for source in &change.sources {
                self.edit_file(source.id, |file| match accepted(source.id) {
                    true => (file.applied, file.rejected) = (Some(source.clone()), false),
                    false => file.rejected = std::sync::Arc::ptr_eq(source, &file.source),
                });
            }
            for source in change.sources.iter().filter(|source| accepted(source.id)) {
                for script in self.scripts_barred_in(&source.path) {
                    self.touch_script(script);
                }
            }
            for source in change.removed.iter().copied().filter(|source| accepted(*source)) {
                self.edit_file(source, |file| file.applied = None);
                if !self.provider(id).one_unit {
                    self.scripts_in(source)
                        .into_iter()
                        .for_each(|script| self.retire_script(script, "its file is gone"));
                }
            }
            Error::collect(rejections.into_iter().map(|rejection| rejection.error))
        })
    }

    /// Lets a language replace its code, then deals with the instances of the scripts that it touched.
    pub(crate) fn swap(&self, id: LanguageId, replace: impl FnOnce() -> Result<()>) -> Result<()> {
        if !self.is_busy() {
            self.sweep();
        }
        self.files.swaps[id as usize].set(self.files.swaps[id as usize].get() + 1);
        let outcome = self.callback(NO_SLOT, replace);
        self.forget_resolved_functions();
        self.refresh_touched_scripts();
        outcome
    }

    fn refresh_touched_scripts(&self) {
        // The last word on each script counts.
        let touched: foldhash::HashMap<_, _> =
            std::mem::take(&mut self.scripts.borrow_mut().touched).into_iter().collect();
        if touched.is_empty() {
            return;
        }
        let slots = self.attached_where(|info| touched.contains_key(&info.script));
        let (stopped, renewed): (Vec<_>, Vec<_>) =
            slots.iter().partition(|slot| touched[&self.instance(**slot).script].is_some());
        stopped.into_iter().for_each(|slot| self.set_disabled(slot, true));
        renewed.into_iter().for_each(|slot| self.revive(slot));
        let mut retired: Vec<_> =
            touched.into_iter().filter_map(|(id, reason)| Some((id, reason?))).collect();
        retired.sort_by_key(|(id, _)| id.0);
        for (id, reason) in retired {
            let script = self.script(id);
            let message = format!(
                "the script '{}' has stopped, as {reason}; its instances keep their fields until it is back",
                script.name
            );
            let mut error = Error::not_found(message).at(script.file, 0, 0);
            error.script = script.name.to_string();
            self.report(&error);
        }
    }
}
