//! Top-level variables as the engine's fields.

use super::schema::{self, TypedImporter};
use crate::runtime::{self, Error, Result, Status, Values};
use crate::snake::vm::base::Fault;
use crate::snake::vm::boundary::export_for_engine;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{GlobalVariable, Instance, ScriptVersion};
use crate::support::suggestion;
use std::rc::Rc;

pub fn field<'a>(version: &'a ScriptVersion, name: &str) -> Result<&'a GlobalVariable> {
    version.variable(name).filter(|variable| !variable.global.constant).ok_or_else(|| {
        let public = version.variables.iter().filter(|variable| variable.global.is_listed());
        let hint = suggestion(name, public.map(|variable| variable.global.name.as_str()));
        Error::not_found(format!("the script has no field '{name}'{hint}"))
    })
}

/// A value that cannot pass between the engine and a script is the fault of what the engine asked for, not of a script.
pub fn refusal(vm: &Vm, name: &str, fault: Fault) -> Error {
    let error = fault.into_error(&vm.services).about(format!("the field '{name}'"));
    if error.status == Status::Script { error.with_status(Status::Argument) } else { error }
}

pub fn get(vm: &Vm, instance: &Instance, name: &str, out: &mut Values) -> Result<()> {
    let value = instance.get(field(&instance.script.current(), name)?.index);
    out.push_with(|arena| export_for_engine(vm, instance.owner, value, arena))
        .map_err(|fault| refusal(vm, name, *fault))
}

pub fn set(vm: &Vm, instance: &Rc<Instance>, name: &str, value: runtime::Value) -> Result<()> {
    let version = instance.script.current();
    let variable = field(&version, name)?;
    let import = || {
        let mut importer = TypedImporter::new(vm, instance);
        let value =
            importer.import(&schema::of_whole(variable), value, Some(instance.get(variable.index)))?;
        Ok((schema::admit(variable.check.as_ref(), value).map_err(Fault::script)?, importer.missing))
    };
    // SAFETY: an attempt that fails keeps nothing.
    let imported = unsafe { vm.with_room(instance.owner, import) };
    let (value, missing) = imported.map_err(|fault| refusal(vm, name, *fault))?;

    let kept = vm.keep_values();
    kept.keep(value);
    // SAFETY: the value is kept.
    unsafe { missing.compute(vm, Some(instance)) }?;
    instance.set(&vm.memory.heap, variable.index, value);
    Ok(())
}
