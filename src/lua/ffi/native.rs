//! The types and functions of the binding's C side, in `native/`.
//!
//! Those for components, structs and objects are in `handles.rs`, and those for the debugger and the profiler in `tools.rs`.
//!
//! Each type has the same name there, where its fields are explained. `layouts.rs` tests that the two sides agree.

use crate::lua::ffi::handles::StructLayout;
use crate::lua::ffi::tools::{Run, TracingLevel};
use crate::lua::ffi::{Thread, lua_CFunction, lua_KFunction};
use crate::runtime::{
    EngineAllocator, HostContext, HostFn, ListedCall, Poll, Progress, RawSlice, Symbol, Value,
};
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

pub const TABLE_NUMBER_LIMIT: usize = 5;
pub const INSTANCE_KEY_BYTES: usize = 4096;

/// `Arena` in `arena.c`.
#[repr(C)]
pub struct NativeArena([u8; 0]);

/// `HeapCopy` in `heap_copies.c`.
#[repr(C)]
pub struct NativeHeapCopy([u8; 0]);

type UnaryMaths = extern "C" fn(f64) -> f64;
type BinaryMaths = extern "C" fn(f64, f64) -> f64;

/// In `state.h`.
#[repr(C)]
pub struct PortableMaths {
    pub sin: UnaryMaths,
    pub cos: UnaryMaths,
    pub tan: UnaryMaths,
    pub asin: UnaryMaths,
    pub acos: UnaryMaths,
    pub sinh: UnaryMaths,
    pub cosh: UnaryMaths,
    pub tanh: UnaryMaths,
    pub exp: UnaryMaths,
    pub log: UnaryMaths,
    pub log2: UnaryMaths,
    pub log10: UnaryMaths,
    pub atan2: BinaryMaths,
    pub pow: BinaryMaths,
}

/// In `state.h`.
#[repr(C)]
pub struct NativeState {
    pub fuel: Cell<*mut i64>,
    pub alarm: *mut u32,
    pub instance: *mut u32,
    pub host_epoch: *mut u64,
    pub stack_floor: *const usize,
    pub after_host_call: *const u32,
    pub arena: *mut NativeArena,
    pub memory_used: Cell<usize>,
    pub memory_limit: Cell<usize>,
    pub sample_above: Cell<usize>,
    pub until_sample: Cell<usize>,
    pub unmetered_bytes: Cell<usize>,
    pub has_samples: Cell<bool>,
    pub sample_needs_line: Cell<bool>,
    pub is_poll_due: Cell<bool>,
    pub is_deterministic: bool,
    pub suspendable: Cell<Thread>,
    pub fault: Cell<LimitFault>,
    pub suspension: Cell<Suspension>,
    pub overdue_polls: Cell<u32>,
    pub vector_metatable: Cell<*const c_void>,
    pub tables: [Cell<*const c_void>; TABLE_NUMBER_LIMIT],
    pub structs: Cell<*const *const StructLayout>,
    pub struct_count: Cell<usize>,
    pub maths: &'static PortableMaths,
    pub uncounted_fuel: Cell<i64>,
    pub open_files: Cell<*mut c_void>,
    pub last_file_serial: Cell<u64>,
    pub has_c_modules: Cell<bool>,
    pub run: Cell<*const Run>,
    pub tracing: Cell<TracingLevel>,
    pub breakpoint_lines: Cell<*const u32>,
    pub breakpoint_count: Cell<usize>,
    pub is_profiling: Cell<bool>,
    pub is_poll_of_call: Cell<bool>,
    pub is_error_passing: Cell<bool>,
    pub message_handler: NativeFunction,
    pub convert_value: NativeFunction,
    pub name_of_method: NativeFunction,
    pub poll: unsafe extern "C" fn(*const NativeState) -> Poll,
    pub note_fault: unsafe extern "C" fn(*const NativeState, Thread),
    pub run_finalizer: unsafe extern "C" fn(*const NativeState, Thread, RunFinalizer, *mut c_void),
    pub sample_block: unsafe extern "C" fn(*const NativeState, *const c_void, usize),
    pub forget_block: unsafe extern "C" fn(*const NativeState, *const c_void),
    pub locate_sample: unsafe extern "C" fn(*const NativeState, Thread),
    pub make_room: unsafe extern "C" fn(*const NativeState, Thread, CollectGarbage, usize) -> bool,
    pub unscaled_time: unsafe extern "C" fn(*const NativeState) -> f64,
    pub reach_line: unsafe extern "C" fn(*const NativeState, *const c_char, c_int),
    pub reach_error: unsafe extern "C" fn(*const NativeState, Thread),
    pub reach_fault: unsafe extern "C" fn(*const NativeState),
    pub take_sample: unsafe extern "C" fn(*const NativeState, bool),
    pub mark_collection: unsafe extern "C" fn(*const NativeState, bool),
    pub has_mixed_metatables: Cell<bool>,
    pub instance_keys: Cell<[u8; INSTANCE_KEY_BYTES]>,
}

pub const MOST_PARAMETERS: usize = 8;
pub const MOST_RESULTS: usize = 4;
pub const MOST_STRUCT_BYTES: usize = 256;

// A parameter's or a result's type is the tag of a `Value`, or one of these.
pub const TYPE_WITHOUT_FAST_PATH: u32 = 0;
pub const TYPE_ENUM: u32 = 100;
pub const TYPE_COMPONENT: u32 = 101;
pub const TYPE_INT32: u32 = 102;

/// In `host.c`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct HostParameter {
    pub r#type: u32,
    pub number: u32,
    pub detail: *const c_void,
}

/// In `host.c`.
#[repr(C)]
pub struct HostSignature {
    pub function: HostFn,
    pub user: *mut c_void,
    pub parameter_count: Cell<c_int>,
    pub result_count: c_int,
    pub parameters: [HostParameter; MOST_PARAMETERS],
    pub result_types: [u32; MOST_RESULTS],
    pub struct_result: *const StructLayout,
    pub is_result_optional: bool,
    pub slow_path: unsafe extern "C-unwind" fn(Thread, *const HostSignature, *mut HostContext) -> c_int,
}

/// In `calls.c`.
#[repr(C)]
pub struct RosterBatch<'a> {
    pub roster: *const Cell<u32>,
    pub count: usize,
    pub next: Cell<usize>,
    pub method: Symbol,
    pub args: RawSlice<'a, Value<'a>>,
    pub calls_any_value: bool,
}

unsafe extern "C-unwind" {
    pub fn plait_lua_new_arena(engine: Option<&EngineAllocator>, has_pages: bool) -> *mut NativeArena;
    pub fn plait_lua_free_arena(arena: *mut NativeArena);
    pub fn plait_lua_new_heap_copy(arena: *mut NativeArena) -> *mut NativeHeapCopy;
    pub fn plait_lua_free_heap_copy(arena: *mut NativeArena, copy: *mut NativeHeapCopy);
    pub fn plait_lua_copy_heap(arena: *mut NativeArena, copy: *mut NativeHeapCopy) -> bool;
    pub fn plait_lua_restore_heap(arena: *mut NativeArena, copy: *const NativeHeapCopy);
    pub fn plait_lua_close_files_after(state: *const NativeState, serial: u64);
    pub fn plait_lua_count_open_files(state: *const NativeState) -> usize;

    pub fn plait_lua_new_state(state: *const NativeState) -> Thread;
    pub fn plait_lua_close_state(thread: Thread);
    pub fn plait_lua_is_idle(main: Thread) -> bool;
    pub fn plait_lua_guard_base(thread: Thread);
    pub fn plait_lua_guard_coroutines(thread: Thread);
    pub fn plait_lua_unwrap_error(thread: Thread);
    pub fn plait_lua_open_tables(thread: Thread);
    pub fn plait_lua_collect(thread: Thread);
    pub fn plait_lua_step_collector(thread: Thread) -> bool;
    pub fn plait_lua_press_collector(thread: Thread, kilobytes: c_int);
    pub fn plait_lua_pace_collector(thread: Thread, pause: c_int, multiplier: c_int);

    pub fn plait_lua_protect(
        thread: Thread,
        run: ProtectedOperation,
        data: *mut c_void,
        taken: c_int,
    ) -> c_int;
    pub fn plait_lua_raise(thread: Thread) -> c_int;
    pub fn plait_lua_count_entries(thread: Thread, is_list: *mut bool) -> usize;
    pub fn plait_lua_blocks(thread: Thread, index: c_int, blocks: *mut [*const c_void; 3]);
    fn plait_lua_to_string(thread: Thread) -> c_int;
    fn plait_lua_describe(thread: Thread) -> c_int;
    fn plait_lua_make_require(thread: Thread) -> c_int;

    pub fn plait_lua_new_task(thread: Thread) -> Thread;
    pub fn plait_lua_close_task(task: Thread, from: Thread, run_handlers: bool) -> c_int;
    pub fn plait_lua_yield_if_due(thread: Thread, result_count: c_int) -> c_int;
    pub fn plait_lua_yield_if_paused(thread: Thread, result_count: c_int) -> c_int;
    fn plait_lua_atomic(thread: Thread) -> c_int;
    pub fn plait_lua_check_wait(thread: Thread, function: *const c_char);
    pub fn plait_lua_wait(thread: Thread, continuation: Option<lua_KFunction>) -> c_int;

    pub fn plait_lua_open_vectors(thread: Thread);
    pub fn plait_lua_to_vector(thread: Thread, index: c_int, parts: *mut [f32; 4]) -> VectorKind;
    pub fn plait_lua_push_vector(thread: Thread, kind: VectorKind, parts: *const f32);
    pub fn plait_lua_type_name(thread: Thread, index: c_int) -> *const c_char;

    pub fn plait_lua_call_host(thread: Thread) -> c_int;

    pub fn plait_lua_watch_instance(thread: Thread, file: usize, has_others: bool);
    pub fn plait_lua_may_have_method(thread: Thread, file: usize, method: Symbol) -> bool;
    pub fn plait_lua_run_roster(thread: Thread, batch: &RosterBatch) -> c_int;
    pub fn plait_lua_run_list(thread: Thread, calls: *const ListedCall, progress: &Progress) -> c_int;
    pub fn plait_lua_find_method(thread: Thread, call: &ListedCall) -> c_int;
    pub fn plait_lua_call_method(thread: Thread, call: &ListedCall) -> c_int;
}
