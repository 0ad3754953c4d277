//! Lua's C API, the binding's C side, and the functions through which those two call Rust.
//!
//! The types and constants of the API are `mlua-sys`'s. Its functions cannot be used, since they link to Lua's
//! usual names, and the bundled Lua's symbols have a prefix so that an engine can link another Lua beside it. So the
//! functions that Plait calls are declared here, with that prefix unless the Lua is the engine's own.
//!
//! Most of them can raise an error, which is a `longjmp`: see `state/protected.rs` for the rules.

#![allow(non_snake_case)]

pub mod handles;
pub mod hooks;
#[cfg(test)]
mod layouts;
pub mod native;
pub mod tools;
#[cfg(not(feature = "lua-external"))]
pub mod worlds;

use std::ffi::{c_char, c_int, c_void};

pub use mlua_sys::{
    LUA_ERRMEM, LUA_MINSTACK, LUA_MULTRET, LUA_OK, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS, LUA_TBOOLEAN,
    LUA_TFUNCTION, LUA_TLIGHTUSERDATA, LUA_TNIL, LUA_TNUMBER, LUA_TSTRING, LUA_TTABLE, LUA_TUSERDATA,
    LUA_YIELD, lua_CFunction, lua_Debug, lua_KFunction, lua_State, lua_WarnFunction,
};

/// A Lua thread, as every function of the API takes it.
pub type Thread = *mut lua_State;

/// Declares functions whose first parameter, which is left out here, is the thread.
macro_rules! lua_api {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        unsafe extern "C-unwind" {
            $(
                #[cfg_attr(not(feature = "lua-external"), link_name = concat!("plait_", stringify!($name)))]
                pub fn $name(thread: Thread, $($parameter: $type),*) $(-> $result)?;
            )*
        }
    };
}

lua_api! {
    fn lua_getallocf(user: *mut *mut c_void) -> *const c_void;
    fn lua_setwarnf(warn: Option<lua_WarnFunction>, user: *mut c_void);

    fn lua_gettop() -> c_int;
    fn lua_settop(index: c_int);
    fn lua_pushvalue(index: c_int);
    fn lua_copy(from: c_int, to: c_int);
    fn lua_rotate(index: c_int, count: c_int);
    fn lua_checkstack(count: c_int) -> c_int;
    fn lua_xmove(to: Thread, count: c_int);

    fn lua_type(index: c_int) -> c_int;
    fn lua_isinteger(index: c_int) -> c_int;
    fn lua_tonumberx(index: c_int, is_number: *mut c_int) -> f64;
    fn lua_tointegerx(index: c_int, is_integer: *mut c_int) -> i64;
    fn lua_toboolean(index: c_int) -> c_int;
    fn lua_tolstring(index: c_int, length: *mut usize) -> *const c_char;
    fn lua_touserdata(index: c_int) -> *mut c_void;
    fn lua_tothread(index: c_int) -> Thread;
    fn lua_topointer(index: c_int) -> *const c_void;
    fn lua_tocfunction(index: c_int) -> Option<lua_CFunction>;
    fn lua_rawlen(index: c_int) -> u64;
    fn lua_rawequal(first: c_int, second: c_int) -> c_int;

    fn lua_pushnil();
    fn lua_pushnumber(value: f64);
    fn lua_pushinteger(value: i64);
    fn lua_pushboolean(value: c_int);
    fn lua_pushlstring(text: *const c_char, length: usize) -> *const c_char;
    fn lua_pushstring(text: *const c_char) -> *const c_char;
    fn lua_pushlightuserdata(pointer: *mut c_void);
    fn lua_pushcclosure(function: lua_CFunction, upvalues: c_int);
    fn lua_createtable(items: c_int, fields: c_int);
    fn lua_newuserdatauv(size: usize, values: c_int) -> *mut c_void;

    fn lua_gettable(index: c_int) -> c_int;
    fn lua_settable(index: c_int);
    fn lua_rawget(index: c_int) -> c_int;
    fn lua_rawgeti(index: c_int, key: i64) -> c_int;
    fn lua_rawset(index: c_int);
    fn lua_rawseti(index: c_int, key: i64);
    fn lua_getiuservalue(index: c_int, number: c_int) -> c_int;
    fn lua_setiuservalue(index: c_int, number: c_int) -> c_int;
    fn lua_getmetatable(index: c_int) -> c_int;
    fn lua_setmetatable(index: c_int) -> c_int;
    fn lua_next(index: c_int) -> c_int;
    fn lua_concat(count: c_int);

    fn lua_pcallk(
        arguments: c_int, results: c_int, handler: c_int, context: isize, then: Option<lua_KFunction>
    ) -> c_int;
    fn lua_resume(from: Thread, arguments: c_int, results: *mut c_int) -> c_int;
    fn lua_status() -> c_int;
    fn lua_getstack(level: c_int, frame: *mut lua_Debug) -> c_int;
    fn lua_getinfo(what: *const c_char, frame: *mut lua_Debug) -> c_int;

    fn luaL_loadbufferx(text: *const c_char, length: usize, name: *const c_char, mode: *const c_char) -> c_int;
    fn luaL_requiref(name: *const c_char, open: lua_CFunction, global: c_int);
    fn lua_getupvalue(function: c_int, upvalue: c_int) -> *const c_char;
    fn lua_setupvalue(function: c_int, upvalue: c_int) -> *const c_char;
    fn lua_upvaluejoin(function: c_int, upvalue: c_int, owner: c_int, owners_upvalue: c_int);

    fn luaopen_base() -> c_int;
    fn luaopen_coroutine() -> c_int;
    fn luaopen_debug() -> c_int;
    fn luaopen_io() -> c_int;
    fn luaopen_math() -> c_int;
    fn luaopen_os() -> c_int;
    fn luaopen_package() -> c_int;
    fn luaopen_string() -> c_int;
    fn luaopen_table() -> c_int;
    fn luaopen_utf8() -> c_int;
}
