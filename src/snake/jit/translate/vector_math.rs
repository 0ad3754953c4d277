//! The commonest built-ins for `vec2` and `vec3`. Each must round in the same places as the VM's `vector_math`.

use super::Translator;
use super::value::{JitValue, Parts};
use crate::snake::vm::values::{Tags, tag};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::{F32, F64};
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};

impl Translator<'_> {
    /// The same as `vector`, with only as many lanes as the type has.
    pub(super) fn vector_parts(&mut self, index: usize) -> Option<(Tags, Parts)> {
        let (tag, lanes) = self.vector(index)?;
        Some((tag, lanes[..JitValue::part_types(tag).len()].into()))
    }

    /// The first two operands, if they have always been vectors of one type.
    fn two_vectors(&mut self) -> Option<(Tags, Parts, Parts)> {
        if self.likely_tags(0) != self.likely_tags(1) {
            return None;
        }
        let (tag, a) = self.vector_parts(0)?;
        Some((tag, a, self.vector_parts(1)?.1))
    }

    fn sum_of_products(&mut self, a: &[Ssa], b: &[Ssa]) -> Ssa {
        let mut sum = self.ins().f64const(0.0);
        for (&a, &b) in a.iter().zip(b) {
            let a = self.ins().fpromote(F64, a);
            let b = self.ins().fpromote(F64, b);
            let product = self.ins().fmul(a, b);
            sum = self.ins().fadd(sum, product);
        }
        sum
    }

    fn magnitude(&mut self, lanes: &[Ssa]) -> Ssa {
        let square = self.sum_of_products(lanes, lanes);
        self.ins().sqrt(square)
    }

    pub(super) fn dot(&mut self) -> Option<JitValue> {
        let (_, a, b) = self.two_vectors()?;
        Some(JitValue::Float(self.sum_of_products(&a, &b)))
    }

    pub(super) fn vector_length_squared(&mut self) -> Option<JitValue> {
        let (_, lanes) = self.vector_parts(0)?;
        Some(JitValue::Float(self.sum_of_products(&lanes, &lanes)))
    }

    pub(super) fn vector_length(&mut self) -> Option<JitValue> {
        let (_, lanes) = self.vector_parts(0)?;
        Some(JitValue::Float(self.magnitude(&lanes)))
    }

    pub(super) fn distance(&mut self) -> Option<JitValue> {
        let (_, mut lanes, others) = self.two_vectors()?;
        for (lane, other) in lanes.iter_mut().zip(others) {
            *lane = self.ins().fsub(*lane, other);
        }
        Some(JitValue::Float(self.magnitude(&lanes)))
    }

    pub(super) fn normalized(&mut self) -> Option<JitValue> {
        let (tag, mut lanes) = self.vector_parts(0)?;
        let size = self.magnitude(&lanes);
        let zero = self.ins().f64const(0.0);
        let one = self.ins().f64const(1.0);
        let has_direction = self.ins().fcmp(FloatCC::GreaterThan, size, zero);
        let reciprocal = self.ins().fdiv(one, size);
        let factor = self.ins().select(has_direction, reciprocal, one);
        for lane in &mut lanes {
            let wide = self.ins().fpromote(F64, *lane);
            let scaled = self.ins().fmul(wide, factor);
            *lane = self.ins().fdemote(F32, scaled);
        }
        Some(JitValue::from_parts(tag, &lanes))
    }

    pub(super) fn cross(&mut self) -> Option<JitValue> {
        let (tag, a, b) = self.two_vectors().filter(|(tag, ..)| *tag == tag::VEC3)?;
        let lanes = [(1, 2), (2, 0), (0, 1)].map(|(first, second)| {
            let forward = self.ins().fmul(a[first], b[second]);
            let backward = self.ins().fmul(a[second], b[first]);
            self.ins().fsub(forward, backward)
        });
        Some(JitValue::Vector(tag, lanes))
    }

    pub(super) fn lerp_vectors(&mut self) -> Option<JitValue> {
        let (tag, mut lanes, targets) = self.two_vectors()?;
        let t = self.float(2)?;
        for (lane, target) in lanes.iter_mut().zip(targets) {
            let from = self.ins().fpromote(F64, *lane);
            let to = self.ins().fpromote(F64, target);
            let between = self.lerp_floats(from, to, t);
            *lane = self.ins().fdemote(F32, between);
        }
        Some(JitValue::from_parts(tag, &lanes))
    }
}
