//! Notices when the disk no longer has what the runtime last read, on a thread of its own.
//!
//! That thread *surveys* the files: it lists the folders, and compares each file with what is known of it. The system's
//! events only make it do so sooner. So nothing depends on them, and they may be lost or never sent.

mod edits;
mod events;
mod survey;
mod thread;

pub use edits::Edits;

use super::file_types::FileTypes;
use super::folder::Folder;
use crate::runtime::base::Result;
use foldhash::HashMap;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use survey::Fingerprint;
use thread::{Message, WatchThread};

#[derive(Default)]
pub struct FileWatcher {
    /// `None` while watching is off.
    thread: RefCell<Option<WatchThread>>,
    /// These two are kept while watching is off as well, since it starts from them.
    folders: RefCell<Vec<Arc<Folder>>>,
    last_read: RefCell<HashMap<PathBuf, Fingerprint>>,
}

impl FileWatcher {
    pub fn is_on(&self) -> bool {
        self.thread.borrow().is_some()
    }

    pub(super) fn start(&self, types: &FileTypes) -> Result<()> {
        if self.is_on() {
            return Ok(());
        }
        let last_read = self.last_read.borrow().clone();
        let thread = WatchThread::start(types.clone(), self.folders.borrow().clone(), last_read)?;
        self.thread.replace(Some(thread));
        // Some change may have been read and not loaded when watching last stopped.
        self.request_scan();
        Ok(())
    }

    pub fn stop(&self) {
        self.thread.replace(None);
    }

    pub(super) fn add_folder(&self, folder: Arc<Folder>) {
        self.folders.borrow_mut().push(folder.clone());
        self.send(|| Message::Folder(folder));
    }

    /// The runtime has found these bytes at a location, or none. Anything else there is an edit.
    pub(super) fn note_read(&self, location: &Path, bytes: Option<&[u8]>) {
        let fingerprint = Fingerprint::of(bytes);
        self.last_read.borrow_mut().insert(location.to_owned(), fingerprint);
        self.send(|| Message::Read(location.to_owned(), fingerprint));
    }

    /// Makes the next frame look for something to load, even if no file has been edited.
    pub fn request_scan(&self) {
        if let Some(thread) = &*self.thread.borrow() {
            thread.finished().lock().get_or_insert_default();
        }
    }

    /// The edits that are ready to be read, if any are. It never waits for the watcher's thread.
    pub fn take_finished_edits(&self) -> Option<Edits> {
        self.thread.borrow().as_ref()?.finished().try_lock()?.take()
    }

    fn send(&self, message: impl FnOnce() -> Message) {
        if let Some(thread) = &*self.thread.borrow() {
            thread.send(message());
        }
    }
}
