//! Saving an entity's scripts and fields, and restoring them.
//!
//! Nothing that was saved is dropped in silence. What cannot be restored is kept: the next save writes it back, and it
//! is tried again when a script or an entity that it lacked has come.

mod fields;
mod prefabs;

pub use fields::{drop_outdated, forget_field, retry_after_reload, retry_due, settle_references};
pub use prefabs::{restore_entities, save_entities};

use super::{Kernel, lifecycle, scripts};
use crate::runtime::base::{Entity, Error, InstanceId, Result, ScriptId, Status};
use crate::runtime::saves::{SavedScript, document};
use foldhash::HashMap;

pub fn save_entity(kernel: &Kernel, entity: Entity) -> Result<String> {
    saved_scripts(kernel, entity).map(document::write)
}

fn saved_scripts(kernel: &Kernel, entity: Entity) -> Result<Vec<SavedScript>> {
    retry_due(kernel);
    let mut saved = Vec::new();
    for instance in kernel.world.instances.on_entity(entity) {
        // An earlier field's getter, or a handler, may have had the engine detach it.
        if kernel.world.instances.on_entity(entity).contains(&instance) {
            saved.push(saved_script(kernel, instance)?);
        }
    }
    for script in kernel.world.unrestored.of(entity) {
        let has_been_attached_since = lifecycle::find(kernel, entity, &script.name).is_ok();
        if !has_been_attached_since {
            saved.push(script);
        }
    }
    Ok(saved)
}

pub(super) fn saved_script(kernel: &Kernel, instance: InstanceId) -> Result<SavedScript> {
    let name = saved_name(kernel, instance);
    let is_enabled = kernel.world.instances.is_switched_on(instance);
    Ok(SavedScript { name, is_enabled, fields: fields::save(kernel, instance)? })
}

pub fn restore_entity(kernel: &Kernel, entity: Entity, bytes: &[u8]) -> Result<()> {
    let scripts = document::read(bytes)?;
    kernel.world.unrestored.forget(entity);
    let errors: Vec<_> =
        scripts.into_iter().filter_map(|script| restore_script(kernel, entity, script).err()).collect();
    Error::collect(errors)
}

/// Attaches the script unless the entity has it, and sets its fields.
fn restore_script(kernel: &Kernel, entity: Entity, saved: SavedScript) -> Result<InstanceId> {
    let (instance, saved) = find_or_attach(kernel, entity, saved)?;
    fields::restore(kernel, instance, &saved).map(|()| instance)
}

/// If the script cannot be attached, what was saved of it is kept.
fn find_or_attach(kernel: &Kernel, entity: Entity, saved: SavedScript) -> Result<(InstanceId, SavedScript)> {
    let instance = lifecycle::find(kernel, entity, &saved.name)
        .or_else(|_| lifecycle::attach(kernel, entity, scripts::find(kernel, &saved.name)?));
    match instance {
        Ok(instance) => Ok((instance, saved)),
        Err(error) => {
            kernel.world.unrestored.add(entity, saved);
            Err(error)
        }
    }
}

/// For the engine: attaches a script, with the values that a saved scene had for it.
pub fn attach(kernel: &Kernel, entity: Entity, script: ScriptId) -> Result<InstanceId> {
    // An engine that saw the restore fail attaches the script once it has loaded, and finds the work done.
    let instances = &kernel.world.instances;
    for instance in instances.on_entity(entity) {
        if instances.info(instance).script == script
            && instances.is_attached(instance)
            && instances.with(instance, |record| std::mem::take(&mut record.was_attached_late))
        {
            return Ok(instance);
        }
    }

    let instance = lifecycle::attach(kernel, entity, script)?;
    if let Some(saved) =
        kernel.world.unrestored.take(entity, |name| scripts::find(kernel, name) == Ok(script))
    {
        fields::restore(kernel, instance, &saved)?;
    }
    Ok(instance)
}

/// Restores the saved scripts that were missing or broken when their scene was opened, and that now have new code.
pub fn attach_late(kernel: &Kernel, has_new_code: impl Fn(ScriptId) -> bool) {
    let mut is_back = HashMap::default();
    for (entity, name) in kernel.world.unrestored.names() {
        let find_out = |name: &String| scripts::find(kernel, name).is_ok_and(&has_new_code);
        if !*is_back.entry(name.clone()).or_insert_with_key(find_out) {
            continue;
        }
        // An earlier script's constructor may have had the engine destroy this entity.
        let Some(saved) = kernel.world.unrestored.take(entity, |other| other == name) else { continue };
        match restore_script(kernel, entity, saved) {
            Ok(instance) => kernel.world.instances.with(instance, |record| record.was_attached_late = true),
            Err(error) => kernel.report(&error),
        }
    }
}

/// The script's name, with its file's extension if the name alone fits two scripts.
fn saved_name(kernel: &Kernel, instance: InstanceId) -> String {
    let script = scripts::describe(kernel, kernel.world.instances.info(instance).script);
    let is_ambiguous =
        scripts::find(kernel, &script.name).is_err_and(|error| error.status == Status::Argument);
    if !is_ambiguous {
        return script.name.to_string();
    }
    let extension = script.file.rsplit('.').next().unwrap_or_default();
    format!("{}.{extension}", script.name)
}
