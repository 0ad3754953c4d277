//! Members, and the entries of maps.

use super::Translator;
use super::arrays::{VALUE_SHIFT, VALUES};
use super::emit::helper;
use super::item::Item;
use super::state::{Fact, kind, offset_of_slot};
use crate::snake::jit::exit::Reason;
use crate::snake::jit::helpers::ABSENT;
use crate::snake::jit::profile::Member;
use crate::snake::vm::heap::Header;
use crate::snake::vm::shape::{Lookup, MISSING, RECENT_LOOKUPS, ShapeId, Shapes};
use crate::snake::vm::value::{Tags, Value, tag};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};
use std::mem::offset_of;

const KEY: Tags = tag::STRING | tag::INT | tag::ENTITY;
const SHAPE: usize = offset_of!(Header, extra);

impl Translator<'_> {
    /// `seen` has the types that the member has had.
    pub(super) fn get_member(&mut self, seen: Tags) -> Option<Item> {
        match (self.expected(0), self.note().member) {
            (tag::VEC2 | tag::VEC3, _) => return self.get_lane(),
            (tag::COMPONENT, Member::Field(field)) => return self.read_component(field),
            _ => {}
        }
        let (map, name) = (self.payload(0, tag::MAP)?, self.source(1).as_constant()?);
        let address = match self.note().member {
            Member::Slot { shape, slot } => {
                self.check_shape(map, shape);
                return Some(self.recall(Fact::Field(map, slot), |this| {
                    let values = this.values(map);
                    this.load_expecting(values, offset_of_slot(slot as usize), seen)
                }));
            }
            Member::AnyShape => {
                let (slot, is_present) = self.recent_slot(map, name);
                let (values, absent) = (self.values(map), self.word(&raw const ABSENT as usize));
                let present = self.indexed(values, slot, VALUE_SHIFT);
                self.ins().select(is_present, present, absent)
            }
            _ => self.find(map, Item::constant(name)),
        };
        Some(self.load_expecting(address, 0, seen))
    }

    /// Gives the container, which is a new one if it is a vector.
    pub(super) fn set_member(&mut self) -> Option<Item> {
        match (self.expected(0), self.note().member) {
            (tag::VEC2 | tag::VEC3, _) => return self.set_lane(),
            (tag::COMPONENT, Member::Field(field)) => return self.write_component(field),
            _ => {}
        }
        let (map, name, value) = (self.payload(0, tag::MAP)?, self.source(1).as_constant()?, self.source(2));
        match self.note().member {
            Member::Slot { shape, slot } => {
                self.check_shape(map, shape);
                let values = self.values(map);
                self.assign(Fact::Field(map, slot), value, values, offset_of_slot(slot as usize));
            }
            Member::AnyShape => {
                let (slot, is_present) = self.recent_slot(map, name);
                self.guard(is_present);
                let values = self.values(map);
                let address = self.indexed(values, slot, VALUE_SHIFT);
                self.store_item(value, address, 0);
                self.barrier(value);
                self.state.disturb(kind::FIELDS);
            }
            _ => {
                let values =
                    [self.vm(), map, self.word(name.bits() as usize), self.head(value), self.bits(value)];
                self.change_map(helper!(set_field), &values);
            }
        }
        Some(self.source(0))
    }

    fn values(&mut self, map: Ssa) -> Ssa {
        self.recall_word(Fact::Values(map), |this| this.load(I64, map, VALUES))
    }

    fn check_shape(&mut self, map: Ssa, shape: ShapeId) {
        let wanted = Item::constant(Value::int(shape.into()));
        if self.state.known(Fact::Shape(map)) != Some(wanted) {
            let found = self.load(I32, map, SHAPE as i32);
            let is_same = self.ins().icmp_imm_u(IntCC::Equal, found, i64::from(shape));
            self.guard(is_same);
            self.state.learn(Fact::Shape(map), wanted);
        }
    }

    /// The slot of a field and whether the shape has it, from the table of recent lookups, which is filled if need be.
    fn recent_slot(&mut self, map: Ssa, name: Value) -> (Ssa, Ssa) {
        let shape = self.load_count(map, SHAPE);
        let spread =
            self.ins().iadd_imm_u(shape, (Shapes::spread(name.bits() as usize) % RECENT_LOOKUPS) as i64);
        let position = self.ins().band_imm_u(spread, RECENT_LOOKUPS as i64 - 1);
        let table = self.word(self.job.addresses.recent_lookups);
        let entry = self.indexed(table, position, size_of::<Lookup>().ilog2());
        let differs = |this: &mut Self| {
            let key = this.load(I64, entry, offset_of!(Lookup, key) as i32);
            let other = this.load_count(entry, offset_of!(Lookup, shape));
            let (keys, shapes) =
                (this.ins().bxor_imm_u(key, name.bits() as i64), this.ins().bxor(other, shape));
            this.ins().bor(keys, shapes)
        };
        let (is_missing, way_back) = (differs(self), self.state.way_back.clone());
        self.usually((is_missing, false), [], |this| {
            let values = [map, this.word(name.bits() as usize)];
            this.tell(helper!(look_up), &values);
            let is_missing = differs(this);
            let is_found = this.ins().icmp_imm_u(IntCC::Equal, is_missing, 0);
            this.guard(is_found);
            []
        });
        self.state.way_back = way_back;
        let slot = self.load_count(entry, offset_of!(Lookup, slot));
        (slot, self.ins().icmp_imm_u(IntCC::UnsignedLessThan, slot, i64::from(MISSING)))
    }

    /// The address of a key's value, or of `helpers::ABSENT`.
    fn find(&mut self, map: Ssa, key: Item) -> Ssa {
        let values = [self.vm(), map, self.head(key), self.bits(key)];
        self.ask_patiently(helper!(find), &values)
    }

    /// The same, for the first two sources.
    pub(super) fn find_entry(&mut self) -> Option<Ssa> {
        let (map, key) = (self.payload(0, tag::MAP)?, self.narrow(1, KEY)?);
        Some(self.find(map, key))
    }

    pub(super) fn get_entry(&mut self) -> Option<Item> {
        self.find_entry().map(|address| self.load_expecting(address, 0, self.note().results))
    }

    pub(super) fn set_entry(&mut self) -> Option<Item> {
        let (map, key, value) = (self.payload(0, tag::MAP)?, self.narrow(1, KEY)?, self.source(2));
        let values = [self.vm(), map, self.head(key), self.bits(key), self.head(value), self.bits(value)];
        self.change_map(helper!(set_entry), &values);
        Some(value)
    }

    /// Calls a helper that does nothing if it lacks memory, which the interpreter then deals with.
    fn change_map(&mut self, helper: usize, values: &[Ssa]) {
        let is_done = self.ask_patiently(helper, values);
        self.state.disturb(kind::MAPS);
        let exit = self.exit_at(self.frame().index, Reason::Interpret);
        self.continue_if(is_done, exit);
    }
}
