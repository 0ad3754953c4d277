//! The optimizer: from verified stack bytecode to register code, which the interpreter and the JIT both run.
//!
//! | | |
//! |---|---|
//! | `ir` | the register code. Its types start with `Ir`, to tell them from the bytecode's and the VM's |
//! | `lower`, `depth` | give every place on the stack a register, and make each instruction three-address |
//! | `stores` | finds the way that leads to each store into a part of something |
//! | `simplify` | removes the moves that lowering leaves |
//! | `fuel` | decides where the safepoints are, and what each costs |
//! | `flow` | basic blocks and liveness, which the VM and the JIT use too |
//! | `stops`, `trace` | what a paused frame is in terms of the bytecode, for saved worlds |
//! | `derivation`, `availability` | what has become of each instruction, and where each variable's value is, for a debugger |

mod availability;
mod depth;
mod derivation;
mod flow;
mod fuel;
mod ir;
mod lower;
mod simplify;
mod stops;
mod stores;
mod trace;

pub use availability::Availability;
pub use depth::pops;
pub use derivation::Derivation;
pub use flow::{ControlFlow, RegisterSet};
pub use ir::{
    Arithmetic, Comparison, IrConstant, IrFunction, IrInstruction, IrOp, IrOperand, PathRole, Register,
    StoreRoot,
};
pub use lower::register_of_local;
pub use stops::{CLOSURE_VARIABLE, CodePlace, FramePlace, InstructionPart, StopMap};

use crate::snake::bytecode::{Builtin, Program};
use foldhash::HashMap;

/// What one of a program's imports stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ImportTarget {
    Builtin(Builtin),
    /// A function of the engine. The number is the loader's own.
    Host(u32),
    /// The constructor of one of the engine's structs. This number too is the loader's own.
    Struct(u32),
    /// A built-in that is written in Snake, by its index among the linked functions.
    Function(u32),
}

/// What the names that a program calls stand for.
#[derive(Default)]
pub struct CallTargets {
    /// One for each of its imports.
    pub imports: Vec<ImportTarget>,
    /// The built-in that a `CallMethod` may be, by the constant that is its name and by its count.
    pub methods: HashMap<(u32, u32), ImportTarget>,
}

/// Register code for each of the program's functions.
pub fn optimize(program: &Program, targets: &CallTargets) -> Vec<IrFunction<IrConstant>> {
    let mut functions = Vec::with_capacity(program.functions.len());
    for bytecode in &program.functions {
        let (mut function, _) = lower::lower(program, targets, bytecode);
        simplify::simplify(program, &mut function, None);
        functions.push(function);
    }
    fuel::place_safepoints(&mut functions);
    functions
}
