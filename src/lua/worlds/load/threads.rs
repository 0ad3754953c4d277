//! Tasks and coroutines. `native/bundled/building_threads.c` checks each call against its code.

use super::Loader;
use crate::lua::ffi::worlds::{CallKind, REGISTER_LIMIT, RawValue};
use crate::lua::worlds::heap::{Code, NewCall, NewRegister};
use crate::lua::worlds::{CALL_KINDS, kind};
use crate::runtime::Result;
use crate::runtime::graph::{Item, Node, damaged};
use crate::runtime::kinds::LOST;
use foldhash::HashMap;

#[derive(Default)]
pub(super) struct LoadedThreads {
    unused: Vec<RawValue>,
    unbuilt: Vec<(RawValue, Vec<NewCall>)>,
    /// Why each that cannot go on cannot, so as to follow "since". Such a thread is dead.
    pub lost: HashMap<RawValue, String>,
    fingerprints: HashMap<Code, u64>,
}

impl<'a> Loader<'a> {
    /// Lua frees the newest of its dead objects first, and expects an open upvalue to go before its thread. So all threads
    /// are made before any cell.
    pub(super) fn reserve_threads(&mut self) -> Result<()> {
        for _ in self.reader.nodes().filter(|node| node.is(kind::THREAD)) {
            self.threads.unused.push(self.heap.new_thread()?);
            self.check_memory()?;
        }
        Ok(())
    }

    pub(super) fn make_thread(&mut self, node: Node<'a>) -> Result<RawValue> {
        let thread = self.threads.unused.pop().expect("there is a thread for each such node");
        self.fill_later(node, thread)
    }

    pub(super) fn read_thread(&mut self, node: Node<'a>, thread: RawValue) -> Result<()> {
        if node.items.is_empty() {
            return self.read_thread_at_rest(node, thread);
        }
        let mut calls = Vec::new();
        for item in node.items {
            if let Some(cause) = self.why_call_is_lost(*item)? {
                self.threads.lost.insert(thread, cause);
                return Ok(());
            }
            calls.push(self.read_call(self.reader.graph().node_at(*item)?)?);
        }
        self.threads.unbuilt.push((thread, calls));
        Ok(())
    }

    fn read_thread_at_rest(&mut self, node: Node<'a>, thread: RawValue) -> Result<()> {
        let has_failed = node.get("$failed") != Item::Nil;
        let items = node.list(if has_failed { "$failed" } else { "$values" })?;
        self.take_items(items.len())?;
        let values = self.values(items)?;
        if let (false, Some(function)) = (has_failed, items.first())
            && let Some(cause) = self.why_function_is_lost(*function)?
        {
            self.threads.lost.insert(thread, cause);
            return Ok(());
        }
        self.heap.fill_thread(thread, &values, has_failed)
    }

    fn why_function_is_lost(&mut self, function: Item) -> Result<Option<String>> {
        if let Ok(lost) = self.reader.node_of_kind(function, LOST) {
            return Ok(Some(format!("it was in {}", lost.str("$what")?)));
        }
        Ok(self.value(function)?.is_nil().then(|| "its function is gone".to_owned()))
    }

    fn why_call_is_lost(&mut self, item: Item) -> Result<Option<String>> {
        let Ok(call) = self.reader.graph().node_of_kind(item, kind::CALL) else {
            self.reader.node_of_kind(item, LOST)?;
            return self.why_function_is_lost(item);
        };
        let (function, cause) = (call.get("$function"), self.why_function_is_lost(call.get("$function"))?);
        let function = self.value(function)?;
        if cause.is_some() || !function.is_lua_function() {
            return Ok(cause);
        }

        let (heap, code) = (&self.heap, self.heap.code_of(function));
        let fingerprint = *self.threads.fingerprints.entry(code).or_insert_with(|| heap.fingerprint(code));
        if call.int::<i64>("$fingerprint")? as u64 == fingerprint {
            return Ok(None);
        }
        let name = self.functions.names.get(&function).map_or("of Plait's own", |name| name);
        Ok(Some(format!("the function {name} has changed")))
    }

    fn read_call(&mut self, node: Node<'a>) -> Result<NewCall> {
        let kind = match node.optional("$kind", Node::str)? {
            Some(name) => CALL_KINDS.iter().find(|(_, known)| *known == name).map(|(kind, _)| *kind),
            None => Some(CallKind::Lua),
        };
        let varargs = node.list("$varargs")?;
        self.take_items(1 + node.entries.len() + node.items.len() + varargs.len())?;
        Ok(NewCall {
            function: self.value(node.get("$function"))?,
            kind: kind.ok_or_else(|| node.bad_field("$kind"))?,
            pc: node.optional("$pc", Node::int)?.unwrap_or_default(),
            is_tail_call: node.flag("$tail"),
            is_negated: node.flag("$negated"),
            registers: self.read_registers(node)?,
            varargs: self.values(varargs)?,
            values: self.values(node.items)?,
        })
    }

    fn read_registers(&mut self, node: Node<'a>) -> Result<Vec<NewRegister>> {
        let bad_register = || damaged("a Lua call has a bad register");
        let mut registers = Vec::new();
        for (key, item) in node.entries {
            let index = match key {
                Item::Text(name) if self.reader.bytes(*name).starts_with(b"$") => continue,
                Item::Text(_) => Some(registers.len()),
                Item::Int(index) => usize::try_from(*index).ok(),
                _ => None,
            };
            let index = index.filter(|index| (registers.len()..REGISTER_LIMIT).contains(index));
            registers.resize(index.ok_or_else(bad_register)?, NewRegister::default());
            registers.push(self.read_register(*item)?);
        }

        let closes = node.list("$closes")?;
        self.take_items(registers.len() + closes.len())?;
        for item in closes {
            let index = if let Item::Int(index) = item { usize::try_from(*index).ok() } else { None };
            index.and_then(|index| registers.get_mut(index)).ok_or_else(bad_register)?.is_to_close = true;
        }
        Ok(registers)
    }

    fn read_register(&mut self, item: Item) -> Result<NewRegister> {
        let node = if let Item::Node(id) = item { Some(self.reader.graph().node(id)) } else { None };
        if self.is_cell(item) {
            return Ok(NewRegister { holder: Some(self.cell(item)?), ..Default::default() });
        }
        let value = match node.filter(|node| node.is(kind::CURSOR)).map(|node| node.items) {
            Some(&[Item::Int(position), Item::Int(end)]) => RawValue::cursor(position, end as u32),
            _ => self.value(item)?,
        };
        Ok(NewRegister { value, ..Default::default() })
    }

    pub(super) fn build_threads(&mut self) -> Result<()> {
        for (thread, calls) in std::mem::take(&mut self.threads.unbuilt) {
            self.heap.build_thread(thread, &calls, || self.check_memory())?;
        }
        Ok(())
    }

    /// The thread of a task, or why it cannot go on. Every thread has been built.
    pub(super) fn hold_task(&mut self, thread: RawValue) -> Result<Result<RawValue, String>> {
        let Err(refused) = self.heap.hold_for_task(thread) else { return Ok(Ok(thread)) };
        self.threads.lost.remove(&refused).map(Err).ok_or_else(|| damaged("a Lua task cannot go on"))
    }
}
