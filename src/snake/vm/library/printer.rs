//! Values as text.

use super::queues::QueuedItems;
use crate::runtime::{FieldType, Layout};
use crate::snake::names::generated;
use crate::snake::vm::base::VmResult;
use crate::snake::vm::boundary::parts::Place;
use crate::snake::vm::boundary::{EngineValue, component, import_plain};
use crate::snake::vm::code::FunctionCell;
use crate::snake::vm::machine::{BYTES_PER_FUEL, Vm};
use crate::snake::vm::values::{View, VmValue};
use smallvec::SmallVec;
use std::fmt::Write;

/// Deeper arrays and maps print as `[...]`, as one that holds itself does.
const MAX_PRINTED_DEPTH: usize = 32;

/// One unit of fuel pays for escaping this many bytes.
const QUOTED_BYTES_PER_FUEL: usize = 4;
/// A buffer that has grown past this is not kept for the next printer.
const LARGEST_SPARE_TEXT: usize = 16 << 10;

/// Writes values as `print` shows them, within the script's time and memory.
pub struct ValuePrinter<'a> {
    vm: &'a Vm,
    pub text: String,
    /// The arrays and maps that are being written.
    open: SmallVec<[u64; 8]>,
}

impl<'a> ValuePrinter<'a> {
    pub fn new(vm: &'a Vm) -> ValuePrinter<'a> {
        ValuePrinter { vm, text: vm.spare_text.take(), open: SmallVec::new() }
    }

    pub fn push(&mut self, text: &str) -> VmResult<()> {
        self.vm.memory.heap.admit(self.text.len() + text.len())?;
        self.text.push_str(text);
        self.vm.spend_fuel_within_time(1 + text.len() / BYTES_PER_FUEL)
    }

    pub fn value(&mut self, value: VmValue) -> VmResult<()> {
        match value.view() {
            View::Null => self.push("null"),
            View::Bool(truth) => self.push(if truth { "true" } else { "false" }),
            View::Int(int) => self.push(itoa::Buffer::new().format(int)),
            View::Float(float) => self.float(float, float.is_nan()),
            View::Str(text) => self.push(text.text()),
            View::Entity(id) => self.push(itoa::Buffer::new().format(id)),
            View::Handle(id) => self.push(&format!("handle({id})")),
            View::Component { kind, entity } => {
                self.push(&format!("{}({entity})", component::name_of_kind(self.vm, kind)))
            }
            View::Function => match FunctionCell::of_callable(value)
                .filter(|cell| generated::parent_of(&cell.name).is_none())
            {
                Some(cell) => self.push(&format!("function {}", cell.described())),
                None => self.push("function"),
            },
            View::ClassObject(object) if let Some(queued) = QueuedItems::of(self.vm, value) => {
                self.push(&object.layout().name)?;
                self.nested(value, ["[", "]"], queued.items().map(|item| (None, item)))
            }
            View::ClassObject(object) => {
                self.push(&object.layout().name)?;
                self.nested(
                    value,
                    ["{", "}"],
                    object.fields().map(|(name, field)| (Some(name.into()), field)),
                )
            }
            View::Vector(vector) => self.vector(value.type_name(), &vector.lanes[..vector.size()]),
            View::Struct(whole) => self.place(Place::of(whole)),
            View::EngineObject => {
                self.push(value.type_name())?;
                let is_withdrawn = value.as_engine_object().is_some_and(|object| object.is_withdrawn());
                self.push(if is_withdrawn { " (withdrawn)" } else { "" })
            }
            View::Query(query) => {
                self.nested(value, ["[", "]"], query.entities().iter().map(|&id| (None, VmValue::entity(id))))
            }
            View::Array(array) => self.nested(value, ["[", "]"], array.iter().map(|item| (None, item))),
            View::Map(map) => self.nested(
                value,
                ["{", "}"],
                map.entries(&self.vm.memory).map(|(key, item)| (Some(key), item)),
            ),
        }
    }

    fn vector(&mut self, name: &str, lanes: &[f32]) -> VmResult<()> {
        self.push(name)?;
        for (index, lane) in lanes.iter().enumerate() {
            self.push(if index == 0 { "(" } else { ", " })?;
            self.float(*lane, lane.is_nan())?;
        }
        self.push(")")
    }

    /// Writes a struct as its name and a map, a fixed array as an array, or one of their parts.
    fn place(&mut self, place: Place) -> VmResult<()> {
        let (name, open, close) = match (place.layout(), place.scalar()) {
            (Layout::Struct(declared), _) => (declared.name.as_str(), "{", "}"),
            (_, None) => ("", "[", "]"),
            (Layout::Scalar(FieldType::F32), Some(EngineValue::Float(float))) => {
                return self.float(float as f32, float.is_nan());
            }
            (_, Some(wide @ (EngineValue::Vec4(lanes) | EngineValue::Quat(lanes)))) => {
                return self.vector(wide.type_name(), &lanes);
            }
            (_, Some(scalar)) => return self.value(import_plain(scalar).unwrap_or(VmValue::NULL)),
        };
        self.push(name)?;
        self.push(open)?;
        for (index, (field, part)) in place.parts().enumerate() {
            self.push(if index == 0 { "" } else { ", " })?;
            if let Some(field) = field {
                self.push(field)?;
                self.push(": ")?;
            }
            self.place(part)?;
        }
        self.push(close)
    }

    fn float(&mut self, float: impl ryu::Float, is_nan: bool) -> VmResult<()> {
        if is_nan { self.push("nan") } else { self.push(ryu::Buffer::new().format(float)) }
    }

    /// Writes an array, whose items have no keys, or a map.
    fn nested(
        &mut self,
        container: VmValue,
        [open, close]: [&str; 2],
        items: impl Iterator<Item = (Option<VmValue>, VmValue)>,
    ) -> VmResult<()> {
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
                    self.value(key)?;
                } else {
                    self.quoted(key)?;
                }
                self.push(": ")?;
            }
            self.quoted(item)?;
        }
        self.open.pop();
        self.push(close)
    }

    /// Writes a string as source would spell it, and anything else as usual.
    fn quoted(&mut self, value: VmValue) -> VmResult<()> {
        let Some(text) = value.as_str() else { return self.value(value) };
        self.vm.memory.heap.admit(self.text.len() + text.len())?;
        self.vm.spend_fuel_within_time(text.len() / QUOTED_BYTES_PER_FUEL)?;
        self.text.push('"');
        push_escaped(&mut self.text, text.text());
        self.push("\"")
    }

    /// Writes each of the values, with the separator between them.
    pub fn separated(&mut self, values: impl Iterator<Item = VmValue>, separator: &str) -> VmResult<()> {
        for (index, value) in values.enumerate() {
            self.push(if index == 0 { "" } else { separator })?;
            self.value(value)?;
        }
        Ok(())
    }

    /// The text as a script's string.
    pub fn finish(self) -> VmResult<VmValue> {
        self.vm.memory.string(&self.text)
    }
}

impl Drop for ValuePrinter<'_> {
    fn drop(&mut self) {
        if self.text.capacity() <= LARGEST_SPARE_TEXT {
            self.text.clear();
            self.vm.spare_text.set(std::mem::take(&mut self.text));
        }
    }
}

/// Writes a string as source would spell it between its quotes.
pub fn push_escaped(line: &mut String, text: &str) {
    for character in text.chars() {
        match character {
            '"' | '\\' | '\n' | '\t' | '\r' | '\0' => line.extend(character.escape_debug()),
            '\x01'..' ' | '\x7f' => {
                write!(line, "\\x{:02x}", character as u32).expect("a string takes any text")
            }
            _ => line.push(character),
        }
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first))
        && text.chars().all(unicode_ident::is_xid_continue)
}
