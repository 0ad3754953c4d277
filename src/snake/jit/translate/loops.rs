//! What is assumed at the head of a loop, and the checking of that at its end.

use super::Translator;
use super::flow::{Edge, VaryingCells};
use super::schedule::LoopInfo;
use super::state::{AbstractState, FactKinds, KnownCell, kind};
use crate::snake::vm::values::Tags;
use cranelift_codegen::ir::Block;
use foldhash::HashMap;

/// What earlier passes have found out about each loop.
#[derive(Default)]
pub struct LoopPlans {
    loops: HashMap<LoopPlace, LoopPlan>,
    /// Whether this pass has assumed something wrong.
    pub has_changed: bool,
}

/// The body and the instruction of each call that a loop is inlined in, and then its own body and the block at its head.
type LoopPlace = Vec<(usize, usize)>;

#[derive(Clone, Default)]
struct LoopPlan {
    /// The types that a turn leaves in each register that it writes.
    tags: HashMap<usize, Tags>,
    /// The registers that a turn would save though it does not change them.
    saves: Vec<usize>,
    /// The kinds of fact that do not survive a turn.
    invalidates: FactKinds,
}

/// A loop whose head has been translated.
pub struct OpenLoop {
    pub head: usize,
    place: LoopPlace,
    block: Block,
    /// What was assumed there.
    state: AbstractState,
    varying: VaryingCells,
}

impl LoopPlans {
    /// Corrects whatever was assumed at the head of the loop, and does not hold in the state at its end.
    fn revise(&mut self, open: &OpenLoop, end: &AbstractState) {
        let plan = self.loops.entry(open.place.clone()).or_default();
        for (cell, (before, after)) in open.state.cells.iter().zip(&end.cells).enumerate() {
            let (Some(before), Some(after)) = (before, after) else { continue };
            let is_varying = open.varying.iter().any(|&(other, _)| other == cell);
            if is_varying && !after.value.is(before.value.tags()) {
                *plan.tags.entry(cell).or_default() |= after.value.tags();
                self.has_changed = true;
            } else if !is_varying && after.is_saved && !before.is_saved && !plan.saves.contains(&cell) {
                plan.saves.push(cell);
                self.has_changed = true;
            }
        }

        for &(fact, value) in &open.state.facts {
            if fact.kind() != kind::FIXED && end.known(fact) != Some(value) {
                plan.invalidates |= fact.kind();
                self.has_changed = true;
            }
        }
    }
}

impl Translator<'_> {
    pub(super) fn open_loop(&mut self, head: usize, info: &LoopInfo) {
        self.test_alarm_if_due();
        let callers = &self.frames[..self.frames.len() - 1];
        let calls = callers.iter().map(|frame| (frame.body, frame.index));
        let place: LoopPlace = calls.chain([(self.frame().body, head)]).collect();
        let plan = self.plans.loops.entry(place.clone()).or_default().clone();
        for &cell in &plan.saves {
            self.save(cell);
        }

        let block = self.emit.new_block();
        let mut state = self.state.clone();
        let mut varying = Vec::new();
        let base = self.frame().base;
        for (cell, known) in state.cells.iter_mut().enumerate().skip(base) {
            let Some(known) = known else { continue };
            if !info.is_natural || info.writes.contains((cell - base) as u32) {
                let tags = known.value.tags() | plan.tags.get(&cell).unwrap_or(&0);
                *known = KnownCell { value: self.emit.value_parameter(block, tags), is_saved: false };
                varying.push((cell, tags));
            }
        }
        state.invalidate(if info.is_natural { plan.invalidates } else { kind::ALL | kind::FIXED });

        self.enter_block(block, &varying);
        self.resume(Edge { block, state: state.clone() });
        self.frame_mut().loops.push(OpenLoop { head, place, block, state, varying });
    }

    /// Goes back to the head of the open loop at this position.
    pub(super) fn close_loop(&mut self, position: usize) {
        self.test_alarm_if_due();
        let open = &self.frames[self.frames.len() - 1].loops[position];
        self.plans.revise(open, &self.state);

        let block = open.block;
        let varying = open.varying.clone();
        self.enter_block(block, &varying);
    }
}
