//! `vec2` and `vec3`, whose lanes are kept apart.

use super::Translator;
use super::value::JitValue;
use crate::snake::optimizer::Arithmetic;
use crate::snake::vm::values::{Tags, tag};
use cranelift_codegen::ir::types::{F32, F64};
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};

impl Translator<'_> {
    /// The type and the lanes of an operand that has always been one kind of vector.
    pub(super) fn vector(&mut self, index: usize) -> Option<(Tags, [Ssa; 3])> {
        let tag = Some(self.likely_tags(index)).filter(|&tag| tag == tag::VEC2 || tag == tag::VEC3)?;
        let value = self.narrow(index, tag)?;
        let lanes = self.emit.parts(value, tag);
        Some((tag, [lanes[0], lanes[1], lanes[lanes.len() - 1]]))
    }

    /// An operand that is a number, as a lane.
    pub(super) fn lane(&mut self, index: usize) -> Option<Ssa> {
        let float = self.float(index)?;
        Some(self.ins().fdemote(F32, float))
    }

    pub(super) fn new_vector(&mut self, tag: Tags) -> Option<JitValue> {
        let mut lanes = Vec::new();
        for index in 0..self.ir().operands.len() {
            lanes.push(self.lane(index)?);
        }
        Some(JitValue::from_parts(tag, &lanes))
    }

    pub(super) fn vector_arithmetic(&mut self, kind: Arithmetic) -> Option<JitValue> {
        let ((tag, mut lanes), others) = match kind {
            Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply | Arithmetic::Divide
                if self.likely_tags(0) == self.likely_tags(1) =>
            {
                (self.vector(0)?, self.vector(1)?.1)
            }
            Arithmetic::Multiply if self.likely_tags(0) & tag::VECTOR == 0 => {
                (self.vector(1)?, [self.lane(0)?; 3])
            }
            Arithmetic::Multiply | Arithmetic::Divide => (self.vector(0)?, [self.lane(1)?; 3]),
            _ => return None,
        };
        for (lane, other) in lanes.iter_mut().zip(others) {
            *lane = self.emit.float_arithmetic(kind, *lane, other);
        }
        Some(JitValue::Vector(tag, lanes))
    }

    /// The first operand's type and lanes, and the one that the instruction names.
    fn named_lane(&mut self) -> Option<(Tags, [Ssa; 3], usize)> {
        let (tag, lanes) = self.vector(0)?;
        Some((tag, lanes, self.feedback().lane.filter(|&lane| lane < JitValue::part_types(tag).len())?))
    }

    pub(super) fn get_lane(&mut self) -> Option<JitValue> {
        let (_, lanes, lane) = self.named_lane()?;
        Some(JitValue::Float(self.ins().fpromote(F64, lanes[lane])))
    }

    pub(super) fn set_lane(&mut self) -> Option<JitValue> {
        let (tag, mut lanes, lane) = self.named_lane()?;
        lanes[lane] = self.lane(2)?;
        Some(JitValue::Vector(tag, lanes))
    }

    pub(super) fn unless_copy(&mut self) {
        let value = self.operand(0);
        if value.is(!tag::PUT_BACK) {
            self.jump();
        } else if !value.is(tag::PUT_BACK) {
            let is_copy = self.emit.has_tags(value, tag::PUT_BACK);
            self.branch(is_copy, false);
        }
    }
}
