//! Checks of what the code has guessed, and the exits that they lead to.

use super::Translator;
use super::flow::Edge;
use super::item::Item;
use super::state::offset_of_slot;
use crate::snake::jit::exit::{Exit, Reason};
use crate::snake::vm::code::REGISTER;
use crate::snake::vm::stack::link;
use crate::snake::vm::value::Tags;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value as Ssa};
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

/// A point at which the interpreter can take over. Its code is made when a guard first needs it.
pub struct WayBack {
    reason: Reason,
    instruction: usize,
    base: usize,
    /// The live registers that the frames lack, and the links of inlined calls.
    unsaved: Vec<(usize, Item)>,

    block: OnceCell<Block>,
}

impl Translator<'_> {
    /// A way back to a step of the innermost frame, with the registers as they are now.
    pub(super) fn way_back(&self, step: usize, reason: Reason) -> Rc<WayBack> {
        let (live, base) = (&self.graph().live[step], self.frame().base);
        let is_needed = |slot: usize| {
            slot.checked_sub(base).is_none_or(|register| live.contains(register as u32))
                || reason == Reason::Result(slot)
        };
        let registers = self.state.slots.iter().enumerate().filter_map(|(index, slot)| {
            slot.filter(|slot| !slot.is_saved && is_needed(index)).map(|slot| (index, slot.item))
        });
        let links = self.frames.windows(2).map(|pair| {
            let (caller, callee) = (&pair[0], &pair[1]);
            let call = self.job.bodies[caller.body].instruction(caller.index);
            let link = link(call as *const _, (callee.base - caller.base) as u32 * REGISTER);
            (callee.base + self.job.bodies[callee.body].routine.parameters as usize, Item::constant(link))
        });
        Rc::new(WayBack {
            reason,
            instruction: self.body().instruction(step),
            base,
            unsaved: registers.chain(links).collect(),

            block: OnceCell::new(),
        })
    }

    fn exit_through(&mut self, way: &WayBack) -> Block {
        *way.block.get_or_init(|| {
            let block = self.cold_block();
            self.within(block, |this| this.fill_exit(way));
            block
        })
    }

    fn fill_exit(&mut self, way: &WayBack) {
        let (root, &WayBack { reason, instruction, base, .. }) = (&self.job.bodies[0], way);
        let start = root.instruction(root.steps.start);
        let mut exit = Exit { reason, start, instruction, base, tags: Vec::new(), constants: Vec::new() };
        let frame = self.stored_base();
        for &(slot, item) in &way.unsaved {
            match item {
                _ if let Some(constant) = item.as_constant() => exit.constants.push((slot, constant)),
                Item::Word(..) | Item::Float(_) => {
                    self.store_payload(item, frame, offset_of_slot(slot));
                    exit.tags.push((slot, item.tags()));
                }
                _ => self.store_item(item, frame, offset_of_slot(slot)),
            }
        }
        let address = Arc::as_ptr(self.exits.push_mut(Arc::new(exit)));
        let address = self.word(address as usize);
        self.jump_to(self.way_out, &[address]);
    }

    pub(super) fn finish_way_out(&mut self) {
        self.cursor.func.layout.set_cold(self.way_out);
        self.within(self.way_out, |this| {
            let (exit, frame) = (this.parameter(this.way_out, I64), this.stored_base());
            let values = [this.vm(), frame, exit];
            this.call_native(crate::snake::jit::exit::leave as *const () as usize, &values, &[]);
            this.return_nothing();
        });
    }

    /// The address of the outermost frame, for exits, so that a loop need not keep it in a register.
    fn stored_base(&mut self) -> Ssa {
        let slot = self.base_slot;
        self.ins().stack_load(I64, I64, slot, 0)
    }

    pub(super) fn return_nothing(&mut self) {
        let nothing = self.word(0);
        self.ins().return_(&[nothing, nothing]);
    }

    /// A block that leaves to a step of the innermost frame.
    pub(super) fn exit_at(&mut self, step: usize, reason: Reason) -> Block {
        self.exit_through(&self.way_back(step, reason))
    }

    /// Ends the current block by leaving.
    pub(super) fn leave(&mut self, step: usize, reason: Reason) {
        match self.state.way_back.clone().filter(|_| reason == Reason::Guess) {
            Some(earlier) => {
                let exit = self.exit_through(&earlier);
                self.jump_to(exit, &[]);
            }
            None => self.fill_exit(&self.way_back(step, reason)),
        }
        self.is_reachable = false;
    }

    /// Leaves unless the condition is `expected`. The current step must have had no effect yet.
    pub(super) fn insist(&mut self, condition: Ssa, expected: bool) {
        let way =
            self.state.way_back.clone().unwrap_or_else(|| self.way_back(self.frame().index, Reason::Guess));
        let exit = self.exit_through(&way);
        self.state.way_back = Some(way);
        self.continue_when(condition, expected, exit);
    }

    /// Falls back on the step's full meaning unless the condition holds.
    pub(super) fn prefer(&mut self, condition: Ssa) {
        let block = self.cold_block();
        self.continue_if(condition, block);
        self.fallbacks.push(Edge { block, state: self.state.clone() });
    }

    /// Checks a condition that has always held.
    pub(super) fn guard(&mut self, condition: Ssa) {
        if self.is_bold() { self.insist(condition, true) } else { self.prefer(condition) }
    }

    /// The types that a source is likely to have.
    pub(super) fn expected(&mut self, index: usize) -> Tags {
        let possible = self.source(index).tags();
        match self.note().sources.get(index).map_or(0, |seen| seen & possible) {
            0 => possible,
            likely => likely,
        }
    }

    /// A source, checked to have one of these types. `None` if it is unlikely to.
    pub(super) fn narrow(&mut self, index: usize, wanted: Tags) -> Option<Item> {
        let (item, expected) = (self.source(index), self.expected(index));
        if item.is(wanted) {
            return Some(item);
        }
        let tags = Some(expected & wanted).filter(|&tags| tags != 0)?;
        let fits = self.has_tags(item, tags);
        if tags == expected {
            self.guard(fits)
        } else {
            self.prefer(fits)
        }
        let narrowed = self.assume(item, tags);
        self.state.refine(item, narrowed);
        Some(narrowed)
    }

    /// The payload of a source that is checked to have one of these types.
    pub(super) fn payload(&mut self, index: usize, wanted: Tags) -> Option<Ssa> {
        self.narrow(index, wanted).map(|item| self.bits(item))
    }

    /// Ends a step that has had its effect. If its result has always had one type, bold code leaves to the
    /// next step when it has another.
    pub(super) fn give_expecting(&mut self, item: Item) {
        self.give(item);
        let (seen, next) = (self.note().results & item.tags(), self.frame().index + 1);
        let Some(register) =
            self.step().result.filter(|&register| self.graph().live[next].contains(register))
        else {
            return;
        };
        if self.is_bold() && seen.is_power_of_two() && !item.is(seen) {
            let way = self.way_back(next, Reason::Result(self.slot_of(register)));
            self.state.way_back = Some(way);
            let is_expected = self.has_tags(item, seen);
            self.insist(is_expected, true);
            let narrowed = self.assume(item, seen);
            self.state.refine(item, narrowed);
            // The boxed result would otherwise have to be kept for the guards to come.
            self.state.way_back = None;
        }
    }
}
