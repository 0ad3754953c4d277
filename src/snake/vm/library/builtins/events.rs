//! The built-ins for events, and for waiting for something other than time.

use super::arguments::BuiltinCall;
use super::engine::null_or_fault;
use crate::runtime::{ListenerTarget, Subscriber, WaitFor};
use crate::snake::bytecode::Builtin;
use crate::snake::vm::base::{Owner, VmResult};
use crate::snake::vm::boundary::{handle_of, import_results, with_exported};
use crate::snake::vm::code::FunctionCell;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{VmValue, tag};

fn subscriber(owner: Owner) -> Subscriber {
    owner.slot().map_or(Subscriber::Nobody, Subscriber::Instance)
}

/// The function that is the second argument.
fn listener(vm: &Vm, owner: Owner, call: BuiltinCall) -> VmResult<ListenerTarget> {
    if !call.values[1].is(tag::CALLABLE) {
        return Err(call.wrong(1, "a function"));
    }
    handle_of(vm, owner, call.values[1]).map(ListenerTarget::Function)
}

pub fn declare(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    vm.memory.string(&vm.services.declare_event(call.text(0)?)?)
}

pub fn subscribe(vm: &Vm, owner: Owner, call: BuiltinCall) -> VmResult<VmValue> {
    let event = call.text(0)?;
    let name = FunctionCell::of_callable(call.values[1]).map_or("", |cell| &cell.name);
    null_or_fault(vm.services.subscribe(event, subscriber(owner), listener(vm, owner, call)?, name))
}

pub fn unsubscribe(vm: &Vm, owner: Owner, call: BuiltinCall) -> VmResult<VmValue> {
    let event = call.text(0)?;
    let target = (call.values.len() > 1).then(|| listener(vm, owner, call)).transpose()?;
    Ok(VmValue::bool(vm.services.unsubscribe(event, subscriber(owner), target)?))
}

pub fn emit(vm: &Vm, owner: Owner, call: BuiltinCall) -> VmResult<VmValue> {
    let event = call.text(0)?;
    with_exported(vm, owner, &call.values[1..], |arguments| null_or_fault(vm.services.emit(event, arguments)))
}

fn awaited(what: &VmValue) -> VmResult<WaitFor<'_>> {
    let call = BuiltinCall { builtin: Builtin::WaitFor, values: std::slice::from_ref(what) };
    match (what.as_text(), what.as_engine_object()) {
        (Some(event), _) => Ok(WaitFor::Event(event)),
        (_, Some(pending)) => Ok(WaitFor::Result(pending.id())),
        _ => {
            call.task(0).map(WaitFor::Task).map_err(|_| call.wrong(0, "an event, a task or a pending result"))
        }
    }
}

/// The first half of `wait_for`, in a task that can wait. Gives whether it must.
pub fn begin_wait(vm: &Vm, what: VmValue) -> VmResult<bool> {
    Ok(vm.services.begin_wait(awaited(&what)?)?)
}

/// The second half, which gives the result.
pub fn end_wait(vm: &Vm, owner: Owner, what: VmValue) -> VmResult<VmValue> {
    let mut results = vm.services.scratch();
    vm.services.end_wait(awaited(&what)?, &mut results)?;
    import_results(vm, owner, results.as_slice())
}
