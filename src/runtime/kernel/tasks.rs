//! Starting, pausing and ending tasks. `scheduler` runs them.

use super::{Kernel, faults, floods, waits};
use crate::runtime::base::{Entity, Error, InstanceId, LanguageId, NO_ENTITY, Result, ScriptId, TaskId};
use crate::runtime::language::NewTask;
use crate::runtime::world::{Author, HIGHEST_PRIORITY, LifeStage, MEDIUM_PRIORITY, ScheduledTask, TaskState};
use std::sync::Arc;

/// The limit for all the instances of one script, so that a script which starts tasks without end takes nothing
/// from the others. It is far above real use.
const MAX_TASKS: usize = 2_000_000;

pub struct TaskInfo {
    pub id: TaskId,
    pub state: TaskState,
    pub priority: u32,
    pub name: Arc<str>,
    pub script: Option<ScriptId>,
    pub entity: Entity,
}

pub(super) fn check_priority(priority: u32) -> Result<()> {
    if priority > HIGHEST_PRIORITY {
        return Err(Error::argument(format!("a priority is from 1 to {HIGHEST_PRIORITY}, not {priority}")));
    }
    Ok(())
}

/// 0 asks for the default.
fn effective_priority(priority: u32) -> u32 {
    if priority == 0 { MEDIUM_PRIORITY } else { priority.min(HIGHEST_PRIORITY) }
}

/// For a script that starts a task: schedules it, with the current instance as its owner. The language gets
/// `drop_task` even if this fails. An error has `Status::Script`, and no place.
pub fn spawn(kernel: &Kernel, language: LanguageId, task: NewTask) -> Result<TaskId> {
    if let Err(error) = check_spawn(kernel, &task) {
        kernel.world.tasks.discard(language, task.token);
        return Err(error);
    }
    Ok(schedule(kernel, language, task, kernel.current_instance()))
}

fn check_spawn(kernel: &Kernel, task: &NewTask) -> Result<()> {
    let author = kernel.current_author();
    if kernel.world.tasks.count_of(author.script()) >= MAX_TASKS {
        kernel.recent.record_refusal(author);
        return Err(Error::script(format!("too many tasks: the limit is {MAX_TASKS}")));
    }
    check_priority(task.priority).map_err(Error::for_script)
}

/// Makes a task ready. One whose owner is gone ends at once, and one whose owner may not run is held.
pub fn schedule(kernel: &Kernel, language: LanguageId, new: NewTask, owner: Option<InstanceId>) -> TaskId {
    let instances = &kernel.world.instances;
    let mut task = ScheduledTask::new(language, new.token, new.name, effective_priority(new.priority));
    task.owner = owner;
    task.script = owner.map(|owner| instances.info(owner).script);
    let id = kernel.world.tasks.add(task);

    let is_detached = |owner| instances.with(owner, |record| record.stage == LifeStage::Detached);
    if owner.is_some_and(is_detached) || kernel.is_closed.get() {
        end(kernel, id, TaskState::Done);
    } else if owner.is_some_and(|owner| must_hold_tasks(kernel, owner)) {
        set_held(kernel, id, true);
    }
    id
}

/// A waiting task's clock stops too. The running task is suspended as soon as its own code has control again.
pub fn set_paused(kernel: &Kernel, id: TaskId, is_paused: bool) -> Result<()> {
    check_not_ended(kernel, id)?;
    change_suspension(kernel, id, |task| task.is_paused = is_paused);
    if kernel.execution.current_task() == Some(id) {
        kernel.execution.set_task_paused(is_paused);
    }
    Ok(())
}

fn set_held(kernel: &Kernel, id: TaskId, is_held: bool) {
    change_suspension(kernel, id, |task| task.is_held = is_held);
}

pub fn set_priority(kernel: &Kernel, id: TaskId, priority: u32) -> Result<()> {
    check_priority(priority)?;
    check_not_ended(kernel, id)?;
    kernel.world.tasks.with(id, |task| task.priority = effective_priority(priority));
    Ok(())
}

fn check_not_ended(kernel: &Kernel, id: TaskId) -> Result<()> {
    match kernel.world.tasks.state(id)? {
        TaskState::Done | TaskState::Failed => Err(Error::not_found(format!("task {id} has ended"))),
        _ => Ok(()),
    }
}

/// Makes an edit that may suspend a task or let it go on, and moves the task out of its queue or back in.
fn change_suspension(kernel: &Kernel, id: TaskId, edit: impl FnOnce(&mut ScheduledTask)) {
    let tasks = &kernel.world.tasks;
    let Some(was_suspended) = tasks.with(id, |task| task.is_suspended()) else { return };
    tasks.with(id, edit);
    let is_suspended = tasks.with(id, |task| task.is_suspended()) == Some(true);
    if is_suspended == was_suspended {
        return;
    }

    if kernel.execution.current_task() == Some(id) {
        // It is in no queue while it runs. The scheduler looks at it again when its slice ends.
        kernel.execution.set_must_yield(is_suspended);
    } else if is_suspended {
        tasks.dequeue(id, kernel.world.clock.get());
    } else {
        tasks.enqueue(id, kernel.world.clock.get());
    }
}

/// Stopping a task that has ended does nothing.
pub fn stop(kernel: &Kernel, id: TaskId) -> Result<()> {
    kernel.world.tasks.state(id)?;
    end(kernel, id, TaskState::Done);
    Ok(())
}

/// Ends a task as `Done` or `Failed`, and reports nothing.
pub fn end(kernel: &Kernel, id: TaskId, state: TaskState) {
    let Some(task) = kernel.world.tasks.end(id, state) else { return };
    if let Some(owner) = task.owner
        && state == TaskState::Failed
    {
        kernel.world.instances.with(owner, |record| record.main_task_failed |= record.main_task == Some(id));
    }
    if kernel.execution.current_task() == Some(id) {
        kernel.execution.set_must_yield(true);
    }
    waits::after_task(kernel, id);
}

/// The same for every task for which `is_wanted` holds.
pub fn end_where(kernel: &Kernel, state: TaskState, is_wanted: impl Fn(&ScheduledTask) -> bool) {
    for id in kernel.world.tasks.find_all(is_wanted) {
        end(kernel, id, state);
    }
}

pub(super) fn stop_all_of(kernel: &Kernel, owner: InstanceId) {
    for id in kernel.world.tasks.owned_by(owner) {
        end(kernel, id, TaskState::Done);
    }
}

fn must_hold_tasks(kernel: &Kernel, owner: InstanceId) -> bool {
    let instances = &kernel.world.instances;
    instances.with(owner, |record| record.has_faulted()) || !instances.is_switched_on(owner)
}

/// An instance's tasks stand still while it is disabled or switched off.
pub(super) fn update_holds_of(kernel: &Kernel, owner: InstanceId) {
    let is_held = must_hold_tasks(kernel, owner);
    for id in kernel.world.tasks.owned_by(owner) {
        set_held(kernel, id, is_held);
    }
}

/// Ends a task with an error, which is its owner's fault if it has one. The error handler runs.
pub fn fail(kernel: &Kernel, id: TaskId, error: Error) {
    let (owner, script) = kernel.world.tasks.with(id, |task| (task.owner, task.script)).unwrap_or_default();
    fail_as(kernel, id, owner, script, error);
}

/// The same for a task that may have been stopped as it ran, and whose owner and script must therefore be given.
pub(super) fn fail_as(
    kernel: &Kernel,
    id: TaskId,
    owner: Option<InstanceId>,
    script: Option<ScriptId>,
    error: Error,
) {
    let name = kernel.world.tasks.with(id, |task| task.name.clone());
    end(kernel, id, TaskState::Failed);
    let Some(owner) = owner else {
        let error = faults::name_script_if_unnamed(kernel, script, error);
        floods::undo(kernel, Author::Task(id), &error);
        kernel.report(&error);
        return;
    };

    let script = kernel.world.instances.info(owner).script;
    let was_stopped = kernel.world.runaways.is_stopped(script);
    faults::fault(kernel, owner, error);
    let has_stopped_the_script = !was_stopped && kernel.world.runaways.is_stopped(script);
    if has_stopped_the_script && let Some(name) = name {
        // The other instances' tasks of the same function would go on in the old code after a reload, and would
        // stop the script again.
        end_where(kernel, TaskState::Failed, |task| {
            task.script == Some(script) && task.owner.is_some() && task.name == name
        });
    }
}

/// The tasks that have not ended, oldest first.
pub fn list(kernel: &Kernel) -> Vec<TaskInfo> {
    let describe = |id| {
        kernel.world.tasks.with(id, |task| TaskInfo {
            id,
            state: task.state(),
            priority: task.priority,
            name: task.name.clone(),
            script: task.script,
            entity: task.owner.map_or(NO_ENTITY, |owner| kernel.world.instances.info(owner).entity),
        })
    };
    kernel.world.tasks.find_all(|_| true).into_iter().filter_map(describe).collect()
}
