//! Arrays, and the making of arrays and records.

use super::Translator;
use super::emit::helper;
use super::item::Item;
use super::state::{Fact, kind};
use crate::snake::jit::exit::Reason;
use crate::snake::vm::array::{MAX_INLINE, Slots};
use crate::snake::vm::code::REGISTER;
use crate::snake::vm::heap::{FreeCell, GRAIN, Header, Kind};
use crate::snake::vm::shape::ShapeId;
use crate::snake::vm::value::{Value, tag};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value as Ssa};
use std::mem::offset_of;

pub const VALUE_SHIFT: u32 = REGISTER.ilog2();
pub const VALUES: i32 = offset_of!(Slots, values) as i32;
const LENGTH: usize = offset_of!(Slots, len);

impl Translator<'_> {
    pub(super) fn length(&mut self, array: Ssa) -> Ssa {
        self.recall_word(Fact::Length(array), |this| this.load_count(array, LENGTH))
    }

    fn set_length(&mut self, array: Ssa, length: Ssa) {
        self.ins().istore32(MemFlagsData::trusted(), length, array, LENGTH as i32);
        self.state.disturb(kind::LENGTHS);
        self.state.learn(Fact::Length(array), Item::int(length));
    }

    fn element(&mut self, array: Ssa, index: Ssa) -> Ssa {
        let elements = self.recall_word(Fact::Elements(array), |this| this.load(I64, array, VALUES));
        self.indexed(elements, index, VALUE_SHIFT)
    }

    fn is_in_range(&mut self, array: Ssa, index: Ssa) -> Ssa {
        let length = self.length(array);
        self.ins().icmp(IntCC::UnsignedLessThan, index, length)
    }

    /// The element that the first two sources name, and its address.
    fn named_element(&mut self) -> Option<(Fact, Ssa)> {
        let (array, named) = (self.payload(0, tag::ARRAY)?, self.narrow(1, tag::INT)?);
        let (fact, index) = (Fact::Element(array, named), self.bits(named));
        if self.state.known(fact).is_none() {
            let is_in_range = self.is_in_range(array, index);
            self.guard(is_in_range);
        }
        Some((fact, self.element(array, index)))
    }

    pub(super) fn get_element(&mut self) -> Option<Item> {
        let (fact, address) = self.named_element()?;
        Some(self.recall(fact, |this| this.load_expecting(address, 0, this.note().results)))
    }

    pub(super) fn set_element(&mut self) -> Option<Item> {
        let ((fact, address), value) = (self.named_element()?, self.source(2));
        self.assign(fact, value, address, 0);
        Some(value)
    }

    pub(super) fn next_item(&mut self) {
        let (array, index, step) = (self.payload(0, tag::ARRAY), self.int(1), self.step());
        let (Some(array), Some(index), Some(counter)) = (array, index, step.sources[1].register()) else {
            return self.leave(self.frame().index, Reason::Interpret);
        };
        let is_in_range = self.is_in_range(array, index);
        let past_the_end = self.split(is_in_range, true, true);
        let address = self.element(array, index);
        let item = self.load_expecting(address, 0, self.note().results);
        let next = Item::int(self.ins().iadd_imm_s(index, 1));
        self.write(self.slot_of(counter), next);
        self.give(item);
        self.jump();
        self.resume(past_the_end);
        let is_negative = self.ins().icmp_imm_s(IntCC::SignedLessThan, index, 0);
        self.insist(is_negative, false);
    }

    pub(super) fn push(&mut self) -> Option<Item> {
        let (array, value) = (self.payload(0, tag::ARRAY)?, self.source(1));
        let length = self.length(array);
        let has_room = |this: &mut Self| {
            let capacity = this.load_count(array, offset_of!(Slots, capacity));
            this.ins().icmp(IntCC::UnsignedLessThan, length, capacity)
        };
        let fits = has_room(self);
        self.usually((fits, true), [], |this| {
            this.tell(helper!(grow), &[array]);
            let (fits, exit) = (has_room(this), this.exit_at(this.frame().index, Reason::Interpret));
            this.continue_if(fits, exit);
            []
        });
        self.state.disturb(kind::LENGTHS);
        let address = self.element(array, length);
        self.store_item(value, address, 0);
        let longer = self.ins().iadd_imm_s(length, 1);
        self.set_length(array, longer);
        self.barrier(value);
        Some(Item::NULL)
    }

    pub(super) fn pop(&mut self) -> Option<Item> {
        let array = self.payload(0, tag::ARRAY)?;
        let length = self.length(array);
        self.guard(length);
        let last = self.ins().iadd_imm_s(length, -1);
        let address = self.element(array, last);
        let item = self.load_expecting(address, 0, self.note().results);
        self.set_length(array, last);
        self.state.disturb(kind::ELEMENTS);
        Some(item)
    }

    /// An array of the sources, or a record of this shape.
    pub(super) fn new_object(&mut self, shape: Option<ShapeId>) -> Option<Item> {
        let length = Some(self.step().sources.len()).filter(|&length| length <= MAX_INLINE)?;
        let (capacity, first) = (Slots::inline_capacity(length), size_of::<Slots>() as i32);
        let size = Slots::cell_size(capacity);
        let object = self.allocate(size);
        let header =
            Header::word(if shape.is_some() { Kind::Map } else { Kind::Array }, size, shape.unwrap_or(0));
        let values = self.ins().iadd_imm_s(object, i64::from(first));
        self.store(values, object, VALUES);
        const _: () = assert!(offset_of!(Slots, capacity) == LENGTH + 4);
        for (word, offset) in
            [(header as usize, 0), (length | capacity << 32, LENGTH), (0, offset_of!(Slots, table))]
        {
            let word = self.word(word);
            self.store(word, object, offset as i32);
        }
        for index in 0..length {
            let item = self.source(index);
            self.store_item(item, object, first + index as i32 * REGISTER as i32);
            if shape.is_some() {
                self.state.learn(Fact::Field(object, index as u32), item);
            }
        }
        let count = |count: usize| Item::constant(Value::int(count as i64));
        let (tag, measure, place) = match shape {
            Some(shape) => (tag::MAP, (Fact::Shape(object), count(shape as usize)), Fact::Values(object)),
            None => (tag::ARRAY, (Fact::Length(object), count(length)), Fact::Elements(object)),
        };
        self.state.learn(measure.0, measure.1);
        self.state.learn(place, Item::int(values));
        Some(Item::Word(tag, object))
    }

    /// Takes a cell from its free list.
    fn allocate(&mut self, size: usize) -> Ssa {
        let grains = size.div_ceil(GRAIN);
        let list = self.job.addresses.free_lists + grains * size_of::<usize>();
        let first = self.load_at(I64, list);
        let [cell] = self.usually((first, true), [first], |this| {
            let grains = this.word(grains);
            this.tell(helper!(refill), &[grains]);
            // The system has no memory if the list is still empty, and the interpreter makes the error.
            let (first, exit) =
                (this.load_at(I64, list), this.exit_at(this.frame().index, Reason::Interpret));
            this.continue_if(first, exit);
            [first]
        });
        let next = self.load(I64, cell, offset_of!(FreeCell, next) as i32);
        self.store_at(next, list);
        cell
    }
}
