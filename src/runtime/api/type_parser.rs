//! The grammar of types. A `type` is that of a value, and a `layout` is that of memory.
//!
//! ```text
//! type   = (path | "list" "<" type ">" | "buffer" "<" layout ">") ["?"]
//! layout = path [":" name] {"[" number "]"}
//! ```
//!
//! Only the names of `Type::BUILT_IN` are reserved. The engine's own names hide Plait's others, such as `color`.

use super::Type;
use super::parser::DeclarationParser;
use crate::runtime::base::{Error, Result};
use crate::runtime::layout::{
    Enum, FieldType, Layout, MAX_LAYOUT_DEPTH, MAX_STRUCT_BYTES, ObjectType, StandardStruct,
};
use crate::runtime::values::Value;
use crate::support::suggestion;
use std::sync::Arc;

impl DeclarationParser<'_> {
    pub fn ty(&mut self) -> Result<Type> {
        self.nested_type(0)
    }

    /// The type of a function's only result.
    pub(super) fn result_type(&mut self) -> Result<Type> {
        let name = self.type_name()?;
        if name != "pending" || self.declared_type(&name).is_some() {
            return self.rest_of_type(&name, 0);
        }
        if !self.eat("<") {
            return Ok(Type::Pending(None));
        }
        let result = self.ty()?;
        self.expect(">")?;
        Ok(Type::Pending(Some(Arc::new(result))))
    }

    fn type_name(&mut self) -> Result<String> {
        self.path().map_err(|_| self.expected("a type"))
    }

    fn nested_type(&mut self, depth: usize) -> Result<Type> {
        if depth > MAX_LAYOUT_DEPTH {
            return Err(self.too_deep());
        }
        let name = self.type_name()?;
        self.rest_of_type(&name, depth)
    }

    fn rest_of_type(&mut self, name: &str, depth: usize) -> Result<Type> {
        let ty = if name == "list" && self.eat("<") {
            let element = self.nested_type(depth + 1)?;
            self.expect(">")?;
            Type::ListOf(Arc::new(element))
        } else if name == "buffer" && self.eat("<") {
            let element = self.layout()?;
            self.expect(">")?;
            Type::Object(ObjectType::buffer(element)?)
        } else {
            self.named_type(name)?
        };
        // These two can be nil already.
        let is_optional = self.eat("?") && !matches!(ty, Type::Any | Type::Entity);
        Ok(if is_optional { Type::Optional(Arc::new(ty)) } else { ty })
    }

    fn named_type(&self, name: &str) -> Result<Type> {
        let built_in = Type::BUILT_IN.into_iter().find(|ty| ty.name() == name);
        if let Some(found) = built_in.or_else(|| self.declared_type(name)) {
            return Ok(found);
        }
        match name {
            "i32" => Ok(Type::Int32),
            "f32" => Ok(Type::Float32),
            "pending" => Err(self.fail("only a function's single result can be pending")),
            _ if let Some(standard) = StandardStruct::named(name) => Ok(Type::Struct(standard.get())),
            _ => {
                let built_in = Type::BUILT_IN;
                let classes = self.api.classes.iter().map(|class| class.ty.name.as_str());
                let others = built_in.iter().map(Type::name).chain(["i32", "f32"]).chain(classes);
                Err(self.fail(format!("unknown type '{name}'{}", self.hint(name, others))))
            }
        }
    }

    fn declared_type(&self, name: &str) -> Option<Type> {
        let enumeration = self.api.enumeration(name).cloned().map(Type::Enum);
        let class = || self.api.class(name).map(|class| Type::Object(class.ty));
        enumeration.or_else(|| self.api.structure(name).map(Type::Struct)).or_else(class)
    }

    /// Suggests an enum, a struct, or one of the others.
    fn hint<'b>(&'b self, name: &str, others: impl Iterator<Item = &'b str>) -> String {
        let enums = self.api.enums.iter().map(|declared| declared.name.as_str());
        let structs = self.api.structs.iter().map(|declared| declared.name.as_str());
        let standard = StandardStruct::ALL.into_iter().map(|standard| standard.keyword());
        suggestion(name, others.chain(enums).chain(structs).chain(standard))
    }

    pub fn layout(&mut self) -> Result<Layout> {
        let name = self.type_name()?;
        let mut layout = self.named_layout(&name)?;

        let mut lengths = Vec::new();
        while self.eat("[") {
            let Value::Int(length @ 1..) = self.number()? else {
                return Err(self.fail("an array's length must be a whole number from 1 up"));
            };
            self.expect("]")?;
            lengths.push(length as usize);
        }
        // As in C, the outermost length comes first.
        for length in lengths.into_iter().rev() {
            if layout.size().saturating_mul(length) > MAX_STRUCT_BYTES {
                return Err(self.fail(format!("an array has at most {MAX_STRUCT_BYTES} bytes; use a buffer")));
            }
            layout = Layout::Array(Arc::new(layout), length);
            if layout.depth() > MAX_LAYOUT_DEPTH {
                return Err(self.too_deep());
            }
        }
        Ok(layout)
    }

    fn named_layout(&mut self, name: &str) -> Result<Layout> {
        // A declaration file of version 1 may have an enum called `u8`, and fields of the integer type too.
        if let Some(scalar) = FieldType::named(name) {
            return Ok(Layout::Scalar(scalar));
        }
        match self.declared_type(name) {
            Some(Type::Enum(declared)) => self.enum_layout(declared),
            Some(Type::Struct(declared)) => Ok(Layout::Struct(declared)),
            None if let Some(standard) = StandardStruct::named(name) => Ok(Layout::Struct(standard.get())),
            _ => {
                let hint = match name {
                    "int" => "; say which, as i32 or i64".to_owned(),
                    "float" => "; say which, as f32 or f64".to_owned(),
                    _ => self.hint(name, FieldType::ALL.into_iter().map(|(_, name)| name)),
                };
                Err(self.fail(format!("'{name}' is not the type of a field{hint}")))
            }
        }
    }

    /// An enum lies in an `i32` unless a colon and another type follow it.
    fn enum_layout(&mut self, declared: Arc<Enum>) -> Result<Layout> {
        let storage = if self.eat(":") { self.name()? } else { FieldType::I32.name() };
        let ty = FieldType::named(storage);
        let Some((ty, range)) = ty.zip(ty.and_then(FieldType::integer_range)) else {
            return Err(self.fail(format!("an enum lies in an integer such as u8, and not in '{storage}'")));
        };
        if let Some((member, value)) = declared.members.iter().find(|(_, value)| !range.contains(value)) {
            return Err(
                self.fail(format!("{}.{member}, which is {value}, does not fit {storage}", declared.name))
            );
        }
        Ok(Layout::Enum(declared, ty))
    }

    fn too_deep(&self) -> Error {
        self.fail(format!("types may lie at most {MAX_LAYOUT_DEPTH} deep inside each other"))
    }
}
