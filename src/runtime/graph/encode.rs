//! A graph as bytes, in the one form that all graphs of the same shape have.
//!
//! Nodes and texts are numbered as a breadth-first walk from the roots meets them. So the bytes depend neither on the order
//! in which the graph was made, nor on what no root leads to.

use super::tags;
use super::{Graph, Item, NodeId, TextId};

const UNSEEN: u32 = u32::MAX;
const NAN: u64 = 0x7ff8_0000_0000_0000;
const NAN32: u32 = 0x7fc0_0000;

pub(super) fn encode(graph: &Graph, roots: &[Item], out: &mut Vec<u8>) {
    let mut encoder = Encoder {
        graph,
        out,
        node_numbers: vec![UNSEEN; graph.node_count()],
        text_numbers: vec![UNSEEN; graph.text_count()],
        texts_seen: 0,
        nodes_seen: Vec::new(),
    };
    let mut nodes_written = 0;
    for root in roots {
        encoder.item(*root);
        while let Some(node) = encoder.nodes_seen.get(nodes_written) {
            encoder.node(*node);
            nodes_written += 1;
        }
    }
}

struct Encoder<'a> {
    graph: &'a Graph,
    out: &'a mut Vec<u8>,
    node_numbers: Vec<u32>,
    text_numbers: Vec<u32>,
    texts_seen: u32,
    nodes_seen: Vec<NodeId>,
}

impl Encoder<'_> {
    fn node(&mut self, id: NodeId) {
        let node = self.graph.node(id);
        self.text(node.kind);
        self.unsigned(node.items.len() as u64);
        for item in node.items {
            self.item(*item);
        }
        self.unsigned(node.entries.len() as u64);
        for (key, value) in node.entries {
            self.item(*key);
            self.item(*value);
        }
    }

    fn item(&mut self, item: Item) {
        match item {
            Item::Nil => self.out.push(tags::NIL),
            Item::Bool(is_true) => self.out.push(if is_true { tags::TRUE } else { tags::FALSE }),
            Item::Int(int) => {
                self.out.push(tags::INT);
                leb128::write::signed(self.out, int).expect("a vector takes any amount");
            }
            Item::Float(float) => {
                self.out.push(tags::FLOAT);
                self.out.extend(if float.is_nan() { NAN } else { float.to_bits() }.to_le_bytes());
            }
            Item::Text(text) => self.text(text),
            Item::Vec2(parts) => self.vector(tags::VEC2, &parts),
            Item::Vec3(parts) => self.vector(tags::VEC3, &parts),
            Item::Vec4(parts) => self.vector(tags::VEC4, &parts),
            Item::Quat(parts) => self.vector(tags::QUAT, &parts),
            Item::Entity(entity) => self.numbered(tags::ENTITY, entity),
            Item::Handle(handle) => self.numbered(tags::HANDLE, handle),
            Item::Node(node) if self.node_numbers[node.index()] == UNSEEN => {
                self.node_numbers[node.index()] = self.nodes_seen.len() as u32;
                self.nodes_seen.push(node);
                self.out.push(tags::NEW_NODE);
            }
            Item::Node(node) => self.numbered(tags::NODE, self.node_numbers[node.index()].into()),
        }
    }

    fn text(&mut self, text: TextId) {
        let number = self.text_numbers[text.index()];
        if number != UNSEEN {
            return self.numbered(tags::TEXT, number.into());
        }
        self.text_numbers[text.index()] = self.texts_seen;
        self.texts_seen += 1;
        let bytes = self.graph.bytes(text);
        self.numbered(tags::NEW_TEXT, bytes.len() as u64);
        self.out.extend_from_slice(bytes);
    }

    fn vector(&mut self, tag: u8, parts: &[f32]) {
        self.out.push(tag);
        for part in parts {
            self.out.extend(if part.is_nan() { NAN32 } else { part.to_bits() }.to_le_bytes());
        }
    }

    fn numbered(&mut self, tag: u8, number: u64) {
        self.out.push(tag);
        self.unsigned(number);
    }

    fn unsigned(&mut self, number: u64) {
        leb128::write::unsigned(self.out, number).expect("a vector takes any amount");
    }
}
