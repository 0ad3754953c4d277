//! What the tools do to a stack and to the variables of a call, beyond what the rest of the binding does.

use crate::lua::ffi::{self, lua_CFunction, native, tools};
use crate::lua::state::PRELUDE_CHUNK;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::lua::tools::frames::Call;
use crate::runtime::Result;
use std::ffi::{CStr, c_char, c_int, c_void};

/// Where a function that is written in Lua comes from.
pub struct Definition {
    /// It is empty if that is no file.
    pub path: String,
    pub first_line: u32,
    pub last_line: u32,
    pub is_of_prelude: bool,
}

/// # Safety
/// `name` is null or a C string.
unsafe fn copy_name(name: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
}

impl<'lua> LuaStack<'lua> {
    /// The length of a table or a string, whatever its metatable says.
    pub(super) fn raw_length(self, index: StackIndex) -> usize {
        // SAFETY: the index is readable.
        unsafe { ffi::lua_rawlen(self.thread(), self.readable(index)) as usize }
    }

    /// Unlike `rawequal`, it tells 1 from 1.0.
    pub(super) fn are_same(self, first: StackIndex, second: StackIndex) -> bool {
        // SAFETY: the indexes are readable.
        let are_equal =
            unsafe { ffi::lua_rawequal(self.thread(), self.readable(first), self.readable(second)) != 0 };
        are_equal && self.integer(first) == self.integer(second)
    }

    /// The bytes that a value takes by itself.
    pub(super) fn size_of(self, index: StackIndex) -> usize {
        // SAFETY: the index holds a value, and there is room.
        unsafe { tools::plait_lua_size_of(self.with_room(2), self.occupied(index)) }
    }

    /// The stack of a value that is a thread.
    ///
    /// # Safety
    /// The value stays on this stack for as long as the result is in use.
    pub(super) unsafe fn stack_of_thread(self, index: StackIndex) -> Option<LuaStack<'lua>> {
        // SAFETY: the index is readable, and the caller keeps the thread alive.
        unsafe {
            let thread = ffi::lua_tothread(self.thread(), self.readable(index));
            (!thread.is_null()).then(|| crate::lua::Lua::of(thread).1)
        }
    }

    /// Only for a value that is a number.
    pub(super) fn number_as_text(self, index: StackIndex) -> Result<String> {
        self.push_copy(index);
        // SAFETY: it turns the value on top into a string.
        unsafe { self.protect(1, |thread| _ = ffi::lua_tolstring(thread, -1, std::ptr::null_mut())) }?;
        let text = self.lossy_text(-1);
        self.pop(1);
        Ok(text)
    }

    /// Replaces a value and a key with what the value has under that key. This runs its `__index`.
    pub(super) fn get_indexed(self) -> Result<()> {
        // SAFETY: it takes those two values.
        unsafe { self.protect(2, |thread| _ = ffi::lua_gettable(thread, -2)) }?;
        self.remove(-2);
        Ok(())
    }

    /// Pops a value, a key, and what to assign under that key. This runs its `__newindex`.
    pub(super) fn set_indexed(self) -> Result<()> {
        // SAFETY: it takes those three values.
        unsafe { self.protect(3, |thread| ffi::lua_settable(thread, -3)) }?;
        self.pop(1);
        Ok(())
    }

    pub(super) fn native_function(self, index: StackIndex) -> Option<lua_CFunction> {
        // SAFETY: the index is readable.
        unsafe { ffi::lua_tocfunction(self.thread(), self.readable(index)) }
    }

    /// The upvalue of a value that is one of the engine's functions.
    pub(super) fn host_binding(self, index: StackIndex) -> Option<*const c_void> {
        let call_host: lua_CFunction = native::plait_lua_call_host;
        self.native_function(index).filter(|function| std::ptr::fn_addr_eq(*function, call_host))?;
        self.push_upvalue(index, 1)?;
        let binding = self.userdata(-1);
        self.pop(1);
        Some(binding)
    }

    /// `None` for a value that is not a function written in Lua.
    pub(super) fn definition_of(self, index: StackIndex) -> Option<Definition> {
        if !self.is_function(index) || self.native_function(index).is_some() {
            return None;
        }
        self.push_copy(index);
        // SAFETY: all zeroes is a valid `lua_Debug`, and `>` asks about the function on top, which `index` keeps alive.
        let (info, chunk_name) = unsafe {
            let mut info: ffi::lua_Debug = std::mem::zeroed();
            ffi::lua_getinfo(self.thread(), c">S".as_ptr(), &mut info);
            let chunk_name = CStr::from_ptr(info.source);
            (info, chunk_name)
        };
        let path = chunk_name.to_bytes().strip_prefix(b"@").unwrap_or_default();
        Some(Definition {
            path: String::from_utf8_lossy(path).into_owned(),
            first_line: info.linedefined.max(0) as u32,
            last_line: info.lastlinedefined.max(0) as u32,
            is_of_prelude: chunk_name == PRELUDE_CHUNK,
        })
    }

    /// Pushes a function's upvalue, from 1, and gives its name; or pushes nothing if there is none.
    pub(super) fn push_upvalue(self, function: StackIndex, number: c_int) -> Option<String> {
        // SAFETY: there is room, and the index holds a value, which Lua checks.
        unsafe { copy_name(ffi::lua_getupvalue(self.with_room(1), self.occupied(function), number)) }
    }

    /// The number and the name of each of a function's upvalues.
    pub(super) fn upvalue_names(self, function: StackIndex) -> Vec<(c_int, String)> {
        let function = self.absolute(function);
        let name_of = |number| self.push_upvalue(function, number).inspect(|_| self.pop(1));
        (1..).map_while(|number| Some((number, name_of(number)?))).collect()
    }

    /// Pops a value into an upvalue that the function has.
    pub(super) fn set_upvalue(self, function: StackIndex, number: c_int) {
        self.occupied(-1);
        // SAFETY: there is a value, and the index holds one, which Lua checks.
        let name = unsafe { ffi::lua_setupvalue(self.thread(), self.occupied(function), number) };
        assert!(!name.is_null(), "the function has no such upvalue");
    }

    /// Makes an upvalue of one function written in Lua the very variable that is another's.
    pub(super) fn join_upvalue(self, (function, number): (StackIndex, c_int), owner: (StackIndex, c_int)) {
        let [function_index, owner_index] = [(function, number), owner].map(|(index, number)| {
            let index = self.absolute(index);
            let has_it = self.native_function(index).is_none() && self.push_upvalue(index, number).is_some();
            assert!(has_it, "the function has no such upvalue");
            self.pop(1);
            self.occupied(index)
        });
        // SAFETY: checked above.
        unsafe { ffi::lua_upvaluejoin(self.thread(), function_index, number, owner_index, owner.1) }
    }
}

/// Each takes the stack of another thread than the call's own.
impl Call<'_> {
    pub(super) fn name_at_caller(&self) -> Option<String> {
        // SAFETY: the call is under way on that thread.
        let name = unsafe { copy_name(tools::plait_lua_name_of_call(self.stack.thread(), self.facts.id)) };
        name.filter(|name| name != "?")
    }

    pub(super) fn push_function(&self, stack: LuaStack) {
        // SAFETY: the call is under way on that thread, and there is room on the other.
        unsafe { tools::plait_lua_push_called(self.stack.thread(), self.facts.id, stack.with_room(1)) }
    }

    /// Pushes a local variable, from 1, or one of `...`, from -1. Gives its name, or pushes nothing if there is none.
    /// The name of one that no script can see is in parentheses.
    pub(super) fn push_local(&self, stack: LuaStack, number: c_int) -> Option<String> {
        let (thread, call) = (self.stack.thread(), self.facts.id);
        // SAFETY: as above.
        unsafe { copy_name(tools::plait_lua_push_local(thread, call, number, stack.with_room(1))) }
    }

    /// Pops a value into a variable that `push_local` has found.
    pub(super) fn set_local(&self, stack: LuaStack, number: c_int) {
        stack.occupied(-1);
        // SAFETY: the call is under way on that thread, and there is a value on the other.
        unsafe { tools::plait_lua_set_local(self.stack.thread(), self.facts.id, number, stack.thread()) }
    }
}
