//! A script's fields, as an inspector shows them.

use crate::runtime::api::Type;
use crate::runtime::values::{Value, Values};

#[derive(Clone, Debug, Default)]
pub struct Schema {
    /// In the order in which they were written, where the language knows that. Hidden ones are left out.
    pub fields: Vec<FieldInfo>,
    /// The classes that the fields are made of. They refer to each other by index, so one may contain itself.
    pub classes: Vec<ClassInfo>,
}

/// A script's own class, or a table or record whose members are known.
#[derive(Clone, Debug, Default)]
pub struct ClassInfo {
    /// Empty if it has none.
    pub name: String,
    pub fields: Vec<FieldInfo>,
}

/// A field, or the items or the keys of one. Those have no name.
#[derive(Clone, Debug)]
pub struct FieldInfo {
    pub name: String,
    /// A script's own enum is a `Type::Enum` too, and its field reads and writes as an int. An object of a class is a
    /// `Type::Map`. The runtime describes the parts of a `Type::Struct` itself.
    pub ty: Type,
    /// One value, or none for nil.
    pub default: Values,
    pub range: Option<(f64, f64)>,
    pub tooltip: String,
    /// The title of a section that begins with this field.
    pub header: String,
    pub attributes: Vec<Attribute>,
    /// The items of a list, or the values of a map that is no object, if their type is known.
    pub element: Option<Box<FieldInfo>>,
    /// The same for a map's keys.
    pub key: Option<Box<FieldInfo>>,
    /// For an object: an index into `Schema::classes`.
    pub class: Option<usize>,
}

/// One use of an attribute that the engine has declared.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: String,
    /// As `HostFunction::conform_arguments` gives them.
    pub args: Values,
}

/// What the engine wants done at the end of a path.
#[derive(Clone, Copy, Debug)]
pub enum PathEdit<'a> {
    /// A map may gain an entry. So may a list at the index that is its length, and there nil asks for a new default item.
    Set(Value<'a>),
    /// Takes an item out of a list, so that the later ones move down, or an entry out of a map.
    Remove,
}

impl FieldInfo {
    /// One of which nothing more is known.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self {
            name: name.into(),
            ty,
            default: Values::default(),
            range: None,
            tooltip: String::new(),
            header: String::new(),
            attributes: Vec::new(),
            element: None,
            key: None,
            class: None,
        }
    }
}
