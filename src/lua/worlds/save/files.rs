//! The shared state: files, the random numbers, and what scripts have done to the built-in tables.

use super::Saver;
use crate::lua::ffi::worlds::{Address, RawValue};
use crate::lua::scripts::files::FileId;
use crate::lua::state::registry::entry_key;
use crate::lua::worlds::code::Origin;
use crate::lua::worlds::heap::Heap;
use crate::lua::worlds::{built_in_index, kind};
use crate::runtime::graph::{Entry, Item, NodeId};
use crate::runtime::{Result, WorldWriter};
use foldhash::HashMap;

/// A file, and the parts of its record that list what its top-level code has made. See `records.lua`.
#[derive(Clone, Copy)]
pub(super) struct Owner {
    pub node: NodeId,
    pub tables: RawValue,
    pub functions: RawValue,
    pub cells: RawValue,
}

pub(super) struct SavedFiles {
    /// By id.
    pub names: Vec<String>,
    /// Those that have run to their end, by name.
    listed: Vec<(FileId, RawValue)>,
    /// By the address of a record.
    owners: HashMap<Address, Owner>,
}

impl SavedFiles {
    pub fn find(heap: &Heap, writer: &mut WorldWriter) -> Result<Self> {
        let names = heap.lua.names_in_worlds();
        let records = heap.prelude_field("records")?;
        let files = heap.lua.files.borrow();
        let with_record = |id| (id, heap.get(records, RawValue::integer(entry_key(id))));
        let mut listed: Vec<_> = files.ids().filter(|id| files[*id].is_loaded()).map(with_record).collect();
        listed.retain(|(_, record)| record.is_table());
        listed.sort_by_key(|(id, _)| &names[*id]);

        let mut owners = HashMap::default();
        for &(_, record) in &listed {
            let owner = Owner {
                node: writer.reserve(),
                tables: heap.field(record, "tables")?,
                functions: heap.field(record, "functions")?,
                cells: heap.field(record, "cells")?,
            };
            owners.insert(record.address(), owner);
        }
        Ok(Self { names, listed, owners })
    }
}

impl Saver<'_> {
    /// The file whose top-level code has made a table, a function or a cell.
    #[inline]
    pub(super) fn owner_of(&self, made: RawValue) -> Option<Owner> {
        let record = self.heap.get(self.side.owners, made);
        self.files.owners.get(&record.address()).copied()
    }

    pub(super) fn write_shared_state(&mut self) -> Result<Item> {
        let heap = self.heap;
        let mut files = Vec::new();
        for (id, record) in self.files.listed.clone() {
            files.push((self.writer.text(&self.files.names[id]), self.write_file(id, record)?));
        }
        let files = self.writer.add(kind::NAMES, &[], &files);
        let random = self.list_of(&heap.random_state()?.map(|word| Item::Int(word as i64)));

        let mut entries = vec![(self.writer.text("$random"), random), (self.writer.text("$files"), files)];
        for [_, table] in heap.entries(heap.field(built_in_index(heap)?, "tables")?)? {
            if self.has_changed(table)? {
                entries.push((self.item(heap.get(self.side.built_in_names, table))?, self.item(table)?));
            }
        }
        Ok(self.writer.add(kind::STATE, &[], &entries))
    }

    fn write_file(&mut self, id: FileId, record: RawValue) -> Result<Item> {
        let (heap, lua) = (self.heap, self.heap.lua);
        let key = RawValue::integer(entry_key(id));
        let fingerprint = lua.code_versions.borrow_mut().index(heap, &Origin::File(id))?.fingerprint();
        let (module, tasks) = {
            let file = &lua.files.borrow()[id];
            let module = file.arguments.as_ref().map_or(Item::Nil, |given| self.writer.text(&given.name));
            (module, Vec::from_iter(file.tasks.iter().map(|task| Item::Int(*task as i64))))
        };
        let is_self_storing = heap.get(heap.prelude_field("self_storing")?, key);

        let fields = [
            ("$name", self.writer.text(&self.files.names[id])),
            ("$fingerprint", Item::Int(fingerprint as i64)),
            ("$computed", self.computed_initializers(id)),
            ("$module", module),
            ("$value", self.item(heap.field(record, "value")?)?),
            ("$slots", self.item(heap.field(record, "slots")?)?),
            ("$origins", self.origins_of(key)?),
            ("$selfStoring", Item::flag(!is_self_storing.is_nil())),
            ("$attached", Item::flag(heap.call_prelude("has_had_instances", &[key])? == RawValue::TRUE)),
            ("$tasks", self.list_of(&tasks)),
        ];
        let node = self.files.owners[&record.address()].node;
        self.writer.fill_record(node, kind::FILE, &[], &fields);
        Ok(Item::Node(node))
    }

    fn computed_initializers(&mut self, file: FileId) -> Item {
        let hashes = self.heap.lua.code_versions.borrow_mut().initializers(self.heap.lua, file);
        let entry = |(name, hash): (&String, &u64)| (self.writer.text(name), Item::Int(*hash as i64));
        let entries: Vec<_> = hashes.iter().map(entry).collect();
        self.names(&entries)
    }

    /// It is nil if there are none.
    fn names(&mut self, entries: &[Entry]) -> Item {
        if entries.is_empty() { Item::Nil } else { self.writer.add(kind::NAMES, &[], entries) }
    }

    /// What `package.loaded` has been given from a file, by name. See `modules.lua`.
    fn origins_of(&mut self, file: RawValue) -> Result<Item> {
        let heap = self.heap;
        let names = heap.get(heap.prelude_field("module_names")?, file);
        let mut names = if names.is_table() { heap.entries(names)? } else { Vec::new() };
        names.sort_by_key(|[name, _]| heap.bytes(*name));

        let mut entries = Vec::new();
        for [name, _] in names {
            let origin = heap.get(heap.prelude_field("module_origins")?, name);
            if origin.is_table() && heap.field(origin, "file")? == file {
                entries.push((self.item(name)?, self.item(heap.field(origin, "value")?)?));
            }
        }
        Ok(self.names(&entries))
    }
}
