//! What becomes of an instance whose code fails. Either it is disabled until a reload, and the engine hears of it once,
//! or it goes on, and the engine hears less and less of the same fault.

use super::{Kernel, events, floods, lifecycle, runaways, tasks};
use crate::runtime::base::{Error, FaultPolicy, InstanceId, NO_ENTITY, ScriptId, Status};
use crate::runtime::world::EntryPoint;

/// Disables the instance if the policy says so, and reports its error, unless it is disabled already. The error handler
/// runs, and may call back in.
pub fn fault(kernel: &Kernel, instance: InstanceId, error: Error) {
    fault_all(kernel, &[instance], EntryPoint::Callback, error);
}

/// The same for instances of one script that share a cause, such as a leak that is spread over all of them. The
/// error is reported once, in the name of the first that was not disabled yet.
pub fn fault_all(kernel: &Kernel, instances: &[InstanceId], entry_point: EntryPoint, error: Error) {
    if let Some(&first) = instances.first()
        && may_go_on(kernel, first, &error)
    {
        let error = place_if_unplaced(kernel, first, name_instance(kernel, first, error));
        return report_unless_repeated(kernel, Some(kernel.world.instances.info(first).script), error);
    }
    disable_all(kernel, instances, entry_point, error);
}

/// The same whatever the policy is.
pub fn disable_all(kernel: &Kernel, instances: &[InstanceId], entry_point: EntryPoint, error: Error) {
    if error.status == Status::Timeout {
        kernel.execution.excuse_payer();
    }

    disable_and_queue_report(kernel, instances, entry_point, &error);
    for &instance in instances {
        if error.status == Status::Memory {
            release_memory(kernel, instance);
        }
        floods::undo(kernel, kernel.author_of(instance), &error);
    }
    kernel.flush_reports();
}

fn may_go_on(kernel: &Kernel, instance: InstanceId, error: &Error) -> bool {
    kernel.fault_policy.get() == FaultPolicy::Continue
        && !kernel.world.instances.is_disabled(instance)
        && !floods::is_runaway(kernel, kernel.author_of(instance), error)
}

/// Reports the first fault at a place, the tenth, the hundredth and so on.
pub(super) fn report_unless_repeated(kernel: &Kernel, script: Option<ScriptId>, mut error: Error) {
    error.count = kernel.world.faults.count(script, &error);
    if error.count == 10_u64.pow(error.count.ilog10()) {
        kernel.report(&error);
    }
}

/// The part of a fault that runs no code of a script or the engine.
pub(super) fn disable_and_queue_report(
    kernel: &Kernel,
    instances: &[InstanceId],
    entry_point: EntryPoint,
    error: &Error,
) {
    let first_enabled =
        instances.iter().copied().find(|instance| !kernel.world.instances.is_disabled(*instance));
    for &instance in instances {
        lifecycle::set_disabled(kernel, instance, true);
    }

    if let Some(instance) = first_enabled {
        let error = place_if_unplaced(kernel, instance, name_instance(kernel, instance, error.clone()));
        kernel.world.faults.count(Some(kernel.world.instances.info(instance).script), &error);
        if floods::is_runaway(kernel, kernel.author_of(instance), &error) {
            runaways::report_and_count(kernel, instances, entry_point, &error);
        } else {
            kernel.reports.queue_error(error);
        }
    } else if entry_point == EntryPoint::OnDestroy
        && let Some(&instance) = instances.first()
    {
        // A disabled instance still gets `OnDestroy`. An error there is not reported, but a runaway holds the game
        // up all the same, and so it counts.
        let error = name_instance(kernel, instance, error.clone());
        if floods::is_runaway(kernel, kernel.author_of(instance), &error) {
            runaways::count(kernel, kernel.world.instances.info(instance).script, entry_point, &error);
        }
    }
}

fn place_if_unplaced(kernel: &Kernel, instance: InstanceId, error: Error) -> Error {
    if !error.file.is_empty() {
        return error;
    }
    let info = kernel.world.instances.info(instance);
    match kernel.languages.get(info.language).place_of_script(info.script) {
        Some((file, line)) => error.at(file, line, 0),
        None => error,
    }
}

/// Takes away all that a disabled instance refers to.
fn release_memory(kernel: &Kernel, instance: InstanceId) {
    start_afresh_when_revived(kernel, instance);
    let language = kernel.world.instances.info(instance).language;
    kernel.notify_language(language, |language| language.release_memory(instance.slot));
}

/// Ends a disabled instance's tasks and listeners. After a reload its `OnCreate` will run again, to make up for them.
pub(super) fn start_afresh_when_revived(kernel: &Kernel, instance: InstanceId) {
    kernel.world.instances.with(instance, |record| record.must_create_again = true);
    tasks::stop_all_of(kernel, instance);
    events::end_listeners_of(kernel, instance);
}

/// Names the instance in an error, in place of any other that it called.
pub(super) fn name_instance(kernel: &Kernel, instance: InstanceId, mut error: Error) -> Error {
    let info = kernel.world.instances.info(instance);
    error.script = kernel.scripts.name(info.script).to_string();
    error.entity = info.entity;
    error
}

#[cold]
pub(super) fn name_instance_if_unnamed(kernel: &Kernel, instance: InstanceId, error: Error) -> Error {
    if error.entity == NO_ENTITY { name_instance(kernel, instance, error) } else { error }
}

#[cold]
pub(super) fn name_script_if_unnamed(kernel: &Kernel, script: Option<ScriptId>, mut error: Error) -> Error {
    if let Some(script) = script
        && error.script.is_empty()
    {
        error.script = kernel.scripts.name(script).to_string();
    }
    error
}
