//! Evaluating code in an instance, for a console. The code becomes a function of the instance's script that has no name.

use super::calls::push_result;
use super::prepare::bind;
use crate::runtime::{EVALUATED_FILE, Result, Values};
use crate::snake::driver::{
    CallShape, CompiledConsole, CompiledScript, ConsoleScope, EngineNames, compile_console,
};
use crate::snake::vm::code::VmFunction;
use crate::snake::vm::interpreter::call_to_end;
use crate::snake::vm::loader::link_script;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{Instance, ScriptVersion};
use crate::snake::vm::values::tag;

fn shape_of(function: &VmFunction) -> CallShape {
    CallShape { parameters: function.ir.declared_parameters(), form: function.ir.form }
}

fn scope_of(version: &ScriptVersion) -> ConsoleScope<'_> {
    let methods = version.methods.values().map(|&index| &version.module.functions[index]);
    ConsoleScope {
        functions: methods.map(|function| (&*function.name, shape_of(function))).collect(),
        globals: version.variables.iter().map(|variable| &variable.global).collect(),
        constants: &version.constants,
    }
}

/// Appends the value of the expression that the code ends in, or what it returns unless that is null.
pub fn evaluate(vm: &Vm, instance: &Instance, code: &str, out: &mut Values) -> Result<()> {
    let script = &instance.script;
    let api = vm.services.api();
    let (prepared, entry, has_value) = vm.services.in_engine(|| -> Result<_> {
        let CompiledConsole { mut program, entry, has_value } =
            compile_console(EVALUATED_FILE, code, &scope_of(&script.current()), &EngineNames::from(&*api))?;
        program.stack_size = Some(script.stack_size() as u32);
        let compiled = CompiledScript { program, constants: Default::default(), warnings: Vec::new() };
        Ok((bind(&api, compiled, EVALUATED_FILE)?, entry, has_value))
    })?;

    let linked =
        link_script(vm, script, &prepared.script, &[]).map_err(|fault| fault.into_error(&vm.services))?;
    script.with_console_code(linked, entry, |function| {
        // SAFETY: no value is kept here.
        let result = unsafe { call_to_end(vm, instance, function.into(), &[]) }?;
        if !has_value && result.is(tag::NULL) {
            return Ok(());
        }
        push_result(vm, instance.owner, function, result, out)
    })
}
