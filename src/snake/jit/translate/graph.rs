//! The blocks of a body that have been seen to run, the order in which to translate them, and their loops.

use crate::snake::jit::profile::{Body, Caution};
use crate::snake::optimizer::Operation;
use crate::snake::optimizer::flow::{Flow, RegisterSet};
use std::ops::Range;

/// An innermost loop of at most this many steps has its first turn translated apart. The loop itself then
/// starts with that turn's types and facts, and checks again only what can change.
const MOST_PEELED_STEPS: usize = 48;

pub struct Graph {
    pub blocks: Vec<Range<usize>>,
    pub block_of: Vec<u32>,
    /// The registers that are live before each step.
    pub live: Vec<RegisterSet>,
    /// The registers that the body's steps read or write.
    pub used: RegisterSet,
    /// Each block comes after all those that lead to it, other than by going round a loop.
    pub visits: Vec<Visit>,
    /// The number of steps in the visits.
    pub size: usize,
    /// Whether each block is in the body and has been seen to run.
    is_included: Vec<bool>,
}

pub struct Visit {
    pub block: usize,
    /// If the block heads a loop.
    pub turn: Option<Turn>,
}

/// What one turn of a loop may do.
pub struct Turn {
    pub writes: RegisterSet,
    /// False for a loop that can be entered in its middle, as assembly can write it.
    pub is_natural: bool,
}

impl Graph {
    pub fn of(body: &Body, caution: Caution) -> Graph {
        let (routine, flow) = (&*body.routine, Flow::of(&body.routine));
        let is_included = |block: &Range<usize>| {
            body.steps.contains(&block.start)
                && (caution == Caution::Blind || body.note(block.start).was_executed)
        };
        let mut used = RegisterSet::empty(routine.registers);
        let steps = routine.steps[body.steps.clone()].iter();
        steps.flat_map(|step| step.reads().chain(step.result)).for_each(|register| used.insert(register));
        let mut graph = Graph {
            blocks: flow.blocks.clone(),
            block_of: flow.block_of.clone(),
            live: flow.live_before_each_step(routine),
            used,
            visits: Vec::new(),
            size: 0,
            is_included: flow.blocks.iter().map(is_included).collect(),
        };
        graph.schedule(body, &flow);
        graph.size = graph.visits.iter().map(|visit| graph.blocks[visit.block].len()).sum();
        graph
    }

    /// Whether the block that starts with this step is translated.
    pub fn includes(&self, step: usize) -> bool {
        self.is_included[self.block_of[step] as usize]
    }

    fn schedule(&mut self, body: &Body, flow: &Flow) {
        let entry = self.block_of[body.steps.start] as usize;
        let successors = |block: usize| {
            let mut next: Vec<usize> =
                flow.successors(&body.routine, block).filter(|&next| self.is_included[next]).collect();
            next.sort_unstable();
            next
        };
        let order = reverse_postorder(entry, self.blocks.len(), successors);
        let mut rank = vec![usize::MAX; self.blocks.len()];
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (position, &block) in order.iter().enumerate() {
            rank[block] = position;
            successors(block).into_iter().for_each(|next| predecessors[next].push(block));
        }
        let latches = |head: usize| {
            predecessors[head].iter().copied().filter(|&other| rank[other] >= rank[head]).collect::<Vec<_>>()
        };
        for &block in &order {
            let (mut members, mut pending) = (vec![block], latches(block));
            if pending.is_empty() {
                self.visits.push(Visit { block, turn: None });
                continue;
            }
            let mut is_member = vec![false; self.blocks.len()];
            is_member[block] = true;
            while let Some(member) = pending.pop() {
                if !std::mem::replace(&mut is_member[member], true) {
                    members.push(member);
                    pending.extend(&predecessors[member]);
                }
            }
            members.sort_unstable_by_key(|&member| rank[member]);
            let turn = self.turn(body, &members, members[0] == block);
            let is_innermost = members[1..].iter().all(|&member| latches(member).is_empty());
            if turn.is_natural && is_innermost && self.is_worth_peeling(body, &members) {
                self.visits.extend(members.iter().map(|&block| Visit { block, turn: None }));
            }
            self.visits.push(Visit { block, turn: Some(turn) });
        }
    }

    fn steps_of(&self, members: &[usize]) -> impl Iterator<Item = usize> {
        members.iter().flat_map(|&member| self.blocks[member].clone())
    }

    fn turn(&self, body: &Body, members: &[usize], is_natural: bool) -> Turn {
        let mut writes = RegisterSet::empty(body.routine.registers);
        for step in self.steps_of(members).map(|index| &body.routine.steps[index]) {
            (0..body.routine.registers)
                .filter(|&r| step.may_write(r))
                .for_each(|register| writes.insert(register));
        }
        Turn { writes, is_natural }
    }

    /// A call either brings in much more code, or leaves no facts standing.
    fn is_worth_peeling(&self, body: &Body, members: &[usize]) -> bool {
        let calls = |index: usize| {
            let step = &body.routine.steps[index];
            step.arguments.is_some() || matches!(step.operation, Operation::CallHost(_) | Operation::Concat)
        };
        self.steps_of(members).count() <= MOST_PEELED_STEPS && !self.steps_of(members).any(calls)
    }
}

/// Of the successors of a block, the first comes first.
fn reverse_postorder(entry: usize, count: usize, successors: impl Fn(usize) -> Vec<usize>) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; count]);
    let mut path = vec![(entry, successors(entry))];
    is_seen[entry] = true;
    while let Some((block, rest)) = path.last_mut() {
        match rest.pop() {
            Some(next) if !std::mem::replace(&mut is_seen[next], true) => path.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
