//! Basic blocks, and which registers are live.

use super::ir::{IrFunction, IrInstruction, Register};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

/// A set of one function's registers, with a bit for each.
#[derive(Clone, PartialEq)]
pub struct RegisterSet(SmallVec<[u64; 2]>);

impl RegisterSet {
    pub fn empty(registers: u32) -> RegisterSet {
        RegisterSet(smallvec![0; registers.div_ceil(u64::BITS) as usize])
    }

    /// The index of a register's word, and its bit there.
    fn locate(register: Register) -> (usize, u64) {
        ((register / u64::BITS) as usize, 1 << (register % u64::BITS))
    }

    pub fn contains(&self, register: Register) -> bool {
        let (word, bit) = Self::locate(register);
        self.0[word] & bit != 0
    }

    pub fn insert(&mut self, register: Register) {
        let (word, bit) = Self::locate(register);
        self.0[word] |= bit;
    }

    pub fn remove(&mut self, register: Register) {
        let (word, bit) = Self::locate(register);
        self.0[word] &= !bit;
    }

    pub fn add_all(&mut self, other: &RegisterSet) {
        for (word, other_word) in self.0.iter_mut().zip(&other.0) {
            *word |= other_word;
        }
    }

    /// Turns what is live after an instruction into what is live before it, unless it fails.
    fn move_before<C>(&mut self, instruction: &IrInstruction<C>) {
        // A jump writes its result only when it is taken, which `ControlFlow::live_after` allows for.
        if let (Some(result), None) = (instruction.result, instruction.target) {
            self.remove(result);
        }
        for register in instruction.reads() {
            self.insert(register);
        }
    }
}

/// Whether each instruction is the target of a jump, or of an error.
pub fn jump_targets<C>(instructions: &[IrInstruction<C>]) -> Vec<bool> {
    let mut is_target = vec![false; instructions.len()];
    for target in
        instructions.iter().flat_map(|instruction| [instruction.target, instruction.handler]).flatten()
    {
        is_target[target as usize] = true;
    }
    is_target
}

/// A function's basic blocks, in the order of its instructions.
pub struct ControlFlow {
    pub blocks: Vec<Range<usize>>,
    /// The block of each instruction.
    pub block_of: Vec<u32>,
    /// The registers that are live at the start of each block.
    live_in: Vec<RegisterSet>,
}

impl ControlFlow {
    pub fn of<C>(function: &IrFunction<C>) -> ControlFlow {
        let mut blocks: Vec<Range<usize>> = Vec::new();
        let mut block_of = Vec::with_capacity(function.instructions.len());
        let mut previous_ends_block = true;
        for (index, is_target) in jump_targets(&function.instructions).into_iter().enumerate() {
            match blocks.last_mut() {
                Some(block) if !is_target && !previous_ends_block => block.end += 1,
                _ => blocks.push(index..index + 1),
            }
            block_of.push(blocks.len() as u32 - 1);

            let instruction = &function.instructions[index];
            previous_ends_block = instruction.target.is_some() || !instruction.falls_through();
        }

        let live_in = vec![RegisterSet::empty(function.registers); blocks.len()];
        let mut flow = ControlFlow { blocks, block_of, live_in };
        flow.solve_liveness(function);
        flow
    }

    /// Works each block out again whenever one of its successors has changed, until none does.
    fn solve_liveness<C>(&mut self, function: &IrFunction<C>) {
        let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); self.blocks.len()];
        for block in 0..self.blocks.len() {
            for successor in self.successors(function, block) {
                predecessors[successor].push(block);
            }
            let mut handlers: SmallVec<[u32; 2]> = function.instructions[self.blocks[block].clone()]
                .iter()
                .filter_map(|instruction| instruction.handler)
                .collect();
            handlers.dedup();
            for handler in handlers {
                predecessors[self.block_of[handler as usize] as usize].push(block);
            }
        }

        let mut pending: Vec<usize> = (0..self.blocks.len()).collect();
        let mut is_pending = vec![true; self.blocks.len()];
        while let Some(block) = pending.pop() {
            is_pending[block] = false;
            let live = self.live_before(function, self.blocks[block].start);
            if live == self.live_in[block] {
                continue;
            }

            self.live_in[block] = live;
            for &predecessor in &predecessors[block] {
                if !is_pending[predecessor] {
                    is_pending[predecessor] = true;
                    pending.push(predecessor);
                }
            }
        }
    }

    /// The registers that may be read after the instruction has failed, if that is caught.
    pub fn live_in_handler<C>(&self, instruction: &IrInstruction<C>) -> Option<&RegisterSet> {
        Some(&self.live_in[self.block_of[instruction.handler? as usize] as usize])
    }

    /// Turns what is live after an instruction into what is live before it.
    pub fn move_before<C>(&self, live: &mut RegisterSet, instruction: &IrInstruction<C>) {
        live.move_before(instruction);
        if let Some(caught) = self.live_in_handler(instruction) {
            live.add_all(caught);
        }
    }

    /// The blocks that can run next unless there is an error: the one that is jumped to, then the one that follows.
    pub fn successors<C>(&self, function: &IrFunction<C>, block: usize) -> SmallVec<[usize; 2]> {
        let last = &function.instructions[self.blocks[block].end - 1];
        let mut successors = SmallVec::new();
        if let Some(target) = last.target {
            successors.push(self.block_of[target as usize] as usize);
        }
        if last.falls_through() {
            successors.push(block + 1);
        }
        successors
    }

    /// The registers whose values at the end of a block may still be read.
    pub fn live_after<C>(&self, function: &IrFunction<C>, block: usize) -> RegisterSet {
        let last = &function.instructions[self.blocks[block].end - 1];
        let mut live = RegisterSet::empty(function.registers);
        if let Some(target) = last.target {
            live.add_all(&self.live_in[self.block_of[target as usize] as usize]);
            if let Some(result) = last.result {
                live.remove(result);
            }
        }
        if last.falls_through() {
            live.add_all(&self.live_in[block + 1]);
        }
        live
    }

    /// The registers that are live before one instruction.
    pub fn live_before<C>(&self, function: &IrFunction<C>, index: usize) -> RegisterSet {
        let block = self.block_of[index] as usize;
        let mut live = self.live_after(function, block);
        for instruction in function.instructions[index..self.blocks[block].end].iter().rev() {
            self.move_before(&mut live, instruction);
        }
        live
    }

    /// The registers that are live before each instruction.
    pub fn live_before_each<C>(&self, function: &IrFunction<C>) -> Vec<RegisterSet> {
        let mut all = Vec::with_capacity(function.instructions.len());
        for (block, range) in self.blocks.iter().enumerate().rev() {
            let mut live = self.live_after(function, block);
            for instruction in function.instructions[range.clone()].iter().rev() {
                self.move_before(&mut live, instruction);
                all.push(live.clone());
            }
        }
        all.reverse();
        all
    }
}
