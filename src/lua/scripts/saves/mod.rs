//! An instance's fields in a saved entity.
//!
//! A table is an object of the graph, unless a file has made it: then it is saved by its name (`prelude/names.lua`).
//! The names and classes below are for what has no other form. None can be mistaken for a file's.

mod build;
mod entities;
mod order;
mod restore;
mod save;
mod structs;

use crate::lua::scripts::inspector::conversion::accept_for_field;
use crate::lua::scripts::inspector::fields::type_of_default;
use crate::lua::scripts::inspector::types::{FieldTypes, Shape};
use crate::lua::scripts::instances::push_instance;
use crate::lua::state::Lua;
use crate::lua::state::registry::RegistryTable;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{Result, SavedItem, SavedObject, Slot, Type, Value};
use bumpalo::Bump;

/// The name of the instance that is saved, which may be restored on another entity.
const SELF: &str = "(self)";
/// The key under which a map has a metatable that has no name.
const METATABLE: &str = "(metatable)";
/// The class of a table that has no metatable, where the default in its place has one.
const NO_CLASS: &str = "(table)";
/// These begin the class of an entity that stands for one of its scripts or components. Nil stands for the own entity.
const SCRIPT: &str = "(script) ";
const COMPONENT: &str = "(component) ";

// Fields of Plait's own. No script's field of these names is saved.

/// Lists the fields that the class does not declare. Without it they would seem to be ones that the class has lost.
const ADDED: &str = "_added";
/// Lists those that hold another type than their defaults. Without it the class would seem to have changed.
const RETYPED: &str = "_retyped";
/// A map of the instance's entries whose keys are not text.
const ENTRIES: &str = "_entries";

// What both directions keep at the bottom of the stack.
const INSTANCE: StackIndex = 1;
const CLASS: StackIndex = 2;
const DEFAULTS: StackIndex = 3;
/// The table of each object of the graph, by its index from 1.
const TABLES: StackIndex = 4;
/// Likewise, what stands in its place among the defaults, or in the field that it is to replace.
const COUNTERPARTS: StackIndex = 5;

fn is_saved(types: &FieldTypes, name: &str) -> bool {
    types.field(name).is_public(name) && !matches!(name, "ID" | ADDED | RETYPED | ENTRIES)
}

/// The type of a field, if the class declares it.
fn declared_type(stack: LuaStack, types: &FieldTypes, name: &str) -> Result<Option<Type>> {
    stack.get_field(DEFAULTS, name)?;
    let of_default = (!stack.is_nil(-1)).then(|| type_of_default(stack, stack.top()));
    stack.pop(1);

    let declared = types.field(name).unless_contradicted(of_default.as_ref().unwrap_or(&Type::Any));
    Ok(match declared.shape {
        Shape::Value(Type::Entity) => Some(Type::Entity),
        _ => of_default.or(declared.exists_while_nil().then_some(Type::Any)),
    })
}

/// The item as a field of this type takes it, or why it does not fit.
fn fit(ty: &Type, item: &SavedItem, objects: &[SavedObject]) -> Result<SavedItem, String> {
    if let (Type::Struct(declared), SavedItem::Object(index)) = (ty, item) {
        return match &objects[*index].class {
            Some(class) if *class == declared.name => Ok(item.clone()),
            other => {
                Err(format!("expected {}, got {}", declared.name, other.as_deref().unwrap_or("a table")))
            }
        };
    }

    let arena = Bump::new();
    let value = match item {
        SavedItem::Plain(value) => *value,
        SavedItem::Text(_) | SavedItem::Bytes(_) => Value::string("", &arena),
        SavedItem::Named(_) | SavedItem::Object(_) | SavedItem::Lost(_) => Value::list(&[]),
    };
    let accepted = accept_for_field(ty, value, &arena)?;
    let is_plain = matches!(item, SavedItem::Plain(_));
    Ok(SavedItem::of_scalar(accepted).filter(|_| is_plain).unwrap_or_else(|| item.clone()))
}

/// Replaces the key on top with what a counterpart has under it, or with nil if that is no table.
fn look_up_in(stack: LuaStack, counterpart: StackIndex) {
    if stack.is_table(counterpart) {
        stack.raw_get(counterpart);
    } else {
        stack.pop(1);
        stack.push_nil();
    }
}

/// Pushes the metatable of a counterpart, if it is a table of data and has one, and else nil.
fn push_metatable_of(stack: LuaStack, counterpart: StackIndex) -> Result<()> {
    if !stack.is_table(counterpart) {
        stack.push_nil();
        return Ok(());
    }
    stack.push_copy(counterpart);
    stack.call_prelude("metatable_of_data", 1, 1)
}

impl Lua {
    fn push_working_tables(&self, stack: LuaStack, slot: Slot) -> Result<()> {
        push_instance(stack, slot)?;
        stack.push_entry(RegistryTable::Modules, self.file_of_instance(slot));
        stack.push_copy(CLASS);
        stack.call_prelude("defaults", 1, 1)?;
        stack.push_table(0, 0)?;
        stack.push_table(0, 0)
    }

    /// The instance of a Lua script on an entity. Another language may have a script of the same name.
    fn find_lua_instance(&self, entity: u64, script: &str) -> Option<Slot> {
        let find = |name: &str| self.services.find_instance(entity, name).ok();
        let is_lua = |slot: &Slot| self.services.instance(*slot).language == self.services.language();
        find(script).filter(is_lua).or_else(|| find(&format!("{script}.lua")))
    }
}
