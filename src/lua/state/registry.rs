//! The tables that the binding keeps in Lua's registry, where no script can reach them.

use crate::lua::ffi;
use crate::lua::state::protected::OPERATION_ROOM;
use crate::lua::state::stack::LuaStack;
use crate::runtime::Result;
use std::ffi::{c_int, c_void};

/// Those that the C side uses come first. The registry also has the metatable of each component, struct and class of
/// the engine, under the address of its layout.
#[derive(Clone, Copy)]
pub enum RegistryTable {
    /// Instances, by slot.
    Instances = 1,
    /// Functions that the runtime holds, by token.
    Functions,
    /// The names of methods, by symbol.
    MethodNames,
    /// The metatable of each script's instances, by its file's id.
    MetatablesOfScripts,
    /// What the prelude offers.
    Prelude,
    /// Threads of tasks, by token.
    Tasks,
    /// What each file returned, by its id.
    Modules,
    /// The index of each component, by its name.
    Components,
    /// The userdata for each of the engine's objects, by its id. It is weak.
    Objects,
    /// The metatable of the userdata that holds another language's function.
    ForeignMetatable,
    /// The function that stands for each of those, by its handle, and the handle by the function. It is weak.
    ForeignFunctions,
    /// The record of the file that each table and function came from.
    Owners,
}

impl RegistryTable {
    pub const ALL: [Self; 12] = [
        Self::Instances,
        Self::Functions,
        Self::MethodNames,
        Self::MetatablesOfScripts,
        Self::Prelude,
        Self::Tasks,
        Self::Modules,
        Self::Components,
        Self::Objects,
        Self::ForeignMetatable,
        Self::ForeignFunctions,
        Self::Owners,
    ];

    /// Negative, since an engine's `luaL_ref` takes the positive keys.
    pub fn key(self) -> i64 {
        -(self as i64)
    }
}

/// The key for a slot, a token or a file's id. Those count from 0, and Lua's arrays from 1.
pub fn entry_key(id: usize) -> i64 {
    id as i64 + 1
}

/// The slot, token or id that has this key.
pub fn entry_id(key: i64) -> Option<usize> {
    usize::try_from(key.checked_sub(1)?).ok()
}

impl LuaStack<'_> {
    #[inline]
    pub fn push_registry_table(self, table: RegistryTable) {
        // SAFETY: there is room, and the registry is a table.
        unsafe { ffi::lua_rawgeti(self.with_room(1), ffi::LUA_REGISTRYINDEX, table.key()) };
    }

    pub fn push_globals(self) {
        self.get_item(ffi::LUA_REGISTRYINDEX, ffi::LUA_RIDX_GLOBALS);
    }

    /// Pushes an entry of one of these tables, and returns its type.
    #[inline]
    pub fn push_entry(self, table: RegistryTable, id: usize) -> c_int {
        self.push_registry_table(table);
        let entry_type = self.get_item(-1, entry_key(id));
        self.remove(-2);
        entry_type
    }

    /// Pops a value into one of these tables.
    pub fn set_entry(self, table: RegistryTable, id: usize) -> Result<()> {
        self.push_registry_table(table);
        self.insert(-2);
        self.set_item(-2, entry_key(id))?;
        self.pop(1);
        Ok(())
    }

    /// Lets go of an entry. It becomes false, since nil would make Lua rebuild the table again and again as entries
    /// come and go. Returns the address of what it was.
    pub fn clear_entry(self, table: RegistryTable, id: usize) -> *const c_void {
        let stack = self.above();
        if !stack.has_room(2 * OPERATION_ROOM) {
            return std::ptr::null();
        }

        let entry_type = stack.push_entry(table, id);
        let address = stack.address(-1);
        if entry_type != ffi::LUA_TNIL {
            stack.push_bool(false);
            stack.set_entry(table, id).expect("a key that is there needs no memory");
        }
        stack.set_top(0);
        address
    }
}
