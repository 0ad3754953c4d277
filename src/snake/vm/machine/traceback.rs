//! Giving a fault its place and its traceback.

use super::Vm;
use crate::runtime::Error;
use crate::snake::bytecode::Position;
use crate::snake::names::generated;
use crate::snake::vm::base::Fault;
use crate::snake::vm::code::VmFunction;
use crate::snake::vm::state::Stack;
use std::collections::VecDeque;
use std::fmt::Write;

/// A traceback shows this many calls at each end of a deep stack.
const CALLS_AT_EACH_END: usize = 10;
/// Calls between the engine and scripts each add their lines, up to about this many bytes.
const LONGEST_TRACEBACK: usize = 8 << 10;

impl Vm {
    /// The error for a fault at the stack's next instruction.
    #[cold]
    pub fn error_at(&self, stack: &Stack, fault: Fault) -> Error {
        self.located_error(fault, |error| add_traceback(error, stack))
    }

    /// The error for a fault just before or after a call from the engine.
    #[cold]
    pub fn error_in(&self, function: &VmFunction, fault: Fault) -> Error {
        self.located_error(fault, |error| add_call(error, function, function.position))
    }

    /// The error for a fault, with the place that `locate` gives it. A leak's holders are stopped here, so the
    /// engine's error handler may run.
    #[cold]
    pub fn located_error(&self, fault: Fault, locate: impl FnOnce(&mut Error)) -> Error {
        if let Fault::Leak(mut eviction) = fault {
            locate(&mut eviction.error);
            self.evict(&eviction);
            return eviction.error;
        }
        let mut error = fault.into_error(&self.services);
        locate(&mut error);
        error
    }
}

/// Adds the calls at both ends of the stack. It is walked only once, since one that has overflowed is long.
pub(super) fn add_traceback(error: &mut Error, stack: &Stack) {
    let mut calls =
        stack.frames().map(|frame| frame.instruction).filter(|call| call.function().file.is_some());
    for call in calls.by_ref().take(CALLS_AT_EACH_END) {
        add_call(error, call.function(), call.ir().position);
    }
    let mut outermost = VecDeque::with_capacity(CALLS_AT_EACH_END);
    let mut skipped = 0;
    for call in calls {
        if outermost.len() == CALLS_AT_EACH_END {
            outermost.pop_front();
            skipped += 1;
        }
        outermost.push_back(call);
    }
    if skipped > 0 {
        let _ = write!(error.traceback, "\n... {skipped} more calls");
    }
    for call in outermost {
        add_call(error, call.function(), call.ir().position);
    }
}

/// Adds a line to the traceback. The first call is the error's place, unless it came with one.
fn add_call(error: &mut Error, function: &VmFunction, position: Position) {
    let file = function.file.as_deref().unwrap_or_default();
    if error.file.is_empty() {
        error.file = file.into();
        error.line = position.line;
        error.column = position.column;
        error.length = position.length;
    }
    if error.traceback.len() < LONGEST_TRACEBACK {
        let separator = if error.traceback.is_empty() || error.traceback.ends_with('\n') { "" } else { "\n" };
        let name = generated::describe(&function.name);
        let _ = write!(error.traceback, "{separator}{file}:{}: in {name}", position.line);
    }
}
