//! The loop over a script's `OnUpdate`s. They are usually so short that starting one would cost more than running it,
//! so the interpreter and compiled code each go from one instance to the next by themselves.
//!
//! The loop spends no fuel. It looks at the alarm between two instances.

use super::interpret;
use super::run::{RunEnd, run};
use crate::runtime::{Error, SKIP, Slot};
use crate::snake::vm::base::Owner;
use crate::snake::vm::code::{VmFunction, VmInstruction};
use crate::snake::vm::machine::{Activation, Event, UpdateQueue, Vm};
use crate::snake::vm::values::VmValue;
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

/// How many instances ahead the loop asks for their variables, which are rarely in the nearest caches.
const PREFETCH_DISTANCE: usize = 12;

/// Calls `function(dt)` on each instance in the roster.
///
/// # Safety
/// As for `Vm::collect`. The instances are of the function's script, and none is removed until this returns.
pub unsafe fn run_updates(vm: &Vm, function: &VmFunction, roster: &[Cell<Slot>], dt: VmValue) {
    let first_register = match function.parameters() {
        // It holds the return address.
        0 => Some(VmValue::NONE),
        1 => Some(dt),
        _ => None,
    };
    vm.with_spare_stack(&function.module().runs, None, |stack| {
        // The owner and its variables are filled in for each instance.
        let activation = Activation {
            stack,
            owner: Owner::Attached(0).into(),
            globals: std::ptr::null_mut::<VmValue>().into(),
            stack_size: function.module().stack_size,
            is_task: false,
            atomic: Default::default(),
            updates: UpdateQueue {
                waiting: roster.into(),
                restart: first_register.zip(function.code().first()),
            },
        };
        while let Some(_globals) = take_next_instance(vm, &activation) {
            // SAFETY: the caller's promise. The stack is ours, and is cleared while the script still has its code.
            unsafe { update_from(vm, &activation, function, dt) };
        }
        vm.report_work_to_tier();
    });
}

/// Runs the function for the activation's owner, and for as many instances after it as need nothing else.
///
/// # Safety
/// As for `run_updates`, and nothing points into the stack.
#[inline(always)]
unsafe fn update_from(vm: &Vm, activation: &Activation, function: &VmFunction, dt: VmValue) {
    // SAFETY: the caller's promise. The frame is made before it runs, and the instance is of its script.
    unsafe {
        let pushed =
            vm.with_room(activation.owner.get(), || vm.push_first_frame(activation.stack, function, &[dt]));
        if let Err(fault) = pushed {
            return fault_owner(vm, activation, vm.error_in(function, *fault));
        }

        let event = match vm.active_tier() {
            Some(tier) => tier.enter_update(vm, activation, function),
            None => interpret(vm, activation),
        };
        if !matches!(event, Event::Returned) || vm.control.is_alarm_raised() {
            finish_update(vm, activation, function, event);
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
    activation.stack.cells()[0].set(first_register);
    Some((globals, start))
}

/// Runs the rest of one instance's `OnUpdate`, and answers the alarm.
///
/// # Safety
/// As for `run`.
#[cold]
unsafe fn finish_update(vm: &Vm, activation: &Activation, function: &VmFunction, event: Event) {
    // SAFETY: the caller's promise.
    let end = unsafe { run(vm, activation, event) };
    activation.stack.clear();
    // The answer does not matter: this `OnUpdate` is over, and the next has a clock of its own.
    vm.poll();
    if let RunEnd::Failed(error) = end {
        return fault_owner(vm, activation, error);
    }

    // SAFETY: the run is over, and has left no value.
    let collected = unsafe { vm.collect_as_due(activation.owner.get()) };
    if let Err(fault) = collected {
        fault_owner(vm, activation, vm.error_in(function, *fault));
    }
}

fn fault_owner(vm: &Vm, activation: &Activation, error: Error) {
    if let Owner::Attached(slot) = activation.owner.get() {
        vm.services.fault(slot, error);
    }
}
