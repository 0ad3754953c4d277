//! One world of scripts. This module knows no language: it reaches them through [`Language`].
//!
//! A script may call the engine, which may call back in, so every method takes `&self` and holds no borrow
//! while script or engine code runs. What cannot happen under a running script is put off until the engine's outermost call ends.

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod abi;
mod api;
mod author;
mod callables;
mod callback;
mod calls;
mod error;
mod faults;
mod files;
mod floods;
mod frame;
mod instances;
mod language;
mod messages;
mod options;
mod pulse;
mod report;
mod roster;
mod runaways;
pub mod save;
mod scratch;
mod scripts;
mod spawns;
mod statistics;
mod symbols;
mod tasks;
mod watchdog;

pub use abi::*;
pub use api::*;
pub use author::{Author, Authors};
pub use callables::Callable;
pub(crate) use callback::Defer;
pub use callback::Poll;
pub use error::{Detail, Error, Result, Status, suggestion};
pub use files::{Content, FileReader, Source, SourceId, decode, write_file};
pub use instances::{InstanceInfo, NO_SLOT, Slot};
pub use language::*;
pub use options::{CSharpRuntime, Jit, Options};
pub use pulse::{HOST_CALL_FUEL, MAX_DEPTH, Pulse};
pub use report::{ErrorHandler, LogHandler, LogLevel};
pub use scratch::Scratch;
pub use scripts::{ScriptDefinition, ScriptId, ScriptInfo};
pub use statistics::Statistics;
pub use symbols::Symbol;
pub use tasks::{TaskId, TaskInfo, TaskState};

use std::any::Any;
use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::marker::PhantomPinned;
use std::pin::Pin;
use std::sync::Arc;

/// The engine's own id.
pub type Entity = u64;
pub const NO_ENTITY: Entity = u64::MAX;

/// Pinned, since languages keep its address; it outlives them.
pub struct Runtime {
    /// First, so that they are dropped while the rest is whole.
    languages: [OnceCell<Box<dyn Language>>; 3],
    providers: &'static [Provider; 3],
    watch: watchdog::Watch,
    running: callback::Running,
    options: RefCell<Options>,
    api: RefCell<Arc<Api>>,
    /// Which languages have yet to hear of the latest declarations.
    undeclared: [Cell<bool>; 3],
    symbols: RefCell<symbols::Symbols>,
    files: files::Files,
    scripts: RefCell<scripts::Scripts>,
    instances: RefCell<instances::Instances>,
    callables: RefCell<callables::Callables>,
    messages: messages::Messages,
    tasks: tasks::Tasks,
    runaways: runaways::Runaways,
    refusals: floods::Refusals,
    spawns: spawns::Spawns,
    handlers: report::Handlers,
    spare_values: RefCell<Vec<Values>>,
    unrestored: RefCell<save::Unrestored>,
    /// Which languages have asked for `Language::reclaim`.
    must_reclaim: [Cell<bool>; 3],
    /// Whether a call from the engine is under way. A handler's calls are nested in it, though no script may be.
    serving: Cell<bool>,
    in_frame: Cell<bool>,
    closed: Cell<bool>,
    finished: Cell<bool>,
    _pinned: PhantomPinned,
}

impl Runtime {
    /// `providers` is in the order of [`LanguageId::ALL`].
    pub fn new(providers: &'static [Provider; 3]) -> Result<Pin<Box<Self>>> {
        let options = Options::default();
        Ok(Box::pin(Self {
            languages: Default::default(),
            providers,
            watch: watchdog::Watch::new(Pulse::new(options.call_ms))?,
            running: Default::default(),
            options: RefCell::new(options),
            api: Default::default(),
            undeclared: Default::default(),
            symbols: Default::default(),
            files: Default::default(),
            scripts: Default::default(),
            instances: Default::default(),
            callables: Default::default(),
            messages: Default::default(),
            tasks: Default::default(),
            runaways: Default::default(),
            refusals: Default::default(),
            spawns: Default::default(),
            handlers: Default::default(),
            spare_values: Default::default(),
            unrestored: Default::default(),
            must_reclaim: Default::default(),
            serving: Cell::new(false),
            finished: Cell::new(false),
            in_frame: Cell::new(false),
            closed: Cell::new(false),
            _pinned: PhantomPinned,
        }))
    }

    #[inline(always)]
    pub fn pulse(&self) -> &Pulse {
        &self.watch.pulse
    }

    /// For code that may outlive the runtime, such as a script's own thread.
    pub fn shared_pulse(&self) -> Arc<Pulse> {
        self.watch.pulse.clone()
    }

    /// Copy out what you need: the borrow must end before any script runs.
    pub fn options(&self) -> Ref<'_, Options> {
        self.options.borrow()
    }

    pub fn configure(&self, edit: impl FnOnce(&mut Options)) {
        let limits = |options: Ref<Options>| (options.call_ms, options.memory_bytes, options.messages);
        let old_limits = limits(self.options());
        edit(&mut self.options.borrow_mut());
        if limits(self.options()) != old_limits {
            self.forget_runaways();
        }
        self.pulse().limit_ms.store(self.options().call_ms, std::sync::atomic::Ordering::Relaxed);
        self.started().for_each(|(_, language)| language.configure(self));
    }

    pub fn api(&self) -> Arc<Api> {
        self.api.borrow().clone()
    }

    /// Adds declarations. Languages hear of them before script code next runs.
    pub fn declare(&self, add: impl FnOnce(&mut Api) -> Result<()>) -> Result<()> {
        add(Arc::make_mut(&mut self.api.borrow_mut()))?;
        self.undeclared.iter().for_each(|flag| flag.set(true));
        Ok(())
    }

    /// Brackets anything that the engine asks which may run script code.
    pub fn serve<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        let is_nested = self.serving.replace(true);
        let _restore = Defer(|| self.serving.set(is_nested));
        self.wake()?;
        let outcome = work();
        if !is_nested {
            self.settle();
        }
        outcome
    }

    /// Tells languages of new declarations.
    fn wake(&self) -> Result<()> {
        if self.closed.get() {
            return Err(Error::argument("the runtime has been freed"));
        }
        if self.is_busy() {
            return Ok(());
        }
        for (id, language) in self.started() {
            if self.undeclared[id as usize].replace(false)
                && let Err(error) = self.swap(id, || language.declare(self, &self.api()))
            {
                self.report(&error);
            }
        }
        Ok(())
    }

    /// Whether a script or a frame is under way, so that code cannot be swapped.
    fn is_busy(&self) -> bool {
        self.is_running() || self.in_frame.get()
    }

    /// Does what had to wait for the engine's outermost call to end.
    fn settle(&self) {
        if self.is_busy() {
            return;
        }
        self.reclaim();
        self.sweep();
        self.run_deferred_loads();
        self.release_borrowed_functions();
        self.post_notices();
        self.forget_refusals();
        self.forget_recent_spawns();
        self.recycle_slots();
    }

    /// Has `Language::reclaim` called as soon as no script is running.
    pub fn request_reclaim(&self, id: LanguageId) {
        self.must_reclaim[id as usize].set(true);
    }

    fn reclaim(&self) {
        for id in LanguageId::ALL {
            if self.must_reclaim[id as usize].take() {
                self.housekeep(id, |language| language.reclaim(self));
            }
        }
    }

    /// Lets languages forget the tasks and instances that have ended. No script may be running.
    fn sweep(&self) {
        self.drop_ended_tasks();
        self.destroy_detached();
    }

    /// Detaches every instance and refuses all further work. Safe under a running script.
    pub fn close(&self) {
        let is_nested = self.serving.replace(true);
        let _restore = Defer(|| self.serving.set(is_nested));
        let _ = self.wake();
        self.detach_everything();
        self.post_notices();
        self.closed.set(true);
        self.stop_all_tasks();
    }

    /// Closes the runtime and lets languages run their finalizers. No script may be running.
    pub fn finish(&self) {
        if !self.finished.replace(true) {
            self.close();
            self.sweep();
            self.release_all_functions();
            self.started().for_each(|(id, _)| self.housekeep(id, |language| language.shut_down(self)));
        }
    }

    pub fn provider(&self, id: LanguageId) -> &'static Provider {
        &self.providers[id as usize]
    }

    /// The started language of this type, for calls that only it has.
    pub fn language_as<T: Language>(&self) -> Option<&T> {
        self.started().find_map(|(_, language)| (language as &dyn Any).downcast_ref())
    }

    fn language(&self, id: LanguageId) -> &dyn Language {
        &**self.languages[id as usize].get().expect("a language with scripts has started")
    }

    fn started(&self) -> impl Iterator<Item = (LanguageId, &dyn Language)> {
        LanguageId::ALL.into_iter().filter_map(|id| Some((id, &**self.languages[id as usize].get()?)))
    }

    /// Bytes in use on a language's heap.
    pub fn memory_used(&self, id: LanguageId) -> usize {
        self.languages[id as usize].get().map_or(0, |language| language.memory_used())
    }

    /// Runs a language's own housekeeping, which may run finalizers but has no error to give. It is not refused
    /// for want of stack, since the runtime goes on as if it had been done.
    fn housekeep(&self, id: LanguageId, work: impl FnOnce(&dyn Language)) {
        self.callback_at_any_depth(|| work(self.language(id)));
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.finish();
    }
}
