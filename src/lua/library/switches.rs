//! The functions of the table `plait` that switch instances off and on, and ask how they are.

use crate::lua::boundary::components::entity_argument;
use crate::lua::ffi::hooks::lua_function;
use crate::lua::ffi::{self, native};
use crate::lua::library::expected;
use crate::lua::state::Lua;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{Entity, InstanceState, Result, Slot};
use std::ffi::c_int;

/// Adds them to the table on top.
pub fn add_functions(stack: LuaStack) -> Result<()> {
    let set_enabled = lua_function!(set_enabled, then: |thread, result_count| {
        // SAFETY: nothing is left to drop when a task that has switched its own instance off yields.
        unsafe { native::plait_lua_yield_if_due(thread, result_count) }
    });
    stack.set_functions(&[
        ("set_enabled", set_enabled),
        ("is_enabled", lua_function!(is_enabled)),
        ("is_alive", lua_function!(is_alive)),
    ])
}

/// What the arguments stand for.
enum Subject {
    Instance(Slot),
    /// No entity, or an instance that a script has held on to since it was detached.
    Nothing,
    /// The scripts of an entity, or one of them.
    Entity(Entity, Option<String>),
}

/// Argument 1 is an instance or an entity. A script's name may be at `script`.
fn subject(lua: &Lua, stack: LuaStack, script: StackIndex) -> Result<Subject> {
    if !stack.is_nil(script) {
        let name = stack.text(script).ok_or_else(|| expected(stack, script, "a script's name"))?;
        return Ok(Subject::Entity(entity_argument(stack)?, Some(name)));
    }
    if let Some(slot) = lua.slot_at(stack, 1) {
        return Ok(Subject::Instance(slot));
    }
    if stack.is_table(1) {
        stack.push_copy(1);
        stack.call_prelude("is_instance", 1, 1)?;
        if stack.is_true(-1) {
            return Ok(Subject::Nothing);
        }
    }
    // False is what a field holds for no entity.
    if !stack.is_true(1) {
        return Ok(Subject::Nothing);
    }
    Ok(Subject::Entity(entity_argument(stack)?, None))
}

fn set_enabled(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    if stack.type_of(2) != ffi::LUA_TBOOLEAN {
        return Err(expected(stack, 2, "true or false"));
    }
    let is_enabled = stack.is_true(2);
    match subject(lua, stack, 3)? {
        Subject::Instance(slot) => lua.services.set_enabled(slot, is_enabled),
        Subject::Nothing => {}
        Subject::Entity(entity, script) => {
            lua.services.set_enabled_on(entity, script.as_deref(), is_enabled)?
        }
    }
    Ok(0)
}

fn push_whether_at_least(lua: &Lua, stack: LuaStack, least: InstanceState) -> Result<c_int> {
    if stack.top() == 0 {
        return Err(expected(stack, 1, "an instance or an entity"));
    }
    let state = match subject(lua, stack, 2)? {
        Subject::Instance(slot) => lua.services.state(slot),
        Subject::Nothing => InstanceState::Absent,
        Subject::Entity(entity, script) => lua.services.state_on(entity, script.as_deref())?,
    };
    stack.push_bool(state >= least);
    Ok(1)
}

fn is_enabled(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    push_whether_at_least(lua, stack, InstanceState::Enabled)
}

fn is_alive(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    push_whether_at_least(lua, stack, InstanceState::SwitchedOff)
}
