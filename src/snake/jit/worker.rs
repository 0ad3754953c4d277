//! The thread that compiles, so that no frame waits for it. It starts with the first job.

use super::backend::{Backend, CompileFailure, MachineCode, Trampoline};
use super::entry_points::JitEntryPoint;
use super::profile::{Addresses, JitJob};
use super::{JitProbe, LOG_TARGET};
use crate::support::stderr_log::{self, Level};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// Code that waits this long to be fetched shows that scripts run in bursts, as in a game's frames.
const LONG_WAIT: Duration = Duration::from_millis(2);
const LONGEST_QUEUE: usize = 16;

type JobResult = Result<(MachineCode, Trampoline), CompileFailure>;

pub struct FinishedJob {
    /// `None` if a reload has dropped it.
    pub entry_point: Option<Rc<JitEntryPoint>>,
    pub result: JobResult,
}

/// The game's end of the thread.
pub struct Worker {
    jobs: Option<Sender<JitJob>>,
    /// Each with the time at which it was ready.
    results: Receiver<(JobResult, Instant)>,
    /// One for each job that has not come back, oldest first.
    entry_points: VecDeque<Weak<JitEntryPoint>>,
    /// How many jobs may be out at once. With one, each is chosen as late as possible, and code that an
    /// earlier job has made needless is never compiled; but the thread then idles between frames.
    room: usize,
    is_closing: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub fn spawn(addresses: Addresses, probe: Option<Arc<JitProbe>>) -> std::io::Result<Worker> {
        let (job_sender, job_receiver) = channel();
        let (result_sender, result_receiver) = channel();
        let is_closing = Arc::<AtomicBool>::default();
        let other_end = CompilerThread {
            jobs: job_receiver,
            results: result_sender,
            is_closing: is_closing.clone(),
            probe,
        };
        let thread =
            thread::Builder::new().name("plait-jit".into()).spawn(move || other_end.serve(&addresses))?;
        Ok(Worker {
            jobs: Some(job_sender),
            results: result_receiver,
            entry_points: VecDeque::new(),
            room: 1,
            is_closing,
            thread: Some(thread),
        })
    }

    pub fn has_room(&self) -> bool {
        self.entry_points.len() < self.room
    }

    pub fn submit(&mut self, entry_point: &Rc<JitEntryPoint>, job: JitJob) {
        let Some(jobs) = &self.jobs else { return };
        let sent = jobs.send(job);
        if sent.is_ok() {
            self.entry_points.push_back(Rc::downgrade(entry_point));
        }
    }

    /// The oldest job, if it is done.
    pub fn poll(&mut self) -> Option<FinishedJob> {
        if self.entry_points.is_empty() {
            return None;
        }
        let (result, ready_at) = self.results.try_recv().ok()?;
        let entry_point = self.entry_points.pop_front()?.upgrade();
        if self.entry_points.is_empty() {
            self.room = if ready_at.elapsed() > LONG_WAIT { (self.room * 2).min(LONGEST_QUEUE) } else { 1 };
        }
        Some(FinishedJob { entry_point, result })
    }

    /// The same, once it is done. `None` if there is no job.
    pub fn wait(&mut self) -> Option<FinishedJob> {
        let entry_point = self.entry_points.pop_front()?.upgrade();
        let (result, _) = self.results.recv().ok()?;
        Some(FinishedJob { entry_point, result })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.is_closing.store(true, Relaxed);
        self.jobs = None;
        // The library may be unloaded next, so the thread must be gone. How it ended does not matter.
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// The thread's own end.
struct CompilerThread {
    jobs: Receiver<JitJob>,
    results: Sender<(JobResult, Instant)>,
    is_closing: Arc<AtomicBool>,
    probe: Option<Arc<JitProbe>>,
}

impl CompilerThread {
    fn serve(&self, addresses: &Addresses) {
        let verifies = self.probe.is_some() || stderr_log::is_enabled(Level::Trace, LOG_TARGET);
        let mut backend = Backend::new(addresses, verifies);
        for job in &self.jobs {
            if self.is_closing.load(Relaxed) {
                break;
            }
            let started = Instant::now();
            let result = match &mut backend {
                Ok(backend) => self.compile(backend, &job),
                Err(failure) => Err(failure.clone()),
            };
            let result = self.report(&job, result, started);
            // This fails only if the worker is being dropped.
            let _ = self.results.send((result, Instant::now()));
        }
    }

    fn compile(&self, backend: &mut Backend, job: &JitJob) -> JobResult {
        if self.probe.as_ref().is_some_and(|probe| probe.feigns_bug.load(Relaxed)) {
            return Err(CompileFailure::Bug("a feigned bug".into()));
        }
        match catch_unwind(AssertUnwindSafe(|| backend.compile(job))) {
            Ok(code) => Ok((code?, backend.trampoline())),
            Err(_) => Err(CompileFailure::Bug("a panic".into())),
        }
    }

    /// Logs and counts the result. A bug's cause becomes the warning for the engine.
    fn report(&self, job: &JitJob, result: JobResult, started: Instant) -> JobResult {
        match result {
            Ok(compiled) => {
                if stderr_log::is_enabled(Level::Debug, LOG_TARGET) {
                    let line = format!("compiled {} in {:?}", job.name, started.elapsed());
                    stderr_log::write_for(LOG_TARGET, Level::Debug, &line);
                }
                if let Some(probe) = &self.probe {
                    probe.compiled.fetch_add(1, Relaxed);
                }
                Ok(compiled)
            }
            Err(CompileFailure::Bug(cause)) => {
                if let Some(probe) = &self.probe {
                    probe.refused.fetch_add(1, Relaxed);
                }
                Err(CompileFailure::Bug(format!(
                    "{} stays on the interpreter, since the JIT met {cause}",
                    job.name
                )))
            }
            Err(other) => Err(other),
        }
    }
}
