//! All that a language may ask of the runtime.
//!
//! Every service may be used under a running script unless it says otherwise. Attaching, detaching, loading and
//! running a frame are not among them, since those are the engine's to ask for.
//!
//! A language knows an instance by its bare slot, which it may pass here from `Language::create` until
//! `Language::destroy`.

mod calls;
mod code;
mod events;
mod execution;
mod instances;
mod objects;
mod tasks;
mod tools;

pub use events::Subscriber;

use crate::runtime::api::Api;
use crate::runtime::base::{EngineAllocator, Error, Holder, LanguageId, Limits, SnapshotMethod};
use crate::runtime::kernel::{Kernel, LogLevel};
use crate::runtime::values::Scratch;
use std::any::Any;
use std::rc::Rc;
use std::sync::Arc;

/// One language's handle to its runtime. Like the runtime, it cannot leave the thread that has it.
#[derive(Clone)]
pub struct Services {
    kernel: Rc<Kernel>,
    language: LanguageId,
    /// What the language counts as when it holds a function or an object.
    holder: Holder,
}

impl Services {
    pub(in crate::runtime) fn new(kernel: Rc<Kernel>, language: LanguageId) -> Self {
        let holder = match kernel.files.types.info(language).snapshots {
            SnapshotMethod::CopyHeap => Holder::World,
            SnapshotMethod::KeepObjects => Holder::Other,
        };
        Self { kernel, language, holder }
    }

    /// The language that this handle was made for.
    pub fn language(&self) -> LanguageId {
        self.language
    }

    #[inline]
    pub fn limits(&self) -> Limits {
        self.kernel.limits.get()
    }

    /// Whether the same scripts and calls must give the same results in every run. It is fixed before any language starts.
    #[inline]
    pub fn is_deterministic(&self) -> bool {
        self.kernel.execution.control().is_deterministic()
    }

    /// A copy of the language's own options.
    pub fn options<T: Any + Clone + Default>(&self) -> T {
        self.kernel.options.get()
    }

    /// The engine's latest declarations.
    pub fn api(&self) -> Arc<Api> {
        self.kernel.api.borrow().clone()
    }

    /// An empty list of values, whose memory is used again afterwards.
    #[inline]
    pub fn scratch(&self) -> Scratch<'_> {
        self.kernel.scratch.take()
    }

    /// Writes one line to the engine's log handler, which may call back in.
    pub fn log(&self, level: LogLevel, message: &str) {
        self.kernel.log(level, message);
    }

    /// Hands over an error that no call can return and that disables nothing. The error handler may call back in.
    pub fn report(&self, error: &Error) {
        self.kernel.report(error);
    }

    /// The sum of the `dt` that every `OnUpdate` has had, in seconds.
    pub fn game_time(&self) -> f64 {
        self.kernel.world.clock.get().game
    }

    /// The same as if the time scale had always been 1.
    pub fn unscaled_time(&self) -> f64 {
        self.kernel.world.clock.get().unscaled
    }

    /// Where the language's heap is to come from, if not from the system.
    pub fn allocator(&self) -> Option<EngineAllocator> {
        self.kernel.allocator
    }

    /// Lends the game's random numbers to `draw`, which must run no script code.
    #[inline]
    pub fn with_random<R>(&self, draw: impl FnOnce(&mut fastrand::Rng) -> R) -> R {
        draw(&mut self.kernel.world.random.borrow_mut())
    }
}
