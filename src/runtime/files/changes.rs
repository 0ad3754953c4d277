//! Works out what has changed since the files were last loaded.

use super::Files;
use super::folder::Place;
use super::rules::Role;
use super::source::Source;
use super::watcher::Edits;
use crate::runtime::base::{Error, LanguageId, SourceId};
use foldhash::HashSet;
use std::sync::Arc;

/// One language's files to load and files to forget. A source that comes again with the same id is a reload.
#[derive(Clone, Default)]
pub struct Change {
    pub sources: Vec<Arc<Source>>,
    pub removed: Vec<SourceId>,
}

/// Whether a file that did not compile, and has not changed since, is offered again. One whose unit has changed in
/// another file always is.
#[derive(Clone, Copy, PartialEq)]
pub enum Retry {
    Yes,
    No,
}

impl Files {
    /// Reads the known files again, and those that are new. The errors are for files that cannot be read.
    pub fn read_everything(&self) -> Vec<Error> {
        let mut errors = Vec::new();
        let mut listed = Vec::new();
        for folder in self.folders().iter().filter(|folder| folder.is_whole) {
            // A folder that is gone has no new files, and its old ones are found missing one by one.
            let Ok(listing) = self.list(folder) else { continue };
            listed.extend(listing.scripts);
            errors.extend(listing.errors);
        }

        let listed_ids: HashSet<_> = listed.iter().filter_map(|place| self.table.id_at(place)).collect();
        for id in self.table.ids() {
            errors.extend(self.read_again(id, listed_ids.contains(&id)));
        }
        errors.extend(listed.iter().filter_map(|place| self.read_if_new(place)));
        errors
    }

    /// The same for the files that the watcher has named. Its cost does not depend on how many others there are.
    pub fn read_edits(&self, edits: Edits) -> Vec<Error> {
        if edits.include_rules() {
            return self.read_everything();
        }
        let mut errors = Vec::new();
        for (location, listed) in edits.files {
            match (self.table.id_by_location(&location), listed) {
                (Some(id), listed) => errors.extend(self.read_again(id, listed.is_some())),
                (None, Some(place)) => errors.extend(self.read_if_new(&place)),
                (None, None) => {}
            }
        }
        errors
    }

    /// What each language has to load and to forget, by what has been read.
    pub fn take_changes(&self, retry: Retry) -> Vec<(LanguageId, Change)> {
        let mut changes = Vec::new();
        for (language, info) in self.types.languages() {
            if let Some(change) = self.table.take_change(language, info.packaging, retry) {
                changes.push((language, change));
            }
        }
        changes
    }

    /// `is_listed` says that its folder has just given it as a script, and so does not ignore it.
    fn read_again(&self, id: SourceId, is_listed: bool) -> Option<Error> {
        let place = self.table.place(id).filter(|_| !self.table.is_unloaded(id))?;
        if !is_listed && !self.table.is_named(id) && self.role_of(&place) == Role::Ignored {
            self.table.set_missing(id);
            return None;
        }
        let error = self.read_into_table(&place, false).err()?;
        if self.system.exists(&place.location()) {
            return Some(error);
        }
        self.table.set_missing(id);
        None
    }

    fn read_if_new(&self, place: &Place) -> Option<Error> {
        if self.table.id_at(place).is_some() {
            return None;
        }
        let error = self.read_into_table(place, false).err()?;
        self.system.exists(&place.location()).then_some(error)
    }
}
