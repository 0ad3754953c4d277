//! Structs, components, queries, and what belongs to the runtime.

use super::Loader;
use crate::lua::boundary::saved::PartKey;
use crate::lua::ffi::handles::MOST_QUERIED;
use crate::lua::ffi::worlds::RawValue;
use crate::lua::worlds::kind;
use crate::runtime::graph::{Item, Node, damaged};
use crate::runtime::{Entity, MAX_VALUE_DEPTH, Result, Status, Value};
use bumpalo::Bump;

#[derive(Default)]
pub(super) struct LoadedUserdata {
    /// The components that queries are to give.
    pub kept: Vec<RawValue>,
}

fn entity(item: Item) -> Result<Entity> {
    if let Item::Entity(entity) = item { Ok(entity) } else { Err(damaged("an entity is missing")) }
}

impl<'a> Loader<'a> {
    pub(super) fn make_struct(&mut self, node: Node<'a>, depth: usize) -> Result<RawValue> {
        if depth > MAX_VALUE_DEPTH {
            return Err(damaged("a struct is nested too deeply"));
        }
        let holder = self.value_at_depth(node.get("$holder"), depth + 1)?;
        let key = match node.get("$key") {
            Item::Nil => None,
            Item::Int(index) => Some(PartKey::Index(index)),
            _ => Some(PartKey::Name(node.str("$key")?.to_owned())),
        };
        let array = node.optional("$array", Node::str)?;

        let (heap, arena) = (&self.heap, Bump::new());
        let made = self.reader.value(node.get("$value"), &arena).and_then(|value| {
            heap.make(|stack| {
                heap.push(stack, holder);
                heap.lua.push_saved_struct(stack, value, array, key)
            })
        });
        match made {
            Ok(made) => self.fill_later(node, made),
            Err(error) if error.status == Status::Script => self.nil_since(&error.message),
            Err(error) => Err(error),
        }
    }

    pub(super) fn read_struct_default(&mut self, node: Node<'a>, made: RawValue) -> Result<()> {
        if node.get("$default") == Item::Nil {
            return Ok(());
        }
        let default = self.value_of_kind(node.get("$default"), kind::STRUCT)?;
        self.tell_prelude("structs_as_left", made, default)
    }

    pub(super) fn make_component(&mut self, node: Node<'a>) -> Result<RawValue> {
        let (name, entity) = (node.str("$name")?, entity(node.get("$entity"))?);
        let component = self.heap.make(|stack| {
            stack.push_nil();
            self.heap.lua.push_component(stack, name, entity).map(|_| ())
        })?;
        if component.is_nil() {
            return self.nil_since(format_args!("the engine declares no component '{name}'"));
        }
        if node.flag("$kept") {
            self.userdata.kept.push(component);
        }
        Ok(component)
    }

    pub(super) fn make_query(&mut self, node: Node<'a>) -> Result<RawValue> {
        let (api, names) = (self.heap.lua.api(), node.list("$components")?);
        if names.len() > MOST_QUERIED {
            return Err(node.bad_field("$components"));
        }
        let mut components = Vec::new();
        for name in names {
            let name = self.reader.graph().str_at(*name)?;
            match api.components.iter().position(|component| component.name == name) {
                Some(index) => components.push(index),
                None => return self.nil_since(format_args!("the engine declares no component '{name}'")),
            }
        }
        let entities: Vec<_> = node.items.iter().copied().map(entity).collect::<Result<_>>()?;
        self.heap.new_query(&components, &entities)
    }

    /// Another language's function, an object of the engine's, or what could not be saved.
    pub(super) fn make_runtime_value(&mut self, node: Node<'a>) -> Result<RawValue> {
        match self.reader.value(Item::Node(node.id), &Bump::new())? {
            Value::Nil => Ok(RawValue::NIL),
            Value::Function(function) => self.heap.make(|stack| self.heap.lua.push_foreign(stack, function)),
            object @ Value::Object(_) => self.heap.make(|stack| self.heap.lua.push_value(stack, object)),
            _ => Err(damaged(format!("a {} is no value of Lua's", node.kind_name()))),
        }
    }
}
