//! What is known of the type of a top-level variable or a field, from its annotations and its default.

use crate::runtime::{Enum, Type};
use crate::snake::bytecode::{Constant, Literal, ValueType};

/// That of a variable, or of one of its members or items.
#[derive(Clone)]
pub struct FieldSchema {
    pub ty: Type,
    /// Whether the script has written the type, so that values from outside must have it. If not, it is only the
    /// default's.
    pub is_declared: bool,
    /// The default, or for an item what a new one is. That of a struct is a map of its fields.
    pub sample: Literal,
    pub range: Option<(f64, f64)>,
    pub tooltip: String,
    /// The items of a list, or the values of a map that is no record.
    pub element: Option<Box<FieldSchema>>,
    /// The type of such a map's keys.
    pub key: Option<Type>,
    /// Those of a record.
    pub members: Vec<(String, FieldSchema)>,
    /// The type as the script has written it, or that of a default which is an enum's member or an object.
    pub written: Option<ValueType>,
    /// Whether it may hold `null`, whatever `ty` says.
    pub takes_null: bool,
    /// Whether `written` is a class.
    pub is_class: bool,
    /// That class's place in the VM's table, once the script has been linked.
    pub class: Option<u32>,
}

impl FieldSchema {
    /// One of which nothing more is known.
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            is_declared: false,
            sample: Literal::Constant(Constant::Null),
            range: None,
            tooltip: String::new(),
            element: None,
            key: None,
            members: Vec::new(),
            written: None,
            takes_null: false,
            is_class: false,
            class: None,
        }
    }

    /// The enum whose members it holds, if those go by their names in a save.
    pub fn enumeration(&self) -> Option<&Enum> {
        match &self.ty {
            Type::Enum(enumeration) if self.written.is_some() => Some(enumeration),
            _ => None,
        }
    }

    /// That of the member or the entry with this name, or with `None` that of any item or entry.
    pub fn part(&self, name: Option<&str>) -> Option<&FieldSchema> {
        let member = self.members.iter().find(|(member, _)| Some(member.as_str()) == name);
        member.map(|(_, schema)| schema).or(self.element.as_deref())
    }
}
