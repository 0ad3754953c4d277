//! Values as text, and the instructions that work on strings.

use super::Vm;
use super::access::position;
use super::array::Array;
use super::fault::{Outcome, fail};
use super::heap::MAX_CELL;
use super::stack::Frame;
use super::string::{CHUNK, Str, copy_bytes};
use super::value::{Value, View};
use crate::snake::optimizer::Source;
use smallvec::SmallVec;
use std::fmt::Write;
use std::mem::MaybeUninit;

/// Deeper arrays and maps print as `[...]`, as one that holds itself does.
const MAX_PRINTED_DEPTH: usize = 32;

/// Writes values as `print` shows them, within the script's time and memory.
pub struct Printer<'a> {
    vm: &'a Vm,
    pub text: String,
    /// The arrays and maps that are being written.
    open: SmallVec<[u64; 8]>,
}

impl<'a> Printer<'a> {
    pub fn new(vm: &'a Vm) -> Printer<'a> {
        Printer { vm, text: vm.spare_text.take(), open: SmallVec::new() }
    }

    pub fn push(&mut self, text: &str) -> Outcome<()> {
        self.vm.memory.heap.admit(self.text.len() + text.len())?;
        self.text.push_str(text);
        self.vm.labor(1 + text.len() / 64)
    }

    pub fn value(&mut self, value: Value) -> Outcome<()> {
        match value.view() {
            View::Null => self.push("null"),
            View::Bool(truth) => self.push(if truth { "true" } else { "false" }),
            View::Int(int) => self.push(itoa::Buffer::new().format(int)),
            View::Float(float) => self.float(float, float.is_nan()),
            View::Str(text) => self.push(text.text()),
            View::Entity(id) => self.push(itoa::Buffer::new().format(id)),
            View::Handle(id) => self.push(&format!("handle({id})")),
            View::Component { kind, entity } => {
                self.push(&format!("{}({entity})", self.vm.component_name(kind)))
            }
            View::Function => match value.as_function() {
                Some(cell) => {
                    self.push(&format!("function {}", cell.name.split('%').next().unwrap_or_default()))
                }
                None => self.push("function"),
            },
            View::Vector(vector) => {
                self.push(value.type_name())?;
                for (index, lane) in vector.lanes[..vector.size()].iter().enumerate() {
                    self.push(if index == 0 { "(" } else { ", " })?;
                    self.float(*lane, lane.is_nan())?;
                }
                self.push(")")
            }
            View::Array(array) => self.nested(value, ["[", "]"], array.iter().map(|item| (None, item))),
            View::Map(map) => self.nested(
                value,
                ["{", "}"],
                map.entries(&self.vm.memory).map(|(key, item)| (Some(key), item)),
            ),
        }
    }

    fn float(&mut self, float: impl ryu::Float, is_nan: bool) -> Outcome<()> {
        if is_nan { self.push("nan") } else { self.push(ryu::Buffer::new().format(float)) }
    }

    fn nested(
        &mut self,
        container: Value,
        [open, close]: [&str; 2],
        items: impl Iterator<Item = (Option<Value>, Value)>,
    ) -> Outcome<()> {
        self.push(open)?;
        if self.open.len() >= MAX_PRINTED_DEPTH || self.open.contains(&container.bits()) {
            self.push("...")?;
            return self.push(close);
        }
        self.open.push(container.bits());
        for (index, (key, item)) in items.enumerate() {
            self.push(if index == 0 { "" } else { ", " })?;
            if let Some(key) = key {
                if key.as_str().is_some_and(|key| is_name(key.text())) {
                    self.value(key)
                } else {
                    self.quoted(key)
                }?;
                self.push(": ")?;
            }
            self.quoted(item)?;
        }
        self.open.pop();
        self.push(close)
    }

    /// Writes a string as source would spell it, and anything else as usual.
    fn quoted(&mut self, value: Value) -> Outcome<()> {
        let Some(text) = value.as_str() else { return self.value(value) };
        self.vm.memory.heap.admit(self.text.len() + text.len())?;
        self.vm.labor(text.len() / 4)?;
        self.text.push('"');
        for character in text.text().chars() {
            match character {
                '"' | '\\' | '\n' | '\t' | '\r' | '\0' => self.text.extend(character.escape_debug()),
                '\x01'..' ' | '\x7f' => _ = write!(self.text, "\\x{:02x}", character as u32),
                _ => self.text.push(character),
            }
        }
        self.push("\"")
    }

    pub fn finish(self) -> Outcome<Value> {
        self.vm.memory.string(&self.text)
    }
}

impl Drop for Printer<'_> {
    fn drop(&mut self) {
        const KEPT_BYTES: usize = 16 << 10;
        if self.text.capacity() <= KEPT_BYTES {
            self.text.clear();
            self.vm.spare_text.set(std::mem::take(&mut self.text));
        }
    }
}

/// The digits of a number that has at most eight, with the first one lowest, and how many there are.
#[inline(always)]
fn digits_of(number: u32) -> (u64, usize) {
    // Each step splits every field of the word in two. The products divide by 100 and by 10.
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    let digits = tens | (twos - tens * 10) << 8;
    let leading_zeros = (digits.trailing_zeros() / 8).min(7);
    ((digits | u64::from_le_bytes([b'0'; 8])) >> (8 * leading_zeros), 8 - leading_zeros as usize)
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first))
        && text.chars().all(unicode_ident::is_xid_continue)
}

impl Vm {
    /// The shortcut of `$`: strings and ints that together fit a small object.
    #[inline(never)]
    pub(in crate::snake) fn concat_short(&self, frame: Frame, sources: &[Source<Value>]) -> Option<Str> {
        let (mut chunk, mut bytes, mut chars) = (0, 0, 0);
        for source in sources {
            let part = frame.read(source);
            let (piece, length, count) = match (part.as_str(), part.as_int()) {
                (Some(text), _) => (text.chunk(), text.len(), text.chars()),
                (_, Some(int @ 0..100_000_000)) => {
                    let (digits, count) = digits_of(int as u32);
                    (digits.into(), count, count)
                }
                _ => (0, CHUNK, 0),
            };
            if bytes + length >= CHUNK {
                return self.concat_in_buffer(frame, sources);
            }
            chunk |= piece << (8 * bytes);
            (bytes, chars) = (bytes + length, chars + count);
        }
        // SAFETY: the chunk is made of whole strings and digits, which were counted and leave room for a zero.
        unsafe { Str::short(&self.memory.heap, chunk, bytes, chars) }.ok()
    }

    #[inline(never)]
    fn concat_in_buffer(&self, frame: Frame, sources: &[Source<Value>]) -> Option<Str> {
        let mut buffer = [MaybeUninit::<u8>::uninit(); MAX_CELL / 2];
        let mut digits = itoa::Buffer::new();
        let (mut bytes, mut chars) = (0, 0);
        for source in sources {
            let part = frame.read(source);
            let string = part.as_str();
            let (text, count) = match &string {
                Some(text) => (text.text(), text.chars()),
                None => Some(digits.format(part.as_int()?)).map(|text| (text, text.len()))?,
            };
            let room = buffer.get_mut(bytes..bytes + text.len())?;
            // SAFETY: `room` is as long as the text.
            unsafe { copy_bytes(text.as_bytes(), room.as_mut_ptr().cast()) };
            bytes += text.len();
            chars += count;
        }
        // SAFETY: that many bytes were just copied, from whole strings whose characters were counted.
        unsafe {
            let text = str::from_utf8_unchecked(buffer[..bytes].assume_init_ref());
            Str::joined(&self.memory.heap, &[text], chars).ok()
        }
    }

    pub(super) fn concat(&self, parts: &[Value]) -> Outcome<Value> {
        // A long string is usually being added to, so it is copied only once.
        let head = parts[0].as_str();
        let mut tail = Printer::new(self);
        parts[usize::from(head.is_some())..].iter().try_for_each(|&part| tail.value(part))?;
        let Some(head) = head else { return tail.finish() };
        self.memory.heap.admit(head.len() + tail.text.len())?;
        let chars = head.chars() + tail.text.chars().count();
        // SAFETY: that is the count of both parts.
        unsafe { Str::joined(&self.memory.heap, &[head.text(), &tail.text], chars) }.map(Value::from)
    }

    /// The characters from `start` up to `end`.
    #[inline]
    pub(in crate::snake) fn slice<'a>(&self, text: &'a Str, start: usize, end: usize) -> &'a str {
        &text.text()[self.memory.byte_offset(*text, start)..self.memory.byte_offset(*text, end)]
    }

    pub(super) fn get_char(&self, text: Value, index: Value) -> Outcome<Value> {
        let Some(text) = text.as_str() else { fail!("GetChar needs a string, not {}", text.described()) };
        let index = position(index, text.chars(), "a string")?;
        self.memory.string(self.slice(&text, index, index + 1))
    }

    pub(super) fn set_char(&self, text: Value, index: Value, replacement: Value) -> Outcome<Value> {
        let (Some(text), Some(replacement)) = (text.as_str(), replacement.as_str()) else {
            fail!("SetChar needs two strings, not {} and {}", text.described(), replacement.described());
        };
        if replacement.is_empty() {
            fail!("SetChar needs a character, not an empty string");
        }
        let index = position(index, text.chars(), "a string")?;
        let parts = [
            self.slice(&text, 0, index),
            self.slice(&replacement, 0, 1),
            self.slice(&text, index + 1, usize::MAX),
        ];
        self.memory.heap.admit(text.len())?;
        // SAFETY: one character has taken the place of another.
        unsafe { Str::joined(&self.memory.heap, &parts, text.chars()) }.map(Value::from)
    }

    pub(super) fn characters(&self, text: Str) -> Outcome<Value> {
        self.array_of_strings(text.text().split_inclusive(|_| true))
    }

    pub(super) fn array_of_strings<'a>(&self, parts: impl Iterator<Item = &'a str>) -> Outcome<Value> {
        let array = Array::from_slice(&self.memory.heap, &[])?;
        for part in parts {
            array.push(&self.memory.heap, self.memory.string(part)?)?;
            self.labor(2 + part.len() / 16)?;
        }
        Ok(array.into())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn digits_are_those_of_the_library() {
        for number in (0..20_000).chain((0..100_000_000).step_by(997)).chain([99_999_999]) {
            let (digits, count) = super::digits_of(number);
            let mut expected = number.to_string().into_bytes();
            assert_eq!(count, expected.len());
            expected.resize(8, 0);
            assert_eq!(digits.to_le_bytes()[..], expected);
        }
    }
}
