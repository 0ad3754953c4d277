//! Compares the disk with what the runtime has last heard of it.

use crate::platform::FileIdentity;
use crate::runtime::files::disk;
use crate::runtime::files::file_types::FileTypes;
use crate::runtime::files::folder::{Folder, Place};
use crate::runtime::files::rules::{Role, Rules};
use foldhash::HashMap;
use std::cell::RefCell;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

/// More than the step of any file system's clock. A second write within one step may leave a file's times as they were.
const COARSEST_CLOCK: Duration = Duration::from_millis(2500);

/// Stands for a file's content.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Fingerprint {
    /// There is no file, or none that can be read.
    #[default]
    Missing,
    Empty,
    Hash(u64),
}

impl Fingerprint {
    pub fn of(bytes: Option<&[u8]>) -> Self {
        match bytes {
            None => Self::Missing,
            Some([]) => Self::Empty,
            Some(bytes) => Self::Hash(foldhash::quality::FixedState::default().hash_one(bytes)),
        }
    }
}

/// What can be learned of a file without reading it. Links are followed.
#[derive(PartialEq)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    identity: FileIdentity,
}

impl Stamp {
    fn of(location: &Path) -> Option<Self> {
        let found = location.metadata().ok().filter(|found| found.is_file())?;
        Some(Self { size: found.len(), modified: found.modified().ok(), identity: FileIdentity::of(&found) })
    }

    fn is_old(&self) -> bool {
        self.modified.and_then(|time| time.elapsed().ok()).is_some_and(|age| age > COARSEST_CLOCK)
    }
}

#[derive(Default)]
struct WatchedFile {
    /// What the runtime has read, or has been told to read. `None` if that is in doubt.
    known: Option<Fingerprint>,
    /// What the last survey found.
    found: Fingerprint,
    /// With the time when it was first seen.
    stamp: Option<(Stamp, Instant)>,
    /// Whether the same stamp is sure to mean the same content.
    can_trust_stamp: bool,
    /// Set if the last survey found it among a folder's scripts.
    listed: Option<Place>,
}

impl WatchedFile {
    /// Returns whether the file has been written since the last look.
    fn look_at(&mut self, location: &Path) -> bool {
        let stamp = Stamp::of(location);
        let is_same_stamp = stamp.as_ref() == self.stamp.as_ref().map(|(old, _)| old);
        if is_same_stamp && self.can_trust_stamp {
            return false;
        }
        if !is_same_stamp {
            self.stamp = stamp.map(|stamp| (stamp, Instant::now()));
        }
        self.can_trust_stamp = self
            .stamp
            .as_ref()
            .is_none_or(|(stamp, since)| stamp.is_old() || since.elapsed() > COARSEST_CLOCK);
        let found = Fingerprint::of(disk::read_if_present(location).as_deref());
        std::mem::replace(&mut self.found, found) != found
    }
}

pub(super) struct Survey {
    types: FileTypes,
    pub folders: Vec<Arc<Folder>>,
    /// By location: the folders' scripts and rules, and whatever else the runtime has read or looked for.
    files: HashMap<PathBuf, WatchedFile>,
}

impl Survey {
    pub fn new(types: FileTypes, folders: Vec<Arc<Folder>>) -> Self {
        Self { types, folders, files: HashMap::default() }
    }

    pub fn note_read(&mut self, location: PathBuf, fingerprint: Fingerprint) {
        let file = self.files.entry(location).or_default();
        file.known = Some(fingerprint);
        if file.found != fingerprint {
            file.found = fingerprint;
            file.can_trust_stamp = false;
        }
    }

    /// Makes the next survey read a file, whatever its stamp.
    pub fn doubt_stamp(&mut self, location: &Path) {
        if let Some(file) = self.files.get_mut(location) {
            file.can_trust_stamp = false;
        }
    }

    /// The runtime is not going to read a file as it was told to.
    pub fn doubt_report(&mut self, location: &Path) {
        if let Some(file) = self.files.get_mut(location) {
            file.known = None;
        }
    }

    /// The files that have changed since the last survey, each with whether it is empty or missing.
    pub fn run(&mut self, should_stop: impl Fn() -> bool) -> Vec<(PathBuf, bool)> {
        for file in self.files.values_mut() {
            file.listed = None;
        }
        for folder in self.folders.clone().iter().filter(|folder| folder.is_whole) {
            self.list(folder);
        }

        let mut changed = Vec::new();
        for (location, file) in self.files.iter_mut().take_while(|_| !should_stop()) {
            if file.look_at(location) {
                changed.push((location.clone(), !matches!(file.found, Fingerprint::Hash(_))));
            }
        }
        changed
    }

    /// Takes it that the runtime will read a file. `None` if that would give it nothing new, and otherwise the file's
    /// place among a folder's scripts.
    pub fn report(&mut self, location: &Path) -> Option<Option<Place>> {
        let file = self.files.get_mut(location)?;
        let is_news = file.known.replace(file.found) != Some(file.found);
        is_news.then(|| file.listed.clone())
    }

    fn list(&mut self, folder: &Arc<Folder>) {
        let rule_files = RefCell::new(Vec::new());
        let read = |location: &Path| {
            disk::read_if_present(location).inspect(|_| rule_files.borrow_mut().push(location.to_owned()))
        };
        let mut rules = Rules::new(folder, &self.types, &read);
        // A folder that is gone has no new files, and its old ones are found missing one by one.
        let mut scripts = disk::list_files(&folder.location, &self.types, &mut rules).unwrap_or_default();
        scripts.retain(|file| self.types.of(file).is_some() && rules.role_of(file) == Role::Script);

        for location in rule_files.take() {
            self.file_at(location);
        }
        for script in scripts {
            let place = folder.place_of(script);
            self.file_at(place.location()).listed.get_or_insert(place);
        }
    }

    fn file_at(&mut self, location: PathBuf) -> &mut WatchedFile {
        let unheard_of = || WatchedFile { known: Some(Fingerprint::Missing), ..WatchedFile::default() };
        self.files.entry(location).or_insert_with(unheard_of)
    }
}
