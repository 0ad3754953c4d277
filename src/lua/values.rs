//! Values across the border: Lua's to Plait's and back.

use super::ffi;
use super::native::{QUAT, VEC2, VEC3, VEC4};
use super::stack::{Index, Stack};
use super::state::{Vm, WORKING_ROOM};
use crate::runtime::{Error, MAX_VALUE_DEPTH, MapEntry, NO_ENTITY, Result, Value, Values};
use bumpalo::Bump;
use std::cmp::Ordering;
use std::ffi::c_int;

/// The most that the values of one call may take up. Tables that share their parts are copied as trees, so a
/// small one can stand for more than any machine holds.
const MOST_BYTES: usize = 256 << 20;

struct Reader<'v> {
    vm: &'v Vm,
    stack: Stack<'v>,
    bytes: usize,
}

impl Reader<'_> {
    #[inline]
    fn read<'a>(&mut self, index: Index, arena: &'a Bump, depth: usize) -> Result<Value<'a>> {
        let stack = self.stack;
        let index = stack.absolute(index);
        Ok(match stack.kind(index) {
            ffi::LUA_TNUMBER => stack
                .integer(index)
                .map_or_else(|| Value::Float(stack.number(index).unwrap_or_default()), Value::Int),
            ffi::LUA_TBOOLEAN => Value::Bool(stack.is_true(index)),
            ffi::LUA_TSTRING => {
                // SAFETY: the bytes are copied before the stack changes.
                let bytes = unsafe { stack.borrow_bytes(index) }.unwrap_or_default();
                self.count(bytes.len())?;
                let text = std::str::from_utf8(bytes).map_err(|fault| {
                    Error::script(format!("a string is not UTF-8 at byte {}", fault.valid_up_to()))
                })?;
                Value::string(text, arena)
            }
            ffi::LUA_TTABLE => self.read_table(index, arena, depth)?,
            ffi::LUA_TFUNCTION => Value::Function(self.vm.export_function(stack, index)?),
            _ if stack.is_nil(index) => Value::Nil,
            kind => match stack.vector(index) {
                Some((VEC2, [x, y, ..])) => Value::Vec2([x, y]),
                Some((VEC3, [x, y, z, _])) => Value::Vec3([x, y, z]),
                Some((VEC4, parts)) => Value::Vec4(parts),
                Some((_, parts)) => Value::Quat(parts),
                None if kind == ffi::LUA_TLIGHTUSERDATA => Value::Handle(stack.userdata(index) as u64),
                None => return Err(Error::script(format!("a {} cannot leave Lua", stack.type_name(index)))),
            },
        })
    }

    fn count(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        if self.bytes > MOST_BYTES {
            return Err(Error::script(format!(
                "a value is too large to leave Lua: the limit is {} MiB",
                MOST_BYTES >> 20
            )));
        }
        Ok(())
    }

    /// A list if the keys are exactly 1 to n, else a map in the order of its keys.
    fn read_table<'a>(&mut self, table: Index, arena: &'a Bump, depth: usize) -> Result<Value<'a>> {
        let stack = self.stack;
        if depth >= MAX_VALUE_DEPTH {
            return Err(Error::script(format!("a table is cyclic or nested over {MAX_VALUE_DEPTH} deep")));
        }
        if !stack.has_room(WORKING_ROOM) {
            return Err(self.vm.no_room());
        }
        let (size, is_list) = stack.count_entries(table)?;
        if is_list {
            self.count(size * size_of::<Value>())?;
            let items = arena.alloc_slice_fill_default(size);
            for (item, key) in items.iter_mut().zip(1..) {
                stack.get_item(table, key);
                *item = self.read(-1, arena, depth + 1)?;
                stack.pop(1);
            }
            return Ok(Value::list(items));
        }
        self.count(size * size_of::<MapEntry>())?;
        let mut entries = bumpalo::collections::Vec::with_capacity_in(size, arena);
        stack.push_nil();
        while stack.next(table)? {
            entries.push(MapEntry {
                key: self.read(-2, arena, depth + 1)?,
                value: self.read(-1, arena, depth + 1)?,
            });
            stack.pop(1);
        }
        entries.sort_unstable_by(|a, b| key_order(&a.key, &b.key));
        Ok(Value::map(entries.into_bump_slice()))
    }
}

/// Lua's own order differs from run to run, and a saved scene should not.
fn key_order(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a.cmp(b),
        (Value::Float(a), Value::Float(b)) => a.total_cmp(b),
        (Value::String(a), Value::String(b)) => a.as_str().cmp(b.as_str()),
        _ => a.tag().cmp(&b.tag()),
    }
}

impl Vm {
    /// Appends the values from `first` to the top of the stack.
    pub(super) fn read_values(&self, stack: Stack, first: Index, out: &mut Values) -> Result<()> {
        let (mut reader, top) = (Reader { vm: self, stack, bytes: 0 }, stack.top());
        if !stack.has_room(WORKING_ROOM) {
            return Err(self.no_room());
        }
        (first..=top)
            .try_for_each(|index| out.push_with(|arena| reader.read(index, arena, 0)))
            .inspect_err(|_| stack.set_top(top))
    }

    /// Returns how many it pushed.
    pub(super) fn push_values(&self, stack: Stack, values: &[Value]) -> Result<c_int> {
        if !stack.has_room(values.len() + WORKING_ROOM) {
            return Err(self.no_room());
        }
        values.iter().try_for_each(|value| self.push_value(stack, *value))?;
        Ok(values.len() as c_int)
    }

    pub(super) fn push_value(&self, stack: Stack, value: Value) -> Result<()> {
        match value {
            Value::Nil | Value::Entity(NO_ENTITY) => stack.push_nil(),
            Value::Bool(value) => stack.push_bool(value),
            Value::Int(value) => stack.push_integer(value),
            Value::Float(value) => stack.push_number(value),
            Value::String(text) => stack.push_text(&text)?,
            Value::Vec2(parts) => stack.push_vector(VEC2, &parts)?,
            Value::Vec3(parts) => stack.push_vector(VEC3, &parts)?,
            Value::Vec4(parts) => stack.push_vector(VEC4, &parts)?,
            Value::Quat(parts) => stack.push_vector(QUAT, &parts)?,
            Value::Entity(id) => stack.push_integer(id as i64),
            Value::Handle(id) => stack.push_pointer(id as *const _),
            Value::Function(function) => self.import_function(stack, function)?,
            Value::List(_) | Value::Map(_) if !stack.has_room(WORKING_ROOM) => return Err(self.no_room()),
            Value::List(items) => {
                stack.push_table(items.len(), 0)?;
                for (item, key) in items.iter().zip(1..) {
                    self.push_value(stack, *item)?;
                    stack.set_item(-2, key)?;
                }
            }
            Value::Map(entries) => {
                stack.push_table(0, entries.len())?;
                for entry in entries.iter() {
                    self.push_value(stack, entry.key)?;
                    self.push_value(stack, entry.value)?;
                    stack.raw_set(-3)?;
                }
            }
        }
        Ok(())
    }
}
