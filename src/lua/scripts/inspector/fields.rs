//! Reading and setting an instance's fields.

use crate::lua::boundary::objects::object_at;
use crate::lua::boundary::structs::struct_at;
use crate::lua::ffi;
use crate::lua::ffi::native::VectorKind;
use crate::lua::scripts::inspector::conversion::{NOTHING, is_nothing};
use crate::lua::scripts::inspector::types::{Declared, FieldTypes};
use crate::lua::scripts::instances::push_instance;
use crate::lua::state::Lua;
use crate::lua::state::registry::{RegistryTable, entry_id};
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{Error, Layout, Result, Slot, Type, Value, Values};
use bumpalo::Bump;
use std::ffi::c_int;

// Where `push_field` leaves its three values.
pub(super) const INSTANCE: StackIndex = 1;
pub(super) const DEFAULT: StackIndex = 2;
pub(super) const CURRENT: StackIndex = 3;

/// What a field's default says that it holds. `false` is Lua's usual stand-in for "nothing yet", so it says little.
pub fn type_of_default(stack: LuaStack, default: StackIndex) -> Type {
    if let Some(held) = struct_at(stack, default) {
        return if let Layout::Struct(declared) = held.layout() { Type::Struct(declared) } else { Type::Map };
    }
    if let Some(held) = object_at(stack, default) {
        return Type::Object(held.ty());
    }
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

/// For the prelude: takes a file's key and a name, and gives whether the file sets a field of that name.
pub fn assigns_field(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let file = stack.integer(1).and_then(entry_id).unwrap_or_default();
    stack.push_bool(lua.files.borrow()[file].annotations().is_field(&stack.lossy_text(2)));
    Ok(1)
}

impl Lua {
    pub(super) fn field_types(&self, slot: Slot) -> FieldTypes<'_> {
        FieldTypes::new(self, self.file_of_instance(slot))
    }

    /// Pushes the instance, the field's default and its current value, and gives what its annotations say.
    pub(super) fn push_field(&self, stack: LuaStack, slot: Slot, name: &str) -> Result<Declared> {
        let file = self.file_of_instance(slot);
        push_instance(stack, slot)?;

        stack.push_entry(RegistryTable::Modules, file);
        stack.push_text(name)?;
        stack.call_prelude("member", 2, 1)?;
        let declared =
            self.field_types(slot).field(name).unless_contradicted(&type_of_default(stack, DEFAULT));

        // A field that the instance lacks reads as its default, but a method is no field.
        stack.get_field(INSTANCE, name)?;
        if stack.is_nil(CURRENT) && !stack.is_function(DEFAULT) {
            stack.pop(1);
            stack.push_copy(DEFAULT);
        }
        if stack.is_nil(CURRENT) && !declared.exists_while_nil() {
            let script = self.files.borrow()[file].source.name.clone();
            return Err(Error::not_found(format!("'{script}' has no field '{name}'")));
        }
        Ok(declared)
    }

    /// A copy of the value on top, which is that of a field or a part of one.
    pub(super) fn read_for_engine<'a>(&self, stack: LuaStack, arena: &'a Bump) -> Result<Value<'a>> {
        self.read_value(stack, stack.top(), arena).or_else(|_| {
            stack.call_prelude("without_classes", 1, 1)?;
            self.read_value(stack, stack.top(), arena)
        })
    }

    /// Pushes a value from the engine. Its tables get the classes of those in the value at `replaced`.
    pub(super) fn push_replacement(&self, stack: LuaStack, value: Value, replaced: StackIndex) -> Result<()> {
        self.push_values(stack, &[value])?;
        if stack.is_table(-1) {
            stack.push_copy(replaced);
            stack.call_prelude("adopt_metatables", 2, 1)?;
        }
        Ok(())
    }

    pub(crate) fn read_field(&self, slot: Slot, name: &str, out: &mut Values) -> Result<()> {
        self.protected_without_limits(|stack| {
            let declared = self.push_field(stack, slot, name)?;
            out.push_with(|arena| {
                let value = self
                    .read_for_engine(stack, arena)
                    .map_err(|error| error.about(format!("field '{name}'")))?;
                Ok(self.field_types(slot).for_engine(&declared, value, arena))
            })
        })
    }

    pub(crate) fn write_field(&self, slot: Slot, name: &str, value: Value) -> Result<()> {
        let refusal = |cause: &str| Error::argument(format!("field '{name}': {cause}"));
        self.protected_setup(|stack| {
            let declared = self.push_field(stack, slot, name)?;
            if name == "ID" {
                return Err(refusal("it is read-only"));
            }

            let arena = Bump::new();
            let ty = type_of_default(stack, DEFAULT);
            let accepted = self.field_types(slot).accept(&declared, &ty, value, &arena);
            let accepted = accepted.map_err(|cause| refusal(&cause))?;
            // Nil would let the class's default show through. For a field of any type, that is what nil asks for.
            let asks_for_default = accepted == Value::Nil && ty == Type::Any;
            let must_hide_default = is_nothing(accepted) && !asks_for_default && !stack.is_nil(DEFAULT);
            self.push_replacement(stack, if must_hide_default { NOTHING } else { accepted }, CURRENT)?;
            stack.set_field(INSTANCE, name)
        })
    }
}
