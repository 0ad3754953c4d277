//! The userdata for components, structs and objects as the C side has them, and its functions for those.

use crate::lua::ffi::Thread;
use crate::runtime::{EngineObject, Entity, Layout, LocateFn, TypeNumber};
use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};

pub const MOST_QUERIED: usize = 8;

/// In `handles.c`.
#[repr(C)]
pub struct FieldLayout {
    pub offset: usize,
    pub r#type: u32,
    pub is_read_only: Cell<bool>,
}

impl FieldLayout {
    const WITHOUT_FAST_PATH: u32 = u32::MAX;

    pub fn new(offset: usize, layout: Option<&Layout>) -> Self {
        let r#type = layout.and_then(Layout::scalar).map_or(Self::WITHOUT_FAST_PATH, |ty| ty as u32);
        Self { offset, r#type, is_read_only: Cell::new(false) }
    }

    /// For the elements of an array or a buffer, if it is one.
    pub fn of_elements(element: Option<&Layout>) -> Self {
        Self::new(element.map_or(0, Layout::size), element)
    }
}

/// In `handles.c`.
#[derive(Clone, Copy)]
#[repr(C)]
#[allow(dead_code, reason = "the C side makes these")]
pub enum ResultUse {
    Unknown,
    Other,
    AssignedTo,
    ChangedOtherwise,
}

/// In `component.c`.
#[repr(C)]
pub struct ComponentLayout {
    pub locate: LocateFn,
    pub user: *mut c_void,
    pub members: Cell<*const c_void>,
    pub kept_count: Cell<usize>,
    pub checked_count: Cell<usize>,
}

/// In `component.c`.
#[repr(C)]
pub struct ComponentHandle {
    pub mark: *const c_char,
    pub layout: *const ComponentLayout,
    pub entity: u64,
}

/// In `struct.c`.
#[repr(C)]
pub struct StructLayout {
    pub size: usize,
    pub type_id: u32,
    pub members: Cell<*const c_void>,
    pub element: FieldLayout,
    pub length: usize,
    pub metatable: Cell<*const c_void>,
    pub spare: Cell<*mut StructHandle>,
    pub borrower: Cell<*const c_void>,
    pub borrowed_slot: Cell<isize>,
}

/// In `struct.c`. Its bytes follow it.
#[repr(C)]
pub struct StructHandle {
    pub mark: *const c_char,
    pub layout: *const StructLayout,
    pub origin: Origin,
}

/// Where a struct or an array lies in its *holder*, which is the user value of a copy's userdata.
#[derive(Clone, Copy)]
#[repr(C, usize)]
pub enum Origin {
    /// It is nobody's copy.
    None = 0,
    /// At this offset in another struct or array.
    Part(usize),
    /// The field of a component that has this index.
    Field(usize),
    /// The element of a buffer that a script gives this index.
    Element(i64),
    /// The property that has this index in `BoundDeclarations::properties`, while it holds a struct of this type.
    Property(u32, TypeNumber),
}

/// In `object.c`.
#[repr(C)]
pub struct ObjectLayout {
    pub type_id: u32,
    pub base: *const ObjectLayout,
    pub members: Cell<*const c_void>,
    pub element: FieldLayout,
}

/// In `object.c`.
#[repr(C)]
pub struct ObjectHandle {
    pub mark: *const c_char,
    pub layout: *const ObjectLayout,
    pub object: Cell<*const EngineObject>,
}

unsafe extern "C-unwind" {
    pub fn plait_lua_new_component(thread: Thread, layout: *const ComponentLayout, entity: Entity);
    pub fn plait_lua_to_component(thread: Thread, index: c_int) -> *const ComponentHandle;

    pub fn plait_lua_new_struct(
        thread: Thread,
        layout: *const StructLayout,
        values: c_int,
    ) -> *mut StructHandle;
    pub fn plait_lua_to_struct(thread: Thread, index: c_int) -> *mut StructHandle;

    pub fn plait_lua_new_object(thread: Thread, layout: *const ObjectLayout) -> *const ObjectHandle;
    pub fn plait_lua_to_object(thread: Thread, index: c_int) -> *const ObjectHandle;

    pub fn plait_lua_open_queries(thread: Thread);
    pub fn plait_lua_push_query(
        thread: Thread,
        components: *const *const ComponentLayout,
        component_count: c_int,
        entities: *const Entity,
        count: usize,
    );

    pub fn plait_lua_use_of_result(thread: Thread) -> ResultUse;
    pub fn plait_lua_is_result_assigned_to(thread: Thread) -> bool;
}
