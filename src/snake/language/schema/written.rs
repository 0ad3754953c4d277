//! Adds to a schema the type that is written after a name, or that the default gives away.

use super::samples::zero_of;
use crate::runtime::{Api, Enum, Item, Type};
use crate::snake::bytecode::{Constant, Literal, Program, ValueType};
use crate::snake::vm::code::FieldSchema;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct WrittenTypes<'a> {
    pub api: &'a Api,
    pub program: &'a Program,
}

impl WrittenTypes<'_> {
    /// It keeps what the default has told, as far as the type does not say otherwise.
    pub fn apply(self, schema: &mut FieldSchema, written: &ValueType, is_declared: bool) {
        let ty = self.engine_type(written);
        schema.is_class = ty.is_none();
        schema.ty = ty.unwrap_or(Type::Map);
        schema.is_declared = is_declared;
        schema.takes_null =
            written.is_nullable || (written.zero().is_none() && !matches!(schema.ty, Type::Enum(_)));
        schema.written = Some(written.clone());
        if schema.is_class || !matches!(schema.ty, Type::Map | Type::List | Type::Any) {
            schema.members.clear();
            schema.element = None;
        }
        if !schema.takes_null {
            give_sample(schema);
        }

        if let Some(item) = &written.item {
            let element = schema.element.get_or_insert_with(|| Box::new(FieldSchema::new(Type::Any)));
            self.apply(element, item, is_declared);
            if !item.is_nullable && !element.is_class {
                give_sample(element);
            }
        }
    }

    /// `None` for a class of a script. The engine has no type for a component.
    fn engine_type(self, written: &ValueType) -> Option<Type> {
        let Self { api, program } = self;
        if let Some(basic) = written.basic() {
            let name = if basic == "array" { "list" } else { basic };
            return Some(
                Type::BUILT_IN.into_iter().find(|ty| ty.name() == name).expect("the engine has each"),
            );
        }
        let name = written.qualified_name();
        if let Some(declared) = program.enums.iter().find(|declared| declared.name == name) {
            let members = declared.members.clone();
            return Some(Type::Enum(Arc::new(Enum { name: written.name.clone(), members, is_flags: false })));
        }
        if written.module.is_some() || program.class_named(&name).is_some() {
            return None;
        }
        Some(match (api.enumeration(&name), api.item(&name)) {
            (Some(declared), _) => Type::Enum(declared.clone()),
            (_, Some(Item::Struct(index))) => Type::Struct(api.structs[index]),
            (_, Some(Item::Class(index))) => Type::Object(api.classes[index].ty),
            _ => Type::Any,
        })
    }
}

fn give_sample(schema: &mut FieldSchema) {
    if schema.sample == Literal::Constant(Constant::Null) {
        schema.sample = zero_of(&schema.ty);
    }
}
