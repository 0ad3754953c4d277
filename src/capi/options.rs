//! A runtime's limits and options.

use super::arguments::{enum_member, text};
use super::entry::{guard, plait_runtime};
use super::errors::plait_status;
#[cfg(feature = "csharp")]
use crate::csharp::{CSharpOptions, CSharpRuntime};
#[cfg(feature = "lua")]
use crate::lua::LuaOptions;
use crate::runtime::{Error, FaultPolicy, Result, Runtime, check_namespace};
#[cfg(feature = "snake")]
use crate::snake::{JitMode, SnakeOptions};
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::path::PathBuf;

/// What `plait_set_limit` can bound. For each, 0 is no limit.
#[derive(Clone, Copy)]
#[repr(u32)]
#[allow(dead_code)]
pub enum plait_limit {
    /// Milliseconds of script time for each callback; 1,000 by default.
    PLAIT_LIMIT_CALL_MS = 0,
    /// Bytes for each language's heap; 1 GiB by default. For C# it is approximate, and of the whole process.
    PLAIT_LIMIT_MEMORY_BYTES = 1,
    /// Messages that scripts may queue for one frame, and as many again for the engine; 1,000,000 by default.
    PLAIT_LIMIT_MESSAGES = 2,
}

/// Sets a limit, at any time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_limit(
    runtime: *mut plait_runtime,
    limit: MaybeUninit<plait_limit>,
    value: u64,
) -> plait_status {
    use plait_limit::*;
    let size = usize::try_from(value).ok().filter(|size| *size > 0).unwrap_or(usize::MAX);
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let limit = enum_member(limit, PLAIT_LIMIT_MESSAGES, "plait_limit")?;
            rt.set_limits(|limits| match limit {
                PLAIT_LIMIT_CALL_MS => limits.call_ms = value,
                PLAIT_LIMIT_MEMORY_BYTES => limits.memory_bytes = size,
                PLAIT_LIMIT_MESSAGES => limits.messages = size,
            });
            Ok(())
        })
    }
}

/// What `plait_set_option` can set. A switch takes 0 or 1, and is off unless it says otherwise.
#[derive(Clone, Copy)]
#[repr(u32)]
#[allow(dead_code)]
pub enum plait_option {
    /// Switch: reload edited files between frames.
    PLAIT_OPTION_WATCH = 0,
    /// Switch, on by default: compile hot Snake code to machine code.
    PLAIT_OPTION_JIT = 1,
    /// Switch: count calls and time for `plait_script_info`. Setting it starts the counts from zero.
    PLAIT_OPTION_STATISTICS = 2,
    /// The seed of Snake's `random` and Lua's `math.random`. Setting it starts their sequences again.
    PLAIT_OPTION_RANDOM_SEED = 3,
    /// Switch: Lua's `io`, and what in `os` touches files.
    PLAIT_OPTION_LUA_IO = 4,
    /// Switch: Lua's `os.execute`, `os.getenv` and `io.popen`.
    PLAIT_OPTION_LUA_EXECUTE = 5,
    /// Switch: Lua's `debug`. `debug.traceback` is there without it.
    PLAIT_OPTION_LUA_DEBUG = 6,
    /// Switch: `require` of Lua modules written in C.
    PLAIT_OPTION_LUA_C_MODULES = 7,
    /// A `plait_csharp_runtime`. Set it before the first C# file of the process is loaded.
    PLAIT_OPTION_CSHARP_RUNTIME = 8,
    /// The loopback port of Mono's soft debugger, or 0 for none. Set it before the first C# file of the
    /// process is loaded.
    PLAIT_OPTION_DEBUGGER_PORT = 9,
    /// The fuel that a task may spend between two waits before it can be interrupted. The default, 50,000, is
    /// about a millisecond's work. With 0, a task can be interrupted at any call or turn of a loop.
    PLAIT_OPTION_STEP_FUEL = 10,
    /// A `plait_fault_policy`.
    PLAIT_OPTION_FAULT_POLICY = 11,
    /// Switch: the same scripts and calls give the same results on every machine and in every run. The budget of tasks
    /// and the time limit are then counted in fuel, and the seed is 0 unless you set one. Set it before anything is
    /// loaded.
    PLAIT_OPTION_DETERMINISTIC = 12,
    /// The loopback port on which a debugger of Lua and Snake may attach, or 0 for none. Whoever can reach it can run any
    /// script code, so leave it off in a game that you ship.
    PLAIT_OPTION_DAP_PORT = 13,
    /// Switch: leave C# unoptimized, and load it with symbols that a debugger of .NET's can find. Set it before you
    /// load the C# that you want to debug.
    PLAIT_OPTION_CSHARP_DEBUG = 14,
}

/// What an error in a callback, a message or a task does to its instance. One that has run into a limit of time, stack or
/// memory is disabled under either.
#[repr(u32)]
#[allow(dead_code)]
pub enum plait_fault_policy {
    /// The default: it is reported, and the instance is disabled until a reload or `plait_revive`.
    PLAIT_FAULT_DISABLE = 0,
    /// The instance goes on. Of a script's faults at one place, the 1st, 10th, 100th and so on are reported.
    PLAIT_FAULT_CONTINUE = 1,
}

/// What runs C#. One process uses one of the two.
#[repr(u32)]
#[allow(dead_code)]
pub enum plait_csharp_runtime {
    /// What the environment's `PLAIT_CSHARP` names; else Mono where it is installed; else .NET.
    PLAIT_CSHARP_DEFAULT = 0,
    /// Mono.
    PLAIT_CSHARP_MONO = 1,
    /// .NET.
    PLAIT_CSHARP_CORECLR = 2,
}

/// Sets an option.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_option(
    runtime: *mut plait_runtime,
    option: MaybeUninit<plait_option>,
    value: u64,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let option = enum_member(option, plait_option::PLAIT_OPTION_CSHARP_DEBUG, "plait_option")?;
            set_option(rt, option, value)
        })
    }
}

/// Sets a field of one language's options. In a build that leaves the language out, it does nothing.
macro_rules! set_language_option {
    ($rt:expr, $feature:literal, $options:ty, $field:ident = $value:expr) => {{
        #[cfg(feature = $feature)]
        $rt.set_options(|options: &mut $options| options.$field = $value);
    }};
}

#[cfg_attr(not(feature = "csharp"), allow(unused_variables))]
fn set_option(rt: &Runtime, option: plait_option, value: u64) -> Result<()> {
    use plait_option::*;
    let refused = |what| Error::argument(format!("{value} is not {what}"));
    let is_on = value != 0;
    match option {
        PLAIT_OPTION_WATCH => rt.set_watching(is_on)?,
        PLAIT_OPTION_STATISTICS => rt.set_statistics(is_on),
        PLAIT_OPTION_RANDOM_SEED => rt.set_random_seed(value),
        PLAIT_OPTION_STEP_FUEL => rt.set_step_fuel(value),
        PLAIT_OPTION_DETERMINISTIC => rt.set_deterministic(is_on)?,
        PLAIT_OPTION_DAP_PORT => match u16::try_from(value).map_err(|_| refused("a port"))? {
            0 => rt.set_debugger(None)?,
            port => drop(crate::dap::listen(rt, port, None)?),
        },
        PLAIT_OPTION_FAULT_POLICY => {
            let policies = [FaultPolicy::Disable, FaultPolicy::Continue];
            let policy = usize::try_from(value).ok().and_then(|index| policies.get(index));
            rt.set_fault_policy(*policy.ok_or_else(|| refused("a plait_fault_policy"))?);
        }
        PLAIT_OPTION_JIT => {
            set_language_option!(
                rt,
                "snake",
                SnakeOptions,
                jit = if is_on { JitMode::On } else { JitMode::Off }
            );
        }
        PLAIT_OPTION_LUA_IO => set_language_option!(rt, "lua", LuaOptions, io = is_on),
        PLAIT_OPTION_LUA_EXECUTE => set_language_option!(rt, "lua", LuaOptions, execute = is_on),
        PLAIT_OPTION_LUA_DEBUG => set_language_option!(rt, "lua", LuaOptions, debug = is_on),
        PLAIT_OPTION_LUA_C_MODULES => set_language_option!(rt, "lua", LuaOptions, c_modules = is_on),
        PLAIT_OPTION_CSHARP_RUNTIME => {
            if value > plait_csharp_runtime::PLAIT_CSHARP_CORECLR as u64 {
                return Err(refused("a plait_csharp_runtime"));
            }
            set_language_option!(rt, "csharp", CSharpOptions, runtime = chosen_runtime(value));
        }
        PLAIT_OPTION_CSHARP_DEBUG => {
            set_language_option!(rt, "csharp", CSharpOptions, is_for_debugging = is_on);
        }
        PLAIT_OPTION_DEBUGGER_PORT => {
            let port = u16::try_from(value).map_err(|_| refused("a port"))?;
            set_language_option!(rt, "csharp", CSharpOptions, debugger_port = is_on.then_some(port));
        }
    }
    Ok(())
}

#[cfg(feature = "csharp")]
fn chosen_runtime(value: u64) -> Option<CSharpRuntime> {
    if value == plait_csharp_runtime::PLAIT_CSHARP_MONO as u64 {
        Some(CSharpRuntime::Mono)
    } else if value == plait_csharp_runtime::PLAIT_CSHARP_CORECLR as u64 {
        Some(CSharpRuntime::CoreClr)
    } else {
        None
    }
}

/// What `plait_set_text_option` can set. Set each before the first C# file is loaded.
#[derive(Clone, Copy)]
#[repr(u32)]
#[allow(dead_code)]
pub enum plait_text_option {
    /// The namespace of the C# that is generated from declarations; the global one by default.
    PLAIT_TEXT_CSHARP_NAMESPACE = 0,
    /// The folder of a copy of Mono that the game ships.
    PLAIT_TEXT_MONO_FOLDER = 1,
    /// The folder of a copy of .NET that the game ships.
    PLAIT_TEXT_DOTNET_FOLDER = 2,
}

/// Sets an option to a copy of `value`; "" is its default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_text_option(
    runtime: *mut plait_runtime,
    option: MaybeUninit<plait_text_option>,
    value: *const c_char,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let value = text(value, "the option's value")?;
            let option =
                enum_member(option, plait_text_option::PLAIT_TEXT_DOTNET_FOLDER, "plait_text_option")?;
            set_text_option(rt, option, value)
        })
    }
}

#[cfg_attr(not(feature = "csharp"), allow(unused_variables))]
fn set_text_option(rt: &Runtime, option: plait_text_option, value: &str) -> Result<()> {
    use plait_text_option::*;
    let folder = if value.is_empty() { None } else { Some(PathBuf::from(value)) };
    match option {
        PLAIT_TEXT_CSHARP_NAMESPACE => {
            check_namespace(value)?;
            set_language_option!(rt, "csharp", CSharpOptions, namespace = value.to_owned());
        }
        PLAIT_TEXT_MONO_FOLDER => set_language_option!(rt, "csharp", CSharpOptions, mono_folder = folder),
        PLAIT_TEXT_DOTNET_FOLDER => set_language_option!(rt, "csharp", CSharpOptions, dotnet_folder = folder),
    }
    Ok(())
}
