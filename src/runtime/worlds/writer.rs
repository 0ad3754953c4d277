//! Writing a world.

use super::kinds;
use crate::runtime::base::{Callable, ScriptId, Slot};
use crate::runtime::graph::{Graph, Item, NodeId};
use crate::runtime::values::{ObjectId, StructValue, Value};
use bumpalo::Bump;
use foldhash::HashMap;
use std::ops::{Deref, DerefMut};

/// Something that the runtime keeps, and whose node it fills in once the languages have written theirs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reference {
    Function(Callable),
    Object(ObjectId),
    Script(ScriptId),
}

/// A [`Graph`] that is being written. What no root leads to is left out of the file and of the checksum, and the order
/// in which nodes are made counts for nothing.
#[derive(Default)]
pub struct WorldWriter {
    graph: Graph,
    /// By slot.
    instances: Vec<Option<NodeId>>,
    references: HashMap<Reference, NodeId>,
    unfilled: Vec<(Reference, NodeId)>,
    has_losses: bool,
}

impl WorldWriter {
    /// Any value. The same function or object gives the same node each time, whichever language it is of.
    pub fn value(&mut self, value: Value) -> Item {
        match value {
            Value::String(text) => self.text(text.as_str()),
            Value::Function(function) => self.function(function),
            Value::Object(object) => self.object(object.id),
            Value::Struct(value) => self.structure(value),
            Value::List(values) => self.values(&values),
            Value::Map(pairs) => {
                let entries: Vec<_> =
                    pairs.iter().map(|pair| (self.value(pair.key), self.value(pair.value))).collect();
                self.add(kinds::MAP, &[], &entries)
            }
            plain => Item::of_plain(plain).expect("the other values have been dealt with"),
        }
    }

    pub fn values(&mut self, values: &[Value]) -> Item {
        let items: Vec<_> = values.iter().map(|value| self.value(*value)).collect();
        self.list(kinds::LIST, &items)
    }

    pub fn function(&mut self, function: Callable) -> Item {
        self.reference(Reference::Function(function))
    }

    /// An object, a buffer or a pending result of the engine's.
    pub fn object(&mut self, id: ObjectId) -> Item {
        self.reference(Reference::Object(id))
    }

    /// A script that has an id, whether it is loaded or not.
    pub fn script(&mut self, script: ScriptId) -> Item {
        self.reference(Reference::Script(script))
    }

    /// The runtime's own node for an instance, which is how to save a slot. It is nil for one that is not being saved.
    pub fn instance(&self, slot: Slot) -> Item {
        self.instances.get(slot as usize).copied().flatten().map_or(Item::Nil, Item::Node)
    }

    /// Stands for what cannot be captured, described so as to follow "it is": `an open file`. The runtime warns of it,
    /// with the instance and the field that lead to it. It is read back as nil.
    pub fn lost(&mut self, what: &str) -> Item {
        let what = self.note_loss(what);
        self.record(kinds::LOST, &[("$what", what)])
    }

    /// By its fields' names, so that it does not depend on how the engine has laid it out.
    fn structure(&mut self, value: StructValue) -> Item {
        let mut entries = vec![(self.text("$type"), self.text(value.ty().spelling()))];
        let arena = Bump::new();
        for (name, field) in value.fields(&arena) {
            entries.push((self.text(name), self.value(field)));
        }
        self.add(kinds::STRUCT, &[], &entries)
    }

    fn reference(&mut self, reference: Reference) -> Item {
        let node = *self.references.entry(reference).or_insert_with(|| {
            let node = self.graph.reserve();
            self.unfilled.push((reference, node));
            node
        });
        Item::Node(node)
    }
}

/// For the runtime.
impl WorldWriter {
    pub(in crate::runtime) fn reserve_instance(&mut self, slot: Slot) -> NodeId {
        let node = self.graph.reserve();
        if self.instances.len() <= slot as usize {
            self.instances.resize(slot as usize + 1, None);
        }
        self.instances[slot as usize] = Some(node);
        node
    }

    pub(in crate::runtime) fn next_unfilled(&mut self) -> Option<(Reference, NodeId)> {
        self.unfilled.pop()
    }

    /// The value for the `$what` of a node that stands for a loss.
    pub(in crate::runtime) fn note_loss(&mut self, what: &str) -> Item {
        self.has_losses = true;
        self.text(what)
    }

    pub(in crate::runtime) fn has_losses(&self) -> bool {
        self.has_losses
    }
}

impl Deref for WorldWriter {
    type Target = Graph;
    fn deref(&self) -> &Graph {
        &self.graph
    }
}

impl DerefMut for WorldWriter {
    fn deref_mut(&mut self) -> &mut Graph {
        &mut self.graph
    }
}
