//! Instances: tables in the runtime's slots, whose metatable is their class.

use super::ffi;
use super::files::FileId;
use super::native::{self, Batch, NativeFunction};
use super::stack::{Root, Stack};
use super::state::{Vm, WORKING_ROOM};
use crate::runtime::{Entity, Error, Result, SKIP, ScriptId, Slot, Value, Values};
use std::cell::Cell;

fn key(slot: Slot) -> i64 {
    i64::from(slot) + 1
}

pub fn push_instance(stack: Stack, slot: Slot) -> Result<()> {
    if stack.push_entry(Root::Instances, key(slot)) != ffi::LUA_TTABLE {
        return Err(Error::not_found("the instance is not there yet, or any more"));
    }
    Ok(())
}

impl Vm {
    pub(super) fn file_of_script(&self, script: ScriptId) -> FileId {
        self.files.borrow().of_script(script).expect("the runtime hands back only Lua's own scripts")
    }

    pub(super) fn file_of_instance(&self, slot: Slot) -> FileId {
        self.file_of_script(self.runtime().instance(slot).script)
    }

    pub(super) fn create_instance(&self, slot: Slot, script: ScriptId, entity: Entity) -> Result<()> {
        let file = self.file_of_script(script);
        self.set_up(|stack| {
            stack.push_entry(Root::Modules, file as i64);
            stack.push_integer(entity as i64);
            stack.call_core("create", 2, 1)?;
            stack.set_entry(Root::Instances, key(slot))?;
            Ok(())
        })?;
        self.files.borrow_mut()[file].instances += 1;
        Ok(())
    }

    pub(super) fn destroy_instance(&self, slot: Slot) {
        let file = self.file_of_instance(slot);
        self.files.borrow_mut()[file].instances -= 1;
        self.main().clear_entry(Root::Instances, key(slot));
    }

    pub(super) fn empty_instance(&self, slot: Slot) {
        let _ = self.bookkeeping(|stack| {
            push_instance(stack, slot)?;
            stack.call_core("empty", 1, 0)
        });
    }

    pub(super) fn update_instances(&self, roster: &[Cell<Slot>], dt: f32) {
        let batch = Batch { roster: roster.as_ptr(), count: roster.len(), next: Cell::new(0), dt: dt.into() };
        while batch.next.get() < batch.count {
            let first = batch.next.get();
            let outcome = self.enter(|stack| {
                // SAFETY: it is called here alone, with the arguments that it needs, and the batch outlives the call.
                stack.push_function(unsafe { NativeFunction::new(native::plait_lua_update) });
                stack.push_pointer((&raw const batch).cast());
                stack.push_root(Root::Instances);
                stack.push_text("OnUpdate")?;
                stack.call(3, 0)
            });
            let Err(error) = outcome else { return };
            if batch.next.get() == first {
                // Not even the loop could start, so the instance that was due takes the blame.
                batch.next.set(first + 1);
                if roster[first].get() & SKIP == 0 {
                    self.runtime().fault(roster[first].get(), error);
                }
            } else {
                self.runtime().fault(self.runtime().current_instance().expect("the loop stored it"), error);
            }
        }
    }

    /// After an error it says yes, so that the call meets the same error and reports it.
    pub(super) fn instance_has(&self, slot: Slot, method: &str) -> bool {
        let found = self.enter(|stack| Ok(push_instance(stack, slot).is_ok() && push_method(stack, method)?));
        found.unwrap_or(true)
    }

    pub(super) fn call_instance(
        &self,
        slot: Slot,
        method: &str,
        args: &[Value],
        out: &mut Values,
    ) -> Result<()> {
        self.enter(|stack| {
            push_instance(stack, slot)?;
            if !push_method(stack, method)? {
                return Err(Error::not_found(format!("the instance no longer has a method '{method}'")));
            }
            stack.insert(-2);
            self.finish_call(stack, args, out)
        })
    }

    /// Calls the function at the bottom of the stack with what is above it and `args`.
    pub(super) fn finish_call(&self, stack: Stack, args: &[Value], out: &mut Values) -> Result<()> {
        self.push_values(stack, args)?;
        // The function stays below its results, for the place of an error about them.
        stack.push_copy(1);
        stack.insert(1);
        stack.call(stack.top() - 2, ffi::LUA_MULTRET)?;
        self.read_values(stack, 2, out).map_err(|error| {
            stack.set_top(1);
            let place = stack.is_function(1) && stack.has_room(WORKING_ROOM);
            match place.then(|| super::errors::Frame::of_function(stack)).flatten() {
                Some(frame) => error.about("bad result").at(frame.file, frame.line, 0),
                None => error.about("bad result"),
            }
        })
    }
}

/// Pushes a field of the instance on top, and says whether it is a function.
fn push_method(stack: Stack, name: &str) -> Result<bool> {
    stack.get_member(name)?;
    Ok(stack.is_function(-1))
}
