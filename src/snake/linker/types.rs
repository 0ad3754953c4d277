//! Works out what the names in a written type mean, and which constants a type takes.

use super::{EngineType, Export, Linker, TopLevelKind};
use crate::snake::bytecode::{BASIC_TYPES, Constant, Enumeration, LIBRARY_CLASSES, Literal, ValueType};
use crate::snake::names::root_of;
use crate::snake::syntax::Span;
use crate::snake::syntax::ast::TypeNode;

impl Linker<'_> {
    /// The error has the span of the name that is wrong.
    pub fn resolve_type(&self, node: &TypeNode, ignore_case: bool) -> Result<ValueType, (Span, String)> {
        let name = node.name;
        let named = self.type_named(name.text, ignore_case).map_err(|problem| (name.span, problem))?;
        let item = node.item.map(|item| self.resolve_type(item, ignore_case).map(Box::new)).transpose()?;
        if item.is_some() && named.basic() != Some("array") {
            return Err((name.span, "only `array` takes the type of its items".to_owned()));
        }
        Ok(ValueType { item, is_nullable: node.is_nullable, ..named })
    }

    /// A script's variables and functions hide no type, since a type cannot stand where they can.
    pub fn type_named(&self, name: &str, ignore_case: bool) -> Result<ValueType, String> {
        if BASIC_TYPES.contains(&name) {
            return Ok(ValueType::named(name));
        }
        if let Some(declared) = self.declared_type(name, ignore_case) {
            return Ok(declared);
        }
        // With no declarations at hand, a capital is taken for a promise that the engine has it.
        let is_promised = self.lacks_declarations()
            && name.starts_with(char::is_uppercase)
            && self.lookup(root_of(name), ignore_case).is_none();
        if is_promised || self.engine().type_named(name).is_some() || LIBRARY_CLASSES.contains(&name) {
            return Ok(ValueType::named(name));
        }

        if matches!(name, "void" | "null" | "None") {
            return Err(format!(
                "unknown type `{name}`; a function with no result needs no `->`, and `int?` may be null"
            ));
        }
        let meant = match name {
            "str" | "String" | "text" => Some("string"),
            "list" | "List" | "Array" => Some("array"),
            "dict" | "Dictionary" | "table" => Some("map"),
            "number" | "double" | "f32" | "f64" => Some("float"),
            "boolean" => Some("bool"),
            "integer" | "long" | "i32" | "i64" => Some("int"),
            "Vector2" => Some("vec2"),
            "Vector3" => Some("vec3"),
            "object" | "Variant" => Some("any"),
            "Callable" | "fn" => Some("function"),
            _ => None,
        };
        let own = self.top_level_names().filter(|own| self.declared_type(own, false).is_some());
        let hint = match meant {
            Some(meant) => format!("; did you mean `{meant}`?"),
            None if let Some(hint) = self.hint_from_imports(name) => hint,
            None => self.host_hint(name, own.chain(BASIC_TYPES).chain(self.engine().type_names())),
        };
        Err(format!("unknown type `{name}`{hint}"))
    }

    /// The class or the enum, of the script or of a module, that has this name.
    pub fn declared_type(&self, name: &str, ignore_case: bool) -> Option<ValueType> {
        let declared = self.lookup(name, ignore_case)?;
        let index = declared.index as usize;
        match declared.kind {
            TopLevelKind::Enum => ValueType::parse(&self.program.enums[index].name),
            TopLevelKind::Function => {
                let name = &self.program.functions[index].name;
                self.class_index(name).map(|_| ValueType::named(name))
            }
            TopLevelKind::ExternFunction if let Some(Export::Class) = self.export_of(declared.index) => {
                let external = &self.program.externs[index];
                Some(ValueType { module: Some(external.module.clone()), ..ValueType::named(&external.name) })
            }
            _ => None,
        }
    }

    /// The enum of a script or a module that the type is.
    pub fn enumeration(&self, ty: &ValueType) -> Option<&Enumeration> {
        let name = ty.qualified_name();
        self.program.enums.iter().find(|enumeration| enumeration.name == name)
    }

    /// Whether it is an enum, the engine's included, and so holds ints.
    pub fn is_enum(&self, ty: &ValueType) -> bool {
        let is_the_engines = ty.module.is_none() && self.class_index(&ty.name).is_none();
        self.enumeration(ty).is_some()
            || (is_the_engines && self.engine().type_named(&ty.name) == Some(EngineType::Enum))
    }

    /// What a variable of the type starts as if it is given no value.
    pub fn zero_of(&self, ty: &ValueType) -> Literal {
        if ty.is_nullable || !self.is_enum(ty) {
            return ty.zero().unwrap_or(Literal::Constant(Constant::Null));
        }
        let first = self.enumeration(ty).and_then(|enumeration| enumeration.members.first());
        Literal::Constant(Constant::Int(first.map_or(0, |(_, number)| *number)))
    }

    /// The literal as a variable of the type holds it, or `None` if it cannot.
    pub fn fit_literal(&self, ty: &ValueType, literal: &Literal) -> Option<Literal> {
        let fits = match (ty.basic(), literal) {
            (Some("any"), _) => true,
            (Some("float"), Literal::Constant(Constant::Int(int))) => {
                return Some(Literal::Constant(Constant::Float(*int as f64)));
            }
            (Some("array"), Literal::Array(items)) if let Some(item_type) = &ty.item => {
                let items = items.iter().map(|item| self.fit_literal(item_type, item));
                return items.collect::<Option<_>>().map(Literal::Array);
            }
            (_, Literal::Constant(Constant::Null)) => self.zero_of(ty) == *literal,
            (None, Literal::Constant(Constant::Int(_))) => self.is_enum(ty) || self.may_be_promised(ty),
            (basic, _) => basic == Some(literal.type_name()),
        };
        fits.then(|| literal.clone())
    }

    fn may_be_promised(&self, ty: &ValueType) -> bool {
        self.lacks_declarations() && ty.module.is_none() && self.class_index(&ty.name).is_none()
    }
}
