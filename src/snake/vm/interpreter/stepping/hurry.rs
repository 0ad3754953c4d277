//! Long work that meets no breakpoint goes back to the fast paths, or it would run into the time limit under a debugger.
//!
//! The innermost frame loses its shadow for that, and gets a new one from its registers when it is next stepped. So only
//! the variables that its code has no more use for may be missing then.

use super::{resume_frame, start_patience};
use crate::runtime::Tracing;
use crate::snake::optimizer::IrOp;
use crate::snake::vm::code::{Arrival, SourceMap, VmFunction, flag};
use crate::snake::vm::interpreter::dispatch::dispatch;
use crate::snake::vm::machine::{Activation, Event, Vm};
use crate::snake::vm::state::Stack;

/// Runs until the outer loop is needed, and gives `None` once the next instruction has to be stepped.
///
/// # Safety
/// As for `run`.
pub unsafe fn hurry(vm: &Vm, activation: &Activation) -> Option<Event> {
    let stack = activation.stack;
    let mut has_hurried = false;
    while !needs_its_shadow(vm, stack) && may_hurry(vm, stack) {
        stack.shadows.drop_from(stack.base());
        // SAFETY: the caller's promise.
        match unsafe { dispatch::<false, true, true>(vm, activation) } {
            Event::Next if stack.shadows.find(stack.base()).is_some() => {
                start_patience(vm, stack);
                resume_frame(vm, stack);
                return None;
            }
            Event::Next => has_hurried = true,
            event => return Some(event),
        }
    }

    start_patience(vm, stack);
    let next = stack.instruction();
    // Nothing hurries inside such a function, so it has just been called.
    if has_hurried
        && next.index() == 0
        && !next.function().code().iter().any(|other| other.has(flag::MAY_HURRY))
    {
        vm.begin_shadow(stack, Arrival::Start);
    }
    None
}

/// Whether the innermost frame is edited, or is within a line that a new shadow would stop at again.
fn needs_its_shadow(vm: &Vm, stack: &Stack) -> bool {
    let Some(map) = vm.source_map(stack.instruction().function()) else { return false };
    stack.shadows.find(stack.base()).is_some_and(|shadow| shadow.is_edited || map.has_breakpoint(shadow.line))
}

/// Whether the stack's next instruction can run unwatched.
fn may_hurry(vm: &Vm, stack: &Stack) -> bool {
    let next = stack.instruction();
    if !next.has(flag::MAY_HURRY) {
        mark_unwatched(vm, next.function());
    }
    next.has(flag::MAY_HURRY) && vm.tracer.tracing() == Tracing::Breakpoints
}

/// Raises `flag::MAY_HURRY` where no breakpoint is near. New code has it nowhere, and so comes here first.
fn mark_unwatched(vm: &Vm, function: &VmFunction) {
    let watched = match vm.source_map(function) {
        Some(map) if map.is_marked.replace(true) => return,
        Some(map) => watched_instructions(map),
        None => Some(Vec::new()),
    };
    let Some(watched) = watched else { return };
    for (index, instruction) in (0..).zip(function.code()) {
        if watched.binary_search(&index).is_err() {
            instruction.raise(flag::MAY_HURRY);
        }
    }
}

/// The instructions of the final code at which a new shadow would reach a breakpoint, in order. `None` if only a shadow
/// that has come all the way can tell whether one is reached.
fn watched_instructions(map: &SourceMap) -> Option<Vec<u32>> {
    let derivation = &map.derivation;
    let code = &derivation.lowered.instructions;
    let mut is_target = vec![false; code.len()];
    code.iter().filter_map(|jump| jump.target).for_each(|target| is_target[target as usize] = true);

    let mut watched = Vec::new();
    for (step, source) in map.steps.iter().enumerate() {
        if !source.begins_line || !map.has_breakpoint(source.line) {
            continue;
        }
        let kept = (step..code.len()).find(|&later| derivation.final_indices[later].is_some())?;
        let ways_meet_after = is_target[step + 1..=kept].contains(&true);
        // A jump to a jump has been aimed past it.
        let may_be_passed = is_target[step] && code[step].op == IrOp::Jump;
        if ways_meet_after || may_be_passed || code[step..kept].iter().any(|omitted| omitted.op == IrOp::Jump)
        {
            return None;
        }
        watched.extend(derivation.final_indices[kept]);
    }
    watched.sort_unstable();
    Some(watched)
}
