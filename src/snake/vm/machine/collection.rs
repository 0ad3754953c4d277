//! The VM's side of garbage collection: its roots, and the places where the collector works.

use super::Vm;
use crate::runtime::Callable;
use crate::snake::vm::base::{Owner, VmResult};
use crate::snake::vm::values::{Heap, Roots};

impl Vm {
    /// Frees everything that is unreachable.
    ///
    /// # Safety
    /// Every value that is used afterwards is in a variable, in a task or below the top of a running stack, or can be
    /// reached from there.
    #[cold]
    pub unsafe fn collect(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.memory.heap.collect(self, || ()) };
        self.release_foreign_functions();
    }

    /// Does the collector's work that is due, for code of `owner`. Fails if that must stop for lack of memory.
    ///
    /// # Safety
    /// As for `collect`.
    pub unsafe fn collect_as_due(&self, owner: Owner) -> VmResult<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if self.memory.heap.wants_full_collection() {
                return self.make_room(owner, 0);
            }
            self.collect_increment();
        }
        Ok(())
    }

    /// Does an increment of the collector's work, if one is due.
    ///
    /// # Safety
    /// As for `collect`.
    #[inline]
    pub unsafe fn collect_increment(&self) {
        if self.memory.heap.wants_work() {
            // SAFETY: the caller's promise.
            unsafe { self.memory.heap.increment(self, true) };
            self.release_foreign_functions();
        }
    }

    /// The collector's work that waits for the time between callbacks. Once a frame.
    ///
    /// # Safety
    /// As for `collect`.
    pub unsafe fn collect_between_frames(&self) {
        // SAFETY: the caller's promise.
        unsafe {
            self.reclaim();
            self.memory.heap.catch_up(self);
        }
        self.release_foreign_functions();
    }

    pub(super) fn release_foreign_functions(&self) {
        for handle in self.memory.heap.dead_handles.borrow_mut().drain(..) {
            // The runtime has forgotten every handle if it is being freed.
            let _ = self.services.release_function(Callable(handle));
        }
    }
}

impl Roots for Vm {
    fn mark_resting(&self, heap: &Heap, position: usize) -> Option<usize> {
        let tasks = self.tasks.borrow();
        if position >= self.instances.positions().max(tasks.capacity()) {
            return None;
        }

        let mut work = 1 + self.instances.mark(heap, position);
        if let Some(task) = tasks.get(position)
            && !task.is_running.get()
        {
            work += task.stack.mark(heap);
        }
        Some(work)
    }

    fn mark_running(&self, heap: &Heap) {
        for running in self.running.borrow().iter() {
            running.stack().mark(heap);
        }
        for stack in self.spare_stacks.borrow().iter() {
            stack.mark(heap);
        }
        self.memory.forget_bookmark();
    }
}
