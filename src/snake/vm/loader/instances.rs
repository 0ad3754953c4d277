//! Finds the functions that need an instance of their own script to run in.

use crate::snake::bytecode::Builtin;
use crate::snake::optimizer::{IrFunction, IrInstruction, IrOp, PathRole, StoreRoot};
use crate::snake::vm::values::VmValue;

/// The answer for each of a module's functions, whose `Call`s are indices into the same list.
pub fn functions_that_need_one(functions: &[&IrFunction<VmValue>]) -> Vec<bool> {
    let mut callers = vec![Vec::new(); functions.len()];
    let mut pending = Vec::new();
    for (index, function) in functions.iter().enumerate() {
        for instruction in &function.instructions {
            if let IrOp::Call(callee) = instruction.op {
                callers[callee as usize].push(index);
            }
        }
        if function.instructions.iter().any(uses_instance) {
            pending.push(index);
        }
    }

    let mut needs_one = vec![false; functions.len()];
    while let Some(function) = pending.pop() {
        if !std::mem::replace(&mut needs_one[function], true) {
            pending.extend(&callers[function]);
        }
    }
    needs_one
}

/// Whether the instruction uses the instance's variables, or makes something that belongs to the instance.
fn uses_instance(instruction: &IrInstruction<VmValue>) -> bool {
    use Builtin::{IsEnabled, SetEnabled, Start, Subscribe, Unsubscribe};
    match instruction.op {
        IrOp::GetGlobal(_)
        | IrOp::SetGlobal(_)
        | IrOp::SetCheckedGlobal(_)
        | IrOp::BindFunction
        | IrOp::NewClosure
        | IrOp::NewObject(_) => true,
        IrOp::Builtin(builtin) => matches!(builtin, Start | Subscribe | Unsubscribe | SetEnabled | IsEnabled),
        _ => matches!(instruction.path, PathRole::Store(StoreRoot::Global(_))),
    }
}
