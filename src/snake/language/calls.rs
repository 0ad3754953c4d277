//! Finding the function that the engine asks for, with its instance, and calling it or making a task of it.

use super::Snake;
use crate::runtime::{Error, LanguageToken, NewTask, Result, SKIP, ScriptId, Slot, Status, Symbol, Values};
use crate::snake::vm::base::Owner;
use crate::snake::vm::boundary::{EngineValue, export_for_engine, import_all, import_argument};
use crate::snake::vm::code::{CallTarget, VmFunction};
use crate::snake::vm::interpreter::{call_attached, call_to_end, run_updates};
use crate::snake::vm::machine::{KeptValues, Vm};
use crate::snake::vm::state::{Instance, Script};
use crate::snake::vm::values::{ValueList, VmValue, tag};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

/// Lends the script's function of this name, if it has one, as this instance runs it.
pub fn with_method<R>(
    script: &Script,
    owner: Owner,
    name: Symbol,
    work: impl FnOnce(&VmFunction) -> R,
) -> Option<R> {
    let version = script.current();
    let index = *version.methods.get(&name)?;
    Some(work(&version.code_for(owner).functions[index]))
}

/// Appends what a function has just returned.
#[inline(always)]
pub fn push_result(
    vm: &Vm,
    owner: Owner,
    function: &VmFunction,
    result: VmValue,
    out: &mut Values,
) -> Result<()> {
    if result.is(tag::NULL) {
        out.push(EngineValue::Nil);
        return Ok(());
    }
    out.push_with(|arena| export_for_engine(vm, owner, result, arena))
        .map_err(|fault| vm.error_in(function, *fault))
}

/// A value for each of the function's parameters, if all its script's instances can have the same ones. They cannot if
/// one may be changed, or belongs to an instance.
fn shared_arguments(
    vm: &Vm,
    script: ScriptId,
    function: &VmFunction,
    args: &[EngineValue],
    kept: &KeptValues,
) -> Option<ValueList> {
    if function.ir.form.has_rest {
        return None;
    }
    let import = |index: usize| match args.get(index) {
        None => Some(VmValue::NULL),
        Some(EngineValue::List(_) | EngineValue::Map(_) | EngineValue::Function(_)) => None,
        // If this fails, it fails again for each instance, which then gets the error.
        Some(value) => Some(kept.keep(import_argument(vm, Owner::Shared(script), value).ok()?)),
    };
    (0..function.parameters()).map(import).collect()
}

impl Snake {
    /// Calls an attached instance's method, and appends its result. Gives false if it has no such method.
    #[inline(always)]
    pub(super) fn call_by_name(
        &self,
        slot: Slot,
        method: Symbol,
        args: &[EngineValue],
        out: &mut Values,
    ) -> Result<bool> {
        let vm = &self.vm;
        // SAFETY: the runtime destroys no instance and swaps no code while a script runs, and no value is kept here.
        unsafe {
            let Some(script) = vm.instances.script_at(slot) else { return Ok(false) };
            let Some(function) = script.method(method) else { return Ok(false) };
            let result = call_attached(vm, slot, script, function.as_ref(), args)?;
            push_result(vm, Owner::Attached(slot), function.as_ref(), result, out).map(|()| true)
        }
    }

    /// Calls the method on each instance in the roster, and reports their faults.
    pub(super) fn call_on_roster(
        &self,
        id: ScriptId,
        method: Symbol,
        args: &[EngineValue],
        roster: &[Cell<Slot>],
    ) {
        let vm = &self.vm;
        let Ok(script) = self.script(id) else { return };
        with_method(&script, Owner::Attached(0), method, |function| {
            let kept = vm.keep_values();
            if let Some(arguments) = shared_arguments(vm, id, function, args, &kept) {
                // SAFETY: the roster is the script's, and the runtime destroys no instance while a script runs.
                return unsafe { run_updates(vm, function, roster, &arguments) };
            }
            for slot in roster.iter().map(Cell::get).filter(|slot| slot & SKIP == 0) {
                vm.control.instance.store(slot, Relaxed);
                // SAFETY: as above.
                if let Err(error) = unsafe { call_attached(vm, slot, &script, function, args) } {
                    vm.services.fault(slot, error);
                }
            }
        });
    }

    /// Lends the function that a token stands for, with its instance.
    pub(super) fn with_function<R>(
        &self,
        token: LanguageToken,
        work: impl FnOnce(Rc<Instance>, CallTarget) -> Result<R>,
    ) -> Result<R> {
        let named = self.resolved.borrow().get(&token).copied();
        if let Some((script, name)) = named {
            let instance = self.shared(script)?;
            return with_method(&instance.script.clone(), instance.owner, name, |function| {
                work(instance, function.into())
            })
            .unwrap_or_else(|| Err(Error::not_found("the function was removed by a reload")));
        }

        let held = self.vm.held_function(token).filter(|held| held.instance.is_alive());
        let Some(held) = held else { return Err(Error::not_found("the function's script is gone")) };
        let instance = &held.instance;
        if let Owner::Shared(script) = instance.owner {
            // This gives back the variables that the instance has lost.
            self.shared(script)?;
        }
        let Some(function) = held.function() else {
            return Err(Error::not_found("the closure was let go when its script ran out of memory"));
        };
        let target = CallTarget::of(function)
            .map_err(|fault| fault.into_error(&self.vm.services).with_status(Status::NotFound))?;

        // The script keeps its code for as long as it counts as running, and the token may be let go meanwhile.
        let _running = instance.script.runs.enter();
        let kept = self.vm.keep_values();
        kept.keep(function);
        work(instance.clone(), target)
    }

    /// Runs the function to its end, and appends its result.
    pub(super) fn call_function(
        &self,
        instance: &Instance,
        target: CallTarget,
        args: &[EngineValue],
        out: &mut Values,
    ) -> Result<()> {
        // SAFETY: no value is kept here.
        let result = unsafe { call_to_end(&self.vm, instance, target, args) }?;
        push_result(&self.vm, instance.owner, target.function, result, out)
    }

    pub(super) fn task_of(
        &self,
        instance: Rc<Instance>,
        target: CallTarget,
        args: &[EngineValue],
    ) -> Result<NewTask> {
        let vm = &self.vm;
        let make = || vm.new_task(instance.clone(), target, &import_all(vm, instance.owner, args)?);
        // Making room may run the engine's error handler, which must not take the function away.
        let _running = instance.script.runs.enter();
        // SAFETY: the only values here are the arguments, which are made anew for each try.
        unsafe { vm.with_room(instance.owner, make) }.map_err(|fault| vm.error_in(target.function, *fault))
    }
}
