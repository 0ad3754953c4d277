//! The tools work with values on a thread of their own. So it does not matter what the stopped ones were doing, how full
//! their stacks are, or which hooks they have.

use crate::lua::ffi::{self, tools};
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::lua::state::{Lua, WORKING_ROOM};
use crate::runtime::Result;
use std::ffi::c_void;

/// What evaluated code may allocate even if the heap is full, as it is where a script has run out of memory.
const ROOM_AT_THE_LIMIT: usize = 1 << 20;

/// A value that stays alive until the game goes on.
#[derive(Clone, Copy)]
pub struct KeptValue(i64);

impl Lua {
    /// Gives an empty stack to work that only looks.
    pub(super) fn inspect<R>(&self, look: impl FnOnce(LuaStack) -> Result<R>) -> Result<R> {
        self.unnoticed(|| self.on_own_thread(look))
    }

    /// Runs work that spends no fuel, meets no limit, and sets off no finalizer.
    pub(super) fn unnoticed<R>(&self, work: impl FnOnce() -> R) -> R {
        let main = self.main().thread();
        // SAFETY: the state is open.
        let is_held = unsafe { tools::plait_lua_hold_collector(main) };
        scopeguard::defer! {
            if is_held {
                // SAFETY: as above.
                unsafe { tools::plait_lua_release_collector(main) }
            }
        }
        self.without_limits(|| self.without_fuel(work))
    }

    /// Gives an empty stack to work that may run script code, under the usual limits.
    pub(super) fn on_own_thread<R>(&self, work: impl FnOnce(LuaStack) -> Result<R>) -> Result<R> {
        let was_at_work = self.tools.is_at_work.replace(true);
        let least_limit = self.native.memory_used.get() + ROOM_AT_THE_LIMIT;
        let outer_least_limit = self.tools.least_memory_limit.replace(least_limit);
        self.apply_memory_limit();
        scopeguard::defer! {
            self.tools.is_at_work.set(was_at_work);
            self.tools.least_memory_limit.set(outer_least_limit);
            self.apply_memory_limit();
        }

        self.protected_setup(|main| {
            let stack = self.unnoticed(|| {
                // SAFETY: it pushes one value, which is the thread and stays on the main one's stack.
                let stack = unsafe {
                    LuaStack::new(self, main.protect(0, |thread| tools::plait_lua_new_tool_thread(thread))?)
                };
                self.make_room_on(stack, 0).map(|()| stack)
            })?;
            self.run_whole(stack, || work(stack))
        })
    }

    /// For so many values, and the usual work on top of them.
    pub(super) fn make_room_on(&self, stack: LuaStack, count: usize) -> Result<()> {
        if stack.has_room(count + WORKING_ROOM) { Ok(()) } else { Err(self.stack_growth_error()) }
    }

    /// The registry has the table of kept values under this address, and only while there are any.
    fn key_of_kept_values(&self) -> *const c_void {
        std::ptr::from_ref(&self.tools.kept_count).cast()
    }

    fn push_kept_values(&self, stack: LuaStack) -> Result<()> {
        stack.push_pointer(self.key_of_kept_values());
        if stack.raw_get(ffi::LUA_REGISTRYINDEX) == ffi::LUA_TTABLE {
            return Ok(());
        }
        stack.pop(1);
        stack.push_table(0, 0)?;
        stack.push_pointer(self.key_of_kept_values());
        stack.push_copy(-2);
        stack.raw_set(ffi::LUA_REGISTRYINDEX)
    }

    pub(super) fn keep(&self, stack: LuaStack, index: StackIndex) -> Result<KeptValue> {
        let index = stack.absolute(index);
        let kept = KeptValue(self.tools.kept_count.get() + 1);
        self.tools.kept_count.set(kept.0);
        self.keep_in_place_of(stack, index, kept).map(|()| kept)
    }

    pub(super) fn keep_in_place_of(&self, stack: LuaStack, index: StackIndex, kept: KeptValue) -> Result<()> {
        let index = stack.absolute(index);
        self.push_kept_values(stack)?;
        stack.push_copy(index);
        stack.set_item(-2, kept.0)?;
        stack.pop(1);
        Ok(())
    }

    pub(super) fn push_kept(&self, stack: LuaStack, kept: KeptValue) -> Result<()> {
        self.push_kept_values(stack)?;
        stack.get_item(-1, kept.0);
        stack.remove(-2);
        Ok(())
    }

    pub(super) fn release_kept_values(&self) {
        if self.tools.kept_count.take() == 0 {
            return;
        }
        // If this fails, the values merely stay in memory until the next stop.
        let _ = self.inspect(|stack| {
            stack.push_pointer(self.key_of_kept_values());
            stack.push_nil();
            stack.raw_set(ffi::LUA_REGISTRYINDEX)
        });
    }
}
