//! Gathers the system's reports of edited files, and holds them back until the editor has finished saving.

use super::Folder;
use super::file_types::{FileTypes, is_ignored};
use crate::platform;
use crate::runtime::base::{Error, Result, Status};
use foldhash::{HashMap, HashSet};
use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long files must be left alone before they are read, since an editor saves in several steps.
const QUIET_TIME: Duration = Duration::from_millis(80);
/// The longer wait for a file that is empty, missing or still open for writing, and so probably half saved.
const LONGEST_WAIT: Duration = Duration::from_millis(1000);

#[derive(Default)]
pub struct FileWatcher {
    /// `None` while watching is off.
    subscription: RefCell<Option<Subscription>>,
    /// About the folders that could not be watched.
    warnings: RefCell<Vec<String>>,
}

struct Subscription {
    system: RecommendedWatcher,
    /// The system's thread adds to these.
    edits: Arc<Mutex<Edits>>,
}

/// The paths that may have changed.
#[derive(Default)]
pub struct Edits {
    /// With the time of the last event for each.
    paths: HashMap<PathBuf, Instant>,
    /// Those that have been written and not yet closed, where the system tells.
    open: HashSet<PathBuf>,
    /// Set if events were lost, or there is some other reason to read every file again.
    includes_everything: bool,
    last_event: Option<Instant>,
}

impl FileWatcher {
    pub fn is_on(&self) -> bool {
        self.subscription.borrow().is_some()
    }

    pub(super) fn start(&self, types: FileTypes) -> Result<()> {
        let edits = Arc::<Mutex<Edits>>::default();
        // Files may have changed since they were loaded.
        edits.lock().include_everything();
        let for_system = edits.clone();
        let system = notify::recommended_watcher(move |event| for_system.lock().record(event, &types))
            .map_err(|cause| Error::new(Status::Io, format!("cannot watch files: {cause}")))?;
        self.subscription.replace(Some(Subscription { system, edits }));
        Ok(())
    }

    pub fn stop(&self) {
        self.subscription.replace(None);
    }

    pub(super) fn watch(&self, folder: &Folder) {
        let Some(subscription) = &mut *self.subscription.borrow_mut() else { return };
        let depth = if folder.is_whole { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        if let Err(cause) = subscription.system.watch(&folder.location, depth) {
            self.warnings.borrow_mut().push(format!("cannot watch '{}': {cause}", folder.path.display()));
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    /// Makes the next edits include every file.
    pub fn rescan_everything(&self) {
        if let Some(subscription) = &*self.subscription.borrow() {
            subscription.edits.lock().include_everything();
        }
    }

    /// The edits that are ready to be read, if any are. It never waits for the system's thread.
    pub fn take_finished_edits(&self) -> Option<Edits> {
        let subscription = self.subscription.borrow();
        let mut edits = subscription.as_ref()?.edits.try_lock()?;
        edits.take_finished()
    }
}

impl Edits {
    /// Whether the file, or a folder that it is in, may have changed.
    pub fn includes(&self, file: &Path) -> bool {
        self.includes_everything || file.ancestors().any(|path| self.paths.contains_key(path))
    }

    fn record(&mut self, event: notify::Result<notify::Event>, types: &FileTypes) {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.include_everything();
            return;
        };
        for path in event.paths.into_iter().filter(|path| may_affect_scripts(path, types)) {
            match event.kind {
                EventKind::Access(AccessKind::Close(AccessMode::Write)) | EventKind::Remove(_) => {
                    self.open.remove(&path);
                }
                EventKind::Access(_) => continue,
                EventKind::Modify(ModifyKind::Data(_)) if platform::REPORTS_CLOSED_FILES => {
                    self.open.insert(path.clone());
                }
                _ => {}
            }
            self.paths.insert(path, Instant::now());
            self.last_event = Some(Instant::now());
        }
    }

    fn include_everything(&mut self) {
        self.includes_everything = true;
        self.last_event = Some(Instant::now());
    }

    fn are_all_finished(&self) -> bool {
        let Some(last_event) = self.last_event else { return false };
        let waited = last_event.elapsed();
        if waited >= LONGEST_WAIT {
            return true;
        }
        waited >= QUIET_TIME && self.open.is_empty() && !self.paths.keys().any(|path| is_half_saved(path))
    }

    /// Takes all of them once all are finished. A file that never stops changing holds the others up only so long.
    fn take_finished(&mut self) -> Option<Self> {
        if self.are_all_finished() {
            return Some(std::mem::take(self));
        }
        let paths: HashMap<_, _> = self.paths.extract_if(|_, last| last.elapsed() >= LONGEST_WAIT).collect();
        if paths.is_empty() {
            return None;
        }
        self.open.retain(|path| !paths.contains_key(path));
        Some(Self { paths, ..Self::default() })
    }
}

fn may_affect_scripts(path: &Path, types: &FileTypes) -> bool {
    if is_ignored(&path.file_name().unwrap_or_default().to_string_lossy()) {
        return false;
    }
    if path.extension().is_none() {
        // It may be a folder that has come or gone.
        return !path.is_file();
    }
    types.of(path).is_some() || path.is_dir()
}

fn is_half_saved(path: &Path) -> bool {
    match path.metadata() {
        Ok(found) => found.is_file() && found.len() == 0,
        Err(_) => true,
    }
}
