//! The blocks of a body that have been seen to run, the order in which to translate them, and their loops.

use crate::snake::jit::profile::{ProfiledBody, Speculation};
use crate::snake::optimizer::{ControlFlow, IrInstruction, IrOp, RegisterSet};
use crate::snake::vm::values::VmValue;
use std::ops::Range;

/// An innermost loop of at most this many instructions has its first turn translated apart. The loop itself then
/// starts with that turn's types and facts, and checks again only what can change.
const MOST_PEELED_INSTRUCTIONS: usize = 48;

pub struct BlockSchedule {
    pub blocks: Vec<Range<usize>>,
    pub block_of: Vec<u32>,
    /// The registers that are live before each instruction.
    pub live: Vec<RegisterSet>,
    /// The registers that the body's instructions read or write.
    pub used: RegisterSet,
    /// Each block comes after all those that lead to it, other than by going round a loop.
    pub visits: Vec<Visit>,
    /// The number of instructions in the visits. Safepoints are too small to count.
    pub size: usize,
    /// Whether each block is in the body and has been seen to run.
    is_included: Vec<bool>,
}

pub struct Visit {
    pub block: usize,
    /// `None` for an ordinary block, and for the head of a loop in its peeled first turn.
    pub heads_loop: Option<LoopInfo>,
}

/// What one turn of a loop may do.
pub struct LoopInfo {
    pub writes: RegisterSet,
    /// False for a loop that can be entered in its middle, as assembly can write it.
    pub is_natural: bool,
}

impl BlockSchedule {
    pub fn of(body: &ProfiledBody, speculation: Speculation) -> BlockSchedule {
        let flow = ControlFlow::of(&body.ir);
        let is_included = |block: &Range<usize>| {
            body.range.contains(&block.start)
                && (speculation == Speculation::Off || body.feedback(block.start).was_executed)
        };
        let is_included: Vec<bool> = flow.blocks.iter().map(is_included).collect();
        let visits = BlockGraph::of(body, &flow, &is_included).visits();

        let mut used = RegisterSet::empty(body.ir.registers);
        for ir in &body.ir.instructions[body.range.clone()] {
            for register in ir.reads().chain(ir.result) {
                used.insert(register);
            }
        }
        let visited = visits.iter().flat_map(|visit| &body.ir.instructions[flow.blocks[visit.block].clone()]);
        let size = visited.filter(|ir| ir.op != IrOp::Safepoint).count();

        BlockSchedule {
            live: flow.live_before_each(&body.ir),
            used,
            size,
            visits,
            is_included,
            blocks: flow.blocks,
            block_of: flow.block_of,
        }
    }

    pub fn loops(&self) -> impl Iterator<Item = &LoopInfo> {
        self.visits.iter().filter_map(|visit| visit.heads_loop.as_ref())
    }

    /// Whether the block that starts with this instruction is translated.
    pub fn includes(&self, index: usize) -> bool {
        self.is_included[self.block_of[index] as usize]
    }
}

/// The included blocks that can be reached from the entry point, and the edges among them.
struct BlockGraph<'a> {
    body: &'a ProfiledBody,
    blocks: &'a [Range<usize>],
    /// In reverse postorder.
    order: Vec<usize>,
    /// Each block's position in that.
    rank: Vec<usize>,
    predecessors: Vec<Vec<usize>>,
}

impl<'a> BlockGraph<'a> {
    fn of(body: &'a ProfiledBody, flow: &'a ControlFlow, is_included: &[bool]) -> Self {
        let successors = |block: usize| {
            let mut next: Vec<usize> =
                flow.successors(&body.ir, block).into_iter().filter(|&next| is_included[next]).collect();
            next.sort_unstable();
            next
        };
        let entry = flow.block_of[body.range.start] as usize;
        let order = reverse_postorder(entry, flow.blocks.len(), successors);

        let mut rank = vec![usize::MAX; flow.blocks.len()];
        let mut predecessors = vec![Vec::new(); flow.blocks.len()];
        for (position, &block) in order.iter().enumerate() {
            rank[block] = position;
            for next in successors(block) {
                predecessors[next].push(block);
            }
        }
        BlockGraph { body, blocks: &flow.blocks, order, rank, predecessors }
    }

    fn visits(&self) -> Vec<Visit> {
        let mut visits = Vec::new();
        for &block in &self.order {
            if self.latches(block).is_empty() {
                visits.push(Visit { block, heads_loop: None });
                continue;
            }

            let members = self.members_of_loop(block);
            let is_natural = members[0] == block;
            let is_innermost = members[1..].iter().all(|&member| self.latches(member).is_empty());
            if is_natural && is_innermost && self.is_worth_peeling(&members) {
                visits.extend(members.iter().map(|&block| Visit { block, heads_loop: None }));
            }
            let info = LoopInfo { writes: self.registers_written_in(&members), is_natural };
            visits.push(Visit { block, heads_loop: Some(info) });
        }
        visits
    }

    /// The blocks that lead back to this one, which makes it the head of a loop.
    fn latches(&self, head: usize) -> Vec<usize> {
        self.predecessors[head].iter().copied().filter(|&other| self.rank[other] >= self.rank[head]).collect()
    }

    /// The head, and every block that leads to a latch without passing it, in the order of the graph.
    fn members_of_loop(&self, head: usize) -> Vec<usize> {
        let mut members = vec![head];
        let mut is_member = vec![false; self.blocks.len()];
        is_member[head] = true;
        let mut pending = self.latches(head);
        while let Some(block) = pending.pop() {
            if !is_member[block] {
                is_member[block] = true;
                members.push(block);
                pending.extend(&self.predecessors[block]);
            }
        }
        members.sort_unstable_by_key(|&member| self.rank[member]);
        members
    }

    fn instructions_in(&self, members: &[usize]) -> impl Iterator<Item = &IrInstruction<VmValue>> {
        members.iter().flat_map(|&member| &self.body.ir.instructions[self.blocks[member].clone()])
    }

    fn registers_written_in(&self, members: &[usize]) -> RegisterSet {
        let mut writes = RegisterSet::empty(self.body.ir.registers);
        for index in members.iter().flat_map(|&member| self.blocks[member].clone()) {
            let ir = &self.body.ir.instructions[index];
            // Compiled code leaves before such a store could replace its root.
            if ir.root_register().is_some() && !self.body.feedback(index).has_stored_along_path() {
                continue;
            }
            for register in (0..self.body.ir.registers).filter(|&register| ir.may_write(register)) {
                writes.insert(register);
            }
        }
        writes
    }

    /// A call either brings in much more code, or leaves no facts standing.
    fn is_worth_peeling(&self, members: &[usize]) -> bool {
        let calls =
            |ir: &IrInstruction<VmValue>| ir.is_call() || matches!(ir.op, IrOp::CallHost(_) | IrOp::Concat);
        self.instructions_in(members).count() <= MOST_PEELED_INSTRUCTIONS
            && !self.instructions_in(members).any(calls)
    }
}

/// Of the successors of a block, the first comes first.
fn reverse_postorder(entry: usize, count: usize, successors: impl Fn(usize) -> Vec<usize>) -> Vec<usize> {
    let mut order = Vec::new();
    let mut is_seen = vec![false; count];
    is_seen[entry] = true;
    // Each block from the entry down, with the successors that it has still to visit.
    let mut path = vec![(entry, successors(entry))];
    while let Some((block, rest)) = path.last_mut() {
        match rest.pop() {
            Some(next) if !is_seen[next] => {
                is_seen[next] = true;
                path.push((next, successors(next)));
            }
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
