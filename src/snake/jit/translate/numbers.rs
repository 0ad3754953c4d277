//! Arithmetic on ints and floats.

use super::Translator;
use super::emit::helper;
use super::item::Item;
use crate::snake::optimizer::Arithmetic;
use crate::snake::vm::value::{Value, tag};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};

impl Translator<'_> {
    pub(super) fn int(&mut self, index: usize) -> Option<Ssa> {
        self.payload(index, tag::INT)
    }

    /// A source that is an int or a float, as a float.
    pub(super) fn float(&mut self, index: usize) -> Option<Ssa> {
        self.narrow(index, tag::NUMBER).map(|number| self.as_float(number))
    }

    pub(super) fn as_float(&mut self, number: Item) -> Ssa {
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
        let (is_int, float) = (self.has_tags(number, tag::INT), self.parts(number, tag::FLOAT)[0]);
        self.ins().select(is_int, converted, float)
    }

    /// Ends a step on two numbers: with `ints` if both are ints, and else with `floats`.
    pub(super) fn on_numbers(
        &mut self,
        ints: impl FnOnce(&mut Self, Ssa, Ssa),
        floats: impl FnOnce(&mut Self, Ssa, Ssa),
    ) -> Option<()> {
        if self.expected(0) & tag::NUMBER == 0 || self.expected(1) & tag::NUMBER == 0 {
            return None;
        }
        let (x, y) = (self.narrow(0, tag::NUMBER)?, self.narrow(1, tag::NUMBER)?);
        let ints = |this: &mut Self| {
            let (x, y) = (this.bits(x), this.bits(y));
            ints(this, x, y)
        };
        let floats = |this: &mut Self| {
            let (x, y) = (this.as_float(x), this.as_float(y));
            floats(this, x, y)
        };
        if x.is(tag::INT) && y.is(tag::INT) {
            ints(self);
        } else if x.is(tag::FLOAT) || y.is(tag::FLOAT) {
            floats(self);
        } else {
            let are_ints = self.are_ints(x, y);
            self.either(are_ints, ints, floats);
        }
        Some(())
    }

    /// A condition.
    pub(super) fn are_ints(&mut self, x: Item, y: Item) -> Ssa {
        let (x, y) = (self.head(x), self.head(y));
        let shared = self.ins().band(x, y);
        self.ins().band_imm_u(shared, i64::from(tag::INT))
    }

    pub(super) fn arithmetic(&mut self, kind: Arithmetic) -> Option<()> {
        use Arithmetic::{And, Or, Power, ShiftLeft, ShiftRight, Xor};
        let exponent = self.source(1).as_constant();
        let is_square = kind == Power && exponent.and_then(|exponent| exponent.as_number()) == Some(2.0);
        let result = if let Some(vector) = self.vector_arithmetic(kind) {
            vector
        } else if matches!(kind, And | Or | Xor | ShiftLeft | ShiftRight) {
            let (x, y) = (self.int(0)?, self.int(1)?);
            Item::int(self.int_arithmetic(kind, x, y))
        } else if kind == Power && !is_square && self.expected(0) & self.expected(1) & tag::INT != 0 {
            return None;
        } else {
            let ints = |this: &mut Self, x, y| {
                let int = if is_square { this.ins().imul(x, x) } else { this.int_arithmetic(kind, x, y) };
                this.give(Item::int(int));
            };
            return self.on_numbers(ints, |this, x, y| {
                let float = if is_square { this.ins().fmul(x, x) } else { this.float_arithmetic(kind, x, y) };
                this.give(Item::Float(float));
            });
        };
        self.give(result);
        Some(())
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
            Arithmetic::Power => unreachable!("only a square has a shortcut for ints"),
        }
    }

    /// The second source, checked to be safe to divide by. One that has never changed, such as a grid's width,
    /// is taken for a constant, which turns the division into a multiplication.
    fn divisor(&mut self, divisor: Ssa) -> Ssa {
        // The processor traps on 0, and on -1 with the least int.
        let is_safe = |divisor: &i64| !(-1..=0).contains(divisor);
        if self.source(1).as_constant().and_then(Value::as_int).is_some_and(|constant| is_safe(&constant)) {
            return divisor;
        } else if let Some(usual) = self.note().divisor.filter(|usual| is_safe(usual) && self.is_bold()) {
            let is_usual = self.ins().icmp_imm_s(IntCC::Equal, divisor, usual);
            self.guard(is_usual);
            return self.word(usual as usize);
        }
        let shifted = self.ins().iadd_imm_s(divisor, 1);
        let is_safe = self.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, shifted, 1);
        self.guard(is_safe);
        divisor
    }

    /// For a vector's lanes too.
    pub(super) fn float_arithmetic(&mut self, kind: Arithmetic, x: Ssa, y: Ssa) -> Ssa {
        match kind {
            Arithmetic::Add => self.ins().fadd(x, y),
            Arithmetic::Subtract => self.ins().fsub(x, y),
            Arithmetic::Multiply => self.ins().fmul(x, y),
            Arithmetic::Divide => self.ins().fdiv(x, y),
            Arithmetic::Remainder => self.ask(helper!(remainder), &[x, y], F64),
            _ => self.ask(helper!(power), &[x, y], F64),
        }
    }

    pub(super) fn negate(&mut self) -> Option<Item> {
        if let Some((tag, lanes)) = self.vector(0) {
            return Some(Item::Vector(tag, lanes.map(|lane| self.ins().fneg(lane))));
        }
        self.on_number(|this, int| this.ins().ineg(int), |this, float| this.ins().fneg(float))
    }

    /// A number of the same type as the first source.
    pub(super) fn on_number(
        &mut self,
        on_int: impl FnOnce(&mut Self, Ssa) -> Ssa,
        on_float: impl FnOnce(&mut Self, Ssa) -> Ssa,
    ) -> Option<Item> {
        let number = self.narrow(0, tag::NUMBER)?;
        let (int, float) = (self.bits(number), self.parts(number, tag::FLOAT)[0]);
        let (int, float) = (Item::int(on_int(self, int)), Item::Float(on_float(self, float)));
        Some(match number.tags() {
            tag::INT => int,
            tag::FLOAT => float,
            tags => {
                let (is_int, int, float) =
                    (self.has_tags(number, tag::INT), self.bits(int), self.bits(float));
                Item::Boxed { tags, head: self.head(number), bits: self.ins().select(is_int, int, float) }
            }
        })
    }

    /// The first source as an int: truncated, and then moved one down if that is `beyond` the float, or one up.
    pub(super) fn rounded(&mut self, beyond: Option<FloatCC>) -> Option<Item> {
        let number = self.narrow(0, tag::NUMBER)?;
        if number.is(tag::INT) {
            return Some(number);
        }
        // Up to here every int is a float too, so one that comes this way is not changed.
        let limit = if number.is(tag::FLOAT) { i64::MAX } else { 1 << f64::MANTISSA_DIGITS };
        let (float, limit) = (self.as_float(number), self.ins().f64const(limit as f64));
        let size = self.ins().fabs(float);
        let fits = self.ins().fcmp(FloatCC::LessThan, size, limit);
        self.guard(fits);
        let int = self.ins().fcvt_to_sint_sat(I64, float);
        let Some(beyond) = beyond else { return Some(Item::int(int)) };
        let whole = self.ins().fcvt_from_sint(F64, int);
        let is_beyond = self.ins().fcmp(beyond, whole, float);
        let step = self.ins().uextend(I64, is_beyond);
        Some(Item::int(if beyond == FloatCC::GreaterThan {
            self.ins().isub(int, step)
        } else {
            self.ins().iadd(int, step)
        }))
    }
}
