//! Arithmetic on ints and floats.

use super::Translator;
use super::compare::conditions;
use super::emit::{ClifEmitter, helper};
use super::value::JitValue;
use crate::snake::optimizer::{Arithmetic, Comparison};
use crate::snake::vm::values::{VmValue, tag};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};

#[derive(Clone, Copy)]
pub enum Rounding {
    TowardZero,
    Down,
    Up,
}

impl Translator<'_> {
    /// An operand that is an int.
    pub(super) fn int(&mut self, index: usize) -> Option<Ssa> {
        self.payload(index, tag::INT)
    }

    /// An operand that is an int or a float, as a float.
    pub(super) fn float(&mut self, index: usize) -> Option<Ssa> {
        let number = self.narrow(index, tag::NUMBER)?;
        Some(self.emit.as_float(number))
    }

    /// Ends an instruction on two numbers: with `ints` if both are ints, and else with `floats`.
    pub(super) fn on_numbers(
        &mut self,
        ints: impl FnOnce(&mut Self, Ssa, Ssa),
        floats: impl FnOnce(&mut Self, Ssa, Ssa),
    ) -> Option<()> {
        if self.likely_tags(0) & tag::NUMBER == 0 || self.likely_tags(1) & tag::NUMBER == 0 {
            return None;
        }
        let x = self.narrow(0, tag::NUMBER)?;
        let y = self.narrow(1, tag::NUMBER)?;
        let ints = |this: &mut Self| {
            let x = this.emit.bits(x);
            let y = this.emit.bits(y);
            ints(this, x, y)
        };
        let floats = |this: &mut Self| {
            let x = this.emit.as_float(x);
            let y = this.emit.as_float(y);
            floats(this, x, y)
        };

        if x.is(tag::INT) && y.is(tag::INT) {
            ints(self);
        } else if x.is(tag::FLOAT) || y.is(tag::FLOAT) {
            floats(self);
        } else {
            let are_ints = self.emit.are_ints(x, y);
            self.either(are_ints, ints, floats);
        }
        Some(())
    }

    pub(super) fn arithmetic(&mut self, kind: Arithmetic) -> Option<()> {
        use Arithmetic::{And, Or, Power, ShiftLeft, ShiftRight, Xor};
        let is_square =
            kind == Power && self.operand(1).as_constant().and_then(VmValue::as_number) == Some(2.0);
        if let Some(vector) = self.vector_arithmetic(kind) {
            self.set_result(vector);
            return Some(());
        }
        if matches!(kind, And | Or | Xor | ShiftLeft | ShiftRight) {
            let x = self.int(0)?;
            let y = self.int(1)?;
            let bits = self.int_arithmetic(kind, x, y);
            self.set_result(JitValue::int(bits));
            return Some(());
        }
        if kind == Power && !is_square && self.likely_tags(0) & self.likely_tags(1) & tag::INT != 0 {
            return None;
        }

        let ints = |this: &mut Self, x, y| {
            let int = if is_square { this.ins().imul(x, x) } else { this.int_arithmetic(kind, x, y) };
            this.set_result(JitValue::int(int));
        };
        let floats = |this: &mut Self, x, y| {
            let float =
                if is_square { this.ins().fmul(x, x) } else { this.emit.float_arithmetic(kind, x, y) };
            this.set_result(JitValue::Float(float));
        };
        self.on_numbers(ints, floats)
    }

    fn int_arithmetic(&mut self, kind: Arithmetic, x: Ssa, y: Ssa) -> Ssa {
        match kind {
            Arithmetic::Add => self.ins().iadd(x, y),
            Arithmetic::Subtract => self.ins().isub(x, y),
            Arithmetic::Multiply => self.ins().imul(x, y),
            Arithmetic::And => self.ins().band(x, y),
            Arithmetic::Or => self.ins().bor(x, y),
            Arithmetic::Xor => self.ins().bxor(x, y),
            Arithmetic::ShiftLeft => self.ins().ishl(x, y),
            Arithmetic::ShiftRight => self.ins().sshr(x, y),
            Arithmetic::Divide | Arithmetic::Remainder => {
                let y = self.divisor(y);
                if kind == Arithmetic::Divide { self.ins().sdiv(x, y) } else { self.ins().srem(x, y) }
            }
            Arithmetic::Power => unreachable!("only a square has a fast path for ints"),
        }
    }

    /// The second operand, checked to be safe to divide by. One that has never changed, such as a grid's width,
    /// is taken for a constant, which turns the division into a multiplication.
    fn divisor(&mut self, divisor: Ssa) -> Ssa {
        // The processor traps on 0, and on -1 with the least int.
        let is_safe = |divisor: &i64| !(-1..=0).contains(divisor);
        if self.operand(1).as_constant().and_then(VmValue::as_int).is_some_and(|constant| is_safe(&constant))
        {
            return divisor;
        }
        if let Some(usual) = self.feedback().divisor.filter(|usual| is_safe(usual) && self.is_aggressive()) {
            let is_usual = self.ins().icmp_imm_s(IntCC::Equal, divisor, usual);
            self.guard(is_usual);
            return self.emit.word(usual as usize);
        }

        // Adding one turns those two into the two least unsigned numbers.
        let shifted = self.ins().iadd_imm_s(divisor, 1);
        let is_safe = self.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, shifted, 1);
        self.guard(is_safe);
        divisor
    }

    pub(super) fn negate(&mut self) -> Option<JitValue> {
        if let Some((tag, mut lanes)) = self.vector(0) {
            for lane in &mut lanes {
                *lane = self.ins().fneg(*lane);
            }
            return Some(JitValue::Vector(tag, lanes));
        }
        self.on_number(|this, int| this.ins().ineg(int), |this, float| this.ins().fneg(float))
    }

    /// A number of the same type as the first operand.
    pub(super) fn on_number(
        &mut self,
        on_int: impl FnOnce(&mut Self, Ssa) -> Ssa,
        on_float: impl FnOnce(&mut Self, Ssa) -> Ssa,
    ) -> Option<JitValue> {
        let number = self.narrow(0, tag::NUMBER)?;
        let int = self.emit.bits(number);
        let float = self.emit.parts(number, tag::FLOAT)[0];
        let int = JitValue::int(on_int(self, int));
        let float = JitValue::Float(on_float(self, float));
        Some(match number.tags() {
            tag::INT => int,
            tag::FLOAT => float,
            tags => {
                let is_int = self.emit.has_tags(number, tag::INT);
                let int = self.emit.bits(int);
                let float = self.emit.bits(float);
                JitValue::Boxed {
                    tags,
                    head: self.emit.head(number),
                    bits: self.ins().select(is_int, int, float),
                }
            }
        })
    }

    /// The first operand as an int.
    pub(super) fn rounded(&mut self, rounding: Rounding) -> Option<JitValue> {
        let number = self.narrow(0, tag::NUMBER)?;
        if number.is(tag::INT) {
            return Some(number);
        }
        // Up to here every int is a float too, so one that comes this way is not changed.
        let limit = if number.is(tag::FLOAT) { i64::MAX } else { 1 << f64::MANTISSA_DIGITS };
        let float = self.emit.as_float(number);
        let limit = self.ins().f64const(limit as f64);
        let size = self.ins().fabs(float);
        let fits = self.ins().fcmp(FloatCC::LessThan, size, limit);
        self.guard(fits);

        let truncated = self.ins().fcvt_to_sint_sat(I64, float);
        let overshoots = match rounding {
            Rounding::TowardZero => return Some(JitValue::int(truncated)),
            Rounding::Down => FloatCC::GreaterThan,
            Rounding::Up => FloatCC::LessThan,
        };
        let whole = self.ins().fcvt_from_sint(F64, truncated);
        let has_overshot = self.ins().fcmp(overshoots, whole, float);
        let correction = self.ins().uextend(I64, has_overshot);
        Some(JitValue::int(match rounding {
            Rounding::Down => self.ins().isub(truncated, correction),
            _ => self.ins().iadd(truncated, correction),
        }))
    }
}

impl ClifEmitter<'_> {
    pub fn as_float(&mut self, number: JitValue) -> Ssa {
        if let Some(float) = number.as_constant().and_then(|constant| constant.as_number()) {
            return self.ins().f64const(float);
        } else if number.is(tag::FLOAT) {
            return self.parts(number, tag::FLOAT)[0];
        }
        let bits = self.bits(number);
        let converted = self.ins().fcvt_from_sint(F64, bits);
        if number.is(tag::INT) {
            return converted;
        }
        let is_int = self.has_tags(number, tag::INT);
        let float = self.parts(number, tag::FLOAT)[0];
        self.ins().select(is_int, converted, float)
    }

    /// A condition: whether both numbers are ints.
    pub fn are_ints(&mut self, x: JitValue, y: JitValue) -> Ssa {
        let x = self.head(x);
        let y = self.head(y);
        let shared = self.ins().band(x, y);
        self.ins().band_imm_u(shared, i64::from(tag::INT))
    }

    /// For a vector's lanes too.
    pub fn float_arithmetic(&mut self, kind: Arithmetic, x: Ssa, y: Ssa) -> Ssa {
        match kind {
            Arithmetic::Add => self.ins().fadd(x, y),
            Arithmetic::Subtract => self.ins().fsub(x, y),
            Arithmetic::Multiply => self.ins().fmul(x, y),
            Arithmetic::Divide => self.ins().fdiv(x, y),
            Arithmetic::Remainder => self.call_for_result(helper!(remainder), &[x, y], F64),
            _ => self.call_for_result(helper!(power, self.addresses.maths), &[x, y], F64),
        }
    }

    /// A condition, worked out with no branch: as ints if both are, and else as floats.
    pub fn compare_numbers(&mut self, comparison: Comparison, x: JitValue, y: JitValue) -> Ssa {
        let (on_ints, on_floats) = conditions(comparison);
        let x_int = self.bits(x);
        let y_int = self.bits(y);
        let x_float = self.as_float(x);
        let y_float = self.as_float(y);
        let as_ints = self.ins().icmp(on_ints, x_int, y_int);
        let as_floats = self.ins().fcmp(on_floats, x_float, y_float);

        if x.is(tag::INT) && y.is(tag::INT) {
            as_ints
        } else if x.is(tag::FLOAT) || y.is(tag::FLOAT) {
            as_floats
        } else {
            let are_ints = self.are_ints(x, y);
            self.ins().select(are_ints, as_ints, as_floats)
        }
    }
}
