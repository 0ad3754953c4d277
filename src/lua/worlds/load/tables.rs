//! Tables.

use super::Loader;
use crate::lua::ffi::worlds::RawValue;
use crate::lua::worlds::{NOTES, kind};
use crate::runtime::Result;
use crate::runtime::graph::{Entry, Item, Node, damaged};
use foldhash::HashSet;

/// How many empty slots all the array parts together may have. A table that would pass that gets none.
const MOST_EMPTY_SLOTS: usize = 1 << 22;

#[derive(Default)]
pub(super) struct LoadedTables {
    /// Each table's. They wait, so that nothing is finalized if the world is refused.
    pub metatables: Vec<[RawValue; 2]>,
    empty_slots: usize,
    built_ins: HashSet<RawValue>,
}

impl<'a> Loader<'a> {
    /// The node with only its bookkeeping, and the entries that follow that.
    fn split(&self, mut node: Node<'a>) -> (Node<'a>, &'a [Entry]) {
        let is_bookkeeping = |(key, _): &&Entry| match key {
            Item::Text(id) => matches!(self.reader.bytes(*id), [b'$', next, ..] if *next != b'$'),
            _ => false,
        };
        let (bookkeeping, entries) =
            node.entries.split_at(node.entries.iter().take_while(is_bookkeeping).count());
        node.entries = bookkeeping;
        (node, entries)
    }

    fn key(&mut self, item: Item) -> Result<RawValue> {
        match item {
            Item::Text(id) if let [b'$', text @ ..] = self.reader.bytes(id) => self.heap.string(text),
            _ => self.value(item),
        }
    }

    pub(super) fn make_table(&mut self, node: Node<'a>) -> Result<RawValue> {
        let (fields, entries) = self.split(node);
        let item_count =
            entries.iter().zip(1..).take_while(|((key, _), index)| *key == Item::Int(*index)).count();
        let mut shape = fields.optional("$shape", Node::int::<usize>)?.unwrap_or(item_count);
        let empty_slots = self.tables.empty_slots.saturating_add(shape.saturating_sub(entries.len()));
        if empty_slots > MOST_EMPTY_SLOTS {
            shape = item_count;
        } else {
            self.tables.empty_slots = empty_slots;
        }

        let is_in_array =
            |(key, _): &&Entry| matches!(key, Item::Int(index) if (1..=shape as i64).contains(index));
        let other_count = entries.len() - entries.iter().filter(is_in_array).count();
        let table = self.heap.new_table(shape, other_count, fields.flag("$finalized"))?;
        self.fill_later(node, table)
    }

    pub(super) fn fill_table(&mut self, node: Node<'a>, table: RawValue) -> Result<()> {
        let (fields, entries) = self.split(node);
        let metatable = self.value(fields.get("$metatable"))?;
        if metatable.is_table() {
            self.tables.metatables.push([table, metatable]);
        }
        self.read_notes(fields, table)?;

        for (key, value) in entries {
            let (key, value) = (self.key(*key)?, self.value(*value)?);
            // What could not be saved is nil.
            if key.is_key() && !value.is_nil() {
                self.heap.put(table, key, value)?;
            }
        }
        Ok(())
    }

    fn read_notes(&mut self, fields: Node<'a>, table: RawValue) -> Result<()> {
        if let Some(file) = self.owner_of(fields) {
            let defaults = match fields.get("$defaults") {
                Item::Bool(true) => RawValue::TRUE,
                other => self.value_of_kind(other, kind::TABLE)?,
            };
            self.tell_prelude("owners", table, file)?;
            self.tell_prelude("defaults", table, defaults)?;
        }
        for (name, part) in NOTES {
            let note = self.value(fields.get(name))?;
            if !note.is_nil() {
                self.tell_prelude(part, table, note)?;
            }
        }
        Ok(())
    }

    pub(super) fn find_built_in(&mut self, node: Node<'a>) -> Result<RawValue> {
        let (fields, entries) = self.split(node);
        let name = fields.str("$name")?;
        let found = self.heap.field(self.built_ins, name)?;
        if found.is_nil() && !entries.is_empty() {
            // What scripts have put in a table of the engine's outlives that table.
            let table = self.heap.empty_table()?;
            return self.fill_later(node, table);
        }
        if found.is_nil() {
            return self.nil_since(format_args!("there is no {name}"));
        }
        if !found.is_table() {
            return Ok(found);
        }
        if !self.tables.built_ins.insert(found) {
            return Err(damaged(format!("it has {name} twice")));
        }
        self.fill_later(node, found)
    }

    /// The changes to a built-in table are made when the world is put in.
    pub(super) fn read_changes(&mut self, node: Node<'a>, table: RawValue) -> Result<()> {
        if !self.tables.built_ins.contains(&table) {
            return self.fill_table(node, table);
        }
        let (fields, entries) = self.split(node);
        self.read_notes(fields, table)?;

        let (mut keys, values) = (Vec::new(), self.heap.empty_table()?);
        for (key, value) in entries {
            let (key, value) = (self.key(*key)?, self.value(*value)?);
            if key.is_key() {
                keys.push(key);
                self.heap.put(values, key, value)?;
            }
        }
        let metatable = self.value(fields.get("$metatable"))?;
        let changes = [("keys", self.heap.list(&keys)?), ("values", values), ("metatable", metatable)];
        self.tell_prelude("built_ins", table, self.heap.record(&changes)?)
    }
}
