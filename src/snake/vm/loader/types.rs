//! Binds the types that a program names to its classes and enums, its modules', and the engine's.

use super::link::ProgramLinker;
use crate::runtime::Item;
use crate::snake::bytecode::ValueType;
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::values::{Refinement, Tags, TypeCheck, tag};

fn tags_of(basic: &str) -> Tags {
    match basic {
        "any" => tag::ANY,
        "function" => tag::CALLABLE,
        _ => 1 << tag::TYPE_NAMES.iter().position(|name| *name == basic).expect("it is the name of a tag"),
    }
}

impl ProgramLinker<'_> {
    pub(super) fn type_check(&self, ty: &ValueType) -> VmResult<TypeCheck> {
        let (tags, refinement) = match ty.basic() {
            Some(basic) => (tags_of(basic), Refinement::None),
            None => self.declared_type(ty)?,
        };
        // A variable with no value has to hold something, and an enum's holds a member.
        let takes_null = ty.is_nullable || (ty.zero().is_none() && tags != tag::INT);
        Ok(TypeCheck { tags, refinement, takes_null, name: ty.short_name().into() })
    }

    fn declared_type(&self, ty: &ValueType) -> VmResult<(Tags, Refinement)> {
        let name = ty.qualified_name();
        if self.program.enums.iter().any(|enumeration| enumeration.name == name) {
            return Ok((tag::INT, Refinement::None));
        }
        if ty.module.is_some() || self.program.class_named(&name).is_some() {
            return Ok((tag::CLASS_OBJECT, Refinement::Class(self.class_cell(ty).id)));
        }

        let api = self.vm.api.borrow();
        Ok(match api.item(&name) {
            Some(Item::Enum(_)) => (tag::INT, Refinement::None),
            Some(Item::Struct(index)) => (tag::STRUCT, Refinement::Struct(api.structs[index])),
            Some(Item::Class(index)) => (tag::OBJECT, Refinement::EngineClass(api.classes[index].ty)),
            Some(Item::Component(kind)) => (tag::COMPONENT, Refinement::Component(kind as u32)),
            _ => fail!("the engine declares no type `{name}`"),
        })
    }
}
