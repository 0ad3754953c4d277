//! Running one slice of a task.

use super::run::{RunEnd, run};
use super::stepping::begin_slice;
use crate::runtime::{LanguageToken, SliceEnd};
use crate::snake::vm::code::Arrival;
use crate::snake::vm::machine::{Activation, Event, RunOwner, Vm};
use crate::snake::vm::state::Task;

/// The unused cells that a task's stack keeps while it waits for longer than a frame.
const WAITING_SLACK: usize = 16;
/// The same for a task that will soon run again, and would only have to grow its stack back.
const READY_SLACK: usize = 1024;
/// A preempted task also keeps this many times what it uses. Its stack may still be growing, and every slice would
/// otherwise go on copying it.
const GROWTH_SLACK_FACTOR: usize = 3;

/// # Safety
/// As for `Vm::collect`.
pub unsafe fn resume_task(vm: &Vm, token: LanguageToken) -> SliceEnd {
    let Some(task) = vm.task(token).filter(|task| task.can_resume()) else { return SliceEnd::Done };
    let heap = &vm.memory.heap;
    let Task { stack, instance, .. } = &*task;
    task.is_running.set(true);
    task.is_unfinished.set(false);
    scopeguard::defer! {
        task.is_running.set(false);
        if !task.is_unfinished.get() {
            stack.clear();
        }
        // The stack has had no barrier, and the collector may have passed it already.
        if heap.is_marking() {
            stack.mark(heap);
        }
    }

    let first = if heap.wants_work() { Event::Poll } else { Event::EntryPoint };
    let held_blocks = task.release_blocks(heap);
    let blocks_before = heap.block_count();
    let end = vm.with_running(stack, RunOwner::One(instance.owner), || {
        let _running = instance.script.runs.enter();
        if vm.is_stepping() || !stack.shadows.is_empty() {
            begin_slice(vm, &task);
        }
        let activation =
            Activation::new(stack, instance.owner, instance.address(), instance.script.stack_size());
        // SAFETY: the caller's promise. The task was not running, and was made for this instance.
        let end = unsafe { run(vm, &Activation { is_task: true, ..activation }, first) };
        vm.sample_if_due();
        end
    });
    task.arrival.set(if let RunEnd::Waiting(_) = end { Arrival::AfterPrevious } else { Arrival::Unknown });
    let (slice_end, slack) = match end {
        // With no slack, a write past the frames is a write past the buffer.
        RunEnd::Preempted if vm.pauses_under_stress() => (SliceEnd::Wait(0.0), 0),
        RunEnd::Preempted => (SliceEnd::Preempted, READY_SLACK + GROWTH_SLACK_FACTOR * stack.top.get()),
        RunEnd::Waiting(seconds) if seconds > 0.0 => (SliceEnd::Wait(seconds), WAITING_SLACK),
        RunEnd::Waiting(seconds) => (SliceEnd::Wait(seconds), READY_SLACK),
        RunEnd::Returned(_) => return SliceEnd::Done,
        RunEnd::Exited(code) => return SliceEnd::Exit(code),
        RunEnd::Failed(error) => return SliceEnd::Failed(error),
    };

    task.is_unfinished.set(true);
    stack.update_top();
    // Any other block on its stack has come from a variable or an object, and is never used again.
    if held_blocks || heap.block_count() != blocks_before {
        task.hold_blocks(heap);
    }
    // SAFETY: the run is over.
    unsafe { stack.trim(heap, slack, vm.largest_frame_for(&instance.script)) };
    slice_end
}
