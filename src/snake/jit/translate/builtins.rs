//! The built-ins and the steps on strings that have shortcuts.

use super::Translator;
use super::compare::conditions;
use super::emit::helper;
use super::item::Item;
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
        let count = self.step().sources.len();
        let result = match builtin {
            Builtin::Len if self.expected(0) == tag::STRING => {
                let text = self.payload(0, tag::STRING)?;
                Item::int(self.load_count(text, offset_of!(StrObject, chars)))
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
            Builtin::Min if count == 2 => return self.extreme(Comparison::Less),
            Builtin::Max if count == 2 => return self.extreme(Comparison::Greater),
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

    /// Gives the second source if it is `beyond` the first, and else the first.
    fn extreme(&mut self, beyond: Comparison) -> Option<()> {
        let (on_ints, on_floats) = conditions(beyond);
        let ints = |this: &mut Self, x, y| {
            let is_second = this.ins().icmp(on_ints, y, x);
            let int = this.ins().select(is_second, y, x);
            this.give(Item::int(int));
        };
        self.on_numbers(ints, |this, x, y| {
            let (is_second, first, second) =
                (this.ins().fcmp(on_floats, y, x), this.source(0), this.source(1));
            let tags = (first.tags() | second.tags()) & tag::NUMBER;
            let pairs = this.parts(second, tags).into_iter().zip(this.parts(first, tags));
            let parts: Vec<Ssa> =
                pairs.map(|(second, first)| this.ins().select(is_second, second, first)).collect();
            this.give(Item::from_parts(tags, &parts));
        })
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

    fn text_from(&mut self, table: usize, position: Ssa) -> Item {
        let table = self.word(table);
        let address = self.indexed(table, position, POINTER_SHIFT);
        Item::Word(tag::STRING, self.load(I64, address, 0))
    }

    pub(super) fn get_char(&mut self) -> Option<Item> {
        let (text, index) = (self.payload(0, tag::STRING)?, self.int(1)?);
        let bytes = self.load_count(text, offset_of!(StrObject, bytes));
        let chars = self.load_count(text, offset_of!(StrObject, chars));
        let is_ascii = self.ins().icmp(IntCC::Equal, bytes, chars);
        self.prefer(is_ascii);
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
        let text = self.sharing_fuel(|this| this.ask(helper, values, I64));
        self.state.disturb(0);
        self.prefer(text);
        Item::Word(tag::STRING, text)
    }
}
