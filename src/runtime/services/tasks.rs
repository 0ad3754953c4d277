//! Starting and controlling tasks.

use super::Services;
use crate::runtime::base::{Callable, Error, LanguageToken, Result, TaskId};
use crate::runtime::kernel::{WaitFor, cleanup, functions, tasks, waits};
use crate::runtime::language::NewTask;
use crate::runtime::values::{Value, Values};
use crate::runtime::world::TaskState;

impl Services {
    /// Schedules a task that this language has made, with the current instance as its owner. The language gets
    /// `drop_task` even if this fails.
    pub fn spawn(&self, task: NewTask) -> Result<TaskId> {
        tasks::spawn(&self.kernel, self.language, task)
    }

    /// Starts another language's function as a task.
    pub fn start_task(&self, function: Callable, args: &[Value]) -> Result<TaskId> {
        functions::start_as_task(&self.kernel, function, args, 0)
    }

    /// The task whose slice is running, even if that task has since called the engine.
    pub fn current_task(&self) -> Option<TaskId> {
        self.kernel.execution.current_task()
    }

    /// Whether the running code is a task's own, with no call from the engine or another script in between. Only
    /// then can it wait.
    pub fn is_in_task(&self) -> bool {
        self.kernel.execution.is_in_task()
    }

    /// Says what the running task is about to wait for. If this returns true, the task must next end its slice with
    /// `SliceEnd::Wait(0.0)`, and is resumed once that has happened. Either way it then calls [`Self::end_wait`].
    /// The language first makes sure that the task can wait where it is, and it holds a pending result throughout.
    pub fn begin_wait(&self, what: WaitFor) -> Result<bool> {
        waits::begin(&self.kernel, what).map_err(Error::for_script)
    }

    /// Appends an event's arguments, whether a task has ended with no error, or a pending result if it has a value. The
    /// error of a pending result that the engine has failed is for the script to catch.
    pub fn end_wait(&self, what: WaitFor, out: &mut Values) -> Result<()> {
        waits::end(&self.kernel, what, out).map_err(Error::for_script)
    }

    /// Makes the running task's next `SliceEnd::Wait` count unscaled time.
    pub fn use_unscaled_time(&self) -> Result<()> {
        waits::use_unscaled_time(&self.kernel)
    }

    pub fn task_state(&self, task: TaskId) -> Result<TaskState> {
        self.kernel.world.tasks.state(task)
    }

    /// A waiting task's clock stops too. A task that pauses or stops itself should poll next, and is told to yield.
    pub fn pause_task(&self, task: TaskId) -> Result<()> {
        tasks::set_paused(&self.kernel, task, true)
    }

    pub fn resume_task(&self, task: TaskId) -> Result<()> {
        tasks::set_paused(&self.kernel, task, false)
    }

    /// Stopping a task that has ended does nothing.
    pub fn stop_task(&self, task: TaskId) -> Result<()> {
        tasks::stop(&self.kernel, task)
    }

    pub fn set_task_priority(&self, task: TaskId, priority: u32) -> Result<()> {
        tasks::set_priority(&self.kernel, task, priority)
    }

    /// Ends a task with an error, which is its owner's fault if it has one. The error handler runs.
    pub fn fail_task(&self, task: TaskId, error: Error) {
        tasks::fail(&self.kernel, task, error);
    }

    /// Ends some of this language's tasks as failed, and reports nothing: the language tells their one cause itself.
    pub fn fail_tasks(&self, has_failed: impl Fn(LanguageToken) -> bool) {
        tasks::end_where(&self.kernel, TaskState::Failed, |task| {
            task.language == self.language && has_failed(task.token)
        });
    }

    /// Has `Language::drop_task` called now for the tasks that have ended. No script may be running.
    pub fn drop_ended_tasks(&self) {
        cleanup::drop_ended_tasks(&self.kernel);
    }
}
