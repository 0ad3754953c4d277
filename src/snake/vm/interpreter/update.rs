//! The loop over a script's `OnUpdate`s, or over its callbacks for another phase. They are usually so short that
//! starting one would cost more than running it, so the interpreter and compiled code each go from one instance to the
//! next by themselves.
//!
//! The loop spends no fuel. It looks at the alarm between two instances.

use super::run::{enter, finish_call};
use crate::runtime::{Error, SKIP, Slot};
use crate::snake::vm::base::Owner;
use crate::snake::vm::code::{VmFunction, VmInstruction};
use crate::snake::vm::machine::{Activation, Event, RunOwner, UpdateQueue, Vm};
use crate::snake::vm::values::VmValue;
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

/// How many instances ahead the loop asks for their variables, which are rarely in the nearest caches.
const PREFETCH_DISTANCE: usize = 12;

/// Calls the function on each instance in the roster.
///
/// # Safety
/// As for `Vm::collect`. The instances are of the function's script, and none is removed until this returns. There is
/// an argument for each parameter. Something keeps those alive, and none is an array, a map or a function, which
/// instances cannot share.
pub unsafe fn run_updates(vm: &Vm, function: &VmFunction, roster: &[Cell<Slot>], arguments: &[VmValue]) {
    assert!(arguments.len() == function.parameters() && function.takes_plain_arguments());
    // With no parameters, the first register holds the return address.
    let (&first_register, later_arguments) = arguments.split_first().unwrap_or((&VmValue::NONE, &[]));
    let restart = function.code().first().map(|start| (first_register, start));

    let _running = function.module().runs.enter();
    vm.with_spare_stack(RunOwner::Latest((&vm.control.instance).into()), |stack| {
        let activation = Activation {
            updates: UpdateQueue { waiting: roster.into(), restart, later_arguments },
            // The owner and its variables are filled in for each instance.
            ..Activation::new(stack, Owner::Attached(0), std::ptr::null_mut(), function.module().stack_size)
        };
        while let Some(_globals) = take_next_instance(vm, &activation) {
            // SAFETY: the caller's promise. The stack is ours, and is cleared while the script still has its code.
            let outcome = unsafe { update_from(vm, &activation, function, arguments) };
            if let (Err(error), Owner::Attached(slot)) = (outcome, activation.owner.get()) {
                vm.services.fault(slot, error);
            }
        }
        vm.report_work_to_tier();
    });
}

/// Runs the function for the activation's owner, and for as many instances after it as need nothing else. An error is
/// that of the owner by then.
///
/// # Safety
/// As for `run_updates`, and nothing points into the stack.
#[inline(always)]
unsafe fn update_from(
    vm: &Vm,
    activation: &Activation,
    function: &VmFunction,
    arguments: &[VmValue],
) -> Result<(), Error> {
    // SAFETY: the caller's promise. The frame is made before it runs, and the instance is of its script.
    unsafe {
        let push = || {
            vm.push_first_frame(activation.stack, function.into(), arguments.len(), |index| {
                Ok(arguments[index])
            })
        };
        vm.with_room(activation.owner.get(), push).map_err(|fault| vm.error_in(function, *fault))?;
        match enter(vm, activation, function) {
            Event::Returned if !vm.control.is_alarm_raised() => Ok(()),
            event => finish_call(vm, activation, function, event).map(drop),
        }
    }
}

/// Makes the next instance in the queue the activation's owner, and gives its variables.
#[inline(always)]
fn take_next_instance(vm: &Vm, activation: &Activation) -> Option<*mut VmValue> {
    let mut waiting = activation.updates.waiting.get();
    let slot = loop {
        let slot = waiting.split_off_first()?.get();
        if slot & SKIP == 0 {
            break slot;
        }
    };
    activation.updates.waiting.set(waiting);

    let globals = vm.instances.address(slot);
    if let Some(soon) = waiting.get(PREFETCH_DISTANCE) {
        vm.instances.prefetch(soon.get());
    }
    vm.control.instance.store(slot, Relaxed);
    activation.owner.set(Owner::Attached(slot));
    activation.globals.set(globals);
    Some(globals)
}

/// Once the outermost function has returned, readies its frame for the next instance in the queue. Gives that
/// instance's variables and the first instruction, or `None` if the outer loop is needed.
#[inline(always)]
pub fn next_update<'a>(vm: &Vm, activation: &Activation<'a>) -> Option<(*mut VmValue, &'a VmInstruction)> {
    let (first_register, start) = activation.updates.restart?;
    if vm.control.is_alarm_raised() {
        return None;
    }
    let globals = take_next_instance(vm, activation)?;
    let cells = activation.stack.cells();
    cells[0].set(first_register);
    for (index, &argument) in activation.updates.later_arguments.iter().enumerate() {
        cells[1 + index].set(argument);
    }
    Some((globals, start))
}
