//! Binds the types that a program names to its classes and enums, its modules', and the engine's.

use super::program::ProgramLinker;
use crate::runtime::{Enum, Item};
use crate::snake::bytecode::{Enumeration, Global, LIBRARY_CLASSES, ValueType};
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::code::{EnumMembers, FieldSchema};
use crate::snake::vm::values::{EnumUse, Refinement, Tags, TypeCheck, tag};
use std::sync::Arc;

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

    /// `None` unless the variable or the field is known to hold the members of a script's enum, or arrays of them.
    pub(super) fn enum_use(&self, variable: &Global) -> Option<EnumUse> {
        let annotations = &variable.annotations;
        let mut ty = annotations.checked_type().or_else(|| annotations.enum_of_default())?;
        let mut depth = 0;
        while let Some(item) = ty.item {
            ty = *item;
            depth += 1;
        }
        let declared = self.program.enums.iter().find(|declared| declared.name == ty.qualified_name())?;
        Some(EnumUse {
            script: ty.module.as_ref().map_or(self.script.id, |path| self.imported(path).id),
            enumeration: Arc::new(Enum { name: ty.name, members: declared.members.clone(), is_flags: false }),
            depth,
        })
    }

    /// `None` unless the type is an enum of the script, of a module or of the engine, or arrays of one.
    pub(super) fn enum_members(&self, ty: &ValueType) -> Option<EnumMembers> {
        let (depth, ty) = std::iter::successors(Some(ty), |ty| ty.item.as_deref()).enumerate().last()?;
        let members_in = |enums: &[Enumeration]| {
            let members = enums.iter().find(|declared| declared.name == ty.name)?.members.clone();
            Some(Arc::new(Enum { name: ty.name.clone(), members, is_flags: false }))
        };
        let enumeration = match ty.module.as_ref().map(|path| self.imported(path)) {
            Some(module) if module.has_code() => members_in(&module.current().enums),
            Some(_) => None,
            None if self.program.class_named(&ty.name).is_some() => None,
            None => members_in(&self.program.enums)
                .or_else(|| self.vm.api.borrow().enumeration(&ty.name).cloned()),
        };
        Some(EnumMembers { enumeration: enumeration?, depth })
    }

    /// The program has no copy of a module's enum that no instruction checks, so this takes what `enum_members` gives.
    pub(super) fn type_check_of_local(
        &self,
        ty: &ValueType,
        members: Option<&EnumMembers>,
    ) -> Option<TypeCheck> {
        if members.is_some_and(|members| members.depth == 0) {
            let name = ty.short_name().into();
            return Some(TypeCheck {
                tags: tag::INT,
                refinement: Refinement::None,
                takes_null: ty.is_nullable,
                name,
            });
        }
        self.type_check(ty).ok()
    }

    /// The schema with its class found, or that of its items.
    pub(super) fn linked_schema(&self, schema: &Arc<FieldSchema>) -> Arc<FieldSchema> {
        if schema.written.is_none() {
            return schema.clone();
        }
        let mut linked = FieldSchema::clone(schema);
        let mut next = Some(&mut linked);
        while let Some(part) = next {
            part.class = part.written.as_ref().filter(|_| part.is_class).map(|ty| self.class_cell(ty).index);
            next = part.element.as_deref_mut();
        }
        Arc::new(linked)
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
            _ if LIBRARY_CLASSES.contains(&name.as_str()) => {
                (tag::CLASS_OBJECT, Refinement::Class(self.vm.classes.id_of(None, name.into())))
            }
            _ => fail!("the engine declares no type `{name}`"),
        })
    }
}
