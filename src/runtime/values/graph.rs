//! An instance's saved fields, as they pass between the runtime and a language.
//!
//! Unlike a [`Value`], a graph keeps classes, shared references and cycles, and may be of any depth. It is flat, so a
//! language makes one with a work list, and restores one in two passes: first it makes every object, and then it fills
//! them in.

use super::value::Value;
use crate::runtime::base::Entity;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SavedGraph {
    /// In the order in which they are written, which must be the same whenever the state is.
    pub fields: Vec<(String, SavedItem)>,
    /// In any order. Some may be out of every field's reach.
    pub objects: Vec<SavedObject>,
}

/// What a field, an element of a list, or a key or value of a map holds.
#[derive(Clone, Debug, PartialEq)]
pub enum SavedItem {
    /// Nil, a bool, a number, a vector, an entity or a handle.
    Plain(Value<'static>),
    Text(String),
    /// A string that is not UTF-8.
    Bytes(Vec<u8>),
    /// Something that belongs to the code and not to the instance, by a name that the language can find it by again.
    Named(String),
    /// An index into `SavedGraph::objects`.
    Object(usize),
    /// What cannot be saved, described so as to follow "it is": `a function`. The runtime leaves it out, and warns
    /// with the path that leads to it. A graph that is being restored has none.
    Lost(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct SavedObject {
    /// `None` where the language needs no name to make the object again. A graph with no names and no shared objects
    /// is written as version 1 of the format.
    pub class: Option<String>,
    pub content: SavedContent,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SavedContent {
    List(Vec<SavedItem>),
    /// The entries of a map, or the members of an object by name.
    Map(Vec<(SavedItem, SavedItem)>),
    /// For a value that needs a class beside it, such as an enum in a field of any type. The item is not an `Object`.
    Single(SavedItem),
}

/// A saved field that a language could not restore whole. The runtime keeps the saved value, and tries it again.
#[derive(Clone, Debug, PartialEq)]
pub struct Misfit {
    pub field: String,
    pub kind: MisfitKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MisfitKind {
    /// The script has no such field.
    Unknown,
    /// The field was left as it was, for this reason.
    Refused(String),
    /// The field was set, but some part of it was not, for this reason.
    Partial(String),
    /// The field was set, but with nothing in place of a script that this entity does not have yet. A field has one
    /// such misfit for each entity that it waits for.
    Awaits(Entity),
}

impl SavedItem {
    pub const NIL: Self = Self::Plain(Value::Nil);

    /// The item for a value that is not a list, a map or a struct, since those are objects.
    pub fn of_scalar(value: Value) -> Option<Self> {
        Some(Self::Plain(match value {
            Value::List(_) | Value::Map(_) | Value::Struct(_) => return None,
            Value::String(text) => return Some(Self::Text(text.as_str().to_owned())),
            Value::Function(_) => return Some(Self::Lost("a function".to_owned())),
            Value::Object(_) => return Some(Self::Lost(format!("the engine's {}", value.type_name()))),
            Value::Nil => Value::Nil,
            Value::Bool(b) => Value::Bool(b),
            Value::Int(n) => Value::Int(n),
            Value::Float(x) => Value::Float(x),
            Value::Vec2(v) => Value::Vec2(v),
            Value::Vec3(v) => Value::Vec3(v),
            Value::Vec4(v) => Value::Vec4(v),
            Value::Quat(v) => Value::Quat(v),
            Value::Entity(id) => Value::Entity(id),
            Value::Handle(id) => Value::Handle(id),
        }))
    }
}

impl SavedContent {
    /// Every item, the keys of a map among them.
    pub fn items(&self) -> impl Iterator<Item = &SavedItem> {
        let (items, entries): (&[SavedItem], &[(SavedItem, SavedItem)]) = match self {
            Self::List(items) => (items, &[]),
            Self::Map(entries) => (&[], entries),
            Self::Single(item) => (std::slice::from_ref(item), &[]),
        };
        items.iter().chain(entries.iter().flat_map(|(key, value)| [key, value]))
    }
}

impl Misfit {
    pub fn new(field: impl Into<String>, kind: MisfitKind) -> Self {
        Self { field: field.into(), kind }
    }
}
