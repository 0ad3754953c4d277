//! The shared state, and which of this process's files each saved one is.

use super::Loader;
use crate::lua::ffi::worlds::RawValue;
use crate::lua::scripts::files::FileId;
use crate::lua::scripts::initializers::patches::{
    InitializerHashes, names_set_to_literals, push_patched_initializers,
};
use crate::lua::state::Lua;
use crate::lua::state::registry::entry_key;
use crate::lua::worlds::code::Origin;
use crate::lua::worlds::kind;
use crate::runtime::graph::{Entry, Item, Node, NodeId, damaged};
use crate::runtime::{Result, TaskId, WorldReader};
use foldhash::HashMap;
use std::collections::{BTreeMap, BTreeSet};

/// What the Rust side is to remember of a file.
pub(super) struct SavedFile {
    pub module_name: Option<String>,
    pub required_as: Vec<String>,
    pub tasks: Vec<TaskId>,
    is_patched: bool,
}

pub(super) struct LoadedFiles {
    pub by_name: HashMap<String, FileId>,
    pub saved: BTreeMap<FileId, SavedFile>,
    by_node: HashMap<NodeId, FileId>,
    /// The modules that are to be as if they had never been required.
    pub dropped: BTreeSet<FileId>,
    pub random: Option<[u64; 4]>,
}

impl LoadedFiles {
    pub fn new(lua: &Lua) -> Self {
        Self {
            by_name: lua.names_in_worlds().into_iter().zip(0..).collect(),
            saved: BTreeMap::new(),
            by_node: HashMap::default(),
            dropped: BTreeSet::new(),
            random: None,
        }
    }
}

pub(super) fn key_of_file(id: FileId) -> RawValue {
    RawValue::integer(entry_key(id))
}

fn files_in<'a>(state: Node<'a>, reader: &WorldReader<'a>) -> Result<Vec<Node<'a>>> {
    let graph = reader.graph();
    state.node("$files")?.entries.iter().map(|(_, file)| graph.node_of_kind(*file, kind::FILE)).collect()
}

/// The entries of the node in a field. A field that is missing has none.
fn names_in<'a>(node: Node<'a>, field: &str) -> Result<&'a [Entry]> {
    Ok(node.optional(field, Node::node)?.map_or(&[], |names| names.entries))
}

fn integers(items: &[Item]) -> Result<Vec<u64>> {
    let integer = |item: &Item| if let Item::Int(integer) = item { Some(*integer as u64) } else { None };
    items.iter().map(integer).collect::<Option<_>>().ok_or_else(|| damaged("a number is missing"))
}

impl Lua {
    /// Runs those that this process has yet to require. A patch may have taken some away.
    pub(super) fn require_saved_modules<'a>(&self, state: Node<'a>, reader: &WorldReader<'a>) -> Result<()> {
        let mut known = LoadedFiles::new(self).by_name;
        for file in files_in(state, reader)? {
            let name = file.str("$name")?;
            if known.get(name).is_some_and(|id| self.files.borrow()[*id].is_loaded()) {
                continue;
            }
            let module_name = file.optional("$module", Node::str)?.unwrap_or(name);
            if self.run_saved_module(name, module_name)? {
                known = LoadedFiles::new(self).by_name;
            }
        }
        Ok(())
    }
}

impl<'a> Loader<'a> {
    pub(super) fn read_shared_state(&mut self, state: Node<'a>) -> Result<()> {
        let words = integers(state.list("$random")?)?;
        self.files.random = Some(words.try_into().map_err(|_| state.bad_field("$random"))?);

        let files = files_in(state, self.reader)?;
        for file in &files {
            self.identify_file(*file)?;
        }
        for file in &files {
            self.read_file(*file)?;
        }
        self.sort_out_other_files()?;

        for (_, item) in state.entries {
            if self.reader.node_of_kind(*item, kind::BUILT_IN).is_ok() {
                self.value(*item)?;
            }
        }
        Ok(())
    }

    fn has_record(&self, id: FileId) -> Result<bool> {
        let record = self.heap.get(self.heap.prelude_field("records")?, key_of_file(id));
        Ok(record.is_table() && self.heap.lua.files.borrow()[id].is_loaded())
    }

    fn identify_file(&mut self, file: Node) -> Result<()> {
        let name = file.str("$name")?;
        let id = match self.files.by_name.get(name) {
            Some(id) if self.has_record(*id)? => *id,
            _ => {
                self.warnings
                    .insert(format!("the saved world has the Lua file '{name}', which is not loaded"));
                return Ok(());
            }
        };

        let index = self.heap.lua.code_versions.borrow_mut().index(&self.heap, &Origin::File(id))?;
        let origins = names_in(file, "$origins")?;
        let names = origins.iter().map(|(name, _)| self.reader.str_at(*name).map(str::to_owned));
        let saved = SavedFile {
            module_name: file.optional("$module", Node::str)?.map(str::to_owned),
            required_as: names.collect::<Result<_>>()?,
            tasks: integers(file.list("$tasks")?)?,
            is_patched: file.int::<i64>("$fingerprint")? as u64 != index.fingerprint(),
        };
        if self.files.saved.insert(id, saved).is_some() {
            return Err(damaged("it has a Lua file twice"));
        }
        self.files.by_node.insert(file.id, id);
        Ok(())
    }

    fn read_file(&mut self, file: Node<'a>) -> Result<()> {
        let Some(&id) = self.files.by_node.get(&file.id) else { return Ok(()) };
        let origins = self.heap.empty_table()?;
        for (name, value) in names_in(file, "$origins")? {
            let (name, value) = (self.value(*name)?, self.value(*value)?);
            self.heap.put(
                origins,
                name,
                self.heap.record(&[("file", key_of_file(id)), ("value", value)])?,
            )?;
        }

        let is_patched = self.files.saved[&id].is_patched;
        let initializers = if is_patched { self.patched_initializers(file, id)? } else { RawValue::NIL };
        if is_patched {
            self.tell_literals(id)?;
        }
        let fields = [
            ("value", self.value(file.get("$value"))?),
            ("slots", self.value_of_kind(file.get("$slots"), kind::TABLE)?),
            ("origins", origins),
            ("is_self_storing", RawValue::flag(file.flag("$selfStoring"))),
            ("has_had_instances", RawValue::flag(file.flag("$attached"))),
            ("initializers", initializers),
        ];
        self.tell_prelude("files", key_of_file(id), self.heap.record(&fields)?)
    }

    fn patched_initializers(&self, file: Node, id: FileId) -> Result<RawValue> {
        let mut hashes = InitializerHashes::new();
        for (name, hash) in names_in(file, "$computed")? {
            hashes.insert(self.reader.str_at(*name)?.to_owned(), integers(&[*hash])?[0]);
        }
        let files = self.heap.lua.files.borrow();
        let patched = self.files.saved.iter().filter(|(_, file)| file.is_patched);
        let patched: Vec<_> = patched.map(|(id, _)| files[*id].source.name.clone()).collect();
        let source = files[id].source.clone();
        drop(files);
        self.heap.make(|stack| push_patched_initializers(stack, source.text(), &hashes, &patched))
    }

    fn tell_literals(&self, id: FileId) -> Result<()> {
        let source = self.heap.lua.files.borrow()[id].source.clone();
        let names = self.heap.empty_table()?;
        for name in names_set_to_literals(source.text()) {
            self.heap.put(names, self.heap.string(name)?, RawValue::TRUE)?;
        }
        self.tell_prelude("literals", key_of_file(id), names)
    }

    /// A file that the saved world lacks stays if the engine has loaded it, or if new code has required it.
    fn sort_out_other_files(&mut self) -> Result<()> {
        let files = self.heap.lua.files.borrow();
        let mut others = BTreeSet::new();
        for id in files.ids().filter(|id| !self.files.saved.contains_key(id)) {
            if self.has_record(id)? {
                others.insert(id);
            }
        }

        let patched = self.files.saved.iter().filter(|(_, file)| file.is_patched).map(|(id, _)| *id);
        let mut staying: Vec<_> = others.iter().copied().filter(|id| !files[*id].is_only_required).collect();
        let mut dropped = others.clone();
        staying.extend(patched);
        while let Some(id) = staying.pop() {
            dropped.remove(&id);
            staying.extend(files.required_by(id).filter(|module| dropped.contains(module)));
        }

        for id in others {
            let part = if dropped.contains(&id) { "dropped" } else { "added" };
            self.tell_prelude(part, key_of_file(id), RawValue::TRUE)?;
            if !dropped.contains(&id) {
                self.tell_literals(id)?;
            }
        }
        self.files.dropped = dropped;
        Ok(())
    }

    /// The key of the file whose top-level code has made something, if that is loaded.
    pub(super) fn owner_of(&self, node: Node) -> Option<RawValue> {
        let Item::Node(file) = node.get("$file") else { return None };
        self.files.by_node.get(&file).map(|id| key_of_file(*id))
    }
}
