//! The JIT: hot functions and hot loops become machine code, with Cranelift.
//!
//! | | |
//! |---|---|
//! | on the game's thread | `tier` decides what is hot, `profile` copies what the interpreter has seen, `entry` runs code |
//! | on the compiler's thread (`worker`) | `translate` makes Cranelift's IR, `backend` and `executable` make it run |
//! | called by compiled code | `helpers`, and `exit`, which rebuilds the interpreter's frames |
//!
//! Compiled code guesses that types, shapes and branches stay as they were. For everything else, errors and
//! pauses included, it leaves, and the interpreter goes on from frames that it could have made itself.

mod backend;
mod entry;
mod executable;
mod exit;
mod helpers;
mod profile;
mod tier;
mod translate;
mod worker;

pub use tier::Tier;

use super::vm::code::Function;
use crate::snake::vm::options::JitMode as Mode;
use crate::support::stderr_log::{self, Level};
use backend::Code;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};
use tier::Site;
use worker::{Outcome, Worker};

/// The interpreter takes no notes until scripts have been running for this long, so a short one pays nothing.
const NAP: Duration = Duration::from_millis(1);

/// The JIT of one machine.
#[derive(Default)]
pub struct Jit {
    state: Cell<State>,
    is_watching: Cell<bool>,
    is_forced: Cell<bool>,
    /// The innermost run of compiled code, or null.
    run: Cell<*const entry::Run>,
    /// What the latest helper that compiled code called has to say.
    status: Cell<u32>,
    cold_call: Cell<backend::ColdCall>,
    trampoline: Cell<Option<backend::Trampoline>>,
    /// Code that has been replaced, and may still be on the native stack.
    retired: RefCell<Vec<Code>>,
    worker: RefCell<Option<Worker>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Off,
    /// With the time at which scripts first ran.
    Napping(Option<Instant>),
    Awake,
    /// The system gives no executable memory or no thread, or the processor is not supported.
    Unavailable,
}

impl Jit {
    pub fn configure(&self, mode: Mode) {
        self.is_forced.set(mode == Mode::Forced);
        self.set_state(match (mode, self.state.get()) {
            (_, State::Unavailable) => State::Unavailable,
            (Mode::Off, _) => State::Off,
            (Mode::Forced, _) => State::Awake,
            (Mode::On, State::Off) => State::Napping(None),
            (Mode::On, state) => state,
        });
    }

    fn set_state(&self, state: State) {
        self.state.set(state);
        self.is_watching.set(state == State::Awake);
    }

    /// Whether the interpreter should take notes, and offer the starts of functions and loops.
    #[inline(always)]
    pub fn is_watching(&self) -> bool {
        self.is_watching.get()
    }

    /// Called now and then while scripts run.
    #[inline]
    pub fn note_work(&self) {
        match self.state.get() {
            State::Napping(None) => self.set_state(State::Napping(Some(Instant::now()))),
            State::Napping(Some(since)) if since.elapsed() >= NAP => self.set_state(State::Awake),
            _ => {}
        }
    }

    /// Installs the code that is ready, and frees what has been replaced.
    pub fn tend(&self) {
        while let Some(finished) = self.worker.borrow_mut().as_mut().and_then(Worker::poll) {
            self.accept(finished);
        }
        if self.run.get().is_null() {
            self.retired.borrow_mut().clear();
        }
    }

    /// Drops a function's code, since something that it takes for granted has changed. While compiled code is
    /// running it is only retired.
    pub fn forget(&self, function: &Function) {
        self.retire(function.tier.clear());
    }

    fn retire(&self, code: impl IntoIterator<Item = Code>) {
        if !self.run.get().is_null() {
            self.retired.borrow_mut().extend(code);
        }
    }

    /// Whether a job would be taken now.
    fn has_room(&self) -> bool {
        self.tend();
        self.worker.borrow().as_ref().is_none_or(Worker::has_room)
    }

    fn submit(&self, site: &Rc<Site>, job: profile::Job) {
        let mut worker = self.worker.borrow_mut();
        match worker.take().map_or_else(|| Worker::spawn(job.addresses), Ok) {
            Ok(running) => worker.insert(running).submit(site, job),
            Err(cause) => self.give_up(&format!("no thread can be started: {cause}")),
        }
    }

    /// Waits for every job.
    fn finish(&self) {
        while let Some(finished) = self.worker.borrow_mut().as_mut().and_then(Worker::wait) {
            self.accept(finished);
        }
    }

    fn accept(&self, (site, outcome): (Option<Rc<Site>>, Outcome)) {
        match (site, outcome) {
            (_, Outcome::Unavailable(cause)) => self.give_up(&cause),
            (Some(site), Outcome::Compiled(code, trampoline)) => {
                self.trampoline.set(Some(trampoline));
                self.retire(site.install(code));
            }
            (Some(site), Outcome::Failed) => site.abandon(),
            (None, _) => {}
        }
    }

    fn give_up(&self, cause: &str) {
        stderr_log::write_for(
            module_path!(),
            Level::Info,
            &format!("Snake runs on the interpreter alone: {cause}"),
        );
        self.set_state(State::Unavailable);
    }
}
