//! What is known at one point of the code: the live registers, and facts about memory.

use super::Translator;
use super::emit::helper;
use super::guards::Checkpoint;
use super::value::JitValue;
use crate::snake::optimizer::{Register, RegisterSet};
use crate::snake::vm::code::REGISTER_BYTES;
use crate::snake::vm::values::tag;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};
use std::rc::Rc;

/// Each fact may keep one of the processor's registers busy.
const MOST_FACTS: usize = 48;

#[derive(Clone, Default)]
pub struct AbstractState {
    /// The registers of every frame, inlined ones included. `None` is dead, or untouched in the frame.
    pub cells: Vec<Option<KnownCell>>,
    pub facts: Vec<(Fact, JitValue)>,
    /// Whether something slow may have run since the alarm was last tested.
    pub is_alarm_test_due: bool,
    /// An earlier point from which the interpreter could take over, since nothing has had an effect after it.
    /// Guards share it, which keeps the code small.
    pub checkpoint: Option<Rc<Checkpoint>>,
}

/// A register whose value the code has at hand.
#[derive(Clone, Copy)]
pub struct KnownCell {
    pub value: JitValue,
    /// Whether the frame has it too.
    pub is_saved: bool,
}

/// A place in memory whose content is known. What is no value of a script is kept as an int.
#[derive(Clone, Copy, PartialEq)]
pub enum Fact {
    Global(u32),
    /// A variable of a module, by the address of its storage and its index.
    Shared(usize, u32),
    /// Where that storage has the variables.
    Storage(usize),
    /// The layouts that an object may have, as an index into `Translator::shape_sets`.
    Classes(Ssa),
    /// A closure, and a position in it. Its function is first.
    Captured(Ssa, u32),
    /// Of an array.
    Length(Ssa),
    /// Where an array's items are.
    Elements(Ssa),
    Element(Ssa, JitValue),
    /// Of a map.
    Shape(Ssa),
    /// Where the values of a map, an object or a closure are.
    Values(Ssa),
    /// A map or an object, and a position in its shape.
    Field(Ssa, u32),
    /// A string, and the offset of one of its counts.
    Count(Ssa, usize),
    /// Where the engine has a component: its kind, and the payload and head of the value that was of that kind.
    Address(u32, Ssa, Ssa),
}

/// A set of kinds of fact.
pub type FactKinds = u64;

pub mod kind {
    use super::FactKinds;

    pub const LENGTHS: FactKinds = 1 << 0;
    pub const ELEMENTS: FactKinds = 1 << 1;
    pub const SHAPES: FactKinds = 1 << 2;
    pub const ADDRESSES: FactKinds = 1 << 3;
    pub const COUNTS: FactKinds = 1 << 4;
    /// What no running code can change.
    pub const FIXED: FactKinds = 1 << 5;
    /// Fields and top-level variables are spread over many kinds, so that a store to one spares most others.
    pub const FIELDS: FactKinds = 0x0000_0000_ffff_ff00;
    pub const GLOBALS: FactKinds = 0xffff_ffff_0000_0000;
    pub const ALL: FactKinds = !FIXED;
    pub const ARRAYS: FactKinds = LENGTHS | ELEMENTS;
    pub const MAPS: FactKinds = SHAPES | FIELDS;
    /// For an effect that changes nothing which facts are about.
    pub const NONE: FactKinds = 0;

    /// The kind for the field or the variable with this index, among a run of kinds.
    pub fn one_of(kinds: FactKinds, index: u32) -> FactKinds {
        1 << (kinds.trailing_zeros() + index % kinds.count_ones())
    }
}

impl Fact {
    pub fn kind(self) -> FactKinds {
        match self {
            Fact::Storage(_) => kind::ADDRESSES,
            Fact::Classes(_) | Fact::Captured(..) => kind::FIXED,
            // A module's variables are also those of one of its script's instances.
            Fact::Global(global) | Fact::Shared(_, global) => kind::one_of(kind::GLOBALS, global),
            Fact::Length(_) | Fact::Elements(_) => kind::LENGTHS,
            Fact::Element(..) => kind::ELEMENTS,
            Fact::Shape(_) | Fact::Values(_) => kind::SHAPES,
            Fact::Field(_, position) => kind::one_of(kind::FIELDS, position),
            Fact::Count(..) => kind::COUNTS,
            Fact::Address(..) => kind::ADDRESSES,
        }
    }
}

impl AbstractState {
    pub fn known(&self, fact: Fact) -> Option<JitValue> {
        self.facts.iter().find(|(other, _)| *other == fact).map(|&(_, value)| value)
    }

    pub fn remember(&mut self, fact: Fact, value: JitValue) {
        self.facts.retain(|(other, _)| *other != fact);
        if self.facts.len() == MOST_FACTS {
            self.facts.remove(0);
        }
        self.facts.push((fact, value));
    }

    /// After an effect that may have changed these kinds of fact.
    pub fn invalidate(&mut self, kinds: FactKinds) {
        self.facts.retain(|(fact, _)| fact.kind() & kinds == 0);
        self.checkpoint = None;
    }

    /// Puts a better known form of a value in every register that has it.
    pub fn refine(&mut self, old: JitValue, new: JitValue) {
        for known in self.cells.iter_mut().flatten() {
            if known.value == old {
                known.value = new;
            }
        }
    }

    /// Forgets the registers of the frame at `base` that are not live.
    pub fn forget_dead(&mut self, base: usize, live: &RegisterSet) {
        for (register, known) in self.cells[base..].iter_mut().enumerate() {
            if !live.contains(register as Register) {
                *known = None;
            }
        }
    }

    /// Merges all but the cells with the state on another edge.
    pub fn keep_what_holds_in(&mut self, other: &AbstractState) {
        self.facts.retain(|&(fact, value)| other.known(fact) == Some(value));
        self.is_alarm_test_due |= other.is_alarm_test_due;
        if self.checkpoint.as_ref().map(Rc::as_ptr) != other.checkpoint.as_ref().map(Rc::as_ptr) {
            self.checkpoint = None;
        }
    }
}

pub fn offset_of_cell(cell: usize) -> i32 {
    cell as i32 * REGISTER_BYTES as i32
}

impl Translator<'_> {
    pub(super) fn read(&mut self, cell: usize) -> JitValue {
        match self.state.cells[cell] {
            Some(known) => known.value,
            None => self.reload(cell),
        }
    }

    /// Takes a register from the frame.
    pub(super) fn reload(&mut self, cell: usize) -> JitValue {
        let value = self.emit.load_value_of(self.emit.base, offset_of_cell(cell), tag::ANY);
        self.state.cells[cell] = Some(KnownCell { value, is_saved: true });
        value
    }

    pub(super) fn write(&mut self, cell: usize, value: JitValue) {
        let place = &mut self.state.cells[cell];
        if place.is_none_or(|old| old.value != value) {
            *place = Some(KnownCell { value, is_saved: false });
        }
    }

    /// Puts a register in the frame.
    pub(super) fn save(&mut self, cell: usize) {
        if let Some(KnownCell { value, is_saved: false }) = self.state.cells[cell] {
            self.emit.store_value(value, self.emit.base, offset_of_cell(cell));
            self.state.cells[cell] = Some(KnownCell { value, is_saved: true });
            self.state.checkpoint = None;
        }
    }

    pub(super) fn save_operands(&mut self) {
        for register in self.ir().reads() {
            self.save(self.cell_of(register));
        }
    }

    /// Before a call during which the collector may run: lets it see every live object.
    pub(super) fn save_objects(&mut self) {
        self.drop_dead(self.frame().index);
        for cell in 0..self.state.cells.len() {
            if self.state.cells[cell].is_some_and(|cell| cell.value.is_collectable()) {
                self.save(cell);
            }
        }
    }

    /// Forgets the registers of this frame that are dead before an instruction.
    pub(super) fn drop_dead(&mut self, index: usize) {
        let live = &self.schedule().live[index];
        let base = self.frame().base;
        self.state.forget_dead(base, live);
    }

    /// What a place holds, which `find` loads if it is not known.
    pub(super) fn known_or(&mut self, fact: Fact, find: impl FnOnce(&mut Self) -> JitValue) -> JitValue {
        if let Some(known) = self.state.known(fact) {
            return known;
        }
        let value = find(self);
        self.state.remember(fact, value);
        value
    }

    pub(super) fn known_word_or(&mut self, fact: Fact, find: impl FnOnce(&mut Self) -> Ssa) -> Ssa {
        let value = self.known_or(fact, |this| JitValue::int(find(this)));
        self.emit.bits(value)
    }

    /// Stores a script's value in a top-level variable or an object.
    pub(super) fn assign(&mut self, place: Fact, value: JitValue, address: Ssa, offset: i32) {
        let has_same_head =
            |old: JitValue| old.tags() == value.tags() && JitValue::part_types(old.tags()).len() == 1;
        if self.state.known(place).is_some_and(has_same_head) {
            self.emit.store_payload(value, address, offset);
        } else {
            self.emit.store_value(value, address, offset);
        }
        self.barrier(value);
        self.state.invalidate(place.kind());
        self.state.remember(place, value);
    }

    pub(super) fn barrier(&mut self, value: JitValue) {
        if value.is_collectable() {
            let wanted = self.emit.load_at(I32, self.emit.addresses.barrier_tags);
            let head = self.emit.head(value);
            let tag = self.ins().ireduce(I32, head);
            let is_needed = self.ins().band(wanted, tag);
            self.with_rare_case((is_needed, false), [], |this| {
                let values = [this.emit.head(value), this.emit.bits(value)];
                this.emit.call_helper(helper!(barrier), &values);
                []
            });
        }
    }
}
