//! The variables of a scope and the parts of a value: listing, reading and setting them.
//!
//! Tables are read and set without their metamethods. Those of the engine's values are Plait's own, and are used.

use crate::lua::boundary::components::component_at;
use crate::lua::boundary::objects::object_at;
use crate::lua::boundary::structs::{fields_of, struct_at};
use crate::lua::ffi::{self, native::VectorKind};
use crate::lua::state::Lua;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::lua::tools::frames::Call;
use crate::lua::tools::workbench::KeptValue;
use crate::runtime::{Entity, Error, Layout, ObjectKind, Result};
use std::collections::BTreeSet;
use std::ffi::c_int;

pub const VECTOR_PARTS: [&str; 4] = ["x", "y", "z", "w"];

/// A chain of classes is followed only so far, since it may be a ring.
const MOST_ANCESTORS: usize = 32;

/// Where a variable or a part is in what holds it.
#[derive(Clone)]
pub enum Key {
    /// As for `Call::push_local`.
    Local(c_int),
    Capture(c_int),
    Component(String, Entity),
    Name(String),
    /// One of the engine's, which a getter gives.
    Property(String),
    Index(i64),
    /// Any other key of a table.
    Other(KeptValue),
    VectorPart(usize),
    Metatable,
}

pub struct Part {
    pub name: String,
    pub key: Key,
}

impl Part {
    pub fn named(name: &str, key: impl FnOnce(String) -> Key) -> Self {
        Self { name: name.to_owned(), key: key(name.to_owned()) }
    }

    pub fn item(index: i64) -> Self {
        Self { name: format!("[{index}]"), key: Key::Index(index) }
    }
}

pub fn part_count(kind: VectorKind) -> usize {
    (kind as usize).min(VECTOR_PARTS.len())
}

/// In the order of their declarations, without those that later ones hide.
pub fn locals_of(stack: LuaStack, call: &Call) -> Vec<Part> {
    let mut locals: Vec<Part> = Vec::new();
    for number in 1.. {
        let Some(name) = call.push_local(stack, number) else { break };
        stack.pop(1);
        if !name.starts_with('(') {
            locals.retain(|earlier| earlier.name != name);
            locals.push(Part { name, key: Key::Local(number) });
        }
    }
    locals
}

pub fn varargs_of(stack: LuaStack, call: &Call) -> Vec<Part> {
    let exists = |position: &c_int| call.push_local(stack, -position).inspect(|_| stack.pop(1)).is_some();
    let part = |position: c_int| Part { name: format!("...[{position}]"), key: Key::Local(-position) };
    (1..).take_while(exists).map(part).collect()
}

pub fn captures_of(stack: LuaStack, call: &Call) -> Vec<Part> {
    call.push_function(stack);
    let names = stack.upvalue_names(-1);
    stack.pop(1);
    names.into_iter().map(|(number, name)| Part { name, key: Key::Capture(number) }).collect()
}

/// Pushes a local or a capture, or nil if the call has no such variable.
pub fn push_variable(stack: LuaStack, call: &Call, key: &Key) {
    let top = stack.top();
    match *key {
        Key::Local(number) => _ = call.push_local(stack, number),
        Key::Capture(number) => {
            call.push_function(stack);
            stack.push_upvalue(-1, number);
            stack.remove(top + 1);
        }
        _ => {}
    }
    stack.set_top(top + 1);

    // The next call for a struct could otherwise be lent this one, which the debugger may yet hand to a script.
    if let Some(held) = struct_at(stack, -1) {
        held.keep();
    }
}

/// Pops a value into a local or a capture.
pub fn set_variable(stack: LuaStack, call: &Call, key: &Key) {
    match *key {
        Key::Local(number) => call.set_local(stack, number),
        Key::Capture(number) => {
            call.push_function(stack);
            stack.insert(-2);
            stack.set_upvalue(-2, number);
            stack.pop(1);
        }
        _ => unreachable!("a call has only locals and captures"),
    }
}

/// How many items a table, an array or a buffer has.
pub fn item_count(stack: LuaStack, index: StackIndex) -> usize {
    if stack.is_table(index) {
        return stack.raw_length(index);
    }
    if let Some(Layout::Array(_, length)) = struct_at(stack, index).map(|held| held.layout()) {
        return *length;
    }
    let buffer = object_at(stack, index).filter(|held| matches!(held.ty().kind, ObjectKind::Buffer(_)));
    buffer.and_then(|held| held.object().ok()?.length().ok()).unwrap_or(0)
}

/// The fields of a component or a struct, which can be read without calling a host function.
pub fn stored_fields(stack: LuaStack, index: StackIndex) -> Vec<Part> {
    if let Some((component, _)) = component_at(stack, index) {
        return component.declared().fields.iter().map(|field| Part::named(&field.name, Key::Name)).collect();
    }
    let fields = struct_at(stack, index).map(|held| fields_of(held.layout())).unwrap_or_default();
    fields.iter().map(|field| Part::named(&field.name, Key::Name)).collect()
}

/// Replaces the table on top with the one that it inherits from and says so, or pops it.
fn step_to_class(stack: LuaStack) -> Result<bool> {
    let table = stack.top();
    stack.get_metatable(table);
    let has_class = stack.is_table(-1) && stack.get_field(-1, "__index")? == ffi::LUA_TTABLE;
    if has_class {
        stack.insert(table);
    }
    stack.set_top(if has_class { table } else { table - 1 });
    Ok(has_class)
}

impl Lua {
    /// All of a value's parts but its items.
    pub(super) fn named_parts_at(&self, stack: LuaStack, index: StackIndex) -> Result<Vec<Part>> {
        let index = stack.absolute(index);
        if let Some((kind, _)) = stack.vector(index) {
            let part = |position: usize| Part::named(VECTOR_PARTS[position], |_| Key::VectorPart(position));
            return Ok((0..part_count(kind)).map(part).collect());
        }
        if !stack.is_table(index) {
            let mut parts = stored_fields(stack, index);
            parts.extend(self.properties_at(stack, index));
            return Ok(parts);
        }

        let mut parts = self.entries_at(stack, index, |_| Ok(true))?;
        if self.slot_at(stack, index).is_some() {
            self.add_inherited_fields(stack, index, &mut parts)?;
            return Ok(parts);
        }
        stack.get_metatable(index);
        if stack.is_table(-1) {
            parts.push(Part::named("(metatable)", |_| Key::Metatable));
        }
        stack.pop(1);
        Ok(parts)
    }

    /// Whether a value has items or other parts. It is quick however many they are.
    pub(super) fn has_parts(&self, stack: LuaStack, index: StackIndex) -> Result<bool> {
        let is_whole = stack.is_table(index) || item_count(stack, index) > 0;
        Ok(is_whole || !self.named_parts_at(stack, index)?.is_empty())
    }

    fn properties_at(&self, stack: LuaStack, index: StackIndex) -> Vec<Part> {
        let mut names = Vec::new();
        if let Some((component, _)) = component_at(stack, index) {
            names.extend(component.declared().properties.iter().map(|property| property.name.clone()));
        } else if let Some(held) = object_at(stack, index).filter(|held| held.live_object().is_ok()) {
            let api = self.api();
            for property in api.lineage(held.ty()).flat_map(|class| &class.properties) {
                if !names.contains(&property.name) {
                    names.push(property.name.clone());
                }
            }
        }
        names.iter().map(|name| Part::named(name, Key::Property)).collect()
    }

    /// A table's entries that are no items, sorted. `is_wanted` finds each key and value on top of the stack.
    pub(super) fn entries_at(
        &self,
        stack: LuaStack,
        table: StackIndex,
        is_wanted: impl Fn(LuaStack) -> Result<bool>,
    ) -> Result<Vec<Part>> {
        let items = 1..=stack.raw_length(table) as i64;
        let mut parts = Vec::new();
        stack.push_nil();
        while stack.next(table)? {
            let integer = stack.integer(-2);
            if !integer.is_some_and(|integer| items.contains(&integer)) && is_wanted(stack)? {
                let key = match (integer, stack.text(-2)) {
                    (Some(integer), _) => Key::Index(integer),
                    (_, Some(name)) => Key::Name(name),
                    _ => Key::Other(self.keep(stack, -2)?),
                };
                parts.push(Part { name: self.name_of_key(stack, -2)?, key });
            }
            stack.pop(1);
        }
        sort_parts(&mut parts);
        Ok(parts)
    }

    /// Adds the fields that an instance reads from its class, since it has never set them.
    fn add_inherited_fields(
        &self,
        stack: LuaStack,
        instance: StackIndex,
        parts: &mut Vec<Part>,
    ) -> Result<()> {
        let top = stack.top();
        let mut names: BTreeSet<String> = parts.iter().map(|part| part.name.clone()).collect();
        stack.push_copy(instance);
        for _ in 0..MOST_ANCESTORS {
            if !step_to_class(stack)? {
                break;
            }
            let is_field = |stack: LuaStack| {
                Ok(!stack.is_function(-1) && stack.text(-2).is_some_and(|name| !name.starts_with("__")))
            };
            let fields = self.entries_at(stack, top + 1, is_field)?;
            parts.extend(fields.into_iter().filter(|field| names.insert(field.name.clone())));
        }
        stack.set_top(top);
        sort_parts(parts);
        Ok(())
    }

    fn push_key(&self, stack: LuaStack, key: &Key) -> Result<()> {
        match key {
            Key::Name(name) | Key::Property(name) => stack.push_text(name)?,
            Key::Index(index) => stack.push_integer(*index),
            Key::Other(kept) => self.push_kept(stack, *kept)?,
            _ => return Err(Error::script("that cannot be set")),
        }
        Ok(())
    }

    /// Pushes a part of the value at `whole`.
    pub(super) fn push_part_of(&self, stack: LuaStack, whole: StackIndex, key: &Key) -> Result<()> {
        let whole = stack.absolute(whole);
        match (key, stack.vector(whole)) {
            (Key::Metatable, _) => stack.get_metatable(whole),
            // By way of its text, since as a double it would show digits that it does not have.
            (Key::VectorPart(position), Some((_, parts))) => {
                stack.push_number(parts[*position].to_string().parse().unwrap_or(f64::NAN));
            }
            _ if stack.is_table(whole) => self.push_inherited(stack, whole, key)?,
            _ => {
                stack.push_copy(whole);
                self.push_key(stack, key)?;
                // A getter is a host function, which may do whatever those may.
                match key {
                    Key::Property(_) => self.services.callback(None, || stack.get_indexed())?,
                    _ => stack.get_indexed()?,
                }
            }
        }
        Ok(())
    }

    fn push_inherited(&self, stack: LuaStack, table: StackIndex, key: &Key) -> Result<()> {
        let top = stack.top();
        stack.push_copy(table);
        for _ in 0..MOST_ANCESTORS {
            self.push_key(stack, key)?;
            if stack.raw_get(-2) != ffi::LUA_TNIL {
                stack.remove(-2);
                return Ok(());
            }
            stack.pop(1);
            if !step_to_class(stack)? {
                break;
            }
        }
        stack.set_top(top);
        stack.push_nil();
        Ok(())
    }

    /// Pops a value into a part of the table or the userdata at `whole`.
    pub(super) fn set_part_of(&self, stack: LuaStack, whole: StackIndex, key: &Key) -> Result<()> {
        let whole = stack.absolute(whole);
        self.push_key(stack, key)?;
        stack.insert(-2);
        if stack.is_table(whole) {
            return stack.raw_set(whole);
        }
        stack.push_copy(whole);
        stack.insert(-3);
        stack.set_indexed()
    }
}

/// Names come first, then integers by their size, then all other keys.
fn sort_parts(parts: &mut [Part]) {
    parts.sort_by_cached_key(|part| match part.key {
        Key::Index(index) => (1, index, String::new()),
        _ => (if part.name.starts_with('[') { 2 } else { 0 }, 0, part.name.clone()),
    });
}
