//! The thread that compiles, so that no frame waits for it. It starts with the first job.

use super::backend::{Backend, Code, Failure, Trampoline};
use super::profile::{Addresses, Job};
use super::tier::Site;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// Code that waits this long to be fetched shows that scripts run in bursts, as in a game's frames.
const LONG_WAIT: Duration = Duration::from_millis(2);
const LONGEST_QUEUE: usize = 16;

pub enum Outcome {
    Compiled(Code, Trampoline),
    Failed,
    /// Nothing can be compiled, for this reason.
    Unavailable(String),
}

pub struct Worker {
    jobs: Option<Sender<Job>>,
    outcomes: Receiver<(Outcome, Instant)>,
    /// The site of each job that has not come back. One that a reload has dropped gets no code.
    sites: VecDeque<Weak<Site>>,
    /// How many jobs may be out at once. With one, each is chosen as late as possible, and code that an
    /// earlier job has made needless is never compiled; but the thread then idles between frames.
    room: usize,
    is_closing: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub fn spawn(addresses: Addresses) -> std::io::Result<Worker> {
        let ((jobs, inbox), (outbox, outcomes)) = (channel(), channel());
        let is_closing = Arc::<AtomicBool>::default();
        let theirs = is_closing.clone();
        let thread = thread::Builder::new()
            .name("plait-jit".into())
            .spawn(move || serve(&addresses, &inbox, &outbox, &theirs))?;
        Ok(Worker {
            jobs: Some(jobs),
            outcomes,
            sites: VecDeque::new(),
            room: 1,
            is_closing,
            thread: Some(thread),
        })
    }

    pub fn has_room(&self) -> bool {
        self.sites.len() < self.room
    }

    pub fn submit(&mut self, site: &Rc<Site>, job: Job) {
        if self.jobs.as_ref().is_some_and(|jobs| jobs.send(job).is_ok()) {
            self.sites.push_back(Rc::downgrade(site));
        }
    }

    /// The oldest job's site and outcome, if it is done.
    pub fn poll(&mut self) -> Option<(Option<Rc<Site>>, Outcome)> {
        self.sites.front()?;
        let (outcome, finished) = self.outcomes.try_recv().ok()?;
        if self.sites.len() == 1 {
            self.room = if finished.elapsed() > LONG_WAIT { (self.room * 2).min(LONGEST_QUEUE) } else { 1 };
        }
        Some((self.sites.pop_front()?.upgrade(), outcome))
    }

    /// The same, once it is done. `None` if there is no job.
    pub fn wait(&mut self) -> Option<(Option<Rc<Site>>, Outcome)> {
        let site = self.sites.pop_front()?;
        Some((site.upgrade(), self.outcomes.recv().ok()?.0))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.is_closing.store(true, Relaxed);
        self.jobs = None;
        // The library may be unloaded next, so the thread must be gone.
        self.thread.take().map(JoinHandle::join);
    }
}

fn serve(
    addresses: &Addresses,
    inbox: &Receiver<Job>,
    outbox: &Sender<(Outcome, Instant)>,
    is_closing: &AtomicBool,
) {
    let mut backend = Backend::new(addresses);
    for job in inbox.iter().take_while(|_| !is_closing.load(Relaxed)) {
        let started = Instant::now();
        let compiled = backend.as_mut().map_err(|failure| failure.clone()).and_then(|backend| {
            let code = catch_unwind(AssertUnwindSafe(|| backend.compile(&job)));
            Ok((code.unwrap_or_else(|_| Err(Failure::Bug("a panic".into())))?, backend.trampoline()))
        });
        let outcome = match compiled {
            Ok((code, trampoline)) => {
                log::debug!("compiled {} in {:?}", job.name, started.elapsed());
                Outcome::Compiled(code, trampoline)
            }
            Err(Failure::Bug(cause)) => {
                log::warn!("{} stays on the interpreter, since the JIT met {cause}", job.name);
                Outcome::Failed
            }
            Err(Failure::TooComplex) => Outcome::Failed,
            Err(Failure::Unavailable(cause)) => Outcome::Unavailable(cause),
        };
        let _ = outbox.send((outcome, Instant::now()));
    }
}
