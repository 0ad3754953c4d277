//! Tasks: a stack each, and nothing on the native one between slices.

use super::Vm;
use super::code::Function;
use super::fault::Outcome;
use super::instance::Instance;
use super::run::{Activation, Event, Stop};
use super::stack::Stack;
use super::value::Value;
use crate::runtime::{Defer, NewTask, Step, Token};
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
}

impl Vm {
    pub fn new_task(
        &self,
        instance: Rc<Instance>,
        function: &Function,
        arguments: &[Value],
    ) -> Outcome<NewTask> {
        let (heap, stack) = (&self.memory.heap, Stack::default());
        self.begin(&stack, function, arguments)?;
        stack.mark(heap);
        heap.charge(TASK_BYTES);
        let priority = instance.script.priority();
        let task = Task { instance, stack, is_running: false.into(), is_unfinished: true.into() };
        Ok(NewTask {
            token: self.tasks.borrow_mut().insert(Rc::new(task)),
            name: function.name.clone(),
            priority,
        })
    }

    /// Runs one slice.
    pub fn resume(&self, token: Token) -> Step {
        let task = self.tasks.borrow().get(token).cloned();
        let Some(task) = task.filter(|task| task.instance.is_alive() && task.is_unfinished.get()) else {
            return Step::Done;
        };
        let (heap, stack) = (&self.memory.heap, &task.stack);
        task.is_running.set(true);
        task.is_unfinished.set(false);
        // The stack has had no barrier, and the collector may have passed it already.
        let _rest = Defer(|| {
            task.is_running.set(false);
            if !task.is_unfinished.get() {
                stack.top.set(0);
            }
            if heap.is_marking() {
                stack.mark(heap);
            }
        });
        let first = if heap.wants_work() { Event::Poll } else { Event::Hot };
        let (step, slack) = match self
            .with_running(stack, || self.run(&Activation::new(stack, &task.instance, true), first))
        {
            // A stack that is still growing must keep its room, or every slice would go on copying it.
            Stop::Preempted => (Step::Preempted, READY_SLACK + 3 * stack.top.get()),
            Stop::Waiting(seconds) => {
                (Step::Wait(seconds), if seconds > 0.0 { WAITING_SLACK } else { READY_SLACK })
            }
            Stop::Returned(_) => return Step::Done,
            Stop::Exited(code) => return Step::Exit(code),
            Stop::Failed(error) => return Step::Failed(error),
        };
        task.is_unfinished.set(true);
        stack.settle();
        stack.trim(heap, slack, task.instance.script.largest_frame());
        step
    }

    pub fn drop_task(&self, token: Token) {
        let task = self.tasks.borrow_mut().remove(token);
        if let Some(task) = task.and_then(Rc::into_inner) {
            self.memory.heap.uncharge(TASK_BYTES);
            task.stack.free(&self.memory.heap);
        }
    }

    /// Ends the tasks of an instance that has run out of memory, so that they hold on to nothing.
    pub fn abandon_tasks(&self, instance: &Rc<Instance>) {
        for task in self.tasks.borrow().iter().filter(|task| Rc::ptr_eq(&task.instance, instance)) {
            if task.is_unfinished.replace(false) {
                task.stack.top.set(0);
            }
        }
    }
}
