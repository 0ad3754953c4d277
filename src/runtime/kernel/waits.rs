//! A task's wait for an event, for another task, or for a pending result.

use super::{Kernel, events, pending, references};
use crate::runtime::base::{Error, Holder, Result, TaskId};
use crate::runtime::values::{ObjectId, Value, Values};
use crate::runtime::world::{Awaited, TaskState};
use std::rc::Rc;

/// What a script may wait for.
#[derive(Clone, Copy, Debug)]
pub enum WaitFor<'a> {
    Event(&'a str),
    Task(TaskId),
    Result(ObjectId),
}

impl<'a> WaitFor<'a> {
    /// Scripts know an event by its name, and a task by its number.
    pub fn of(value: Value<'a>) -> Result<Self> {
        match value {
            Value::String(name) => Ok(Self::Event(name.as_str())),
            Value::Int(task) => Ok(Self::Task(task as TaskId)),
            Value::Object(object) => Ok(Self::Result(object.id)),
            _ => Err(Error::script(format!(
                "expected an event, a task or a pending result to wait for, got {}",
                value.type_name()
            ))),
        }
    }
}

fn current_task(kernel: &Kernel) -> Result<TaskId> {
    let task = kernel.execution.current_task().filter(|_| kernel.execution.is_in_task());
    task.ok_or_else(|| Error::script("only a task can wait"))
}

/// Returns whether the running task must now wait. If not, what it wants has happened already.
pub fn begin(kernel: &Kernel, what: WaitFor) -> Result<bool> {
    let task = current_task(kernel)?;
    let awaited = match what {
        WaitFor::Event(name) => Awaited::Event(events::find(kernel, name)?),
        WaitFor::Task(other) if other == task => return Err(Error::script("a task cannot wait for itself")),
        WaitFor::Task(other) => match kernel.world.tasks.state(other)? {
            TaskState::Done | TaskState::Failed => return Ok(false),
            _ => Awaited::Task(other),
        },
        WaitFor::Result(id) if pending::is_settled(kernel, id) => return Ok(false),
        WaitFor::Result(id) => Awaited::Result(id),
    };
    kernel.world.tasks.begin_wait(task, awaited);
    Ok(true)
}

/// Appends what the wait gives: an event's arguments, whether a task ended with no error, or a pending result.
pub fn end(kernel: &Kernel, what: WaitFor, out: &mut Values) -> Result<()> {
    match what {
        WaitFor::Event(_) => {
            if let Some(args) = kernel.world.tasks.take_kept(current_task(kernel)?) {
                out.extend(args.as_slice());
                lend_functions_in(kernel, &args);
                references::release_all(kernel, args.as_slice(), Holder::World);
            }
        }
        WaitFor::Task(other) => out.push(Value::Bool(kernel.world.tasks.state(other)? == TaskState::Done)),
        WaitFor::Result(id) => {
            pending::read(kernel, id, out)
                .unwrap_or_else(|| Err(Error::script("the result is still pending")))?;
        }
    }
    Ok(())
}

/// They must last until the script has taken hold of them.
fn lend_functions_in(kernel: &Kernel, values: &Values) {
    for value in values.as_slice() {
        value.for_each_reference(&mut |reference| {
            if let Value::Function(function) = *reference {
                // A stale one is an error for the script, if it calls that.
                let _ = kernel.world.callables.lend(function);
            }
        });
    }
}

/// Makes the running task's next wait count unscaled time.
pub fn use_unscaled_time(kernel: &Kernel) -> Result<()> {
    kernel.world.tasks.with(current_task(kernel)?, |task| task.is_unscaled = true);
    Ok(())
}

/// Wakes the tasks that wait for an event, which share a copy of its arguments.
#[inline]
pub(super) fn wake_with(kernel: &Kernel, awaited: Awaited, args: &[Value]) {
    let mut copy = None;
    for task in kernel.world.tasks.wake_waiters(awaited) {
        let copy = copy.get_or_insert_with(|| Rc::new(Values::of(args))).clone();
        references::retain_all(kernel, args, Holder::World);
        if let Some(untaken) = kernel.world.tasks.keep_for(task, copy) {
            references::release_all(kernel, untaken.as_slice(), Holder::World);
        }
    }
}

/// A task has ended: wakes those that wait for it, and drops what it was woken with.
pub(super) fn after_task(kernel: &Kernel, task: TaskId) {
    kernel.world.tasks.wake_waiters(Awaited::Task(task));
    if let Some(untaken) = kernel.world.tasks.take_kept(task) {
        references::release_all(kernel, untaken.as_slice(), Holder::World);
    }
}
