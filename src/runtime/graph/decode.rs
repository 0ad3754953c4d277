//! A graph from bytes that may be anything. Each thing that it makes costs the input a byte at least, and no count is
//! believed before its bytes have been read.

use super::tags;
use super::{Graph, Item, NodeId, TextId, damaged};
use crate::runtime::base::{Error, Result};

/// The graph, and its roots.
pub(super) fn decode(bytes: &[u8]) -> Result<(Graph, Vec<Item>)> {
    let mut decoder = Decoder { graph: Graph::default(), rest: bytes };
    let mut roots = Vec::new();
    let mut nodes_read = 0;
    let (mut items, mut entries) = (Vec::new(), Vec::new());
    while !decoder.rest.is_empty() {
        roots.push(decoder.item()?);
        while nodes_read < decoder.graph.node_count() {
            let Item::Text(kind) = decoder.item()? else { return Err(damaged("a node has no kind")) };
            items.clear();
            for _ in 0..decoder.unsigned()? {
                items.push(decoder.item()?);
            }
            entries.clear();
            for _ in 0..decoder.unsigned()? {
                entries.push((decoder.item()?, decoder.item()?));
            }
            decoder.graph.fill(NodeId(nodes_read as u32), kind, &items, &entries);
            nodes_read += 1;
        }
    }
    Ok((decoder.graph, roots))
}

struct Decoder<'a> {
    graph: Graph,
    rest: &'a [u8],
}

impl Decoder<'_> {
    fn item(&mut self) -> Result<Item> {
        let [tag] = self.array()?;
        Ok(match tag {
            tags::NIL => Item::Nil,
            tags::FALSE => Item::Bool(false),
            tags::TRUE => Item::Bool(true),
            tags::INT => Item::Int(leb128::read::signed(&mut self.rest).map_err(|_| bad_number())?),
            tags::FLOAT => Item::Float(f64::from_le_bytes(self.array()?)),
            tags::NEW_TEXT => Item::Text(self.new_text()?),
            tags::TEXT => Item::Text(TextId(self.number_below(self.graph.text_count())?)),
            tags::VEC2 => Item::Vec2(self.vector()?),
            tags::VEC3 => Item::Vec3(self.vector()?),
            tags::VEC4 => Item::Vec4(self.vector()?),
            tags::QUAT => Item::Quat(self.vector()?),
            tags::ENTITY => Item::Entity(self.unsigned()?),
            tags::HANDLE => Item::Handle(self.unsigned()?),
            tags::NEW_NODE => Item::Node(self.graph.reserve()),
            tags::NODE => Item::Node(NodeId(self.number_below(self.graph.node_count())?)),
            _ => return Err(damaged(format!("{tag} is not the tag of an item"))),
        })
    }

    fn new_text(&mut self) -> Result<TextId> {
        let length = usize::try_from(self.unsigned()?).map_err(|_| bad_number())?;
        let bytes = self.rest.split_off(..length).ok_or_else(ends_early)?;
        if self.graph.find_text(bytes).is_some() {
            return Err(damaged("a text is in it twice"));
        }
        Ok(self.graph.intern(bytes))
    }

    fn number_below(&mut self, count: usize) -> Result<u32> {
        let number = self.unsigned()?;
        if number < count as u64 { Ok(number as u32) } else { Err(damaged("a reference leads nowhere")) }
    }

    fn vector<const N: usize>(&mut self) -> Result<[f32; N]> {
        let mut parts = [0.0; N];
        for part in &mut parts {
            *part = f32::from_le_bytes(self.array()?);
        }
        Ok(parts)
    }

    fn unsigned(&mut self) -> Result<u64> {
        leb128::read::unsigned(&mut self.rest).map_err(|_| bad_number())
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.rest.split_first_chunk().ok_or_else(ends_early)?;
        self.rest = rest;
        Ok(*array)
    }
}

fn ends_early() -> Error {
    damaged("it ends in the middle of a node")
}

fn bad_number() -> Error {
    damaged("a number is cut short or too large")
}
