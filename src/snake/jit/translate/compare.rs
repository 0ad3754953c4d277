//! Comparisons and tests of truth.

use super::Translator;
use super::emit::helper;
use super::item::Item;
use crate::snake::optimizer::Comparison;
use crate::snake::vm::heap::{Header, PINNED};
use crate::snake::vm::operators::{EQUAL_BY_BITS, NUMERIC};
use crate::snake::vm::string::StrObject;
use crate::snake::vm::value::{Tags, tag};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::I8;
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};
use std::mem::offset_of;

/// The types whose values are true exactly when their payloads are not zero.
const TRUE_BY_BITS: Tags = tag::NULL | tag::BOOL | tag::INT | tag::ARRAY | tag::MAP | tag::FUNCTION;

pub fn conditions(comparison: Comparison) -> (IntCC, FloatCC) {
    match comparison {
        Comparison::Equal => (IntCC::Equal, FloatCC::Equal),
        Comparison::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
        Comparison::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        Comparison::Greater => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        Comparison::GreaterOrEqual => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
    }
}

impl Translator<'_> {
    pub(super) fn compare(&mut self, comparison: Comparison, expected: bool) -> Option<()> {
        let ((on_ints, on_floats), both) = (conditions(comparison), self.expected(0) | self.expected(1));
        if both == tag::STRING {
            let (x, y) = (self.narrow(0, tag::STRING)?, self.narrow(1, tag::STRING)?);
            if comparison == Comparison::Equal {
                self.compare_texts(x, y, expected);
            } else {
                let values = [self.vm(), self.bits(x), self.bits(y)];
                let order = self.ask_patiently(helper!(order_text), &values);
                let holds = self.ins().icmp_imm_s(on_ints, order, 0);
                self.branch(holds, expected);
            }
            return Some(());
        } else if comparison == Comparison::Equal && both & !tag::NUMBER != 0 {
            return self.compare_any(both, expected);
        }
        let ints = |this: &mut Self, x, y| {
            let holds = this.ins().icmp(on_ints, x, y);
            this.branch(holds, expected);
        };
        self.on_numbers(ints, |this, x, y| {
            let holds = this.ins().fcmp(on_floats, x, y);
            this.branch(holds, expected);
        })
    }

    /// Equality, where the sources are likely to be of the types in `both`.
    fn compare_any(&mut self, both: Tags, expected: bool) -> Option<()> {
        let (x, y) = (self.source(0), self.source(1));
        let is_plain = |item: Item| item.is(EQUAL_BY_BITS & !NUMERIC);
        let holds = if x.tags() & y.tags() == 0 && (x.is(!NUMERIC) || y.is(!NUMERIC)) {
            return self.decide(!expected);
        } else if x.is(tag::NULL) && y.is(tag::NULL) {
            return self.decide(expected);
        } else if x.is(tag::NULL) || y.is(tag::NULL) {
            self.has_tags(if x.is(tag::NULL) { y } else { x }, tag::NULL)
        } else if both & !(tag::INT | tag::BOOL) == 0
            || (both.is_power_of_two() && both & EQUAL_BY_BITS & !tag::COMPONENT != 0)
        {
            let (x, y) = (self.payload(0, both)?, self.payload(1, both)?);
            self.ins().icmp(IntCC::Equal, x, y)
        } else {
            let words = [self.head(x), self.bits(x), self.head(y), self.bits(y)];
            if is_plain(x) || is_plain(y) {
                let (heads, payloads) =
                    (self.ins().bxor(words[0], words[2]), self.ins().bxor(words[1], words[3]));
                let difference = self.ins().bor(heads, payloads);
                self.ins().icmp_imm_u(IntCC::Equal, difference, 0)
            } else {
                let values = [self.vm(), words[0], words[1], words[2], words[3]];
                self.ask_patiently(helper!(equal), &values)
            }
        };
        self.branch(holds, expected);
        Some(())
    }

    /// Two constants are equal only if they are the same, and most strings that scripts compare are constants.
    fn compare_texts(&mut self, x: Item, y: Item, expected: bool) {
        let objects = [self.bits(x), self.bits(y)];
        let is_same = self.ins().icmp(IntCC::Equal, objects[0], objects[1]);
        let is_doubtful = |item: &Item| item.is_collectable() && !self.constant_texts.contains(item);
        let doubtful: Vec<Item> = [x, y].into_iter().filter(is_doubtful).collect();
        if doubtful.is_empty() {
            return self.branch(is_same, expected);
        }
        let same = |this: &mut Self| _ = this.decide(expected);
        self.either(is_same, same, |this| {
            let mut marks = this.ins().iconst(I8, i64::from(PINNED));
            for item in doubtful {
                let object = this.bits(item);
                let mark = this.load(I8, object, offset_of!(Header, mark) as i32);
                marks = this.ins().band(marks, mark);
            }
            let are_constants = this.ins().icmp_imm_u(IntCC::Equal, marks, i64::from(PINNED));
            let no = this.ins().iconst(I8, 0);
            let [holds] = this.usually((are_constants, true), [no], |this| {
                let lengths = objects.map(|object| this.load_count(object, offset_of!(StrObject, bytes)));
                let differ = this.ins().isub(lengths[0], lengths[1]);
                this.usually((differ, true), [no], |this| {
                    let values = [this.vm(), objects[0], objects[1]];
                    let is_equal = this.ask_patiently(helper!(same_text), &values);
                    [this.ins().ireduce(I8, is_equal)]
                })
            });
            this.branch(holds, expected);
        });
    }

    /// Ends a step whose outcome is known.
    fn decide(&mut self, jumps: bool) -> Option<()> {
        if jumps {
            self.jump();
        }
        Some(())
    }

    pub(super) fn test(&mut self, expected: bool) -> Option<()> {
        let item = self.source(0);
        if let Some(constant) = item.as_constant().filter(|constant| !constant.is(tag::STRING)) {
            return self.decide(constant.is_true() == expected);
        } else if item.is(!(tag::NULL | NUMERIC | tag::STRING)) {
            return self.decide(expected);
        }
        let truth = self.truth()?;
        self.branch(truth, expected);
        Some(())
    }

    /// A condition: whether the first source is true.
    pub(super) fn truth(&mut self) -> Option<Ssa> {
        Some(match self.expected(0) {
            tag::FLOAT => {
                let (float, zero) = (self.float(0)?, self.ins().f64const(0.0));
                self.ins().fcmp(FloatCC::NotEqual, float, zero)
            }
            tag::STRING => self.payload(0, tag::STRING).map(|text| self.byte_count(text))?,
            likely if likely & !TRUE_BY_BITS == 0 => self.payload(0, TRUE_BY_BITS)?,
            _ => {
                let item = self.narrow(0, !(tag::FLOAT | tag::STRING))?;
                let (head, bits) = (self.head(item), self.bits(item));
                let is_always_true = self.ins().band_imm_u(head, i64::from(!TRUE_BY_BITS));
                self.ins().bor(is_always_true, bits)
            }
        })
    }
}
