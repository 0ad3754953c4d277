//! The JIT: hot functions and hot loops become machine code, with Cranelift. To the VM it is a `Tier`.
//!
//! | | |
//! |---|---|
//! | on the game's thread | `entry_points` decides what is hot, `profile` copies the type feedback, `entry` runs code |
//! | on the compiler's thread (`worker`) | `translate` makes Cranelift's IR, `backend` and `executable` make it run |
//! | called by compiled code | `helpers`, and `exit`, which rebuilds the interpreter's frames |
//! | for tools | `code_map` and `frames` find the calls that are under way, `sampling` serves the profiler, `native` serves debuggers and `perf` |
//!
//! Compiled code speculates that types, shapes and branches stay as they were. For everything else, errors and
//! pauses included, it leaves, and the interpreter goes on from frames that it could have made itself.

mod backend;
mod code_map;
mod entry;
mod entry_points;
mod executable;
mod exit;
mod frames;
mod helpers;
mod native;
mod profile;
mod sampling;
mod translate;
mod worker;

use crate::snake::vm::code::VmFunction;
use crate::snake::vm::machine::{Activation, Event, Tier, TierMode, UpperFrames, Vm};
use crate::snake::vm::state::Stack;
use crate::support::stderr_log::{self, Level};
use backend::{CompileFailure, MachineCode};
use entry_points::{JitEntryPoint, JitEntryPoints};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};
use worker::{FinishedJob, Worker};

/// What `PLAIT_LOG` calls the JIT.
const LOG_TARGET: &str = module_path!();

/// The interpreter collects no type feedback until scripts have been running for this long, so a short one pays
/// nothing.
const DORMANT_TIME: Duration = Duration::from_millis(1);

/// Lets a test see what the JIT does, so that it cannot pass because nothing was compiled. With one of these, Cranelift
/// also verifies its input.
#[derive(Default)]
pub struct JitProbe {
    /// How many functions and loops have been compiled.
    pub compiled: AtomicUsize,
    /// How many have been left to the interpreter because of a bug in the JIT.
    pub refused: AtomicUsize,
    /// Makes every job fail as if it had met such a bug.
    pub feigns_bug: AtomicBool,
}

/// The JIT of one VM.
#[derive(Default)]
pub struct Jit {
    phase: Cell<JitPhase>,
    is_forced: Cell<bool>,
    /// The innermost run of compiled code, or null.
    run: Cell<*const entry::CompiledRun>,
    /// What the latest helper that compiled code called has to say; see `helpers::status`.
    status: Cell<u32>,
    cold_call: Cell<backend::ColdCall>,
    trampoline: Cell<Option<backend::Trampoline>>,
    /// Code that has been replaced, and may still be on the native stack.
    retired: RefCell<Vec<MachineCode>>,
    code_maps: RefCell<frames::CodeMaps>,
    sampling: RefCell<Option<Arc<sampling::Sampling>>>,
    /// The same as whether there is `sampling`, for the hot paths.
    is_sampled: Cell<bool>,
    worker: RefCell<Option<Worker>>,
    /// They arrive under running scripts, and wait here until the engine's log handler may run.
    warnings: RefCell<Vec<String>>,
    probe: Option<Arc<JitProbe>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum JitPhase {
    #[default]
    Off,
    /// With the time at which scripts first ran.
    Dormant(Option<Instant>),
    Active,
    /// The system gives no executable memory or no thread, or the processor is not supported.
    Unavailable,
}

// SAFETY: compiled code takes its safepoints and their costs from the register code, calls the VM's own functions for
// whatever else spends fuel, and leaves only through `exit`.
unsafe impl Tier for Jit {
    unsafe fn enter(&self, vm: &Vm, activation: &Activation) -> Event {
        // SAFETY: the caller's promise.
        unsafe { self.run_from_position(vm, activation) }
    }

    unsafe fn enter_update(&self, vm: &Vm, activation: &Activation, function: &VmFunction) -> Event {
        // SAFETY: the caller's promise.
        unsafe { self.run_updates_of(vm, activation, function) }
    }

    fn scripts_have_run(&self, vm: &Vm) {
        match self.phase.get() {
            JitPhase::Dormant(None) => self.set_phase(vm, JitPhase::Dormant(Some(Instant::now()))),
            JitPhase::Dormant(Some(since)) if since.elapsed() >= DORMANT_TIME => {
                self.set_phase(vm, JitPhase::Active)
            }
            _ => {}
        }
    }

    fn discard_code(&self, function: &VmFunction) {
        self.retire(JitEntryPoints::clear(function));
    }

    fn compiled_frames(&self, stack: &Stack, limit: usize) -> Option<UpperFrames> {
        self.frames_on(stack, limit)
    }

    fn set_profiling(&self, vm: &Vm, is_on: bool) {
        self.set_sampling(vm, is_on);
    }
}

impl Jit {
    /// It starts out disabled.
    pub fn new(probe: Option<Arc<JitProbe>>) -> Jit {
        Jit { probe, ..Jit::default() }
    }

    /// # Safety
    /// The VM's tier is a `Jit`, as it is whenever compiled code is running.
    #[inline(always)]
    unsafe fn of(vm: &Vm) -> &Jit {
        // SAFETY: the caller's promise.
        unsafe { &*std::ptr::from_ref(vm.tier().unwrap_unchecked()).cast() }
    }

    pub fn disable(&self, vm: &Vm) {
        self.is_forced.set(false);
        self.set_phase(vm, JitPhase::Off);
    }

    pub fn enable(&self, vm: &Vm) {
        self.is_forced.set(false);
        if self.phase.get() == JitPhase::Off {
            self.set_phase(vm, JitPhase::Dormant(None));
        }
    }

    /// Compiles every function at its first call, and waits for the code.
    pub fn force(&self, vm: &Vm) {
        self.is_forced.set(true);
        self.set_phase(vm, JitPhase::Active);
    }

    /// A JIT that is unavailable stays so.
    fn set_phase(&self, vm: &Vm, phase: JitPhase) {
        if self.phase.get() == JitPhase::Unavailable {
            return;
        }
        self.phase.set(phase);
        vm.set_tier_mode(match phase {
            JitPhase::Off | JitPhase::Unavailable => TierMode::Off,
            JitPhase::Dormant(_) => TierMode::Dormant,
            JitPhase::Active => TierMode::Active,
        });
    }

    /// Installs the code that is ready, and frees what has been replaced.
    pub fn install_finished(&self, vm: &Vm) {
        while let Some(finished) = self.worker.borrow_mut().as_mut().and_then(Worker::poll) {
            self.accept(vm, finished);
        }
        if self.run.get().is_null() {
            self.retired.borrow_mut().clear();
        }
    }

    /// The warnings that have come since this was last called.
    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    /// Drops code, or keeps it for a while if compiled code is running.
    fn retire(&self, code: impl IntoIterator<Item = MachineCode>) {
        if !self.run.get().is_null() {
            self.retired.borrow_mut().extend(code);
        }
    }

    /// Whether a job would be taken now.
    fn has_room_for_job(&self) -> bool {
        self.worker.borrow().as_ref().is_none_or(Worker::has_room)
    }

    /// The first job starts the worker.
    fn submit(&self, vm: &Vm, entry_point: &Rc<JitEntryPoint>, job: profile::JitJob) {
        let mut worker = self.worker.borrow_mut();
        let running = match &mut *worker {
            Some(running) => running,
            none => match Worker::spawn(job.addresses, self.probe.clone()) {
                Ok(started) => none.insert(started),
                Err(cause) => return self.give_up(vm, &format!("no thread can be started: {cause}")),
            },
        };
        running.submit(entry_point, job);
    }

    fn wait_for_all_jobs(&self, vm: &Vm) {
        while let Some(finished) = self.worker.borrow_mut().as_mut().and_then(Worker::wait) {
            self.accept(vm, finished);
        }
    }

    fn accept(&self, vm: &Vm, FinishedJob { entry_point, result }: FinishedJob) {
        match result {
            Ok((code, trampoline)) => {
                if let Some(entry_point) = entry_point {
                    self.trampoline.set(Some(trampoline));
                    self.code_maps.borrow_mut().add(&code.map);
                    self.retire(entry_point.install(code));
                }
            }
            Err(CompileFailure::Unavailable(cause)) => self.give_up(vm, &cause),
            Err(failure) => {
                if let CompileFailure::Bug(warning) = failure {
                    self.warnings.borrow_mut().push(warning);
                }
                if let Some(entry_point) = entry_point {
                    entry_point.abandon();
                }
            }
        }
    }

    fn give_up(&self, vm: &Vm, cause: &str) {
        stderr_log::write_for(
            LOG_TARGET,
            Level::Info,
            &format!("Snake runs on the interpreter alone: {cause}"),
        );
        self.set_phase(vm, JitPhase::Unavailable);
    }
}
