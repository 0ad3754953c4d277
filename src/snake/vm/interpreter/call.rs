//! Calls from the engine, one at a time or in a list.

use super::run::{enter, finish_call};
use crate::runtime::{CallList, Error, ListedCall, Slot, Symbol};
use crate::snake::vm::base::{Fault, Owner, VmResult};
use crate::snake::vm::boundary::{EngineValue, import_argument};
use crate::snake::vm::code::{CallTarget, VmFunction};
use crate::snake::vm::machine::{Activation, Event, RunOwner, Vm};
use crate::snake::vm::state::{Instance, Script, Stack};
use crate::snake::vm::values::VmValue;

/// An argument of a call that comes from outside its instance.
pub trait Argument {
    fn value(&self, vm: &Vm, owner: Owner) -> VmResult<VmValue>;
}

impl Argument for EngineValue<'_> {
    #[inline(always)]
    fn value(&self, vm: &Vm, owner: Owner) -> VmResult<VmValue> {
        import_argument(vm, owner, self)
    }
}

impl Argument for VmValue {
    fn value(&self, _: &Vm, _: Owner) -> VmResult<VmValue> {
        Ok(*self)
    }
}

/// An instance, as far as a call needs it.
#[derive(Clone, Copy)]
struct Callee<'a> {
    owner: Owner,
    script: &'a Script,
    globals: *mut VmValue,
}

impl<'a> Callee<'a> {
    #[inline(always)]
    fn attached(vm: &Vm, slot: Slot, script: &'a Script) -> Self {
        Callee { owner: Owner::Attached(slot), script, globals: vm.instances.address(slot) }
    }

    /// Missing arguments are null, and extra ones are dropped.
    ///
    /// # Safety
    /// As for `Vm::collect`. The function is of the script, and the stack is the innermost of `Vm::with_running`.
    #[inline(always)]
    unsafe fn call(
        self,
        vm: &Vm,
        stack: &Stack,
        target: CallTarget,
        arguments: &[impl Argument],
    ) -> Result<VmValue, Error> {
        let (Callee { owner, script, globals }, function) = (self, target.function);
        let _running = script.runs.enter();

        // SAFETY: the caller's promise, and the frame is made before it runs.
        unsafe {
            if let Err(fault) = self.push_frame(vm, stack, target, arguments) {
                self.push_frame_with_room(vm, stack, target, arguments, *fault)?;
            }

            let activation = Activation::new(stack, owner, globals, script.stack_size());
            match enter(vm, &activation, function) {
                Event::Returned if !vm.control.is_alarm_raised() => Ok(stack.cells()[0].get()),
                event => finish_call(vm, &activation, function, event),
            }
        }
    }

    /// # Safety
    /// As for `Vm::push_first_frame`.
    #[inline(always)]
    unsafe fn push_frame(
        self,
        vm: &Vm,
        stack: &Stack,
        target: CallTarget,
        arguments: &[impl Argument],
    ) -> VmResult<()> {
        // SAFETY: the caller's promise.
        unsafe {
            vm.push_first_frame(
                stack,
                target,
                arguments.len(),
                #[inline(always)]
                |index| arguments[index].value(vm, self.owner),
            )
        }
    }

    /// For when `push_frame` has just failed with this fault.
    ///
    /// # Safety
    /// As for `call`.
    #[cold]
    unsafe fn push_frame_with_room(
        self,
        vm: &Vm,
        stack: &Stack,
        target: CallTarget,
        arguments: &[impl Argument],
        fault: Fault,
    ) -> Result<(), Error> {
        let function = target.function;
        if !fault.can_be_retried() {
            return Err(vm.error_in(function, fault));
        }
        // SAFETY: the caller's promise. The arguments are made anew for each try.
        let pushed = unsafe { vm.with_room(self.owner, || self.push_frame(vm, stack, target, arguments)) };
        pushed.map_err(|fault| vm.error_in(function, *fault))
    }

    /// Like `call`, on a stack of its own.
    #[inline(always)]
    unsafe fn call_alone(
        self,
        vm: &Vm,
        target: CallTarget,
        arguments: &[impl Argument],
    ) -> Result<VmValue, Error> {
        let result = vm.with_spare_stack(
            RunOwner::One(self.owner),
            #[inline(always)]
            // SAFETY: the caller's promise.
            |stack| unsafe { self.call(vm, stack, target, arguments) },
        );
        vm.report_work_to_tier();
        result
    }
}

/// Runs a function in the instance, to its end. The result is good until the collector next runs.
///
/// # Safety
/// As for `Vm::collect`.
pub unsafe fn call_to_end(
    vm: &Vm,
    instance: &Instance,
    target: CallTarget,
    arguments: &[EngineValue],
) -> Result<VmValue, Error> {
    // SAFETY: the caller's promise.
    unsafe { call_with_values(vm, instance, target, arguments) }
}

/// The same for arguments of any kind.
///
/// # Safety
/// As for `Vm::collect`, which includes the target's object or closure, and the arguments if they are `VmValue`s.
#[inline(always)]
pub unsafe fn call_with_values(
    vm: &Vm,
    instance: &Instance,
    target: CallTarget,
    arguments: &[impl Argument],
) -> Result<VmValue, Error> {
    instance.assert_can_run(target.function);
    let callee = Callee { owner: instance.owner, script: &instance.script, globals: instance.address() };
    // SAFETY: the caller's promise, and the assertion.
    unsafe { callee.call_alone(vm, target, arguments) }
}

/// The same for an attached instance.
///
/// # Safety
/// As for `Vm::collect`. The script is the instance's, and the function is the script's.
#[inline(always)]
pub unsafe fn call_attached(
    vm: &Vm,
    slot: Slot,
    script: &Script,
    function: &VmFunction,
    arguments: &[EngineValue],
) -> Result<VmValue, Error> {
    // SAFETY: the caller's promise.
    unsafe { Callee::attached(vm, slot, script).call_alone(vm, function.into(), arguments) }
}

/// Runs the list until it ends or a call fails.
///
/// # Safety
/// As for `Vm::collect`. No instance is removed and no script is reloaded until this returns.
pub unsafe fn run_calls(vm: &Vm, list: &CallList) -> Result<(), Error> {
    let outcome = vm.with_spare_stack(RunOwner::Latest((&list.progress.slot).into()), |stack| {
        while let Some(call) = list.begin_next() {
            // SAFETY: the caller's promise.
            let Some(script) = (unsafe { vm.instances.script_at(call.slot) }) else { continue };
            let target = if call.method == Symbol::NONE {
                listener_of(vm, script, call)
            } else {
                // SAFETY: the caller's promise.
                script.method(call.method).map(|function| unsafe { function.as_ref() }.into())
            };
            if let Some(target) = target {
                // SAFETY: the caller's promise. The function can run in the instance, and the stack is ours.
                unsafe { Callee::attached(vm, call.slot, script).call(vm, stack, target, &call.args) }?;
            }
        }
        Ok(())
    });
    vm.report_work_to_tier();
    outcome
}

/// The script's function that the call's token stands for. If a reload has removed it, its listeners end.
#[inline(always)]
fn listener_of<'a>(vm: &Vm, script: &Script, call: &ListedCall) -> Option<CallTarget<'a>> {
    let held = vm.functions.borrow().get(call.function as usize).and_then(|held| held.function());
    let target = held.and_then(CallTarget::try_of);
    let target = target.filter(|target| script.owns(target.function) || !target.function.needs_instance);
    if target.is_none() {
        vm.services.end_lost_listeners(call.slot, call.function);
    }
    target
}
