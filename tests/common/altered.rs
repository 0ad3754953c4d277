//! Saved worlds that Plait has not written, and whose hash is right all the same.

use fastrand::Rng;
use plait::runtime::graph::{Graph, Item, Node, file};
use std::collections::BTreeSet;

/// The items of a node, and then the values of its entries.
fn values_of(node: Node) -> Vec<Item> {
    Vec::from_iter(node.items.iter().copied().chain(node.entries.iter().map(|&(_, value)| value)))
}

/// The world after `edit` has changed those of any nodes, which it is given by id.
pub fn edited(world: &[u8], edit: impl FnOnce(&Graph, &mut [Vec<Item>])) -> Vec<u8> {
    let (graph, roots) = file::read(world).unwrap();
    let mut values: Vec<_> = graph.nodes().map(values_of).collect();
    edit(&graph, &mut values);

    // Its nodes have the same ids as the original's.
    let mut copy = Graph::default();
    let copy_of =
        |copy: &mut Graph, item| if let Item::Text(id) = item { copy.text(graph.bytes(id)) } else { item };
    for (node, values) in graph.nodes().zip(values) {
        let values: Vec<_> = values.into_iter().map(|value| copy_of(&mut copy, value)).collect();
        let (items, values) = values.split_at(node.items.len());
        let entries =
            node.entries.iter().zip(values).map(|(&(key, _), &value)| (copy_of(&mut copy, key), value));
        let entries: Vec<_> = entries.collect();
        copy.add(&node.kind_name(), items, &entries);
    }
    file::write(&copy, &roots).unwrap()
}

/// The world with a few of the values in one language's nodes replaced, most of them by those of other nodes of their kind.
pub fn altered(world: &[u8], prefix: &str, rng: &mut Rng) -> Vec<u8> {
    edited(world, |graph, values| {
        let is_candidate = |node: &Node| node.kind_name().starts_with(prefix) && !values_of(*node).is_empty();
        let candidates: Vec<_> = graph.nodes().filter(is_candidate).collect();
        let kinds = Vec::from_iter(BTreeSet::from_iter(candidates.iter().map(|node| node.kind)));
        for _ in 0..rng.u32(1..4) {
            let kind = *rng.choice(&kinds).unwrap();
            let alike: Vec<_> = candidates.iter().filter(|node| node.kind == kind).collect();
            let (victim, donor) = (rng.choice(&alike).unwrap().id, values_of(**rng.choice(&alike).unwrap()));
            let position = rng.usize(..values[victim.index()].len());
            let place = &mut values[victim.index()][position];
            *place = match (rng.u32(..6), *place) {
                (0, _) => Item::Node(rng.choice(&candidates).unwrap().id),
                (1, _) => Item::Nil,
                (2 | 3, Item::Int(int)) => Item::Int(int.wrapping_add(rng.i64(-9..9))),
                _ => donor.get(position).copied().unwrap_or(Item::Bool(true)),
            };
        }
    })
}
