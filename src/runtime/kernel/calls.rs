//! Reaching into an instance: its methods and its fields.

use super::{Kernel, faults, lifecycle, runaways};
use crate::runtime::base::{Entity, Error, InstanceId, NO_ENTITY, Result, ScriptId};
use crate::runtime::execution::Subject;
use crate::runtime::language::FieldInfo;
use crate::runtime::registry::Symbol;
use crate::runtime::values::{Value, Values};
use crate::runtime::world::EntryPoint;

/// Runs a method as a callback of its own, if the instance has it, and drops its results.
pub fn notify(kernel: &Kernel, instance: InstanceId, method: Symbol, args: &[Value]) -> Result<()> {
    kernel.callback(Some(instance), || run_if_defined(kernel, instance, method, args))
}

/// The same within the current callback.
pub fn run_if_defined(kernel: &Kernel, instance: InstanceId, method: Symbol, args: &[Value]) -> Result<()> {
    let info = kernel.world.instances.info(instance);
    let language = kernel.languages.get(info.language);
    if !language.has_method(instance.slot, method) {
        return Ok(());
    }
    let _timer = kernel.statistics.time(info.script, 1);
    language.call_method(instance.slot, method, args, &mut kernel.scratch.take())
}

/// For the engine: calls the method on the first of the entity's scripts that has it, and appends its results.
pub fn call_from_engine(
    kernel: &Kernel,
    entity: Entity,
    name: &str,
    args: &[Value],
    out: &mut Values,
) -> Result<()> {
    kernel.symbols.with_symbol(name, |method| {
        let receiver = kernel.callback(None, || find_receiver(kernel, entity, method))?;
        runaways::call_unless_barred(kernel, receiver, EntryPoint::Method(method), || {
            run_method(kernel, receiver, method, args, out)
        })
    })
}

/// For a script: the same, but within the caller's time limit. The callee's error becomes the caller's, and keeps
/// its status and its place.
pub fn call_from_script(
    kernel: &Kernel,
    entity: Entity,
    name: &str,
    args: &[Value],
    out: &mut Values,
) -> Result<()> {
    let outcome = kernel.symbols.with_symbol(name, |method| {
        let receiver = find_receiver(kernel, entity, method)?;
        kernel
            .execution
            .direct_call(Subject::Instance(receiver), || run_method(kernel, receiver, method, args, out))
    });
    outcome.map_err(Error::for_script)
}

/// The first of the entity's instances that has the method and may run. Its `OnCreate` runs now if that is due.
fn find_receiver(kernel: &Kernel, entity: Entity, method: Symbol) -> Result<InstanceId> {
    let instances = &kernel.world.instances;
    let mut first_disabled = None;
    for &instance in instances.on_entity(entity).as_slice() {
        if !instances.is_attached(instance) || !has_method(kernel, instance, method) {
            continue;
        }
        lifecycle::create_if_due(kernel, instance);
        if instances.is_live(instance) {
            return Ok(instance);
        }
        if first_disabled.is_none() && instances.is_attached(instance) {
            first_disabled = Some(instance);
        }
    }
    Err(no_receiver(kernel, entity, method, first_disabled))
}

fn has_method(kernel: &Kernel, instance: InstanceId, method: Symbol) -> bool {
    let info = kernel.world.instances.info(instance);
    // Looking for a method can run script code, which may be the very code that ran away.
    let is_barred = kernel.world.runaways.bar_on(info.script, EntryPoint::Method(method)).is_some();
    is_barred || kernel.languages.get(info.language).has_method(instance.slot, method)
}

#[cold]
fn no_receiver(kernel: &Kernel, entity: Entity, method: Symbol, disabled: Option<InstanceId>) -> Error {
    let name = kernel.symbols.name(method);
    Error::not_found(match disabled {
        Some(instance) => {
            let script = kernel.scripts.name(kernel.world.instances.info(instance).script);
            format!("cannot call '{name}' on entity {entity}: its script '{script}' is disabled by an error")
        }
        None if entity == NO_ENTITY => format!("cannot call '{name}' on no entity"),
        None => format!("no script on entity {entity} has a method '{name}'"),
    })
}

fn run_method(
    kernel: &Kernel,
    instance: InstanceId,
    method: Symbol,
    args: &[Value],
    out: &mut Values,
) -> Result<()> {
    let info = kernel.world.instances.info(instance);
    let _timer = kernel.statistics.time(info.script, 1);
    let outcome = kernel.languages.get(info.language).call_method(instance.slot, method, args, out);
    outcome.map_err(|error| faults::name_instance_if_unnamed(kernel, instance, error))
}

/// Appends the field's value.
pub fn get_field(kernel: &Kernel, instance: InstanceId, name: &str, out: &mut Values) -> Result<()> {
    let language = kernel.languages.get(kernel.world.instances.info(instance).language);
    let outcome = kernel.callback(Some(instance), || language.get_field(instance.slot, name, out));
    outcome.map_err(|error| faults::name_instance_if_unnamed(kernel, instance, error))
}

pub fn set_field(kernel: &Kernel, instance: InstanceId, name: &str, value: Value) -> Result<()> {
    let language = kernel.languages.get(kernel.world.instances.info(instance).language);
    let outcome = kernel.callback(Some(instance), || language.set_field(instance.slot, name, value));
    outcome.map_err(|error| faults::name_instance_if_unnamed(kernel, instance, error))
}

/// A script's public fields. The code that gives their defaults may run.
pub fn list_fields(kernel: &Kernel, script: ScriptId) -> Result<Vec<FieldInfo>> {
    let language = kernel.languages.get(kernel.scripts.language(script));
    kernel.callback(None, || language.fields(script))
}
