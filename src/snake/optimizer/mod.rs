//! The optimizer: from verified stack bytecode to register code.
//!
//! `lower` gives every stack slot a register and makes each instruction three-address. `simplify` then
//! removes the moves which that leaves, and `flow` holds the analyses that it shares with the JIT.

mod code;
mod depth;
pub mod flow;
mod lower;
mod simplify;

pub use code::{Arithmetic, Comparison, Known, Operation, Register, Routine, Source, Step};

use super::bytecode::{Builtin, Program};

/// What one of a program's imports stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binding {
    Builtin(Builtin),
    /// A function of the engine. The number is the loader's own.
    Host(u32),
    /// A built-in that is written in Snake, by its index among the linked functions.
    Function(u32),
}

/// Register code for each of the program's functions. `bindings` has one entry for each import.
pub fn optimize(program: &Program, bindings: &[Binding]) -> Vec<Routine<Known>> {
    let optimize = |function| {
        let mut routine = lower::lower(program, bindings, function);
        simplify::simplify(program, &mut routine);
        routine
    };
    program.functions.iter().map(optimize).collect()
}

/// The lane of a vector that a member's name stands for.
pub fn lane_named(name: &str) -> Option<usize> {
    ["x", "y", "z", "w"].iter().position(|lane| *lane == name)
}
