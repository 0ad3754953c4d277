//! Copies the graph that ScriptCore has written into the runtime's.

use crate::csharp::protocol::{WorldGraph, WorldItem, WorldItemKind, WorldNodeRecord};
use crate::runtime::graph::{Item, NodeId, TextId};
use crate::runtime::{Callable, ObjectId, Value, WorldWriter};

struct Copier<'a> {
    graph: &'a WorldGraph<'a>,
    writer: &'a mut WorldWriter,
    /// These are by ScriptCore's indices.
    texts: Vec<TextId>,
    nodes: Vec<NodeId>,
}

/// Gives the items of its root.
pub fn write(graph: &WorldGraph, writer: &mut WorldWriter) -> Vec<Item> {
    let records = graph.nodes.get();
    let texts = graph.texts.get().iter().map(|text| writer.intern(text.get())).collect();
    let nodes = records.iter().map(|_| writer.reserve()).collect();
    let mut copier = Copier { graph, writer, texts, nodes };

    let (mut items, mut entries, mut roots) = (Vec::new(), Vec::new(), Vec::new());
    for (index, record) in records.iter().enumerate() {
        let (own_items, pairs) = contents_of(graph, record);
        items.clear();
        items.extend(own_items.iter().map(|item| copier.item(item)));
        entries.clear();
        entries.extend(pairs.iter().map(|[key, value]| (copier.item(key), copier.item(value))));

        copier.writer.fill(copier.nodes[index], copier.texts[record.kind as usize], &items, &entries);
        if index == graph.root as usize {
            roots.clone_from(&items);
        }
    }
    roots
}

fn contents_of<'a>(
    graph: &WorldGraph<'a>,
    node: &WorldNodeRecord,
) -> (&'a [WorldItem], &'a [[WorldItem; 2]]) {
    let (items, rest) = graph.items.get()[node.first as usize..].split_at(node.item_count as usize);
    (items, &rest.as_chunks().0[..node.entry_count as usize])
}

impl Copier<'_> {
    fn item(&mut self, item: &WorldItem) -> Item {
        let (bits, index) = (item.low.cast_unsigned(), item.low as usize);
        let ([x, y], [z, w]) = (floats_in(item.low), floats_in(item.high));
        match item.kind {
            WorldItemKind::Nil => Item::Nil,
            WorldItemKind::Bool => Item::Bool(bits != 0),
            WorldItemKind::Int => Item::Int(item.low),
            WorldItemKind::Float => Item::Float(f64::from_bits(bits)),
            WorldItemKind::Text => Item::Text(self.texts[index]),
            WorldItemKind::Vec2 => Item::Vec2([x, y]),
            WorldItemKind::Vec3 => Item::Vec3([x, y, z]),
            WorldItemKind::Vec4 => Item::Vec4([x, y, z, w]),
            WorldItemKind::Quat => Item::Quat([x, y, z, w]),
            WorldItemKind::Entity => Item::Entity(bits),
            WorldItemKind::Node => Item::Node(self.nodes[index]),
            WorldItemKind::Lost => self.writer.lost(self.graph.texts.get()[index].get()),
            WorldItemKind::Value => self.writer.value(self.graph.values.get()[index]),
            WorldItemKind::Function => self.writer.value(Value::Function(Callable(bits))),
            WorldItemKind::Object => ObjectId::from_bits(bits).map_or(Item::Nil, |id| self.writer.object(id)),
        }
    }
}

fn floats_in(word: i64) -> [f32; 2] {
    [word as u32, (word >> 32) as u32].map(f32::from_bits)
}
