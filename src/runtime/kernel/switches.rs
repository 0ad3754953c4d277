//! Switching instances off and on, and bringing back one that a fault has disabled.

use super::{Kernel, calls, events, faults, lifecycle, tasks};
use crate::runtime::base::{Entity, Error, InstanceId, Result};
use crate::runtime::registry::Symbol;
use crate::runtime::world::{InstanceList, LifeStage};

/// The numbers are those of `plait_instance_state`, and a higher one is nearer to running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub enum InstanceState {
    Absent,
    /// A fault has disabled it, or its script is gone.
    Faulted,
    SwitchedOff,
    Enabled,
}

/// The instance of one script on an entity, or with no name all that it has.
pub fn select(kernel: &Kernel, entity: Entity, script: Option<&str>) -> Result<InstanceList> {
    match script {
        Some(script) => Ok(InstanceList::from_slice(&[lifecycle::find(kernel, entity, script)?])),
        None => Ok(kernel.world.instances.in_order_on(entity)),
    }
}

pub fn state_of(kernel: &Kernel, instance: InstanceId) -> InstanceState {
    let instances = &kernel.world.instances;
    if !instances.is_attached(instance) {
        InstanceState::Absent
    } else if instances.with(instance, |record| record.has_faulted()) {
        InstanceState::Faulted
    } else if instances.is_switched_on(instance) {
        InstanceState::Enabled
    } else {
        InstanceState::SwitchedOff
    }
}

/// With no script's name, the state of the entity's script that is nearest to running.
pub fn state_on(kernel: &Kernel, entity: Entity, script: Option<&str>) -> Result<InstanceState> {
    let selected = select(kernel, entity, script).or_else(|_| {
        // That an entity lacks a script is an answer. That no script has the name is a mistake.
        super::scripts::find(kernel, script.unwrap_or_default()).map(|_| InstanceList::new())
    })?;
    Ok(selected.into_iter().map(|instance| state_of(kernel, instance)).max().unwrap_or(InstanceState::Absent))
}

/// Runs `OnEnable` or `OnDisable` if this is a change, and the instance has had its `OnCreate`.
pub fn set_enabled(kernel: &Kernel, instance: InstanceId, is_enabled: bool) {
    let instances = &kernel.world.instances;
    if !instances.is_attached(instance) || !instances.set_switched_on(instance, is_enabled) {
        return;
    }
    kernel.execution.interrupt_lists();
    tasks::update_holds_of(kernel, instance);

    if instances.with(instance, |record| record.stage == LifeStage::Attached) {
        instances.enroll_again(instance);
    } else if instances.is_live(instance) {
        let callback = if is_enabled { Symbol::ON_ENABLE } else { Symbol::ON_DISABLE };
        kernel.execution.paying_for_callbacks(|| {
            if let Err(error) = calls::notify(kernel, instance, callback, &[]) {
                faults::fault(kernel, instance, error);
            }
        });
    }
}

pub fn set_enabled_on(kernel: &Kernel, entity: Entity, script: Option<&str>, is_enabled: bool) -> Result<()> {
    for instance in select(kernel, entity, script)? {
        set_enabled(kernel, instance, is_enabled);
    }
    Ok(())
}

/// Lets an instance that a fault has disabled run again. An error handler may do this, so no callback runs here.
pub fn revive(kernel: &Kernel, instance: InstanceId) -> Result<()> {
    let instances = &kernel.world.instances;
    if state_of(kernel, instance) != InstanceState::Faulted {
        return Ok(());
    }
    let info = instances.info(instance);
    let about = || format!("cannot revive '{}' on entity {}", kernel.scripts.name(info.script), info.entity);
    if !kernel.scripts.is_runnable(info.script) {
        return Err(Error::not_found("its script is gone").about(about()));
    }
    // This comes first, since the language may run the constructor again.
    if instances.with(instance, |record| record.must_create_again) {
        events::end_listeners_since_creation(kernel, instance);
    }
    let language = kernel.languages.get(info.language);
    kernel
        .callback(Some(instance), || language.revive(instance.slot))
        .map_err(|error| error.about(about()))?;
    if !instances.is_attached(instance) {
        return Ok(());
    }

    kernel.world.runaways.forget_script(info.script);
    lifecycle::set_disabled(kernel, instance, false);
    lifecycle::start_afresh_if_due(kernel, instance);
    if instances.with(instance, |record| record.stage == LifeStage::Attached) {
        instances.enroll_again(instance);
    } else if instances.with(instance, |record| record.main_task_failed) {
        lifecycle::start_main_task(kernel, instance);
    }
    Ok(())
}
