//! Lists the files that matter to the server, and notices when they change, whether or not the editor tells of that.

use super::Event;
use super::documents::is_script;
use crate::settings::PROJECT_FILE;
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant, SystemTime};
use walkdir::{DirEntry, WalkDir};

const DECLARATIONS_EXTENSION: &str = "api";
pub const IGNORE_FILE: &str = ".plaitignore";

/// What an editor that can watch files is asked to watch. It tells sooner, in a large workspace.
pub const WATCHED_FILES: [&str; 3] = ["**/*.{snk,sasm,xss,xasm,sbc,api}", "**/plait.json", "**/.plaitignore"];

const SHORTEST_PAUSE: Duration = Duration::from_millis(300);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// Between those, a pause is this many times as long as a look at the disk, so that a large workspace costs little too.
const PAUSE_PER_LOOK: u32 = 100;

/// It is `None` for a file that is not there.
type Stamp = Option<(SystemTime, u64)>;

#[derive(Clone, Default, PartialEq)]
pub struct Survey {
    /// The files that matter below each folder.
    folders: BTreeMap<PathBuf, BTreeMap<PathBuf, Stamp>>,
    /// Those that are watched one by one.
    others: BTreeMap<PathBuf, Stamp>,
}

impl Survey {
    pub fn add_folder(&mut self, folder: &Path) {
        if !self.folders.keys().any(|known| folder.starts_with(known)) {
            self.folders.insert(folder.to_owned(), list(folder));
        }
    }

    /// Gives whether it is there. For a folder, this notices only that entries come and go.
    pub fn add_file(&mut self, path: &Path) -> bool {
        self.others.entry(path.to_owned()).or_insert_with(|| stamp_of(path)).is_some()
    }

    /// Those below the folders.
    pub fn files(&self) -> BTreeSet<&Path> {
        self.folders.values().flat_map(BTreeMap::keys).map(PathBuf::as_path).collect()
    }

    fn is_out_of_date(&self) -> bool {
        self.others.iter().any(|(path, stamp)| stamp_of(path) != *stamp)
            || self.folders.iter().any(|(folder, files)| list(folder) != *files)
    }
}

fn list(folder: &Path) -> BTreeMap<PathBuf, Stamp> {
    let is_entered = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || name == IGNORE_FILE || !(name.starts_with('.') || name == "node_modules")
    };
    let matters = |entry: &DirEntry| {
        let (path, name) = (entry.path(), entry.file_name());
        let is_wanted =
            is_script(path) || has_declarations(path) || name == PROJECT_FILE || name == IGNORE_FILE;
        is_wanted && entry.file_type().is_file()
    };
    let entries = WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_entered).flatten();
    entries.filter(matters).map(|entry| (entry.path().to_owned(), stamp_of(entry.path()))).collect()
}

/// Whether it is named as a declaration file is.
pub fn has_declarations(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(DECLARATIONS_EXTENSION))
}

fn stamp_of(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// Compares the disk with the latest survey, on a thread of its own.
pub struct Watcher(Arc<Mutex<Option<Arc<Survey>>>>);

impl Watcher {
    pub fn start(events: Sender<Event>) -> Self {
        let latest = Arc::new(Mutex::new(None::<Arc<Survey>>));
        let watched = latest.clone();
        std::thread::spawn(move || {
            loop {
                let start = Instant::now();
                let survey = watched.lock().clone();
                if survey.is_some_and(|survey| survey.is_out_of_date())
                    && events.send(Event::DiskChanged).is_err()
                {
                    return;
                }
                std::thread::sleep((start.elapsed() * PAUSE_PER_LOOK).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
            }
        });
        Self(latest)
    }

    pub fn watch(&self, survey: Survey) {
        *self.0.lock() = Some(Arc::new(survey));
    }
}
