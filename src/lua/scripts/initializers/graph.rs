//! What depends on what in a file.

use super::outline::{Outline, Place, VARIABLE};
use foldhash::{HashMap, HashSet};

/// Something that a value may depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node<'text> {
    Place(Place<'text>),
    /// Every field of this name.
    Field(&'text str),
    /// Whatever has this name, with all that it holds.
    Whole(&'text str),
    /// A file, by the last part of its name, or any file if that is empty.
    Module(&'text str),
}

fn variable(name: &str) -> Node<'_> {
    Node::Place(Place { holder: VARIABLE, name })
}

pub fn module(name: &str) -> Node<'_> {
    let name = name.trim_matches(['"', '\'', '[', ']', '=']);
    let name = name.strip_suffix("/init").unwrap_or(name);
    Node::Module(name.rsplit(['.', '/']).next().unwrap_or_default())
}

pub fn nodes_read<'text>(chain: &[&'text str]) -> Vec<Node<'text>> {
    if let ["require", name] = chain {
        return vec![module(name)];
    }
    let mut nodes = vec![variable(chain[0])];
    nodes.extend(chain[1..].iter().map(|name| Node::Field(name)));
    nodes.extend(chain.last().map(|name| Node::Whole(name)));
    nodes
}

/// Edges between nodes, and a search along them.
#[derive(Default)]
pub struct Graph<'text>(HashMap<Node<'text>, Vec<Node<'text>>>);

impl<'text> Graph<'text> {
    pub fn link(&mut self, from: Node<'text>, to: Node<'text>) {
        self.0.entry(from).or_default().push(to);
    }

    /// Those from which an edge leads.
    pub fn sources(&self) -> impl Iterator<Item = Node<'text>> {
        self.0.keys().copied()
    }

    pub fn reach(&self, start: impl IntoIterator<Item = Node<'text>>) -> HashSet<Node<'text>> {
        let mut pending = Vec::from_iter(start);
        let mut reached = HashSet::default();
        while let Some(node) = pending.pop() {
            if reached.insert(node) {
                pending.extend(self.0.get(&node).into_iter().flatten());
            }
        }
        reached
    }
}

/// From each node to those that depend on it.
pub fn dependents<'text>(outline: &Outline<'text>) -> Graph<'text> {
    let mut graph = Graph::default();
    for definition in &outline.definitions {
        let Some(place) = definition.place else { continue };
        let node = Node::Place(place);
        for read in definition.reads.iter().flat_map(|chain| nodes_read(chain)) {
            graph.link(read, node);
        }
        graph.link(node, Node::Whole(place.name));
        if place.holder != VARIABLE {
            graph.link(node, Node::Field(place.name));
            graph.link(Node::Whole(place.name), Node::Whole(place.holder));
        }
    }
    graph
}
