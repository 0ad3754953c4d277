//! Giving a fault its place and its traceback.

use super::Vm;
use super::code::{Function, Instruction};
use super::fault::Fault;
use super::stack::Stack;
use crate::runtime::Error;
use crate::snake::bytecode::Position;
use std::fmt::Write;

/// A traceback shows this many calls at each end of a deep stack.
const CALLS_AT_EACH_END: usize = 10;
/// Calls across the border each add their lines, up to about this many bytes.
const LONGEST_TRACEBACK: usize = 8 << 10;

impl Vm {
    /// The error for a fault at the stack's next instruction.
    #[cold]
    pub(super) fn error_at(&self, stack: &Stack, fault: Fault) -> Error {
        let mut error = fault.into_error(self.rt());
        let calls = || stack.calls().filter(|call| call.function().file.is_some());
        let count = calls().count();
        let mut add = |call: &Instruction| add_call(&mut error, call.function(), call.step().position);
        calls().take(CALLS_AT_EACH_END).for_each(&mut add);
        let skipped = count.saturating_sub(2 * CALLS_AT_EACH_END);
        if skipped > 0 {
            let _ = write!(error.traceback, "\n... {skipped} more calls");
        }
        for call in calls().skip(CALLS_AT_EACH_END + skipped) {
            add_call(&mut error, call.function(), call.step().position);
        }
        error
    }

    /// The error for a fault just before or after a call from the engine.
    #[cold]
    pub fn error_in(&self, function: &Function, fault: Fault) -> Error {
        let mut error = fault.into_error(self.rt());
        add_call(&mut error, function, function.position);
        error
    }
}

/// Adds a line to the traceback. The first call is the error's place, unless it came with one.
fn add_call(error: &mut Error, function: &Function, position: Position) {
    let file = function.file.as_deref().unwrap_or_default();
    if error.file.is_empty() {
        error.file = file.into();
        (error.line, error.column, error.length) = (position.line, position.column, position.length);
    }
    if error.traceback.len() < LONGEST_TRACEBACK {
        let separator = if error.traceback.is_empty() || error.traceback.ends_with('\n') { "" } else { "\n" };
        let name = match function.name.split_once('%') {
            Some((variable, "init")) => format!("the default of {variable}"),
            Some((name, _)) => name.into(),
            None => function.name.to_string(),
        };
        let _ = write!(error.traceback, "{separator}{file}:{}: in {name}", position.line);
    }
}
