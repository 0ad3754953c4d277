//! Members, and the entries of maps.

use super::Translator;
use super::arrays::{VALUE_SHIFT, VALUES};
use super::emit::helper;
use super::state::{Fact, kind, offset_of_cell};
use super::value::JitValue;
use crate::snake::jit::exit::ExitReason;
use crate::snake::jit::helpers::ABSENT;
use crate::snake::jit::profile::MemberFeedback;
use crate::snake::vm::values::{
    MISSING, ObjectHeader, RECENT_LOOKUPS, ShapeId, ShapeLookup, Shapes, Tags, VmValue, tag,
};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};
use std::mem::offset_of;

const KEY: Tags = tag::STRING | tag::INT | tag::ENTITY;
pub const SHAPE: usize = offset_of!(ObjectHeader, extra);

impl Translator<'_> {
    /// `seen` has the types that the member has had.
    pub(super) fn get_member(&mut self, seen: Tags) -> Option<JitValue> {
        match (self.likely_tags(0), self.feedback().member) {
            (tag::VEC2 | tag::VEC3, _) => return self.get_lane(),
            (tag::COMPONENT, MemberFeedback::Component(field)) => return self.read_component(field),
            (tag::STRUCT, MemberFeedback::Struct(field)) => return self.read_struct(field),
            _ if self.has_met_class_objects() => return self.get_class_field(seen),
            _ => {}
        }
        let map = self.payload(0, tag::MAP)?;
        let name = self.operand(1).as_constant()?;
        let address = match self.feedback().member {
            MemberFeedback::OneShape { shape, position } => {
                self.check_shape(map, shape);
                return Some(self.known_or(Fact::Field(map, position), |this| {
                    let values = this.values(map);
                    this.load_speculating(values, offset_of_cell(position as usize), seen)
                }));
            }
            MemberFeedback::AnyShape => {
                let (position, is_present) = self.recent_position(map, name);
                let values = self.values(map);
                let absent = self.emit.word(&raw const ABSENT as usize);
                let present = self.emit.indexed(values, position, VALUE_SHIFT);
                self.ins().select(is_present, present, absent)
            }
            _ => self.find(map, JitValue::constant(name)),
        };
        Some(self.load_speculating(address, 0, seen))
    }

    /// Gives the container, which is a new one if it is a vector.
    pub(super) fn set_member(&mut self) -> Option<JitValue> {
        match (self.likely_tags(0), self.feedback().member) {
            (tag::VEC2 | tag::VEC3, _) => return self.set_lane(),
            (tag::COMPONENT, MemberFeedback::Component(field)) => return self.write_component(field),
            _ if self.has_met_class_objects() => return self.set_class_field(),
            _ => {}
        }
        let map = self.payload(0, tag::MAP)?;
        let name = self.operand(1).as_constant()?;
        let value = self.operand(2);
        match self.feedback().member {
            MemberFeedback::OneShape { shape, position } => {
                self.check_shape(map, shape);
                let values = self.values(map);
                self.assign(Fact::Field(map, position), value, values, offset_of_cell(position as usize));
            }
            MemberFeedback::AnyShape => {
                let (position, is_present) = self.recent_position(map, name);
                self.guard(is_present);
                self.store_field_at(map, position, value);
            }
            _ => {
                let values = [
                    self.emit.vm(),
                    map,
                    self.emit.word(name.bits() as usize),
                    self.emit.head(value),
                    self.emit.bits(value),
                ];
                self.change_map(helper!(set_field), &values);
            }
        }
        Some(self.operand(0))
    }

    /// For a position that is known only as the code runs.
    pub(super) fn store_field_at(&mut self, object: Ssa, position: Ssa, value: JitValue) {
        let values = self.values(object);
        let address = self.emit.indexed(values, position, VALUE_SHIFT);
        self.emit.store_value(value, address, 0);
        self.barrier(value);
        self.state.invalidate(kind::FIELDS);
    }

    pub(super) fn values(&mut self, map: Ssa) -> Ssa {
        self.known_word_or(Fact::Values(map), |this| this.emit.load(I64, map, VALUES))
    }

    fn check_shape(&mut self, map: Ssa, shape: ShapeId) {
        let wanted = JitValue::constant(VmValue::int(shape.into()));
        if self.state.known(Fact::Shape(map)) != Some(wanted) {
            let found = self.emit.load(I32, map, SHAPE as i32);
            let is_same = self.ins().icmp_imm_u(IntCC::Equal, found, i64::from(shape));
            self.guard(is_same);
            self.state.remember(Fact::Shape(map), wanted);
        }
    }

    /// The position of a field and whether the shape has it, from the table of recent lookups, which is filled if need
    /// be.
    pub(super) fn recent_position(&mut self, map: Ssa, name: VmValue) -> (Ssa, Ssa) {
        let shape = self.emit.load_count(map, SHAPE);
        let hash =
            self.ins().iadd_imm_u(shape, (Shapes::hash_of_key(name.bits() as usize) % RECENT_LOOKUPS) as i64);
        let position = self.ins().band_imm_u(hash, RECENT_LOOKUPS as i64 - 1);
        let table = self.emit.word(self.emit.addresses.recent_lookups);
        let entry = self.emit.indexed(table, position, size_of::<ShapeLookup>().ilog2());
        let differs = |this: &mut Self| {
            let key = this.emit.load(I64, entry, offset_of!(ShapeLookup, key) as i32);
            let other = this.emit.load_count(entry, offset_of!(ShapeLookup, shape));
            let keys = this.ins().bxor_imm_u(key, name.bits() as i64);
            let shapes = this.ins().bxor(other, shape);
            this.ins().bor(keys, shapes)
        };
        let is_missing = differs(self);
        let checkpoint = self.state.checkpoint.clone();
        self.with_rare_case((is_missing, false), [], |this| {
            let values = [shape, this.emit.word(name.bits() as usize)];
            this.emit.call_helper(helper!(look_up), &values);
            let is_missing = differs(this);
            let is_found = this.ins().icmp_imm_u(IntCC::Equal, is_missing, 0);
            this.guard(is_found);
            []
        });
        self.state.checkpoint = checkpoint;
        let position = self.emit.load_count(entry, offset_of!(ShapeLookup, position));
        (position, self.ins().icmp_imm_u(IntCC::UnsignedLessThan, position, i64::from(MISSING)))
    }

    /// The second operand, checked to be a key. A vector with a NaN is none, and the slow path has the error for it.
    fn key(&mut self) -> Option<JitValue> {
        let Some((tag, lanes)) = self.vector_parts(1) else { return self.narrow(1, KEY) };
        for &lane in &lanes {
            let is_number = self.ins().fcmp(FloatCC::Ordered, lane, lane);
            self.guard(is_number);
        }
        Some(JitValue::from_parts(tag, &lanes))
    }

    /// The address of a key's value, or of `helpers::ABSENT`.
    pub(super) fn find(&mut self, map: Ssa, key: JitValue) -> Ssa {
        let values = [self.emit.vm(), map, self.emit.head(key), self.emit.bits(key)];
        self.call_slow_helper(helper!(find), &values)
    }

    /// The same, for the first two operands.
    pub(super) fn find_entry(&mut self) -> Option<Ssa> {
        let map = self.payload(0, tag::MAP)?;
        let key = self.key()?;
        Some(self.find(map, key))
    }

    pub(super) fn get_entry(&mut self) -> Option<JitValue> {
        let address = self.find_entry()?;
        Some(self.load_speculating(address, 0, self.feedback().results))
    }

    pub(super) fn set_entry(&mut self) -> Option<JitValue> {
        let map = self.payload(0, tag::MAP)?;
        let key = self.key()?;
        let value = self.operand(2);
        let values = [
            self.emit.vm(),
            map,
            self.emit.head(key),
            self.emit.bits(key),
            self.emit.head(value),
            self.emit.bits(value),
        ];
        self.change_map(helper!(set_entry), &values);
        Some(value)
    }

    /// Calls a helper that does nothing if it lacks memory, which the interpreter then deals with.
    fn change_map(&mut self, helper: usize, values: &[Ssa]) {
        let is_done = self.call_slow_helper(helper, values);
        self.state.invalidate(kind::MAPS);
        let exit = self.exit_at(self.frame().index, ExitReason::Interpret);
        self.emit.continue_if(is_done, exit);
    }
}
