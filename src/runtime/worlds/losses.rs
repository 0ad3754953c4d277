//! Naming what a world could not capture, with the field that holds it.

use super::kinds;
use super::places::{PlaceId, Places, Step, starts};
use crate::runtime::base::Result;
use crate::runtime::graph::{Graph, Item, NodeId};
use std::collections::VecDeque;

/// A clause for each loss, nearest first: `Logger on entity 3: file is an open file`. The engine's objects are among them
/// if `with_objects` is set.
pub fn describe_losses(graph: &Graph, root: Item, with_objects: bool) -> Result<Vec<String>> {
    let mut walk = Walk {
        graph,
        with_objects,
        places: Places::default(),
        is_seen: vec![false; graph.node_count()],
        queue: VecDeque::new(),
        losses: Vec::new(),
    };
    for start in starts(graph, graph.node_at(root)?)? {
        let place = walk.places.start(start.name);
        walk.meet(start.state, |_| place)?;
    }
    walk.drain()?;

    // What is left is held by listeners and messages.
    let place = walk.places.start("the world".to_owned());
    walk.meet(root, |_| place)?;
    walk.drain()?;
    Ok(walk.losses)
}

struct Walk<'a> {
    graph: &'a Graph,
    with_objects: bool,
    places: Places,
    is_seen: Vec<bool>,
    queue: VecDeque<(NodeId, PlaceId)>,
    losses: Vec<String>,
}

impl Walk<'_> {
    fn meet(&mut self, item: Item, place: impl FnOnce(&mut Places) -> PlaceId) -> Result<()> {
        let Item::Node(id) = item else { return Ok(()) };
        if std::mem::replace(&mut self.is_seen[id.index()], true) {
            return Ok(());
        }
        let (node, place) = (self.graph.node(id), place(&mut self.places));
        let may_be_loss = node.is(kinds::LOST) || (self.with_objects && node.is(kinds::OBJECT));
        if may_be_loss && node.get("$what") != Item::Nil {
            self.losses.push(format!("{} is {}", self.places.name(self.graph, place), node.str("$what")?));
        }
        self.queue.push_back((id, place));
        Ok(())
    }

    fn drain(&mut self) -> Result<()> {
        while let Some((id, place)) = self.queue.pop_front() {
            let node = self.graph.node(id);
            for (key, value) in node.entries {
                self.meet(*key, |places| places.inside(place, Step::IntoKey))?;
                self.meet(*value, |places| places.inside(place, Step::Key(*key)))?;
            }
            for (index, item) in node.items.iter().enumerate() {
                self.meet(*item, |places| places.inside(place, Step::Index(index)))?;
            }
        }
        Ok(())
    }
}
