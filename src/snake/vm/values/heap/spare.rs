//! A few large buffers that are kept when they are freed, unless the engine has an allocator. The system's would give
//! them back to the kernel, and a script that makes a big array in every frame would then fault its pages in again each
//! time.

use std::alloc::{self, Layout};
use std::cell::RefCell;

/// The system's allocator keeps smaller buffers by itself.
const LEAST_BYTES: usize = 128 << 10;
const MOST_BYTES: usize = 2 << 20;
const MOST_KEPT: usize = 2;

/// The latest is last.
#[derive(Default)]
pub struct SpareBuffers(RefCell<Vec<(*mut u8, Layout)>>);

impl SpareBuffers {
    /// Whether `free` would keep a buffer of this size, and give nothing back for it.
    pub fn has_room_for(&self, size: usize) -> bool {
        (LEAST_BYTES..=MOST_BYTES).contains(&size) && self.0.borrow().len() < MOST_KEPT
    }

    /// # Safety
    /// As for `alloc::alloc`, and all layouts have one alignment.
    #[inline]
    pub unsafe fn allocate(&self, layout: Layout) -> *mut u8 {
        let is_close =
            |(_, spare): &(*mut u8, Layout)| spare.size().abs_diff(layout.size()) <= layout.size() / 4;
        let mut kept = self.0.borrow_mut();
        let found = if layout.size() >= LEAST_BYTES { kept.iter().rposition(is_close) } else { None };
        // SAFETY: the caller's promise. A kept buffer has the layout that is kept with it, and no other owner.
        unsafe {
            let Some(position) = found else { return alloc::alloc(layout) };
            let (spare, spare_layout) = kept[position];
            let buffer = alloc::realloc(spare, spare_layout, layout.size());
            if !buffer.is_null() {
                kept.remove(position);
            }
            buffer
        }
    }

    /// # Safety
    /// As for `alloc::dealloc`.
    #[inline]
    pub unsafe fn free(&self, buffer: *mut u8, layout: Layout) {
        if (LEAST_BYTES..=MOST_BYTES).contains(&layout.size()) {
            self.0.borrow_mut().push((buffer, layout));
            self.shrink_to(MOST_KEPT);
        } else {
            // SAFETY: the caller's promise.
            unsafe { alloc::dealloc(buffer, layout) }
        }
    }

    fn shrink_to(&self, count: usize) {
        let mut kept = self.0.borrow_mut();
        while kept.len() > count {
            let (buffer, layout) = kept.remove(0);
            // SAFETY: a kept buffer has the layout that is kept with it, and no other owner.
            unsafe { alloc::dealloc(buffer, layout) }
        }
    }
}

impl Drop for SpareBuffers {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}
