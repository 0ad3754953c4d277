//! The functions of the table `plait` that start and control tasks.

use crate::lua::ffi::Thread;
use crate::lua::ffi::hooks::{lua_function, run_native};
use crate::lua::ffi::native::{self, NativeFunction};
use crate::lua::library::expected;
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Result, Services, TaskId, TaskState};
use std::ffi::c_int;

/// Adds them to the table on top.
pub fn add_functions(stack: LuaStack) -> Result<()> {
    // These two may yield, which must happen after Rust's part is over.
    // SAFETY: each checks its arguments.
    let [pause, stop] = [pause, stop].map(|function| unsafe { NativeFunction::new(function) });
    stack.set_functions(&[
        ("start", lua_function!(start)),
        ("atomic", native::ATOMIC),
        ("pause", pause),
        ("resume", lua_function!(resume)),
        ("stop", stop),
        ("state", lua_function!(state)),
        ("set_priority", lua_function!(set_priority)),
        ("current_task", lua_function!(current_task)),
    ])
}

fn start(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    if !stack.is_function(1) {
        return Err(expected(stack, 1, "a function"));
    }

    let is_at_top_level = lua.services.current_instance().is_none() && !lua.files.borrow().running.is_empty();
    let earlier = if is_at_top_level { task_of_last_version(lua) } else { None };
    let task = match earlier {
        Some(task) => task,
        None => {
            let new_task = lua.make_task(stack)?;
            lua.services.spawn(new_task)?
        }
    };

    remember_task(lua, task, is_at_top_level);
    stack.push_integer(task as i64);
    Ok(1)
}

/// When a reload runs top-level code again, its nth `start` gets the nth task of last time, unless that has failed.
fn task_of_last_version(lua: &Lua) -> Option<TaskId> {
    let files = lua.files.borrow();
    let run = files.running.last()?;
    let task = *files[run.file].tasks.get(run.tasks.len())?;
    let state = lua.services.task_state(task).ok()?;
    (state != TaskState::Failed).then_some(task)
}

/// A task that top-level code starts belongs to that file, whether the code runs in a load or as an entry's task.
fn remember_task(lua: &Lua, task: TaskId, is_at_top_level: bool) {
    let mut files = lua.files.borrow_mut();
    if is_at_top_level && let Some(run) = files.running.last_mut() {
        run.tasks.push(task);
    } else if let Some(starter) = lua.services.current_task()
        && let Some(file) = files.of_entry_task(starter)
    {
        files[file].tasks.push(task);
    }
}

fn task_argument(stack: LuaStack) -> Result<TaskId> {
    let task = stack.integer(1).ok_or_else(|| expected(stack, 1, "a task"))?;
    Ok(task as TaskId)
}

/// Acts on the task that argument 1 names, unless that has ended.
fn control_task(
    lua: &Lua,
    stack: LuaStack,
    act: impl FnOnce(&Services, TaskId) -> Result<()>,
) -> Result<c_int> {
    let task = task_argument(stack)?;
    let has_ended = matches!(lua.services.task_state(task)?, TaskState::Done | TaskState::Failed);
    if !has_ended {
        act(&lua.services, task)?;
    }
    Ok(0)
}

/// `control_task`, after which a task that has paused or stopped itself goes no further.
///
/// # Safety
/// Lua has just called the caller on `thread`, and the caller owns nothing.
unsafe fn control_and_yield(thread: Thread, act: fn(&Services, TaskId) -> Result<()>) -> c_int {
    // SAFETY: the caller's promise, and nothing is left to drop here when it yields.
    unsafe {
        run_native(thread, |lua, stack| control_task(lua, stack, act));
        native::plait_lua_yield_if_due(thread, 0)
    }
}

unsafe extern "C-unwind" fn pause(thread: Thread) -> c_int {
    // SAFETY: Lua calls this function.
    unsafe { control_and_yield(thread, Services::pause_task) }
}

unsafe extern "C-unwind" fn stop(thread: Thread) -> c_int {
    // SAFETY: Lua calls this function.
    unsafe { control_and_yield(thread, Services::stop_task) }
}

fn resume(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    control_task(lua, stack, Services::resume_task)
}

fn state(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let state = lua.services.task_state(task_argument(stack)?)?;
    stack.push_text(state.name())?;
    Ok(1)
}

fn set_priority(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let priority = stack.integer(2).and_then(|priority| u32::try_from(priority).ok());
    let priority = priority.ok_or_else(|| expected(stack, 2, "a priority from 1 to 100"))?;
    control_task(lua, stack, |services, task| services.set_task_priority(task, priority))
}

fn current_task(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    match lua.services.current_task() {
        Some(task) if lua.services.is_in_task() => stack.push_integer(task as i64),
        _ => stack.push_nil(),
    }
    Ok(1)
}
