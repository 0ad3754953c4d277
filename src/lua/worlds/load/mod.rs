//! Building a saved world beside the running one.
//!
//! Each node's object is made empty when it is first met, and filled in later. Threads come last, since they take the
//! values of cells. Nothing that a script can reach changes before `install`.

mod files;
mod functions;
mod install;
mod tables;
mod threads;
mod userdata;

use super::heap::Heap;
use super::{built_in_index, kind};
use crate::lua::ffi::native::VectorKind;
use crate::lua::ffi::worlds::RawValue;
use crate::lua::state::Lua;
use crate::runtime::graph::{Item, Node, NodeId, damaged};
use crate::runtime::{Result, SavedState, WorldLoad, WorldReader};
use install::BuiltWorld;
use std::collections::BTreeSet;

struct Loader<'a> {
    heap: Heap<'a>,
    reader: &'a WorldReader<'a>,
    /// By name.
    built_ins: RawValue,
    /// What has been made of each node, and of each text.
    objects: Vec<Option<RawValue>>,
    strings: Vec<Option<RawValue>>,
    unfilled: Vec<(NodeId, RawValue)>,
    /// Lua's heap may not grow past this.
    most_bytes: usize,
    /// How many items and entries the graph has, and how many have been counted against those.
    item_count: usize,
    items_taken: usize,
    files: files::LoadedFiles,
    tables: tables::LoadedTables,
    functions: functions::LoadedFunctions,
    threads: threads::LoadedThreads,
    userdata: userdata::LoadedUserdata,
    /// What the prelude is to be told. `install.lua` lists the parts.
    world: RawValue,
    warnings: BTreeSet<String>,
}

impl Lua {
    pub(crate) fn read_world<'a>(
        &'a self,
        saved: &'a SavedState,
        reader: &'a WorldReader<'a>,
    ) -> Result<Box<dyn WorldLoad + 'a>> {
        self.finish_declarations();
        let state = (saved.shared != Item::Nil).then(|| reader.node_of_kind(saved.shared, kind::STATE));
        let state = state.transpose()?;
        if let Some(state) = state {
            self.require_saved_modules(state, reader)?;
        }

        let built = self.protected_without_limits(|_| {
            // SAFETY: no script is running, and the values stay with the heap until both are dropped. The runtime takes
            // and restores no snapshot in a load.
            let heap = unsafe { Heap::pause(self) };
            self.without_fuel(|| BuiltWorld::build(Loader::new(heap, reader)?, saved, state))
        })?;
        Ok(Box::new(built))
    }
}

/// What the world's tables take once they are built, if each of their entries needs only a value's room.
fn least_bytes_of_tables(reader: &WorldReader) -> usize {
    let tables = reader.nodes().filter(|node| node.is(kind::TABLE));
    tables.map(|table| table.entries.len()).sum::<usize>() * size_of::<RawValue>()
}

impl<'a> Loader<'a> {
    fn new(heap: Heap<'a>, reader: &'a WorldReader<'a>) -> Result<Self> {
        /// The objects that are only needed to build others may take as much as the world.
        const MOST_GROWTH: usize = 2;
        let lua = heap.lua;
        let allowed = lua.services.limits().memory_bytes.saturating_add(lua.own_bytes.get());
        if least_bytes_of_tables(reader) > allowed {
            return Err(lua.services.memory_error().about("the saved world"));
        }
        Ok(Self {
            reader,
            built_ins: heap.field(built_in_index(&heap)?, "by_name")?,
            objects: vec![None; reader.node_count()],
            strings: vec![None; reader.text_count()],
            unfilled: Vec::new(),
            most_bytes: lua.native.memory_used.get().saturating_add(allowed.saturating_mul(MOST_GROWTH)),
            item_count: reader.nodes().map(|node| node.items.len() + node.entries.len()).sum(),
            items_taken: 0,
            files: files::LoadedFiles::new(lua),
            tables: Default::default(),
            functions: Default::default(),
            threads: Default::default(),
            userdata: Default::default(),
            world: heap.call_prelude("empty_world", &[])?,
            warnings: BTreeSet::new(),
            heap,
        })
    }

    fn check_memory(&self) -> Result<()> {
        let lua = self.heap.lua;
        if lua.native.memory_used.get() > self.most_bytes {
            return Err(lua.services.memory_error().about("the saved world"));
        }
        Ok(())
    }

    /// Counts values that wait outside the heap, or that are copied from a list which many nodes may share.
    fn take_items(&mut self, count: usize) -> Result<()> {
        /// Each item of a world that Plait has written is used once. Only the gaps between registers are extra.
        const MOST_USES: usize = 64;
        self.items_taken += count;
        if self.items_taken > MOST_USES * self.item_count {
            return Err(damaged("its coroutines share their calls"));
        }
        Ok(())
    }

    /// Adds an entry to one of the parts of `world`.
    fn tell_prelude(&self, part: &str, key: RawValue, value: RawValue) -> Result<()> {
        self.heap.put(self.heap.field(self.world, part)?, key, value)
    }

    fn value(&mut self, item: Item) -> Result<RawValue> {
        self.value_at_depth(item, 0)
    }

    fn values(&mut self, items: &[Item]) -> Result<Vec<RawValue>> {
        items.iter().map(|item| self.value(*item)).collect()
    }

    /// The same for an item that must be a node of this kind.
    fn value_of_kind(&mut self, item: Item, kind: &str) -> Result<RawValue> {
        self.reader.node_of_kind(item, kind)?;
        self.value(item)
    }

    /// Only a struct needs its holder before it can be made, and `depth` counts those.
    fn value_at_depth(&mut self, item: Item, depth: usize) -> Result<RawValue> {
        let vector = |kind, parts: [f32; 4]| self.heap.make(|stack| stack.push_vector(kind, &parts));
        match item {
            Item::Node(id) => {
                let node = self.reader.node(id);
                if node.is(kind::CELL) {
                    return Err(damaged("a Lua variable stands for a value"));
                }
                if self.objects[id.index()].is_none() {
                    self.objects[id.index()] = Some(self.make_object(node, depth)?);
                    self.check_memory()?;
                }
                Ok(self.objects[id.index()].unwrap_or_default())
            }
            Item::Text(id) => {
                if self.strings[id.index()].is_none() {
                    self.strings[id.index()] = Some(self.heap.string(self.reader.bytes(id))?);
                }
                Ok(self.strings[id.index()].unwrap_or_default())
            }
            Item::Vec4(parts) => vector(VectorKind::Vec4, parts),
            Item::Quat(parts) => vector(VectorKind::Quat, parts),
            plain => RawValue::of_plain(plain).ok_or_else(|| damaged("Lua has no entities of its own")),
        }
    }

    fn make_object(&mut self, node: Node<'a>, depth: usize) -> Result<RawValue> {
        match &*node.kind_name() {
            kind::TABLE => self.make_table(node),
            kind::BUILT_IN => self.find_built_in(node),
            kind::FUNCTION => self.make_function(node),
            kind::THREAD => self.make_thread(node),
            kind::KEYS => self.make_remaining_keys(node),
            kind::WRAP => self.make_wrap(node),
            kind::MATCHES => self.make_matches(node),
            kind::HOST => self.find_host_function(node),
            kind::STRUCT => self.make_struct(node, depth),
            kind::COMPONENT => self.make_component(node),
            kind::QUERY => self.make_query(node),
            _ => self.make_runtime_value(node),
        }
    }

    fn fill_later(&mut self, node: Node, object: RawValue) -> Result<RawValue> {
        self.unfilled.push((node.id, object));
        Ok(object)
    }

    fn fill_all(&mut self) -> Result<()> {
        while let Some((id, object)) = self.unfilled.pop() {
            let node = self.reader.node(id);
            match &*node.kind_name() {
                kind::TABLE => self.fill_table(node, object),
                kind::BUILT_IN => self.read_changes(node, object),
                kind::CELL => self.fill_cell(node, object),
                kind::THREAD => self.read_thread(node, object),
                kind::KEYS => self.fill_remaining_keys(node, object),
                kind::STRUCT => self.read_struct_default(node, object),
                other => unreachable!("a {other} is made whole"),
            }?;
            self.check_memory()?;
        }
        self.build_threads()
    }

    /// Warns of something that the saved world has and that cannot come back.
    fn nil_since(&mut self, cause: impl std::fmt::Display) -> Result<RawValue> {
        self.warnings.insert(format!("a value in the saved world is nil now, since {cause}"));
        Ok(RawValue::NIL)
    }
}
