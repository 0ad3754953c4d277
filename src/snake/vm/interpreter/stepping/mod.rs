//! The inner loop that runs under a debugger, one instruction at a time.
//!
//! It runs the same register code as the other, by the slow path, so it spends the same fuel and pauses in the same places.
//! Beside that it keeps each frame's shadow up to date, which is what has lines and variables.
//!
//! | | |
//! |---|---|
//! | `following` | does in a shadow what the source says, and finds where that reaches a line |
//! | `edits` | makes an instruction heed the variables that the debugger has set |
//! | `hurry` | gives long work that meets no breakpoint back to the fast paths |

mod edits;
mod following;
mod hurry;

pub(super) use edits::edited_instruction;

use super::slow_path::run_slow_path_as;
use crate::runtime::Tracing;
use crate::snake::optimizer::{IrInstruction, IrOp};
use crate::snake::vm::code::Arrival;
use crate::snake::vm::machine::{Activation, Event, MappedFrame, Vm};
use crate::snake::vm::state::{Stack, StackFrame, Task};
use crate::snake::vm::values::VmValue;
use following::{approach, complete};
use hurry::hurry;

/// How many instructions a run is stepped for, from its start and from each breakpoint, before it hurries. They take a
/// millisecond or two.
const PATIENCE: u16 = 20_000;

fn start_patience(vm: &Vm, stack: &Stack) {
    stack.patience.set(vm.period_of_stress().unwrap_or(PATIENCE).max(1));
}

/// The innermost frame has failed, and the debugger is about to be told.
#[cold]
pub(super) fn prepare_for_stop(vm: &Vm, stack: &Stack) {
    start_patience(vm, stack);
    vm.begin_shadow(stack, Arrival::UnderWay);
}

/// `step` for a stack whose one frame is new.
///
/// # Safety
/// As for `step`.
#[cold]
pub(super) unsafe fn step_from_start(vm: &Vm, activation: &Activation) -> Event {
    activation.stack.forget_compiled_frames();
    start_patience(vm, activation.stack);
    begin_frame(vm, activation.stack);
    // SAFETY: the caller's promise.
    unsafe { step(vm, activation) }
}

/// The task has just become one of the runs. With an edit it is stepped even if the debugger has gone.
#[cold]
pub(super) fn begin_slice(vm: &Vm, task: &Task) {
    vm.choose_tier_mode();
    // One that has only been preempted goes on as it was.
    if vm.is_stepping() && task.arrival.get() != Arrival::Unknown {
        start_patience(vm, &task.stack);
        vm.begin_shadow(&task.stack, task.arrival.get());
    }
}

/// The innermost frame has just been made.
#[cold]
pub(super) fn begin_frame(vm: &Vm, stack: &Stack) {
    stack.shadows.drop_from(stack.base());
    vm.begin_shadow(stack, Arrival::Start);
}

/// The instruction before the stack's next has just ended: a call that has returned, or a `Catch`.
#[cold]
pub(super) fn resume_frame(vm: &Vm, stack: &Stack) {
    stack.shadows.drop_from(stack.base() + 1);
    if stack.shadows.find(stack.base()).is_none() {
        vm.begin_shadow(stack, Arrival::AfterPrevious);
    } else if let Some(resumed) = vm.mapped_frame(stack, stack.innermost_frame()) {
        complete(resumed, resumed.frame.instruction.index() - 1, false);
    }
}

/// Runs from the stack's next instruction until something needs the outer loop.
///
/// # Safety
/// As for `run`.
#[inline(never)]
pub(super) unsafe fn step(vm: &Vm, activation: &Activation) -> Event {
    let stack = activation.stack;
    loop {
        let is_followed = vm.tracer.is_on() || stack.shadows.has_edits();
        if !is_followed {
            stack.shadows.clear();
            vm.choose_tier_mode();
            if !vm.is_stepping() {
                return Event::EntryPoint;
            }
        }

        match stack.patience.get() {
            // SAFETY: the caller's promise.
            0 if is_followed => match unsafe { hurry(vm, activation) } {
                Some(event) => return event,
                None => continue,
            },
            left => stack.patience.set(left.saturating_sub(1)),
        }

        stack.update_top();
        vm.sample_if_due();
        let frame = stack.innermost_frame();
        let followed = if is_followed { vm.mapped_frame(stack, frame) } else { None };
        if let Some(followed) = followed
            && let Some(line) = approach(vm, activation, followed)
        {
            // The debugger may change anything meanwhile, so this begins again.
            start_patience(vm, stack);
            reach_line(vm, followed, line);
            continue;
        }

        let edited = followed.and_then(edited_instruction);
        // SAFETY: the caller's promise. An edited instruction has other values for its operands, which its shadow keeps.
        let event =
            unsafe { execute(vm, activation, edited.as_ref().unwrap_or(frame.instruction.ir()), followed) };
        if let Some(event) = event {
            return event;
        }
    }
}

fn reach_line(vm: &Vm, frame: MappedFrame, line: u32) {
    let depth = if vm.tracer.tracing() == Tracing::EveryLine { depth_of(frame) } else { 0 };
    vm.services.reach_line(frame.frame.function().file.as_deref().unwrap_or_default(), line, depth);
}

/// How many frames are shown below the innermost.
fn depth_of(MappedFrame { stack, frame, .. }: MappedFrame) -> u32 {
    let known = |frame: StackFrame| stack.shadows.find(frame.base())?.depth;
    let count = || {
        // Of built-ins that have called each other, only the outermost is shown.
        let is_built_in = |frame: StackFrame| frame.function().file.is_none();
        let pairs = stack.frames().zip(stack.frames().skip(1));
        pairs.filter(|&(callee, caller)| !is_built_in(callee) || !is_built_in(caller)).count() as u32
    };
    let depth = known(frame).or_else(|| Some(known(stack.frames().nth(1)?)? + 1)).unwrap_or_else(count);
    if let Some(mut shadow) = stack.shadows.find(frame.base()) {
        shadow.depth = Some(depth);
    }
    depth
}

/// Runs `ir` for the stack's next instruction, and moves on. `None` unless the outer loop is needed.
///
/// # Safety
/// As for `run`. `ir` is that instruction's, but maybe for the values that it reads.
unsafe fn execute(
    vm: &Vm,
    activation: &Activation,
    ir: &IrInstruction<VmValue>,
    followed: Option<MappedFrame>,
) -> Option<Event> {
    let stack = activation.stack;
    let (instruction, base, registers) = (stack.instruction(), stack.base(), stack.innermost_registers());
    let (code, index) = (instruction.function().code(), instruction.index());
    let variable = |place: u32| activation.globals.get().wrapping_add(place as usize);

    // SAFETY: the caller's promise. The linker has made each place one of the instance's variables.
    let event = unsafe {
        match ir.op {
            IrOp::Return => return return_from(vm, stack, registers.read(&ir.operands[0])),
            IrOp::Safepoint => Event::Next,
            IrOp::Move => {
                registers.set_result(ir, registers.read(&ir.operands[0]));
                Event::Next
            }
            IrOp::GetGlobal(place) => {
                registers.set_result(ir, variable(place).read());
                Event::Next
            }
            IrOp::SetGlobal(place) => {
                let value = registers.read(&ir.operands[0]);
                variable(place).write(value);
                vm.memory.heap.barrier(value);
                Event::Next
            }
            _ => {
                let event = run_slow_path_as(vm, activation, instruction, ir, base);
                vm.sample_if_due();
                event
            }
        }
    };

    let jumps = matches!(event, Event::Jump);
    if let (Some(followed), Event::Next | Event::Jump | Event::Wait(_)) = (followed, &event) {
        complete(followed, index, jumps);
    }
    let (next, event) = match (event, ir.target) {
        (Event::Jump, Some(target)) => (target as usize, None),
        (Event::Next, _) => (index + 1, None),
        (event, _) => (index, Some(event)),
    };
    // SAFETY: the frame is still the innermost, and the instruction is its function's.
    unsafe { stack.set_position(&code[next], base) };

    let is_safepoint = ir.op == IrOp::Safepoint || (jumps && next <= index);
    if is_safepoint && vm.control.safepoint(ir.fuel.into()) { Some(Event::Poll) } else { event }
}

/// # Safety
/// As for `run`.
unsafe fn return_from(vm: &Vm, stack: &Stack, result: VmValue) -> Option<Event> {
    if stack.has_one_frame() {
        stack.shadows.drop_from(0);
        stack.cells()[0].set(result);
        return Some(Event::Returned);
    }
    // SAFETY: there is a caller, and only a call writes a return address.
    unsafe { stack.return_to_caller(result) };
    resume_frame(vm, stack);
    None
}
