//! Which instances and tasks there are, and all that changes in each, for a snapshot.

use super::instance::{DefaultOrigin, Instance, VmInstances};
use super::stack::StackMark;
use super::task::Task;
use crate::snake::vm::base::VmResult;
use crate::snake::vm::values::{Heap, SavedValues, VmValue};
use slab::Slab;
use std::ops::Range;
use std::rc::Rc;

/// An instance that has ended stays here, and comes back as the same one.
#[derive(Default)]
pub struct SavedInstances {
    /// In the order of `VmInstances::try_for_each`.
    instances: Vec<SavedInstance>,
    origins: Vec<(u32, DefaultOrigin)>,
}

struct SavedInstance {
    instance: Rc<Instance>,
    /// Among the saved values.
    variables: Range<usize>,
    origins: Range<usize>,
    epoch: u32,
    was_emptied: bool,
}

impl SavedInstances {
    pub fn take(&mut self, live: &VmInstances, values: &mut SavedValues) -> VmResult<()> {
        self.instances.clear();
        self.origins.clear();
        live.try_for_each(|instance| {
            let first_origin = self.origins.len();
            self.origins.extend(instance.origins.borrow().iter());
            self.instances.push(SavedInstance {
                variables: values.add_roots(&instance.variables())?,
                origins: first_origin..self.origins.len(),
                epoch: instance.epoch(),
                was_emptied: instance.was_emptied.get(),
                instance: instance.clone(),
            });
            Ok(())
        })
    }

    /// `values` are the saved ones, which have passed the barrier. No script may be running.
    pub fn restore(&self, live: &VmInstances, values: &[VmValue]) {
        for saved in &self.instances {
            let instance = &saved.instance;
            if !instance.is_alive() {
                live.insert(instance.clone());
            }
            instance.replace_variables(&values[saved.variables.clone()]);
            instance.set_epoch(saved.epoch);
            instance.was_emptied.set(saved.was_emptied);
            let origins = &mut *instance.origins.borrow_mut();
            origins.clear();
            origins.extend(&self.origins[saved.origins.clone()]);
        }

        if live.count() > self.instances.len() {
            let mut saved = self.instances.iter().peekable();
            live.retain(|instance| saved.next_if(|next| Rc::ptr_eq(&next.instance, instance)).is_some());
        }
    }
}

#[derive(Default)]
pub struct SavedTasks {
    table: Slab<Rc<Task>>,
    /// One for each of those, in their order. `None` for a task that has ended.
    stacks: Vec<Option<(StackMark, Range<usize>)>>,
}

impl SavedTasks {
    pub fn take(&mut self, live: &Slab<Rc<Task>>, values: &mut SavedValues) -> VmResult<()> {
        self.table.clone_from(live);
        self.stacks.clear();
        for (_, task) in live {
            let stack = &task.stack;
            self.stacks.push(match task.can_resume() {
                true => Some((stack.bookmark(), values.add_roots(stack.used())?)),
                false => None,
            });
        }
        Ok(())
    }

    /// The address of the instruction that each task runs next.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.stacks.iter().flatten().map(|(mark, _)| mark.position().addr())
    }

    /// A task for whose stack the system has no memory ends.
    ///
    /// # Safety
    /// `values` are the saved ones, and have passed the barrier. The code that the tasks were in is still kept, and
    /// no script is running.
    pub unsafe fn restore(&self, live: &mut Slab<Rc<Task>>, heap: &Heap, values: &[VmValue]) -> VmResult<()> {
        let is_saved = |token, task| self.table.get(token).is_some_and(|saved| Rc::ptr_eq(saved, task));
        let mut kept = 0;
        for (token, task) in &*live {
            if is_saved(token, task) {
                kept += 1;
            } else {
                task.discard(heap);
            }
        }
        if kept != live.len() || kept != self.table.len() {
            live.clone_from(&self.table);
        }

        let mut outcome = Ok(());
        for ((_, task), stack) in self.table.iter().zip(&self.stacks) {
            let Some((mark, cells)) = stack else {
                task.discard(heap);
                continue;
            };
            // SAFETY: the caller's promise.
            if let Err(fault) = unsafe { task.rewind(heap, mark, &values[cells.clone()]) } {
                task.discard(heap);
                outcome = Err(fault);
            }
        }
        outcome
    }
}
