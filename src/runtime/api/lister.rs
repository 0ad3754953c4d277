//! Asking the engine which entities have a component.

use crate::runtime::base::Entity;
use std::ffi::c_void;

/// `plait_entity_lister`.
pub type ListFn = unsafe extern "C" fn(*mut Entity, usize, *mut c_void) -> usize;

#[derive(Clone, Copy, Debug)]
pub struct Lister {
    function: ListFn,
    user: *mut c_void,
}

// SAFETY: other threads only carry a lister along with its declaration; scripts run on one thread at a time.
unsafe impl Send for Lister {}
// SAFETY: as above.
unsafe impl Sync for Lister {}

impl Lister {
    /// For declarations that were read from a file: no entity has the component.
    pub const UNBOUND: Self = Self { function: nobody, user: std::ptr::null_mut() };

    /// # Safety
    /// For as long as the runtime lives, `function` may be called with `user`, and keeps within the room that it gets.
    pub unsafe fn new(function: ListFn, user: *mut c_void) -> Self {
        Self { function, user }
    }

    pub fn count(&self) -> usize {
        self.fill(&mut [])
    }

    /// Writes as many entities as there is room for, and returns how many there are.
    pub fn fill(&self, room: &mut [Entity]) -> usize {
        // SAFETY: `new` vouches for the function.
        unsafe { (self.function)(room.as_mut_ptr(), room.len(), self.user) }
    }
}

extern "C" fn nobody(_: *mut Entity, _: usize, _: *mut c_void) -> usize {
    0
}
