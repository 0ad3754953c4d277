//! What the heap may point to that a copy of it does not have: the native stack, open files, and other people's code.

use crate::lua::ffi::native;
use crate::lua::state::Lua;
use crate::runtime::{Error, Result, Status};

const IS_BUNDLED: bool = cfg!(not(feature = "lua-external"));

impl Lua {
    pub(super) fn check_heap_is_self_contained(&self) -> Result<()> {
        if !IS_BUNDLED {
            return Err(Error::unavailable(
                "there are no snapshots of the engine's own Lua, whose userdata may own anything: build Plait \
                 with its bundled Lua",
            ));
        }
        if self.native.has_c_modules.get() {
            return Err(Error::unavailable(
                "there are no snapshots once Lua has opened a C module, whose memory cannot be copied",
            ));
        }
        Ok(())
    }

    /// A call that is under way has pointers between the native stack and the heap.
    pub(super) fn assert_idle(&self) {
        // SAFETY: the state is open.
        let is_idle = IS_BUNDLED && unsafe { native::plait_lua_is_idle(self.main().thread()) };
        assert!(is_idle, "Lua is running");
    }

    pub(super) fn no_memory_for_snapshot(&self) -> Error {
        let kilobytes = self.native.memory_used.get() / 1024;
        Error::new(
            Status::Memory,
            format!("there is no memory for a copy of Lua's heap, which has {kilobytes} KB"),
        )
    }

    pub(super) fn open_file_count(&self) -> usize {
        // SAFETY: it only reads the list.
        if IS_BUNDLED { unsafe { native::plait_lua_count_open_files(&self.native) } } else { 0 }
    }

    /// Their userdata count as closed from then on.
    pub(crate) fn close_files_after(&self, serial: u64) {
        if IS_BUNDLED {
            // SAFETY: no file is in use, since no script is running.
            unsafe { native::plait_lua_close_files_after(&self.native, serial) };
        }
    }
}
