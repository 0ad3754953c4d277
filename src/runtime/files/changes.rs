//! Works out what has changed since the files were last loaded.

use super::Files;
use super::source::Source;
use super::table::{FileKey, FileName};
use crate::runtime::base::{Error, LanguageId, SourceId};
use std::path::Path;
use std::sync::Arc;

/// One language's files to load and files to forget. A source that comes again with the same id is a reload.
#[derive(Clone, Default)]
pub struct Change {
    pub sources: Vec<Arc<Source>>,
    pub removed: Vec<SourceId>,
}

/// Whether a file that was rejected, and has not changed since, is offered again. One whose unit has changed in
/// another file always is.
#[derive(Clone, Copy, PartialEq)]
pub enum Retry {
    Yes,
    No,
}

#[derive(Default)]
pub struct Scan {
    pub changes: Vec<(LanguageId, Change)>,
    /// For the files that are there but cannot be read.
    pub errors: Vec<Error>,
}

impl Files {
    /// Reads again the known files for which `may_have_changed` holds, and looks for new ones.
    pub fn scan(&self, may_have_changed: impl Fn(&Path) -> bool, retry: Retry) -> Scan {
        let mut scan = Scan::default();
        let mut gone = Vec::new();
        for name in self.table.loaded_names().into_iter().chain(self.new_files()) {
            let FileKey::Location(location) = &name.key else { continue };
            let known = self.table.id_of(&name.key);
            if known.is_some() && !may_have_changed(location) {
                continue;
            }
            let Err(error) = self.read_into_table(name.clone(), false) else { continue };
            if self.system.exists(location) {
                scan.errors.push(error);
            } else {
                gone.extend(known);
            }
        }

        for (language, info) in self.types.languages() {
            if let Some(change) = self.table.take_change(language, info.packaging, &gone, retry) {
                scan.changes.push((language, change));
            }
        }
        scan
    }

    fn new_files(&self) -> Vec<FileName> {
        let mut names = Vec::new();
        for folder in self.folders().iter().filter(|folder| folder.is_whole) {
            // A folder that is gone has no new files, and its old ones are found missing one by one.
            names.extend(self.scripts_below(folder).unwrap_or_default());
        }
        names.retain(|name| self.table.id_of(&name.key).is_none());
        names
    }
}
