//! Reading a built-in's arguments, with an error for one of the wrong type.

use crate::runtime::{Entity, NO_ENTITY, TaskId};
use crate::snake::bytecode::Builtin;
use crate::snake::vm::base::{Fault, VmResult, fail};
use crate::snake::vm::values::{Array, Map, Number, Str, VmValue, tag};

/// The arguments of a built-in, whose number the loader has checked.
#[derive(Clone, Copy)]
pub struct BuiltinCall<'a> {
    pub builtin: Builtin,
    pub values: &'a [VmValue],
}

impl<'a> BuiltinCall<'a> {
    #[cold]
    pub fn wrong(self, index: usize, wanted: &str) -> Box<Fault> {
        let usage = self.builtin.usage();
        let given = self.values[index].described();
        let has_len = self.values[index].is(tag::ARRAY | tag::STRING | tag::MAP);
        let hint = if self.builtin == Builtin::Length && has_len { "; did you mean 'len'?" } else { "" };
        Fault::script(format!("{usage}: argument {} must be {wanted}, not {given}{hint}", index + 1))
    }

    #[inline(always)]
    pub fn number(self, index: usize) -> VmResult<Number> {
        Number::of(self.values[index]).ok_or_else(|| self.wrong(index, "a number"))
    }

    #[inline(always)]
    pub fn float(self, index: usize) -> VmResult<f64> {
        self.number(index).map(Number::float)
    }

    #[inline(always)]
    pub fn int(self, index: usize) -> VmResult<i64> {
        self.number(index)?.whole().ok_or_else(|| self.wrong(index, "a whole number"))
    }

    /// A count, a width or a position.
    pub fn size(self, index: usize) -> VmResult<usize> {
        match self.int(index)? {
            int @ ..0 => {
                fail!("{}: argument {} cannot be {int}, which is negative", self.builtin.usage(), index + 1)
            }
            int => Ok(usize::try_from(int).unwrap_or(usize::MAX)),
        }
    }

    /// A string of one character.
    pub fn character(self, index: usize) -> VmResult<char> {
        let string = self.string(index)?;
        match string.text().parse() {
            Ok(character) => Ok(character),
            Err(_) => {
                let usage = self.builtin.usage();
                fail!("{usage}: argument {} must be one character, not {}", index + 1, string.chars())
            }
        }
    }

    /// A string as an object of the heap, which can be stored or returned as it is.
    #[inline(always)]
    pub fn string(self, index: usize) -> VmResult<Str> {
        self.values[index].as_str().ok_or_else(|| self.wrong(index, "a string"))
    }

    /// A string's characters.
    #[inline(always)]
    pub fn text(self, index: usize) -> VmResult<&'a str> {
        self.values[index].as_text().ok_or_else(|| self.wrong(index, "a string"))
    }

    #[inline(always)]
    pub fn array(self, index: usize) -> VmResult<Array> {
        self.values[index].as_array().ok_or_else(|| self.wrong(index, "an array"))
    }

    #[inline(always)]
    pub fn map(self, index: usize) -> VmResult<Map> {
        self.values[index].as_map().ok_or_else(|| self.wrong(index, "a map"))
    }

    pub fn entity(self, index: usize) -> VmResult<Entity> {
        match self.values[index] {
            value if value.is(tag::ENTITY | tag::INT) => Ok(value.bits()),
            value if value.is(tag::NULL) => Ok(NO_ENTITY),
            _ => Err(self.wrong(index, "an entity")),
        }
    }

    pub fn task(self, index: usize) -> VmResult<TaskId> {
        let task = self.values[index];
        if task.is(tag::HANDLE | tag::INT) { Ok(task.bits()) } else { Err(self.wrong(index, "a task")) }
    }
}
