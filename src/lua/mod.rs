//! Lua 5.4 as a [`Language`].
//!
//! The binding is written in three languages. The Rust joins the other two to the runtime.
//!
//! | | |
//! |---|---|
//! | `native/` | C: the hot paths, and whatever must yield or raise from inside Lua |
//! | `prelude/` | Lua: classes and their defaults, merging a reload, names for saves, and the sandbox |
//! | `ffi` | the declarations of Lua's API and of the C side, and the functions that those call in Rust |
//! | `state` | the Lua state, safe access to its stack, protected calls, and errors |
//! | `boundary` | the values, functions, components, structs and objects that pass between the engine and scripts |
//! | `scripts` | files and their reloading, instances with their calls, fields and saving, and tasks |
//! | `library` | the functions that Plait gives scripts |
//! | `memory` | the arena, pacing the collector, and finding and clearing a leak at the memory limit |
//! | `snapshots` | copies of the arena, with all that points into it |
//! | `determinism` | the portable maths library |
//! | `worlds` | saved worlds and the checksum, which need the bundled Lua |
//! | `tools` | what the debugger and the profiler see |
//! | `language` | the trait, each of whose methods leads to one of the above |
//! | `stubs` | definition files for the Lua language server |
//!
//! Lua itself is changed by the patches in `build/lua/patches/`.

#![cfg_attr(feature = "lua-external", allow(dead_code, unused_imports, reason = "only `worlds` uses some"))]

mod boundary;
mod determinism;
mod ffi;
mod language;
mod library;
mod memory;
#[cfg(feature = "lua-external")]
mod no_worlds;
mod scripts;
mod snapshots;
mod state;
mod stubs;
mod tools;
#[cfg(not(feature = "lua-external"))]
mod worlds;

pub use state::Lua;
pub use stubs::stubs;

use crate::runtime::{Language, Result, Services};
use std::rc::Rc;

/// The parts of Lua's library that scripts get only if the engine allows them.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct LuaOptions {
    /// `io`, and what in `os` touches files.
    pub io: bool,
    /// `os.execute`, `io.popen` and `os.getenv`.
    pub execute: bool,
    pub debug: bool,
    pub c_modules: bool,
}

pub fn start(services: Services) -> Result<Rc<dyn Language>> {
    determinism::check_available(&services)?;
    let lua = Lua::new(services)?;
    lua.open()?;
    Ok(lua)
}
