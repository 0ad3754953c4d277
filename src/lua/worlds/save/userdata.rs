//! Vectors that are userdata, structs, components, queries and the engine's objects.

use super::Saver;
use crate::lua::boundary::components::component_at;
use crate::lua::boundary::objects::object_at;
use crate::lua::boundary::saved::PartKey;
use crate::lua::boundary::structs::struct_at;
use crate::lua::ffi::native::VectorKind;
use crate::lua::ffi::worlds::RawValue;
use crate::lua::state::stack::LuaStack;
use crate::lua::worlds::kind;
use crate::runtime::graph::Item;
use crate::runtime::{Entity, Layout, Result};
use bumpalo::Bump;

impl Saver<'_> {
    /// `name` is nil unless it is built in.
    pub(super) fn userdata(&mut self, value: RawValue, name: RawValue) -> Result<Item> {
        self.heap.with_value(value, |stack| {
            if let Some((vector_kind, parts)) = stack.vector(1) {
                return Ok(if vector_kind == VectorKind::Quat {
                    Item::Quat(parts)
                } else {
                    Item::Vec4(parts)
                });
            }
            if struct_at(stack, 1).is_some() {
                return self.structure(stack, value);
            }
            if let Some((component, entity)) = component_at(stack, 1) {
                let name = ("$name", self.writer.text(&component.declared().name));
                let is_kept = ("$kept", Item::flag(self.heap.is_kept_component(value)));
                return Ok(self
                    .writer
                    .record(kind::COMPONENT, &[name, ("$entity", Item::Entity(entity)), is_kept]));
            }
            if let Some(Ok(object)) = object_at(stack, 1).map(|held| held.object()) {
                return Ok(self.writer.object(object.id()));
            }
            if let Some((components, entities)) = self.heap.read_query(value) {
                return Ok(self.query(&components, &entities));
            }
            if !name.is_nil() {
                return self.named_built_in(name);
            }
            Ok(match stack.type_name(1).as_str() {
                "FILE*" => self.writer.lost("a file"),
                other => self.writer.lost(&format!("a {other}, which Plait cannot look into")),
            })
        })
    }

    /// The struct is at index 1. This recurses only as deep as layouts nest.
    fn structure(&mut self, stack: LuaStack, value: RawValue) -> Result<Item> {
        let held = struct_at(stack, 1).expect("it is a struct");
        let is_array = matches!(held.layout(), Layout::Array(..));
        let key = match self.heap.lua.push_holder_of(stack, held) {
            Some(PartKey::Name(name)) => self.writer.text(name),
            Some(PartKey::Index(index)) => Item::Int(index),
            None => Item::Nil,
        };
        let holder = if key == Item::Nil { RawValue::NIL } else { self.heap.value_at(stack, -1) };

        let fields = [
            ("$value", self.writer.value(held.load(&Bump::new()))),
            ("$array", if is_array { self.writer.text(held.layout().to_string()) } else { Item::Nil }),
            ("$holder", self.item(holder)?),
            ("$key", key),
            ("$default", self.item(self.heap.get(self.side.structs_as_left, value))?),
        ];
        Ok(self.writer.record(kind::STRUCT, &fields))
    }

    fn query(&mut self, components: &[usize], entities: &[Entity]) -> Item {
        let api = self.heap.lua.api();
        let names: Vec<_> =
            components.iter().map(|index| self.writer.text(&api.components[*index].name)).collect();
        let names = self.list_of(&names);
        let entities: Vec<_> = entities.iter().copied().map(Item::Entity).collect();
        let node = self.writer.reserve();
        self.writer.fill_record(node, kind::QUERY, &entities, &[("$components", names)]);
        Item::Node(node)
    }
}
