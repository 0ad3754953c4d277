//! What is known of the type of a top-level variable, from its annotations and its default.

use crate::runtime::Type;
use crate::snake::bytecode::{Constant, Literal};

/// That of a variable, or of one of its members or items.
#[derive(Clone)]
pub struct FieldSchema {
    pub ty: Type,
    /// Whether an annotation gives the type, so that values from outside must have it. If not, it is only the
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
        }
    }

    /// That of the member or the entry with this name, or with `None` that of any item or entry.
    pub fn part(&self, name: Option<&str>) -> Option<&FieldSchema> {
        let member = self.members.iter().find(|(member, _)| Some(member.as_str()) == name);
        member.map(|(_, schema)| schema).or(self.element.as_deref())
    }
}
