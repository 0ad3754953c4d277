//! The types and functions of the C side that the debugger and the profiler use.

use crate::lua::ffi::native::HostSignature;
use crate::lua::ffi::{Thread, lua_CFunction};
use std::ffi::{c_char, c_int, c_void};

/// In `state.h`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub enum TracingLevel {
    Off,
    Breakpoints,
    EveryLine,
}

/// The address of Lua's record of a call.
pub type CallId = *const c_void;

/// In `state.h`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Run {
    pub outer: *const Run,
    pub thread: Thread,
    pub call_below: CallId,
    pub nesting: u32,
    pub catches_errors: bool,
}

/// In `frames.c`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ThreadCall {
    pub id: CallId,
    pub function: Option<lua_CFunction>,
    pub host: *const HostSignature,
    pub catches_errors: bool,
    pub chunk_name: *const c_char,
    pub line: c_int,
    pub first_line: c_int,
    pub last_line: c_int,
}

unsafe extern "C-unwind" {
    pub fn plait_lua_enter_run(thread: Thread, run: *mut Run, nesting: u32, is_above: bool);
    pub fn plait_lua_renew_tracing(thread: Thread);

    pub fn plait_lua_read_call(thread: Thread, level: c_int, callee: CallId, call: &mut ThreadCall) -> bool;
    pub fn plait_lua_name_of_call(thread: Thread, call: CallId) -> *const c_char;
    pub fn plait_lua_inner_coroutine(thread: Thread) -> Thread;
    pub fn plait_lua_push_called(thread: Thread, call: CallId, other: Thread);
    pub fn plait_lua_push_local(thread: Thread, call: CallId, number: c_int, other: Thread) -> *const c_char;
    pub fn plait_lua_set_local(thread: Thread, call: CallId, number: c_int, other: Thread);

    pub fn plait_lua_new_tool_thread(thread: Thread) -> Thread;
    pub fn plait_lua_hold_collector(thread: Thread) -> bool;
    pub fn plait_lua_release_collector(thread: Thread);
    pub fn plait_lua_size_of(thread: Thread, index: c_int) -> usize;

    #[cfg(not(feature = "lua-external"))]
    pub fn plait_lua_visit_lines(
        thread: Thread,
        visit: unsafe extern "C" fn(*mut c_void, c_int),
        data: *mut c_void,
    );
}
