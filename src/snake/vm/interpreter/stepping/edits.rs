//! Makes the code of an edited frame read what the source says that it reads.
//!
//! After `var x = 5;`, the final code of `print(x)` is `print(5)`. So until the frame has jumped, each of its
//! instructions takes its operands from the shadow.

use super::following::parts;
use crate::snake::optimizer::{IrInstruction, IrOp, IrOperand};
use crate::snake::vm::machine::MappedFrame;
use crate::snake::vm::state::{ShadowFrame, Shadowed};
use crate::snake::vm::values::VmValue;

/// What to run in place of the frame's next instruction. `None` unless the frame has been edited.
pub fn edited_instruction(frame: MappedFrame) -> Option<IrInstruction<VmValue>> {
    let mut shadow = frame.stack.shadows.find(frame.frame.base()).filter(|shadow| shadow.is_edited)?;
    let step = frame.map.derivation.origins[frame.frame.instruction.index()]?;
    let lowered = frame.map.lowered(step);
    for argument in lowered.arguments.clone().unwrap_or_default() {
        let value = shadow.get(argument).clone();
        frame.assign(&mut shadow, argument, value);
    }

    let mut edited = frame.frame.instruction.ir().clone();
    let operands: Vec<_> = lowered.operands.iter().map(|&operand| frame.map.linked(operand)).collect();
    if matches!(edited.op, IrOp::Concat | IrOp::NewStructByName(_))
        && let Some(values) = parts(&shadow, &operands)
    {
        // These two may do the work of earlier instructions too.
        if !takes_unmade_map(&shadow, &operands) {
            edited.op = lowered.op;
        }
        edited.operands = values.iter().map(|&value| IrOperand::Constant(value)).collect();
    } else if edited.operands.len() <= operands.len() {
        replace_operands(&mut edited, &shadow, &operands);
    }

    // A key that was a constant has made these a `GetField` or a `SetField`.
    if matches!(lowered.op, IrOp::GetIndex | IrOp::SetIndex) {
        edited.op = lowered.op;
    }
    Some(edited)
}

fn takes_unmade_map(shadow: &ShadowFrame, operands: &[IrOperand<VmValue>]) -> bool {
    operands[0].register().is_some_and(|register| matches!(shadow.get(register), Shadowed::Gathered(_)))
}

/// The linker drops only operands at the front. One that is changed in place stays, and its register is up to date.
fn replace_operands(
    edited: &mut IrInstruction<VmValue>,
    shadow: &ShadowFrame,
    lowered: &[IrOperand<VmValue>],
) {
    let tied = edited.tied_operand();
    let lowered = &lowered[lowered.len() - edited.operands.len()..];
    for (index, (operand, lowered)) in edited.operands.iter_mut().zip(lowered).enumerate() {
        if let Some(value) = lowered.register().and_then(|register| shadow.get(register).value())
            && tied != Some(index)
        {
            *operand = IrOperand::Constant(value);
        }
    }
}
