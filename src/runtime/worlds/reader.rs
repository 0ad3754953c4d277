//! Reading a world.

use super::kinds;
use crate::runtime::api::Api;
use crate::runtime::base::{Error, Result, ScriptId, Slot};
use crate::runtime::graph::{Graph, Item, Node, NodeId, damaged};
use crate::runtime::layout::StandardStruct;
use crate::runtime::values::{MAX_VALUE_DEPTH, MapEntry, StructValue, Value};
use bumpalo::Bump;
use foldhash::HashMap;
use std::cell::Cell;
use std::ops::Deref;
use std::sync::Arc;

/// What one of the runtime's nodes stands for in this process.
#[derive(Clone, Copy)]
pub enum Resolved {
    /// A function or an object, or nil for one that is gone.
    Value(Value<'static>),
    Instance(Slot),
    Script(ScriptId),
}

/// A [`Graph`] that has come from a file, and so may have any shape.
pub struct WorldReader<'a> {
    graph: &'a Graph,
    api: Arc<Api>,
    resolved: HashMap<NodeId, Resolved>,
    /// How many more bytes of values may be made. A small graph whose lists share their parts could ask for any amount.
    room: Cell<usize>,
}

impl<'a> WorldReader<'a> {
    pub(in crate::runtime) fn new(graph: &'a Graph, api: Arc<Api>, room: usize) -> Self {
        Self { graph, api, resolved: HashMap::default(), room: room.into() }
    }

    pub(in crate::runtime) fn resolve(&mut self, node: NodeId, resolved: Resolved) {
        self.resolved.insert(node, resolved);
    }

    pub fn graph(&self) -> &'a Graph {
        self.graph
    }

    fn resolved(&self, item: Item) -> Option<Resolved> {
        if let Item::Node(node) = item { self.resolved.get(&node).copied() } else { None }
    }

    /// The slot of what `WorldWriter::instance` gave.
    pub fn instance(&self, item: Item) -> Option<Slot> {
        if let Resolved::Instance(slot) = self.resolved(item)? { Some(slot) } else { None }
    }

    /// What `WorldWriter::script` gave, if that script is loaded. It may be of any language.
    pub fn script(&self, item: Item) -> Option<ScriptId> {
        if let Resolved::Script(script) = self.resolved(item)? { Some(script) } else { None }
    }

    /// Whether a node is one for [`Self::value`].
    pub fn is_value(&self, node: Node) -> bool {
        use kinds::*;
        [FUNCTION, OBJECT, STRUCT, LIST, MAP, LOST].into_iter().any(|kind| node.is(kind))
    }

    /// What `WorldWriter::value`, `values`, `object` or `lost` gave. A function or an object lasts until the load is
    /// over, and whoever wants it for longer retains it. An object that the engine has not given back is a withdrawn one,
    /// or nil if its class is gone.
    ///
    /// An error that has `Status::Script` says that the engine's struct has changed. Warn of that, and go on.
    pub fn value<'b>(&self, item: Item, arena: &'b Bump) -> Result<Value<'b>> {
        self.value_at_depth(item, arena, 0)
    }

    /// What `WorldWriter::values` gave.
    pub fn values<'b>(&self, item: Item, arena: &'b Bump) -> Result<&'b [Value<'b>]> {
        match self.value(item, arena)? {
            Value::List(values) => Ok(values.get()),
            _ => Err(damaged("a list is missing")),
        }
    }

    fn value_at_depth<'b>(&self, item: Item, arena: &'b Bump, depth: usize) -> Result<Value<'b>> {
        let node = match item {
            Item::Node(id) => self.graph.node(id),
            Item::Text(_) => {
                let text = self.graph.str_at(item)?;
                self.take_room(text.len())?;
                return Ok(Value::string(text, arena));
            }
            plain => return Ok(plain.as_plain().expect("it is no text and no node")),
        };
        if let Some(Resolved::Value(value)) = self.resolved(item) {
            return Ok(value);
        }
        if depth > MAX_VALUE_DEPTH {
            return Err(damaged("a value is nested too deeply"));
        }
        self.take_room((1 + node.items.len() + 2 * node.entries.len()) * size_of::<Value>())?;

        let inner = |item: &Item| self.value_at_depth(*item, arena, depth + 1);
        let entries = || -> Result<Vec<_>> {
            let pair = |(key, value): &_| Ok(MapEntry { key: inner(key)?, value: inner(value)? });
            node.entries.iter().map(pair).collect()
        };
        match &*node.kind_name() {
            kinds::LOST => Ok(Value::Nil),
            kinds::LIST => {
                let items: Vec<_> = node.items.iter().map(inner).collect::<Result<_>>()?;
                Ok(Value::list(arena.alloc_slice_copy(&items)))
            }
            kinds::MAP => Ok(Value::map(arena.alloc_slice_copy(&entries()?))),
            // The first entry is the type.
            kinds::STRUCT => self.structure(node.str("$type")?, &entries()?[1..], arena),
            other => Err(damaged(format!("a {other} is no value"))),
        }
    }

    fn structure<'b>(&self, name: &str, fields: &[MapEntry], arena: &'b Bump) -> Result<Value<'b>> {
        let standard = StandardStruct::named(name).map(StandardStruct::get);
        let ty = standard.or_else(|| self.api.structure(name));
        let Some(ty) = ty.filter(|ty| self.api.type_item(ty.number).is_some()) else {
            return Err(Error::script(format!("the engine has not declared the struct {name}")));
        };
        self.take_room(ty.size)?;
        StructValue::from_entries(ty, fields, arena).map(Value::Struct).map_err(Error::script)
    }

    /// Counts a copy of something that many nodes may share.
    pub fn take_room(&self, bytes: usize) -> Result<()> {
        let left = self.room.get().checked_sub(bytes);
        self.room.set(left.ok_or_else(|| damaged("its values are larger than the memory limit"))?);
        Ok(())
    }
}

impl Deref for WorldReader<'_> {
    type Target = Graph;
    fn deref(&self) -> &Graph {
        self.graph
    }
}
