//! Saving an entity's scripts and fields, and restoring them. Nothing that was saved is ever dropped: what cannot be
//! restored is kept, and the next save writes it back.

mod document;
pub mod json;

use super::Runtime;
use crate::runtime::api::Type;
use crate::runtime::base::{Entity, Error, InstanceId, Result, Status};
use crate::runtime::kernel::{Kernel, LogLevel, calls, lifecycle, scripts};
use crate::runtime::language::FieldInfo;
use crate::runtime::values::Value;
use crate::runtime::world::{SavedFields, SavedScript};
use bumpalo::Bump;
use serde_json::Value as Json;

impl Runtime {
    pub fn save_entity(&self, entity: Entity) -> Result<String> {
        let kernel = &*self.kernel;
        let mut saved = Vec::new();
        for instance in kernel.world.instances.on_entity(entity) {
            // An earlier field's getter, or a handler, may have had the engine detach it.
            if kernel.world.instances.on_entity(entity).contains(&instance) {
                let name = saved_name(kernel, instance);
                saved.push(SavedScript { name, fields: save_fields(kernel, instance)? });
            }
        }
        for script in kernel.world.unrestored.of(entity) {
            let has_been_attached_since = lifecycle::find(kernel, entity, &script.name).is_ok();
            if !has_been_attached_since {
                saved.push(script);
            }
        }
        Ok(document::write(saved))
    }

    pub fn restore_entity(&self, entity: Entity, bytes: &[u8]) -> Result<()> {
        let mut errors = Vec::new();
        let mut unrestored = Vec::new();
        for script in document::read(bytes)? {
            if let Err(error) = restore_script(&self.kernel, entity, &script) {
                errors.push(error);
                unrestored.push(script);
            }
        }
        self.kernel.world.unrestored.set(entity, unrestored);
        Error::collect(errors)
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

fn fields_of(kernel: &Kernel, instance: InstanceId) -> Result<Vec<FieldInfo>> {
    calls::list_fields(kernel, kernel.world.instances.info(instance).script)
}

fn save_fields(kernel: &Kernel, instance: InstanceId) -> Result<SavedFields> {
    let mut saved = SavedFields::new();
    for field in fields_of(kernel, instance)? {
        let mut value = kernel.scratch.take();
        match calls::get_field(kernel, instance, &field.name, &mut value) {
            Ok(()) => {
                if let Some(json) = encode_field(&field.ty, value.first()) {
                    saved.insert(field.name, json);
                }
            }
            Err(error) if matches!(error.status, Status::Timeout | Status::Memory | Status::Internal) => {
                return Err(error);
            }
            // The field holds what only a running game can, such as a component.
            Err(error) => {
                let message = format!("{}.{} is not saved: {}", error.script, field.name, error.message);
                kernel.log(LogLevel::Debug, &message);
            }
        }
    }
    if let Some(unknown) = kernel.world.instances.with(instance, |record| record.unknown_fields.clone()) {
        saved.extend(*unknown);
    }
    Ok(saved)
}

/// `None` for a value that has a function in it.
fn encode_field(ty: &Type, value: Value) -> Option<Json> {
    match (ty, value) {
        // By name, so that it survives a change of the members' numbers.
        (Type::Enum(declared), Value::Int(n)) => Some(declared.name_of(n).map_or(n.into(), Json::from)),
        (Type::Entity, Value::Int(n)) => json::encode(&Value::Entity(n as Entity)),
        _ => json::encode(&value),
    }
}

fn restore_script(kernel: &Kernel, entity: Entity, saved: &SavedScript) -> Result<()> {
    let instance = match lifecycle::find(kernel, entity, &saved.name) {
        Ok(instance) => instance,
        Err(_) => lifecycle::attach(kernel, entity, scripts::find(kernel, &saved.name)?)?,
    };
    let fields = fields_of(kernel, instance)?;

    let mut unknown = SavedFields::new();
    for (name, json) in &saved.fields {
        if let Some(field) = fields.iter().find(|field| field.name == *name) {
            let Err(error) = restore_field(kernel, instance, field, json) else { continue };
            let script = saved_name(kernel, instance);
            let message =
                format!("the saved value of {script}.{name} is kept but not used: {}", error.message);
            kernel.log(LogLevel::Warning, &message);
        }
        unknown.insert(name.clone(), json.clone());
    }
    let unknown = if unknown.is_empty() { None } else { Some(Box::new(unknown)) };
    kernel.world.instances.with(instance, |record| record.unknown_fields = unknown);
    Ok(())
}

fn restore_field(kernel: &Kernel, instance: InstanceId, field: &FieldInfo, json: &Json) -> Result<()> {
    let arena = Bump::new();
    let Some(mut value) = json::decode(json, &arena) else {
        return Err(Error::argument(format!("{json} is not a value")));
    };
    if let (Type::Enum(_), Value::String(_)) = (&field.ty, value) {
        value = field.ty.accept(value).map_err(Error::argument)?;
    }
    calls::set_field(kernel, instance, &field.name, value)
}

/// The instance's script has new code, which may have some of the saved fields that it lacked.
pub(super) fn restore_returned_fields(kernel: &Kernel, instance: InstanceId) {
    let instances = &kernel.world.instances;
    let Some(mut kept) = instances.with(instance, |record| record.unknown_fields.take()) else { return };
    for field in fields_of(kernel, instance).unwrap_or_default() {
        let Some(json) = kept.get(&field.name) else { continue };
        let restored = restore_field(kernel, instance, &field, json);
        if restored.is_ok() {
            kept.shift_remove(&field.name);
        }
    }
    instances.with(instance, |record| record.unknown_fields = Some(kept));
}
