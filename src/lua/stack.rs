//! The stack of a Lua thread: Lua's C API under Rust names.

use super::ffi::{self, Thread};
use super::native;
use std::borrow::Cow;
use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;

/// A position on the stack: from 1 at the bottom, or from -1 at the top.
pub type Index = c_int;

/// The tables that the binding keeps in Lua's registry.
#[derive(Clone, Copy)]
pub enum Root {
    /// What the prelude offers.
    Core = 1,
    /// Instances by slot + 1.
    Instances,
    /// Functions that the runtime holds, by token.
    Functions,
    /// Threads of tasks, by token.
    Tasks,
    /// What each file returned, by its id.
    Modules,
    /// The metatable of each component, by its name.
    Components,
    /// The metatable of the userdata that holds another language's function.
    Foreign,
    /// The file that each table and function came from.
    Owners,
}

impl Root {
    pub const ALL: [Self; 8] = [
        Self::Core,
        Self::Instances,
        Self::Functions,
        Self::Tasks,
        Self::Modules,
        Self::Components,
        Self::Foreign,
        Self::Owners,
    ];

    /// Negative, since an engine's `luaL_ref` takes the positive keys.
    pub fn key(self) -> i64 {
        -(self as i64)
    }
}

/// A live thread that Rust may use now, with room for a few more values.
///
/// The methods keep Lua's own contracts: an index names a value of the kind that the operation needs, and
/// borrowed text is used only while its value is on the stack. Those marked "may raise" must run under
/// `Vm::enter` or `Vm::guarded`, or in a native function that owns nothing.
#[derive(Clone, Copy)]
pub struct Stack(Thread);

/// Defines methods that are one call into Lua each.
macro_rules! methods {
    ($l:ident; $($(#[$note:meta])* fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? = $body:expr;)*) => {
        impl Stack {$(
            $(#[$note])*
            #[inline]
            pub fn $name(self, $($parameter: $type),*) $(-> $result)? {
                let $l = self.0;
                // SAFETY: the thread is live, by `Stack::new`; the rest is the contract in the type's comment.
                unsafe { $body }
            }
        )*}
    };
}

methods! { l;
    fn top() -> Index = ffi::lua_gettop(l);
    fn set_top(index: Index) = ffi::lua_settop(l, index);
    fn pop(count: c_int) = ffi::lua_settop(l, -count - 1);
    fn absolute(index: Index) -> Index = ffi::lua_absindex(l, index);
    fn push_copy(index: Index) = ffi::lua_pushvalue(l, index);
    /// Moves the top value down to `index`.
    fn insert(index: Index) = ffi::lua_rotate(l, index, 1);
    fn remove(index: Index) = { ffi::lua_rotate(l, index, -1); ffi::lua_settop(l, -2) };
    fn has_room(count: usize) -> bool = c_int::try_from(count).is_ok_and(|count| ffi::lua_checkstack(l, count) != 0);
    fn move_to(other: Stack, count: c_int) = ffi::lua_xmove(l, other.0, count);

    fn kind(index: Index) -> c_int = ffi::lua_type(l, index);
    fn is_nil(index: Index) -> bool = ffi::lua_type(l, index) <= ffi::LUA_TNIL;
    fn is_table(index: Index) -> bool = ffi::lua_type(l, index) == ffi::LUA_TTABLE;
    fn is_function(index: Index) -> bool = ffi::lua_type(l, index) == ffi::LUA_TFUNCTION;
    fn is_true(index: Index) -> bool = ffi::lua_toboolean(l, index) != 0;
    /// Only for a value that is an integer, not a float or a string that could be one.
    fn integer(index: Index) -> Option<i64> =
        (ffi::lua_isinteger(l, index) != 0).then(|| ffi::lua_tointegerx(l, index, null_mut()));
    fn number(index: Index) -> Option<f64> =
        (ffi::lua_type(l, index) == ffi::LUA_TNUMBER).then(|| ffi::lua_tonumberx(l, index, null_mut()));
    fn userdata(index: Index) -> *mut c_void = ffi::lua_touserdata(l, index);
    fn address(index: Index) -> *const c_void = ffi::lua_topointer(l, index);
    fn length(index: Index) -> u64 = ffi::lua_rawlen(l, index);
    /// A vector's kind and parts.
    fn vector(index: Index) -> Option<(c_int, [f32; 4])> = {
        let mut parts = [0.0; 4];
        let kind = native::plait_lua_to_vector(l, index, &mut parts);
        (kind != 0).then_some((kind, parts))
    };
    fn type_name(index: Index) -> String =
        CStr::from_ptr(native::plait_lua_type_name(l, index)).to_string_lossy().into_owned();

    fn push_nil() = ffi::lua_pushnil(l);
    fn push_bool(value: bool) = ffi::lua_pushboolean(l, value.into());
    fn push_integer(value: i64) = ffi::lua_pushinteger(l, value);
    fn push_number(value: f64) = ffi::lua_pushnumber(l, value);
    fn push_pointer(pointer: *const c_void) = ffi::lua_pushlightuserdata(l, pointer.cast_mut());
    fn push_root(root: Root) = { ffi::lua_rawgeti(l, ffi::LUA_REGISTRYINDEX, root.key()); };
    fn push_globals() = { ffi::lua_rawgeti(l, ffi::LUA_REGISTRYINDEX, ffi::LUA_RIDX_GLOBALS); };
    /// May raise.
    fn push_bytes(bytes: &[u8]) = { ffi::lua_pushlstring(l, bytes.as_ptr().cast(), bytes.len()); };
    /// May raise, if there are upvalues.
    fn push_function(function: ffi::lua_CFunction, upvalues: c_int) = ffi::lua_pushcclosure(l, function, upvalues);
    /// May raise.
    fn push_table(items: usize, fields: usize) = ffi::lua_createtable(l, items as c_int, fields as c_int);
    /// May raise.
    fn push_userdata(size: usize) -> *mut c_void = ffi::lua_newuserdatauv(l, size, 0);
    /// May raise. `parts` has as many as the kind needs.
    fn push_vector(kind: c_int, parts: &[f32]) = native::plait_lua_push_vector(l, kind, parts.as_ptr());
    /// May raise. Pushes the value as `tostring` gives it.
    fn push_as_text(index: Index) = { ffi::luaL_tolstring(l, index, null_mut()); };
    /// May raise. Pushes the result of the value's `__tostring`, if it has one.
    fn push_own_text(index: Index) -> bool = ffi::luaL_callmeta(l, index, c"__tostring".as_ptr()) != 0;
    /// May raise.
    fn push_type_name(index: Index) = { ffi::lua_pushstring(l, native::plait_lua_type_name(l, index)); };
    /// May raise.
    fn concat(count: c_int) = ffi::lua_concat(l, count);

    /// May raise. Replaces the key on top with its value, as indexing in Lua would.
    fn get(table: Index) -> c_int = ffi::lua_gettable(l, table);
    fn raw_get(table: Index) -> c_int = ffi::lua_rawget(l, table);
    fn get_item(table: Index, key: i64) -> c_int = ffi::lua_rawgeti(l, table, key);
    /// May raise. Pops a value and its key.
    fn raw_set(table: Index) = ffi::lua_rawset(l, table);
    /// May raise, unless the key is there already. Pops the value.
    fn set_item(table: Index, key: i64) = ffi::lua_rawseti(l, table, key);
    /// Replaces the key on top with the next key and its value; or pops it, at the end.
    fn next(table: Index) -> bool = ffi::lua_next(l, table) != 0;
    fn push_metatable(index: Index) -> bool = ffi::lua_getmetatable(l, index) != 0;
    fn set_metatable(index: Index) = { ffi::lua_setmetatable(l, index); };
    /// Pops a table, and makes it the globals of a chunk.
    fn set_environment(chunk: Index) = { ffi::lua_setupvalue(l, chunk, 1); };

    /// May raise.
    fn call(arguments: c_int, results: c_int) = ffi::lua_callk(l, arguments, results, 0, None);
    /// Returns Lua's status; an error is left on the stack.
    fn try_call(arguments: c_int, results: c_int, handler: Index) -> c_int =
        ffi::lua_pcallk(l, arguments, results, handler, 0, None);
    /// Compiles text, never a precompiled chunk. Returns Lua's status, and pushes the function or the error.
    fn load(text: &str, name: &CStr) -> c_int =
        ffi::luaL_loadbufferx(l, text.as_ptr().cast(), text.len(), name.as_ptr(), c"t".as_ptr());
    /// May raise. Pushes one of the standard libraries, opening it if need be.
    fn push_library(name: &CStr, open: ffi::lua_CFunction) = ffi::luaL_requiref(l, name.as_ptr(), open, 0);
    /// Raises the value on top; or, if there is one, the fault that no script may catch.
    fn raise() -> c_int = { native::plait_lua_pass_fault_on(l, ffi::LUA_OK); ffi::lua_error(l) };
    /// May raise: unwinds if `status` or an earlier event is a fault that no script may catch.
    fn pass_fault_on(status: c_int) = native::plait_lua_pass_fault_on(l, status);
    fn collect_garbage() = native::plait_lua_collect(l);
}

impl Stack {
    /// # Safety
    /// `thread` belongs to a state that a `Vm` owns, and outlives the result.
    pub unsafe fn new(thread: Thread) -> Self {
        Self(thread)
    }

    pub fn thread(self) -> Thread {
        self.0
    }

    /// The index of the running native function's upvalue, from 1.
    pub const fn upvalue(number: c_int) -> Index {
        ffi::LUA_REGISTRYINDEX - number
    }

    /// Only for a value that is a string, not a number that could be one.
    pub fn bytes<'a>(self, index: Index) -> Option<&'a [u8]> {
        // SAFETY: Lua gives the start and length of a string, which it never moves.
        (self.kind(index) == ffi::LUA_TSTRING).then(|| unsafe {
            let mut length = 0;
            let start = ffi::lua_tolstring(self.0, index, &mut length);
            std::slice::from_raw_parts(start.cast(), length)
        })
    }

    /// A string that is UTF-8.
    pub fn text<'a>(self, index: Index) -> Option<&'a str> {
        std::str::from_utf8(self.bytes(index)?).ok()
    }

    /// A string for people to read; empty for any other value.
    pub fn lossy_text<'a>(self, index: Index) -> Cow<'a, str> {
        String::from_utf8_lossy(self.bytes(index).unwrap_or_default())
    }

    /// May raise.
    pub fn push_text(self, text: &str) {
        self.push_bytes(text.as_bytes());
    }

    /// May raise. Pushes a table's field, ignoring its metatable.
    pub fn get_field(self, table: Index, name: &str) -> c_int {
        let table = self.absolute(table);
        self.push_text(name);
        self.raw_get(table)
    }

    /// May raise. Pops a value into a table's field, ignoring its metatable.
    pub fn set_field(self, table: Index, name: &str) {
        let table = self.absolute(table);
        self.push_text(name);
        self.insert(-2);
        self.raw_set(table);
    }

    /// May raise. Adds functions to the table on top.
    pub fn set_functions(self, functions: &[(&str, ffi::lua_CFunction)]) {
        for (name, function) in functions {
            self.push_function(*function, 0);
            self.set_field(-2, name);
        }
    }

    /// Pushes an entry of one of the binding's tables.
    pub fn push_entry(self, root: Root, key: i64) -> c_int {
        self.push_root(root);
        let kind = self.get_item(-1, key);
        self.remove(-2);
        kind
    }

    /// May raise, unless the key is there already. Pops a value into one of the binding's tables.
    pub fn set_entry(self, root: Root, key: i64) {
        self.push_root(root);
        self.insert(-2);
        self.set_item(-2, key);
        self.pop(1);
    }

    /// May raise. Calls a function of the prelude with the values on top.
    pub fn call_core(self, name: &str, arguments: c_int, results: c_int) {
        self.push_root(Root::Core);
        self.get_field(-1, name);
        self.remove(-2);
        self.insert(-arguments - 1);
        self.call(arguments, results);
    }
}
