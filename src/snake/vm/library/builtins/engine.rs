//! The built-ins that reach the runtime: output, messages, calls between scripts, and tasks.

use super::arguments::BuiltinCall;
use crate::runtime::{Callable, Error, LogLevel, Services, TaskId, TaskState};
use crate::snake::vm::base::{Owner, VmResult, fail};
use crate::snake::vm::boundary::{import_results, instance_for, with_exported};
use crate::snake::vm::code::CallTarget;
use crate::snake::vm::library::ValuePrinter;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{VmValue, tag};

/// The result of a built-in that only has an effect.
pub(super) fn null_or_fault(outcome: Result<(), Error>) -> VmResult<VmValue> {
    match outcome {
        Ok(()) => Ok(VmValue::NULL),
        Err(error) => Err(error.for_script().into()),
    }
}

pub fn print(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let mut printer = ValuePrinter::new(vm);
    printer.separated(call.values.iter().copied(), " ")?;
    vm.services.log(LogLevel::Info, &printer.text);
    Ok(VmValue::NULL)
}

pub fn send(vm: &Vm, owner: Owner, call: BuiltinCall) -> VmResult<VmValue> {
    let entity = call.entity(0)?;
    let method = call.text(1)?;
    with_exported(vm, owner, &call.values[2..], |arguments| {
        null_or_fault(vm.services.send(entity, method, arguments))
    })
}

pub fn broadcast(vm: &Vm, owner: Owner, call: BuiltinCall) -> VmResult<VmValue> {
    let method = call.text(0)?;
    with_exported(vm, owner, &call.values[1..], |arguments| {
        null_or_fault(vm.services.broadcast(method, arguments))
    })
}

pub fn call_method(vm: &Vm, owner: Owner, call: BuiltinCall) -> VmResult<VmValue> {
    let entity = call.entity(0)?;
    let method = call.text(1)?;
    let mut results = vm.services.scratch();
    with_exported(vm, owner, &call.values[2..], |arguments| {
        null_or_fault(vm.services.call_method(entity, method, arguments, &mut results))
    })?;
    import_results(vm, owner, results.as_slice())
}

pub fn start_task(vm: &Vm, owner: Owner, call: BuiltinCall) -> VmResult<TaskId> {
    let function = call.values[0];
    let arguments = &call.values[1..];
    if let Some(handle) = function.as_foreign() {
        return with_exported(vm, owner, arguments, |arguments| {
            Ok(vm.services.start_task(Callable(handle), arguments).map_err(Error::for_script)?)
        });
    }
    if !function.is(tag::CALLABLE) {
        return Err(call.wrong(0, "a function"));
    }

    let target = CallTarget::of(function)?;
    target.check_count(arguments.len())?;
    let instance = match target.function.needs_instance {
        true => instance_for(vm, owner, function)?,
        false => vm.instances.get(owner).expect("a running instance exists"),
    };
    let task = vm.new_task(instance, target, arguments)?;
    Ok(vm.services.spawn(task)?)
}

/// Acting on a task that has ended is no error, since it may end between a script's looking and its acting.
fn has_ended(vm: &Vm, task: TaskId) -> bool {
    matches!(vm.services.task_state(task), Ok(TaskState::Done | TaskState::Failed))
}

/// Pauses, resumes or stops a task.
pub fn control_task(
    vm: &Vm,
    call: BuiltinCall,
    action: fn(&Services, TaskId) -> Result<(), Error>,
) -> VmResult<VmValue> {
    let task = call.task(0)?;
    if has_ended(vm, task) {
        return Ok(VmValue::NULL);
    }
    null_or_fault(action(&vm.services, task))
}

pub fn set_priority(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let task = call.task(0)?;
    if has_ended(vm, task) {
        return Ok(VmValue::NULL);
    }
    let Ok(priority) = u32::try_from(call.int(1)?) else { fail!("a priority is from 1 to 100") };
    null_or_fault(vm.services.set_task_priority(task, priority))
}

pub fn task_state(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let state = vm.services.task_state(call.task(0)?).map_err(Error::for_script)?;
    vm.memory.string(state.name())
}
