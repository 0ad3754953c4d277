//! Checks of what the code has speculated, and the exits that they lead to.

use super::Translator;
use super::flow::Edge;
use super::state::{KnownCell, offset_of_cell};
use super::value::JitValue;
use crate::snake::jit::exit::{Exit, ExitReason};
use crate::snake::vm::code::{REGISTER_BYTES, return_address};
use crate::snake::vm::values::{Tags, tag};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, Value as Ssa};
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

/// A point at which the interpreter can take over. Its code is made when a guard first needs it.
pub struct Checkpoint {
    reason: ExitReason,
    instruction: usize,
    base: usize,
    /// The live registers that the frames lack, and the return addresses of inlined calls.
    unsaved: Vec<(usize, JitValue)>,
    block: OnceCell<Block>,
}

impl Translator<'_> {
    /// A checkpoint to an instruction of the innermost frame, with the registers as they are now.
    pub(super) fn checkpoint(&self, index: usize, reason: ExitReason) -> Rc<Checkpoint> {
        let live = &self.schedule().live[index];
        let base = self.frame().base;
        let mut unsaved = Vec::new();
        for (cell, known) in self.state.cells.iter().enumerate() {
            let Some(KnownCell { value, is_saved: false }) = *known else { continue };
            // The dead registers of outer frames were forgotten when their calls were inlined.
            let is_live = cell.checked_sub(base).is_none_or(|register| live.contains(register as u32));
            if is_live || reason == ExitReason::ResultType(cell) {
                unsaved.push((cell, value));
            }
        }

        for [caller, callee] in self.frames.array_windows() {
            let call = self.job.bodies[caller.body].instruction_address(caller.index);
            let address =
                return_address(call as *const _, (callee.base - caller.base) as u32 * REGISTER_BYTES);
            let cell = callee.base + self.job.bodies[callee.body].ir.parameters as usize;
            unsaved.push((cell, JitValue::constant(address)));
        }

        let instruction = self.body().instruction_address(index);
        Rc::new(Checkpoint { reason, instruction, base, unsaved, block: OnceCell::new() })
    }

    /// The block that leaves to the checkpoint.
    fn exit_through(&mut self, checkpoint: &Checkpoint) -> Block {
        *checkpoint.block.get_or_init(|| {
            let block = self.emit.cold_block();
            self.within(block, |this| this.fill_exit(checkpoint));
            block
        })
    }

    /// Ends the current block: stores what only the code knows, and goes to the exit block.
    fn fill_exit(&mut self, checkpoint: &Checkpoint) {
        let &Checkpoint { reason, instruction, base, .. } = checkpoint;
        let root = &self.job.bodies[0];
        let start = root.instruction_address(root.range.start);
        let mut exit = Exit { reason, start, instruction, base, tags: Vec::new(), constants: Vec::new() };
        let frame = self.emit.load_stored_base();
        for &(cell, value) in &checkpoint.unsaved {
            match value {
                _ if let Some(constant) = value.as_constant() => exit.constants.push((cell, constant)),
                JitValue::Word(..) | JitValue::Float(_) => {
                    self.emit.store_payload(value, frame, offset_of_cell(cell));
                    exit.tags.push((cell, value.tags()));
                }
                _ => self.emit.store_value(value, frame, offset_of_cell(cell)),
            }
        }

        let exit = Arc::new(exit);
        let address = self.emit.word(Arc::as_ptr(&exit) as usize);
        self.exits.push(exit);
        self.emit.jump_to(self.exit_block, &[address]);
    }

    pub(super) fn finish_exit_block(&mut self) {
        self.within(self.exit_block, |this| {
            let exit = this.emit.parameter(this.exit_block, I64);
            let frame = this.emit.load_stored_base();
            let values = [this.emit.vm(), frame, exit];
            this.emit.call_native(crate::snake::jit::exit::leave as *const () as usize, &values, &[]);
            this.emit.return_nothing();
        });
    }

    /// A block that leaves to an instruction of the innermost frame.
    pub(super) fn exit_at(&mut self, index: usize, reason: ExitReason) -> Block {
        self.exit_through(&self.checkpoint(index, reason))
    }

    /// Ends the current block by leaving.
    pub(super) fn leave(&mut self, index: usize, reason: ExitReason) {
        match self.state.checkpoint.clone().filter(|_| reason == ExitReason::FailedGuard) {
            Some(earlier) => {
                let exit = self.exit_through(&earlier);
                self.emit.jump_to(exit, &[]);
            }
            None => self.fill_exit(&self.checkpoint(index, reason)),
        }
        self.is_reachable = false;
    }

    /// Leaves unless the condition is `expected`. The current instruction must have had no effect yet.
    pub(super) fn deoptimize_unless(&mut self, condition: Ssa, expected: bool) {
        let checkpoint = self
            .state
            .checkpoint
            .clone()
            .unwrap_or_else(|| self.checkpoint(self.frame().index, ExitReason::FailedGuard));
        let exit = self.exit_through(&checkpoint);
        self.state.checkpoint = Some(checkpoint);
        self.emit.continue_when(condition, expected, exit);
    }

    /// Falls back on the instruction's slow path unless the condition holds.
    pub(super) fn slow_path_unless(&mut self, condition: Ssa) {
        let block = self.emit.cold_block();
        self.emit.continue_if(condition, block);
        self.fallbacks.push(Edge { block, state: self.state.clone() });
    }

    /// Checks a condition that has always held.
    pub(super) fn guard(&mut self, condition: Ssa) {
        if self.is_aggressive() {
            self.deoptimize_unless(condition, true)
        } else {
            self.slow_path_unless(condition)
        }
    }

    /// The types that an operand is likely to have.
    pub(super) fn likely_tags(&mut self, index: usize) -> Tags {
        let possible = self.operand(index).tags();
        match self.feedback().operands.get(index).map_or(0, |seen| seen & possible) {
            0 => possible,
            likely => likely,
        }
    }

    /// An operand, checked to have one of these types. `None` if it is unlikely to.
    pub(super) fn narrow(&mut self, index: usize, wanted: Tags) -> Option<JitValue> {
        let value = self.operand(index);
        let likely = self.likely_tags(index);
        if value.is(wanted) {
            return Some(value);
        }
        let tags = likely & wanted;
        if tags == 0 {
            return None;
        }

        let fits = self.emit.has_tags(value, tags);
        // Another type that has been seen is no reason to deoptimize.
        if tags == likely {
            self.guard(fits)
        } else {
            self.slow_path_unless(fits)
        }
        let narrowed = self.emit.assume(value, tags);
        self.state.refine(value, narrowed);
        Some(narrowed)
    }

    /// The same, where any other type is an error, and so is rare even if there is no feedback to say so.
    pub(super) fn expect(&mut self, index: usize, wanted: Tags) -> Option<JitValue> {
        let value = self.operand(index);
        let tags = value.tags() & wanted;
        if index < self.feedback().operands.len() || tags == 0 || value.is(wanted) {
            return self.narrow(index, wanted);
        }
        let fits = self.emit.has_tags(value, tags);
        self.guard(fits);
        Some(self.emit.assume(value, tags))
    }

    /// The payload of an operand that is checked to have one of these types.
    pub(super) fn payload(&mut self, index: usize, wanted: Tags) -> Option<Ssa> {
        let value = self.narrow(index, wanted)?;
        Some(self.emit.bits(value))
    }

    /// Loads a value. If it has always had one type, aggressive code deoptimizes when it has another.
    pub(super) fn load_speculating(&mut self, address: Ssa, offset: i32, seen: Tags) -> JitValue {
        if !(self.is_aggressive() && seen.is_power_of_two()) {
            return self.emit.load_value_of(address, offset, tag::ANY);
        }
        let is_expected = self.emit.stored_value_has_tags(address, offset, seen);
        self.guard(is_expected);
        self.emit.load_value_of(address, offset, seen)
    }

    /// Ends an instruction that has had its effect. If its result has always had one type, aggressive code leaves to
    /// the next instruction when it has another.
    pub(super) fn set_result_speculating(&mut self, value: JitValue) {
        self.set_result(value);
        let seen = self.feedback().results & value.tags();
        let next = self.frame().index + 1;
        let Some(register) =
            self.ir().result.filter(|&register| self.schedule().live[next].contains(register))
        else {
            return;
        };
        if self.is_aggressive() && seen.is_power_of_two() && !value.is(seen) {
            let checkpoint = self.checkpoint(next, ExitReason::ResultType(self.cell_of(register)));
            self.state.checkpoint = Some(checkpoint);
            let is_expected = self.emit.has_tags(value, seen);
            self.deoptimize_unless(is_expected, true);
            let narrowed = self.emit.assume(value, seen);
            self.state.refine(value, narrowed);
            // The boxed result would otherwise have to be kept for the guards to come.
            self.state.checkpoint = None;
        }
    }
}
