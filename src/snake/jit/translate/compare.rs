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
const TRUE_BY_BITS: Tags = tag::NULL
    | tag::BOOL
    | tag::INT
    | tag::ARRAY
    | tag::MAP
    | tag::FUNCTION
    | tag::CLOSURE
    | tag::CLASS_OBJECT;

/// How Cranelift spells the comparison for ints and for floats.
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
    /// Jumps if the comparison's answer is `expected`.
    pub(super) fn compare(&mut self, comparison: Comparison, expected: bool) -> Option<()> {
        let both = self.likely_tags(0) | self.likely_tags(1);
        if both == tag::STRING {
            return self.compare_strings(comparison, expected);
        }
        if comparison == Comparison::Equal && both & !tag::NUMBER != 0 {
            return self.compare_any(both, expected);
        }

        let (on_ints, on_floats) = conditions(comparison);
        let ints = |this: &mut Self, x, y| {
            let holds = this.ins().icmp(on_ints, x, y);
            this.branch(holds, expected);
        };
        let floats = |this: &mut Self, x, y| {
            let holds = this.ins().fcmp(on_floats, x, y);
            this.branch(holds, expected);
        };
        self.on_numbers(ints, floats)
    }

    fn compare_strings(&mut self, comparison: Comparison, expected: bool) -> Option<()> {
        let x = self.narrow(0, tag::STRING)?;
        let y = self.narrow(1, tag::STRING)?;
        if comparison == Comparison::Equal {
            self.branch_on_equal_strings(x, y, expected);
            return Some(());
        }

        let values = [self.emit.vm(), self.emit.bits(x), self.emit.bits(y)];
        let order = self.call_slow_helper(helper!(order_text), &values);
        let (on_ints, _) = conditions(comparison);
        let holds = self.ins().icmp_imm_s(on_ints, order, 0);
        self.branch(holds, expected);
        Some(())
    }

    /// Equality, where the operands are likely to be of the types in `both`.
    fn compare_any(&mut self, both: Tags, expected: bool) -> Option<()> {
        let x = self.operand(0);
        let y = self.operand(1);
        let cannot_be_equal = x.tags() & y.tags() == 0 && (x.is(!NUMERIC) || y.is(!NUMERIC));
        let are_both_null = x.is(tag::NULL) && y.is(tag::NULL);
        if cannot_be_equal || are_both_null {
            self.jump_if(are_both_null == expected);
            return Some(());
        }

        // Text that may be missing, against other text.
        if x.is(tag::STRING) != y.is(tag::STRING)
            && both == tag::STRING | tag::NULL
            && !x.is(tag::NULL)
            && !y.is(tag::NULL)
        {
            let (text, other) = if x.is(tag::STRING) { (x, y) } else { (y, x) };
            self.branch_on_equal_to_string(text, other, expected);
            return Some(());
        }

        let is_one_word_type = both.is_power_of_two() && both & EQUAL_BY_BITS & !tag::WITH_AUX != 0;
        let are_ints_or_bools = both & !(tag::INT | tag::BOOL) == 0;
        let holds = if x.is(tag::NULL) {
            self.emit.has_tags(y, tag::NULL)
        } else if y.is(tag::NULL) {
            self.emit.has_tags(x, tag::NULL)
        } else if are_ints_or_bools || is_one_word_type {
            let x = self.payload(0, both)?;
            let y = self.payload(1, both)?;
            self.ins().icmp(IntCC::Equal, x, y)
        } else if both & !(EQUAL_BY_BITS & !NUMERIC) == 0 {
            let x = self.narrow(0, both)?;
            self.are_equal(x, y)
        } else {
            self.are_equal(x, y)
        };
        self.branch(holds, expected);
        Some(())
    }

    /// A condition, for values of any types.
    fn are_equal(&mut self, x: JitValue, y: JitValue) -> Ssa {
        let x_head = self.emit.head(x);
        let x_bits = self.emit.bits(x);
        let y_head = self.emit.head(y);
        let y_bits = self.emit.bits(y);
        let equals_only_itself = |value: JitValue| value.is(EQUAL_BY_BITS & !NUMERIC);
        if !equals_only_itself(x) && !equals_only_itself(y) {
            let vm = self.emit.vm();
            return self.call_slow_helper(helper!(equal), &[vm, x_head, x_bits, y_head, y_bits]);
        }

        let heads = self.ins().bxor(x_head, y_head);
        let payloads = self.ins().bxor(x_bits, y_bits);
        let difference = self.ins().bor(heads, payloads);
        self.ins().icmp_imm_u(IntCC::Equal, difference, 0)
    }

    /// `other` may be of any type.
    fn branch_on_equal_to_string(&mut self, text: JitValue, other: JitValue, expected: bool) {
        let is_string = self.emit.has_tags(other, tag::STRING);
        let strings = |this: &mut Self| {
            let other = this.emit.assume(other, tag::STRING);
            this.branch_on_equal_strings(text, other, expected);
        };
        self.either(is_string, strings, |this| this.jump_if(!expected));
    }

    /// Two constants are equal only if they are the same, and most strings that scripts compare are constants.
    fn branch_on_equal_strings(&mut self, x: JitValue, y: JitValue, expected: bool) {
        let x_object = self.emit.bits(x);
        let y_object = self.emit.bits(y);
        let is_same = self.ins().icmp(IntCC::Equal, x_object, y_object);
        let may_not_be_constant =
            |value: &JitValue| value.is_collectable() && !self.constant_texts.contains(value);
        let unproven: Vec<JitValue> = [x, y].into_iter().filter(may_not_be_constant).collect();
        if unproven.is_empty() {
            return self.branch(is_same, expected);
        }

        let different_objects = |this: &mut Self| {
            let are_constants = this.are_constants(&unproven);
            let no = this.ins().iconst(I8, 0);
            let [holds] = this.with_rare_case((are_constants, true), [no], |this| {
                [this.have_same_bytes(x_object, y_object, no)]
            });
            this.branch(holds, expected);
        };
        self.either(is_same, |this| this.jump_if(expected), different_objects);
    }

    /// A condition: whether all of these strings are pinned.
    fn are_constants(&mut self, strings: &[JitValue]) -> Ssa {
        let mut marks = self.ins().iconst(I8, i64::from(PINNED));
        for &string in strings {
            let object = self.emit.bits(string);
            let mark = self.emit.load(I8, object, offset_of!(ObjectHeader, mark) as i32);
            marks = self.ins().band(marks, mark);
        }
        self.ins().icmp_imm_u(IntCC::Equal, marks, i64::from(PINNED))
    }

    /// A condition. It is `no` if the lengths differ.
    fn have_same_bytes(&mut self, x: Ssa, y: Ssa, no: Ssa) -> Ssa {
        let x_length = self.emit.load_count(x, offset_of!(StrObject, bytes));
        let y_length = self.emit.load_count(y, offset_of!(StrObject, bytes));
        let lengths_differ = self.ins().isub(x_length, y_length);
        let [is_same] = self.with_rare_case((lengths_differ, true), [no], |this| {
            let values = [this.emit.vm(), x, y];
            // This helper tests the alarm itself, so that the usual case need not.
            let is_same =
                this.emit.with_fuel_in_memory(|emit| emit.call_for_result(helper!(same_text), &values, I64));
            [this.ins().ireduce(I8, is_same)]
        });
        is_same
    }

    /// Ends an instruction whose outcome is known.
    pub(super) fn jump_if(&mut self, jumps: bool) {
        if jumps {
            self.jump();
        }
    }

    /// Jumps if the operand's truth is `expected`.
    pub(super) fn test(&mut self, expected: bool) -> Option<()> {
        let value = self.operand(0);
        // The compiler's thread may not look inside a string.
        if let Some(constant) = value.as_constant().filter(|constant| !constant.is(tag::STRING)) {
            self.jump_if(constant.is_true() == expected);
        } else if value.is(!(tag::NULL | NUMERIC | tag::STRING)) {
            self.jump_if(expected);
        } else {
            let truth = self.truth()?;
            self.branch(truth, expected);
        }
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
