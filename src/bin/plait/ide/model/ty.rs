//! What is known of a value.

use super::{DeclarationId, Symbol};
use crate::ide::FileId;
use plait::runtime::{Component, ObjectKind, ObjectType, StructType, Type};
use plait::snake::bytecode::BASIC_TYPES;
use plait::snake::syntax::ast::{FunctionDeclaration, MapLiteralEntry};
use std::rc::Rc;

/// A value that may be null has the type that it has otherwise.
#[derive(Clone, Default)]
pub enum Ty<'a> {
    #[default]
    Unknown,
    /// One of `BASIC_TYPES`.
    Basic(&'static str),
    /// With the type of its items.
    Array(Rc<Ty<'a>>),
    /// A map that is written with these entries.
    Record(FileId, &'a [MapLiteralEntry<'a>]),
    /// With its class.
    Object(DeclarationId),
    /// A member of this enum.
    Enum(DeclarationId),
    /// A function that has a name, or a class.
    Function(Symbol<'a>),
    Closure(FileId, &'a FunctionDeclaration<'a>),
    /// One of `LIBRARY_CLASSES`.
    Library(&'static str),
    Component(&'a Component),
    Struct(&'static StructType),
    EngineObject(&'static ObjectType),
    /// What `wait_for` turns into this.
    Pending(Rc<Ty<'a>>),
}

impl Ty<'_> {
    pub(super) fn basic(name: &str) -> Self {
        match BASIC_TYPES.into_iter().find(|basic| *basic == name) {
            None | Some("any") => Self::Unknown,
            Some("array") => Self::Unknown.in_array(),
            Some(basic) => Self::Basic(basic),
        }
    }

    pub(super) fn in_array(self) -> Self {
        Self::Array(Rc::new(self))
    }

    /// What a script gets for a value of the engine's type.
    pub(super) fn of_engine(ty: &Type) -> Self {
        match ty {
            Type::Int32 | Type::Enum(_) => Self::Basic("int"),
            Type::Float32 => Self::Basic("float"),
            Type::List => Self::basic("array"),
            Type::ListOf(item) => Self::of_engine(item).in_array(),
            Type::Optional(inner) => Self::of_engine(inner),
            Type::Pending(result) => {
                Self::Pending(Rc::new(result.as_deref().map(Self::of_engine).unwrap_or_default()))
            }
            Type::Struct(declared) => Self::Struct(declared),
            Type::Object(declared) => Self::EngineObject(declared),
            _ => Self::basic(ty.name()),
        }
    }

    /// Its word among `BASIC_TYPES`.
    pub fn basic_name(&self) -> &'static str {
        match self {
            Self::Basic(name) => name,
            Self::Array(_) => "array",
            Self::Record(..) => "map",
            Self::Enum(_) => "int",
            Self::Function(_) | Self::Closure(..) => "function",
            _ => "any",
        }
    }

    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown)
    }

    /// What a `for` gives for it.
    pub(super) fn item(&self) -> Self {
        match self {
            Self::Array(item) => (**item).clone(),
            Self::Basic("string") => self.clone(),
            Self::EngineObject(ObjectType { kind: ObjectKind::Buffer(element), .. }) => {
                Self::of_engine(&Type::of_layout(element))
            }
            _ => Self::Unknown,
        }
    }
}
