//! Instances: tables in the runtime's slots, whose metatable is their class.

use crate::lua::ffi;
use crate::lua::ffi::native::{self, NativeFunction, UpdateBatch};
use crate::lua::scripts::files::FileId;
use crate::lua::state::Lua;
use crate::lua::state::registry::{RegistryTable, entry_key};
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{Entity, Error, Result, SKIP, ScriptId, Slot, Value, Values};
use std::cell::Cell;

pub fn push_instance(stack: LuaStack, slot: Slot) -> Result<()> {
    let entry_type = stack.push_entry(RegistryTable::Instances, slot as usize);
    if entry_type != ffi::LUA_TTABLE {
        return Err(Error::not_found("the instance is not there yet, or any more"));
    }
    Ok(())
}

impl Lua {
    pub(crate) fn file_of_script(&self, script: ScriptId) -> FileId {
        self.files.borrow().of_script(script).expect("the runtime hands back only Lua's own scripts")
    }

    pub(crate) fn file_of_instance(&self, slot: Slot) -> FileId {
        self.file_of_script(self.services.instance(slot).script)
    }

    pub(crate) fn create_instance(&self, slot: Slot, script: ScriptId, entity: Entity) -> Result<()> {
        let file = self.file_of_script(script);
        let outcome = self.protected_setup(|stack| {
            const CLASS: StackIndex = 1;
            const INSTANCE: StackIndex = 2;
            stack.push_entry(RegistryTable::Modules, file);
            stack.push_copy(CLASS);
            stack.push_integer(entry_key(file));
            stack.push_integer(entity as i64);
            stack.call_prelude("new_instance", 3, 2)?;
            stack.push_copy(INSTANCE);
            stack.set_entry(RegistryTable::Instances, slot as usize)?;
            if !stack.is_function(-1) {
                return Ok(());
            }

            stack.push_copy(INSTANCE);
            stack.push_copy(CLASS);
            stack.call(2, 0)?;
            stack.push_copy(CLASS);
            stack.call_prelude("note_constructed", 2, 0)
        });

        match outcome {
            Ok(()) => self.files.borrow_mut()[file].instance_count += 1,
            Err(_) => self.main().clear_entry(RegistryTable::Instances, slot as usize),
        }
        outcome
    }

    pub(crate) fn destroy_instance(&self, slot: Slot) {
        let file = self.file_of_instance(slot);
        self.files.borrow_mut()[file].instance_count -= 1;
        self.unfinished_fields.borrow_mut().remove(&slot);
        self.main().clear_entry(RegistryTable::Instances, slot as usize);
    }

    /// Drops all that an instance refers to, after it has run out of memory.
    pub(crate) fn empty_instance(&self, slot: Slot) {
        let _ = self.protected_without_limits(|stack| {
            push_instance(stack, slot)?;
            stack.push_entry(RegistryTable::Modules, self.file_of_instance(slot));
            stack.call_prelude("empty_instance", 2, 0)
        });
    }

    /// Runs the loop of `native/update.c`. An error ends that loop, so it is started again after the instance at fault.
    pub(crate) fn update_instances(&self, roster: &[Cell<Slot>], dt: f32) {
        let batch =
            UpdateBatch { roster: roster.as_ptr(), count: roster.len(), next: Cell::new(0), dt: dt.into() };
        while batch.next.get() < batch.count {
            let first = batch.next.get();
            let outcome = self.protected(|stack| {
                // SAFETY: it is called here alone, with the arguments that it needs, and the batch outlives the call.
                stack.push_function(unsafe { NativeFunction::new(native::plait_lua_update) });
                stack.push_pointer((&raw const batch).cast());
                stack.push_registry_table(RegistryTable::Instances);
                stack.push_text("OnUpdate")?;
                stack.call(3, 0)
            });
            let Err(error) = outcome else { return };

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

    /// After an error it says yes, so that the call meets the same error and reports it.
    pub(crate) fn instance_has(&self, slot: Slot, method: &str) -> bool {
        let found = self.protected(|stack| match push_instance(stack, slot) {
            Ok(()) => push_method(stack, method),
            Err(_) => Ok(false),
        });
        found.unwrap_or(true)
    }

    pub(crate) fn call_instance(
        &self,
        slot: Slot,
        method: &str,
        args: &[Value],
        out: &mut Values,
    ) -> Result<()> {
        self.protected(|stack| {
            push_instance(stack, slot)?;
            let has_method = push_method(stack, method)?;
            if !has_method {
                return Err(Error::not_found(format!("the instance no longer has a method '{method}'")));
            }
            stack.insert(-2);
            self.call_with_values(stack, args, out)
        })
    }
}

/// Pushes a field of the instance on top, and says whether it is a function.
fn push_method(stack: LuaStack, name: &str) -> Result<bool> {
    stack.get_member(name)?;
    Ok(stack.is_function(-1))
}
