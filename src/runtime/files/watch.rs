//! Watching: notices saved files, compiles them on another thread, and swaps them in between frames.

use super::Folder;
use super::disk::is_litter;
use crate::runtime::{Change, Error, LanguageId, LogLevel, Prepared, Result, Runtime, Status};
use foldhash::{HashMap, HashSet};
use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind};
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// How long files must be left alone: an editor saves in several steps.
const QUIET: Duration = Duration::from_millis(80);
/// The wait for a file that is empty, missing or still open for writing, and so probably halfway through a save.
const PATIENCE: Duration = Duration::from_millis(1000);

pub(super) struct Watcher {
    events: RecommendedWatcher,
    edits: Arc<Mutex<Edits>>,
    compiles: Vec<Compile>,
}

#[derive(Default)]
struct Edits {
    /// With the time of the last event for each.
    paths: HashMap<PathBuf, Instant>,
    /// Written and not yet closed, where the system tells.
    open: HashSet<PathBuf>,
    /// Events were lost, or a compile went stale, so that every file is suspect.
    everything: bool,
    latest: Option<Instant>,
}

struct Compile {
    language: LanguageId,
    change: Change,
    swaps_before: u64,
    thread: JoinHandle<Prepared>,
}

impl Edits {
    fn note(&mut self, event: notify::Result<notify::Event>, matters: impl Fn(&Path) -> bool) {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            return self.suspect_everything();
        };
        for path in event.paths.into_iter().filter(|path| matters(path)) {
            match event.kind {
                EventKind::Access(AccessKind::Close(AccessMode::Write)) | EventKind::Remove(_) => {
                    self.open.remove(&path)
                }
                EventKind::Access(_) => continue,
                EventKind::Modify(ModifyKind::Data(_)) if crate::platform::REPORTS_CLOSED_FILES => {
                    self.open.insert(path.clone())
                }
                _ => false,
            };
            self.paths.insert(path, Instant::now());
            self.latest = Some(Instant::now());
        }
    }

    fn suspect_everything(&mut self) {
        (self.everything, self.latest) = (true, Some(Instant::now()));
    }

    fn are_settled(&self) -> bool {
        let Some(waited) = self.latest.map(|latest| latest.elapsed()) else { return false };
        let is_unfinished =
            |path: &PathBuf| path.metadata().map_or(true, |found| found.is_file() && found.len() == 0);
        waited >= PATIENCE || waited >= QUIET && self.open.is_empty() && !self.paths.keys().any(is_unfinished)
    }

    /// All of them once they are settled. A file that never stops changing holds the others up only so long.
    fn take_settled(&mut self) -> Option<Self> {
        if self.are_settled() {
            return Some(std::mem::take(self));
        }
        let paths: HashMap<_, _> = self.paths.extract_if(|_, latest| latest.elapsed() >= PATIENCE).collect();
        self.open.retain(|path| !paths.contains_key(path));
        (!paths.is_empty()).then(|| Self { paths, ..Self::default() })
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.compiles.drain(..).for_each(|compile| drop(compile.thread.join()));
    }
}

impl Runtime {
    pub fn is_watching(&self) -> bool {
        self.files.watcher.borrow().is_some()
    }

    pub fn set_watching(&self, on: bool) -> Result<()> {
        if !on || self.files.watcher.borrow().is_some() {
            self.files.watcher.borrow_mut().take_if(|_| !on);
            return Ok(());
        }
        let edits = Arc::<Mutex<Edits>>::default();
        // Files may have changed since they were loaded.
        edits.lock().suspect_everything();
        let (theirs, providers) = (edits.clone(), self.providers);
        let matters = move |path: &Path| {
            let is_script = |extension: &str| {
                let mut known =
                    providers.iter().flat_map(|p| p.text_extensions.iter().chain(p.binary_extensions));
                known.any(|known| known.eq_ignore_ascii_case(extension))
            };
            // With no extension it may be a folder that has come or gone.
            !is_litter(&path.file_name().unwrap_or_default().to_string_lossy())
                && (path.extension().map_or_else(|| !path.is_file(), |end| is_script(&end.to_string_lossy()))
                    || path.is_dir())
        };
        let events = notify::recommended_watcher(move |event| theirs.lock().note(event, matters))
            .map_err(|cause| Error::new(Status::Io, format!("cannot watch files: {cause}")))?;
        self.files.watcher.replace(Some(Watcher { events, edits, compiles: Vec::new() }));
        let folders = self.files.folders.borrow().clone();
        folders.iter().for_each(|folder| self.watch_folder(folder));
        Ok(())
    }

    pub(super) fn watch_folder(&self, folder: &Folder) {
        if self.reader().is_some() {
            return;
        }
        let depth = if folder.whole { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        let covered = self.files.folders.borrow().iter().any(|other| {
            other.whole
                && other != folder
                && folder.key.starts_with(&other.key)
                && !(folder.whole && other.key == folder.key)
        });
        let watched = self
            .files
            .watcher
            .borrow_mut()
            .as_mut()
            .filter(|_| !covered)
            .map(|watcher| watcher.events.watch(&folder.key, depth));
        if let Some(Err(cause)) = watched {
            self.log(LogLevel::Warning, &format!("cannot watch '{}': {cause}", folder.path.display()));
        }
    }

    pub(crate) fn take_in_watched_edits(&self) {
        while let Some(compile) = self.finished_compile() {
            let Compile { language, change, swaps_before, thread } = compile;
            let prepared = thread.join().map_err(Error::from_panic);
            if swaps_before != self.files.swaps[language as usize].get() {
                self.files
                    .watcher
                    .borrow()
                    .iter()
                    .for_each(|watcher| watcher.edits.lock().suspect_everything());
            } else if let Err(error) = prepared.and_then(|prepared| self.apply(language, &change, prepared)) {
                self.report(&error);
            }
        }
        let Some(edits) = self.settled_edits() else { return };
        let (changes, errors) = self.scan(
            |file| edits.everything || file.ancestors().any(|path| edits.paths.contains_key(path)),
            false,
        );
        if let Err(error) = Error::collect(errors) {
            self.report(&error);
        }
        changes.into_iter().for_each(|(language, change)| self.begin_compile(language, change));
    }

    fn finished_compile(&self) -> Option<Compile> {
        let mut watcher = self.files.watcher.borrow_mut();
        let compiles = &mut watcher.as_mut()?.compiles;
        Some(compiles.remove(compiles.iter().position(|compile| compile.thread.is_finished())?))
    }

    fn settled_edits(&self) -> Option<Edits> {
        let watcher = self.files.watcher.borrow();
        let mut edits = watcher.as_ref().filter(|watcher| watcher.compiles.is_empty())?.edits.try_lock()?;
        edits.take_settled()
    }

    fn begin_compile(&self, language: LanguageId, change: Change) {
        let job = self.language(language).prepare(self, &change);
        let swaps_before = self.files.swaps[language as usize].get();
        match std::thread::Builder::new().name("plait-compile".into()).spawn(job) {
            Ok(thread) => {
                if let Some(watcher) = &mut *self.files.watcher.borrow_mut() {
                    watcher.compiles.push(Compile { language, change, swaps_before, thread });
                }
            }
            Err(cause) => {
                self.report(&Error::new(Status::Io, format!("cannot start a thread to compile on: {cause}")))
            }
        }
    }
}
