//! Finding scripts' functions by name, and calling them through handles.

use super::profiling::Zone;
use super::{Kernel, faults, runaways, scripts, tasks};
use crate::runtime::base::{
    Callable, Error, InstanceId, LanguageId, LanguageToken, Result, ScriptId, TaskId,
};
use crate::runtime::values::{Value, Values};
use crate::runtime::world::{CallTarget, EntryPoint};

/// A borrowed handle for a script's function value. Calling it fails once every `owner` that it was made for is
/// detached.
pub fn wrap(
    kernel: &Kernel,
    language: LanguageId,
    token: LanguageToken,
    owner: Option<InstanceId>,
) -> Callable {
    let instances = &kernel.world.instances;
    let script = owner.map(|instance| instances.info(instance).script);
    let target = CallTarget { language, token, script, owner };
    kernel.world.callables.add_borrowed(target, |instance| instances.is_attached(instance))
}

/// A handle for `Script.Function` or a global's name, which the caller must release. It follows reloads.
pub fn resolve(kernel: &Kernel, name: &str) -> Result<Callable> {
    let target = look_up(kernel, name)?;
    Ok(kernel.world.callables.add_named(name, target))
}

/// The same, but the runtime holds it for good, so that a name is looked up only once after each load.
pub fn resolve_cached(kernel: &Kernel, name: &str) -> Result<Callable> {
    if let Some(handle) = kernel.world.callables.cached(name) {
        return Ok(handle);
    }
    let handle = resolve(kernel, name)?;
    kernel.world.callables.cache(name, handle);
    Ok(handle)
}

/// Tries the name as a script's function, and then as a global one of each language.
fn look_up(kernel: &Kernel, name: &str) -> Result<CallTarget> {
    let mut failure = Error::not_found(format!("no function is named '{name}'"));
    if let Some((script_name, function)) = name.rsplit_once('.') {
        let cause = match scripts::find(kernel, script_name) {
            Ok(script) => {
                match look_up_in(kernel, kernel.scripts.language(script), Some(script), function)? {
                    Some(target) => return Ok(target),
                    None => Error::not_found(format!("'{script_name}' has no function '{function}'")),
                }
            }
            Err(error) => error,
        };
        failure = cause.about(format!("cannot find '{name}'"));
    }

    for language in kernel.languages.ids() {
        if let Some(target) = look_up_in(kernel, language, None, name)? {
            return Ok(target);
        }
    }
    Err(failure)
}

fn look_up_in(
    kernel: &Kernel,
    language: LanguageId,
    script: Option<ScriptId>,
    name: &str,
) -> Result<Option<CallTarget>> {
    let token = kernel.callback(None, || Ok(kernel.languages.get(language).resolve(script, name)))?;
    Ok(token.map(|token| CallTarget { language, token, script, owner: None }))
}

fn target_of(kernel: &Kernel, handle: Callable) -> Result<CallTarget> {
    let callables = &kernel.world.callables;
    let Some(target) = callables.target(handle)? else {
        let target = look_up(kernel, &callables.name(handle).ok_or_else(not_in_this_world)?)?;
        callables.set_target(handle, target)?;
        return Ok(target);
    };
    if target.owner.is_some_and(|owner| !kernel.world.instances.is_attached(owner)) {
        return pass_to_heir(kernel, handle, target);
    }
    Ok(target)
}

#[cold]
fn not_in_this_world() -> Error {
    Error::not_found("the function is not in this world: a snapshot or a saved world has taken its place")
}

/// The function's owner is gone, but another instance may have passed the same function.
#[cold]
fn pass_to_heir(kernel: &Kernel, handle: Callable, target: CallTarget) -> Result<CallTarget> {
    let instances = &kernel.world.instances;
    while let Some(owner) = kernel.world.callables.next_heir(handle) {
        if owner.is_none_or(|owner| instances.is_attached(owner)) {
            let script = owner.map(|owner| instances.info(owner).script);
            let target = CallTarget { owner, script, ..target };
            kernel.world.callables.set_target(handle, target)?;
            return Ok(target);
        }
    }
    Err(Error::not_found("the function belongs to an instance that has been detached"))
}

/// For the engine: calls the function as a callback of its own, and appends its results.
pub fn invoke_from_engine(kernel: &Kernel, handle: Callable, args: &[Value], out: &mut Values) -> Result<()> {
    let target = target_of(kernel, handle)?;
    let call = || run(kernel, target, args, out);
    match target.owner {
        Some(owner) => runaways::call_unless_barred(kernel, owner, EntryPoint::Function, call),
        None => kernel.callback(None, call),
    }
}

/// Calls the function as a callback of an instance or of none, whoever has passed it, and drops its results.
pub(super) fn invoke_as(
    kernel: &Kernel,
    instance: Option<InstanceId>,
    handle: Callable,
    args: &[Value],
) -> Result<()> {
    let target = target_of(kernel, handle)?;
    kernel.callback(instance, || run(kernel, target, args, &mut kernel.scratch.take()))
}

/// For a script that holds another language's function: the same, but within the caller's time limit.
pub fn invoke_from_script(kernel: &Kernel, handle: Callable, args: &[Value], out: &mut Values) -> Result<()> {
    let target = target_of(kernel, handle).map_err(Error::for_script)?;
    let outcome = kernel.execution.direct_call(target.owner.into(), || run(kernel, target, args, out));
    outcome.map_err(Error::for_script)
}

fn run(kernel: &Kernel, target: CallTarget, args: &[Value], out: &mut Values) -> Result<()> {
    let _timer = target.script.and_then(|script| kernel.statistics.time(script, 1));
    let language = kernel.languages.get(target.language);
    let zone = Zone::Function(target.language, target.script);
    let outcome = kernel.in_zone(zone, move || language.call(target.token, args, out));
    outcome.map_err(|error| match target.owner {
        Some(owner) => faults::name_instance_if_unnamed(kernel, owner, error),
        None => faults::name_script_if_unnamed(kernel, target.script, error),
    })
}

/// Starts the function as a task. Priority 0 is the script's own.
pub fn start_as_task(kernel: &Kernel, handle: Callable, args: &[Value], priority: u32) -> Result<TaskId> {
    tasks::check_priority(priority)?;
    let target = target_of(kernel, handle)?;
    let language = kernel.languages.get(target.language);
    let mut task = kernel.callback(target.owner, || language.new_task(target.token, args))?;
    if priority != 0 {
        task.priority = priority;
    }

    let id = tasks::schedule(kernel, target.language, task, target.owner);
    // Even with no owner, it ends when the function's script is unloaded.
    kernel.world.tasks.with(id, |task| task.script = target.script);
    Ok(id)
}
