//! What has become of each instruction of a function's lowered code.
//!
//! That code still does all that the source says, in the source's order, and has a register for each variable. So a
//! debugger follows it, while the final code runs.

use super::CallTargets;
use super::ir::{IrConstant, IrFunction, IrOp, Register};
use super::lower::lower;
use super::simplify::simplify;
use super::trace::Trace;
use crate::snake::bytecode::{Function, Program};

pub struct Derivation {
    pub lowered: IrFunction<IrConstant>,
    /// Where the lowered code for each instruction of the bytecode starts, and then where it all ends.
    pub starts: Vec<u32>,
    /// For each lowered instruction, its index in the final code. It has none if it has been removed, or moved away.
    pub final_indices: Vec<Option<u32>>,
    /// The other way round. A safepoint has none either.
    pub origins: Vec<Option<u32>>,
    /// For each register of the lowered code, its number in the final code if that uses it.
    pub final_registers: Vec<Option<Register>>,
}

impl Derivation {
    /// `code` is the function's final code, and `targets` are those that the program was optimized with.
    pub fn of<C>(
        program: &Program,
        targets: &CallTargets,
        function: &Function,
        code: &IrFunction<C>,
    ) -> Self {
        let (lowered, landmarks) = lower(program, targets, function);
        let mut trace = Trace::default();
        simplify(program, &mut lowered.clone(), Some(&mut trace));

        let mut final_indices = vec![None; lowered.instructions.len()];
        let mut origins = vec![None; code.instructions.len()];
        let simplified = (0..).zip(&code.instructions).filter(|(_, other)| other.op != IrOp::Safepoint);
        for (simplified_index, (final_index, _)) in simplified.enumerate() {
            if let Some(origin) = trace.lowered_origin_of(simplified_index) {
                final_indices[origin] = Some(final_index);
                origins[final_index as usize] = Some(origin as u32);
            }
        }
        Self {
            lowered,
            starts: landmarks.starts,
            final_indices,
            origins,
            final_registers: trace.final_registers,
        }
    }

    /// The origin of the first instruction from this one of the final code on that has one.
    pub fn next_origin(&self, index: usize) -> u32 {
        self.origins[index..].iter().find_map(|&origin| origin).expect("the last instruction has an origin")
    }
}
