//! Incremental mark and sweep.
//!
//! While a cycle is marking, every value stored into an object or a top-level variable is marked too
//! (`Heap::barrier`), so nothing that has been scanned can come to hide an unmarked object. Stacks
//! have no barrier: marking ends only in a step that scans the running stacks and then runs out of
//! work. New objects start unmarked, so filling them in needs no barrier either.

use super::{GRAIN, Header, Heap, Kind, PINNED, RELEASE_BYTES, STEP_BYTES};
use crate::snake::vm::array::Slots;
use crate::snake::vm::value::{Value, tag};
use std::ptr::{self, NonNull};

/// A small heap is not collected until this much has been allocated.
pub const MIN_CYCLE_BYTES: usize = 1 << 20;
/// Values looked at in one step. Even if each is a cache miss, that is well under a millisecond.
const STEP_WORK: usize = 2048;
/// Objects with more values than this are scanned a piece at a time.
const PIECE: usize = 512;
/// Near the limit, a cycle does at most this many times the usual work for each byte that is allocated.
const FASTEST_PACE: usize = 32;

/// Where the collector finds the values that are live by definition.
pub trait Roots {
    /// Marks the next few instances and resting tasks, from `cursor` on. Gives the work done, or
    /// `None` when all have been marked.
    fn mark_resting(&self, heap: &Heap, cursor: &mut usize) -> Option<usize>;
    /// Marks the stacks of running code, and clears their unused parts.
    fn mark_running(&self, heap: &Heap);
}

/// How a step ended.
#[derive(PartialEq)]
pub enum Progress {
    Done,
    /// Only the running stacks are left, and the caller has said that they cannot be scanned now.
    NeedsStacks,
}

#[derive(Default, PartialEq, Clone, Copy)]
enum Phase {
    #[default]
    Resting,
    Marking,
    Sweeping,
}

#[derive(Default)]
pub struct Collector {
    phase: Phase,
    /// Which of the three marks the latest cycle uses. With three, a full collection can abandon a cycle: its
    /// own mark is neither that cycle's nor the one before's.
    color: u8,
    /// Marked objects whose values are still to be scanned.
    gray: Vec<NonNull<Slots>>,
    /// Large objects, each with the number of values at its start that are still to be scanned.
    pieces: Vec<(NonNull<Slots>, usize)>,
    root_cursor: usize,
    marked_bytes: usize,
    /// The heap's size when this cycle began.
    starting_bytes: usize,
    /// Bytes allocated since marking last ended.
    allocated: usize,
    /// How many more steps this cycle needs for each that allocation pays for, if it is to end before the limit.
    haste: usize,
    /// Such steps that are still to be taken.
    arrears: usize,
}

impl Collector {
    fn mark_byte(&self) -> u8 {
        1 << self.color
    }

    #[inline(always)]
    fn mark(&mut self, value: Value, mark: u8) {
        let Some(object) = value.object::<Header>(tag::HEAP) else { return };
        // SAFETY: only live values are marked.
        let header = unsafe { object.as_ref() };
        if header.mark.get() & mark != 0 {
            return;
        }
        header.mark.set(mark);
        self.marked_bytes += header.grains as usize * GRAIN;
        if matches!(header.kind, Kind::Array | Kind::Map) {
            self.gray.push(object.cast());
        } else if header.grains == 0 {
            self.marked_bytes += value.as_str().map_or(0, |text| text.len());
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: &Slots, range: std::ops::Range<usize>, mark: u8) {
        // SAFETY: no object changes during a step.
        let (values, table) = unsafe { (object.values(), object.table()) };
        for value in &values[range.clone()] {
            self.mark(value.get(), mark);
        }
        if let Some(table) = table {
            for index in range {
                self.mark(table.key(index), mark);
            }
        }
    }

    /// Scans gray objects until none is left (true) or `work` is spent.
    fn drain(&mut self, work: &mut usize) -> bool {
        let mark = self.mark_byte();
        while *work > 0 {
            let cost = if let Some(pointer) = self.gray.pop() {
                // SAFETY: a marked object is not freed during its cycle.
                let object = unsafe { pointer.as_ref() };
                self.marked_bytes += object.owned_bytes();
                if object.len() > PIECE {
                    self.pieces.push((pointer, object.len()));
                    continue;
                }
                self.scan(object, 0..object.len(), mark);
                object.len()
            } else if let Some((pointer, end)) = self.pieces.pop() {
                // SAFETY: as above.
                let object = unsafe { pointer.as_ref() };
                // From the end down, so that values which a removal moves toward the start are not missed.
                let end = end.min(object.len());
                let start = end.saturating_sub(PIECE);
                if start > 0 {
                    self.pieces.push((pointer, start));
                }
                let found = self.marked_bytes;
                self.scan(object, start..end, mark);
                if found == self.marked_bytes { PIECE / 4 } else { PIECE }
            } else {
                return true;
            };
            *work = work.saturating_sub(cost.max(1));
        }
        false
    }
}

fn set_leaf_mark(value: Value, mark: u8) {
    // SAFETY: the object is alive (see `Value`).
    value
        .object::<Header>(tag::STRING | tag::VECTOR)
        .inspect(|object| unsafe { object.as_ref() }.mark.set(mark));
}

impl Heap {
    /// Must be called with every value that is stored into an existing object or a top-level variable.
    #[inline(always)]
    pub fn barrier(&self, value: Value) {
        if value.is(tag::HEAP) && self.is_marking() {
            self.mark(value);
        }
    }

    #[inline(always)]
    pub fn is_marking(&self) -> bool {
        self.marking.get() != 0
    }

    #[cold]
    fn mark(&self, value: Value) {
        self.collector.borrow_mut().mark(value, self.marking.get());
    }

    /// The barrier for many values.
    pub fn mark_all(&self, values: impl IntoIterator<Item = Value>) {
        if self.is_marking() {
            let mut collector = self.collector.borrow_mut();
            values.into_iter().for_each(|value| collector.mark(value, self.marking.get()));
        }
    }

    /// The barrier for an insertion, which moves the values of `object` one place toward its end.
    pub(in crate::snake::vm) fn shifted(&self, object: NonNull<Slots>) {
        if self.is_marking() {
            let pieces = &mut self.collector.borrow_mut().pieces;
            pieces.iter_mut().filter(|(other, _)| *other == object).for_each(|(_, end)| *end += 1);
        }
    }

    /// Keeps a string or a wide vector alive with nothing referring to it.
    pub(in crate::snake::vm) fn pin(&self, value: Value) {
        set_leaf_mark(value, PINNED);
    }

    /// Makes a pinned object an ordinary one, which survives at least the cycle in progress.
    ///
    /// # Safety
    /// From now on it is used only as any other value is: code does not hold its address.
    pub(in crate::snake::vm) unsafe fn unpin(&self, value: Value) {
        set_leaf_mark(value, self.collector.borrow().mark_byte());
    }

    /// Does one short step of collection. `stacks_ready` says whether the running stacks may be scanned.
    ///
    /// # Safety
    /// If they may, every value that is used afterwards can be reached from `roots`.
    pub unsafe fn step(&self, roots: &dyn Roots, stacks_ready: bool) -> Progress {
        let debt = self.debt.get();
        let (phase, behind) = {
            let collector = self.collector.borrow();
            (collector.phase, self.bytes.get() / 3 > collector.starting_bytes.max(8 * MIN_CYCLE_BYTES))
        };
        // A script that allocates huge blocks outruns steps of the usual length.
        let steps = if behind && phase != Phase::Resting { (debt / STEP_BYTES).max(1) } else { 1 };
        let paid = if phase == Phase::Resting { self.credit.get() } else { steps * STEP_BYTES }.min(debt);
        if phase == Phase::Sweeping {
            self.collector.borrow_mut().allocated += paid;
        }
        // SAFETY: the caller's promise.
        if unsafe { self.advance(roots, steps * STEP_WORK, stacks_ready) } == Progress::NeedsStacks {
            return Progress::NeedsStacks;
        }
        let collector = &mut *self.collector.borrow_mut();
        collector.arrears += steps * collector.haste;
        self.pay(paid);
        Progress::Done
    }

    /// Takes the further steps that a cycle near the limit needs. They are left for the time between callbacks,
    /// so that no script's clock pays for a heap that others have filled.
    ///
    /// # Safety
    /// Every value that is used afterwards can be reached from `roots`.
    pub unsafe fn catch_up(&self, roots: &dyn Roots) {
        let steps = std::mem::take(&mut self.collector.borrow_mut().arrears);
        for _ in 0..steps {
            if self.collector.borrow().phase == Phase::Resting {
                break;
            }
            // SAFETY: the caller's promise.
            unsafe { self.advance(roots, STEP_WORK, true) };
        }
    }

    /// Goes on with the cycle for about `work` values, or begins one.
    ///
    /// # Safety
    /// As for `step`.
    pub unsafe fn advance(&self, roots: &dyn Roots, work: usize, stacks_ready: bool) -> Progress {
        let phase = self.collector.borrow().phase;
        match phase {
            Phase::Resting => self.begin_marking(),
            // SAFETY: the caller's promise.
            Phase::Marking => return unsafe { self.mark_some(roots, work, stacks_ready) },
            Phase::Sweeping if self.sweep_some(work) => self.check_room(),
            Phase::Sweeping => {}
        }
        Progress::Done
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
        // A cycle in progress may have marked objects that have died since, so it is abandoned.
        self.begin_marking();
        first();
        // SAFETY: the caller's promise.
        unsafe { self.mark_some(roots, usize::MAX, true) };
        while !self.sweep_some(usize::MAX) {}
        self.pay(self.debt.get());
        self.reset_threshold();
    }

    /// Marks these values and all that they reach, and gives the bytes of what had not been marked before.
    pub fn weigh(&self, values: impl IntoIterator<Item = Value>) -> usize {
        let before = self.collector.borrow().marked_bytes;
        self.mark_all(values);
        let collector = &mut *self.collector.borrow_mut();
        collector.drain(&mut { usize::MAX });
        collector.marked_bytes - before
    }

    /// Whether the value is an array or a map that the marking in progress has reached.
    pub fn has_reached(&self, value: Value) -> bool {
        // SAFETY: the object is alive (see `Value`).
        let mark =
            value.object::<Header>(tag::ARRAY | tag::MAP).map(|object| unsafe { object.as_ref() }.mark.get());
        mark.is_some_and(|mark| mark & self.marking.get() != 0)
    }

    fn pay(&self, bytes: usize) {
        self.debt.set(self.debt.get() - bytes);
        self.paid.set(self.paid.get() + bytes as u64);
    }

    fn begin_marking(&self) {
        let collector = &mut *self.collector.borrow_mut();
        collector.color = (collector.color + 1) % 3;
        collector.phase = Phase::Marking;
        collector.gray.clear();
        collector.pieces.clear();
        // At the usual pace, a cycle lasts for up to about as many bytes of allocation as it has to mark.
        let room = self.limit.get().saturating_sub(self.bytes.get()).max(1);
        collector.haste = (collector.marked_bytes / room).min(FASTEST_PACE - 1);
        collector.arrears = 0;
        (collector.root_cursor, collector.marked_bytes, collector.starting_bytes) = (0, 0, self.bytes.get());
        self.marking.set(collector.mark_byte());
        self.credit.set(STEP_BYTES);
        self.keep_reserve();
    }

    /// # Safety
    /// As for `step`.
    unsafe fn mark_some(&self, roots: &dyn Roots, mut work: usize, stacks_ready: bool) -> Progress {
        let mut cursor = self.collector.borrow().root_cursor;
        loop {
            if !self.collector.borrow_mut().drain(&mut work) {
                return Progress::Done;
            }
            let Some(cost) = roots.mark_resting(self, &mut cursor) else { break };
            self.collector.borrow_mut().root_cursor = cursor;
            self.collector.borrow_mut().marked_bytes += cost * size_of::<Value>();
            work = work.saturating_sub(cost);
        }
        if !stacks_ready {
            return Progress::NeedsStacks;
        }
        roots.mark_running(self);
        // A fresh allowance, larger than what one step's worth of allocation can add, so that marking ends.
        let mut work = work.max(STEP_WORK);
        let collector = &mut *self.collector.borrow_mut();
        if collector.drain(&mut work) {
            self.marking.set(0);
            self.free.iter().for_each(|list| list.set(ptr::null_mut()));
            (collector.phase, collector.allocated) = (Phase::Sweeping, 0);
            let spare = collector.marked_bytes.max(MIN_CYCLE_BYTES) * 2;
            // SAFETY: all that the roots reach is marked, and the caller vouches that nothing else is used.
            unsafe { self.pages.borrow_mut().begin_sweep(collector.mark_byte(), spare) };
        }
        Progress::Done
    }

    /// True if the cycle is over.
    fn sweep_some(&self, work: usize) -> bool {
        if self.release_dead_buffers(work.saturating_mul(RELEASE_BYTES / STEP_WORK))
            || !self.pages.borrow_mut().sweep(self, work)
            || !self.dead_buffers.borrow().is_empty()
        {
            return false;
        }
        let collector = &mut *self.collector.borrow_mut();
        collector.phase = Phase::Resting;
        // The next cycle starts when the heap has about doubled, or sooner if it must end before the limit.
        let room = self.limit.get().saturating_sub(collector.marked_bytes);
        let allowance = collector.marked_bytes.max(MIN_CYCLE_BYTES).min(room / 2);
        self.credit.set(allowance.saturating_sub(collector.allocated).max(STEP_BYTES));
        true
    }
}
