//! Comparisons and tests of truth.

use super::Translator;
use super::emit::helper;
use super::value::JitValue;
use crate::snake::optimizer::Comparison;
use crate::snake::vm::library::operators::{EQUAL_BY_BITS, NUMERIC};
use crate::snake::vm::values::{ObjectHeader, PINNED, StrObject, Tags, tag};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{I8, I64};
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
        let (on_ints, on_floats) = conditions(comparison);
        let both = self.likely_tags(0) | self.likely_tags(1);
        if both == tag::STRING {
            let x = self.narrow(0, tag::STRING)?;
            let y = self.narrow(1, tag::STRING)?;
            if comparison == Comparison::Equal {
                self.compare_texts(x, y, expected);
            } else {
                let values = [self.emit.vm(), self.emit.bits(x), self.emit.bits(y)];
                let order = self.call_slow_helper(helper!(order_text), &values);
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

    /// Equality, where the operands are likely to be of the types in `both`.
    fn compare_any(&mut self, both: Tags, expected: bool) -> Option<()> {
        let x = self.operand(0);
        let y = self.operand(1);
        let is_plain = |value: JitValue| value.is(EQUAL_BY_BITS & !NUMERIC);
        let holds = if x.tags() & y.tags() == 0 && (x.is(!NUMERIC) || y.is(!NUMERIC)) {
            return self.decide(!expected);
        } else if x.is(tag::NULL) && y.is(tag::NULL) {
            return self.decide(expected);
        } else if x.is(tag::NULL) || y.is(tag::NULL) {
            self.emit.has_tags(if x.is(tag::NULL) { y } else { x }, tag::NULL)
        } else if both & !(tag::INT | tag::BOOL) == 0
            || (both.is_power_of_two() && both & EQUAL_BY_BITS & !tag::COMPONENT != 0)
        {
            let x = self.payload(0, both)?;
            let y = self.payload(1, both)?;
            self.ins().icmp(IntCC::Equal, x, y)
        } else {
            let words = [self.emit.head(x), self.emit.bits(x), self.emit.head(y), self.emit.bits(y)];
            if is_plain(x) || is_plain(y) {
                let heads = self.ins().bxor(words[0], words[2]);
                let payloads = self.ins().bxor(words[1], words[3]);
                let difference = self.ins().bor(heads, payloads);
                self.ins().icmp_imm_u(IntCC::Equal, difference, 0)
            } else {
                let values = [self.emit.vm(), words[0], words[1], words[2], words[3]];
                self.call_slow_helper(helper!(equal), &values)
            }
        };
        self.branch(holds, expected);
        Some(())
    }

    /// Two constants are equal only if they are the same, and most strings that scripts compare are constants.
    fn compare_texts(&mut self, x: JitValue, y: JitValue, expected: bool) {
        let objects = [self.emit.bits(x), self.emit.bits(y)];
        let is_same = self.ins().icmp(IntCC::Equal, objects[0], objects[1]);
        let may_not_be_constant =
            |value: &JitValue| value.is_collectable() && !self.constant_texts.contains(value);
        let unproven: Vec<JitValue> = [x, y].into_iter().filter(may_not_be_constant).collect();
        if unproven.is_empty() {
            return self.branch(is_same, expected);
        }
        let same = |this: &mut Self| {
            this.decide(expected);
        };
        self.either(is_same, same, |this| {
            let mut marks = this.ins().iconst(I8, i64::from(PINNED));
            for value in unproven {
                let object = this.emit.bits(value);
                let mark = this.emit.load(I8, object, offset_of!(ObjectHeader, mark) as i32);
                marks = this.ins().band(marks, mark);
            }
            let are_constants = this.ins().icmp_imm_u(IntCC::Equal, marks, i64::from(PINNED));
            let no = this.ins().iconst(I8, 0);
            let [holds] = this.with_rare_case((are_constants, true), [no], |this| {
                let x_length = this.emit.load_count(objects[0], offset_of!(StrObject, bytes));
                let y_length = this.emit.load_count(objects[1], offset_of!(StrObject, bytes));
                let differ = this.ins().isub(x_length, y_length);
                this.with_rare_case((differ, true), [no], |this| {
                    let values = [this.emit.vm(), objects[0], objects[1]];
                    // This helper tests the alarm itself, so that the usual case need not.
                    let is_equal = this
                        .emit
                        .with_fuel_in_memory(|emit| emit.call_for_result(helper!(same_text), &values, I64));
                    [this.ins().ireduce(I8, is_equal)]
                })
            });
            this.branch(holds, expected);
        });
    }

    /// Ends an instruction whose outcome is known.
    fn decide(&mut self, jumps: bool) -> Option<()> {
        if jumps {
            self.jump();
        }
        Some(())
    }

    pub(super) fn test(&mut self, expected: bool) -> Option<()> {
        let value = self.operand(0);
        if let Some(constant) = value.as_constant().filter(|constant| !constant.is(tag::STRING)) {
            return self.decide(constant.is_true() == expected);
        } else if value.is(!(tag::NULL | NUMERIC | tag::STRING)) {
            return self.decide(expected);
        }
        let truth = self.truth()?;
        self.branch(truth, expected);
        Some(())
    }

    /// A condition: whether the first operand is true.
    pub(super) fn truth(&mut self) -> Option<Ssa> {
        Some(match self.likely_tags(0) {
            tag::FLOAT => {
                let float = self.float(0)?;
                let zero = self.ins().f64const(0.0);
                self.ins().fcmp(FloatCC::NotEqual, float, zero)
            }
            tag::STRING => {
                let text = self.payload(0, tag::STRING)?;
                self.byte_count(text)
            }
            likely if likely & !TRUE_BY_BITS == 0 => self.payload(0, TRUE_BY_BITS)?,
            _ => {
                let value = self.narrow(0, !(tag::FLOAT | tag::STRING))?;
                let head = self.emit.head(value);
                let bits = self.emit.bits(value);
                let is_always_true = self.ins().band_imm_u(head, i64::from(tag::ANY & !TRUE_BY_BITS));
                self.ins().bor(is_always_true, bits)
            }
        })
    }
}
