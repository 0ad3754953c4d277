//! Basic blocks, and which registers are live.

use super::code::{Register, Routine, Step};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

#[derive(Clone, PartialEq)]
pub struct RegisterSet(SmallVec<[u64; 2]>);

impl RegisterSet {
    pub fn empty(registers: u32) -> RegisterSet {
        RegisterSet(smallvec![0; registers.div_ceil(64) as usize])
    }

    pub fn contains(&self, register: Register) -> bool {
        self.0[register as usize / 64] >> (register % 64) & 1 != 0
    }

    pub fn insert(&mut self, register: Register) {
        self.0[register as usize / 64] |= 1 << (register % 64);
    }

    pub fn remove(&mut self, register: Register) {
        self.0[register as usize / 64] &= !(1 << (register % 64));
    }

    fn add_all(&mut self, other: &RegisterSet) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    /// Turns what is live after a step into what is live before it.
    pub fn step_back<C>(&mut self, step: &Step<C>) {
        // A jump writes its result only when it is taken, which `Flow::live_after` allows for.
        if let (Some(result), None) = (step.result, step.target) {
            self.remove(result);
        }
        step.reads().for_each(|register| self.insert(register));
    }
}

/// Whether each step is the target of a jump.
pub fn jump_targets<C>(steps: &[Step<C>]) -> Vec<bool> {
    let mut targets = vec![false; steps.len()];
    steps.iter().filter_map(|step| step.target).for_each(|target| targets[target as usize] = true);
    targets
}

/// A routine's basic blocks, in the order of its steps.
pub struct Flow {
    pub blocks: Vec<Range<usize>>,
    /// The block of each step.
    pub block_of: Vec<u32>,
    live_in: Vec<RegisterSet>,
}

impl Flow {
    pub fn of<C>(routine: &Routine<C>) -> Flow {
        let steps = &routine.steps;
        let mut blocks: Vec<Range<usize>> = Vec::new();
        let mut block_of = Vec::with_capacity(steps.len());
        for (index, is_target) in jump_targets(steps).into_iter().enumerate() {
            let continues = index > 0
                && !is_target
                && steps[index - 1].target.is_none()
                && steps[index - 1].falls_through();
            match blocks.last_mut() {
                Some(block) if continues => block.end += 1,
                _ => blocks.push(index..index + 1),
            }
            block_of.push(blocks.len() as u32 - 1);
        }
        let live_in = vec![RegisterSet::empty(routine.registers); blocks.len()];
        let mut flow = Flow { blocks, block_of, live_in };
        flow.solve(routine);
        flow
    }

    fn solve<C>(&mut self, routine: &Routine<C>) {
        let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); self.blocks.len()];
        for block in 0..self.blocks.len() {
            self.successors(routine, block).for_each(|successor| predecessors[successor].push(block));
        }
        let mut pending: Vec<usize> = (0..self.blocks.len()).collect();
        let mut is_pending = vec![true; self.blocks.len()];
        while let Some(block) = pending.pop() {
            is_pending[block] = false;
            let mut live = self.live_after(routine, block);
            routine.steps[self.blocks[block].clone()].iter().rev().for_each(|step| live.step_back(step));
            if live != self.live_in[block] {
                self.live_in[block] = live;
                let woken = predecessors[block]
                    .iter()
                    .filter(|&&other| !std::mem::replace(&mut is_pending[other], true));
                pending.extend(woken);
            }
        }
    }

    /// The blocks that can run next: the one that is jumped to, then the one that follows.
    pub fn successors<C>(&self, routine: &Routine<C>, block: usize) -> impl Iterator<Item = usize> + use<C> {
        let last = &routine.steps[self.blocks[block].end - 1];
        let jumped_to = last.target.map(|target| self.block_of[target as usize] as usize);
        jumped_to.into_iter().chain(last.falls_through().then_some(block + 1))
    }

    /// The registers whose values at the end of a block may still be read.
    pub fn live_after<C>(&self, routine: &Routine<C>, block: usize) -> RegisterSet {
        let last = &routine.steps[self.blocks[block].end - 1];
        let mut live = RegisterSet::empty(routine.registers);
        if let Some(target) = last.target {
            live.add_all(&self.live_in[self.block_of[target as usize] as usize]);
            last.result.inspect(|&result| live.remove(result));
        }
        if last.falls_through() {
            live.add_all(&self.live_in[block + 1]);
        }
        live
    }

    /// The registers that are live before one step.
    pub fn live_before<C>(&self, routine: &Routine<C>, index: usize) -> RegisterSet {
        let block = self.block_of[index] as usize;
        let mut live = self.live_after(routine, block);
        for step in routine.steps[index..self.blocks[block].end].iter().rev() {
            live.step_back(step);
        }
        live
    }

    /// The registers that are live before each step.
    #[cfg(feature = "jit")]
    pub fn live_before_each_step<C>(&self, routine: &Routine<C>) -> Vec<RegisterSet> {
        let mut all = Vec::with_capacity(routine.steps.len());
        for (block, steps) in self.blocks.iter().enumerate().rev() {
            let mut live = self.live_after(routine, block);
            for step in routine.steps[steps.clone()].iter().rev() {
                live.step_back(step);
                all.push(live.clone());
            }
        }
        all.reverse();
        all
    }
}
