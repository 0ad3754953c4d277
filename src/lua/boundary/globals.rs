//! What only Lua offers the engine: running a string, and its globals.

use crate::lua::scripts::load_chunk;
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Error, Result, Value, Values};
use std::ffi::c_void;

/// Pushes the table that holds a dotted name's last part, and gives that part. It is `None` if there is no such table.
fn push_holder<'a>(stack: LuaStack, name: &'a str) -> Result<Option<&'a str>> {
    let (path, last) = name.rsplit_once('.').unwrap_or(("", name));
    stack.push_globals();
    for part in path.split('.').filter(|part| !part.is_empty()) {
        stack.get_field(-1, part)?;
        if !stack.is_table(-1) {
            return Ok(None);
        }
        stack.remove(-2);
    }
    Ok(Some(last))
}

impl Lua {
    /// Appends what the code returns. Errors give `name` as their file.
    pub fn run_string(&self, name: &str, code: &str, out: &mut Values) -> Result<()> {
        self.services.callback(None, || {
            self.protected(|stack| {
                load_chunk(stack, name, code)?;
                self.call_with_values(stack, &[], out)
            })
        })
    }

    /// Appends one value, which is nil if there is no such global.
    pub fn get_global(&self, name: &str, out: &mut Values) -> Result<()> {
        self.services.callback(None, || {
            self.protected_without_limits(|stack| {
                match push_holder(stack, name)? {
                    Some(last) => _ = stack.get_field(-1, last)?,
                    None => stack.push_nil(),
                }
                self.read_values(stack, stack.top(), out).map_err(|error| error.about(name))
            })
        })
    }

    pub fn set_global(&self, name: &str, value: Value) -> Result<()> {
        self.services.callback(None, || {
            self.protected_setup(|stack| {
                let Some(last) = push_holder(stack, name)? else {
                    return Err(Error::not_found(format!(
                        "cannot set '{name}': there is no table to hold it"
                    )));
                };
                self.push_value(stack, value)?;
                stack.set_field(-2, last)
            })
        })
    }

    /// The `lua_State`, which only an engine that links the same Lua can use.
    pub fn raw_state(&self) -> Result<*mut c_void> {
        if cfg!(feature = "lua-external") {
            return Ok(self.main().thread().cast());
        }
        Err(Error::unavailable(
            "this build has a Lua of its own, whose state the engine cannot use: build Plait with the engine's Lua",
        ))
    }
}
