//! What only Lua has.

use super::arguments::{items, not_null, text, values};
use super::entry::{plait_runtime, run, run_for_results, run_for_value};
use super::errors::plait_status;
use super::values::{plait_results, plait_value};
use crate::languages::LUA;
use crate::runtime::{Result, Runtime, decode};
use std::ffi::{c_char, c_void};

/// Runs `length` bytes of Lua source, as a console would, and gives what they return. Errors have `name` as
/// their file. A fault is this call's status. `results` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_lua_run(
    runtime: *mut plait_runtime,
    name: *const c_char,
    code: *const c_char,
    length: usize,
    results: *mut plait_results,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run_for_results(runtime, results, |rt, out| {
            let name = text(name, "the code's name")?;
            let code = decode(name, items(code.cast(), length, "the code")?)?;
            lua_of(rt)?.run_string(name, &code, out)
        })
    }
}

/// Copies out a Lua global, or with a dotted name a field below one. One that does not exist is nil. The value
/// lives as long as a call's results do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_lua_get_global(
    runtime: *mut plait_runtime,
    name: *const c_char,
    out: *mut plait_value,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run_for_value(runtime, out, |rt, out| {
            let name = text(name, "the global's name")?;
            lua_of(rt)?.get_global(name, out)
        })
    }
}

/// Sets a Lua global, or with a dotted name a field of a table that exists, to a copy of `value`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_lua_set_global(
    runtime: *mut plait_runtime,
    name: *const c_char,
    value: plait_value,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            let name = text(name, "the global's name")?;
            let value = values(rt, &value, 1)?;
            lua_of(rt)?.set_global(name, value.first())
        })
    }
}

/// Gives the runtime's `lua_State *`, for registering `lua_CFunction`s. Plait owns it until `plait_free`, and
/// its allocator, hook and extra space with it. `PLAIT_ERR_UNAVAILABLE` unless Plait was built with the
/// engine's own Lua.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_lua_get_state(
    runtime: *mut plait_runtime,
    out: *mut *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            not_null(out, "the place for the state")?;
            out.write(std::ptr::null_mut());
            out.write(lua_of(rt)?.raw_state()?);
            Ok(())
        })
    }
}

/// The runtime's Lua, started if need be.
#[cfg(feature = "lua")]
fn lua_of(rt: &Runtime) -> Result<std::rc::Rc<crate::lua::Lua>> {
    rt.language_as(LUA)
}

/// A build with no Lua exports the same functions, and they say so.
#[cfg(not(feature = "lua"))]
fn lua_of(rt: &Runtime) -> Result<left_out::NoLua> {
    Err(rt.left_out_error(LUA))
}

#[cfg(not(feature = "lua"))]
mod left_out {
    use crate::runtime::{Result, Value, Values};

    pub(super) enum NoLua {}

    impl NoLua {
        pub(super) fn run_string(&self, _: &str, _: &str, _: &mut Values) -> Result<()> {
            match *self {}
        }

        pub(super) fn get_global(&self, _: &str, _: &mut Values) -> Result<()> {
            match *self {}
        }

        pub(super) fn set_global(&self, _: &str, _: Value) -> Result<()> {
            match *self {}
        }

        pub(super) fn raw_state(&self) -> Result<*mut std::ffi::c_void> {
            match *self {}
        }
    }
}
