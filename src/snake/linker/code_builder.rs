//! Collects a function's instructions, for the compiler and the assembler, while its jumps still name labels.

use smallvec::SmallVec;

use crate::snake::bytecode::{Instruction, Opcode, Operand, Position};

/// A place in a function that can be jumped to before it is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeLabel(u32);

impl From<CodeLabel> for Operand {
    fn from(label: CodeLabel) -> Self {
        Self::Label(label.0)
    }
}

#[derive(Debug, Default)]
pub struct CodeBuilder {
    instructions: Vec<Instruction>,
    labels: Vec<LabelState>,
    /// Whether the end follows a `Jmp`, `Ret` or `Exit`, with no way in since.
    unreachable: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct LabelState {
    /// The index of the instruction that it stands before, once it is placed.
    index: u32,
    /// Whether any jump names it.
    used: bool,
}

impl CodeBuilder {
    pub fn new_label(&mut self) -> CodeLabel {
        self.labels.push(LabelState::default());
        CodeLabel(self.labels.len() as u32 - 1)
    }

    /// Puts a label before the next instruction.
    pub fn place(&mut self, label: CodeLabel) {
        self.labels[label.0 as usize].index = self.next_index();
        self.unreachable = false;
    }

    /// Places a label only if something has jumped to it, so that dead code stays known as dead. Nothing may jump to
    /// the label later.
    pub fn place_if_used(&mut self, label: CodeLabel) {
        if self.labels[label.0 as usize].used {
            self.place(label);
        }
    }

    pub fn emit(&mut self, opcode: Opcode, operands: &[Operand], position: Position) {
        let instruction = Instruction { opcode, operands: SmallVec::from_slice(operands), position };
        if let Some(label) = instruction.target() {
            self.labels[label as usize].used = true;
        }
        self.instructions.push(instruction);
        // `EndTry` only marks a place, so what follows it is as dead as what came before.
        self.unreachable = !opcode.falls_through() || (self.unreachable && opcode == Opcode::EndTry);
    }

    /// The index that the next instruction will have.
    pub fn next_index(&self) -> u32 {
        self.instructions.len() as u32
    }

    pub fn instruction(&self, index: u32) -> &Instruction {
        &self.instructions[index as usize]
    }

    /// Whether an instruction emitted now might run.
    pub fn is_reachable(&self) -> bool {
        !self.unreachable
    }

    /// Resolves the labels, after adding a `Ret` at `end` if the code needs one.
    pub fn finish(mut self, end: Position) -> Vec<Instruction> {
        if self.is_reachable() || self.instructions.last().is_some_and(|last| last.opcode.falls_through()) {
            self.emit(Opcode::Ret, &[], end);
        }
        for instruction in &mut self.instructions {
            if let Some(Operand::Label(target)) = instruction.operands.last_mut() {
                *target = self.labels[*target as usize].index;
            }
        }
        self.instructions
    }
}
