//! The types and functions that the bundled Lua has for saved worlds: `native/bundled/raw_values.c` and the files that
//! follow it in `bundled.c`. Each type has the same name there, where its fields are explained.

use crate::lua::ffi::handles::ComponentLayout;
use crate::lua::ffi::{Thread, lua_KFunction};
use crate::runtime::{Entity, RawSlice};
use std::ffi::{c_int, c_void};

/// The address of something in Lua's heap.
pub type Address = *const c_void;

/// Any value of Lua's. Only `worlds::heap` looks inside.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct RawValue {
    pub(in crate::lua) bits: u64,
    pub(in crate::lua) z: u32,
    pub(in crate::lua) tag: u32,
}

/// The tags that a `RawValue` may have.
pub mod tag {
    pub const NIL: u32 = 0;
    pub const FALSE: u32 = 1;
    pub const TRUE: u32 = 17;
    pub const INTEGER: u32 = 3;
    pub const FLOAT: u32 = 19;
    pub const POINTER: u32 = 2;
    pub const CURSOR: u32 = 18;
    pub const VEC2: u32 = 34;
    pub const VEC3: u32 = 50;
    pub const SHORT_STRING: u32 = 68;
    pub const LONG_STRING: u32 = 84;
    pub const TABLE: u32 = 69;
    pub const LUA_CLOSURE: u32 = 70;
    pub const C_FUNCTION: u32 = 22;
    pub const C_CLOSURE: u32 = 102;
    pub const USERDATA: u32 = 71;
    pub const THREAD: u32 = 72;
}

#[repr(C)]
pub struct CollectorState {
    debt: i64,
    bytes: usize,
    reasons: u8,
    has_no_emergencies: u8,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TableFacts {
    pub metatable: RawValue,
    pub most_entries: usize,
    pub shape: u64,
    pub has_weak_keys: bool,
    pub has_weak_values: bool,
    pub will_be_finalized: bool,
}

#[repr(C)]
pub struct QueryFacts<'a> {
    pub components: RawSlice<'a, *const ComponentLayout>,
    pub entities: RawSlice<'a, Entity>,
}

#[repr(C)]
pub struct CodeFacts {
    pub source: Address,
    pub first_line: c_int,
    pub last_line: c_int,
    pub nested_count: c_int,
    pub upvalue_count: c_int,
}

#[repr(C)]
pub struct UpvalueFacts {
    pub name: Address,
    pub is_outer_local: bool,
    pub index: u8,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawCell {
    pub place: Address,
    pub id: Address,
    pub value: RawValue,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
#[allow(dead_code, reason = "the C side makes these")]
pub enum NativeKind {
    Other,
    Next,
    Host,
    Wrap,
    Matches,
    Remaining,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct NativeFacts {
    pub kind: NativeKind,
    pub values: [RawValue; 2],
    pub position: usize,
    pub has_matched: bool,
}

pub const REGISTER_LIMIT: usize = 256;

/// The bits of a register's role that Rust looks at.
pub mod role {
    pub const LOCAL: u8 = 1;
    pub const TEMPORARY: u8 = 2;
    pub const CAPTURED: u8 = 4;
    pub const GENERIC_LOOP: u8 = 32;
}

#[repr(C)]
pub struct Registers {
    pub roles: [u8; REGISTER_LIMIT],
    pub names: [Address; REGISTER_LIMIT],
}

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
#[allow(dead_code, reason = "the C side makes these")]
pub enum CallKind {
    Lua,
    Yield,
    Results,
    WaitFor,
    Protected,
    Closing,
    Resume,
    Pairs,
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
#[allow(dead_code, reason = "the C side makes these")]
pub enum ThreadState {
    AtRest,
    Suspended,
    Failed,
    Running,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Positions {
    pub first: usize,
    pub count: usize,
}

#[repr(C)]
pub struct ThreadFacts {
    pub state: ThreadState,
    pub values: Positions,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct CallFacts {
    pub function: RawValue,
    pub kind: CallKind,
    pub pc: c_int,
    pub is_calling: bool,
    pub is_tail_call: bool,
    pub is_negated: bool,
    pub base: usize,
    pub end: usize,
    pub varargs: Positions,
    pub values: Positions,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
#[allow(dead_code, reason = "the C side makes these")]
pub enum BuildOutcome {
    Done,
    Damaged,
    OutOfMemory,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SavedRegister {
    pub value: RawValue,
    pub holder: Address,
    pub is_to_close: bool,
}

#[repr(C)]
pub struct SavedCall<'a> {
    pub function: RawValue,
    pub kind: CallKind,
    pub pc: c_int,
    pub is_calling: bool,
    pub is_tail_call: bool,
    pub is_negated: bool,
    pub registers: RawSlice<'a, SavedRegister>,
    pub varargs: RawSlice<'a, RawValue>,
    pub values: RawSlice<'a, RawValue>,
    pub end_wait: lua_KFunction,
}

// `building_threads.c` asserts the same.
const _: () = {
    assert!(size_of::<RawValue>() == 16);
    assert!(size_of::<CollectorState>() == 24);
    assert!(size_of::<TableFacts>() == 40);
    assert!(size_of::<QueryFacts>() == 32);
    assert!(size_of::<CodeFacts>() == 24);
    assert!(size_of::<UpvalueFacts>() == 16);
    assert!(size_of::<RawCell>() == 32);
    assert!(size_of::<NativeFacts>() == 56);
    assert!(size_of::<Registers>() == 2304);
    assert!(size_of::<ThreadFacts>() == 24);
    assert!(size_of::<CallFacts>() == 80);
    assert!(size_of::<SavedRegister>() == 32);
    assert!(size_of::<SavedCall>() == 88);
};

unsafe extern "C-unwind" {
    pub fn plait_lua_raw_value(thread: Thread, index: c_int) -> RawValue;
    pub fn plait_lua_push_raw_value(thread: Thread, value: RawValue);
    pub fn plait_lua_raw_bytes(string: Address, length: &mut usize) -> *const u8;
    pub fn plait_lua_pause_collector(thread: Thread) -> CollectorState;
    pub fn plait_lua_resume_collector(thread: Thread, before: &CollectorState);
    pub fn plait_lua_cancel_finalizers(thread: Thread);
    pub fn plait_lua_random_state(seed: Address) -> *mut [u64; 4];

    pub fn plait_lua_table_facts(thread: Thread, table: Address) -> TableFacts;
    pub fn plait_lua_read_entries(
        thread: Thread,
        table: Address,
        last: RawValue,
        out: *mut RawValue,
    ) -> usize;
    pub fn plait_lua_look_up(table: Address, key: RawValue) -> RawValue;
    pub fn plait_lua_new_table(thread: Thread, shape: c_int, others: c_int, finalizing: Address) -> RawValue;
    pub fn plait_lua_put(thread: Thread, table: Address, key: RawValue, value: RawValue);
    pub fn plait_lua_put_metatable(thread: Thread, table: Address, metatable: Address);
    pub fn plait_lua_clear_table(thread: Thread) -> c_int;

    pub fn plait_lua_query_facts(thread: Thread, index: c_int, facts: *mut QueryFacts) -> bool;
    pub fn plait_lua_push_query_step(thread: Thread) -> c_int;
    pub fn plait_lua_is_kept_component(thread: Thread, index: c_int) -> bool;
    pub fn plait_lua_keep_component(thread: Thread);

    pub fn plait_lua_code_facts(code: Address) -> CodeFacts;
    pub fn plait_lua_nested_code(code: Address, index: c_int) -> Address;
    pub fn plait_lua_upvalue_facts(code: Address, index: c_int) -> UpvalueFacts;
    pub fn plait_lua_fingerprint(code: Address) -> u64;
    pub fn plait_lua_find_registers(code: Address, pc: c_int, is_calling: bool, registers: &mut Registers);

    pub fn plait_lua_code_of(closure: Address) -> Address;
    pub fn plait_lua_cell_of(closure: Address, index: c_int) -> RawCell;
    pub fn plait_lua_new_closure(thread: Thread, code: Address) -> RawValue;
    pub fn plait_lua_share_upvalue(thread: Thread, closure: Address, index: c_int, holder: Address);
    pub fn plait_lua_put_upvalue(thread: Thread, closure: Address, index: c_int, value: RawValue);
    pub fn plait_lua_native_facts(function: RawValue) -> NativeFacts;
    pub fn plait_lua_push_native(thread: Thread, facts: &NativeFacts);

    pub fn plait_lua_thread_facts(thread: Address) -> ThreadFacts;
    pub fn plait_lua_read_position(thread: Address, position: usize) -> RawValue;
    pub fn plait_lua_cell_at(thread: Address, position: usize) -> RawCell;
    pub fn plait_lua_next_to_close(thread: Address, position: usize) -> usize;
    pub fn plait_lua_next_call(thread: Address, call: Address) -> Address;
    pub fn plait_lua_call_facts(thread: Address, call: Address, end_wait: lua_KFunction) -> CallFacts;

    pub fn plait_lua_new_thread(thread: Thread) -> RawValue;
    pub fn plait_lua_add_call(thread: Address, call: &SavedCall) -> BuildOutcome;
    pub fn plait_lua_fill_thread(
        thread: Address,
        values: RawSlice<RawValue>,
        has_failed: bool,
    ) -> BuildOutcome;
    pub fn plait_lua_hold_for_task(thread: Address) -> Address;
}
