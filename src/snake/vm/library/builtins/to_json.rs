//! `to_json(value, indent)`.

use super::arguments::BuiltinCall;
use crate::runtime::MAX_VALUE_DEPTH;
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::library::ValuePrinter;
use crate::snake::vm::library::queues::QueuedItems;
use crate::snake::vm::machine::{SCANNED_BYTES_PER_FUEL, Vm};
use crate::snake::vm::values::{Vector, View, VmValue, tag};

/// The most spaces for each level.
const MAX_INDENT: usize = 16;
/// A string is escaped a piece at a time, since the escapes may make it six times as long.
const PIECE_BYTES: usize = 4096;

pub fn to_json(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let indent = if call.values.len() > 1 { call.size(1)? } else { 0 };
    if indent > MAX_INDENT {
        fail!("to_json: the indent can be at most {MAX_INDENT}");
    }
    let mut writer =
        JsonWriter { vm, out: ValuePrinter::new(vm), indent: " ".repeat(indent), open: Vec::new() };
    writer.value(call.values[0])?;
    writer.out.finish()
}

struct JsonWriter<'a> {
    vm: &'a Vm,
    /// It sees to the fuel, and to the limits of time and memory.
    out: ValuePrinter<'a>,
    /// Empty for JSON on one line.
    indent: String,
    /// The addresses of the arrays and maps that are being written.
    open: Vec<u64>,
}

impl JsonWriter<'_> {
    fn value(&mut self, value: VmValue) -> VmResult<()> {
        match value.view() {
            View::Null | View::Bool(_) | View::Int(_) => self.out.value(value),
            View::Float(float) => self.float(float),
            View::Str(string) => self.string(string.text()),
            View::Vector(vector) => self.vector(vector),
            View::Array(array) => self.nested(value, ["[", "]"], array.iter().map(|item| (None, item))),
            View::Map(map) => {
                let entries = map.entries(&self.vm.memory).map(|(key, item)| (Some(key), item));
                self.nested(value, ["{", "}"], entries)
            }
            View::ClassObject(_) if let Some(queued) = QueuedItems::of(self.vm, value) => {
                self.nested(value, ["[", "]"], queued.items().map(|item| (None, item)))
            }
            View::ClassObject(object) => {
                self.nested(value, ["{", "}"], object.fields().map(|(name, item)| (Some(name.into()), item)))
            }
            _ => fail!("to_json: JSON cannot hold {}", value.described()),
        }
    }

    fn float(&mut self, float: impl ryu::Float + Into<f64>) -> VmResult<()> {
        if !float.into().is_finite() {
            fail!("to_json: JSON cannot hold a float that is infinite or NaN");
        }
        self.out.push(ryu::Buffer::new().format_finite(float))
    }

    fn string(&mut self, mut text: &str) -> VmResult<()> {
        self.vm.spend_fuel(text.len() / SCANNED_BYTES_PER_FUEL);
        self.out.push("\"")?;
        while !text.is_empty() {
            let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
            let quoted = serde_json::to_string(piece).expect("JSON can hold any text");
            self.out.push(&quoted[1..quoted.len() - 1])?;
            text = rest;
        }
        self.out.push("\"")
    }

    fn vector(&mut self, vector: Vector) -> VmResult<()> {
        let separator = if self.indent.is_empty() { "," } else { ", " };
        for (index, &lane) in vector.lanes[..vector.size()].iter().enumerate() {
            self.out.push(if index == 0 { "[" } else { separator })?;
            self.float(lane)?;
        }
        self.out.push("]")
    }

    /// Writes an array, whose items have no keys, or a map.
    fn nested(
        &mut self,
        container: VmValue,
        [open, close]: [&str; 2],
        items: impl Iterator<Item = (Option<VmValue>, VmValue)>,
    ) -> VmResult<()> {
        if self.open.contains(&container.bits()) {
            fail!("to_json: {} contains itself", container.described());
        }
        if self.open.len() >= MAX_VALUE_DEPTH {
            fail!("to_json: the value is nested over {MAX_VALUE_DEPTH} deep");
        }

        self.out.push(open)?;
        self.open.push(container.bits());
        let mut is_empty = true;
        for (key, item) in items {
            if !is_empty {
                self.out.push(",")?;
            }
            is_empty = false;
            self.new_line()?;
            if let Some(key) = key {
                self.key(key)?;
            }
            self.value(item)?;
        }
        self.open.pop();
        if !is_empty {
            self.new_line()?;
        }
        self.out.push(close)
    }

    fn key(&mut self, key: VmValue) -> VmResult<()> {
        if let Some(text) = key.as_text() {
            self.string(text)?;
        } else if key.is(tag::INT) {
            self.string(itoa::Buffer::new().format(key.bits() as i64))?;
        } else {
            fail!("to_json: a key must be a string or an int, not {}", key.described());
        }
        self.out.push(if self.indent.is_empty() { ":" } else { ": " })
    }

    fn new_line(&mut self) -> VmResult<()> {
        if !self.indent.is_empty() {
            self.out.push("\n")?;
            for _ in 0..self.open.len() {
                self.out.push(&self.indent)?;
            }
        }
        Ok(())
    }
}
