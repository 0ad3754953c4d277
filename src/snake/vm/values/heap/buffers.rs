//! Memory outside the pages: long strings, and what arrays, maps and stacks own.

use super::{GRAIN, Heap};
use crate::snake::vm::base::{Fault, VmResult};
use std::alloc::Layout;
use std::ptr::{self, NonNull};

/// The system takes about as long as an increment to take this much memory back.
pub(super) const RELEASE_BYTES: usize = 512 << 10;
/// Filling or copying this much takes some microseconds.
const SLOW_BYTES: usize = 256 << 10;

pub(super) fn buffer_layout(size: usize) -> Layout {
    Layout::from_size_align(size.max(1), GRAIN).expect("the buffer was allocated with this layout")
}

impl Heap {
    /// Memory for an object or a stack to own.
    #[inline]
    pub fn new_buffer(&self, size: usize) -> VmResult<NonNull<u8>> {
        // SAFETY: null is allowed.
        unsafe { self.resize_buffer(ptr::null_mut(), 0, size) }
    }

    /// Grows or shrinks a buffer, which may move.
    ///
    /// # Safety
    /// `old` is null, or a buffer of this heap with `old_size` bytes that is not used again unless this fails.
    pub unsafe fn resize_buffer(&self, old: *mut u8, old_size: usize, size: usize) -> VmResult<NonNull<u8>> {
        let layout = Layout::from_size_align(size.max(1), GRAIN).map_err(|_| Fault::system_memory())?;
        // SAFETY: the size is not zero, and `old` was allocated here with the layout that is given for it.
        let new = unsafe {
            if !old.is_null() {
                self.allocator.realloc(old, buffer_layout(old_size), layout.size())
            } else if self.allocator.is_the_systems() {
                self.spare.allocate(layout)
            } else {
                self.allocator.alloc(layout)
            }
        };
        let new = NonNull::new(new).ok_or_else(|| self.system_refusal())?;
        self.uncharge(old_size.saturating_sub(size));
        self.charge(size.saturating_sub(old_size));
        if size >= SLOW_BYTES {
            self.ask_for_poll();
        }
        Ok(new)
    }

    /// # Safety
    /// `buffer` is one of this heap with this size, and is not used again.
    pub unsafe fn free_buffer(&self, buffer: *mut u8, size: usize) {
        self.uncharge(size);
        // SAFETY: the caller's promise.
        unsafe {
            if self.allocator.is_the_systems() {
                self.spare.free(buffer, buffer_layout(size));
            } else {
                self.allocator.dealloc(buffer, buffer_layout(size));
            }
        }
    }

    /// The same, for the sweep. A large buffer is given back a piece at a time, so that no increment takes long.
    ///
    /// # Safety
    /// As for `free_buffer`.
    pub unsafe fn free_swept_buffer(&self, buffer: *mut u8, size: usize) {
        if size > RELEASE_BYTES && self.allocator.is_the_systems() && !self.spare.has_room_for(size) {
            self.dead_buffers.borrow_mut().push((buffer, size));
        } else {
            // SAFETY: the caller's promise.
            unsafe { self.free_buffer(buffer, size) }
        }
    }

    /// Gives back about `most` bytes of the dead buffers. False if there were none.
    pub(super) fn release_dead_buffers(&self, mut most: usize) -> bool {
        let dead = &mut *self.dead_buffers.borrow_mut();
        let had_any = !dead.is_empty();
        while most > 0
            && let Some((buffer, size)) = dead.pop()
        {
            let left = size.saturating_sub(most);
            // SAFETY: the list holds each buffer once, with its size.
            unsafe {
                let rest = if left > 0 {
                    self.allocator.realloc(buffer, buffer_layout(size), left)
                } else {
                    ptr::null_mut()
                };
                if rest.is_null() {
                    self.allocator.dealloc(buffer, buffer_layout(size));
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
}
