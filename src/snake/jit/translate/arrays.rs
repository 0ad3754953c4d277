//! Arrays, and the making of whatever has a run of values.

use super::Translator;
use super::emit::helper;
use super::state::{Fact, kind};
use super::value::JitValue;
use crate::snake::jit::exit::ExitReason;
use crate::snake::vm::code::REGISTER_BYTES;
use crate::snake::vm::values::{
    Container, FreeCell, GRAIN, MAX_INLINE, ObjectHeader, ObjectKind, ShapeId, VmValue, tag,
};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value as Ssa};
use std::mem::offset_of;

pub const VALUE_SHIFT: u32 = REGISTER_BYTES.ilog2();
pub const VALUES: i32 = offset_of!(Container, values) as i32;
const LENGTH: usize = offset_of!(Container, len);

impl Translator<'_> {
    pub(super) fn length(&mut self, array: Ssa) -> Ssa {
        self.known_word_or(Fact::Length(array), |this| this.emit.load_count(array, LENGTH))
    }

    fn set_length(&mut self, array: Ssa, length: Ssa) {
        self.ins().istore32(MemFlagsData::trusted(), length, array, LENGTH as i32);
        self.state.invalidate(kind::LENGTHS);
        self.state.remember(Fact::Length(array), JitValue::int(length));
    }

    fn element(&mut self, array: Ssa, index: Ssa) -> Ssa {
        let elements = self.known_word_or(Fact::Elements(array), |this| this.emit.load(I64, array, VALUES));
        self.emit.indexed(elements, index, VALUE_SHIFT)
    }

    fn is_in_range(&mut self, array: Ssa, index: Ssa) -> Ssa {
        let length = self.length(array);
        self.ins().icmp(IntCC::UnsignedLessThan, index, length)
    }

    /// The element that the first two operands name, and its address.
    fn named_element(&mut self) -> Option<(Fact, Ssa)> {
        let array = self.payload(0, tag::ARRAY)?;
        let named = self.narrow(1, tag::INT)?;
        let fact = Fact::Element(array, named);
        let index = self.emit.bits(named);
        if self.state.known(fact).is_none() {
            let is_in_range = self.is_in_range(array, index);
            self.guard(is_in_range);
        }
        Some((fact, self.element(array, index)))
    }

    pub(super) fn get_element(&mut self) -> Option<JitValue> {
        let (fact, address) = self.named_element()?;
        Some(self.known_or(fact, |this| this.load_speculating(address, 0, this.feedback().results)))
    }

    pub(super) fn set_element(&mut self) -> Option<JitValue> {
        let (fact, address) = self.named_element()?;
        let value = self.operand(2);
        self.assign(fact, value, address, 0);
        Some(value)
    }

    pub(super) fn next_item(&mut self) {
        let array = self.payload(0, tag::ARRAY);
        let index = self.int(1);
        let ir = self.ir();
        let (Some(array), Some(index), Some(counter)) = (array, index, ir.operands[1].register()) else {
            return self.slow_path();
        };
        let is_in_range = self.is_in_range(array, index);
        let past_the_end = self.split(is_in_range, true, true);
        let address = self.element(array, index);
        let item = self.load_speculating(address, 0, self.feedback().results);
        let next = JitValue::int(self.ins().iadd_imm_s(index, 1));
        self.write(self.cell_of(counter), next);
        self.set_result(item);
        self.jump();

        // A negative index is past the end too, and is an error for the interpreter to raise.
        self.resume(past_the_end);
        let is_negative = self.ins().icmp_imm_s(IntCC::SignedLessThan, index, 0);
        self.deoptimize_unless(is_negative, false);
    }

    pub(super) fn push(&mut self) -> Option<JitValue> {
        let array = self.payload(0, tag::ARRAY)?;
        let value = self.operand(1);
        let length = self.length(array);
        let has_room = |this: &mut Self| {
            let capacity = this.emit.load_count(array, offset_of!(Container, capacity));
            this.ins().icmp(IntCC::UnsignedLessThan, length, capacity)
        };
        let fits = has_room(self);
        self.with_rare_case((fits, true), [], |this| {
            this.emit.call_helper(helper!(grow), &[array]);
            let fits = has_room(this);
            let exit = this.exit_at(this.frame().index, ExitReason::Interpret);
            this.emit.continue_if(fits, exit);
            []
        });
        self.state.invalidate(kind::LENGTHS);
        let address = self.element(array, length);
        self.emit.store_value(value, address, 0);
        let longer = self.ins().iadd_imm_s(length, 1);
        self.set_length(array, longer);
        self.barrier(value);
        Some(JitValue::NULL)
    }

    pub(super) fn pop(&mut self) -> Option<JitValue> {
        let array = self.payload(0, tag::ARRAY)?;
        let length = self.length(array);
        self.guard(length);
        let last = self.ins().iadd_imm_s(length, -1);
        let address = self.element(array, last);
        let item = self.load_speculating(address, 0, self.feedback().results);
        self.set_length(array, last);
        self.state.invalidate(kind::ELEMENTS);
        Some(item)
    }

    pub(super) fn new_array(&mut self, items: &[JitValue]) -> Option<JitValue> {
        let (array, elements) = self.new_container(ObjectKind::Array, 0, items)?;
        self.state.remember(Fact::Length(array), JitValue::constant(VmValue::int(items.len() as i64)));
        self.state.remember(Fact::Elements(array), JitValue::int(elements));
        Some(JitValue::Word(tag::ARRAY, array))
    }

    /// A record of the operands.
    pub(super) fn new_record(&mut self, shape: ShapeId) -> Option<JitValue> {
        let fields = self.operands();
        let (record, values) = self.new_container(ObjectKind::Map, shape, &fields)?;
        self.remember_fields(record, values, &fields);
        self.state.remember(Fact::Shape(record), JitValue::constant(VmValue::int(shape.into())));
        Some(JitValue::Word(tag::MAP, record))
    }

    pub(super) fn remember_fields(&mut self, object: Ssa, values: Ssa, fields: &[JitValue]) {
        for (position, &field) in (0..).zip(fields) {
            self.state.remember(Fact::Field(object, position), field);
        }
        self.state.remember(Fact::Values(object), JitValue::int(values));
    }

    /// Gives the object and where its values are. `None` if they do not fit in its cell.
    pub(super) fn new_container(
        &mut self,
        kind: ObjectKind,
        shape: ShapeId,
        items: &[JitValue],
    ) -> Option<(Ssa, Ssa)> {
        let length = items.len();
        if length > MAX_INLINE {
            return None;
        }
        let capacity =
            if kind == ObjectKind::ClassObject { length } else { Container::inline_capacity(length) };
        let first = size_of::<Container>() as i32;
        let size = Container::cell_size(capacity);
        let object = self.allocate(size);
        let values = self.ins().iadd_imm_s(object, i64::from(first));
        let header = self.emit.word(ObjectHeader::word(kind, size, shape) as usize);
        self.emit.store(header, object, 0);
        self.emit.store(values, object, VALUES);

        if kind == ObjectKind::ClassObject {
            // Its home and its layout take the places of the others.
            let length = self.emit.word(length);
            self.ins().istore32(MemFlagsData::trusted(), length, object, LENGTH as i32);
        } else {
            // The length and the capacity are stored as one word.
            const _: () = assert!(offset_of!(Container, capacity) == LENGTH + size_of::<u32>());
            for (word, offset) in
                [(length | capacity << u32::BITS, LENGTH), (0, offset_of!(Container, table))]
            {
                let word = self.emit.word(word);
                self.emit.store(word, object, offset as i32);
            }
        }

        for (index, &item) in items.iter().enumerate() {
            self.emit.store_value(item, object, first + index as i32 * REGISTER_BYTES as i32);
            // A new object needs no barrier for the collector's sake, but a block must not be used again.
            if item.tags() & tag::BLOCK != 0 {
                self.barrier(item);
            }
        }
        Some((object, values))
    }

    /// Takes a cell from its free list.
    fn allocate(&mut self, size: usize) -> Ssa {
        let grains = size.div_ceil(GRAIN);
        let list = self.emit.addresses.free_lists + grains * size_of::<usize>();
        let first = self.emit.load_at(I64, list);
        let [cell] = self.with_rare_case((first, true), [first], |this| {
            let grains = this.emit.word(grains);
            this.emit.call_helper(helper!(refill), &[grains]);
            // The system has no memory if the list is still empty, and the interpreter makes the error.
            let first = this.emit.load_at(I64, list);
            let exit = this.exit_at(this.frame().index, ExitReason::Interpret);
            this.emit.continue_if(first, exit);
            [first]
        });
        let next = self.emit.load(I64, cell, offset_of!(FreeCell, next) as i32);
        self.emit.store_at(next, list);
        cell
    }
}
