//! The files that have changed, which are held back until the editor has finished saving.

use crate::runtime::files::folder::Place;
use crate::runtime::files::rules::is_rule_file;
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How long files must be left alone before they are read, since an editor saves in several steps.
pub(super) const QUIET_TIME: Duration = Duration::from_millis(80);
/// The longer wait for a file that is empty, missing or still open for writing, and so probably half saved.
const LONGEST_WAIT: Duration = Duration::from_millis(1000);

/// Files that are ready to be read.
#[derive(Default)]
pub struct Edits {
    /// By location. One that is among a loaded folder's scripts has its place there.
    pub(in crate::runtime::files) files: BTreeMap<PathBuf, Option<Place>>,
}

impl Edits {
    /// Whether any file may now be loaded, or ignored, that was not before.
    pub(in crate::runtime::files) fn include_rules(&self) -> bool {
        self.files.keys().any(|location| is_rule_file(location))
    }
}

/// Files that may still be being saved.
#[derive(Default)]
pub(super) struct UnfinishedEdits {
    files: HashMap<PathBuf, UnfinishedEdit>,
    /// The files that have been written and not yet closed, where the system tells.
    pub open: HashSet<PathBuf>,
}

struct UnfinishedEdit {
    changed_at: Instant,
    is_empty_or_missing: bool,
}

impl UnfinishedEdits {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn record(&mut self, location: &Path, is_empty_or_missing: bool) {
        self.files
            .insert(location.to_owned(), UnfinishedEdit { changed_at: Instant::now(), is_empty_or_missing });
    }

    /// Takes all of them once all are finished. A file that never stops changing holds the others up only so long.
    /// Nothing is known of what has happened since `surveyed_at`.
    pub fn take_finished(&mut self, surveyed_at: Instant) -> Vec<PathBuf> {
        let quiet_for = |edit: &UnfinishedEdit| surveyed_at.saturating_duration_since(edit.changed_at);
        let are_all_finished = self.files.iter().all(|(location, edit)| {
            quiet_for(edit) >= QUIET_TIME && !edit.is_empty_or_missing && !self.open.contains(location)
        });
        let finished = self.files.extract_if(|_, edit| are_all_finished || quiet_for(edit) >= LONGEST_WAIT);
        let locations: Vec<_> = finished.map(|(location, _)| location).collect();
        for location in &locations {
            self.open.remove(location);
        }
        locations
    }
}
