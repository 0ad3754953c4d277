//! How deep a function's stack is before each instruction.

use crate::snake::bytecode::{Atom, Function, Instruction, Opcode, Operand, Program};

/// A deeper stack is kept in an array, so that frames stay small.
const MAX_STATIC_DEPTH: u32 = 10_000;

/// How many values the instruction takes from the stack.
pub fn pops(program: &Program, instruction: &Instruction) -> u32 {
    let by_operand = instruction.operands.iter().find_map(|operand| match *operand {
        Operand::Count(count) => Some(count),
        Operand::Import(import) => Some(program.imports[import as usize].arguments),
        Operand::Shape(shape) => Some(program.shapes[shape as usize].len() as u32),
        Operand::Atom(Atom::Function(function)) if instruction.opcode == Opcode::Call => {
            Some(program.functions[function as usize].parameters)
        }
        Operand::Atom(Atom::Function(function)) if instruction.opcode == Opcode::NewClosure => {
            Some(program.functions[function as usize].form.kind.given_locals())
        }
        _ => None,
    });
    by_operand.unwrap_or(u32::from(instruction.opcode == Opcode::Pop))
}

/// The depth before each instruction (`None` where it cannot be reached), if that is the same on
/// every path and never too little.
pub fn depths(program: &Program, function: &Function) -> Option<Vec<Option<u32>>> {
    let mut depths = vec![None; function.code.len()];
    let mut pending = vec![(0, 0)];
    while let Some((index, depth)) = pending.pop() {
        match depths[index] {
            Some(known) if known == depth => continue,
            Some(_) => return None,
            None => depths[index] = Some(depth),
        }

        let instruction = &function.code[index];
        let pushes = u32::from(matches!(instruction.opcode, Opcode::Push | Opcode::PushAll));
        let after = u32::checked_sub(depth, pops(program, instruction))? + pushes;
        if after > MAX_STATIC_DEPTH {
            return None;
        }
        if let Some(target) = instruction.target() {
            pending.push((target as usize, after));
        }
        if instruction.opcode.falls_through() {
            pending.push((index + 1, after));
        }
    }
    Some(depths)
}
