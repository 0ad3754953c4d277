//! Where the final code has the value of each register of the lowered code.
//!
//! A frame that no debugger has followed holds only what the final code has left in it. A variable may then be in its own
//! register, in that of a copy, in none since it is a constant, or nowhere any more.

use super::derivation::Derivation;
use super::flow::{ControlFlow, RegisterSet};
use super::ir::{IrConstant, IrFunction, IrInstruction, IrOp, IrOperand, Register};
use super::stops::live_at;
use smallvec::SmallVec;

/// What is so on every way that leads to an instruction.
#[derive(Clone, Default, PartialEq)]
pub struct Whereabouts {
    pub constant: Option<IrConstant>,
    /// The registers of the final code that the interpreter has left the value in.
    pub registers: SmallVec<[Register; 4]>,
}

/// One entry for each register of the lowered code.
#[derive(Clone)]
struct State(Vec<Whereabouts>);

/// For one function.
pub struct Availability {
    lowered_flow: ControlFlow,
    final_flow: ControlFlow,
    /// At the start of each block of the lowered code that can be reached.
    states: Vec<Option<State>>,
}

impl Availability {
    /// `code` is the final code, here and in the other methods.
    pub fn of<C>(derivation: &Derivation, code: &IrFunction<C>) -> Self {
        let lowered = &derivation.lowered;
        let lowered_flow = ControlFlow::of(lowered);
        let mut first = State(vec![Whereabouts::default(); lowered.registers as usize]);
        for parameter in 0..lowered.parameters {
            first.0[parameter as usize].registers.push(parameter);
        }

        let mut states = vec![None; lowered_flow.blocks.len()];
        states[0] = Some(first);
        let mut pending = std::collections::BTreeSet::from([0]);
        while let Some(block) = pending.pop_first() {
            let mut state = states[block].clone().expect("it has been reached");
            let mut reach = |index: usize, state: &State| {
                let block = lowered_flow.block_of[index] as usize;
                if State::merge(&mut states[block], state) {
                    pending.insert(block);
                }
            };

            let range = lowered_flow.blocks[block].clone();
            for index in range.clone() {
                let step = Step::at(derivation, code, index);
                if let (Some(handler), Some(kept)) = (step.lowered.handler, step.kept) {
                    let mut failed = state.clone();
                    failed.forget_arguments_of(kept);
                    reach(handler as usize, &failed);
                }
                if let Some(target) = step.lowered.target {
                    let mut jumped = state.clone();
                    jumped.run(step, true);
                    jumped.forget_sunk_moves(step, code);
                    reach(target as usize, &jumped);
                }
                state.run(step, false);
            }
            if lowered.instructions[range.end - 1].falls_through() {
                reach(range.end, &state);
            }
        }
        Self { lowered_flow, final_flow: ControlFlow::of(code), states }
    }

    /// Before the lowered instruction with this index, or else while it is calling.
    pub fn at<C>(
        &self,
        derivation: &Derivation,
        code: &IrFunction<C>,
        index: usize,
        is_calling: bool,
    ) -> Vec<Whereabouts> {
        let block = self.lowered_flow.block_of[index] as usize;
        let Some(mut state) = self.states[block].clone() else {
            return vec![Whereabouts::default(); derivation.lowered.registers as usize];
        };
        for earlier in self.lowered_flow.blocks[block].start..index {
            state.run(Step::at(derivation, code, earlier), false);
        }
        if let Some(call) = Step::at(derivation, code, index).kept.filter(|_| is_calling) {
            state.forget_arguments_of(call);
        }
        state.0
    }

    /// The registers that compiled code keeps too, at the instruction of the final code with this index.
    pub fn live_at<C>(&self, code: &IrFunction<C>, index: usize, is_calling: bool) -> RegisterSet {
        live_at(code, &self.final_flow, index, is_calling)
    }
}

/// A lowered instruction, with what the final code does for it.
struct Step<'a, C> {
    lowered: &'a IrInstruction<IrConstant>,
    kept: Option<&'a IrInstruction<C>>,
}

impl<C> Clone for Step<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Step<'_, C> {}

impl<'a, C> Step<'a, C> {
    fn at(derivation: &'a Derivation, code: &'a IrFunction<C>, index: usize) -> Self {
        let kept = derivation.final_indices[index].map(|index| &code.instructions[index as usize]);
        Self { lowered: &derivation.lowered.instructions[index], kept }
    }
}

impl State {
    /// Keeps in `known` only what is so in `other` too. Gives whether that has changed it.
    fn merge(known: &mut Option<State>, other: &State) -> bool {
        let Some(known) = known else {
            *known = Some(other.clone());
            return true;
        };
        let mut has_changed = false;
        for (own, other) in known.0.iter_mut().zip(&other.0).filter(|(own, other)| own != other) {
            let before = own.clone();
            own.constant = own.constant.filter(|&constant| other.constant == Some(constant));
            own.registers.retain(|register| other.registers.contains(register));
            has_changed |= *own != before;
        }
        has_changed
    }

    fn run<C>(&mut self, Step { lowered, kept }: Step<C>, jumps: bool) {
        let mut value = match (lowered.op, lowered.operands.first()) {
            (IrOp::Move, Some(&IrOperand::Register(source))) => self.0[source as usize].clone(),
            (IrOp::Move, Some(&IrOperand::Constant(constant))) => {
                Whereabouts { constant: Some(constant), registers: SmallVec::new() }
            }
            _ => Whereabouts::default(),
        };
        // A jump writes only when it is taken.
        if lowered.target.is_some() && !jumps {
            return;
        }

        if let Some(kept) = kept {
            self.forget(|register| kept.may_write(register));
            value.registers.retain(|register| !kept.may_write(*register));
            value.registers.extend(kept.result);
            if let Some((changed, register)) = lowered.tied_register().zip(kept.tied_register()) {
                self.0[changed as usize] = Whereabouts { constant: None, registers: [register][..].into() };
            }
        }
        if let Some(result) = lowered.result {
            self.0[result as usize] = value;
        }
    }

    fn forget(&mut self, is_overwritten: impl Fn(Register) -> bool) {
        for whereabouts in &mut self.0 {
            whereabouts.registers.retain(|register| !is_overwritten(*register));
        }
    }

    /// The callee's frame starts on them.
    fn forget_arguments_of<C>(&mut self, call: &IrInstruction<C>) {
        if let Some(arguments) = &call.arguments {
            self.forget(|register| register >= arguments.start);
        }
    }

    /// The moves that an `IfOwnMethod` jumps to have been elsewhere in the lowered code.
    fn forget_sunk_moves<C>(&mut self, step: Step<C>, code: &IrFunction<C>) {
        let Some(IrInstruction { op: IrOp::IfOwnMethod, target: Some(target), .. }) = step.kept else {
            return;
        };
        for sunk in code.instructions[*target as usize..].iter().take_while(|other| other.op == IrOp::Move) {
            self.forget(|register| sunk.result == Some(register));
        }
    }
}
