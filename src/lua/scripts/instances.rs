//! Instances: tables in the runtime's slots, whose metatable is their class.

use crate::lua::ffi::{self, native};
use crate::lua::scripts::files::FileId;
use crate::lua::state::Lua;
use crate::lua::state::registry::{RegistryTable, entry_key};
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{Entity, Error, Result, ScriptId, Slot};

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

    /// The same for a script that may have no instance. The runtime still knows a module that a restore has undone.
    pub(crate) fn find_file_of_script(&self, script: ScriptId) -> Result<FileId> {
        self.files.borrow().of_script(script).ok_or_else(|| {
            let name = self.services.script(script).name;
            Error::not_found(format!(
                "'{name}' is not loaded: it was required only after the world was saved, or the snapshot taken"
            ))
        })
    }

    pub(crate) fn file_of_instance(&self, slot: Slot) -> FileId {
        self.file_of_script(self.services.instance(slot).script)
    }

    pub(crate) fn create_instance(&self, slot: Slot, script: ScriptId, entity: Entity) -> Result<()> {
        let file = self.find_file_of_script(script)?;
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
            self.slots.borrow_mut().insert(stack.address(INSTANCE), slot);

            let has_others = self.files.borrow()[file].instance_count > 0;
            stack.push_copy(INSTANCE);
            self.watch_instance(stack, file, has_others)?;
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
            Err(_) => self.free_slot(slot),
        }
        outcome
    }

    /// Pops a new instance, whose keys and metatable tell which methods its script may have.
    pub(crate) fn watch_instance(&self, stack: LuaStack, file: FileId, has_others: bool) -> Result<()> {
        assert!(stack.is_table(-1), "an instance was expected");
        // SAFETY: it takes the instance, which is a table.
        unsafe { stack.protect(1, |thread| native::plait_lua_watch_instance(thread, file, has_others)) }
    }

    /// Lets go of them all, for a saved world to take their place.
    pub(crate) fn forget_instances(&self) {
        for slot in self.slots.take().into_values() {
            self.main().clear_entry(RegistryTable::Instances, slot as usize);
        }
        self.unfinished_fields.borrow_mut().clear();
        let files = &mut *self.files.borrow_mut();
        for id in files.ids() {
            files[id].instance_count = 0;
        }
    }

    pub(crate) fn destroy_instance(&self, slot: Slot) {
        let file = self.file_of_instance(slot);
        self.files.borrow_mut()[file].instance_count -= 1;
        self.unfinished_fields.borrow_mut().remove(&slot);
        self.free_slot(slot);
    }

    fn free_slot(&self, slot: Slot) {
        let table = self.main().clear_entry(RegistryTable::Instances, slot as usize);
        self.slots.borrow_mut().remove(&table);
    }

    /// The slot of a table that is an instance, unless that has been destroyed.
    pub(crate) fn slot_at(&self, stack: LuaStack, index: StackIndex) -> Option<Slot> {
        self.slots.borrow().get(&stack.address(index)).copied().filter(|_| stack.is_table(index))
    }

    /// Drops all that an instance refers to, after it has run out of memory.
    pub(crate) fn empty_instance(&self, slot: Slot) {
        let _ = self.protected_without_limits(|stack| {
            push_instance(stack, slot)?;
            stack.push_entry(RegistryTable::Modules, self.file_of_instance(slot));
            stack.call_prelude("empty_instance", 2, 0)
        });
    }
}
