//! An instance's fields, as the engine and its inspector see them.

use crate::lua::ffi;
use crate::lua::ffi::native::VectorKind;
use crate::lua::scripts::annotations::Annotation;
use crate::lua::scripts::files::FileId;
use crate::lua::scripts::instances::push_instance;
use crate::lua::state::Lua;
use crate::lua::state::registry::{RegistryTable, entry_id};
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{Error, FieldInfo, NO_ENTITY, Result, ScriptId, Slot, Status, Type, Value, Values};
use std::ffi::c_int;

// Where `push_field` leaves its three values.
const INSTANCE: StackIndex = 1;
const DEFAULT: StackIndex = 2;
const CURRENT: StackIndex = 3;

/// What a field's default says that it holds. `false` is Lua's usual stand-in for "nothing yet", so it says little.
pub(super) fn type_of_default(stack: LuaStack, default: StackIndex) -> Type {
    match stack.vector(default) {
        Some((VectorKind::Vec2, _)) => Type::Vec2,
        Some((VectorKind::Vec3, _)) => Type::Vec3,
        Some((VectorKind::Vec4, _)) => Type::Vec4,
        Some(_) => Type::Quat,
        None => match stack.type_of(default) {
            ffi::LUA_TNUMBER if stack.integer(default).is_some() => Type::Int,
            ffi::LUA_TNUMBER => Type::Float,
            ffi::LUA_TSTRING => Type::String,
            ffi::LUA_TBOOLEAN if stack.is_true(default) => Type::Bool,
            ffi::LUA_TTABLE => Type::Map,
            _ => Type::Any,
        },
    }
}

/// Converts a value for a field of this type, or says why it does not fit.
pub(super) fn accept_for_field<'a>(ty: &Type, value: Value<'a>) -> Result<Value<'a>, String> {
    match (ty, value) {
        // `speed = 2` is not meant to forbid 2.5, and an entity is an integer to Lua.
        (Type::Int, Value::Float(_) | Value::Handle(_)) => Ok(value),
        (Type::Int, Value::Entity(id)) => Ok(Value::Int(id as i64)),
        (Type::Map, Value::List(_) | Value::Map(_)) => Ok(value),
        (Type::Map, _) => Err(format!("expected list or map, got {}", value.type_name())),
        _ => ty.accept(value),
    }
}

/// An entity field's value as the engine gets it, unless a script has put something else there.
fn current_entity(stack: LuaStack) -> Option<Value<'static>> {
    let id = if stack.is_true(CURRENT) { stack.integer(CURRENT)? as u64 } else { NO_ENTITY };
    Some(Value::Entity(id))
}

fn holds_function(value: Value) -> bool {
    let mut found = false;
    value.for_each_reference(&mut |reference| found |= matches!(reference, Value::Function(_)));
    found
}

/// For the prelude: takes a file's key and a name, and gives whether the file sets a field of that name.
pub fn assigns_field(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let file = stack.integer(1).and_then(entry_id).unwrap_or_default();
    stack.push_bool(lua.files.borrow()[file].annotations().is_field(&stack.lossy_text(2)));
    Ok(1)
}

impl Lua {
    /// Reads what the comments say of a field: those of the file, or of one that it requires for a base class.
    fn read_annotation<R>(&self, file: FileId, name: &str, read: impl Fn(&Annotation) -> R) -> Option<R> {
        let files = self.files.borrow();
        let own = files[file].annotations().get(name);
        let inherited = || files.required_by(file).find_map(|base| files[base].annotations().get(name));
        own.or_else(inherited).map(read)
    }

    pub(super) fn is_entity_field(&self, file: FileId, name: &str) -> bool {
        self.read_annotation(file, name, |annotation| annotation.is_entity).unwrap_or(false)
    }

    /// Pushes the instance, the field's default and its current value, and says whether it holds an entity.
    fn push_field(&self, stack: LuaStack, slot: Slot, name: &str) -> Result<bool> {
        let file = self.file_of_instance(slot);
        let is_entity = self.is_entity_field(file, name);
        push_instance(stack, slot)?;

        stack.push_entry(RegistryTable::Modules, file);
        stack.push_text(name)?;
        stack.call_prelude("member", 2, 1)?;

        // A field that the instance lacks reads as its default, but a method is no field.
        stack.get_field(INSTANCE, name)?;
        if stack.is_nil(CURRENT) && !stack.is_function(DEFAULT) {
            stack.pop(1);
            stack.push_copy(DEFAULT);
        }
        if stack.is_nil(CURRENT) && !is_entity {
            let script = self.files.borrow()[file].source.name.clone();
            return Err(Error::not_found(format!("'{script}' has no field '{name}'")));
        }
        Ok(is_entity)
    }

    pub(crate) fn read_field(&self, slot: Slot, name: &str, out: &mut Values) -> Result<()> {
        self.protected_without_limits(|stack| {
            let is_entity = self.push_field(stack, slot, name)?;
            if is_entity && let Some(entity) = current_entity(stack) {
                out.push(entity);
                return Ok(());
            }
            if self.read_values(stack, CURRENT, out).is_ok() {
                return Ok(());
            }
            stack.call_prelude("without_classes", 1, 1)?;
            self.read_values(stack, CURRENT, out).map_err(|error| error.about(format!("field '{name}'")))
        })
    }

    pub(crate) fn write_field(&self, slot: Slot, name: &str, value: Value) -> Result<()> {
        let refusal = |cause: &str| Error::new(Status::Argument, format!("field '{name}': {cause}"));
        self.protected_setup(|stack| {
            let is_entity = self.push_field(stack, slot, name)?;
            if name == "ID" {
                return Err(refusal("it is read-only"));
            }

            let ty = if is_entity { Type::Entity } else { type_of_default(stack, DEFAULT) };
            match accept_for_field(&ty, value).map_err(|cause| refusal(&cause))? {
                // Nil would let the class's default show through.
                Value::Entity(NO_ENTITY) if !stack.is_nil(DEFAULT) => stack.push_bool(false),
                value => self.push_value(stack, value)?,
            }
            if stack.is_table(-1) {
                stack.push_copy(CURRENT);
                stack.call_prelude("adopt_metatables", 2, 1)?;
            }
            stack.set_field(INSTANCE, name)
        })
    }

    /// The fields of a script's class, in the order of its file.
    pub(crate) fn list_fields(&self, script: ScriptId) -> Result<Vec<FieldInfo>> {
        let file = self.file_of_script(script);
        let mut defaults = self.read_defaults(file)?;

        let files = self.files.borrow();
        let annotations = files[file].annotations();
        for name in annotations.entities() {
            if defaults.iter().all(|(known, _)| known != name) {
                defaults.push((name.to_owned(), Values::one(Value::Nil)));
            }
        }

        defaults.retain(|(name, _)| !name.starts_with('_'));
        defaults
            .sort_by(|(a, _), (b, _)| annotations.position(a).cmp(&annotations.position(b)).then(a.cmp(b)));
        Ok(defaults.into_iter().map(|(name, default)| self.describe_field(file, name, default)).collect())
    }

    /// Leaves out what cannot leave Lua, or only as a handle. That is of no use to an inspector.
    fn read_defaults(&self, file: FileId) -> Result<Vec<(String, Values)>> {
        self.protected_without_limits(|stack| {
            stack.push_entry(RegistryTable::Modules, file);
            stack.call_prelude("listed_fields", 1, 1)?;
            let table = stack.top();

            let mut defaults = Vec::new();
            stack.push_nil();
            while stack.next(table)? {
                let mut default = Values::default();
                let can_leave_lua = self.read_values(stack, stack.top(), &mut default).is_ok();
                if can_leave_lua
                    && !holds_function(default.first())
                    && let Some(name) = stack.text(-2)
                {
                    defaults.push((name, default));
                }
                stack.pop(1);
            }
            Ok(defaults)
        })
    }

    fn describe_field(&self, file: FileId, name: String, mut default: Values) -> FieldInfo {
        let annotation = self.read_annotation(file, &name, Annotation::clone).unwrap_or_default();
        if annotation.is_entity {
            let id = if let Value::Int(id) = default.first() { id as u64 } else { NO_ENTITY };
            default = Values::one(Value::Entity(id));
        }
        let ty = Type::of(&default.first());
        FieldInfo {
            default,
            range: annotation.range,
            tooltip: annotation.tooltip,
            ..FieldInfo::new(name, ty)
        }
    }
}
