//! What scripts call: `print`, `warn` and the table `plait`.

mod events;
mod queries;
mod switches;
mod tasks;
mod waits;

pub use waits::END_WAIT;

use crate::lua::boundary::components::{component_at, entity_argument, get_component, has_component};
use crate::lua::boundary::objects::object_at;
use crate::lua::ffi::hooks::lua_function;
use crate::lua::scripts::instances::push_instance;
use crate::lua::state::Lua;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{Error, LogLevel, Result, Status, Value};
use std::ffi::c_int;

/// Pushes the table `plait`.
pub fn push_library(stack: LuaStack) -> Result<()> {
    stack.push_table(0, 0)?;
    stack.set_functions(&[
        ("send", lua_function!(send)),
        ("broadcast", lua_function!(broadcast)),
        ("call", lua_function!(call, may_pause)),
        ("instance", lua_function!(instance)),
        ("get_component", lua_function!(get_component)),
        ("has_component", lua_function!(has_component)),
        ("time", lua_function!(time)),
        ("unscaled_time", lua_function!(unscaled_time)),
        ("type", lua_function!(type_of)),
        ("is_valid", lua_function!(is_valid)),
        ("each", lua_function!(queries::each)),
    ])?;
    events::add_functions(stack)?;
    switches::add_functions(stack)?;
    waits::add_functions(stack)?;
    tasks::add_functions(stack)
}

/// The error for an argument that is not `what`.
fn expected(stack: LuaStack, index: StackIndex, what: &str) -> Error {
    Error::script(format!("argument {index}: expected {what}, got {}", stack.type_name(index)))
}

fn log_line(lua: &Lua, stack: LuaStack, level: LogLevel, separator: &str) -> Result<c_int> {
    let count = stack.top();
    stack.push_text("")?;
    for index in 1..=count {
        stack.push_text(if index > 1 { separator } else { "" })?;
        stack.push_as_text(index)?;
        stack.concat(3)?;
    }
    lua.services.log(level, &stack.lossy_text(-1));
    Ok(0)
}

pub fn print(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    log_line(lua, stack, LogLevel::Info, "\t")
}

/// Always on, so control messages such as "@on" do nothing.
pub fn warn(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    if stack.top() == 1 && stack.lossy_text(1).starts_with('@') {
        return Ok(0);
    }
    log_line(lua, stack, LogLevel::Warning, "")
}

const METHOD: &str = "a method's name";

/// Reads the name of a method or an event at `index`, and the arguments after it.
fn with_message<R>(
    lua: &Lua,
    stack: LuaStack,
    index: StackIndex,
    what: &str,
    work: impl FnOnce(&str, &[Value]) -> Result<R>,
) -> Result<R> {
    // SAFETY: an argument stays on the stack until its function returns, and `work` is not given the stack.
    let method = unsafe { stack.borrow_bytes(index) }.and_then(|bytes| std::str::from_utf8(bytes).ok());
    let method = method.ok_or_else(|| expected(stack, index, what))?;
    let mut args = lua.services.scratch();
    lua.read_values(stack, index + 1, &mut args)?;
    work(method, args.as_slice())
}

fn send(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let entity = entity_argument(stack)?;
    with_message(lua, stack, 2, METHOD, |method, args| lua.services.send(entity, method, args))?;
    Ok(0)
}

fn broadcast(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    with_message(lua, stack, 1, METHOD, |method, args| lua.services.broadcast(method, args))?;
    Ok(0)
}

fn call(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let entity = entity_argument(stack)?;
    let mut results = lua.services.scratch();
    with_message(lua, stack, 2, METHOD, |method, args| {
        lua.services.call_method(entity, method, args, &mut results)
    })?;
    lua.push_values(stack, results.as_slice())
}

fn instance(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let entity = entity_argument(stack)?;
    let script = stack.text(2).ok_or_else(|| expected(stack, 2, "a script's name"))?;
    match lua.services.find_instance(entity, &script) {
        Ok(slot) if lua.services.instance(slot).language == lua.services.language() => {
            push_instance(stack, slot)?;
            lua.note_reached(stack)?;
        }
        Ok(_) => return Err(Error::script(format!("'{script}' is not a Lua script: use plait.call"))),
        Err(error) if error.status == Status::NotFound => {
            // A script that the entity lacks gives nil, but one that does not exist is an error.
            lua.services.find_script(&script)?;
            stack.push_nil();
        }
        Err(error) => return Err(error),
    }
    Ok(1)
}

fn time(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    stack.push_number(lua.services.game_time());
    Ok(1)
}

fn unscaled_time(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    stack.push_number(lua.services.unscaled_time());
    Ok(1)
}

fn is_valid(_: &Lua, stack: LuaStack) -> Result<c_int> {
    let is_valid = if let Some(held) = object_at(stack, 1) {
        held.live_object().is_ok()
    } else if let Some((component, entity)) = component_at(stack, 1) {
        component.locate(entity).is_ok()
    } else if stack.is_true(1) {
        return Err(expected(stack, 1, "an object of the engine"));
    } else {
        false
    };
    stack.push_bool(is_valid);
    Ok(1)
}

fn type_of(_: &Lua, stack: LuaStack) -> Result<c_int> {
    stack.set_top(1);
    stack.push_type_name(1)?;
    Ok(1)
}
