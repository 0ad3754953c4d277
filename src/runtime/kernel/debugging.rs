//! Where a debugger joins the runtime: what it is told, and what it may look at. It knows no protocol.

use super::stacks::{self, LocatedFrame};
use super::tasks::{self, TaskInfo};
use super::{Kernel, LogLevel};
use crate::runtime::base::{Entity, Error, LanguageId, Result, TaskId};
use crate::runtime::files::Files;
use crate::runtime::language::{Debuggee, Tracing};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;

/// Each method that gets an [`Inspector`] may stop the game, by not returning. While one of those runs, no other is
/// called, so code that the debugger evaluates meets no breakpoint.
pub trait Debugger {
    /// Whether [`Self::serve`] has anything to do. It is asked at every poll.
    fn wants_attention(&self) -> bool;

    fn serve(&self, game: &Inspector, moment: Moment);

    /// Returns whether a client has come and is ready. With no deadline, it waits for as long as the engine lets it.
    fn wait_for_client(&self, _game: &Inspector, _deadline: Option<Instant>) -> bool {
        true
    }

    /// See the methods of `Services` that have these four names.
    fn reach_line(&self, game: &Inspector, language: LanguageId, file: &str, line: u32, depth: u32);

    fn reach_fault(&self, game: &Inspector, error: &Error, is_caught: bool);

    fn has_breakpoints_in(&self, files: &Files, file: &str) -> bool;

    fn place_breakpoints(&self, files: &Files, file: &str, lines_with_code: &[u32]) -> Vec<u32>;

    /// A line of output or an error, which the engine gets too.
    fn log(&self, level: LogLevel, message: &str);
}

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    BetweenFrames,
    /// A script of this language polls. It may be in the middle of a built-in, where no script can be run.
    Poll(LanguageId),
}

/// Keeps the engine's window alive while the game is stopped, and returns whether the game may stay so. It must not call
/// back in.
pub type StopHandler = Rc<dyn Fn() -> bool>;

#[derive(Default)]
pub struct Debugging {
    pub stop_handler: RefCell<Option<StopHandler>>,
    debugger: RefCell<Option<Rc<dyn Debugger>>>,
    tracing: Cell<Tracing>,
    /// Whether the debugger has control.
    is_busy: Cell<bool>,
}

impl Debugging {
    #[inline]
    pub fn debugger(&self) -> Option<Rc<dyn Debugger>> {
        self.debugger.borrow().clone()
    }

    pub fn tracing(&self) -> Tracing {
        self.tracing.get()
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy.get()
    }
}

pub fn set_debugger(kernel: &Kernel, debugger: Option<Rc<dyn Debugger>>) {
    let game = Inspector { kernel };
    game.set_tracing(Tracing::Off);
    game.set_clocks_stopped(false);
    // The old one may wait for its threads as it goes, which needs no borrow.
    drop(kernel.debugging.debugger.replace(debugger));
}

/// Gives the debugger control, if there is one and it does not have control already.
pub fn with_debugger(kernel: &Kernel, work: impl FnOnce(&dyn Debugger, &Inspector)) {
    let Some(debugger) = kernel.debugging.debugger().filter(|_| !kernel.debugging.is_busy()) else { return };
    kernel.debugging.is_busy.set(true);
    scopeguard::defer! { kernel.debugging.is_busy.set(false) }
    work(&*debugger, &Inspector { kernel });
}

/// Lets the debugger answer its client.
#[inline]
pub fn serve(kernel: &Kernel, moment: Moment) {
    if kernel.debugging.debugger.borrow().as_ref().is_some_and(|debugger| debugger.wants_attention()) {
        with_debugger(kernel, |debugger, game| debugger.serve(game, moment));
    }
}

/// The game as a debugger sees it.
pub struct Inspector<'kernel> {
    kernel: &'kernel Kernel,
}

impl Inspector<'_> {
    /// Runs `work` outside the game's time: no limit counts it, and the fuel that it spends is given back. Whatever
    /// takes long or runs script code belongs in here.
    pub fn hold<R>(&self, work: impl FnOnce() -> R) -> R {
        self.kernel.execution.hold(work)
    }

    /// Outside a hold: lets scripts go on with no time limit, or with it again.
    pub fn set_clocks_stopped(&self, are_stopped: bool) {
        self.kernel.execution.set_clocks_stopped(are_stopped);
    }

    pub fn set_tracing(&self, tracing: Tracing) {
        if self.kernel.debugging.tracing.replace(tracing) != tracing {
            self.for_each_debuggee(|_, debuggee| debuggee.set_tracing(tracing));
        }
    }

    pub fn for_each_debuggee(&self, mut visit: impl FnMut(LanguageId, &dyn Debuggee)) {
        for id in self.kernel.languages.ids() {
            if let Some(debuggee) = self.kernel.languages.get(id).tools().debuggee() {
                visit(id, debuggee);
            }
        }
    }

    pub fn is_debuggee(&self, language: LanguageId) -> bool {
        self.kernel.languages.get(language).tools().debuggee().is_some()
    }

    /// Lends a language to `work`, as a callback with a time limit of its own, on behalf of the task's instance or else
    /// the running one. This is for use within a hold.
    pub fn with_debuggee<R>(
        &self,
        id: LanguageId,
        task: Option<TaskId>,
        work: impl FnOnce(&dyn Debuggee) -> Result<R>,
    ) -> Result<R> {
        let kernel = self.kernel;
        let language = kernel.languages.get(id);
        let Some(debuggee) = language.tools().debuggee() else {
            return Err(Error::unavailable(format!("{} has debuggers of its own", self.language_name(id))));
        };
        if kernel.is_frozen.get() {
            return Err(Error::unavailable(
                "variables cannot be used while the world is being saved or loaded",
            ));
        }
        let instance = match task.and_then(|task| kernel.world.tasks.with(task, |task| task.owner)) {
            Some(owner) if task != self.current_task() => owner,
            _ => kernel.current_instance(),
        };
        kernel.execution.timed_during_hold(|| kernel.callback(instance, || work(debuggee)))
    }

    pub fn language_name(&self, language: LanguageId) -> &'static str {
        self.kernel.files.types.info(language).name
    }

    pub fn files(&self) -> &Files {
        &self.kernel.files
    }

    /// The innermost frames of a task, or with `None` of whatever is running.
    pub fn stack(&self, task: Option<TaskId>, limit: usize) -> Vec<LocatedFrame> {
        match task {
            Some(task) => stacks::of_task(self.kernel, task, limit),
            None => stacks::running(self.kernel, limit),
        }
    }

    /// The tasks that have not ended, oldest first.
    pub fn tasks(&self) -> Vec<TaskInfo> {
        tasks::list(self.kernel)
    }

    pub fn has_task(&self, task: TaskId) -> bool {
        self.current_task() == Some(task) || self.kernel.world.tasks.with(task, |_| ()).is_some()
    }

    pub fn current_task(&self) -> Option<TaskId> {
        self.kernel.execution.current_task()
    }

    /// The script and the entity on whose behalf code is running.
    pub fn current_instance(&self) -> Option<(Rc<str>, Entity)> {
        let info = self.kernel.world.instances.info(self.kernel.current_instance()?);
        Some((self.kernel.scripts.name(info.script), info.entity))
    }

    /// See `Services::nesting`.
    pub fn nesting(&self) -> u32 {
        self.kernel.execution.nesting()
    }

    /// It changes whenever the engine or the runtime begins another call of a script, with none further out.
    pub fn outermost_call(&self) -> u64 {
        self.kernel.execution.outermost_call()
    }

    /// Gives the engine its turn during a stop. Returns false if it wants the game back, or has asked to free the runtime.
    pub fn may_stay_stopped(&self) -> bool {
        let handler = self.kernel.debugging.stop_handler.borrow().clone();
        !self.kernel.is_closed.get() && handler.is_none_or(|handler| handler())
    }
}
