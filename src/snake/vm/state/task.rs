//! Tasks: a stack each, and nothing on the native one between slices.

use super::stack::StackMark;
use super::{Instance, Stack};
use crate::snake::vm::base::VmResult;
use crate::snake::vm::code::Arrival;
use crate::snake::vm::values::{Heap, VmValue};
use std::cell::Cell;
use std::rc::Rc;

/// What a task costs besides its stack, here and in the runtime's scheduler.
const TASK_BYTES: usize = 256;

pub struct Task {
    pub instance: Rc<Instance>,
    pub stack: Stack,
    pub is_running: Cell<bool>,
    /// Whether it has frames still. One that has ended may wait a while to be dropped.
    pub is_unfinished: Cell<bool>,
    /// How its innermost frame has come to where it is paused, for a debugger.
    pub arrival: Cell<Arrival>,
    /// Its instance's, when it was made.
    epoch: u32,
    /// What the heap counts for it besides its stack.
    charge: Cell<usize>,
    /// Whether it holds blocks on its stack, as it must while it is paused.
    holds_blocks: Cell<bool>,
}

impl Task {
    /// A task that will run the frame which the stack has.
    pub fn new(heap: &Heap, instance: Rc<Instance>, stack: Stack) -> Task {
        // The collector may have passed the task's place in its table already.
        stack.mark(heap);
        heap.charge(TASK_BYTES);
        Task {
            epoch: instance.epoch(),
            holds_blocks: heap.hold_blocks(stack.used()).into(),
            instance,
            stack,
            is_running: false.into(),
            is_unfinished: true.into(),
            arrival: Cell::default(),
            charge: TASK_BYTES.into(),
        }
    }

    /// Whether it is between two slices, and may have another.
    pub fn can_resume(&self) -> bool {
        self.is_unfinished.get() && self.instance.is_alive() && self.epoch == self.instance.epoch()
    }

    /// For the end of a slice.
    pub fn hold_blocks(&self, heap: &Heap) {
        self.holds_blocks.set(heap.hold_blocks(self.stack.used()));
    }

    /// For the start of one. Gives whether it held any.
    #[inline]
    pub fn release_blocks(&self, heap: &Heap) -> bool {
        let held_any = self.holds_blocks.take();
        if held_any {
            // SAFETY: only `with_stack_open` puts a value on the stack of a paused task.
            unsafe { heap.release_blocks(self.stack.used()) };
        }
        held_any
    }

    /// Lets `edit` put values on its stack while it is paused. They must pass the barrier.
    pub fn with_stack_open<R>(&self, heap: &Heap, edit: impl FnOnce() -> R) -> R {
        self.release_blocks(heap);
        let result = edit();
        self.hold_blocks(heap);
        result
    }

    /// Puts it back where it was paused, even if it has ended since.
    ///
    /// # Safety
    /// As for `Stack::rewind`. The cells have passed the barrier, so none of their blocks needs holding.
    #[inline]
    pub(super) unsafe fn rewind(&self, heap: &Heap, mark: &StackMark, cells: &[VmValue]) -> VmResult<()> {
        self.release_blocks(heap);
        if self.charge.replace(TASK_BYTES) == 0 {
            heap.charge(TASK_BYTES);
        }
        self.is_unfinished.set(true);
        self.arrival.set(Arrival::Paused);
        // SAFETY: the caller's promise.
        unsafe { self.stack.rewind(heap, mark, cells) }
    }

    /// The memory that it takes itself, apart from what its values refer to.
    pub fn bytes(&self) -> usize {
        self.charge.get() + self.stack.capacity() * size_of::<VmValue>()
    }

    /// Ends it and gives back its memory, unless it is running. The runtime still has to drop it.
    pub fn discard(&self, heap: &Heap) {
        if !self.is_running.get() {
            self.is_unfinished.set(false);
            self.release_blocks(heap);
            heap.uncharge(self.charge.take());
            // SAFETY: only running code points into a stack.
            unsafe { self.stack.release(heap) };
        }
    }
}
