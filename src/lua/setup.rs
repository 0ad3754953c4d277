//! Fills a new state: the standard libraries, Plait's own, and the prelude.

use super::LuaOptions;
use super::components::{get_component, has_component};
use super::errors::PRELUDE_CHUNK;
use super::ffi;
use super::hooks::{self, lua_function};
use super::native;
use super::stack::{Root, Stack};
use super::state::Vm;
use crate::runtime::{Error, Result, Status};
use std::ffi::{CStr, c_int};

/// The sandbox decides which of these scripts see.
const LIBRARIES: [(&CStr, ffi::lua_CFunction); 9] = [
    (c"coroutine", ffi::luaopen_coroutine),
    (c"debug", ffi::luaopen_debug),
    (c"io", ffi::luaopen_io),
    (c"math", ffi::luaopen_math),
    (c"os", ffi::luaopen_os),
    (c"package", ffi::luaopen_package),
    (c"string", ffi::luaopen_string),
    (c"table", ffi::luaopen_table),
    (c"utf8", ffi::luaopen_utf8),
];

/// Each uses those before it.
const PRELUDE: [&str; 7] = [
    include_str!("prelude/data.lua"),
    include_str!("prelude/classes.lua"),
    include_str!("prelude/survey.lua"),
    include_str!("prelude/merge.lua"),
    include_str!("prelude/files.lua"),
    include_str!("prelude/leaks.lua"),
    include_str!("prelude/sandbox.lua"),
];

/// Lua's usual pace, 100, finishes a collection within the next 1% of growth, which to a game is all at once.
/// This is the slowest that it offers, and spreads one over many frames.
const COLLECTOR_PACE: c_int = 4;
/// The growth, in percent, at which a collection starts: earlier than usual, since it takes longer.
const COLLECTOR_PAUSE: c_int = 160;

impl Vm {
    pub(super) fn open(&self) -> Result<()> {
        // SAFETY: the state is open, and the `Vm` outlives it.
        unsafe {
            ffi::lua_setwarnf(
                self.main().thread(),
                Some(hooks::warn),
                std::ptr::from_ref(self).cast_mut().cast(),
            );
            native::plait_lua_pace_collector(self.main().thread(), COLLECTOR_PAUSE, COLLECTOR_PACE);
        }
        self.bookkeeping(|stack| {
            for root in Root::ALL {
                stack.push_table(0, 0)?;
                stack.set_item(ffi::LUA_REGISTRYINDEX, root.key())?;
            }
            open_libraries(stack)?;
            run_prelude(stack)
        })?;
        self.take_options()
    }

    pub(super) fn take_options(&self) -> Result<()> {
        let options: LuaOptions = self.runtime().options();
        self.bookkeeping(|stack| {
            for is_allowed in [options.io, options.execute, options.debug, options.c_modules] {
                stack.push_bool(is_allowed);
            }
            stack.call_core("configure", 4, 0)
        })
    }

    pub(super) fn take_seed(&self, seed: u64) -> Result<()> {
        self.bookkeeping(|stack| {
            stack.push_integer(seed as i64);
            stack.call_core("seed_random", 1, 0)
        })
    }
}

fn open_libraries(stack: Stack) -> Result<()> {
    // The C side counts on the room that a native function has.
    stack.with_room(mlua_sys::LUA_MINSTACK as usize);
    // SAFETY: these are Lua's own libraries, and each call pushes one table.
    let push_library = |name: &CStr, open: ffi::lua_CFunction| unsafe {
        let name = name.as_ptr();
        stack.protect(0, |thread| ffi::luaL_requiref(thread, name, open, 0))
    };
    push_library(c"_G", ffi::luaopen_base)?;
    for (name, open) in LIBRARIES {
        push_library(name, open)?;
        stack.set_field(-2, name.to_str().unwrap_or_default())?;
    }
    // SAFETY: each finds the table that it needs on top, and leaves it there.
    unsafe {
        stack.protect(1, |thread| native::plait_lua_guard_base(thread))?;
        stack.protect(1, |thread| native::plait_lua_open_vectors(thread))?;
        stack.get_field(-1, "coroutine")?;
        stack.protect(1, |thread| native::plait_lua_guard_coroutines(thread))?;
    }
    stack.pop(1);
    stack.set_functions(&[
        ("print", lua_function!(super::library::print)),
        ("warn", lua_function!(super::library::warn)),
        ("require", lua_function!(super::require::require)),
    ])?;
    super::library::push_library(stack)?;
    stack.set_field(-2, "plait")?;
    stack.pop(1);

    stack.push_root(Root::Foreign);
    stack.set_functions(&[("__gc", lua_function!(super::functions::release_foreign))])?;
    stack.pop(1);
    Ok(())
}

fn run_prelude(stack: Stack) -> Result<()> {
    stack.push_root(Root::Core);
    let core = stack.top();
    for (name, root) in
        [("instances", Root::Instances), ("functions", Root::Functions), ("owner", Root::Owners)]
    {
        stack.push_root(root);
        stack.set_field(core, name)?;
    }
    stack.push_globals();
    stack.set_field(core, "globals")?;
    // SAFETY: the prelude's table is on top, and is left there.
    unsafe { stack.protect(1, |thread| native::plait_lua_open_tables(thread)) }?;
    stack.set_functions(&[
        ("begin_entry", lua_function!(super::program::begin_entry)),
        ("end_entry", lua_function!(super::program::end_entry)),
    ])?;
    stack.push_table(0, 2)?;
    stack.set_functions(&[
        ("GetComponent", lua_function!(get_component)),
        ("HasComponent", lua_function!(has_component)),
    ])?;
    stack.set_field(core, "built_in_methods")?;

    // The prelude's own globals: a copy, from before the sandbox or any script has changed them.
    stack.push_table(0, 0)?;
    let environment = stack.top();
    stack.push_globals();
    stack.push_nil();
    while stack.next(-2)? {
        stack.push_copy(-2);
        stack.insert(-2);
        stack.raw_set(environment)?;
    }
    for text in PRELUDE {
        if !stack.load(text, PRELUDE_CHUNK)? {
            return Err(Error::new(Status::Memory, format!("cannot start Lua: {}", stack.lossy_text(-1))));
        }
        stack.push_copy(environment);
        stack.set_environment(-2);
        stack.push_copy(core);
        stack.call(1, 0)?;
    }
    Ok(())
}
