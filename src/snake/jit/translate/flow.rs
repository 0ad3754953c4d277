//! Jumps, the merging of paths, and loops.

use super::Translator;
use super::emit::helper;
use super::graph::Turn;
use super::item::{Item, Parts};
use super::state::{Kinds, Slot, State, kind};
use crate::snake::jit::exit::Reason;
use crate::snake::jit::profile::Caution;
use crate::snake::vm::value::Tags;
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData};

use cranelift_codegen::ir::{Block, Value as Ssa};
use foldhash::HashMap;
use std::rc::Rc;

/// A turn of a loop burns one more unit of fuel for each this many steps, so that polls stay frequent.
const STEPS_PER_FUEL: usize = 16;

/// A block that has not been ended yet, and what is known there.
pub struct Edge {
    pub block: Block,
    pub state: State,
}

/// What earlier passes have found out about each loop, by the block at its head.
#[derive(Default)]
pub struct Plan {
    loops: HashMap<usize, LoopPlan>,
    /// Whether this pass has assumed something wrong.
    pub has_changed: bool,
}

#[derive(Clone, Default)]
struct LoopPlan {
    /// The types that a turn leaves in each register that it writes.
    tags: HashMap<usize, Tags>,
    /// The registers that a turn would save though it does not change them.
    saves: Vec<usize>,
    /// The kinds of fact that do not survive a turn.
    disturbs: Kinds,
}

/// A loop whose head has been translated.
pub struct OpenLoop {
    head: usize,
    block: Block,
    state: State,
    /// The slots that the block has parameters for.
    varying: Vec<(usize, Tags)>,
}

impl Translator<'_> {
    /// Translates the innermost frame's body, from the current block on.
    pub(super) fn walk(&mut self) {
        let graph = self.graph();
        self.go_on(self.body().steps.start);
        for visit in &graph.visits {
            let steps = graph.blocks[visit.block].clone();
            let edges = std::mem::take(&mut self.frame_mut().pending[visit.block]);
            self.merge_before(steps.start, edges);
            if let Some(turn) = visit.turn.as_ref().filter(|_| self.is_reachable) {
                self.open_loop(visit.block, turn);
            }
            for index in steps.clone() {
                self.frame_mut().index = index;
                if self.is_reachable {
                    self.translate_step();
                }
            }
            if self.is_reachable {
                self.go_on(steps.end);
            }
        }
        // These go back to a block that nothing had reached in its turn.
        for (block, edges) in std::mem::take(&mut self.frame_mut().pending).into_iter().enumerate() {
            for edge in edges {
                self.resume(edge);
                self.leave(graph.blocks[block].start, Reason::Interpret);
            }
        }
    }

    /// Leaves the current block open, to be ended later.
    pub(super) fn take_edge(&mut self) -> Edge {
        self.is_reachable = false;

        Edge { block: self.current_block(), state: std::mem::take(&mut self.state) }
    }

    pub(super) fn try_take_edge(&mut self) -> Option<Edge> {
        self.is_reachable.then(|| self.take_edge())
    }

    pub(super) fn resume(&mut self, edge: Edge) {
        self.cursor.goto_bottom(edge.block);
        (self.state, self.is_reachable) = (edge.state, true);
    }

    /// Goes on where the condition is `expected`, and gives the other way. `is_next` says whether the code that
    /// goes on should come first: Cranelift puts a branch's second target after it.
    pub(super) fn split(&mut self, condition: Ssa, expected: bool, is_next: bool) -> Edge {
        let (block, condition) =
            (self.new_block(), if expected == is_next { self.negated(condition) } else { condition });
        self.continue_when(condition, !is_next, block);
        Edge { block, state: self.state.clone() }
    }

    /// Ends the current step in one of two ways.
    pub(super) fn either(&mut self, condition: Ssa, yes: impl FnOnce(&mut Self), no: impl FnOnce(&mut Self)) {
        let otherwise = self.split(condition, true, true);
        yes(self);
        let first = self.try_take_edge();
        self.resume(otherwise);
        no(self);
        let edges = first.into_iter().chain(self.try_take_edge()).collect();
        self.merge_before(self.frame().index + 1, edges);
    }

    /// Merges edges that lead to a step of this frame.
    pub(super) fn merge_before(&mut self, index: usize, edges: Vec<Edge>) {
        let tidy = |edge| {
            self.resume(edge);
            self.drop_dead(index);
            self.take_edge()
        };
        let edges = edges.into_iter().map(tidy).collect();
        self.merge(edges);
    }

    /// Goes on with what is true on all the edges.
    pub(super) fn merge(&mut self, mut edges: Vec<Edge>) {
        if edges.len() < 2 {
            self.is_reachable = false;
            return edges.pop().into_iter().for_each(|edge| self.resume(edge));
        }
        let (block, mut state, mut varying) = (self.new_block(), edges[0].state.clone(), Vec::new());
        for (index, place) in state.slots.iter_mut().enumerate() {
            let Some(first) = *place else { continue };
            let slots = || edges.iter().filter_map(|edge| edge.state.slots[index]);
            let mut item = first.item;
            if slots().count() < edges.len() {
                *place = None;
                continue;
            } else if slots().any(|slot| slot.item != item) {
                let tags = slots().fold(0, |tags, slot| tags | slot.item.tags());
                item = self.item_parameter(block, tags);
                varying.push((index, tags));
            }
            *place = Some(Slot { item, is_saved: slots().all(|slot| slot.is_saved) });
        }
        state.facts.retain(|&(fact, item)| edges.iter().all(|edge| edge.state.known(fact) == Some(item)));
        let way_back = |state: &State| state.way_back.as_ref().map(Rc::as_ptr);
        if edges.iter().any(|edge| way_back(&edge.state) != way_back(&state)) {
            state.way_back = None;
        }
        for edge in edges {
            self.resume(edge);
            self.enter_block(block, &varying);
        }
        self.resume(Edge { block, state });
    }

    fn item_parameter(&mut self, block: Block, tags: Tags) -> Item {
        let parts: Parts = Item::part_types(tags).iter().map(|&ty| self.parameter(block, ty)).collect();
        Item::from_parts(tags, &parts)
    }

    fn enter_block(&mut self, block: Block, varying: &[(usize, Tags)]) {
        let mut values = Vec::new();
        for &(slot, tags) in varying {
            let item = self.read(slot);
            values.extend(self.parts(item, tags));
        }

        self.jump_to(block, &values);
        self.is_reachable = false;
    }

    fn open_loop(&mut self, head: usize, turn: &Turn) {
        let plan = self.plan.loops.entry(head).or_default().clone();
        plan.saves.iter().for_each(|&slot| self.save(slot));
        let (block, mut state, mut varying) = (self.new_block(), self.state.clone(), Vec::new());
        // Only the outermost frame has loops, so slots are registers.
        for (index, slot) in state.slots.iter_mut().enumerate() {
            if let Some(slot) =
                slot.as_mut().filter(|_| !turn.is_natural || turn.writes.contains(index as u32))
            {
                let tags = slot.item.tags() | plan.tags.get(&index).unwrap_or(&0);
                *slot = Slot { item: self.item_parameter(block, tags), is_saved: false };
                varying.push((index, tags));
            }
        }
        state.disturb(if turn.is_natural { plan.disturbs } else { kind::ALL });

        self.enter_block(block, &varying);
        self.resume(Edge { block, state: state.clone() });
        self.frame_mut().loops.push(OpenLoop { head, block, state, varying });
    }

    /// Goes back to the head of a loop, and notes whatever was wrongly assumed there.
    fn close_loop(&mut self, position: usize) {
        let open = &self.frames[0].loops[position];
        let plan = self.plan.loops.entry(open.head).or_default();
        for (index, (before, after)) in open.state.slots.iter().zip(&self.state.slots).enumerate() {
            let (Some(before), Some(after)) = (before, after) else { continue };
            let is_varying = open.varying.iter().any(|&(slot, _)| slot == index);
            if is_varying && !after.item.is(before.item.tags()) {
                *plan.tags.entry(index).or_default() |= after.item.tags();
                self.plan.has_changed = true;
            } else if !is_varying && after.is_saved && !before.is_saved && !plan.saves.contains(&index) {
                plan.saves.push(index);
                self.plan.has_changed = true;
            }
        }
        for (fact, _) in open.state.facts.iter().filter(|&&(fact, item)| self.state.known(fact) != Some(item))
        {
            plan.disturbs |= fact.kind();
            self.plan.has_changed = true;
        }
        let (block, varying) = (open.block, open.varying.clone());
        self.enter_block(block, &varying);
    }

    /// Goes to the block that starts with a step.
    fn go_on(&mut self, step: usize) {
        let block = self.graph().block_of[step] as usize;
        if !self.body().steps.contains(&step) {
            self.leave(step, Reason::Elsewhere);
        } else if !self.graph().includes(step) {
            self.leave(step, Reason::Guess);
        } else if let Some(position) = self.frame().loops.iter().position(|open| open.head == block) {
            self.close_loop(position);
        } else {
            let edge = self.take_edge();
            self.frame_mut().pending[block].push(edge);
        }
    }

    fn target(&self) -> usize {
        self.step().target.expect("the step jumps") as usize
    }

    /// Takes the current step's jump.
    pub(super) fn jump(&mut self) {
        let target = self.target();
        if let Some(distance) = self.frame().index.checked_sub(target) {
            self.burn(1 + distance / STEPS_PER_FUEL, target);
            if self.job.caution == Caution::Blind {
                return self.leave(target, Reason::Elsewhere);
            }
        }
        self.go_on(target);
    }

    /// Takes the current step's jump if the condition is `expected`.
    pub(super) fn branch(&mut self, condition: Ssa, expected: bool) {
        let is_unseen = |step: usize| self.body().steps.contains(&step) && !self.graph().includes(step);
        if is_unseen(self.target()) {
            self.insist(condition, !expected);
        } else if is_unseen(self.frame().index + 1) {
            self.insist(condition, expected);
            self.jump();
        } else {
            let otherwise = self.split(condition, expected, self.step().jumps_back(self.frame().index));
            self.jump();
            self.resume(otherwise);
        }
    }

    /// Burns fuel on the way to a step, and polls there when it has run out.
    pub(super) fn burn(&mut self, amount: usize, step: usize) {
        let is_spent = self.spend_fuel(amount as i64);
        let address = self.job.addresses.alarm as i64;
        let address = self.ins().iconst(I64, address);
        let alarm = self.ins().atomic_load(I8, MemFlagsData::trusted(), address);
        let is_spent = self.ins().bor(is_spent, alarm);
        self.usually((is_spent, false), [], |this| {
            this.tell(helper!(poll), &[]);
            let (must_leave, exit) = (this.spend_fuel(0), this.exit_at(step, Reason::Poll));
            this.continue_when(must_leave, false, exit);
            []
        });
        self.state.way_back = None;
    }
}
