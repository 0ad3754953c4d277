//! The built-ins for numbers that have machine code of their own. Each must give exactly what `scalar_math` does.

use super::Translator;
use super::numbers::Rounding;
use super::value::JitValue;
use crate::snake::vm::values::tag;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};

impl Translator<'_> {
    /// The nearest int, with halves going away from zero.
    pub(super) fn round(&mut self) -> Option<JitValue> {
        let number = self.narrow(0, tag::NUMBER)?;
        if number.is(tag::INT) {
            return Some(number);
        }
        let truncated = self.rounded(Rounding::TowardZero)?;
        let truncated = self.emit.bits(truncated);

        // The fraction is exact, and twice it truncates to -1, 0 or 1.
        let float = self.emit.as_float(number);
        let whole = self.ins().fcvt_from_sint(F64, truncated);
        let fraction = self.ins().fsub(float, whole);
        let twice = self.ins().fadd(fraction, fraction);
        let correction = self.ins().fcvt_to_sint_sat(I64, twice);
        Some(JitValue::int(self.ins().iadd(truncated, correction)))
    }

    pub(super) fn sign(&mut self) -> Option<JitValue> {
        let of_int = |this: &mut Self, int| {
            let least = this.ins().iconst(I64, -1);
            let greatest = this.ins().iconst(I64, 1);
            this.clamp_int(int, least, greatest)
        };
        let of_float = |this: &mut Self, float| {
            let zero = this.ins().f64const(0.0);
            let one = this.ins().f64const(1.0);
            let unit = this.ins().fcopysign(one, float);
            let zero_or_nan = this.ins().fabs(float);
            let has_sign = this.ins().fcmp(FloatCC::GreaterThan, zero_or_nan, zero);
            this.ins().select(has_sign, unit, zero_or_nan)
        };
        self.on_number(of_int, of_float)
    }

    pub(super) fn clamp(&mut self) -> Option<JitValue> {
        let x = self.narrow(0, tag::NUMBER)?;
        let low = self.narrow(1, tag::NUMBER)?;
        if x.is(tag::FLOAT) || low.is(tag::FLOAT) || self.operand(2).is(tag::FLOAT) {
            let high = self.float(2)?;
            let x = self.emit.as_float(x);
            let low = self.emit.as_float(low);
            let is_below = self.ins().fcmp(FloatCC::LessThan, x, low);
            let raised = self.ins().select(is_below, low, x);
            let is_above = self.ins().fcmp(FloatCC::GreaterThan, raised, high);
            return Some(JitValue::Float(self.ins().select(is_above, high, raised)));
        }
        let [x, low, high] = self.three_ints()?;
        Some(JitValue::int(self.clamp_int(x, low, high)))
    }

    fn clamp_int(&mut self, x: Ssa, low: Ssa, high: Ssa) -> Ssa {
        let raised = self.ins().smax(x, low);
        self.ins().smin(raised, high)
    }

    fn three_ints(&mut self) -> Option<[Ssa; 3]> {
        Some([self.int(0)?, self.int(1)?, self.int(2)?])
    }

    /// Only for ints.
    pub(super) fn wrap(&mut self) -> Option<JitValue> {
        let [x, low, high] = self.three_ints()?;
        let is_ordered = self.ins().icmp(IntCC::SignedLessThan, low, high);
        self.guard(is_ordered);

        // The differences are right as unsigned numbers. Below `low`, the range is counted down from its end.
        let span = self.ins().isub(high, low);
        let is_below = self.ins().icmp(IntCC::SignedLessThan, x, low);
        let above = self.ins().isub(x, low);
        let below = self.ins().bnot(above);
        let distance = self.ins().select(is_below, below, above);
        let offset = self.ins().urem(distance, span);
        let greatest = self.ins().iadd_imm_s(high, -1);
        let from_end = self.ins().isub(greatest, offset);
        let from_start = self.ins().iadd(low, offset);
        Some(JitValue::int(self.ins().select(is_below, from_end, from_start)))
    }

    pub(super) fn lerp(&mut self) -> Option<JitValue> {
        if self.likely_tags(0) & tag::VECTOR != 0 {
            return self.lerp_vectors();
        }
        let (from, to, t) = (self.float(0)?, self.float(1)?, self.float(2)?);
        Some(JitValue::Float(self.lerp_floats(from, to, t)))
    }

    pub(super) fn lerp_floats(&mut self, from: Ssa, to: Ssa, t: Ssa) -> Ssa {
        let one = self.ins().f64const(1.0);
        let rest = self.ins().fsub(one, t);
        let from_share = self.ins().fmul(from, rest);
        let to_share = self.ins().fmul(to, t);
        self.ins().fadd(from_share, to_share)
    }

    pub(super) fn multiplied_by(&mut self, factor: f64) -> Option<JitValue> {
        let float = self.float(0)?;
        let factor = self.ins().f64const(factor);
        Some(JitValue::Float(self.ins().fmul(float, factor)))
    }
}
