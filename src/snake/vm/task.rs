//! Tasks: a stack each, and nothing on the native one between slices.

use super::Vm;
use super::code::Function;
use super::fault::Outcome;
use super::heap::Heap;
use super::instance::Instance;
use super::run::{Activation, Event, Stop};
use super::stack::Stack;
use super::value::Value;
use crate::runtime::{NewTask, SliceEnd, Token};
use std::cell::Cell;
use std::rc::Rc;

/// What a task costs besides its stack, here and in the runtime's scheduler.
const TASK_BYTES: usize = 256;
/// The unused slots that a task keeps while it waits for longer than a frame.
const WAITING_SLACK: usize = 16;
/// The same for a task that will soon run again, and would only have to grow its stack back.
const READY_SLACK: usize = 1024;

pub struct Task {
    pub instance: Rc<Instance>,
    pub stack: Stack,
    pub is_running: Cell<bool>,
    /// Whether it has frames still. One that has ended may wait a while to be dropped.
    pub is_unfinished: Cell<bool>,
    /// Its instance's, when it was made.
    epoch: u32,
    /// What the heap counts for it besides its stack.
    charge: Cell<usize>,
}

impl Task {
    /// Whether it is between two slices, and may have another.
    pub(super) fn can_resume(&self) -> bool {
        self.is_unfinished.get() && self.instance.is_alive() && self.epoch == self.instance.epoch()
    }

    /// The memory that it takes itself, apart from what its values refer to.
    pub(super) fn bytes(&self) -> usize {
        self.charge.get() + self.stack.capacity() * size_of::<Value>()
    }

    /// Ends it and gives back its memory, unless it is running. The runtime still has to drop it.
    pub fn discard(&self, heap: &Heap) {
        if !self.is_running.get() {
            self.is_unfinished.set(false);
            heap.uncharge(self.charge.take());
            // SAFETY: only running code points into a stack.
            unsafe { self.stack.release(heap) };
        }
    }
}

impl Vm {
    pub fn new_task(
        &self,
        instance: Rc<Instance>,
        function: &Function,
        arguments: &[Value],
    ) -> Outcome<NewTask> {
        instance.assert_can_run(function);
        let (heap, stack) = (&self.memory.heap, Stack::default());
        // SAFETY: the stack is new, and a script keeps the code that its unfinished tasks are in.
        unsafe { self.begin(&stack, function, arguments) }?;
        stack.mark(heap);
        heap.charge(TASK_BYTES);
        let priority = instance.script.priority();
        let task = Task {
            epoch: instance.epoch(),
            instance,
            stack,
            is_running: false.into(),
            is_unfinished: true.into(),
            charge: TASK_BYTES.into(),
        };
        Ok(NewTask {
            token: self.tasks.borrow_mut().insert(Rc::new(task)),
            name: function.name.clone(),
            priority,
        })
    }

    /// Runs one slice.
    ///
    /// # Safety
    /// As for `collect`.
    pub unsafe fn resume(&self, token: Token) -> SliceEnd {
        let task = self.tasks.borrow().get(token).cloned();
        let Some(task) = task.filter(|task| task.can_resume()) else { return SliceEnd::Done };
        let (heap, stack, instance) = (&self.memory.heap, &task.stack, &task.instance);
        task.is_running.set(true);
        task.is_unfinished.set(false);
        // The stack has had no barrier, and the collector may have passed it already.
        scopeguard::defer! {
            task.is_running.set(false);
            if !task.is_unfinished.get() {
                stack.clear();
            }
            if heap.is_marking() {
                stack.mark(heap);
            }
        }
        let first = if heap.wants_work() { Event::Poll } else { Event::Hot };
        let stop = self.with_running(stack, &instance.script.runs, Some(instance.owner), || {
            // SAFETY: the caller's promise. The task was not running, and was made for this instance.
            unsafe { self.run(&Activation::new(stack, instance, true), first) }
        });
        let (step, slack) = match stop {
            // With no slack, a write past the frames is a write past the buffer.
            Stop::Preempted if self.stress.pauses() => (SliceEnd::Wait(0.0), 0),
            // A stack that is still growing must keep its room, or every slice would go on copying it.
            Stop::Preempted => (SliceEnd::Preempted, READY_SLACK + 3 * stack.top.get()),
            Stop::Waiting(seconds) => {
                (SliceEnd::Wait(seconds), if seconds > 0.0 { WAITING_SLACK } else { READY_SLACK })
            }
            Stop::Returned(_) => return SliceEnd::Done,
            Stop::Exited(code) => return SliceEnd::Exit(code),
            Stop::Failed(error) => return SliceEnd::Failed(error),
        };
        task.is_unfinished.set(true);
        stack.settle();
        // SAFETY: the run is over, and all of the stack's functions are the script's.
        unsafe { stack.trim(heap, slack, instance.script.largest_frame()) };
        step
    }

    pub fn drop_task(&self, token: Token) {
        let task = self.tasks.borrow_mut().remove(token);
        if let Some(task) = task {
            task.discard(&self.memory.heap);
        }
    }
}
