//! Finding the function that the engine asks for, with its instance, and calling it or making a task of it.

use super::Snake;
use crate::runtime::{Error, LanguageToken, NewTask, Result, Symbol, Values};
use crate::snake::vm::base::Owner;
use crate::snake::vm::boundary::{EngineValue, export_for_engine, import_all};
use crate::snake::vm::code::{FunctionCell, VmFunction};
use crate::snake::vm::interpreter::call_to_end;
use crate::snake::vm::machine::HeldFunction;
use crate::snake::vm::state::{Instance, Script};
use std::rc::Rc;

/// Lends the script's function of this name, if it has one.
pub fn with_method<R>(script: &Script, name: Symbol, work: impl FnOnce(&VmFunction) -> R) -> Option<R> {
    let version = script.current();
    let index = *version.methods.get(&name)?;
    Some(work(&version.module.functions[index]))
}

impl Snake {
    /// Lends the function that a token stands for, with its instance.
    pub(super) fn with_function<R>(
        &self,
        token: LanguageToken,
        work: impl FnOnce(Rc<Instance>, &VmFunction) -> Result<R>,
    ) -> Result<R> {
        let named = self.resolved.borrow().get(&token).copied();
        if let Some((script, name)) = named {
            let instance = self.shared(script)?;
            return with_method(&instance.script.clone(), name, |function| work(instance, function))
                .unwrap_or_else(|| Err(Error::not_found("the function was removed by a reload")));
        }

        let held = self.vm.held_function(token).filter(|held| held.instance.is_alive());
        let Some(HeldFunction { instance, function }) = held else {
            return Err(Error::not_found("the function's script is gone"));
        };
        if let Owner::Shared(script) = instance.owner {
            // This gives back the variables that the instance has lost.
            self.shared(script)?;
        }
        let cell = FunctionCell::of(&function).expect("only functions are wrapped");
        let Some(function) = cell.current() else {
            return Err(Error::not_found(format!("the function {} was removed by a reload", cell.name)));
        };

        let _running = instance.script.runs.enter();
        // SAFETY: the script keeps its code for as long as it counts as running.
        work(instance.clone(), unsafe { function.as_ref() })
    }

    /// Runs the function to its end, and appends its result.
    pub(super) fn call_function(
        &self,
        instance: &Instance,
        function: &VmFunction,
        args: &[EngineValue],
        out: &mut Values,
    ) -> Result<()> {
        let vm = &self.vm;
        // SAFETY: the only values here are the arguments, which are made anew for each try.
        let result = unsafe { call_to_end(vm, instance, function, || import_all(vm, instance.owner, args)) }?;
        out.push_with(|arena| export_for_engine(vm, instance.owner, result, arena))
            .map_err(|fault| vm.error_in(function, *fault))
    }

    pub(super) fn task_of(
        &self,
        instance: Rc<Instance>,
        function: &VmFunction,
        args: &[EngineValue],
    ) -> Result<NewTask> {
        let vm = &self.vm;
        let make = || vm.new_task(instance.clone(), function, &import_all(vm, instance.owner, args)?);
        // Making room may run the engine's error handler, which must not take the function away.
        let _running = instance.script.runs.enter();
        // SAFETY: the only values here are the arguments, which are made anew for each try.
        unsafe { vm.with_room(instance.owner, make) }.map_err(|fault| vm.error_in(function, *fault))
    }
}
