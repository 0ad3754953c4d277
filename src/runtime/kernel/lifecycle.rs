//! The life of an instance: attach, `OnCreate`, revival after a reload, and detach.

use super::{Kernel, calls, events, faults, runaways, saves, scripts, spawns, tasks};
use crate::runtime::base::{Entity, Error, InstanceId, LanguageId, NO_ENTITY, Result, ScriptId};
use crate::runtime::registry::Symbol;
use crate::runtime::world::{EntryPoint, LifeStage};

/// Makes an instance with its default fields. Under a running script, that script is charged for it.
pub fn attach(kernel: &Kernel, entity: Entity, script: ScriptId) -> Result<InstanceId> {
    check_attachable(kernel, entity, script)?;
    let language = kernel.scripts.language(script);
    let make = || make_instance(kernel, entity, script, language);
    if kernel.execution.is_running() { spawns::charge_for(kernel, language, make) } else { make() }
}

fn check_attachable(kernel: &Kernel, entity: Entity, script: ScriptId) -> Result<()> {
    let record = kernel.scripts.get(script);
    let instances = &kernel.world.instances;
    let is_same_script = |other| instances.is_attached(other) && instances.info(other).script == script;

    let cause = if let Some(cause) = record.definition.unattachable {
        cause.to_owned()
    } else if entity == NO_ENTITY {
        "PLAIT_NO_ENTITY is not an entity".to_owned()
    } else if instances.on_entity(entity).into_iter().any(is_same_script) {
        format!("entity {entity} already has it")
    } else {
        return Ok(());
    };
    Err(Error::argument(format!("cannot attach '{}': {cause}", record.name)))
}

fn make_instance(
    kernel: &Kernel,
    entity: Entity,
    script: ScriptId,
    language: LanguageId,
) -> Result<InstanceId> {
    let instances = &kernel.world.instances;
    let instance = instances.reserve(entity, script, language);
    let construct = || kernel.languages.get(language).create(instance.slot, script, entity);
    if let Err(error) = runaways::call_unless_barred(kernel, instance, EntryPoint::Constructor, construct) {
        tasks::stop_all_of(kernel, instance);
        events::end_listeners_of(kernel, instance);
        instances.mark_detached(instance);
        instances.mark_destroyed(instance);
        return Err(faults::name_instance_if_unnamed(kernel, instance, error));
    }

    if !instances.is_attached(instance) {
        // Its own constructor had the engine detach it.
        instances.queue_destruction(instance);
        return Ok(instance);
    }
    instances.add_newcomer(instance);
    kernel.execution.interrupt_lists();
    kernel.world.kept.note_attach(entity);
    if kernel.world.runaways.is_stopped(script) {
        set_disabled(kernel, instance, true);
    }
    Ok(instance)
}

/// The instance of the script with this name on an entity. That of a retired script is found too.
pub fn find(kernel: &Kernel, entity: Entity, script_name: &str) -> Result<InstanceId> {
    let instances = kernel.world.instances.on_entity(entity);
    let script_of = |instance: &InstanceId| kernel.world.instances.info(*instance).script;
    let mut named =
        instances.iter().filter(|instance| kernel.scripts.has_name(script_of(instance), script_name));
    if let Some(first) = named.next()
        && named.next().is_none()
    {
        return Ok(*first);
    }

    let script = scripts::find(kernel, script_name)?;
    let found = instances.iter().copied().find(|instance| script_of(instance) == script);
    found.ok_or_else(|| Error::not_found(format!("entity {entity} does not have the script '{script_name}'")))
}

/// Runs the instance's `OnCreate`, unless that has run or the instance is disabled. Ask afterwards whether the
/// instance is live, since `OnCreate` may fail or have it detached.
#[inline]
pub fn create_if_due(kernel: &Kernel, instance: InstanceId) {
    if is_create_due(kernel, instance) {
        run_on_create(kernel, instance);
    }
}

#[inline]
fn is_create_due(kernel: &Kernel, instance: InstanceId) -> bool {
    let instances = &kernel.world.instances;
    instances.with(instance, |record| record.stage == LifeStage::Attached && !record.is_disabled())
}

fn run_on_create(kernel: &Kernel, instance: InstanceId) {
    // `OnCreate` must find its saved references set. Setting them runs script code, which may do anything.
    saves::retry_due(kernel);
    if !is_create_due(kernel, instance) {
        return;
    }

    let instances = &kernel.world.instances;
    instances.with(instance, |record| record.stage = LifeStage::Created);
    match calls::notify(kernel, instance, Symbol::ON_CREATE, &[]) {
        Ok(()) => start_main_task(kernel, instance),
        Err(error) => {
            instances.with(instance, |record| record.must_create_again = true);
            faults::fault(kernel, instance, error);
            // The policy may let it go on.
            if instances.with(instance, |record| record.stage == LifeStage::Created) {
                start_main_task(kernel, instance);
            }
        }
    }
}

pub(super) fn start_main_task(kernel: &Kernel, instance: InstanceId) {
    let instances = &kernel.world.instances;
    if !instances.is_live(instance) {
        return;
    }
    let language = instances.info(instance).language;
    match kernel.callback(Some(instance), || kernel.languages.get(language).instance_task(instance.slot)) {
        Ok(None) => {}
        Ok(Some(task)) => {
            let task = tasks::schedule(kernel, language, task, Some(instance));
            instances.with(instance, |record| {
                record.main_task = Some(task);
                record.main_task_failed = false;
            });
        }
        Err(error) => faults::fault(kernel, instance, error),
    }
}

/// A disabled instance gets no `OnUpdate` and no messages, and its tasks stand still.
pub fn set_disabled(kernel: &Kernel, instance: InstanceId, is_disabled: bool) {
    let has_changed = kernel.world.instances.set_disabled(instance, is_disabled);
    if has_changed {
        kernel.execution.interrupt_lists();
        tasks::update_holds_of(kernel, instance);
    }
}

/// Whether a reload may enable the instance. Those that it revived earlier may have had this one detached, or may
/// have stopped the script again.
pub fn can_revive(kernel: &Kernel, instance: InstanceId) -> bool {
    let script = kernel.world.instances.info(instance).script;
    kernel.world.instances.is_attached(instance)
        && kernel.scripts.is_runnable(script)
        && !kernel.world.runaways.is_stopped(script)
}

/// If the instance must have its `OnCreate` again, makes that due and returns true.
pub(super) fn start_afresh_if_due(kernel: &Kernel, instance: InstanceId) -> bool {
    let instances = &kernel.world.instances;
    let must_create_again = instances.with(instance, |record| std::mem::take(&mut record.must_create_again));
    if must_create_again {
        instances.with(instance, |record| record.stage = LifeStage::Attached);
        kernel.execution.interrupt_lists();
        tasks::stop_all_of(kernel, instance);
    }
    must_create_again
}

/// Tells a live instance that its script has new code: by `OnReload`, or by `OnCreate` if it must start afresh.
pub fn notify_of_reload(kernel: &Kernel, instance: InstanceId) {
    let instances = &kernel.world.instances;
    start_afresh_if_due(kernel, instance);
    if instances.with(instance, |record| record.stage == LifeStage::Attached) {
        // A newcomer gets its `OnCreate` at the start of the next frame, as it would have anyway.
        if instances.with(instance, |record| record.is_enrolled()) && instances.is_switched_on(instance) {
            create_if_due(kernel, instance);
        }
        return;
    }
    let main_task_failed = instances.with(instance, |record| record.main_task_failed);
    match calls::notify(kernel, instance, Symbol::ON_RELOAD, &[]) {
        Ok(()) if main_task_failed => start_main_task(kernel, instance),
        Ok(()) => {}
        Err(error) => faults::fault(kernel, instance, error),
    }
}

/// Runs `OnDestroy` and takes the instance off its entity. It may be running, so its language destroys it later.
pub fn detach(kernel: &Kernel, instance: InstanceId) {
    let instances = &kernel.world.instances;
    if !instances.is_attached(instance) {
        return;
    }
    let info = instances.info(instance);
    let was_made = instances.with(instance, |record| record.is_made());
    let was_created = instances.with(instance, |record| record.stage == LifeStage::Created);

    instances.begin_leaving(instance);
    kernel.execution.interrupt_lists();
    if was_created && kernel.scripts.is_runnable(info.script) {
        run_on_destroy(kernel, instance, info.script);
    }
    tasks::stop_all_of(kernel, instance);
    events::end_listeners_of(kernel, instance);
    instances.mark_detached(instance);
    kernel.world.kept.take(instance);
    // One that is still in its constructor is left to `make_instance`.
    if was_made {
        kernel.languages.get(info.language).deactivate(instance.slot);
        instances.queue_destruction(instance);
    }
}

fn run_on_destroy(kernel: &Kernel, instance: InstanceId, script: ScriptId) {
    if kernel.world.runaways.bar_on(script, EntryPoint::OnDestroy).is_some() {
        return;
    }
    let outcome = kernel.callback(Some(instance), || {
        runaways::shorten_limit_if_barred(kernel, script);
        calls::run_if_defined(kernel, instance, Symbol::ON_DESTROY, &[])
    });
    if let Err(error) = outcome {
        faults::fault_all(kernel, &[instance], EntryPoint::OnDestroy, error);
    }
}

pub fn detach_each(kernel: &Kernel, instances: &[InstanceId]) {
    for instance in instances {
        detach(kernel, *instance);
    }
}
