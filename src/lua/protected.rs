//! What can be done to a [`Stack`] that may fail: whatever allocates, or runs script code.
//!
//! Lua raises an error by `longjmp`, which must pass no Rust frame that has something to drop or catches panics.
//! So each operation here is a protected call of its own, and its error comes back as a `Result`.

use super::ffi::{self, Thread};
use super::native::{self, Fault, NativeFunction, QUAT, VEC2, VEC3, VEC4};
use super::stack::{Index, Root, Stack};
use crate::runtime::Result;
use std::ffi::{CStr, c_int, c_void};

/// The most that one operation pushes, with what the call around it needs.
const OPERATION_ROOM: usize = 4;

impl Stack<'_> {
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
        match data.1 {
            Some(result) if status == ffi::LUA_OK => Ok(result),
            _ => Err(self.vm.caught(self, status)),
        }
    }

    /// `protect`, for an operation that also needs a table from anywhere on the stack. It is given its index.
    ///
    /// # Safety
    /// As for `protect`.
    #[inline]
    unsafe fn protect_on_table<R: Copy>(
        self,
        table: Index,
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
        // SAFETY: Lua copies the bytes.
        unsafe {
            self.protect(0, |thread| _ = ffi::lua_pushlstring(thread, text.as_ptr().cast(), text.len()))
        }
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
    pub fn push_vector(self, kind: c_int, parts: &[f32]) -> Result<()> {
        assert!(matches!((kind, parts.len()), (VEC2, 2) | (VEC3, 3) | (VEC4 | QUAT, 4)), "not a vector");
        // SAFETY: the kind has as many parts as there are.
        unsafe { self.protect(0, |thread| native::plait_lua_push_vector(thread, kind, parts.as_ptr())) }
    }

    /// The name of a value's type, for messages.
    pub fn type_name(self, index: Index) -> String {
        let top = self.top();
        let name = self.push_type_name(index).map_or_else(|_| "value".to_owned(), |()| self.lossy_text(-1));
        self.set_top(top);
        name
    }

    pub fn push_type_name(self, index: Index) -> Result<()> {
        if self.kind(index) < ffi::LUA_TNIL {
            return self.push_text("no value");
        }
        self.push_copy(index);
        // SAFETY: the name lives as long as the value, which is below it.
        unsafe { self.protect(1, |l| _ = ffi::lua_pushstring(l, native::plait_lua_type_name(l, -1))) }?;
        self.remove(-2);
        Ok(())
    }

    /// Joins the top `count` strings.
    pub fn concat(self, count: c_int) -> Result<()> {
        assert!(count >= 0);
        // SAFETY: it takes those values.
        unsafe { self.protect(count, |thread| ffi::lua_concat(thread, count)) }
    }

    /// Pushes a table's field, ignoring its metatable.
    #[inline]
    pub fn get_field(self, table: Index, name: &str) -> Result<c_int> {
        let table = self.absolute(table);
        self.push_text(name)?;
        Ok(self.raw_get(table))
    }

    /// Pops a value and its key into a table, ignoring its metatable.
    #[inline]
    pub fn raw_set(self, table: Index) -> Result<()> {
        // SAFETY: it takes the key and the value.
        unsafe { self.protect_on_table(table, 2, |thread, table| ffi::lua_rawset(thread, table)) }
    }

    /// Pops a value into a table, ignoring its metatable.
    #[inline]
    pub fn set_item(self, table: Index, key: i64) -> Result<()> {
        // SAFETY: it takes the value.
        unsafe { self.protect_on_table(table, 1, |thread, table| ffi::lua_rawseti(thread, table, key)) }
    }

    /// Pops a value into a table's field, ignoring its metatable.
    pub fn set_field(self, table: Index, name: &str) -> Result<()> {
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

    /// Pops a value into one of the binding's tables.
    pub fn set_entry(self, root: Root, key: i64) -> Result<()> {
        self.push_root(root);
        self.insert(-2);
        self.set_item(-2, key)?;
        self.pop(1);
        Ok(())
    }

    /// Lets go of an entry of one of the binding's tables. It becomes false and not nil, which would make Lua
    /// rebuild the table again and again as entries come and go.
    pub fn clear_entry(self, root: Root, key: i64) {
        let stack = self.above();
        if stack.has_room(2 * OPERATION_ROOM) && stack.push_entry(root, key) != ffi::LUA_TNIL {
            stack.push_bool(false);
            stack.set_entry(root, key).expect("a key that is there needs no memory");
        }
        stack.set_top(0);
    }

    /// Replaces the key on top with the next key and its value; or pops it, at the end.
    #[inline]
    pub fn next(self, table: Index) -> Result<bool> {
        // SAFETY: it takes the key.
        unsafe { self.protect_on_table(table, 1, |thread, table| ffi::lua_next(thread, table) != 0) }
    }

    /// How many entries a table has, and whether their keys are exactly 1 to that number.
    pub fn count_entries(self, table: Index) -> Result<(usize, bool)> {
        self.table(table);
        self.push_copy(table);
        let mut is_list = false;
        let is_list_out = &raw mut is_list;
        // SAFETY: it pops the table, and the flag outlives the call.
        let count = unsafe { self.protect(1, |l| native::plait_lua_count_entries(l, is_list_out)) }?;
        Ok((count, is_list))
    }

    /// Compiles text, never a precompiled chunk. Pushes the function and says so, or pushes why it could not.
    pub fn load(self, text: &str, name: &CStr) -> Result<bool> {
        let (start, text_only) = (text.as_ptr().cast(), c"t".as_ptr());
        // SAFETY: there is room for the result, and the compiler catches its own errors.
        let status =
            unsafe { ffi::luaL_loadbufferx(self.with_room(1), start, text.len(), name.as_ptr(), text_only) };
        if status == ffi::LUA_ERRMEM || self.vm.shared.fault.get() != Fault::None {
            return Err(self.vm.caught(self, status));
        }
        Ok(status == ffi::LUA_OK)
    }
}

/// What runs script code.
impl Stack<'_> {
    /// Calls the function that is below the top `arguments` values. An error is placed where it was raised, and
    /// its value is left on top.
    #[inline]
    pub fn call(self, arguments: c_int, results: c_int) -> Result<()> {
        let handler = self.absolute(-arguments - 1);
        self.push_function(super::hooks::MESSAGE_HANDLER);
        self.insert(handler);
        let status = self.try_call(arguments, results, Some(handler));
        self.remove(handler);
        if status == ffi::LUA_OK && self.vm.shared.fault.get() == Fault::None {
            return Ok(());
        }
        let error = self.vm.caught(self, status);
        self.vm.raised_is_on_top.set(true);
        Err(error)
    }

    /// Returns Lua's status; an error is left on the stack.
    #[inline]
    pub fn try_call(self, arguments: c_int, results: c_int, handler: Option<Index>) -> c_int {
        assert!((0..self.top()).contains(&arguments) && results >= ffi::LUA_MULTRET);
        let handler = handler.map_or(0, |index| self.occupied(index));
        let thread = if results > 1 { self.with_room(results as usize) } else { self.thread() };
        // SAFETY: the function and its arguments are there, and room for the results.
        unsafe { ffi::lua_pcallk(thread, arguments, results, handler, 0, None) }
    }

    /// Calls a function of the prelude with the values on top.
    pub fn call_core(self, name: &str, arguments: c_int, results: c_int) -> Result<()> {
        self.push_root(Root::Core);
        self.get_field(-1, name)?;
        self.remove(-2);
        self.insert(-arguments - 1);
        self.call(arguments, results)
    }

    /// Pushes a field of the value on top, as indexing in Lua would.
    #[inline]
    pub fn get_member(self, name: &str) -> Result<()> {
        self.push_text(name)?;
        self.occupied(-2);
        // SAFETY: the value and the key are there, and room for a look along the metatables.
        if !unsafe { native::plait_lua_index_plainly(self.with_room(OPERATION_ROOM)) } {
            self.push_function(native::INDEX);
            self.push_copy(-3);
            self.push_copy(-3);
            self.call(2, 1)?;
            self.remove(-2);
        }
        Ok(())
    }

    /// Pushes the value as `tostring` gives it.
    pub fn push_as_text(self, index: Index) -> Result<()> {
        self.push_copy(index);
        self.push_function(native::TO_STRING);
        self.insert(-2);
        self.call(1, 1)
    }
}
