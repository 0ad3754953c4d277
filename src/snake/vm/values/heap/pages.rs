//! Pages of equal cells, and the sweep that turns unmarked objects back into free cells.

use super::allocator::Allocator;
use super::buffers::buffer_layout;
use super::object::ForeignObject;
use super::{CLASSES, GRAIN, Heap, ObjectHeader, ObjectKind};
use crate::snake::vm::values::Container;
use std::collections::TryReserveError;
use std::ptr::{self, NonNull};

/// Small enough to be swept in a few microseconds, and for a tiny script to need little memory.
const PAGE_BYTES: usize = 16 << 10;

/// What freeing a buffer and freeing a page cost a sweep, counted in objects that it could look at instead.
const BUFFER_COST: usize = 8;
const PAGE_COST: usize = 512;

/// A cell with no object in it. Its header is zero.
#[repr(C)]
pub struct FreeCell {
    header: u64,
    pub next: *mut FreeCell,
}

struct Page {
    memory: NonNull<u8>,
    allocator: Allocator,
    size: usize,
    /// The free cells that the last sweep found, until they are handed out.
    free: *mut FreeCell,
    /// How much of the page is counted in the heap's bytes.
    charged: usize,
}

/// The pages of one cell size.
#[derive(Default)]
struct SizeClass {
    unswept: Vec<Page>,
    with_room: Vec<Page>,
    full: Vec<Page>,
}

#[derive(Default)]
pub struct Pages {
    classes: [SizeClass; CLASSES],
    /// Long strings and large blocks, and their sizes.
    large: Vec<(NonNull<ObjectHeader>, usize)>,
    unswept_large: Vec<(NonNull<ObjectHeader>, usize)>,
    /// The mark of the objects that survive the sweep in progress.
    survivor: u8,
    /// How many more bytes of empty pages this sweep keeps for the coming cycle.
    spare: usize,
    /// See `Heap::separate_objects`.
    separates_objects: bool,
}

impl Pages {
    /// A list of free cells and the bytes to charge for it. `None` if the system has no memory.
    pub fn take_cells(&mut self, heap: &Heap, grains: usize) -> Option<(NonNull<FreeCell>, usize)> {
        /// A run of full pages is not searched to its end, which could take as long as a whole sweep.
        const MAX_SWEPT: usize = 4;
        if self.separates_objects {
            return self.take_separate_cell(heap, grains);
        }
        let class = &mut self.classes[grains];
        for _ in 0..MAX_SWEPT {
            if !class.with_room.is_empty() {
                break;
            }
            let Some(mut page) = class.unswept.pop() else { break };
            // SAFETY: the page is unswept, so the promise made to `begin_sweep` covers it.
            unsafe { page.sweep(heap, grains, self.survivor) };
            class.add_swept(page);
        }

        class.full.try_reserve(1).ok()?;
        let mut page = class.with_room.pop().or_else(|| Page::new(heap.allocator, grains, PAGE_BYTES))?;
        let cells = page.take_cells();
        class.full.push(page);
        Some(cells)
    }

    /// The same, from a new page of one cell. No dead object's cell is used again.
    #[cold]
    fn take_separate_cell(&mut self, heap: &Heap, grains: usize) -> Option<(NonNull<FreeCell>, usize)> {
        let mut page = Page::new(heap.allocator, grains, grains * GRAIN)?;
        let cell = page.take_cells();
        self.classes[grains].full.push(page);
        Some(cell)
    }

    pub fn separate_objects(&mut self) {
        self.separates_objects = true;
    }

    /// Makes sure that `adopt_large` needs no memory.
    pub fn reserve_large(&mut self) -> Result<(), TryReserveError> {
        self.large.try_reserve(1)
    }

    /// # Safety
    /// The object is a buffer of the heap with this size, starts with a header, and has no other owner.
    pub unsafe fn adopt_large(&mut self, object: NonNull<ObjectHeader>, size: usize) {
        self.large.push((object, size));
    }

    /// Starts a sweep that keeps the objects marked `survivor`. It takes over what is left of the last one.
    ///
    /// # Safety
    /// No other object is used again, and the heap's free lists are empty.
    pub unsafe fn begin_sweep(&mut self, survivor: u8, spare: usize) {
        self.survivor = survivor;
        self.spare = if self.separates_objects { 0 } else { spare };
        // The swaps spare a copy of the long lists.
        std::mem::swap(&mut self.large, &mut self.unswept_large);
        self.unswept_large.append(&mut self.large);
        for class in &mut self.classes {
            std::mem::swap(&mut class.full, &mut class.unswept);
            class.unswept.append(&mut class.full);
            class.unswept.append(&mut class.with_room);
        }
    }

    /// Sweeps for about `work` objects. True when nothing is left.
    pub fn sweep(&mut self, heap: &Heap, mut work: usize) -> bool {
        while let Some((object, size)) = self.unswept_large.pop() {
            // SAFETY: the list holds each large object once, until it is freed here.
            unsafe {
                if object.as_ref().mark.get() & self.survivor != 0 {
                    self.large.push((object, size));
                } else {
                    heap.free_swept_buffer(object.as_ptr().cast(), size);
                }
            }
            let Some(left) = work.checked_sub(BUFFER_COST) else { return false };
            work = left;
        }
        for (grains, class) in self.classes.iter_mut().enumerate() {
            while let Some(mut page) = class.unswept.pop() {
                // SAFETY: the page is unswept, so the promise made to `begin_sweep` covers it.
                let owners = unsafe { page.sweep(heap, grains, self.survivor) };
                let mut cost = page.size / (grains * GRAIN) + owners * BUFFER_COST;
                if page.charged == 0 && self.spare < PAGE_BYTES {
                    cost += PAGE_COST;
                    drop(page);
                } else {
                    self.spare = self.spare.saturating_sub(page.size - page.charged);
                    class.add_swept(page);
                }
                let Some(left) = work.checked_sub(cost) else { return false };
                work = left;
            }
        }
        true
    }

    /// # Safety
    /// No object or free cell is used again.
    pub unsafe fn free_all(&mut self, heap: &Heap) {
        // SAFETY: the caller's promise.
        unsafe { self.begin_sweep(0, 0) };
        self.sweep(heap, usize::MAX);
    }
}

impl SizeClass {
    fn add_swept(&mut self, page: Page) {
        if page.free.is_null() { self.full.push(page) } else { self.with_room.push(page) }
    }
}

impl Page {
    /// `None` if the system has no memory.
    fn new(allocator: Allocator, grains: usize, size: usize) -> Option<Page> {
        assert!(size >= size_of::<FreeCell>());
        // SAFETY: the layout's size is not zero.
        let memory = NonNull::new(unsafe { allocator.alloc(buffer_layout(size)) })?;
        let mut page = Page { memory, allocator, size, free: ptr::null_mut(), charged: 0 };
        for cell in page.cells(grains) {
            // SAFETY: the cell lies inside the page.
            unsafe { cell.write(FreeCell { header: 0, next: page.free }) };
            page.free = cell;
        }
        Some(page)
    }

    /// Its free cells, of which it must have one, and the bytes to charge for them.
    fn take_cells(&mut self) -> (NonNull<FreeCell>, usize) {
        let cells = NonNull::new(std::mem::take(&mut self.free)).expect("the page has room");
        let uncharged = self.size - self.charged;
        self.charged = self.size;
        (cells, uncharged)
    }

    /// The cells from last to first, so that a list built from them is in address order.
    fn cells(&self, grains: usize) -> impl Iterator<Item = *mut FreeCell> + use<> {
        let start = self.memory.as_ptr();
        let size = grains * GRAIN;
        (0..self.size / size).rev().map(move |index| start.wrapping_add(index * size).cast())
    }

    /// Frees what is not marked `survivor`. Gives the number of freed objects that owned memory.
    ///
    /// # Safety
    /// The cells are of this size, and no other object in them is used again.
    unsafe fn sweep(&mut self, heap: &Heap, grains: usize, survivor: u8) -> usize {
        let mut free = ptr::null_mut();
        let mut live = 0;
        let mut owners = 0;
        for cell in self.cells(grains) {
            // SAFETY: every cell starts with a header. An unmarked object is unreachable, so it is ours.
            unsafe {
                let header = &*cell.cast::<ObjectHeader>();
                if header.mark.get() & survivor != 0 {
                    live += grains * GRAIN;
                    continue;
                }
                if header.owns.get() != 0 {
                    (*cell.cast::<Container>()).release(heap);
                    owners += 1;
                } else if header.kind == ObjectKind::Foreign {
                    heap.dead_handles.borrow_mut().push((*cell.cast::<ForeignObject>()).handle);
                }
                cell.write(FreeCell { header: 0, next: free });
            }
            free = cell;
        }
        heap.uncharge(self.charged - live);
        self.free = free;
        self.charged = live;
        owners
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        // SAFETY: the memory was allocated with this layout, and a page is dropped only when it is empty.
        unsafe { self.allocator.dealloc(self.memory.as_ptr(), buffer_layout(self.size)) }
    }
}
