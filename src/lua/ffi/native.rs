//! The types and functions of the binding's C side, in `native/`.
//!
//! Each type has the same name there, where its fields are explained. `layouts.rs` tests that the two sides agree.

use crate::lua::ffi::{Thread, lua_CFunction};
use crate::runtime::{FieldType, HostContext, HostFn, LocateFn, Poll};
use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};

/// A limit that a script has run into. No script can catch that.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub enum LimitFault {
    None,
    Timeout,
    Memory,
}

/// Why a task yielded to the scheduler. A script's own `coroutine.yield` leaves it at `None`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
#[allow(dead_code, reason = "the C side makes these")]
pub enum Suspension {
    None,
    Preempted,
    Wait,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub enum VectorKind {
    /// The value is no vector.
    #[allow(dead_code, reason = "the C side makes it")]
    None,
    Vec2 = 2,
    Vec3,
    Vec4,
    Quat,
}

/// A function for Lua to call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct NativeFunction(lua_CFunction);

impl NativeFunction {
    /// # Safety
    /// The function keeps the contracts of Lua's API in a `Lua`'s state, with whatever arguments and upvalues it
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
pub const ATOMIC: NativeFunction = unsafe { NativeFunction::new(plait_lua_atomic) };
// SAFETY: it copes with any arguments.
pub const TO_STRING: NativeFunction = unsafe { NativeFunction::new(plait_lua_to_string) };
// SAFETY: it copes with any arguments.
pub const DESCRIBE: NativeFunction = unsafe { NativeFunction::new(plait_lua_describe) };
// SAFETY: only the prelude gets it, and gives it Lua's own `require`.
pub const MAKE_REQUIRE: NativeFunction = unsafe { NativeFunction::new(plait_lua_make_require) };

pub type ProtectedOperation = unsafe extern "C-unwind" fn(Thread, *mut c_void);
pub type CollectGarbage = unsafe extern "C" fn(Thread);
pub type RunFinalizer = unsafe extern "C" fn(Thread, *mut c_void) -> c_int;

/// In `state.h`.
#[repr(C)]
pub struct NativeState {
    pub fuel: Cell<*mut i64>,
    pub alarm: *mut u32,
    pub instance: *mut u32,
    pub host_epoch: *mut u64,
    pub stack_floor: *const usize,
    pub task_is_paused: *const u32,
    pub memory_used: Cell<usize>,
    pub memory_limit: Cell<usize>,
    pub sample_above: Cell<usize>,
    pub until_sample: Cell<usize>,
    pub unmetered_bytes: Cell<usize>,
    pub has_samples: Cell<bool>,
    pub sample_needs_line: Cell<bool>,
    pub is_poll_due: Cell<bool>,
    pub suspendable: Cell<Thread>,
    pub fault: Cell<LimitFault>,
    pub suspension: Cell<Suspension>,
    pub overdue_polls: Cell<u32>,
    pub vector_metatable: Cell<*const c_void>,
    pub message_handler: NativeFunction,
    pub poll: unsafe extern "C" fn(*const NativeState) -> Poll,
    pub note_fault: unsafe extern "C" fn(*const NativeState, Thread),
    pub run_finalizer: unsafe extern "C" fn(*const NativeState, Thread, RunFinalizer, *mut c_void),
    pub sample_block: unsafe extern "C" fn(*const NativeState, *const c_void, usize),
    pub forget_block: unsafe extern "C" fn(*const NativeState, *const c_void),
    pub locate_sample: unsafe extern "C" fn(*const NativeState, Thread),
    pub make_room: unsafe extern "C" fn(*const NativeState, Thread, CollectGarbage, usize) -> bool,
}

/// In `component.c`.
#[repr(C)]
pub struct FieldLayout {
    pub offset: usize,
    pub r#type: FieldType,
    pub is_read_only: Cell<bool>,
}

/// In `component.c`.
#[repr(C)]
pub struct ComponentLayout {
    pub locate: LocateFn,
    pub user: *mut c_void,
    pub members: Cell<*const c_void>,
}

/// In `component.c`.
#[repr(C)]
pub struct ComponentHandle {
    pub mark: *const c_char,
    pub layout: *const ComponentLayout,
    pub entity: u64,
}

pub const MOST_PARAMETERS: usize = 8;
pub const MOST_RESULTS: usize = 4;

// A parameter's or a result's type is the tag of a `Value`, or one of these.
pub const TYPE_WITHOUT_FAST_PATH: u32 = 0;
pub const TYPE_ENUM: u32 = 100;
pub const TYPE_COMPONENT: u32 = 101;

/// In `host.c`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct HostParameter {
    pub r#type: u32,
    pub member_count: u32,
    pub detail: *const c_void,
}

/// In `host.c`.
#[repr(C)]
pub struct HostSignature {
    pub function: HostFn,
    pub user: *mut c_void,
    pub parameter_count: c_int,
    pub result_count: c_int,
    pub parameters: [HostParameter; MOST_PARAMETERS],
    pub result_types: [u32; MOST_RESULTS],
    pub slow_path: unsafe extern "C-unwind" fn(Thread, *const HostSignature, *mut HostContext) -> c_int,
}

/// In `update.c`.
#[repr(C)]
pub struct UpdateBatch {
    pub roster: *const Cell<u32>,
    pub count: usize,
    pub next: Cell<usize>,
    pub dt: f64,
}

unsafe extern "C-unwind" {
    pub fn plait_lua_new_state(state: *const NativeState) -> Thread;
    pub fn plait_lua_guard_base(thread: Thread);
    pub fn plait_lua_guard_coroutines(thread: Thread);
    pub fn plait_lua_unwrap_error(thread: Thread);
    pub fn plait_lua_open_tables(thread: Thread);
    pub fn plait_lua_collect(thread: Thread);
    pub fn plait_lua_pace_collector(thread: Thread, pause: c_int, multiplier: c_int);

    pub fn plait_lua_protect(
        thread: Thread,
        run: ProtectedOperation,
        data: *mut c_void,
        taken: c_int,
    ) -> c_int;
    pub fn plait_lua_raise(thread: Thread) -> c_int;
    pub fn plait_lua_count_entries(thread: Thread, is_list: *mut bool) -> usize;
    pub fn plait_lua_index_on_fast_path(thread: Thread) -> bool;
    pub fn plait_lua_blocks(thread: Thread, index: c_int, blocks: *mut [*const c_void; 3]);
    fn plait_lua_index(thread: Thread) -> c_int;
    fn plait_lua_to_string(thread: Thread) -> c_int;
    fn plait_lua_describe(thread: Thread) -> c_int;
    fn plait_lua_make_require(thread: Thread) -> c_int;

    pub fn plait_lua_new_task(thread: Thread) -> Thread;
    pub fn plait_lua_close_task(task: Thread, from: Thread, run_handlers: bool) -> c_int;
    pub fn plait_lua_yield_if_due(thread: Thread, result_count: c_int) -> c_int;
    pub fn plait_lua_yield_if_paused(thread: Thread, result_count: c_int) -> c_int;
    fn plait_lua_atomic(thread: Thread) -> c_int;
    pub fn plait_lua_wait(thread: Thread) -> c_int;

    pub fn plait_lua_open_vectors(thread: Thread);
    pub fn plait_lua_to_vector(thread: Thread, index: c_int, parts: *mut [f32; 4]) -> VectorKind;
    pub fn plait_lua_push_vector(thread: Thread, kind: VectorKind, parts: *const f32);
    pub fn plait_lua_type_name(thread: Thread, index: c_int) -> *const c_char;

    pub fn plait_lua_new_component(thread: Thread, layout: *const ComponentLayout, entity: u64);
    pub fn plait_lua_to_component(thread: Thread, index: c_int) -> *const ComponentHandle;
    pub fn plait_lua_call_host(thread: Thread) -> c_int;
    pub fn plait_lua_update(thread: Thread) -> c_int;
}
