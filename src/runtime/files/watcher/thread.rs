//! The watcher's thread, and when it surveys.

use super::edits::{Edits, QUIET_TIME, UnfinishedEdits};
use super::events::{FileEvent, Subscription};
use super::survey::{Fingerprint, Survey};
use crate::runtime::base::{Error, Result, Status};
use crate::runtime::files::file_types::FileTypes;
use crate::runtime::files::folder::Folder;
use foldhash::HashMap;
use parking_lot::Mutex;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// With no event, the thread rests this many times as long as a survey takes, within the two limits below.
const REST_PER_WORK: u32 = 50;
const SHORTEST_REST: Duration = Duration::from_millis(500);
const LONGEST_REST: Duration = Duration::from_secs(5);
/// Long enough after an event for most saves to be over, so that one survey sees the whole of one.
const EVENT_DELAY: Duration = Duration::from_millis(10);

pub(super) enum Message {
    Folder(Arc<Folder>),
    Read(PathBuf, Fingerprint),
    Event(FileEvent),
    Stop,
}

#[derive(Default)]
struct Shared {
    finished: Mutex<Option<Edits>>,
    /// Cuts a survey short.
    is_stopping: AtomicBool,
}

/// The game's end of the thread, which it stops and waits for when it is dropped.
pub(super) struct WatchThread {
    messages: Sender<Message>,
    shared: Arc<Shared>,
    handle: Option<JoinHandle<()>>,
}

impl WatchThread {
    pub fn start(
        types: FileTypes,
        folders: Vec<Arc<Folder>>,
        last_read: HashMap<PathBuf, Fingerprint>,
    ) -> Result<Self> {
        let (messages, inbox) = mpsc::channel();
        let for_events = messages.clone();
        let shared = Arc::<Shared>::default();
        let mut worker = Worker {
            inbox,
            shared: shared.clone(),
            subscription: Subscription::new(types.clone(), move |event| {
                _ = for_events.send(Message::Event(event))
            }),
            survey: Survey::new(types, folders),
            unfinished: UnfinishedEdits::default(),
        };
        let work = move || {
            for (location, fingerprint) in last_read {
                worker.survey.note_read(location, fingerprint);
            }
            worker.run();
        };
        let handle = std::thread::Builder::new()
            .name("plait-files".into())
            .spawn(work)
            .map_err(|cause| Error::new(Status::Io, format!("cannot watch files: {cause}")))?;
        Ok(Self { messages, shared, handle: Some(handle) })
    }

    pub fn send(&self, message: Message) {
        // The thread listens until it is told to stop.
        let _ = self.messages.send(message);
    }

    pub fn finished(&self) -> &Mutex<Option<Edits>> {
        &self.shared.finished
    }
}

impl Drop for WatchThread {
    fn drop(&mut self) {
        self.shared.is_stopping.store(true, Ordering::Relaxed);
        self.send(Message::Stop);
        if let Some(handle) = self.handle.take() {
            drop(handle.join());
        }
    }
}

struct Worker {
    inbox: Receiver<Message>,
    shared: Arc<Shared>,
    subscription: Subscription,
    survey: Survey,
    unfinished: UnfinishedEdits,
}

impl Worker {
    fn run(&mut self) {
        while !self.shared.is_stopping.load(Ordering::Relaxed) {
            self.subscription.follow(&self.survey.folders);
            let started = Instant::now();
            self.find_edits();
            self.hand_over_edits(started);
            self.rest(started.elapsed());
        }
    }

    fn find_edits(&mut self) {
        let changed = self.survey.run(|| self.shared.is_stopping.load(Ordering::Relaxed));
        for (location, is_empty_or_missing) in changed {
            // The game may not have had a frame since an earlier edit, and must not read the file in this state.
            let taken_back =
                self.shared.finished.lock().as_mut().and_then(|edits| edits.files.remove(&location));
            if taken_back.is_some() {
                self.survey.doubt_report(&location);
            }
            self.unfinished.record(&location, is_empty_or_missing);
        }
    }

    fn hand_over_edits(&mut self, surveyed_at: Instant) {
        let finished = self.unfinished.take_finished(surveyed_at).into_iter();
        let news: Vec<_> = finished
            .filter_map(|location| self.survey.report(&location).map(|place| (location, place)))
            .collect();
        if !news.is_empty() {
            self.shared.finished.lock().get_or_insert_default().files.extend(news);
        }
    }

    /// Takes messages until the next survey is due. `work` is how long the last one took.
    fn rest(&mut self, work: Duration) {
        let now = Instant::now();
        let earliest = now + work.max(QUIET_TIME);
        let mut due = if self.unfinished.is_empty() {
            earliest.max(now + (work * REST_PER_WORK).clamp(SHORTEST_REST, LONGEST_REST))
        } else {
            earliest
        };

        // Events that never end must not put the survey off.
        let overdue = due + SHORTEST_REST;
        while let Ok(message) = self.inbox.recv_timeout(due.saturating_duration_since(Instant::now())) {
            if !matches!(message, Message::Read(..)) {
                due = due.min(earliest.max(Instant::now() + EVENT_DELAY));
            }
            match message {
                Message::Folder(folder) => self.survey.folders.push(folder),
                Message::Read(location, fingerprint) => self.survey.note_read(location, fingerprint),
                Message::Event(event) => self.note_event(event),
                Message::Stop => return,
            }
            if Instant::now() > overdue {
                return;
            }
        }
    }

    fn note_event(&mut self, event: FileEvent) {
        match event {
            FileEvent::Writing(path) => {
                self.survey.doubt_stamp(&path);
                self.unfinished.open.insert(path);
            }
            FileEvent::Closed(path) => {
                self.survey.doubt_stamp(&path);
                self.unfinished.open.remove(&path);
            }
            FileEvent::Other(path) => self.survey.doubt_stamp(&path),
            FileEvent::Overflow => self.unfinished.open.clear(),
        }
    }
}
