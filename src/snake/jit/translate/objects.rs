//! The objects of classes: their layouts, their fields, and making them.

use super::Translator;
use super::arrays::VALUE_SHIFT;
use super::emit::ClifEmitter;
use super::maps::SHAPE;
use super::state::{Fact, offset_of_cell};
use super::value::JitValue;
use crate::snake::jit::profile::{ClassFields, MemberFeedback, ShapeSet, Subject};
use crate::snake::optimizer::IrOp;
use crate::snake::vm::values::{ClassObjectData, ObjectKind, Tags, VmValue, tag};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I8;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value as Ssa};
use std::mem::offset_of;

pub const HOME: usize = offset_of!(ClassObjectData, home);

impl ClifEmitter<'_> {
    /// A condition: whether a shape is one of these. Each run of nearby shapes takes one test.
    pub fn is_among(&mut self, shape: Ssa, wanted: &ShapeSet) -> Ssa {
        let mut rest = wanted.shapes();
        let mut found = None;
        while let Some(&first) = rest.first() {
            let near;
            (near, rest) = rest.split_at(rest.partition_point(|other| other - first < u64::BITS));
            let span = i64::from(near[near.len() - 1] - first);
            let distance = self.ins().iadd_imm_s(shape, -i64::from(first));
            let mut is_here = match span {
                0 => self.ins().icmp_imm_u(IntCC::Equal, shape, i64::from(first)),
                _ => self.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, distance, span),
            };
            if span >= near.len() as i64 {
                let mask = self.word(near.iter().map(|other| 1usize << (other - first)).sum());
                let shifted = self.ins().ushr(mask, distance);
                let low_byte = self.ins().ireduce(I8, shifted);
                is_here = self.ins().band(is_here, low_byte);
            }
            found = Some(found.map_or(is_here, |earlier| self.ins().bor(earlier, is_here)));
        }
        found.unwrap_or_else(|| self.ins().iconst(I8, 0))
    }
}

impl Translator<'_> {
    /// The layouts that an object may have, if the code has found that out.
    pub(super) fn known_classes(&self, object: Ssa) -> Option<&ShapeSet> {
        let index = self.state.known(Fact::Classes(object))?.as_constant()?.bits();
        Some(&self.shape_sets[index as usize])
    }

    /// The object has one of these layouts, besides what is known of it already.
    pub(super) fn remember_classes(&mut self, object: Ssa, shapes: &ShapeSet) {
        let shapes =
            self.known_classes(object).map_or_else(|| shapes.clone(), |known| known.shared_with(shapes));
        let index = self.shape_sets.iter().position(|other| *other == shapes).unwrap_or_else(|| {
            self.shape_sets.push(shapes);
            self.shape_sets.len() - 1
        });
        self.state.remember(Fact::Classes(object), JitValue::constant(VmValue::int(index as i64)));
    }

    pub(super) fn check_classes(&mut self, object: Ssa, wanted: &ShapeSet) {
        if self.known_classes(object).is_some_and(|known| known.is_within(wanted)) {
            return;
        }
        let shape = self.emit.load_count(object, SHAPE);
        let is_wanted = self.emit.is_among(shape, wanted);
        self.guard(is_wanted);
        self.remember_classes(object, wanted);
    }

    /// Whether the first operand has been the object of a class, and may be one here.
    pub(super) fn has_met_class_objects(&mut self) -> bool {
        self.feedback().operands[0] & self.operand(0).tags() & tag::CLASS_OBJECT != 0
    }

    /// `seen` has the types that the field has had.
    pub(super) fn get_class_field(&mut self, seen: Tags) -> Option<JitValue> {
        let is_read = self.ir().op == IrOp::GetField;
        let object = match &self.feedback().fields {
            Some(ClassFields { shapes, position: Some(position), .. })
                if self.likely_tags(0) & tag::MAP == 0 =>
            {
                let object = self.payload(0, tag::CLASS_OBJECT)?;
                self.check_classes(object, shapes);
                return Some(self.known_or(Fact::Field(object, *position), |this| {
                    let values = this.values(object);
                    this.load_speculating(values, offset_of_cell(*position as usize), seen)
                }));
            }
            _ if is_read && matches!(self.feedback().member, MemberFeedback::AnyShape) => {
                self.payload(0, tag::SHAPED)?
            }
            // A call must not take a field of some other class, whose method has the same name.
            Some(ClassFields { shapes, .. }) => {
                let object = self.payload(0, tag::CLASS_OBJECT)?;
                self.check_classes(object, shapes);
                object
            }
            None => return None,
        };

        let name = self.operand(1).as_constant()?;
        let (position, is_present) = self.recent_position(object, name);
        self.slow_path_unless(is_present);
        let values = self.values(object);
        let address = self.emit.indexed(values, position, VALUE_SHIFT);
        Some(self.load_speculating(address, 0, seen))
    }

    /// Gives the object.
    pub(super) fn set_class_field(&mut self) -> Option<JitValue> {
        let fields = self.feedback().fields.as_ref()?;
        let name = self.operand(1).as_constant()?;
        let object = self.payload(0, tag::CLASS_OBJECT)?;
        self.check_classes(object, &fields.shapes);
        let value = self.operand_to_store(2, &fields.rule)?;
        if let Some(position) = fields.position {
            let values = self.values(object);
            self.assign(Fact::Field(object, position), value, values, offset_of_cell(position as usize));
        } else {
            let (position, _) = self.recent_position(object, name);
            self.store_field_at(object, position, value);
        }
        Some(self.operand(0))
    }

    pub(super) fn new_class_object(&mut self) -> Option<JitValue> {
        let Subject::Class(class) = &self.feedback().subject else { return None };
        let fields: Vec<_> = class.values.iter().copied().map(JitValue::constant).collect();
        let (object, values) = self.new_container(ObjectKind::ClassObject, class.shape, &fields)?;
        let home = self.home_of_new_value();
        self.ins().istore32(MemFlagsData::trusted(), home, object, HOME as i32);
        let layout = self.emit.word(class.layout);
        self.emit.store(layout, object, offset_of!(ClassObjectData, layout) as i32);

        self.remember_fields(object, values, &fields);
        self.remember_classes(object, &[class.shape].into_iter().collect());
        Some(JitValue::Word(tag::CLASS_OBJECT, object))
    }
}
