//! Functions, their code, and the variables that they capture.

use super::{Saver, Unwritten};
use crate::lua::ffi::worlds::{Address, NativeKind, RawCell, RawValue};
use crate::lua::state::PRELUDE_CHUNK;
use crate::lua::worlds::code::{Fingerprints, LIBRARIES, Origin};
use crate::lua::worlds::heap::Code;
use crate::lua::worlds::kind;
use crate::runtime::graph::{Item, NodeId};
use crate::runtime::{Callable, Result, Value};
use foldhash::HashMap;

#[derive(Default)]
pub(super) struct KnownCode {
    /// `None` for code that has no name.
    items: HashMap<Code, Option<Item>>,
    /// The same code may have been compiled more than once.
    by_name: HashMap<CodeName, Item>,
    fingerprints: Fingerprints,
    /// By the place of their values.
    cells: HashMap<Address, Item>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct CodeName {
    origin: Origin,
    name: String,
    fingerprint: u64,
}

impl Saver<'_> {
    pub(super) fn lua_function(&mut self, closure: RawValue) -> Result<Item> {
        let code = self.heap.code_of(closure);
        if self.code_item(code)?.is_some() {
            return Ok(self.later(Unwritten::Function(closure)));
        }

        let source = self.heap.source_of(code);
        if source == PRELUDE_CHUNK.to_bytes() {
            return Ok(self.writer.lost("code that runs a file's top level"));
        }
        let chunk = String::from_utf8_lossy(source);
        let chunk = chunk.trim_start_matches(['@', '=']).rsplit(['/', '\\']).next().unwrap_or_default();
        Ok(self.writer.lost(&format!("a function from '{chunk}', whose source is not at hand")))
    }

    fn code_item(&mut self, code: Code) -> Result<Option<Item>> {
        if let Some(known) = self.functions.items.get(&code) {
            return Ok(*known);
        }
        let item = self.name_code(code)?.map(|name| self.write_code(name));
        self.functions.items.insert(code, item);
        Ok(item)
    }

    fn possible_origins(&self, code: Code) -> Vec<Origin> {
        let source = self.heap.source_of(code);
        if source == PRELUDE_CHUNK.to_bytes() {
            return (0..LIBRARIES.len()).map(Origin::Library).collect();
        }
        let Ok(source) = str::from_utf8(source) else { return Vec::new() };
        match source.strip_prefix('@') {
            Some(path) => Vec::from_iter(self.heap.lua.files.borrow().at_path(path).map(Origin::File)),
            None if source.starts_with('=') => Vec::new(),
            None => vec![Origin::Text(source.into())],
        }
    }

    fn name_code(&mut self, code: Code) -> Result<Option<CodeName>> {
        let heap = self.heap;
        let versions = &mut *heap.lua.code_versions.borrow_mut();
        for origin in self.possible_origins(code) {
            let found = versions.name_of(heap, &origin, code, &mut self.functions.fingerprints)?;
            if let Some((name, fingerprint)) = found {
                return Ok(Some(CodeName { origin, name, fingerprint }));
            }
        }
        Ok(None)
    }

    fn write_code(&mut self, code: CodeName) -> Item {
        if let Some(known) = self.functions.by_name.get(&code) {
            return *known;
        }
        let origin = match &code.origin {
            Origin::File(file) => ("$file", self.writer.text(&self.files.names[*file])),
            Origin::Text(text) => ("$text", self.writer.text(&**text)),
            Origin::Library(index) => ("$library", self.writer.text(LIBRARIES[*index].0)),
        };
        let name = ("$name", self.writer.text(&code.name));
        let item = self
            .writer
            .record(kind::CODE, &[origin, name, ("$fingerprint", Item::Int(code.fingerprint as i64))]);
        self.functions.by_name.insert(code, item);
        item
    }

    pub(super) fn write_function(&mut self, closure: RawValue, node: NodeId) -> Result<()> {
        let heap = self.heap;
        let code = heap.code_of(closure);
        let code_item = self.code_item(code)?.unwrap_or_default();
        self.add_field("$code", code_item);
        let owner = self.owner_of(closure).filter(|owner| !heap.get(owner.functions, closure).is_nil());
        self.add_field("$file", owner.map_or(Item::Nil, |owner| Item::Node(owner.node)));

        for (index, capture) in heap.captures_of(code).enumerate() {
            let entry = (self.writer.text(capture.name), self.cell(heap.cell_of(closure, index)));
            self.entries.push(entry);
        }
        self.fill(node, kind::FUNCTION, &[]);
        Ok(())
    }

    pub(super) fn cell(&mut self, cell: RawCell) -> Item {
        if let Some(known) = self.functions.cells.get(&cell.place) {
            return *known;
        }
        let item = self.later(Unwritten::Cell(cell));
        self.functions.cells.insert(cell.place, item);
        item
    }

    pub(super) fn write_cell(&mut self, cell: RawCell, node: NodeId) -> Result<()> {
        let heap = self.heap;
        let value = self.item(cell.value)?;
        self.add_field("$value", value);

        let id = RawValue::pointer(cell.id);
        let recorded = self.owner_of(id).map(|owner| (owner.node, heap.get(owner.cells, id)));
        if let Some((file, recorded)) = recorded.filter(|(_, recorded)| recorded.is_table()) {
            let name = self.item(heap.field(recorded, "name")?)?;
            self.add_field("$file", Item::Node(file));
            self.add_field("$name", name);

            let default = heap.field(recorded, "value")?;
            if !self.are_same(default, cell.value) {
                let default = self.list([default])?;
                self.add_field("$default", default);
            }
        }
        self.fill(node, kind::CELL, &[]);
        Ok(())
    }

    pub(super) fn c_function(&mut self, function: RawValue) -> Result<Item> {
        let heap = self.heap;
        if let Some(handle) = heap.get(self.side.foreign_functions, function).as_integer() {
            return Ok(self.writer.value(Value::Function(Callable(handle as u64))));
        }
        if let Some(name) = heap.name_of_host_function(function) {
            let name = self.writer.text(name);
            return Ok(self.writer.record(kind::HOST, &[("$name", name)]));
        }

        let facts = heap.native_facts(function).expect("it is a C function");
        Ok(match facts.kind {
            NativeKind::Wrap => {
                let thread = self.item(facts.values[0])?;
                self.writer.record(kind::WRAP, &[("$thread", thread)])
            }
            NativeKind::Matches => {
                let fields = [
                    ("$text", self.item(facts.values[0])?),
                    ("$pattern", self.item(facts.values[1])?),
                    ("$position", Item::Int(facts.position as i64)),
                    ("$matched", Item::flag(facts.has_matched)),
                ];
                self.writer.record(kind::MATCHES, &fields)
            }
            _ => self.writer.lost("a C function, such as one that reads the lines of a file"),
        })
    }
}
