//! Chooses the interpreter's fast path for each instruction of register code, and packs its operands.

use super::op::OperandForms;
use super::{REGISTER_BYTES, VmFunction, VmInstruction, VmOp, flag, is_quick_builtin};
use crate::snake::bytecode::Builtin;
use crate::snake::optimizer::{Comparison, IrInstruction, IrOp, IrOperand};
use crate::snake::vm::values::VmValue;
use std::sync::Arc;

/// The instructions of a function. With `slow_allocation`, whatever allocates gets no fast path.
///
/// # Safety
/// The function is at its final address, and gets the instructions as its code.
pub unsafe fn select_instructions(function: &VmFunction, slow_allocation: bool) -> Box<[VmInstruction]> {
    let mut code = Vec::with_capacity(function.ir.instructions.len());
    for (index, ir) in function.ir.instructions.iter().enumerate() {
        // SAFETY: the caller's promise.
        let mut instruction = unsafe { VmInstruction::new(function, ir.fuel) };
        instruction.a = match ir.target {
            Some(target) => jump_offset(index, target),
            None => ir.result.unwrap_or(0) * REGISTER_BYTES,
        };

        let mut op = fast_path(function, ir, &mut instruction).unwrap_or(VmOp::Slow);
        if op == VmOp::Slow && is_quick_builtin(ir) {
            op = VmOp::Builtin;
        }
        let allocates = matches!(
            op,
            VmOp::NewRecord
                | VmOp::NewArray
                | VmOp::NewClosure
                | VmOp::NewObject
                | VmOp::Concat
                | VmOp::Builtin
        );
        instruction.op.set(if slow_allocation && allocates { VmOp::Slow } else { op });
        code.push(instruction);
    }

    code[0].raise(flag::ENTRY_POINT);
    for (index, ir) in function.ir.instructions.iter().enumerate() {
        if let Some(op) = fused(&code[index..]) {
            code[index].op.set(op);
        }
        if let Some(target) = ir.target
            && ir.jumps_back(index)
        {
            code[target as usize].raise(flag::ENTRY_POINT);
        }
    }
    code.into()
}

fn jump_offset(from: usize, to: u32) -> u32 {
    let distance = to as i32 - from as i32;
    distance.wrapping_mul(size_of::<VmInstruction>() as i32) as u32
}

/// The fast path that covers the first few of these instructions, if there is one.
fn fused(code: &[VmInstruction]) -> Option<VmOp> {
    let [first, second, rest @ ..] = code else { return None };
    let is_stored_back = rest.first().is_some_and(|third| {
        third.op() == VmOp::SetGlobal
            && second.first() == first.result()
            && third.first() == second.result()
            && third.stored_global() == first.loaded_global()
    });
    let after_safepoint = rest.first().filter(|_| second.op() == VmOp::Safepoint).unwrap_or(second);
    let leads_to_method = after_safepoint.op() == VmOp::CallMethod;
    let is_followed_by_jump = rest.first().is_some_and(|third| third.op() == VmOp::Jump);
    Some(match (first.op(), second.op()) {
        (VmOp::Move, VmOp::Move) => VmOp::MoveThenMove,
        (VmOp::Move, _) if leads_to_method => VmOp::MoveThenMethod,
        (VmOp::MoveK, _) if leads_to_method => VmOp::MoveKThenMethod,
        (VmOp::Safepoint, VmOp::CallMethod) => VmOp::SafepointThenMethod,
        (VmOp::IfOwnMethod, VmOp::Len) if is_followed_by_jump => VmOp::LenMethod,
        (VmOp::IfOwnMethod, VmOp::Push) if is_followed_by_jump => VmOp::PushMethod,
        (VmOp::IfOwnMethod, VmOp::Pop) if is_followed_by_jump => VmOp::PopMethod,
        (VmOp::IfOwnMethod, VmOp::Builtin) if is_followed_by_jump => VmOp::BuiltinMethod,
        (VmOp::AddK, VmOp::Less) => VmOp::AddKThenLess,
        (VmOp::AddK, VmOp::LessK) => VmOp::AddKThenLessK,
        (VmOp::AddK, VmOp::LessOrEqual) => VmOp::AddKThenLessOrEqual,
        (VmOp::Add, VmOp::Less) => VmOp::AddThenLess,
        (VmOp::GetGlobal, VmOp::Less) => VmOp::GetGlobalThenLess,
        (VmOp::GetGlobal, VmOp::Add) if is_stored_back => VmOp::AddToGlobal,
        (VmOp::GetGlobal, VmOp::AddK) if is_stored_back => VmOp::AddKToGlobal,
        _ => return None,
    })
}

/// Points the direct calls of a function at their callees' newest code, and has those of `super` find theirs again.
///
/// # Safety
/// The script's cells point to code that it keeps until this is called again.
pub unsafe fn bind_calls(function: &VmFunction) {
    for (ir, instruction) in function.ir.instructions.iter().zip(function.code()) {
        if instruction.op() == VmOp::CallSuper {
            instruction.k.set(VmValue::untagged(instruction.method_frame(), 0));
        }
        if let (IrOp::Call(index), Some(arguments)) = (ir.op, &ir.arguments) {
            // SAFETY: the caller's promise.
            let callee = unsafe { function.callee(index).as_ref() };
            let frame_size = callee.ir.registers * REGISTER_BYTES;
            let entry = VmValue::untagged(instruction.callee_frame(), callee.code().as_ptr() as u64);
            instruction.op.set(if function.can_enter(callee, arguments.len()) {
                VmOp::Call
            } else {
                VmOp::Slow
            });
            instruction.c.set(frame_size);
            instruction.k.set(entry);
        }
    }
}

/// Picks a fast path, and writes its operands into the instruction.
fn fast_path(function: &VmFunction, ir: &IrInstruction<VmValue>, into: &mut VmInstruction) -> Option<VmOp> {
    into.jumps_if = matches!(ir.op, IrOp::Compare(_, true) | IrOp::Test(true) | IrOp::Is(_, true));
    let tables = &function.module().tables;
    let forms = match ir.op {
        IrOp::Jump => return Some(VmOp::Jump),
        // The compiler leaves a test of a live constant in, as in `if (DEBUG)`.
        IrOp::Test(expected) if let IrOperand::Constant(value) = ir.operands[0] => {
            if value.is_true() != expected {
                into.a = jump_offset(0, 1);
            }
            return Some(VmOp::Jump);
        }
        IrOp::Safepoint => return Some(VmOp::Safepoint),
        IrOp::Concat => return Some(VmOp::Concat),
        IrOp::NewArray => return Some(VmOp::NewArray),
        IrOp::NewClosure => return Some(VmOp::NewClosure),
        IrOp::NewObject(class) => {
            into.k.set(address_of(&*tables.classes[class as usize]));
            return Some(VmOp::NewObject);
        }
        IrOp::GetShared(variable) => {
            into.k.set(address_of(&tables.shared[variable as usize]));
            return Some(VmOp::GetShared);
        }
        IrOp::SetShared(variable) => {
            let variable = &tables.shared[variable as usize];
            into.k.set(address_of(variable));
            into.b = ir.operands[0].register()? * REGISTER_BYTES;
            return Some(if variable.is_imported { VmOp::SetImported } else { VmOp::SetShared });
        }
        IrOp::Check(ty) | IrOp::Is(ty, _) => {
            into.k.set(address_of(&tables.types[ty as usize]));
            into.b = ir.operands[0].register()? * REGISTER_BYTES;
            return Some(if ir.target.is_some() { VmOp::Is } else { VmOp::Check });
        }
        IrOp::Builtin(Builtin::Vec3) => return Some(VmOp::Vec3),
        IrOp::Compare(comparison, _) => return comparison_path(into, comparison, ir),
        IrOp::SetIndex | IrOp::SetField => return store_path(into, ir),
        IrOp::Call(_) | IrOp::CallValue | IrOp::CallMethod | IrOp::CallSuper(_) => {
            return call_path(into, ir);
        }
        IrOp::GetGlobal(global) => {
            into.b = global * REGISTER_BYTES;
            return Some(VmOp::GetGlobal);
        }
        IrOp::NewRecord(shape) => {
            into.cache.set(shape);
            return Some(VmOp::NewRecord);
        }
        IrOp::CallHost(host) => {
            let host = Arc::as_ptr(&function.module().hosts[host as usize]);
            into.k.set(VmValue::untagged(0, host as u64));
            return Some(VmOp::CallHost);
        }

        IrOp::Move => OperandForms::with_constant(VmOp::Move, VmOp::MoveK),
        IrOp::BindFunction => OperandForms::with_constant(VmOp::Slow, VmOp::BindFunction),
        IrOp::IfOwnMethod => OperandForms::with_constant(VmOp::Slow, VmOp::IfOwnMethod),
        IrOp::GetCapture(index) => {
            into.c.set(index);
            OperandForms::only(VmOp::GetCapture)
        }
        IrOp::Arithmetic(kind) => OperandForms::of_arithmetic(kind),
        IrOp::Builtin(builtin) => OperandForms::of_builtin(builtin),
        IrOp::Negate => OperandForms::only(VmOp::Negate),
        IrOp::GetIndex => OperandForms::with_constant(VmOp::GetIndex, VmOp::GetIndexK),
        IrOp::GetField => OperandForms::with_constant(VmOp::Slow, VmOp::GetField),
        IrOp::UnlessCopy => OperandForms::only(VmOp::UnlessCopy),
        IrOp::Items => OperandForms::only(VmOp::Items),
        IrOp::Test(_) => OperandForms::only(VmOp::Test),
        IrOp::Next => {
            into.cache.set(ir.result? * REGISTER_BYTES);
            OperandForms::only(VmOp::Next)
        }
        IrOp::SetGlobal(global) => {
            into.a = global * REGISTER_BYTES;
            OperandForms::with_constant(VmOp::SetGlobal, VmOp::SetGlobalK)
        }
        IrOp::Return => {
            into.c.set(function.ir.parameters * REGISTER_BYTES);
            OperandForms::with_constant(VmOp::Return, VmOp::ReturnK)
        }
        _ => return None,
    };
    pack_operands(into, &ir.operands, forms)
}

/// An entry of one of the module's tables, as an instruction holds it.
fn address_of<T>(entry: &T) -> VmValue {
    VmValue::untagged(0, std::ptr::from_ref(entry) as u64)
}

/// Makes one or two operands the instruction's `first`, `second` and `constant`, and picks the form for them.
fn pack_operands(
    into: &mut VmInstruction,
    operands: &[IrOperand<VmValue>],
    forms: OperandForms,
) -> Option<VmOp> {
    use IrOperand::{Constant, Register};
    let op = match operands {
        [Register(_)] | [Register(_), Register(_)] => forms.registers,
        [Constant(_)] | [Register(_), Constant(_)] => forms.constant_last,
        [Constant(_), Register(_)] => forms.constant_first,
        _ => return None,
    };

    let mut registers = operands.iter().filter_map(IrOperand::register);
    if let Some(first) = registers.next() {
        into.b = first * REGISTER_BYTES;
    }
    if let Some(second) = registers.next() {
        into.c.set(second * REGISTER_BYTES);
    }
    if let [Constant(constant), ..] | [_, Constant(constant)] = operands {
        into.k.set(*constant);
    }
    Some(op)
}

fn store_path(into: &mut VmInstruction, ir: &IrInstruction<VmValue>) -> Option<VmOp> {
    let forms = match ir.op {
        IrOp::SetField => OperandForms::with_constant(VmOp::Slow, VmOp::SetField),
        _ => OperandForms::with_constant(VmOp::SetIndex, VmOp::SetIndexK),
    };
    let op = pack_operands(into, &ir.operands[..2], forms)?;
    match ir.operands[2] {
        IrOperand::Register(value) => {
            into.a = value * REGISTER_BYTES;
            Some(op)
        }
        IrOperand::Constant(value) => {
            into.k.set(value);
            match op {
                VmOp::SetField => Some(VmOp::SetFieldToK),
                VmOp::SetIndex => Some(VmOp::SetIndexToK),
                // There is room for only one constant.
                _ => None,
            }
        }
    }
}

/// For a direct call, `bind_calls` fills in the rest.
fn call_path(into: &mut VmInstruction, ir: &IrInstruction<VmValue>) -> Option<VmOp> {
    let arguments = ir.arguments.as_ref().filter(|_| !ir.spreads)?;
    if !matches!(ir.op, IrOp::Call(_)) {
        into.argument_count = arguments.len().try_into().ok()?;
    }
    match ir.op {
        IrOp::CallMethod | IrOp::CallSuper(_) => {
            into.b = ir.operands[0].register()? * REGISTER_BYTES;
            into.k.set(VmValue::untagged(arguments.start * REGISTER_BYTES, 0));
            Some(if ir.op == IrOp::CallMethod { VmOp::CallMethod } else { VmOp::CallSuper })
        }
        IrOp::CallValue => {
            into.b = arguments.start * REGISTER_BYTES;
            match ir.operands[0] {
                IrOperand::Register(function) => {
                    into.c.set(function * REGISTER_BYTES);
                    Some(VmOp::CallValue)
                }
                IrOperand::Constant(function) => {
                    into.k.set(function);
                    Some(VmOp::CallValueK)
                }
            }
        }
        _ => {
            into.b = arguments.start * REGISTER_BYTES;
            into.cache.set(arguments.end * REGISTER_BYTES);
            Some(VmOp::Call)
        }
    }
}

fn comparison_path(
    into: &mut VmInstruction,
    comparison: Comparison,
    ir: &IrInstruction<VmValue>,
) -> Option<VmOp> {
    if swaps_operands(ir) {
        let swapped = [ir.operands[1], ir.operands[0]];
        pack_operands(into, &swapped, OperandForms::of_comparison(comparison.mirrored()))
    } else {
        pack_operands(into, &ir.operands, OperandForms::of_comparison(comparison))
    }
}

/// Whether this is a comparison whose instruction has its operands the other way round, to reach a form that exists.
#[inline]
pub(super) fn swaps_operands(ir: &IrInstruction<VmValue>) -> bool {
    let IrOp::Compare(comparison, _) = ir.op else { return false };
    match ir.operands[..] {
        [IrOperand::Constant(_), IrOperand::Register(_)] => true,
        [IrOperand::Register(_), IrOperand::Register(_)] => {
            matches!(comparison, Comparison::Greater | Comparison::GreaterOrEqual)
        }
        _ => false,
    }
}
