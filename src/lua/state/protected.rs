//! What can be done to a [`LuaStack`] that may fail: whatever allocates, or runs script code.
//!
//! Lua raises an error by `longjmp`, which must pass no Rust frame that has something to drop or catches panics.
//! So each operation here is a protected call of its own, and its error comes back as a `Result`.

use crate::lua::ffi::native::{self, NativeFunction, VectorKind};
use crate::lua::ffi::{self, Thread, hooks};
use crate::lua::state::registry::RegistryTable;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::Result;
use std::ffi::{CStr, c_int, c_void};

/// The most that one operation pushes, with what the call around it needs.
pub(super) const OPERATION_ROOM: usize = 4;

impl LuaStack<'_> {
    /// Runs calls of Lua's API that may raise. They see at least the top `taken` values, which on an error are
    /// replaced by the value that was raised.
    ///
    /// # Safety
    /// `operation` keeps the contracts of Lua's API, uses only negative indexes into the top `taken` values and
    /// its own, and cannot panic. Being `Copy`, it owns nothing, and it must make nothing that needs dropping.
    #[inline]
    pub unsafe fn protect<R: Copy, F: FnOnce(Thread) -> R + Copy>(
        self,
        taken: c_int,
        operation: F,
    ) -> Result<R> {
        unsafe extern "C-unwind" fn run<R, F: FnOnce(Thread) -> R + Copy>(thread: Thread, data: *mut c_void) {
            // SAFETY: `protect` passes this pair, and waits.
            let (operation, result) = unsafe { &mut *data.cast::<(F, Option<R>)>() };
            *result = Some(operation(thread));
        }

        assert!(taken == 0 || taken <= self.top(), "the Lua stack has too few values");
        let mut data = (operation, None);
        let thread = self.with_room(OPERATION_ROOM);
        // SAFETY: the values and the room are there, and the caller vouches for the operation.
        let status = unsafe { native::plait_lua_protect(thread, run::<R, F>, (&raw mut data).cast(), taken) };

        let (_, result) = data;
        match result {
            Some(result) if status == ffi::LUA_OK => Ok(result),
            _ => Err(self.lua.caught_error(self, status)),
        }
    }

    /// `protect`, for an operation that also needs a table from anywhere on the stack. It is given its index.
    ///
    /// # Safety
    /// As for `protect`.
    #[inline]
    unsafe fn protect_on_table<R: Copy>(
        self,
        table: StackIndex,
        taken: c_int,
        operation: impl FnOnce(Thread, c_int) -> R + Copy,
    ) -> Result<R> {
        let index = self.table(table);
        if cfg!(not(feature = "lua-external")) {
            // SAFETY: the caller's promise. The bundled Lua runs it in this very frame, so the index holds.
            return unsafe { self.protect(taken, move |thread| operation(thread, index)) };
        }

        self.push_copy(table);
        self.insert(-taken - 1);
        let copy = self.absolute(-taken - 1);
        // SAFETY: the caller's promise. A stock Lua runs it in a new frame, at whose bottom is the copy.
        let result = unsafe { self.protect(taken + 1, move |thread| operation(thread, 1)) }?;
        self.remove(copy);
        Ok(result)
    }

    #[inline]
    pub fn push_text(self, text: &str) -> Result<()> {
        self.push_bytes(text.as_bytes())
    }

    #[inline]
    pub fn push_bytes(self, bytes: &[u8]) -> Result<()> {
        // SAFETY: Lua copies the bytes.
        unsafe {
            self.protect(0, |thread| _ = ffi::lua_pushlstring(thread, bytes.as_ptr().cast(), bytes.len()))
        }
    }

    /// Makes the table on top weak: `mode` is its `__mode`.
    pub fn make_weak(self, mode: &str) -> Result<()> {
        self.push_table(0, 1)?;
        self.push_text(mode)?;
        self.set_field(-2, "__mode")?;
        self.set_metatable(-2);
        Ok(())
    }

    /// Pops one value, and pushes a function that has it as its upvalue.
    pub fn push_closure(self, function: NativeFunction) -> Result<()> {
        let function = function.get();
        // SAFETY: it takes the one value.
        unsafe { self.protect(1, |thread| ffi::lua_pushcclosure(thread, function, 1)) }
    }

    /// The sizes are hints.
    pub fn push_table(self, items: usize, fields: usize) -> Result<()> {
        let [items, fields] = [items, fields].map(|size| c_int::try_from(size).unwrap_or_default());
        // SAFETY: it pushes one value.
        unsafe { self.protect(0, |thread| ffi::lua_createtable(thread, items, fields)) }
    }

    pub fn push_userdata(self, size: usize) -> Result<*mut c_void> {
        // SAFETY: it pushes one value.
        unsafe { self.protect(0, |thread| ffi::lua_newuserdatauv(thread, size, 0)) }
    }

    #[inline]
    pub fn push_vector(self, kind: VectorKind, parts: &[f32]) -> Result<()> {
        use VectorKind::{Quat, Vec2, Vec3, Vec4};
        assert!(matches!((kind, parts.len()), (Vec2, 2) | (Vec3, 3) | (Vec4 | Quat, 4)), "not a vector");
        // SAFETY: the kind has as many parts as there are.
        unsafe { self.protect(0, |thread| native::plait_lua_push_vector(thread, kind, parts.as_ptr())) }
    }

    /// The name of a value's type, for messages.
    pub fn type_name(self, index: StackIndex) -> String {
        let top = self.top();
        let name = match self.push_type_name(index) {
            Ok(()) => self.lossy_text(-1),
            Err(_) => "value".to_owned(),
        };
        self.set_top(top);
        name
    }

    pub fn push_type_name(self, index: StackIndex) -> Result<()> {
        if self.type_of(index) < ffi::LUA_TNIL {
            return self.push_text("no value");
        }
        self.push_copy(index);
        // SAFETY: the name lives as long as the value, which is below it.
        unsafe {
            self.protect(1, |thread| _ = ffi::lua_pushstring(thread, native::plait_lua_type_name(thread, -1)))
        }?;
        self.remove(-2);
        Ok(())
    }

    /// Joins the top `count` strings.
    pub fn concat(self, count: c_int) -> Result<()> {
        assert!(count >= 0);
        // SAFETY: it takes those values.
        unsafe { self.protect(count, |thread| ffi::lua_concat(thread, count)) }
    }

    /// Pushes a table's field, ignoring its metatable, and returns its type.
    #[inline]
    pub fn get_field(self, table: StackIndex, name: &str) -> Result<c_int> {
        let table = self.absolute(table);
        self.push_text(name)?;
        Ok(self.raw_get(table))
    }

    /// Pops a value and its key into a table, ignoring its metatable.
    #[inline]
    pub fn raw_set(self, table: StackIndex) -> Result<()> {
        // SAFETY: it takes the key and the value.
        unsafe { self.protect_on_table(table, 2, |thread, table| ffi::lua_rawset(thread, table)) }
    }

    /// Pops a value into a table, ignoring its metatable.
    #[inline]
    pub fn set_item(self, table: StackIndex, key: i64) -> Result<()> {
        // SAFETY: it takes the value.
        unsafe { self.protect_on_table(table, 1, |thread, table| ffi::lua_rawseti(thread, table, key)) }
    }

    /// Pops a value into a table's field, ignoring its metatable.
    pub fn set_field(self, table: StackIndex, name: &str) -> Result<()> {
        let table = self.absolute(table);
        self.push_text(name)?;
        self.insert(-2);
        self.raw_set(table)
    }

    /// Adds functions to the table on top.
    pub fn set_functions(self, functions: &[(&str, NativeFunction)]) -> Result<()> {
        for (name, function) in functions {
            self.push_function(*function);
            self.set_field(-2, name)?;
        }
        Ok(())
    }

    /// Replaces the key on top with the next key and its value; or pops it, at the end.
    #[inline]
    pub fn next(self, table: StackIndex) -> Result<bool> {
        // SAFETY: it takes the key.
        unsafe { self.protect_on_table(table, 1, |thread, table| ffi::lua_next(thread, table) != 0) }
    }

    /// How many entries a table has, and whether their keys are exactly 1 to that number.
    pub fn count_entries(self, table: StackIndex) -> Result<(usize, bool)> {
        self.table(table);
        self.push_copy(table);
        let mut is_list = false;
        let is_list_out = &raw mut is_list;
        // SAFETY: it pops the table, and the flag outlives the call.
        let count =
            unsafe { self.protect(1, |thread| native::plait_lua_count_entries(thread, is_list_out)) }?;
        Ok((count, is_list))
    }

    /// Compiles text, never a precompiled chunk. Pushes the function and says so, or pushes why it could not.
    pub fn load(self, text: &str, name: &CStr) -> Result<bool> {
        let start = text.as_ptr().cast();
        let text_only = c"t".as_ptr();
        // SAFETY: there is room for the result, and the compiler catches its own errors.
        let status =
            unsafe { ffi::luaL_loadbufferx(self.with_room(1), start, text.len(), name.as_ptr(), text_only) };
        if status == ffi::LUA_ERRMEM || self.lua.has_fault() {
            return Err(self.lua.caught_error(self, status));
        }
        Ok(status == ffi::LUA_OK)
    }
}

/// What runs script code.
impl LuaStack<'_> {
    /// Calls the function that is below the top `arguments` values. An error is placed where it was raised, and
    /// its value is left on top.
    #[inline]
    pub fn call(self, arguments: c_int, results: c_int) -> Result<()> {
        let handler = self.absolute(-arguments - 1);
        self.push_function(hooks::MESSAGE_HANDLER);
        self.insert(handler);
        let status = self.try_call(arguments, results, Some(handler));
        self.remove(handler);
        self.check_call(status)
    }

    /// The outcome of a protected call that had the message handler.
    #[inline]
    pub fn check_call(self, status: c_int) -> Result<()> {
        if status == ffi::LUA_OK && !self.lua.has_fault() {
            return Ok(());
        }
        let error = self.lua.caught_error(self, status);
        self.lua.raised_is_on_top.set(true);
        Err(error)
    }

    /// Returns Lua's status; an error is left on the stack.
    #[inline]
    pub fn try_call(self, arguments: c_int, results: c_int, handler: Option<StackIndex>) -> c_int {
        assert!((0..self.top()).contains(&arguments) && results >= ffi::LUA_MULTRET);
        let handler = handler.map_or(0, |index| self.occupied(index));
        let thread = if results > 1 { self.with_room(results as usize) } else { self.thread() };
        // SAFETY: the function and its arguments are there, and room for the results.
        unsafe { ffi::lua_pcallk(thread, arguments, results, handler, 0, None) }
    }

    /// Calls a function of the prelude with the values on top. That spends no fuel: the prelude walks tables whose
    /// keys are objects, so the amount would depend on their addresses.
    pub fn call_prelude(self, name: &str, arguments: c_int, results: c_int) -> Result<()> {
        self.push_prelude_function(name)?;
        self.insert(-arguments - 1);
        self.lua.without_fuel(|| self.call(arguments, results))
    }

    pub fn push_prelude_function(self, name: &str) -> Result<()> {
        self.push_registry_table(RegistryTable::Prelude);
        self.get_field(-1, name)?;
        self.remove(-2);
        Ok(())
    }

    /// Pushes the value as `tostring` gives it.
    pub fn push_as_text(self, index: StackIndex) -> Result<()> {
        self.push_copy(index);
        self.push_function(native::TO_STRING);
        self.insert(-2);
        self.call(1, 1)
    }
}
