//! The types and functions of the binding's C side, in `native/`.

use super::ffi::Thread;
use crate::runtime::{Context, HostFn, LocateFn};
use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};

/// A fault that no script can catch.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub enum Fault {
    None,
    Timeout,
    Memory,
}

/// Why a task yielded.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
#[allow(dead_code, reason = "the C side makes these")]
pub enum Suspension {
    None,
    Preempted,
    Wait,
}

pub const VEC2: c_int = 2;
pub const VEC3: c_int = 3;
pub const VEC4: c_int = 4;
pub const QUAT: c_int = 5;

pub type RunFinalizer = unsafe extern "C" fn(Thread, *mut c_void) -> c_int;

/// `PlaitState` of `state.h`, which explains the fields.
#[repr(C)]
pub struct Shared {
    pub fuel: *mut i32,
    pub instance: *mut u32,
    pub host_calls: *mut u64,
    pub stack_floor: *const usize,
    pub memory_used: Cell<usize>,
    pub memory_limit: Cell<usize>,
    pub suspendable: Cell<Thread>,
    pub fault: Cell<Fault>,
    pub suspension: Cell<Suspension>,
    pub overdue: Cell<u32>,
    pub vector_metatable: Cell<*const c_void>,
    pub message_handler: super::ffi::lua_CFunction,
    pub poll: unsafe extern "C" fn(*const Shared) -> c_int,
    pub note_fault: unsafe extern "C" fn(*const Shared, Thread),
    pub run_finalizer: unsafe extern "C" fn(*const Shared, Thread, RunFinalizer, *mut c_void),
}

/// `Member` of `component.c`.
#[repr(C)]
pub struct FieldLayout {
    pub offset: usize,
    pub kind: u32,
    pub read_only: Cell<u32>,
}

/// `ComponentType` of `component.c`.
#[repr(C)]
pub struct ComponentLayout {
    pub get: LocateFn,
    pub user: *mut c_void,
    pub members: Cell<*const c_void>,
}

/// `Component` of `component.c`.
#[repr(C)]
pub struct ComponentHandle {
    mark: *const c_char,
    pub layout: *const ComponentLayout,
    pub entity: u64,
}

pub const MOST_PARAMETERS: usize = 8;
pub const MOST_RESULTS: usize = 4;
pub const TAG_ENUM: u32 = 100;
pub const TAG_COMPONENT: u32 = 101;

/// `Parameter` of `host.c`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Parameter {
    pub tag: u32,
    pub member_count: u32,
    pub detail: *const c_void,
}

/// `HostFunction` of `host.c`.
#[repr(C)]
pub struct Signature {
    pub function: HostFn,
    pub user: *mut c_void,
    pub parameter_count: c_int,
    pub result_count: c_int,
    pub parameters: [Parameter; MOST_PARAMETERS],
    pub results: [u32; MOST_RESULTS],
    pub slow: unsafe extern "C-unwind" fn(Thread, *const Signature, *mut Context) -> c_int,
}

/// `Batch` of `update.c`.
#[repr(C)]
pub struct Batch {
    pub roster: *const Cell<u32>,
    pub count: usize,
    pub next: Cell<usize>,
    pub dt: f64,
}

unsafe extern "C-unwind" {
    pub fn plait_lua_new_state(shared: *const Shared) -> Thread;
    pub fn plait_lua_guard_base(l: Thread);
    pub fn plait_lua_guard_coroutines(l: Thread);
    pub fn plait_lua_pass_fault_on(l: Thread, status: c_int);
    pub fn plait_lua_open_tables(l: Thread);
    pub fn plait_lua_collect(l: Thread);
    pub fn plait_lua_pace_collector(l: Thread, pause: c_int, multiplier: c_int);

    pub fn plait_lua_new_task(l: Thread) -> Thread;
    pub fn plait_lua_close_task(task: Thread, from: Thread) -> c_int;
    pub fn plait_lua_yield_if_due(l: Thread) -> c_int;
    pub fn plait_lua_wait(l: Thread) -> c_int;

    pub fn plait_lua_open_vectors(l: Thread);
    pub fn plait_lua_to_vector(l: Thread, index: c_int, parts: *mut [f32; 4]) -> c_int;
    pub fn plait_lua_push_vector(l: Thread, kind: c_int, parts: *const f32);
    pub fn plait_lua_type_name(l: Thread, index: c_int) -> *const c_char;

    pub fn plait_lua_new_component(l: Thread, layout: *const ComponentLayout, entity: u64);
    pub fn plait_lua_to_component(l: Thread, index: c_int) -> *const ComponentHandle;
    pub fn plait_lua_call_host(l: Thread) -> c_int;
    pub fn plait_lua_update(l: Thread, batch: *const Batch);
}
