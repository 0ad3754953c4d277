//! Tasks: script functions that run a little in each frame.

use super::arguments::{c_string, not_null, required, text, values};
use super::entry::{guard, plait_runtime, run};
use super::errors::plait_status;
use super::values::{plait_entity, plait_value};
use crate::runtime::TaskState;
use std::ffi::{c_char, c_void};

/// A handle to a task. Never 0, never used again, and needs no release. One that this runtime never gave out
/// gives `PLAIT_ERR_NOT_FOUND`.
pub type plait_task = u64;

/// What a task is doing.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum plait_task_state {
    /// It runs when it gets a share of the budget.
    PLAIT_TASK_READY = 0,
    /// It waits for game time to pass.
    PLAIT_TASK_WAITING = 1,
    /// It was paused, or its instance is disabled.
    PLAIT_TASK_PAUSED = 2,
    /// It ended, or was stopped.
    PLAIT_TASK_DONE = 3,
    /// It ended with an error. The latest 4,096 such are remembered; older ones read as done.
    PLAIT_TASK_FAILED = 4,
}

impl From<TaskState> for plait_task_state {
    fn from(state: TaskState) -> Self {
        match state {
            TaskState::Ready => Self::PLAIT_TASK_READY,
            TaskState::Waiting => Self::PLAIT_TASK_WAITING,
            TaskState::Paused => Self::PLAIT_TASK_PAUSED,
            TaskState::Done => Self::PLAIT_TASK_DONE,
            TaskState::Failed => Self::PLAIT_TASK_FAILED,
        }
    }
}

/// Starts a function, by its `plait_call` name and with a copy of `args`, as a task that runs from the next
/// frame. Ready tasks share the budget in proportion to `priority`: 1 to 100, where low is 20, medium 40 and
/// high 80; 0 is the script's own, else medium. `out` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_start(
    runtime: *mut plait_runtime,
    function: *const c_char,
    args: *const plait_value,
    count: usize,
    priority: u32,
    out: *mut plait_task,
) -> plait_status {
    let mut task = 0;
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        let status = run(runtime, |rt| {
            let function = rt.function_named(text(function, "the function's name")?)?;
            let args = values(rt, args, count)?;
            task = rt.start_task(function, args.as_slice(), priority)?;
            Ok(())
        });
        if !out.is_null() {
            out.write(task);
        }
        status
    }
}

/// Pauses a task, and its wait with it. One that has ended gives `PLAIT_ERR_NOT_FOUND`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_task_pause(runtime: *mut plait_runtime, task: plait_task) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { guard(runtime, |rt| rt.set_task_paused(task, true)) }
}

/// Lets a paused task go on. One that has ended gives `PLAIT_ERR_NOT_FOUND`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_task_resume(runtime: *mut plait_runtime, task: plait_task) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { guard(runtime, |rt| rt.set_task_paused(task, false)) }
}

/// Ends a task for good. One that has ended already stays as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_task_stop(runtime: *mut plait_runtime, task: plait_task) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { guard(runtime, |rt| rt.stop_task(task)) }
}

/// Gives a task a new priority, from 1 to 100.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_task_set_priority(
    runtime: *mut plait_runtime,
    task: plait_task,
    priority: u32,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { guard(runtime, |rt| rt.set_task_priority(task, priority)) }
}

/// Writes a task's state to `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_task_get_state(
    runtime: *mut plait_runtime,
    task: plait_task,
    out: *mut plait_task_state,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            not_null(out, "the place for the state")?;
            out.write(rt.task_state(task)?.into());
            Ok(())
        })
    }
}

/// A task in a listing. Only Plait allocates one, and later releases may add fields at the end.
#[repr(C)]
pub struct plait_task_info {
    /// Its handle.
    pub task: plait_task,
    /// What it is doing.
    pub state: plait_task_state,
    /// From 1 to 100.
    pub priority: u32,
    /// The function that it began with.
    pub name: *const c_char,
    /// Its script, or "".
    pub script: *const c_char,
    /// The entity of the instance that owns it, or `PLAIT_NO_ENTITY`.
    pub entity: plait_entity,
}

/// Gets a task, which lives with its strings until the function returns. It may call back into the runtime.
pub type plait_task_visitor = Option<unsafe extern "C" fn(task: *const plait_task_info, user: *mut c_void)>;

/// Visits every task that has not ended, oldest first, those that scripts started too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_list_tasks(
    runtime: *mut plait_runtime,
    visit: plait_task_visitor,
    user: *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let visit = required(visit, "the visitor")?;
            for task in rt.list_tasks() {
                let name = c_string(&task.name);
                let script = c_string(&task.script.map(|id| rt.script(id).name).unwrap_or_default());
                let info = plait_task_info {
                    task: task.id,
                    state: task.state.into(),
                    priority: task.priority,
                    name: name.as_ptr(),
                    script: script.as_ptr(),
                    entity: task.entity,
                };
                visit(&info, user);
            }
            Ok(())
        })
    }
}
