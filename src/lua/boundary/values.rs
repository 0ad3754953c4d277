//! Copies values from the Lua stack to Plait's form, and back.

use crate::lua::boundary::objects::object_at;
use crate::lua::boundary::structs::struct_at;
use crate::lua::ffi;
use crate::lua::ffi::handles::Origin;
use crate::lua::ffi::native::VectorKind;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::lua::state::{CallSite, Lua, WORKING_ROOM};
use crate::runtime::{Error, MAX_VALUE_DEPTH, MapEntry, NO_ENTITY, Result, Value, Values};
use bumpalo::Bump;
use std::cmp::Ordering;
use std::ffi::c_int;

/// The most that the values of one call may take up. Tables that share their parts are copied as trees, so a
/// small one can stand for more than any machine holds.
const MOST_BYTES: usize = 256 << 20;

/// Reads the values of one call.
struct ValueReader<'lua> {
    lua: &'lua Lua,
    stack: LuaStack<'lua>,
    bytes_so_far: usize,
}

impl ValueReader<'_> {
    #[inline]
    fn read<'a>(&mut self, index: StackIndex, arena: &'a Bump, depth: usize) -> Result<Value<'a>> {
        let stack = self.stack;
        let index = stack.absolute(index);
        Ok(match stack.type_of(index) {
            ffi::LUA_TNUMBER => match stack.integer(index) {
                Some(integer) => Value::Int(integer),
                None => Value::Float(stack.number(index).unwrap_or_default()),
            },
            ffi::LUA_TBOOLEAN => Value::Bool(stack.is_true(index)),
            ffi::LUA_TSTRING => self.read_string(index, arena)?,
            ffi::LUA_TTABLE => self.read_table(index, arena, depth)?,
            ffi::LUA_TFUNCTION => Value::Function(self.lua.export_function(stack, index)?),
            _ if stack.is_nil(index) => Value::Nil,
            ffi::LUA_TUSERDATA if let Some(held) = struct_at(stack, index) => {
                self.count_bytes(held.bytes_as_value())?;
                held.load(arena)
            }
            ffi::LUA_TUSERDATA if let Some(held) = object_at(stack, index) => held.object()?.value(),
            lua_type => match stack.vector(index) {
                Some((VectorKind::Vec2, [x, y, ..])) => Value::Vec2([x, y]),
                Some((VectorKind::Vec3, [x, y, z, _])) => Value::Vec3([x, y, z]),
                Some((VectorKind::Vec4, parts)) => Value::Vec4(parts),
                Some((_, parts)) => Value::Quat(parts),
                None if lua_type == ffi::LUA_TLIGHTUSERDATA => Value::Handle(stack.userdata(index) as u64),
                None => return Err(Error::script(format!("a {} cannot leave Lua", stack.type_name(index)))),
            },
        })
    }

    #[inline]
    fn read_string<'a>(&mut self, index: StackIndex, arena: &'a Bump) -> Result<Value<'a>> {
        // SAFETY: the bytes are copied before the stack changes.
        let bytes = unsafe { self.stack.borrow_bytes(index) }.unwrap_or_default();
        self.count_bytes(bytes.len())?;
        match std::str::from_utf8(bytes) {
            Ok(text) => Ok(Value::string(text, arena)),
            Err(error) => {
                Err(Error::script(format!("a string is not UTF-8 at byte {}", error.valid_up_to())))
            }
        }
    }

    fn count_bytes(&mut self, bytes: usize) -> Result<()> {
        self.bytes_so_far += bytes;
        if self.bytes_so_far > MOST_BYTES {
            let mebibytes = MOST_BYTES >> 20;
            return Err(Error::script(format!(
                "a value is too large to leave Lua: the limit is {mebibytes} MiB"
            )));
        }
        Ok(())
    }

    /// A list if the keys are exactly 1 to n, else a map in the order of its keys.
    fn read_table<'a>(&mut self, table: StackIndex, arena: &'a Bump, depth: usize) -> Result<Value<'a>> {
        let stack = self.stack;
        if depth >= MAX_VALUE_DEPTH {
            return Err(Error::script(format!("a table is cyclic or nested over {MAX_VALUE_DEPTH} deep")));
        }
        if !stack.has_room(WORKING_ROOM) {
            return Err(self.lua.stack_growth_error());
        }

        let (size, is_list) = stack.count_entries(table)?;
        if is_list {
            self.count_bytes(size * size_of::<Value>())?;
            let items = arena.alloc_slice_fill_default(size);
            for (item, key) in items.iter_mut().zip(1..) {
                stack.get_item(table, key);
                *item = self.read(-1, arena, depth + 1)?;
                stack.pop(1);
            }
            return Ok(Value::list(items));
        }

        self.count_bytes(size * size_of::<MapEntry>())?;
        let mut entries = bumpalo::collections::Vec::with_capacity_in(size, arena);
        stack.push_nil();
        while stack.next(table)? {
            let key = self.read(-2, arena, depth + 1)?;
            let value = self.read(-1, arena, depth + 1)?;
            entries.push(MapEntry { key, value });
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

impl Lua {
    /// Appends the values from `first` to the top of the stack.
    pub(crate) fn read_values(&self, stack: LuaStack, first: StackIndex, out: &mut Values) -> Result<()> {
        if !stack.has_room(WORKING_ROOM) {
            return Err(self.stack_growth_error());
        }

        let mut reader = ValueReader { lua: self, stack, bytes_so_far: 0 };
        let top = stack.top();
        for index in first..top + 1 {
            if let Err(error) = out.push_with(|arena| reader.read(index, arena, 0)) {
                stack.set_top(top);
                return Err(error);
            }
        }
        Ok(())
    }

    /// A copy of one value.
    pub(crate) fn read_value<'a>(
        &self,
        stack: LuaStack,
        index: StackIndex,
        arena: &'a Bump,
    ) -> Result<Value<'a>> {
        if !stack.has_room(WORKING_ROOM) {
            return Err(self.stack_growth_error());
        }
        let top = stack.top();
        let value = ValueReader { lua: self, stack, bytes_so_far: 0 }.read(index, arena, 0);
        stack.set_top(top);
        value
    }

    /// Calls the function at the bottom of the stack with what is above it and `args`, and appends its results.
    pub(crate) fn call_with_values(&self, stack: LuaStack, args: &[Value], out: &mut Values) -> Result<()> {
        self.push_values(stack, args)?;
        // A copy of the function stays below its results, for the place of an error about them.
        stack.push_copy(1);
        stack.insert(1);
        stack.call(stack.top() - 2, ffi::LUA_MULTRET)?;
        self.read_results(stack, 1, out)
    }

    /// Appends the values above `function`, which has returned them.
    #[inline]
    pub(crate) fn read_results(&self, stack: LuaStack, function: StackIndex, out: &mut Values) -> Result<()> {
        let Err(error) = self.read_values(stack, function + 1, out) else { return Ok(()) };
        let error = error.about("bad result");
        stack.set_top(function);
        if stack.is_function(function)
            && stack.has_room(WORKING_ROOM)
            && let Some(site) = CallSite::of_function(stack)
        {
            return Err(error.at(site.file, site.line, 0));
        }
        Err(error)
    }

    /// Returns how many it pushed.
    pub(crate) fn push_values(&self, stack: LuaStack, values: &[Value]) -> Result<c_int> {
        if !stack.has_room(values.len() + WORKING_ROOM) {
            return Err(self.stack_growth_error());
        }
        for value in values {
            self.push_value(stack, *value)?;
        }
        Ok(values.len() as c_int)
    }

    pub(crate) fn push_value(&self, stack: LuaStack, value: Value) -> Result<()> {
        match value {
            Value::Nil | Value::Entity(NO_ENTITY) => stack.push_nil(),
            Value::Bool(value) => stack.push_bool(value),
            Value::Int(value) => stack.push_integer(value),
            Value::Float(value) => stack.push_number(value),
            Value::String(text) => stack.push_text(&text)?,
            Value::Vec2(parts) => stack.push_vector(VectorKind::Vec2, &parts)?,
            Value::Vec3(parts) => stack.push_vector(VectorKind::Vec3, &parts)?,
            Value::Vec4(parts) => stack.push_vector(VectorKind::Vec4, &parts)?,
            Value::Quat(parts) => stack.push_vector(VectorKind::Quat, &parts)?,
            Value::Entity(id) => stack.push_integer(id as i64),
            Value::Handle(id) => stack.push_pointer(id as *const _),
            Value::Function(function) => self.import_function(stack, function)?,
            Value::List(_) | Value::Map(_) | Value::Object(_) if !stack.has_room(WORKING_ROOM) => {
                return Err(self.stack_growth_error());
            }
            Value::Struct(value) => self.push_struct(stack, value, Origin::None)?,
            Value::Object(object) => self.push_object(stack, object.id)?,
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
