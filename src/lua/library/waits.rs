//! The functions of the table `plait` that suspend a task. Each yields only once Rust's part is over.

use crate::lua::ffi::hooks::run_native;
use crate::lua::ffi::native::{self, NativeFunction};
use crate::lua::ffi::{Thread, lua_KFunction};
use crate::lua::library::expected;
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Result, WaitFor};
use bumpalo::Bump;
use std::ffi::c_int;

/// Adds them to the table on top.
pub fn add_functions(stack: LuaStack) -> Result<()> {
    // SAFETY: each checks its arguments.
    let [wait, wait_unscaled, wait_for] =
        [wait, wait_unscaled, wait_for].map(|function| unsafe { NativeFunction::new(function) });
    stack.set_functions(&[("wait", wait), ("wait_unscaled", wait_unscaled), ("wait_for", wait_for)])
}

fn note_seconds(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let seconds = match stack.number(1) {
        Some(seconds) if !seconds.is_nan() => seconds,
        None if stack.is_nil(1) => 0.0,
        _ => return Err(expected(stack, 1, "seconds")),
    };
    lua.wait_seconds.set(seconds);
    Ok(0)
}

unsafe extern "C-unwind" fn wait(thread: Thread) -> c_int {
    // SAFETY: Lua has called this function, and nothing is left to drop when it raises or yields.
    unsafe {
        run_native(thread, note_seconds);
        native::plait_lua_check_wait(thread, c"plait.wait".as_ptr());
        native::plait_lua_wait(thread, None)
    }
}

unsafe extern "C-unwind" fn wait_unscaled(thread: Thread) -> c_int {
    // SAFETY: as in `wait`.
    unsafe {
        run_native(thread, note_seconds);
        native::plait_lua_check_wait(thread, c"plait.wait_unscaled".as_ptr());
        run_native(thread, |lua, _| lua.services.use_unscaled_time().map(|()| 0));
        native::plait_lua_wait(thread, None)
    }
}

/// Returns 1 if the task must wait. Its argument stays on the stack meanwhile, which holds a pending result.
fn begin_wait(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    stack.set_top(1);
    let arena = Bump::new();
    let must_wait = lua.services.begin_wait(WaitFor::of(lua.read_value(stack, 1, &arena)?)?)?;
    lua.wait_seconds.set(0.0);
    Ok(must_wait.into())
}

fn end_wait(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let arena = Bump::new();
    let mut results = lua.services.scratch();
    lua.services.end_wait(WaitFor::of(lua.read_value(stack, 1, &arena)?)?, &mut results)?;
    lua.push_values(stack, results.as_slice())
}

/// The continuation of `wait_for`, which a saved world tells by its address.
pub static END_WAIT: lua_KFunction = go_on;

unsafe extern "C-unwind" fn go_on(thread: Thread, _status: c_int, _context: isize) -> c_int {
    // SAFETY: Lua calls this in the place of `wait_for`.
    unsafe { run_native(thread, end_wait) }
}

unsafe extern "C-unwind" fn wait_for(thread: Thread) -> c_int {
    // SAFETY: as in `wait`.
    unsafe {
        native::plait_lua_check_wait(thread, c"plait.wait_for".as_ptr());
        let must_wait = run_native(thread, begin_wait) == 1;
        if must_wait { native::plait_lua_wait(thread, Some(END_WAIT)) } else { run_native(thread, end_wait) }
    }
}
