//! The memory that a Lua state lives in, and copies of it. `native/arena.c` and `native/heap_copies.c` do the work.

use crate::lua::ffi::native::{self, NativeArena, NativeHeapCopy};
use crate::runtime::EngineAllocator;
use std::ptr::NonNull;
use std::rc::Rc;

pub struct Arena(NonNull<NativeArena>);

impl Arena {
    pub fn new(engine: Option<EngineAllocator>) -> Option<Self> {
        let has_pages = std::env::var_os("PLAIT_LUA_HEAP").is_none_or(|mode| mode != "blocks");
        // SAFETY: the C side copies the allocator.
        NonNull::new(unsafe { native::plait_lua_new_arena(engine.as_ref(), has_pages) }).map(Self)
    }

    pub fn native(&self) -> *mut NativeArena {
        self.0.as_ptr()
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // SAFETY: the state and each copy keep it alive.
        unsafe { native::plait_lua_free_arena(self.native()) }
    }
}

/// No part of the arena that it has is given back to the system while it has it.
pub struct HeapCopy {
    arena: Rc<Arena>,
    native: NonNull<NativeHeapCopy>,
    is_filled: bool,
}

impl HeapCopy {
    pub fn new(arena: &Rc<Arena>) -> Option<Self> {
        // SAFETY: the arena is alive.
        let native = NonNull::new(unsafe { native::plait_lua_new_heap_copy(arena.native()) })?;
        Some(Self { arena: arena.clone(), native, is_filled: false })
    }

    pub fn is_of(&self, arena: &Rc<Arena>) -> bool {
        Rc::ptr_eq(&self.arena, arena)
    }

    /// Copies the arena as it is now, and returns whether there was memory for that.
    pub fn fill(&mut self) -> bool {
        // SAFETY: the copy is of this arena.
        self.is_filled = unsafe { native::plait_lua_copy_heap(self.arena.native(), self.native.as_ptr()) };
        self.is_filled
    }

    /// # Safety
    /// The state is open, and neither is it in use nor was it when the copy was filled. Whatever else points into the
    /// arena is put back too before it is used.
    pub unsafe fn restore(&self) {
        assert!(self.is_filled, "the snapshot of Lua's heap is empty");
        // SAFETY: the caller's promise.
        unsafe { native::plait_lua_restore_heap(self.arena.native(), self.native.as_ptr()) }
    }
}

impl Drop for HeapCopy {
    fn drop(&mut self) {
        // SAFETY: the copy is of this arena.
        unsafe { native::plait_lua_free_heap_copy(self.arena.native(), self.native.as_ptr()) }
    }
}
