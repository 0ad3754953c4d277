//! The system's reports of edited files, where it sends any.

use crate::platform::{self, FileIdentity};
use crate::runtime::files::file_types::{FileTypes, is_hidden};
use crate::runtime::files::folder::Folder;
use crate::runtime::files::rules::is_rule_file;
use crate::support::stderr_log::{self, Level};
use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind};
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) enum FileEvent {
    /// The file has been written, and an event will say when it is closed.
    Writing(PathBuf),
    Closed(PathBuf),
    Other(PathBuf),
    /// Some events have been lost.
    Overflow,
}

/// Keeps the system watching the folders that are at the loaded paths now.
pub(super) struct Subscription {
    types: FileTypes,
    deliver: Arc<dyn Fn(FileEvent) + Send + Sync>,
    system: Option<RecommendedWatcher>,
    /// What was at each folder's location when it was subscribed to.
    watched: Vec<Option<FileIdentity>>,
}

impl Subscription {
    pub fn new(types: FileTypes, deliver: impl Fn(FileEvent) + Send + Sync + 'static) -> Self {
        Self { types, deliver: Arc::new(deliver), system: None, watched: Vec::new() }
    }

    /// Subscribes to new folders. A watch stays with a folder that is moved away and dies with one that is deleted,
    /// so if any has been replaced, this begins again.
    pub fn follow(&mut self, folders: &[Arc<Folder>]) {
        let identity_of = |folder: &Arc<Folder>| Some(FileIdentity::of(&folder.location.metadata().ok()?));
        let identities: Vec<_> = folders.iter().map(identity_of).collect();
        if !identities.starts_with(&self.watched) {
            self.system = None;
            self.watched.clear();
            (self.deliver)(FileEvent::Overflow);
        }

        for folder in &folders[self.watched.len()..] {
            let covers_it = |other: &Arc<Folder>| {
                other.is_whole && !Arc::ptr_eq(other, folder) && folder.location.starts_with(&other.location)
            };
            if !folders.iter().any(covers_it)
                && let Err(cause) = self.watch(folder)
            {
                let path = folder.path.display();
                stderr_log::write(Level::Debug, &format!("'{path}' is only polled for edits: {cause}"));
            }
        }
        self.watched = identities;
    }

    fn watch(&mut self, folder: &Folder) -> notify::Result<()> {
        let system = match &mut self.system {
            Some(system) => system,
            None => {
                let (types, deliver) = (self.types.clone(), self.deliver.clone());
                // The surveys themselves would fill the system's queue with reports of reading.
                let config =
                    Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
                let system =
                    RecommendedWatcher::new(move |event| translate(event, &types, &*deliver), config)?;
                self.system.insert(system)
            }
        };
        let depth = if folder.is_whole { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        system.watch(&folder.location, depth)
    }
}

fn translate(event: notify::Result<notify::Event>, types: &FileTypes, deliver: &dyn Fn(FileEvent)) {
    let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
        return deliver(FileEvent::Overflow);
    };
    let kind = match event.kind {
        EventKind::Access(AccessKind::Close(AccessMode::Write)) | EventKind::Remove(_) => FileEvent::Closed,
        EventKind::Access(_) => return,
        EventKind::Modify(ModifyKind::Data(_)) if platform::REPORTS_CLOSED_FILES => FileEvent::Writing,
        _ => FileEvent::Other,
    };
    for path in event.paths.into_iter().filter(|path| may_affect_scripts(path, types)) {
        deliver(kind(path));
    }
}

fn may_affect_scripts(path: &Path, types: &FileTypes) -> bool {
    if is_hidden(&path.file_name().unwrap_or_default().to_string_lossy()) {
        return is_rule_file(path);
    }
    if path.extension().is_none() {
        // It may be a folder that has come or gone.
        return !path.is_file();
    }
    types.of(path).is_some() || path.is_dir()
}
