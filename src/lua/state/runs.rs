//! The list of the runs that are under way, from which the tools put one call stack together. A *run* is a thread's
//! turn at running. The C side adds those of coroutines.

use crate::lua::ffi::tools::{self, Run};
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use std::mem::MaybeUninit;

impl Lua {
    /// Runs work that makes calls on top of those that a thread has now.
    #[inline]
    pub(crate) fn run_above<R>(&self, stack: LuaStack, work: impl FnOnce() -> R) -> R {
        self.as_run(stack, true, work)
    }

    /// Runs work that has all of a thread's calls, as resuming it does.
    #[inline]
    pub(crate) fn run_whole<R>(&self, stack: LuaStack, work: impl FnOnce() -> R) -> R {
        self.as_run(stack, false, work)
    }

    #[inline(always)]
    fn as_run<R>(&self, stack: LuaStack, is_above: bool, work: impl FnOnce() -> R) -> R {
        let outer = self.native.run.get();
        let mut run = MaybeUninit::uninit();
        // SAFETY: the thread is live, and the run is out of the list again before it goes.
        unsafe {
            tools::plait_lua_enter_run(stack.thread(), run.as_mut_ptr(), self.services.nesting(), is_above)
        };
        scopeguard::defer! { self.native.run.set(outer) }
        work()
    }

    /// Innermost first.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Run> + use<'_> {
        // SAFETY: each run that is in the list now belongs to a native frame further out than the caller's.
        let read = |run: *const Run| unsafe { run.as_ref() }.copied();
        std::iter::successors(read(self.native.run.get()), move |run| read(run.outer))
    }
}
