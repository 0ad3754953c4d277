//! Top-level variables as the engine's fields.

use super::defaults;
use crate::runtime::{self, Error, FieldInfo, NO_ENTITY, Result, Status, Type, Values};
use crate::snake::bytecode::{Constant, Initial, Literal};
use crate::snake::vm::Vm;
use crate::snake::vm::fault::Fault;
use crate::snake::vm::instance::{Instance, Owner};
use crate::snake::vm::script::{Script, Variable, Version};
use crate::snake::vm::value::Value;
use crate::support::suggestion;

fn field<'a>(version: &'a Version, name: &str) -> Result<&'a Variable> {
    version.variable(name).filter(|variable| !variable.global.constant).ok_or_else(|| {
        let public = version.variables.iter().filter(|variable| variable.global.is_public());
        let hint = suggestion(name, public.map(|variable| variable.global.name.as_str()));
        Error::not_found(format!("the script has no field '{name}'{hint}"))
    })
}

/// A value that cannot cross the border is the fault of what the engine asked for, not of a script.
fn refusal(vm: &Vm, name: &str, fault: Fault) -> Error {
    let error = fault.into_error(vm.rt()).about(format!("the field '{name}'"));
    if error.status == Status::Script { error.with_status(Status::Argument) } else { error }
}

pub fn get(vm: &Vm, instance: &Instance, name: &str, out: &mut Values) -> Result<()> {
    let value = instance.get(field(&instance.script.current(), name)?.index);
    out.push_with(|arena| vm.export(instance.owner, value, arena)).map_err(|fault| refusal(vm, name, *fault))
}

pub fn set(vm: &Vm, instance: &Instance, name: &str, value: runtime::Value) -> Result<()> {
    let version = instance.script.current();
    let variable = field(&version, name)?;
    let value = match (&variable.global.initial, value) {
        _ if variable.global.annotations.entity => {
            Type::Entity.accept(value).map_err(|cause| refusal(vm, name, Fault::Script(cause)))?
        }
        // Or a 3 typed into an inspector would turn the script's divisions into whole ones.
        (Initial::Literal(Literal::Constant(Constant::Float(_))), runtime::Value::Int(int)) => {
            runtime::Value::Float(int as f64)
        }
        _ => value,
    };
    // SAFETY: nothing has been made yet.
    let imported = unsafe { vm.with_room(instance.owner, || vm.import(instance.owner, value)) };
    let value = imported.map_err(|fault| refusal(vm, name, *fault))?;
    instance.set(&vm.memory.heap, variable.index, value);
    Ok(())
}

/// The public fields. Listing them runs no code, so a computed default shows as nil, of any type.
pub fn list(vm: &Vm, script: &Script) -> Result<Vec<FieldInfo>> {
    let describe = |variable: &Variable| {
        let (global, mut default) = (&variable.global, Values::default());
        let refuse = |fault: Box<Fault>| refusal(vm, &global.name, *fault);
        let value = match &global.initial {
            Initial::Literal(literal) => {
                // SAFETY: each default is exported before the next is made.
                unsafe { vm.with_room(Owner::Shared(script.id), || defaults::build(vm, literal)) }
                    .map_err(refuse)?
            }
            Initial::Computed(_) => Value::NULL,
        };
        match global.annotations.entity {
            true => default.push(runtime::Value::Entity(NO_ENTITY)),
            false => default
                .push_with(|arena| vm.export(Owner::Shared(script.id), value, arena))
                .map_err(refuse)?,
        }
        let (range, tooltip) =
            (global.annotations.range, global.annotations.tooltip.clone().unwrap_or_default());
        Ok(FieldInfo { name: global.name.clone(), ty: Type::of(&default.first()), default, range, tooltip })
    };
    script.current().variables.iter().filter(|variable| variable.global.is_public()).map(describe).collect()
}
