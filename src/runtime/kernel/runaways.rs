//! Counts runaways, and enforces the bars that they lead to. `world/runaways.rs` explains the rule.

use super::{Kernel, faults, lifecycle, message_floods};
use crate::runtime::base::{Error, InstanceId, Result, ScriptId, Status};
use crate::runtime::execution::NESTING_OVERFLOW;
use crate::runtime::world::EntryPoint;

/// Runs a callback whose error goes to the caller and disables nothing. If its entry point is barred, it fails at
/// once with the error that barred it.
#[inline]
pub fn call_unless_barred<R>(
    kernel: &Kernel,
    instance: InstanceId,
    entry_point: EntryPoint,
    run: impl FnOnce() -> Result<R>,
) -> Result<R> {
    let info = kernel.world.instances.info(instance);
    let is_suspect = kernel.world.runaways.is_suspect(info.script);
    if is_suspect && let Some(mut error) = kernel.world.runaways.bar_on(info.script, entry_point) {
        error.entity = info.entity;
        return Err(error);
    }
    let was_short_of_memory =
        is_suspect && kernel.languages.memory_used(info.language) > kernel.limits.get().memory_bytes / 2;

    let outcome = kernel.callback(Some(instance), || {
        if is_suspect {
            shorten_limit_if_barred(kernel, info.script);
        }
        run()
    });
    outcome.inspect_err(|error| count_call(kernel, instance, entry_point, error, was_short_of_memory))
}

/// The same for a script that is no suspect.
#[inline(always)]
pub(super) fn call_trusted<R>(
    kernel: &Kernel,
    instance: InstanceId,
    entry_point: EntryPoint,
    run: impl FnOnce() -> Result<R>,
) -> Result<R> {
    kernel
        .callback(Some(instance), run)
        .inspect_err(|error| count_call(kernel, instance, entry_point, error, false))
}

#[cold]
fn count_call(
    kernel: &Kernel,
    instance: InstanceId,
    entry_point: EntryPoint,
    error: &Error,
    was_short_of_memory: bool,
) {
    if call_ran_away(kernel, instance, error, was_short_of_memory) {
        let script = kernel.world.instances.info(instance).script;
        count(kernel, script, entry_point, &faults::name_instance(kernel, instance, error.clone()));
    }
}

fn call_ran_away(kernel: &Kernel, instance: InstanceId, error: &Error, was_short_of_memory: bool) -> bool {
    match error.status {
        Status::Timeout => true,
        // Memory that was short before the call began says nothing about the call.
        Status::Memory => !was_short_of_memory,
        // One long chain of calls through the engine fails in every instance along it.
        Status::Script if error.message.contains(NESTING_OVERFLOW) => false,
        Status::Script => {
            error.message.starts_with("stack overflow")
                || kernel.recent.was_refused(kernel.author_of(instance))
        }
        _ => false,
    }
}

/// The code in which a script ran away is often called from its other entry points too. They get less time to do
/// the same again.
pub(super) fn shorten_limit_if_barred(kernel: &Kernel, script: ScriptId) {
    if kernel.world.runaways.has_any_bar(script) {
        kernel.execution.shorten_limit();
    }
}

/// These instances of one script have run away, and have been disabled. This and the functions below it run no code
/// of a script or the engine; their reports are queued.
pub(super) fn report_and_count(
    kernel: &Kernel,
    failed: &[InstanceId],
    entry_point: EntryPoint,
    error: &Error,
) {
    let instances = &kernel.world.instances;
    let script = instances.info(failed[0]).script;
    let attached = instances.of_script(script);
    let is_any_running = attached.iter().any(|instance| instances.is_live(*instance));
    let was_last_running = entry_point == EntryPoint::Callback && failed.len() == 1 && !is_any_running;

    let assessment = kernel.world.runaways.assess(script, error, was_last_running, attached.len());
    if assessment.must_report {
        kernel.reports.queue_error(error.clone());
    }
    if !assessment.is_excused {
        count(kernel, script, entry_point, error);
    }
}

/// `error` names the entity on which the script ran away.
pub(super) fn count(kernel: &Kernel, script: ScriptId, entry_point: EntryPoint, error: &Error) {
    let calls_for_a_bar = kernel.world.runaways.count(script, entry_point, error.entity);
    if calls_for_a_bar {
        bar(kernel, script, entry_point, error);
    }
}

/// Bars an entry point until the script is reloaded, and warns of that.
pub(super) fn bar(kernel: &Kernel, script: ScriptId, entry_point: EntryPoint, error: &Error) {
    if kernel.world.runaways.bar_on(script, entry_point).is_some() {
        return;
    }
    kernel.world.runaways.add_bar(script, entry_point, error.clone());

    let name = kernel.scripts.name(script);
    let consequence = describe_bar(kernel, script, entry_point);
    kernel.reports.queue_warning(format!(
        "the script '{name}' has run away on more than one entity, so {consequence} until it is reloaded: {error}"
    ));
    if entry_point == EntryPoint::Callback {
        for instance in kernel.world.instances.of_script(script) {
            lifecycle::set_disabled(kernel, instance, true);
        }
        message_floods::drop_flood_of_script(kernel, script);
    }
}

fn describe_bar(kernel: &Kernel, script: ScriptId, entry_point: EntryPoint) -> String {
    match entry_point {
        EntryPoint::Callback => {
            format!("all {} of its instances are stopped", kernel.world.instances.of_script(script).len())
        }
        EntryPoint::Constructor => "no more instances of it are made".to_owned(),
        EntryPoint::OnDestroy => "its OnDestroy is skipped".to_owned(),
        EntryPoint::Method(name) => {
            format!("calls of its method '{}' fail at once", kernel.symbols.name(name))
        }
        EntryPoint::Function => "the functions that its instances handed out fail at once".to_owned(),
    }
}
