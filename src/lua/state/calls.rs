//! The ways in which Rust runs work in the Lua state, and which limits apply to each.
//!
//! These four are the ways in. Each is `isolated`, and none lets an error or a fault out as anything but a value.
//!
//! | | For | Time and memory limits | What it allocates | Its error |
//! |---|---|---|---|---|
//! | `protected` | calling scripts | the caller's | may be a leak | is returned |
//! | `protected_setup` | loads, new instances, the engine's values | the caller's | is no leak | is returned |
//! | `protected_without_limits` | the binding's own work | none | is no leak | is returned |
//! | `cleanup_callback` | `__gc` and `__close` | a clock of its own | may be a leak | is reported later |
//!
//! The first three give their work an empty stack, on which each operation that can fail is a protected call of
//! its own (see `protected.rs`). These three change one thing for part of such work:
//!
//! | | Inside it |
//! |---|---|
//! | `isolated` | no task further out can be suspended, and a fault ends here |
//! | `without_limits` | no timeout is raised, and no allocation is refused |
//! | `without_fuel` | nothing is added to the count of spent fuel, but the time limit holds |

use crate::lua::ffi::native::LimitFault;
use crate::lua::ffi::{self, hooks};
use crate::lua::state::stack::LuaStack;
use crate::lua::state::{Lua, WORKING_ROOM};
use crate::runtime::Result;
use std::ffi::c_int;
use std::ptr::null_mut;

impl Lua {
    /// Calls `run` with an empty stack, and takes off what it leaves there.
    #[inline]
    pub(crate) fn protected<R>(&self, run: impl FnOnce(LuaStack) -> Result<R>) -> Result<R> {
        let stack = self.main().above();
        if !stack.has_room(WORKING_ROOM) {
            return Err(self.stack_growth_error());
        }

        let outcome = self.isolated(|| {
            let outcome = self.run_above(stack, || hooks::catch_panic(|| run(stack)));
            if self.has_fault() { Err(self.fault_error()) } else { outcome }
        });
        self.raised_is_on_top.set(false);
        stack.set_top(0);
        outcome
    }

    /// `protected`, to make what a script starts out with or what the engine hands it.
    pub(crate) fn protected_setup<R>(&self, run: impl FnOnce(LuaStack) -> Result<R>) -> Result<R> {
        let was_setting_up = self.is_setting_up.replace(true);
        let outcome = self.protected(run);
        self.is_setting_up.set(was_setting_up);
        outcome
    }

    pub(crate) fn protected_without_limits<R>(&self, run: impl FnOnce(LuaStack) -> Result<R>) -> Result<R> {
        self.without_limits(|| self.protected(run))
    }

    /// Runs script code that belongs to no callback as a callback of its own. `run` returns Lua's status, and
    /// leaves any error on `stack`. Returns whether the code ran away.
    pub(crate) fn cleanup_callback(&self, stack: LuaStack, what: &str, run: impl FnOnce() -> c_int) -> bool {
        let mut ran_away = false;
        self.services.finalizer_callback(|| {
            self.isolated(|| {
                let status = self.with_unlimited(false, run);
                if status != ffi::LUA_OK {
                    let error = self.caught_error(stack, status).about(what);
                    ran_away = error.is_runaway();
                    self.defer_error(error);
                }
            });
        });
        ran_away
    }

    /// Runs `run` isolated from any script further out: it cannot suspend that script's task, and a fault ends here.
    #[inline]
    pub(crate) fn isolated<R>(&self, run: impl FnOnce() -> R) -> R {
        let native = &self.native;
        let suspendable = native.suspendable.replace(null_mut());
        let overdue_polls = native.overdue_polls.replace(0);
        let fault = native.fault.replace(LimitFault::None);
        let limit_error = self.limit_error.take();
        let unwinding_error = self.unwinding_error.take();

        let result = run();

        native.suspendable.set(suspendable);
        native.overdue_polls.set(overdue_polls);
        native.fault.set(fault);
        self.limit_error.set(limit_error);
        self.unwinding_error.set(unwinding_error);
        result
    }

    /// Runs what must not stop halfway. It must run no script code.
    pub(crate) fn without_limits<R>(&self, run: impl FnOnce() -> R) -> R {
        self.with_unlimited(true, run)
    }

    fn with_unlimited<R>(&self, is_unlimited: bool, run: impl FnOnce() -> R) -> R {
        let was_unlimited = self.is_unlimited.replace(is_unlimited);
        self.apply_memory_limit();
        let result = run();
        self.is_unlimited.set(was_unlimited);
        self.apply_memory_limit();
        result
    }

    /// Runs Lua code whose length, or whose moment, depends on addresses and so differs from run to run. It still
    /// polls when the alarm is raised.
    #[inline]
    pub(crate) fn without_fuel<R>(&self, run: impl FnOnce() -> R) -> R {
        let outer_counter = self.native.fuel.replace(self.native.uncounted_fuel.as_ptr());
        scopeguard::defer! { self.native.fuel.set(outer_counter) }
        run()
    }

    pub(crate) fn is_counting_fuel(&self) -> bool {
        self.native.fuel.get() != self.native.uncounted_fuel.as_ptr()
    }

    pub(crate) fn is_setting_up(&self) -> bool {
        self.is_setting_up.get() || self.is_unlimited.get()
    }

    pub(crate) fn is_unlimited(&self) -> bool {
        self.is_unlimited.get()
    }

    /// Tells the allocator of the limit that holds now.
    pub(crate) fn apply_memory_limit(&self) {
        let limit = self.services.limits().memory_bytes;
        let own_bytes = self.own_bytes.get();
        let allowed = limit.saturating_add(self.leak_recovery.extra_room()).saturating_add(own_bytes);
        let allowed = allowed.max(self.tools.least_memory_limit());
        self.native.memory_limit.set(if self.is_unlimited() { usize::MAX } else { allowed });
        self.native.sample_above.set(limit / 2 + own_bytes);
    }
}

/// For the prelude: takes the bytes by which its copies of script data have grown or shrunk.
pub fn count_own_bytes(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let change = stack.integer(1).unwrap_or_default() as isize;
    lua.own_bytes.set(lua.own_bytes.get().saturating_add_signed(change));
    lua.apply_memory_limit();
    Ok(0)
}
