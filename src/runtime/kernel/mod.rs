//! The operations that run script code, and the rules around them.
//!
//! [`Kernel`] only holds the parts of a runtime together. The operations are plain functions, in one module for each
//! subject, so that a call such as `lifecycle::detach(kernel, instance)` says where to read on.

pub mod calls;
pub mod cleanup;
pub mod debugging;
mod dispatch;
pub mod events;
pub mod faults;
pub mod fields;
mod floods;
pub mod functions;
mod languages;
pub mod lifecycle;
mod message_floods;
pub mod messages;
pub mod objects;
pub mod pending;
pub mod phases;
pub mod profiling;
pub mod queries;
pub mod references;
mod reports;
pub mod runaways;
pub mod saves;
pub mod scheduler;
pub mod scripts;
pub mod snapshots;
mod spawns;
pub mod stacks;
pub mod switches;
pub mod tasks;
pub mod waits;
pub mod worlds;

pub use events::{EngineListener, Subscription};
pub use reports::{ErrorHandler, LogHandler, LogLevel};
pub use scheduler::Budget;
pub use scripts::ScriptInfo;
pub use snapshots::Snapshot;
pub use switches::InstanceState;
pub use tasks::TaskInfo;
pub use waits::WaitFor;
pub use worlds::ObjectHooks;

use crate::runtime::api::Api;
use crate::runtime::base::{
    EngineAllocator, FaultPolicy, InstanceId, LanguageId, LanguageOptions, Limits, Result,
};
use crate::runtime::execution::Execution;
use crate::runtime::files::{FileTypes, Files};
use crate::runtime::language::{Language, LanguageState};
use crate::runtime::registry::{Scripts, StatisticsTable, Symbols};
use crate::runtime::values::ScratchPool;
use crate::runtime::world::{Author, World};
use std::cell::{Cell, RefCell};
use std::sync::Arc;

pub struct Kernel {
    // What the engine has set.
    pub limits: Cell<Limits>,
    /// How much fuel a task's step may spend before it may be split.
    pub step_fuel: Cell<u64>,
    pub fault_policy: Cell<FaultPolicy>,
    pub allocator: Option<EngineAllocator>,
    pub options: LanguageOptions,
    pub api: RefCell<Arc<Api>>,
    pub reports: reports::Reports,
    pub engine_listeners: events::EngineListeners,

    // What the engine has lent to scripts.
    pub objects: objects::Objects,
    pending: pending::PendingResults,

    // The code that is loaded.
    pub languages: languages::StartedLanguages,
    pub files: Files,
    pub scripts: Scripts,
    pub symbols: Symbols,
    event_names: events::EventNames,
    pub statistics: StatisticsTable,

    /// The state of the game. But for the engine's objects, nothing else here outlasts a call from the engine and changes as the game is
    /// played.
    pub world: World,
    snapshots: snapshots::Snapshots,
    pub worlds: worlds::SavedWorlds,

    // The tools that watch the game.
    pub profiler: profiling::Profiler,
    pub debugging: debugging::Debugging,

    // What is going on at this moment.
    pub execution: Execution,
    pub scratch: ScratchPool,
    pub pending_effects: scripts::PendingEffects,
    delivery: messages::Delivery,
    recent: floods::RecentActivity,
    /// Set once the engine has asked to free the runtime.
    pub is_closed: Cell<bool>,
    /// Set while the world is being copied or replaced. The engine's hooks and handlers must run no script meanwhile.
    pub is_frozen: Cell<bool>,
}

impl Kernel {
    pub fn new(types: FileTypes, allocator: Option<EngineAllocator>) -> Result<Self> {
        let limits = Limits::default();
        Ok(Self {
            limits: Cell::new(limits),
            step_fuel: Cell::new(scheduler::DEFAULT_STEP_FUEL),
            fault_policy: Default::default(),
            allocator,
            options: Default::default(),
            api: Default::default(),
            reports: Default::default(),
            engine_listeners: Default::default(),
            objects: Default::default(),
            pending: Default::default(),
            languages: languages::StartedLanguages::new(types.languages().count()),
            files: Files::new(types),
            scripts: Default::default(),
            symbols: Default::default(),
            event_names: Default::default(),
            statistics: Default::default(),
            world: Default::default(),
            snapshots: Default::default(),
            worlds: Default::default(),
            profiler: Default::default(),
            debugging: Default::default(),
            execution: Execution::new(limits.call_ms)?,
            scratch: Default::default(),
            pending_effects: Default::default(),
            delivery: Default::default(),
            recent: Default::default(),
            is_closed: Cell::new(false),
            is_frozen: Cell::new(false),
        })
    }

    /// Runs script code as one callback, with a time limit of its own, on behalf of an instance or of none. If it
    /// runs away, what it made without end is taken back.
    #[inline]
    pub fn callback<R>(&self, instance: Option<InstanceId>, run: impl FnOnce() -> Result<R>) -> Result<R> {
        self.execution.callback(instance.into(), || {
            let outcome = run();
            if let Err(error) = &outcome {
                floods::undo(self, self.current_author(), error);
            }
            outcome
        })
    }

    /// Has a language do work of its own, which may run finalizers but has no error to give. This is never refused
    /// for want of stack, since the runtime goes on as if the work had been done.
    pub fn notify_language(&self, id: LanguageId, work: impl FnOnce(&dyn Language)) {
        let language = self.languages.get(id);
        self.execution.callback_at_any_depth(|| work(&*language));
    }

    /// Runs a language's work on a whole world, which may take any time. A callback that begins inside it is timed.
    pub fn untimed_callback<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        self.callback(None, || self.execution.off_the_clock(work))
    }

    pub fn with_state_of<R>(
        &self,
        id: LanguageId,
        work: impl FnOnce(&dyn LanguageState) -> Result<R>,
    ) -> Result<R> {
        let language = self.languages.get(id);
        self.untimed_callback(|| work(language.state()))
    }

    /// Sets `is_frozen` until the result is dropped.
    pub fn freeze(&self) -> impl Sized {
        self.is_frozen.set(true);
        scopeguard::guard(&self.is_frozen, |is_frozen| is_frozen.set(false))
    }

    /// The instance on whose behalf script code is running.
    #[inline]
    pub fn current_instance(&self) -> Option<InstanceId> {
        self.execution.current_slot().map(|slot| self.world.instances.id_at(slot))
    }

    /// Who is charged for what the running code does.
    #[inline]
    pub fn current_author(&self) -> Author {
        if !self.execution.is_running() {
            Author::Engine
        } else if let Some(instance) = self.current_instance() {
            self.author_of(instance)
        } else if let Some(task) = self.execution.current_task() {
            Author::Task(task)
        } else {
            Author::Call(self.execution.outermost_serial())
        }
    }

    #[inline]
    pub fn author_of(&self, instance: InstanceId) -> Author {
        Author::Instance { id: instance, script: self.world.instances.info(instance).script }
    }

    /// The instance that an author is, if it is one and is still attached.
    pub fn attached_instance(&self, author: Author) -> Option<InstanceId> {
        match author {
            Author::Instance { id, .. } if self.world.instances.is_attached(id) => Some(id),
            _ => None,
        }
    }
}
