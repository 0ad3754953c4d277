//! An instance's fields, as the engine and its inspector see them.

use super::ffi;
use super::files::FileId;
use super::instances::push_instance;
use super::stack::{Root, Stack};
use super::state::Vm;
use crate::runtime::{Error, FieldInfo, NO_ENTITY, Result, ScriptId, Slot, Status, Type, Value, Values};

/// What a field's default says that it holds. `false` is Lua's usual stand-in for "nothing yet", so says little.
fn declared_type(stack: Stack, index: i32) -> Type {
    match (stack.kind(index), stack.vector(index)) {
        (_, Some((kind, _))) => [Type::Vec2, Type::Vec3, Type::Vec4, Type::Quat][kind as usize - 2].clone(),
        (ffi::LUA_TNUMBER, _) if stack.integer(index).is_some() => Type::Int,
        (ffi::LUA_TNUMBER, _) => Type::Float,
        (ffi::LUA_TSTRING, _) => Type::String,
        (ffi::LUA_TBOOLEAN, _) if stack.is_true(index) => Type::Bool,
        (ffi::LUA_TTABLE, _) => Type::Map,
        _ => Type::Any,
    }
}

fn fit<'a>(ty: &Type, value: Value<'a>) -> Result<Value<'a>, String> {
    match (ty, value) {
        // `speed = 2` is not meant to forbid 2.5, and an entity is an integer to Lua.
        (Type::Int, Value::Float(_)) | (Type::Map, Value::List(_)) => Ok(value),
        (Type::Int, Value::Entity(id)) => Ok(Value::Int(id as i64)),
        (Type::Int, Value::Handle(_)) => Ok(value),
        (Type::Map, Value::Map(_)) => Ok(value),
        (Type::Map, _) => Err(format!("expected list or map, got {}", value.type_name())),
        _ => ty.accept(value),
    }
}

/// An entity field's value as the engine gets it.
fn as_entity(stack: Stack, index: i32) -> Option<Value<'static>> {
    let id = if stack.is_true(index) { stack.integer(index)? as u64 } else { NO_ENTITY };
    Some(Value::Entity(id))
}

impl Vm {
    /// Whether the file, or one that it requires for a base class, marks the field with `@entity`.
    fn annotation<R>(
        &self,
        file: FileId,
        name: &str,
        read: impl Fn(&super::annotations::Annotation) -> R,
    ) -> Option<R> {
        let files = self.files.borrow();
        let own = files[file].annotations().get(name);
        own.or_else(|| files.required_by(file).find_map(|base| files[base].annotations().get(name))).map(read)
    }

    /// Pushes the instance, the field's default and its value, and says whether it holds an entity.
    fn push_field(&self, stack: Stack, slot: Slot, name: &str) -> Result<bool> {
        let file = self.file_of_instance(slot);
        let is_entity = self.annotation(file, name, |annotation| annotation.is_entity).unwrap_or(false);
        push_instance(stack, slot)?;
        stack.push_entry(Root::Modules, file as i64);
        stack.push_text(name)?;
        stack.call_core("inherited", 2, 1)?;
        if stack.get_field(1, name)? == ffi::LUA_TNIL && !stack.is_function(2) {
            stack.pop(1);
            stack.push_copy(2);
        }
        if stack.is_nil(3) && !is_entity {
            let script = self.files.borrow()[file].source.name.clone();
            return Err(Error::not_found(format!("'{script}' has no field '{name}'")));
        }
        Ok(is_entity)
    }

    pub(super) fn read_field(&self, slot: Slot, name: &str, out: &mut Values) -> Result<()> {
        self.bookkeeping(|stack| {
            if self.push_field(stack, slot, name)?
                && let Some(entity) = as_entity(stack, 3)
            {
                out.push(entity);
                return Ok(());
            }
            self.read_values(stack, 3, out).map_err(|error| error.about(format!("field '{name}'")))
        })
    }

    pub(super) fn write_field(&self, slot: Slot, name: &str, value: Value) -> Result<()> {
        self.set_up(|stack| {
            let ty = if self.push_field(stack, slot, name)? { Type::Entity } else { declared_type(stack, 2) };
            let refuse = |cause: &str| Error::new(Status::Argument, format!("field '{name}': {cause}"));
            if name == "ID" {
                return Err(refuse("it is read-only"));
            }
            match fit(&ty, value).map_err(|cause| refuse(&cause))? {
                // Nil would let the class's default show through.
                Value::Entity(NO_ENTITY) if !stack.is_nil(2) => stack.push_bool(false),
                value => self.push_value(stack, value)?,
            }
            if stack.is_table(-1) {
                stack.push_copy(3);
                stack.call_core("adopt_metatables", 2, 1)?;
            }
            stack.set_field(1, name)?;
            Ok(())
        })
    }

    pub(super) fn list_fields(&self, script: ScriptId) -> Result<Vec<FieldInfo>> {
        let file = self.file_of_script(script);
        let mut defaults: Vec<(String, Values)> = Vec::new();
        self.bookkeeping(|stack| {
            stack.push_entry(Root::Modules, file as i64);
            stack.call_core("defaults", 1, 1)?;
            stack.push_nil();
            while stack.next(1)? {
                let mut default = Values::default();
                // What cannot cross the border, or only as a handle, is of no use to an inspector or a saved scene.
                let mut is_data = self.read_values(stack, 3, &mut default).is_ok();
                default.first().for_each_function(&mut |_| is_data = false);
                defaults.extend(stack.text(2).filter(|_| is_data).map(|name| (name, default)));
                stack.pop(1);
            }
            Ok(())
        })?;
        let files = self.files.borrow();
        let annotations = files[file].annotations();
        for name in annotations.entities() {
            if defaults.iter().all(|(known, _)| known != name) {
                defaults.push((name.to_owned(), Values::one(Value::Nil)));
            }
        }
        defaults.retain(|(name, _)| !name.starts_with('_'));
        defaults.sort_by(|(a, _), (b, _)| (annotations.position(a), a).cmp(&(annotations.position(b), b)));
        let describe = |(name, mut default): (String, Values)| {
            let annotation = self.annotation(file, &name, Clone::clone).unwrap_or_default();
            if annotation.is_entity {
                let id = if let Value::Int(id) = default.first() { id as u64 } else { NO_ENTITY };
                default = Values::one(Value::Entity(id));
            }
            let ty = Type::of(&default.first());
            FieldInfo { name, ty, default, range: annotation.range, tooltip: annotation.tooltip }
        };
        Ok(defaults.into_iter().map(describe).collect())
    }
}
