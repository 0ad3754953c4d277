//! What scripts call: `print`, `warn` and the table `plait`.

use super::components::{entity_argument, get_component, has_component};
use super::ffi::Thread;
use super::hooks::{lua_function, run_native};
use super::instances::push_instance;
use super::native::{self, NativeFunction};
use super::stack::{Index, Stack};
use super::state::Vm;
use crate::runtime::{Error, LogLevel, Result, Services, Status, TaskId, TaskState, Value};
use std::ffi::c_int;

pub fn push_library(stack: Stack) -> Result<()> {
    // SAFETY: each checks its arguments.
    let [wait, pause, stop] = [wait, pause, stop].map(|function| unsafe { NativeFunction::new(function) });
    stack.push_table(0, 16)?;
    stack.set_functions(&[
        ("send", lua_function!(send)),
        ("broadcast", lua_function!(broadcast)),
        ("call", lua_function!(call)),
        ("instance", lua_function!(instance)),
        ("get_component", lua_function!(get_component)),
        ("has_component", lua_function!(has_component)),
        ("start", lua_function!(start)),
        ("wait", wait),
        ("pause", pause),
        ("resume", lua_function!(|vm, stack| control_task(vm, stack, Services::resume_task))),
        ("stop", stop),
        ("state", lua_function!(state)),
        ("set_priority", lua_function!(set_priority)),
        ("current_task", lua_function!(current_task)),
        ("time", lua_function!(time)),
        ("type", lua_function!(type_of)),
    ])
}

fn expected(stack: Stack, index: Index, what: &str) -> Error {
    Error::script(format!("argument {index}: expected {what}, got {}", stack.type_name(index)))
}

fn log_line(vm: &Vm, stack: Stack, level: LogLevel, separator: &str) -> Result<c_int> {
    let count = stack.top();
    stack.push_text("")?;
    for index in 1..=count {
        stack.push_text(if index > 1 { separator } else { "" })?;
        stack.push_as_text(index)?;
        stack.concat(3)?;
    }
    vm.runtime().log(level, &stack.lossy_text(-1));
    Ok(0)
}

pub fn print(vm: &Vm, stack: Stack) -> Result<c_int> {
    log_line(vm, stack, LogLevel::Info, "\t")
}

/// Always on, so control messages such as "@on" do nothing.
pub fn warn(vm: &Vm, stack: Stack) -> Result<c_int> {
    if stack.top() == 1 && stack.lossy_text(1).starts_with('@') {
        return Ok(0);
    }
    log_line(vm, stack, LogLevel::Warning, "")
}

/// Reads a method's name at `index` and the arguments after it, for `send`, `broadcast` and `call`.
fn with_message<R>(
    vm: &Vm,
    stack: Stack,
    index: Index,
    work: impl FnOnce(&str, &[Value]) -> Result<R>,
) -> Result<R> {
    // SAFETY: an argument stays on the stack until its function returns, and `work` is not given the stack.
    let method = unsafe { stack.borrow_bytes(index) }.and_then(|bytes| std::str::from_utf8(bytes).ok());
    let method = method.ok_or_else(|| expected(stack, index, "a method's name"))?;
    let mut args = vm.runtime().scratch();
    vm.read_values(stack, index + 1, &mut args)?;
    work(method, args.as_slice())
}

fn send(vm: &Vm, stack: Stack) -> Result<c_int> {
    let entity = entity_argument(stack)?;
    with_message(vm, stack, 2, |method, args| vm.runtime().send(entity, method, args)).map(|()| 0)
}

fn broadcast(vm: &Vm, stack: Stack) -> Result<c_int> {
    with_message(vm, stack, 1, |method, args| vm.runtime().broadcast(method, args)).map(|()| 0)
}

fn call(vm: &Vm, stack: Stack) -> Result<c_int> {
    let (entity, rt) = (entity_argument(stack)?, vm.runtime());
    let mut results = rt.scratch();
    with_message(vm, stack, 2, |method, args| rt.call_method(entity, method, args, &mut results))?;
    vm.push_values(stack, results.as_slice())
}

fn instance(vm: &Vm, stack: Stack) -> Result<c_int> {
    let (entity, rt) = (entity_argument(stack)?, vm.runtime());
    let script = stack.text(2).ok_or_else(|| expected(stack, 2, "a script's name"))?;
    match rt.find_instance(entity, &script) {
        Ok(slot) if rt.instance(slot).language == rt.language() => push_instance(stack, slot)?,
        Ok(_) => return Err(Error::script(format!("'{script}' is not a Lua script: use plait.call"))),
        Err(error) if error.status == Status::NotFound => {
            rt.find_script(&script).map(|_| stack.push_nil())?
        }
        Err(error) => return Err(error),
    }
    Ok(1)
}

fn start(vm: &Vm, stack: Stack) -> Result<c_int> {
    if !stack.is_function(1) {
        return Err(expected(stack, 1, "a function"));
    }
    let rt = vm.runtime();
    // When a reload runs top-level code again, each `start` there finds the task that it started last time.
    let at_top_level = rt.current_instance().is_none() && !vm.files.borrow().running.is_empty();
    let earlier = {
        let files = vm.files.borrow();
        let run = files.running.last().filter(|_| at_top_level);
        run.and_then(|run| files[run.file].tasks.get(run.tasks.len()).copied())
    };
    let task = match earlier.filter(|task| rt.task_state(*task).is_ok_and(|state| state != TaskState::Failed))
    {
        Some(task) => task,
        None => rt.spawn(vm.make_task(stack)?)?,
    };
    let mut files = vm.files.borrow_mut();
    if let Some(run) = files.running.last_mut().filter(|_| at_top_level) {
        run.tasks.push(task);
    } else if let Some(file) = rt.current_task().and_then(|starter| files.of_program(starter)) {
        file.tasks.push(task);
    }
    drop(files);
    stack.push_integer(task as i64);
    Ok(1)
}

unsafe extern "C-unwind" fn wait(thread: Thread) -> c_int {
    // SAFETY: Lua has called this function, and nothing is left to drop when it yields.
    unsafe {
        run_native(thread, |vm, stack| {
            let seconds =
                if stack.is_nil(1) { Some(0.0) } else { stack.number(1).filter(|seconds| !seconds.is_nan()) };
            vm.wait_seconds.set(seconds.ok_or_else(|| expected(stack, 1, "seconds"))?);
            Ok(0)
        });
        native::plait_lua_wait(thread)
    }
}

fn task_argument(stack: Stack) -> Result<TaskId> {
    stack.integer(1).map(|task| task as TaskId).ok_or_else(|| expected(stack, 1, "a task"))
}

/// Does nothing to a task that has ended.
fn control_task(vm: &Vm, stack: Stack, act: impl FnOnce(&Services, TaskId) -> Result<()>) -> Result<c_int> {
    let task = task_argument(stack)?;
    match vm.runtime().task_state(task)? {
        TaskState::Done | TaskState::Failed => Ok(0),
        _ => act(vm.runtime(), task).map(|()| 0),
    }
}

/// A task that pauses or stops itself goes no further.
unsafe fn control_and_yield(thread: Thread, act: fn(&Services, TaskId) -> Result<()>) -> c_int {
    // SAFETY: Lua has called the caller, and nothing is left to drop when it yields.
    unsafe {
        run_native(thread, |vm, stack| control_task(vm, stack, act));
        native::plait_lua_yield_if_due(thread)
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

fn state(vm: &Vm, stack: Stack) -> Result<c_int> {
    let state = vm.runtime().task_state(task_argument(stack)?)?;
    stack.push_text(state.name())?;
    Ok(1)
}

fn set_priority(vm: &Vm, stack: Stack) -> Result<c_int> {
    let priority = stack.integer(2).and_then(|priority| u32::try_from(priority).ok());
    let priority = priority.ok_or_else(|| expected(stack, 2, "a priority from 1 to 100"))?;
    control_task(vm, stack, |rt, task| rt.set_task_priority(task, priority))
}

fn current_task(vm: &Vm, stack: Stack) -> Result<c_int> {
    let task = vm.runtime().current_task().filter(|_| vm.runtime().is_in_task());
    task.map_or_else(|| stack.push_nil(), |task| stack.push_integer(task as i64));
    Ok(1)
}

fn time(vm: &Vm, stack: Stack) -> Result<c_int> {
    stack.push_number(vm.runtime().game_time());
    Ok(1)
}

fn type_of(_: &Vm, stack: Stack) -> Result<c_int> {
    stack.set_top(1);
    stack.push_type_name(1)?;
    Ok(1)
}
