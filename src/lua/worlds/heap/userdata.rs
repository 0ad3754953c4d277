//! What the C side keeps for queries, and the functions of the boundary that are known by a pointer.

use super::Heap;
use crate::lua::boundary::components::component_at;
use crate::lua::ffi::handles::{self, MOST_QUERIED};
use crate::lua::ffi::native::NativeFunction;
use crate::lua::ffi::worlds::{self, NativeKind, RawValue};
use crate::runtime::{Entity, Result};
use std::mem::MaybeUninit;

impl Heap<'_> {
    /// For a query: the indices of its components, and the entities that it has yet to give.
    pub fn read_query(&self, value: RawValue) -> Option<(Vec<usize>, Vec<Entity>)> {
        let mut facts = MaybeUninit::uninit();
        // SAFETY: the index holds a value, and the facts are filled in if that is a query.
        let facts = self.with_value(value, |stack| unsafe {
            let is_query =
                worlds::plait_lua_query_facts(stack.thread(), stack.occupied(1), facts.as_mut_ptr());
            is_query.then(|| facts.assume_init())
        })?;
        let count = self.lua.api().components.len();
        let index_of = |layout: &_| (0..count).find(|index| self.lua.component_layout(*index) == *layout);
        Some((facts.components.iter().filter_map(index_of).collect(), facts.entities.to_vec()))
    }

    pub fn new_query(&self, components: &[usize], entities: &[Entity]) -> Result<RawValue> {
        assert!(components.len() <= MOST_QUERIED);
        let layouts: Vec<_> = components.iter().map(|index| self.lua.component_layout(*index)).collect();
        let (count, layouts) = (layouts.len() as i32, layouts.as_ptr());
        // SAFETY: both lists outlive the call. The last of the four values that it pushes is the query.
        self.make(|stack| unsafe {
            stack.with_room(crate::lua::state::WORKING_ROOM);
            stack.protect(0, |thread| {
                handles::plait_lua_push_query(thread, layouts, count, entities.as_ptr(), entities.len())
            })
        })
    }

    /// Whether a value is a component that queries give for its entity.
    pub fn is_kept_component(&self, value: RawValue) -> bool {
        self.with_value(value, |stack| {
            // SAFETY: it is a component, and there is room.
            component_at(stack, 1).is_some()
                && unsafe { worlds::plait_lua_is_kept_component(stack.with_room(2), stack.occupied(1)) }
        })
    }

    pub fn keep_component(&self, component: RawValue) -> Result<()> {
        self.with_value(component, |stack| {
            assert!(component_at(stack, 1).is_some(), "a component was expected");
            // SAFETY: it takes the component.
            unsafe { stack.protect(1, |thread| worlds::plait_lua_keep_component(thread)) }
        })
    }

    /// The whole name of one of the engine's functions.
    pub fn name_of_host_function(&self, function: RawValue) -> Option<String> {
        let facts = self.native_facts(function).filter(|facts| facts.kind == NativeKind::Host)?;
        // SAFETY: the upvalue of such a function is its binding.
        Some(unsafe { self.lua.name_of_binding(facts.values[0].address()) })
    }

    /// What `prelude/worlds/` needs of the C side.
    pub fn native_tools(&self) -> Result<RawValue> {
        // SAFETY: each checks its arguments.
        let [clear, query_step] = [worlds::plait_lua_clear_table, worlds::plait_lua_push_query_step]
            .map(|function| unsafe { NativeFunction::new(function) });
        self.make(|stack| {
            stack.push_table(0, 0)?;
            stack.set_functions(&[
                ("clear", clear),
                ("get_query_step", query_step),
                ("field_step", crate::lua::boundary::structs::NEXT_FIELD),
            ])
        })
    }
}
