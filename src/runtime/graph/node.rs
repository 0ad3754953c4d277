//! Reading one node of a graph that may have any shape.

use super::{Entry, Graph, Item, NodeId, TextId};
use crate::runtime::base::{Error, Result};
use std::borrow::Cow;
use std::fmt::Display;

/// The refusal of a saved world that Plait cannot have written.
#[cold]
pub fn damaged(cause: impl Display) -> Error {
    Error::argument(format!("the saved world is damaged: {cause}"))
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    graph: &'a Graph,
    pub id: NodeId,
    pub kind: TextId,
    pub items: &'a [Item],
    pub entries: &'a [Entry],
}

impl<'a> Node<'a> {
    pub(super) fn new(
        graph: &'a Graph,
        id: NodeId,
        kind: TextId,
        items: &'a [Item],
        entries: &'a [Entry],
    ) -> Self {
        Self { graph, id, kind, items, entries }
    }

    pub fn kind_name(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.graph.bytes(self.kind))
    }

    pub fn is(&self, kind: &str) -> bool {
        self.graph.bytes(self.kind) == kind.as_bytes()
    }

    /// The value of the first entry that has this name as its key, or nil. It looks at each entry in turn.
    pub fn get(&self, name: &str) -> Item {
        let has_name = |key| matches!(key, Item::Text(id) if self.graph.bytes(id) == name.as_bytes());
        self.entries.iter().find(|(key, _)| has_name(*key)).map_or(Item::Nil, |(_, value)| *value)
    }

    /// A field that is missing is false.
    pub fn flag(&self, name: &str) -> bool {
        self.get(name) == Item::Bool(true)
    }

    /// A field that must be an int which fits `T`.
    pub fn int<T: TryFrom<i64>>(&self, name: &str) -> Result<T> {
        let Item::Int(int) = self.get(name) else { return Err(self.bad_field(name)) };
        T::try_from(int).map_err(|_| self.bad_field(name))
    }

    pub fn float(&self, name: &str) -> Result<f64> {
        if let Item::Float(float) = self.get(name) { Ok(float) } else { Err(self.bad_field(name)) }
    }

    pub fn str(&self, name: &str) -> Result<&'a str> {
        self.graph.str_at(self.get(name)).map_err(|_| self.bad_field(name))
    }

    pub fn node(&self, name: &str) -> Result<Node<'a>> {
        self.graph.node_at(self.get(name)).map_err(|_| self.bad_field(name))
    }

    /// The items of the node in a field. A field that is missing has none.
    pub fn list(&self, name: &str) -> Result<&'a [Item]> {
        if self.get(name) == Item::Nil { Ok(&[]) } else { Ok(self.node(name)?.items) }
    }

    /// What `read` makes of a field, unless that is missing.
    pub fn optional<T>(&self, name: &str, read: impl FnOnce(&Self, &str) -> Result<T>) -> Result<Option<T>> {
        if self.get(name) == Item::Nil { Ok(None) } else { read(self, name).map(Some) }
    }

    #[cold]
    pub fn bad_field(&self, name: &str) -> Error {
        damaged(format!("a {} has a bad '{name}'", self.kind_name()))
    }
}
