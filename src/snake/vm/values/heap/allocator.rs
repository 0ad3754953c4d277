//! Where the heap's memory comes from: the engine's allocator, or else the system's.

use crate::runtime::EngineAllocator;
use std::alloc::{self, Layout};

/// Each method is as the function of its name in `std::alloc`, and needs what that needs.
#[derive(Clone, Copy)]
pub struct Allocator(pub Option<EngineAllocator>);

impl Allocator {
    /// The engine's allocator can only copy a block to resize it, and decides for itself what to keep.
    pub fn is_the_systems(self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub unsafe fn alloc(self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        self.0.map_or_else(|| unsafe { alloc::alloc(layout) }, |engine| engine.allocate(layout))
    }

    #[inline]
    pub unsafe fn dealloc(self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.0 {
                Some(engine) => engine.deallocate(block, layout),
                None => alloc::dealloc(block, layout),
            }
        }
    }

    #[inline]
    pub unsafe fn realloc(self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise. Both blocks have room for the smaller of the sizes.
        unsafe {
            let Some(engine) = self.0 else { return alloc::realloc(block, layout, size) };
            let new = engine.allocate(Layout::from_size_align_unchecked(size, layout.align()));
            if !new.is_null() {
                new.copy_from_nonoverlapping(block, size.min(layout.size()));
                engine.deallocate(block, layout);
            }
            new
        }
    }
}
