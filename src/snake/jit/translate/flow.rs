//! Jumps, and the merging of paths.

use super::Translator;
use super::state::{AbstractState, KnownCell};
use crate::snake::jit::exit::ExitReason;
use crate::snake::jit::profile::Speculation;
use crate::snake::vm::values::Tags;
use cranelift_codegen::ir::{Block, Value as Ssa};

/// A block that has not been ended yet, and what is known there.
pub struct Edge {
    pub block: Block,
    pub state: AbstractState,
}

/// The cells that a block has parameters for, each with the types that it may have.
pub type VaryingCells = Vec<(usize, Tags)>;

impl Translator<'_> {
    /// Translates the innermost frame's body, from the current block on.
    pub(super) fn walk(&mut self) {
        let schedule = self.schedule();
        self.go_to(self.body().range.start);
        for visit in &schedule.visits {
            let range = schedule.blocks[visit.block].clone();
            let edges = std::mem::take(&mut self.frame_mut().pending[visit.block]);
            self.merge_before(range.start, edges);
            if let Some(info) = &visit.heads_loop
                && self.is_reachable
            {
                self.open_loop(visit.block, info);
            }

            for index in range.clone() {
                self.frame_mut().index = index;
                if self.is_reachable {
                    self.translate_instruction();
                }
            }
            if self.is_reachable {
                self.go_to(range.end);
            }
        }

        // These go back to a block that nothing had reached when it was visited.
        let left_over = std::mem::take(&mut self.frame_mut().pending);
        for (block, edges) in left_over.into_iter().enumerate() {
            for edge in edges {
                self.resume(edge);
                self.leave(schedule.blocks[block].start, ExitReason::Interpret);
            }
        }
    }

    /// Leaves the current block open, to be ended later.
    pub(super) fn take_edge(&mut self) -> Edge {
        self.is_reachable = false;
        Edge { block: self.emit.current_block(), state: std::mem::take(&mut self.state) }
    }

    pub(super) fn try_take_edge(&mut self) -> Option<Edge> {
        if self.is_reachable { Some(self.take_edge()) } else { None }
    }

    /// Goes on in a block that was left open.
    pub(super) fn resume(&mut self, edge: Edge) {
        self.emit.switch_to(edge.block);
        self.state = edge.state;
        self.is_reachable = true;
    }

    /// Goes on where the condition is `expected`, and gives the other way. `is_next` says whether the code that
    /// goes on should come first: Cranelift puts a branch's second target after it.
    pub(super) fn split(&mut self, condition: Ssa, expected: bool, is_next: bool) -> Edge {
        let other_block = self.emit.new_block();
        let condition = if expected == is_next { self.emit.negated(condition) } else { condition };
        self.emit.continue_when(condition, !is_next, other_block);
        Edge { block: other_block, state: self.state.clone() }
    }

    /// Ends the current instruction in one of two ways.
    pub(super) fn either(&mut self, condition: Ssa, yes: impl FnOnce(&mut Self), no: impl FnOnce(&mut Self)) {
        let otherwise = self.split(condition, true, true);
        yes(self);
        let mut edges = Vec::from_iter(self.try_take_edge());
        self.resume(otherwise);
        no(self);
        edges.extend(self.try_take_edge());
        self.merge_before(self.frame().index + 1, edges);
    }

    /// Merges edges that lead to an instruction of this frame.
    pub(super) fn merge_before(&mut self, index: usize, mut edges: Vec<Edge>) {
        for edge in &mut edges {
            edge.state.forget_dead(self.frame().base, &self.schedule().live[index]);
        }
        self.merge(edges);
    }

    /// Goes on with what is true on all the edges.
    pub(super) fn merge(&mut self, mut edges: Vec<Edge>) {
        if edges.len() < 2 {
            match edges.pop() {
                Some(only) => self.resume(only),
                None => self.is_reachable = false,
            }
            return;
        }

        let block = self.emit.new_block();
        let mut state = edges[0].state.clone();
        let varying = self.merge_cells(block, &mut state, &edges);
        for edge in &edges[1..] {
            state.keep_what_holds_in(&edge.state);
        }
        for edge in edges {
            self.resume(edge);
            self.enter_block(block, &varying);
        }
        self.resume(Edge { block, state });
    }

    /// Gives the block a parameter for each cell that differs among the edges. `state` starts as that of the first.
    fn merge_cells(&mut self, block: Block, state: &mut AbstractState, edges: &[Edge]) -> VaryingCells {
        let mut varying = Vec::new();
        for (cell, merged) in state.cells.iter_mut().enumerate() {
            let Some(KnownCell { mut value, .. }) = *merged else { continue };
            let on_each_edge = || edges.iter().filter_map(|edge| edge.state.cells[cell]);
            if on_each_edge().count() < edges.len() {
                *merged = None;
                continue;
            }
            if on_each_edge().any(|known| known.value != value) {
                let tags = on_each_edge().fold(0, |tags, known| tags | known.value.tags());
                value = self.emit.value_parameter(block, tags);
                varying.push((cell, tags));
            }
            *merged = Some(KnownCell { value, is_saved: on_each_edge().all(|known| known.is_saved) });
        }
        varying
    }

    /// Ends the current block with a jump to another.
    pub(super) fn enter_block(&mut self, block: Block, varying: &VaryingCells) {
        let mut arguments = Vec::new();
        for &(cell, tags) in varying {
            let value = self.read(cell);
            arguments.extend(self.emit.parts(value, tags));
        }
        self.emit.jump_to(block, &arguments);
        self.is_reachable = false;
    }

    /// Goes to the block that starts with an instruction.
    fn go_to(&mut self, index: usize) {
        let block = self.schedule().block_of[index] as usize;
        if !self.body().range.contains(&index) {
            self.leave(index, ExitReason::OutsideCode);
        } else if !self.schedule().includes(index) {
            self.leave(index, ExitReason::FailedGuard);
        } else if let Some(position) = self.frame().loops.iter().position(|open| open.head == block) {
            self.close_loop(position);
        } else {
            let edge = self.take_edge();
            self.frame_mut().pending[block].push(edge);
        }
    }

    fn target(&self) -> usize {
        self.ir().target.expect("the instruction jumps") as usize
    }

    /// Takes the current instruction's jump.
    pub(super) fn jump(&mut self) {
        let target = self.target();
        if self.ir().jumps_back(self.frame().index) {
            self.safepoint(target);
            // The loop is left to the interpreter, which collects the feedback for better code.
            if self.job.speculation == Speculation::Off {
                return self.leave(target, ExitReason::OutsideCode);
            }
        }
        self.go_to(target);
    }

    /// Takes the current instruction's jump if the condition is `expected`.
    pub(super) fn branch(&mut self, condition: Ssa, expected: bool) {
        let has_never_run =
            |index: usize| self.body().range.contains(&index) && !self.schedule().includes(index);
        if has_never_run(self.target()) {
            self.deoptimize_unless(condition, !expected);
        } else if has_never_run(self.frame().index + 1) {
            self.deoptimize_unless(condition, expected);
            self.jump();
        } else {
            let otherwise = self.split(condition, expected, self.ir().jumps_back(self.frame().index));
            self.jump();
            self.resume(otherwise);
        }
    }
}
