//! Elements and members: `a[i]` and `m.name`, on every type that has them.

use super::Vm;
use super::array::Array;
use super::code::{Instruction, REGISTER, flag};
use super::fault::{Outcome, fail};
use super::instance::Owner;
use super::map::Map;
use super::operators::Number;
use super::shape::DICTIONARY;
use super::string::Str;
use super::table::Key;
use super::value::{Value, Vector, View, tag};
use crate::snake::optimizer::{Source, lane_named};

pub fn key_of(value: Value) -> Outcome<Key> {
    match Key::of(value) {
        Some(key) => Ok(key),
        None => fail!("a map's key must be a string, an int or an entity, not {}", value.described()),
    }
}

/// The position that `index` names among the `len` of `what`.
pub fn position(index: Value, len: usize, what: &str) -> Outcome<usize> {
    match Number::of(index).map(Number::whole) {
        Some(Some(int)) if (0..len as i64).contains(&int) => Ok(int as usize),
        Some(Some(int)) => fail!("index {int} is out of range for {what} of length {len}"),
        Some(None) => fail!("an index must be a whole number; use int() or floor()"),
        None => fail!("an index must be an int, not {}", index.described()),
    }
}

pub fn name_of(name: Value) -> Str {
    name.as_str().expect("the verifier allows only strings as names")
}

fn lane_of(vector: Vector, container: Value, name: &str) -> Outcome<usize> {
    match lane_named(name).filter(|&lane| lane < vector.size()) {
        Some(lane) => Ok(lane),
        None => fail!("{} has no member '{name}'", container.described()),
    }
}

impl Vm {
    pub(super) fn get_index(&self, owner: Owner, container: Value, index: Value) -> Outcome<Value> {
        match container.view() {
            View::Array(array) => {
                Ok(array.get(position(index, array.len(), "an array")?).unwrap_or(Value::NULL))
            }
            View::Map(map) => Ok(map.get(&self.memory, key_of(index)?).unwrap_or(Value::NULL)),
            View::Str(_) => self.get_char(container, index),
            View::Component { .. } if index.is(tag::STRING) => {
                self.read_component(owner, None, container, name_of(index))
            }
            _ => fail!("cannot index {} with {}", container.described(), index.described()),
        }
    }

    pub(super) fn set_index(
        &self,
        owner: Owner,
        container: Value,
        index: Value,
        value: Value,
    ) -> Outcome<()> {
        match container.view() {
            View::Array(array) => {
                _ = array.set(&self.memory.heap, position(index, array.len(), "an array")?, value)
            }
            View::Map(map) => map.set(&self.memory, key_of(index)?, value)?,
            View::Str(_) => fail!("a string cannot be changed; make a new one with substr and $"),
            View::Component { .. } if index.is(tag::STRING) => {
                self.write_component(owner, None, container, name_of(index), value)?
            }
            _ => fail!("cannot index {} with {}", container.described(), index.described()),
        }
        Ok(())
    }

    /// Finds a field, and leaves its place in the instruction's cache.
    #[inline]
    fn find_field(&self, instruction: &Instruction, map: Map, name: Str) -> Option<usize> {
        let slot = map.find(&self.memory, Key::text(name));
        match slot {
            Some(slot) if map.shape() != DICTIONARY => {
                // SAFETY: the shape has the field in this slot.
                unsafe { instruction.remember(map.shape(), slot as u32 * REGISTER) }
            }
            None if map.shape() != DICTIONARY => instruction.raise(flag::POLYMORPHIC),
            _ => instruction.raise(flag::IRREGULAR),
        }
        slot
    }

    /// The second shortcut of `GetField`: what cannot fail or run scripts. `Value::NONE` for the rest.
    #[inline(never)]
    pub(super) fn get_cached_member(&self, instruction: &Instruction, container: Value) -> Value {
        let name = name_of(instruction.k.get());
        if let Some(map) = container.as_map() {
            self.find_field(instruction, map, name).map_or(Value::NULL, |slot| map.at(slot))
        } else if let (tag::VEC3, &[letter @ b'x'..=b'z']) = (container.tag(), name.text().as_bytes()) {
            Value::float(container.lanes()[usize::from(letter - b'x')].into())
        } else {
            self.read_cached_component(instruction, container).unwrap_or(Value::NONE)
        }
    }

    /// The second shortcut of `SetField`. False if it has done nothing.
    #[inline(never)]
    pub(super) fn set_cached_member(
        &self,
        instruction: &Instruction,
        container: Value,
        value: Value,
    ) -> bool {
        match (container.as_map(), &instruction.step().sources[1]) {
            (Some(map), &Source::Constant(name)) => {
                self.set_field(instruction, map, name_of(name), value).is_ok()
            }
            _ => self.write_cached_component(instruction, container, value),
        }
    }

    #[inline]
    fn set_field(&self, instruction: &Instruction, map: Map, name: Str, value: Value) -> Outcome<()> {
        if self.find_field(instruction, map, name).is_none() {
            instruction.raise(flag::IRREGULAR);
        }
        map.set_field(&self.memory, name, value)
    }

    /// The shortcut of `CallMethod`: the function that a map has under the step's name, or `Value::NONE`.
    #[inline(never)]
    pub(super) fn find_method(&self, instruction: &Instruction, object: Value) -> Value {
        let (Some(map), &Source::Constant(name)) = (object.as_map(), &instruction.step().sources[1]) else {
            return Value::NONE;
        };
        self.find_field(instruction, map, name_of(name)).map_or(Value::NONE, |slot| map.at(slot))
    }

    pub(super) fn get_member(
        &self,
        owner: Owner,
        instruction: &Instruction,
        container: Value,
        name: Value,
    ) -> Outcome<Value> {
        let name = name_of(name);
        match container.view() {
            View::Map(map) => {
                Ok(self.find_field(instruction, map, name).map_or(Value::NULL, |slot| map.at(slot)))
            }
            View::Vector(vector) => {
                Ok(Value::float(vector.lanes[lane_of(vector, container, name.text())?].into()))
            }
            View::Component { .. } => self.read_component(owner, Some(instruction), container, name),
            _ => fail!("cannot read the member '{}' of {}", name.text(), container.described()),
        }
    }

    /// Gives the container, which is a new one if it is a vector.
    pub(super) fn set_member(
        &self,
        owner: Owner,
        instruction: &Instruction,
        container: Value,
        name: Value,
        value: Value,
    ) -> Outcome<Value> {
        let name = name_of(name);
        match container.view() {
            View::Map(map) => self.set_field(instruction, map, name, value)?,
            View::Vector(mut vector) => {
                let lane = lane_of(vector, container, name.text())?;
                let Some(number) = Number::of(value) else {
                    fail!("a vector's {} must be a number, not {}", name.text(), value.described());
                };
                vector.lanes[lane] = number.float() as f32;
                return self.memory.heap.vector(vector);
            }
            View::Component { .. } => {
                self.write_component(owner, Some(instruction), container, name, value)?
            }
            _ => fail!("cannot set the member '{}' of {}", name.text(), container.described()),
        }
        Ok(container)
    }

    /// The function that `object.name(...)` calls, where the object is no component.
    pub(super) fn method(&self, instruction: &Instruction, object: Value, name: Value) -> Outcome<Value> {
        let name = name_of(name);
        let Some(map) = object.as_map() else {
            fail!("cannot call the method '{}' of {}", name.text(), object.described())
        };
        match self.find_field(instruction, map, name) {
            Some(slot) => Ok(map.at(slot)),
            None => fail!("the map has no function '{}'", name.text()),
        }
    }

    /// A map from its keys followed by its values.
    pub(super) fn new_dictionary(&self, keys_and_values: &[Value]) -> Outcome<Value> {
        let (keys, values) = keys_and_values.split_at(keys_and_values.len() / 2);
        let map = Map::empty(&self.memory.heap)?;
        keys.iter().zip(values).try_for_each(|(&key, &value)| map.set(&self.memory, key_of(key)?, value))?;
        Ok(map.into())
    }

    /// The array that a `for (var v in collection)` walks.
    pub(super) fn items(&self, collection: Value) -> Outcome<Value> {
        match collection.view() {
            View::Array(_) => Ok(collection),
            View::Map(map) => self.keys(map),
            View::Str(text) => self.characters(text),
            _ => fail!("cannot loop over {}", collection.described()),
        }
    }

    pub(super) fn keys(&self, map: Map) -> Outcome<Value> {
        let heap = &self.memory.heap;
        heap.admit(map.len() * size_of::<Value>())?;
        let mut entries = map.entries(&self.memory);
        Ok(Array::from_fn(heap, map.len(), |_| entries.next().map_or(Value::NULL, |(key, _)| key))?.into())
    }
}
