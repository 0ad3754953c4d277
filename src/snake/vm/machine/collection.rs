//! The VM's side of garbage collection: its roots, and the places where the collector works.

use super::{HeldFunction, Vm};
use crate::runtime::Callable;
use crate::snake::vm::base::{Owner, VmResult};
use crate::snake::vm::values::{Heap, Roots, VmValue};
use std::cell::Cell;
use std::time::Instant;

/// Scripts that allocate nothing may still drop the engine's objects. So while they hold any, a cycle begins at least
/// once in this many frames, and goes on by an increment in each.
const MOST_IDLE_FRAMES: u32 = 600;

/// Keeps values alive that are on no stack, until it is dropped.
pub struct KeptValues<'a> {
    vm: &'a Vm,
    /// How many were kept before it.
    outer_count: usize,
}

impl KeptValues<'_> {
    pub fn keep(&self, value: VmValue) -> VmValue {
        self.vm.kept_values.borrow_mut().push(value.into());
        value
    }
}

impl Drop for KeptValues<'_> {
    fn drop(&mut self) {
        self.vm.kept_values.borrow_mut().truncate(self.outer_count);
    }
}

impl Vm {
    /// For Rust code that needs values of its own after a call into a script or the engine.
    pub fn keep_values(&self) -> KeptValues<'_> {
        KeptValues { vm: self, outer_count: self.kept_values.borrow().len() }
    }

    /// Frees everything that is unreachable.
    ///
    /// # Safety
    /// Every value that is used afterwards is in a variable, in a task or below the top of a running stack, or can be
    /// reached from there.
    #[cold]
    pub unsafe fn collect(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.memory.heap.collect(self, || ()) };
        self.release_dead_references();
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
        if self.memory.heap.wants_recycling() {
            // SAFETY: the caller's promise.
            unsafe { self.recycle_blocks() };
        }
        if self.memory.heap.wants_work() {
            // SAFETY: the caller's promise.
            unsafe { self.memory.heap.increment(self, true) };
            self.release_dead_references();
        }
    }

    /// Frees the young blocks that nothing has, for the next ones to use.
    ///
    /// # Safety
    /// As for `collect`.
    #[inline(never)]
    pub(super) unsafe fn recycle_blocks(&self) {
        let heap = &self.memory.heap;
        let running = self.running.borrow();
        let kept = self.kept_values.borrow();
        let roots = || running.iter().map(|run| run.stack().used()).chain([&kept[..]]);

        for cells in roots() {
            heap.hold_blocks(cells);
        }
        // SAFETY: the caller's promise. A paused task holds its own blocks, and one in a variable has been stored.
        unsafe {
            heap.recycle(roots().map(<[_]>::len).sum());
            for cells in roots() {
                heap.release_blocks(cells);
            }
        }
    }

    /// Collects for as long as that is worth it, or until the deadline. No script may be running.
    ///
    /// # Safety
    /// As for `collect`.
    pub unsafe fn collect_until(&self, deadline: Instant) {
        let heap = &self.memory.heap;
        while (heap.is_collecting() || heap.is_worth_collecting()) && Instant::now() < deadline {
            // SAFETY: the caller's promise.
            unsafe { heap.work_ahead(self) };
        }
        self.release_dead_references();
    }

    /// Like `collect`, but what a paused task will not read again keeps none of the engine's objects.
    ///
    /// # Safety
    /// As for `collect`.
    pub unsafe fn collect_thoroughly(&self) {
        if self.memory.heap.holds_engine_objects() {
            for (_, task) in self.tasks.borrow().iter().filter(|(_, task)| task.can_resume()) {
                task.stack.clear_dead_registers();
                task.stack.forget_shadowed_objects();
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.collect() };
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
            if self.memory.heap.holds_engine_objects() {
                self.look_for_dropped_objects();
            }
        }
        self.release_dead_references();
    }

    /// # Safety
    /// As for `collect`.
    unsafe fn look_for_dropped_objects(&self) {
        let heap = &self.memory.heap;
        self.idle_frames.set(if heap.is_collecting() { 0 } else { self.idle_frames.get() + 1 });
        if heap.is_collecting() || self.idle_frames.get() >= MOST_IDLE_FRAMES {
            // SAFETY: the caller's promise.
            unsafe { heap.work_ahead(self) };
        }
    }

    /// Gives the runtime back the functions and the objects that have been collected.
    pub(super) fn release_dead_references(&self) {
        for id in self.memory.heap.take_dead_engine_objects() {
            self.services.release_object(id);
        }
        for handle in self.memory.heap.dead_handles.borrow_mut().drain(..) {
            // The runtime has forgotten every handle if it is being freed.
            let _ = self.services.release_function(Callable(handle));
        }
    }
}

impl Roots for Vm {
    fn begin_work(&self) {
        if self.is_profiling() {
            self.services.begin_collection();
        }
    }

    fn end_work(&self) {
        if self.is_profiling() {
            self.services.end_collection();
        }
    }

    fn mark_resting(&self, heap: &Heap, position: usize) -> Option<usize> {
        let tasks = self.tasks.borrow();
        let in_snapshots = self.snapshots.mark(heap, position);
        if in_snapshots == 0 && position >= self.instances.positions().max(tasks.capacity()) {
            return None;
        }

        let mut work = 1 + in_snapshots + self.instances.mark(heap, position);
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
        heap.mark_all(self.kept_values.borrow().iter().map(Cell::get));
        heap.mark_all(self.functions.borrow().values().filter_map(HeldFunction::function));
        self.tracer.mark(heap);
        self.memory.forget_bookmark();
    }
}
