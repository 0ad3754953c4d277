//! Functions, and the variables that they capture. Code always comes from the compiler.

use super::Loader;
use super::files::key_of_file;
use crate::lua::ffi::worlds::{NativeFacts, NativeKind, RawValue};
use crate::lua::worlds::code::{CodeIndex, LIBRARIES, Origin, list_functions};
use crate::lua::worlds::heap::Code;
use crate::lua::worlds::kind;
use crate::runtime::Result;
use crate::runtime::graph::{Item, Node, NodeId, damaged};
use foldhash::HashMap;
use std::rc::Rc;
use std::sync::Arc;

/// Its closures stand for cells while a world is built.
const HOLDER: &str = "local cell return function() return cell end";

/// Its closures stand for functions whose code is gone. A patched file may give one a successor.
const STAND_IN: &str = "local successor, message \
    return function(...) if successor then return successor(...) end error(message, 2) end";

/// A chunk that has been compiled for this load.
struct Chunk {
    origin: Origin,
    index: Rc<CodeIndex>,
    functions: Vec<Code>,
}

/// What a node of code stands for: a chunk, and the index of a function in it.
type FoundCode = Option<(Rc<Chunk>, usize)>;

#[derive(Default)]
pub(super) struct LoadedFunctions {
    chunks: HashMap<Origin, Rc<Chunk>>,
    found: HashMap<NodeId, FoundCode>,
    holder: Option<Code>,
    /// Those of Lua's closures, for messages.
    pub names: HashMap<RawValue, Arc<str>>,
}

/// Where an upvalue of a closure comes from.
enum Upvalue {
    Saved(Item),
    Globals,
    /// Edited code has come to use this local of its file.
    FileLocal(RawValue),
}

impl<'a> Loader<'a> {
    fn chunk(&mut self, origin: Origin) -> Result<Rc<Chunk>> {
        if let Some(known) = self.functions.chunks.get(&origin) {
            return Ok(known.clone());
        }
        let heap = &self.heap;
        let index = heap.lua.code_versions.borrow_mut().index(heap, &origin)?;
        let listed = origin.compile(heap)?.map(|chunk| list_functions(heap, chunk)).unwrap_or_default();
        let functions = listed.into_iter().map(|(code, _)| code).collect();
        let chunk = Rc::new(Chunk { origin: origin.clone(), index, functions });
        self.functions.chunks.insert(origin, chunk.clone());
        Ok(chunk)
    }

    /// The one function in one of this file's texts.
    fn own_code(&mut self, text: &str) -> Result<Code> {
        Ok(self.chunk(Origin::Text(text.into()))?.functions[1])
    }

    fn origin_of(&self, code: Node) -> Result<Option<Origin>> {
        if let Some(text) = code.optional("$text", Node::str)? {
            // Such a chunk would be taken for a file.
            let is_text = !text.starts_with(['@', '=']);
            return if is_text { Ok(Some(Origin::Text(text.into()))) } else { Err(code.bad_field("$text")) };
        }
        if let Some(name) = code.optional("$library", Node::str)? {
            return Ok(LIBRARIES.iter().position(|(known, _)| *known == name).map(Origin::Library));
        }
        Ok(self.files.by_name.get(code.str("$file")?).copied().map(Origin::File))
    }

    fn find_code(&mut self, code: Node) -> Result<FoundCode> {
        if let Some(known) = self.functions.found.get(&code.id) {
            return Ok(known.clone());
        }
        let (name, fingerprint) = (code.str("$name")?, code.int::<i64>("$fingerprint")? as u64);
        let chunk = self.origin_of(code)?.map(|origin| self.chunk(origin)).transpose()?;
        let found = chunk.and_then(|chunk| {
            let index = chunk.index.find(name, fingerprint).filter(|index| *index < chunk.functions.len())?;
            Some((chunk, index))
        });
        self.functions.found.insert(code.id, found.clone());
        Ok(found)
    }

    /// `None` if the code captures something that the saved closure did not, and that is not to be had.
    fn find_upvalues(&self, node: Node, chunk: &Chunk, index: usize) -> Result<Option<Vec<Upvalue>>> {
        let heap = &self.heap;
        let mut upvalues = Vec::new();
        let are_file_locals = &chunk.index.functions[index].captures_file_local;
        for (capture, is_file_local) in heap.captures_of(chunk.functions[index]).zip(are_file_locals) {
            let name = String::from_utf8_lossy(capture.name);
            upvalues.push(match (node.get(&name), &chunk.origin) {
                (Item::Nil, _) if name == "_ENV" => Upvalue::Globals,
                (Item::Nil, Origin::File(file)) if *is_file_local => {
                    let (file, name) = (key_of_file(*file), heap.string(capture.name)?);
                    if heap.call_prelude("find_file_local", &[file, name])?.is_nil() {
                        return Ok(None);
                    }
                    Upvalue::FileLocal(heap.record(&[("file", file), ("name", name)])?)
                }
                (Item::Nil, _) => return Ok(None),
                (cell, _) => Upvalue::Saved(cell),
            });
        }
        Ok(Some(upvalues))
    }

    pub(super) fn make_function(&mut self, node: Node<'a>) -> Result<RawValue> {
        let code = self.reader.graph().node_of_kind(node.get("$code"), kind::CODE)?;
        let name: Arc<str> = match (code.str("$name")?, code.optional("$file", Node::str)?) {
            ("", file) => format!("the top level of {}", file.unwrap_or("a chunk")).into(),
            (name, Some(file)) => format!("{name} in {file}").into(),
            (name, None) => name.into(),
        };
        let owner = self.owner_of(node);

        let mut closure = None;
        if let Some((chunk, index)) = self.find_code(code)?
            && let Some(upvalues) = self.find_upvalues(node, &chunk, index)?
        {
            closure = Some(self.make_closure(chunk.functions[index], upvalues)?);
        }
        let function = match closure {
            Some(closure) => closure,
            None => self.make_stand_in(&name, owner.is_some())?,
        };
        self.functions.names.insert(function, name);

        if let Some(file) = owner {
            self.tell_prelude("owners", function, file)?;
            let captures = self.captures_of(node)?;
            self.tell_prelude("captures", function, captures)?;
        }
        Ok(function)
    }

    fn make_closure(&mut self, code: Code, upvalues: Vec<Upvalue>) -> Result<RawValue> {
        let closure = self.heap.new_closure(code)?;
        for (index, upvalue) in upvalues.into_iter().enumerate() {
            match upvalue {
                Upvalue::Saved(cell) => {
                    let holder = self.cell(cell)?;
                    self.heap.share_upvalue(closure, index, holder);
                }
                Upvalue::Globals => {
                    self.heap.put_upvalue(closure, index, self.heap.prelude_field("globals")?)
                }
                Upvalue::FileLocal(local) => {
                    self.heap.put(local, self.heap.string("index")?, RawValue::integer(index as i64 + 1))?;
                    self.tell_prelude("new_captures", local, closure)?;
                }
            }
        }
        Ok(closure)
    }

    /// A function that a file has made goes the way of a reload, with no warning.
    fn make_stand_in(&mut self, name: &str, is_of_a_file: bool) -> Result<RawValue> {
        let message = format!("{name} is gone, or needs variables that it lacked when the world was saved");
        let code = self.own_code(STAND_IN)?;
        let (heap, closure) = (&self.heap, self.heap.new_closure(code)?);
        for (index, capture) in heap.captures_of(code).enumerate() {
            match capture.name {
                b"_ENV" => heap.put_upvalue(closure, index, heap.prelude_field("globals")?),
                b"message" => heap.put_upvalue(closure, index, heap.string(&message)?),
                _ => self.tell_prelude("stand_ins", closure, RawValue::integer(index as i64 + 1))?,
            }
        }
        if !is_of_a_file {
            self.warnings.insert(format!("{message}, so calling it is an error"));
        }
        Ok(closure)
    }

    /// The holder of each cell that a function had when it was saved, by name.
    fn captures_of(&mut self, node: Node<'a>) -> Result<RawValue> {
        let captures = self.heap.empty_table()?;
        for (name, cell) in node.entries {
            if matches!(name, Item::Text(_)) && self.is_cell(*cell) {
                let (name, holder) = (self.value(*name)?, self.cell(*cell)?);
                self.heap.put(captures, name, holder)?;
            }
        }
        Ok(captures)
    }

    pub(super) fn is_cell(&self, item: Item) -> bool {
        matches!(item, Item::Node(id) if self.reader.node(id).is(kind::CELL))
    }

    /// Gives a closure whose only upvalue is the cell.
    pub(super) fn cell(&mut self, item: Item) -> Result<RawValue> {
        let node = self.reader.graph().node_of_kind(item, kind::CELL)?;
        if let Some(known) = self.objects[node.id.index()] {
            return Ok(known);
        }
        let code = match self.functions.holder {
            Some(code) => code,
            None => self.own_code(HOLDER)?,
        };
        self.functions.holder = Some(code);
        let holder = self.heap.new_closure(code)?;
        self.objects[node.id.index()] = Some(holder);
        self.fill_later(node, holder)
    }

    pub(super) fn fill_cell(&mut self, node: Node<'a>, holder: RawValue) -> Result<()> {
        let value = self.value(node.get("$value"))?;
        self.heap.put_upvalue(holder, 0, value);
        let Some(file) = self.owner_of(node) else { return Ok(()) };

        let default = match node.list("$default")? {
            [default] => self.value(*default)?,
            _ => value,
        };
        let cell = [("name", self.heap.string(node.str("$name")?)?), ("value", default), ("file", file)];
        self.tell_prelude("cells", holder, self.heap.record(&cell)?)
    }
}

/// C functions.
impl<'a> Loader<'a> {
    fn make_native(&self, node: Node, facts: NativeFacts) -> Result<RawValue> {
        self.heap.new_native(facts)?.ok_or_else(|| damaged(format!("a {} is incomplete", node.kind_name())))
    }

    fn make_native_of(&self, node: Node, kind: NativeKind, value: RawValue) -> Result<RawValue> {
        self.make_native(
            node,
            NativeFacts { kind, values: [value, RawValue::NIL], position: 0, has_matched: false },
        )
    }

    pub(super) fn make_wrap(&mut self, node: Node<'a>) -> Result<RawValue> {
        let thread = self.value_of_kind(node.get("$thread"), kind::THREAD)?;
        self.make_native_of(node, NativeKind::Wrap, thread)
    }

    pub(super) fn make_matches(&mut self, node: Node<'a>) -> Result<RawValue> {
        let (text @ Item::Text(_), pattern @ Item::Text(_)) = (node.get("$text"), node.get("$pattern"))
        else {
            return Err(node.bad_field("$text"));
        };
        let facts = NativeFacts {
            kind: NativeKind::Matches,
            values: [self.value(text)?, self.value(pattern)?],
            position: node.int("$position")?,
            has_matched: node.flag("$matched"),
        };
        self.make_native(node, facts)
    }

    pub(super) fn make_remaining_keys(&mut self, node: Node<'a>) -> Result<RawValue> {
        let list = self.heap.new_table(node.items.len(), 0, false)?;
        self.fill_later(node, list)?;
        self.make_native_of(node, NativeKind::Remaining, list)
    }

    pub(super) fn fill_remaining_keys(&mut self, node: Node<'a>, list: RawValue) -> Result<()> {
        let keys = self.values(node.items)?.into_iter().filter(|key| key.is_key());
        keys.zip(1..).try_for_each(|(key, index)| self.heap.put(list, RawValue::integer(index), key))
    }

    pub(super) fn find_host_function(&mut self, node: Node<'a>) -> Result<RawValue> {
        let name = node.str("$name")?;
        let function = self.heap.make(|stack| self.heap.lua.push_bound_function(stack, name))?;
        if function.is_nil() {
            self.nil_since(format_args!("the engine has no {name}"))
        } else {
            Ok(function)
        }
    }
}
