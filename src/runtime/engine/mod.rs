//! The runtime as the engine sees it.
//!
//! [`Runtime`] has a method for about each function of the C API. Most only pass the call on to the kernel. What is
//! done here is what a script must never do under its own feet: running a frame, and loading or unloading code.

mod code;
mod frame;
mod gate;
mod languages;
mod load;
mod objects;
mod scripting;
mod settings;
mod swap;
mod tools;
mod watch;
mod worlds;

pub use languages::{Provider, StartFn};
pub use scripting::Attachment;

use crate::runtime::base::{EngineAllocator, Error, Result, Status};
use crate::runtime::files::FileTypes;
use crate::runtime::kernel::{self, Kernel, cleanup, lifecycle, tasks};
use crate::runtime::values::Scratch;
use crate::runtime::world::TaskState;
use std::cell::Cell;
use std::rc::Rc;

/// One game's scripts, in every language.
pub struct Runtime {
    languages: languages::Languages,
    kernel: Rc<Kernel>,
    gate: gate::Gate,
    compiles: watch::BackgroundCompiles,
    /// Whether a call from the engine is under way. A handler's calls are inside that one, even with no script between.
    is_serving: Cell<bool>,
    is_finished: Cell<bool>,
}

impl Runtime {
    /// Each language's `LanguageId` is its position in `providers`. None starts until it has a file to load.
    pub fn new(providers: &'static [Provider]) -> Result<Self> {
        Self::with_allocator(providers, None)
    }

    pub fn with_allocator(
        providers: &'static [Provider],
        allocator: Option<EngineAllocator>,
    ) -> Result<Self> {
        let types = FileTypes::new(providers.iter().map(|provider| provider.info));
        Ok(Self {
            languages: languages::Languages::new(providers),
            kernel: Rc::new(Kernel::new(types, allocator)?),
            gate: gate::Gate::default(),
            compiles: watch::BackgroundCompiles::default(),
            is_serving: Cell::new(false),
            is_finished: Cell::new(false),
        })
    }

    /// Wraps every call from the engine that may run script code. Before it, languages hear of new declarations.
    /// After the outermost one, whatever could not be done under a running script is done.
    #[inline]
    pub fn serve<R>(&self, call: impl FnOnce() -> Result<R>) -> Result<R> {
        if self.kernel.is_closed.get() {
            return Err(Error::argument("the runtime has been freed"));
        }
        if self.kernel.is_frozen.get() {
            return Err(Error::new(
                Status::Busy,
                "no script can run while the world is being saved or loaded",
            ));
        }
        let is_nested = self.is_serving.replace(true);
        scopeguard::defer! { self.is_serving.set(is_nested) }

        languages::flush_declarations(self);
        let outcome = call();
        if !is_nested {
            self.run_deferred_work();
        }
        outcome
    }

    fn run_deferred_work(&self) {
        let Some(permit) = gate::permit(self) else { return };
        cleanup::recover_from_leaks(&self.kernel);
        cleanup::sweep(&self.kernel);
        swap::apply_pending_effects(&self.kernel, &permit);
        load::run_deferred_requests(self);
        cleanup::end_engine_call(&self.kernel);
    }

    /// An empty list of values, whose memory is used again afterwards.
    #[inline]
    pub fn scratch(&self) -> Scratch<'_> {
        self.kernel.scratch.take()
    }

    /// Detaches every instance, and refuses all further work. It may be called under a running script.
    pub fn close(&self) {
        let kernel = &*self.kernel;
        let is_nested = self.is_serving.replace(true);
        scopeguard::defer! { self.is_serving.set(is_nested) }
        if !kernel.is_closed.get() {
            languages::flush_declarations(self);
        }

        // The second round is for what the `OnDestroy`s of the first have attached. That has had no `OnCreate`, and
        // so gets no `OnDestroy` in which to attach more, unless they called it too.
        for _ in 0..2 {
            lifecycle::detach_each(kernel, &kernel.world.instances.attached_where(|_| true));
        }
        kernel.flush_reports();
        kernel.is_closed.set(true);
        tasks::end_where(kernel, TaskState::Done, |_| true);
    }

    /// Closes the runtime, and lets the languages run their finalizers. No script may be running.
    pub fn finish(&self) {
        if self.is_finished.get() {
            return;
        }
        self.is_finished.set(true);
        self.close();

        let kernel = &*self.kernel;
        kernel::debugging::set_debugger(kernel, None);
        kernel::profiling::stop(kernel);
        kernel::profiling::set_zone_handler(kernel, None);
        kernel::snapshots::invalidate_all(kernel);
        cleanup::sweep(kernel);
        kernel.world.callables.release_all();
        cleanup::release_unused_functions(kernel);
        for id in kernel.languages.ids() {
            kernel.notify_language(id, |language| language.shut_down());
        }
        kernel::pending::take_in_answers(kernel);
        kernel.objects.drop_all_holds();
        kernel::objects::release_unheld(kernel);
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.finish();
    }
}
