//! The outer loop: it starts the interpreter or the higher tier, and deals with whatever stops them.

use super::catching::catch;
use super::dispatch::dispatch;
use super::missing_keys::name_missing_key;
use super::slow_calls::arguments_of;
use super::stepping::{begin_frame, step, step_from_start};
use crate::runtime::{Error, Poll, Status};
use crate::snake::vm::base::{Fault, VmResult};
use crate::snake::vm::code::{CallTarget, REGISTER_BYTES, VmFunction, return_address};
use crate::snake::vm::machine::{Activation, Event, Vm};
use crate::snake::vm::state::Stack;
use crate::snake::vm::values::{ValueList, VmValue};

/// How a run ended.
pub enum RunEnd {
    Returned(VmValue),
    Exited(i64),
    Preempted,
    Waiting(f64),
    Failed(Error),
}

/// Interprets from the stack's next instruction until something needs the outer loop.
///
/// # Safety
/// As for `run`.
#[inline(always)]
pub unsafe fn interpret(vm: &Vm, activation: &Activation) -> Event {
    // SAFETY: the caller's promise. Whatever makes a frame checks that it fits.
    unsafe {
        match (vm.is_tier_active(), vm.is_profiling()) {
            (false, _) if vm.is_stepping() => step(vm, activation),
            (false, false) => dispatch::<false, false, false>(vm, activation),
            (true, false) => dispatch::<true, false, false>(vm, activation),
            (false, true) => dispatch::<false, true, false>(vm, activation),
            (true, true) => dispatch::<true, true, false>(vm, activation),
        }
    }
}

/// The same for a stack whose one frame is at the start of `function`, on the higher tier if that has code for it.
///
/// # Safety
/// As for `run`.
#[inline(always)]
pub unsafe fn enter(vm: &Vm, activation: &Activation, function: &VmFunction) -> Event {
    // SAFETY: the caller's promise.
    unsafe {
        match vm.active_tier() {
            Some(tier) => tier.enter_update(vm, activation, function),
            None if vm.is_stepping() => step_from_start(vm, activation),
            None => interpret(vm, activation),
        }
    }
}

/// Runs the rest of a call that `enter` has begun, and answers the alarm. The result is good until the collector next
/// runs.
///
/// # Safety
/// As for `run`, and the run is no task's.
#[cold]
pub unsafe fn finish_call(
    vm: &Vm,
    activation: &Activation,
    function: &VmFunction,
    event: Event,
) -> Result<VmValue, Error> {
    // SAFETY: the caller's promise.
    let end = unsafe { run(vm, activation, event) };
    let stack = activation.stack;
    stack.clear();
    vm.sample_after(function);
    vm.poll_after_call();
    let result = match end {
        RunEnd::Returned(value) => value,
        RunEnd::Exited(code) => VmValue::int(code),
        RunEnd::Failed(error) => return Err(error),
        RunEnd::Preempted | RunEnd::Waiting(_) => unreachable!("only a task can pause"),
    };

    // A short function with no loops has met no safepoint.
    stack.cells()[0].set(result);
    stack.top.set(1);
    // SAFETY: the result is on the stack.
    unsafe { vm.collect_as_due(activation.owner.get()) }.map_err(|fault| vm.error_in(function, *fault))?;
    Ok(result)
}

/// Handles `event`, and all that follow, until the run ends.
///
/// # Safety
/// As for `Vm::collect`. The stack is the innermost of `Vm::with_running`, nothing points into it, and its frames are
/// of the script whose instance the activation has.
pub unsafe fn run(vm: &Vm, activation: &Activation, mut event: Event) -> RunEnd {
    let stack = activation.stack;
    let end = loop {
        // SAFETY: the caller's promise. Whatever gave the event has left the stack at its instruction.
        event = unsafe {
            match event {
                Event::EntryPoint if let Some(tier) = vm.active_tier() => tier.enter(vm, activation),
                Event::Next | Event::Jump | Event::EntryPoint => interpret(vm, activation),
                Event::Poll => match poll(vm, activation) {
                    Some(next) => next,
                    None => break RunEnd::Preempted,
                },
                Event::Call(callee) => {
                    let target = CallTarget { hidden: vm.hidden_argument.get(), ..callee.as_ref().into() };
                    let pushed = vm.with_room(activation.owner.get(), || push_frame(vm, activation, target));
                    pushed.map_or_else(Event::Failed, |()| Event::EntryPoint)
                }
                Event::Wait(seconds) => {
                    // A wait is never the last instruction of its function.
                    stack.skip_instruction();
                    break RunEnd::Waiting(seconds);
                }
                Event::Exit(code) => {
                    stack.shadows.clear();
                    break RunEnd::Exited(code);
                }
                Event::Failed(fault) => {
                    match catch(vm, activation, name_missing_key(vm, activation, fault)) {
                        Ok(next) => next,
                        Err(fault) => break RunEnd::Failed(abandon(vm, stack, *fault)),
                    }
                }
                Event::Returned => break RunEnd::Returned(stack.cells()[0].get()),
            }
        };
    };
    vm.report_work_to_tier();
    end
}

/// Lets the collector work, and asks the runtime whether to go on. `None` if the task must pause.
///
/// # Safety
/// As for `run`, and all that the code still needs is in its frames.
unsafe fn poll(vm: &Vm, activation: &Activation) -> Option<Event> {
    let heap = &vm.memory.heap;
    activation.stack.update_top();
    if heap.wants_full_collection() && !heap.is_stressed() {
        activation.stack.clear_dead_registers();
    }
    // SAFETY: the caller's promise, and the top is up to date.
    let collected = unsafe {
        vm.stress_collector(true);
        vm.collect_as_due(activation.owner.get())
    };
    let answer = vm.poll();

    if let Err(fault) = collected {
        return Some(Event::Failed(fault));
    }
    if answer == Poll::Timeout {
        return Some(Event::Failed(vm.services.timeout_error().into()));
    }
    let must_pause = if answer == Poll::Yield {
        activation.accept_preemption()
    } else {
        activation.can_be_suspended() && vm.pauses_under_stress()
    };
    if must_pause { None } else { Some(Event::EntryPoint) }
}

/// Drops the frames of a run that has failed, and gives its error.
#[cold]
fn abandon(vm: &Vm, stack: &Stack, fault: Fault) -> Error {
    let error = vm.error_at(stack, fault);
    // The next call on this stack would keep the leaked memory alive in the registers that it has not written yet.
    if error.status == Status::Memory {
        for cell in stack.cells() {
            cell.set(VmValue::NONE);
        }
    }
    stack.clear();
    stack.shadows.clear();
    error
}

/// Enters the function that the next instruction calls. Old code may call new code that takes more
/// arguments than it passes; those are null.
///
/// # Safety
/// Nothing points into the stack, whose top is the end of the caller's frame. The callee can run in its instance.
unsafe fn push_frame(vm: &Vm, activation: &Activation, target: CallTarget) -> VmResult<()> {
    let (stack, callee) = (activation.stack, target.function);
    let call = stack.position();
    let first = stack.instruction().ir().arguments.as_ref().map_or(0, |arguments| arguments.start);
    let base = stack.base() + first as usize;

    let arguments = arguments_of(stack.instruction(), stack.innermost_registers())?;
    let parameter =
        |index| target.parameter(&vm.memory.heap, index, arguments.len(), |index| Ok(arguments[index]));
    let parameters: ValueList = (0..callee.parameters()).map(parameter).collect::<VmResult<_>>()?;
    // SAFETY: the caller's promise.
    let reserved =
        unsafe { stack.reserve(&vm.memory.heap, base + callee.registers(), activation.stack_size) };
    if let Err(fault) = reserved {
        if fault.can_be_retried() {
            stack.clear_dead_registers();
        }
        return Err(fault);
    }

    let registers = stack.registers_at(base, callee);
    for (register, &value) in (0..).zip(&parameters) {
        registers.set(register, value);
    }
    registers.set(callee.ir.parameters, return_address(call, first * REGISTER_BYTES));
    // SAFETY: the frame and its return address have just been made.
    unsafe { stack.set_position(callee.code().as_ptr(), base) };
    if vm.is_stepping() {
        begin_frame(vm, stack);
    }
    Ok(())
}
