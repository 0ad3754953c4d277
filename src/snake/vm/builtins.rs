//! The built-in functions that stay inside the VM. Those that reach the engine are in `engine`.

use super::Vm;
use super::access::{key_of, position};
use super::array::{Array, MAX_LENGTH};
use super::fault::{Fault, Outcome, fail};
use super::instance::Owner;
use super::map::Map;
use super::operators::{self, Number};
use super::stack::Frame;
use super::string::Str;
use super::text::Printer;
use super::value::{Tags, Value, Vector, View, tag};
use crate::snake::bytecode::Builtin;
use crate::snake::optimizer::{Operation, Step};
use std::cmp::Ordering;

/// The most arguments that `Vm::quick_builtin` takes.
pub const MAX_QUICK_ARGUMENTS: usize = 4;

/// The arguments of a built-in, whose number the loader has checked.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub builtin: Builtin,
    pub values: &'a [Value],
}

impl Call<'_> {
    #[cold]
    pub fn wrong(self, index: usize, wanted: &str) -> Box<Fault> {
        let (usage, given) = (self.builtin.usage(), self.values[index].described());
        Fault::script(format!("{usage}: argument {} must be {wanted}, not {given}", index + 1))
    }

    #[inline(always)]
    pub fn number(self, index: usize) -> Outcome<Number> {
        Number::of(self.values[index]).ok_or_else(|| self.wrong(index, "a number"))
    }

    #[inline(always)]
    fn float(self, index: usize) -> Outcome<f64> {
        self.number(index).map(Number::float)
    }

    #[inline(always)]
    pub fn int(self, index: usize) -> Outcome<i64> {
        self.number(index)?.whole().ok_or_else(|| self.wrong(index, "a whole number"))
    }

    #[inline(always)]
    pub fn string(self, index: usize) -> Outcome<Str> {
        self.values[index].as_str().ok_or_else(|| self.wrong(index, "a string"))
    }

    #[inline(always)]
    fn array(self, index: usize) -> Outcome<Array> {
        self.values[index].as_array().ok_or_else(|| self.wrong(index, "an array"))
    }

    #[inline(always)]
    fn map(self, index: usize) -> Outcome<Map> {
        self.values[index].as_map().ok_or_else(|| self.wrong(index, "a map"))
    }

    /// The first argument as an int, with a float rounded by `round`.
    fn rounded(self, round: fn(f64) -> f64) -> Outcome<Value> {
        match self.number(0)? {
            Number::Int(int) => Ok(Value::int(int)),
            Number::Float(float) => match operators::truncate(round(float)) {
                Some(int) => Ok(Value::int(int)),
                None => fail!("{}: {float:?} does not fit an int", self.builtin.name()),
            },
        }
    }

    /// The first argument that no later one is `beyond`.
    fn extreme(self, beyond: Ordering) -> Outcome<Value> {
        let mut best = self.number(0)?;
        for index in 1..self.values.len() {
            let other = self.number(index)?;
            if other.compare(best) == Some(beyond) {
                best = other;
            }
        }
        Ok(best.into())
    }
}

impl Vm {
    /// The shortcut for a built-in that stays inside the VM. `Value::NONE` if it fails, which has no effect.
    #[inline(never)]
    pub(in crate::snake) fn quick_builtin(&self, owner: Owner, step: &Step<Value>, frame: Frame) -> Value {
        let (Operation::Builtin(builtin), mut values) = (step.operation, [Value::NONE; MAX_QUICK_ARGUMENTS])
        else {
            return Value::NONE;
        };
        values.iter_mut().zip(&step.sources).for_each(|(value, source)| *value = frame.read(source));
        self.builtin(owner, builtin, &values[..step.sources.len()]).unwrap_or(Value::NONE)
    }

    pub(super) fn builtin(&self, owner: Owner, builtin: Builtin, values: &[Value]) -> Outcome<Value> {
        let (call, memory, heap) = (Call { builtin, values }, &self.memory, &self.memory.heap);
        let vector = |tag: Tags| {
            let mut lanes = [0.0; 4];
            for (index, lane) in lanes[..values.len()].iter_mut().enumerate() {
                *lane = call.float(index)? as f32;
            }
            heap.vector(Vector { tag, lanes })
        };
        match builtin {
            Builtin::Len => Ok(Value::int(match values[0].view() {
                View::Array(array) => array.len(),
                View::Map(map) => map.len(),
                View::Str(text) => text.chars(),
                _ => return Err(call.wrong(0, "an array, a map or a string")),
            } as i64)),
            Builtin::Array => match call.int(0)? {
                length @ ..0 => fail!("an array cannot have the length {length}"),
                length => self.filled_array(length as u64, values[1]),
            },
            Builtin::Push => call.array(0)?.push(heap, values[1]).map(|()| Value::NULL),
            Builtin::Pop => call.array(0)?.pop().ok_or_else(|| Fault::script("pop: the array is empty")),
            Builtin::Insert => {
                let array = call.array(0)?;
                let at_end = call.int(1)? == array.len() as i64;
                let index = if at_end { array.len() } else { position(values[1], array.len(), "an array")? };
                array.insert(heap, index, values[2]).map(|()| Value::NULL)
            }
            Builtin::Remove => Ok(match values[0].view() {
                View::Array(array) => array.remove(heap, position(values[1], array.len(), "an array")?),
                View::Map(map) => map.remove(memory, key_of(values[1])?)?,
                _ => return Err(call.wrong(0, "an array or a map")),
            }
            .unwrap_or(Value::NULL)),
            Builtin::Keys => self.keys(call.map(0)?),
            Builtin::Has => Ok(Value::bool(call.map(0)?.find(memory, key_of(values[1])?).is_some())),
            Builtin::Sort => self.sort(call),

            Builtin::Type => Ok(memory.type_name(values[0])),
            Builtin::Int if values[0].is(tag::ENTITY | tag::HANDLE) => {
                Ok(Value::int(values[0].bits() as i64))
            }
            Builtin::Int => call.rounded(f64::trunc),
            Builtin::Float => call.float(0).map(Value::float),
            Builtin::Str if values[0].is(tag::STRING) => Ok(values[0]),
            Builtin::Str => self.concat(values),
            Builtin::Entity if values[0].is(tag::ENTITY | tag::NULL) => Ok(values[0]),
            Builtin::Entity => Ok(super::border::entity(call.int(0)? as u64)),

            Builtin::Abs => Ok(match call.number(0)? {
                Number::Int(int) => Value::int(int.wrapping_abs()),
                Number::Float(float) => Value::float(float.abs()),
            }),
            Builtin::Min => call.extreme(Ordering::Less),
            Builtin::Max => call.extreme(Ordering::Greater),
            Builtin::Sqrt => Ok(Value::float(call.float(0)?.sqrt())),
            Builtin::Sin => Ok(Value::float(call.float(0)?.sin())),
            Builtin::Cos => Ok(Value::float(call.float(0)?.cos())),
            Builtin::Atan2 => Ok(Value::float(call.float(0)?.atan2(call.float(1)?))),
            Builtin::Floor => call.rounded(f64::floor),
            Builtin::Ceil => call.rounded(f64::ceil),
            Builtin::Random if values.is_empty() => {
                Ok(Value::float(self.rt().with_random(|random| random.f64())))
            }
            Builtin::Random => match (call.int(0)?, call.int(1)?) {
                (low, high) if low <= high => {
                    Ok(Value::int(self.rt().with_random(|random| random.i64(low..=high))))
                }
                (low, high) => fail!("random(low, high): {low} is above {high}"),
            },

            Builtin::Substr
            | Builtin::Find
            | Builtin::Split
            | Builtin::Join
            | Builtin::Upper
            | Builtin::Lower => self.string_builtin(call),

            Builtin::Vec2 => vector(tag::VEC2),
            Builtin::Vec3 => vector(tag::VEC3),
            Builtin::Vec4 => vector(tag::VEC4),
            Builtin::Quat => vector(tag::QUAT),

            Builtin::Error => Err(self.raised(values[0])),
            Builtin::Assert if values[0].is_true() => Ok(Value::NULL),
            Builtin::Assert => {
                Err(values.get(1).map_or_else(|| Fault::script("assertion failed"), |&why| self.raised(why)))
            }
            _ => self.engine_builtin(owner, call),
        }
    }

    pub fn filled_array(&self, length: u64, fill: Value) -> Outcome<Value> {
        let length = length.min(MAX_LENGTH as u64 + 1) as usize;
        self.memory.heap.admit(length.saturating_mul(size_of::<Value>()))?;
        Ok(Array::from_fn(&self.memory.heap, length, |_| fill)?.into())
    }

    fn raised(&self, message: Value) -> Box<Fault> {
        let mut printer = Printer::new(self);
        printer.value(message).map_or_else(|fault| fault, |()| Fault::script(printer.text.as_str()))
    }

    fn string_builtin(&self, call: Call) -> Outcome<Value> {
        if call.builtin == Builtin::Join {
            let (array, separator, mut printer) = (call.array(0)?, call.string(1)?, Printer::new(self));
            for (index, item) in array.iter().enumerate() {
                printer.push(if index == 0 { "" } else { separator.text() })?;
                printer.value(item)?;
            }
            return printer.finish();
        }
        let string = call.string(0)?;
        let text = string.text();
        if call.builtin == Builtin::Substr {
            let (Ok(start), Ok(count)) = (usize::try_from(call.int(1)?), usize::try_from(call.int(2)?))
            else {
                fail!("substr(text, start, count): start and count cannot be negative");
            };
            return self.memory.string(self.slice(&string, start, start.saturating_add(count)));
        }
        self.labor(text.len() / 16)?;
        match call.builtin {
            Builtin::Find => {
                let index = |byte| if string.is_ascii() { byte } else { text[..byte].chars().count() } as i64;
                let found = match call.string(1)?.text() {
                    part if part.len() == 1 => text.find(char::from(part.as_bytes()[0])),
                    // The library's search takes longer than this to prepare.
                    part if text.len() <= 32 && !part.is_empty() => text
                        .as_bytes()
                        .windows(part.len())
                        .position(|window| window.iter().eq(part.as_bytes())),
                    part => text.find(part),
                };
                Ok(Value::int(found.map_or(-1, index)))
            }
            Builtin::Split => match call.string(1)?.text() {
                "" => self.characters(string),
                separator if separator.len() == 1 => {
                    self.array_of_strings(text.split(char::from(separator.as_bytes()[0])))
                }
                separator => self.array_of_strings(text.split(separator)),
            },
            Builtin::Upper => self.memory.string(&text.to_uppercase()),
            _ => self.memory.string(&text.to_lowercase()),
        }
    }

    /// Sorts numbers or strings in one go. The prelude calls this for short arrays, and merges longer ones.
    fn sort(&self, call: Call) -> Outcome<Value> {
        let array = call.array(0)?;
        let mut values: Vec<Value> = array.iter().collect();
        values.windows(2).try_for_each(|pair| operators::order(pair[0], pair[1]).map(drop))?;
        let tags = values.iter().fold(0, |tags, value| tags | value.tag());
        if tags == tag::STRING {
            values.sort_by(|x, y| x.as_text().cmp(&y.as_text()));
        } else if tags & tag::FLOAT == 0 {
            values.sort_by_key(|value| value.bits() as i64);
        } else {
            // NaN goes last, so that the order is total.
            let float = |value: &Value| Number::of(*value).map_or(0.0, Number::float);
            values.sort_by(|x, y| {
                float(x).partial_cmp(&float(y)).unwrap_or(float(x).is_nan().cmp(&float(y).is_nan()))
            });
        }
        values.iter().enumerate().for_each(|(index, &value)| _ = array.set(&self.memory.heap, index, value));
        self.memory.heap.fuel().burn(values.len() * 8);
        Ok(Value::NULL)
    }
}
