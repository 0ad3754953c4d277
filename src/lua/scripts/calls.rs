//! The engine's calls of instances. `native/calls.c` makes them.

use crate::lua::ffi::native::{self, RosterBatch};
use crate::lua::state::Lua;
use crate::lua::state::registry::RegistryTable;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{CallList, ListedCall, Result, SKIP, ScriptId, Slot, Symbol, Value, Values};
use std::cell::Cell;

/// Where a call leaves the method that it has found, above the message handler.
const METHOD: StackIndex = 2;

fn call_of<'a>(slot: Slot, method: Symbol, args: &'a [Value<'a>]) -> ListedCall<'a> {
    ListedCall { slot, method, function: 0, args: args.into() }
}

impl Lua {
    /// A permanent name is kept in the registry from then on.
    pub(crate) fn push_method_name(&self, stack: LuaStack, method: Symbol) -> Result<()> {
        stack.push_text(&self.services.symbol_name(method))?;
        if !method.is_permanent() {
            return Ok(());
        }

        // With no gaps, the names stay in the array part of their table.
        self.without_limits(|| {
            let known = self.named_methods.borrow().len();
            for index in known..=method.index() {
                stack.push_bool(false);
                stack.set_entry(RegistryTable::MethodNames, index)?;
                self.named_methods.borrow_mut().push(false);
            }
            stack.push_copy(-1);
            stack.set_entry(RegistryTable::MethodNames, method.index())
        })?;
        self.named_methods.borrow_mut()[method.index()] = true;
        Ok(())
    }

    pub(crate) fn instances_may_have(&self, script: ScriptId, method: Symbol) -> bool {
        let is_named = self.named_methods.borrow().get(method.index()) == Some(&true);
        if !is_named {
            // Making its name may run a finalizer. The call that follows does that.
            return true;
        }
        let Some(file) = self.files.borrow().of_script(script) else { return false };
        // SAFETY: the state is open.
        unsafe { native::plait_lua_may_have_method(self.main().thread(), file, method) }
    }

    /// An error ends the C side's loop, so that is started again after the instance at fault.
    pub(crate) fn call_roster(&self, roster: &[Cell<Slot>], method: Symbol, args: &[Value]) {
        let batch = RosterBatch {
            roster: roster.as_ptr(),
            count: roster.len(),
            next: Cell::new(0),
            method,
            args: args.into(),
            calls_any_value: method == self.on_update,
        };
        while batch.next.get() < batch.count {
            let first = batch.next.get();
            // SAFETY: `protected` has made room, and the C side catches every error.
            let run = |stack: LuaStack| unsafe { native::plait_lua_run_roster(stack.thread(), &batch) };
            let Err(error) = self.protected(|stack| stack.check_call(run(stack))) else { return };

            if batch.next.get() == first {
                // Not even the loop could start, so the instance that was due takes the blame.
                batch.next.set(first + 1);
                if roster[first].get() & SKIP == 0 {
                    self.services.fault(roster[first].get(), error);
                }
            } else {
                let slot = self.services.current_instance().expect("the loop stored it");
                self.services.fault(slot, error);
            }
        }
    }

    pub(crate) fn call_list(&self, list: &CallList) -> Result<()> {
        self.protected(|stack| {
            // SAFETY: as in `call_roster`. The progress never goes past the end of the calls.
            stack.check_call(unsafe {
                native::plait_lua_run_list(stack.thread(), list.calls.as_ptr(), list.progress)
            })
        })
    }

    /// After an error it says yes, so that the call meets the same error and reports it.
    pub(crate) fn instance_has(&self, slot: Slot, method: Symbol) -> bool {
        let found = self.protected(|stack| {
            // SAFETY: as in `call_roster`.
            stack.check_call(unsafe {
                native::plait_lua_find_method(stack.thread(), &call_of(slot, method, &[]))
            })?;
            Ok(stack.top() >= METHOD)
        });
        found.unwrap_or(true)
    }

    /// Returns false if the instance has no such method.
    #[inline]
    pub(crate) fn call_instance(
        &self,
        slot: Slot,
        method: Symbol,
        args: &[Value],
        out: &mut Values,
    ) -> Result<bool> {
        self.protected(|stack| {
            // SAFETY: as in `call_roster`.
            stack.check_call(unsafe {
                native::plait_lua_call_method(stack.thread(), &call_of(slot, method, args))
            })?;
            let top = stack.top();
            if top > METHOD {
                self.read_results(stack, METHOD, out)?;
            }
            Ok(top >= METHOD)
        })
    }
}
