//! The built-ins and the instructions on strings that have fast paths.

use super::Translator;
use super::emit::helper;
use super::numbers::Rounding;
use super::state::{Fact, kind};
use super::value::JitValue;
use crate::snake::bytecode::Builtin;
use crate::snake::jit::helpers::ABSENT;
use crate::snake::optimizer::{Arithmetic, Comparison};
use crate::snake::vm::library::scalar_math::{DEGREES_PER_RADIAN, RADIANS_PER_DEGREE};
use crate::snake::vm::values::{AppendedStr, ObjectHeader, ObjectKind, StrObject, TextBuffer, tag};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value as Ssa};
use std::mem::offset_of;

const POINTER_SHIFT: u32 = size_of::<usize>().ilog2();

impl Translator<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin) -> Option<()> {
        let maths = self.emit.addresses.maths;
        let result = match builtin {
            Builtin::Len if self.likely_tags(0) == tag::STRING => {
                let text = self.payload(0, tag::STRING)?;
                JitValue::int(self.char_count(text))
            }
            Builtin::Len => {
                let array = self.payload(0, tag::ARRAY)?;
                JitValue::int(self.length(array))
            }
            Builtin::Push => self.push()?,
            Builtin::Pop => self.pop()?,
            Builtin::Has => {
                let address = self.find_entry()?;
                let is_present = self.ins().icmp_imm_u(IntCC::NotEqual, address, &raw const ABSENT as i64);
                JitValue::Word(tag::BOOL, self.ins().uextend(I64, is_present))
            }
            Builtin::Type => self.type_name()?,
            Builtin::Int => self.rounded(Rounding::TowardZero)?,
            Builtin::Floor => self.rounded(Rounding::Down)?,
            Builtin::Ceil => self.rounded(Rounding::Up)?,
            Builtin::Float => JitValue::Float(self.float(0)?),
            Builtin::Abs => {
                self.on_number(|this, int| this.ins().iabs(int), |this, float| this.ins().fabs(float))?
            }
            Builtin::Min => self.extreme(Comparison::Less)?,
            Builtin::Max => self.extreme(Comparison::Greater)?,
            Builtin::Sqrt => {
                let float = self.float(0)?;
                JitValue::Float(self.ins().sqrt(float))
            }
            Builtin::Sin => self.on_floats(helper!(sin, maths))?,
            Builtin::Cos => self.on_floats(helper!(cos, maths))?,
            Builtin::Atan2 => self.on_floats(helper!(atan2, maths))?,
            Builtin::Tan => self.on_floats(helper!(tan, maths))?,
            Builtin::Asin => self.on_floats(helper!(asin, maths))?,
            Builtin::Acos => self.on_floats(helper!(acos, maths))?,
            Builtin::Atan => self.on_floats(helper!(atan, maths))?,
            Builtin::Exp => self.on_floats(helper!(exp, maths))?,
            Builtin::Log if self.ir().operands.len() == 1 => {
                self.on_floats(helper!(natural_logarithm, maths))?
            }
            Builtin::Log => self.on_floats(helper!(logarithm, maths))?,
            Builtin::InverseLerp => self.on_floats(helper!(inverse_lerp))?,
            Builtin::Remap => self.on_floats(helper!(remap))?,
            Builtin::Smoothstep => self.on_floats(helper!(smoothstep))?,
            Builtin::MoveTowards => self.on_floats(helper!(move_towards))?,
            Builtin::Pow => return self.arithmetic(Arithmetic::Power),
            Builtin::Radians => self.multiplied_by(RADIANS_PER_DEGREE)?,
            Builtin::Degrees => self.multiplied_by(DEGREES_PER_RADIAN)?,
            Builtin::Round => self.round()?,
            Builtin::Sign => self.sign()?,
            Builtin::Clamp => self.clamp()?,
            Builtin::Wrap => self.wrap()?,
            Builtin::Lerp => self.lerp()?,
            Builtin::Infinity => JitValue::Float(self.ins().f64const(f64::INFINITY)),
            Builtin::Random => self.random()?,
            Builtin::Slice if self.likely_tags(0) == tag::STRING => self.slice_of_text()?,
            Builtin::Substr => self.substring()?,
            Builtin::Vec2 => self.new_vector(tag::VEC2)?,
            Builtin::Vec3 => self.new_vector(tag::VEC3)?,
            Builtin::Length => self.vector_length()?,
            Builtin::LengthSquared => self.vector_length_squared()?,
            Builtin::Normalized => self.normalized()?,
            Builtin::Dot => self.dot()?,
            Builtin::Cross => self.cross()?,
            Builtin::Distance => self.distance()?,
            Builtin::Assert => {
                let truth = self.truth()?;
                self.guard(truth);
                JitValue::NULL
            }
            _ => return None,
        };
        self.set_result(result);
        Some(())
    }

    /// Calls a helper that takes every operand as a float, and gives one.
    fn on_floats(&mut self, helper: usize) -> Option<JitValue> {
        let mut values = Vec::new();
        for index in 0..self.ir().operands.len() {
            values.push(self.float(index)?);
        }
        Some(JitValue::Float(self.emit.call_for_result(helper, &values, F64)))
    }

    /// The first operand that no later one is `beyond`.
    fn extreme(&mut self, beyond: Comparison) -> Option<JitValue> {
        let mut best = self.narrow(0, tag::NUMBER)?;
        for index in 1..self.ir().operands.len() {
            // Only the first two have feedback; the others are most likely of the same type.
            let other = self.narrow(index, if index < 2 { tag::NUMBER } else { best.tags() })?;
            let is_beyond = self.emit.compare_numbers(beyond, other, best);

            let tags = best.tags() | other.tags();
            let other_parts = self.emit.parts(other, tags);
            let mut parts = self.emit.parts(best, tags);
            for (part, other_part) in parts.iter_mut().zip(other_parts) {
                *part = self.ins().select(is_beyond, other_part, *part);
            }
            best = JitValue::from_parts(tags, &parts);
        }
        Some(best)
    }

    fn random(&mut self) -> Option<JitValue> {
        let vm = self.emit.vm();
        let result = if self.ir().operands.is_empty() {
            JitValue::Float(self.emit.call_for_result(helper!(random_float), &[vm], F64))
        } else {
            let low = self.int(0)?;
            let high = self.int(1)?;
            let is_ordered = self.ins().icmp(IntCC::SignedLessThanOrEqual, low, high);
            self.guard(is_ordered);
            JitValue::int(self.emit.call_for_result(helper!(random_int), &[vm, low, high], I64))
        };
        self.state.invalidate(kind::NONE);
        Some(result)
    }

    fn type_name(&mut self) -> Option<JitValue> {
        let value = self.operand(0);
        // The table lacks the names that the engine has given.
        if self.feedback().operands[0] & tag::DECLARED != 0 {
            return None;
        }
        if !value.is(!tag::DECLARED) {
            let is_in_table = self.emit.has_tags(value, tag::ANY & !tag::DECLARED);
            self.guard(is_in_table);
        }

        let head = self.emit.head(value);
        let position = self.ins().ctz(head);
        Some(self.text_from(self.emit.addresses.type_names, position))
    }

    /// A string from a table of constants.
    fn text_from(&mut self, table: usize, position: Ssa) -> JitValue {
        let table = self.emit.word(table);
        let address = self.emit.indexed(table, position, POINTER_SHIFT);
        let text = JitValue::Word(tag::STRING, self.emit.load(I64, address, 0));
        self.constant_texts.push(text);
        text
    }

    pub(super) fn byte_count(&mut self, text: Ssa) -> Ssa {
        self.count(text, offset_of!(StrObject, bytes))
    }

    fn char_count(&mut self, text: Ssa) -> Ssa {
        self.count(text, offset_of!(StrObject, chars))
    }

    fn count(&mut self, text: Ssa, offset: usize) -> Ssa {
        self.known_word_or(Fact::Count(text, offset), |this| this.emit.load_count(text, offset))
    }

    /// A word that is zero if a string's bytes follow its object, and not if it is an appended one.
    pub(super) fn string_kind(&mut self, text: Ssa) -> Ssa {
        const { assert!(ObjectKind::Leaf as u8 == 0) };
        self.ins().uload8(I64, MemFlagsData::trusted(), text, offset_of!(ObjectHeader, kind) as i32)
    }

    /// Where the bytes of a string are, which is checked to be ASCII.
    fn ascii_bytes(&mut self, text: Ssa) -> Ssa {
        let bytes = self.byte_count(text);
        let chars = self.char_count(text);
        let kind = self.string_kind(text);
        // One test rules out both of the rare kinds of string.
        let extra_bytes = self.ins().bxor(bytes, chars);
        let is_rare = self.ins().bor(extra_bytes, kind);
        let in_place = self.ins().iadd_imm_u(text, size_of::<StrObject>() as i64);

        let checkpoint = self.state.checkpoint.clone();
        let [start] = self.with_rare_case((is_rare, false), [in_place], |this| {
            let is_ascii = this.ins().icmp(IntCC::Equal, bytes, chars);
            if this.feedback().is_irregular {
                this.slow_path_unless(is_ascii)
            } else {
                this.guard(is_ascii)
            }
            let buffer = this.emit.load(I64, text, offset_of!(AppendedStr, buffer) as i32);
            [this.ins().iadd_imm_u(buffer, size_of::<TextBuffer>() as i64)]
        });
        self.state.checkpoint = checkpoint;
        start
    }

    pub(super) fn get_char(&mut self) -> Option<JitValue> {
        let text = self.payload(0, tag::STRING)?;
        let index = self.int(1)?;
        let start = self.ascii_bytes(text);
        let bytes = self.byte_count(text);
        let is_in_range = self.ins().icmp(IntCC::UnsignedLessThan, index, bytes);
        self.guard(is_in_range);
        let address = self.ins().iadd(start, index);
        let code = self.ins().uload8(I64, MemFlagsData::trusted(), address, 0);
        Some(self.text_from(self.emit.addresses.characters, code))
    }

    pub(super) fn concat(&mut self) -> JitValue {
        self.save_operands();
        let values = [self.emit.vm(), self.instruction_address(), self.emit.address_of(self.frame().base)];
        let text = self.call_slow_helper(helper!(concat), &values);
        self.text_from_helper(text)
    }

    fn substring(&mut self) -> Option<JitValue> {
        let (text, start, count) = (self.payload(0, tag::STRING)?, self.int(1)?, self.int(2)?);
        Some(self.part_of_text(text, start, count))
    }

    fn slice_of_text(&mut self) -> Option<JitValue> {
        let text = self.payload(0, tag::STRING)?;
        let length = self.char_count(text);
        let start = self.position_in_slice(1, length)?;
        let end = if self.ir().operands.len() > 2 { self.position_in_slice(2, length)? } else { length };
        let end = self.ins().smax(end, start);
        let count = self.ins().isub(end, start);
        Some(self.part_of_text(text, start, count))
    }

    /// A negative operand counts from the end, and one that is out of range stands for the nearer end.
    fn position_in_slice(&mut self, index: usize, length: Ssa) -> Option<Ssa> {
        let position = self.int(index)?;
        let zero = self.emit.word(0);
        let is_negative = self.ins().icmp(IntCC::SignedLessThan, position, zero);
        let from_end = self.ins().iadd(position, length);
        let position = self.ins().select(is_negative, from_end, position);
        let position = self.ins().smax(position, zero);
        Some(self.ins().smin(position, length))
    }

    fn part_of_text(&mut self, text: Ssa, start: Ssa, count: Ssa) -> JitValue {
        let values = [self.emit.vm(), text, start, count];
        let part =
            self.emit.with_fuel_in_memory(|emit| emit.call_for_result(helper!(substring), &values, I64));
        self.state.is_alarm_test_due = true;
        self.text_from_helper(part)
    }

    /// Takes what a helper has given: a new string, or 0 where the slow path is needed.
    fn text_from_helper(&mut self, text: Ssa) -> JitValue {
        self.state.invalidate(kind::NONE);
        self.slow_path_unless(text);
        JitValue::Word(tag::STRING, text)
    }
}
