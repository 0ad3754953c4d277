//! Where two saved worlds differ. It needs no scripts.
//!
//! The two graphs are walked side by side, breadth first, so each difference is named by the shortest way to it.

use super::kinds;
use super::places::{PlaceId, Places, Start, Step, describe, describe_with_fields, starts};
use crate::runtime::base::Result;
use crate::runtime::graph::{Graph, Item, Node, NodeId, damaged, file};
use foldhash::HashMap;
use std::collections::VecDeque;

/// A saved world that has been read from its file.
pub struct OpenedWorld {
    graph: Graph,
    root: Item,
}

#[derive(Debug, PartialEq)]
pub struct Difference {
    /// `Guard on entity 7: health`.
    pub place: String,
    /// What each world has there.
    pub first: String,
    pub second: String,
}

#[derive(Default)]
pub struct Differences {
    /// Those in the scripts' own state come before those in the runtime's.
    pub listed: Vec<Difference>,
    /// How many more there are.
    pub unlisted: usize,
}

const ABSENT: &str = "absent";

impl OpenedWorld {
    pub fn open(bytes: &[u8]) -> Result<Self> {
        let (graph, roots) = file::read(bytes)?;
        let root = *roots.first().ok_or_else(|| damaged("it is empty"))?;
        starts(&graph, graph.node_of_kind(root, kinds::WORLD)?)?;
        Ok(Self { graph, root })
    }

    /// Lists at most `most` differences.
    pub fn compare(&self, other: &Self, most: usize) -> Result<Differences> {
        let (first, second) = (&self.graph, &other.graph);
        let worlds = (first.node_at(self.root)?, second.node_at(other.root)?);
        let mut walk = Walk {
            first,
            second,
            partners: vec![None; first.node_count()],
            is_taken: vec![false; second.node_count()],
            places: Places::default(),
            queue: VecDeque::new(),
            most,
            found: Differences::default(),
        };

        let records = walk.pair_starts(starts(first, worlds.0)?, starts(second, worlds.1)?);
        walk.drain();
        for (records, place) in records {
            walk.compare_entries(records, place, &["state"]);
        }
        let place = walk.places.start("the world".to_owned());
        walk.compare_entries(worlds, place, &["instances", "tasks", "shared"]);
        walk.drain();

        let is_same = file::checksum(first, self.root) == file::checksum(second, other.root);
        if walk.found.listed.is_empty() && walk.found.unlisted == 0 && !is_same {
            walk.note(place, "its instances in one order", "in another");
        }
        Ok(walk.found)
    }
}

/// An entry's key, as it is matched in the other graph. Keys that are nodes are matched by their order.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Text(&'a [u8]),
    Plain(String),
    Node(usize),
}

struct Walk<'a> {
    first: &'a Graph,
    second: &'a Graph,
    /// For each node of the first graph, that of the second which it has been paired with.
    partners: Vec<Option<NodeId>>,
    /// For each of the second, whether it has a partner.
    is_taken: Vec<bool>,
    /// Their keys are items of the first graph.
    places: Places,
    queue: VecDeque<(NodeId, NodeId, PlaceId)>,
    most: usize,
    found: Differences,
}

type NodePair<'a> = (Node<'a>, Node<'a>);

impl<'a> Walk<'a> {
    /// Returns the pairs of the runtime's own records.
    fn pair_starts(
        &mut self,
        firsts: Vec<Start<'a>>,
        seconds: Vec<Start<'a>>,
    ) -> Vec<(NodePair<'a>, PlaceId)> {
        let mut unpaired: HashMap<_, _> = seconds.iter().map(|start| (start.name.as_str(), start)).collect();
        let mut records = Vec::new();
        for first in firsts {
            let second = unpaired.remove(first.name.as_str());
            let place = self.places.start(first.name);
            let Some(second) = second else {
                self.note(place, "present", ABSENT);
                continue;
            };
            if let Some((ours, theirs)) = first.record.zip(second.record) {
                self.pair(ours.id, theirs.id);
                records.push(((ours, theirs), place));
            }
            self.compare(first.state, second.state, |_| place);
        }
        for second in seconds.iter().filter(|start| unpaired.contains_key(start.name.as_str())) {
            let place = self.places.start(second.name.clone());
            self.note(place, ABSENT, "present");
        }
        records
    }

    fn pair(&mut self, first: NodeId, second: NodeId) {
        self.partners[first.index()] = Some(second);
        self.is_taken[second.index()] = true;
    }

    fn compare(&mut self, first: Item, second: Item, place: impl FnOnce(&mut Places) -> PlaceId) {
        let mut second_is_another = false;
        match (first, second) {
            (Item::Node(ours), Item::Node(theirs)) if self.partners[ours.index()] == Some(theirs) => return,
            (Item::Node(ours), Item::Node(theirs)) if self.have_same_kind(ours, theirs) => {
                let is_new = self.partners[ours.index()].is_none() && !self.is_taken[theirs.index()];
                if is_new && !self.first.node(ours).is(kinds::INSTANCE) {
                    self.pair(ours, theirs);
                    return self.queue.push_back((ours, theirs, place(&mut self.places)));
                }
                second_is_another = true;
            }
            (Item::Text(ours), Item::Text(theirs)) if self.first.bytes(ours) == self.second.bytes(theirs) => {
                return;
            }
            (Item::Node(_) | Item::Text(_), _) => {}
            // Their text tells 0 from -0, and takes one NaN for another.
            _ if describe(self.first, first) == describe(self.second, second) => return,
            _ => {}
        }

        let (ours, mut theirs) = (describe(self.first, first), describe(self.second, second));
        if ours == theirs {
            theirs = if second_is_another { "another one" } else { "one that differs further on" }.to_owned();
        }
        let place = place(&mut self.places);
        self.note(place, &ours, &theirs);
    }

    fn have_same_kind(&self, first: NodeId, second: NodeId) -> bool {
        self.first.node(first).kind_name() == self.second.node(second).kind_name()
    }

    fn drain(&mut self) {
        while let Some((first, second, place)) = self.queue.pop_front() {
            let (first, second) = (self.first.node(first), self.second.node(second));
            self.compare_entries((first, second), place, &[]);
            if first.items.len() != second.items.len() {
                self.note(place, &format!("{} items", first.items.len()), &second.items.len().to_string());
            }
            for (index, (ours, theirs)) in first.items.iter().zip(second.items).enumerate() {
                self.compare(*ours, *theirs, |places| places.inside(place, Step::Index(index)));
            }
        }
    }

    fn compare_entries(&mut self, (first, second): NodePair<'a>, place: PlaceId, passed_over: &[&str]) {
        let is_passed_over = |key: &Key| passed_over.iter().any(|name| *key == Key::Text(name.as_bytes()));
        let mut positions = HashMap::<_, VecDeque<_>>::default();
        for (position, key) in keys(self.second, second).enumerate().filter(|(_, key)| !is_passed_over(key)) {
            positions.entry(key).or_default().push_back(position);
        }

        let mut matched = Vec::new();
        for (key, (our_key, ours)) in keys(self.first, first).zip(first.entries) {
            if is_passed_over(&key) {
                continue;
            }
            let at_value = |places: &mut Places| places.inside(place, Step::Key(*our_key));
            let Some(position) = positions.get_mut(&key).and_then(VecDeque::pop_front) else {
                let place = at_value(&mut self.places);
                self.note(place, &describe_with_fields(self.first, *ours), ABSENT);
                continue;
            };
            let (their_key, theirs) = second.entries[position];
            self.compare(*our_key, their_key, |places| places.inside(place, Step::IntoKey));
            self.compare(*ours, theirs, at_value);
            matched.push(position);
        }
        if !matched.is_sorted() {
            self.note(place, "its keys in one order", "in another");
        }

        let mut unmatched: Vec<_> = positions.into_values().flatten().collect();
        unmatched.sort_unstable();
        for (key, value) in unmatched.into_iter().map(|position| second.entries[position]) {
            self.note_entry_of_second(place, key, value);
        }
    }

    fn note(&mut self, place: PlaceId, first: &str, second: &str) {
        if self.has_room() {
            let place = self.places.name(self.first, place);
            self.found.listed.push(Difference { place, first: first.to_owned(), second: second.to_owned() });
        }
    }

    fn note_entry_of_second(&mut self, place: PlaceId, key: Item, value: Item) {
        if self.has_room() {
            let place = self.places.name_with(self.first, place, self.second, Step::Key(key));
            self.found.listed.push(Difference {
                place,
                first: ABSENT.to_owned(),
                second: describe_with_fields(self.second, value),
            });
        }
    }

    /// If there is none, this counts the difference.
    fn has_room(&mut self) -> bool {
        let has_room = self.found.listed.len() < self.most;
        self.found.unlisted += usize::from(!has_room);
        has_room
    }
}

fn keys<'a>(graph: &'a Graph, node: Node<'a>) -> impl Iterator<Item = Key<'a>> {
    let mut nodes_seen = 0;
    node.entries.iter().map(move |(key, _)| match *key {
        Item::Text(text) => Key::Text(graph.bytes(text)),
        Item::Node(_) => {
            nodes_seen += 1;
            Key::Node(nodes_seen)
        }
        plain => Key::Plain(describe(graph, plain)),
    })
}
