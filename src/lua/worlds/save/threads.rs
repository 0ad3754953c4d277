//! Tasks and coroutines.

use super::Saver;
use crate::lua::ffi::worlds::{CallKind, NativeKind, RawValue, ThreadState, role};
use crate::lua::worlds::heap::{Call, Code};
use crate::lua::worlds::{CALL_KINDS, kind};
use crate::runtime::Result;
use crate::runtime::graph::{Item, NodeId};
use foldhash::HashMap;
use std::ffi::c_int;
use std::rc::Rc;

/// The hidden registers of a generic `for` that follow its function.
const LOOP_TABLE: usize = 1;
const LOOP_KEY: usize = 2;
const LOOP_CURSOR: usize = 3;

/// What is the same for all calls that are suspended at one place.
struct CallLayout {
    fingerprint: u64,
    /// The role of each, and the key that it is saved under.
    registers: Vec<(u8, Item)>,
}

/// By the code, the instruction, and whether that is calling.
#[derive(Default)]
pub(super) struct KnownLayouts(HashMap<(Code, c_int, bool), Rc<CallLayout>>);

impl Saver<'_> {
    pub(super) fn write_thread(&mut self, thread: RawValue, node: NodeId) -> Result<()> {
        let (state, values) = self.heap.thread_state(thread);
        let calls = match state {
            ThreadState::Suspended => self.write_calls(thread)?,
            ThreadState::Running => vec![self.writer.lost("a coroutine that is running")],
            ThreadState::AtRest | ThreadState::Failed => Vec::new(),
        };
        let values = self.list(values)?;
        self.add_field(if state == ThreadState::Failed { "$failed" } else { "$values" }, values);
        self.fill(node, kind::THREAD, &calls);
        Ok(())
    }

    fn write_calls(&mut self, thread: RawValue) -> Result<Vec<Item>> {
        let mut to_close = self.heap.values_to_close(thread);
        self.heap.calls_of(thread).map(|call| self.write_call(&call, &to_close.take_for(&call))).collect()
    }

    fn write_call(&mut self, call: &Call, to_close: &[usize]) -> Result<Item> {
        let facts = call.facts();
        let name = CALL_KINDS.iter().find(|(kind, _)| *kind == facts.kind).map(|(_, name)| name);
        if name.is_none() && facts.kind != CallKind::Lua {
            return Ok(self.writer.lost("a call of dofile, or of a C module's function"));
        }

        let function = self.item(facts.function)?;
        self.add_field("$function", function);
        match name {
            Some(name) => self.entries.push((self.writer.text("$kind"), self.writer.text(name))),
            None => self.add_lua_call(call, to_close)?,
        }

        let mut values = self.items(call.values())?;
        if facts.kind == CallKind::Closing {
            let error = call.register_count() - 1;
            values.extend(self.items(to_close.iter().chain([&error]).map(|index| call.register(*index)))?);
        }
        let node = self.writer.reserve();
        self.fill(node, kind::CALL, &values);
        Ok(Item::Node(node))
    }

    fn layout_of(&mut self, call: &Call) -> Rc<CallLayout> {
        let (heap, writer, facts) = (self.heap, &mut *self.writer, call.facts());
        let code = heap.code_of(facts.function);
        let work_out = || {
            let with_key = |((roles, name), index): ((u8, &[u8]), i64)| {
                (roles, if roles & role::LOCAL != 0 { writer.text(name) } else { Item::Int(index) })
            };
            let registers = heap.registers_of(call).into_iter().zip(0..).map(with_key).collect();
            Rc::new(CallLayout { fingerprint: heap.fingerprint(code), registers })
        };
        self.layouts.0.entry((code, facts.pc, facts.is_calling)).or_insert_with(work_out).clone()
    }

    fn add_lua_call(&mut self, call: &Call, to_close: &[usize]) -> Result<()> {
        let (facts, layout) = (call.facts(), self.layout_of(call));
        let varargs = self.list(call.varargs())?;
        let closes = self.list_of(&Vec::from_iter(to_close.iter().map(|index| Item::Int(*index as i64))));
        self.add_field("$fingerprint", Item::Int(layout.fingerprint as i64));
        self.add_field("$pc", Item::Int(facts.pc.into()));
        self.add_field("$tail", Item::flag(facts.is_tail_call));
        self.add_field("$negated", Item::flag(facts.is_negated));
        self.add_field("$varargs", varargs);
        self.add_field("$closes", closes);

        let mut unused_cursor = None;
        for (index, &(roles, key)) in layout.registers.iter().enumerate() {
            if roles & (role::LOCAL | role::TEMPORARY) == 0 && !to_close.contains(&index) {
                continue;
            }
            let value = call.register(index);
            let keys = if roles & role::GENERIC_LOOP != 0 { self.remaining_keys(call, index)? } else { None };
            let item = if let Some(keys) = keys {
                unused_cursor = Some(index + LOOP_CURSOR);
                keys
            } else if roles & role::CAPTURED != 0 {
                self.cell(call.cell(index))
            } else if let Some((position, end)) = value.as_cursor() {
                let place = [Item::Int(position), Item::Int(end.into())];
                if unused_cursor == Some(index) { Item::Nil } else { self.writer.list(kind::CURSOR, &place) }
            } else {
                self.item(value)?
            };
            self.entries.push((key, item));
        }
        Ok(())
    }

    /// For a loop over `next` whose table may have another order after a load: the keys that it has yet to reach.
    fn remaining_keys(&mut self, call: &Call, first: usize) -> Result<Option<Item>> {
        let heap = self.heap;
        let table = call.register(first + LOOP_TABLE);
        let Some(step) = heap.native_facts(call.register(first)).filter(|_| table.is_table()) else {
            return Ok(None);
        };
        let facts = heap.table_facts(table);
        let keeps_its_order = self.is_ordered && !facts.has_weak_keys && !facts.has_weak_values;

        let mut entries = Vec::new();
        let keys: Vec<_> = match step.kind {
            NativeKind::Next if !keeps_its_order => {
                if heap.read_entries(table, call.register(first + LOOP_KEY), &mut entries).is_err() {
                    // The loop will fail in the same way when it goes on.
                    return Ok(None);
                }
                entries.iter().map(|[key, _]| *key).collect()
            }
            NativeKind::Remaining => {
                let at = |index| heap.get(step.values[0], RawValue::integer(index));
                let rest = (step.position as i64 + 1..).map(at).take_while(|key| !key.is_nil());
                rest.filter(|key| !heap.get(table, *key).is_nil()).collect()
            }
            _ => return Ok(None),
        };
        let keys = self.items(keys)?;
        Ok(Some(self.writer.list(kind::KEYS, &keys)))
    }
}
