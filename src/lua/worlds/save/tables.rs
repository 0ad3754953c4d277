//! Tables.
//!
//! In a runtime that is not deterministic, a table's order depends on addresses, so its entries are sorted. A weak
//! table is written as it would be after a whole collection.

use super::Saver;
use crate::lua::ffi::worlds::{RawValue, TableFacts};
use crate::lua::worlds::{NOTES, kind};
use crate::runtime::Result;
use crate::runtime::graph::{Item, NodeId};
use std::collections::VecDeque;

/// Those whose entries can be listed only once more of the world has been met.
#[derive(Default)]
pub(super) struct LaterTables {
    /// They have objects as keys, which are sorted by when they were met.
    postponed: VecDeque<(RawValue, NodeId)>,
    weak: Vec<(RawValue, NodeId)>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank<'a> {
    /// It counts from 1, and what is less comes last.
    Integer(u64),
    Text(&'a [u8]),
    Plain(u32, u64, u32),
    BuiltIn(&'a [u8]),
    Met(NodeId),
    Unmet,
}

fn is_weak(facts: &TableFacts) -> bool {
    facts.has_weak_keys || facts.has_weak_values
}

fn count_first_items(entries: &[[RawValue; 2]]) -> u64 {
    entries.iter().zip(1..).take_while(|([key, _], index)| *key == RawValue::integer(*index)).count() as u64
}

impl<'a> Saver<'a> {
    fn rank(&self, value: RawValue) -> Rank<'a> {
        if let Some(integer) = value.as_integer() {
            return Rank::Integer((integer as u64).wrapping_sub(1));
        }
        if let Some(bytes) = self.heap.bytes(value) {
            return Rank::Text(bytes);
        }
        if !value.is_object() {
            return Rank::Plain(value.tag, value.bits, value.z);
        }
        match (
            self.heap.bytes(self.heap.get(self.side.built_in_names, value)),
            self.seen.get(&value.address()),
        ) {
            (Some(name), _) => Rank::BuiltIn(name),
            (None, Some(Item::Node(node))) => Rank::Met(*node),
            _ => Rank::Unmet,
        }
    }

    fn sort(&self, entries: &mut [[RawValue; 2]]) {
        entries.sort_by(|[a, a_value], [b, b_value]| {
            self.rank(*a).cmp(&self.rank(*b)).then_with(|| self.rank(*a_value).cmp(&self.rank(*b_value)))
        });
    }

    /// Runs `work` on a table's entries, in the order of `next`.
    fn with_entries<R>(
        &mut self,
        table: RawValue,
        work: impl FnOnce(&mut Self, &mut Vec<[RawValue; 2]>) -> Result<R>,
    ) -> Result<R> {
        let mut entries = std::mem::take(&mut self.raw_entries);
        self.heap.read_entries(table, RawValue::NIL, &mut entries)?;
        let result = work(self, &mut entries);
        self.raw_entries = entries;
        result
    }

    pub(super) fn write_table(&mut self, table: RawValue, node: NodeId) -> Result<()> {
        let facts = self.heap.table_facts(table);
        if is_weak(&facts) {
            self.tables.weak.push((table, node));
            return self.meet_strong_parts(table, &facts);
        }
        self.with_entries(table, |saver, entries| {
            if !saver.is_ordered && entries.iter().any(|[key, _]| key.is_object()) {
                saver.tables.postponed.push_back((table, node));
                return Ok(());
            }
            saver.write_entries(table, &facts, entries, node)
        })
    }

    /// Returns whether there was one.
    pub(super) fn write_postponed_table(&mut self) -> Result<bool> {
        let Some((table, node)) = self.tables.postponed.pop_front() else { return Ok(false) };
        let facts = self.heap.table_facts(table);
        self.with_entries(table, |saver, entries| saver.write_entries(table, &facts, entries, node))?;
        Ok(true)
    }

    fn write_entries(
        &mut self,
        table: RawValue,
        facts: &TableFacts,
        entries: &mut [[RawValue; 2]],
        node: NodeId,
    ) -> Result<()> {
        let metatable = self.item(facts.metatable)?;
        self.add_field("$metatable", metatable);
        self.add_field("$finalized", Item::flag(facts.will_be_finalized));
        if !self.is_ordered {
            self.sort(entries);
        }
        if !is_weak(facts) && facts.shape != count_first_items(entries) {
            self.add_field("$shape", Item::Int(facts.shape as i64));
        }
        self.add_notes(table)?;
        self.add_entries(entries)?;
        self.fill(node, kind::TABLE, &[]);
        Ok(())
    }

    fn add_entries(&mut self, entries: &[[RawValue; 2]]) -> Result<()> {
        for &[key, value] in entries {
            let key = match self.heap.bytes(key) {
                Some(text @ [b'$', ..]) => self.writer.text([b"$", text].concat()),
                _ => self.item(key)?,
            };
            let value = self.item(value)?;
            self.entries.push((key, value));
        }
        Ok(())
    }

    fn add_notes(&mut self, table: RawValue) -> Result<()> {
        let defaults = self.owner_of(table).map(|owner| (owner.node, self.heap.get(owner.tables, table)));
        if let Some((file, defaults)) = defaults.filter(|(_, defaults)| defaults.is_table()) {
            let defaults =
                if self.is_copy_of(table, defaults)? { Item::Bool(true) } else { self.item(defaults)? };
            self.add_field("$file", Item::Node(file));
            self.add_field("$defaults", defaults);
        }
        for (notes, (name, _)) in self.side.notes.into_iter().zip(NOTES) {
            let note = self.item(self.heap.get(notes, table))?;
            self.add_field(name, note);
        }
        Ok(())
    }

    /// Long strings with the same bytes may be two objects, and are one after a load.
    pub(super) fn are_same(&self, a: RawValue, b: RawValue) -> bool {
        a == b || (a.is_string() && self.heap.bytes(a) == self.heap.bytes(b))
    }

    fn is_copy_of(&self, table: RawValue, other: RawValue) -> Result<bool> {
        let heap = self.heap;
        let (facts, entries, other_entries) =
            (heap.table_facts(table), heap.entries(table)?, heap.entries(other)?);
        if is_weak(&facts) || entries.len() != other_entries.len() {
            return Ok(false);
        }
        if !self.is_ordered {
            return Ok(entries.iter().all(|[key, value]| self.are_same(*value, heap.get(other, *key))));
        }
        let mut pairs = entries.as_flattened().iter().zip(other_entries.as_flattened());
        Ok(facts.shape == heap.table_facts(other).shape && pairs.all(|(a, b)| self.are_same(*a, *b)))
    }
}

/// Weak tables.
impl Saver<'_> {
    fn meet_strong_parts(&mut self, table: RawValue, facts: &TableFacts) -> Result<()> {
        self.item(facts.metatable)?;
        self.add_notes(table)?;
        self.entries.clear();
        Ok(())
    }

    fn has_been_met(&self, value: RawValue) -> bool {
        let is_collected = value.is_object() && !value.is_light_function();
        !is_collected
            || self.seen.contains_key(&value.address())
            || !self.heap.get(self.side.built_in_names, value).is_nil()
    }

    fn surviving_entries(&self, table: RawValue) -> Result<Vec<[RawValue; 2]>> {
        let facts = self.heap.table_facts(table);
        let mut entries = self.heap.entries(table)?;
        entries.retain(|[key, value]| {
            (!facts.has_weak_keys || self.has_been_met(*key))
                && (!facts.has_weak_values || self.has_been_met(*value))
        });
        if self.is_ordered {
            // Which integers are in the array part depends on the collector.
            entries.sort_by_key(|[key, _]| key.as_integer().filter(|index| *index > 0).unwrap_or(i64::MAX));
        } else {
            self.sort(&mut entries);
        }
        Ok(entries)
    }

    /// All that is strongly held has been met. An entry that survives may keep another alive in turn.
    pub(super) fn write_weak_tables(&mut self) -> Result<()> {
        let mut met_count = 0;
        while met_count != self.seen.len() {
            met_count = self.seen.len();
            let mut next = 0;
            while let Some(&(table, _)) = self.tables.weak.get(next) {
                self.items(self.surviving_entries(table)?.into_flattened())?;
                self.write_pending()?;
                next += 1;
            }
        }

        for (table, node) in std::mem::take(&mut self.tables.weak) {
            let mut entries = self.surviving_entries(table)?;
            self.write_entries(table, &self.heap.table_facts(table), &mut entries, node)?;
        }
        Ok(())
    }
}

/// Built-in tables, which are saved as what scripts have changed. So the engine can gain functions, and change its
/// constants and its options.
impl Saver<'_> {
    fn changed_entries(&mut self, table: RawValue) -> Result<Vec<[RawValue; 2]>> {
        let heap = self.heap;
        let baseline = heap.get(self.side.baselines, table);
        let mut changed = self.with_entries(table, |saver, entries| {
            let has_changed = |[key, value]: &[_; 2]| !saver.are_same(*value, heap.get(baseline, *key));
            Ok(Vec::from_iter(entries.iter().copied().filter(has_changed)))
        })?;
        if !self.is_ordered {
            self.sort(&mut changed);
        }

        let mut removed = self.with_entries(baseline, |_, entries| {
            let keys = entries.iter().map(|[key, _]| *key).filter(|key| heap.get(table, *key).is_nil());
            Ok(Vec::from_iter(keys.map(|key| [key, RawValue::NIL])))
        })?;
        self.sort(&mut removed);
        removed.append(&mut changed);
        Ok(removed)
    }

    /// It is false if a script has taken it away.
    fn changed_metatable(&self, table: RawValue) -> RawValue {
        match self.heap.table_facts(table).metatable {
            same if same == self.heap.get(self.side.baseline_metatables, table) => RawValue::NIL,
            RawValue::NIL => RawValue::FALSE,
            other => other,
        }
    }

    pub(super) fn has_changed(&mut self, table: RawValue) -> Result<bool> {
        Ok(!self.changed_metatable(table).is_nil() || !self.changed_entries(table)?.is_empty())
    }

    pub(super) fn write_built_in(&mut self, table: RawValue, node: NodeId) -> Result<()> {
        let name = self.item(self.heap.get(self.side.built_in_names, table))?;
        let metatable = self.item(self.changed_metatable(table))?;
        self.add_field("$name", name);
        self.add_field("$metatable", metatable);
        self.add_notes(table)?;
        let entries = self.changed_entries(table)?;
        self.add_entries(&entries)?;
        self.fill(node, kind::BUILT_IN, &[]);
        Ok(())
    }
}
