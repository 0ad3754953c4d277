//! `vec2` and `vec3`, whose lanes are kept apart.

use super::Translator;
use super::item::Item;
use crate::snake::optimizer::Arithmetic;
use crate::snake::vm::value::{Tags, tag};
use cranelift_codegen::ir::types::{F32, F64};
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};

impl Translator<'_> {
    /// The type and the lanes of a source that has always been one kind of vector.
    pub(super) fn vector(&mut self, index: usize) -> Option<(Tags, [Ssa; 3])> {
        let tag = Some(self.expected(index)).filter(|&tag| tag == tag::VEC2 || tag == tag::VEC3)?;
        let item = self.narrow(index, tag)?;
        let lanes = self.parts(item, tag);
        Some((tag, [lanes[0], lanes[1], lanes[lanes.len() - 1]]))
    }

    /// A source that is a number, as a lane.
    pub(super) fn lane(&mut self, index: usize) -> Option<Ssa> {
        self.float(index).map(|float| self.ins().fdemote(F32, float))
    }

    pub(super) fn new_vector(&mut self, tag: Tags) -> Option<Item> {
        let lanes: Vec<Ssa> =
            (0..self.step().sources.len()).map(|index| self.lane(index)).collect::<Option<_>>()?;
        Some(Item::from_parts(tag, &lanes))
    }

    pub(super) fn vector_arithmetic(&mut self, kind: Arithmetic) -> Option<Item> {
        let ((tag, lanes), others) = match kind {
            Arithmetic::Add | Arithmetic::Subtract if self.expected(0) == self.expected(1) => {
                (self.vector(0)?, self.vector(1)?.1)
            }
            Arithmetic::Multiply if self.expected(0) & tag::VECTOR == 0 => {
                (self.vector(1)?, [self.lane(0)?; 3])
            }
            Arithmetic::Multiply | Arithmetic::Divide => (self.vector(0)?, [self.lane(1)?; 3]),
            _ => return None,
        };
        Some(Item::Vector(tag, [0, 1, 2].map(|lane| self.float_arithmetic(kind, lanes[lane], others[lane]))))
    }

    /// The first source's type and lanes, and the one that the step names.
    fn named_lane(&mut self) -> Option<(Tags, [Ssa; 3], usize)> {
        let (tag, lanes) = self.vector(0)?;
        Some((tag, lanes, self.note().lane.filter(|&lane| lane < Item::part_types(tag).len())?))
    }

    pub(super) fn get_lane(&mut self) -> Option<Item> {
        let (_, lanes, lane) = self.named_lane()?;
        Some(Item::Float(self.ins().fpromote(F64, lanes[lane])))
    }

    pub(super) fn set_lane(&mut self) -> Option<Item> {
        let (tag, mut lanes, lane) = self.named_lane()?;
        lanes[lane] = self.lane(2)?;
        Some(Item::Vector(tag, lanes))
    }

    pub(super) fn unless_vector(&mut self) {
        let item = self.source(0);
        if item.is(!tag::VECTOR) {
            self.jump();
        } else if !item.is(tag::VECTOR) {
            let is_vector = self.has_tags(item, tag::VECTOR);
            self.branch(is_vector, false);
        }
    }
}
