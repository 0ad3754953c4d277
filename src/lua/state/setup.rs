//! Fills a new state: the standard libraries, Plait's own, and the prelude.

use crate::lua::LuaOptions;
use crate::lua::boundary::components::{get_component, has_component};
use crate::lua::boundary::functions::release_foreign;
use crate::lua::ffi;
use crate::lua::ffi::hooks::{self, lua_function};
use crate::lua::ffi::{handles, native};
use crate::lua::library;
use crate::lua::scripts::entry_files::{begin_entry, end_entry};
use crate::lua::scripts::inspector::fields::assigns_field;
use crate::lua::scripts::require::{find_module, load_module, use_module};
use crate::lua::scripts::search::search_path;
use crate::lua::scripts::swap::note_module;
use crate::lua::state::Lua;
use crate::lua::state::call_sites::PRELUDE_CHUNK;
use crate::lua::state::calls::count_own_bytes;
use crate::lua::state::registry::RegistryTable;
use crate::lua::state::stack::LuaStack;
use crate::lua::tools::note_library_names;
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
const PRELUDE: &[&str] = &[
    include_str!("../prelude/data.lua"),
    include_str!("../prelude/classes.lua"),
    include_str!("../prelude/defaults.lua"),
    include_str!("../prelude/constructors.lua"),
    include_str!("../prelude/inspector.lua"),
    include_str!("../prelude/properties.lua"),
    include_str!("../prelude/records.lua"),
    include_str!("../prelude/journal.lua"),
    include_str!("../prelude/lists.lua"),
    include_str!("../prelude/entries.lua"),
    include_str!("../prelude/initializers.lua"),
    include_str!("../prelude/match_items.lua"),
    include_str!("../prelude/match.lua"),
    include_str!("../prelude/merge.lua"),
    include_str!("../prelude/heirs.lua"),
    include_str!("../prelude/migrate.lua"),
    include_str!("../prelude/libraries.lua"),
    include_str!("../prelude/settle.lua"),
    include_str!("../prelude/effects.lua"),
    include_str!("../prelude/files.lua"),
    include_str!("../prelude/leaks.lua"),
    include_str!("../prelude/modules.lua"),
    include_str!("../prelude/names.lua"),
    include_str!("../prelude/built_ins.lua"),
    include_str!("../prelude/sandbox.lua"),
];

/// Lua's usual pace, 100, finishes a collection within the next 1% of growth, which to a game is all at once.
/// This is the slowest that it offers, and spreads one over many frames.
const COLLECTOR_PACE: c_int = 4;
/// The growth, in percent, at which a collection starts: earlier than usual, since it takes longer.
const COLLECTOR_PAUSE: c_int = 160;

impl Lua {
    pub(crate) fn open(&self) -> Result<()> {
        let main = self.main().thread();
        // SAFETY: the state is open, and `self` outlives it.
        unsafe {
            ffi::lua_setwarnf(main, Some(hooks::warn), std::ptr::from_ref(self).cast_mut().cast());
            native::plait_lua_pace_collector(main, COLLECTOR_PAUSE, COLLECTOR_PACE);
        }

        self.protected_without_limits(|stack| {
            for table in RegistryTable::ALL {
                stack.push_table(0, 0)?;
                if let Some(address) = self.native.tables.get(table as usize) {
                    address.set(stack.address(-1));
                }
                stack.set_item(ffi::LUA_REGISTRYINDEX, table.key())?;
            }
            open_libraries(stack)?;
            fill_prelude_table(stack)?;

            let before_prelude = self.native.memory_used.get();
            run_prelude(stack)?;
            self.own_bytes.set(self.native.memory_used.get().saturating_sub(before_prelude));
            note_library_names(stack)
        })?;
        if self.native.is_deterministic {
            self.set_random_seed(0)?;
        }
        self.apply_options()
    }

    pub(crate) fn apply_options(&self) -> Result<()> {
        let options: LuaOptions = self.services.options();
        self.protected_without_limits(|stack| {
            for is_allowed in [options.io, options.execute, options.debug, options.c_modules] {
                stack.push_bool(is_allowed);
            }
            stack.call_prelude("configure", 4, 0)
        })
    }

    pub(crate) fn set_random_seed(&self, seed: u64) -> Result<()> {
        self.protected_without_limits(|stack| {
            stack.push_integer(seed as i64);
            stack.call_prelude("seed_random", 1, 0)
        })
    }
}

fn open_libraries(stack: LuaStack) -> Result<()> {
    // The C side counts on the room that a native function has.
    stack.with_room(ffi::LUA_MINSTACK as usize);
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
        stack.protect(0, |thread| handles::plait_lua_open_queries(thread))?;
        stack.get_field(-1, "coroutine")?;
        stack.protect(1, |thread| native::plait_lua_guard_coroutines(thread))?;
    }
    stack.pop(1);

    stack
        .set_functions(&[("print", lua_function!(library::print)), ("warn", lua_function!(library::warn))])?;
    library::push_library(stack)?;
    stack.set_field(-2, "plait")?;
    stack.pop(1);

    stack.push_registry_table(RegistryTable::ForeignMetatable);
    stack.set_functions(&[("__gc", lua_function!(release_foreign))])?;
    stack.pop(1);

    for (table, mode) in [(RegistryTable::ForeignFunctions, "kv"), (RegistryTable::Objects, "v")] {
        stack.push_registry_table(table);
        stack.make_weak(mode)?;
        stack.pop(1);
    }
    Ok(())
}

/// Gives the prelude's table what the prelude needs from Rust and C. `prelude/data.lua` lists it.
fn fill_prelude_table(stack: LuaStack) -> Result<()> {
    stack.push_registry_table(RegistryTable::Prelude);
    let registry_tables = [
        ("instances", RegistryTable::Instances),
        ("functions", RegistryTable::Functions),
        ("owners", RegistryTable::Owners),
    ];
    for (name, table) in registry_tables {
        stack.push_registry_table(table);
        stack.set_field(-2, name)?;
    }
    stack.push_globals();
    stack.set_field(-2, "globals")?;

    // SAFETY: the prelude's table is on top, and is left there.
    unsafe { stack.protect(1, |thread| native::plait_lua_open_tables(thread)) }?;
    stack.set_functions(&[
        ("begin_entry", lua_function!(begin_entry)),
        ("end_entry", lua_function!(end_entry)),
        ("find_module", lua_function!(find_module)),
        ("load_module", lua_function!(load_module)),
        ("use_module", lua_function!(use_module)),
        ("search_path", lua_function!(search_path)),
        ("make_require", native::MAKE_REQUIRE),
        ("note_module", lua_function!(note_module)),
        ("assigns_field", lua_function!(assigns_field)),
        ("count_own_bytes", lua_function!(count_own_bytes)),
    ])?;

    stack.push_table(0, 2)?;
    stack.set_functions(&[
        ("GetComponent", lua_function!(get_component)),
        ("HasComponent", lua_function!(has_component)),
    ])?;
    stack.set_field(-2, "built_in_methods")?;
    stack.pop(1);
    Ok(())
}

/// The prelude has globals of its own: a copy, from before the sandbox or any script has changed them.
fn run_prelude(stack: LuaStack) -> Result<()> {
    push_copy_of_globals(stack)?;
    let environment = stack.top();

    for text in PRELUDE {
        let is_compiled = stack.load(text, PRELUDE_CHUNK)?;
        if !is_compiled {
            return Err(Error::new(Status::Memory, format!("cannot start Lua: {}", stack.lossy_text(-1))));
        }
        stack.push_copy(environment);
        stack.set_environment(-2);
        stack.push_registry_table(RegistryTable::Prelude);
        stack.lua.without_fuel(|| stack.call(1, 0))?;
    }
    Ok(())
}

fn push_copy_of_globals(stack: LuaStack) -> Result<()> {
    stack.push_table(0, 0)?;
    let copy = stack.top();

    stack.push_globals();
    stack.push_nil();
    while stack.next(-2)? {
        // The key must stay for the next round.
        stack.push_copy(-2);
        stack.insert(-2);
        stack.raw_set(copy)?;
    }
    stack.set_top(copy);
    Ok(())
}
