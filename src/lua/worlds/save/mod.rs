//! The walk that writes a world. It gives each object its node when it first meets it, and fills that in later.

mod files;
mod functions;
mod tables;
mod threads;
mod userdata;

use super::heap::Heap;
use super::{NOTES, built_in_index, kind};
use crate::lua::ffi::worlds::{Address, RawCell, RawValue};
use crate::lua::state::Lua;
use crate::lua::state::registry::{RegistryTable, entry_key};
use crate::runtime::graph::{Entry, Item, NodeId};
use crate::runtime::{LiveState, Result, WorldWriter, WrittenState};
use foldhash::HashMap;
use std::collections::VecDeque;

/// What a node is to be filled with.
#[derive(Clone, Copy)]
enum Unwritten {
    Table(RawValue),
    BuiltIn(RawValue),
    Function(RawValue),
    Cell(RawCell),
    Thread(RawValue),
}

/// The prelude's tables that say more about objects.
struct SideTables {
    built_in_names: RawValue,
    baselines: RawValue,
    baseline_metatables: RawValue,
    owners: RawValue,
    notes: [RawValue; NOTES.len()],
    structs_as_left: RawValue,
    foreign_functions: RawValue,
}

struct Saver<'a> {
    heap: &'a Heap<'a>,
    writer: &'a mut WorldWriter,
    side: SideTables,
    /// Whether tables have an order of their own.
    is_ordered: bool,
    /// The item of each object and string that has been met.
    seen: HashMap<Address, Item>,
    pending: VecDeque<(Unwritten, NodeId)>,
    tables: tables::LaterTables,
    files: files::SavedFiles,
    functions: functions::KnownCode,
    layouts: threads::KnownLayouts,
    /// They are kept only for their memory.
    raw_entries: Vec<[RawValue; 2]>,
    entries: Vec<Entry>,
}

impl Lua {
    pub(crate) fn write_world(&self, live: &LiveState, writer: &mut WorldWriter) -> Result<WrittenState> {
        self.finish_declarations();
        self.protected_without_limits(|_| {
            // SAFETY: no script is running, and only items leave this call.
            let heap = unsafe { Heap::pause(self) };
            let written = self.without_fuel(|| Saver::new(&heap, writer)?.write_roots(live));
            self.code_versions.borrow_mut().forget_unused();
            written
        })
    }
}

impl<'a> Saver<'a> {
    fn new(heap: &'a Heap<'a>, writer: &'a mut WorldWriter) -> Result<Self> {
        let mut notes = [RawValue::NIL; NOTES.len()];
        for (table, (_, name)) in notes.iter_mut().zip(NOTES) {
            *table = heap.prelude_field(name)?;
        }
        let side = SideTables {
            built_in_names: heap.field(built_in_index(heap)?, "names")?,
            baselines: heap.prelude_field("baselines")?,
            baseline_metatables: heap.prelude_field("baseline_metatables")?,
            owners: heap.registry_table(RegistryTable::Owners),
            notes,
            structs_as_left: heap.prelude_field("structs_as_left")?,
            foreign_functions: heap.registry_table(RegistryTable::ForeignFunctions),
        };
        Ok(Self {
            heap,
            files: files::SavedFiles::find(heap, writer)?,
            writer,
            side,
            is_ordered: heap.lua.native.is_deterministic,
            seen: HashMap::default(),
            pending: VecDeque::new(),
            tables: Default::default(),
            functions: Default::default(),
            layouts: Default::default(),
            raw_entries: Vec::new(),
            entries: Vec::new(),
        })
    }

    fn write_roots(&mut self, live: &LiveState) -> Result<WrittenState> {
        let shared = self.write_shared_state()?;
        let slots = live.instances.iter().map(|slot| *slot as usize);
        let instances = self.roots(RegistryTable::Instances, slots)?;
        let tasks = self.roots(RegistryTable::Tasks, live.tasks.iter().map(|token| *token as usize))?;
        self.write_pending()?;

        // These come last, since their order depends on the collectors, and must not change any other.
        let functions =
            self.roots(RegistryTable::Functions, live.functions.iter().map(|token| *token as usize))?;
        self.write_pending()?;
        self.write_weak_tables()?;
        Ok(WrittenState { shared, instances, tasks, functions })
    }

    fn roots(&mut self, table: RegistryTable, ids: impl Iterator<Item = usize>) -> Result<Vec<Item>> {
        let (heap, table) = (self.heap, self.heap.registry_table(table));
        ids.map(|id| self.item(heap.get(table, RawValue::integer(entry_key(id))))).collect()
    }

    fn write_pending(&mut self) -> Result<()> {
        loop {
            while let Some((unwritten, node)) = self.pending.pop_front() {
                match unwritten {
                    Unwritten::Table(table) => self.write_table(table, node),
                    Unwritten::BuiltIn(table) => self.write_built_in(table, node),
                    Unwritten::Function(closure) => self.write_function(closure, node),
                    Unwritten::Cell(cell) => self.write_cell(cell, node),
                    Unwritten::Thread(thread) => self.write_thread(thread, node),
                }?;
            }
            if !self.write_postponed_table()? {
                return Ok(());
            }
        }
    }

    #[inline]
    fn item(&mut self, value: RawValue) -> Result<Item> {
        if let Some(plain) = value.as_plain() {
            return Ok(plain);
        }
        if let Some(known) = self.seen.get(&value.address()) {
            return Ok(*known);
        }
        let item = self.meet(value)?;
        self.seen.insert(value.address(), item);
        Ok(item)
    }

    fn items(&mut self, values: impl IntoIterator<Item = RawValue>) -> Result<Vec<Item>> {
        values.into_iter().map(|value| self.item(value)).collect()
    }

    /// It is nil if there are no values.
    fn list(&mut self, values: impl IntoIterator<Item = RawValue>) -> Result<Item> {
        let items = self.items(values)?;
        Ok(self.list_of(&items))
    }

    fn list_of(&mut self, items: &[Item]) -> Item {
        if items.is_empty() { Item::Nil } else { self.writer.list(kind::LIST, items) }
    }

    fn meet(&mut self, value: RawValue) -> Result<Item> {
        if let Some(bytes) = self.heap.bytes(value) {
            return Ok(self.writer.text(bytes));
        }
        if !value.is_object() {
            return Ok(self.writer.lost("the place of a loop"));
        }

        let name = self.heap.get(self.side.built_in_names, value);
        Ok(match (name.is_nil(), value.is_table()) {
            (true, true) => self.later(Unwritten::Table(value)),
            (false, true) => self.later(Unwritten::BuiltIn(value)),
            _ if value.is_userdata() => self.userdata(value, name)?,
            (false, false) => self.named_built_in(name)?,
            _ if value.is_thread() => self.later(Unwritten::Thread(value)),
            _ if value.is_lua_function() => self.lua_function(value)?,
            _ => self.c_function(value)?,
        })
    }

    fn named_built_in(&mut self, name: RawValue) -> Result<Item> {
        let name = self.item(name)?;
        Ok(self.writer.record(kind::BUILT_IN, &[("$name", name)]))
    }

    fn later(&mut self, unwritten: Unwritten) -> Item {
        let node = self.writer.reserve();
        self.pending.push_back((unwritten, node));
        Item::Node(node)
    }

    /// Adds an entry of bookkeeping to the node that is being put together, unless its value is nil.
    fn add_field(&mut self, name: &str, value: Item) {
        if value != Item::Nil {
            self.entries.push((self.writer.text(name), value));
        }
    }

    /// Gives a node the entries that have been added.
    fn fill(&mut self, node: NodeId, kind: &str, items: &[Item]) {
        let kind = self.writer.intern(kind);
        self.writer.fill(node, kind, items, &self.entries);
        self.entries.clear();
    }
}
