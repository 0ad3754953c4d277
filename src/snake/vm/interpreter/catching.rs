//! From an error to the `catch` that takes it.
//!
//! Entering a `try` costs nothing. Each instruction knows its handler, and an error walks the frames until one has one.

use super::stepping::{edited_instruction, prepare_for_stop, resume_frame};
use crate::runtime::{Error, Status};
use crate::snake::bytecode::Builtin;
use crate::snake::optimizer::{IrFunction, IrOp};
use crate::snake::vm::base::{Fault, VmResult};
use crate::snake::vm::machine::{Activation, Event, Vm};
use crate::snake::vm::values::{Key, Map, VmValue};

/// What a caught error costs, besides one unit for each call that is under way.
const FUEL_TO_CATCH: usize = 32;

/// A script may not catch the end of its time or its memory, or it could go on holding the game.
fn can_be_caught(fault: &Fault) -> bool {
    match fault {
        Fault::Script(_) => true,
        Fault::Runtime(error) => !matches!(error.status, Status::Timeout | Status::Memory),
        Fault::NeedsRoom(_) | Fault::Memory(_) | Fault::Leak(_) => false,
    }
}

/// Goes on in the handler for a fault at the stack's next instruction. It gives the fault back if there is none.
///
/// # Safety
/// As for `run`.
#[cold]
pub unsafe fn catch(vm: &Vm, activation: &Activation, fault: Box<Fault>) -> Result<Event, Box<Fault>> {
    let stack = activation.stack;
    let is_caught =
        can_be_caught(&fault) && stack.frames().any(|frame| frame.instruction.ir().handler.is_some());
    if vm.tracer.is_on() {
        prepare_for_stop(vm, stack);
        vm.trace_fault(stack, &fault, is_caught);
    }
    if !is_caught {
        return Err(fault);
    }

    let kept = vm.keep_values();
    let followed = if vm.is_stepping() { vm.mapped_frame(stack, stack.innermost_frame()) } else { None };
    let edited = followed.and_then(edited_instruction);
    let failed = edited.as_ref().unwrap_or(stack.instruction().ir());
    let raised = (failed.op == IrOp::Builtin(Builtin::Error))
        .then(|| kept.keep(stack.innermost_registers().read(&failed.operands[0])));
    vm.spend_fuel(FUEL_TO_CATCH + stack.frames().count());
    let error = vm.error_at(stack, *fault);
    leave_atomic_blocks(vm, activation);
    stack.unwind_to_handler();

    // SAFETY: the caller's promise. The top is that of the handler's frame, and the raised value is kept.
    let value = unsafe { vm.with_room(activation.owner.get(), || error_value(vm, &error, raised)) }?;
    stack.innermost_registers().set_result(stack.instruction().ir(), value);
    // SAFETY: a `Catch` falls through, so it is never the last instruction.
    unsafe { stack.skip_instruction() };
    if vm.is_stepping() {
        resume_frame(vm, stack);
    }
    Ok(Event::Next)
}

/// What `catch (e)` gives. `raised` is the argument of `error`, if that is what failed.
fn error_value(vm: &Vm, error: &Error, raised: Option<VmValue>) -> VmResult<VmValue> {
    let memory = &*vm.memory;
    if let Some(caught) = raised.filter(|raised| caught_error(vm, *raised).is_some()) {
        return Ok(caught);
    }

    let message = memory.string(&error.message)?;
    let members = [
        ("message", message),
        ("value", raised.unwrap_or(message)),
        ("file", memory.string(&error.file)?),
        ("line", VmValue::int(error.line.into())),
        ("column", VmValue::int(error.column.into())),
        ("traceback", memory.string(&error.traceback)?),
    ];
    let map = Map::empty(&memory.heap)?;
    for (name, value) in members {
        let name = memory.lasting_constant(name)?;
        map.set_field(memory, name, value)?;
    }
    Ok(map.into())
}

/// The error that a `catch` has made this value of, so that `error(e)` can raise it again with its first place.
pub fn caught_error(vm: &Vm, value: VmValue) -> Option<Error> {
    let map = value.as_map()?;
    let member = |name: &str| map.get(&vm.memory, Key::text(vm.memory.lasting_constant(name).ok()?));
    member("traceback")?;
    let number = |name| u32::try_from(member(name)?.as_int()?).ok();
    Some(Error::script(member("message")?.as_text()?).at(
        member("file")?.as_text()?,
        number("line")?,
        number("column")?,
    ))
}

/// Ends the `atomic` blocks that lie between the failed instruction and its handler.
fn leave_atomic_blocks(vm: &Vm, activation: &Activation) {
    let atomic = &activation.atomic;
    if atomic.depth.get() == 0 {
        return;
    }

    let mut left = 0;
    for frame in activation.stack.frames() {
        let (function, index) = (&*frame.function().ir, frame.instruction.index());
        let depths = atomic_depths(function);
        left += depths[index];
        if let Some(handler) = function.instructions[index].handler {
            left = left.saturating_sub(depths[handler as usize]);
            break;
        }
    }
    atomic.depth.update(|depth| depth.saturating_sub(left));
    if atomic.depth.get() == 0 && atomic.is_overdue.take() {
        vm.end_ration();
    }
}

/// How many of its function's `atomic` blocks each instruction is in. A handler is in those that its `try` is.
fn atomic_depths(function: &IrFunction<VmValue>) -> Vec<usize> {
    let mut depths = vec![usize::MAX; function.instructions.len()];
    let mut pending = vec![(0, 0)];
    while let Some((index, depth)) = pending.pop() {
        if depths[index] <= depth {
            continue;
        }
        depths[index] = depth;

        let instruction = &function.instructions[index];
        let after = match instruction.op {
            IrOp::Builtin(Builtin::BeginAtomic) => depth + 1,
            IrOp::Builtin(Builtin::EndAtomic) => depth.saturating_sub(1),
            _ => depth,
        };
        // A `return` inside the `try` leaves the blocks around it, but nothing that can fail comes after that.
        let first_covered = instruction.handler.filter(|&handler| depths[handler as usize] == usize::MAX);
        pending.extend(instruction.target.map(|target| (target as usize, after)));
        pending.extend(instruction.falls_through().then_some((index + 1, after)));
        pending.extend(first_covered.map(|handler| (handler as usize, depth)));
    }
    depths
}
