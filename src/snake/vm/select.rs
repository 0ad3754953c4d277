//! Chooses the interpreter's shortcut for each step.

use super::builtins::MAX_QUICK_ARGUMENTS;
use super::code::{Function, Instruction, Op, REGISTER, flag};
use super::value::Value;
use crate::snake::bytecode::Builtin;
use crate::snake::optimizer::Source::{Constant as K, Register as R};
use crate::snake::optimizer::{Arithmetic, Comparison, Operation, Source, Step};
use std::sync::Arc;

/// The instructions of a function. With `slow_allocation`, whatever allocates gets no shortcut.
///
/// # Safety
/// The function is at its final address, and gets the instructions as its code.
pub unsafe fn select(function: &Function, slow_allocation: bool) -> Box<[Instruction]> {
    let select = |(index, step): (usize, &Step<Value>)| {
        // SAFETY: the caller's promise.
        let mut instruction = unsafe { Instruction::new(Op::Slow, function) };
        instruction.a = match step.target {
            Some(target) => {
                (target as i32 - index as i32).wrapping_mul(size_of::<Instruction>() as i32) as u32
            }
            None => step.result.unwrap_or(0) * REGISTER,
        };
        let op = match shortcut(function, step, &mut instruction).unwrap_or(Op::Slow) {
            Op::Slow if is_quick(step) => Op::Builtin,
            op => op,
        };
        let allocates = matches!(op, Op::NewRecord | Op::NewArray | Op::Concat | Op::Builtin);
        instruction.op.set(if slow_allocation && allocates { Op::Slow } else { op });
        instruction
    };
    let steps = function.routine.steps.iter().enumerate();
    let code: Box<[Instruction]> = steps.clone().map(select).collect();
    (0..code.len()).for_each(|index| _ = fused(&code[index..]).inspect(|&op| code[index].op.set(op)));
    let loops = steps.filter(|(index, step)| step.jumps_back(*index)).filter_map(|(_, step)| step.target);
    loops.chain([0]).for_each(|site| code[site as usize].raise(flag::SITE));
    code
}

/// The shortcut that covers the first few of these instructions, if there is one.
fn fused(code: &[Instruction]) -> Option<Op> {
    let [first, second, rest @ ..] = code else { return None };
    let is_stored_back = |third: &Instruction| {
        third.op.get() == Op::SetGlobal && (second.b, third.b, third.a) == (first.a, second.a, first.b)
    };
    Some(match (first.op.get(), second.op.get()) {
        (Op::AddK, Op::Less) => Op::AddKThenLess,
        (Op::AddK, Op::LessK) => Op::AddKThenLessK,
        (Op::AddK, Op::LessOrEqual) => Op::AddKThenLessOrEqual,
        (Op::Add, Op::Less) => Op::AddThenLess,
        (Op::GetGlobal, Op::Less) => Op::GetGlobalThenLess,
        (Op::GetGlobal, Op::Add) if rest.first().is_some_and(is_stored_back) => Op::AddToGlobal,
        (Op::GetGlobal, Op::AddK) if rest.first().is_some_and(is_stored_back) => Op::AddKToGlobal,
        _ => return None,
    })
}

/// Whether the step is one for `Vm::quick_builtin`.
pub fn is_quick(step: &Step<Value>) -> bool {
    matches!(step.operation, Operation::Builtin(builtin) if builtin != Builtin::Wait && !builtin.reaches_runtime())
        && step.sources.len() <= MAX_QUICK_ARGUMENTS
}

/// Points the direct calls of a function at their callees' newest code.
///
/// # Safety
/// The script's cells point to code that it keeps until this is called again.
pub unsafe fn bind_calls(function: &Function) {
    for (step, instruction) in function.routine.steps.iter().zip(function.code()) {
        if let (Operation::Call(index), Some(arguments)) = (step.operation, &step.arguments) {
            // SAFETY: the caller's promise.
            let callee = unsafe { function.callee(index).as_ref() };
            instruction.op.set(if callee.parameters() == arguments.len() { Op::Call } else { Op::Slow });
            instruction.c.set(callee.routine.registers * REGISTER);
            instruction.k.set(Value::untagged(instruction.b, callee.code().as_ptr() as u64));
        }
    }
}

/// Puts one or two sources in `b`, `c` and `k`, and picks among the forms: two registers (or one), a
/// constant last, and a constant first.
fn operands(into: &mut Instruction, sources: &[Source<Value>], forms: [Op; 3]) -> Option<Op> {
    let (b, c, k, form) = match *sources {
        [R(b)] => (b, 0, Value::NONE, 0),
        [K(k)] => (0, 0, k, 1),
        [R(b), R(c)] => (b, c, Value::NONE, 0),
        [R(b), K(k)] => (b, 0, k, 1),
        [K(k), R(b)] => (b, 0, k, 2),
        _ => return None,
    };
    (into.b, into.c, into.k) = (b * REGISTER, (c * REGISTER).into(), k.into());
    Some(forms[form])
}

fn shortcut(function: &Function, step: &Step<Value>, into: &mut Instruction) -> Option<Op> {
    use Op::Slow;
    let sources = &step.sources[..];
    let forms = match step.operation {
        Operation::Move => [Op::Move, Op::MoveK, Slow],
        Operation::Arithmetic(kind) => arithmetic_forms(kind),
        Operation::Negate => [Op::Negate, Slow, Slow],
        Operation::GetIndex => [Op::GetIndex, Op::GetIndexK, Slow],
        Operation::GetField => [Slow, Op::GetField, Slow],
        Operation::UnlessVector => [Op::UnlessVector, Slow, Slow],
        Operation::Builtin(Builtin::Len) => [Op::Len, Slow, Slow],
        Operation::Builtin(Builtin::Push) => [Op::Push, Op::PushK, Slow],
        Operation::Builtin(Builtin::Pop) => [Op::Pop, Slow, Slow],
        Operation::Builtin(Builtin::Abs) => [Op::Abs, Slow, Slow],
        Operation::Builtin(Builtin::Min) => [Op::Min, Slow, Slow],
        Operation::Builtin(Builtin::Max) => [Op::Max, Slow, Slow],
        Operation::Builtin(Builtin::Sqrt) => [Op::Sqrt, Slow, Slow],
        Operation::Builtin(Builtin::Floor) => [Op::Floor, Slow, Slow],
        Operation::Builtin(Builtin::Vec3) => return Some(Op::Vec3),
        Operation::NewArray => return Some(Op::NewArray),
        Operation::Items => [Op::Items, Slow, Slow],
        Operation::CallMethod => return operands(into, &sources[..1], [Op::CallMethod, Slow, Slow]),
        Operation::Jump => return Some(Op::Jump),
        Operation::Concat => return Some(Op::Concat),
        Operation::Compare(comparison, expected) => {
            into.raise(u8::from(expected) * flag::EXPECTS_TRUE);
            return compare(into, comparison, sources);
        }
        Operation::Test(expected) => {
            into.raise(u8::from(expected) * flag::EXPECTS_TRUE);
            [Op::Test, Slow, Slow]
        }
        Operation::Next => {
            into.cache.set(step.result? * REGISTER);
            [Op::Next, Slow, Slow]
        }
        Operation::GetGlobal(global) => {
            into.b = global * REGISTER;
            return Some(Op::GetGlobal);
        }
        Operation::SetGlobal(global) => {
            into.a = global * REGISTER;
            [Op::SetGlobal, Op::SetGlobalK, Slow]
        }
        Operation::SetIndex | Operation::SetField => {
            let is_field = step.operation == Operation::SetField;
            let forms =
                if is_field { [Slow, Op::SetField, Slow] } else { [Op::SetIndex, Op::SetIndexK, Slow] };
            let op = operands(into, &sources[..2], forms).filter(|&op| op != Slow)?;
            match sources[2] {
                R(value) => into.a = value * REGISTER,
                K(_) if op == Op::SetIndexK => return None,
                K(value) => {
                    into.k.set(value);
                    return Some(if is_field { Op::SetFieldToK } else { Op::SetIndexToK });
                }
            }
            return Some(op);
        }
        Operation::NewRecord(shape) => {
            into.cache.set(shape);
            return Some(Op::NewRecord);
        }
        Operation::Call(_) => {
            let arguments = step.arguments.as_ref()?;
            (into.b, into.cache) = (arguments.start * REGISTER, (arguments.end * REGISTER).into());
            return Some(Op::Call);
        }
        Operation::CallValue => {
            let arguments = step.arguments.as_ref()?;
            (into.b, into.cache) = (arguments.start * REGISTER, (arguments.len() as u32).into());
            into.c.set(sources[0].register()? * REGISTER);
            return Some(Op::CallValue);
        }
        Operation::CallHost(host) => {
            into.k.set(Value::untagged(0, Arc::as_ptr(&function.module().hosts[host as usize]) as u64));
            return Some(Op::CallHost);
        }
        Operation::Return => {
            let op = operands(into, sources, [Op::Return, Op::ReturnK, Slow]);
            into.c.set(function.routine.parameters * REGISTER);
            return op;
        }
        _ => return None,
    };
    operands(into, sources, forms)
}

fn arithmetic_forms(kind: Arithmetic) -> [Op; 3] {
    use Op::*;
    match kind {
        Arithmetic::Add => [Add, AddK, KAdd],
        Arithmetic::Subtract => [Subtract, SubtractK, KSubtract],
        Arithmetic::Multiply => [Multiply, MultiplyK, KMultiply],
        Arithmetic::Divide => [Divide, DivideK, KDivide],
        Arithmetic::Remainder => [Remainder, RemainderK, Slow],
        Arithmetic::And => [And, AndK, Slow],
        Arithmetic::Or => [Or, OrK, Slow],
        Arithmetic::Xor => [Xor, XorK, Slow],
        Arithmetic::ShiftLeft => [ShiftLeft, ShiftLeftK, KShiftLeft],
        Arithmetic::ShiftRight => [ShiftRight, ShiftRightK, Slow],
        Arithmetic::Power => [Slow; 3],
    }
}

/// A comparison may swap its operands to reach a form that exists. `is_mirrored` tells when it has.
fn compare(into: &mut Instruction, comparison: Comparison, sources: &[Source<Value>]) -> Option<Op> {
    let (comparison, sources) = if is_mirrored(comparison, sources) {
        (comparison.mirrored(), [sources[1], sources[0]])
    } else {
        (comparison, [sources[0], sources[1]])
    };
    let forms = match comparison {
        Comparison::Equal => [Op::Equal, Op::EqualK, Op::Slow],
        Comparison::Less => [Op::Less, Op::LessK, Op::Slow],
        Comparison::LessOrEqual => [Op::LessOrEqual, Op::LessOrEqualK, Op::Slow],
        Comparison::Greater => [Op::Slow, Op::GreaterK, Op::Slow],
        Comparison::GreaterOrEqual => [Op::Slow, Op::GreaterOrEqualK, Op::Slow],
    };
    operands(into, &sources, forms)
}

/// Whether the step's instruction has its sources the other way round.
#[inline]
pub fn swaps_sources(step: &Step<Value>) -> bool {
    matches!(step.operation, Operation::Compare(comparison, _) if is_mirrored(comparison, &step.sources))
}

fn is_mirrored(comparison: Comparison, sources: &[Source<Value>]) -> bool {
    matches!(
        (comparison, sources),
        (_, [K(_), R(_)]) | (Comparison::Greater | Comparison::GreaterOrEqual, [R(_), R(_)])
    )
}
