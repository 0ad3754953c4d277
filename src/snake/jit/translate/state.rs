//! What is known at one point of the code: the live registers, and facts about memory.

use super::Translator;
use super::emit::helper;
use super::guards::WayBack;
use super::item::{ANY, Item};
use crate::snake::vm::code::REGISTER;
use cranelift_codegen::ir::Value as Ssa;
use cranelift_codegen::ir::types::I8;
use std::rc::Rc;

/// Each fact may keep one of the processor's registers busy.
const MOST_FACTS: usize = 32;

#[derive(Clone, Default)]
pub struct State {
    /// The registers of every frame, inlined ones included. `None` is dead, or untouched in the frame.
    pub slots: Vec<Option<Slot>>,
    pub facts: Vec<(Fact, Item)>,

    /// An earlier point from which the interpreter could take over, since nothing has had an effect after it.
    /// Guards share it, which keeps the code small.
    pub way_back: Option<Rc<WayBack>>,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub item: Item,
    /// Whether the frame has it too.
    pub is_saved: bool,
}

/// A place in memory whose content is known. What is no value of a script is kept as an int.
#[derive(Clone, Copy, PartialEq)]
pub enum Fact {
    Global(u32),
    /// Of an array.
    Length(Ssa),
    /// Where an array's items are.
    Elements(Ssa),
    Element(Ssa, Item),
    /// Of a map.
    Shape(Ssa),
    /// Where a map's values are.
    Values(Ssa),
    /// A map, and a slot of its shape.
    Field(Ssa, u32),
    /// A string, and the offset of one of its counts.
    Count(Ssa, usize),
    /// Where the engine has a component: its kind, and the payload and head of the value that was of that kind.
    Address(u32, Ssa, Ssa),
}

/// A set of kinds of fact.
pub type Kinds = u64;

pub mod kind {
    use super::Kinds;

    pub const LENGTHS: Kinds = 1 << 0;
    pub const ELEMENTS: Kinds = 1 << 1;
    pub const SHAPES: Kinds = 1 << 2;
    pub const ADDRESSES: Kinds = 1 << 3;
    pub const COUNTS: Kinds = 1 << 4;
    /// Fields and top-level variables are spread over many kinds, so that a store to one spares most others.
    pub const FIELDS: Kinds = 0x0000_0000_ffff_ff00;
    pub const ALL: Kinds = Kinds::MAX;
    pub const ARRAYS: Kinds = LENGTHS | ELEMENTS;
    pub const MAPS: Kinds = SHAPES | FIELDS;
}

impl Fact {
    pub fn kind(self) -> Kinds {
        match self {
            Fact::Global(global) => 1 << (32 + global % 32),
            Fact::Length(_) | Fact::Elements(_) => kind::LENGTHS,
            Fact::Element(..) => kind::ELEMENTS,
            Fact::Shape(_) | Fact::Values(_) => kind::SHAPES,
            Fact::Field(_, slot) => 1 << (8 + slot % 24),
            Fact::Count(..) => kind::COUNTS,
            Fact::Address(..) => kind::ADDRESSES,
        }
    }
}

impl State {
    pub fn known(&self, fact: Fact) -> Option<Item> {
        self.facts.iter().find(|(other, _)| *other == fact).map(|&(_, item)| item)
    }

    pub fn learn(&mut self, fact: Fact, item: Item) {
        self.facts.retain(|(other, _)| *other != fact);
        if self.facts.len() == MOST_FACTS {
            self.facts.remove(0);
        }
        self.facts.push((fact, item));
    }

    /// After an effect that may have changed these kinds of fact.
    pub fn disturb(&mut self, kinds: Kinds) {
        self.facts.retain(|(fact, _)| fact.kind() & kinds == 0);
        self.way_back = None;
    }

    /// Puts a better known form of an item in every register that has it.
    pub fn refine(&mut self, old: Item, new: Item) {
        self.slots.iter_mut().flatten().filter(|slot| slot.item == old).for_each(|slot| slot.item = new);
    }
}

pub fn offset_of_slot(slot: usize) -> i32 {
    slot as i32 * REGISTER as i32
}

impl Translator<'_> {
    pub(super) fn read(&mut self, slot: usize) -> Item {
        match self.state.slots[slot] {
            Some(known) => known.item,
            None => self.reload(slot),
        }
    }

    /// Takes a register from the frame.
    pub(super) fn reload(&mut self, slot: usize) -> Item {
        let item = self.load_item(self.base, offset_of_slot(slot), ANY);
        self.state.slots[slot] = Some(Slot { item, is_saved: true });
        item
    }

    pub(super) fn write(&mut self, slot: usize, item: Item) {
        let place = &mut self.state.slots[slot];
        if place.is_none_or(|old| old.item != item) {
            *place = Some(Slot { item, is_saved: false });
        }
    }

    /// Puts a register in the frame.
    pub(super) fn save(&mut self, slot: usize) {
        if let Some(Slot { item, is_saved: false }) = self.state.slots[slot] {
            self.store_item(item, self.base, offset_of_slot(slot));
            self.state.slots[slot] = Some(Slot { item, is_saved: true });
            self.state.way_back = None;
        }
    }

    pub(super) fn save_sources(&mut self) {
        self.step().reads().for_each(|register| self.save(self.slot_of(register)));
    }

    /// Before a call during which the collector may run: lets it see every live object.
    pub(super) fn save_objects(&mut self) {
        self.drop_dead(self.frame().index);
        for slot in 0..self.state.slots.len() {
            if self.state.slots[slot].is_some_and(|slot| slot.item.is_collectable()) {
                self.save(slot);
            }
        }
    }

    /// Forgets the registers of this frame that are dead before a step.
    pub(super) fn drop_dead(&mut self, index: usize) {
        let (live, base) = (&self.graph().live[index], self.frame().base);
        let registers = self.state.slots[base..].iter_mut().zip(0..);
        registers.filter(|(_, register)| !live.contains(*register)).for_each(|(slot, _)| *slot = None);
    }

    /// What a place holds, which `find` loads if it is not known.
    pub(super) fn recall(&mut self, fact: Fact, find: impl FnOnce(&mut Self) -> Item) -> Item {
        self.state.known(fact).unwrap_or_else(|| {
            let item = find(self);
            self.state.learn(fact, item);
            item
        })
    }

    pub(super) fn recall_word(&mut self, fact: Fact, find: impl FnOnce(&mut Self) -> Ssa) -> Ssa {
        let item = self.recall(fact, |this| Item::int(find(this)));
        self.bits(item)
    }

    /// Stores a script's value in a top-level variable or an object.
    pub(super) fn assign(&mut self, place: Fact, value: Item, address: Ssa, offset: i32) {
        let has_same_head = |old: Item| old.tags() == value.tags() && Item::part_types(old.tags()).len() == 1;
        if self.state.known(place).is_some_and(has_same_head) {
            self.store_payload(value, address, offset);
        } else {
            self.store_item(value, address, offset);
        }
        self.barrier(value);
        self.state.disturb(place.kind());
        self.state.learn(place, value);
    }

    pub(super) fn barrier(&mut self, value: Item) {
        if value.is_collectable() {
            let is_marking = self.load_at(I8, self.job.addresses.marking);
            self.usually((is_marking, false), [], |this| {
                let values = [this.head(value), this.bits(value)];
                this.tell(helper!(barrier), &values);
                []
            });
        }
    }
}
