//! A value as one short line. It looks as `print` shows it, but is cut short, and spends no fuel.

use super::parts::{Part, PartReader, Style};
use crate::runtime::Enum;
use crate::snake::names::{continues_name, starts_name};
use crate::snake::vm::base::Owner;
use crate::snake::vm::boundary::component::name_of_kind;
use crate::snake::vm::code::FunctionCell;
use crate::snake::vm::library::push_escaped;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{View, VmValue, tag};

/// A string shows this many characters by itself, and fewer as a part.
const LONGEST_STRING: usize = 1000;
const LONGEST_INNER_STRING: usize = 40;
/// No further part is begun once the line has this many bytes.
const LONGEST_LINE: usize = 80;
/// Each takes at least three bytes with its comma, so no line has room for more.
const MOST_PARTS: usize = LONGEST_LINE / 3 + 2;
/// A value that lies this deep shows none of its parts.
const DEEPEST: usize = 2;

pub fn preview(reader: PartReader, value: VmValue, style: &Style) -> String {
    let mut line = Line { reader, text: String::new() };
    line.value(value, style, 0);
    line.text
}

pub fn type_name(vm: &Vm, value: VmValue, style: &Style) -> String {
    match (value.view(), style) {
        (View::Int(_), Style::Members(members)) if members.depth == 0 => members.enumeration.name.clone(),
        (View::Component { kind, .. }, _) => name_of_kind(vm, kind),
        _ => value.type_name().to_owned(),
    }
}

/// A map's key as a name, or else in brackets.
pub fn key_text(reader: PartReader, key: VmValue) -> String {
    match key.as_text() {
        Some(name) if name.starts_with(starts_name) && name.chars().all(continues_name) => name.to_owned(),
        Some(text) => format!("[{}]", quoted(text)),
        // Their numbers alone would look like ints.
        None if key.is(tag::ENTITY) => format!("[entity({})]", key.bits()),
        None => format!("[{}]", preview(reader, key, &Style::Plain)),
    }
}

/// What `$` would have made of these. `None` if one of them may have changed since.
pub fn join(vm: &Vm, owner: Owner, parts: &[VmValue]) -> Option<VmValue> {
    let mut text = String::new();
    for part in parts {
        match part.as_text() {
            Some(piece) => text += piece,
            None if part.is(tag::NULL
                | tag::BOOL
                | tag::NUMBER
                | tag::VECTOR
                | tag::ENTITY
                | tag::HANDLE) =>
            {
                text += &preview(PartReader { vm, owner }, *part, &Style::Plain);
            }
            None => return None,
        }
    }
    vm.memory.string(&text).ok()
}

fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    push_escaped(&mut quoted, text);
    quoted + "\""
}

struct Line<'a> {
    reader: PartReader<'a>,
    text: String,
}

impl Line<'_> {
    fn value(&mut self, value: VmValue, style: &Style, depth: usize) {
        match (value.view(), style) {
            (View::Null, _) => self.text += "null",
            (View::Bool(truth), _) => self.text += &truth.to_string(),
            (View::Int(int), Style::Members(members)) if members.depth == 0 => {
                self.member(&members.enumeration, int)
            }
            (View::Int(int), _) => self.text += &int.to_string(),
            (View::Float(float), Style::Single) => self.float(float as f32, float.is_nan()),
            (View::Float(float), _) => self.float(float, float.is_nan()),
            (View::Str(string), _) => self.string(string.text(), depth),
            (View::Entity(id), _) => self.text += &id.to_string(),
            (View::Handle(id), _) => self.text += &format!("handle({id})"),
            (View::Function, _) => match FunctionCell::of_callable(value) {
                Some(cell) if !cell.is_closure() => self.text += &format!("function {}", cell.described()),
                _ => self.text += "function",
            },
            (View::Vector(vector), _) => {
                self.text += value.type_name();
                for (index, lane) in vector.lanes[..vector.size()].iter().enumerate() {
                    self.text += if index == 0 { "(" } else { ", " };
                    self.float(*lane, lane.is_nan());
                }
                self.text += ")";
            }
            (View::EngineObject, _) if self.reader.item_count(value).is_none() => {
                let is_withdrawn = value.as_engine_object().is_some_and(|object| object.is_withdrawn());
                self.text += value.type_name();
                self.text += if is_withdrawn { " (withdrawn)" } else { "" };
            }
            _ => self.container(value, style, depth),
        }
    }

    fn container(&mut self, value: VmValue, style: &Style, depth: usize) {
        let is_fixed_array = value.as_struct().is_some_and(|whole| whole.declared().is_none());
        if value.is(tag::DECLARED | tag::COMPONENT) && !is_fixed_array {
            self.text += &type_name(self.reader.vm, value, &Style::Plain);
        }

        let is_list = self.reader.item_count(value).is_some();
        let limit = if depth < DEEPEST { MOST_PARTS } else { 1 };
        let parts = if is_list {
            self.reader.items(value, style, 0..limit)
        } else {
            self.reader.named_parts(value, limit)
        };
        self.text += if is_list { "[" } else { "{" };
        for (index, part) in parts.iter().enumerate() {
            self.text += if index == 0 { "" } else { ", " };
            if depth >= DEEPEST || self.text.len() >= LONGEST_LINE {
                self.text += "...";
                break;
            }
            self.part(part, is_list, depth + 1);
        }
        self.text += if is_list { "]" } else { "}" };
    }

    fn part(&mut self, part: &Part, is_item: bool, depth: usize) {
        if !is_item {
            let key = part.name.strip_prefix('[').and_then(|key| key.strip_suffix(']')).unwrap_or(&part.name);
            self.text.extend(key.chars().take(LONGEST_INNER_STRING));
            self.text += ": ";
        }
        match part.value {
            Ok(value) => self.value(value, &part.style, depth),
            Err(_) => self.text += "?",
        }
    }

    fn member(&mut self, enumeration: &Enum, value: i64) {
        let spelt = |member: &str| format!("{}.{member}", enumeration.name);
        let flags = enumeration.members.iter().filter(|&&(_, bits)| bits != 0 && value & bits == bits);
        self.text += &match enumeration.name_of(value) {
            Some(member) => spelt(member),
            None if enumeration.is_flags
                && value != 0
                && flags.clone().fold(0, |all, (_, bits)| all | bits) == value =>
            {
                flags.map(|(member, _)| spelt(member)).collect::<Vec<_>>().join(" | ")
            }
            None => value.to_string(),
        };
    }

    fn float(&mut self, float: impl ryu::Float, is_nan: bool) {
        let mut buffer = ryu::Buffer::new();
        self.text += if is_nan { "nan" } else { buffer.format(float) };
    }

    fn string(&mut self, string: &str, depth: usize) {
        let longest = if depth == 0 { LONGEST_STRING } else { LONGEST_INNER_STRING };
        let end = string.char_indices().nth(longest).map_or(string.len(), |(end, _)| end);
        self.text += &quoted(&string[..end]);
        self.text += if end < string.len() { "..." } else { "" };
    }
}
