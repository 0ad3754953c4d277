//! Gathers the nodes of a saved world that C#'s roots lead to, for ScriptCore.

use crate::csharp::protocol::{SharedText, WorldGraph, WorldItem, WorldItemKind, WorldNodeRecord};
use crate::runtime::graph::{Entry, Item, Node, NodeId, TextId, damaged};
use crate::runtime::{Result, Status, Value, WorldReader, kinds};
use bumpalo::Bump;

/// How the kind of each of C#'s own nodes starts.
const KIND_PREFIX: &[u8] = b"csharp:";

pub struct IncomingGraph<'a> {
    reader: &'a WorldReader<'a>,
    arena: &'a Bump,
    texts: Vec<SharedText<'a>>,
    nodes: Vec<WorldNodeRecord>,
    items: Vec<WorldItem>,
    values: Vec<Value<'a>>,
    /// By the saved world's ids: the index of each text, and the kind and the index of each node.
    text_indices: Vec<Option<u32>>,
    node_items: Vec<Option<(WorldItemKind, usize)>>,
    /// C#'s nodes in the order of their indices, which start at 1. The root is first.
    found: Vec<NodeId>,
}

impl<'a> IncomingGraph<'a> {
    pub fn gather(reader: &'a WorldReader<'a>, arena: &'a Bump, roots: &[Item]) -> Result<Self> {
        let mut graph = Self {
            reader,
            arena,
            // The root's kind.
            texts: vec!["csharp:$list".into()],
            nodes: Vec::new(),
            items: Vec::new(),
            values: Vec::new(),
            text_indices: vec![None; reader.text_count()],
            node_items: vec![None; reader.node_count()],
            found: Vec::new(),
        };
        graph.add_node(0, roots, &[])?;
        while let Some(&id) = graph.found.get(graph.nodes.len() - 1) {
            let node = reader.node(id);
            let kind = graph.text(node.kind)?;
            graph.add_node(kind, node.items, node.entries)?;
        }
        Ok(graph)
    }

    pub fn records(&self) -> WorldGraph<'_> {
        WorldGraph {
            texts: self.texts[..].into(),
            nodes: self.nodes[..].into(),
            items: self.items[..].into(),
            values: self.values[..].into(),
            root: 0,
        }
    }

    fn add_node(&mut self, kind: u32, items: &[Item], entries: &[Entry]) -> Result<()> {
        let first = self.items.len();
        for item in items.iter().chain(entries.iter().flat_map(|(key, value)| [key, value])) {
            let item = self.item(*item)?;
            self.items.push(item);
        }
        if i32::try_from(self.items.len()).is_err() {
            return Err(damaged("it has more values than C# can hold"));
        }
        self.nodes.push(WorldNodeRecord {
            kind,
            first: first as u32,
            item_count: items.len() as u32,
            entry_count: entries.len() as u32,
        });
        Ok(())
    }

    fn item(&mut self, item: Item) -> Result<WorldItem> {
        let plain = |kind, low| WorldItem { kind, low, high: 0 };
        let vector =
            |kind, [x, y, z, w]: [f32; 4]| WorldItem { kind, low: word_of(x, y), high: word_of(z, w) };
        Ok(match item {
            Item::Nil => plain(WorldItemKind::Nil, 0),
            Item::Bool(is_true) => plain(WorldItemKind::Bool, is_true.into()),
            Item::Int(int) => plain(WorldItemKind::Int, int),
            Item::Float(float) => plain(WorldItemKind::Float, float.to_bits().cast_signed()),
            Item::Text(id) => plain(WorldItemKind::Text, self.text(id)?.into()),
            Item::Vec2([x, y]) => vector(WorldItemKind::Vec2, [x, y, 0.0, 0.0]),
            Item::Vec3([x, y, z]) => vector(WorldItemKind::Vec3, [x, y, z, 0.0]),
            Item::Vec4(parts) => vector(WorldItemKind::Vec4, parts),
            Item::Quat(parts) => vector(WorldItemKind::Quat, parts),
            Item::Entity(id) => plain(WorldItemKind::Entity, id.cast_signed()),
            Item::Handle(_) => return Err(damaged("C# has no value that is a handle")),
            Item::Node(id) => {
                let (kind, index) = match self.node_items[id.index()] {
                    Some(known) => known,
                    None => self.first_use_of(self.reader.node(id))?,
                };
                self.node_items[id.index()] = Some((kind, index));
                plain(kind, index as i64)
            }
        })
    }

    fn first_use_of(&mut self, node: Node) -> Result<(WorldItemKind, usize)> {
        if self.reader.bytes(node.kind).starts_with(KIND_PREFIX) {
            self.found.push(node.id);
            return Ok((WorldItemKind::Node, self.found.len()));
        }
        if node.is(kinds::LOST) {
            return Ok((WorldItemKind::Lost, 0));
        }
        if !self.reader.is_value(node) {
            return Err(damaged(format!("a {} is no value of C#'s", node.kind_name())));
        }

        // ScriptCore warns of a nil, with the field that it was for.
        let value = match self.reader.value(Item::Node(node.id), self.arena) {
            Err(error) if error.status == Status::Script => Value::Nil,
            value => value?,
        };
        if matches!(value, Value::List(_) | Value::Map(_)) {
            return Err(damaged("C# has one of the runtime's lists or maps"));
        }
        self.values.push(value);
        Ok((WorldItemKind::Value, self.values.len() - 1))
    }

    fn text(&mut self, id: TextId) -> Result<u32> {
        if let Some(index) = self.text_indices[id.index()] {
            return Ok(index);
        }
        let index = self.texts.len() as u32;
        self.texts.push(self.reader.graph().str_at(Item::Text(id))?.into());
        self.text_indices[id.index()] = Some(index);
        Ok(index)
    }
}

fn word_of(low: f32, high: f32) -> i64 {
    (u64::from(low.to_bits()) | u64::from(high.to_bits()) << 32).cast_signed()
}
