//! `plait.each`. Its loop is in `native/query.c`.

use crate::lua::ffi::handles::{self, MOST_QUERIED};
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Error, HOST_CALL_FUEL, Result};
use std::ffi::c_int;

pub fn each(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let count = stack.top() as usize;
    if count > MOST_QUERIED {
        return Err(Error::script(format!(
            "plait.each takes at most {MOST_QUERIED} components, got {count}"
        )));
    }
    let mut indices = [0; MOST_QUERIED];
    let mut layouts = [std::ptr::null(); MOST_QUERIED];
    for position in 0..count {
        indices[position] = lua.component_named_at(stack, position as c_int + 1)?;
        layouts[position] = lua.component_layout(indices[position]);
    }

    let mut entities = scopeguard::guard(lua.spare_entities.take(), |list| lua.spare_entities.set(list));
    lua.services.entities_with(&indices[..count], &mut entities)?;
    lua.spend_fuel(HOST_CALL_FUEL + entities.len() as i64);

    let (layouts, found) = (layouts.as_ptr(), entities.as_slice());
    // SAFETY: both lists outlive the call, and a native function has room for the four values that it pushes.
    unsafe {
        stack.protect(0, |thread| {
            handles::plait_lua_push_query(thread, layouts, count as c_int, found.as_ptr(), found.len())
        })
    }?;
    Ok(4)
}
