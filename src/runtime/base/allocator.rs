//! The engine's own allocator, for the heaps of the languages that can use one.

use std::alloc::Layout;
use std::ffi::c_void;

/// `plait_allocate_function`.
pub type AllocateFn = unsafe extern "C" fn(size: usize, alignment: usize, user: *mut c_void) -> *mut c_void;
/// `plait_deallocate_function`.
pub type DeallocateFn =
    unsafe extern "C" fn(block: *mut c_void, size: usize, alignment: usize, user: *mut c_void);

/// Only the thread that is inside the runtime may use it, and not after the language has been dropped.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct EngineAllocator {
    allocate: AllocateFn,
    deallocate: DeallocateFn,
    user: *mut c_void,
}

impl EngineAllocator {
    /// # Safety
    /// For as long as the runtime lives, the two functions are an allocator when given `user`, and do not unwind.
    pub unsafe fn new(allocate: AllocateFn, deallocate: DeallocateFn, user: *mut c_void) -> Self {
        Self { allocate, deallocate, user }
    }

    /// Null if the engine has no memory to give. The layout's size is not 0.
    #[inline]
    pub fn allocate(&self, layout: Layout) -> *mut u8 {
        // SAFETY: `new` vouches for the function.
        unsafe { (self.allocate)(layout.size(), layout.align(), self.user).cast() }
    }

    /// # Safety
    /// The block came from [`Self::allocate`] with this layout, and is not used again.
    #[inline]
    pub unsafe fn deallocate(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { (self.deallocate)(block.cast(), layout.size(), layout.align(), self.user) }
    }
}
