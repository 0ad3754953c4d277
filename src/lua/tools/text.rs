//! A value as one short line. No `__tostring` runs.

use crate::lua::boundary::components::component_at;
use crate::lua::boundary::objects::object_at;
use crate::lua::boundary::structs::{name_of, struct_at};
use crate::lua::ffi;
use crate::lua::scripts::tokens::{is_name, token_length};
use crate::lua::state::Lua;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::lua::tools::frames::calls_on;
use crate::lua::tools::parts::{Key, item_count, part_count, stored_fields};
use crate::runtime::{ObjectKind, Result};
use std::fmt::Write;

/// How many of its parts a table, a struct or a component shows.
const MOST_PARTS: usize = 5;
/// Those of a table are the first by name among so many of its entries.
const MOST_ENTRIES_SORTED: usize = 64;
const MOST_STRING_BYTES: usize = 4000;
/// The same for a string that is a part.
const MOST_INNER_STRING_BYTES: usize = 32;

/// As Lua would read it, but for the dots after one that is cut short.
fn quoted(bytes: &[u8], most_bytes: usize) -> String {
    // A character is left out whole.
    let begins_character = |at: &usize| bytes.get(*at).is_none_or(|byte| byte & 0xC0 != 0x80);
    let most_bytes = most_bytes.min(bytes.len());
    let length = (most_bytes.saturating_sub(3)..=most_bytes).rfind(begins_character).unwrap_or(most_bytes);

    let mut text = String::from('"');
    for chunk in bytes[..length].utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\\' | '\n' | '\r' | '\t' => text.extend(character.escape_default()),
                _ if character.is_ascii_control() => _ = write!(text, "\\x{:02X}", character as u8),
                _ => text.push(character),
            }
        }
        for byte in chunk.invalid() {
            _ = write!(text, "\\x{byte:02X}");
        }
    }
    text + if length < bytes.len() { "\"..." } else { "\"" }
}

fn in_braces(mut parts: Vec<String>, has_more: bool) -> String {
    if has_more {
        parts.push("...".to_owned());
    }
    format!("{{{}}}", parts.join(", "))
}

impl Lua {
    /// As `type` gives it, but for vectors and the engine's types.
    pub(super) fn type_name_of(&self, stack: LuaStack, index: StackIndex) -> String {
        match stack.type_of(index) {
            ffi::LUA_TTABLE => "table".to_owned(),
            _ => stack.type_name(index),
        }
    }

    pub(super) fn text_of(&self, stack: LuaStack, index: StackIndex) -> Result<String> {
        let index = stack.absolute(index);
        if stack.is_string(index) {
            return Ok(text_of_string(stack, index, MOST_STRING_BYTES));
        }
        let preview = match stack.is_table(index) {
            true => Some(self.preview_of_table(stack, index)?),
            false => self.preview_of_userdata(stack, index)?,
        };
        let Some(preview) = preview else { return self.inner_text_of(stack, index) };
        Ok(match self.title_of_whole(stack, index) {
            Some(title) => format!("{title} {preview}"),
            None => preview,
        })
    }

    /// For a value that is shown as a part of another, and so shows no parts of its own.
    fn inner_text_of(&self, stack: LuaStack, index: StackIndex) -> Result<String> {
        if let Some((kind, parts)) = stack.vector(index) {
            let parts: Vec<_> = parts[..part_count(kind)].iter().map(f32::to_string).collect();
            return Ok(format!("{}({})", stack.type_name(index), parts.join(", ")));
        }
        Ok(match stack.type_of(index) {
            ffi::LUA_TNIL => "nil".to_owned(),
            ffi::LUA_TBOOLEAN => stack.is_true(index).to_string(),
            ffi::LUA_TNUMBER => stack.number_as_text(index)?,
            ffi::LUA_TSTRING => text_of_string(stack, index, MOST_INNER_STRING_BYTES),
            ffi::LUA_TFUNCTION => self.text_of_function(stack, index),
            _ if let Some(title) = self.title_of_whole(stack, index) => title,
            ffi::LUA_TTABLE => "{...}".to_owned(),
            _ => self.text_of_thread(stack, index).unwrap_or_else(|| self.address_of(stack, index)),
        })
    }

    fn address_of(&self, stack: LuaStack, index: StackIndex) -> String {
        format!("{}: {:p}", self.type_name_of(stack, index), stack.address(index))
    }

    /// For an instance, or one of the engine's values.
    fn title_of_whole(&self, stack: LuaStack, index: StackIndex) -> Option<String> {
        if let Some(slot) = self.slot_at(stack, index) {
            let instance = self.services.instance(slot);
            return Some(format!(
                "{} of entity {}",
                self.services.script(instance.script).name,
                instance.entity
            ));
        }
        if let Some((component, entity)) = component_at(stack, index) {
            return Some(format!("{} of entity {entity}", component.declared().name));
        }
        if let Some(held) = struct_at(stack, index) {
            return Some(name_of(held.layout()));
        }

        let held = object_at(stack, index)?;
        let name = &held.ty().name;
        Some(match (held.live_object(), &held.ty().kind) {
            (Err(_), _) => format!("{name}: withdrawn"),
            (Ok(_), ObjectKind::Buffer(_)) => format!("{name} of {} elements", item_count(stack, index)),
            (Ok(object), _) => format!("{name}: {:#x}", object.address()),
        })
    }

    fn text_of_function(&self, stack: LuaStack, index: StackIndex) -> String {
        let name = match stack.definition_of(index) {
            Some(definition) if definition.is_of_prelude => None,
            Some(found) => Some(self.title_of(&found.path, found.first_line, found.last_line, || None)),
            None => self.name_of_native(stack, index),
        };
        match name {
            Some(name) if name.starts_with("function ") => name,
            Some(name) => format!("function {name}"),
            None => "function".to_owned(),
        }
    }

    fn text_of_thread(&self, stack: LuaStack, index: StackIndex) -> Option<String> {
        // SAFETY: the value stays where it is.
        let thread = unsafe { stack.stack_of_thread(index) }?;
        let call = calls_on(thread).find(|call| call.is_of_script());
        Some(match call.and_then(|call| Some((call.path()?, call.facts.line))) {
            Some((path, line)) => format!("coroutine at {path}:{line}"),
            None => "coroutine".to_owned(),
        })
    }

    /// A name, or in brackets the key as a script would write it.
    pub(super) fn name_of_key(&self, stack: LuaStack, index: StackIndex) -> Result<String> {
        let index = stack.absolute(index);
        if let Some(name) = stack.text(index).filter(|name| is_name(name) && token_length(name) == name.len())
        {
            return Ok(name);
        }
        let is_told_by_text = stack.vector(index).is_some()
            || matches!(stack.type_of(index), ffi::LUA_TBOOLEAN | ffi::LUA_TNUMBER | ffi::LUA_TSTRING);
        let key = if is_told_by_text { self.text_of(stack, index)? } else { self.address_of(stack, index) };
        Ok(format!("[{key}]"))
    }

    /// The first few items of a table, an array or a buffer.
    fn first_items(&self, stack: LuaStack, index: StackIndex) -> Result<Vec<String>> {
        let shown = 1..=item_count(stack, index).min(MOST_PARTS) as i64;
        shown.map(|position| self.text_of_part(stack, index, &Key::Index(position))).collect()
    }

    fn text_of_part(&self, stack: LuaStack, whole: StackIndex, key: &Key) -> Result<String> {
        self.push_part_of(stack, whole, key)?;
        let text = self.inner_text_of(stack, stack.top());
        stack.pop(1);
        text
    }

    fn preview_of_table(&self, stack: LuaStack, table: StackIndex) -> Result<String> {
        let length = stack.raw_length(table);
        let mut parts = self.first_items(stack, table)?;
        if length > MOST_PARTS {
            return Ok(in_braces(parts, true));
        }

        let top = stack.top();
        let mut entries = Vec::new();
        stack.push_nil();
        while entries.len() < MOST_ENTRIES_SORTED && stack.next(table)? {
            if !stack.integer(-2).is_some_and(|key| (1..=length as i64).contains(&key)) {
                entries.push(format!(
                    "{} = {}",
                    self.name_of_key(stack, -2)?,
                    self.inner_text_of(stack, top + 2)?
                ));
            }
            stack.pop(1);
        }
        stack.set_top(top);

        entries.sort();
        let has_more = length + entries.len() > MOST_PARTS;
        parts.extend(entries.into_iter().take(MOST_PARTS - length));
        Ok(in_braces(parts, has_more))
    }

    /// `None` for a value that has no fields or items.
    fn preview_of_userdata(&self, stack: LuaStack, index: StackIndex) -> Result<Option<String>> {
        if component_at(stack, index).is_some_and(|(component, entity)| component.locate(entity).is_err()) {
            return Ok(Some("(removed)".to_owned()));
        }
        let fields = stored_fields(stack, index);
        let mut parts = self.first_items(stack, index)?;
        for field in fields.iter().take(MOST_PARTS) {
            parts.push(format!("{} = {}", field.name, self.text_of_part(stack, index, &field.key)?));
        }
        let has_more = fields.len() + item_count(stack, index) > MOST_PARTS;
        Ok((!parts.is_empty()).then(|| in_braces(parts, has_more)))
    }
}

fn text_of_string(stack: LuaStack, index: StackIndex, most_bytes: usize) -> String {
    // SAFETY: the bytes are copied at once.
    quoted(unsafe { stack.borrow_bytes(index) }.unwrap_or_default(), most_bytes)
}

#[test]
fn a_string_is_quoted_as_lua_would_read_it() {
    assert_eq!(quoted(b"a\"b\\\n\0\xff", 20), r#""a\"b\\\n\x00\xFF""#);
    assert_eq!(quoted("守卫们".as_bytes(), 9), "\"守卫们\"");
    assert_eq!(quoted("守卫们".as_bytes(), 8), "\"守卫\"...");
}
