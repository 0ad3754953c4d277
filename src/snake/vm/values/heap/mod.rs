//! The heap: objects that never move, in pages of equal cells, with an incremental collector.
//!
//! Its safety rests on the collector's invariants, which `docs/architecture.md` lists.

mod allocator;
mod blocks;
mod buffers;
mod collector;
mod held;
mod marker;
mod object;
mod pages;
mod spare;

pub(super) use blocks::note_stored;
pub use blocks::{BlockKind, BlockObject};
pub use collector::{MarkProgress, Roots};
pub use object::{ObjectHeader, ObjectKind, PINNED};
pub use pages::FreeCell;

use super::{Tags, tag};
use crate::runtime::{ControlBlock, EngineAllocator};
use crate::snake::vm::base::{Fault, VmResult};
use allocator::Allocator;
use collector::Collector;
use pages::Pages;
use std::cell::{Cell, RefCell};
use std::ptr::{self, NonNull};
use std::sync::Arc;

/// Cell sizes are multiples of this.
pub const GRAIN: usize = 16;
/// The largest object that lives in a page. Larger ones come from the system's allocator.
pub const MAX_CELL: usize = 320;
const CLASSES: usize = MAX_CELL / GRAIN + 1;
/// The collector takes one increment of work each time this much has been allocated.
const INCREMENT_BYTES: usize = 16 << 10;
/// A heap is full when a full collection leaves less than this part of its limit free. So the collector never
/// thrashes: a full collection that is not the last buys at least that much allocation.
const LEAST_ROOM_DIVISOR: usize = 16;
/// Memory that is set aside, and given back when the system has no more, so that the error can still be made.
const RESERVE_BYTES: usize = 1 << 20;

pub struct Heap {
    /// For each size in grains, the cells that are ready to be handed out.
    free: [Cell<*mut FreeCell>; CLASSES],
    /// The mark of the cycle in progress while it is marking, else 0.
    marking: Cell<u8>,
    /// The types that the barrier has work for: blocks, and while it is marking all that point into the heap.
    barrier_tags: Cell<Tags>,
    /// Memory in use, counting garbage that has not been swept yet.
    bytes: Cell<usize>,
    /// The engine's limit, and `exempt_bytes` more.
    limit: Cell<usize>,
    /// See `Heap::exempt`.
    exempt_bytes: Cell<usize>,
    /// The size above which an allocation asks for a full collection: the limit, or 0 when one is due anyway.
    threshold: Cell<usize>,
    /// Whether the threshold is a little under the limit, for a census that a later one can be compared with.
    wants_early_census: Cell<bool>,
    /// Bytes allocated for which the collector has not worked yet.
    debt: Cell<usize>,
    /// All those for which it has.
    paid: Cell<u64>,
    /// The debt at which an increment is due.
    credit: Cell<usize>,
    /// Whether every allocation asks for a full collection. For finding bugs.
    stress: Cell<bool>,
    /// See `RESERVE_BYTES`.
    reserve: RefCell<Vec<u8>>,
    control: Arc<ControlBlock>,
    allocator: Allocator,
    pages: RefCell<Pages>,
    blocks: blocks::Blocks,
    held: held::HeldObjects,
    spare: spare::SpareBuffers,
    collector: RefCell<Collector>,
    marker: RefCell<marker::HeapMarker>,
    /// Large dead buffers and their sizes, which the sweep gives back a piece at a time.
    dead_buffers: RefCell<Vec<(*mut u8, usize)>>,
    /// Handles of collected foreign functions, for the runtime to release.
    pub dead_handles: RefCell<Vec<u64>>,
}

impl Heap {
    pub fn new(control: Arc<ControlBlock>, allocator: Option<EngineAllocator>) -> Heap {
        Heap {
            free: [const { Cell::new(ptr::null_mut()) }; CLASSES],
            marking: Cell::new(0),
            barrier_tags: Cell::new(tag::BLOCK),
            bytes: Cell::new(0),
            limit: Cell::new(usize::MAX),
            exempt_bytes: Cell::new(0),
            threshold: Cell::new(usize::MAX),
            wants_early_census: Cell::new(true),
            debt: Cell::new(0),
            paid: Cell::new(0),
            credit: Cell::new(collector::MIN_CYCLE_BYTES),
            stress: Cell::new(false),
            reserve: RefCell::default(),
            control,
            allocator: Allocator(allocator),
            pages: RefCell::default(),
            blocks: Default::default(),
            held: Default::default(),
            spare: Default::default(),
            collector: RefCell::default(),
            marker: RefCell::default(),
            dead_buffers: RefCell::default(),
            dead_handles: RefCell::default(),
        }
    }

    /// Makes running code poll at its next safepoint: for the collector, or after slow work that costs no fuel.
    #[inline]
    pub(super) fn ask_for_poll(&self) {
        self.control.raise_alarm();
    }

    pub fn bytes(&self) -> usize {
        self.bytes.get()
    }

    pub fn set_limit(&self, bytes: usize) {
        self.limit.set(bytes);
        self.exempt_bytes.set(0);
        self.reset_threshold();
    }

    /// From now on this much memory, which is no script's doing, does not count against the limit. Gives how much did
    /// not before.
    pub fn exempt(&self, bytes: usize) -> usize {
        let own_limit = self.limit.get() - self.exempt_bytes.get();
        self.limit.set(own_limit.saturating_add(bytes));
        let before = self.exempt_bytes.replace(self.limit.get() - own_limit);
        self.reset_threshold();
        before
    }

    /// The memory in use that counts against the limit.
    pub fn counted_bytes(&self) -> usize {
        self.bytes.get().saturating_sub(self.exempt_bytes.get())
    }

    fn reset_threshold(&self) {
        let size = if self.wants_early_census.get() { self.nearly_full() } else { self.limit.get() };
        self.threshold.set(if self.stress.get() { 0 } else { size });
    }

    /// A size from which a leak has still some way to go.
    pub fn nearly_full(&self) -> usize {
        self.limit.get() - 2 * self.least_room()
    }

    /// Says whether a full collection should come a little before the limit. Gives what was said before.
    pub fn ask_for_early_census(&self, wanted: bool) -> bool {
        let before = self.wants_early_census.replace(wanted);
        self.reset_threshold();
        before
    }

    /// The least room under the limit that a full collection must leave.
    pub fn least_room(&self) -> usize {
        (self.limit.get() - self.exempt_bytes.get()) / LEAST_ROOM_DIVISOR
    }

    /// After a full collection: whether scripts can go on, starting with an allocation of `request` bytes.
    pub fn has_room_for(&self, request: usize) -> bool {
        self.bytes.get().saturating_add(request.max(self.least_room())) <= self.limit.get()
    }

    /// All the bytes that have ever been allocated.
    pub fn allocated(&self) -> u64 {
        self.paid.get() + self.debt.get() as u64
    }

    pub fn limit(&self) -> usize {
        self.limit.get()
    }

    pub fn set_stress(&self, on: bool) {
        self.stress.set(on);
        self.reset_threshold();
        if on {
            self.separate_objects();
        }
    }

    /// From now on each object is a block of the system's allocator, and is freed as soon as it is swept. Only
    /// then can AddressSanitizer and valgrind see a use of a dead one.
    pub fn separate_objects(&self) {
        self.pages.borrow_mut().separate_objects();
        self.empty_free_lists();
    }

    fn empty_free_lists(&self) {
        for list in &self.free {
            list.set(ptr::null_mut());
        }
    }

    pub fn is_stressed(&self) -> bool {
        self.stress.get()
    }

    /// Whether the next safepoint has work to do.
    #[inline]
    pub fn wants_work(&self) -> bool {
        self.debt.get() >= self.credit.get() || self.wants_full_collection()
    }

    /// A heap that is still past its limit after a collection is no fault of code that allocates nothing.
    #[inline]
    pub fn wants_full_collection(&self) -> bool {
        self.bytes.get() > self.threshold.get() && self.debt.get() > 0
    }

    /// Where compiled code finds the free lists, one for each size in grains.
    pub fn free_lists_address(&self) -> usize {
        self.free.as_ptr() as usize
    }

    /// Where compiled code finds the types that need the barrier.
    pub fn barrier_tags_address(&self) -> usize {
        self.barrier_tags.as_ptr() as usize
    }

    /// Refuses an allocation whose size a script chose, if it would pass the limit. The instruction
    /// must have changed nothing yet: it runs again after a full collection.
    #[inline]
    pub fn admit(&self, bytes: usize) -> VmResult<()> {
        if self.bytes.get().saturating_add(bytes) > self.limit.get() {
            Err(Fault::needs_room(bytes))
        } else {
            Ok(())
        }
    }

    /// Counts memory that scripts have caused to be allocated.
    pub fn charge(&self, bytes: usize) {
        self.bytes.set(self.bytes.get() + bytes);
        self.add_debt(bytes);
    }

    /// Has the collector work as if this much had been allocated.
    fn add_debt(&self, bytes: usize) {
        self.debt.set(self.debt.get() + bytes);
        if self.wants_work() {
            self.ask_for_poll();
        }
    }

    pub fn uncharge(&self, bytes: usize) {
        self.bytes.set(self.bytes.get() - bytes);
    }

    /// A new object of at most `MAX_CELL` bytes with only its header written. The caller fills in the rest.
    #[inline(always)]
    pub(super) fn allocate<T>(&self, kind: ObjectKind, size: usize, extra: u32) -> VmResult<NonNull<T>> {
        let list = &self.free[size.div_ceil(GRAIN)];
        let cell = match NonNull::new(list.get()) {
            Some(cell) => cell,
            None => self.refill(size.div_ceil(GRAIN))?,
        };
        // SAFETY: a free list holds cells of at least two words that nothing else uses.
        unsafe {
            list.set(cell.as_ref().next);
            cell.cast::<u64>().write(ObjectHeader::word(kind, size, extra));
        }
        Ok(cell.cast())
    }

    /// Fills the empty free list for cells of `grains` grains, and gives its first cell.
    #[cold]
    pub fn refill(&self, grains: usize) -> VmResult<NonNull<FreeCell>> {
        let (first, bytes) =
            self.pages.borrow_mut().take_cells(self, grains).ok_or_else(|| self.system_refusal())?;
        self.free[grains].set(first.as_ptr());
        self.charge(bytes);
        Ok(first)
    }

    /// The fault for an allocation that the system has refused.
    #[cold]
    fn system_refusal(&self) -> Box<Fault> {
        self.reserve.take();
        Fault::system_memory()
    }

    /// Sets the reserve aside if there is none. It is never written, so it takes only address space.
    fn keep_reserve(&self) {
        let _ = self.reserve.borrow_mut().try_reserve_exact(RESERVE_BYTES);
    }

    /// A new leaf of any size, with only its header written.
    #[inline]
    pub(super) fn allocate_leaf<T>(&self, size: usize) -> VmResult<NonNull<T>> {
        if size <= MAX_CELL {
            return self.allocate(ObjectKind::Leaf, size, 0);
        }
        self.pages.borrow_mut().reserve_large().map_err(|_| self.system_refusal())?;
        let object = self.new_buffer(size)?;
        // SAFETY: the buffer is new, of this size, and larger than a header.
        unsafe {
            object.cast::<u64>().write(ObjectHeader::word(ObjectKind::Leaf, size, 0));
            self.pages.borrow_mut().adopt_large(object.cast(), size);
        }
        Ok(object.cast())
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: no value outlives its heap.
        unsafe {
            self.sweep_engine_objects(0);
            self.pages.borrow_mut().free_all(self);
        }
        self.release_dead_buffers(usize::MAX);
    }
}
