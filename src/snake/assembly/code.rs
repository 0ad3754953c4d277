//! A function's instructions while its jumps still name labels.

use crate::snake::bytecode::{Instruction, Opcode, Operand, Position};

/// A place in a function that can be jumped to before it is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

impl From<Label> for Operand {
    fn from(label: Label) -> Self {
        Self::Label(label.0)
    }
}

#[derive(Debug, Default)]
pub struct Code {
    instructions: Vec<Instruction>,
    labels: Vec<Place>,
    /// Whether the end follows a `Jmp`, `Ret` or `Exit`, with no way in since.
    unreachable: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Place {
    index: u32,
    used: bool,
}

impl Code {
    pub fn new_label(&mut self) -> Label {
        self.labels.push(Place::default());
        Label(self.labels.len() as u32 - 1)
    }

    /// Puts a label before the next instruction.
    pub fn place(&mut self, label: Label) {
        self.labels[label.0 as usize].index = self.instructions.len() as u32;
        self.unreachable = false;
    }

    /// Places a label that nothing later will jump to, if anything has.
    pub fn place_if_used(&mut self, label: Label) {
        if self.labels[label.0 as usize].used {
            self.place(label);
        }
    }

    pub fn emit(&mut self, opcode: Opcode, operands: &[Operand], position: Position) {
        let instruction = Instruction { opcode, operands: operands.into(), position };
        if let Some(label) = instruction.target() {
            self.labels[label as usize].used = true;
        }
        self.instructions.push(instruction);
        self.unreachable = !opcode.falls_through();
    }

    pub fn instruction_count(&self) -> usize {
        self.instructions.len()
    }

    /// Whether an instruction emitted now might run.
    pub fn is_reachable(&self) -> bool {
        !self.unreachable
    }

    /// Resolves the labels, after adding a `Ret` at `end` if the code needs one.
    pub fn finish(mut self, end: Position) -> Vec<Instruction> {
        if self.is_reachable() {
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
