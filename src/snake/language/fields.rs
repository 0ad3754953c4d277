//! Top-level variables as the engine's fields.

use crate::runtime::{self, Error, FieldInfo, NO_ENTITY, Result, Status, Type, Values};
use crate::snake::bytecode::{Constant, Global, Initial, Literal};
use crate::snake::vm::base::{Fault, Owner, VmResult};
use crate::snake::vm::boundary::{export_for_engine, import_value};
use crate::snake::vm::loader::literal_value;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{GlobalVariable, Instance, Script, ScriptVersion};
use crate::snake::vm::values::VmValue;
use crate::support::suggestion;

fn field<'a>(version: &'a ScriptVersion, name: &str) -> Result<&'a GlobalVariable> {
    version.variable(name).filter(|variable| !variable.global.constant).ok_or_else(|| {
        let public = version.variables.iter().filter(|variable| variable.global.is_public());
        let hint = suggestion(name, public.map(|variable| variable.global.name.as_str()));
        Error::not_found(format!("the script has no field '{name}'{hint}"))
    })
}

/// A value that cannot pass between the engine and a script is the fault of what the engine asked for, not of a script.
fn refusal(vm: &Vm, name: &str, fault: Fault) -> Error {
    let error = fault.into_error(&vm.services).about(format!("the field '{name}'"));
    if error.status == Status::Script { error.with_status(Status::Argument) } else { error }
}

pub fn get(vm: &Vm, instance: &Instance, name: &str, out: &mut Values) -> Result<()> {
    let value = instance.get(field(&instance.script.current(), name)?.index);
    out.push_with(|arena| export_for_engine(vm, instance.owner, value, arena))
        .map_err(|fault| refusal(vm, name, *fault))
}

/// A value from outside as the variable is to hold it, or why it cannot.
pub fn conform<'a>(
    variable: &GlobalVariable,
    value: runtime::Value<'a>,
) -> Result<runtime::Value<'a>, String> {
    match (&variable.global.initial, value) {
        _ if variable.global.annotations.entity => Type::Entity.accept(value),
        // Or a 3 typed into an inspector would turn the script's divisions into whole ones.
        (Initial::Literal(Literal::Constant(Constant::Float(_))), runtime::Value::Int(int)) => {
            Ok(runtime::Value::Float(int as f64))
        }
        _ => Ok(value),
    }
}

pub fn set(vm: &Vm, instance: &Instance, name: &str, value: runtime::Value) -> Result<()> {
    let version = instance.script.current();
    let variable = field(&version, name)?;
    let value = conform(variable, value).map_err(|cause| refusal(vm, name, Fault::Script(cause)))?;
    // SAFETY: nothing has been made yet.
    let imported = unsafe { vm.with_room(instance.owner, || import_value(vm, instance.owner, value)) };
    let value = imported.map_err(|fault| refusal(vm, name, *fault))?;
    instance.set(&vm.memory.heap, variable.index, value);
    Ok(())
}

/// The public fields. Listing them runs no code, so a computed default shows as nil, of any type.
pub fn list(vm: &Vm, script: &Script) -> Result<Vec<FieldInfo>> {
    let mut fields = Vec::new();
    for GlobalVariable { global, .. } in &script.current().variables {
        if !global.is_public() {
            continue;
        }
        let default = default_of(vm, Owner::Shared(script.id), global)
            .map_err(|fault| refusal(vm, &global.name, *fault))?;
        let ty = Type::of(&default.first());
        fields.push(FieldInfo {
            default,
            range: global.annotations.range,
            tooltip: global.annotations.tooltip.clone().unwrap_or_default(),
            ..FieldInfo::new(&global.name, ty)
        });
    }
    Ok(fields)
}

fn default_of(vm: &Vm, owner: Owner, global: &Global) -> VmResult<Values> {
    let value = match &global.initial {
        // SAFETY: each default is exported before the next is made.
        Initial::Literal(literal) => unsafe { vm.with_room(owner, || literal_value(&vm.memory, literal)) }?,
        Initial::Computed(_) => VmValue::NULL,
    };
    let mut default = Values::default();
    if global.annotations.entity {
        default.push(runtime::Value::Entity(NO_ENTITY));
    } else {
        default.push_with(|arena| export_for_engine(vm, owner, value, arena))?;
    }
    Ok(default)
}
