//! Which versions have been accepted or rejected, and so which are due to be offered to their language.

use super::{FileTable, TrackedFile};
use crate::runtime::base::{Error, LanguageId, Packaging, SourceId};
use crate::runtime::files::changes::{Change, Retry};
use crate::runtime::files::source::Source;
use std::sync::Arc;

/// How far a file had got when it was refused.
#[derive(Clone)]
pub enum Rejection {
    /// None of it ran, so it can be tried again without harm.
    BeforeRunning,
    /// Its code may have had effects, which another try would repeat. One file of each unit gets the error.
    WhileRunning(Option<Error>),
}

impl FileTable {
    /// This version is in use from now on.
    pub fn accept(&self, source: &Arc<Source>) {
        let file = &mut self.files.borrow_mut()[source.id.index()];
        file.running = Some(source.clone());
        if Arc::ptr_eq(source, &file.latest) {
            self.record_verdict(file, None);
        }
    }

    /// This version was refused. The file may have been read again while it compiled.
    pub fn reject(&self, source: &Arc<Source>, rejection: Rejection) {
        let file = &mut self.files.borrow_mut()[source.id.index()];
        if Arc::ptr_eq(source, &file.latest) {
            self.record_verdict(file, Some(rejection));
        }
    }

    /// No version is in use any more.
    pub fn accept_removal(&self, id: SourceId) {
        let file = &mut self.files.borrow_mut()[id.index()];
        file.running = None;
        self.record_verdict(file, None);
    }

    /// The rest of its unit cannot do without it.
    pub fn reject_removal(&self, id: SourceId, rejection: Rejection) {
        self.record_verdict(&mut self.files.borrow_mut()[id.index()], Some(rejection));
    }

    /// The files that failed as a load ran them and have not changed since, with their errors.
    pub fn failures(&self) -> Vec<(SourceId, Error)> {
        self.held_back.borrow().iter().filter_map(|(id, error)| Some((*id, error.clone()?))).collect()
    }

    /// What made a file fail may have been mended, so the next scan offers it as if it had changed.
    pub fn try_again(&self, id: SourceId) {
        self.note_change(&mut self.files.borrow_mut()[id.index()]);
    }

    /// A script is about to run this file itself, so it counts as loaded. If that fails, the error is the script's,
    /// and no scan runs this version.
    pub(in crate::runtime::files) fn hand_to_script(&self, id: SourceId) -> Arc<Source> {
        let file = &mut self.files.borrow_mut()[id.index()];
        file.is_unloaded = false;
        if !file.is_up_to_date() && !file.is_rejected {
            self.record_verdict(file, Some(Rejection::WhileRunning(None)));
        }
        file.latest.clone()
    }

    /// What a language has to load and to forget. That is nothing if it has been offered all of it before, unless
    /// `retry` is set.
    pub(in crate::runtime::files) fn take_change(
        &self,
        language: LanguageId,
        packaging: Packaging,
        retry: Retry,
    ) -> Option<Change> {
        let held_back = self.held_back.borrow();
        let is_one_unit = packaging == Packaging::AllFiles;
        let mut change = Change::default();
        let mut is_anything_new = false;
        let mut is_anything_held_back = false;
        let mut files = self.files.borrow_mut();
        for file in files.iter_mut().filter(|file| file.latest.language == language && !file.is_unloaded) {
            is_anything_new |= std::mem::take(&mut file.has_changed);
            let is_settled = if file.is_missing { file.running.is_none() } else { file.is_up_to_date() };
            if is_settled {
                continue;
            }

            if file.is_rejected {
                // Text that came from memory cannot have been put right by editing a file.
                let can_be_edited = file.place.is_some();
                let is_held_back = held_back.contains_key(&file.latest.id);
                if !can_be_edited || !is_one_unit && (is_held_back || retry == Retry::No) {
                    continue;
                }
                is_anything_held_back |= is_held_back;
            } else {
                is_anything_new = true;
            }
            if file.is_missing {
                change.removed.push(file.latest.id);
            } else {
                change.sources.push(file.latest.clone());
            }
        }
        let is_empty = change.sources.is_empty() && change.removed.is_empty();
        let is_due = is_anything_new || retry == Retry::Yes && !is_anything_held_back;
        (is_due && !is_empty).then_some(change)
    }

    fn record_verdict(&self, file: &mut TrackedFile, rejection: Option<Rejection>) {
        file.has_changed = false;
        file.is_rejected = rejection.is_some();
        let mut held_back = self.held_back.borrow_mut();
        match rejection {
            Some(Rejection::WhileRunning(error)) if file.place.is_some() => {
                held_back.insert(file.latest.id, error)
            }
            _ => held_back.remove(&file.latest.id),
        };
    }
}
