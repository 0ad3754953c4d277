//! Making a runtime, its settings, and the frame.

use super::border::{self, contain_or, guard, member, plait_runtime, run, text};
use super::errors::plait_status;
use crate::languages::PROVIDERS;
use crate::runtime::{CSharpRuntime, Error, Jit, LogHandler, LogLevel, Result, Runtime};
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::rc::Rc;
use std::time::Duration;

/// The release that this header is from: major * 10000 + minor * 100 + patch.
pub const PLAIT_VERSION: u32 = 100;

/// The `PLAIT_VERSION` of the library that is linked. It serves programs built with any earlier header.
#[unsafe(no_mangle)]
pub extern "C" fn plait_version() -> u32 {
    PLAIT_VERSION
}

/// A new runtime, which the caller frees with `plait_free`; NULL only if the system refuses a thread.
#[unsafe(no_mangle)]
pub extern "C" fn plait_new() -> *mut plait_runtime {
    contain_or(std::ptr::null_mut(), || {
        let _ = env_logger::try_init_from_env(env_logger::Env::new().filter_or("PLAIT_LOG", "plait=warn"));
        Runtime::new(&PROVIDERS).map(plait_runtime::new)
    })
}

/// Runs every `OnDestroy` and frees the runtime with all that it handed out. NULL is ignored. From inside a
/// callback it detaches everything at once, and the memory goes when the outermost call returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_free(runtime: *mut plait_runtime) {
    // SAFETY: null, or a runtime that has not been freed.
    if unsafe { border::free(runtime) } == plait_status::PLAIT_ERR_BUSY {
        log::error!(target: "plait", "plait_free: another thread is inside the runtime, so it is not freed");
    }
}

/// Runs one frame: pending `OnCreate`s, every `OnUpdate(dt)`, queued messages, and then tasks for
/// `task_budget_us` microseconds (with 0, none run). `dt` is in seconds. A script's fault goes to the error
/// handler, and the result is still `PLAIT_OK`. Inside a callback it gives `PLAIT_ERR_BUSY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_update(
    runtime: *mut plait_runtime,
    dt: f32,
    task_budget_us: u32,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { run(runtime, |rt| rt.update(dt, Duration::from_micros(task_budget_us.into()))) }
}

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
            let limit = member(limit, PLAIT_LIMIT_MESSAGES, "plait_limit")?;
            rt.configure(|options| match limit {
                PLAIT_LIMIT_CALL_MS => options.call_ms = value,
                PLAIT_LIMIT_MEMORY_BYTES => options.memory_bytes = size,
                PLAIT_LIMIT_MESSAGES => options.messages = size,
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
    /// The seed of Snake's `random` and Lua's `math.random`.
    PLAIT_OPTION_RANDOM_SEED = 3,
    /// Switch: Lua's `io`, and what in `os` touches files.
    PLAIT_OPTION_LUA_IO = 4,
    /// Switch: Lua's `os.execute`, `os.getenv` and `io.popen`.
    PLAIT_OPTION_LUA_EXECUTE = 5,
    /// Switch: Lua's `debug`.
    PLAIT_OPTION_LUA_DEBUG = 6,
    /// Switch: `require` of Lua modules written in C.
    PLAIT_OPTION_LUA_C_MODULES = 7,
    /// A `plait_csharp_runtime`. Set it before the first C# file of the process is loaded.
    PLAIT_OPTION_CSHARP_RUNTIME = 8,
    /// The loopback port of Mono's soft debugger, or 0 for none. Set it before the first C# file of the
    /// process is loaded.
    PLAIT_OPTION_DEBUGGER_PORT = 9,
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
            set_option(rt, member(option, plait_option::PLAIT_OPTION_DEBUGGER_PORT, "plait_option")?, value)
        })
    }
}

fn set_option(rt: &Runtime, option: plait_option, value: u64) -> Result<()> {
    use plait_option::*;
    let refused = |what| Error::argument(format!("{value} is not {what}"));
    let on = value != 0;
    match option {
        PLAIT_OPTION_WATCH => rt.set_watching(on)?,
        PLAIT_OPTION_JIT => rt.configure(|options| options.jit = if on { Jit::On } else { Jit::Off }),
        PLAIT_OPTION_STATISTICS => {
            rt.reset_statistics();
            rt.configure(|options| options.statistics = on);
        }
        PLAIT_OPTION_RANDOM_SEED => rt.configure(|options| options.seed = Some(value)),
        PLAIT_OPTION_LUA_IO => rt.configure(|options| options.lua_io = on),
        PLAIT_OPTION_LUA_EXECUTE => rt.configure(|options| options.lua_execute = on),
        PLAIT_OPTION_LUA_DEBUG => rt.configure(|options| options.lua_debug = on),
        PLAIT_OPTION_LUA_C_MODULES => rt.configure(|options| options.lua_c_modules = on),
        PLAIT_OPTION_CSHARP_RUNTIME => {
            let choices = [None, Some(CSharpRuntime::Mono), Some(CSharpRuntime::CoreClr)];
            let choice = *choices.get(value as usize).ok_or_else(|| refused("a plait_csharp_runtime"))?;
            rt.configure(|options| options.csharp_runtime = choice);
        }
        PLAIT_OPTION_DEBUGGER_PORT => {
            let port = u16::try_from(value).map_err(|_| refused("a port"))?;
            rt.configure(|options| options.debugger_port = on.then_some(port));
        }
    }
    Ok(())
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
    use plait_text_option::*;
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let value = text(value, "the option's value")?;
            let folder = (!value.is_empty()).then(|| value.into());
            match member(option, PLAIT_TEXT_DOTNET_FOLDER, "plait_text_option")? {
                PLAIT_TEXT_CSHARP_NAMESPACE => {
                    crate::runtime::check_namespace(value)?;
                    rt.configure(|options| options.csharp_namespace = value.into());
                }
                PLAIT_TEXT_MONO_FOLDER => rt.configure(|options| options.mono_folder = folder),
                PLAIT_TEXT_DOTNET_FOLDER => rt.configure(|options| options.dotnet_folder = folder),
            }
            Ok(())
        })
    }
}

/// How much a line of output matters.
#[repr(u32)]
pub enum plait_log_level {
    /// Detail for whoever is debugging.
    PLAIT_LOG_DEBUG = 0,
    /// `print`, and `Log.Info`.
    PLAIT_LOG_INFO = 1,
    /// A script's warning, or one from Plait about a reload.
    PLAIT_LOG_WARNING = 2,
    /// A script's error line, or a fault when no error handler is set.
    PLAIT_LOG_ERROR = 3,
}

/// Gets one line of UTF-8 with no newline at its end, which lives until the handler returns.
pub type plait_log_handler =
    Option<unsafe extern "C" fn(level: plait_log_level, message: *const c_char, user: *mut c_void)>;

/// Sets where scripts' output goes. With NULL, `print` goes to standard output, and warnings and errors to
/// standard error. `user` must live while the handler is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_log_handler(
    runtime: *mut plait_runtime,
    handler: plait_log_handler,
    user: *mut c_void,
) -> plait_status {
    let convert = |level| match level {
        LogLevel::Debug => plait_log_level::PLAIT_LOG_DEBUG,
        LogLevel::Info => plait_log_level::PLAIT_LOG_INFO,
        LogLevel::Warning => plait_log_level::PLAIT_LOG_WARNING,
        LogLevel::Error => plait_log_level::PLAIT_LOG_ERROR,
    };
    // SAFETY: the engine vouches for the runtime, and for the handler with its `user`.
    unsafe {
        guard(runtime, |rt| {
            let wrap = |handler: unsafe extern "C" fn(_, _, _)| -> LogHandler {
                Rc::new(move |level, message| {
                    handler(convert(level), border::c_string(message).as_ptr(), user)
                })
            };
            rt.set_log_handler(handler.map(wrap));
            Ok(())
        })
    }
}

#[test]
fn the_header_has_the_crates_version() {
    let number =
        env!("CARGO_PKG_VERSION").split('.').fold(0, |sum, part| sum * 100 + part.parse::<u32>().unwrap());
    assert_eq!(PLAIT_VERSION, number);
}
