//! Leaving compiled code.
//!
//! Compiled code keeps registers unboxed in the processor's, and makes no links. To leave, it stores what only
//! it knows, and an `Exit` supplies the rest: tags, constants, and the links of inlined calls. Each compiled
//! caller then does the same for its own frames, so nothing of a paused task is on the native stack.

use super::helpers::{current, guarded};
use crate::snake::vm::Vm;
use crate::snake::vm::code::{Instruction, REGISTER};
use crate::snake::vm::stack::link;
use crate::snake::vm::value::{Tags, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    /// A guard has failed, or the interpreter had never been this way.
    Guess,
    /// The step before gave this slot a type that was not expected.
    Result(usize),
    /// The registers at the site were not of the expected types.
    Entry,
    /// The step is left to the interpreter.
    Interpret,
    /// The step is outside this code, and may have code of its own.
    Elsewhere,
    Poll,
    /// The step's callee has left, or could not be entered.
    Call,
    /// A helper has put the reason in the run.
    Interrupted,
}

/// One way out. Slots count from the frame that the code was entered with.
pub struct Exit {
    pub reason: Reason,
    /// The address of the instruction at which the code starts.
    pub start: usize,
    /// The address of the instruction at which the interpreter goes on, and the slot at which its frame starts.
    pub instruction: usize,
    pub base: usize,
    /// The slots whose payloads the code has stored.
    pub tags: Vec<(usize, Tags)>,
    pub constants: Vec<(usize, Value)>,
}

/// What is kept of the innermost exit, whose code may be freed.
#[derive(Clone, Copy)]
pub struct Stop {
    pub reason: Reason,
    pub start: *const Instruction,
}

/// Completes the frames of one piece of code.
///
/// # Safety
/// Only the exit's code calls this, with the frame that it was entered with.
pub unsafe extern "C" fn leave(vm: &Vm, frame: *mut Value, exit: &Exit) {
    // SAFETY: the code has checked that all its slots are within the stack, and its instructions outlive it. It
    // has stored the payloads that the tags are for.
    let complete = || unsafe {
        let (run, activation) = current(vm);
        let stack = activation.stack;
        let (instruction, base) = (exit.instruction as *const Instruction, frame.add(exit.base));
        debug_assert!(
            base.offset_from_unsigned(stack.start()) + (*instruction).function().registers()
                <= stack.capacity(),
            "a compiled frame reaches past its stack"
        );
        for &(slot, tag) in &exit.tags {
            frame.add(slot).write(Value::raw(tag, (*frame.add(slot)).bits()));
        }
        exit.constants.iter().for_each(|&(slot, value)| frame.add(slot).write(value));
        if run.stop.get().is_none() {
            run.stop.set(Some(Stop { reason: exit.reason, start: exit.start as *const Instruction }));
            stack.set_position(instruction, base.offset_from_unsigned(stack.start()));
            if let Reason::Result(slot) = exit.reason {
                (*instruction.sub(1)).saw_result(*frame.add(slot));
            }
        } else if let Some(arguments) = &(*instruction).step().arguments {
            base.add(arguments.end as usize).write(link(instruction, arguments.start * REGISTER));
        }
    };
    guarded(vm, (), complete);
}
