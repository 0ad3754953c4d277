//! The stack of a Lua thread, and what can be done to it that cannot fail. `protected.rs` has the rest.

use crate::lua::ffi::native::{self, NativeFunction, VectorKind};
use crate::lua::ffi::{self, Thread};
use crate::lua::state::Lua;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

/// A position on the stack: from 1 at the bottom, or from -1 at the top.
pub type StackIndex = c_int;

/// The top part of a live thread's stack.
///
/// No method raises a Lua error. Each checks what Lua takes on trust, such as that an index is in range or names
/// a table, and panics if it is not so.
#[derive(Clone, Copy)]
pub struct LuaStack<'lua> {
    pub(super) lua: &'lua Lua,
    thread: Thread,
    /// How many values lie below index 1. They belong to code further out.
    base: c_int,
}

impl<'lua> LuaStack<'lua> {
    /// # Safety
    /// `thread` belongs to the state of `lua`, and is neither collected nor closed while the result is in use.
    pub unsafe fn new(lua: &'lua Lua, thread: Thread) -> Self {
        Self { lua, thread, base: 0 }
    }

    /// An empty stack on top of this one.
    #[inline]
    pub fn above(self) -> Self {
        Self { base: self.base + self.top(), ..self }
    }

    pub fn thread(self) -> Thread {
        self.thread
    }

    /// The index of the running native function's upvalue, from 1.
    pub const fn upvalue(number: u8) -> StackIndex {
        ffi::LUA_REGISTRYINDEX - number as c_int
    }

    /// An index as Lua takes it. It may be above the top, where Lua reads no value.
    #[inline]
    pub(crate) fn readable(self, index: StackIndex) -> c_int {
        match index {
            1.. => self.base.saturating_add(index),
            ..=ffi::LUA_REGISTRYINDEX => index,
            _ => self.occupied(index),
        }
    }

    /// The same for an index that must hold a value of this stack.
    #[inline]
    pub(crate) fn occupied(self, index: StackIndex) -> c_int {
        let top = self.top();
        let position = if index < 0 { top + 1 + index } else { index };
        assert!((1..=top).contains(&position), "the Lua stack has no index {index}");
        self.base + position
    }

    /// The same for an index that must hold a table.
    #[inline]
    pub(crate) fn table(self, index: StackIndex) -> c_int {
        let index = self.readable(index);
        // SAFETY: the thread is live, and the index is readable.
        assert!(unsafe { ffi::lua_type(self.thread, index) } == ffi::LUA_TTABLE, "a table was expected");
        index
    }

    /// Gives the thread, with room for `count` more values. Callers have made sure of that with `has_room`.
    #[inline]
    pub(crate) fn with_room(self, count: usize) -> Thread {
        assert!(self.has_room(count), "the Lua stack is full");
        self.thread
    }
}

/// The shape of the stack.
impl LuaStack<'_> {
    #[inline]
    pub fn top(self) -> StackIndex {
        // SAFETY: the thread is live.
        unsafe { ffi::lua_gettop(self.thread) - self.base }
    }

    /// Grows the stack if need be, and says whether it could.
    #[inline]
    pub fn has_room(self, count: usize) -> bool {
        let Ok(count) = c_int::try_from(count) else { return false };
        // SAFETY: the thread is live.
        unsafe { ffi::lua_checkstack(self.thread, count) != 0 }
    }

    /// Drops values, or adds nils.
    #[inline]
    pub fn set_top(self, top: StackIndex) {
        assert!(top >= 0, "the Lua stack has too few values");
        let added = top - self.top();
        let thread = if added > 0 { self.with_room(added as usize) } else { self.thread };
        // SAFETY: the new top is within the stack's room. The binding marks no slot to be closed.
        unsafe { ffi::lua_settop(thread, self.base + top) }
    }

    #[inline]
    pub fn pop(self, count: c_int) {
        assert!((0..=self.top()).contains(&count), "the Lua stack has too few values");
        // SAFETY: the values are there. The binding marks no slot to be closed.
        unsafe { ffi::lua_settop(self.thread, -count - 1) }
    }

    /// An index that stays the same as values are pushed.
    #[inline]
    pub fn absolute(self, index: StackIndex) -> StackIndex {
        if index < 0 && index > ffi::LUA_REGISTRYINDEX { self.occupied(index) - self.base } else { index }
    }

    /// Moves the top value down to `index`.
    #[inline]
    pub fn insert(self, index: StackIndex) {
        // SAFETY: the index holds a value.
        unsafe { ffi::lua_rotate(self.thread, self.occupied(index), 1) }
    }

    #[inline]
    pub fn remove(self, index: StackIndex) {
        let position = self.occupied(index);
        // SAFETY: the index holds a value, so there is one on top to drop.
        unsafe {
            match index {
                // The commonest case needs no rotation.
                -2 => ffi::lua_copy(self.thread, -1, position),
                _ => ffi::lua_rotate(self.thread, position, -1),
            }
            ffi::lua_settop(self.thread, -2);
        }
    }

    /// Moves the top `count` values to another thread.
    pub fn move_to(self, other: LuaStack, count: c_int) {
        assert!(std::ptr::eq(self.lua, other.lua) && (0..=self.top()).contains(&count));
        // SAFETY: the threads are of one state, this one has the values, and the other has the room.
        unsafe { ffi::lua_xmove(self.thread, other.with_room(count as usize), count) }
    }
}

/// Reading values.
impl LuaStack<'_> {
    /// One of the `LUA_T` constants. Above the top it is `LUA_TNONE`, which is less than `LUA_TNIL`.
    #[inline]
    pub fn type_of(self, index: StackIndex) -> c_int {
        // SAFETY: the index is readable.
        unsafe { ffi::lua_type(self.thread, self.readable(index)) }
    }

    /// Whether the value is nil or missing.
    pub fn is_nil(self, index: StackIndex) -> bool {
        self.type_of(index) <= ffi::LUA_TNIL
    }

    pub fn is_string(self, index: StackIndex) -> bool {
        self.type_of(index) == ffi::LUA_TSTRING
    }

    pub fn is_table(self, index: StackIndex) -> bool {
        self.type_of(index) == ffi::LUA_TTABLE
    }

    pub fn is_function(self, index: StackIndex) -> bool {
        self.type_of(index) == ffi::LUA_TFUNCTION
    }

    #[inline]
    pub fn is_true(self, index: StackIndex) -> bool {
        // SAFETY: the index is readable.
        unsafe { ffi::lua_toboolean(self.thread, self.readable(index)) != 0 }
    }

    /// Only for a value that is an integer, not a float or a string that could be one.
    #[inline]
    pub fn integer(self, index: StackIndex) -> Option<i64> {
        let index = self.readable(index);
        // SAFETY: the index is readable.
        unsafe {
            if ffi::lua_isinteger(self.thread, index) == 0 {
                return None;
            }
            Some(ffi::lua_tointegerx(self.thread, index, null_mut()))
        }
    }

    #[inline]
    pub fn number(self, index: StackIndex) -> Option<f64> {
        if self.type_of(index) != ffi::LUA_TNUMBER {
            return None;
        }
        // SAFETY: the index is readable.
        Some(unsafe { ffi::lua_tonumberx(self.thread, self.readable(index), null_mut()) })
    }

    #[inline]
    pub fn userdata(self, index: StackIndex) -> *mut c_void {
        // SAFETY: the index is readable.
        unsafe { ffi::lua_touserdata(self.thread, self.readable(index)) }
    }

    pub fn address(self, index: StackIndex) -> *const c_void {
        // SAFETY: the index is readable.
        unsafe { ffi::lua_topointer(self.thread, self.readable(index)) }
    }

    /// The allocator's blocks that a value consists of, as far as they can be told. The rest are null.
    pub fn blocks(self, index: StackIndex) -> [*const c_void; 3] {
        let mut blocks = [std::ptr::null(); 3];
        // SAFETY: the index is readable.
        unsafe { native::plait_lua_blocks(self.thread, self.readable(index), &mut blocks) };
        blocks
    }

    /// A vector's kind and parts.
    #[inline]
    pub fn vector(self, index: StackIndex) -> Option<(VectorKind, [f32; 4])> {
        let mut parts = [0.0; 4];
        // SAFETY: the index is readable, and there is room for a look at the value's metatable.
        let kind =
            unsafe { native::plait_lua_to_vector(self.with_room(1), self.readable(index), &mut parts) };
        (kind != VectorKind::None).then_some((kind, parts))
    }

    /// Only for a value that is a string, not a number that could be one.
    ///
    /// # Safety
    /// The value stays on the stack for as long as the result is in use.
    #[inline]
    pub unsafe fn borrow_bytes<'a>(self, index: StackIndex) -> Option<&'a [u8]> {
        if !self.is_string(index) {
            return None;
        }
        let mut length = 0;
        // SAFETY: Lua gives the start and length of a string, which it never moves, and the caller keeps it alive.
        unsafe {
            let start = ffi::lua_tolstring(self.thread, self.readable(index), &mut length);
            Some(std::slice::from_raw_parts(start.cast(), length))
        }
    }

    /// A copy of a string that is UTF-8.
    pub fn text(self, index: StackIndex) -> Option<String> {
        // SAFETY: the bytes are copied at once.
        String::from_utf8(unsafe { self.borrow_bytes(index) }?.to_vec()).ok()
    }

    /// A string for people to read; empty for any other value.
    pub fn lossy_text(self, index: StackIndex) -> String {
        // SAFETY: the bytes are copied at once.
        String::from_utf8_lossy(unsafe { self.borrow_bytes(index) }.unwrap_or_default()).into_owned()
    }
}

/// Pushing what needs no memory, and reading tables without their metatables.
impl LuaStack<'_> {
    #[inline]
    pub fn push_copy(self, index: StackIndex) {
        // SAFETY: there is room, and the index is readable.
        unsafe { ffi::lua_pushvalue(self.with_room(1), self.readable(index)) }
    }

    #[inline]
    pub fn push_nil(self) {
        // SAFETY: there is room.
        unsafe { ffi::lua_pushnil(self.with_room(1)) }
    }

    #[inline]
    pub fn push_bool(self, value: bool) {
        // SAFETY: there is room.
        unsafe { ffi::lua_pushboolean(self.with_room(1), value.into()) }
    }

    #[inline]
    pub fn push_integer(self, value: i64) {
        // SAFETY: there is room.
        unsafe { ffi::lua_pushinteger(self.with_room(1), value) }
    }

    #[inline]
    pub fn push_number(self, value: f64) {
        // SAFETY: there is room.
        unsafe { ffi::lua_pushnumber(self.with_room(1), value) }
    }

    #[inline]
    pub fn push_pointer(self, pointer: *const c_void) {
        // SAFETY: there is room, and Lua never follows the pointer.
        unsafe { ffi::lua_pushlightuserdata(self.with_room(1), pointer.cast_mut()) }
    }

    #[inline]
    pub fn push_function(self, function: NativeFunction) {
        // SAFETY: there is room, and a function with no upvalues is not allocated.
        unsafe { ffi::lua_pushcclosure(self.with_room(1), function.get(), 0) }
    }

    /// Pushes a table's item, and returns its type.
    #[inline]
    pub fn get_item(self, table: StackIndex, key: i64) -> c_int {
        // SAFETY: there is room, and the index holds a table.
        unsafe { ffi::lua_rawgeti(self.with_room(1), self.table(table), key) }
    }

    /// Replaces the key on top with its value, and returns the type of that.
    #[inline]
    pub fn raw_get(self, table: StackIndex) -> c_int {
        self.occupied(-1);
        // SAFETY: there is a key, and the index holds a table.
        unsafe { ffi::lua_rawget(self.thread, self.table(table)) }
    }

    /// Pushes a value's metatable, or nil.
    pub fn get_metatable(self, index: StackIndex) {
        // SAFETY: there is room, and the index holds a value.
        if unsafe { ffi::lua_getmetatable(self.with_room(1), self.occupied(index)) } == 0 {
            self.push_nil();
        }
    }

    /// Pushes the value that a userdata refers to, or nil.
    pub fn get_user_value(self, index: StackIndex) {
        assert!(self.type_of(index) == ffi::LUA_TUSERDATA, "a userdata was expected");
        // SAFETY: there is room, and the index holds a userdata.
        unsafe { ffi::lua_getiuservalue(self.with_room(1), self.occupied(index), 1) };
    }

    /// Pops a value into a userdata that was made with room for one.
    pub fn set_user_value(self, index: StackIndex) {
        assert!(self.type_of(index) == ffi::LUA_TUSERDATA, "a userdata was expected");
        // SAFETY: there is a value, and the index holds a userdata.
        unsafe { ffi::lua_setiuservalue(self.thread, self.occupied(index), 1) };
    }

    /// Pops a table, and makes it the metatable of a value.
    pub fn set_metatable(self, index: StackIndex) {
        self.table(-1);
        // SAFETY: a table is on top, and the index holds a value.
        unsafe { ffi::lua_setmetatable(self.thread, self.occupied(index)) };
    }

    /// Pops a table, and makes it the globals of a chunk.
    pub fn set_environment(self, chunk: StackIndex) {
        self.table(-1);
        // SAFETY: a table is on top, and the index holds a value.
        unsafe { ffi::lua_setupvalue(self.thread, self.occupied(chunk), 1) };
    }

    /// Takes off the places that `coroutine.wrap` has put in front of the error on top.
    pub fn unwrap_error(self) {
        self.occupied(-1);
        if self.has_room(1) {
            // SAFETY: there is a value, and room for another.
            unsafe { native::plait_lua_unwrap_error(self.thread) }
        }
    }
}

/// The collector. The errors of the finalizers that it runs are reported later.
impl LuaStack<'_> {
    /// Runs a whole cycle, and the finalizers that come due.
    pub fn collect_garbage(self) {
        // SAFETY: the thread is live.
        unsafe { native::plait_lua_collect(self.thread) }
    }

    /// Does one small step, and returns whether that has finished a cycle.
    pub fn step_collector(self) -> bool {
        // SAFETY: the thread is live.
        unsafe { native::plait_lua_step_collector(self.thread) }
    }

    /// The collector goes on as if so much had been allocated.
    pub fn press_collector(self, kilobytes: c_int) {
        // SAFETY: the thread is live.
        unsafe { native::plait_lua_press_collector(self.thread, kilobytes) }
    }
}
