//! What an editor does with an instance: reading and setting its fields, and evaluating code in it.

use super::{Kernel, faults, saves};
use crate::runtime::base::{Error, InstanceId, Result, ScriptId, Status};
use crate::runtime::language::{Language, PathEdit, Schema};
use crate::runtime::values::{FieldPath, Value, Values};

fn ask_language<R>(
    kernel: &Kernel,
    instance: InstanceId,
    ask: impl FnOnce(&dyn Language) -> Result<R>,
) -> Result<R> {
    let language = kernel.languages.get(kernel.world.instances.info(instance).language);
    let outcome = kernel.callback(Some(instance), || ask(&*language));
    outcome.map_err(|error| faults::name_instance_if_unnamed(kernel, instance, error))
}

/// A Lua field may have any name, so a name is a path only if no field has it.
fn is_path(name: &str, as_field: &Result<()>) -> bool {
    FieldPath::is_likely(name) && as_field.as_ref().is_err_and(|error| error.status == Status::NotFound)
}

/// Appends the value of a field, or of the part of one that a path leads to.
pub fn get(kernel: &Kernel, instance: InstanceId, name: &str, out: &mut Values) -> Result<()> {
    saves::retry_due(kernel);
    let as_field = ask_language(kernel, instance, |language| language.get_field(instance.slot, name, out));
    if !is_path(name, &as_field) {
        return as_field;
    }
    let path = FieldPath::parse(name)?;
    ask_language(kernel, instance, |language| language.get_path(instance.slot, &path, out))
}

pub fn set(kernel: &Kernel, instance: InstanceId, name: &str, value: Value) -> Result<()> {
    saves::retry_due(kernel);
    let as_field = ask_language(kernel, instance, |language| language.set_field(instance.slot, name, value));
    if is_path(name, &as_field) {
        return edit_path(kernel, instance, name, PathEdit::Set(value));
    }
    as_field.map(|()| saves::forget_field(kernel, instance, name))
}

/// Takes an item out of a list, or an entry out of a map.
pub fn remove(kernel: &Kernel, instance: InstanceId, path: &str) -> Result<()> {
    saves::retry_due(kernel);
    edit_path(kernel, instance, path, PathEdit::Remove)
}

fn edit_path(kernel: &Kernel, instance: InstanceId, path: &str, edit: PathEdit) -> Result<()> {
    let path = FieldPath::parse(path)?;
    ask_language(kernel, instance, |language| language.edit_path(instance.slot, &path, edit))?;
    saves::forget_field(kernel, instance, &path.field);
    Ok(())
}

/// Appends the code's values. The instance may be disabled, which is when a console is wanted most.
pub fn evaluate(kernel: &Kernel, instance: InstanceId, code: &str, out: &mut Values) -> Result<()> {
    saves::retry_due(kernel);
    let script = kernel.world.instances.info(instance).script;
    if !kernel.scripts.is_runnable(script) {
        return Err(Error::not_found(format!("the script '{}' is gone", kernel.scripts.name(script))));
    }
    ask_language(kernel, instance, |language| language.evaluate(instance.slot, code, out))
}

/// A script's public fields. The code that gives their defaults may run.
pub fn list(kernel: &Kernel, script: ScriptId) -> Result<Schema> {
    let language = kernel.languages.get(kernel.scripts.language(script));
    kernel.callback(None, || language.fields(script))
}
