//! The types and functions of the binding's C side, in `native/`.

use super::ffi::{Thread, lua_CFunction};
use crate::runtime::{HostContext, HostFn, LocateFn};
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

/// A function for Lua to call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct NativeFunction(lua_CFunction);

impl NativeFunction {
    /// # Safety
    /// The function keeps the contracts of Lua's API in a `Vm`'s state, with whatever arguments and upvalues it
    /// may be given.
    pub const unsafe fn new(function: lua_CFunction) -> Self {
        Self(function)
    }

    pub fn get(self) -> lua_CFunction {
        self.0
    }
}

// SAFETY: it copes with any arguments.
pub const INDEX: NativeFunction = unsafe { NativeFunction::new(plait_lua_index) };
// SAFETY: it copes with any arguments.
pub const TO_STRING: NativeFunction = unsafe { NativeFunction::new(plait_lua_to_string) };
// SAFETY: it copes with any arguments.
pub const DESCRIBE: NativeFunction = unsafe { NativeFunction::new(plait_lua_describe) };

pub type Operation = unsafe extern "C-unwind" fn(Thread, *mut c_void);
pub type Collect = unsafe extern "C" fn(Thread);
pub type RunFinalizer = unsafe extern "C" fn(Thread, *mut c_void) -> c_int;

/// `PlaitState` of `state.h`, which explains the fields.
#[repr(C)]
pub struct Shared {
    pub fuel: *mut i64,
    pub alarm: *mut u32,
    pub instance: *mut u32,
    pub host_calls: *mut u64,
    pub stack_floor: *const usize,
    pub memory_used: Cell<usize>,
    pub memory_limit: Cell<usize>,
    pub sample_above: Cell<usize>,
    pub until_sample: Cell<usize>,
    pub has_samples: Cell<bool>,
    pub wants_place: Cell<bool>,
    pub suspendable: Cell<Thread>,
    pub fault: Cell<Fault>,
    pub suspension: Cell<Suspension>,
    pub overdue: Cell<u32>,
    pub vector_metatable: Cell<*const c_void>,
    pub message_handler: NativeFunction,
    pub poll: unsafe extern "C" fn(*const Shared) -> c_int,
    pub note_fault: unsafe extern "C" fn(*const Shared, Thread),
    pub run_finalizer: unsafe extern "C" fn(*const Shared, Thread, RunFinalizer, *mut c_void),
    pub sample_block: unsafe extern "C" fn(*const Shared, *const c_void, usize),
    pub forget_block: unsafe extern "C" fn(*const Shared, *const c_void),
    pub place_sample: unsafe extern "C" fn(*const Shared, Thread),
    pub make_room: unsafe extern "C" fn(*const Shared, Thread, Collect, usize) -> bool,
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
    pub slow: unsafe extern "C-unwind" fn(Thread, *const Signature, *mut HostContext) -> c_int,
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
    pub fn plait_lua_open_tables(l: Thread);
    pub fn plait_lua_collect(l: Thread);
    pub fn plait_lua_pace_collector(l: Thread, pause: c_int, multiplier: c_int);

    pub fn plait_lua_protect(l: Thread, run: Operation, data: *mut c_void, taken: c_int) -> c_int;
    pub fn plait_lua_raise(l: Thread) -> c_int;
    pub fn plait_lua_count_entries(l: Thread, is_list: *mut bool) -> usize;
    pub fn plait_lua_index_plainly(l: Thread) -> bool;
    pub fn plait_lua_blocks(l: Thread, index: c_int, blocks: *mut [*const c_void; 3]);
    fn plait_lua_index(l: Thread) -> c_int;
    fn plait_lua_to_string(l: Thread) -> c_int;
    fn plait_lua_describe(l: Thread) -> c_int;

    pub fn plait_lua_new_task(l: Thread) -> Thread;
    pub fn plait_lua_close_task(task: Thread, from: Thread, run_handlers: bool) -> c_int;
    pub fn plait_lua_yield_if_due(l: Thread) -> c_int;
    pub fn plait_lua_wait(l: Thread) -> c_int;

    pub fn plait_lua_open_vectors(l: Thread);
    pub fn plait_lua_to_vector(l: Thread, index: c_int, parts: *mut [f32; 4]) -> c_int;
    pub fn plait_lua_push_vector(l: Thread, kind: c_int, parts: *const f32);
    pub fn plait_lua_type_name(l: Thread, index: c_int) -> *const c_char;

    pub fn plait_lua_new_component(l: Thread, layout: *const ComponentLayout, entity: u64);
    pub fn plait_lua_to_component(l: Thread, index: c_int) -> *const ComponentHandle;
    pub fn plait_lua_call_host(l: Thread) -> c_int;
    pub fn plait_lua_update(l: Thread) -> c_int;
}
