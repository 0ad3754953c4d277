//! Calling an instance's methods.

use super::profiling::Zone;
use super::{Kernel, faults, lifecycle, runaways};
use crate::runtime::base::{Entity, Error, InstanceId, NO_ENTITY, Result};
use crate::runtime::execution::Subject;
use crate::runtime::registry::Symbol;
use crate::runtime::values::{Value, Values};
use crate::runtime::world::{EntryPoint, InstanceInfo};

/// Runs a method as a callback of its own, if the instance has it, and drops its results.
pub fn notify(kernel: &Kernel, instance: InstanceId, method: Symbol, args: &[Value]) -> Result<()> {
    kernel.callback(Some(instance), || run_if_defined(kernel, instance, method, args))
}

/// The same within the current callback.
pub fn run_if_defined(kernel: &Kernel, instance: InstanceId, method: Symbol, args: &[Value]) -> Result<()> {
    let info = kernel.world.instances.info(instance);
    let language = kernel.languages.get(info.language);
    if kernel.statistics.is_on() && !language.has_method(instance.slot, method) {
        return Ok(());
    }
    let _timer = kernel.statistics.time(info.script, 1);
    let _zone = kernel.zone(Zone::Method(info.script, method));
    language.call_method(instance.slot, method, args, &mut kernel.scratch.take()).map(drop)
}

/// For the engine: calls the method on the first of the entity's scripts that has it, and appends its results.
#[inline(always)]
pub fn call_from_engine(
    kernel: &Kernel,
    entity: Entity,
    method: Symbol,
    args: &[Value],
    out: &mut Values,
) -> Result<()> {
    if let Some((first, info)) = likely_receiver(kernel, entity) {
        // A `Result<bool>` would be copied through memory on its way out, which stalls the processor.
        let mut has_method = false;
        let call = || try_method(kernel, first, info, method, args, out).map(|found| has_method = found);
        runaways::call_trusted(kernel, first, EntryPoint::Method(method), call)?;
        if has_method {
            return Ok(());
        }
    }
    search_and_call_from_engine(kernel, entity, method, args, out)
}

#[inline(never)]
fn search_and_call_from_engine(
    kernel: &Kernel,
    entity: Entity,
    method: Symbol,
    args: &[Value],
    out: &mut Values,
) -> Result<()> {
    let receiver = kernel.callback(None, || find_receiver(kernel, entity, method))?;
    runaways::call_unless_barred(kernel, receiver, EntryPoint::Method(method), || {
        run_method(kernel, receiver, method, args, out)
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
    let execution = &kernel.execution;
    let outcome = kernel.symbols.with_symbol(name, |method| {
        if let Some((first, info)) = likely_receiver(kernel, entity)
            && execution.direct_call(Subject::Instance(first), || {
                try_method(kernel, first, info, method, args, out)
            })?
        {
            return Ok(());
        }
        let receiver = find_receiver(kernel, entity, method)?;
        execution.direct_call(Subject::Instance(receiver), || run_method(kernel, receiver, method, args, out))
    });
    outcome.map_err(Error::for_script)
}

/// Most calls are for an entity's first script, and need no more care than trying that.
#[inline(always)]
fn likely_receiver(kernel: &Kernel, entity: Entity) -> Option<(InstanceId, InstanceInfo)> {
    let first = kernel.world.instances.first_ready_on(entity);
    first.filter(|(_, info)| !kernel.statistics.is_on() && !kernel.world.runaways.is_suspect(info.script))
}

/// Returns false if the instance has no such method.
#[inline(always)]
fn try_method(
    kernel: &Kernel,
    instance: InstanceId,
    info: InstanceInfo,
    method: Symbol,
    args: &[Value],
    out: &mut Values,
) -> Result<bool> {
    let language = kernel.languages.get(info.language);
    let zone = Zone::Method(info.script, method);
    let outcome = kernel.in_zone(zone, move || language.call_method(instance.slot, method, args, out));
    outcome.map_err(|error| faults::name_instance_if_unnamed(kernel, instance, error))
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
    if try_method(kernel, instance, info, method, args, out)? {
        return Ok(());
    }
    // Its `OnCreate` may have taken the method away.
    Err(no_receiver(kernel, info.entity, method, None))
}
