//! The collector's cycle of marking and sweeping, and its pace. A cycle is done in short *increments*, each of which
//! pays for some allocation.

use super::buffers::RELEASE_BYTES;
use super::{Heap, INCREMENT_BYTES};
use crate::snake::vm::values::VmValue;

/// A small heap is not collected until this much has been allocated.
pub const MIN_CYCLE_BYTES: usize = 1 << 20;
/// Values looked at in one increment. Even if each is a cache miss, that is well under a millisecond.
const INCREMENT_WORK: usize = 2048;
/// Near the limit, a cycle does at most this many times the usual work for each byte that is allocated.
const FASTEST_PACE: usize = 32;
/// A cycle is falling behind if the heap has grown by this factor since it began. A small heap counts as one of
/// `LEAST_BYTES_TO_OUTGROW`.
const GROWTH_WHEN_BEHIND: usize = 3;
const LEAST_BYTES_TO_OUTGROW: usize = 8 * MIN_CYCLE_BYTES;

/// Spare time begins a cycle once this part of the usual allowance has been allocated.
const EARLY_CYCLE_DIVISOR: usize = 16;

/// Where the collector finds the values that are live by definition.
pub trait Roots {
    /// Marks what is at one position of the tables of instances, paused tasks and snapshots. Gives the work done, or `None` for a
    /// position past the last.
    fn mark_resting(&self, heap: &Heap, position: usize) -> Option<usize>;
    /// Marks the stacks of running code, and clears their unused parts.
    fn mark_running(&self, heap: &Heap);

    /// These two are called around each increment and each full collection, for the profiler.
    fn begin_work(&self) {}
    fn end_work(&self) {}
}

/// How an increment ended.
#[derive(PartialEq)]
pub enum MarkProgress {
    Done,
    /// Only the running stacks are left, and the caller has said that they cannot be scanned now.
    NeedsStacks,
}

#[derive(Default, PartialEq, Clone, Copy)]
enum CyclePhase {
    #[default]
    Idle,
    Marking,
    Sweeping,
}

#[derive(Default)]
pub struct Collector {
    phase: CyclePhase,
    /// The next position for `Roots::mark_resting`.
    next_root: usize,
    /// The heap's size when this cycle began.
    starting_bytes: usize,
    /// Bytes allocated in all when spare time last began a cycle.
    allocated_before: u64,
    /// Bytes allocated since marking last ended.
    allocated: usize,
    /// How many more increments this cycle needs for each that allocation pays for, if it is to end before the limit.
    extra_pace: usize,
    /// Such increments that are still to be done.
    backlog: usize,
}

impl Heap {
    fn phase(&self) -> CyclePhase {
        self.collector.borrow().phase
    }

    /// Does one increment. `stacks_ready` says whether the running stacks may be scanned.
    ///
    /// # Safety
    /// If they may, every value that is used afterwards can be reached from `roots`.
    pub unsafe fn increment(&self, roots: &dyn Roots, stacks_ready: bool) -> MarkProgress {
        let debt = self.debt.get();
        let phase = self.phase();
        // A script that allocates huge blocks outruns increments of the usual length.
        let count = if self.is_falling_behind() { (debt / INCREMENT_BYTES).max(1) } else { 1 };
        let worth = if phase == CyclePhase::Idle { self.credit.get() } else { count * INCREMENT_BYTES };
        let paid = worth.min(debt);
        if phase == CyclePhase::Sweeping {
            self.collector.borrow_mut().allocated += paid;
        }

        // SAFETY: the caller's promise.
        let progress = unsafe { self.advance(roots, count * INCREMENT_WORK, stacks_ready) };
        if progress == MarkProgress::Done {
            let collector = &mut *self.collector.borrow_mut();
            collector.backlog += count * collector.extra_pace;
            self.pay(paid);
        }
        progress
    }

    fn is_falling_behind(&self) -> bool {
        let collector = self.collector.borrow();
        collector.phase != CyclePhase::Idle
            && self.bytes.get() / GROWTH_WHEN_BEHIND > collector.starting_bytes.max(LEAST_BYTES_TO_OUTGROW)
    }

    /// Does the further increments that a cycle near the limit needs. They are left for the time between callbacks,
    /// so that no script's clock pays for a heap that others have filled.
    ///
    /// # Safety
    /// Every value that is used afterwards can be reached from `roots`.
    pub unsafe fn catch_up(&self, roots: &dyn Roots) {
        let backlog = std::mem::take(&mut self.collector.borrow_mut().backlog);
        for _ in 0..backlog {
            if self.phase() == CyclePhase::Idle {
                break;
            }
            // SAFETY: the caller's promise.
            unsafe { self.advance(roots, INCREMENT_WORK, true) };
        }
    }

    /// Whether a cycle has begun and not ended.
    pub fn is_collecting(&self) -> bool {
        self.phase() != CyclePhase::Idle
    }

    /// Whether enough has been allocated for an early cycle to be worth spare time. The cycles that scripts have paid
    /// for do not count: they keep what dies while they run, and what a frame's stale registers refer to.
    pub fn is_worth_collecting(&self) -> bool {
        let new_bytes = self.allocated().saturating_sub(self.collector.borrow().allocated_before);
        let allowance = self.marker.borrow().marked_bytes.max(MIN_CYCLE_BYTES);
        new_bytes >= (allowance / EARLY_CYCLE_DIVISOR) as u64
    }

    /// Does an increment that no allocation has paid for, which begins a cycle if there is none.
    ///
    /// # Safety
    /// Every value that is used afterwards can be reached from `roots`.
    pub unsafe fn work_ahead(&self, roots: &dyn Roots) {
        if self.phase() == CyclePhase::Idle {
            self.collector.borrow_mut().allocated_before = self.allocated();
        }
        if self.phase() != CyclePhase::Sweeping {
            self.pay(self.debt.get());
        }
        // SAFETY: the caller's promise.
        unsafe { self.advance(roots, INCREMENT_WORK, true) };
    }

    /// Goes on with the cycle for about `work` values, or begins one.
    ///
    /// # Safety
    /// As for `increment`.
    pub unsafe fn advance(&self, roots: &dyn Roots, work: usize, stacks_ready: bool) -> MarkProgress {
        roots.begin_work();
        scopeguard::defer! { roots.end_work() }
        match self.phase() {
            CyclePhase::Idle => self.begin_marking(),
            // SAFETY: the caller's promise.
            CyclePhase::Marking => return unsafe { self.mark_some(roots, work, stacks_ready) },
            CyclePhase::Sweeping => {
                self.sweep_some(work);
                if self.phase() == CyclePhase::Idle {
                    self.check_room();
                }
            }
        }
        MarkProgress::Done
    }

    /// Asks for a full collection if the cycle that has just ended left little room. That is half of what a full
    /// one must leave, since a cycle keeps some garbage, and a false alarm would be a stall for nothing.
    fn check_room(&self) {
        let survived = self.bytes.get().saturating_sub(self.collector.borrow().allocated);
        if survived.saturating_add(self.least_room() / 2) > self.limit.get() {
            self.threshold.set(0);
        }
    }

    /// Frees everything that is unreachable now. `first` runs before any root is marked, and may `weigh` some.
    ///
    /// # Safety
    /// Every value that is used afterwards can be reached from `roots`.
    pub unsafe fn collect(&self, roots: &dyn Roots, first: impl FnOnce()) {
        roots.begin_work();
        // A cycle in progress may have marked objects that have died since, so it is abandoned.
        self.begin_marking();
        first();
        // SAFETY: the caller's promise.
        unsafe { self.mark_some(roots, usize::MAX, true) };
        while self.phase() == CyclePhase::Sweeping {
            self.sweep_some(usize::MAX);
        }
        self.pay(self.debt.get());
        self.reset_threshold();
        roots.end_work();
    }

    fn pay(&self, bytes: usize) {
        self.debt.set(self.debt.get() - bytes);
        self.paid.set(self.paid.get() + bytes as u64);
    }

    fn begin_marking(&self) {
        let mut marker = self.marker.borrow_mut();
        let mut collector = self.collector.borrow_mut();
        // At the usual pace, a cycle lasts for up to about as many bytes of allocation as it has to mark.
        let room = self.limit.get().saturating_sub(self.bytes.get()).max(1);
        collector.extra_pace = (marker.marked_bytes / room).min(FASTEST_PACE - 1);
        collector.backlog = 0;
        collector.phase = CyclePhase::Marking;
        collector.next_root = 0;
        collector.starting_bytes = self.bytes.get();

        marker.restart();
        self.set_marking(marker.mark_byte());
        self.credit.set(INCREMENT_BYTES);
        self.keep_reserve();
    }

    /// # Safety
    /// As for `increment`.
    unsafe fn mark_some(&self, roots: &dyn Roots, mut work: usize, stacks_ready: bool) -> MarkProgress {
        loop {
            work = self.marker.borrow_mut().scan_gray(work);
            if work == 0 {
                return MarkProgress::Done;
            }
            let position = self.collector.borrow().next_root;
            let Some(cost) = roots.mark_resting(self, position) else { break };
            self.collector.borrow_mut().next_root += 1;
            self.marker.borrow_mut().marked_bytes += cost * size_of::<VmValue>();
            work = work.saturating_sub(cost);
        }
        if !stacks_ready {
            return MarkProgress::NeedsStacks;
        }

        roots.mark_running(self);
        // A fresh allowance, larger than what one increment's worth of allocation can add, so that marking ends.
        let work_left = self.marker.borrow_mut().scan_gray(work.max(INCREMENT_WORK));
        if work_left > 0 {
            // SAFETY: all that the roots reach is marked, and the caller vouches that nothing else is used.
            unsafe { self.begin_sweeping() };
        }
        MarkProgress::Done
    }

    /// # Safety
    /// No unmarked object is used again.
    unsafe fn begin_sweeping(&self) {
        self.set_marking(0);
        self.empty_free_lists();
        self.blocks.forget_all();
        let mut collector = self.collector.borrow_mut();
        collector.phase = CyclePhase::Sweeping;
        collector.allocated = 0;

        let marker = self.marker.borrow();
        let spare = marker.marked_bytes.max(MIN_CYCLE_BYTES) * 2;
        // SAFETY: the caller's promise, and the free lists are empty.
        unsafe {
            self.sweep_engine_objects(marker.mark_byte());
            self.pages.borrow_mut().begin_sweep(marker.mark_byte(), spare);
        }
    }

    /// Sweeps for about `work` objects, and ends the cycle if nothing is left.
    fn sweep_some(&self, work: usize) {
        let had_dead_buffers = self.release_dead_buffers(work.saturating_mul(RELEASE_BYTES / INCREMENT_WORK));
        if had_dead_buffers {
            return;
        }
        let are_pages_swept = self.pages.borrow_mut().sweep(self, work);
        if !are_pages_swept || !self.dead_buffers.borrow().is_empty() {
            return;
        }

        // The next cycle starts when the heap has about doubled, or sooner if it must end before the limit.
        let live_bytes = self.marker.borrow().marked_bytes;
        let room = self.limit.get().saturating_sub(live_bytes);
        let allowance = live_bytes.max(MIN_CYCLE_BYTES).min(room / 2);
        let mut collector = self.collector.borrow_mut();
        collector.phase = CyclePhase::Idle;
        self.credit.set(allowance.saturating_sub(collector.allocated).max(INCREMENT_BYTES));
    }
}
