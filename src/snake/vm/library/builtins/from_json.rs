//! `from_json(text)`. The parser makes the script's values directly, so the limits of time and memory hold throughout.

use super::arguments::BuiltinCall;
use super::text::scanned_string;
use crate::runtime::MAX_VALUE_DEPTH;
use crate::snake::vm::base::{Fault, VmResult};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Array, Key, Map, VmValue};
use serde_core::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use std::cell::Cell;
use std::fmt;

/// For making a value or a key, and storing it.
const FUEL_PER_VALUE: usize = 4;

pub fn from_json(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let string = scanned_string(vm, call)?;
    // Some editors start a file with a byte order mark.
    let text = string.text().strip_prefix('\u{feff}').unwrap_or(string.text());

    let fault = Cell::new(None);
    let mut parser = serde_json::Deserializer::from_str(text);
    let value = JsonReader { vm, fault: &fault, depth: 0 }.deserialize(&mut parser);
    value
        .and_then(|value| parser.end().map(|()| value))
        .map_err(|error| fault.take().unwrap_or_else(|| Fault::script(format!("from_json: {error}"))))
}

#[derive(Clone, Copy)]
struct JsonReader<'a> {
    vm: &'a Vm,
    /// Why the VM has stopped the parser, whose own errors can hold only text.
    fault: &'a Cell<Option<Box<Fault>>>,
    /// How many arrays and maps are open.
    depth: usize,
}

impl JsonReader<'_> {
    fn or_stop<T, E: Error>(self, result: VmResult<T>) -> Result<T, E> {
        result.map_err(|fault| {
            self.fault.set(Some(fault));
            E::custom("stopped")
        })
    }

    /// The reader for the contents of a new array or map.
    fn inside<E: Error>(self) -> Result<Self, E> {
        if self.depth >= MAX_VALUE_DEPTH {
            return Err(E::custom(format_args!("the value is nested over {MAX_VALUE_DEPTH} deep")));
        }
        self.or_stop(self.vm.memory.heap.admit(0))?;
        Ok(JsonReader { depth: self.depth + 1, ..self })
    }

    /// A key that scripts use as a name keeps the map a record. The last of two equal keys wins.
    fn set_entry(self, map: Map, key: &str, value: VmValue) -> VmResult<()> {
        let memory = &self.vm.memory;
        match memory.find_constant(key) {
            Some(name) => map.set_field(memory, name, value),
            None => map.set(memory, Key::checked(memory.string(key)?)?, value),
        }
    }
}

impl<'de> DeserializeSeed<'de> for JsonReader<'_> {
    type Value = VmValue;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<VmValue, D::Error> {
        self.or_stop(self.vm.spend_fuel_within_time(FUEL_PER_VALUE))?;
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for JsonReader<'_> {
    type Value = VmValue;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a JSON value")
    }

    fn visit_unit<E: Error>(self) -> Result<VmValue, E> {
        Ok(VmValue::NULL)
    }

    fn visit_bool<E: Error>(self, truth: bool) -> Result<VmValue, E> {
        Ok(VmValue::bool(truth))
    }

    fn visit_i64<E: Error>(self, int: i64) -> Result<VmValue, E> {
        Ok(VmValue::int(int))
    }

    fn visit_u64<E: Error>(self, int: u64) -> Result<VmValue, E> {
        Ok(i64::try_from(int).map_or(VmValue::float(int as f64), VmValue::int))
    }

    fn visit_f64<E: Error>(self, float: f64) -> Result<VmValue, E> {
        Ok(VmValue::float(float))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<VmValue, E> {
        self.or_stop(self.vm.memory.string(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<VmValue, A::Error> {
        let inside = self.inside()?;
        let heap = &self.vm.memory.heap;
        let array = self.or_stop(Array::from_slice(heap, &[]))?;
        while let Some(item) = items.next_element_seed(inside)? {
            self.or_stop(array.push(heap, item))?;
        }
        Ok(array.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<VmValue, A::Error> {
        let inside = self.inside()?;
        let map = self.or_stop(Map::empty(&self.vm.memory.heap))?;
        while let Some(key) = entries.next_key::<String>()? {
            self.vm.spend_fuel(FUEL_PER_VALUE);
            let value = entries.next_value_seed(inside)?;
            self.or_stop(self.set_entry(map, &key, value))?;
        }
        Ok(map.into())
    }
}
