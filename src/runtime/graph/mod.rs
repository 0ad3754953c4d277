//! The graph that a saved world is made of, and its file. `docs/world-format.md` describes both.
//!
//! A graph is flat. Each node has a *kind*, a list of *items*, and a list of *entries*, which are pairs of a key and a
//! value. Nothing here knows what a kind means, so one walk serves the file, the checksum and `plait diff` for every
//! language. By convention a key that begins with `$` is bookkeeping, and any other is a name that scripts use.

mod decode;
mod encode;
pub mod file;
mod node;

pub use node::{Node, damaged};

use crate::runtime::base::{Entity, Result};
use crate::runtime::values::Value;
use foldhash::HashMap;
use std::ops::Range;
use std::rc::Rc;

/// The first byte of each item in a file.
mod tags {
    pub const NIL: u8 = 0;
    pub const FALSE: u8 = 1;
    pub const TRUE: u8 = 2;
    pub const INT: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const NEW_TEXT: u8 = 5;
    pub const TEXT: u8 = 6;
    pub const VEC2: u8 = 7;
    pub const VEC3: u8 = 8;
    pub const VEC4: u8 = 9;
    pub const QUAT: u8 = 10;
    pub const ENTITY: u8 = 11;
    pub const HANDLE: u8 = 12;
    pub const NEW_NODE: u8 = 13;
    pub const NODE: u8 = 14;
}

/// The nodes of a graph count from 0, so an array may be indexed by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);

/// A string of bytes, which need not be UTF-8. In one graph, equal strings have the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TextId(u32);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Item {
    #[default]
    Nil,
    Bool(bool),
    Int(i64),
    /// Every NaN is saved as the same one, since processors differ in which they make.
    Float(f64),
    Text(TextId),
    Vec2([f32; 2]),
    Vec3([f32; 3]),
    Vec4([f32; 4]),
    Quat([f32; 4]),
    Entity(Entity),
    Handle(u64),
    Node(NodeId),
}

pub type Entry = (Item, Item);

#[derive(Default)]
pub struct Graph {
    texts: Vec<Rc<[u8]>>,
    text_ids: HashMap<Rc<[u8]>, TextId>,
    /// `None` for a node that has been reserved and not filled.
    nodes: Vec<Option<NodeRecord>>,
    items: Vec<Item>,
    entries: Vec<Entry>,
}

#[derive(Clone)]
struct NodeRecord {
    kind: TextId,
    items: Range<usize>,
    entries: Range<usize>,
}

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl TextId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Writing.
impl Graph {
    pub fn intern(&mut self, text: impl AsRef<[u8]>) -> TextId {
        let text = text.as_ref();
        if let Some(id) = self.text_ids.get(text) {
            return *id;
        }
        let id = TextId(self.texts.len() as u32);
        let text = Rc::<[u8]>::from(text);
        self.texts.push(text.clone());
        self.text_ids.insert(text, id);
        id
    }

    pub fn text(&mut self, text: impl AsRef<[u8]>) -> Item {
        Item::Text(self.intern(text))
    }

    /// A node that others may refer to before [`Self::fill`] gives it its contents.
    pub fn reserve(&mut self) -> NodeId {
        self.nodes.push(None);
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// The order of the items and of the entries is kept, and counts in the checksum. The kinds that begin with `plait:`
    /// are the runtime's.
    pub fn fill(&mut self, id: NodeId, kind: TextId, items: &[Item], entries: &[Entry]) {
        self.nodes[id.index()] = Some(NodeRecord {
            kind,
            items: self.items.len()..self.items.len() + items.len(),
            entries: self.entries.len()..self.entries.len() + entries.len(),
        });
        self.items.extend_from_slice(items);
        self.entries.extend_from_slice(entries);
    }

    /// [`Self::fill`] for a node whose keys are names. A field that is nil is left out, since that is how a missing
    /// one reads.
    pub fn fill_record(&mut self, id: NodeId, kind: &str, items: &[Item], fields: &[(&str, Item)]) {
        let kind = self.intern(kind);
        self.fill(id, kind, items, &[]);
        for (name, value) in fields.iter().filter(|(_, value)| *value != Item::Nil) {
            let key = self.text(name);
            self.entries.push((key, *value));
        }
        self.nodes[id.index()].as_mut().expect("it has just been filled").entries.end = self.entries.len();
    }

    pub fn add(&mut self, kind: &str, items: &[Item], entries: &[Entry]) -> Item {
        let (id, kind) = (self.reserve(), self.intern(kind));
        self.fill(id, kind, items, entries);
        Item::Node(id)
    }

    pub fn record(&mut self, kind: &str, fields: &[(&str, Item)]) -> Item {
        let id = self.reserve();
        self.fill_record(id, kind, &[], fields);
        Item::Node(id)
    }

    pub fn list(&mut self, kind: &str, items: &[Item]) -> Item {
        self.add(kind, items, &[])
    }
}

/// Reading. Every id in a graph that has been decoded is in range, and nothing else about it is known.
impl Graph {
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn text_count(&self) -> usize {
        self.texts.len()
    }

    pub fn node(&self, id: NodeId) -> Node<'_> {
        let record = self.nodes[id.index()].clone().expect("a node that is reserved gets filled");
        Node::new(self, id, record.kind, &self.items[record.items], &self.entries[record.entries])
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.nodes.len() as u32).map(|index| self.node(NodeId(index)))
    }

    /// The node that an item must be.
    pub fn node_at(&self, item: Item) -> Result<Node<'_>> {
        match item {
            Item::Node(id) => Ok(self.node(id)),
            _ => Err(damaged("a node is missing")),
        }
    }

    /// The same for one that must have this kind.
    pub fn node_of_kind(&self, item: Item, kind: &str) -> Result<Node<'_>> {
        match item {
            Item::Node(id) if self.node(id).is(kind) => Ok(self.node(id)),
            _ => Err(damaged(format!("a {kind} is missing"))),
        }
    }

    pub fn bytes(&self, id: TextId) -> &[u8] {
        &self.texts[id.index()]
    }

    /// The text that an item must be, which must be UTF-8.
    pub fn str_at(&self, item: Item) -> Result<&str> {
        let Item::Text(id) = item else { return Err(damaged("a name is missing")) };
        str::from_utf8(self.bytes(id)).map_err(|_| damaged("a name is not UTF-8"))
    }

    /// `None` if the graph has no such text anywhere.
    pub fn find_text(&self, text: impl AsRef<[u8]>) -> Option<TextId> {
        self.text_ids.get(text.as_ref()).copied()
    }
}

impl Item {
    /// The item for a value that needs nothing of a graph: no string, list, map, struct, function or object.
    pub fn of_plain(value: Value) -> Option<Self> {
        Some(match value {
            Value::Nil => Self::Nil,
            Value::Bool(b) => Self::Bool(b),
            Value::Int(n) => Self::Int(n),
            Value::Float(x) => Self::Float(x),
            Value::Vec2(v) => Self::Vec2(v),
            Value::Vec3(v) => Self::Vec3(v),
            Value::Vec4(v) => Self::Vec4(v),
            Value::Quat(v) => Self::Quat(v),
            Value::Entity(id) => Self::Entity(id),
            Value::Handle(id) => Self::Handle(id),
            _ => return None,
        })
    }

    /// `None` for a text or a node.
    pub fn as_plain(self) -> Option<Value<'static>> {
        Some(match self {
            Self::Nil => Value::Nil,
            Self::Bool(b) => Value::Bool(b),
            Self::Int(n) => Value::Int(n),
            Self::Float(x) => Value::Float(x),
            Self::Vec2(v) => Value::Vec2(v),
            Self::Vec3(v) => Value::Vec3(v),
            Self::Vec4(v) => Value::Vec4(v),
            Self::Quat(v) => Value::Quat(v),
            Self::Entity(id) => Value::Entity(id),
            Self::Handle(id) => Value::Handle(id),
            Self::Text(_) | Self::Node(_) => return None,
        })
    }

    /// True, or else nil, which a record leaves out.
    pub fn flag(is_set: bool) -> Self {
        if is_set { Self::Bool(true) } else { Self::Nil }
    }
}
