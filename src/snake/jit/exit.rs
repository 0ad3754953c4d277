//! Leaving compiled code.
//!
//! Compiled code keeps registers unboxed in the processor's, and writes no return addresses. To leave, it stores what
//! only it knows, and an `Exit` supplies the rest: tags, constants, and the return addresses of inlined calls. Each
//! compiled caller then does the same for its own frames, so nothing of a paused task is on the native stack.

use super::helpers::{current_run, guarded};
use crate::snake::vm::code::{REGISTER_BYTES, VmInstruction, return_address};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Tags, VmValue};

/// The first three are deoptimizations.
#[derive(Clone, Copy, PartialEq)]
pub enum ExitReason {
    /// A guard has failed, or the interpreter had never been this way.
    FailedGuard,
    /// The instruction before gave this cell a type that was not expected.
    ResultType(usize),
    /// The registers at the entry point were not of the expected types.
    EntryTypes,
    /// The instruction is left to the interpreter.
    Interpret,
    /// The instruction is outside this code, and may have code of its own.
    OutsideCode,
    /// The safepoint before the instruction needs the outer loop.
    Poll,
    /// The instruction's callee has left, or could not be entered.
    Call,
    /// A helper has put the reason in the run.
    Interrupted,
}

/// One way out. Cells count from the frame that the code was entered with.
pub struct Exit {
    pub reason: ExitReason,
    /// The address of the instruction at which the code starts.
    pub start: usize,
    /// The address of the instruction at which the interpreter goes on, and the cell at which its frame starts.
    pub instruction: usize,
    pub base: usize,
    /// The cells whose payloads the code has stored.
    pub tags: Vec<(usize, Tags)>,
    pub constants: Vec<(usize, VmValue)>,
}

/// What is kept of the innermost exit, whose code may be freed.
#[derive(Clone, Copy)]
pub struct TakenExit {
    pub reason: ExitReason,
    pub start: *const VmInstruction,
}

/// Completes the frames of one piece of code.
///
/// # Safety
/// Only the exit's code calls this, with the frame that it was entered with.
pub unsafe extern "C" fn leave(vm: &Vm, frame: *mut VmValue, exit: &Exit) {
    // SAFETY: the code has checked that all its cells are within the stack, and its instructions outlive it. It
    // has stored the payloads that the tags are for.
    let complete = || unsafe {
        let (run, activation) = current_run(vm);
        let stack = activation.stack;
        let instruction = exit.instruction as *const VmInstruction;
        let base = frame.add(exit.base);
        let base_index = base.offset_from_unsigned(stack.start());
        debug_assert!(
            base_index + (*instruction).function().registers() <= stack.capacity(),
            "a compiled frame reaches past its stack"
        );

        stack.note_compiled_frames(frame.offset_from_unsigned(stack.start()));
        for &(cell, tag) in &exit.tags {
            frame.add(cell).write(VmValue::raw(tag, (*frame.add(cell)).bits()));
        }
        for &(cell, value) in &exit.constants {
            frame.add(cell).write(value);
        }

        let is_innermost = run.taken_exit.get().is_none();
        if is_innermost {
            run.taken_exit
                .set(Some(TakenExit { reason: exit.reason, start: exit.start as *const VmInstruction }));
            stack.set_position(instruction, base_index);
            if let ExitReason::ResultType(cell) = exit.reason {
                (*instruction.sub(1)).record_result(*frame.add(cell));
            }
        } else if let Some(arguments) = &(*instruction).ir().arguments {
            let address = return_address(instruction, arguments.start * REGISTER_BYTES);
            base.add(arguments.start as usize + run.parameters_of_callee.get()).write(address);
        }
        run.parameters_of_callee.set((*(exit.start as *const VmInstruction)).function().parameters());
    };
    // SAFETY: compiled code is running.
    unsafe { guarded(vm, (), complete) };
}
