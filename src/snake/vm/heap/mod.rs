//! The heap: objects that never move, in pages of equal cells, with an incremental collector.
//!
//! Allocating never collects. It only drains the fuel, and the collector works at the next safepoint (a
//! backward jump or a call), where every live value is in a stack. That keeps rooting out of the
//! built-ins and stack maps out of compiled code.

mod collector;
mod pages;
mod spare;

use super::fault::{Fault, Outcome};
use super::value::{Tags, Value, Vector, WideVector, tag};
use crate::runtime::ControlBlock;
use collector::Collector;
pub use collector::{Progress, Roots};
pub use pages::FreeCell;
use pages::Pages;
use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::ptr::{self, NonNull};
use std::sync::Arc;

/// Cell sizes are multiples of this.
pub const GRAIN: usize = 16;
/// The largest object that lives in a page. Larger ones come from the system's allocator.
pub const MAX_CELL: usize = 320;
const CLASSES: usize = MAX_CELL / GRAIN + 1;
/// The collector takes one step each time this much has been allocated.
const STEP_BYTES: usize = 16 << 10;
/// The system takes about as long as a step to take this much memory back.
const RELEASE_BYTES: usize = 512 << 10;
/// A heap is full when a full collection leaves less than this part of its limit free. So the collector never
/// thrashes: a full collection that is not the last buys at least that much allocation.
const LEAST_ROOM_DIVISOR: usize = 16;
/// Memory that is set aside, and given back when the system has no more, so that the error can still be made.
const RESERVE_BYTES: usize = 1 << 20;

/// What an object is. A free cell looks like an unmarked leaf.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Kind {
    /// A string or a wide vector: it refers to nothing and owns nothing.
    Leaf,
    Array,
    Map,
    Foreign,
}

/// The first word of every object.
#[repr(C)]
pub struct Header {
    pub kind: Kind,
    /// The collector's last cycle that reached the object (1, 2 or 4, in turn), 0 if new, or `PINNED`.
    pub mark: Cell<u8>,
    /// Nonzero once an array or a map owns memory outside its cell.
    pub owns: Cell<u8>,
    /// The object's size in grains, or 0 if it does not live in a page.
    pub grains: u8,
    /// A map's shape or a string's hash.
    pub extra: Cell<u32>,
}

/// The mark of a string constant: reached in every cycle.
pub const PINNED: u8 = 7;

impl Header {
    /// The header of a new object, as the word that compiled code stores.
    pub const fn word(kind: Kind, size: usize, extra: u32) -> u64 {
        let grains = if size <= MAX_CELL { size.div_ceil(GRAIN) as u8 } else { 0 };
        let [a, b, c, d] = extra.to_ne_bytes();
        u64::from_ne_bytes([kind as u8, 0, 0, grains, a, b, c, d])
    }
}

/// An object that keeps a function of another instance or language alive.
#[repr(C)]
pub struct Foreign {
    header: Header,
    pub handle: u64,
}

pub struct Heap {
    /// For each size in grains, the cells that are ready to be handed out.
    free: [Cell<*mut FreeCell>; CLASSES],
    /// The mark of the cycle in progress while it is marking, else 0.
    marking: Cell<u8>,
    /// Memory in use, counting garbage that has not been swept yet.
    bytes: Cell<usize>,
    limit: Cell<usize>,
    /// The size above which an allocation asks for a full collection: the limit, or 0 when one is due anyway.
    threshold: Cell<usize>,
    /// Whether the threshold is a little under the limit, for a census that a later one can be compared with.
    wants_early_census: Cell<bool>,
    /// Bytes allocated for which the collector has not worked yet.
    debt: Cell<usize>,
    /// All those for which it has.
    paid: Cell<u64>,
    /// The debt at which a step is due.
    credit: Cell<usize>,
    /// Whether every allocation asks for a full collection. For finding bugs.
    stress: Cell<bool>,
    reserve: RefCell<Vec<u8>>,
    fuel: Fuel,
    pages: RefCell<Pages>,
    spare: spare::SpareBuffers,
    collector: RefCell<Collector>,
    /// Large dead buffers and their sizes, which the sweep gives back a piece at a time.
    dead_buffers: RefCell<Vec<(*mut u8, usize)>>,
    /// Handles of collected foreign functions, for the runtime to release.
    pub released: RefCell<Vec<u64>>,
}

/// The running script's fuel and alarm, which it checks at every backward jump and call.
pub struct Fuel(Arc<ControlBlock>);

impl Fuel {
    /// Makes running code poll at its next safepoint.
    pub fn drain(&self) {
        self.0.raise_alarm();
    }

    /// Charges for work that took about as long as `ticks` turns of a short loop.
    #[inline]
    pub fn burn(&self, ticks: usize) {
        self.0.spend_fuel(ticks as i64);
    }
}

impl Heap {
    pub fn new(control: Arc<ControlBlock>) -> Heap {
        Heap {
            free: [const { Cell::new(ptr::null_mut()) }; CLASSES],
            marking: Cell::new(0),
            bytes: Cell::new(0),
            limit: Cell::new(usize::MAX),
            threshold: Cell::new(usize::MAX),
            wants_early_census: Cell::new(true),
            debt: Cell::new(0),
            paid: Cell::new(0),
            credit: Cell::new(collector::MIN_CYCLE_BYTES),
            stress: Cell::new(false),
            reserve: RefCell::default(),
            fuel: Fuel(control),
            pages: RefCell::default(),
            spare: Default::default(),
            collector: RefCell::default(),
            dead_buffers: RefCell::default(),
            released: RefCell::default(),
        }
    }

    #[inline(always)]
    pub fn fuel(&self) -> &Fuel {
        &self.fuel
    }

    pub fn bytes(&self) -> usize {
        self.bytes.get()
    }

    pub fn set_limit(&self, bytes: usize) {
        self.limit.set(bytes);
        self.reset_threshold();
    }

    fn reset_threshold(&self) {
        let size = if self.wants_early_census.get() { self.nearly_full() } else { self.limit.get() };
        self.threshold.set(if self.stress.get() { 0 } else { size });
    }

    /// A size from which a leak has still some way to go.
    pub fn nearly_full(&self) -> usize {
        self.limit.get() - 2 * self.least_room()
    }

    /// Gives what it was before.
    pub fn ask_for_early_census(&self, wanted: bool) -> bool {
        let before = self.wants_early_census.replace(wanted);
        self.reset_threshold();
        before
    }

    /// The least room under the limit that a full collection must leave.
    pub fn least_room(&self) -> usize {
        self.limit.get() / LEAST_ROOM_DIVISOR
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
        self.free.iter().for_each(|list| list.set(ptr::null_mut()));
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

    /// Where compiled code finds the free list for objects of `size` bytes, and the marking flag.
    #[cfg(feature = "jit")]
    pub fn addresses(&self) -> (usize, usize) {
        (self.free.as_ptr() as usize, self.marking.as_ptr() as usize)
    }

    /// Refuses an allocation whose size a script chose, if it would pass the limit. The instruction
    /// must have changed nothing yet: it runs again after a full collection.
    #[inline]
    pub fn admit(&self, bytes: usize) -> Outcome<()> {
        if self.bytes.get().saturating_add(bytes) > self.limit.get() {
            Err(Fault::needs_room(bytes))
        } else {
            Ok(())
        }
    }

    /// Counts memory that scripts have caused to be allocated.
    pub fn charge(&self, bytes: usize) {
        self.bytes.set(self.bytes.get() + bytes);
        self.debt.set(self.debt.get() + bytes);
        if self.wants_work() {
            self.fuel.drain();
        }
    }

    pub fn uncharge(&self, bytes: usize) {
        self.bytes.set(self.bytes.get() - bytes);
    }

    /// A new object of at most `MAX_CELL` bytes with only its header written. The caller fills in the rest.
    #[inline(always)]
    pub(super) fn allocate<T>(&self, kind: Kind, size: usize, extra: u32) -> Outcome<NonNull<T>> {
        let list = &self.free[size.div_ceil(GRAIN)];
        let cell = match NonNull::new(list.get()) {
            Some(cell) => cell,
            None => self.refill(size.div_ceil(GRAIN))?,
        };
        // SAFETY: a free list holds cells of at least two words that nothing else uses.
        unsafe {
            list.set(cell.as_ref().next);
            cell.cast::<u64>().write(Header::word(kind, size, extra));
        }
        Ok(cell.cast())
    }

    /// Fills the empty free list for cells of `grains` grains, and gives its first cell.
    #[cold]
    pub fn refill(&self, grains: usize) -> Outcome<NonNull<FreeCell>> {
        let (first, bytes) =
            self.pages.borrow_mut().take_cells(self, grains).ok_or_else(|| self.refusal())?;
        self.free[grains].set(first.as_ptr());
        self.charge(bytes);
        Ok(first)
    }

    /// The fault for an allocation that the system has refused.
    #[cold]
    fn refusal(&self) -> Box<Fault> {
        self.reserve.take();
        Fault::system_memory()
    }

    /// Sets the reserve aside if there is none. It is never written, so it takes only address space.
    fn keep_reserve(&self) {
        let _ = self.reserve.borrow_mut().try_reserve_exact(RESERVE_BYTES);
    }

    /// A new string object of any size, with only its header written.
    #[inline]
    pub(super) fn allocate_leaf<T>(&self, size: usize) -> Outcome<NonNull<T>> {
        if size <= MAX_CELL {
            return self.allocate(Kind::Leaf, size, 0);
        }
        self.pages.borrow_mut().reserve_large().map_err(|_| self.refusal())?;
        let object = self.new_buffer(size)?;
        // SAFETY: the buffer is new, of this size, and larger than a header.
        unsafe {
            object.cast::<u64>().write(Header::word(Kind::Leaf, size, 0));
            self.pages.borrow_mut().adopt_large(object.cast(), size);
        }
        Ok(object.cast())
    }

    /// Memory for an object or a stack to own.
    #[inline]
    pub(super) fn new_buffer(&self, size: usize) -> Outcome<NonNull<u8>> {
        // SAFETY: null is allowed.
        unsafe { self.resize_buffer(ptr::null_mut(), 0, size) }
    }

    /// # Safety
    /// `old` is null, or a buffer of this heap with `old_size` bytes that is not used again unless this fails.
    pub(super) unsafe fn resize_buffer(
        &self,
        old: *mut u8,
        old_size: usize,
        size: usize,
    ) -> Outcome<NonNull<u8>> {
        let layout = Layout::from_size_align(size.max(1), GRAIN).map_err(|_| Fault::system_memory())?;
        // SAFETY: the size is not zero, and `old` was allocated here with the layout that is given for it.
        let new = unsafe {
            if old.is_null() {
                self.spare.allocate(layout)
            } else {
                alloc::realloc(old, buffer_layout(old_size), layout.size())
            }
        };
        let new = NonNull::new(new).ok_or_else(|| self.refusal())?;
        self.uncharge(old_size.saturating_sub(size));
        self.charge(size.saturating_sub(old_size));
        self.fuel.burn(size / 64);
        Ok(new)
    }

    /// # Safety
    /// `buffer` is one of this heap with this size, and is not used again.
    pub(super) unsafe fn free_buffer(&self, buffer: *mut u8, size: usize) {
        // A sweep is under way if the pages are borrowed.
        if size > RELEASE_BYTES && self.pages.try_borrow().is_err() && !self.spare.has_room_for(size) {
            return self.dead_buffers.borrow_mut().push((buffer, size));
        }
        self.uncharge(size);
        // SAFETY: the caller's promise.
        unsafe { self.spare.free(buffer, buffer_layout(size)) }
    }

    /// Gives back about `most` bytes of the dead buffers. False if there were none.
    fn release_dead_buffers(&self, mut most: usize) -> bool {
        let dead = &mut *self.dead_buffers.borrow_mut();
        let had_any = !dead.is_empty();
        while most > 0
            && let Some((buffer, size)) = dead.pop()
        {
            let left = size.saturating_sub(most);
            // SAFETY: the list holds each buffer once, with its size.
            unsafe {
                let rest = if left > 0 {
                    alloc::realloc(buffer, buffer_layout(size), left)
                } else {
                    ptr::null_mut()
                };
                if rest.is_null() {
                    alloc::dealloc(buffer, buffer_layout(size));
                    self.uncharge(size);
                } else {
                    dead.push((rest, left));
                    self.uncharge(size - left);
                }
            }
            most -= size - left;
        }
        had_any
    }

    pub fn vector(&self, Vector { tag, lanes }: Vector) -> Outcome<Value> {
        let [x, y, z, _] = lanes;
        match tag {
            tag::VEC2 => Ok(Value::vec2([x, y])),
            tag::VEC3 => Ok(Value::vec3([x, y, z])),
            _ => self.wide_vector(tag, lanes),
        }
    }

    fn wide_vector(&self, tag: Tags, lanes: [f32; 4]) -> Outcome<Value> {
        assert!(matches!(tag, tag::VEC4 | tag::QUAT));
        let object = self.allocate::<WideVector>(Kind::Leaf, size_of::<WideVector>(), 0)?.as_ptr();
        // SAFETY: the object is new and of this type's size.
        unsafe {
            (&raw mut (*object).lanes).write(lanes);
            Ok(Value::raw(tag, object as u64))
        }
    }

    /// A value that holds one count of a runtime's function handle.
    pub fn foreign(&self, handle: u64) -> Outcome<Value> {
        let object = self.allocate::<Foreign>(Kind::Foreign, size_of::<Foreign>(), 0)?.as_ptr();
        // SAFETY: the object is new and of this type's size.
        unsafe {
            (&raw mut (*object).handle).write(handle);
            Ok(Value::raw(tag::FOREIGN, object as u64))
        }
    }
}

impl Value {
    /// The runtime's handle of a foreign function.
    pub fn as_foreign(self) -> Option<u64> {
        // SAFETY: the object is alive and never changes.
        self.object::<Foreign>(tag::FOREIGN).map(|object| unsafe { object.as_ref().handle })
    }
}

fn buffer_layout(size: usize) -> Layout {
    Layout::from_size_align(size.max(1), GRAIN).expect("the buffer was allocated with this layout")
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: no value outlives its heap.
        unsafe { self.pages.borrow_mut().free_all(self) };
        self.release_dead_buffers(usize::MAX);
    }
}
