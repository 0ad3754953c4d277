//! The built-ins and the steps on strings that have shortcuts.

use super::Translator;
use super::compare::conditions;
use super::emit::helper;
use super::item::Item;
use super::state::Fact;
use crate::snake::bytecode::Builtin;
use crate::snake::jit::helpers::ABSENT;
use crate::snake::optimizer::Comparison;
use crate::snake::vm::string::StrObject;
use crate::snake::vm::value::tag;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value as Ssa};
use std::mem::offset_of;

const POINTER_SHIFT: u32 = size_of::<usize>().ilog2();

impl Translator<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin) -> Option<()> {
        let result = match builtin {
            Builtin::Len if self.expected(0) == tag::STRING => {
                let text = self.payload(0, tag::STRING)?;
                Item::int(self.char_count(text))
            }
            Builtin::Len => self.payload(0, tag::ARRAY).map(|array| Item::int(self.length(array)))?,
            Builtin::Push => self.push()?,
            Builtin::Pop => self.pop()?,
            Builtin::Has => {
                let address = self.find_entry()?;
                let is_present = self.ins().icmp_imm_u(IntCC::NotEqual, address, &raw const ABSENT as i64);
                Item::Word(tag::BOOL, self.ins().uextend(I64, is_present))
            }
            Builtin::Type => self.type_name(),
            Builtin::Int => self.rounded(None)?,
            Builtin::Floor => self.rounded(Some(FloatCC::GreaterThan))?,
            Builtin::Ceil => self.rounded(Some(FloatCC::LessThan))?,
            Builtin::Float => Item::Float(self.float(0)?),
            Builtin::Abs => {
                self.on_number(|this, int| this.ins().iabs(int), |this, float| this.ins().fabs(float))?
            }
            Builtin::Min => self.extreme(Comparison::Less)?,
            Builtin::Max => self.extreme(Comparison::Greater)?,
            Builtin::Sqrt => self.float(0).map(|float| Item::Float(self.ins().sqrt(float)))?,
            Builtin::Sin => self.on_floats(helper!(sin))?,
            Builtin::Cos => self.on_floats(helper!(cos))?,
            Builtin::Atan2 => self.on_floats(helper!(atan2))?,
            Builtin::Random => self.random()?,
            Builtin::Substr => {
                let values = [self.vm(), self.payload(0, tag::STRING)?, self.int(1)?, self.int(2)?];
                self.make_text(helper!(substring), &values)
            }
            Builtin::Vec2 => self.new_vector(tag::VEC2)?,
            Builtin::Vec3 => self.new_vector(tag::VEC3)?,
            Builtin::Assert => self.truth().map(|truth| self.guard(truth)).map(|()| Item::NULL)?,
            _ => return None,
        };
        self.give(result);
        Some(())
    }

    fn on_floats(&mut self, helper: usize) -> Option<Item> {
        let values: Vec<Ssa> =
            (0..self.step().sources.len()).map(|index| self.float(index)).collect::<Option<_>>()?;
        Some(Item::Float(self.ask(helper, &values, F64)))
    }

    /// The first source that no later one is `beyond`.
    fn extreme(&mut self, beyond: Comparison) -> Option<Item> {
        let (on_ints, on_floats) = conditions(beyond);
        let mut best = self.narrow(0, tag::NUMBER)?;
        for index in 1..self.step().sources.len() {
            // Only the first two have notes; the others are most likely of the same type.
            let other = self.narrow(index, if index < 2 { tag::NUMBER } else { best.tags() })?;
            let (ints, floats) =
                ([other, best].map(|item| self.bits(item)), [other, best].map(|item| self.as_float(item)));
            let (as_ints, as_floats) = (
                self.ins().icmp(on_ints, ints[0], ints[1]),
                self.ins().fcmp(on_floats, floats[0], floats[1]),
            );
            let tags = best.tags() | other.tags();
            let is_beyond = if tags == tag::INT {
                as_ints
            } else if best.is(tag::FLOAT) || other.is(tag::FLOAT) {
                as_floats
            } else {
                let are_ints = self.are_ints(best, other);
                self.ins().select(are_ints, as_ints, as_floats)
            };
            let pairs = self.parts(other, tags).into_iter().zip(self.parts(best, tags));
            let parts: Vec<Ssa> =
                pairs.map(|(other, best)| self.ins().select(is_beyond, other, best)).collect();
            best = Item::from_parts(tags, &parts);
        }
        Some(best)
    }

    fn random(&mut self) -> Option<Item> {
        let vm = self.vm();
        let result = if self.step().sources.is_empty() {
            Item::Float(self.ask(helper!(random_float), &[vm], F64))
        } else {
            let (low, high) = (self.int(0)?, self.int(1)?);
            let is_ordered = self.ins().icmp(IntCC::SignedLessThanOrEqual, low, high);
            self.guard(is_ordered);
            Item::int(self.ask(helper!(random_int), &[vm, low, high], I64))
        };
        self.state.disturb(0);
        Some(result)
    }

    fn type_name(&mut self) -> Item {
        let item = self.source(0);
        let head = self.head(item);
        let position = self.ins().ctz(head);
        self.text_from(self.job.addresses.type_names, position)
    }

    /// A string from a table of constants.
    fn text_from(&mut self, table: usize, position: Ssa) -> Item {
        let table = self.word(table);
        let address = self.indexed(table, position, POINTER_SHIFT);
        let text = Item::Word(tag::STRING, self.load(I64, address, 0));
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
        self.recall_word(Fact::Count(text, offset), |this| this.load_count(text, offset))
    }

    pub(super) fn get_char(&mut self) -> Option<Item> {
        let (text, index) = (self.payload(0, tag::STRING)?, self.int(1)?);
        let (bytes, chars) = (self.byte_count(text), self.char_count(text));
        let is_ascii = self.ins().icmp(IntCC::Equal, bytes, chars);
        if self.note().is_irregular {
            self.prefer(is_ascii)
        } else {
            self.guard(is_ascii)
        }
        let is_in_range = self.ins().icmp(IntCC::UnsignedLessThan, index, bytes);
        self.guard(is_in_range);
        let address = self.ins().iadd(text, index);
        let code = self.ins().uload8(I64, MemFlagsData::trusted(), address, size_of::<StrObject>() as i32);
        Some(self.text_from(self.job.addresses.characters, code))
    }

    pub(super) fn concat(&mut self) -> Item {
        self.save_sources();
        let values = [self.vm(), self.instruction(), self.address_of(self.frame().base)];
        self.make_text(helper!(concat), &values)
    }

    /// Calls a helper that gives a string, or 0 where the step's full meaning is needed.
    fn make_text(&mut self, helper: usize, values: &[Ssa]) -> Item {
        let text = self.ask_patiently(helper, values);
        self.state.disturb(0);
        self.prefer(text);
        Item::Word(tag::STRING, text)
    }
}
